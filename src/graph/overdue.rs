//! Finds pending arrays that should be computed although nobody has asked for them.
//!
//! A pending array keeps its whole history alive. In a training loop, `total = total + loss` that
//! is never read would keep the buffers of every iteration, and so would a list of pending scalars.
//! So an array whose pending history has grown old is *overdue*, and joins the next evaluation.
//!
//! Age is counted in *epochs*. Each evaluation, launch of a frozen function or import begins one.

use super::{Graph, NodeId, Op};
use crate::headroom;

/// A node is overdue once its pending history spans this many epochs. Reading a loss and then two
/// gradients stays below this, so what they share stays fused.
const MAX_SPAN: u8 = 3;

/// An untraced node is overdue once its history holds this many hidden graphs; see [`Age::hidden`].
const MAX_HIDDEN: u8 = 4;

/// What a node remembers of its history, so that finding overdue nodes needs no search.
#[derive(Clone, Copy)]
pub struct Age {
    /// How many epochs its pending history spans.
    span: u8,
    /// Twice the number of *hidden graphs* in its history, plus 1 if a node has been computed since
    /// the last. A graph is hidden when a pending, untraced node reads a computed, traced one, as
    /// `detach(y)` or `y > 0` does: no sweep frees the history of `y` until that node is computed.
    hidden: u8,
}

#[derive(Default)]
pub struct Overdue {
    /// The first serial of each of the latest epochs in which a node was made, newest first.
    starts: [u64; MAX_SPAN as usize],
    /// The fewest bytes in use since `schedule_pinning` last ran.
    least_bytes: u64,
    /// The overdue nodes. These are weak references, since a freed node needs no computing.
    nodes: Vec<NodeId>,
}

impl Graph {
    /// The age of a new node with these operands. An operand that is too old becomes overdue.
    #[inline(always)]
    pub(super) fn age_after(&mut self, args: &[NodeId]) -> Age {
        let mut span = 0;
        for &arg in args {
            let node = &mut self.nodes[arg];
            if node.stored.is_some() || node.args.is_empty() || node.body.is_some() {
                continue;
            }
            let through = node.age.span + u8::from(node.serial < self.overdue.starts[0]);
            if through < MAX_SPAN || node.op.is_tuple() {
                span = span.max(through.min(MAX_SPAN));
            } else {
                node.age.span = 0;
                self.overdue.nodes.push(arg);
            }
        }
        Age { span, hidden: 0 }
    }

    /// Sets [`Age::hidden`] of a new node, and makes the node overdue if that is too high.
    #[inline]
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

    /// Schedules a variable that is computed from an earlier epoch's pending work. Such a variable
    /// is a parameter being updated, so the next iteration will need its value anyway.
    pub(super) fn schedule_if_carried(&mut self, variable: NodeId) {
        let node = &mut self.nodes[variable];
        if node.age.span > 0 && node.stored.is_none() && node.body.is_none() {
            node.age.span = 0;
            self.schedule(variable);
        }
    }

    /// Schedules each old, pending array that alone keeps a buffer larger than its own value, as a
    /// logged `mean(parameters)` does.
    fn schedule_pinning(&mut self) {
        let oldest_start = self.overdue.starts[MAX_SPAN as usize - 1];
        let mut pending: Vec<(u64, NodeId)> = (self.nodes())
            .filter(|(_, node)| node.serial < oldest_start && !node.is_known())
            .map(|(id, node)| (node.serial, id))
            .collect();
        pending.sort_unstable();
        let mut pinned = Vec::with_capacity(pending.len());
        for (position, (_, id)) in pending.into_iter().enumerate() {
            self.nodes[id].position = position as u32;
            let node = &self[id];
            let through = |&arg: &NodeId| match &self[arg] {
                operand if !operand.is_known() => pinned[operand.position as usize],
                operand if operand.is_held() => 0,
                operand => operand.stored.as_ref().map_or(0, |stored| stored.bytes()),
            };
            let largest = node.args.iter().map(through).max().unwrap_or(0);
            pinned.push(largest);
            if node.is_held()
                && node.body.is_none()
                && largest > node.shape.len() * node.dtype.size()
            {
                self.overdue.nodes.push(id);
            }
        }
    }

    /// Begins an epoch, and returns the overdue nodes, to be computed along with what was asked
    /// for.
    pub fn begin_epoch(&mut self, bytes_in_use: u64) -> Vec<NodeId> {
        self.sweeper.note_epoch();
        let overdue = &mut self.overdue;
        if overdue.starts[0] != self.next_serial {
            overdue.starts.rotate_right(1);
            overdue.starts[0] = self.next_serial;
        }
        // The search visits every node, so it waits until memory has grown enough to pay for that.
        overdue.least_bytes = overdue.least_bytes.min(bytes_in_use);
        if bytes_in_use > 2 * overdue.least_bytes + 256 * (256 + self.nodes.len() as u64)
            && headroom::check(self.nodes.len(), 32).is_ok()
        {
            overdue.least_bytes = bytes_in_use;
            self.schedule_pinning();
        }
        let mut nodes = std::mem::take(&mut self.overdue.nodes);
        nodes.retain(|&id| {
            self.get(id).is_some_and(|node| !node.is_known() && node.op != Op::Escaped)
        });
        nodes.iter().for_each(|&id| self.touch(id));
        nodes
    }
}
