//! A piece of the graph as a flat list, which is what every pass works on and what a body is.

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

    pub fn args(&self, at: Position) -> &[Position] {
        let start = at.checked_sub(1).map_or(0, |before| self[before].args_end);
        &self.args[start as usize..self[at].args_end as usize]
    }

    /// The step's operands, looked up in a table with an entry for each step.
    pub fn pick<T: Clone>(&self, at: Position, table: &[T]) -> SmallVec<[T; 4]> {
        self.args(at).iter().map(|&arg| table[arg as usize].clone()).collect()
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
                pending.extend_from_slice(args);
                operands += args.len();
            }
        }
        let bytes = found.len() * (size_of::<Step>() + PASS_BYTES_PER_STEP);
        headroom::check(bytes + operands * size_of::<Position>(), 1)?;
        // The search runs mostly backwards through time, and this sort is quick on such runs.
        found.sort_by_key(|entry| entry.0);
        let nodes: Vec<NodeId> = found.into_iter().map(|entry| entry.1).collect();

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
