//! The LU factors of large matrices, and whether those are singular.
//!
//! Rounding seldom leaves a singular matrix a pivot of exactly 0, and a small pivot proves nothing.
//! So the test is whether a change of each entry in its last bits could make the matrix singular.

use super::{Each, abs, epsilon, is_finite, or_number, reduce, sides, transpose};
use crate::dense::Routine;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Add, Div, Eq, Lt, Mul, Shr, Sub};
use crate::op::Combine;

/// The factors' own rounding can make a singular matrix seem this many times better conditioned.
const MARGIN: f64 = 8.0;
/// The factors stand for the matrix while their relative error is below this.
const AGREEMENT: f64 = 1.0 / 64.0;

/// For each matrix. Neither holds if it has an entry that is not finite, or if rounding hides whether
/// its determinant is 0.
pub struct Verdict {
    pub is_regular: NodeId,
    /// Elimination met a pivot of exactly 0.
    pub is_singular: NodeId,
}

impl Verdict {
    /// A matrix is regular if `condition` times epsilon is below `limit`. `total` is finite if it is.
    pub fn new(
        g: &mut Graph,
        (condition, limit): (NodeId, f64),
        has_zero_pivot: NodeId,
        total: NodeId,
    ) -> Result<Self> {
        let limit = limit / epsilon(g, condition);
        let (is_regular, is_finite) = (g.with_number(Lt, condition, limit)?, is_finite(g, total)?);
        Ok(Self { is_regular, is_singular: g.and(has_zero_pivot, is_finite)? })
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
    let entries = g.detach(a)?;
    let sizes = abs(g, entries)?;
    let row_sums = reduce(g, Combine::Add, sizes, Each::Row)?;
    let b = patternless(g, a, sides(g, a).0).and_then(|it| g.mul(it, row_sums))?;
    let v = g.dense(Routine::SolveLu { transposed: false }, &[factors, b])?;

    // With the signs of `v` on the right-hand side, `uᵀ A v` is a sum that cannot cancel.
    let scaled = g.number_with(Div, 1.0, row_sums).and_then(|it| g.mul(sizes, it))?;
    let weights = reduce(g, Combine::Add, scaled, Each::Column).and_then(|it| transpose(g, it))?;
    let (is_negative, negated) = (g.with_number(Lt, v, 0.0)?, g.neg(weights)?);
    let b = g.select(is_negative, negated, weights)?;
    let u = g.dense(Routine::SolveLu { transposed: true }, &[factors, b])?;

    let total =
        |g: &mut Graph, a, b| g.mul(a, b).and_then(|it| reduce(g, Combine::Add, it, Each::Matrix));
    let form = |g: &mut Graph, u, matrix, v| {
        let image = g.mul(matrix, v).and_then(|it| reduce(g, Combine::Add, it, Each::Row))?;
        total(g, u, image)
    };
    // This scale makes `uᵀ A v` 1 by the factors, which the entries themselves may confirm.
    let v = total(g, b, v).and_then(|it| g.div(v, it)).and_then(|v| transpose(g, v))?;
    let error = form(g, u, entries, v).and_then(|it| g.with_number(Sub, it, 1.0))?;
    let agrees = abs(g, error).and_then(|it| g.with_number(Lt, it, AGREEMENT))?;
    let (u, v) = (abs(g, u)?, abs(g, v)?);
    let condition = form(g, u, sizes, v)?;
    // Disagreement alone is no failure: this `b` may suit badly scaled columns far less than a user's.
    let with_margin = g.with_number(Mul, condition, MARGIN)?;
    let condition = g.select(agrees, condition, with_margin)?;

    let is_zero = pivots(g, factors).and_then(|pivots| g.with_number(Eq, pivots, 0.0))?;
    let has_zero_pivot = reduce(g, Combine::Max, is_zero, Each::Matrix)?;
    let has_grown = has_grown(g, factors, sizes)?;
    let is_trusted = g.or(has_zero_pivot, has_grown).and_then(|it| g.not(it))?;
    let condition = or_number(g, is_trusted, condition, f64::INFINITY)?;
    let greatest = reduce(g, Combine::Max, row_sums, Each::Matrix)?;
    Verdict::new(g, (condition, 1.0), has_zero_pivot, greatest)
}

/// Whether a solution leaves a `residual` in a row that rounding cannot explain. That happens if a
/// negligible entry of a far greater row became a pivot. The others are the row's and the solution's sizes.
pub fn is_unsolved(
    g: &mut Graph,
    residual: NodeId,
    row: NodeId,
    solution: NodeId,
) -> Result<NodeId> {
    let (epsilon, is_wide) = (epsilon(g, residual), g[residual].dtype == DType::F64);
    // Below this, a solution or a residual may have underflowed.
    let tiny = if is_wide { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() } / epsilon;
    let terms = g.with_number(Add, solution, tiny).and_then(|it| g.mul(row, it))?;
    let allowed =
        g.with_number(Add, terms, tiny).and_then(|it| g.with_number(Mul, it, epsilon.sqrt()))?;
    abs(g, residual).and_then(|size| g.lt(allowed, size))
}

/// Whether `x` solves each row of `a x = b`. One mixture of the columns stands for them all.
pub fn solves(g: &mut Graph, [a, x, b]: [NodeId; 3]) -> Result<NodeId> {
    let weights = patternless(g, a, sides(g, x).1).and_then(|it| transpose(g, it))?;
    let mixed = |g: &mut Graph, matrix, weights| {
        let terms = g.detach(matrix).and_then(|it| g.mul(it, weights))?;
        reduce(g, Combine::Add, terms, Each::Row)
    };
    let sizes = |g: &mut Graph, matrix| g.detach(matrix).and_then(|it| abs(g, it));
    let mixture = mixed(g, x, weights).and_then(|it| transpose(g, it))?;
    let (image, wanted) = (mixed(g, a, mixture)?, mixed(g, b, weights)?);
    let residual = g.sub(image, wanted)?;
    let rows = sizes(g, a).and_then(|it| reduce(g, Combine::Add, it, Each::Row))?;
    let solution = sizes(g, x).and_then(|it| reduce(g, Combine::Max, it, Each::Matrix))?;
    let is_unsolved = is_unsolved(g, residual, rows, solution)?;
    reduce(g, Combine::Max, is_unsolved, Each::Matrix).and_then(|any| g.not(any))
}

/// Whether elimination made a pivot so great that its rounding error hides the column's own entries.
fn has_grown(g: &mut Graph, factors: NodeId, sizes: NodeId) -> Result<NodeId> {
    let column_sums = reduce(g, Combine::Add, sizes, Each::Column)?;
    let pivots = pivots(g, factors).and_then(|it| abs(g, it))?;
    let errors = g.with_number(Mul, pivots, epsilon(g, pivots) / AGREEMENT)?;
    g.lt(column_sums, errors).and_then(|it| reduce(g, Combine::Max, it, Each::Matrix))
}

/// A column of numbers between -1 and 1, to which no null vector is likely to be orthogonal.
fn patternless(g: &mut Graph, a: NodeId, len: usize) -> Result<NodeId> {
    const ODD: f64 = 2_654_435_761.0;
    let row = g.iota(Shape::new(&[len, 1])?).and_then(|it| g.with_number(Add, it, 1.0))?;
    let spread = g.with_number(Mul, row, ODD)?;
    let mixed = g.with_number(Shr, spread, 15.0).and_then(|it| g.xor(it, spread))?;
    let bits = g.with_number(Mul, mixed, ODD).and_then(|it| g.cast(it, g[a].dtype))?;
    g.with_number(Mul, bits, 2_f64.powi(-31)).and_then(|it| g.with_number(Add, it, -1.0))
}
