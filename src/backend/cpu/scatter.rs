//! Scatters, without contention between threads.
//!
//! Each thread but the caller joins into a copy of its own, and the copies are merged at the end.
//! Where the target is too large for that to pay, collisions are rare, and threads use atomics.

use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::isa::{Isa, Routine};
use super::join::{Fold, Joinable, folder, with_join};
use super::lanes;
use super::memory::{Allocation, Pool, Shared};
use super::routines::with_type;
use super::threads::Threads;
use crate::dtype::{DType, Scalar};
use crate::op::Combine;

/// How many cells of a copy can be cleared and merged in the time of one atomic update.
const CELLS_PER_ATOMIC: usize = 8;
const MOST_BYTES_IN_COPIES: usize = 256 << 20;
/// f32 sums into this few cells are kept in f64, since each may receive a great many terms.
const FEW_CELLS: usize = 1024;
/// Such cells are kept this many times over, so that one update need not wait for the last.
const REPLICAS: usize = 4;

/// One slot's scatters in one launch.
pub struct Scatterer {
    isa: Isa,
    dtype: DType,
    combine: Option<Combine>,
    target: Shared<u8>,
    len: usize,
    method: Method,
    copies: Vec<Private>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// The caller joins into the target, and each other thread into a copy.
    Copies,
    /// Every thread adds into replicas in f64.
    Widened,
    Atomic,
}

struct Private {
    cells: Allocation,
    used: AtomicBool,
}

impl Scatterer {
    pub fn new(
        pool: &Arc<Pool>,
        isa: Isa,
        (dtype, combine): (DType, Option<Combine>),
        (target, len): (*mut u8, usize),
        threads: usize,
        updates: usize,
    ) -> Self {
        let widens = (dtype, combine) == (DType::F32, Some(Combine::Add))
            && len <= FEW_CELLS
            && updates >= 64 * (len + 16);
        let (method, copies, size) = if widens {
            (Method::Widened, threads, REPLICAS * size_of::<f64>())
        } else {
            (Method::Copies, threads - 1, dtype.size())
        };
        let pays = combine.is_some()
            && len * copies <= updates.saturating_mul(CELLS_PER_ATOMIC)
            && len * copies * size <= MOST_BYTES_IN_COPIES;
        let copy = |_| Some(Private { cells: pool.allocate(len, size).ok()?, used: false.into() });
        let (method, copies) = match pays.then(|| (0..copies).map(copy).collect()).flatten() {
            Some(copies) => (method, copies),
            None if threads == 1 => (Method::Copies, Vec::new()),
            None => (Method::Atomic, Vec::new()),
        };
        Self { isa, dtype, combine, target: Shared(target), len, method, copies }
    }

    /// The cells that a thread joins into.
    unsafe fn cells(&self, thread: usize) -> *mut u8 {
        let (copy, dtype, len) = match self.method {
            Method::Widened => (&self.copies[thread], DType::F64, self.len * REPLICAS),
            Method::Copies if thread > 0 => (&self.copies[thread - 1], self.dtype, self.len),
            _ => return self.target.0,
        };
        if !copy.used.load(Relaxed) {
            copy.used.store(true, Relaxed);
            let identity = match self.combine {
                // Adding +0 would turn an untouched -0 into +0.
                Some(Combine::Add) | None => Scalar::from_f64(dtype, -0.0),
                Some(combine) => combine.identity(dtype),
            };
            // SAFETY: the copy is this thread's alone.
            unsafe { lanes::fill(copy.cells.data(), dtype.size(), len, identity.bits) };
        }
        copy.cells.data()
    }

    /// # Safety
    /// The indices are in range, there are some, each has a value, and `thread` is the caller's.
    pub unsafe fn scatter(&self, thread: usize, mut indices: &[u32], mut values: *const u8) {
        let size = self.dtype.size();
        let mut total = 0u64;
        // SAFETY: the caller vouches for the indices and values, and `cells` gives `len` cells.
        unsafe {
            let cells = self.cells(thread);
            let Some(combine) = self.combine else {
                return with_type!(size, A => overwrite::<A>(cells, indices, values);
                    1 => AtomicU8, 2 => AtomicU16, 4 => AtomicU32, _ => AtomicU64);
            };
            if indices.len() > 16 && lanes::common(self.isa, indices).is_some() {
                let target = (&raw mut total).cast::<u8>();
                target.copy_from_nonoverlapping(values, size);
                let (source, rows) = (values.add(size), indices.len() - 1);
                self.folder(combine)(&Fold { source, target, slabs: 1, rows, width: 1 });
                (indices, values) = (&indices[..1], target);
            }
            match self.method {
                Method::Widened => add_widened(cells.cast(), indices, values.cast()),
                Method::Copies => with_join!(self.dtype, combine, T, COMBINE => {
                    for (lane, &index) in indices.iter().enumerate() {
                        let cell = cells.cast::<T>().add(index as usize);
                        *cell = (*cell).join(COMBINE, *values.cast::<T>().add(lane));
                    }
                }),
                Method::Atomic => with_join!(self.dtype, Combine::Add, T, _ANY => {
                    join_atomically::<T>(cells.cast(), indices, values.cast(), combine);
                }),
            }
        }
    }

    fn folder(&self, combine: Combine) -> Routine<Fold> {
        folder(self.isa, self.dtype, combine)
    }

    /// Joins the copies into the target.
    ///
    /// # Safety
    /// No thread is scattering.
    pub unsafe fn finish(&self, threads: Threads) {
        let used = || self.copies.iter().filter(|copy| copy.used.load(Relaxed));
        let (Some(combine), Some(_)) = (self.combine, used().next()) else { return };
        if self.method == Method::Widened {
            // SAFETY: the target has `len` cells, and so has each copy.
            unsafe {
                let target = slice::from_raw_parts_mut(self.target.0.cast::<f32>(), self.len);
                for (index, cell) in target.iter_mut().enumerate() {
                    let replicas =
                        |it: &Private| *it.cells.data().cast::<[f64; REPLICAS]>().add(index);
                    *cell = used().flat_map(replicas).fold(f64::from(*cell), |a, b| a + b) as f32;
                }
            }
            return;
        }
        let (fold, size) = (self.folder(combine), self.dtype.size());
        let threads = threads.for_work((self.len * self.copies.len()) as u64 / 2);
        threads.for_ranges(self.len, 4096, &|range| {
            for copy in used() {
                let source = copy.cells.data().wrapping_add(range.start * size);
                let target = self.target.at(range.start * size);
                // SAFETY: the range is within both, and is this thread's alone.
                unsafe { fold(&Fold { source, target, slabs: 1, rows: 1, width: range.len() }) };
            }
        });
    }
}

unsafe fn add_widened(cells: *mut [f64; REPLICAS], indices: &[u32], values: *const f32) {
    let (groups, rest) = indices.as_chunks::<REPLICAS>();
    let add = |group: usize, indices: &[u32]| {
        for (replica, &index) in indices.iter().enumerate() {
            // SAFETY: the caller vouches for the indices and values.
            unsafe {
                let value = *values.add(group * REPLICAS + replica);
                (*cells.add(index as usize))[replica] += f64::from(value);
            }
        }
    };
    groups.iter().enumerate().for_each(|(group, indices)| add(group, indices));
    add(groups.len(), rest);
}

/// An atomic integer, through which any element of its size can be updated.
trait Atomic {
    unsafe fn store(&self, value: *const u8);
    unsafe fn apply<T: Copy>(&self, function: impl Fn(T) -> T);
}

macro_rules! atomics {
    ($($atomic:ty)*) => {$(
        impl Atomic for $atomic {
            unsafe fn store(&self, value: *const u8) {
                // SAFETY: the caller gives an element of this size.
                self.store(unsafe { *value.cast() }, Relaxed);
            }

            unsafe fn apply<T: Copy>(&self, function: impl Fn(T) -> T) {
                use std::mem::transmute_copy;
                // SAFETY: the caller's type has this size, and any bits are a value of it.
                let on_bits = |bits| Some(unsafe { transmute_copy(&function(transmute_copy(&bits))) });
                let _ = self.fetch_update(Relaxed, Relaxed, on_bits);
            }
        }
    )*};
}

atomics!(AtomicU8 AtomicU16 AtomicU32 AtomicU64);

unsafe fn overwrite<A: Atomic>(cells: *mut u8, indices: &[u32], values: *const u8) {
    for (lane, &index) in indices.iter().enumerate() {
        // SAFETY: the caller vouches for the indices and values.
        unsafe {
            (*cells.cast::<A>().add(index as usize)).store(values.add(lane * size_of::<A>()))
        };
    }
}

/// Neighbouring lanes with one index, the usual kind of collision, share one update.
unsafe fn join_atomically<T: Joinable>(
    cells: *mut T,
    indices: &[u32],
    values: *const T,
    combine: Combine,
) {
    // SAFETY: the caller vouches for the values.
    let mut values = unsafe { slice::from_raw_parts(values, indices.len()) }.iter().copied();
    for run in indices.chunk_by(|a, b| a == b) {
        let total = values.by_ref().take(run.len()).reduce(|a, b| a.join(combine, b));
        let join = |cell: T| total.map_or(cell, |total| cell.join(combine, total));
        // SAFETY: the caller vouches for the index, and the atomic has the cell's size.
        unsafe {
            with_type!(size_of::<T>(), A => (*cells.add(run[0] as usize).cast::<A>()).apply(join);
                1 => AtomicU8, 2 => AtomicU16, 4 => AtomicU32, _ => AtomicU64);
        }
    }
}
