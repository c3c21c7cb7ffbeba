//! The bodies of `vmap`, `scan`, `iterate` and the solvers, as objects behind handles while the host records them.

use super::context::{Named, Object, State};
use super::handles::Handle;
use super::objects::MAX_NESTING;
use super::session::Session;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId, Op};
use crate::program::implicit::{OpenSolver, Problem};
use crate::program::loops::{OpenLoop, Trips};
use crate::program::map::OpenMap;
use crate::program::record::Open;

pub enum ProgramBody {
    Map(OpenMap),
    Loop(OpenLoop),
    Solver(OpenSolver),
}

impl ProgramBody {
    /// The recording, and the arrays that it is to run on.
    fn parts(&self) -> (&Open, &[NodeId]) {
        match self {
            Self::Map(OpenMap { open, given, .. })
            | Self::Loop(OpenLoop { open, given, .. })
            | Self::Solver(OpenSolver { open, given, .. }) => (open, given),
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Map(_) => "vmap",
            Self::Loop(OpenLoop { trips: Trips::While, .. }) => "iterate",
            Self::Loop(_) => "scan",
            Self::Solver(OpenSolver { problem, .. }) => match problem {
                Problem::FixedPoint => "fixed_point",
                Problem::Root | Problem::GivenRoot => "root",
                Problem::ConjugateGradients => "conjugate_gradients",
            },
        }
    }
}

impl Object for ProgramBody {
    fn dispose(&mut self, graph: &mut Graph) {
        let (open, given) = self.parts();
        open.end(graph);
        given.iter().for_each(|&x| graph.release(x));
    }
}

impl Named for ProgramBody {
    const KIND: &'static str = "the body of a vmap, scan or iterate";
}

impl State {
    /// Frees each object that a body has left with tombstones for its arrays. Using its handle is an error.
    pub(super) fn free_escaped_objects(&mut self) {
        let Self { made_in_bodies, objects, graph, .. } = self;
        made_in_bodies.retain(|&key| {
            let arrays = objects.get(key).into_iter().flatten().flat_map(|object| object.arrays());
            if arrays.into_iter().any(|array| graph[array].op == Op::Escaped) {
                objects.remove(key).flatten().into_iter().for_each(|mut it| it.dispose(graph));
            }
            graph.any_recording() && objects.contains_key(key)
        });
    }
}

impl Session<'_> {
    /// Gives a body that `begin` opens its handle, and returns that with its placeholders.
    pub fn begin_program(
        &mut self,
        begin: impl FnOnce(&mut Graph) -> Result<ProgramBody>,
    ) -> Result<(Handle, Vec<Handle>)> {
        let depth = self.open_recordings().filter(|recording| recording.handle != 0).count();
        ensure!(
            depth < MAX_NESTING,
            Limit,
            "vmap, scan and iterate nest at most {MAX_NESTING} deep"
        );
        let body = begin(self)?;
        let (open, given) = body.parts();
        given.iter().for_each(|&x| self.retain(x));
        let (id, inside) = (open.id, open.arguments.clone());
        let handle = self.issue_object(body)?;
        self.recording(id)?.handle = handle;
        Ok((handle, self.issue_all(&inside).inspect_err(|_| self.release_handle(handle))?))
    }

    /// Ends the body of the transformation `name`, and releases it unless `end` fails.
    pub fn end_program(
        &mut self,
        handle: Handle,
        name: &str,
        end: impl FnOnce(&mut Self, &ProgramBody) -> Result<Vec<NodeId>>,
    ) -> Result<Vec<Handle>> {
        let results = self.with_object(handle, |session, body: &mut ProgramBody| {
            if body.name() != name {
                bail!(State, "the body is that of a {}; end it as one", body.name());
            }
            end(session, body)
        })?;
        self.release_handle(handle);
        self.issue_all(&results)
    }

    /// Fails if a mapped function or a loop's body is about to change an object from outside it. The
    /// change would happen once, and not for each element or trip.
    pub fn check_may_change(&mut self, object: Handle) -> Result<()> {
        // A context's handles rise, so an object that was made in a body has a higher one.
        if self.open_recordings().any(|recording| recording.handle > object) {
            let kind = self.entry(object)?.kind();
            bail!(
                State,
                "the function of a vmap, scan or iterate is recorded once, and cannot change {kind} \
                 from outside it; make that inside the function, or carry its arrays as state"
            );
        }
        self.check_export_may_change(object)
    }
}
