//! Graph to kernels: schedule, fuse, split and key.

pub mod expand;
pub mod ir;
