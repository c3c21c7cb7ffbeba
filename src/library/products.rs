//! Products of vectors and matrices, by NumPy's rules.

use super::check_outside_bodies;
use super::shapes::{stack, unstack};
use crate::error::{Result, ensure, error};
use crate::graph::columns::{MANY_ROWS, VECTOR};
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::matrix::as_stored;
use crate::op::{Combine, Domain};

pub fn dot(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    let (left, right) = (&g[a].shape, &g[b].shape);
    ensure!(
        left.rank() > 0 && left.dims().last() == right.dims().last(),
        Shape,
        "shapes {left} and {right} do not end in axes of one size; reshape one of them"
    );
    sum_of_products(g, a, b, 1)
}

/// Along the axis that is `from_end`, where the last is 1.
fn sum_of_products(g: &mut Graph, a: NodeId, b: NodeId, from_end: usize) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, &[a, b])?;
    let (a, b) = (g.widen(a)?, g.widen(b)?);
    let terms = g.mul(a, b)?;
    let rank = g[terms].shape.rank();
    let axes: Vec<bool> = (0..rank).map(|axis| axis + from_end == rank).collect();
    g.reduce(Combine::Add, terms, &axes, false).and_then(|sum| g.cast(sum, dtype))
}

pub fn matmul(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "multiply matrices")?;
    let (left, right) = (g[a].shape.clone(), g[b].shape.clone());
    let mismatch = || {
        error!(
            Shape,
            "shapes {left} and {right} cannot be multiplied: a row of the first must be as long as \
             a column of the second, and their batches must broadcast"
        )
    };
    // A vector has no axis of rows or of columns.
    let (left_batch, left_matrix) = left.dims().split_at(left.rank().saturating_sub(2));
    let (right_batch, right_matrix) = right.dims().split_at(right.rank().saturating_sub(2));
    let (&depth, rows) = left_matrix.split_last().ok_or_else(mismatch)?;
    let (_, columns) =
        right_matrix.split_first().filter(|split| *split.0 == depth).ok_or_else(mismatch)?;
    if rows.is_empty() && columns.is_empty() {
        return dot(g, a, b);
    }
    let batch = Shape::new(left_batch)?.broadcast(&Shape::new(right_batch)?);
    let batch = batch.map_err(|_| mismatch())?;
    let result = Shape::new(&[batch.dims(), rows, columns].concat())?;

    let (rows, columns) = (rows.iter().product::<usize>(), columns.iter().product::<usize>());
    let terms = result.len().saturating_mul(depth);
    let is_many = batch.len() * rows.max(columns) >= MANY_ROWS && terms <= u32::MAX as usize;
    // Many products with short sides are multiplications and a short sum, which fuse.
    if depth <= VECTOR && rows.min(columns) <= VECTOR && is_many {
        let a = g.reshape(a, &Shape::new(&[left_batch, &[rows, depth, 1]].concat())?)?;
        let b = g.reshape(b, &Shape::new(&[right_batch, &[1, depth, columns]].concat())?)?;
        return sum_of_products(g, a, b, 2).and_then(|product| g.reshape(product, &result));
    }
    let operands = if right_batch.iter().all(|&size| size == 1) {
        // One tall product is faster than many short ones, and copies nothing.
        let tall = g.reshape(a, &Shape::new(&[batch.len() * rows, depth])?)?;
        [tall, g.reshape(b, &Shape::new(&[depth, columns])?)?]
    } else {
        let mut spread = |x, own_batch: &[usize], matrix: [usize; 2]| {
            let matrices = g.reshape(x, &Shape::new(&[own_batch, &matrix].concat())?)?;
            g.broadcast_to(matrices, &Shape::new(&[batch.dims(), &matrix].concat())?)
        };
        [spread(a, left_batch, [rows, depth])?, spread(b, right_batch, [depth, columns])?]
    };
    let [(a, a_turned), (b, b_turned)] = [as_stored(g, operands[0])?, as_stored(g, operands[1])?];
    g.matmul([a, b], [a_turned, b_turned], false).and_then(|product| g.reshape(product, &result))
}

/// The matrix of each element of `a` times each of `b`.
pub fn outer(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "multiply every pair of lanes")?;
    let (column, row) = (g.reshape(a, &Shape::new(&[g[a].shape.len(), 1])?)?, g.flatten(b)?);
    g.mul(column, row)
}

/// Blocks, each of which is `b` times an element of `a`. The lower rank gains leading axes.
pub fn kron(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "multiply every pair of lanes")?;
    let rank = g[a].shape.rank().max(g[b].shape.rank());
    let [blocks, within] =
        [a, b].map(|x| [&vec![1; rank - g[x].shape.rank()], g[x].shape.dims()].concat());
    let left = Shape::new(&blocks.iter().flat_map(|&size| [size, 1]).collect::<Dims>())?;
    let right = Shape::new(&within.iter().flat_map(|&size| [1, size]).collect::<Dims>())?;
    let (a, b) = (g.reshape(a, &left)?, g.reshape(b, &right)?);
    let product = g.mul(a, b)?;
    let dims: Dims = blocks.iter().zip(within).map(|(blocks, within)| blocks * within).collect();
    g.reshape(product, &Shape::new(&dims)?)
}

/// Along the last axis. The others broadcast.
pub fn cross(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "work along an axis")?;
    let dtype = g.common_type(Domain::Numbers, &[a, b])?;
    let mut components = |x: NodeId| {
        let shape = g[x].shape.clone();
        ensure!(
            shape.dims().last() == Some(&3),
            Shape,
            "a cross product takes 3 components along the last axis, and the shape is {shape}"
        );
        g.widen(x).and_then(|x| unstack(g, x, shape.rank() - 1))
    };
    let (a, b) = (components(a)?, components(b)?);
    let component = |[i, j]: [usize; 2]| {
        let (plus, minus) = (g.mul(a[i], b[j])?, g.mul(a[j], b[i])?);
        g.sub(plus, minus).and_then(|difference| g.cast(difference, dtype))
    };
    let product =
        [[1, 2], [2, 0], [0, 1]].map(component).into_iter().collect::<Result<Vec<_>>>()?;
    stack(g, &product, -1)
}
