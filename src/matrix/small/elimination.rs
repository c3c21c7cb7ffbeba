//! Gaussian elimination with partial pivoting, substitution, and Cholesky's factorisation.
//! Their derivatives are those of these steps.

use super::super::lu::{Verdict, is_unsolved};
use super::super::{abs, epsilon, is_finite, spoil_unless};
use super::{
    Entries, constant, dot, greatest_first, identity, is_always, less, less_line, map, peak,
    transpose,
};
use crate::dense::{CHOLESKY_NOISE, Triangle};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Unary};

pub struct Elimination {
    /// L below the diagonal and U in the rest. Each row goes on with its right-hand sides.
    rows: Entries,
    /// Whether an odd number of rows were exchanged.
    pub is_odd: NodeId,
}

impl Elimination {
    /// `b` has a row for each of `a`, or none.
    pub fn new(g: &mut Graph, a: &[Vec<NodeId>], b: &[Vec<NodeId>]) -> Result<Self> {
        let (mut rows, mut is_odd) = (a.to_vec(), g.scalar(false)?);
        rows.iter_mut().zip(b).for_each(|(row, sides)| row.extend(sides));
        for k in 0..rows.len() - 1 {
            greatest_first(g, &mut rows[k..], |g, row| peak(g, &row[k..=k]), &mut is_odd)?;
            let (above, below) = rows.split_at_mut(k + 1);
            for row in below {
                row[k] = g.div(row[k], above[k][k])?;
                let rest = less_line(g, &row[k + 1..], row[k], &above[k][k + 1..])?;
                row[k + 1..].copy_from_slice(&rest);
            }
        }
        Ok(Self { rows, is_odd })
    }

    pub fn pivots(&self) -> impl Iterator<Item = NodeId> {
        self.rows.iter().enumerate().map(|(k, row)| row[k])
    }

    /// A singular matrix gives elements that are huge, or not finite.
    pub fn solutions(&self, g: &mut Graph) -> Result<Entries> {
        let sides: Entries = self.rows.iter().map(|row| row[self.rows.len()..].to_vec()).collect();
        unchecked(g, &self.rows, Triangle::UPPER, &sides)
    }

    /// The factors are exact for a matrix within `n/2` epsilons of `|L| |U|` of the true one. If that
    /// is singular, `trace(|U| |U⁻¹| |L⁻¹| |L|)` is therefore at least `2 / (n epsilon)`.
    pub(in crate::matrix) fn verdict(&self, g: &mut Graph) -> Result<Verdict> {
        let n = self.rows.len();
        let factors: Entries = self.rows.iter().map(|row| row[..n].to_vec()).collect();
        let factors = map(g, &factors, Graph::detach)?;
        let (identity, mut sizes) = (identity(g, factors[0][0], n)?, Vec::new());
        for triangle in Triangle::of_lu(false) {
            let mut factor = identity.clone();
            for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
                factor[i][j] = if (i > j) == triangle.lower { factors[i][j] } else { factor[i][j] };
            }
            let inverse = unchecked(g, &factors, triangle, &identity)?;
            let size = |g: &mut Graph, x| if g.is_constant(x) { Ok(x) } else { abs(g, x) };
            sizes.push([map(g, &factor, size)?, map(g, &inverse, size)?]);
        }
        let [[l, l_inverse], [u, u_inverse]] = [&sizes[0], &sizes[1]];
        let (l, u_inverse, mut upper, mut lower) =
            (transpose(l), transpose(u_inverse), vec![], vec![]);
        for (i, j) in (0..n).flat_map(|i| (i..n).map(move |j| (i, j))) {
            upper.push(dot(g, &u[i], &u_inverse[j])?);
            lower.push(dot(g, &l_inverse[j], &l[i])?);
        }
        let condition = dot(g, &upper, &lower)?;

        // What follows a zero pivot is NaN, and says nothing of the matrix.
        let (mut has_zero, mut greatest) = (g.scalar(false)?, g.number(condition, 0.0)?);
        for (k, row) in factors.iter().enumerate() {
            let grown = peak(g, &row[k..]).and_then(|it| g.max(greatest, it))?;
            greatest = g.select(has_zero, greatest, grown)?;
            has_zero = g.with_number(Binary::Eq, row[k], 0.0).and_then(|it| g.or(has_zero, it))?;
        }
        Verdict::new(g, (condition, 1.0 / n.max(8) as f64), has_zero, greatest)
    }
}

/// NaN where `a` is singular, or a solution does not satisfy it.
pub fn solve(g: &mut Graph, a: &[Vec<NodeId>], b: &[Vec<NodeId>]) -> Result<Entries> {
    let elimination = Elimination::new(g, a, b)?;
    let (x, verdict) = (elimination.solutions(g)?, elimination.verdict(g)?);
    let (mut columns, a) = (transpose(&x), map(g, a, Graph::detach)?);
    for (column, wanted) in columns.iter_mut().zip(transpose(b)) {
        let (size, mut is_right) = (peak(g, column)?, verdict.is_regular);
        for (row, wanted) in a.iter().zip(wanted) {
            let residual = dot(g, row, column).and_then(|image| g.sub(image, wanted))?;
            let is_wrong = peak(g, row).and_then(|row| is_unsolved(g, residual, row, size))?;
            is_right = g.not(is_wrong).and_then(|it| g.and(is_right, it))?;
        }
        for entry in column {
            *entry = spoil_unless(g, is_right, *entry)?;
        }
    }
    Ok(transpose(&columns))
}

/// NaN where the diagonal has a zero.
pub fn substitute(
    g: &mut Graph,
    a: &[Vec<NodeId>],
    triangle: Triangle,
    b: &[Vec<NodeId>],
) -> Result<Entries> {
    let (x, mut is_regular) = (unchecked(g, a, triangle, b)?, g.scalar(true)?);
    for k in (0..a.len()).filter(|_| !triangle.unit) {
        let (is_nonzero, is_finite) =
            (g.with_number(Binary::Ne, a[k][k], 0.0)?, is_finite(g, a[k][k])?);
        is_regular = g.and(is_nonzero, is_finite).and_then(|it| g.and(is_regular, it))?;
    }
    map(g, &x, |g, entry| spoil_unless(g, is_regular, entry))
}

fn unchecked(
    g: &mut Graph,
    a: &[Vec<NodeId>],
    triangle: Triangle,
    b: &[Vec<NodeId>],
) -> Result<Entries> {
    let (mut x, mut order): (_, Vec<usize>) = (b.to_vec(), (0..a.len()).collect());
    if triangle.lower == triangle.transposed {
        order.reverse();
    }
    for (done, &i) in order.iter().enumerate() {
        for &k in &order[..done] {
            x[i] = less_line(g, &x[i], if triangle.transposed { a[k][i] } else { a[i][k] }, &x[k])?;
        }
        for entry in x[i].iter_mut().filter(|_| !triangle.unit) {
            *entry = if is_always(g, *entry, 0.0) { *entry } else { g.div(*entry, a[i][i])? };
        }
    }
    Ok(x)
}

/// The lower factor, from the lower triangle. It is NaN where that is not positive definite.
pub fn cholesky(g: &mut Graph, a: &[Vec<NodeId>]) -> Result<Entries> {
    let (n, noise) = (a.len(), CHOLESKY_NOISE * epsilon(g, a[0][0]));
    let (mut l, mut is_definite) = (vec![vec![constant(g, a[0][0], 0.0)?; n]; n], g.scalar(true)?);
    for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let rest = (0..j).try_fold(a[i][j], |rest, k| less(g, rest, l[i][k], l[j][k]))?;
        l[i][j] = if i == j { g.unary(Unary::Sqrt, rest)? } else { g.div(rest, l[j][j])? };
        if i == j {
            let holds = g.with_number(Binary::Mul, a[i][i], noise).and_then(|it| g.lt(it, rest))?;
            is_definite = g.and(is_definite, holds)?;
        }
    }
    map(g, &l, |g, entry| spoil_unless(g, is_definite, entry))
}
