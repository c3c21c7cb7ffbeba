//! A session: the lock on a context for the length of one call of the ABI.
//!
//! It turns handles into nodes and back, and dereferences to the [`Graph`]:
//!
//! ```text
//! with_session(x, |session| {
//!     let x = session.array(x)?;
//!     let y = session.neg(x)?;
//!     session.issue(y)
//! })
//! ```
//!
//! Dropping it frees each node that the call made and nothing holds.

use std::any::Any;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;

use super::context::{Context, Named, Object, State, StateGuard};
use super::handles::{Entry, Handle};
use super::signals::Listening;
use super::{registry, scope};
use crate::error::{Error, Result, bail, ensure, error};
use crate::graph::{Graph, NodeId};

pub struct Session<'a> {
    pub context: &'a Context,
    /// Before `guard`, so that it ends first and no signal cancels the next thread's call.
    pub(super) listening: Option<Listening>,
    /// How often signals have made the call start its work again.
    pub(super) restarts: u32,
    /// Empty only while the session is suspended.
    guard: Option<StateGuard<'a>>,
    /// The array by which the context was found, to save looking it up again.
    found: Option<(Handle, Entry)>,
}

/// Runs `action` with the context that `handle` belongs to, or is.
pub fn with_session<T>(
    handle: Handle,
    action: impl FnOnce(&mut Session<'_>) -> Result<T>,
) -> Result<T> {
    registry::with_owner(handle, |context, entry| {
        let result = Session::open(context, (handle, entry))
            .and_then(|mut session| action(&mut session).inspect_err(|_| session.restore_lanes()));
        context.free_deferred();
        result
    })
}

/// As [`with_session`], for a handle that must be a context.
pub fn with_context<T>(
    handle: Handle,
    action: impl FnOnce(&mut Session<'_>) -> Result<T>,
) -> Result<T> {
    with_session(handle, |session| match session.entry(handle)? {
        Entry::Context => action(session),
        other => Err(wrong_kind(handle, other, "a context")),
    })
}

pub fn wrong_kind(handle: Handle, found: Entry, wanted: &str) -> Error {
    error!(InvalidHandle, "handle {handle} is {}, where {wanted} is needed", found.kind())
}

impl Deref for Session<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        &self.guard.as_ref().and_then(|guard| guard.as_ref()).expect("a session has a state").graph
    }
}

impl DerefMut for Session<'_> {
    fn deref_mut(&mut self) -> &mut Graph {
        &mut self.locked().graph
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let state = self.guard.get_or_insert_with(|| self.context.lock_state());
        let Some(state) = state.as_mut() else { return };
        state.poisoned |= std::thread::panicking();
        if !state.poisoned {
            state.graph.end_call();
        }
        self.context.needs_sessions.store(state.needs_sessions(), Ordering::Relaxed);
        self.context.has_had_loops.store(state.graph.has_had_loops(), Ordering::Relaxed);
    }
}

impl<'a> Session<'a> {
    fn open(context: &'a Context, found: (Handle, Entry)) -> Result<Self> {
        let mut listening = None;
        let mut guard = context.try_lock_state().unwrap_or_else(|| {
            // The thread that has the lock may be in an endless loop.
            listening = Listening::begin(context, 0);
            context.lock_state()
        });
        context.free_released(&mut guard);
        let Some(state) = guard.as_mut() else { bail!(InvalidHandle, "the context was released") };
        ensure!(
            !state.poisoned,
            Internal,
            "an internal error has damaged the context; make a new one"
        );
        state.graph.enter_thread();
        // Another thread may have released the handle between the search and the lock. If its node
        // still exists, this call counts as having come first.
        let is_alive =
            matches!(found.1, Entry::Array { node, .. } if state.graph.get(node).is_some());
        let found = is_alive.then_some(found);
        Ok(Self { context, listening, restarts: 0, guard: Some(guard), found })
    }

    pub fn state(&mut self) -> &mut State {
        if self.context.is_asynchronous {
            self.listen();
        }
        self.locked()
    }

    /// The state, for work that does not use the device.
    fn locked(&mut self) -> &mut State {
        self.guard.as_mut().and_then(|guard| guard.as_mut()).expect("a session has a state")
    }

    /// Runs the host's code with no lock held.
    pub fn suspended<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let call = self.suspend_call();
        self.locked().suspended_calls += 1;
        (self.listening, self.guard, self.found) = (None, None, None);
        let result = action();
        self.listen();
        self.guard = Some(self.context.lock_state());
        self.locked().suspended_calls -= 1;
        self.resume_call(call);
        self.enter_thread();
        result
    }

    pub fn entry(&self, handle: Handle) -> Result<Entry> {
        self.context.entry(handle).ok_or_else(|| match registry::find(handle) {
            Ok(entry) => error!(
                InvalidHandle,
                "handle {handle} is {} of another context; export it and import it here",
                entry.kind()
            ),
            Err(error) => error,
        })
    }

    /// The array's node, whether or not this thread may compute with it now.
    pub fn node(&mut self, handle: Handle) -> Result<NodeId> {
        let found = self.found.take().filter(|found| found.0 == handle);
        match found.map_or_else(|| self.entry(handle), |found| Ok(found.1))? {
            Entry::Array { node, .. } => {
                self.touch(node);
                Ok(node)
            }
            other => Err(wrong_kind(handle, other, "an array")),
        }
    }

    pub fn array(&mut self, handle: Handle) -> Result<NodeId> {
        let node = self.node(handle)?;
        self.check_visible(node)?;
        Ok(node)
    }

    pub fn arrays(&mut self, handles: &[Handle]) -> Result<Vec<NodeId>> {
        handles.iter().map(|&handle| self.array(handle)).collect()
    }

    /// A new handle to a result. A variable is copied first, so that a result such as
    /// `reshape(x, shape(x))` does not pass for the variable `x`.
    pub fn issue(&mut self, node: NodeId) -> Result<Handle> {
        let node = self.anonymous(node)?;
        self.issue_as_is(node)
    }

    /// A new handle to this very node, even if it is a variable.
    pub fn issue_as_is(&mut self, node: NodeId) -> Result<Handle> {
        let handle = self.add_entry(Entry::Array { node, pinned: false })?;
        self.hold(node);
        Ok(handle)
    }

    pub fn issue_all(&mut self, nodes: &[NodeId]) -> Result<Vec<Handle>> {
        let nodes = nodes.iter().map(|&node| self.anonymous(node)).collect::<Result<Vec<_>>>()?;
        self.context.table.lock().entries.reserve(nodes.len())?;
        nodes.into_iter().map(|node| self.issue_as_is(node)).collect()
    }

    pub fn issue_object<T: Named>(&mut self, object: T) -> Result<Handle> {
        let key = self.state().objects.insert(Some(Box::new(object)));
        let entry = Entry::Object { key, kind: T::KIND };
        let handle = self.add_entry(entry).inspect_err(|_| self.state().free(entry))?;
        self.note_made(handle);
        if self.open_recordings().any(|recording| recording.handle != 0) {
            self.state().made_in_bodies.push(key);
        }
        Ok(handle)
    }

    fn add_entry(&mut self, entry: Entry) -> Result<Handle> {
        let mut table = self.context.table.lock();
        table.entries.reserve(1)?;
        let handle = table.unissued.next()?;
        ensure!(
            !self.context.is_closed(),
            InvalidHandle,
            "the context was released during the call"
        );
        table.entries.insert(handle, entry);
        drop(table);
        scope::adopt(handle);
        Ok(handle)
    }

    /// Releases a handle of this context from inside a call. A stale handle is ignored.
    pub fn release_handle(&mut self, handle: Handle) {
        let mut table = self.context.table.lock();
        if !matches!(table.entries.get(&handle), None | Some(Entry::Context)) {
            let entry = table.entries.remove(&handle);
            drop(table);
            entry.into_iter().for_each(|entry| self.state().free(entry));
        }
    }

    pub fn set_pinned(&mut self, handle: Handle, to: bool) -> Result<()> {
        self.array(handle)?;
        if let Some(Entry::Array { pinned, .. }) =
            self.context.table.lock().entries.get_mut(&handle)
        {
            *pinned = to;
        }
        Ok(())
    }

    /// Runs `action` on the object behind `handle`, which no other call can use meanwhile.
    pub fn with_object<T: Named, R>(
        &mut self,
        handle: Handle,
        action: impl FnOnce(&mut Self, &mut T) -> Result<R>,
    ) -> Result<R> {
        let key = match self.entry(handle)? {
            Entry::Object { key, kind } if kind == T::KIND => self.note_used(handle).unwrap_or(key),
            other => return Err(wrong_kind(handle, other, T::KIND)),
        };
        let Some(slot) = self.state().objects.get_mut(key) else {
            bail!(
                State,
                "{} was made from the values of a vmap, scan or iterate that has ended; make it outside, from the results",
                T::KIND
            );
        };
        let Some(mut object): Option<Box<dyn Object>> = slot.take() else {
            bail!(State, "{} is in use by a call that has not returned", T::KIND);
        };
        let typed = (&mut *object as &mut dyn Any).downcast_mut().expect("a kind names one type");
        let result = action(self, typed);
        // A callback may have released it meanwhile.
        match self.state().objects.get_mut(key) {
            Some(slot) => *slot = Some(object),
            None => object.dispose(self),
        }
        result
    }
}
