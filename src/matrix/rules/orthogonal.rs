//! The derivatives of QR, of the pseudo-inverse, and of the columns that complete a basis.

use super::super::orthogonal::qr;
use super::super::solves::substitute;
use super::super::{
    Each, abs, diagonal, inner, multiply, outer, product, read_part, reduce, sides, spoil_unless,
    transpose,
};
use super::{Seed, mirrored, noise, skew, sum};
use crate::dense::Triangle;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Combine};

/// `x R⁻¹`, or `x R⁻ᵀ`. It is NaN if a column of the matrix is a combination of the earlier ones.
fn divide(g: &mut Graph, x: NodeId, r: NodeId, transposed: bool) -> Result<NodeId> {
    let sizes = g.detach(r).and_then(|r| abs(g, r))?;
    let floor = reduce(g, Combine::Max, sizes, Each::Column)?;
    let floor = g.with_number(Binary::Mul, floor, noise(g, r))?;
    let is_new = diagonal(g, sizes).and_then(|it| g.lt(floor, it))?;
    let r = reduce(g, Combine::Min, is_new, Each::Matrix).and_then(|it| spoil_unless(g, it, r))?;
    let triangle = Triangle { transposed: !transposed, ..Triangle::UPPER };
    let turned = transpose(g, x).and_then(|x| substitute(g, r, triangle, x))?;
    transpose(g, turned)
}

/// `Qᵀ dA R⁻¹` is the sum of `Qᵀ dQ`, which is skew, and `dR R⁻¹`, which is upper triangular.
pub fn push_qr(g: &mut Graph, outputs: &[NodeId], tangent: NodeId) -> Result<Vec<NodeId>> {
    let (q, r) = (outputs[0], outputs[1]);
    let divided = divide(g, tangent, r, false)?;
    let both = inner(g, q, divided)?;
    let turn = read_part(g, both, Triangle::LOWER).and_then(|it| skew(g, it))?;
    let upper = g.sub(both, turn).and_then(|it| read_part(g, it, Triangle::UPPER))?;
    let of_q = product(g, q, upper).and_then(|it| g.sub(divided, it))?;
    Ok(vec![of_q, product(g, upper, r)?])
}

/// `(gQ + Q mirrored(R gRᵀ - gQᵀ Q)) R⁻ᵀ`
pub fn pull_qr(g: &mut Graph, outputs: &[NodeId], cotangents: &[Seed]) -> Result<NodeId> {
    let (q, r) = (outputs[0], outputs[1]);
    let of_q = cotangents[0].map(|it| inner(g, it, q).and_then(|it| g.neg(it))).transpose()?;
    let of_r = cotangents[1].map(|it| outer(g, r, it)).transpose()?;
    let middle = sum(g, &[of_q, of_r]).and_then(|it| mirrored(g, it))?;
    let total = product(g, q, middle).and_then(|it| sum(g, &[Some(it), cotangents[0]]))?;
    divide(g, total, r, true)
}

/// `x` without its part in the range of the tall `a`, whose pseudo-inverse is `p`.
fn outside_range(g: &mut Graph, a: NodeId, p: NodeId, x: NodeId) -> Result<NodeId> {
    let within = product(g, p, x).and_then(|it| product(g, a, it))?;
    g.sub(x, within)
}

/// `x (1 - P A)`
fn in_null_space(g: &mut Graph, a: NodeId, p: NodeId, x: NodeId) -> Result<NodeId> {
    let within = product(g, p, a).and_then(|it| product(g, x, it))?;
    g.sub(x, within)
}

/// `-Pᵀ xᵀ Pᵀ + (1 - A P) x P Pᵀ + Pᵀ P x (1 - P A)`, with no product as large as `A Aᵀ`.
/// It is the transpose of `dP` for `x = dA`, while the rank is constant.
fn through_pseudo_inverse(g: &mut Graph, a: NodeId, p: NodeId, x: NodeId) -> Result<NodeId> {
    let image = product(g, p, x)?;
    let kept = in_null_space(g, a, p, image).and_then(|it| inner(g, p, it))?;
    let outside = outside_range(g, a, p, x)?;
    let outside = outer(g, p, p).and_then(|square| product(g, outside, square))?;
    let within = product(g, image, p).and_then(|it| transpose(g, it))?;
    g.add(kept, outside).and_then(|it| g.sub(it, within))
}

pub fn push_pseudo_inverse(g: &mut Graph, a: NodeId, p: NodeId, tangent: NodeId) -> Result<NodeId> {
    through_pseudo_inverse(g, a, p, tangent).and_then(|it| transpose(g, it))
}

/// The map from `dA` to the transpose of `dP` is symmetric.
pub fn pull_pseudo_inverse(
    g: &mut Graph,
    a: NodeId,
    p: NodeId,
    cotangent: NodeId,
) -> Result<NodeId> {
    transpose(g, cotangent).and_then(|it| through_pseudo_inverse(g, a, p, it))
}

/// The transpose of the pseudo-inverse, if the `rest` is one column. Several could turn among themselves.
fn slope_of_complement(g: &mut Graph, a: NodeId, rest: NodeId) -> Result<NodeId> {
    let [q, r] = qr(g, a, false)?;
    let slope = divide(g, q, r, true)?;
    g.with_number(Binary::Mul, slope, if sides(g, rest).1 == 1 { -1.0 } else { f64::NAN })
}

/// `Aᵀ rest` stays 0.
pub fn push_complement(g: &mut Graph, a: NodeId, rest: NodeId, tangent: NodeId) -> Result<NodeId> {
    let (slope, change) = (slope_of_complement(g, a, rest)?, inner(g, tangent, rest)?);
    multiply(g, [slope, change], false)
}

pub fn pull_complement(
    g: &mut Graph,
    a: NodeId,
    rest: NodeId,
    cotangent: NodeId,
) -> Result<NodeId> {
    let change = slope_of_complement(g, a, rest).and_then(|it| inner(g, cotangent, it))?;
    multiply(g, [rest, change], false)
}
