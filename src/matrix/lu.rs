//! The LU factors of large matrices, and whether those are singular.
//!
//! Rounding seldom leaves a singular matrix a pivot of exactly 0, and a small pivot proves nothing.
//! So the test is whether a change of each entry in its last bits could make the matrix singular.

use super::{Each, abs, epsilon, is_finite, or_number, reduce, sides, transpose};
use crate::dense::Routine;
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Add, Div, Eq, Le, Lt, Mul, Shr};
use crate::op::Combine;

/// A matrix is singular if its condition number, times epsilon, reaches this.
const SINGULAR: f64 = 0.125;

/// For each matrix. Neither holds if it has an entry that is not finite, or the test overflowed.
pub struct Verdict {
    pub is_regular: NodeId,
    pub is_singular: NodeId,
}

impl Verdict {
    /// `total` is finite if the matrix is.
    pub fn new(
        g: &mut Graph,
        (condition, limit): (NodeId, f64),
        has_zero_pivot: NodeId,
        total: NodeId,
    ) -> Result<Self> {
        let limit = limit / epsilon(g, condition);
        let (is_regular, is_beyond) =
            (g.with_number(Lt, condition, limit)?, g.number_with(Le, limit, condition)?);
        let (fails, is_finite) = (g.or(is_beyond, has_zero_pivot)?, is_finite(g, total)?);
        Ok(Self { is_regular, is_singular: g.and(fails, is_finite)? })
    }
}

/// As `Routine::Lu` packs them. Value numbering shares them between all that is asked of one matrix.
pub fn factors(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    g.dense(Routine::Lu, &[a])
}

/// As a row. Their product is the determinant.
pub fn pivots(g: &mut Graph, factors: NodeId) -> Result<NodeId> {
    g.slice(factors, g[factors].shape.rank() - 2, sides(g, factors).0 - 1, 1, 1)
}

/// Near a singular matrix, any solve gives its null vector `v`, and any with the transpose its left
/// one `u`. Then `|u|ᵀ |A| |v| / uᵀ A v` is a condition number that no scaling of rows or columns changes.
pub fn verdict(g: &mut Graph, a: NodeId) -> Result<Verdict> {
    let factors = factors(g, a)?;
    let sizes = g.detach(a).and_then(|a| abs(g, a))?;
    let row_sums = reduce(g, Combine::Add, sizes, Each::Row)?;
    let b = patternless(g, a).and_then(|it| g.mul(it, row_sums))?;
    let v = g.dense(Routine::SolveLu { transposed: false }, &[factors, b])?;

    // With the signs of `v` on the right-hand side, `uᵀ A v` is a sum that cannot cancel.
    let scaled = g.number_with(Div, 1.0, row_sums).and_then(|it| g.mul(sizes, it))?;
    let weights = reduce(g, Combine::Add, scaled, Each::Column).and_then(|it| transpose(g, it))?;
    let (is_negative, negated) = (g.with_number(Lt, v, 0.0)?, g.neg(weights)?);
    let b = g.select(is_negative, negated, weights)?;
    let u = g.dense(Routine::SolveLu { transposed: true }, &[factors, b])?;

    let total =
        |g: &mut Graph, a, b| g.mul(a, b).and_then(|it| reduce(g, Combine::Add, it, Each::Matrix));
    let (form, u) = (total(g, b, v)?, abs(g, u)?);
    let v = g.div(v, form).and_then(|v| abs(g, v)).and_then(|v| transpose(g, v))?;
    let image = g.mul(sizes, v).and_then(|it| reduce(g, Combine::Add, it, Each::Row))?;
    let condition = total(g, u, image)?;

    let is_zero = pivots(g, factors).and_then(|pivots| g.with_number(Eq, pivots, 0.0))?;
    let has_zero_pivot = reduce(g, Combine::Max, is_zero, Each::Matrix)?;
    let condition =
        g.not(has_zero_pivot).and_then(|it| or_number(g, it, condition, f64::INFINITY))?;
    let greatest = reduce(g, Combine::Max, row_sums, Each::Matrix)?;
    Verdict::new(g, (condition, SINGULAR), has_zero_pivot, greatest)
}

/// A column of numbers between -1 and 1, to which no null vector is likely to be orthogonal.
fn patternless(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    const ODD: f64 = 2_654_435_761.0;
    let row =
        g.iota(Shape::new(&[sides(g, a).0, 1])?).and_then(|it| g.with_number(Add, it, 1.0))?;
    let spread = g.with_number(Mul, row, ODD)?;
    let mixed = g.with_number(Shr, spread, 15.0).and_then(|it| g.xor(it, spread))?;
    let bits = g.with_number(Mul, mixed, ODD).and_then(|it| g.cast(it, g[a].dtype))?;
    g.with_number(Mul, bits, 2_f64.powi(-31)).and_then(|it| g.with_number(Add, it, -1.0))
}
