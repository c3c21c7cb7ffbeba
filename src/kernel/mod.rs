//! Graph to kernels: schedule, fuse, split and key.

mod emit;
pub mod expand;
pub mod ir;
mod lower;
mod schedule;
mod split;

pub use lower::{Binding, lower};
pub use schedule::{Plan, Task, Work};
