//! The one place that notices `fork`. It carries the list of contexts safely across.

use std::cell::Cell;

use crate::runtime::registry::{self, Paused};

thread_local! {
    static PAUSED: Cell<Option<Paused>> = const { Cell::new(None) };
}

extern "C" fn before() {
    _ = PAUSED.try_with(|paused| paused.set(Some(registry::pause())));
}

extern "C" fn in_parent() {
    _ = PAUSED.try_with(Cell::take);
}

extern "C" fn in_child() {
    crate::process::note_fork();
    super::watcher::note_fork();
    if let Ok(Some(paused)) = PAUSED.try_with(Cell::take) {
        paused.resume_in_child();
    }
}

/// Called once.
pub fn watch() {
    // SAFETY: the handlers only take and drop locks, and the C library forgets them on unloading.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
