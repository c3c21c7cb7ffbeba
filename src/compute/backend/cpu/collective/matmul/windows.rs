//! Convolutions: products whose left matrix is the windows of an input, read where they lie.
//!
//! `product[i][j] = Σₖ input[place of row i + place of step k] × right[k][j]`. A vector holds
//! neighbouring columns or, for a single filter, rows that are neighbours in the input.

#![allow(clippy::needless_range_loop)]

use std::mem::MaybeUninit;
use std::ops::Range;

use super::super::super::isa::Isa;
use super::super::super::launch::Resources;
use super::super::super::tiles::{Real, Tiled, Vector, has_nan, starts};
use super::division::{Division, SHORTEST_PART, Share, TASK_ROWS};
use super::{Factor, TASK_COLUMNS, sum_of_chained};
use crate::error::Result;
use crate::ir::windows::Places;

/// The most steps along the depth that pass over a task's rows at once, within the first-level cache.
const PANEL_DEPTH: usize = 192;

/// One panel of a task. Its lists of places, and its matrices, start at its first row and step.
pub struct Task<T> {
    input: *const T,
    rows: *const [usize],
    steps: *const [usize],
    right: *const T,
    product: *mut T,
    /// The length of a row of `right`, and of `product`.
    pitch: usize,
    columns: Range<usize>,
    /// Whether the product holds nothing yet.
    is_first: bool,
    chain: bool,
}

/// # Safety
/// The operands and the output hold `batch` of what the places and `columns` say, and nothing else uses
/// the output.
pub unsafe fn convolve<T: Factor>(
    (resources, isa): (&Resources, Isa),
    (batch, [rows, steps], columns): (usize, [Places; 2], usize),
    chain: bool,
    [input, right]: [&[T]; 2],
    output: *mut T,
) -> Result<()> {
    let (height, depth, routine) = (rows.count(), steps.count(), T::WINDOWED.map(|it| it(isa)));
    let run = |share: Share<T>| {
        let mut row_places = [MaybeUninit::uninit(); TASK_ROWS];
        let mut step_places = [MaybeUninit::uninit(); PANEL_DEPTH];
        let row_places = list(&rows, share.rows.clone(), &mut row_places);
        let panel = share.depth.len().div_ceil(share.depth.len().div_ceil(PANEL_DEPTH));
        for start in share.depth.clone().step_by(panel) {
            let task = Task {
                input: input[share.pair * (input.len() / batch)..].as_ptr(),
                rows: row_places,
                steps: list(&steps, start..share.depth.end.min(start + panel), &mut step_places),
                right: right[(share.pair * depth + start) * columns..].as_ptr(),
                product: share.product.wrapping_add(share.rows.start * columns),
                pitch: columns,
                columns: share.columns.clone(),
                is_first: start == share.depth.start,
                chain: chain && T::DTYPE.is_float(),
            };
            // SAFETY: every window lies in the input, and no other task has these results.
            unsafe { routine.map_or_else(|| task.run_plainly(), |routine| routine(&task)) };
        }
    };
    let division = Division {
        batch,
        height,
        width: columns,
        depth,
        strip_width: TASK_COLUMNS,
        shortest_part: SHORTEST_PART,
        steps: if columns == 1 { height.div_ceil(4) } else { height },
    };
    // SAFETY: the caller vouches for the output, and a task writes all its results.
    unsafe { division.run(resources, isa, output, &run) }
}

/// The places with these numbers, written into `room`.
fn list<'a>(
    places: &Places,
    numbers: Range<usize>,
    room: &'a mut [MaybeUninit<usize>],
) -> &'a [usize] {
    let room = &mut room[..numbers.len()];
    let inner = (0..4).rfind(|&axis| places.sizes[axis] > 1).unwrap_or(3);
    let (mut number, mut rest) = (numbers.start, &mut *room);
    while !rest.is_empty() {
        let (mut place, mut outer) = (0, number);
        for axis in (0..=inner).rev() {
            place += outer % places.sizes[axis] * places.strides[axis];
            outer /= places.sizes[axis];
        }
        let run;
        (run, rest) =
            rest.split_at_mut(rest.len().min(places.sizes[inner] - number % places.sizes[inner]));
        for (next, entry) in run.iter_mut().enumerate() {
            entry.write(place + next * places.strides[inner]);
        }
        number += run.len();
    }
    // SAFETY: the runs have covered it.
    unsafe { std::slice::from_raw_parts(room.as_ptr().cast(), room.len()) }
}

impl<T: Factor> Task<T> {
    /// The factors of one result.
    unsafe fn terms(&self, row: usize, column: usize) -> impl Iterator<Item = [T; 2]> {
        // SAFETY: the caller vouches for the task, the row and the column.
        unsafe {
            let start = self.input.add((*self.rows)[row]);
            let steps = (*self.steps).iter().enumerate();
            steps
                .map(move |(k, &step)| [*start.add(step), *self.right.add(k * self.pitch + column)])
        }
    }

    #[inline(always)]
    unsafe fn deliver(&self, row: usize, column: usize, sum: T) {
        // SAFETY: the caller vouches for the row and the column.
        let result = unsafe { &mut *self.product.add(row * self.pitch + column) };
        *result = if self.is_first { sum } else { result.add(sum) };
    }

    /// For integers, which have no vectors here.
    unsafe fn run_plainly(&self) {
        for row in 0..self.rows.len() {
            for column in self.columns.clone() {
                // SAFETY: the row and the column are the task's.
                unsafe {
                    let terms = self.terms(row, column);
                    self.deliver(
                        row,
                        column,
                        terms.fold(T::from_word(0), |sum, [a, b]| a.fused(b, sum)),
                    );
                }
            }
        }
    }
}

impl<T: Factor + Real> Tiled<T> for Task<T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(&self) {
        // SAFETY: the caller vouches for the task, and each tile keeps to its columns.
        unsafe {
            if self.pitch == 1 {
                return self.along_rows::<V>();
            }
            let mut column = self.columns.start;
            while column < self.columns.end {
                column += match (self.columns.end - column) / V::LANES {
                    4.. if V::HAS_MANY_REGISTERS => self.along_columns::<V, 6, 4>(column),
                    2.. => self.along_columns::<V, 6, 2>(column),
                    _ => self.along_columns::<V, 8, 1>(column),
                };
            }
        }
    }
}

impl<T: Factor + Real> Task<T> {
    /// Computes `C` vectors of columns, from `column` on, for `R` rows at a time. Returns the number
    /// of columns.
    #[inline(always)]
    unsafe fn along_columns<V: Vector<Element = T>, const R: usize, const C: usize>(
        &self,
        column: usize,
    ) -> usize {
        let (zero, count) = (V::splat(T::ZERO), (self.columns.end - column).min(V::LANES));
        // SAFETY: the caller vouches for the task and for the columns.
        unsafe {
            let (rows, steps) = (&*self.rows, &*self.steps);
            for first in (0..rows.len()).step_by(R) {
                let windows: [_; R] = starts(first, rows.len(), |row| self.input.add(rows[row]));
                let (mut sums, mut right) = ([[zero; C]; R], self.right.add(column));
                for &step in steps {
                    let mut terms = [zero; C];
                    for c in 0..C {
                        let from = right.add(c * V::LANES);
                        terms[c] = if C == 1 { V::load_first(from, count) } else { V::load(from) };
                    }
                    for r in 0..R {
                        let factor = V::splat(*windows[r].add(step));
                        for c in 0..C {
                            sums[r][c] = factor.mul_add(terms[c], sums[r][c]);
                        }
                    }
                    right = right.wrapping_add(self.pitch);
                }
                let sums = std::hint::black_box(sums);
                for r in 0..R.min(rows.len() - first) {
                    for c in 0..C {
                        self.deliver_vector(sums[r][c], (first + r, column + c * V::LANES), count);
                    }
                }
            }
        }
        C * count
    }

    /// For a single filter: a vector holds a run of rows whose windows are neighbours.
    #[inline(always)]
    unsafe fn along_rows<V: Vector<Element = T>>(&self) {
        // SAFETY: the caller vouches for the task, and each run is made of its rows.
        unsafe {
            let (rows, steps, mut next) = (&*self.rows, &*self.steps, 0);
            while next < rows.len() {
                // Runs beyond the end repeat the last, and are not delivered.
                let (mut runs, mut run_count) = ([(next, 1); 4], 0);
                while run_count < 4 && next < rows.len() {
                    let mut count = V::LANES.min(rows.len() - next);
                    while !are_neighbours(&rows[next..next + count]) {
                        count /= 2;
                    }
                    runs[run_count] = (next, count);
                    (next, run_count) = (next + count, run_count + 1);
                }
                let windows: [_; 4] = starts(0, 4, |run| self.input.add(rows[runs[run].0]));
                let mut sums = [V::splat(T::ZERO); 4];
                for k in 0..steps.len() {
                    let factor = V::splat(*self.right.add(k));
                    for run in 0..4 {
                        let terms = V::load_first(windows[run].add(steps[k]), runs[run].1);
                        sums[run] = factor.mul_add(terms, sums[run]);
                    }
                }
                let sums = std::hint::black_box(sums);
                for run in 0..run_count {
                    self.deliver_vector(sums[run], (runs[run].0, 0), runs[run].1);
                }
            }
        }
    }

    /// Adds `count` sums to the product, where they lie side by side from this row and column on.
    #[inline(always)]
    unsafe fn deliver_vector<V: Vector<Element = T>>(
        &self,
        sums: V,
        (row, column): (usize, usize),
        count: usize,
    ) {
        // SAFETY: a vector is its lanes, and the caller vouches for `count` results.
        unsafe {
            let lanes = std::slice::from_raw_parts((&raw const sums).cast::<T>(), V::LANES);
            let to = self.product.add(row * self.pitch + column);
            if self.chain && has_nan(lanes) {
                self.deliver_chained((row, column), count);
            } else if count == V::LANES {
                (if self.is_first { sums } else { V::load(to).add(sums) }).store(to);
            } else {
                for lane in 0..count {
                    self.deliver(row, column + lane, lanes[lane]);
                }
            }
        }
    }

    /// The chain rule's product differs only where the plain one is NaN, so only then is it computed.
    #[cold]
    unsafe fn deliver_chained(&self, (row, column): (usize, usize), count: usize) {
        for lane in 0..count {
            let (row, column) =
                if self.pitch == 1 { (row + lane, 0) } else { (row, column + lane) };
            // SAFETY: the caller vouches for these results.
            unsafe { self.deliver(row, column, sum_of_chained(self.terms(row, column))) };
        }
    }
}

/// Whether each place follows the one before it. Places only rise, so the ends tell.
#[inline(always)]
fn are_neighbours(places: &[usize]) -> bool {
    places[places.len() - 1] - places[0] == places.len() - 1
}
