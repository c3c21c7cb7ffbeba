//! The few linear maps that all derivatives are made of, and their transposes.

use std::cmp::Reverse;
use std::sync::Arc;

use super::convolution::Convolution;
use super::{conform, or_zeros};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::pad::Piece;
use crate::graph::view::Layout;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Combine;

/// A pad costs as much as the whole array, so the adjoint of a slice that is smaller by more than
/// this is a scatter. Otherwise reading an array element by element would cost its length squared.
const MAX_PAD_RATIO: usize = 16;

/// A map from an operand's tangent to its share of the result's.
pub enum Linear {
    Identity,
    Negate,
    Scale {
        factor: NodeId,
        negate: bool,
    },
    /// Zero where the mask is not `wherever`.
    Keep {
        mask: NodeId,
        wherever: bool,
    },
    Cast,
    View(Arc<Layout>),
    Gather {
        index: NodeId,
        mask: Option<NodeId>,
    },
    /// Adds each lane at its index.
    Place {
        index: NodeId,
        mask: Option<NodeId>,
    },
    /// Zeroes the indexed elements.
    Erase {
        index: NodeId,
        mask: Option<NodeId>,
    },
    /// Of the elements where the mask is true, if there is one.
    Sum {
        length: usize,
        inner: usize,
        mask: Option<NodeId>,
    },
    PrefixSum {
        reverse: bool,
        length: usize,
        inner: usize,
    },
    /// The tangent is operand number `which`.
    MatMul {
        other: NodeId,
        which: usize,
        transposed: [bool; 2],
    },
    Convolve(Convolution),
}

/// What a cotangent sends back to an operand.
pub enum Share {
    /// As many elements as the operand, or as the result if the operand has one.
    Dense { value: NodeId, negate: bool },
    /// To be added at these indices.
    Sparse { index: NodeId, value: NodeId, mask: Option<NodeId> },
    /// To be added at this place in the operand.
    Piece(Piece),
    /// The same, for one element of a long array.
    Element(Piece),
}

/// Whether pieces with so many elements in all are better made a pad than scattered into `x`.
pub fn worth_a_pad(g: &Graph, elements: usize, x: NodeId) -> bool {
    elements * MAX_PAD_RATIO >= g[x].shape.len()
}

/// `sum ± value`, where no sum means zero.
pub fn add_to(g: &mut Graph, sum: Option<NodeId>, value: NodeId, negate: bool) -> Result<NodeId> {
    match (sum, negate) {
        (None, false) => Ok(value),
        (None, true) => g.neg(value),
        (Some(sum), false) => g.add(sum, value),
        (Some(sum), true) => g.sub(sum, value),
    }
}

impl Linear {
    /// Adds the image of `tangent` to `sum`, the tangent so far of the result `y`.
    pub fn apply(
        &self,
        g: &mut Graph,
        tangent: NodeId,
        sum: Option<NodeId>,
        y: NodeId,
    ) -> Result<NodeId> {
        let value = match *self {
            Self::Cast => g.cast(tangent, g[y].dtype.working())?,
            Self::View(ref layout) => {
                g.view(tangent, Layout::clone(layout), &g[y].shape.clone())?
            }
            Self::Gather { index, mask } => g.gather(tangent, index, mask)?,
            Self::Place { index, mask } => {
                let sum = or_zeros(g, sum, y)?;
                return g.scatter(Some(Combine::Add), sum, index, tangent, mask);
            }
            Self::Sum { length, inner, mask } => {
                let terms = mask.map_or(Ok(tangent), |mask| {
                    let tangent = conform(g, tangent, mask)?;
                    Self::Keep { mask, wherever: true }.apply_symmetric(g, tangent)
                })?;
                g.reduce_run(Combine::Add, terms, length, inner)?
            }
            Self::PrefixSum { reverse, length, inner } => {
                prefix_sum(g, tangent, reverse, length, inner)?
            }
            Self::Convolve(ref own) => own.apply(g, tangent)?,
            Self::MatMul { other, which, transposed } => {
                let operands = if which == 0 { [tangent, other] } else { [other, tangent] };
                g.matmul(operands, transposed, true)?
            }
            Self::Identity
            | Self::Negate
            | Self::Scale { .. }
            | Self::Keep { .. }
            | Self::Erase { .. } => self.apply_symmetric(g, tangent)?,
        };
        let total = add_to(g, sum, value, self.negates())?;
        conform(g, total, y)
    }

    /// The share of the result's cotangent that goes to the operand `x`.
    pub fn transpose(&self, g: &mut Graph, cotangent: NodeId, x: NodeId) -> Result<Share> {
        let value = match *self {
            Self::Cast => g.cast(cotangent, g[x].dtype.working())?,
            Self::View(ref layout) => return transpose_view(g, layout, cotangent, x),
            Self::Gather { index, mask } => {
                return Ok(Share::Sparse { index, value: cotangent, mask });
            }
            Self::Place { index, mask } => g.gather(cotangent, index, mask)?,
            Self::Sum { length, inner, mask } => {
                let outer = g[cotangent].shape.len() / inner;
                let narrow = g.reshape(cotangent, &Shape::new(&[outer, 1, inner])?)?;
                let wide = g.broadcast_to(narrow, &Shape::new(&[outer, length, inner])?)?;
                mask.map_or(Ok(wide), |mask| {
                    Self::Keep { mask, wherever: true }.apply_symmetric(g, wide)
                })?
            }
            Self::PrefixSum { reverse, length, inner } => {
                prefix_sum(g, cotangent, !reverse, length, inner)?
            }
            Self::Convolve(ref own) => own.transpose(g, cotangent)?,
            Self::MatMul { other, which, transposed } => {
                let (own, others) = (transposed[which], transposed[1 - which]);
                // (ABᵀ)ᵀ = BAᵀ puts the cotangent on the other side for a transposed operand.
                if (which == 0) != own {
                    g.matmul([cotangent, other], [own, others == own], true)?
                } else {
                    g.matmul([other, cotangent], [others == own, own], true)?
                }
            }
            Self::Identity
            | Self::Negate
            | Self::Scale { .. }
            | Self::Keep { .. }
            | Self::Erase { .. } => self.apply_symmetric(g, cotangent)?,
        };
        Ok(Share::Dense { value, negate: self.negates() })
    }

    /// The maps that are their own transposes, but for the sign.
    fn apply_symmetric(&self, g: &mut Graph, seed: NodeId) -> Result<NodeId> {
        match *self {
            Self::Scale { factor, .. } => g.chain(seed, factor),
            Self::Keep { mask, wherever } => {
                let zero = g.constant(Scalar::zero(g[seed].dtype), Shape::SCALAR)?;
                if wherever { g.select(mask, seed, zero) } else { g.select(mask, zero, seed) }
            }
            Self::Erase { index, mask } => {
                let zero = g.number(seed, 0.0)?;
                g.scatter_distinct(None, seed, index, zero, mask)
            }
            _ => Ok(seed),
        }
    }

    fn negates(&self) -> bool {
        matches!(self, Self::Negate | Self::Scale { negate: true, .. })
    }
}

pub fn prefix_sum(
    g: &mut Graph,
    x: NodeId,
    reverse: bool,
    length: usize,
    inner: usize,
) -> Result<NodeId> {
    let outer = g[x].shape.len() / (length * inner);
    let x = g.reshape(x, &Shape::new(&[outer, length, inner])?)?;
    g.prefix_sum(x, 1, reverse)
}

/// Sums over the broadcast axes, and puts what is left back where it came from.
fn transpose_view(g: &mut Graph, layout: &Layout, cotangent: NodeId, x: NodeId) -> Result<Share> {
    let repeated: Vec<bool> = layout.strides.iter().map(|&stride| stride == 0).collect();
    let value = g.reduce(Combine::Add, cotangent, &repeated, true)?;
    let (shape, len) = (g[value].shape.clone(), g[x].shape.len());
    let runs = layout.runs(shape.dims());

    if shape.len() == len {
        let sizes: Dims = runs.iter().map(|run| run.0).collect();
        let mut value = g.reshape(value, &Shape::new(&sizes)?)?;
        for (axis, &(size, _)) in runs.iter().enumerate().filter(|(_, run)| run.1 < 0) {
            value = g.slice(value, axis, size - 1, size, -1)?;
        }
        let mut axes: Dims = (0..runs.len()).collect();
        axes.sort_unstable_by_key(|&axis| Reverse(runs[axis].1.abs()));
        return Ok(Share::Dense { value: g.transpose(value, &axes)?, negate: false });
    }
    let piece = (value, layout.clone());
    if g.in_body() {
        scattered(g, piece, x)
    } else if worth_a_pad(g, shape.len(), x) {
        Ok(Share::Piece(piece))
    } else if shape.len() == 1 {
        Ok(Share::Element(piece))
    } else {
        scattered(g, piece, x)
    }
}

/// A piece of the cotangent of `x`, as values and their indices.
pub fn scattered(g: &mut Graph, (value, layout): Piece, x: NodeId) -> Result<Share> {
    // A view of the elements' own numbers says where each one came from.
    let numbers = g.iota(g[x].shape.clone())?;
    let index = g.view(numbers, layout, &g[value].shape.clone())?;
    Ok(Share::Sparse { index, value, mask: None })
}
