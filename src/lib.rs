//! Tuff records array programs, differentiates them, fuses them and runs them on a device.
//!
//! The C ABI is the only public interface. docs/architecture.md describes the modules; each
//! imports only those declared after it.

mod capi;

mod library;

mod runtime;

mod kernel;

mod rewrite;

mod exchange;

mod program;

mod ad;

mod matrix;

mod graph;

use tuff_compute::{
    backend, buffer, dense, dtype, error, hashing, headroom, ir, math, op, process,
};
