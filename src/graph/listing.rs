//! A piece of the graph as a flat list, which is what every pass works on and what a body is.

use slotmap::Key;
use smallvec::SmallVec;

use super::{Graph, Node, NodeId, Op, Role, Shape};
use crate::dtype::DType;
use crate::error::Result;
use crate::headroom;
use crate::op::Combine;

/// What a pass may keep for each step, in all its tables together. One that needs more checks for it.
const PASS_BYTES_PER_STEP: usize = 96;

/// A step's place in its listing.
pub type Position = u32;

/// Steps in an order in which operands come first.
#[derive(Default)]
pub struct Listing {
    steps: Vec<Step>,
    args: Vec<Position>,
    pub outputs: Vec<Position>,
}

pub struct Step {
    pub op: Op,
    pub dtype: DType,
    pub role: Role,
    pub shape: Shape,
    args_end: u32,
}

impl std::ops::Index<Position> for Listing {
    type Output = Step;

    #[inline]
    fn index(&self, at: Position) -> &Step {
        &self.steps[at as usize]
    }
}

impl Listing {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// For a pass over a listing that [`Graph::list`] has not just made.
    pub fn check_room_for_pass(&self) -> Result<()> {
        headroom::check(self.len(), PASS_BYTES_PER_STEP)
    }

    pub fn positions(&self) -> std::ops::Range<Position> {
        0..self.steps.len() as Position
    }

    #[inline]
    pub fn args(&self, at: Position) -> &[Position] {
        let start = at.checked_sub(1).map_or(0, |before| self[before].args_end);
        &self.args[start as usize..self[at].args_end as usize]
    }

    /// The step's operands, looked up in a table with an entry for each step.
    #[inline(always)]
    pub fn pick<T: Clone>(&self, at: Position, table: &[T]) -> SmallVec<[T; 4]> {
        // For so few, this is several times as fast as `collect`.
        let mut picked = SmallVec::new();
        for &arg in self.args(at) {
            picked.push(table[arg as usize].clone());
        }
        picked
    }

    /// If the step takes a minimum or a maximum: the operand that its derivative compares with it.
    pub fn compared_operand(&self, at: Position) -> Option<Position> {
        match self[at].op {
            Op::Reduce { combine: Combine::Min | Combine::Max, .. } => Some(self.args(at)[0]),
            Op::Scatter(Some(Combine::Min | Combine::Max)) => Some(self.args(at)[2]),
            _ => None,
        }
    }

    /// A copy in which `change` gives each step's operation.
    pub fn map_ops(&self, mut change: impl FnMut(&Op) -> Result<Op>) -> Result<Self> {
        let copy =
            |step: &Step| Ok(Step { op: change(&step.op)?, shape: step.shape.clone(), ..*step });
        let steps = self.steps.iter().map(copy).collect::<Result<_>>()?;
        Ok(Self { steps, args: self.args.clone(), outputs: self.outputs.clone() })
    }

    #[inline(always)]
    pub fn push(
        &mut self,
        op: Op,
        dtype: DType,
        role: Role,
        shape: Shape,
        args: impl IntoIterator<Item = Position>,
    ) -> Position {
        self.args.extend(args);
        self.steps.push(Step { op, dtype, role, shape, args_end: self.args.len() as u32 });
        self.steps.len() as Position - 1
    }
}

/// How far a listing follows a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Follow {
    /// Not at all: it is listed as an input.
    Nothing,
    /// To the operands of its value.
    Value,
    All,
}

impl Follow {
    fn args(self, node: &Node) -> &[NodeId] {
        match self {
            Self::Nothing => &[],
            Self::Value => node.op.value_operands(&node.args),
            Self::All => &node.args,
        }
    }
}

/// The nodes, ordered by the serials that they come with.
fn in_order(mut found: Vec<(u64, NodeId)>) -> Vec<NodeId> {
    // Most were recorded lately, with few gaps, and go straight to their places. Inputs may be old.
    let newest = found.iter().map(|entry| entry.0).max().unwrap_or(0);
    let mut recent = vec![NodeId::null(); 2 * found.len()];
    found.retain(|&(serial, id)| {
        let place = recent.get_mut((newest - serial) as usize);
        place.map(|place| *place = id).is_none()
    });
    // The search runs mostly backwards through time, and this sort is quick on such runs.
    found.sort_by_key(|entry| entry.0);
    let mut nodes = Vec::with_capacity(recent.len() / 2);
    nodes.extend(found.into_iter().map(|entry| entry.1));
    nodes.extend(recent.into_iter().rev().filter(|id| !id.is_null()));
    nodes
}

impl Graph {
    /// Lists what `roots` are made from, and returns each step's node too. The order is that of
    /// recording, which keeps a value near its users and repeats when the program does.
    /// It fails unless the host has room for the listing and for a pass over it.
    pub fn list(
        &mut self,
        roots: &[NodeId],
        follow: impl Fn(&Node) -> Follow,
    ) -> Result<(Listing, Vec<NodeId>)> {
        let mut found: Vec<(u64, NodeId)> = Vec::new();
        let (mut pending, mut operands) = (roots.to_vec(), 0);
        while let Some(id) = pending.pop() {
            let node = &mut self.nodes[id];
            if found.get(node.position as usize).is_none_or(|entry| entry.1 != id) {
                node.position = found.len() as u32;
                let args = follow(node).args(node);
                headroom::reserve(&mut found, 1)?;
                headroom::reserve(&mut pending, args.len())?;
                found.push((node.serial, id));
                // A call of `memcpy` would cost more than these few.
                args.iter().for_each(|&arg| pending.push(arg));
                operands += args.len();
            }
        }
        let bytes = found.len() * (size_of::<Step>() + PASS_BYTES_PER_STEP);
        headroom::check(bytes + operands * size_of::<Position>(), 1)?;
        let nodes = in_order(found);

        let mut listing = Listing::default();
        listing.steps.reserve_exact(nodes.len());
        listing.args.reserve_exact(operands);
        for &id in &nodes {
            self.nodes[id].position = listing.len() as u32;
            let node = &self.nodes[id];
            let follow = follow(node);
            let op = if follow == Follow::Nothing { Op::Input(0) } else { node.op.clone() };
            let args = follow.args(node).iter().map(|&arg| self.nodes[arg].position);
            listing.push(op, node.dtype, node.role, node.shape.clone(), args);
        }
        listing.outputs = roots.iter().map(|&root| self.nodes[root].position).collect();
        Ok((listing, nodes))
    }
}
