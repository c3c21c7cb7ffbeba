//! Lane products over a block.
//!
//! A block's registers are rows of many lanes. So every lane's vector times a matrix is one small
//! matrix product, and the sum of their outer products is a dot product for each pair of rows.

#![allow(clippy::needless_range_loop)]

use std::mem::MaybeUninit;
use std::slice;

use super::routines::CHUNK;
use super::scatter::Scatterer;
use super::tiles::{Real, Tiled, Vector, combine, dots, has_nan, starts};
use crate::ir::LONGEST_SIDE;

/// The results that a tile has.
const RESULTS: usize = 4;
/// The sums that go to the target at once: at least one tile's rows, of any length.
const BAND: usize = 4 * LONGEST_SIDE;

/// Each register has room for `lanes` rounded up to a whole [`CHUNK`], and no result is an operand.
pub struct Multiply<'a, T> {
    pub matrix: *const T,
    /// How far apart the matrix's elements are for consecutive operands, and for consecutive results.
    pub steps: [usize; 2],
    pub chain: bool,
    pub vector: &'a [*mut T],
    pub results: &'a [*mut T],
    pub lanes: usize,
}

impl<T: Real> Tiled<T> for Multiply<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(&self) {
        // SAFETY: the caller vouches for the matrix and the registers.
        unsafe {
            let mut lane = 0;
            while lane < self.lanes {
                let vectors = (self.lanes - lane).div_ceil(V::LANES);
                lane += match vectors {
                    4.. if V::HAS_MANY_REGISTERS => self.strip::<V, 4>(lane),
                    2.. => self.strip::<V, 2>(lane),
                    _ => self.strip::<V, 1>(lane),
                };
            }
            for result in 0..if self.chain { self.results.len() } else { 0 } {
                if has_nan(slice::from_raw_parts(self.results[result], self.lanes)) {
                    self.redo_nans(result);
                }
            }
        }
    }
}

impl<T: Real> Multiply<'_, T> {
    /// Gives `C` vectors of lanes all their results, and says how many lanes those are.
    #[inline(always)]
    unsafe fn strip<V: Vector<Element = T>, const C: usize>(&self, lane: usize) -> usize {
        let Self { matrix, steps, vector, results, .. } = *self;
        for first in (0..results.len()).step_by(RESULTS) {
            let factors = starts(first, results.len(), |at| matrix.wrapping_add(at * steps[1]));
            // SAFETY: the caller vouches for the matrix and the registers.
            unsafe {
                let row = |k: usize| vector.get_unchecked(k).add(lane).cast_const();
                let tile =
                    combine::<V, RESULTS, C>((factors, steps[0]), vector.len(), row, V::LANES);
                for r in 0..RESULTS {
                    let result = results[(first + r).min(results.len() - 1)];
                    for c in 0..C {
                        tile[r][c].store(result.add(lane + c * V::LANES));
                    }
                }
            }
        }
        C * V::LANES
    }

    /// The chain rule's product differs only where the plain one is NaN.
    #[inline(always)]
    unsafe fn redo_nans(&self, result: usize) {
        for lane in (0..self.lanes).step_by(CHUNK) {
            // SAFETY: the caller vouches for the matrix and the registers.
            unsafe {
                let sums = &mut *self.results[result].add(lane).cast::<[T; CHUNK]>();
                if !has_nan(sums) {
                    continue;
                }
                let mut chained = [T::ZERO; CHUNK];
                for k in 0..self.vector.len() {
                    let factor = *self.matrix.add(k * self.steps[0] + result * self.steps[1]);
                    add_chained(&mut chained, &*self.vector[k].add(lane).cast(), &[factor; CHUNK]);
                }
                for at in 0..CHUNK {
                    sums[at] = if has_nan(&[sums[at]]) { chained[at] } else { sums[at] };
                }
            }
        }
    }
}

/// Masked lanes often hold NaN, so this path works on vectors too.
#[inline(always)]
fn add_chained<T: Real>(sums: &mut [T; CHUNK], a: &[T; CHUNK], b: &[T; CHUNK]) {
    for lane in 0..CHUNK {
        sums[lane] = sums[lane].add(a[lane].chain(b[lane]));
    }
}

/// Each register has `lanes` elements, and the target a cell for each pair of them.
pub struct AddOuter<'a, T> {
    pub target: &'a Scatterer,
    pub thread: usize,
    pub column: &'a [*mut T],
    pub row: &'a [*mut T],
    pub lanes: usize,
}

impl<T: Real> Tiled<T> for AddOuter<'_, T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(&self) {
        // The extra cells take what the last tile writes beyond its row.
        let mut band = MaybeUninit::<[T; BAND + 3]>::uninit();
        let (band, width) = (band.as_mut_ptr().cast::<T>(), self.row.len());
        let height = BAND / width / 4 * 4;
        for (number, column) in self.column.chunks(height).enumerate() {
            // SAFETY: the band has room for these rows, and the caller vouches for the rest.
            unsafe {
                if V::HAS_MANY_REGISTERS {
                    self.sum::<V, 4>(column, band);
                } else {
                    self.sum::<V, 2>(column, band);
                }
                let sums = slice::from_raw_parts_mut(band, column.len() * width);
                if has_nan(sums) {
                    self.redo_nans(column, sums);
                }
                let start = number * height * width;
                self.target.add_run(self.thread, start..start + sums.len(), band.cast());
            }
        }
    }
}

impl<T: Real> AddOuter<'_, T> {
    /// Writes the rows of the sum that have these factors.
    #[inline(always)]
    unsafe fn sum<V: Vector<Element = T>, const R: usize>(&self, column: &[*mut T], sums: *mut T) {
        let width = self.row.len();
        // From the right, so that what a row's last tile writes into the next row is overwritten.
        for across in (0..width).step_by(4).rev() {
            let four = starts(across, width, |at| self.row[at].cast_const());
            for down in (0..column.len()).step_by(R) {
                let factors = starts(down, column.len(), |at| column[at].cast_const());
                // SAFETY: the caller vouches for the registers and the sums.
                unsafe {
                    let tile = dots::<V, R>(factors, four, self.lanes);
                    for r in 0..R {
                        if down + r < column.len() {
                            sums.add((down + r) * width + across).cast::<[T; 4]>().write(tile[r]);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn redo_nans(&self, column: &[*mut T], sums: &mut [T]) {
        for at in 0..sums.len() {
            if !has_nan(&[sums[at]]) {
                continue;
            }
            // SAFETY: the caller vouches for the registers.
            let lanes = |data| unsafe { slice::from_raw_parts(data, self.lanes) }.as_chunks();
            let (a, b) = (lanes(column[at / self.row.len()]), lanes(self.row[at % self.row.len()]));
            let mut chained = [T::ZERO; CHUNK];
            for chunk in 0..a.0.len() {
                add_chained(&mut chained, &a.0[chunk], &b.0[chunk]);
            }
            let rest = a.1.iter().zip(b.1).map(|(a, b)| a.chain(*b));
            sums[at] = chained.into_iter().chain(rest).fold(T::ZERO, T::add);
        }
    }
}
