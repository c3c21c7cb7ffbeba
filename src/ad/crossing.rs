//! Follows roots and poles into and out of loops and switches, `scan` and `iterate` included.
//!
//! The pass over a body sees none of the graph around it. What it must know of that is a
//! [`Crossing`]; what differs from lane to lane travels in the seeds themselves:
//!
//! - A computed zero crosses as -0, and any other zero as +0. So the cotangent of `cos(y)` at 0 gives
//!   NaN at a root inside the loop that computed `y`, and that of a masked lane gives 0.
//! - The tangent of a value that a pole has made infinite crosses as NaN.
//!
//! A loop's seeds cross in the same way from one trip to the next. They need no more state for it.
//! Sums that a body scatters lose these marks, and `probe` restores them.

use super::variation::Varies;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::control::Crossing;
use crate::graph::{Graph, NodeId};
use crate::op::Binary;

/// What the pass over a body knows of the graph around it. The default is that nothing crosses.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub crossing: Crossing,
    /// For each port of a switch: the mask of the lanes in which it varies, unless that is all.
    pub masks: Vec<Option<NodeId>>,
}

impl Surroundings {
    pub fn of_port(&self, port: usize) -> Varies {
        match (self.masks.get(port), self.crossing.varying_ports.get(port)) {
            (Some(&Some(mask)), _) => Varies::Where(mask),
            (_, Some(false)) => Varies::Nowhere,
            _ => Varies::Everywhere,
        }
    }

    /// For a control that has only these `ports`, in this order.
    pub fn pick(&self, ports: &[usize]) -> Self {
        let pick =
            |flags: &[bool]| ports.iter().map(|&port| flags.get(port) != Some(&false)).collect();
        let Crossing { varying_ports, marked_ports, .. } = &self.crossing;
        let (varying_ports, marked_ports) = (pick(varying_ports), pick(marked_ports));
        Self {
            crossing: Crossing { varying_ports, marked_ports, ..self.crossing },
            masks: ports.iter().map(|&port| self.masks.get(port).copied().flatten()).collect(),
        }
    }

    /// For a loop with other ports, each of which may vary.
    pub fn for_any_ports(&self) -> Self {
        self.pick(&[])
    }
}

/// `seed`, whose zeros are -0 where it `varies` and +0 elsewhere. Its derivative is unchanged.
pub fn mark(g: &mut Graph, seed: NodeId, varies: Varies) -> Result<NodeId> {
    let positive = |g: &mut Graph| g.with_number(Binary::Add, seed, 0.0);
    let negative = |g: &mut Graph| g.number_with(Binary::Sub, 0.0, seed).and_then(|it| g.neg(it));
    match varies {
        Varies::Nowhere => positive(g),
        Varies::Everywhere => negative(g),
        Varies::Where(mask) => {
            let (negative, positive) = (negative(g)?, positive(g)?);
            g.select(mask, negative, positive)
        }
    }
}

/// The lanes in which a marked seed is anything but +0.
pub fn is_live(g: &mut Graph, seed: NodeId) -> Result<NodeId> {
    let seed = g.widen(seed)?;
    let bits = if g[seed].dtype == DType::F64 { DType::U64 } else { DType::U32 };
    g.bitcast(seed, bits).and_then(|bits| g.with_number(Binary::Ne, bits, 0.0))
}

/// `sum + seed`, where no sum means zero. Unlike the plain sum, it is -0 for -0 and +0.
pub fn add_marked(g: &mut Graph, sum: Option<NodeId>, seed: NodeId) -> Result<NodeId> {
    let Some(sum) = sum else { return Ok(seed) };
    g.neg(sum).and_then(|minus| g.sub(minus, seed)).and_then(|minus| g.neg(minus))
}
