//! The routines of faer that Tuff uses.
//!
//! faer is generic and slow to compile. Nothing here is generic or inlined, so its code is compiled
//! with this crate alone. Each routine runs on the calling thread: Tuff divides the work among its own.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::linalg::{householder, matmul, triangular_solve};
use faer::{Accum, Conj, Par};

pub use faer::reborrow::{Reborrow, ReborrowMut};
pub use faer::{MatMut, MatRef};

pub enum Failure {
    OutOfMemory,
    /// The matrix is not definite, or an iteration did not converge.
    NoResult,
}

pub type Outcome = Result<(), Failure>;

fn scratch(size: StackReq) -> Result<MemBuffer, Failure> {
    MemBuffer::try_new(size).map_err(|_| Failure::OutOfMemory)
}

/// The building blocks of blocked algorithms. A matrix may have any strides.
pub trait Blocks: Sized {
    /// `sum += factor * a * b`
    fn add_product(sum: MatMut<Self>, factor: Self, a: MatRef<Self>, b: MatRef<Self>);

    /// Divides `b` from the left by the lower triangle of `a`, whose diagonal may be taken as ones.
    fn substitute(a: MatRef<Self>, has_unit_diagonal: bool, b: MatMut<Self>);

    /// Replaces the lower triangle by its Cholesky factor. It is fastest on a column-major matrix.
    fn cholesky(a: MatMut<Self>) -> Outcome;
}

macro_rules! blocks {
    ($($real:ty)*) => {$(
        impl Blocks for $real {
            #[inline(never)]
            fn add_product(sum: MatMut<Self>, factor: Self, a: MatRef<Self>, b: MatRef<Self>) {
                matmul::matmul(sum, Accum::Add, a, b, factor, Par::Seq);
            }

            #[inline(never)]
            fn substitute(a: MatRef<Self>, has_unit_diagonal: bool, b: MatMut<Self>) {
                if has_unit_diagonal {
                    triangular_solve::solve_unit_lower_triangular_in_place(a, b, Par::Seq);
                } else {
                    triangular_solve::solve_lower_triangular_in_place(a, b, Par::Seq);
                }
            }

            #[inline(never)]
            fn cholesky(a: MatMut<Self>) -> Outcome {
                let params = Default::default();
                let size = llt::cholesky_in_place_scratch::<Self>(a.nrows(), Par::Seq, params);
                let mut memory = scratch(size)?;
                let stack = MemStack::new(&mut memory);
                let found = llt::cholesky_in_place(a, Default::default(), Par::Seq, stack, params);
                found.map(drop).map_err(|_| Failure::NoResult)
            }
        }
    )*};
}

blocks!(f32 f64);

/// How many reflections [`qr`] applies at once, and so the most rows that its `factors` need.
pub const REFLECTIONS: usize = 32;

/// Leaves R in the upper triangle of `a`, and the first columns of Q in `q`, which holds zeros.
/// `factors` holds zeros too, and is room for a column for each element of R's diagonal.
///
/// faer's own QR drops a column that is nearly a combination of the earlier ones. This keeps it.
#[inline(never)]
pub fn qr(mut a: MatMut<f64>, mut q: MatMut<f64>, mut factors: MatMut<f64>) -> Outcome {
    let (block, size) = factors.shape();
    let room = householder::apply_block_householder_transpose_on_the_left_in_place_scratch::<f64>;
    let mut memory = scratch(room(a.nrows(), block, a.ncols().max(q.ncols())))?;
    let stack = MemStack::new(&mut memory);
    let mut reflect = |basis: MatRef<f64>, factor: MatRef<f64>, rest: MatMut<f64>| {
        let apply = householder::apply_block_householder_transpose_on_the_left_in_place_with_conj;
        if rest.ncols() > 0 {
            apply(basis, factor, Conj::No, rest, Par::Seq, stack);
        }
    };
    for start in (0..size).step_by(block) {
        let width = block.min(size - start);
        let (mut panel, rest) = a.rb_mut().get_mut(start.., start..).split_at_col_mut(width);
        let mut factor = factors.rb_mut().get_mut(..width, start..start + width);
        for k in 0..width {
            let (mut column, later) = panel.rb_mut().get_mut(k.., k..).split_at_col_mut(1);
            let (mut head, tail) = column.rb_mut().col_mut(0).split_at_row_mut(1);
            factor[(k, k)] = householder::make_householder_in_place(&mut head[0], tail).tau;
            reflect(column.rb(), factor.rb().submatrix(k, k, 1, 1), later);
        }
        householder::upgrade_householder_factor(factor.rb_mut(), panel.rb(), width, 1, Par::Seq);
        reflect(panel.rb(), factor.rb(), rest);
    }
    q.rb_mut().diagonal_mut().fill(1.0);
    let apply = householder::apply_block_householder_sequence_on_the_left_in_place_with_conj;
    apply(a.rb().subcols(0, size), factors.rb(), Conj::No, q, Par::Seq, stack);
    Ok(())
}

/// The rising eigenvalues, and the eigenvectors, of the symmetric matrix with this lower triangle.
#[inline(never)]
pub fn eigh(a: MatRef<f64>, values: &mut [f64], vectors: Option<MatMut<f64>>) -> Outcome {
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let params = Default::default();
    let size = evd::self_adjoint_evd_scratch::<f64>(a.nrows(), wanted, Par::Seq, params);
    let mut memory = scratch(size)?;
    let (values, stack) = (DiagMut::from_slice_mut(values), MemStack::new(&mut memory));
    evd::self_adjoint_evd(a, values, vectors, Par::Seq, stack, params)
        .map_err(|_| Failure::NoResult)
}

/// The falling singular values of a square matrix, and its U and V.
#[inline(never)]
pub fn svd(a: MatRef<f64>, values: &mut [f64], vectors: Option<[MatMut<f64>; 2]>) -> Outcome {
    let wanted = if vectors.is_some() { ComputeSvdVectors::Full } else { ComputeSvdVectors::No };
    let (side, params) = (a.nrows(), Default::default());
    let mut memory =
        scratch(svd::svd_scratch::<f64>(side, side, wanted, wanted, Par::Seq, params))?;
    let (values, stack) = (DiagMut::from_slice_mut(values), MemStack::new(&mut memory));
    let (u, v) = vectors.map(<(_, _)>::from).unzip();
    svd::svd(a, values, u, v, Par::Seq, stack, params).map_err(|_| Failure::NoResult)
}
