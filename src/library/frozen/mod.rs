//! Frozen functions: traced once for each kind of arguments, and replayed after that.
//!
//! The first call of `f(x)` with 100 floats runs the host's function on a placeholder, and keeps a
//! [`Recording`] of its operations. Each later call with 100 floats *replays* that recording,
//! without calling the host. A call with 200 floats makes a second recording. Where no recording
//! could be right, the host's function is called on the real arguments, which is a *plain call*.
//!
//! An imported function has stored operations in place of the host's, and is otherwise the same.

mod effects;
pub mod export;
pub mod prepare;
mod recording;

use std::sync::Arc;

use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::program::stored::StoredFunction;
use crate::program::template::Template;
use crate::runtime::context::{Named, Object};
use crate::runtime::{Handle, Session};
use effects::Effect;
use recording::Recording;

/// The most recordings of one function; the least recently used is evicted.
const MAX_RECORDINGS: usize = 64;

/// The host's function. It takes the key and handles to the inputs, writes handles to its results,
/// and shortens the list to their number.
pub type Callback = Arc<dyn Fn(u64, &[Handle], &mut Vec<Handle>) -> Result<()> + Send + Sync>;

#[derive(Clone)]
pub enum Function {
    Host(Callback),
    /// The frozen function holds its constants.
    Stored(Arc<StoredFunction>),
}

impl Function {
    fn constants(&self) -> &[NodeId] {
        if let Self::Stored(stored) = self { &stored.constants } else { &[] }
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub key: u64,
    pub inputs: &'a [NodeId],
    /// How many results the caller has room for.
    pub room: usize,
}

pub struct Frozen {
    function: Function,
    /// How a binding nests the inputs and the results. It is stored with the function, and never read.
    pub structure: String,
    /// Most recently used first. Each holds its captures.
    recordings: Vec<CacheEntry>,
}

struct CacheEntry {
    key: u64,
    recording: Arc<Recording>,
    /// The textures and meshes that it read, each with its contents at that time.
    objects: Vec<(Handle, NodeId)>,
}

/// A texture's texels or a mesh's vertices, unless it has been released.
fn contents(session: &mut Session<'_>, object: Handle) -> Option<NodeId> {
    session.entry(object).ok().filter(|found| found.kind() != Frozen::KIND)?;
    session.arrays_held_by(object)?.first().copied()
}

impl CacheEntry {
    fn is_outdated(&self, session: &mut Session<'_>) -> bool {
        let mut objects = self.objects.iter();
        objects.any(|&(object, then)| contents(session, object).is_some_and(|now| now != then))
            || self.recording.effects().iter().any(|effect| effect.is_outdated(session))
    }

    fn let_go(self, g: &mut Graph) {
        self.recording.captures().iter().for_each(|&capture| g.let_go(capture));
    }
}

impl Object for Frozen {
    fn arrays(&self) -> Vec<NodeId> {
        let captures = self.recordings.iter().flat_map(|entry| entry.recording.captures());
        captures.chain(self.function.constants()).copied().collect()
    }
}

impl Named for Frozen {
    const KIND: &'static str = "a frozen function";
}

/// A recording that fits a call, with the node for each of its ports.
type Match = (Arc<Recording>, Vec<NodeId>);

impl Frozen {
    pub fn new(function: Function) -> Self {
        Self { function, structure: String::new(), recordings: Vec::new() }
    }

    fn find(&mut self, session: &mut Session<'_>, call: Call<'_>) -> Result<Option<Match>> {
        let outdated: Vec<CacheEntry> =
            self.recordings.extract_if(.., |entry| entry.is_outdated(session)).collect();
        outdated.into_iter().for_each(|entry| entry.let_go(session));
        for index in 0..self.recordings.len() {
            let entry = &self.recordings[index];
            if entry.key == call.key
                && let Some(ports) = entry.recording.ports_for(session, call.inputs)?
            {
                self.recordings[..=index].rotate_right(1);
                return Ok(Some((self.recordings[0].recording.clone(), ports)));
            }
        }
        Ok(None)
    }

    fn add(&mut self, g: &mut Graph, entry: CacheEntry) {
        entry.recording.captures().iter().for_each(|&capture| g.hold(capture));
        self.recordings.insert(0, entry);
        let oldest = self.recordings.drain(MAX_RECORDINGS.min(self.recordings.len())..);
        oldest.for_each(|entry| entry.let_go(g));
    }
}

/// Calls a frozen function. Its object is never borrowed while the host's code runs, so another
/// thread may call the same function meanwhile.
pub fn call(session: &mut Session<'_>, frozen: Handle, call: Call<'_>) -> Result<Vec<NodeId>> {
    // Inside a body or another frozen function, a plain call adds the operations to that recording.
    let is_enclosed = session.in_body() || session.is_recording();
    let (function, mut matched) = session.with_object(frozen, |session, own: &mut Frozen| {
        Ok((own.function.clone(), if is_enclosed { None } else { own.find(session, call)? }))
    })?;
    if matched.is_none() && !is_enclosed {
        let recording = record(session, &function, call)?;
        matched = session.with_object(frozen, |session, own: &mut Frozen| {
            own.add(session, recording);
            own.find(session, call)
        })?;
    }
    match matched.filter(|(recording, ports)| !recording.needs_plain_call(session, ports)) {
        Some((recording, ports)) => {
            check_room(recording.results(), call.room)?;
            recording.replay(session, &ports)
        }
        None => plain_call(session, &function, call),
    }
}

pub fn check_room(results: usize, room: usize) -> Result<()> {
    ensure!(
        results <= room,
        InvalidArgument,
        "the function has {results} results, and there is room for {room}"
    );
    Ok(())
}

fn record(session: &mut Session<'_>, function: &Function, call: Call<'_>) -> Result<CacheEntry> {
    session.freezing(|session| {
        let placeholders = call.inputs.iter().map(|&input| session.placeholder(input));
        let mut arguments = placeholders.collect::<Result<Vec<_>>>()?;
        let mut outputs = plain_call(session, function, Call { inputs: &arguments, ..call })?;
        let results = outputs.len();
        let (used, changed) = session.traced_objects();
        let effects = changed
            .into_iter()
            .map(|object| Effect::on(session, object, &mut arguments, &mut outputs));
        let effects = effects.collect::<Result<Vec<_>>>()?;
        let recording = Recording::new(
            Template::new(session, &arguments, &outputs)?,
            call.inputs.len(),
            results,
            effects,
        );
        let with_contents = |object| Some((object, contents(session, object)?));
        Ok(CacheEntry {
            key: call.key,
            recording: Arc::new(recording),
            objects: used.into_iter().filter_map(with_contents).collect(),
        })
    })
}

/// Runs the function on the call's inputs.
fn plain_call(
    session: &mut Session<'_>,
    function: &Function,
    call: Call<'_>,
) -> Result<Vec<NodeId>> {
    let function = match function {
        Function::Host(callback) => callback,
        Function::Stored(stored) => {
            check_room(stored.program.results().len(), call.room)?;
            return stored.apply(session, call.inputs);
        }
    };
    let lent = call.inputs.iter().map(|&input| session.issue_as_is(input));
    let lent = lent.collect::<Result<Vec<_>>>()?;
    let function = |results: &mut Vec<Handle>| function(call.key, &lent, results);
    session.let_host_record("the function", &lent, call.room, function)
}
