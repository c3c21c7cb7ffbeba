//! One recording of a frozen function: which calls it fits, and how it replays.
//!
//! A replay takes one of two ways. If nobody could differentiate a result, as after an optimiser's
//! step whose old parameters have no handle, it only launches the kernels. Otherwise it copies the
//! template's operations into the graph, so that the results have the history of a plain call.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hashbrown::{HashMap, HashSet};

use super::effects::Effect;
use crate::ad;
use crate::error::Result;
use crate::graph::dropped::Dropped;
use crate::graph::listing::Position;
use crate::graph::{Graph, NodeId, Op, Role};
use crate::program::template::Template;
use crate::runtime::Session;
use crate::runtime::lock::Lock;
use crate::runtime::replay::{Launches, Output};

/// The most sets of launches that a recording keeps. Each serves one choice of the ports that are
/// literals.
const MAX_LAUNCHES: usize = 8;

pub struct Recording {
    /// Its arguments are the call's inputs, and then each effect's. Its outputs are the call's
    /// results, and then each effect's.
    template: Template,
    inputs: usize,
    results: usize,
    effects: Vec<Effect>,
    /// The ports that an output has a derivative for.
    reaching: Vec<Reach>,
    /// An output depends on a variable that the function both makes and returns.
    keeps_own_history: bool,
    calls_host: bool,
    /// Most recently used first, each with which ports are literals.
    launches: Lock<Vec<(Vec<bool>, Launches)>>,
}

struct Reach {
    port: u32,
    /// The port is an optimiser's state, which the replay replaces.
    is_replaced: bool,
}

impl Recording {
    pub fn new(template: Template, inputs: usize, results: usize, effects: Vec<Effect>) -> Self {
        let listing = &template.program.listing;
        let is_variable = |at: Position| listing[at].op == Op::Variable;
        let (mut ends, mut given_out) = (Vec::new(), FixedBitSet::with_capacity(listing.len()));
        for &at in &listing.outputs {
            given_out.insert(at as usize);
            ends.extend(match listing[at].op {
                Op::Input(_) => None,
                _ if is_variable(at) => Some(listing.args(at)[0]),
                _ => Some(at),
            });
        }
        let needed = ad::needed(listing, &ends);
        let needed = || listing.positions().filter(|&at| needed[at as usize]);
        let keeps_own_history = needed().any(|at| is_variable(at) && given_out[at as usize]);
        let mut is_supplied = FixedBitSet::with_capacity(template.arguments.len());
        is_supplied.extend(template.arguments[inputs..].iter().map(|it| it.port as usize));
        let reach = |at: Position| {
            let Op::Input(port) = listing[at].op else { return None };
            let is_replaced = is_supplied.contains(port as usize) && !given_out[at as usize];
            Some(Reach { port, is_replaced })
        };
        let reaching = needed().filter_map(reach).collect();
        let calls_host = listing.positions().any(|at| matches!(listing[at].op, Op::Host(_)));
        let launches = Lock::new(Vec::new());
        Self {
            template,
            inputs,
            results,
            effects,
            reaching,
            keeps_own_history,
            calls_host,
            launches,
        }
    }

    pub fn captures(&self) -> &[NodeId] {
        &self.template.captures
    }

    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    pub fn results(&self) -> usize {
        self.results
    }

    /// The node for each port, if the recording fits a call with these inputs.
    pub fn ports_for(
        &self,
        session: &mut Session<'_>,
        inputs: &[NodeId],
    ) -> Result<Option<Vec<NodeId>>> {
        let Template { arguments, captures, .. } = &self.template;
        if inputs.len() != self.inputs || !self.are_alike(session, inputs, 0..inputs.len()) {
            return Ok(None);
        }
        let mut ports = Vec::with_capacity(arguments.len() + captures.len());
        ports.extend(inputs);
        for effect in &self.effects {
            if !effect.supply(session, &mut ports)? {
                return Ok(None);
            }
        }
        if !self.are_alike(session, &ports, inputs.len()..ports.len())
            || !self.variables_arrive_as_recorded(session, &ports)
        {
            return Ok(None);
        }
        ports.extend(captures);
        // The host's code may run before the call ends, and release the objects that hold these.
        ports[inputs.len()..].iter().for_each(|&node| session.touch(node));
        Ok(Some(ports))
    }

    /// A derivative for a variable that arrives twice must see both of its uses.
    fn variables_arrive_as_recorded(&self, g: &Graph, arguments: &[NodeId]) -> bool {
        let mut port_of = HashMap::with_capacity(self.template.differentiated.len());
        for &port in &self.template.differentiated {
            port_of.extend(arguments.get(port as usize).map(|&variable| (variable, port)));
        }
        arguments.iter().zip(&self.template.arguments).all(|(node, recorded)| {
            port_of
                .get(node)
                .is_none_or(|&port| g[*node].op == Op::Variable && port == recorded.port)
        })
    }

    fn are_alike(&self, g: &Graph, nodes: &[NodeId], mut ports: Range<usize>) -> bool {
        ports.all(|port| {
            let (node, recorded) = (&g[nodes[port]], &self.template.arguments[port]);
            (node.dtype, node.role) == (recorded.dtype, recorded.role)
                && node.shape == recorded.shape
                && (recorded.traced || !node.traced || !self.template.assumes_constants)
                && nodes[port] == nodes[recorded.port as usize]
        })
    }

    /// Whether a derivative that the function takes depends on history outside the recording. It
    /// does if one port was computed from a variable at another, or if a conversion could make it
    /// an error. Links between two captures do not count, since the recording could see those.
    pub fn needs_plain_call(&self, g: &Graph, ports: &[NodeId]) -> bool {
        let (arguments, captures) = ports.split_at(self.template.arguments.len());
        let differentiated = self.template.differentiated.iter().map(|&port| port as usize);
        let (given, captured): (Vec<usize>, Vec<usize>) =
            differentiated.partition(|&port| port < arguments.len());
        let [given, captured] =
            [given, captured].map(|list| list.iter().map(|&port| ports[port]).collect::<Vec<_>>());
        // A converted number can only be in the recording or in an input, so later conversions do
        // not matter. A literal's serial does not say when it was last used, so it counts as new.
        let age = |&id: &NodeId| g.literal_value(id).map_or(g[id].serial, |_| u64::MAX);
        let newest = ports[..self.inputs].iter().map(age).fold(self.template.recorded_at, u64::max);
        self.template.needs_plain_call
            || g.has_open_conversion(&given, newest)
            || g.has_open_conversion(&captured, newest)
            || overlap(&given, captures)
            || overlap(&captured, arguments)
            || g.follows_from(ports, &given)
            || g.follows_from(arguments, &captured)
    }

    /// Gives the results. If it fails, no object has changed.
    pub fn replay(&self, session: &mut Session<'_>, ports: &[NodeId]) -> Result<Vec<NodeId>> {
        let start = session.now();
        let mut outputs = self.outputs(session, ports)?;
        if !self.template.differentiated.is_empty() {
            let variables = self.template.differentiated.iter().map(|&port| ports[port as usize]);
            session.note_derivative(variables, &[], start);
        }
        for &(port, parameters) in &self.template.steering {
            session.note_steering(&[ports[port as usize]], parameters, start);
        }
        if self.effects.iter().any(Effect::needs_sound_results) {
            session.check_faults_of(&outputs)?;
        }
        let (mut supplied, mut taken) = (&ports[self.inputs..], &outputs[self.results..]);
        for effect in &self.effects {
            effect.apply(session, &supplied[..effect.arguments], &taken[..effect.outputs])?;
            (supplied, taken) = (&supplied[effect.arguments..], &taken[effect.outputs..]);
        }
        outputs.truncate(self.results);
        Ok(outputs)
    }

    fn outputs(&self, session: &mut Session<'_>, ports: &[NodeId]) -> Result<Vec<NodeId>> {
        let listing = &self.template.program.listing;
        // Finding a NaN needs each operation in the graph.
        let can_launch = !self.calls_host && !session.state().settings.check_nan;
        if let Some(dropped) = self.forgettable_history(session, ports).filter(|_| can_launch) {
            let outputs = self.launch(session, ports, None)?;
            return self.without_history(session, ports, outputs, &dropped);
        }

        let nodes = self.template.program.instantiate(session, ports)?;
        let outputs: Vec<NodeId> = listing.outputs.iter().map(|&at| nodes[at as usize]).collect();
        // A function that neither steps nor differentiates stays pending, to fuse with a later
        // derivative of its results.
        if !self.effects.iter().any(Effect::is_on_optimizer)
            && self.template.differentiated.is_empty()
        {
            return Ok(outputs);
        }
        let was_computed_before = |at: Position| {
            let op = &listing[at].op;
            !op.is_identity()
                && !matches!(op, Op::Input(_))
                && session[nodes[at as usize]].stored.is_some()
        };
        if can_launch && !listing.positions().any(was_computed_before) {
            self.launch(session, ports, Some(&nodes))?;
        } else {
            session.evaluate(&outputs)?;
        }
        Ok(outputs)
    }

    /// `Some` if the outputs need no history, because no variable that they depend on will still
    /// have a handle. It lists those of the variables that an import could bring back.
    fn forgettable_history(&self, g: &Graph, ports: &[NodeId]) -> Option<Dropped> {
        let mut dropped = Dropped::default();
        for reach in self.reaching.iter().filter(|reach| g[ports[reach.port as usize]].traced) {
            let port = ports[reach.port as usize];
            let is_retired = reach.is_replaced && g[port].has_one_holder();
            let variable = g.variable_info(port).filter(|_| is_retired)?;
            if variable.exported {
                dropped.add(variable.identity);
            }
        }
        (!self.keeps_own_history).then_some(dropped)
    }

    fn launch(
        &self,
        session: &mut Session<'_>,
        ports: &[NodeId],
        instance: Option<&[NodeId]>,
    ) -> Result<Vec<Output>> {
        let is_literal: Vec<bool> =
            ports.iter().map(|&port| session.literal_value(port).is_some()).collect();
        // Evaluating the ports may call the host, so the entry is taken out and the lock released.
        let known = self.launches.lock().extract_if(.., |known| known.0 == is_literal).next();
        let mut launches = match known {
            Some((_, launches)) => launches,
            None => Launches::new(session.state(), &self.template.program.listing, &is_literal)?,
        };
        let read: Vec<NodeId> = launches.ports_read().map(|port| ports[port as usize]).collect();
        let outputs =
            session.evaluate_as_epoch(&read).and_then(|()| launches.run(session, ports, instance));
        let mut known = self.launches.lock();
        known.insert(0, (is_literal, launches));
        known.truncate(MAX_LAUNCHES);
        drop(known);
        session.finish_replay(self.template.program.listing.len())?;
        outputs
    }

    fn without_history(
        &self,
        g: &mut Graph,
        ports: &[NodeId],
        outputs: Vec<Output>,
        dropped: &Dropped,
    ) -> Result<Vec<NodeId>> {
        let (listing, traced_outputs) =
            (&self.template.program.listing, &self.template.traced_outputs);
        // A variable that is given out twice is one variable.
        let mut variables: HashMap<Position, NodeId> = HashMap::new();
        let mut nodes = Vec::with_capacity(outputs.len());
        for ((output, &at), &traced) in
            outputs.into_iter().zip(&listing.outputs).zip(traced_outputs)
        {
            let step = &listing[at];
            nodes.push(match (output, variables.get(&at)) {
                (_, Some(&variable)) => variable,
                (Output::Port(port), _) => ports[port as usize],
                (Output::Literal(value), _) => g.user_literal(value, step.shape.clone())?,
                (Output::Computed(stored), _) => {
                    let mut node = g.data(stored, step.shape.clone())?;
                    if traced && !dropped.is_empty() {
                        node = g.with_dropped_history(node, dropped.clone())?;
                    }
                    if step.op == Op::Variable {
                        node = g.variable(node)?;
                        variables.insert(at, node);
                    }
                    if step.role == Role::Target { g.shared(node)? } else { node }
                }
            });
        }
        Ok(nodes)
    }
}

fn overlap(a: &[NodeId], b: &[NodeId]) -> bool {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let few: HashSet<NodeId> = few.iter().copied().collect();
    many.iter().any(|node| few.contains(node))
}
