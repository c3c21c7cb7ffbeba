//! The diagonals and triangles of matrices, which are the last two axes of an array.
//!
//! An offset counts diagonals upwards from the main one: element (i, i + offset) lies on it.

use super::check_whole;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::view::Layout;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Binary::{self, Add};
use crate::op::Combine;

/// The numbers of rows and of columns.
fn matrix_size(g: &Graph, x: NodeId) -> Result<[usize; 2]> {
    check_whole(g, x)?;
    let shape = &g[x].shape;
    ensure!(shape.rank() >= 2, Shape, "shape {shape} is not a matrix's; give it two axes or more");
    Ok([shape.dims()[shape.rank() - 2], shape.dims()[shape.rank() - 1]])
}

/// The row and the column at which a diagonal starts. One that misses the matrix starts on its edge.
fn start_of([rows, columns]: [usize; 2], offset: i64) -> [usize; 2] {
    let distance = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
    if offset < 0 { [distance.min(rows), 0] } else { [0, distance.min(columns)] }
}

/// The mask of `column op row + offset`.
fn compare_places(g: &mut Graph, op: Binary, size: [usize; 2], offset: i64) -> Result<NodeId> {
    let [first_row, first_column] = start_of(size, offset);
    let (row, column) = (g.iota(Shape::new(&[size[0], 1])?)?, g.iota(Shape::new(&size[1..])?)?);
    // Each side takes its share of the offset, so that neither is negative.
    let left = g.with_number(Add, column, first_row as f64)?;
    let right = g.with_number(Add, row, first_column as f64)?;
    g.binary(op, left, right)
}

pub fn eye(g: &mut Graph, dtype: DType, size: [usize; 2], offset: i64) -> Result<NodeId> {
    g.outside_bodies(|g| {
        compare_places(g, Binary::Eq, size, offset).and_then(|on| g.cast(on, dtype))
    })
}

/// `x`, with zeros above the diagonal.
pub fn lower_triangle(g: &mut Graph, x: NodeId, offset: i64) -> Result<NodeId> {
    let size = matrix_size(g, x)?;
    g.outside_bodies(|g| {
        let (is_kept, zero) = (compare_places(g, Binary::Le, size, offset)?, g.number(x, 0.0)?);
        g.select(is_kept, x, zero)
    })
}

/// `x`, with zeros below the diagonal.
pub fn upper_triangle(g: &mut Graph, x: NodeId, offset: i64) -> Result<NodeId> {
    let size = matrix_size(g, x)?;
    g.outside_bodies(|g| {
        let (is_below, zero) = (compare_places(g, Binary::Lt, size, offset)?, g.number(x, 0.0)?);
        g.select(is_below, zero, x)
    })
}

/// A view, whose last axis runs along the diagonal.
pub fn diagonal(g: &mut Graph, x: NodeId, offset: i64) -> Result<NodeId> {
    let [rows, columns] = matrix_size(g, x)?;
    let [row, column] = start_of([rows, columns], offset);
    let (length, last) = ((rows - row).min(columns - column), g[x].shape.rank() - 1);
    let band = g.slice(x, last - 1, row, length, 1)?;
    let square = g.slice(band, last, column, length, 1)?;
    merge_axes(g, square, last - 1, last)
}

/// The elements whose places on two axes of one size are equal. Axis `dropped` is after `kept`.
pub(super) fn merge_axes(g: &mut Graph, x: NodeId, kept: usize, dropped: usize) -> Result<NodeId> {
    let (mut dims, (source, mut layout)) = (Dims::from(g[x].shape.dims()), g.layout_of(x));
    dims.remove(dropped);
    let stride = layout.strides.remove(dropped);
    layout.strides[kept] += stride;
    g.view(source, layout, &Shape::new(&dims)?)
}

pub fn trace(g: &mut Graph, x: NodeId, offset: i64) -> Result<NodeId> {
    let terms = diagonal(g, x, offset)?;
    let rank = g[terms].shape.rank();
    let axes: Vec<bool> = (1..=rank).map(|axis| axis == rank).collect();
    g.reduce(Combine::Add, terms, &axes, false)
}

/// Square matrices that have the last axis of `x` as a diagonal, and zeros elsewhere.
pub fn diagonal_matrix(g: &mut Graph, x: NodeId, offset: i64) -> Result<NodeId> {
    check_whole(g, x)?;
    let (shape, last) = (g[x].shape.clone(), g[x].shape.axis(-1)?);
    let distance = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
    let side = shape.dims()[last].saturating_add(distance);
    let result = Shape::new(&[&shape.dims()[..last], &[side, side]].concat())?;
    let [row, column] = start_of([side, side], offset);
    let mut place = Layout::contiguous(result.dims());
    place.strides.pop();
    place.strides[last] += 1;
    place.offset = row * side + column;
    g.pad(g[x].dtype, &result, vec![(x, place)])
}
