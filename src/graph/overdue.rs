//! Finds state that is carried from one evaluation to the next without being computed.
//!
//! Left alone, its history would grow, and be run again, with every step.

use super::{Graph, NodeId, Op};

/// How many evaluations a node's uncomputed history may outlast before it is computed unasked.
/// Reading a loss and then two gradients stays below this, so what they share stays fused.
const MAX_SPAN: u8 = 3;

/// How often a history may pass through uncomputed constants before the last is computed unasked.
const MAX_HIDDEN: u8 = 4;

#[derive(Clone, Copy)]
pub struct Age {
    /// When the node was made. Only equality matters, so it wraps.
    epoch: u8,
    /// How many evaluations its uncomputed history has outlasted.
    span: u8,
    /// Twice the number of times that its history goes from a constant to a computed, traced node;
    /// odd if it has been computed since the last. Nothing frees what such a constant holds.
    hidden: u8,
}

#[derive(Default)]
pub struct Overdue {
    epoch: u8,
    made_in_epoch: bool,
    /// Not counted as references: a node that is freed needs no computing.
    nodes: Vec<NodeId>,
}

impl Graph {
    #[inline(always)]
    pub(super) fn age_after(&mut self, args: &[NodeId]) -> Age {
        let epoch = self.overdue.epoch;
        self.overdue.made_in_epoch = true;
        let mut span = 0;
        for &arg in args {
            let node = &mut self.nodes[arg];
            if node.stored.is_some() || node.args.is_empty() || node.body.is_some() {
                continue;
            }
            let through = node.age.span + u8::from(node.age.epoch != epoch);
            if through < MAX_SPAN || node.op.is_tuple() {
                span = span.max(through.min(MAX_SPAN));
            } else {
                node.age = Age { epoch, span: 0, ..node.age };
                self.overdue.nodes.push(arg);
            }
        }
        Age { epoch, span, hidden: 0 }
    }

    /// Follows the history that a mask, an index or a `detach` keeps alive while it is fused.
    pub(super) fn count_hidden_history(&mut self, id: NodeId) {
        let node = &self[id];
        let mut hidden = 0;
        for operand in node.args.iter().map(|&arg| &self[arg]).filter(|arg| !arg.args.is_empty()) {
            let mut count = operand.age.hidden | u8::from(operand.stored.is_some());
            if operand.traced && !node.traced {
                count += count & 1;
            }
            hidden = hidden.max(count);
        }
        if hidden >= 2 * MAX_HIDDEN && !node.traced && !node.op.is_tuple() && node.body.is_none() {
            hidden = 0;
            self.schedule(id);
        }
        self.nodes[id].age.hidden = hidden.min(2 * MAX_HIDDEN);
    }

    fn schedule(&mut self, id: NodeId) {
        let Self { overdue, nodes, .. } = self;
        if overdue.nodes.len() > 2 * nodes.len() {
            overdue.nodes.retain(|&id| nodes.contains_key(id));
        }
        overdue.nodes.push(id);
    }

    /// A variable that follows from an earlier step is a parameter: the next step starts from it.
    pub(super) fn schedule_if_carried(&mut self, variable: NodeId) {
        let node = &mut self.nodes[variable];
        if node.age.span > 0 && node.stored.is_none() && node.body.is_none() {
            node.age.span = 0;
            self.schedule(variable);
        }
    }

    /// Starts an evaluation, and returns what it should compute beside what was asked.
    pub fn take_overdue(&mut self) -> Vec<NodeId> {
        if std::mem::take(&mut self.overdue.made_in_epoch) {
            self.overdue.epoch = self.overdue.epoch.wrapping_add(1);
        }
        let mut nodes = std::mem::take(&mut self.overdue.nodes);
        nodes.retain(|&id| {
            self.get(id).is_some_and(|node| !node.is_known() && node.op != Op::Escaped)
        });
        nodes.iter().for_each(|&id| self.touch(id));
        nodes
    }
}
