//! A context: one device, one graph, and the handles into it.
//!
//! It has two locks. `state` is held for a whole call, which may wait on the device for seconds.
//! `table` is held for a few instructions. So if one thread releases an array while another
//! evaluates, the handle goes stale at once, and its node waits in `Table::released` until that
//! evaluation ends.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, MutexGuard};

use hashbrown::HashSet;
use slotmap::SlotMap;

use super::devices::{self, DeviceName};
use super::diagnostics::Diagnostics;
use super::handles::{self, Entry, Handle, ObjectKey, Table};
use super::host_read::HostCopies;
use super::kernel_cache::KernelCache;
use super::lock::Lock;
use super::plan_cache::PlanCache;
use super::trace_state::TraceState;
use super::{registry, scope};
use crate::backend::{Device, Options};
use crate::error::Result;
use crate::graph::{Graph, NodeId};

pub struct Context {
    pub handle: Handle,
    pub cancel: Arc<AtomicBool>,
    /// Locked before `table`. It is `None` while the state is parked in the table for the fast
    /// path, and after the context has been released.
    pub(super) state: Lock<Option<Box<State>>>,
    pub(super) table: Lock<Table>,
    /// A handle was released, and the graph has not freed its node yet.
    pub(super) has_deferred_frees: AtomicBool,
    /// A hint that the fast path cannot be used now, so that it need not take a lock to find out.
    pub(super) needs_sessions: AtomicBool,
    /// A copy of [`Graph::has_had_loops`], for a call that does not have the lock yet.
    pub(super) has_had_loops: AtomicBool,
    /// Work goes on after its call has returned. So any use of the device may wait for a loop, and
    /// cancelled work cannot start again.
    pub(super) is_asynchronous: bool,
    closed: AtomicBool,
}

pub(super) type StateGuard<'a> = MutexGuard<'a, Option<Box<State>>>;

pub struct State {
    pub graph: Graph,
    pub device: Box<dyn Device>,
    pub device_name: DeviceName,
    pub settings: Settings,
    pub memory_limit: Option<u64>,
    pub diagnostics: Diagnostics,
    pub(super) kernels: KernelCache,
    pub(super) plans: PlanCache,
    pub(super) host_copies: HostCopies,
    pub(super) kernels_launched: u64,
    /// A slot is `None` while a call is using its object.
    pub(super) objects: SlotMap<ObjectKey, Option<Box<dyn Object>>>,
    pub(super) traces: Vec<TraceState>,
    /// The objects made in the open bodies of `vmap`, `scan` and `iterate`.
    pub(super) made_in_bodies: Vec<ObjectKey>,
    /// Calls that are waiting for the host's code to return.
    pub(super) suspended_calls: usize,
    /// A call panicked, so the state can no longer be trusted.
    pub(super) poisoned: bool,
}

/// A context's options, beyond those of its device.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub fast_math: bool,
    /// Gives each operation a kernel of its own.
    pub no_fusion: bool,
    /// Fails an evaluation at the first operation that makes a NaN.
    pub check_nan: bool,
    /// Times and remembers each launch.
    pub keep_history: bool,
    /// A binding gives floats that have no type of their own f32, and not f64.
    pub defaults_to_f32: bool,
}

/// Anything behind a handle that is not an array or a context.
pub trait Object: Any + Send {
    /// The arrays that it holds, by [`Graph::hold`]. A reset keeps them. A texture lists its texels
    /// first, and a mesh its vertices.
    fn arrays(&self) -> Vec<NodeId> {
        Vec::new()
    }

    fn dispose(&mut self, graph: &mut Graph) {
        self.arrays().into_iter().for_each(|node| graph.let_go(node));
    }
}

/// An object's name in messages, with its article.
pub trait Named: Object {
    const KIND: &'static str;
}

pub fn create(device: Option<&str>, options: &Options, settings: Settings) -> Result<Handle> {
    crate::backend::shortage::arm();
    let (device_name, device) = devices::open(device, options, settings.defaults_to_f32)?;
    create_on(device, device_name, options, settings)
}

pub fn create_on(
    device: Box<dyn Device>,
    device_name: DeviceName,
    options: &Options,
    settings: Settings,
) -> Result<Handle> {
    let state = State {
        graph: Graph::new(*handles::FIRST, device.limits().one_lane.is_some()),
        device,
        device_name,
        settings,
        memory_limit: options.memory_limit,
        diagnostics: Diagnostics::default(),
        kernels: KernelCache::default(),
        plans: PlanCache::default(),
        host_copies: HostCopies::default(),
        kernels_launched: 0,
        objects: SlotMap::default(),
        traces: Vec::new(),
        made_in_bodies: Vec::new(),
        suspended_calls: 0,
        poisoned: false,
    };
    let mut table = Table::default();
    let handle = table.unissued.next()?;
    table.entries.insert(handle, Entry::Context);
    registry::add(Arc::new(Context {
        handle,
        cancel: options.cancel.clone(),
        state: Lock::new(Some(Box::new(state))),
        table: Lock::new(table),
        has_deferred_frees: AtomicBool::new(false),
        needs_sessions: AtomicBool::new(false),
        has_had_loops: AtomicBool::new(false),
        is_asynchronous: !matches!(device_name, DeviceName::Cpu),
        closed: AtomicBool::new(false),
    }));
    scope::adopt(handle);
    Ok(handle)
}

impl Context {
    pub fn entry(&self, handle: Handle) -> Option<Entry> {
        self.table.lock().entries.get(&handle).copied()
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Acquire)
    }

    pub(super) fn lock_state(&self) -> StateGuard<'_> {
        self.unpark(self.state.lock())
    }

    pub(super) fn try_lock_state(&self) -> Option<StateGuard<'_>> {
        self.state.try_lock().map(|guard| self.unpark(guard))
    }

    fn unpark<'a>(&self, mut guard: StateGuard<'a>) -> StateGuard<'a> {
        if guard.is_none() {
            *guard = self.table.lock().parked.take();
        }
        guard
    }

    /// Makes a handle stale. What it held is freed now, or by the call that is running.
    pub(super) fn remove(&self, handle: Handle) -> Option<Entry> {
        let mut guard = self.try_lock_state();
        let mut table = self.table.lock();
        let entry = table.entries.remove(&handle)?;
        match guard.as_mut().and_then(|guard| guard.as_mut()).filter(|state| !state.poisoned) {
            Some(state) => {
                drop(table);
                state.free(entry);
                state.graph.end_call();
                self.needs_sessions.store(state.needs_sessions(), Ordering::Relaxed);
            }
            None => {
                table.released.push(entry);
                self.has_deferred_frees.store(true, Ordering::Release);
            }
        }
        Some(entry)
    }

    /// Marks the context as released, and moves all its handles to `orphans`.
    pub(super) fn close(&self, orphans: &mut HashSet<Handle>) {
        let mut table = self.table.lock();
        self.closed.store(true, Ordering::Release);
        self.has_deferred_frees.store(true, Ordering::Release);
        table.released = Vec::new();
        orphans.extend(std::mem::take(&mut table.entries).iter().map(|(handle, _)| handle));
    }

    /// Frees the nodes of released handles. If a call is running, that call frees them as it ends.
    #[inline]
    pub(super) fn free_deferred(&self) {
        if self.has_deferred_frees.load(Ordering::Acquire)
            && let Some(mut state) = self.try_lock_state()
        {
            self.free_released(&mut state);
        }
    }

    pub(super) fn free_released(&self, guard: &mut Option<Box<State>>) {
        if !self.has_deferred_frees.load(Ordering::Acquire) {
            return;
        }
        if self.is_closed() {
            guard.take_if(|state| state.suspended_calls == 0);
            return;
        }
        let Some(state) = guard.as_mut().filter(|state| !state.poisoned) else { return };
        loop {
            // Freeing a long history takes time, and releases must not wait for it.
            let mut table = self.table.lock();
            let entry = table.released.pop();
            let is_last = table.released.is_empty() && !self.is_closed();
            self.has_deferred_frees.store(!is_last, Ordering::Release);
            drop(table);
            entry.into_iter().for_each(|entry| state.free(entry));
            if is_last || entry.is_none() {
                return state.graph.end_call();
            }
        }
    }
}

impl State {
    /// Whether every call must take the slow path.
    pub(super) fn needs_sessions(&self) -> bool {
        self.poisoned || self.graph.any_body_open() || self.graph.any_recording()
    }

    pub(super) fn free(&mut self, entry: Entry) {
        match entry {
            Entry::Context => {}
            Entry::Array { node, .. } => self.graph.let_go(node),
            Entry::Object { key, .. } => {
                if let Some(mut object) = self.objects.remove(key).flatten() {
                    object.dispose(&mut self.graph);
                }
                self.free_escaped_objects();
            }
        }
    }
}
