//! Inclusive scans, in one trip through memory.
//!
//! A thread scans a segment on its own, waits for the last row of the segment before, and joins that
//! in while its own is still in cache. Each result is something earlier joined with a scan of what
//! follows, so that the sums of non-negative terms never decrease, as a table of odds needs.

use std::array::from_fn;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::super::isa::Isa;
use super::super::join::Joinable;
use super::super::launch::Resources;
use super::super::memory::Shared;
use super::super::routines::CHUNK;
use crate::dtype::Scalar;
use crate::kernel::ir::Axis;
use crate::math::scalar::Element;
use crate::op::Combine;

const SEGMENT_ELEMENTS: usize = 8192;
const FEWEST_ROWS: usize = 64;
const WIDEST_STRIP: usize = 1024;

/// Some rows of some columns.
struct Segment<T> {
    /// The first row that the scan meets.
    source: *const T,
    target: *mut T,
    rows: usize,
    width: usize,
    /// Elements from a row to the next that the scan meets.
    step: isize,
}

/// # Safety
/// The output is as long as the input, and nothing else uses it.
pub unsafe fn scan<T: Joinable + Element>(
    resources: &Resources,
    isa: Isa,
    (combine, axis, reverse): (Combine, Axis, bool),
    input: &[T],
    output: *mut T,
) {
    let Axis { outer, length, inner } = axis;
    let (threads, output) = (resources.threads.for_work(input.len() as u64 / 2), Shared(output));
    let strips = inner.div_ceil(WIDEST_STRIP);
    let rows = (SEGMENT_ELEMENTS / inner).max(FEWEST_ROWS);
    let per_strip = length.div_ceil(rows);
    let segment = |item: usize| {
        let (strip, row) = (item / per_strip, item % per_strip * rows);
        let (slab, column) = (strip / strips, strip % strips * WIDEST_STRIP);
        let start = (slab * length + if reverse { length - 1 - row } else { row }) * inner + column;
        Segment {
            source: input.as_ptr().wrapping_add(start),
            target: output.at(start),
            rows: rows.min(length - row),
            width: WIDEST_STRIP.min(inner - column),
            step: if reverse { -(inner as isize) } else { inner as isize },
        }
    };
    let identity = match combine {
        // Adding +0 would turn -0 into +0.
        Combine::Add => Scalar::from_f64(T::DTYPE, -0.0),
        _ => combine.identity(T::DTYPE),
    };
    let identity = T::from_word(identity.bits);
    macro_rules! routine {
        ($($variant:ident)*) => {
            match combine {
                $(Combine::$variant => isa.routine(
                    #[inline(always)]
                    |(segment, stage): &(Segment<T>, Stage<T>)| {
                        // SAFETY: whoever calls a routine vouches for the segment.
                        unsafe { segment.run(stage, #[inline(always)] |a, b| a.join(Combine::$variant, b)) }
                    },
                ),)*
            }
        };
    }
    let routine = routine!(Add Mul Min Max);
    // SAFETY: a segment is within both buffers and is one thread's. The row before it is read
    // only once it is final.
    let run = |item, stage| unsafe { routine(&(segment(item), stage)) };

    let items = outer * strips * per_strip;
    if per_strip == 1 {
        return threads.share(items, &|_, queue| {
            queue.items().for_each(|item| run(item, Stage::Scan { identity }));
        });
    }
    // Segments are taken singly and in order, so the one that a thread waits for has been begun.
    let (taken, published) = (AtomicUsize::new(0), AtomicUsize::new(0));
    threads.share(items, &|_, _| {
        while let Some(item) = Some(taken.fetch_add(1, Ordering::Relaxed)).filter(|&it| it < items)
        {
            run(item, Stage::Scan { identity });
            for spins in (0u64..).take_while(|_| published.load(Ordering::Acquire) != item) {
                if spins < 100 { std::hint::spin_loop() } else { std::thread::yield_now() }
            }
            let follows = item % per_strip > 0;
            follows.then(|| run(item, Stage::CarryIntoLast));
            published.store(item + 1, Ordering::Release);
            follows.then(|| run(item, Stage::CarryIntoRest));
        }
    });
}

enum Stage<T> {
    Scan { identity: T },
    CarryIntoLast,
    CarryIntoRest,
}

impl<T: Copy> Segment<T> {
    #[inline(always)]
    unsafe fn run(&self, stage: &Stage<T>, join: impl Fn(T, T) -> T + Copy) {
        let Self { source, target, rows, width, step } = *self;
        let row = |start: *const T, row: isize| start.wrapping_offset(row * step).cast_mut();
        let last = rows as isize - 1;
        // SAFETY: the caller vouches for the rows, and for the one before them when it carries.
        unsafe {
            let read = |start, at| slice::from_raw_parts(row(start, at), width);
            let write = |at| slice::from_raw_parts_mut(row(target, at), width);
            let carried = match (stage, step) {
                (&Stage::Scan { identity }, 1 | -1) => {
                    let lowest = if step < 0 { last } else { 0 };
                    let values = slice::from_raw_parts_mut(row(target, lowest), rows);
                    let mut source = source;
                    if step < 0 {
                        values.copy_from_slice(slice::from_raw_parts(row(source, lowest), rows));
                        values.reverse();
                        source = row(target, lowest);
                    }
                    scan_run(source, row(target, lowest), rows, identity, join);
                    if step < 0 {
                        slice::from_raw_parts_mut(row(target, lowest), rows).reverse();
                    }
                    return;
                }
                (Stage::Scan { .. }, _) => {
                    write(0).copy_from_slice(read(source, 0));
                    for at in 1..=last {
                        let terms = read(target, at - 1).iter().zip(read(source, at));
                        write(at).iter_mut().zip(terms).for_each(|(it, (&a, &b))| *it = join(a, b));
                    }
                    return;
                }
                (Stage::CarryIntoRest, 1 | -1) => {
                    let lowest = row(target, if step < 0 { last - 1 } else { 0 });
                    let (carry, rest) =
                        (*row(target, -1), slice::from_raw_parts_mut(lowest, rows - 1));
                    return rest.iter_mut().for_each(|it| *it = join(carry, *it));
                }
                (Stage::CarryIntoRest, _) => 0..last,
                (Stage::CarryIntoLast, _) => last..last + 1,
            };
            for at in carried {
                write(at).iter_mut().zip(read(target, -1)).for_each(|(it, &a)| *it = join(a, *it));
            }
        }
    }
}

/// Scans consecutive elements; the source may be the target.
#[inline(always)]
unsafe fn scan_run<T: Copy>(
    source: *const T,
    target: *mut T,
    len: usize,
    identity: T,
    join: impl Fn(T, T) -> T + Copy,
) {
    let mut carry = identity;
    // SAFETY: the caller vouches for `len` elements of each.
    unsafe {
        for chunk in 0..len / CHUNK {
            let mut values = *source.cast::<[T; CHUNK]>().add(chunk);
            values = join_halves::<T, 1>(values, identity, join);
            values = join_halves::<T, 2>(values, identity, join);
            values = join_halves::<T, 4>(values, identity, join);
            values = join_halves::<T, 8>(values, identity, join);
            let joined: [T; CHUNK] = from_fn(|lane| join(carry, values[lane]));
            *target.cast::<[T; CHUNK]>().add(chunk) = joined;
            carry = joined[CHUNK - 1];
        }
        for at in len - len % CHUNK..len {
            carry = join(carry, *source.add(at));
            *target.add(at) = carry;
        }
    }
}

/// Turns scans of `HALF` elements into scans of twice as many, with one shuffle and one join.
#[inline(always)]
fn join_halves<T: Copy, const HALF: usize>(
    values: [T; CHUNK],
    identity: T,
    join: impl Fn(T, T) -> T,
) -> [T; CHUNK] {
    let before =
        |lane: usize| if lane & HALF == 0 { identity } else { values[(lane & !(HALF - 1)) - 1] };
    from_fn(|lane| join(before(lane), values[lane]))
}
