//! Solvers whose results have derivatives of every mode and order, by the implicit function theorem.
//! The function is recorded once on placeholders, as the body of a `tuff_iterate_begin` is, and the
//! arrays that it captures are the parameters. No derivative flows through the iterations or to the
//! start. The `count` arrays of a solution are all f32 or all f64, and count as one vector. A solve
//! that does not converge, for a value or a derivative, gives NaN; a zero seed still gives zero.

use super::call;
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, ensure};
use crate::program::implicit::{OpenSolver, Options, Problem};
use crate::runtime::programs::ProgramBody;
use crate::runtime::with_session;

#[repr(C)]
pub struct tuff_solve_options {
    pub size: u64,
    /// Below 1, and relative: to the solution for a fixed point or a root, and to the right-hand side
    /// for a linear system, such as a derivative's. 0 for 1e-12 in f64, and 5e-6 in f32.
    pub tolerance: f64,
    /// 0 for 10,000 of a fixed point, 100 of a root, and for conjugate gradients 100 and 10 more for
    /// each unknown, up to 100,000. It bounds a derivative's solve only for conjugate gradients.
    pub max_iterations: u64,
    /// For `tuff_root_begin`: if not 0, the start is the root, and only gets its derivatives. They are
    /// NaN unless |f(x)| <= tolerance * |f'(x)| |x|, where 0 stands for a tolerance of 0.001.
    pub is_solved: u64,
}

// SAFETY: it starts with its size and holds only numbers.
unsafe impl Growable for tuff_solve_options {}

/// Begins the function f of the equation x = f(x), and writes x to `inside`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_fixed_point_begin(
    start: *const tuff_array,
    count: u64,
    options: *const tuff_solve_options,
    inside: *mut tuff_array,
) -> tuff_body {
    let lists = [(start, count, "start"), (start, 0, "start")];
    // SAFETY: the header's contract for pointers.
    unsafe { begin("tuff_fixed_point_begin", Problem::FixedPoint, lists, options, inside) }
}

/// Ends that function, which gives `next`, in the types and shapes of x. Writes to `out` the limit of
/// repeating it from the start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_fixed_point_end(
    body: tuff_body,
    next: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_fixed_point_end", out, count, || {
            end(body, "fixed_point", &pointers::list(next, count, "next")?, &[], count)
        })
    }
}

/// Begins the function f of the equation f(x) = 0, and writes x to `inside`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_root_begin(
    start: *const tuff_array,
    count: u64,
    options: *const tuff_solve_options,
    inside: *mut tuff_array,
) -> tuff_body {
    let lists = [(start, count, "start"), (start, 0, "start")];
    // SAFETY: the header's contract for pointers.
    unsafe { begin("tuff_root_begin", Problem::Root, lists, options, inside) }
}

/// Ends that function, whose `residuals` have as many elements in all as x. Writes the `count` arrays
/// of the root to `out`. It uses Newton's method with a line search.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_root_end(
    body: tuff_body,
    residuals: *const tuff_array,
    residual_count: u64,
    out: *mut tuff_array,
    count: u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_root_end", out, count, || {
            end(body, "root", &pointers::list(residuals, residual_count, "residuals")?, &[], count)
        })
    }
}

/// Begins the operator A of the system A(x) = b, which is linear, symmetric and positive definite, and
/// writes x to `inside`. `start` is a guess like `b`, or NULL. The solution has derivatives for `b` too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_conjugate_gradients_begin(
    b: *const tuff_array,
    start: *const tuff_array,
    count: u64,
    options: *const tuff_solve_options,
    inside: *mut tuff_array,
) -> tuff_body {
    let lists = [(b, count, "b"), (start, if start.is_null() { 0 } else { count }, "start")];
    // SAFETY: the header's contract for pointers.
    unsafe {
        begin("tuff_conjugate_gradients_begin", Problem::ConjugateGradients, lists, options, inside)
    }
}

/// Ends that operator, which gives `images`, in the types and shapes of x, and writes the solution to
/// `out`. `preconditioned` is NULL, or another such function of the same x, roughly the inverse of A.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_conjugate_gradients_end(
    body: tuff_body,
    images: *const tuff_array,
    preconditioned: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_conjugate_gradients_end", out, count, || {
            let extra = if preconditioned.is_null() { 0 } else { count };
            let preconditioned = pointers::list(preconditioned, extra, "preconditioned")?;
            let images = pointers::list(images, count, "images")?;
            end(body, "conjugate_gradients", &images, &preconditioned, count)
        })
    }
}

/// # Safety
/// The header's contract for pointers. `inside` has room for as many handles as the first list.
unsafe fn begin(
    name: &str,
    problem: Problem,
    lists: [(*const tuff_array, u64, &str); 2],
    options: *const tuff_solve_options,
    inside: *mut tuff_array,
) -> tuff_body {
    let (mut body, count) = (0, lists[0].1);
    // SAFETY: passed on from the caller.
    unsafe {
        call::handles_out(name, inside, count, || {
            ensure!(
                count > 0,
                InvalidArgument,
                "the equation has no unknowns; give at least one array"
            );
            let tuff_solve_options { tolerance, max_iterations, is_solved, .. } =
                pointers::options(options)?;
            ensure!(
                is_solved == 0 || problem == Problem::Root,
                InvalidArgument,
                "only tuff_root_begin takes a solution; give it the residual, such as f(x) - x"
            );
            let problem = if is_solved == 0 { problem } else { Problem::GivenRoot };
            let options = Options {
                tolerance: (tolerance != 0.0).then_some(tolerance),
                max_iterations: (max_iterations != 0)
                    .then(|| u32::try_from(max_iterations).unwrap_or(u32::MAX)),
            };
            call::with_lists(lists, |session, [first, second]| {
                let (handle, inside) = session.begin_program(|g| {
                    OpenSolver::begin(g, problem, [&first, &second], options)
                        .map(ProgramBody::Solver)
                })?;
                body = handle;
                Ok(inside)
            })
        });
    }
    body
}

fn end(
    body: tuff_body,
    name: &str,
    results: &[tuff_array],
    preconditioned: &[tuff_array],
    count: u64,
) -> Result<Vec<tuff_array>> {
    with_session(body, |session| {
        let (results, preconditioned) = (session.arrays(results)?, session.arrays(preconditioned)?);
        session.end_program(body, name, |session, own| match own {
            ProgramBody::Solver(own) => {
                own.end(session, [&results, &preconditioned], pointers::size(count))
            }
            _ => unreachable!("its name was checked"),
        })
    })
}
