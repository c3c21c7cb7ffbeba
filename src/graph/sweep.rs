//! Garbage collection of the history that no derivative can ask for any more.
//!
//! A derivative is asked for a variable by its handle, so a variable without one is no longer
//! *nameable*. In `x = variable(x - 0.1 * g)` the new `x` is computed from the old one. Once the
//! new `x` has its value and the old one has lost its handle, a sweep cuts the new `x` from its
//! operands, which frees the whole of the last iteration.
//!
//! An optimiser's parameter of long ago may keep its handle, as the start of a moving average does.
//! Old history that leads only to such a variable is cut too.

use std::sync::Arc;

use hashbrown::HashSet;

use super::dropped::Dropped;
use super::history::{Provenance, Variable};
use super::{Graph, NodeId};

/// For how many epochs a variable from another graph stays nameable after the last handle to
/// anything imported with it has gone. A worker often releases a task's arguments before it exports
/// the result.
const FOREIGN_EPOCHS: u64 = 32;

/// For at least how many steps a result keeps its link to a parameter that has been replaced.
const PARAMETER_STEPS: u64 = 32;

#[derive(Default)]
pub struct Sweeper {
    /// Some traced node may lead to no nameable variable.
    has_orphans: bool,
    /// Something has happened since the last sweep that may let the next one cut a node.
    unswept: bool,
    /// Work done since the last sweep, measured in nodes visited. A sweep waits until this covers
    /// its cost.
    credit: usize,
    /// The traced results of imports, as weak references.
    imported: HashSet<NodeId>,
    /// The number of epochs so far, by which foreign variables age.
    epochs: u64,
    /// The number of epochs in which an optimiser took a step, and the latest of them.
    steps: (u64, u64),
    /// The serials at the last two multiples of `PARAMETER_STEPS`, older first.
    step_marks: [u64; 2],
}

impl Sweeper {
    pub(super) fn note_unnamed_variable(&mut self) {
        self.has_orphans = true;
        self.unswept = true;
    }

    pub(super) fn note_epoch(&mut self) {
        self.epochs += 1;
    }

    pub(super) fn note_value(&mut self, bytes: usize, keeps_history: bool) {
        // A sweep visits a node in about the time that a kernel writes this many bytes.
        self.credit = self.credit.saturating_add(16 + bytes / 256);
        self.unswept |= keeps_history && self.has_orphans;
    }
}

/// Where a traced node's history leads, during a sweep.
#[derive(Clone)]
enum Leads {
    ToNameable,
    /// To these variables alone, none of which is nameable.
    OnlyTo(Arc<Dropped>),
}

impl Graph {
    pub fn note_imported(&mut self, array: NodeId) {
        if self[array].traced {
            self.sweeper.imported.insert(array);
            self.sweeper.note_unnamed_variable();
        }
    }

    /// Notes that an optimiser has a new variable in place of this one.
    pub fn note_replaced(&mut self, variable: NodeId) {
        let now = self.next_serial;
        self.variable_info_mut(variable).into_iter().for_each(|it| it.replaced_at = Some(now));
        let sweeper = &mut self.sweeper;
        if sweeper.steps.1 != sweeper.epochs {
            sweeper.steps = (sweeper.steps.0 + 1, sweeper.epochs);
            if sweeper.steps.0.is_multiple_of(PARAMETER_STEPS) {
                sweeper.step_marks = [sweeper.step_marks[1], now];
                sweeper.note_unnamed_variable();
            }
        }
    }

    /// Stops the epoch that an export is about to begin from ageing foreign variables. A worker may
    /// send many results long after it has released their arguments, and the last result must have
    /// as much history as the first.
    pub fn discount_epoch(&mut self) {
        self.sweeper.epochs = self.sweeper.epochs.saturating_sub(1);
    }

    /// Sweeps when the work since the last sweep has paid for it, so the cost is amortised.
    pub fn sweep_if_due(&mut self, work: usize) {
        self.sweeper.credit = self.sweeper.credit.saturating_add(work);
        if self.sweeper.credit >= self.nodes.capacity() / 4 {
            self.sweep();
        }
    }

    /// Cuts the history of each computed node that leads to no nameable variable.
    pub fn sweep(&mut self) {
        // With no room for its tables, it waits until the user has released something.
        if !self.sweeper.unswept || self.check_room_to_scan().is_err() {
            return;
        }
        (self.sweeper.unswept, self.sweeper.credit) = (false, 0);
        let has_foreign_variables = self.age_foreign_variables();
        // A node that was cut before, such as a logged loss, costs nothing unless it has a user.
        let mut traced: Vec<(u64, NodeId)> = (self.nodes())
            .filter(|(_, node)| node.traced && (!node.args.is_empty() || node.users() > 0))
            .map(|(id, node)| (node.serial, id))
            .collect();
        traced.sort_unstable();

        let mut leads: Vec<Leads> = Vec::with_capacity(traced.len());
        let (mut cuts, long_ago) = (Vec::new(), self.sweeper.step_marks[0]);
        // Whether a node leads to a parameter that was replaced long ago, and still has a handle.
        let mut leads_to_replaced: Vec<bool> = Vec::with_capacity(traced.len());
        for (position, &(_, id)) in traced.iter().enumerate() {
            self.nodes[id].position = position as u32;
            let below = self.leads_of_operands(id, &leads);
            let is_held = self[id].is_held();
            let replaced = self
                .variable_info_mut(id)
                .filter(|it| is_held && it.replaced_at.is_some_and(|at| at < long_ago));
            let is_replaced = replaced.map(|variable| variable.interrupted = true).is_some();
            let follows_replaced = self
                .derivative_operands(id)
                .any(|arg| leads_to_replaced[self[arg].position as usize]);
            leads_to_replaced.push(is_replaced || follows_replaced);
            let node = &self[id];
            if let Leads::OnlyTo(dropped) = &below
                && (!follows_replaced || node.serial < long_ago)
                && node.stored.is_some()
                && !node.args.is_empty()
            {
                cuts.push((id, dropped.clone()));
            }
            leads.push(match (below, self.variable_info(id)) {
                _ if node.body.is_some() || self.is_nameable(id) && !is_replaced => {
                    Leads::ToNameable
                }
                (Leads::OnlyTo(mut dropped), Some(variable)) => {
                    variable.add_to(Arc::make_mut(&mut dropped));
                    Leads::OnlyTo(dropped)
                }
                (below, _) => below,
            });
        }
        self.sweeper.has_orphans = has_foreign_variables
            || leads.iter().any(|leads| matches!(leads, Leads::OnlyTo(_)))
            || !self.history.dropped.is_empty();
        for (id, dropped) in cuts.into_iter().rev() {
            if self.get(id).is_some() {
                self.history.dropped.insert(id, dropped);
                self.cut(id);
            }
        }
    }

    fn leads_of_operands(&self, id: NodeId, leads: &[Leads]) -> Leads {
        let is_cut = self[id].args.is_empty() || self[id].op.is_identity();
        let mut all = if is_cut { self.history.dropped.get(&id).cloned() } else { None };
        for arg in self.derivative_operands(id) {
            match (&leads[self[arg].position as usize], &mut all) {
                (Leads::ToNameable, _) => return Leads::ToNameable,
                (Leads::OnlyTo(more), None) => all = Some(more.clone()),
                (Leads::OnlyTo(more), Some(all)) if all != more => Arc::make_mut(all).merge(more),
                _ => {}
            }
        }
        Leads::OnlyTo(all.unwrap_or_default())
    }

    /// Ends the nameability of each foreign variable that has long been unused. Returns whether the
    /// graph has any foreign variables.
    fn age_foreign_variables(&mut self) -> bool {
        let Self { sweeper, nodes, .. } = self;
        sweeper.imported.retain(|&id| {
            nodes.get(id).is_some_and(|node| node.is_held() && node.traced && !node.args.is_empty())
        });
        let is_foreign = |it: &Variable| matches!(it.provenance, Provenance::Foreign { .. });
        if !self.history.variables.values().any(is_foreign) {
            return false;
        }
        let in_use: Vec<NodeId> = self.sweeper.imported.iter().copied().collect();
        let (in_use, now): (HashSet<NodeId>, _) =
            (self.ancestry(&in_use, 0).collect(), self.sweeper.epochs);
        for (id, variable) in &mut self.history.variables {
            if let Provenance::Foreign { idle_since } = &mut variable.provenance {
                if in_use.contains(id) || self.nodes[*id].is_held() {
                    *idle_since = None;
                } else if now.saturating_sub(*idle_since.get_or_insert(now)) > FOREIGN_EPOCHS {
                    variable.provenance = Provenance::GivenUp;
                }
            }
        }
        true
    }
}
