//! Inlining: recording a listing's steps into the graph, on other inputs.
//!
//! Inlining the body `input 0 * input 1` on `[x, gain]` records `x * gain`. The derivatives of
//! loops and switches start this way, since the passes need a node for each step's value.

use super::listing::{Listing, Position, Step};
use super::{Graph, NodeId, Op, Role, Shape};
use crate::error::{Result, bail};

impl Graph {
    /// Records each step, with `inputs[i]` for port `i`, and returns each step's node.
    pub fn inline(&mut self, listing: &Listing, inputs: &[NodeId]) -> Result<Vec<NodeId>> {
        self.inline_with(listing, inputs, &[])
    }

    /// As `inline`, but the `known` steps, in ascending order, have these nodes.
    pub fn inline_with(
        &mut self,
        listing: &Listing,
        inputs: &[NodeId],
        known: &[(Position, NodeId)],
    ) -> Result<Vec<NodeId>> {
        listing.check_room_for_pass()?;
        let (mut nodes, mut known) = (Vec::with_capacity(listing.len()), known.iter().peekable());
        for at in listing.positions() {
            nodes.push(match listing[at].op {
                _ if let Some(&(_, node)) = known.next_if(|it| it.0 == at) => node,
                Op::Input(port) => inputs[port as usize],
                _ => self.record_step(&listing[at], &listing.pick(at, &nodes))?,
            });
        }
        Ok(nodes)
    }

    /// Records a step of a program over whole arrays in another `shape`, without checks. Its operands
    /// have as many elements as that needs.
    pub fn record_as(&mut self, step: &Step, shape: Shape, args: &[NodeId]) -> Result<NodeId> {
        let (op, dtype) = (step.op.clone(), step.dtype);
        match op {
            Op::Variable => self.variable(args[0]),
            Op::Copy if step.role == Role::Target => self.shared(args[0]),
            Op::Literal(..) if step.role != Role::Target => self.repeat_literal(op, dtype, shape),
            Op::Iota => self.iota(shape),
            // A tuple's outputs are made together, and an earlier one's may have lost some.
            Op::Host(_) | Op::Control(_) | Op::Call(_) => {
                self.make_unique(op, dtype, shape, step.role, args)
            }
            Op::Literal(..) | Op::Output(_) => self.record_step(step, args),
            _ if op.folds() => self.fold_or_make(op, dtype, shape, args),
            _ => self.make_in_role(op, dtype, shape, step.role, args),
        }
    }

    /// Records a step without checks. The operands must have the types, roles and shapes of its
    /// own.
    pub fn record_step(&mut self, step: &Step, args: &[NodeId]) -> Result<NodeId> {
        let (dtype, shape) = (step.dtype, step.shape.clone());
        match &step.op {
            Op::Literal(..) if step.role == Role::Target => self.sink(dtype),
            Op::Literal(..) => self.repeat_literal(step.op.clone(), dtype, shape),
            &Op::Local(len) => self.local(dtype, len),
            &Op::Output(index) => self.output(args[0], index),
            Op::Control(control) => self.control_tuple(control, args, &shape),
            Op::Data | Op::Input(_) | Op::Escaped | Op::Variable => {
                bail!(Internal, "a listing that is inlined holds a {:?}", step.op)
            }
            op => {
                let shape = if self.in_body() { Shape::SCALAR } else { shape };
                self.make_in_role(op.clone(), dtype, shape, step.role, args)
            }
        }
    }
}
