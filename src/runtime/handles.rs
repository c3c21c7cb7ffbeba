//! Handle values, and each context's table of what they name.
//!
//! Handles come from one counter for the whole process, and no value is issued twice. So a handle
//! that no table holds was either released, if it is below the counter, or never issued, and
//! [`unknown`] can say which.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::context::State;
use super::entries::Entries;
use crate::error::{Error, Result, bail, error};
use crate::graph::NodeId;

pub type Handle = u64;

/// Where the counters start. By default no small integer is a handle, and a host that narrows one
/// to 32 bits fails on its first call instead of its billionth.
pub static FIRST: LazyLock<u64> = LazyLock::new(|| {
    let chosen = std::env::var("TUFF_FIRST_HANDLE").ok().and_then(|text| text.parse().ok());
    chosen.unwrap_or(1 << 40).clamp(1, END)
});

/// The top bit stays clear.
const END: u64 = 1 << 63;
/// Values are taken in blocks, so that threads do not contend for the counter.
const BLOCK: u64 = 256;

static TAKEN: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static OWN_BLOCK: Cell<Block> = const { Cell::new(Block(0, 0)) };
}

/// The next value of a block, and its end.
#[derive(Clone, Copy, Default)]
pub struct Block(Handle, Handle);

impl Block {
    /// A value that the process has never issued.
    #[inline(always)]
    pub fn next(&mut self) -> Result<Handle> {
        if self.0 == self.1 {
            *self = Self::take()?;
        }
        self.0 += 1;
        Ok(self.0 - 1)
    }

    #[cold]
    fn take() -> Result<Self> {
        let room = END - *FIRST;
        let take = |taken: u64| (taken < room).then_some(taken + BLOCK);
        let Ok(taken) = TAKEN.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take) else {
            bail!(Limit, "the process has used all of its 2^63 handles");
        };
        Ok(Self(*FIRST + taken, END.min(*FIRST + taken + BLOCK)))
    }
}

/// A new value for a scope, which belongs to no context's table.
pub fn next() -> Result<Handle> {
    let mut block = OWN_BLOCK.get();
    block.next().inspect(|_| OWN_BLOCK.set(block))
}

/// The error for a value that no table holds.
pub fn unknown(handle: Handle) -> Error {
    if handle == 0 {
        error!(ZeroHandle, "0 is not a handle; check the call that should have made this one")
    } else if handle.wrapping_sub(*FIRST) < TAKEN.load(Ordering::Relaxed) {
        error!(
            InvalidHandle,
            "handle {handle} was released, by itself, its scope or a graph reset; keep or pin what \
             you still need"
        )
    } else {
        error!(
            InvalidHandle,
            "{handle} was never issued as a handle; pass all 64 bits of one that was"
        )
    }
}

slotmap::new_key_type! {
    pub struct ObjectKey;
}

#[derive(Clone, Copy)]
pub enum Entry {
    Context,
    Array { node: NodeId, pinned: bool },
    Object { key: ObjectKey, kind: &'static str },
}

impl Entry {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Context => "a context",
            Self::Array { .. } => "an array",
            Self::Object { kind, .. } => kind,
        }
    }
}

/// A context's handles. The table has a lock of its own, held only briefly, so that a release never
/// waits for an evaluation.
#[derive(Default)]
pub struct Table {
    pub entries: Entries,
    pub unissued: Block,
    /// Released, but not yet freed in the graph.
    pub released: Vec<Entry>,
    /// The context's state, from a call on the fast path until the next session takes it back.
    pub parked: Option<Box<State>>,
}
