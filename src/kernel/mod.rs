//! Graph to kernels: schedule, fuse, split and key.

pub mod ir;
