//! Points and directions, as three terms.

use std::array::from_fn;
use std::ops;

use super::term::Term;
use crate::ir::rays::Real;
use crate::op::Binary;

#[derive(Clone, Copy)]
pub struct Vector<'r, 'g>(pub [Term<'r, 'g>; 3]);

impl<'r, 'g> Vector<'r, 'g> {
    pub fn map(self, function: impl FnMut(Term<'r, 'g>) -> Term<'r, 'g>) -> Self {
        Self(self.0.map(function))
    }

    fn zip(self, other: Self, join: impl Fn(Term<'r, 'g>, Term<'r, 'g>) -> Term<'r, 'g>) -> Self {
        Self(from_fn(|axis| join(self.0[axis], other.0[axis])))
    }

    pub fn sum(self) -> Term<'r, 'g> {
        self.0[0] + self.0[1] + self.0[2]
    }

    pub fn dot(self, other: Self) -> Term<'r, 'g> {
        self.zip(other, ops::Mul::mul).sum()
    }

    pub fn cross(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([(1, 2), (2, 0), (0, 1)].map(|(i, j): (usize, usize)| a[i] * b[j] - a[j] * b[i]))
    }

    pub fn abs(self) -> Self {
        self.map(Real::magnitude)
    }

    /// The magnitude of the largest coordinate.
    pub fn reach(self) -> Term<'r, 'g> {
        let [x, y, z] = self.abs().0;
        x.greatest(y).greatest(z)
    }

    pub fn length(self) -> Term<'r, 'g> {
        self.dot(self).sqrt()
    }

    /// Of length 1, or 0 if this is.
    pub fn unit(self) -> Self {
        // Squares would leave the range for the areas of very ordinary faces.
        let size = self.detach().reach();
        let scaled = self.map(|x| x / size);
        let length = scaled.length();
        scaled.map(|x| x / length).or_zero(size.with(Binary::Ne, 0.0))
    }

    /// The part that is at right angles to a unit vector.
    pub fn across(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    pub fn lerp(self, other: Self, share: Term<'r, 'g>) -> Self {
        self.zip(other, |a, b| a.lerp(b, share))
    }

    pub fn equals(self, other: Self) -> Term<'r, 'g> {
        let [x, y, z] = self.zip(other, Term::equals).0;
        x & y & z
    }

    pub fn detach(self) -> Self {
        self.map(Term::detach)
    }

    /// This where the mask is true, and `other` elsewhere.
    pub fn or(self, mask: Term<'r, 'g>, other: Self) -> Self {
        self.zip(other, |a, b| mask.select(a, b))
    }

    pub fn or_zero(self, mask: Term<'r, 'g>) -> Self {
        self.map(|x| x.or_else(mask, 0.0))
    }
}

impl ops::Add for Vector<'_, '_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, ops::Add::add)
    }
}

impl ops::Sub for Vector<'_, '_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, ops::Sub::sub)
    }
}

impl ops::Neg for Vector<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(ops::Neg::neg)
    }
}

impl<'r, 'g> ops::Mul<Term<'r, 'g>> for Vector<'r, 'g> {
    type Output = Self;

    fn mul(self, factor: Term<'r, 'g>) -> Self {
        self.map(|x| x * factor)
    }
}
