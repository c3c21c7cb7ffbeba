//! Joins values by a [`Combine`], in an order that depends only on how many there are.

use std::hint::{black_box, select_unpredictable};
use std::mem::MaybeUninit;
use std::slice;

use half::f16;

use super::isa::{Isa, Routine, prefetch_beyond};
use super::plan::TILE;
use crate::dtype::DType;
use crate::math::order::SHORT_AXIS;
use crate::math::scalar::Number;
use crate::op::Combine;

pub trait Joinable: Copy + Send + Sync {
    fn join(self, combine: Combine, other: Self) -> Self;
}

macro_rules! joinable_numbers {
    ($($host:ty)*) => {$(
        impl Joinable for $host {
            #[inline(always)]
            fn join(self, combine: Combine, other: Self) -> Self {
                match combine {
                    Combine::Add => Number::add(self, other),
                    Combine::Mul => Number::mul(self, other),
                    Combine::Min => Number::min(self, other),
                    Combine::Max => Number::max(self, other),
                }
            }
        }
    )*};
}

joinable_numbers!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);

impl Joinable for f16 {
    fn join(self, combine: Combine, other: Self) -> Self {
        Self::from_f32(self.to_f32().join(combine, other.to_f32()))
    }
}

/// Evaluates the body with a name for the host's type and a constant for the [`Combine`].
macro_rules! with_join {
    ($dtype:expr, $combine:expr, $host:ident, $constant:ident => $body:expr) => {{
        use $crate::dtype::DType;
        // A bool is a byte of 0 or 1, on which "and" is the minimum and "or" the maximum.
        let combine = match ($dtype, $combine) {
            (DType::Bool, $crate::op::Combine::Mul) => $crate::op::Combine::Min,
            (DType::Bool, $crate::op::Combine::Add) => $crate::op::Combine::Max,
            (_, combine) => combine,
        };
        $crate::backend::cpu::routines::with_type!($dtype, $host => {
            with_join!(@ combine, $constant, $body, Add Mul Min Max)
        }; DType::Bool | DType::U8 => u8, DType::I8 => i8, DType::I16 => i16, DType::U16 => u16,
            DType::I32 => i32, DType::U32 => u32, DType::I64 => i64,
            DType::U64 => u64, DType::F16 => half::f16, DType::F32 => f32, DType::F64 => f64)
    }};
    (@ $combine:expr, $constant:ident, $body:expr, $($variant:ident)*) => {
        match $combine {
            $($crate::op::Combine::$variant => {
                const $constant: $crate::op::Combine = $crate::op::Combine::$variant;
                $body
            })*
        }
    };
}

pub(super) use with_join;

/// Joins `slabs × rows × width` elements, along the rows, into `slabs × width` that hold values.
/// With more than [`SHORT_AXIS`] rows of one element, there are at most [`TILE`] in all.
pub struct Slabs {
    pub source: *const u8,
    pub target: *mut u8,
    pub slabs: usize,
    pub rows: usize,
    pub width: usize,
}

pub fn reducer(isa: Isa, dtype: DType, combine: Combine) -> Routine<Slabs> {
    with_join!(dtype, combine, T, COMBINE => isa.routine(
        #[inline(always)]
        |work: &Slabs| {
            let slab = work.rows * work.width;
            // SAFETY: whoever calls a routine vouches for the `Slabs`.
            let (source, target) = unsafe {(
                slice::from_raw_parts(work.source.cast::<T>(), work.slabs * slab),
                slice::from_raw_parts_mut(work.target.cast::<T>(), work.slabs * work.width),
            )};
            reduce_slabs(source, target, (work.rows, work.width), #[inline(always)] |a, b| a.join(COMBINE, b));
        },
    ))
}

/// The elements that are joined side by side, whatever the instruction set.
const WIDTH: usize = 16;
type Vector<T> = [T; WIDTH];

/// Two places that take turns to hold what a round of joining leaves.
struct Rounds<T>([*mut T; 2]);

impl<T> Rounds<T> {
    #[inline(always)]
    fn next(&mut self) -> *mut T {
        self.0 = [self.0[1], self.0[0]];
        self.0[1]
    }
}

#[inline(always)]
fn reduce_slabs<T: Copy>(
    source: &[T],
    target: &mut [T],
    (rows, width): (usize, usize),
    join: impl Fn(T, T) -> T + Copy,
) {
    if rows <= SHORT_AXIS && width == 1 {
        for (row, target) in source.chunks_exact(rows).zip(target) {
            *target = row.iter().fold(*target, |total, &value| join(total, value));
        }
        return;
    }
    #[repr(align(64))]
    struct Scratch<T>([[MaybeUninit<T>; TILE]; 2]);
    let mut scratch = Scratch::<T>([[MaybeUninit::uninit(); TILE]; 2]);
    let mut rounds = Rounds(scratch.0.each_mut().map(|place| place.as_mut_ptr().cast()));
    if width == 1 {
        assert!(source.len() <= TILE);
        // SAFETY: each place holds as much as the source.
        return unsafe { reduce_long_rows(source, target, rows, rounds, join) };
    }
    for (mut slab, target) in source.chunks_exact(rows * width).zip(target.chunks_exact_mut(width))
    {
        // Joining the slab's quarters makes long loops of narrow rows.
        while rows > SHORT_AXIS && (4 * width..=TILE).contains(&slab.len()) {
            let len = slab.len() / (4 * width) * width;
            let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| &slab[quarter * len..][..len]);
            let place = rounds.next();
            // SAFETY: the place holds as much as the slab, which lies elsewhere.
            let joined = unsafe {
                (0..len)
                    .for_each(|at| *place.add(at) = join(join(a[at], b[at]), join(c[at], d[at])));
                slice::from_raw_parts_mut(place, len)
            };
            reduce_rows(&slab[4 * len..], joined, join);
            slab = joined;
        }
        reduce_rows(slab, target, join);
    }
}

/// The last row may be short.
#[inline(always)]
fn reduce_rows<T: Copy>(rows: &[T], target: &mut [T], join: impl Fn(T, T) -> T) {
    for row in rows.chunks(target.len()) {
        for (target, &value) in target.iter_mut().zip(row) {
            *target = join(*target, value);
        }
    }
}

/// Joins each row of `len` elements into one vector, and then neighbours in all the rows at once.
///
/// # Safety
/// A row is longer than a vector, and each place has room for the source.
#[inline(always)]
unsafe fn reduce_long_rows<T: Copy>(
    source: &[T],
    target: &mut [T],
    mut len: usize,
    mut rounds: Rounds<T>,
    join: impl Fn(T, T) -> T + Copy,
) {
    let (mut source, rows) = (source.as_ptr(), target.len());
    // SAFETY: each round reads what the last wrote, and writes fewer elements.
    unsafe {
        while len > WIDTH {
            let place = rounds.next();
            (len, source) = (join_vectors(source, rows, len, place.cast(), join), place);
        }
        if rows < WIDTH {
            for (row, target) in target.iter_mut().enumerate() {
                let vector = &*source.cast::<Vector<T>>().add(row);
                let [a, b] =
                    join_pairs(&join_pairs::<T, 4>(&join_pairs::<T, 8>(vector, join), join), join);
                *target = join(*target, join(a, b));
                black_box(());
            }
            return;
        }
        while len > 1 {
            let place = rounds.next();
            len /= 2;
            // The last vector overlaps the one before.
            let last = rows * len - WIDTH;
            for at in (0..last).step_by(WIDTH).chain([last]) {
                let pairs = &*source.add(2 * at).cast::<[T; 2 * WIDTH]>();
                *place.add(at).cast() = join_pairs::<T, WIDTH>(pairs, join);
                black_box(());
            }
            source = place;
        }
        reduce_rows(slice::from_raw_parts(source, rows), target, join);
    }
}

/// Joins fours of vectors in each row, and what is left over into the last of them. Gives the new
/// length of a row.
///
/// Accumulators carried round a loop would save the stores, but compilers do not keep those in
/// vectors reliably. Each `black_box` keeps the compiler from vectorising across the loop instead.
#[inline(always)]
unsafe fn join_vectors<T: Copy>(
    source: *const T,
    rows: usize,
    len: usize,
    target: *mut Vector<T>,
    join: impl Fn(T, T) -> T + Copy,
) -> usize {
    /// From the right place on, this marks any number of a vector's last lanes.
    static IS_LATE: [u8; 2 * WIDTH] = {
        let mut marks = [0; 2 * WIDTH];
        marks.split_at_mut(WIDTH).1.copy_from_slice(&[1; WIDTH]);
        marks
    };
    let fours = len / (4 * WIDTH);
    let (kept, used) = if fours == 0 { (1, 1) } else { (fours, 4 * fours) };
    let vector = |row: usize, at: usize| source.wrapping_add(row * len + at).cast::<Vector<T>>();
    let last = |row: usize| target.wrapping_add(row * kept + kept - 1);
    // SAFETY: the caller vouches for the rows and the target.
    unsafe {
        for row in 0..rows {
            if fours == 0 {
                *last(row) = *vector(row, 0);
            }
            for group in 0..fours {
                let four = vector(row, 4 * WIDTH * group);
                prefetch_beyond(four.cast(), size_of::<[Vector<T>; 4]>());
                let first = join_lanes(*four, *four.add(1), join);
                let second = join_lanes(*four.add(2), *four.add(3), join);
                *target.add(row * kept + group) = join_lanes(first, second, join);
                black_box(());
            }
        }
        for at in used..len / WIDTH {
            for row in 0..rows {
                *last(row) = join_lanes(*last(row), *vector(row, at * WIDTH), join);
                black_box(());
            }
        }
        // Hidden, or the compiler would treat the first lane apart and join odd pieces.
        let is_new = &black_box(&IS_LATE)[len % WIDTH..][..WIDTH];
        for row in (0..rows).take_while(|_| !len.is_multiple_of(WIDTH)) {
            let old = *last(row);
            let mut joined = join_lanes(old, *vector(row, len - WIDTH), join);
            for lane in 0..WIDTH {
                joined[lane] = select_unpredictable(is_new[lane] != 0, joined[lane], old[lane]);
            }
            *last(row) = joined;
            black_box(());
        }
    }
    kept * WIDTH
}

#[inline(always)]
pub fn join_lanes<T: Copy, const N: usize>(
    mut a: [T; N],
    b: [T; N],
    join: impl Fn(T, T) -> T,
) -> [T; N] {
    for lane in 0..N {
        a[lane] = join(a[lane], b[lane]);
    }
    a
}

#[inline(always)]
fn join_pairs<T: Copy, const HALF: usize>(values: &[T], join: impl Fn(T, T) -> T) -> [T; HALF] {
    let mut joined = [values[0]; HALF];
    for lane in 0..HALF {
        joined[lane] = join(values[2 * lane], values[2 * lane + 1]);
    }
    joined
}
