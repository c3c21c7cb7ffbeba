//! Factorisations of batches of matrices, and their derivatives.
//!
//! Every array here is f32 or f64, and its last two axes are a matrix's: a number for each matrix has
//! the shape `[.., 1, 1]`. `library::linalg` checks and converts a user's arrays.
//!
//! - `small` writes a small matrix out on its entries, so that it fuses.
//! - `solves`, `determinant` and `orthogonal` choose between that and a routine of the device.
//! - `rules` has the derivatives of what the routines compute, and of what is found by iteration.

pub mod determinant;
pub mod folding;
mod lu;
pub mod orthogonal;
pub mod rules;
pub mod small;
pub mod solves;

use crate::dense::Triangle;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::columns::{MANY_ROWS, VECTOR};
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::op::{Binary, Combine, Unary};

/// The rows and the columns.
pub fn sides(g: &Graph, x: NodeId) -> (usize, usize) {
    let &[rows, columns] = g[x].shape.dims().last_chunk().expect("a matrix has two axes");
    (rows, columns)
}

pub fn batch_of(g: &Graph, x: NodeId) -> &[usize] {
    &g[x].shape.dims()[..g[x].shape.rank() - 2]
}

/// The shape of the batch of `x`, with other matrices.
pub fn with_sides(g: &Graph, x: NodeId, (rows, columns): (usize, usize)) -> Result<Shape> {
    Shape::new(&[batch_of(g, x), &[rows, columns]].concat())
}

pub fn epsilon(g: &Graph, x: NodeId) -> f64 {
    if g[x].dtype == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() }
}

pub fn transpose(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let rank = g[x].shape.rank();
    g.transpose(x, &(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Vec<_>>())
}

/// Undoes a transposition of matrices, which a routine can follow without a copy, and says so.
pub fn as_stored(g: &mut Graph, x: NodeId) -> Result<(NodeId, bool)> {
    let is_view = |g: &Graph, x: NodeId| matches!(g[x].op, Op::View(_));
    if !is_view(g, x) {
        return Ok((x, false));
    }
    let turned = transpose(g, x)?;
    Ok(if is_view(g, turned) { (x, false) } else { (turned, true) })
}

/// An identity matrix with these sides for each matrix of `like`.
pub fn identity(g: &mut Graph, like: NodeId, sides: (usize, usize)) -> Result<NodeId> {
    let one = mask(g, sides, Binary::Eq).and_then(|it| g.cast(it, g[like].dtype))?;
    g.broadcast_to(one, &with_sides(g, like, sides)?)
}

/// The product of two batches of one shape, in which 0 × NaN is 0, as in the chain rule.
fn product(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    multiply(g, [a, b], true)
}

/// `aᵀ b`
fn inner(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    transpose(g, a).and_then(|a| product(g, a, b))
}

/// `a bᵀ`
fn outer(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    transpose(g, b).and_then(|b| product(g, a, b))
}

fn multiply(g: &mut Graph, [a, b]: [NodeId; 2], chain: bool) -> Result<NodeId> {
    let ((rows, depth), (_, columns), batch) = (sides(g, a), sides(g, b), batch_of(g, a).to_vec());
    let is_many = batch.iter().product::<usize>() * rows.max(columns) >= MANY_ROWS;
    // Many products with short sides are multiplications and a short sum, which fuse.
    if depth <= VECTOR && rows.max(columns) <= VECTOR && is_many {
        let a = g.reshape(a, &Shape::new(&[&batch[..], &[rows, depth, 1]].concat())?)?;
        let b = g.reshape(b, &Shape::new(&[&batch[..], &[1, depth, columns]].concat())?)?;
        let terms = g.binary(if chain { Binary::Chain } else { Binary::Mul }, a, b)?;
        let axes: Vec<bool> = (0..batch.len() + 3).map(|axis| axis == batch.len() + 1).collect();
        return g.reduce(Combine::Add, terms, &axes, false);
    }
    let [(a, a_turned), (b, b_turned)] = [as_stored(g, a)?, as_stored(g, b)?];
    g.matmul([a, b], [a_turned, b_turned], chain)
}

/// Which elements of a matrix are joined.
#[derive(Clone, Copy, PartialEq)]
pub enum Each {
    Row,
    Column,
    Matrix,
}

/// The result is a column, a row or one element.
pub fn reduce(g: &mut Graph, combine: Combine, x: NodeId, each: Each) -> Result<NodeId> {
    let mut axes = vec![false; batch_of(g, x).len()];
    axes.extend([each != Each::Row, each != Each::Column]);
    g.reduce(combine, x, &axes, true)
}

/// Where `column relation row` holds.
fn mask(g: &mut Graph, (rows, columns): (usize, usize), relation: Binary) -> Result<NodeId> {
    let (row, column) = (g.iota(Shape::new(&[rows, 1])?)?, g.iota(Shape::new(&[1, columns])?)?);
    g.binary(relation, column, row)
}

/// `x` where `mask` holds, and `other` elsewhere.
fn or_number(g: &mut Graph, mask: NodeId, x: NodeId, other: f64) -> Result<NodeId> {
    g.number(x, other).and_then(|other| g.select(mask, x, other))
}

/// The elements that `triangle` reads, and zeros.
fn read_part(g: &mut Graph, x: NodeId, triangle: Triangle) -> Result<NodeId> {
    let relation = if triangle.lower == triangle.unit { Binary::Lt } else { Binary::Le };
    let below = mask(g, sides(g, x), relation)?;
    let part = if triangle.lower { below } else { g.not(below)? };
    or_number(g, part, x, 0.0)
}

/// As a row.
fn diagonal(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let ((source, mut layout), rank) = (g.layout_of(x), g[x].shape.rank());
    layout.strides[rank - 1] += std::mem::take(&mut layout.strides[rank - 2]);
    g.view(source, layout, &with_sides(g, x, (1, sides(g, x).1))?)
}

/// The columns from `start` on, up to `end`.
pub fn columns(g: &mut Graph, x: NodeId, start: usize, end: usize) -> Result<NodeId> {
    g.slice(x, g[x].shape.rank() - 1, start, end - start, 1)
}

fn abs(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.unary(Unary::Abs, x)
}

fn is_finite(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    abs(g, x).and_then(|size| g.with_number(Binary::Lt, size, f64::INFINITY))
}

/// `x` where `is_valid` holds. Elsewhere it is NaN, and so are its derivatives.
pub fn spoil_unless(g: &mut Graph, is_valid: NodeId, x: NodeId) -> Result<NodeId> {
    // The NaN is 0 / 0, and no literal, so that `check_nan` sees it being made.
    let zero = g.cast(is_valid, g[x].dtype).and_then(|it| g.number_with(Binary::Div, 0.0, it))?;
    g.with_number(Binary::Add, zero, 1.0).and_then(|factor| g.mul(x, factor))
}

/// The integers as wide as a float, the bits below its exponent, and the exponent of 1.
fn float_layout(dtype: DType) -> (DType, f64, f64) {
    if dtype == DType::F64 { (DType::I64, 52.0, 1023.0) } else { (DType::I32, 23.0, 127.0) }
}

/// `exponent`, within the range where its power of two and the reciprocal are normal numbers.
fn clamp_exponent(g: &mut Graph, exponent: NodeId, dtype: DType) -> Result<NodeId> {
    let most = float_layout(dtype).2 - 1.0;
    g.with_number(Binary::Min, exponent, most).and_then(|it| g.with_number(Binary::Max, it, -most))
}

/// The integer exponent of a float that is not negative.
fn exponent_of(g: &mut Graph, size: NodeId) -> Result<NodeId> {
    let (dtype, (integers, shift, bias)) = (g[size].dtype, float_layout(g[size].dtype));
    let biased = g.bitcast(size, integers).and_then(|it| g.with_number(Binary::Shr, it, shift))?;
    g.with_number(Binary::Sub, biased, bias).and_then(|it| clamp_exponent(g, it, dtype))
}

fn power_of_two(g: &mut Graph, exponent: NodeId, dtype: DType) -> Result<NodeId> {
    let (_, shift, bias) = float_layout(dtype);
    let biased = g.with_number(Binary::Add, exponent, bias)?;
    g.with_number(Binary::Shl, biased, shift).and_then(|bits| g.bitcast(bits, dtype))
}

/// For any exponent: the power itself need not be in range.
fn times_power_of_two(g: &mut Graph, mut x: NodeId, mut exponent: NodeId) -> Result<NodeId> {
    for _ in 0..3 {
        let part = clamp_exponent(g, exponent, g[x].dtype)?;
        x = power_of_two(g, part, g[x].dtype).and_then(|power| g.mul(x, power))?;
        exponent = g.sub(exponent, part)?;
    }
    Ok(x)
}

fn zeros(g: &mut Graph, like: NodeId, shape: Shape) -> Result<NodeId> {
    g.literal(Scalar::zero(g[like].dtype), shape)
}
