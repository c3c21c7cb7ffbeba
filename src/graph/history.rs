//! Variables, and the history through which derivatives reach them.
//!
//! A computed node keeps its operands only if a derivative may need them. For a variable `x` and
//! plain data `c`, computing `sin(c)` cuts it to a leaf at once, and frees `c`. Computing `sin(x)`
//! keeps the link to `x`, until `sweep` finds that `x` is no longer *nameable*: that no derivative
//! can be asked for it any more.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::dropped::{Dropped, Identity, ParameterId};
use super::steering::Steering;
use super::{Graph, NodeId, Op, Role, Shape, Source};
use crate::buffer::Stored;
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::headroom;
use crate::op::Domain;
use crate::process;

pub struct Variable {
    pub identity: Identity,
    pub(super) provenance: Provenance,
    /// History that led to it may have been dropped: it was imported at a time when it was not
    /// nameable here, or its optimiser replaced it long ago.
    pub interrupted: bool,
    /// It has been exported or imported, so an import may make it nameable again.
    pub exported: bool,
    /// The optimiser's parameter that it is, or was at an earlier step.
    pub parameter: Option<ParameterId>,
    /// The latest parameter whose value was set from this variable.
    pub copied_to: Option<ParameterId>,
    pub steering: Option<Steering>,
    /// The serial at which its optimiser went on to the next variable.
    pub(super) replaced_at: Option<u64>,
    /// The serial at which the last derivative for it ended; 0 if there was none.
    pub(super) differentiated_at: u64,
    /// The serials of the nodes that may have been computed from a conversion of its value.
    pub(super) after_conversions: Vec<Range<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Provenance {
    Own,
    /// It came from another graph, which may yet ask for derivatives with respect to it.
    Foreign {
        /// The epoch since which neither it nor any array imported with it has had a handle.
        idle_since: Option<u64>,
    },
    /// It came from another graph, and now only a handle keeps it nameable.
    GivenUp,
}

impl Variable {
    fn new(identity: Identity, provenance: Provenance, is_imported: bool) -> Self {
        Self {
            identity,
            provenance,
            interrupted: is_imported,
            exported: is_imported,
            parameter: None,
            copied_to: None,
            steering: None,
            replaced_at: None,
            differentiated_at: 0,
            after_conversions: Vec::new(),
        }
    }

    /// The parameters of which it is the present value or an earlier one.
    pub fn parameters(&self) -> impl Iterator<Item = ParameterId> + use<> {
        self.parameter.into_iter().chain(self.copied_to)
    }

    pub fn was_differentiated(&self) -> bool {
        self.differentiated_at > 0
    }

    pub(super) fn add_to(&self, dropped: &mut Dropped) {
        let is_own = self.provenance == Provenance::Own;
        dropped.add(if is_own { self.identity } else { self.identity.abroad() });
        dropped.add_parameters(self.parameters().map(|id| (id, id)));
    }

    pub fn may_have_been_dropped(&self) -> bool {
        self.exported || self.interrupted
    }

    pub fn was_dropped_in(&self, dropped: &Dropped) -> bool {
        (self.interrupted && dropped.covers(self.identity))
            || (self.exported && dropped.covers(self.identity.abroad()))
    }
}

#[derive(Default)]
pub struct History {
    pub(super) variables: HashMap<NodeId, Variable>,
    by_identity: HashMap<Identity, NodeId>,
    pub(super) dropped: HashMap<NodeId, Arc<Dropped>>,
    /// The random origin of new variables' identities, and the process that drew it. A forked child
    /// draws its own.
    origin: Option<(u128, process::Generation)>,
    parameters_made: ParameterId,
    /// How many of the variables belong to a parameter.
    claimed: usize,
    /// The serial at which an operation last gave an empty array, which keeps no history.
    pub(super) latest_empty: u64,
}

impl History {
    /// Whether any variable is not an optimiser's parameter.
    pub(super) fn has_plain_variables(&self) -> bool {
        self.variables.len() > self.claimed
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

impl Graph {
    pub fn variable(&mut self, x: NodeId) -> Result<NodeId> {
        let identity = Identity { origin: self.history.origin()?, serial: self.next_serial };
        let id = self.add_variable(x, Variable::new(identity, Provenance::Own, false))?;
        self.schedule_if_carried(id);
        Ok(id)
    }

    /// The variable with this identity; if there is none yet, a new one whose operand is `x`.
    pub fn import_variable(&mut self, identity: Identity, x: NodeId) -> Result<NodeId> {
        self.check_not_freezing("import a variable", "import it before the call")?;
        let is_own = identity.origin == self.history.origin()?;
        let provenance =
            if is_own { Provenance::Own } else { Provenance::Foreign { idle_since: None } };
        self.sweeper.note_unnamed_variable();
        let Some(&id) = self.history.by_identity.get(&identity) else {
            return self.add_variable(x, Variable::new(identity, provenance, true));
        };
        ensure!(
            (self[id].dtype, &self[id].shape) == (self[x].dtype, &self[x].shape),
            Format,
            "the data gives a known variable another type or shape"
        );
        let interrupted = !self.is_nameable(id);
        let variable = self.history.variables.get_mut(&id).expect("both tables list a variable");
        variable.interrupted |= interrupted;
        if variable.provenance != Provenance::Own {
            variable.provenance = provenance;
        }
        self.touch(id);
        Ok(id)
    }

    fn add_variable(&mut self, x: NodeId, variable: Variable) -> Result<NodeId> {
        let dtype = self.common_type(Domain::Floats, &[x])?;
        self.use_in_lanes(x)?;
        let known = &self.history.variables;
        if known.len() == known.capacity() {
            // A new table of twice the size stands beside the old for a moment.
            headroom::check(3 * known.len(), size_of::<(Identity, NodeId, Variable)>())?;
        }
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

    pub fn variable_info_mut(&mut self, id: NodeId) -> Option<&mut Variable> {
        if self[id].op == Op::Variable { self.history.variables.get_mut(&id) } else { None }
    }

    pub fn new_parameter(&mut self) -> ParameterId {
        self.history.parameters_made += 1;
        self.history.parameters_made
    }

    /// Marks a variable as the present value of an optimiser's parameter.
    pub fn claim_variable(&mut self, id: NodeId, parameter: ParameterId) {
        if self.variable_info_mut(id).is_some_and(|it| it.parameter.replace(parameter).is_none()) {
            self.history.claimed += 1;
        }
    }

    /// Whether a result may have lost its link to `variable` by passing through an empty array.
    pub fn may_be_behind_empty_array(&self, variable: NodeId) -> bool {
        self[variable].serial < self.history.latest_empty
    }

    pub fn note_exported(&mut self, id: NodeId) {
        self.variable_info_mut(id).into_iter().for_each(|variable| variable.exported = true);
    }

    pub fn dropped_history(&self, id: NodeId) -> Option<&Dropped> {
        self.history.dropped.get(&id).map(|dropped| &**dropped)
    }

    /// A constant with the value of `x`, whose history led to `dropped`.
    pub fn with_dropped_history(&mut self, x: NodeId, dropped: Dropped) -> Result<NodeId> {
        let (dtype, shape) = (self.common_type(Domain::Floats, &[x])?, self[x].shape.clone());
        let id = self.make_unique(Op::Detach, dtype, shape, Role::Lane, &[x])?;
        self.share_value(id);
        self.nodes[id].traced = true;
        self.history.dropped.insert(id, Arc::new(dropped));
        self.sweeper.note_unnamed_variable();
        Ok(id)
    }

    pub fn detach(&mut self, x: NodeId) -> Result<NodeId> {
        self.use_in_lanes(x)?;
        // A frozen function may be replayed on an array that has derivatives.
        let may_be_traced = self[x].traced || (self.is_freezing() && self[x].dtype.is_float());
        if may_be_traced { self.identity(Op::Detach, x, self.shape_here(x)) } else { Ok(x) }
    }

    /// `x`, or a copy if it is a variable, so that an operation's result is never mistaken for one.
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

    /// Lets an identity operation, such as a reshape, share its operand's buffer if that is
    /// computed.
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

    /// Stores a node's computed value, and cuts the node at once if no derivative can need its
    /// history.
    pub fn set_value(&mut self, id: NodeId, stored: Arc<Stored>) {
        let node = &self[id];
        let is_variable = node.op == Op::Variable;
        let keeps_history =
            node.traced && (!is_variable || node.args.iter().any(|&arg| self[arg].traced));
        self.sweeper.note_value(stored.bytes(), keeps_history);
        self.nodes[id].stored = Some(stored);
        if !keeps_history {
            self.cut(id);
        }
    }

    /// Turns an untraced node into the literal that the host has computed for it.
    pub fn set_literal(&mut self, id: NodeId, value: Scalar) {
        self.strip(id, Op::Literal(value.bits, Source::User));
    }

    /// Takes the value from a node that is about to be freed, or that can be computed again.
    pub fn clear_value(&mut self, id: NodeId) {
        self.nodes[id].stored = None;
    }

    /// Makes a computed node a leaf, and releases its operands.
    pub(super) fn cut(&mut self, id: NodeId) {
        let op = if self[id].op == Op::Variable { Op::Variable } else { Op::Data };
        self.strip(id, op);
    }

    /// Whether it is a variable that a derivative may yet be asked for.
    pub fn is_nameable(&self, id: NodeId) -> bool {
        self.variable_info(id).is_some_and(|variable| {
            self[id].is_held() || matches!(variable.provenance, Provenance::Foreign { .. })
        })
    }

    pub(super) fn forget_history(&mut self, id: NodeId) {
        self.pass_conversion_on(id);
        let node = &self.nodes[id];
        if node.op == Op::Variable
            && let Some(variable) = self.history.variables.remove(&id)
        {
            self.history.by_identity.remove(&variable.identity);
            self.history.claimed -= usize::from(variable.parameter.is_some());
        }
        if node.traced && !self.history.dropped.is_empty() {
            self.history.dropped.remove(&id);
        }
    }

    /// The operands through which a derivative reaches a traced node.
    pub(super) fn derivative_operands(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let node = &self[id];
        let passes =
            move |index, arg| !node.sealed && self[arg].traced && node.op.passes_derivative(index);
        node.args.iter().enumerate().filter(move |&(i, &arg)| passes(i, arg)).map(|(_, &arg)| arg)
    }

    /// The traced nodes among `arrays`, and every node that their derivatives pass through, back to
    /// the serial `oldest`.
    pub fn ancestry(&self, arrays: &[NodeId], oldest: u64) -> impl Iterator<Item = NodeId> {
        let mut seen = HashSet::new();
        let mut pending: Vec<NodeId> =
            arrays.iter().copied().filter(|&id| self[id].traced && seen.insert(id)).collect();
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            let operands = self.derivative_operands(id);
            pending.extend(operands.filter(|&arg| self[arg].serial >= oldest && seen.insert(arg)));
            Some(id)
        })
    }

    /// The nameable variables, other than `except`, that `arrays` have derivatives for. A value from
    /// outside a body or a frozen function counts as one, since it may turn out to lead to one.
    pub fn variables_behind(&self, arrays: &[NodeId], except: &[NodeId]) -> Vec<NodeId> {
        let except: HashSet<NodeId> = except.iter().copied().collect();
        let is_source = |id: NodeId| self.is_nameable(id) || matches!(self[id].op, Op::Input(_));
        self.ancestry(arrays, 0).filter(|&id| is_source(id) && !except.contains(&id)).collect()
    }

    /// Whether one of `arrays` is, or has a derivative for, one of the traced `sources`.
    pub fn depends_on(&self, arrays: &[NodeId], sources: &[NodeId]) -> bool {
        let oldest = sources.iter().map(|&source| self[source].serial).min().unwrap_or(u64::MAX);
        let sources: HashSet<NodeId> = sources.iter().copied().collect();
        self.ancestry(arrays, oldest).any(|id| sources.contains(&id))
    }

    /// Whether a derivative for one of `variables` may reach one of `arrays` through its history.
    pub fn follows_from(&self, arrays: &[NodeId], variables: &[NodeId]) -> bool {
        let Some(oldest) = variables.iter().map(|&variable| self[variable].serial).min() else {
            return false;
        };
        // History that led to such a variable and was dropped counts too, so that a frozen function
        // makes the plain call, which reports the error.
        let infos = variables.iter().filter_map(|&variable| self.variable_info(variable));
        let exported: Vec<&Variable> = infos.filter(|it| it.may_have_been_dropped()).collect();
        let oldest = if exported.iter().any(|variable| variable.interrupted) { 0 } else { oldest };
        let was_dropped = |id: NodeId| {
            let covers = |dropped| exported.iter().any(|it| it.was_dropped_in(dropped));
            !exported.is_empty() && self.dropped_history(id).is_some_and(covers)
        };
        // The inputs of a frozen function are mostly leaves, and then this allocates nothing.
        let has_history = |&id: &NodeId| !self[id].args.is_empty() || was_dropped(id);
        let arrays: Vec<NodeId> = arrays.iter().copied().filter(has_history).collect();
        if arrays.is_empty() {
            return false;
        }
        let variables: HashSet<NodeId> = variables.iter().copied().collect();
        self.ancestry(&arrays, oldest).any(|id| {
            was_dropped(id) || self.derivative_operands(id).any(|arg| variables.contains(&arg))
        })
    }

    /// Makes every array a constant to later derivatives. Variables stay variables.
    pub fn detach_all(&mut self) {
        self.history.dropped.clear();
        self.forget_conversions();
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

    /// From now on, a variable from another graph is nameable only while it has a handle.
    pub fn disown_foreign_variables(&mut self) {
        let variables = self.history.variables.values_mut();
        for variable in variables.filter(|variable| variable.provenance != Provenance::Own) {
            variable.provenance = Provenance::GivenUp;
        }
        self.sweeper.note_unnamed_variable();
    }
}
