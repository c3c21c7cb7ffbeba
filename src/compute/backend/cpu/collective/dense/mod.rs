//! Dense linear algebra on the host, from faer's routines.
//!
//! Threads take whole matrices if there are enough. Otherwise they share the blocks of each, which
//! follow from its shape alone, so the bits do not depend on the threads.

mod blocked;
mod orthogonal;

use std::ops::{Div, Neg, Range};
use std::slice;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use tuff_dense::{Blocks, Failure, MatMut, MatRef, Outcome};

use super::super::isa::IeeeMode;
use super::super::memory::Shared;
use super::super::threads::Threads;
use crate::backend::Options;
use crate::dense::{Dense, Routine};
use crate::error::{Result, ensure};
use crate::headroom;

pub trait Real:
    Blocks + bytemuck::Pod + Into<f64> + Div<Output = Self> + Neg<Output = Self> + Send + Sync
{
    const EPSILON: f64;
    fn of(value: f64) -> Self;
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;
    fn of(value: f64) -> Self {
        value as Self
    }
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;
    fn of(value: f64) -> Self {
        value
    }
}

/// The threads that work on one matrix.
#[derive(Clone, Copy)]
pub struct Team<'a> {
    pub threads: Threads,
    pub cancel: &'a AtomicBool,
}

impl<'a> Team<'a> {
    /// For a device that passes a routine to the host.
    pub fn new(options: &'a Options) -> Self {
        Self { threads: Threads::new(options.threads), cancel: &options.cancel }
    }

    fn is_cancelled(self) -> bool {
        self.cancel.load(Ordering::Relaxed)
    }

    /// Calls `work` on the parts of `all`, each `step` long. They take about so many products in all.
    fn share(
        self,
        (all, step): (Range<usize>, usize),
        products: usize,
        work: &(dyn Fn(Range<usize>) + Sync),
    ) {
        self.threads.for_work(products as u64 / 32).for_ranges(all.len(), step, &|part| {
            if !self.is_cancelled() {
                work(all.start + part.start..all.start + part.end);
            }
        });
    }
}

/// The slices have the lengths that `dense` gives them, for some size of batch.
pub fn run<T: Real>(team: Team<'_>, dense: Dense, inputs: &[&[T]], output: &mut [T]) -> Result<()> {
    let _mode = IeeeMode::enter();
    let ((rows, columns), len, shapes) = (dense.shape(), dense.result_len(), dense.operands());
    let batch = output.len() / len;
    let products = (batch * rows * columns) as u64 * rows.max(64) as u64;
    let threads = team.threads.for_work(products / 32);
    let is_divisible = rows.max(columns) > blocked::BLOCK && !dense.needs_host();
    let (outer, inner) = match is_divisible && batch < threads.count() {
        true => (threads.at_most(1), threads),
        false => (threads, threads.at_most(1)),
    };
    let (output, lacks_memory) = (Shared(output.as_mut_ptr()), OnceLock::new());
    outer.share(batch, &|_, queue| {
        for matrix in queue.items().take_while(|_| !team.is_cancelled()) {
            let [first, last] = [0, inputs.len() - 1].map(|operand| {
                let (rows, columns) = shapes[operand];
                let elements = &inputs[operand][matrix * rows * columns..][..rows * columns];
                MatRef::from_row_major_slice(elements, rows, columns)
            });
            // SAFETY: this part of the output is this thread's alone.
            let result = unsafe { slice::from_raw_parts_mut(output.at(matrix * len), len) };
            match of_matrix(Team { threads: inner, ..team }, dense, [first, last], result) {
                Ok(()) => {}
                Err(Failure::NoResult) => result.fill(T::of(f64::NAN)),
                Err(Failure::OutOfMemory) => _ = lacks_memory.set(()),
            }
        }
    });
    ensure!(!team.is_cancelled(), Cancelled, "the evaluation was cancelled");
    lacks_memory.get().map_or(Ok(()), |()| Err(headroom::refused()))
}

fn of_matrix<T: Real>(
    team: Team<'_>,
    dense: Dense,
    [a, b]: [MatRef<'_, T>; 2],
    result: &mut [T],
) -> Outcome {
    match dense.routine {
        Routine::Cholesky => blocked::cholesky(team, a, result),
        Routine::Lu => blocked::lu(team, a, result),
        Routine::Substitute(triangle) => {
            blocked::substitute(team, a, triangle, copied(b, result));
            Ok(())
        }
        Routine::SolveLu { transposed } => blocked::solve_lu(team, a, transposed, b, result),
        Routine::UpperProduct => {
            blocked::upper_product(team, a, b, result);
            Ok(())
        }
        Routine::Qr { full } => orthogonal::qr(a, full, result),
        Routine::Eigh { vectors } => orthogonal::eigh(a, vectors, result),
        Routine::Svd { vectors, full } => orthogonal::svd(a, vectors, full, result),
    }
}

/// A row of a row-major matrix.
fn row_of<T>(matrix: MatRef<'_, T>, row: usize) -> &[T] {
    matrix.row(row).try_as_row_major().expect("the matrix is row-major").as_slice()
}

/// A copy of a row-major matrix in `room`, which is just as large.
fn copied<'a, T: Real>(matrix: MatRef<'_, T>, room: &'a mut [T]) -> MatMut<'a, T> {
    let (rows, columns) = matrix.shape();
    for (row, target) in room.chunks_exact_mut(columns).enumerate() {
        target.copy_from_slice(row_of(matrix, row));
    }
    MatMut::from_row_major_slice_mut(room, rows, columns)
}

fn zeros<T: Clone + bytemuck::Zeroable>(len: usize) -> std::result::Result<Vec<T>, Failure> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Failure::OutOfMemory)
}
