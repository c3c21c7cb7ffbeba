//! Linear algebra on the last two axes of arrays of floats. The other axes are a batch, and
//! broadcast. A matrix that fails gives NaN, and spares the rest of its batch.

use super::call::{self, handle, handles_out, record};
use super::pointers;
use super::types::*;
use crate::dense::Triangle;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId};
use crate::library::linalg::norms::{self, MatrixNorm};
use crate::library::linalg::{self, entries};
use crate::library::shapes::axis_of;
use crate::matrix::Each;
use crate::op::Combine;
use crate::runtime::with_session;

/// The x with `a x = b`, by LU with partial pivoting. `b` is one vector, or has matrices. It is NaN
/// where `a` is singular to working precision.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_solve(a: tuff_array, b: tuff_array) -> tuff_array {
    record("tuff_solve", [a, b], |g, [a, b]| linalg::solve(g, a, b))
}

/// As `tuff_solve`, with the lower triangle of `a`, or the upper if `upper` is not 0. If `unit` is
/// not 0 the diagonal counts as ones. The rest of `a` is not read.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_solve_triangular(
    a: tuff_array,
    b: tuff_array,
    upper: u32,
    unit: u32,
) -> tuff_array {
    let triangle = Triangle { lower: upper == 0, unit: unit != 0, transposed: false };
    record("tuff_solve_triangular", [a, b], |g, [a, b]| linalg::solve_triangular(g, a, b, triangle))
}

/// The lower triangular L with `a = L Lᵀ`, from the lower triangle of `a`. If `upper` is not 0, it
/// reads the upper triangle and gives `Lᵀ`. It is NaN where `a` is not positive definite.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cholesky(a: tuff_array, upper: u32) -> tuff_array {
    record("tuff_cholesky", [a], |g, [a]| linalg::cholesky(g, a, upper != 0))
}

/// As `tuff_solve`, given the `factor` that `tuff_cholesky` gave with the same `upper`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_cholesky_solve(factor: tuff_array, b: tuff_array, upper: u32) -> tuff_array {
    record("tuff_cholesky_solve", [factor, b], |g, [factor, b]| {
        linalg::cholesky_solve(g, factor, b, upper != 0)
    })
}

/// The inverse. It is NaN where `a` is singular to working precision.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_inv(a: tuff_array) -> tuff_array {
    record("tuff_inv", [a], |g, [a]| linalg::inverse(g, a))
}

/// The determinant. It has a gradient at a singular matrix too.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_det(a: tuff_array) -> tuff_array {
    record("tuff_det", [a], |g, [a]| linalg::determinant(g, a))
}

/// An entry point that makes `N` arrays from one.
unsafe fn factorise<const N: usize>(
    name: &str,
    a: tuff_array,
    out: *mut tuff_array,
    build: impl FnOnce(&mut Graph, NodeId) -> Result<[NodeId; N]>,
) -> tuff_status {
    let action = || {
        with_session(a, |session| {
            let factors = session.array(a).and_then(|a| build(session, a))?;
            session.issue_all(&factors)
        })
    };
    // SAFETY: passed on from the caller.
    unsafe { handles_out(name, out, N as u64, action) }
}

/// Writes two arrays to `out`: the determinant's sign, and the logarithm of its size. Where `a` is
/// singular to working precision they are NaN, or 0 and minus infinity if a pivot is exactly 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_slogdet(a: tuff_array, out: *mut tuff_array) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { factorise("tuff_slogdet", a, out, linalg::sign_and_log_determinant) }
}

/// Writes two arrays to `out`: Q, with orthonormal columns, and the upper triangular R, so that
/// `a = Q R`. Q has as many columns as the shorter side of `a`, or is square if `full` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_qr(a: tuff_array, full: u32, out: *mut tuff_array) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { factorise("tuff_qr", a, out, |g, a| linalg::qr(g, a, full != 0)) }
}

/// Writes two arrays to `out`: the rising eigenvalues of a symmetric matrix, and its eigenvectors as
/// columns. It reads the lower triangle, or the upper if `upper` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_eigh(a: tuff_array, upper: u32, out: *mut tuff_array) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { factorise("tuff_eigh", a, out, |g, a| linalg::eigh(g, a, upper != 0)) }
}

/// The eigenvalues of `tuff_eigh` alone, which take less time.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_eigvalsh(a: tuff_array, upper: u32) -> tuff_array {
    record("tuff_eigvalsh", [a], |g, [a]| linalg::eigenvalues(g, a, upper != 0))
}

/// Writes three arrays to `out`: U, the falling singular values S, and `Vᵀ`, so that
/// `a = U diag(S) Vᵀ`. U and V have a column for each value, or are square if `full` is not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_svd(a: tuff_array, full: u32, out: *mut tuff_array) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { factorise("tuff_svd", a, out, |g, a| linalg::svd(g, a, full != 0)) }
}

/// The singular values of `tuff_svd` alone, which take less time.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_svdvals(a: tuff_array) -> tuff_array {
    record("tuff_svdvals", [a], |g, [a]| linalg::singular_values(g, a))
}

/// An entry point whose `rtol` points to an array, or is null.
unsafe fn with_tolerance<const N: usize>(
    name: &str,
    operands: [tuff_array; N],
    rtol: *const tuff_array,
    build: impl FnOnce(&mut Graph, [NodeId; N], Option<NodeId>) -> Result<NodeId>,
) -> tuff_array {
    record(name, operands, |session, nodes| {
        // SAFETY: passed on from the caller.
        let given = unsafe { pointers::list(rtol, (!rtol.is_null()).into(), "rtol") }?;
        let tolerance = session.arrays(&given)?.pop();
        build(session, nodes, tolerance)
    })
}

/// The pseudo-inverse. A singular value counts as 0 unless it exceeds `*rtol` times the greatest.
/// That array broadcasts to the batch. If `rtol` is null, it is epsilon times the longer side,
/// which in f32 counts up to 128 or the shorter side, whichever is more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_pinv(a: tuff_array, rtol: *const tuff_array) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe { with_tolerance("tuff_pinv", [a], rtol, |g, [a], it| linalg::pseudo_inverse(g, a, it)) }
}

/// The shortest x that minimises the length of `a x - b`. `b` is as for `tuff_solve`, and `rtol` as
/// for `tuff_pinv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_lstsq(
    a: tuff_array,
    b: tuff_array,
    rtol: *const tuff_array,
) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe {
        with_tolerance("tuff_lstsq", [a, b], rtol, |g, [a, b], it| {
            linalg::least_squares(g, a, b, it)
        })
    }
}

/// How many singular values `tuff_pinv` keeps, as i64; or -1 where `a` is not finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_matrix_rank(a: tuff_array, rtol: *const tuff_array) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe { with_tolerance("tuff_matrix_rank", [a], rtol, |g, [a], it| linalg::rank(g, a, it)) }
}

/// `a` to a whole power. Matrices of integers have the powers that are not negative.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_matrix_power(a: tuff_array, exponent: i64) -> tuff_array {
    record("tuff_matrix_power", [a], |g, [a]| linalg::power(g, a, exponent))
}

/// What `tuff_matrix_norm` computes.
pub type tuff_norm = u32;
pub const TUFF_NORM_FROBENIUS: tuff_norm = 1;
/// The sum of the singular values.
pub const TUFF_NORM_NUCLEAR: tuff_norm = 2;
/// The 2-norm.
pub const TUFF_NORM_MAX_SINGULAR: tuff_norm = 3;
pub const TUFF_NORM_MIN_SINGULAR: tuff_norm = 4;
/// The 1-norm: the greatest sum of the sizes in a column.
pub const TUFF_NORM_MAX_COLUMN: tuff_norm = 5;
pub const TUFF_NORM_MIN_COLUMN: tuff_norm = 6;
/// The infinity norm: the greatest sum of the sizes in a row.
pub const TUFF_NORM_MAX_ROW: tuff_norm = 7;
pub const TUFF_NORM_MIN_ROW: tuff_norm = 8;

/// The norm of each matrix.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_matrix_norm(a: tuff_array, norm: tuff_norm) -> tuff_array {
    record("tuff_matrix_norm", [a], |g, [a]| {
        let norm = match norm {
            TUFF_NORM_FROBENIUS => MatrixNorm::Frobenius,
            TUFF_NORM_NUCLEAR => MatrixNorm::Singular(Combine::Add),
            TUFF_NORM_MAX_SINGULAR => MatrixNorm::Singular(Combine::Max),
            TUFF_NORM_MIN_SINGULAR => MatrixNorm::Singular(Combine::Min),
            TUFF_NORM_MAX_COLUMN => MatrixNorm::Sums(Each::Column, Combine::Max),
            TUFF_NORM_MIN_COLUMN => MatrixNorm::Sums(Each::Column, Combine::Min),
            TUFF_NORM_MAX_ROW => MatrixNorm::Sums(Each::Row, Combine::Max),
            TUFF_NORM_MIN_ROW => MatrixNorm::Sums(Each::Row, Combine::Min),
            _ => {
                bail!(InvalidArgument, "{norm} is not a norm; use TUFF_NORM_FROBENIUS or its like")
            }
        };
        norms::of_matrices(g, a, norm)
    })
}

/// The norm of order `p` along `axes`, which are as for `tuff_reduce`. `p` may be negative or
/// infinite, and order 0 counts the elements that are not 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vector_norm(
    x: tuff_array,
    p: f64,
    axes: *const i64,
    count: u64,
    keep_axes: u32,
) -> tuff_array {
    record("tuff_vector_norm", [x], |g, [x]| {
        let mut reduced = vec![false; g[x].shape.rank()];
        // SAFETY: the header's contract for pointers.
        for axis in unsafe { pointers::list(axes, count, "axes")? } {
            let is_repeated = std::mem::replace(&mut reduced[axis_of(g, x, axis)?], true);
            ensure!(!is_repeated, Shape, "axis {axis} is named twice");
        }
        norms::of_vectors(g, x, p, &reduced, keep_axes != 0)
    })
}

/// The determinant of the square matrix whose `count` entries are the arrays `a`, row by row. They
/// broadcast, so each lane has a matrix of its own. It takes integers too, and works inside a body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_det_entries(a: *const tuff_array, count: u64) -> tuff_array {
    handle("tuff_det_entries", || {
        ensure!(count > 0, InvalidArgument, "there are no entries; give at least one");
        // SAFETY: the header's contract for pointers.
        unsafe {
            call::with_lists([(a, count, "a")], |session, [a]| {
                entries::determinant(session, &a).and_then(|value| session.issue(value))
            })
        }
    })
}

/// As `tuff_solve`, for matrices that are given as to `tuff_det_entries`. It writes the `b_count`
/// entries of the solution to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_solve_entries(
    a: *const tuff_array,
    count: u64,
    b: *const tuff_array,
    b_count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        handles_out("tuff_solve_entries", out, b_count, || {
            call::with_lists([(a, count, "a"), (b, b_count, "b")], |session, [a, b]| {
                entries::solve(session, &a, &b).and_then(|x| session.issue_all(&x))
            })
        })
    }
}
