//! Functions of each element that are a few operations each.

use crate::error::Result;
use crate::graph::{Graph, NodeId};

pub fn clip(g: &mut Graph, x: NodeId, lower: NodeId, upper: NodeId) -> Result<NodeId> {
    g.max(x, lower).and_then(|raised| g.min(raised, upper))
}

/// Exact at both ends.
pub fn lerp(g: &mut Graph, a: NodeId, b: NodeId, t: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(crate::op::Domain::Floats, &[a, b, t])?;
    let [a, b, t] = [super::widen(g, a)?, super::widen(g, b)?, super::widen(g, t)?];
    let rest = g.number_with(crate::op::Binary::Sub, 1.0, t)?;
    let (from_a, from_b) = (g.mul(rest, a)?, g.mul(t, b)?);
    g.add(from_a, from_b).and_then(|sum| g.cast(sum, dtype))
}
