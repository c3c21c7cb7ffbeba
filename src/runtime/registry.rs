//! Finds the context that a handle belongs to.

use std::cell::Cell;
use std::sync::{Arc, LazyLock};

use hashbrown::HashSet;
use parking_lot::{Mutex, RwLock};

use super::context::Context;
use super::handles::{self, Entry, Handle};
use crate::error::{Result, bail};

static CONTEXTS: RwLock<Vec<Arc<Context>>> = RwLock::new(Vec::new());

/// Handles that outlived their context. Releasing one is all that can be done with it.
static ORPHANS: LazyLock<Mutex<HashSet<Handle>>> = LazyLock::new(Mutex::default);

thread_local! {
    /// Tried first, so that threads with a context each share no memory.
    static LAST_USED: Cell<Option<Arc<Context>>> = const { Cell::new(None) };
}

pub fn add(context: Arc<Context>) {
    CONTEXTS.write().push(context);
}

/// Calls `action` on the first context for which `probe` finds something.
fn search<F, T>(
    probe: impl Fn(&Context) -> Option<F>,
    action: impl FnOnce(&Arc<Context>, F) -> T,
) -> Option<T> {
    let last = LAST_USED.try_with(Cell::take).ok().flatten();
    let probed = |context: Arc<Context>| probe(&context).map(|found| (context, found));
    let (context, found) =
        last.and_then(probed).or_else(|| CONTEXTS.read().iter().cloned().find_map(probed))?;
    let result = action(&context, found);
    _ = LAST_USED.try_with(|last| last.set(Some(context)));
    Some(result)
}

/// Calls `action` with the handle's context and entry.
pub fn with_owner<T>(
    handle: Handle,
    action: impl FnOnce(&Arc<Context>, Entry) -> Result<T>,
) -> Result<T> {
    search(|context| context.entry(handle), action).unwrap_or_else(|| {
        if ORPHANS.lock().contains(&handle) {
            bail!(InvalidHandle, "the context of handle {handle} was released; release it last");
        }
        Err(handles::unknown(handle))
    })
}

pub fn find(handle: Handle) -> Result<Entry> {
    with_owner(handle, |_, entry| Ok(entry))
}

/// Releases a context, or anything in one.
pub fn release(handle: Handle) -> Result<()> {
    let finish = |context: &Arc<Context>, entry| {
        if matches!(entry, Entry::Context) {
            context.close(&mut ORPHANS.lock());
        }
        context.settle();
        matches!(entry, Entry::Context)
    };
    match search(|context| context.remove(handle), finish) {
        Some(true) => CONTEXTS.write().retain(|context| context.handle != handle),
        Some(false) => {}
        None if ORPHANS.lock().remove(&handle) => {}
        None => return Err(handles::unknown(handle)),
    }
    Ok(())
}
