//! The fast path for recording and releasing, which takes one lock where a session takes two.
//!
//! Between other calls the context's state is *parked* in its table of handles, so the table's lock
//! guards both. `tuff_add(a, b)` then locks the table, looks up both operands, adds a node and
//! issues its handle. In any unusual case these functions return `None`, and the caller opens a
//! session.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering;

use super::context::{Context, State};
use super::handles::{Entry, Handle, Table};
use super::{registry, scope};
use crate::graph::{Graph, NodeId};

impl Context {
    /// Locks the table and parks the state in it. `None` if another call is running, or if a body
    /// or a frozen function is being recorded.
    #[inline(always)]
    fn lock_parked(&self) -> Option<MutexGuard<'_, Table>> {
        if self.needs_sessions.load(Ordering::Relaxed) {
            return None;
        }
        let mut table = self.table.lock();
        if table.parked.is_none() {
            table.parked = Some(self.take_idle_state()?);
        }
        Some(table)
    }

    #[cold]
    fn take_idle_state(&self) -> Option<Box<State>> {
        self.state.try_lock()?.take_if(|state| !state.needs_sessions())
    }
}

/// Issues a handle for the node that `build` makes, to which `build` has already added a holder.
#[inline(always)]
pub fn record<const N: usize>(
    operands: [Handle; N],
    build: impl FnOnce(&mut Graph, [NodeId; N]) -> Option<NodeId>,
) -> Option<Handle> {
    let handle = registry::with_last_used(|context| {
        let handle = context.lock_parked().and_then(|mut table| {
            let Table { entries, unissued, parked, .. } = &mut *table;
            let mut nodes = [NodeId::default(); N];
            for (node, operand) in nodes.iter_mut().zip(operands) {
                let &Entry::Array { node: found, .. } = entries.get(&operand)? else { return None };
                *node = found;
            }
            let handle = unissued.next().ok().filter(|_| entries.has_room(1))?;
            let node = build(&mut parked.as_mut()?.graph, nodes)?;
            entries.insert(handle, Entry::Array { node, pinned: false });
            Some(handle)
        });
        context.free_deferred();
        handle
    })?;
    scope::adopt(handle);
    Some(handle)
}

/// Releases an array. `None` leaves it to the slow path.
#[inline(always)]
pub fn release(handle: Handle) -> Option<()> {
    registry::with_last_used(|context| {
        let released = context.lock_parked().and_then(|mut table| {
            let Table { entries, parked, .. } = &mut *table;
            let &Entry::Array { node, .. } = entries.get(&handle)? else { return None };
            entries.remove(&handle);
            if !parked.as_mut()?.graph.let_go_briefly(node) {
                context.has_deferred_frees.store(true, Ordering::Release);
            }
            Some(())
        });
        context.free_deferred();
        released
    })
}
