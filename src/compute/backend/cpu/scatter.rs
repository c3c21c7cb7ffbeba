//! Scatters, without contention between threads.
//!
//! Each thread but the caller joins into a copy of its own, and the copies are merged at the end.
//! Where the target is too large for that to pay, collisions are rare, and threads use atomics.
//! A large target is first tried with [`Stripes`]. A [`Drain`] keeps f32 sums from stalling.

use std::hint::black_box;
use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::drain::Drain;
use super::isa::{Isa, Routine, prefetch_beyond};
use super::join::{Joinable, Slabs, join_lanes, reducer, with_join};
use super::lanes;
use super::memory::{Allocation, Pool, Shared};
use super::routines::{CHUNK, with_type};
use super::stripes::Stripes;
use super::threads::Threads;
use super::transpose::Columns;
use crate::dtype::{DType, Scalar};
use crate::op::Combine;

/// How many cells of a copy can be cleared and merged in the time of one atomic update.
const CELLS_PER_ATOMIC: usize = 8;
const MOST_BYTES_IN_COPIES: usize = 256 << 20;
/// f32 sums into this few cells are kept in f64, since each may receive a great many terms.
const FEW_CELLS: usize = 1024;
/// Such cells are kept this many times over, so that one update need not wait for the last.
const REPLICAS: usize = 4;
/// From this many cells on, and up to this many updates for each, copies cost more than locks.
const LEAST_STRIPED_CELLS: usize = 1 << 16;
const MOST_STRIPED_UPDATES: usize = 8;

/// One slot's scatters in one launch.
pub struct Scatterer {
    isa: Isa,
    dtype: DType,
    combine: Option<Combine>,
    target: Shared<u8>,
    len: usize,
    method: Method,
    copies: Vec<Private>,
    stripes: Option<Box<Stripes>>,
    /// One for each thread, if sums are kept in f32.
    drains: Vec<Mutex<Drain>>,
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
        let can_stall = (dtype, combine) == (DType::F32, Some(Combine::Add));
        let widens = can_stall && len <= FEW_CELLS && updates >= 64 * (len + 16);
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
        let is_striped = threads > 1
            && combine.is_some()
            && len >= LEAST_STRIPED_CELLS.max(updates / MOST_STRIPED_UPDATES);
        let stripes = is_striped.then(|| Stripes::new(len));
        let drains = if can_stall && method != Method::Widened { threads } else { 0 };
        let drains = (0..drains).map(|_| Mutex::new(Drain::new())).collect();
        Self { isa, dtype, combine, target: Shared(target), len, method, copies, stripes, drains }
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
            let Some(combine) = self.combine else {
                let cells = self.cells(thread);
                return with_type!(size, A => overwrite::<A>(cells, indices, values);
                    1 => AtomicU8, 2 => AtomicU16, 4 => AtomicU32, _ => AtomicU64);
            };
            if indices.len() > 16 && lanes::common(self.isa, indices).is_some() {
                let target = (&raw mut total).cast::<u8>();
                target.copy_from_nonoverlapping(values, size);
                let (source, rows) = (values.add(size), indices.len() - 1);
                self.reducer(combine)(&Slabs { source, target, slabs: 1, rows, width: 1 });
                (indices, values) = (&indices[..1], target);
            }
            let drain =
                |cells| self.drain(thread, cells, (values, indices.len()), |at| indices[at]);
            if let Some(stripes) = self.stripes()
                && stripes.run_alone(lanes::least_and_largest(self.isa, indices), || {
                    self.join(combine, self.target.0, indices, values);
                    drain(self.target.0);
                })
            {
                return;
            }
            let cells = self.cells(thread);
            match self.method {
                Method::Widened => self.isa.run(
                    #[inline(always)]
                    || add_widened(cells.cast(), indices, values.cast()),
                ),
                Method::Copies => self.join(combine, cells, indices, values),
                Method::Atomic => with_join!(self.dtype, Combine::Add, T, _ANY => {
                    join_atomically::<T>(cells.cast(), indices, values.cast(), combine);
                }),
            }
            drain(cells);
        }
    }

    /// Follows the joining of some values, and their count, into `cells`.
    ///
    /// # Safety
    /// Any other thread that uses the cells that `index` gives does so atomically.
    unsafe fn drain(
        &self,
        thread: usize,
        cells: *mut u8,
        (values, count): (*const u8, usize),
        index: impl Fn(usize) -> u32,
    ) {
        let Some(drain) = self.drains.get(thread) else { return };
        // SAFETY: only f32 sums have a drain, and the caller vouches for the rest.
        let (cells, terms) = unsafe {
            (
                slice::from_raw_parts(cells.cast(), self.len),
                slice::from_raw_parts(values.cast(), count),
            )
        };
        drain.lock().follow(cells, terms, index);
    }

    /// Joins values into consecutive cells, unless those are out of range or the method cannot.
    ///
    /// # Safety
    /// There are some cells, each has a value, and `thread` is the caller's.
    pub unsafe fn join_run(&self, thread: usize, run: Range<usize>, source: *const u8) -> bool {
        let Some(combine) = self.combine.filter(|_| run.end <= self.len) else { return false };
        let size = self.dtype.size();
        let join = |cells: *mut u8| {
            let target = cells.wrapping_add(run.start * size);
            // SAFETY: the cells are in range, and are this thread's alone for now.
            unsafe {
                self.reducer(combine)(&Slabs {
                    source,
                    target,
                    slabs: 1,
                    rows: 1,
                    width: run.len(),
                });
                self.drain(thread, cells, (source, run.len()), |at| (run.start + at) as u32);
            }
        };
        let ends = (run.start as u32, (run.end - 1) as u32);
        if self.stripes().is_some_and(|stripes| stripes.run_alone(ends, || join(self.target.0))) {
            return true;
        }
        if self.method == Method::Copies {
            // SAFETY: the caller vouches for the thread.
            join(unsafe { self.cells(thread) });
        }
        self.method == Method::Copies
    }

    /// Adds floats to consecutive cells, by whichever method.
    ///
    /// # Safety
    /// There are some cells, each is in range and has a term, and `thread` is the caller's.
    #[inline(always)]
    pub unsafe fn add_run(&self, thread: usize, run: Range<usize>, terms: *const u8) {
        // SAFETY: the caller vouches for it all. Only f32 is widened.
        unsafe {
            if self.method == Method::Widened {
                let cells = self.cells(thread).cast::<f64>().add(run.start * REPLICAS);
                for (at, &term) in
                    slice::from_raw_parts(terms.cast::<f32>(), run.len()).iter().enumerate()
                {
                    *cells.add(at * REPLICAS) += f64::from(term);
                }
            } else if !self.join_run(thread, run.clone(), terms) {
                for (at, cell) in run.enumerate() {
                    self.scatter(thread, &[cell as u32], terms.add(at * self.dtype.size()));
                }
            }
        }
    }

    /// Adds floats to the neighbouring cells from each base plus `offset` on, unless the method
    /// cannot.
    ///
    /// # Safety
    /// There are some bases, those cells are in range, and `thread` is the caller's.
    pub unsafe fn add_rows(
        &self,
        thread: usize,
        bases: &[u32],
        offset: u32,
        terms: Columns,
    ) -> bool {
        // SAFETY: the cells are in range, and are this thread's alone for now.
        let add = |cells: *mut u8| unsafe {
            terms.add_to(cells.add(offset as usize * terms.size), bases);
            for (&column, offset) in terms.columns.iter().zip(offset..) {
                self.drain(thread, cells, (column, bases.len()), |at| bases[at] + offset);
            }
        };
        if let Some(stripes) = self.stripes() {
            let (least, largest) = lanes::least_and_largest(self.isa, bases);
            let ends = (least + offset, largest + offset + (terms.columns.len() - 1) as u32);
            if stripes.run_alone(ends, || add(self.target.0)) {
                return true;
            }
        }
        if self.method == Method::Copies {
            // SAFETY: the caller vouches for the thread.
            add(unsafe { self.cells(thread) });
        }
        self.method == Method::Copies
    }

    fn stripes(&self) -> Option<&Stripes> {
        self.stripes.as_deref().filter(|stripes| stripes.are_in_use())
    }

    /// # Safety
    /// As for [`Self::scatter`], and no other thread uses those cells.
    unsafe fn join(&self, combine: Combine, cells: *mut u8, indices: &[u32], values: *const u8) {
        // SAFETY: the caller vouches for it all.
        unsafe {
            match (self.dtype, combine) {
                (DType::F32 | DType::F64, Combine::Add) => {
                    with_type!(self.dtype, T => self.isa.run(
                    #[inline(always)]
                    || add_chunks::<T>(cells.cast(), indices, values.cast()),
                ); DType::F32 => f32, _ => f64)
                }
                _ => with_join!(self.dtype, combine, T, COMBINE => {
                    join_each::<T>(COMBINE, cells.cast(), indices, values.cast());
                }),
            }
        }
    }

    fn reducer(&self, combine: Combine) -> Routine<Slabs> {
        reducer(self.isa, self.dtype, combine)
    }

    /// Joins the copies and the drained sums into the target.
    ///
    /// # Safety
    /// No thread is scattering.
    pub unsafe fn finish(&self, threads: Threads) {
        // SAFETY: the caller's promise. A target that has drains holds f32.
        unsafe {
            self.merge_copies(threads);
            for drain in &self.drains {
                drain.lock().restore(slice::from_raw_parts_mut(self.target.0.cast(), self.len));
            }
        }
    }

    /// # Safety
    /// No thread is scattering.
    unsafe fn merge_copies(&self, threads: Threads) {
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
        let (reduce, size) = (self.reducer(combine), self.dtype.size());
        let threads = threads.for_work((self.len * self.copies.len()) as u64 / 2);
        threads.for_ranges(self.len, 4096, &|range| {
            for copy in used() {
                let source = copy.cells.data().wrapping_add(range.start * size);
                let target = self.target.at(range.start * size);
                // SAFETY: the range is within both, and is this thread's alone.
                unsafe { reduce(&Slabs { source, target, slabs: 1, rows: 1, width: range.len() }) };
            }
        });
    }
}

#[inline(always)]
unsafe fn join_each<T: Joinable>(
    combine: Combine,
    cells: *mut T,
    indices: &[u32],
    values: *const T,
) {
    for (lane, &index) in indices.iter().enumerate() {
        // SAFETY: the caller vouches for the indices and values.
        unsafe {
            let cell = cells.add(index as usize);
            *cell = (*cell).join(combine, *values.add(lane));
        }
    }
}

/// A chunk of consecutive indices is one vector's work.
#[inline(always)]
unsafe fn add_chunks<T: Joinable>(cells: *mut T, indices: &[u32], mut values: *const T) {
    let (chunks, rest) = indices.as_chunks::<CHUNK>();
    // SAFETY: the caller vouches for the indices and values.
    unsafe {
        for chunk in chunks {
            prefetch_beyond(chunk.as_ptr().cast(), size_of_val(chunk));
            prefetch_beyond(values.cast(), size_of::<[T; CHUNK]>());
            let first = chunk[0];
            // Hidden, or the compiler would leave out the first lane and compare odd pieces.
            let strays =
                || black_box(chunk).iter().zip(0..).map(|(it, lane)| it ^ first.wrapping_add(lane));
            if chunk[CHUNK - 1].wrapping_sub(first) == CHUNK as u32 - 1
                && strays().fold(0, |a, b| a | b) == 0
            {
                let cells = cells.add(chunk[0] as usize).cast::<[T; CHUNK]>();
                *cells = join_lanes(*cells, *values.cast(), |a, b| a.join(Combine::Add, b));
            } else {
                join_each(Combine::Add, cells, chunk, values);
            }
            values = values.add(CHUNK);
        }
        join_each(Combine::Add, cells, rest, values);
    }
}

#[inline(always)]
unsafe fn add_widened(cells: *mut f64, indices: &[u32], mut values: *const f32) {
    const BATCH: usize = 4 * CHUNK;
    let (mut places, mut terms) = ([0; BATCH], [0.0; BATCH]);
    for batch in indices.chunks(BATCH) {
        prefetch_beyond(batch.as_ptr().cast(), size_of_val(&places));
        prefetch_beyond(values.cast(), size_of_val(&places));
        // SAFETY: the caller vouches for the indices and values, and each cell has its replicas.
        unsafe {
            let mut widen = |count: usize| {
                for lane in 0..count {
                    places[lane] =
                        batch.get_unchecked(lane) * REPLICAS as u32 + (lane % REPLICAS) as u32;
                    terms[lane] = f64::from(*values.add(lane));
                }
            };
            if batch.len() == BATCH {
                widen(BATCH)
            } else {
                widen(batch.len())
            }
            join_each(Combine::Add, cells, &places[..batch.len()], terms.as_ptr());
            values = values.add(batch.len());
        }
    }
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
