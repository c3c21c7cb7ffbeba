//! Variables and derivatives. These calls leave the graph intact, so they can be repeated. A
//! derivative for an array that is not a variable, through an operation that has none, or through
//! history that was lost, is TUFF_ERROR_DERIVATIVE.

use super::call::{self, handle, record};
use super::types::*;
use crate::ad;
use crate::error::ensure;
use crate::program::jacobian::{hessian, jacobian};
use crate::runtime::with_session;

/// A new variable with the value of `x`, a float array. Derivatives are taken with respect to
/// variables. If `x` was computed from earlier variables, derivatives for those still pass through
/// the new one; detach `x` to prevent that.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_variable(x: tuff_array) -> tuff_array {
    handle("tuff_variable", || {
        with_session(x, |session| {
            let variable = session.array(x).and_then(|x| session.variable(x))?;
            session.issue_as_is(variable)
        })
    })
}

/// The value of `x`, as a constant.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_detach(x: tuff_array) -> tuff_array {
    record("tuff_detach", [x], |g, [x]| g.detach(x))
}

/// Writes 1 to `out` if one of `arrays` has a derivative for a variable that still has a handle, or
/// that came from another context, other than those in `except`, and 0 otherwise. It visits all
/// their history.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_has_derivative(
    arrays: *const tuff_array,
    count: u64,
    except: *const tuff_array,
    except_count: u64,
    out: *mut u32,
) -> tuff_status {
    let lists = [(arrays, count, "arrays"), (except, except_count, "except")];
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::value_out("tuff_has_derivative", out, || {
            call::with_lists(lists, |session, [arrays, except]| {
                Ok((!session.variables_behind(&arrays, &except).is_empty()).into())
            })
        })
    }
}

/// For a binding whose language turns arrays into plain numbers unasked, as Python's `math.sin`
/// does: says that this is about to happen to `x`.
///
/// It fails if `x` depends on one of `variables`, the arrays that a function is being
/// differentiated for now. Otherwise, for each variable that `x` depends on, a derivative is an
/// error if it passes through anything that is recorded between this call and the next derivative
/// for that variable. Unless `may_be_log` is 0, that does not hold for an `x` that is older than the last
/// derivative, so a loss or a gradient can be logged at any time. Pass 0 where the numbers are
/// known to go into a computation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_note_conversion(
    x: tuff_array,
    variables: *const tuff_array,
    count: u64,
    may_be_log: u32,
) -> tuff_status {
    let lists = [(&raw const x, 1, "x"), (variables, count, "variables")];
    // SAFETY: the header's contract for pointers.
    call::status("tuff_note_conversion", || unsafe {
        call::with_lists(lists, |session, [x, variables]| {
            ensure!(
                !session.depends_on(&x, &variables),
                Derivative,
                "this value is being differentiated, and converting it to plain numbers, as \
                 float(), math.sin and np.asarray do, would drop its derivative; compute with \
                 Tuff's functions, or read it as a constant with item(), numpy() or detach"
            );
            session.note_conversion(x[0], may_be_log != 0);
            Ok(())
        })
    })
}

/// Writes to `out[i]` the gradient of `y`, which has one element, for the variable `wrt[i]`. It is
/// an ordinary array, which can be differentiated again; an unrelated variable gets zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_grad(
    y: tuff_array,
    wrt: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_grad", out, count, || {
            call::with_lists([(&raw const y, 1, "y"), (wrt, count, "wrt")], |session, [y, wrt]| {
                ad::grad(session, y[0], &wrt).and_then(|gradients| session.issue_all(&gradients))
            })
        })
    }
}

/// Reverse mode. Takes a cotangent for each output, and writes one for each variable to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vjp(
    outputs: *const tuff_array,
    output_count: u64,
    variables: *const tuff_array,
    variable_count: u64,
    cotangents: *const tuff_array,
    out: *mut tuff_array,
) -> tuff_status {
    let lists = [
        (outputs, output_count, "outputs"),
        (variables, variable_count, "variables"),
        (cotangents, output_count, "cotangents"),
    ];
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_vjp", out, variable_count, || {
            call::with_lists(lists, |session, [outputs, variables, seeds]| {
                ad::vjp(session, &outputs, &seeds, &variables)
                    .and_then(|found| session.issue_all(&found))
            })
        })
    }
}

/// Forward mode. Takes a tangent for each variable, and writes one for each output to `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_jvp(
    outputs: *const tuff_array,
    output_count: u64,
    variables: *const tuff_array,
    variable_count: u64,
    tangents: *const tuff_array,
    out: *mut tuff_array,
) -> tuff_status {
    let lists = [
        (outputs, output_count, "outputs"),
        (variables, variable_count, "variables"),
        (tangents, variable_count, "tangents"),
    ];
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_jvp", out, output_count, || {
            call::with_lists(lists, |session, [outputs, variables, seeds]| {
                ad::jvp(session, &outputs, &variables, &seeds)
                    .and_then(|found| session.issue_all(&found))
            })
        })
    }
}

/// Writes to `out[i * variable_count + j]` the derivative of `outputs[i]` for `variables[j]`, with the
/// output's type. Its axes are the output's, and then the variable's. It is one forward or reverse
/// derivative, whichever has fewer seeds, mapped over those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_jacobian(
    outputs: *const tuff_array,
    output_count: u64,
    variables: *const tuff_array,
    variable_count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    let lists = [(outputs, output_count, "outputs"), (variables, variable_count, "variables")];
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_jacobian", out, output_count.saturating_mul(variable_count), || {
            call::with_lists(lists, |session, [outputs, variables]| {
                jacobian(session, &outputs, &variables).and_then(|it| session.issue_all(&it))
            })
        })
    }
}

/// Writes to `out[i * count + j]` the second derivative of `y`, which has one element, for `wrt[i]` and
/// `wrt[j]`. Its axes are those of the first, and then those of the second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_hessian(
    y: tuff_array,
    wrt: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_hessian", out, count.saturating_mul(count), || {
            call::with_lists([(&raw const y, 1, "y"), (wrt, count, "wrt")], |session, [y, wrt]| {
                hessian(session, y[0], &wrt).and_then(|it| session.issue_all(&it))
            })
        })
    }
}

/// Reverse mode inside a body, for variables from outside every body: adds this lane's share of
/// each variable's cotangent to its shared target, and writes the new targets to `out`. A loop's
/// state counts as a constant, so this is the step of path replay backpropagation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_accumulate(
    outputs: *const tuff_array,
    output_count: u64,
    variables: *const tuff_array,
    variable_count: u64,
    cotangents: *const tuff_array,
    targets: *const tuff_array,
    out: *mut tuff_array,
) -> tuff_status {
    let lists = [
        (outputs, output_count, "outputs"),
        (variables, variable_count, "variables"),
        (cotangents, output_count, "cotangents"),
        (targets, variable_count, "targets"),
    ];
    // SAFETY: the header's contract for pointers.
    unsafe {
        call::handles_out("tuff_accumulate", out, variable_count, || {
            call::with_lists(lists, |session, [outputs, variables, seeds, targets]| {
                ad::accumulate(session, &outputs, &seeds, &variables, &targets)
                    .and_then(|sums| session.issue_all(&sums))
            })
        })
    }
}
