//! The values of a running plan: which of them the graph keeps, and which a scatter may overwrite.

use std::ops::Index;
use std::sync::Arc;

use crate::buffer::Stored;
use crate::graph::listing::Position;
use crate::graph::{Graph, NodeId, Op};
use crate::kernel::Plan;
use crate::op::Combine;

/// The inputs, the outputs so far, and the values that a later task reads.
pub struct Values<'a> {
    pub plan: &'a Plan,
    /// The node of each step of the original listing; empty if the plan runs apart from the graph.
    nodes: &'a [NodeId],
    /// An entry for each step.
    in_memory: Vec<Option<Arc<Stored>>>,
}

impl Index<Position> for Values<'_> {
    type Output = Arc<Stored>;

    fn index(&self, at: Position) -> &Arc<Stored> {
        self.get(at).expect("a task reads only what is in memory")
    }
}

impl<'a> Values<'a> {
    pub fn new(plan: &'a Plan, nodes: &'a [NodeId]) -> Self {
        Self { plan, nodes, in_memory: vec![None; plan.listing.len()] }
    }

    /// The node that has the step's elements. It may have been freed while the plan ran.
    pub fn node(&self, at: Position) -> Option<NodeId> {
        self.nodes.get(self.plan.origins.of(at)? as usize).copied()
    }

    pub fn get(&self, at: Position) -> Option<&Arc<Stored>> {
        self.in_memory[at as usize].as_ref()
    }

    /// The value of the plan's output with this index.
    pub fn output(&self, index: usize) -> &Arc<Stored> {
        &self[self.plan.source(self.plan.listing.outputs[index])]
    }

    pub fn add_input(&mut self, at: Position, stored: Arc<Stored>) {
        self.in_memory[at as usize] = Some(stored);
    }

    /// The step's node, if that should keep the step's value.
    ///
    /// An untraced node always does: that cuts its history, and it is freed with its last user. A
    /// traced node lives as long as its history, so keeping every result would make a tape.
    pub fn keeper(&self, graph: &Graph, at: Position) -> Option<NodeId> {
        self.node(at).filter(|&id| {
            graph.get(id).is_some_and(|node| {
                let was_asked_for = node.is_held() || self.plan.is_output(at);
                !node.is_known()
                    && (!node.traced || was_asked_for || self.plan.is_computed_once(at))
            })
        })
    }

    /// Takes a task's result, and gives it to its keeper too.
    pub fn add_result(&mut self, graph: &mut Graph, at: Position, stored: Arc<Stored>) {
        if let Some(id) = self.keeper(graph, at) {
            graph.set_value(id, stored.clone());
        }
        self.in_memory[at as usize] = Some(stored);
    }

    pub fn free(&mut self, steps: &[Position]) {
        steps.iter().for_each(|&at| self.in_memory[at as usize] = None);
    }

    /// Whether the scatter `result` may work in the buffer of `target`, which the plan reads no more.
    ///
    /// In `x = scatter(x, i, v)` it may, once the old `x` has no handle and no other user.
    pub fn can_overwrite(&self, graph: &Graph, target: Position, result: Position) -> bool {
        let Some(value) = self.get(target) else { return false };
        let target_id = self.node(target);
        let keeper = target_id.and_then(|id| graph.get(id)).filter(|node| node.stored.is_some());
        let is_unshared = Arc::strong_count(value) == 1 + usize::from(keeper.is_some())
            && Arc::strong_count(&value.buffer) == 1
            && !value.buffer.is_borrowed();
        let Some(keeper) = keeper.filter(|_| is_unshared) else { return is_unshared };

        // The target's node will lose its value.
        let Some(mut link) = self.node(result).and_then(|id| graph.get(id)) else { return false };
        // A traced result keeps its history, so the target must be computable again. The derivative
        // of a minimum or maximum compares the two, so there it must not change by one bit.
        let is_extreme = matches!(link.op, Op::Scatter(Some(Combine::Min | Combine::Max)));
        if link.traced && (keeper.args.is_empty() || keeper.op.is_identity() || is_extreme) {
            return false;
        }
        // Nothing but the chain of scatters that leads to the result may refer to the target.
        while matches!(link.op, Op::Scatter(_) | Op::Copy)
            && graph[link.args[0]].has_one_reference()
        {
            if Some(link.args[0]) == target_id {
                return true;
            }
            link = &graph[link.args[0]];
        }
        false
    }

    /// Takes the value from the node of a target whose buffer a scatter has overwritten.
    pub fn note_overwritten(&self, graph: &mut Graph, target: Position) {
        if let Some(id) = self.node(target).filter(|&id| graph.get(id).is_some()) {
            graph.clear_value(id);
        }
    }

    /// Gives each identity, such as a reshape, the buffer of its operand. No task computes these.
    pub fn share_with_identities(&self, graph: &mut Graph) {
        let plan = self.plan;
        for &at in plan.listing.outputs.iter().filter(|&&at| plan.source(at) != at) {
            let is_pending = |&id: &NodeId| graph.get(id).is_some_and(|node| !node.is_known());
            if let Some(id) = self.node(at).filter(is_pending) {
                graph.set_value(id, self[plan.source(at)].clone());
            }
        }
        // A rewrite may have left the others out of the plan, so they are found among the nodes.
        for &id in self.nodes {
            if graph.get(id).is_some_and(|node| node.op.is_identity() && !node.args.is_empty()) {
                graph.share_value(id);
            }
        }
    }
}
