//! The inner loops of products whose operands are read where they lie, with no packing.
//!
//! Each keeps a *tile* of sums in vector registers. [`combine`] suits `vector @ matrix`, where the
//! results lie side by side, and [`dots`] suits `matrix @ vector`, where the terms of one result do.
//!
//! Only code that was compiled for a vector's instruction set may use that vector. All here is
//! inlined into such code by [`routine`], so it uses plain loops, where an iterator adapter might
//! become a call.

#![allow(clippy::needless_range_loop)]

#[cfg(target_arch = "x86_64")]
mod x86;

use super::isa::{Isa, Level, Routine};
use crate::math::scalar::Float;

pub trait Vector: Copy {
    type Element: Real;
    const LANES: usize;
    /// Whether there are registers enough for a tile of 16 sums, or else for one of 8.
    const HAS_MANY_REGISTERS: bool;

    fn splat(value: Self::Element) -> Self;
    /// `self * b + c`, rounded once where the instruction set can.
    fn mul_add(self, b: Self, c: Self) -> Self;
    fn add(self, b: Self) -> Self;
    /// The sum of each vector's lanes.
    fn totals(four: [Self; 4]) -> [Self::Element; 4];
    /// Reads `count` elements, from 1 to [`Self::LANES`]. The other lanes are 0.
    unsafe fn load_first(from: *const Self::Element, count: usize) -> Self;

    #[inline(always)]
    unsafe fn load(from: *const Self::Element) -> Self {
        // SAFETY: the caller vouches for the elements, and a vector is nothing but those.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        // SAFETY: as above.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }
}

/// f32 or f64, with its vector in each instruction set.
pub trait Real: Float {
    const ZERO: Self;
    type Avx2: Vector<Element = Self>;
    type Avx512: Vector<Element = Self>;
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! reals {
    ($($host:ty)*) => {$(
        impl Real for $host {
            const ZERO: Self = 0.0;
            type Avx2 = Portable<Self>;
            type Avx512 = Portable<Self>;
        }
    )*};
}

#[cfg(not(target_arch = "x86_64"))]
reals!(f32 f64);

/// Work that is written once for every kind of vector.
pub trait Tiled<T: Real> {
    /// It must be `#[inline(always)]`.
    unsafe fn run<V: Vector<Element = T>>(&self);
}

pub fn routine<T: Real, Work: Tiled<T>>(isa: Isa) -> Routine<Work> {
    macro_rules! with {
        ($level:ident, $vector:ty) => {
            isa.routine_for::<{ Level::$level as u8 }, _, _>(
                #[inline(always)]
                // SAFETY: whoever calls a routine vouches for its work.
                |work: &Work| unsafe { work.run::<$vector>() },
            )
        };
    }
    match isa.level() {
        Level::Avx512 => with!(Avx512, T::Avx512),
        Level::Avx2 => with!(Avx2, T::Avx2),
        Level::Baseline => with!(Baseline, Portable<T>),
    }
}

/// `sums[r] = Σₖ factors[r][k × step] × row(k)`, for k from 0 to `depth` in order, on `C` vectors of
/// each row. A tile of one vector reads only `count` elements of a row.
///
/// # Safety
/// Those elements exist.
#[inline(always)]
pub unsafe fn combine<V: Vector, const R: usize, const C: usize>(
    (factors, step): ([*const V::Element; R], usize),
    depth: usize,
    row: impl Fn(usize) -> *const V::Element,
    count: usize,
) -> [[V; C]; R] {
    let zero = V::splat(Real::ZERO);
    let mut sums = [[zero; C]; R];
    for k in 0..depth {
        let (row, mut terms) = (row(k), [zero; C]);
        // SAFETY: the caller vouches for it.
        unsafe {
            for c in 0..C {
                let from = row.add(c * V::LANES);
                terms[c] = if C == 1 { V::load_first(from, count) } else { V::load(from) };
            }
            for r in 0..R {
                let factor = V::splat(*factors[r].add(k * step));
                for c in 0..C {
                    sums[r][c] = factor.mul_add(terms[c], sums[r][c]);
                }
            }
        }
    }
    sums
}

/// The dot product of each of `left` with each of `right`.
///
/// # Safety
/// Each has `len` elements.
#[inline(always)]
pub unsafe fn dots<V: Vector, const R: usize>(
    left: [*const V::Element; R],
    right: [*const V::Element; 4],
    len: usize,
) -> [[V::Element; 4]; R] {
    let zero = V::splat(Real::ZERO);
    let mut sums = [[zero; 4]; R];
    macro_rules! add_terms {
        (|$from:ident| $load:expr) => {
            // SAFETY: the caller vouches for it.
            unsafe {
                let mut terms = [zero; 4];
                for c in 0..4 {
                    let $from = right[c];
                    terms[c] = $load;
                }
                for r in 0..R {
                    let $from = left[r];
                    let factor = $load;
                    for c in 0..4 {
                        sums[r][c] = factor.mul_add(terms[c], sums[r][c]);
                    }
                }
            }
        };
    }
    let mut k = 0;
    while k + V::LANES <= len {
        add_terms!(|from| V::load(from.add(k)));
        k += V::LANES;
    }
    if k < len {
        add_terms!(|from| V::load_first(from.add(k), len - k));
    }
    let mut totals = [[Real::ZERO; 4]; R];
    for r in 0..R {
        totals[r] = V::totals(sums[r]);
    }
    totals
}

/// `start(first)`, `start(first + 1)` and so on. Those from `end` on repeat the last, so that a tile
/// at a matrix's edge needs no code of its own.
#[inline(always)]
pub fn starts<T, const N: usize>(
    first: usize,
    end: usize,
    start: impl Fn(usize) -> *const T,
) -> [*const T; N] {
    let mut starts = [std::ptr::null(); N];
    for next in 0..N {
        starts[next] = start((first + next).min(end - 1));
    }
    starts
}

/// Whether any of the values is NaN, which is where the chain rule's product may differ.
#[inline(always)]
pub fn has_nan<T: Real>(values: &[T]) -> bool {
    let mut found = false;
    for value in values {
        found |= value.partial_cmp(value).is_none();
    }
    found
}

/// For any processor: the compiler chooses the instructions.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Portable<T>([T; 4]);

impl<T: Real> Vector for Portable<T> {
    type Element = T;
    const LANES: usize = 4;
    const HAS_MANY_REGISTERS: bool = false;

    #[inline(always)]
    fn splat(value: T) -> Self {
        Self([value; 4])
    }

    #[inline(always)]
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self(std::array::from_fn(|lane| {
            let (a, b, c) = (self.0[lane], b.0[lane], c.0[lane]);
            if cfg!(target_arch = "aarch64") { a.fma(b, c) } else { a.mul(b).add(c) }
        }))
    }

    #[inline(always)]
    fn add(self, b: Self) -> Self {
        Self(std::array::from_fn(|lane| self.0[lane].add(b.0[lane])))
    }

    #[inline(always)]
    fn totals(four: [Self; 4]) -> [T; 4] {
        four.map(|Self([a, b, c, d])| a.add(c).add(b.add(d)))
    }

    #[inline(always)]
    unsafe fn load_first(from: *const T, count: usize) -> Self {
        // SAFETY: the caller vouches for `count` elements.
        let element = |lane| if lane < count { unsafe { *from.add(lane) } } else { T::ZERO };
        Self(std::array::from_fn(element))
    }
}
