//! Variables, and the freeing of history that no derivative can ask for any more.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::{Graph, NodeId, Op, Role, Shape};
use crate::buffer::Stored;
use crate::error::{Result, ensure};
use crate::op::Domain;
use crate::process;

/// Names a variable in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// Random, for each graph in each process.
    pub origin: u128,
    pub serial: u64,
}

pub struct Variable {
    pub identity: Identity,
    /// It came from another graph, which may yet ask for derivatives with respect to it.
    foreign: bool,
    /// It was imported when it was not nameable here, so history may have been dropped before.
    pub interrupted: bool,
    /// Its identity has left this graph, so an import may name it again.
    pub exported: bool,
}

/// The variables that a cut node's history may have led to: for each origin, a range of serials.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dropped(Vec<(u128, u64, u64)>);

impl Dropped {
    pub fn covers(&self, identity: Identity) -> bool {
        let Identity { origin, serial } = identity;
        self.0.iter().any(|&(from, low, high)| from == origin && (low..=high).contains(&serial))
    }

    /// Leaves out a variable that is known never to have been dropped.
    pub fn exclude(&mut self, Identity { origin, serial }: Identity) {
        let covers = |&(from, low, high): &(u128, u64, u64)| {
            from == origin && (low..=high).contains(&serial)
        };
        if let Some(index) = self.0.iter().position(covers) {
            let (_, low, high) = self.0.swap_remove(index);
            self.0.extend((low < serial).then(|| (origin, low, serial - 1)));
            self.0.extend((serial < high).then(|| (origin, serial + 1, high)));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, Identity { origin, serial }: Identity) {
        self.include((origin, serial, serial));
    }

    fn include(&mut self, range: (u128, u64, u64)) {
        match self.0.iter_mut().find(|known| known.0 == range.0) {
            Some(known) => *known = (range.0, known.1.min(range.1), known.2.max(range.2)),
            None => self.0.push(range),
        }
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&range| self.include(range));
    }
}

#[derive(Default)]
pub struct History {
    variables: HashMap<NodeId, Variable>,
    by_identity: HashMap<Identity, NodeId>,
    dropped: HashMap<NodeId, Dropped>,
    /// The origin of new variables, and the process in which it was drawn.
    origin: Option<(u128, process::Generation)>,
    /// Some traced node may lead to no nameable variable.
    has_orphans: bool,
    /// Something has happened since the last sweep that may let the next one cut a node.
    unswept: bool,
    /// Work since the last sweep, in nodes' worth. It pays for the next.
    credit: usize,
}

impl History {
    pub(super) fn note_unnamed_variable(&mut self) {
        self.has_orphans = true;
        self.unswept = true;
    }

    fn origin(&mut self) -> Result<u128> {
        let now = process::generation();
        let origin = match self.origin {
            Some((origin, drawn)) if drawn == now => origin,
            _ => process::random_id()?,
        };
        self.origin = Some((origin, now));
        Ok(origin)
    }
}

/// Where a traced node's history leads, during a sweep.
#[derive(Clone)]
enum Leads {
    ToNameable,
    OnlyTo(Arc<Dropped>),
}

impl Graph {
    pub fn variable(&mut self, x: NodeId) -> Result<NodeId> {
        let identity = Identity { origin: self.history.origin()?, serial: self.next_serial };
        let variable = Variable { identity, foreign: false, interrupted: false, exported: false };
        let id = self.add_variable(x, variable)?;
        self.schedule_if_carried(id);
        Ok(id)
    }

    /// The variable with this identity; if there is none yet, a new one whose operand is `x`.
    pub fn import_variable(&mut self, identity: Identity, x: NodeId) -> Result<NodeId> {
        self.check_not_freezing("import a variable", "import it before the call")?;
        let Some(&id) = self.history.by_identity.get(&identity) else {
            let foreign = identity.origin != self.history.origin()?;
            self.history.note_unnamed_variable();
            return self.add_variable(
                x,
                Variable { identity, foreign, interrupted: true, exported: true },
            );
        };
        ensure!(
            (self[id].dtype, &self[id].shape) == (self[x].dtype, &self[x].shape),
            Format,
            "the data gives a known variable another type or shape"
        );
        let interrupted = !self.is_nameable(id);
        let variable = self.history.variables.get_mut(&id).expect("both tables list a variable");
        variable.interrupted |= interrupted;
        self.touch(id);
        Ok(id)
    }

    fn add_variable(&mut self, x: NodeId, variable: Variable) -> Result<NodeId> {
        let dtype = self.common_type(Domain::Floats, &[x])?;
        self.use_in_lanes(x)?;
        let id = self.make_unique(Op::Variable, dtype, self.shape_here(x), Role::Lane, &[x])?;
        self.nodes[id].traced = true;
        self.history.by_identity.insert(variable.identity, id);
        self.history.variables.insert(id, variable);
        self.freezings.note_variable(id);
        self.share_value(id);
        Ok(id)
    }

    pub fn variable_info(&self, id: NodeId) -> Option<&Variable> {
        if self[id].op == Op::Variable { self.history.variables.get(&id) } else { None }
    }

    pub fn note_exported(&mut self, id: NodeId) {
        self.history
            .variables
            .get_mut(&id)
            .into_iter()
            .for_each(|variable| variable.exported = true);
    }

    pub fn dropped_history(&self, id: NodeId) -> Option<&Dropped> {
        self.history.dropped.get(&id)
    }

    /// A constant with the value of `x`, whose history led to `dropped`.
    pub fn with_dropped_history(&mut self, x: NodeId, dropped: Dropped) -> Result<NodeId> {
        let (dtype, shape) = (self.common_type(Domain::Floats, &[x])?, self[x].shape.clone());
        let id = self.make_unique(Op::Detach, dtype, shape, Role::Lane, &[x])?;
        self.share_value(id);
        self.nodes[id].traced = true;
        self.history.dropped.insert(id, dropped);
        self.history.note_unnamed_variable();
        Ok(id)
    }

    pub fn detach(&mut self, x: NodeId) -> Result<NodeId> {
        self.use_in_lanes(x)?;
        // A frozen function may be replayed on an array that has derivatives.
        let may_be_traced = self[x].traced || (self.is_freezing() && self[x].dtype.is_float());
        if may_be_traced { self.identity(Op::Detach, x, self.shape_here(x)) } else { Ok(x) }
    }

    /// `x` as an array that is not itself a variable, so that no result passes for one.
    pub fn anonymous(&mut self, x: NodeId) -> Result<NodeId> {
        if self[x].op != Op::Variable {
            return Ok(x);
        }
        let copy = |graph: &mut Self| graph.identity(Op::Copy, x, graph[x].shape.clone());
        if self[x].body.is_none() { self.outside_bodies(copy) } else { copy(self) }
    }

    pub(super) fn identity(&mut self, op: Op, x: NodeId, shape: Shape) -> Result<NodeId> {
        let id = self.make(op, self[x].dtype, shape, &[x])?;
        self.share_value(id);
        Ok(id)
    }

    /// Gives an identity the buffer of its operand, if there is one that it can use.
    pub fn share_value(&mut self, id: NodeId) {
        let node = &self[id];
        if node.stored.is_none()
            && node.body.is_none()
            && !self.is_freezing()
            && let Some(stored) = &self[node.args[0]].stored
            && stored.buffer.len == node.shape.len()
        {
            self.set_value(id, stored.clone());
        }
    }

    /// Records a node's value. History that cannot matter to a derivative goes at once.
    pub fn set_value(&mut self, id: NodeId, stored: Arc<Stored>) {
        // A sweep visits a node in about the time that a kernel writes this many bytes.
        self.history.credit = self.history.credit.saturating_add(16 + stored.bytes() / 256);
        self.nodes[id].stored = Some(stored);
        let node = &self[id];
        let is_variable = node.op == Op::Variable;
        if !node.traced || (is_variable && node.args.iter().all(|&arg| !self[arg].traced)) {
            self.cut(id);
        } else {
            self.history.unswept |= self.history.has_orphans;
        }
    }

    /// Takes the value from a node that is about to be freed, or that can be computed again.
    pub fn clear_value(&mut self, id: NodeId) {
        self.nodes[id].stored = None;
    }

    fn cut(&mut self, id: NodeId) {
        let op = if self[id].op == Op::Variable { Op::Variable } else { Op::Data };
        self.strip(id, op);
    }

    fn is_nameable(&self, id: NodeId) -> bool {
        self.variable_info(id).is_some_and(|variable| variable.foreign || self[id].is_held())
    }

    pub(super) fn forget_history(&mut self, id: NodeId) {
        let node = &self.nodes[id];
        if node.op == Op::Variable
            && let Some(variable) = self.history.variables.remove(&id)
        {
            self.history.by_identity.remove(&variable.identity);
        }
        if node.traced && !self.history.dropped.is_empty() {
            self.history.dropped.remove(&id);
        }
    }

    /// Sweeps when the work since the last sweep has paid for it, so the cost is amortised.
    pub fn sweep_if_due(&mut self, work: usize) {
        self.history.credit = self.history.credit.saturating_add(work);
        if self.history.credit >= self.nodes.capacity() / 4 {
            self.sweep();
        }
    }

    /// Cuts the history of each computed node that leads to no nameable variable.
    pub fn sweep(&mut self) {
        if !std::mem::take(&mut self.history.unswept) {
            return;
        }
        self.history.credit = 0;
        let mut traced: Vec<(u64, NodeId)> =
            self.nodes().filter(|(_, node)| node.traced).map(|(id, n)| (n.serial, id)).collect();
        traced.sort_unstable();

        let mut leads: Vec<Leads> = Vec::with_capacity(traced.len());
        let mut cuts = Vec::new();
        for (position, &(_, id)) in traced.iter().enumerate() {
            self.nodes[id].position = position as u32;
            let below = self.leads_of_operands(id, &leads);
            let node = &self[id];
            if let Leads::OnlyTo(dropped) = &below
                && node.stored.is_some()
                && !node.args.is_empty()
            {
                cuts.push((id, Dropped::clone(dropped)));
            }
            leads.push(match (below, self.variable_info(id)) {
                _ if node.body.is_some() || self.is_nameable(id) => Leads::ToNameable,
                (Leads::OnlyTo(mut dropped), Some(variable)) => {
                    Arc::make_mut(&mut dropped).add(variable.identity);
                    Leads::OnlyTo(dropped)
                }
                (below, _) => below,
            });
        }
        self.history.has_orphans = leads.iter().any(|leads| matches!(leads, Leads::OnlyTo(_)))
            || !self.history.dropped.is_empty();
        for (id, dropped) in cuts.into_iter().rev() {
            if self.get(id).is_some() {
                self.history.dropped.insert(id, dropped);
                self.cut(id);
            }
        }
    }

    fn leads_of_operands(&self, id: NodeId, leads: &[Leads]) -> Leads {
        let mut all = self.dropped_history(id).cloned().map(Arc::new);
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

    /// The operands through which a derivative reaches a traced node.
    fn derivative_operands(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node = &self[id];
        let passes =
            move |index, arg| !node.sealed && self[arg].traced && node.op.passes_derivative(index);
        node.args.iter().enumerate().filter(move |&(i, &arg)| passes(i, arg)).map(|(_, &arg)| arg)
    }

    /// Whether a derivative for one of `variables` may reach one of `arrays` through its history.
    pub fn follows_from(&self, arrays: &[NodeId], variables: &[NodeId]) -> bool {
        let Some(oldest) = variables.iter().map(|&variable| self[variable].serial).min() else {
            return false;
        };
        // History that led to such a one may have been dropped, which the plain call reports.
        let is_interrupted =
            |&variable: &NodeId| self.variable_info(variable).is_some_and(|info| info.interrupted);
        let oldest = if variables.iter().any(is_interrupted) { 0 } else { oldest };
        let mut pending: Vec<NodeId> =
            arrays.iter().copied().filter(|&array| self[array].traced).collect();
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            if oldest == 0 && self.dropped_history(id).is_some() {
                return true;
            }
            for arg in self.derivative_operands(id).filter(|&arg| self[arg].serial >= oldest) {
                if self[arg].op == Op::Variable && variables.contains(&arg) {
                    return true;
                }
                pending.extend(seen.insert(arg).then_some(arg));
            }
        }
        false
    }

    /// Makes every array a constant to later derivatives. Variables stay variables.
    pub fn detach_all(&mut self) {
        self.history.dropped.clear();
        let traced: Vec<NodeId> =
            self.nodes().filter(|(_, n)| n.traced).map(|(id, _)| id).collect();
        for id in traced {
            let Some(node) = self.nodes.get_mut(id) else { continue };
            node.traced = node.op == Op::Variable;
            node.sealed = node.traced;
            // The same operation, recorded again, has a derivative; it must not find this node.
            if node.stored.is_some() { self.cut(id) } else { self.unnumber(id) }
        }
    }

    /// Ends the nameability that foreign variables had without a handle.
    pub fn disown_foreign_variables(&mut self) {
        self.history.variables.values_mut().for_each(|variable| variable.foreign = false);
        self.history.note_unnamed_variable();
    }
}
