//! Cholesky, LU and triangular solves, block by block, so that threads can share one matrix.

use std::ops::Range;

use tuff_dense::{Failure, MatMut, MatRef, Outcome, Reborrow, ReborrowMut};

use super::{Real, Team, copied, row_of, zeros};
use crate::dense::{CHOLESKY_NOISE, Triangle};

/// A multiple of the 48 rows that faer's product keeps in registers.
pub const BLOCK: usize = 144;

/// # Safety
/// `whole` was borrowed from a `MatMut`, and nothing else uses this part of it meanwhile.
unsafe fn part<T>(
    whole: MatRef<'_, T>,
    rows: Range<usize>,
    columns: Range<usize>,
) -> MatMut<'_, T> {
    // SAFETY: passed on from the caller.
    unsafe { whole.get(rows, columns).const_cast() }
}

fn blocks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(BLOCK).map(move |start| start..len.min(start + BLOCK))
}

/// Copies the lower triangle to the upper.
fn mirror<T: Real>(mut square: MatMut<'_, T>) {
    for row in 1..square.nrows() {
        (0..row).for_each(|column| square[(column, row)] = square[(row, column)]);
    }
}

pub fn cholesky<T: Real>(team: Team<'_>, a: MatRef<'_, T>, result: &mut [T]) -> Outcome {
    let (n, mut factor) = (a.nrows(), copied(a, result));
    for block in blocks(n) {
        // faer wants columns in one piece, so it gets the transpose of the diagonal block.
        let mut corner = factor.rb_mut().get_mut(block.clone(), block.clone());
        mirror(corner.rb_mut());
        T::cholesky(corner.rb_mut().transpose_mut())?;
        mirror(corner.transpose_mut());

        let (whole, rest) = (factor.rb(), block.end..n);
        let panel = |rows: Range<usize>| whole.get(rows, block.clone());
        team.share((rest.clone(), BLOCK), rest.len() * BLOCK * BLOCK, &|rows| {
            // SAFETY: these rows are this thread's, and the others read only the diagonal block.
            let own = unsafe { part(whole, rows, block.clone()) };
            T::substitute(panel(block.clone()), false, own.transpose_mut());
        });
        team.share((rest.clone(), BLOCK), rest.len().pow(2) * BLOCK / 2, &|rows| {
            let columns = rest.start..rows.end;
            // SAFETY: these rows are this thread's, and the others read only the panel.
            let own = unsafe { part(whole, rows.clone(), columns.clone()) };
            T::add_product(own, T::of(-1.0), panel(rows), panel(columns).transpose());
        });
    }
    for (k, row) in result.chunks_exact_mut(n).enumerate() {
        let (root, diagonal): (f64, f64) = (row[k].into(), a[(k, k)].into());
        let is_definite = root * root > CHOLESKY_NOISE * T::EPSILON * diagonal;
        is_definite.then_some(()).ok_or(Failure::NoResult)?;
        row[k + 1..].fill(T::of(0.0));
    }
    Ok(())
}

pub fn lu<T: Real>(team: Team<'_>, a: MatRef<'_, T>, result: &mut [T]) -> Outcome {
    let n = a.nrows();
    let (elements, rest) = result.split_at_mut(n * n);
    let (order, pivots) = rest.split_at_mut(n);
    order.iter_mut().enumerate().for_each(|(row, place)| *place = T::of(row as f64));
    copied(a, elements);
    let mut room = zeros::<T>(n * n.min(BLOCK))?;
    for block in blocks(n) {
        let (start, height, width) = (block.start, n - block.start, block.len());
        let mut swaps = [0; BLOCK];
        let mut panel =
            MatMut::from_column_major_slice_mut(&mut room[..height * width], height, width);
        for (row, own) in elements[start * n..].chunks_exact(n).enumerate() {
            own[block.clone()].iter().enumerate().for_each(|(k, &it)| panel[(row, k)] = it);
        }
        factor_panel(panel.rb_mut(), &mut swaps[..width]);
        for (k, &distance) in block.clone().zip(&swaps) {
            let pivot = panel[(k - start, k - start)];
            pivots[k] = if distance > 0 { -pivot } else { pivot };
            order.swap(k, k + distance);
            swap_rows(elements, n, [k, k + distance]);
        }
        for (row, own) in elements[start * n..].chunks_exact_mut(n).enumerate() {
            own[block.clone()].iter_mut().enumerate().for_each(|(k, it)| *it = panel[(row, k)]);
        }

        let factors = MatMut::from_row_major_slice_mut(elements, n, n);
        let (whole, (corner, below)) = (factors.rb(), panel.rb().split_at_row(width));
        team.share((block.end..n, BLOCK), (height - width).pow(2) * width, &|columns| {
            // SAFETY: these columns are this thread's.
            let (mut top, rest) = unsafe { part(whole, start..n, columns) }.split_at_row_mut(width);
            T::substitute(corner, true, top.rb_mut());
            T::add_product(rest, T::of(-1.0), below, top.rb());
        });
    }
    Ok(())
}

fn swap_rows<T>(elements: &mut [T], width: usize, [a, b]: [usize; 2]) {
    if a != b {
        let (before, after) = elements.split_at_mut(a.max(b) * width);
        before[a.min(b) * width..][..width].swap_with_slice(&mut after[..width]);
    }
}

/// Factors a tall, column-major matrix by halves. Row `k` is exchanged with row `k + swaps[k]`.
///
/// Unlike faer's LU it passes over a pivot of 0, so that a singular matrix has factors too.
fn factor_panel<T: Real>(panel: MatMut<'_, T>, swaps: &mut [usize]) {
    if let [swap] = swaps {
        let column = column_of(panel, 0);
        let mut greatest = 0.0;
        for (row, size) in column.iter().map(|&it| f64::abs(it.into())).enumerate() {
            if size > greatest {
                (greatest, *swap) = (size, row);
            }
        }
        column.swap(0, *swap);
        let pivot = if greatest > 0.0 { column[0] } else { T::of(1.0) };
        return column[1..].iter_mut().for_each(|it| *it = *it / pivot);
    }
    let exchange = |mut columns: MatMut<'_, T>, swaps: &[usize]| {
        for number in 0..columns.ncols() {
            let column = column_of(columns.rb_mut(), number);
            swaps.iter().enumerate().for_each(|(k, distance)| column.swap(k, k + distance));
        }
    };
    let half = swaps.len() / 2;
    let ((mut left, mut right), (early, late)) =
        (panel.split_at_col_mut(half), swaps.split_at_mut(half));
    factor_panel(left.rb_mut(), early);
    exchange(right.rb_mut(), early);
    let ((corner, below), (mut top, mut rest)) =
        (left.split_at_row_mut(half), right.split_at_row_mut(half));
    T::substitute(corner.rb(), true, top.rb_mut());
    T::add_product(rest.rb_mut(), T::of(-1.0), below.rb(), top.rb());
    factor_panel(rest, late);
    exchange(below, late);
}

fn column_of<T>(matrix: MatMut<'_, T>, column: usize) -> &mut [T] {
    matrix.col_mut(column).try_as_col_major_mut().expect("it is column-major").as_slice_mut()
}

pub fn substitute<T: Real>(team: Team<'_>, a: MatRef<'_, T>, triangle: Triangle, b: MatMut<'_, T>) {
    let ((n, count), a) = (b.shape(), if triangle.transposed { a.transpose() } else { a });
    // Read from its far corner, an upper triangle is a lower one.
    let (a, b) = match triangle.lower == triangle.transposed {
        true => (a.reverse_rows_and_cols(), b.reverse_rows_mut()),
        false => (a, b),
    };
    let whole = b.rb();
    team.share((0..count, BLOCK), n * n * count / 2, &|columns| {
        // Leading rows of zeros stay as they are, which saves two thirds of the work for an inverse.
        let is_zero = |&row: &usize| columns.clone().all(|k| whole[(row, k)].into() == 0.0);
        let first = (0..n).take_while(is_zero).count();
        // SAFETY: these columns are this thread's.
        let own = unsafe { part(whole, first..n, columns) };
        T::substitute(a.get(first.., first..), triangle.unit, own);
    });
}

pub fn solve_lu<T: Real>(
    team: Team<'_>,
    factors: MatRef<'_, T>,
    transposed: bool,
    b: MatRef<'_, T>,
    result: &mut [T],
) -> Outcome {
    let (n, count) = b.shape();
    let mut order = zeros::<usize>(n)?;
    for (place, &number) in order.iter_mut().zip(row_of(factors, n)) {
        *place = (Into::<f64>::into(number) as usize).min(n - 1);
    }
    for (row, own) in result.chunks_exact_mut(count).enumerate() {
        own.copy_from_slice(row_of(b, if transposed { row } else { order[row] }));
    }
    for triangle in Triangle::of_lu(transposed) {
        let x = MatMut::from_row_major_slice_mut(result, n, count);
        substitute(team, factors.subrows(0, n), triangle, x);
    }
    for row in (0..n).filter(|_| transposed) {
        // Each exchange puts one row in its place.
        while order[order[row]] != order[row] {
            let place = order[row];
            swap_rows(result, count, [row, place]);
            order.swap(row, place);
        }
    }
    Ok(())
}

pub fn upper_product<T: Real>(
    team: Team<'_>,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    result: &mut [T],
) {
    let n = a.nrows();
    result.fill(T::of(0.0));
    let product = MatMut::from_row_major_slice_mut(result, n, n);
    let whole = product.rb();
    team.share((0..n, BLOCK), n * n * n / 6, &|columns| {
        let (rows, depth) = (0..columns.end, columns.start..n);
        // SAFETY: these columns are this thread's.
        let own = unsafe { part(whole, rows.clone(), columns.clone()) };
        T::add_product(
            own,
            T::of(1.0),
            a.get(depth.clone(), rows).transpose(),
            b.get(depth, columns),
        );
    });
}
