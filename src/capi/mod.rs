//! The C ABI: each function converts its arguments, and calls one thing.
//!
//! The headers are generated from this directory: the Makefile lists the files in the order of
//! their sections, and their doc comments are the headers'. The conventions that all functions
//! share are in cbindgen.toml and cbindgen-vulkan.toml, which hold the preambles.
#![allow(non_camel_case_types)]

mod arithmetic;
mod array;
mod call;
mod callback;
mod context;
mod control;
mod convolution;
mod custom;
mod derivative;
mod diagonals;
mod elementary;
mod elementwise;
mod encoding;
mod errors;
mod exchange;
mod floats;
#[cfg(unix)]
mod fork;
mod frozen;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod guard;
mod handle;
mod indexing;
mod inspect;
mod linalg;
mod log;
mod mesh;
mod minimize;
mod operators;
mod optimizer;
mod ordering;
mod padding;
mod pointers;
mod products;
mod program;
mod random;
mod ranges;
mod reduction;
mod rows;
mod sampled;
mod shape;
mod signals;
mod solvers;
mod statistics;
mod texture;
mod types;
/// cbindgen:ignore
mod vulkan;
/// cbindgen:ignore
mod vulkan_images;
/// cbindgen:ignore
mod vulkan_prepared;
#[cfg(unix)]
mod watcher;
mod wrap;
