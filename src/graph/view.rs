//! Operations that move no data: reshaping, broadcasting, transposing and slicing.
//!
//! They act on whole arrays, so they are recorded outside every body.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Dims, Graph, NodeId, Op, Shape};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};

/// Where each element of a view lies in its row-major source. Two elements share a place only
/// along an axis whose stride is 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub offset: usize,
    pub strides: Vec<isize>,
}

impl Layout {
    pub fn contiguous(dims: &[usize]) -> Self {
        let mut strides = vec![1; dims.len()];
        for axis in (1..dims.len()).rev() {
            strides[axis - 1] = strides[axis] * dims[axis].max(1) as isize;
        }
        Self { offset: 0, strides }
    }

    /// The fewest axes, as sizes and strides, that visit the same elements in the same order.
    pub fn runs(&self, dims: &[usize]) -> SmallVec<[(usize, isize); 4]> {
        let mut runs = SmallVec::<[(usize, isize); 4]>::new();
        for (&size, &stride) in dims.iter().zip(&self.strides).filter(|(size, _)| **size != 1) {
            match runs.last_mut() {
                Some(outer) if outer.1 == stride * size as isize => {
                    *outer = (outer.0 * size, stride);
                }
                _ => runs.push((size, stride)),
            }
        }
        runs
    }

    /// Whether every element lies in a source of `len` elements, and apart from the others.
    pub(super) fn fits(&self, dims: &[usize], len: usize) -> bool {
        if self.strides.len() != dims.len()
            || self.strides.iter().any(|s| s.unsigned_abs() >> 62 > 0)
        {
            return false;
        }
        let mut axes: SmallVec<[(i128, i128); 4]> = (dims.iter().zip(&self.strides))
            .filter(|&(&size, &stride)| size > 1 && stride != 0)
            .map(|(&size, &stride)| (stride as i128, size as i128 - 1))
            .collect();
        axes.sort_unstable_by_key(|(stride, _)| stride.abs());
        let (mut first, mut reach) = (self.offset as i128, 0);
        for (stride, steps) in axes {
            if stride.abs() <= reach {
                return false;
            }
            first += stride.min(0) * steps;
            reach += stride.abs() * steps;
        }
        first >= 0 && first + reach < len as i128
    }
}

impl Graph {
    pub fn reshape(&mut self, x: NodeId, shape: &Shape) -> Result<NodeId> {
        let from = &self[x].shape;
        ensure!(
            from.len() == shape.len(),
            Shape,
            "shape {from} has {} elements and {shape} has {}; they must be equal",
            from.len(),
            shape.len()
        );
        self.copy_as(x, shape)
    }

    pub fn flatten(&mut self, x: NodeId) -> Result<NodeId> {
        self.reshape(x, &Shape::new(&[self[x].shape.len()])?)
    }

    pub fn broadcast_to(&mut self, x: NodeId, shape: &Shape) -> Result<NodeId> {
        let from = self[x].shape.clone();
        ensure!(
            from.broadcast(shape).is_ok_and(|both| both == *shape),
            Shape,
            "shape {from} does not broadcast to {shape}"
        );
        if from.len() == 1 || from.len() == shape.len() {
            return self.copy_as(x, shape);
        }
        let (source, Layout { offset, strides: old }) = self.layout_of(x);
        let mut strides = vec![0; shape.rank() - from.rank()];
        strides.extend(from.dims().iter().zip(old).map(|(&size, s)| if size == 1 { 0 } else { s }));
        self.view(source, Layout { offset, strides }, shape)
    }

    /// Broadcasts outside a body; inside one every value is a scalar already.
    pub fn broadcast_here(&mut self, x: NodeId, shape: &Shape) -> Result<NodeId> {
        if self.in_body() { Ok(x) } else { self.broadcast_to(x, shape) }
    }

    /// Axis `i` of the result is axis `axes[i]` of `x`.
    pub fn transpose(&mut self, x: NodeId, axes: &[usize]) -> Result<NodeId> {
        let from = self[x].shape.clone();
        ensure!(
            axes.len() == from.rank() && (0..from.rank()).all(|axis| axes.contains(&axis)),
            Shape,
            "axes {axes:?} do not name each axis of shape {from} once"
        );
        let (source, Layout { offset, strides }) = self.layout_of(x);
        let dims: Dims = axes.iter().map(|&axis| from.dims()[axis]).collect();
        let strides = axes.iter().map(|&axis| strides[axis]).collect();
        self.view(source, Layout { offset, strides }, &Shape::new(&dims)?)
    }

    /// `count` elements along `axis`, from `start` and `step` apart.
    pub fn slice(
        &mut self,
        x: NodeId,
        axis: usize,
        start: usize,
        count: usize,
        step: isize,
    ) -> Result<NodeId> {
        let mut dims = Dims::from(self[x].shape.dims());
        let size = dims[axis];
        let last = start as i128 + (count as i128 - 1) * step as i128;
        ensure!(step != 0, InvalidArgument, "a slice's step cannot be 0");
        ensure!(
            count == 0 || (start < size && (0..size as i128).contains(&last)),
            Index,
            "a slice from {start} to {last} leaves axis {axis}, whose size is {size}"
        );
        let (source, mut layout) = self.layout_of(x);
        if count > 0 {
            layout.offset =
                layout.offset.wrapping_add_signed(start as isize * layout.strides[axis]);
        }
        layout.strides[axis] *= if count > 1 { step } else { 0 };
        dims[axis] = count;
        self.view(source, layout, &Shape::new(&dims)?)
    }

    pub fn view(&mut self, source: NodeId, layout: Layout, shape: &Shape) -> Result<NodeId> {
        let (dtype, len) = (self[source].dtype, self[source].shape.len());
        if shape.len() == 0 {
            return self.literal(Scalar::zero(dtype), shape.clone());
        }
        ensure!(
            layout.fits(shape.dims(), len),
            Shape,
            "a view of shape {shape} overlaps itself or leaves its source of {len} elements"
        );
        let is_whole = layout.runs(shape.dims()).as_slice() == [(len, 1)];
        if len == 1 || is_whole || self.literal_value(source).is_some() {
            return self.copy_as(source, shape);
        }
        self.check_readable(source)?;
        let op = Op::View(Arc::new(layout));
        self.outside_bodies(|graph| graph.make(op, dtype, shape.clone(), &[source]))
    }

    /// Sees through a view, so that views of views are one.
    pub fn layout_of(&self, x: NodeId) -> (NodeId, Layout) {
        let node = &self[x];
        // A view that was detached from its source, or may be before a replay, must not bring the
        // link back.
        let may_be_detached = node.traced && self.predates_freezing(node);
        match &node.op {
            Op::View(layout) if node.traced == self[node.args[0]].traced && !may_be_detached => {
                (node.args[0], Layout::clone(layout))
            }
            _ => (x, Layout::contiguous(node.shape.dims())),
        }
    }

    /// `x`, which has one element or as many as `shape`, in that shape.
    pub fn copy_as(&mut self, x: NodeId, shape: &Shape) -> Result<NodeId> {
        let node = &self[x];
        if node.shape == *shape {
            return Ok(x);
        }
        self.check_readable(x)?;
        if node.body.is_some() {
            ensure!(
                shape.len() == 1,
                State,
                "a value of a body is one lane's scalar and cannot take shape {shape}; \
                 use a struct of scalars for a vector, or iterate under vmap"
            );
            return Ok(x);
        }
        match self.literal_value(x) {
            Some(_) => self.repeat_literal(node.op.clone(), node.dtype, shape.clone()),
            None if shape.len() == 0 => self.literal(Scalar::zero(node.dtype), shape.clone()),
            None => self.outside_bodies(|graph| graph.identity(Op::Copy, x, shape.clone())),
        }
    }
}
