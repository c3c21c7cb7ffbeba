//! Runs kernels: their IR, what each operation computes, and the CPU and Vulkan back ends.
//!
//! It knows nothing of the graph. It is a crate of its own so that an edit to the layers above does
//! not compile the SIMD routines again. Each module imports only those declared after it.

// Other processors leave out the code generator and the SIMD that is written by hand.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code, unused_imports))]

pub mod backend;

pub mod ir;

pub mod math;

pub mod headroom;

pub mod buffer;
pub mod dense;
pub mod dtype;
pub mod error;
pub mod hashing;
pub mod op;
pub mod process;
