//! The objects that a frozen function makes, reads and changes while a thread traces it.
//!
//! Tracing must change nothing outside the function. If it steps an optimiser, say, the calls go to
//! a *stand-in* for that optimiser, and each replay then applies the step to the real one.

use std::cell::Cell;
use std::thread::ThreadId;

use super::context::Named;
use super::handles::{Entry, Handle, ObjectKey};
use super::objects::is_body;
use super::session::Session;
use crate::error::{Result, ensure};
use crate::graph::{NodeId, Op};

pub struct TraceState {
    thread: ThreadId,
    made: Vec<Handle>,
    /// The objects from outside that the function has only read.
    used: Vec<Handle>,
    /// Each object from outside that it changes, with its stand-in, in order of first use.
    stand_ins: Vec<(Handle, ObjectKey)>,
}

thread_local! {
    /// How many functions this thread is tracing, in all contexts.
    static OPEN: Cell<usize> = const { Cell::new(0) };
}

impl Session<'_> {
    fn trace(&mut self) -> Option<&mut TraceState> {
        let thread = self.is_freezing().then(|| std::thread::current().id())?;
        self.state().traces.iter_mut().find(|trace| trace.thread == thread)
    }

    /// Runs `record` as a trace. The objects that it makes from placeholders are released after it.
    pub fn freezing<T>(&mut self, record: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.begin_freezing()?;
        let thread = std::thread::current().id();
        self.state().traces.push(TraceState {
            thread,
            made: Vec::new(),
            used: Vec::new(),
            stand_ins: Vec::new(),
        });
        OPEN.set(OPEN.get() + 1);
        let result = record(self);
        OPEN.set(OPEN.get() - 1);

        let traces = &mut self.state().traces;
        let own = traces.extract_if(.., |trace| trace.thread == thread).next();
        let TraceState { made, stand_ins, .. } = own.expect("this thread is freezing");
        for (_, key) in stand_ins {
            self.state().free(Entry::Object { key, kind: "" });
        }
        let (bodies, others): (Vec<Handle>, Vec<Handle>) =
            made.into_iter().partition(|&made| self.context.entry(made).is_some_and(is_body));
        bodies.into_iter().for_each(|body| self.release_handle(body));
        self.end_freezing();
        for handle in others {
            let held = self.arrays_held_by(handle);
            if held.into_iter().flatten().any(|node| self[node].op == Op::Escaped) {
                self.release_handle(handle);
            }
        }
        result
    }

    pub(super) fn note_made(&mut self, object: Handle) {
        self.trace().into_iter().for_each(|trace| trace.made.push(object));
    }

    /// Notes a call on an object, and gives the stand-in that takes the call, if there is one.
    pub(super) fn note_used(&mut self, object: Handle) -> Option<ObjectKey> {
        let TraceState { made, used, stand_ins, .. } = self.trace()?;
        let stand_in = stand_ins.iter().find(|stand_in| stand_in.0 == object);
        if stand_in.is_none() && !made.contains(&object) && !used.contains(&object) {
            used.push(object);
        }
        stand_in.map(|stand_in| stand_in.1)
    }

    /// As [`Session::with_object`], for an action that reads only what never changes, such as a
    /// mesh's faces. So a frozen function need not be traced again when the object changes.
    pub fn with_fixed_part<T: Named, R>(
        &mut self,
        object: Handle,
        action: impl FnOnce(&mut Self, &mut T) -> Result<R>,
    ) -> Result<R> {
        let was_used = self.trace().is_some_and(|trace| trace.used.contains(&object));
        let result = self.with_object(object, action);
        if let Some(trace) = self.trace().filter(|_| !was_used) {
            trace.used.retain(|&used| used != object);
        }
        result
    }

    /// The objects that the trace has made or read, and the objects that it has changed.
    pub fn traced_objects(&mut self) -> (Vec<Handle>, Vec<Handle>) {
        let listed = |TraceState { made, used, stand_ins, .. }: &mut TraceState| {
            ([&made[..], used].concat(), stand_ins.iter().map(|stand_in| stand_in.0).collect())
        };
        self.trace().map(listed).unwrap_or_default()
    }

    /// The arrays that an object itself holds, unless it has been released.
    pub fn arrays_held_by(&mut self, object: Handle) -> Option<Vec<NodeId>> {
        self.context.entry(object).map(|entry| self.roots(entry))
    }

    /// Fails if a function that is being exported is about to change an object from outside it.
    pub(super) fn check_export_may_change(&mut self, object: Handle) -> Result<()> {
        let is_outer = |trace: &mut TraceState| !trace.made.contains(&object);
        ensure!(
            !(self.is_exporting() && self.trace().is_some_and(is_outer)),
            Unsupported,
            "a prepared or an exported function has no effects, and this one changes {} from outside \
             it; make that inside the function, or take its arrays as arguments and return the new ones",
            self.entry(object)?.kind()
        );
        Ok(())
    }

    /// If this thread is freezing, makes its calls on an object from outside reach a stand-in. An
    /// exported function only reads such an object, so it gets the real one.
    pub fn use_stand_in<T: Named>(
        &mut self,
        object: Handle,
        make: impl FnOnce(&mut Self, &mut T) -> Result<T>,
    ) -> Result<()> {
        if self.is_exporting() {
            return Ok(());
        }
        let Some(TraceState { made, used, stand_ins, .. }) = self.trace() else {
            ensure!(
                OPEN.get() == 0,
                InvalidHandle,
                "{} belongs to another context than the frozen function that uses it; freeze the \
                 function in that one",
                T::KIND
            );
            return Ok(());
        };
        if !made.contains(&object) && stand_ins.iter().all(|stand_in| stand_in.0 != object) {
            let used_before = used.len();
            let stand_in = self.with_object(object, make)?;
            let key = self.state().objects.insert(Some(Box::new(stand_in)));
            let trace = self.trace().expect("this thread is freezing");
            trace.used.truncate(used_before);
            trace.stand_ins.push((object, key));
        }
        Ok(())
    }
}
