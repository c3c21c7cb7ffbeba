//! What the graph notes while a frozen function is recorded.
//!
//! A frozen function's recording is the outermost of its thread, and is replayed long after it was
//! made. So it must use nothing that may change meanwhile, such as an older node's history, and
//! must remember what it assumed of its arguments.

use std::thread::ThreadId;

use hashbrown::{HashMap, HashSet};

use super::recording::RecordingId;
use super::steering::Parameters;
use super::{Graph, Node, NodeId, Op};
use crate::error::{Result, ensure};

/// The frozen functions that are being recorded: at most one for each thread.
#[derive(Default)]
pub struct Freezings {
    open: Vec<Freezing>,
    /// The index in `open` for the thread that is using the graph.
    current: Option<usize>,
}

pub struct Freezing {
    pub recording: RecordingId,
    thread: ThreadId,
    pub first_serial: u64,
    /// A variable that arrives twice has one placeholder, which is a variable too. Each of those has
    /// a reference from here.
    of_variable: HashMap<NodeId, NodeId>,
    /// The variables that the function has made, as weak references.
    variables: HashSet<NodeId>,
    /// The serials of nodes that the function made, but that replays should reuse, like a capture.
    pub shared: HashSet<u64>,
    /// For each array, the optimiser's parameters whose new values depend on it. The keys are weak
    /// references.
    pub steering: HashMap<NodeId, Parameters>,
    pub assumes_constants: bool,
    pub needs_plain_call: bool,
    /// It is recorded to be stored, so it can neither be called again nor have effects.
    pub is_for_export: bool,
}

impl Freezings {
    pub(super) fn enter_thread(&mut self) {
        self.current = None;
        if !self.open.is_empty() {
            let thread = std::thread::current().id();
            self.current = self.open.iter().position(|freezing| freezing.thread == thread);
        }
    }

    fn current(&mut self) -> Option<&mut Freezing> {
        self.open.get_mut(self.current?)
    }

    pub(super) fn note_steering(&mut self, source: NodeId, parameters: Parameters) {
        if let Some(freezing) = self.current() {
            let known = freezing.steering.entry(source).or_insert(parameters);
            *known = known.join(parameters);
        }
    }

    pub(super) fn note_variable(&mut self, variable: NodeId) {
        if let Some(freezing) = self.current() {
            freezing.variables.insert(variable);
        }
    }
}

impl Graph {
    /// Whether the calling thread is recording a frozen function.
    pub fn is_freezing(&self) -> bool {
        self.freezings.current.is_some()
    }

    /// Whether the calling thread is recording a frozen function in order to store it.
    pub fn is_exporting(&self) -> bool {
        self.freezings.current.is_some_and(|index| self.freezings.open[index].is_for_export)
    }

    /// Whether the node is older than the function that this thread is recording. Value numbering
    /// must not give the function such a node, since a reset may cut its history between replays.
    pub(super) fn predates_freezing(&self, node: &Node) -> bool {
        let Freezings { open, current } = &self.freezings;
        current.is_some_and(|index| node.serial < open[index].first_serial)
    }

    pub fn check_not_freezing(&self, what: &str, cure: &str) -> Result<()> {
        ensure!(
            !self.is_freezing(),
            State,
            "a frozen function is being recorded, and its replays could not {what}; {cure}"
        );
        Ok(())
    }

    /// Whether `x` is traced, for a builder that has a cheaper form for untraced arrays. A frozen
    /// function notes that it relied on the answer, and is recorded again for a traced argument.
    pub fn is_traced(&mut self, x: NodeId) -> bool {
        let node = &self.nodes[x];
        if let Some(freezing) = self.freezings.current() {
            freezing.assumes_constants |=
                !node.traced && node.dtype.is_float() && node.serial >= freezing.first_serial;
        }
        node.traced
    }

    /// As [`Graph::is_traced`], for a builder that has looked at the flags of many nodes.
    pub fn assume_constants(&mut self) {
        self.freezings.current().into_iter().for_each(|it| it.assumes_constants = true);
    }

    /// Makes the function that is being recorded always use plain calls, because a check needs its
    /// real arguments. Returns false if this thread is not recording one, or is to store it.
    pub fn leave_to_plain_call(&mut self) -> bool {
        let callable = self.freezings.current().filter(|freezing| !freezing.is_for_export);
        callable.map(|freezing| freezing.needs_plain_call = true).is_some()
    }

    /// Whether it stands for an argument, whose history the recording cannot see.
    pub fn is_placeholder(&self, id: NodeId) -> bool {
        self.is_freezing() && matches!(self[id].op, Op::Input(_)) && self[id].body.is_none()
    }

    /// Whether it is a placeholder of the frozen function itself, and not of a loop or a map in it.
    pub fn is_frozen_argument(&mut self, id: NodeId) -> bool {
        self.is_placeholder(id)
            && self.open_recordings().next().is_some_and(|it| it.placeholders.contains(&id))
    }

    /// Makes replays reuse `constant`, which is computed from `source` alone, if `source` is a
    /// capture. Plain calls would compute it only once too, as they do a texture's mipmaps.
    pub fn share_between_replays(&mut self, constant: NodeId, source: NodeId) {
        if self.predates_freezing(&self[source]) {
            let serial = self[constant].serial;
            self.freezing().shared.insert(serial);
        }
    }

    /// Begins to record a frozen function on this thread. [`Graph::end_freezing`] must follow.
    pub fn begin_freezing(&mut self) -> Result<()> {
        let recording = self.begin_recording()?;
        self.freezings.current = Some(self.freezings.open.len());
        self.freezings.open.push(Freezing {
            recording,
            thread: std::thread::current().id(),
            first_serial: self.next_serial,
            of_variable: HashMap::new(),
            variables: HashSet::new(),
            shared: HashSet::new(),
            steering: HashMap::new(),
            assumes_constants: false,
            needs_plain_call: false,
            is_for_export: false,
        });
        Ok(())
    }

    pub fn freezing(&mut self) -> &mut Freezing {
        self.freezings.current().expect("this thread is freezing")
    }

    /// An array like `actual`, whose value each replay supplies.
    pub fn placeholder(&mut self, actual: NodeId) -> Result<NodeId> {
        if let Some(&known) = self.freezing().of_variable.get(&actual) {
            return Ok(known);
        }
        let Node { dtype, role, traced, ref shape, .. } = self[actual];
        let (form, recording) = ((dtype, shape.clone(), role), self.freezing().recording);
        let input = self.add_placeholder(recording, form, traced)?;
        let Some(variable) = self.variable_info(actual) else { return Ok(input) };
        let (parameter, copied_to) = (variable.parameter, variable.copied_to);
        let id = self.outside_bodies(|g| g.variable(input))?;
        if let Some(parameter) = parameter {
            self.claim_variable(id, parameter);
        }
        self.variable_info_mut(id).into_iter().for_each(|it| it.copied_to = copied_to);
        self.retain(id);
        self.freezing().variables.remove(&id);
        self.freezing().of_variable.insert(actual, id);
        Ok(id)
    }

    /// The variables that each replay makes anew.
    pub fn own_variables(&mut self) -> Vec<NodeId> {
        let own = self.freezing().variables.clone();
        own.into_iter().filter(|&id| self.get(id).is_some_and(|it| !it.args.is_empty())).collect()
    }

    /// Ends the recording. The function's own variables become tombstones too, since no replay's
    /// result would have a derivative for them.
    pub fn end_freezing(&mut self) {
        let own_variables = self.own_variables();
        let index = self.freezings.current.take().expect("this thread is freezing");
        let freezing = self.freezings.open.swap_remove(index);
        self.end_recording(freezing.recording, &own_variables);
        self.touched.extend(freezing.of_variable.into_values());
    }
}
