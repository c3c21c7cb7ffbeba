//! Products of floats with a short side, such as a matrix times a vector.
//!
//! Packing the large operand would take longer than such a product, so it is read where it lies. A
//! product with few columns runs as its transpose, `(AB)ᵀ = BᵀAᵀ`, so the large operand is always
//! the right one.

#![allow(clippy::needless_range_loop)]

use std::mem::MaybeUninit;

use super::super::super::tiles::{Real, Tiled, Vector, combine, dots, has_nan, starts};
use super::{Factor, Matrix, Shape, Task};

/// The longest side that counts as short.
const FEW: usize = 16;
pub const TASK_COLUMNS: usize = 256;
/// The right operand's rows that are read side by side, which the processor's prefetcher can follow.
const PANEL_ROWS: usize = 32;
/// The elements of the left operand that dot products take at once, within the first-level cache.
const PANEL_ELEMENTS: usize = 2048;

/// Whether the product is thin and, if so, whether it runs as its transpose.
pub fn choose(&Shape { rows, depth, columns, transposed, .. }: &Shape) -> Option<bool> {
    if columns < rows && columns <= FEW {
        // A dot product ends with a sum across a vector, which only a long one repays.
        let are_long = columns == 1 || (columns <= FEW / 2 && depth >= 8 * columns);
        if transposed[0] || are_long {
            return Some(true);
        }
    }
    (rows <= FEW && (rows <= depth || !transposed[1])).then_some(false)
}

/// A task's results so far, from its first column on. It has all the product's rows.
#[repr(align(64))]
struct Sums<T>([[T; TASK_COLUMNS]; FEW]);

impl<T: Factor + Real> Tiled<T> for Task<T> {
    #[inline(always)]
    unsafe fn run<V: Vector<Element = T>>(&self) {
        let mut sums = MaybeUninit::<Sums<T>>::uninit();
        let sums = sums.as_mut_ptr().cast::<T>();
        // SAFETY: a thin task has no more rows and columns than `Sums`.
        unsafe {
            if self.right.row_step == 1 {
                self.by_dots::<V>(sums);
            } else {
                self.by_combining::<V>(sums);
            }
            self.deliver(sums);
        }
    }
}

/// A part of a task, with its ranges moved to start at 0.
struct Panel<T> {
    left: Matrix<T>,
    right: Matrix<T>,
    rows: usize,
    depth: usize,
    columns: usize,
    sums: *mut T,
    /// It sets the sums, where later panels add to them.
    is_first: bool,
}

impl<T: Factor + Real> Task<T> {
    #[inline(always)]
    fn panel(&self, start: usize, depth: usize, sums: *mut T) -> Panel<T> {
        Panel {
            left: Matrix { data: self.left.at(0, start), ..self.left },
            right: Matrix { data: self.right.at(start, self.columns.start), ..self.right },
            rows: self.rows.len(),
            depth: depth.min(self.depth.end - start),
            columns: self.columns.len(),
            sums,
            is_first: start == self.depth.start,
        }
    }

    /// Each row of the right operand is consecutive.
    #[inline(always)]
    unsafe fn by_combining<V: Vector<Element = T>>(&self, sums: *mut T) {
        for start in self.depth.clone().step_by(PANEL_ROWS) {
            let panel = self.panel(start, PANEL_ROWS, sums);
            // SAFETY: the panel is within the task.
            unsafe {
                match panel.rows {
                    1 => panel.combine_rows::<V, 1, 4>(),
                    _ if V::HAS_MANY_REGISTERS => panel.combine_rows::<V, 4, 4>(),
                    _ => panel.combine_rows::<V, 4, 2>(),
                }
            }
        }
    }

    /// Each column of the right operand is consecutive.
    #[inline(always)]
    unsafe fn by_dots<V: Vector<Element = T>>(&self, sums: *mut T) {
        let mut copy = MaybeUninit::<[T; PANEL_ELEMENTS]>::uninit();
        let copy = copy.as_mut_ptr().cast::<T>();
        let depth = PANEL_ELEMENTS / self.rows.len().next_power_of_two();
        for start in self.depth.clone().step_by(depth) {
            let mut panel = self.panel(start, depth, sums);
            // SAFETY: the panel is within the task, and its left operand fits the copy.
            unsafe {
                if panel.left.column_step != 1 {
                    for row in 0..panel.rows {
                        for k in 0..panel.depth {
                            copy.add(row * depth + k).write(*panel.left.at(row, k));
                        }
                    }
                    panel.left = Matrix { data: copy, row_step: depth, column_step: 1 };
                }
                match panel.rows {
                    1 => panel.dot_rows::<V, 1>(),
                    3.. if V::HAS_MANY_REGISTERS => panel.dot_rows::<V, 4>(),
                    _ => panel.dot_rows::<V, 2>(),
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn deliver(&self, sums: *mut T) {
        for row in self.rows.clone() {
            // SAFETY: the sums have been written, and these results are this task's.
            unsafe {
                let sums = sums.add(row * TASK_COLUMNS);
                let sums = std::slice::from_raw_parts_mut(sums, self.columns.len());
                if self.chain && has_nan(sums) {
                    let columns = self.columns.clone().zip(&mut *sums);
                    for (column, sum) in columns.filter(|it| has_nan(&[*it.1])) {
                        *sum = self.chained(row, column, self.depth.clone());
                    }
                }
                let product = self.product.at(row, self.columns.start).cast_mut();
                match self.product.column_step {
                    1 => product.copy_from_nonoverlapping(sums.as_ptr(), sums.len()),
                    step => (0..sums.len()).for_each(|at| product.add(at * step).write(sums[at])),
                }
            }
        }
    }
}

/// A tile at the edge also writes sums beyond the panel's rows and columns. `Sums` has room for
/// those, since each of its sides is a whole number of tiles.
impl<T: Real> Panel<T> {
    #[inline(always)]
    unsafe fn combine_rows<V: Vector<Element = T>, const R: usize, const C: usize>(&self) {
        let mut column = 0;
        // SAFETY: the caller vouches for the panel.
        unsafe {
            while column + C * V::LANES <= self.columns {
                self.combine_tiles::<V, R, C>(column);
                column += C * V::LANES;
            }
            while column < self.columns {
                self.combine_tiles::<V, R, 1>(column);
                column += V::LANES;
            }
        }
    }

    #[inline(always)]
    unsafe fn combine_tiles<V: Vector<Element = T>, const R: usize, const C: usize>(
        &self,
        column: usize,
    ) {
        let Self { left, right, rows, depth, .. } = *self;
        let count = V::LANES.min(self.columns - column);
        for row in (0..rows).step_by(R) {
            let factors = (starts(row, rows, |row| left.at(row, 0)), left.column_step);
            // SAFETY: the caller vouches for the panel and the columns.
            unsafe {
                let tile = combine::<V, R, C>(factors, depth, |k| right.at(k, column), count);
                for r in 0..R {
                    for c in 0..C {
                        let sums = self.sums.add((row + r) * TASK_COLUMNS + column + c * V::LANES);
                        let part = tile[r][c];
                        if self.is_first { part } else { V::load(sums).add(part) }.store(sums);
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn dot_rows<V: Vector<Element = T>, const R: usize>(&self) {
        let Self { left, right, rows, depth, columns, .. } = *self;
        for column in (0..columns).step_by(4) {
            let four = starts(column, columns, |column| right.at(0, column));
            for row in (0..rows).step_by(R) {
                // SAFETY: the caller vouches for the panel.
                unsafe {
                    let tile = dots::<V, R>(starts(row, rows, |row| left.at(row, 0)), four, depth);
                    for r in 0..R {
                        let sums = self.sums.add((row + r) * TASK_COLUMNS + column).cast();
                        let mut part: [T; 4] = tile[r];
                        if !self.is_first {
                            let before: [T; 4] = *sums;
                            (0..4).for_each(|c| part[c] = before[c].add(part[c]));
                        }
                        *sums = part;
                    }
                }
            }
        }
    }
}
