//! The C ABI: each function converts its arguments, and calls one thing.
//!
//! include/tuff.h is generated from this folder, and its doc comments are the header's. The
//! conventions that all functions share are in cbindgen.toml, which holds the header's preamble.
#![allow(non_camel_case_types)]

mod arithmetic;
mod array;
mod call;
mod context;
mod control;
mod custom;
mod derivative;
mod elementary;
mod elementwise;
mod errors;
mod exchange;
#[cfg(unix)]
mod fork;
mod frozen;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod handle;
mod indexing;
mod inspect;
mod log;
mod mesh;
mod minimize;
mod optimizer;
mod ordering;
mod random;
mod ranges;
mod reduction;
mod rows;
mod shape;
mod texture;
mod types;
/// cbindgen:ignore
mod vulkan;
mod wrap;
