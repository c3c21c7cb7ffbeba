//! Contexts: their handles, their evaluation and their upkeep.
//!
//! A call of the C ABI such as `tuff_read(x)` finds the context of `x` in the `registry`, locks it
//! as a [`Session`], looks up the node in the context's table of `handles`, and has `evaluate`
//! compute it. `quick` is a fast path past the session, for recording and releasing.

pub mod callbacks;
pub mod context;
pub mod devices;
pub mod diagnostics;
mod entries;
mod evaluate;
mod execute;
pub mod handles;
mod host_read;
mod interop;
mod joining;
mod kernel_cache;
pub mod lock;
mod loops;
mod nan;
pub mod objects;
mod plan_cache;
pub mod prepared;
pub mod programs;
pub mod quick;
mod recent;
pub mod registry;
pub mod replay;
mod reuse;
pub mod scope;
mod session;
pub mod signals;
mod structure;
mod trace_state;
mod upkeep;
mod values;

pub use handles::Handle;
pub use interop::HostView;
pub use session::{Session, with_context, with_session, wrong_kind};
