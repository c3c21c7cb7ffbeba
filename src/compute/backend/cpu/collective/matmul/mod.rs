//! A tiled matrix product for every number type.
//!
//! A panel of the right operand is packed so that it stays in the first-level cache, and a few rows
//! of the left pass over it with their sums in registers. A product with a short side takes the
//! routines of `thin`, and a convolution those of `windows`.

mod division;
mod thin;
pub mod windows;

use std::ops::Range;

use self::division::{Division, SHORTEST_PART, Share};
use super::super::isa::{Isa, Level, Routine, prefetch_beyond};
use super::super::launch::Resources;
use super::super::routines::Operation;
use super::super::tiles;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::math::scalar::Number;
use crate::op::Binary;

/// Rows whose sums are in registers at once.
const TILE_ROWS: usize = 6;
const PANEL_DEPTH: usize = 64;
const PANEL_BYTES: usize = PANEL_DEPTH * 256;
const BAND_ROWS: usize = 8 * TILE_ROWS;
const TASK_COLUMNS: usize = 64;
/// A part of a thin product has at least this many elements of the large operand.
const SMALLEST_THIN_PART: usize = 1 << 17;

pub struct Shape {
    pub batch: usize,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub transposed: [bool; 2],
}

type ForIsa<Work> = fn(Isa) -> Routine<Work>;

pub trait Factor: Number {
    /// Gives the routine for thin products, if the type has one.
    const THIN: Option<ForIsa<Task<Self>>>;
    /// Likewise for convolutions.
    const WINDOWED: Option<ForIsa<windows::Task<Self>>>;

    /// `self * b + c`, rounded once.
    fn fused(self, b: Self, c: Self) -> Self;
}

macro_rules! factors {
    (|$a:ident, $b:ident, $c:ident| $body:expr; $tiled:expr; $($host:ty)*) => {$(
        impl Factor for $host {
            const THIN: Option<ForIsa<Task<Self>>> = $tiled;
            const WINDOWED: Option<ForIsa<windows::Task<Self>>> = $tiled;

            #[inline(always)]
            fn fused(self, $b: Self, $c: Self) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}

factors!(|a, b, c| a.mul_add(b, c); Some(tiles::routine::<Self, _>); f32 f64);
factors!(|a, b, c| a.wrapping_mul(b).wrapping_add(c); None; i32 u32 i64 u64);

#[derive(Clone, Copy)]
struct Matrix<T> {
    data: *const T,
    row_step: usize,
    column_step: usize,
}

impl<T: Copy> Matrix<T> {
    fn new(all: &[T], which: usize, (rows, columns): (usize, usize), transposed: bool) -> Self {
        let (row_step, column_step) = if transposed { (1, rows) } else { (columns, 1) };
        Self { data: all[which * rows * columns..].as_ptr(), row_step, column_step }
    }

    fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }

    #[inline(always)]
    fn at(self, row: usize, column: usize) -> *const T {
        self.data.wrapping_add(row * self.row_step + column * self.column_step)
    }
}

pub struct Task<T> {
    left: Matrix<T>,
    right: Matrix<T>,
    product: Matrix<T>,
    rows: Range<usize>,
    depth: Range<usize>,
    columns: Range<usize>,
    chain: bool,
}

/// # Safety
/// The operands and the output have the shape's sizes, and nothing else uses the output.
pub unsafe fn multiply<T: Factor>(
    resources: &Resources,
    isa: Isa,
    shape: Shape,
    chain: bool,
    [left, right]: [&[T]; 2],
    output: *mut T,
) -> Result<()> {
    let Shape { batch, rows, depth, columns, transposed } = shape;
    let thin = T::THIN.zip(thin::choose(&shape));
    // Tasks divide a result of this height and width, which may be the product's transpose.
    let is_turned = thin.is_some_and(|(_, is_turned)| is_turned);
    let (height, width) = if is_turned { (columns, rows) } else { (rows, columns) };
    let (routine, strip_width, shortest_part, steps) = match thin {
        Some((routine, _)) => {
            let shortest = SMALLEST_THIN_PART / width.clamp(16, thin::TASK_COLUMNS);
            // Loading an element takes as long as a few products with it.
            (routine(isa), thin::TASK_COLUMNS, shortest.max(SHORTEST_PART), height.max(4))
        }
        None => (routine::<T>(isa, columns), TASK_COLUMNS, SHORTEST_PART, height),
    };
    let division = Division { batch, height, width, depth, strip_width, shortest_part, steps };
    let run = |share: Share<T>| {
        let left = Matrix::new(left, share.pair, (rows, depth), transposed[0]);
        let right = Matrix::new(right, share.pair, (depth, columns), transposed[1]);
        let product = Matrix { data: share.product, row_step: columns, column_step: 1 };
        let [left, right, product] = match is_turned {
            true => [right, left, product].map(Matrix::transposed),
            false => [left, right, product],
        };
        let Share { rows, depth, columns, .. } = share;
        let chain = chain && T::DTYPE.is_float();
        // SAFETY: the ranges are within the matrices, and no other task has these results.
        unsafe { routine(&Task { left, right, product, rows, depth, columns, chain }) };
    };
    // SAFETY: the caller vouches for the output, and a task writes all its results.
    unsafe { division.run(resources, isa, output, &run) }
}

/// A tile is as wide as the registers allow, unless the product is narrower.
fn routine<T: Factor>(isa: Isa, columns: usize) -> Routine<Task<T>> {
    macro_rules! tiles {
        ($width:literal, $fused:expr) => {
            isa.routine(
                #[inline(always)]
                // SAFETY: whoever calls a routine vouches for the task.
                |task: &Task<T>| unsafe { task.run_packed::<$width, { $fused }>() },
            )
        };
    }
    match (isa.level(), size_of::<T>()) {
        (Level::Avx512, 4) if columns > 32 => tiles!(64, true),
        (Level::Avx512, 8) if (17..=24).contains(&columns) => tiles!(24, true),
        (Level::Avx512, _) if columns > 16 => tiles!(32, true),
        (Level::Avx512, _) | (Level::Avx2, 4) => tiles!(16, true),
        (Level::Avx2, _) => tiles!(8, true),
        (Level::Baseline, _) => tiles!(8, cfg!(target_arch = "aarch64")),
    }
}

#[repr(align(64))]
struct Panel(std::mem::MaybeUninit<[u8; PANEL_BYTES]>);

impl<T: Factor> Task<T> {
    #[inline(always)]
    unsafe fn run_packed<const WIDTH: usize, const FUSED: bool>(&self) {
        let mut panel = Panel(std::mem::MaybeUninit::uninit());
        let panel = panel.0.as_mut_ptr().cast::<[T; WIDTH]>();
        let mut band = std::mem::MaybeUninit::<[[T; BAND_ROWS]; PANEL_DEPTH]>::uninit();
        for column in self.columns.clone().step_by(WIDTH) {
            let columns = column..self.columns.end.min(column + WIDTH);
            for start in self.depth.clone().step_by(PANEL_DEPTH) {
                let depth = start..self.depth.end.min(start + PANEL_DEPTH);
                // SAFETY: the ranges are the task's, and the panel holds the widest tile's rows.
                unsafe {
                    self.pack(panel, &depth, &columns);
                    let panel = std::slice::from_raw_parts(panel, depth.len());
                    for first in self.rows.clone().step_by(BAND_ROWS) {
                        let rows = first..self.rows.end.min(first + BAND_ROWS);
                        let band = self.band(band.as_mut_ptr(), &rows, &depth);
                        for row in rows.step_by(TILE_ROWS) {
                            let left = Matrix { data: band.at(row - first, 0), ..band };
                            self.tile::<WIDTH, FUSED>(panel, left, row, &depth, &columns);
                        }
                    }
                }
            }
        }
    }

    /// Part of the left operand. A long transposed one is copied, since its columns may all fall
    /// in one cache set.
    #[inline(always)]
    unsafe fn band(
        &self,
        copy: *mut [[T; BAND_ROWS]; PANEL_DEPTH],
        rows: &Range<usize>,
        depth: &Range<usize>,
    ) -> Matrix<T> {
        let band = Matrix { data: self.left.at(rows.start, depth.start), ..self.left };
        if band.column_step <= 2 * BAND_ROWS || rows.len() < BAND_ROWS {
            return band;
        }
        // SAFETY: the caller vouches for the ranges, and the band's columns are consecutive.
        (0..depth.len()).for_each(|k| unsafe { (*copy)[k] = *band.at(0, k).cast() });
        Matrix { data: copy.cast(), row_step: 1, column_step: BAND_ROWS }
    }

    #[inline(always)]
    unsafe fn pack<const WIDTH: usize>(
        &self,
        panel: *mut [T; WIDTH],
        depth: &Range<usize>,
        columns: &Range<usize>,
    ) {
        // SAFETY: the caller vouches for the ranges and the panel.
        unsafe {
            if self.right.column_step == 1 && columns.len() == WIDTH {
                for (packed, k) in depth.clone().enumerate() {
                    panel.add(packed).write(*self.right.at(k, columns.start).cast());
                }
                return;
            }
            if columns.len() < WIDTH {
                panel.write_bytes(0, depth.len());
            }
            let first = self.right.at(depth.start, columns.start);
            let right = Matrix { data: first, ..self.right };
            pack_columns(right, depth.len(), columns.len(), panel.cast(), WIDTH);
        }
    }

    #[inline(always)]
    unsafe fn tile<const WIDTH: usize, const FUSED: bool>(
        &self,
        panel: &[[T; WIDTH]],
        left: Matrix<T>,
        first_row: usize,
        depth: &Range<usize>,
        columns: &Range<usize>,
    ) {
        // Rows beyond the end repeat the last, and are not stored.
        let starts: [_; TILE_ROWS] =
            std::array::from_fn(|row| left.at(row.min(self.rows.end - 1 - first_row), 0));
        // With short rows, a tile takes less time than fetching its part of the left and the result.
        if (left.row_step, left.column_step) == (depth.len(), 1) && self.product.row_step <= WIDTH {
            let bytes = |row_step: usize| TILE_ROWS * row_step * size_of::<T>();
            prefetch_beyond(starts[0].cast(), bytes(left.row_step));
            prefetch_beyond(self.product.at(first_row, 0).cast(), bytes(self.product.row_step));
        }
        let mut sums = [[T::from_word(0); WIDTH]; TILE_ROWS];
        for (k, right) in panel.iter().enumerate() {
            macro_rules! rows {
                ($($row:literal)*) => {$(
                    // SAFETY: the caller vouches for the rows and the depth.
                    let a = unsafe { *starts[$row].add(k * left.column_step) };
                    for lane in 0..WIDTH {
                        let (b, sum) = (right[lane], sums[$row][lane]);
                        sums[$row][lane] = if FUSED { a.fused(b, sum) } else { a.mul(b).add(sum) };
                    }
                )*};
            }
            rows!(0 1 2 3 4 5);
        }
        let mut sums = std::hint::black_box(sums);
        let is_nan = |sum: &T| sum.partial_cmp(sum).is_none();
        let poisoned =
            self.chain && sums.as_flattened().iter().fold(false, |any, it| any | is_nan(it));
        for (row, sums) in (first_row..self.rows.end).zip(&mut sums) {
            // SAFETY: the caller vouches for the ranges, and these results are this task's.
            unsafe {
                if poisoned {
                    for (column, sum) in columns.clone().zip(&mut *sums).filter(|it| is_nan(it.1)) {
                        *sum = self.chained(row, column, depth.clone());
                    }
                }
                let product = self.product.at(row, columns.start).cast_mut();
                let product = std::slice::from_raw_parts_mut(product, columns.len());
                match (depth.start == self.depth.start, product.first_chunk_mut::<WIDTH>()) {
                    (true, Some(product)) => *product = *sums,
                    (true, None) => product.copy_from_slice(&sums[..columns.len()]),
                    (false, Some(product)) => {
                        *product = std::array::from_fn(|lane| product[lane].add(sums[lane]));
                    }
                    (false, None) => {
                        product.iter_mut().zip(sums).for_each(|(it, sum)| *it = it.add(*sum))
                    }
                }
            }
        }
    }

    /// The chain rule's product differs only where the plain one is NaN, so only those are redone.
    #[cold]
    unsafe fn chained(&self, row: usize, column: usize, depth: Range<usize>) -> T {
        // SAFETY: the caller vouches for the row, the column and the depth.
        sum_of_chained(depth.map(|k| unsafe { [*self.left.at(row, k), *self.right.at(k, column)] }))
    }
}

fn sum_of_chained<T: Factor>(terms: impl Iterator<Item = [T; 2]>) -> T {
    let chain = Operation::Binary(Binary::Chain, T::DTYPE);
    terms.fold(T::from_word(0), |sum, factors| {
        let [a, b] = factors.map(|factor| Into::<Scalar>::into(factor).bits);
        sum.add(T::from_word(chain.fold([a, b, 0])))
    })
}

/// Copies the corner of a matrix to rows of `width`. It reads four columns together, which suits a
/// transposed matrix and keeps to a few cache lines however far apart the columns are.
#[inline(never)]
unsafe fn pack_columns<T: Copy>(
    from: Matrix<T>,
    rows: usize,
    columns: usize,
    to: *mut T,
    width: usize,
) {
    // SAFETY: the caller vouches for both.
    unsafe {
        for column in (0..columns - columns % 4).step_by(4) {
            for row in 0..rows {
                let four = [0, 1, 2, 3].map(|next| *from.at(row, column + next));
                to.add(row * width + column).cast::<[T; 4]>().write(four);
            }
        }
        for column in columns - columns % 4..columns {
            (0..rows).for_each(|row| to.add(row * width + column).write(*from.at(row, column)));
        }
    }
}
