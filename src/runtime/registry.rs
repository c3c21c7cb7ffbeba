//! Finds the context that a handle belongs to.
//!
//! A handle does not encode its context. A thread first tries the context that it used last, which
//! takes no shared lock, and otherwise asks each context in turn.

use std::cell::Cell;
#[cfg(unix)]
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use hashbrown::HashSet;

use super::context::Context;
use super::handles::{self, Entry, Handle};
use super::lock::Lock;
use crate::error::{Result, bail, ensure};

static CONTEXTS: Lock<Vec<Arc<Context>>> = Lock::new(Vec::new());

/// Handles that outlived their context. Releasing one is all that can be done with it.
static ORPHANS: LazyLock<Lock<HashSet<Handle>>> = LazyLock::new(Lock::default);

/// Set in a forked child if it has lost a context, because another thread was using that at the
/// fork.
static LOST_IN_FORK: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Tried first, so that threads that each have their own context do not contend.
    static LAST_USED: Cell<Option<Arc<Context>>> = const { Cell::new(None) };
}

pub fn add(context: Arc<Context>) {
    CONTEXTS.lock().push(context);
}

/// Calls `action` on the context that this thread used last.
#[inline(always)]
pub fn with_last_used<T>(action: impl FnOnce(&Context) -> Option<T>) -> Option<T> {
    let on_last = |last: &Cell<Option<Arc<Context>>>| {
        let context = last.take()?;
        let result = action(&context);
        last.set(Some(context));
        result
    };
    LAST_USED.try_with(on_last).ok()?
}

/// Calls `action` on the handle's context, with what `probe` finds there.
fn search<F, T>(
    handle: Handle,
    probe: impl Fn(&Context) -> Option<F>,
    action: impl FnOnce(&Arc<Context>, F) -> T,
) -> Option<T> {
    let last = LAST_USED.try_with(Cell::take).ok().flatten();
    let probed = |context: Arc<Context>| probe(&context).map(|found| (context, found));
    let owner = || CONTEXTS.lock().iter().find(|context| context.entry(handle).is_some()).cloned();
    let (context, found) = last.and_then(probed).or_else(|| owner().and_then(probed))?;
    let result = action(&context, found);
    _ = LAST_USED.try_with(|last| last.set(Some(context)));
    Some(result)
}

/// Calls `action` with the handle's context and entry.
pub fn with_owner<T>(
    handle: Handle,
    action: impl FnOnce(&Arc<Context>, Entry) -> Result<T>,
) -> Result<T> {
    search(handle, |context| context.entry(handle), action).unwrap_or_else(|| {
        if ORPHANS.lock().contains(&handle) {
            bail!(InvalidHandle, "the context of handle {handle} was released; release it last");
        }
        ensure!(
            handle == 0 || !LOST_IN_FORK.load(Ordering::Relaxed),
            InvalidHandle,
            "handle {handle} is stale, or its context was in use by another thread at a fork; make \
             a new context in the child"
        );
        Err(handles::unknown(handle))
    })
}

pub fn find(handle: Handle) -> Result<Entry> {
    with_owner(handle, |_, entry| Ok(entry))
}

pub fn is_live(handle: Handle) -> bool {
    search(handle, |context| context.entry(handle), |_, _| ()).is_some()
}

/// Releases a context, or anything in one.
pub fn release(handle: Handle) -> Result<()> {
    let finish = |context: &Arc<Context>, entry| {
        if matches!(entry, Entry::Context) {
            context.close(&mut ORPHANS.lock());
        }
        context.free_deferred();
        matches!(entry, Entry::Context)
    };
    match search(handle, |context| context.remove(handle), finish) {
        Some(true) => CONTEXTS.lock().retain(|context| context.handle != handle),
        Some(false) => {}
        None if ORPHANS.lock().remove(&handle) => {}
        None => return Err(handles::unknown(handle)),
    }
    Ok(())
}

/// While this lives, no other thread is inside the registry.
#[cfg(unix)]
pub struct Paused {
    _orphans: MutexGuard<'static, HashSet<Handle>>,
    contexts: MutexGuard<'static, Vec<Arc<Context>>>,
}

#[cfg(unix)]
pub fn pause() -> Paused {
    Paused { _orphans: ORPHANS.lock(), contexts: CONTEXTS.lock() }
}

#[cfg(unix)]
impl Paused {
    /// In a forked child, abandons each context that was locked. The thread that held the lock does
    /// not exist here, so the context may be half changed.
    pub fn resume_in_child(mut self) {
        let is_busy = |context: &mut Arc<Context>| {
            context.state.try_lock().is_none() || context.table.try_lock().is_none()
        };
        for context in self.contexts.extract_if(.., is_busy) {
            LOST_IN_FORK.store(true, Ordering::Relaxed);
            std::mem::forget(context);
        }
        std::mem::forget(LAST_USED.try_with(Cell::take));
    }
}
