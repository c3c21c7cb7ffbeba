//! The solution of a linear system: by the method that suits it, and then checked.

use super::krylov::{self, Stop};
use super::vector::{self, Vector, dot, or_else};
use super::{Precision, direct};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::NodeId;
use crate::op::Binary;
use crate::program::record::Closure;

/// How to solve a linear system.
#[derive(Clone, Copy)]
pub struct Solver {
    /// The matrix is said to be symmetric and positive definite.
    pub is_definite: bool,
    /// For the residual's length, as a share of that of the right-hand side.
    pub tolerance: f64,
    pub max_iterations: u32,
}

/// `operator(x) = b`
pub struct System<'a> {
    pub operator: &'a Closure,
    /// Roughly the operator's inverse, for one that is definite.
    pub preconditioner: Option<&'a Closure>,
    pub b: &'a [NodeId],
    /// A guess, for a definite operator.
    pub start: Option<&'a [NodeId]>,
}

impl Solver {
    /// Exact arithmetic would need an iteration for each unknown, and rounding makes it more.
    pub fn new(is_definite: bool, tolerance: f64, unknowns: usize) -> Self {
        Self { is_definite, tolerance, max_iterations: (10 * unknowns + 100).min(100_000) as u32 }
    }

    /// The value of the solution: zero if `b` is, and NaN if none was found.
    pub fn solve(self, cx: &mut dyn Tracer, system: &System<'_>) -> Result<Vector> {
        let &System { operator, preconditioner, b, start } = system;
        // The square of a small cotangent would underflow, and pass for zero.
        let scale = vector::largest(cx, b)?;
        let is_nonzero = cx.with_number(Binary::Ne, scale, 0.0)?;
        let scale = or_else(cx, is_nonzero, &[scale], 1.0)?[0];
        let unit = vector::over(cx, b, scale)?;
        let square = dot(cx, &unit, &unit)?;
        let goal = cx.with_number(Binary::Mul, square, self.tolerance.powi(2))?;
        let stop = Stop { goal, max_iterations: self.max_iterations };
        let (x, has_converged) = if self.is_definite {
            let start = start.map(|start| vector::over(cx, start, scale)).transpose()?;
            krylov::conjugate_gradients(
                cx,
                operator,
                preconditioner,
                &unit,
                start.as_deref(),
                stop,
            )?
        } else if vector::len(cx, b) <= direct::MAX_UNKNOWNS {
            (direct::solve(cx, operator, &unit)?, cx.scalar(true)?)
        } else {
            krylov::bicgstab(cx, operator, &unit, stop)?
        };
        let x = vector::times(cx, &x, scale)?;

        // The true residual exposes an operator that is singular, or not linear.
        let residual =
            operator.apply(cx, &x).and_then(|image| vector::difference(cx, b, &image))?;
        let residual = vector::over(cx, &residual, scale)?;
        let allowed = self.tolerance + Precision::of(cx[b[0]].dtype).worst_residual;
        let allowed = cx.with_number(Binary::Mul, square, allowed.powi(2))?;
        let fits = dot(cx, &residual, &residual).and_then(|error| cx.le(error, allowed))?;
        let x = cx.and(has_converged, fits).and_then(|it| or_else(cx, it, &x, f64::NAN))?;
        or_else(cx, is_nonzero, &x, 0.0)
    }
}
