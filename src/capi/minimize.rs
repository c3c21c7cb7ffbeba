//! Minimising a smooth loss. A failure of the callback is TUFF_ERROR_CALLBACK.

use std::ffi::c_void;

use super::call;
use super::callback::call_host;
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, bail, ensure, error};
use crate::library::minimize::{Options, Report, Solver, Stop, minimize};
use crate::runtime::Handle;

/// Records the loss, one element, from `parameters`, which are variables, and writes it to `loss`.
/// It must be deterministic: the same parameters give the same loss. Tuff releases the handles that
/// it lent, and the loss, afterwards; a scope releases the rest.
pub type tuff_loss_callback = Option<
    unsafe extern "C-unwind" fn(
        payload: *mut c_void,
        parameters: *const tuff_array,
        count: u64,
        loss: *mut tuff_array,
    ) -> tuff_status,
>;

/// How `tuff_minimize` chooses its steps.
pub type tuff_solver = u32;
/// From the last few gradients.
pub const TUFF_SOLVER_LBFGS: tuff_solver = 1;
/// Newton's method, by conjugate gradients on exact Hessian-vector products.
pub const TUFF_SOLVER_NEWTON_CG: tuff_solver = 2;

/// Why `tuff_minimize` stopped.
pub type tuff_stop = u32;
/// The gradient's norm is within its tolerance.
pub const TUFF_STOP_GRADIENT: tuff_stop = 1;
/// The change in the loss is within its tolerance.
pub const TUFF_STOP_LOSS: tuff_stop = 2;
/// No step lowers the loss any more: rounding error prevents it, or the loss is not smooth here.
/// With no tolerance, this is the usual end.
pub const TUFF_STOP_STALLED: tuff_stop = 3;
pub const TUFF_STOP_ITERATIONS: tuff_stop = 4;

#[repr(C)]
pub struct tuff_minimize_options {
    pub size: u64,
    /// 0 for `TUFF_SOLVER_LBFGS`.
    pub solver: tuff_solver,
    /// The steps that L-BFGS remembers, at two copies of the parameters each; 0 for 10.
    pub history: u32,
    /// 0 for 1,000.
    pub max_iterations: u64,
    /// Stops once the gradient's Euclidean norm is no more than this.
    pub gradient_tolerance: f64,
    /// Stops once an iteration changes the loss by less than this share of it.
    pub loss_tolerance: f64,
}

#[repr(C)]
#[derive(Default)]
pub struct tuff_minimize_report {
    pub size: u64,
    pub iterations: u64,
    /// Calls of the callback.
    pub evaluations: u64,
    /// At the result.
    pub loss: f64,
    pub gradient_norm: f64,
    /// A `tuff_stop`.
    pub stop: u64,
}

// SAFETY: it starts with its size and holds only numbers.
unsafe impl Growable for tuff_minimize_options {}
// SAFETY: it starts with its size and holds only numbers.
unsafe impl Growable for tuff_minimize_report {}

impl tuff_minimize_options {
    fn resolve(self) -> Result<Options> {
        let Self { solver, history, max_iterations, gradient_tolerance, loss_tolerance, .. } = self;
        let history = if history == 0 { 10 } else { history as usize };
        let solver = match solver {
            0 | TUFF_SOLVER_LBFGS => Solver::Lbfgs { history },
            TUFF_SOLVER_NEWTON_CG => Solver::NewtonCg,
            _ => bail!(
                InvalidArgument,
                "{solver} is not a solver; use TUFF_SOLVER_LBFGS or its like"
            ),
        };
        let max_iterations = if max_iterations == 0 { 1000 } else { max_iterations };
        Ok(Options { solver, max_iterations, gradient_tolerance, loss_tolerance })
    }
}

impl From<Report> for tuff_minimize_report {
    fn from(Report { iterations, evaluations, loss, gradient_norm, stop }: Report) -> Self {
        let stop = match stop {
            Stop::Gradient => TUFF_STOP_GRADIENT,
            Stop::Loss => TUFF_STOP_LOSS,
            Stop::Stalled => TUFF_STOP_STALLED,
            Stop::Iterations => TUFF_STOP_ITERATIONS,
        };
        Self { size: 0, iterations, evaluations, loss, gradient_norm, stop: stop.into() }
    }
}

/// Seeks a local minimum of a smooth loss, from the `count` parameters in `initial`, which are all
/// f32 or all f64, and writes where it stopped to `out`. It calls `loss` on this thread, and
/// keeps nothing once it returns; a callback that fails ends it. Stopping short of a tolerance is no
/// error: `report`, which may be NULL, says why it stopped. If the loss depends on other variables,
/// it is called once more, and the result has the minimiser's derivatives for them, of any order. If
/// the result is no minimum, asking for one is TUFF_ERROR_DERIVATIVE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_minimize(
    loss: tuff_loss_callback,
    payload: *mut c_void,
    initial: *const tuff_array,
    count: u64,
    options: *const tuff_minimize_options,
    out: *mut tuff_array,
    report: *mut tuff_minimize_report,
) -> tuff_status {
    let solve = || {
        let loss = loss.ok_or_else(|| error!(InvalidArgument, "the callback is a null pointer"))?;
        ensure!(count > 0, InvalidArgument, "there are no parameters; give at least one");
        let callback = |parameters: &[Handle], result: &mut Handle| {
            // SAFETY: there are `count` parameters, and they outlast the call.
            call_host(|| unsafe { loss(payload, parameters.as_ptr(), count, result) })
        };
        // SAFETY: the header's contract for pointers.
        unsafe {
            let options = pointers::options(options)?.resolve()?;
            call::with_lists([(initial, count, "initial")], |session, [initial]| {
                let (found, report) = minimize(session, &callback, &initial, &options)?;
                Ok((session.issue_all(&found)?, report.into()))
            })
        }
    };
    let mut unwanted = tuff_minimize_report { size: 8, ..Default::default() };
    let report = if report.is_null() { &raw mut unwanted } else { report };
    // SAFETY: the header's contract for pointers.
    unsafe {
        // It is zeroed even if `out` is refused.
        _ = pointers::fill_struct(report, || Ok(tuff_minimize_report::default()));
        call::handles_out("tuff_minimize", out, count, || {
            let mut found = Vec::new();
            pointers::fill_struct(report, || {
                let summary;
                (found, summary) = solve()?;
                Ok(summary)
            })?;
            Ok(found)
        })
    }
}
