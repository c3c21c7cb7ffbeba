//! The stack of functions that a thread is recording on placeholders.
//!
//! A *placeholder* has a type and a shape but no value. `vmap(lambda x: scan(step, x, ts))` opens
//! one recording with a placeholder for `x`, and another inside it for `step`. When a recording
//! ends, all that was computed from its placeholders becomes a tombstone.

use std::thread::ThreadId;

use hashbrown::HashSet;

use super::{Graph, NodeId, Op, Role, Shape};
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};

/// Users may nest 16 deep, and derivatives and batches add levels of their own.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RecordingId(u64);

#[derive(Default)]
pub struct Recordings {
    /// Those of all threads, oldest first.
    open: Vec<Recording>,
    /// The index in `open` of the innermost of the thread that is using the graph.
    current: Option<usize>,
    openings: u64,
    /// The nodes made since the oldest recording began, by serial. These are weak references.
    recent: Vec<(u64, NodeId)>,
}

pub struct Recording {
    id: RecordingId,
    thread: ThreadId,
    pub first_serial: u64,
    /// Each has a reference from here.
    pub placeholders: Vec<NodeId>,
    /// The variables that derivatives were taken for. Each has a reference from here.
    pub differentiated: Vec<NodeId>,
    /// The host has asked for the value of an array that depends on a placeholder.
    pub was_read: bool,
    /// The handle of its body, if the host has one; otherwise 0.
    pub handle: u64,
}

impl Recordings {
    pub(super) fn enter_thread(&mut self) {
        self.current = None;
        if !self.open.is_empty() {
            let thread = std::thread::current().id();
            self.current = self.open.iter().rposition(|recording| recording.thread == thread);
        }
    }

    fn of_this_thread(&mut self) -> impl Iterator<Item = &mut Recording> {
        let thread = self.current.map(|index| self.open[index].thread);
        self.open.iter_mut().filter(move |recording| Some(recording.thread) == thread)
    }
}

impl Graph {
    /// Whether the calling thread is recording a function on placeholders.
    pub fn is_recording(&self) -> bool {
        self.recordings.current.is_some()
    }

    /// Whether any thread is.
    pub fn any_recording(&self) -> bool {
        !self.recordings.open.is_empty()
    }

    pub fn innermost_recording(&self) -> Option<RecordingId> {
        self.recordings.current.map(|index| self.recordings.open[index].id)
    }

    /// The calling thread's recordings, from the outermost.
    pub fn open_recordings(&mut self) -> impl Iterator<Item = &mut Recording> {
        self.recordings.of_this_thread()
    }

    /// [`Graph::end_recording`] must follow.
    pub fn begin_recording(&mut self) -> Result<RecordingId> {
        ensure!(
            self.open_recordings().count() < MAX_DEPTH,
            Limit,
            "vmap, scan and iterate, with their derivatives, nest more than {MAX_DEPTH} deep"
        );
        let recordings = &mut self.recordings;
        recordings.openings += 1;
        let id = RecordingId(recordings.openings);
        recordings.current = Some(recordings.open.len());
        recordings.open.push(Recording {
            id,
            thread: std::thread::current().id(),
            first_serial: self.next_serial,
            placeholders: Vec::new(),
            differentiated: Vec::new(),
            was_read: false,
            handle: 0,
        });
        Ok(id)
    }

    pub fn recording(&mut self, id: RecordingId) -> Result<&mut Recording> {
        match self.recordings.open.iter_mut().find(|recording| recording.id == id) {
            Some(recording) => Ok(recording),
            None => bail!(State, "the body was abandoned with one that enclosed it; release it"),
        }
    }

    /// Fails unless the recording could end now.
    pub fn check_innermost_recording(&mut self, id: RecordingId) -> Result<()> {
        self.recording(id)?;
        ensure!(
            self.innermost_recording() == Some(id) && !self.in_body(),
            State,
            "the body is not the innermost that this thread has open; end the inner ones first, \
             on the thread that began them"
        );
        Ok(())
    }

    pub fn add_placeholder(
        &mut self,
        id: RecordingId,
        (dtype, shape, role): (DType, Shape, Role),
        traced: bool,
    ) -> Result<NodeId> {
        self.recording(id)?;
        let node = self.outside_bodies(|g| g.make_unique(Op::Input(0), dtype, shape, role, &[]))?;
        self.nodes[node].traced = traced;
        self.retain(node);
        self.recording(id)?.placeholders.push(node);
        Ok(node)
    }

    #[inline(always)]
    pub(super) fn note_recorded(&mut self, id: NodeId) {
        if self.any_recording() {
            let Self { recordings: Recordings { recent, .. }, nodes, .. } = self;
            if recent.len() > 2 * nodes.len() {
                recent.retain(|&(_, id)| nodes.contains_key(id));
            }
            recent.push((nodes[id].serial, id));
        }
    }

    pub fn note_differentiated(&mut self, variables: &[NodeId]) {
        for recording in self.recordings.of_this_thread() {
            recording.differentiated.extend(variables);
            variables.iter().for_each(|&variable| self.nodes[variable].references += 1);
        }
    }

    /// Whether one of `nodes` is a placeholder of this thread. Each recording of one notes the read.
    pub fn note_read_of(&mut self, nodes: &[NodeId]) -> bool {
        let is_input = |&id: &NodeId| matches!(self[id].op, Op::Input(_));
        let inputs: HashSet<NodeId> = nodes.iter().copied().filter(is_input).collect();
        let mut any = false;
        for recording in self.open_recordings() {
            let is_read = recording.placeholders.iter().any(|id| inputs.contains(id));
            recording.was_read |= is_read;
            any |= is_read;
        }
        any
    }

    /// Ends a recording, unless it has ended, and any inside it. Their placeholders, the nodes `also`,
    /// and all that was computed from those become tombstones.
    pub fn end_recording(&mut self, id: RecordingId, also: &[NodeId]) {
        let Ok(&mut Recording { thread, first_serial, .. }) = self.recording(id) else { return };
        let is_ending = |it: &mut Recording| it.thread == thread && it.id.0 >= id.0;
        let ending: Vec<Recording> = self.recordings.open.extract_if(.., is_ending).collect();
        self.recordings.enter_thread();

        let placeholders = ending.iter().flat_map(|recording| &recording.placeholders);
        let mut ended: HashSet<NodeId> = placeholders.chain(also).copied().collect();
        let (recent, mut in_order) = (&self.recordings.recent, Vec::new());
        for &(_, id) in &recent[recent.partition_point(|entry| entry.0 < first_serial)..] {
            let follows = |args: &[NodeId]| args.iter().any(|arg| ended.contains(arg));
            if ended.contains(&id) || self.get(id).is_some_and(|node| follows(&node.args)) {
                ended.insert(id);
                in_order.push(id);
            }
        }
        in_order.into_iter().rev().for_each(|id| self.mark_escaped(id));
        for Recording { placeholders, differentiated, .. } in ending {
            self.touched.extend(placeholders.into_iter().chain(differentiated));
        }
        if !self.any_recording() {
            self.recordings.recent = Vec::new();
        }
    }
}
