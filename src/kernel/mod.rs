//! From a listing to kernels.
//!
//! `schedule` makes a [`Plan`] in passes, each in its own file, and `lower` turns one of the plan's
//! tasks into a kernel.

mod batches;
mod code_size;
mod emit;
mod first_run;
mod groups;
mod lower;
mod merge;
mod plan;
mod print;
mod product;
mod rows;
mod schedule;
mod sharing;
mod sites;
mod split;
mod stages;
mod text;
mod verify;

#[cfg(test)]
pub mod tests;

pub use emit::MAX_UNSHARED_PARAMS;
pub use lower::{Lowered, lower};
pub use plan::{Chain, Plan, Task, Work};
pub use print::Prints;
