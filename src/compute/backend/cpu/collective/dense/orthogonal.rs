//! QR, symmetric eigenvalues and singular values. Each is computed in f64, whatever the type.

use tuff_dense::{Blocks, Failure, MatMut, MatRef, Outcome, REFLECTIONS};

use super::{Real, zeros};

type Found<T> = Result<T, Failure>;

/// Column-major, as faer prefers.
struct Matrix {
    elements: Vec<f64>,
    rows: usize,
    columns: usize,
}

impl Matrix {
    fn zeros(rows: usize, columns: usize) -> Found<Self> {
        Ok(Self { elements: zeros(rows * columns)?, rows, columns })
    }

    /// The elements of `a` for whose row and column `keeps` holds, and zeros.
    fn part_of<T: Real>(a: MatRef<'_, T>, keeps: fn(usize, usize) -> bool) -> Found<Self> {
        let mut copy = Self::zeros(a.nrows(), a.ncols())?;
        for (column, own) in copy.elements.chunks_exact_mut(a.nrows()).enumerate() {
            for (row, element) in own.iter_mut().enumerate().filter(|it| keeps(it.0, column)) {
                *element = a[(row, column)].into();
            }
        }
        Ok(copy)
    }

    /// Divides by a power of two that keeps the squares in range, and gives that power.
    fn normalise(&mut self) -> Found<f64> {
        const EXPONENT: u64 = f64::INFINITY.to_bits();
        let exponent = self.elements.iter().map(|it| it.to_bits() & EXPONENT).max().unwrap_or(0);
        let power = f64::from_bits(exponent).max(f64::MIN_POSITIVE);
        self.elements.iter_mut().for_each(|it| *it /= power);
        power.is_finite().then_some(power).ok_or(Failure::NoResult)
    }

    fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.elements, self.rows, self.columns)
    }

    fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.elements, self.rows, self.columns)
    }

    /// So many columns of Q, and the rows of R that are not all zero.
    fn into_qr(mut self, columns: usize) -> Found<[Self; 2]> {
        let size = self.rows.min(self.columns);
        let mut q = Self::zeros(self.rows, columns)?;
        let mut factors = Self::zeros(size.min(REFLECTIONS), size)?;
        tuff_dense::qr(self.view_mut(), q.view_mut(), factors.view_mut())?;
        Ok([q, Self::part_of(self.view().subrows(0, size), |row, column| row <= column)?])
    }
}

/// Writes the matrices one after another, by rows, each times its factor.
fn pack<T: Real>(parts: &[(&Matrix, f64)], mut result: &mut [T]) -> Outcome {
    for &(Matrix { elements, rows, columns }, factor) in parts {
        let own = result.split_off_mut(..elements.len()).expect("the result has room");
        for (row, own) in own.chunks_exact_mut(*columns).enumerate() {
            let sources = elements[row..].iter().step_by(*rows);
            own.iter_mut().zip(sources).for_each(|(it, source)| *it = T::of(source * factor));
        }
    }
    Ok(())
}

pub fn qr<T: Real>(a: MatRef<'_, T>, full: bool, result: &mut [T]) -> Outcome {
    let mut a = Matrix::part_of(a, |_, _| true)?;
    let scale = a.normalise()?;
    let columns = if full { a.rows } else { a.rows.min(a.columns) };
    let [q, r] = a.into_qr(columns)?;
    pack(&[(&q, 1.0), (&r, scale)], result)
}

pub fn eigh<T: Real>(a: MatRef<'_, T>, has_vectors: bool, result: &mut [T]) -> Outcome {
    let (n, mut a) = (a.nrows(), Matrix::part_of(a, |row, column| row >= column)?);
    let (scale, mut values) = (a.normalise()?, Matrix::zeros(1, n)?);
    let mut vectors = Matrix::zeros(if has_vectors { n } else { 0 }, n)?;
    tuff_dense::eigh(a.view(), &mut values.elements, has_vectors.then(|| vectors.view_mut()))?;
    pack(&[(&values, scale), (&vectors, 1.0)], result)
}

pub fn svd<T: Real>(a: MatRef<'_, T>, has_vectors: bool, full: bool, result: &mut [T]) -> Outcome {
    let ((m, n), mut a) = (a.shape(), Matrix::part_of(a, |_, _| true)?);
    let (scale, mut values) = (a.normalise()?, Matrix::zeros(1, n)?);
    // A tall matrix has the singular values and the V of its R.
    let side = if has_vectors { n } else { 0 };
    let columns = if full && has_vectors { m } else { side };
    let (basis, square) =
        if m > n { a.into_qr(columns).map(|[q, r]| (Some(q), r))? } else { (None, a) };
    let (mut u, mut v) = (Matrix::zeros(side, n)?, Matrix::zeros(side, n)?);
    let vectors = has_vectors.then(|| [u.view_mut(), v.view_mut()]);
    tuff_dense::svd(square.view(), &mut values.elements, vectors)?;
    if let Some(mut basis) = basis.filter(|_| has_vectors) {
        let mut turned = Matrix::zeros(m, n)?;
        f64::add_product(turned.view_mut(), 1.0, basis.view().subcols(0, n), u.view());
        basis.elements[..m * n].copy_from_slice(&turned.elements);
        u = basis;
    }
    pack(&[(&values, scale), (&u, 1.0), (&v, 1.0)], result)
}
