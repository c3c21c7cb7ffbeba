//! Matrix products that keep their matrix whole, as lane products.
//!
//! Written out, `h @ W` for 32 × 32 weights is 1,024 operations, and its gradient 1,024 sums over lanes.

use super::{Value, size};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::ir::LONGEST_SIDE;

/// A matrix of up to this many elements is written out, and stays in registers.
const SMALL_MATRIX: usize = 16;

/// If the step is a product of a few vectors with a whole matrix: which operand the matrix is.
pub(super) fn matrix_of(listing: &Listing, at: Position, is_whole: &[bool]) -> Option<usize> {
    if !(matches!(listing[at].op, Op::MatMul { .. }) && listing[at].dtype.is_float()) {
        return None;
    }
    let shape = |side: usize| &listing[listing.args(at)[side]].shape;
    let fits = |&side: &usize| {
        let sides = shape(side).dims().last_chunk::<2>().expect("a matrix has two axes");
        is_whole[side]
            && sides.iter().all(|len| (2..=LONGEST_SIDE).contains(len))
            && shape(side).len() == sides[0] * sides[1]
            && shape(side).len() > SMALL_MATRIX
            && shape(1 - side).len() <= size::SMALL_ELEMENTS
    };
    (0..2).filter(fits).max_by_key(|&side| shape(side).len())
}

/// The step's elements, if it is such a product. Nodes from the serial `first_mapped` on may differ
/// between the elements of the batch.
pub(super) fn of_step(
    g: &mut Graph,
    (listing, at): (&Listing, Position),
    args: &[Value],
    first_mapped: u64,
) -> Result<Option<Vec<NodeId>>> {
    let Op::MatMul { transposed, chain } = listing[at].op else { return Ok(None) };
    // An element's own matrix is better in registers, if it fits.
    let wholes = [0, 1].map(|side| match args[side] {
        Value::Whole(x) if g[x].serial < first_mapped => Some(x),
        Value::Whole(x) if g[x].shape.len() > size::SMALL_ELEMENTS => Some(x),
        _ => None,
    });
    let side = matrix_of(listing, at, &wholes.map(|whole| whole.is_some()));
    let Some((side, matrix)) = side.and_then(|side| Some((side, wholes[side]?))) else {
        return Ok(None);
    };
    let last_two = |shape: &Shape| *shape.dims().last_chunk::<2>().expect("a matrix has two axes");
    let stored = Shape::new(&last_two(&listing[listing.args(at)[side]].shape))?;
    let matrix = g.outside_bodies(|g| g.reshape(matrix, &stored))?;

    // With the matrix on the right, the vectors are the left operand's rows; else the right's columns.
    let (other, [rows, columns]) = (args[1 - side].all(g)?, last_two(&listing[at].shape));
    let count = if side == 1 { rows } else { columns };
    let depth = other.len() / count;
    let is_consecutive = (side == 1) != transposed[1 - side];
    let (spacing, step) = if is_consecutive { (depth, 1) } else { (1, count) };
    let mut products = Vec::with_capacity(count);
    for number in 0..count {
        let vector: Vec<NodeId> = (0..depth).map(|k| other[number * spacing + k * step]).collect();
        products.push(g.lane_product(matrix, transposed[side] == (side == 1), &vector, chain)?);
    }
    let element = |lane: usize| {
        let (row, column) = (lane / columns, lane % columns);
        if side == 1 { products[row][column] } else { products[column][row] }
    };
    Ok(Some((0..rows * columns).map(element).collect()))
}
