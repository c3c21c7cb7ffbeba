//! The derivatives of solves, Cholesky factors and determinants.

use super::super::determinant::cofactors;
use super::super::solves::{inverse, solve_with, substitute};
use super::super::{
    Each, inner, mask, multiply, or_number, outer, product, read_part, reduce, sides, transpose,
};
use super::{MatrixRule, Seed, mirrored, pull_mirrored, sum};
use crate::dense::{Routine, Triangle};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Combine};

/// Solves the rule's system for `b`; or, if `back`, the transposed system.
fn solve(g: &mut Graph, rule: MatrixRule, a: NodeId, back: bool, b: NodeId) -> Result<NodeId> {
    match rule {
        MatrixRule::Substitute(own) => {
            substitute(g, a, if back { own.transpose() } else { own }, b)
        }
        _ => solve_with(g, a, is_transposed(rule) != back, b),
    }
}

fn is_transposed(rule: MatrixRule) -> bool {
    use MatrixRule::{Solve, Substitute};
    matches!(rule, Substitute(Triangle { transposed: true, .. }) | Solve { transposed: true })
}

/// The part of a seed of the matrix that the rule's system reads.
fn read_by(g: &mut Graph, rule: MatrixRule, seed: NodeId) -> Result<NodeId> {
    if let MatrixRule::Substitute(triangle) = rule {
        read_part(g, seed, triangle)
    } else {
        Ok(seed)
    }
}

/// `dx = A⁻¹ (db - dA x)`
pub fn push_system(
    g: &mut Graph,
    rule: MatrixRule,
    a: NodeId,
    x: NodeId,
    tangents: &[Seed],
) -> Result<NodeId> {
    let through_matrix = tangents[0].map(|tangent| {
        let tangent = read_by(g, rule, tangent)?;
        let image =
            if is_transposed(rule) { inner(g, tangent, x)? } else { product(g, tangent, x)? };
        g.neg(image)
    });
    let b = sum(g, &[through_matrix.transpose()?, tangents[1]])?;
    solve(g, rule, a, false, b)
}

pub fn pull_system(
    g: &mut Graph,
    rule: MatrixRule,
    a: NodeId,
    x: NodeId,
    cotangent: NodeId,
) -> Result<Vec<NodeId>> {
    let of_b = solve(g, rule, a, true, cotangent)?;
    let negated = g.neg(of_b)?;
    let of_a = if is_transposed(rule) { outer(g, x, negated)? } else { outer(g, negated, x)? };
    Ok(vec![read_by(g, rule, of_a)?, of_b])
}

/// The triangle of `x`, with half of its diagonal.
fn half(g: &mut Graph, x: NodeId, triangle: Triangle) -> Result<NodeId> {
    let (is_diagonal, halved) =
        (mask(g, sides(g, x), Binary::Eq)?, g.with_number(Binary::Mul, x, 0.5)?);
    g.select(is_diagonal, halved, x).and_then(|x| read_part(g, x, triangle))
}

/// `T⁻¹ xᵀ T⁻ᵀ`
fn divide_both_sides(g: &mut Graph, l: NodeId, triangle: Triangle, x: NodeId) -> Result<NodeId> {
    let once = substitute(g, l, triangle, x).and_then(|it| transpose(g, it))?;
    substitute(g, l, triangle, once)
}

/// `dL = L half(L⁻¹ dA L⁻ᵀ)`
pub fn push_cholesky(g: &mut Graph, l: NodeId, tangent: NodeId) -> Result<NodeId> {
    let middle =
        mirrored(g, tangent).and_then(|it| divide_both_sides(g, l, Triangle::LOWER, it))?;
    half(g, middle, Triangle::LOWER).and_then(|it| multiply(g, [l, it], false))
}

/// The product and the first solve work on triangles, so each takes a fraction of a whole one's time.
pub fn pull_cholesky(g: &mut Graph, l: NodeId, cotangent: NodeId) -> Result<NodeId> {
    let operands = [read_part(g, cotangent, Triangle::LOWER)?, l];
    let value = g.dense(Routine::UpperProduct, &operands)?;
    let product = MatrixRule::UpperProduct.attach(g, &operands, &[value])?[0];
    let middle = half(g, product, Triangle::UPPER)?;
    divide_both_sides(g, l, Triangle::LOWER.transpose(), middle).and_then(|it| pull_mirrored(g, it))
}

/// Its user reads only the upper triangle, so the whole product's derivatives serve.
pub fn push_upper_product(g: &mut Graph, inputs: &[NodeId], tangents: &[Seed]) -> Result<NodeId> {
    let first = tangents[0].map(|it| inner(g, it, inputs[1])).transpose()?;
    let second = tangents[1].map(|it| inner(g, inputs[0], it)).transpose()?;
    sum(g, &[first, second])
}

pub fn pull_upper_product(
    g: &mut Graph,
    inputs: &[NodeId],
    cotangent: NodeId,
) -> Result<Vec<NodeId>> {
    Ok(vec![outer(g, inputs[1], cotangent)?, product(g, inputs[0], cotangent)?])
}

/// Of the determinant, or of its logarithm.
pub fn gradient(g: &mut Graph, rule: MatrixRule, a: NodeId) -> Result<NodeId> {
    if rule == MatrixRule::Determinant {
        return cofactors(g, a);
    }
    inverse(g, a).and_then(|it| transpose(g, it))
}

/// `dC = <C, dA> A⁻ᵀ - C dAᵀ A⁻ᵀ`. A Hessian is symmetric, so this serves both directions.
pub fn through_cofactors(g: &mut Graph, a: NodeId, c: NodeId, seed: NodeId) -> Result<NodeId> {
    let change = g.mul(c, seed).and_then(|it| reduce(g, Combine::Add, it, Each::Matrix))?;
    let change = mask(g, sides(g, a), Binary::Eq).and_then(|it| or_number(g, it, change, 0.0))?;
    let turned = outer(g, seed, c).and_then(|it| g.sub(change, it))?;
    solve_with(g, a, false, turned).and_then(|it| transpose(g, it))
}
