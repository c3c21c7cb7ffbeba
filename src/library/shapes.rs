//! Changing the shapes of whole arrays, joining them, and turning them round.

use super::check_whole;
use crate::error::{Result, ensure};
use crate::graph::view::Layout;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::headroom;
use crate::op::Domain;

pub(super) fn with_size(shape: &Shape, axis: usize, size: usize) -> Result<Shape> {
    let mut dims = Dims::from(shape.dims());
    dims[axis] = size;
    Shape::new(&dims)
}

/// The shape of `x`, with a size of 1 for each axis that is not reduced.
pub(super) fn reduced_part(g: &Graph, x: NodeId, axes: &[bool]) -> Result<Shape> {
    let sizes = g[x].shape.dims().iter().zip(axes);
    Shape::new(&sizes.map(|(&size, &reduced)| if reduced { size } else { 1 }).collect::<Dims>())
}

pub fn reshape(g: &mut Graph, x: NodeId, shape: &Shape) -> Result<NodeId> {
    check_whole(g, x).and_then(|()| g.reshape(x, shape))
}

/// A body's value broadcasts only to its own shape, which has no axis.
pub fn broadcast_to(g: &mut Graph, x: NodeId, shape: &Shape) -> Result<NodeId> {
    if !shape.is_scalar() {
        check_whole(g, x)?;
    }
    g.broadcast_to(x, shape)
}

pub fn transpose(g: &mut Graph, x: NodeId, axes: &[i64]) -> Result<NodeId> {
    check_whole(g, x)?;
    let axes = axes.iter().map(|&axis| g[x].shape.axis(axis)).collect::<Result<Dims>>()?;
    g.transpose(x, &axes)
}

/// An axis of the whole array `x`, which counts from the end if it is negative.
pub fn axis_of(g: &Graph, x: NodeId, axis: i64) -> Result<usize> {
    check_whole(g, x).and_then(|()| g[x].shape.axis(axis))
}

/// `parts` is not empty.
pub fn concatenate(g: &mut Graph, parts: &[NodeId], axis: i64) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Any, parts)?;
    let first = g[parts[0]].shape.clone();
    parts.iter().try_for_each(|&part| check_whole(g, part))?;
    for &part in parts {
        let (shape, axis) = (&g[part].shape, first.axis(axis)?);
        let agrees = |other| other == axis || shape.dims()[other] == first.dims()[other];
        ensure!(
            shape.rank() == first.rank() && (0..first.rank()).all(agrees),
            Shape,
            "shapes {first} and {shape} differ in more than axis {axis}; reshape one of them"
        );
    }
    let axis = first.axis(axis)?;
    if let [only] = *parts {
        return Ok(only);
    }
    let size = parts.iter().map(|&part| g[part].shape.dims()[axis]).sum();
    let shape = with_size(&first, axis, size)?;
    let mut place = Layout::contiguous(shape.dims());
    let mut pieces = Vec::with_capacity(parts.len());
    for &part in parts {
        pieces.push((part, place.clone()));
        place.offset += g[part].shape.dims()[axis] * place.strides[axis] as usize;
    }
    g.pad(dtype, &shape, pieces)
}

/// Joins `parts`, which is not empty, along a new axis.
pub fn stack(g: &mut Graph, parts: &[NodeId], axis: i64) -> Result<NodeId> {
    parts.iter().try_for_each(|&part| check_whole(g, part))?;
    let first = g[parts[0]].shape.clone();
    let (mut dims, rank) = (Dims::from(first.dims()), first.rank() as i64 + 1);
    ensure!(
        (-rank..rank).contains(&axis),
        Shape,
        "a stack of arrays of shape {first} has no axis {axis}"
    );
    if parts.len() > 1 && parts.iter().all(|&part| g[part].shape.is_scalar()) {
        return stack_scalars(g, parts);
    }
    dims.insert(axis.rem_euclid(rank) as usize, 1);
    let layer = Shape::new(&dims)?;
    let as_layer = |&part: &NodeId| {
        let shape = &g[part].shape;
        ensure!(*shape == first, Shape, "shapes {first} and {shape} differ; broadcast one of them");
        g.reshape(part, &layer)
    };
    let layers = parts.iter().map(as_layer).collect::<Result<Vec<_>>>()?;
    concatenate(g, &layers, axis)
}

/// A vector of scalars. If they are the elements of one array, in order, it is that array.
fn stack_scalars(g: &mut Graph, scalars: &[NodeId]) -> Result<NodeId> {
    let (dtype, shape) = (g.common_type(Domain::Any, scalars)?, Shape::new(&[scalars.len()])?);
    let place = |offset| Layout { offset, strides: Vec::new() };
    let source = g.layout_of(scalars[0]).0;
    let is_element = |(offset, &scalar)| g.layout_of(scalar) == (source, place(offset));
    if g[source].shape.len() == scalars.len() && scalars.iter().enumerate().all(is_element) {
        return g.reshape(source, &shape);
    }
    let pieces = scalars.iter().enumerate().map(|(offset, &scalar)| (scalar, place(offset)));
    g.pad(dtype, &shape, pieces.collect())
}

/// The slices of `x` along `axis`, without that axis.
pub fn unstack(g: &mut Graph, x: NodeId, axis: usize) -> Result<Vec<NodeId>> {
    let mut dims = Dims::from(g[x].shape.dims());
    let (source, mut layout) = g.layout_of(x);
    let (count, stride) = (dims.remove(axis), layout.strides.remove(axis));
    let shape = Shape::new(&dims)?;
    let mut slices = Vec::new();
    headroom::reserve(&mut slices, count)?;
    for _ in 0..count {
        slices.push(g.view(source, layout.clone(), &shape)?);
        layout.offset = layout.offset.wrapping_add_signed(stride);
    }
    Ok(slices)
}

pub fn flip(g: &mut Graph, x: NodeId, axis: usize) -> Result<NodeId> {
    let size = g[x].shape.dims()[axis];
    g.slice(x, axis, size.saturating_sub(1), size, -1)
}

pub(super) fn swap_axes(g: &mut Graph, x: NodeId, a: usize, b: usize) -> Result<NodeId> {
    let mut axes: Dims = (0..g[x].shape.rank()).collect();
    axes.swap(a, b);
    g.transpose(x, &axes)
}
