//! The elementary functions over slices, written so that their loops vectorise.
//!
//! A back end wraps [`unary`] and [`binary`] in one generic `#[target_feature]` function for each
//! instruction set, and picks the instance for an operation through [`pick`] and [`pick2`]. The
//! vector pass leaves out a function's rare paths, and lanes that need one are then redone singly.

use std::marker::PhantomData;

use super::arithmetic::Num;
pub use super::elementary::{Function, Function2, Pick, Pick2, pick, pick2};
use super::host::Host;
pub use super::host::Real;
use crate::op::{Elementary, Elementary2};

/// The slices have one length.
#[inline(always)]
pub fn unary<G: Function, T: Real>(x: &[T], out: &mut [T]) {
    let mut any_rare = false;
    for (out, &x) in out.iter_mut().zip(x) {
        *out = G::of(hasty(x)).1;
        any_rare |= is_rare::<G, T>(x);
    }
    if any_rare {
        mend::<G, T>(x, out);
    }
}

/// The slices have one length.
#[inline(always)]
pub fn binary<G: Function2, T: Real>(x: &[T], y: &[T], out: &mut [T]) {
    let mut any_rare = false;
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *out = G::of(hasty(x), hasty(y)).1;
        any_rare |= is_rare2::<G, T>(x, y);
    }
    if any_rare {
        mend2::<G, T>(x, y, out);
    }
}

#[inline(never)]
fn mend<G: Function, T: Real>(x: &[T], out: &mut [T]) {
    for (out, &x) in out.iter_mut().zip(x) {
        if is_rare::<G, T>(x) {
            *out = single::<G, T>(x);
        }
    }
}

#[inline(never)]
fn mend2<G: Function2, T: Real>(x: &[T], y: &[T], out: &mut [T]) {
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        if is_rare2::<G, T>(x, y) {
            *out = single2::<G, T>(x, y);
        }
    }
}

#[inline(always)]
fn hasty<T: Real>(x: T) -> Num<Host<T, true>> {
    Num(Host(PhantomData), x)
}

#[inline(always)]
fn thorough<T: Real>(x: T) -> Num<Host<T, false>> {
    Num(Host(PhantomData), x)
}

#[inline(always)]
fn is_rare<G: Function, T: Real>(x: T) -> bool {
    matches!(G::is_rare(hasty(x)), Some(mask) if mask.1)
}

#[inline(always)]
fn is_rare2<G: Function2, T: Real>(x: T, y: T) -> bool {
    matches!(G::is_rare(hasty(x), hasty(y)), Some(mask) if mask.1)
}

#[inline(never)]
fn single<G: Function, T: Real>(x: T) -> T {
    G::of(thorough(x)).1
}

#[inline(never)]
fn single2<G: Function2, T: Real>(x: T, y: T) -> T {
    G::of(thorough(x), thorough(y)).1
}

pub(super) fn one<T: Real>(op: Elementary, x: T) -> T {
    struct At<T>(T);
    impl<T: Real> Pick for At<T> {
        type Output = T;
        fn with<G: Function>(self) -> T {
            single::<G, T>(self.0)
        }
    }
    pick(op, At(x))
}

pub(super) fn one2<T: Real>(op: Elementary2, x: T, y: T) -> T {
    struct At<T>(T, T);
    impl<T: Real> Pick2 for At<T> {
        type Output = T;
        fn with<G: Function2>(self) -> T {
            single2::<G, T>(self.0, self.1)
        }
    }
    pick2(op, At(x, y))
}
