//! The derivatives of eigenvalues, singular values and their vectors.
//!
//! Two vectors turn into each other at a rate that is divided by the gap between their values. Where
//! the values *tie*, to within rounding, that has no limit: a derivative that needs it is NaN.

use super::super::{
    Each, abs, inner, mask, or_number, outer, product, reduce, sides, spoil_unless, transpose,
};
use super::{Seed, mirrored, noise, pull_mirrored, skew, sum};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Combine};

/// Numbers to divide by, of which some are 0 to within rounding.
struct Divisors {
    /// 0 for those.
    reciprocals: NodeId,
    vanishes: NodeId,
}

impl Divisors {
    /// `values` is the row that sets the scale. Only those that are `used` count.
    fn new(g: &mut Graph, divisors: NodeId, values: NodeId, used: NodeId) -> Result<Self> {
        let greatest = abs(g, values).and_then(|it| reduce(g, Combine::Max, it, Each::Matrix))?;
        let floor = g.with_number(Binary::Mul, greatest, noise(g, values))?;
        let is_small = abs(g, divisors).and_then(|it| g.le(it, floor))?;
        let counts = g.not(is_small).and_then(|it| g.and(it, used))?;
        let reciprocals = or_number(g, counts, divisors, 1.0)?;
        let reciprocals = g.number_with(Binary::Div, 1.0, reciprocals)?;
        Ok(Self {
            reciprocals: or_number(g, counts, reciprocals, 0.0)?,
            vanishes: g.and(is_small, used)?,
        })
    }

    /// `values[j] op values[i]` in row `i` and column `j`, but for the diagonal.
    fn of_pairs(g: &mut Graph, op: Binary, values: NodeId) -> Result<Self> {
        let (n, column) = (sides(g, values).1, transpose(g, values)?);
        let (pairs, used) = (g.binary(op, values, column)?, mask(g, (n, n), Binary::Ne)?);
        Self::new(g, pairs, values, used)
    }

    fn of_values(g: &mut Graph, values: NodeId) -> Result<Self> {
        g.scalar(true).and_then(|all| Self::new(g, values, values, all))
    }

    /// Where a divisor vanishes, only a zero has a quotient.
    fn push(&self, g: &mut Graph, x: NodeId) -> Result<NodeId> {
        let nan = g.number(x, f64::NAN)?;
        g.select(self.vanishes, nan, self.reciprocals).and_then(|it| g.chain(x, it))
    }

    /// Where a divisor vanishes, the quotient is NaN if it `matters`, and otherwise 0.
    fn pull(&self, g: &mut Graph, x: NodeId, matters: NodeId) -> Result<NodeId> {
        let is_defined = g.and(self.vanishes, matters).and_then(|it| g.not(it))?;
        let quotient = g.chain(x, self.reciprocals)?;
        spoil_unless(g, is_defined, quotient)
    }
}

/// As a row: which columns of a cotangent are live.
fn live_columns(g: &mut Graph, live: Seed) -> Result<NodeId> {
    match live {
        Some(live) => reduce(g, Combine::Max, live, Each::Column),
        None => g.scalar(false),
    }
}

/// In row `i` and column `j`: whether the mask holds for `i` or for `j`.
fn for_either(g: &mut Graph, row: NodeId) -> Result<NodeId> {
    if g[row].shape.is_scalar() {
        return Ok(row);
    }
    transpose(g, row).and_then(|column| g.or(row, column))
}

/// The diagonal of `aᵀ b`, as a row.
fn column_products(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    g.chain(b, a).and_then(|terms| reduce(g, Combine::Add, terms, Each::Column))
}

pub fn push_eigh(g: &mut Graph, outputs: &[NodeId], tangent: NodeId) -> Result<Vec<NodeId>> {
    let (values, v) = (outputs[0], outputs[1]);
    let image = mirrored(g, tangent).and_then(|it| product(g, it, v))?;
    let (gaps, middle) = (Divisors::of_pairs(g, Binary::Sub, values)?, inner(g, v, image)?);
    let turn = gaps.push(g, middle)?;
    Ok(vec![column_products(g, v, image)?, product(g, v, turn)?])
}

pub fn pull_eigh(
    g: &mut Graph,
    outputs: &[NodeId],
    cotangents: &[Seed],
    live: &[Seed],
) -> Result<NodeId> {
    let (values, v) = (outputs[0], outputs[1]);
    let of_values = cotangents[0].map(|it| g.chain(it, v)).transpose()?;
    let of_vectors = cotangents[1].map(|cotangent| {
        let (gaps, matters) =
            (Divisors::of_pairs(g, Binary::Sub, values)?, live_columns(g, live[1])?);
        let turn = inner(g, v, cotangent).and_then(|it| gaps.pull(g, it, matters))?;
        product(g, v, turn)
    });
    let left = sum(g, &[of_values, of_vectors.transpose()?])?;
    outer(g, left, v).and_then(|it| pull_mirrored(g, it))
}

/// With `M = Uᵀ dA V`, its symmetric part turns U and V together, and its skew part turns them apart.
pub fn push_svd(g: &mut Graph, outputs: &[NodeId], tangent: NodeId) -> Result<Vec<NodeId>> {
    let (s, u, v) = (outputs[0], outputs[1], outputs[2]);
    let image = product(g, tangent, v)?;
    let middle = inner(g, u, image)?;
    let half = g.with_number(Binary::Mul, middle, 0.5)?;
    let (symmetric, skew) = (transpose(g, half).and_then(|it| g.add(half, it))?, skew(g, half)?);
    let together = Divisors::of_pairs(g, Binary::Sub, s)?.push(g, symmetric)?;
    let apart = Divisors::of_pairs(g, Binary::Add, s)?.push(g, skew)?;
    let mut of_u = g.add(together, apart).and_then(|turn| product(g, u, turn))?;
    let of_v = g.sub(together, apart).and_then(|turn| product(g, v, turn))?;
    if sides(g, u).0 > sides(g, u).1 {
        let outside = product(g, u, middle).and_then(|it| g.sub(image, it))?;
        of_u = Divisors::of_values(g, s)?.push(g, outside).and_then(|it| g.add(of_u, it))?;
    }
    Ok(vec![column_products(g, u, image)?, of_u, of_v])
}

pub fn pull_svd(
    g: &mut Graph,
    outputs: &[NodeId],
    cotangents: &[Seed],
    live: &[Seed],
) -> Result<NodeId> {
    let (s, u, v) = (outputs[0], outputs[1], outputs[2]);
    let mut terms = vec![cotangents[0].map(|it| g.chain(it, u)).transpose()?];
    let of_u = cotangents[1].map(|it| inner(g, u, it)).transpose()?;
    let of_v = cotangents[2].map(|it| inner(g, v, it)).transpose()?;
    let [in_s, in_u, in_v] =
        [live_columns(g, live[0])?, live_columns(g, live[1])?, live_columns(g, live[2])?];
    if of_u.or(of_v).is_some() {
        let matters = g.or(in_u, in_v).and_then(|it| for_either(g, it))?;
        let opposite = of_v.map(|it| g.neg(it)).transpose()?;
        let apart = sum(g, &[of_u, opposite]).and_then(|it| skew(g, it))?;
        let apart = Divisors::of_pairs(g, Binary::Add, s)?.pull(g, apart, matters)?;
        let (mut together, mut matters) =
            (sum(g, &[of_u, of_v]).and_then(|it| skew(g, it))?, matters);
        if let Some(both) = of_u.zip(of_v) {
            // A result such as `U Vᵀ` stays the same when both turn together, and so needs no gap.
            let is_rounding = is_rounding(g, together, both.into())?;
            let depends =
                g.xor(in_u, in_v).and_then(|it| g.or(it, in_s)).and_then(|it| for_either(g, it))?;
            let is_invariant = g.not(depends).and_then(|it| g.and(it, is_rounding))?;
            let error = g.detach(together).and_then(|it| or_number(g, is_invariant, it, 0.0))?;
            together = g.sub(together, error)?;
            matters = g.not(is_invariant).and_then(|it| g.and(it, matters))?;
        }
        let together = Divisors::of_pairs(g, Binary::Sub, s)?.pull(g, together, matters)?;
        let turn = g.add(together, apart).and_then(|it| g.with_number(Binary::Mul, it, 0.5))?;
        terms.push(Some(product(g, u, turn)?));
    }
    if let Some((cotangent, of_u)) =
        cotangents[1].zip(of_u).filter(|_| sides(g, u).0 > sides(g, u).1)
    {
        let outside = product(g, u, of_u).and_then(|it| g.sub(cotangent, it))?;
        terms.push(Some(Divisors::of_values(g, s)?.pull(g, outside, in_u)?));
    }
    sum(g, &terms).and_then(|left| outer(g, left, v))
}

/// Where `x`, which was added up from the elements of two matrices, is only their rounding error.
fn is_rounding(g: &mut Graph, x: NodeId, [a, b]: [NodeId; 2]) -> Result<NodeId> {
    let (a, b) = (abs(g, a)?, abs(g, b)?);
    let greatest = g.add(a, b).and_then(|it| reduce(g, Combine::Max, it, Each::Matrix))?;
    let floor = g.with_number(Binary::Mul, greatest, noise(g, x))?;
    abs(g, x).and_then(|size| g.le(size, floor))
}
