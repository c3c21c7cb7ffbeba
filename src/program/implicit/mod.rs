//! Solvers whose results have derivatives by the implicit function theorem: a fixed point, a root, and
//! conjugate gradients.
//!
//! A solver records its iterations as loops that have no derivative, and attaches an [`Equation`] to
//! their result. So a derivative costs one linear solve, however many iterations there were.
//!
//! - `fixed_point`, `nonlinear` and `linear` record the values, the last by `direct` or `krylov`.
//! - `equation` is the rule.
//! - `elementwise` turns independent equations into a batch.
//! - `vector` has the algebra that they share.

mod direct;
mod elementwise;
pub mod equation;
mod fixed_point;
mod krylov;
pub mod linear;
mod nonlinear;
mod vector;

use super::record::{Closure, Open, any_of};
use super::{form_of, join};
use crate::ad::Tracer;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use equation::Equation;
use linear::{Solver, System};
use nonlinear::Limits;

const FIXED_POINT_ITERATIONS: u32 = 10_000;
const NEWTON_ITERATIONS: u32 = 100;
/// A user's own solver, such as sphere tracing, often stops far short of the type's precision.
const GIVEN_ROOT_TOLERANCE: f64 = 1e-3;

struct Precision {
    epsilon: f64,
    /// The default.
    tolerance: f64,
    /// The relative residual that rounding may leave in an ill-conditioned linear system.
    worst_residual: f64,
}

impl Precision {
    fn of(dtype: DType) -> Self {
        match dtype {
            DType::F64 => Self { epsilon: f64::EPSILON, tolerance: 1e-12, worst_residual: 1e-6 },
            _ => Self { epsilon: f32::EPSILON.into(), tolerance: 5e-6, worst_residual: 2e-2 },
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Problem {
    FixedPoint,
    Root,
    /// The start is the root.
    GivenRoot,
    ConjugateGradients,
}

/// `None` takes the default.
#[derive(Clone, Copy)]
pub struct Options {
    pub tolerance: Option<f64>,
    pub max_iterations: Option<u32>,
}

/// A user's function for a solver, between its beginning and its end.
pub struct OpenSolver {
    pub open: Open,
    /// The start. For conjugate gradients, the right-hand side and then any start.
    pub given: Vec<NodeId>,
    pub problem: Problem,
    options: Options,
}

impl OpenSolver {
    /// `first` is not empty, and `second` is empty or as long; see [`Self::given`].
    pub fn begin(
        g: &mut Graph,
        problem: Problem,
        [first, second]: [&[NodeId]; 2],
        options: Options,
    ) -> Result<Self> {
        let dtype = g[first[0]].dtype;
        for other in first.iter().map(|&part| g[part].dtype) {
            ensure!(
                other == dtype && matches!(other, DType::F32 | DType::F64),
                Type,
                "a solver's arrays are all f32 or all f64, and one is {other}; cast it"
            );
        }
        ensure!(
            options
                .tolerance
                .is_none_or(|it| it > 0.0 && (it < 1.0 || problem == Problem::GivenRoot)),
            InvalidArgument,
            "the tolerance is relative, and must lie between 0 and 1"
        );
        check_alike(g, "the start", second, first)?;
        let arguments: Vec<_> = first.iter().map(|&part| any_of(form_of(g, part))).collect();
        Ok(Self {
            open: Open::begin(g, arguments)?,
            given: [first, second].concat(),
            problem,
            options,
        })
    }

    /// Ends the function, which gives `results`, and a `preconditioned` image unless that is empty.
    /// The caller has room for `count` arrays of the solution.
    pub fn end(
        &self,
        cx: &mut dyn Tracer,
        [results, preconditioned]: [&[NodeId]; 2],
        count: usize,
    ) -> Result<Vec<NodeId>> {
        cx.check_innermost_recording(self.open.id)?;
        let (first, second) = self.given.split_at(self.open.arguments.len());
        ensure!(
            count == first.len(),
            InvalidArgument,
            "the solver began with {} arrays, and ends with {count}",
            first.len()
        );
        let results = match self.problem {
            Problem::Root | Problem::GivenRoot => regroup(cx, results, first)?,
            Problem::FixedPoint | Problem::ConjugateGradients => results.to_vec(),
        };
        check_alike(cx, "the function's result", &results, first)?;
        check_alike(cx, "the preconditioner's result", preconditioned, first)?;
        let function = self.open.close(cx, &results)?;
        let preconditioner =
            (!preconditioned.is_empty()).then(|| self.open.close(cx, preconditioned));
        let preconditioner = preconditioner.transpose()?;
        self.open.end(cx);

        if vector::len(cx, first) == 0 {
            return vector::filled(cx, first, 0.0);
        }
        if self.problem != Problem::ConjugateGradients {
            return elementwise::solve_apart(cx, function, first, |cx, function, start| {
                self.solve_nonlinear(cx, function, start)
            });
        }
        let mut solver = Solver::new(true, self.tolerance(cx), vector::len(cx, first));
        solver.max_iterations = self.options.max_iterations.unwrap_or(solver.max_iterations);
        let (preconditioner, start) =
            (preconditioner.as_ref(), (!second.is_empty()).then_some(second));
        Equation::solve_linear(
            cx,
            &System { operator: &function, preconditioner, b: first, start },
            solver,
        )
    }

    fn tolerance(&self, g: &Graph) -> f64 {
        let own = self.options.tolerance.filter(|_| self.problem != Problem::GivenRoot);
        own.unwrap_or(Precision::of(g[self.given[0]].dtype).tolerance)
    }

    fn solve_nonlinear(
        &self,
        cx: &mut dyn Tracer,
        function: Closure,
        start: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let tolerance = self.tolerance(cx);
        let solver = Solver::new(false, tolerance, vector::len(cx, start));
        let limits = |default| Limits {
            tolerance,
            max_iterations: self.options.max_iterations.unwrap_or(default),
        };
        match self.problem {
            Problem::FixedPoint => {
                let x = fixed_point::solve(cx, &function, start, limits(FIXED_POINT_ITERATIONS))?;
                let residual = vector::function_of(cx, start, |g, x| {
                    function.apply(g, x).and_then(|next| vector::difference(g, x, &next))
                })?;
                Equation::attach(cx, residual, &x, solver, None)
            }
            Problem::Root => {
                let x = nonlinear::root(cx, &function, start, limits(NEWTON_ITERATIONS))?;
                Equation::attach(cx, function, &x, solver, None)
            }
            _ => {
                let check = self.options.tolerance.unwrap_or(GIVEN_ROOT_TOLERANCE);
                Equation::attach(cx, function, start, solver, Some(check))
            }
        }
    }
}

/// `values`, with the derivatives of the minimiser of a loss. The loss's `gradients` were recorded on
/// `variables` that have those values, and may have been read.
pub fn attach_to_minimum(
    g: &mut Graph,
    variables: &[NodeId],
    gradients: &[NodeId],
    values: &[NodeId],
) -> Result<Vec<NodeId>> {
    // The rule uses the program only at these values, so a step without derivatives is a constant.
    let first = variables.iter().map(|&variable| g[variable].serial).min().unwrap_or(u64::MAX);
    let residual = Closure::between(
        g,
        (variables, gradients),
        |_| false,
        |node| node.serial >= first && node.traced && !node.sealed,
    )?;
    let solver =
        Solver::new(true, Precision::of(g[values[0]].dtype).tolerance, vector::len(g, values));
    Equation::attach(g, residual, values, solver, None)
}

/// The elements of `residuals`, in arrays with the shapes of the unknowns `x`.
fn regroup(g: &mut Graph, residuals: &[NodeId], x: &[NodeId]) -> Result<Vec<NodeId>> {
    let (equations, unknowns, dtype) =
        (vector::len(g, residuals), vector::len(g, x), g[x[0]].dtype);
    ensure!(
        equations == unknowns,
        Shape,
        "a root needs as many equations as unknowns, and the function gives {equations} elements \
         for {unknowns}; for a least-squares solution, use minimize"
    );
    for other in residuals.iter().map(|&part| g[part].dtype) {
        ensure!(
            other == dtype,
            Type,
            "the function's result is {other}, and its argument {dtype}; cast one of them"
        );
    }
    let lens = |parts: &[NodeId]| parts.iter().map(|&part| g[part].shape.len()).collect::<Vec<_>>();
    if lens(residuals) == lens(x) {
        return vector::pairwise(g, [residuals, x], |g, part, like| {
            g.reshape(part, &g[like].shape.clone())
        });
    }
    if unknowns == 0 {
        return Ok(x.to_vec());
    }
    let parts: Vec<NodeId> =
        residuals.iter().copied().filter(|&it| g[it].shape.len() > 0).collect();
    let whole = join(g, &(dtype, Shape::new(&[unknowns])?), &parts)?;
    vector::split(g, whole, x)
}

fn check_alike(g: &Graph, what: &str, arrays: &[NodeId], unknowns: &[NodeId]) -> Result<()> {
    for (index, (&own, &like)) in arrays.iter().zip(unknowns).enumerate() {
        let [(dtype, shape), (wanted, wanted_shape)] = [own, like].map(|x| form_of(g, x));
        ensure!(
            dtype == wanted,
            Type,
            "array {index} of {what} is {dtype}, and that of the solution {wanted}; cast one of them"
        );
        ensure!(
            shape == wanted_shape,
            Shape,
            "array {index} of {what} has shape {shape}, and that of the solution {wanted_shape}; they must be equal"
        );
    }
    Ok(())
}
