//! Decides whether a value is worth storing, or should be computed again wherever it is needed.
//!
//! Costs are counted in additions on one element, as [`Op::weight`](crate::graph::Op::weight) gives
//! them. If two kernels need `exp(x - max)`, computing it twice wastes about 23 for each element.
//! Storing it costs 6 while the array fits the cache and 24 when it does not, so it is stored for
//! 100,000 elements and computed twice for 10,000,000.

use std::fmt;

/// Launching a kernel, with the wait for what it wrote.
const LAUNCH: f32 = 65536.0;
/// Allocating and binding one more buffer.
const BUFFER: f32 = 16384.0;
/// Lowering and compiling a copy of a step takes about as long as running it on this many lanes.
pub const LANES_PER_COPY: usize = 4096;
/// How many times a wide kernel is assumed to compute a scalar: once in each thread.
const THREADS: f32 = 256.0;
/// With this cap on its cost, a value is stored for four kernels but not for three.
const CAPPED_COST: u32 = 10;

/// Reading an element from memory, in a kernel that reads it by lane.
pub const LOAD: f32 = 4.0;

/// Why a value goes through memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Output,
    /// Pending work continues from it, and would otherwise start again from the inputs.
    RestingPlace,
    /// A view takes its elements in another order than that of the lanes.
    Viewed,
    /// It is gathered from, or is an operand of a routine such as the matrix product.
    Table,
    /// A scatter starts from it.
    Target,
    Reduced,
    Scattered,
    /// A routine of the device gives it: a matrix product, a prefix sum, a sort or a factorisation.
    Collective,
    /// A loop over whole arrays gives it.
    Looped,
    /// Under fast math two kernels may round it differently, and a derivative compares it with its
    /// minimum or maximum to find the winner.
    Compared,
    /// [`worth_storing`] says so.
    Costly,
    /// It is read from an array that a scatter will overwrite.
    ReadBeforeScatter,
    /// It sums up large temporaries, which can be freed once it is stored.
    RunningTotal,
    /// Its kernel was too large for the device, and was cut between it and a user.
    KernelCut,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Output => "an output",
            Self::RestingPlace => "other pending work continues from it",
            Self::Viewed => "read through a view",
            Self::Table => "read as a table",
            Self::Target => "the target of a scatter",
            Self::Reduced => "the result of a reduction",
            Self::Scattered => "the result of a scatter",
            Self::Collective => "the result of a collective",
            Self::Looped => "the result of a loop",
            Self::Compared => "compared with its minimum or maximum",
            Self::Costly => "too costly to repeat",
            Self::ReadBeforeScatter => "read before a scatter overwrites its source",
            Self::RunningTotal => "a running total that frees its terms",
            Self::KernelCut => "the kernel is cut here",
        })
    }
}

/// Whether to store a value of `len` elements. Each costs `cost` to compute from what is in memory,
/// and would otherwise be computed `repeats` times.
pub fn worth_storing(cost: u32, repeats: f32, len: usize) -> bool {
    cost as f32 * (repeats - 1.0) > round_trip(len) + LAUNCH / len as f32
}

/// Writing an element and reading it back: within a core's cache, the shared cache, or neither.
fn round_trip(len: usize) -> f32 {
    match len {
        ..=0x2_0000 => 6.0,
        0x2_0001..=0x10_0000 => 12.0,
        _ => 24.0,
    }
}

/// Whether the first of `copies` kernels should store a value, for the others to load.
pub fn worth_sharing(cost: f32, copies: usize, len: usize) -> bool {
    // It takes a buffer but no launch.
    let repeated = (cost - LOAD).floor() * (copies - 1) as f32;
    repeated > round_trip(len) + BUFFER / len.max(LANES_PER_COPY) as f32
}

/// Whether so many kernels need a value that it is stored however much memory that takes. Hence no
/// step is copied more than a fixed number of times, and work stays linear in the program.
pub fn has_too_many_copies(cost: u32, copies: usize) -> bool {
    worth_storing(cost.min(CAPPED_COST), copies as f32, usize::MAX)
}

/// Whether to compute a value of one element in a kernel of its own, before wider ones use it.
pub fn worth_hoisting(cost: u32) -> bool {
    worth_storing(cost, THREADS, 1)
}

/// Whether to keep the end of a listing of `steps` for pending work that continues from it. That
/// work may never be asked for, and by then the value has left the cache.
pub fn worth_resting(steps: usize) -> bool {
    const CHANCE: f32 = 0.19;
    worth_storing(steps as u32, 1.0 + CHANCE, usize::MAX)
}

/// Whether `lanes` touch so little of an array of `len` elements that copying or keeping the array
/// would cost far more than they do.
pub fn is_sparse(lanes: usize, len: usize) -> bool {
    len >= 1024 && lanes <= len / 8
}
