//! Contexts: their handles, their evaluation and their upkeep.

pub mod callbacks;
pub mod context;
pub mod devices;
pub mod diagnostics;
mod evaluate;
mod execute;
pub mod handles;
mod interop;
mod kernel_cache;
pub mod lock;
pub mod objects;
pub mod quick;
pub mod registry;
pub mod replay;
pub mod scope;
mod session;
mod upkeep;

pub use handles::Handle;
pub use session::{Session, with_context, with_session, wrong_kind};
