//! Compiled kernels, keyed by their structure.
//!
//! Lengths and scalars are launch parameters, so `x * 2` over 10 elements and `x * 3` over 1,000
//! share one entry.

use std::time::{Duration, Instant};

use super::recent::Recent;
use crate::backend::{Device, Program};
use crate::error::Result;
use crate::headroom;
use crate::ir::Kernel;

/// The most values of the kernel IR that it keeps: about 500 large kernels, or 4,000 small ones.
const CAPACITY: usize = 1 << 20;
/// The memory that a driver keeps for even the smallest kernel, counted as this many values.
const FIXED_COST: usize = 256;
/// The host's memory that compiling takes for each value.
const COMPILING_BYTES: usize = 512;

#[derive(Default)]
pub struct KernelCache {
    programs: Recent<Kernel, Program, CAPACITY>,
    pub compiled: u64,
}

fn weight(kernel: &Kernel) -> usize {
    FIXED_COST + kernel.values.len()
}

impl KernelCache {
    pub fn len(&self) -> usize {
        self.programs.len()
    }

    /// The program, and the time that it took if it had to be compiled.
    pub fn program(
        &mut self,
        device: &mut dyn Device,
        kernel: &Kernel,
    ) -> Result<(Program, Option<Duration>)> {
        if let Some(program) = self.programs.get(kernel) {
            return Ok((program.clone(), None));
        }
        headroom::check(weight(kernel), COMPILING_BYTES)?;
        let started = Instant::now();
        let program = device.compile(kernel)?;
        self.compiled += 1;
        self.programs.insert(kernel.clone(), program.clone(), weight(kernel));
        Ok((program, Some(started.elapsed())))
    }
}
