//! The value of a root, and the limits that it shares with a fixed point.
//!
//! Unknowns and equations may differ in size by any factor, so each must pass a test on its own scale.
//! A test on the whole vector only ever adds a condition.

use super::Precision;
use super::equation::Linearised;
use super::linear::{Solver, System};
use super::vector::{self, Vector, choose, difference, largest, minus, repeat};
use crate::ad::{Direction, Tracer};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary;
use crate::program::loops::Trips;
use crate::program::record::Closure;

/// The share of the fall that its slope promises, which a step of Newton's method must deliver.
const DECREASE: f64 = 1e-4;
/// Where a line search gives up, if the step is not lost in rounding before.
const SHORTEST_STEP: f64 = 1e-30;
/// A step that leaves this share of the squared residual may have met the limit of rounding.
const LITTLE_GAIN: f64 = 0.98;
/// Near a simple root the slope changes by less than this share over a step. Near a pole it does not.
const SLIGHT_BEND: f64 = 0.1;

#[derive(Clone, Copy)]
pub struct Limits {
    pub tolerance: f64,
    pub max_iterations: u32,
}

impl Limits {
    /// The count after one more trip, and whether yet another may follow.
    pub fn count(self, g: &mut Graph, count: NodeId) -> Result<[NodeId; 2]> {
        let count = g.with_number(Binary::Add, count, 1.0)?;
        Ok([count, g.with_number(Binary::Lt, count, self.max_iterations.into())?])
    }

    /// The elements that have shrunk so far below their `peak` that their limit may be 0, which no
    /// relative test would ever accept. Only the function's value at 0 can tell.
    pub fn vanishing(self, g: &mut Graph, x: &[NodeId], peak: &[NodeId]) -> Result<Vector> {
        vector::within(g, x, self.tolerance.powi(2), peak)
    }
}

pub fn if_solved(g: &mut Graph, is_solved: NodeId, x: &[NodeId]) -> Result<Vector> {
    let is_good = vector::is_finite(g, x).and_then(|it| g.and(it, is_solved))?;
    vector::or_else(g, is_good, x, f64::NAN)
}

/// Newton's method on `function(x) = 0`, with a line search on the residual's length. NaN if that does
/// not converge.
pub fn root(
    cx: &mut dyn Tracer,
    function: &Closure,
    start: &[NodeId],
    limits: Limits,
) -> Result<Vector> {
    let Limits { tolerance, .. } = limits;
    let epsilon = Precision::of(cx[start[0]].dtype).epsilon;
    let noise = epsilon.sqrt().max(tolerance);
    // The next step corrects the error of this one, so a rough linear solve serves.
    let solver = Solver::new(false, tolerance.sqrt().min(0.01), vector::len(cx, start));
    let zeros = vector::filled(cx, start, 0.0)?;
    let scalars = [cx.scalar(true)?, cx.scalar(false)?, cx.scalar(0_u32)?];
    let first = ([start.to_vec(), zeros.clone(), zeros], scalars);
    let ([x, ..], [_, is_solved, _]) = repeat(cx, Trips::While, first, |cx, state| {
        let ([x, peak, worst], [_, _, count]) = state;
        let (residual, jacobian) = linearise(cx, function, &x)?;
        let system =
            System { operator: &jacobian, preconditioner: None, b: &residual, start: None };
        let step = solver.solve(cx, &system)?;
        let (size, step_size) = (largest(cx, &x)?, largest(cx, &step)?);
        let (peak, worst) =
            (vector::greater(cx, &peak, &x)?, vector::greater(cx, &worst, &residual)?);

        // A step also looks small beside a pole, so each equation must be nearly straight along it.
        // One with a kink or a multiple root is not, and there the residual must have all but gone.
        let [slope, bend] = bend_along(cx, function, &jacobian, [&x, &step])?;
        let terms = vector::terms(cx, &jacobian, &x, count)?;
        let scale = vector::widened(cx, &slope, epsilon, &terms)?;
        let straight = vector::within(cx, &bend, SLIGHT_BEND, &scale)?;
        let gone = vector::within(cx, &residual, tolerance.min(epsilon.sqrt()), &worst)?;
        let mut credible = vector::either(cx, &straight, &gone)?;
        // Any step is small beside an `x` that has leapt far away, so there the residual must fall too.
        let (error, worst_error) = (largest(cx, &residual)?, largest(cx, &worst)?);
        let has_fallen = is_within(cx, error, worst_error, [0.1, 0.0])?;
        let moved = difference(cx, &x, start).and_then(|it| largest(cx, &it))?;
        let is_near_start = is_within(cx, moved, size, [0.03, tolerance])?;
        credible.push(cx.or(has_fallen, is_near_start)?);
        let is_credible = vector::all(cx, &credible)?;

        let vanishing =
            vector::greater(cx, &x, &step).and_then(|it| limits.vanishing(cx, &it, &peak))?;
        let small = vector::within(cx, &step, tolerance, &x)?;
        let zero = zero_unknowns(cx, function, [&x, &residual], [&vanishing, &small])?;
        let is_small = vector::either(cx, &small, &zero).and_then(|it| vector::all(cx, &it))?;
        let has_converged = cx.and(is_small, is_credible)?;

        let is_needed = [cx.not(has_converged)?, vector::is_finite(cx, &[step_size])?];
        let is_needed = vector::all(cx, &is_needed)?;
        let [length, left] = line_search(cx, function, [&x, &step, &residual], is_needed)?;
        let falls = has_fallen_enough(cx, length, left)?;
        // If every equation is linear along the step and yet the residual stays, it is rounding error.
        // A jump in the function looks the same, so the step must be tiny too.
        let is_slow = cx.with_number(Binary::Lt, left, LITTLE_GAIN).and_then(|it| cx.not(it))?;
        let scale = vector::widened(cx, &terms, noise / tolerance, &slope)?;
        let is_linear =
            vector::within(cx, &bend, tolerance, &scale).and_then(|it| vector::all(cx, &it))?;
        let [is_relative, is_absolute] =
            [0.0, tolerance].map(|floor| is_within(cx, step_size, size, [noise, floor]));
        let is_tiny = cx.select(falls, is_relative?, is_absolute?)?;
        let is_noise = vector::all(cx, &[is_slow, is_linear, is_tiny, is_credible])?;
        let is_solved = cx.or(has_converged, is_noise)?;

        // Rounding in a large equation may hide a small one's gain, so a tiny step needs none.
        let is_whole = cx.not(falls).and_then(|it| cx.or(it, is_solved))?;
        let (whole, shortened) = (difference(cx, &x, &step)?, minus(cx, &x, length, &step)?);
        let last = vector::replaced(cx, &whole, &zero, 0.0)?;
        let next = choose(cx, is_whole, &whole, &shortened)
            .and_then(|it| choose(cx, has_converged, &last, &it))?;
        let [count, has_trips] = limits.count(cx, count)?;
        let flags = [cx.not(is_solved)?, has_trips, cx.or(falls, is_tiny)?];
        Ok(([next, peak, worst], [vector::all(cx, &flags)?, is_solved, count]))
    })?;
    if_solved(cx, is_solved, &x)
}

/// The function's value at `x`, and the product with its Jacobian there.
fn linearise(cx: &mut dyn Tracer, function: &Closure, x: &[NodeId]) -> Result<(Vector, Closure)> {
    let here = Linearised::new(cx, function.program.clone(), &[x, &function.captures].concat())?;
    Ok((here.results(), here.operator(cx, x, Direction::Forward)?))
}

/// Each equation's slope along `step`, and how much that changes over it. The step is stretched so that
/// rounding cannot swallow it.
fn bend_along(
    cx: &mut dyn Tracer,
    function: &Closure,
    jacobian: &Closure,
    [x, step]: [&[NodeId]; 2],
) -> Result<[Vector; 2]> {
    let epsilon = Precision::of(cx[x[0]].dtype).epsilon;
    let lengths = vector::widened(cx, step, epsilon, x)?;
    let step = vector::pairwise(cx, [step, &lengths], |g, step, length| {
        let (is_negative, negated) = (g.with_number(Binary::Lt, step, 0.0)?, g.neg(length)?);
        g.select(is_negative, negated, length)
    })?;
    let end = difference(cx, x, &step)?;
    let (slope, there) = (jacobian.apply(cx, &step)?, linearise(cx, function, &end)?.1);
    let bend = there.apply(cx, &step).and_then(|it| difference(cx, &it, &slope))?;
    Ok([slope, bend])
}

/// The `vanishing` unknowns whose steps are not `small`, if making them 0 solves exactly each equation
/// that it changes. Otherwise none.
fn zero_unknowns(
    g: &mut Graph,
    function: &Closure,
    [x, residual]: [&[NodeId]; 2],
    [vanishing, small]: [&[NodeId]; 2],
) -> Result<Vector> {
    let moving = vector::each(g, small, Graph::not)?;
    let picked = vector::both(g, vanishing, &moving)?;
    let there = vector::replaced(g, x, &picked, 0.0).and_then(|it| function.apply(g, &it))?;
    let (solved, same) =
        (vector::zeros_in(g, &there)?, vector::pairwise(g, [&there, residual], Graph::eq)?);
    let fits = vector::either(g, &solved, &same).and_then(|it| vector::all(g, &it))?;
    vector::each(g, &picked, |g, mask| g.and(mask, fits))
}

/// `amount <= share * size + floor`
fn is_within(
    g: &mut Graph,
    amount: NodeId,
    size: NodeId,
    [share, floor]: [f64; 2],
) -> Result<NodeId> {
    let (share, floor) = (g.number(size, share)?, g.number(size, floor)?);
    g.fma(share, size, floor).and_then(|allowed| g.le(amount, allowed))
}

/// Armijo's condition, for a step that has `left` this share of the squared residual.
fn has_fallen_enough(g: &mut Graph, length: NodeId, left: NodeId) -> Result<NodeId> {
    let (gain, wanted) =
        (g.number_with(Binary::Sub, 1.0, left)?, g.with_number(Binary::Mul, length, DECREASE)?);
    g.lt(wanted, gain)
}

/// Halves the step until the residual falls. Gives the last share of the step that it tried, and the
/// share of the squared residual that is left there.
fn line_search(
    cx: &mut dyn Tracer,
    function: &Closure,
    [x, step, residual]: [&[NodeId]; 3],
    is_needed: NodeId,
) -> Result<[NodeId; 2]> {
    let scale = largest(cx, residual)?;
    let square = |g: &mut Graph, residual: &[NodeId]| {
        vector::over(g, residual, scale).and_then(|unit| vector::dot(g, &unit, &unit))
    };
    // The step is lost in rounding once it is so for every unknown.
    let shares = vector::pairwise(cx, [step, x], Graph::div)?;
    let shares =
        vector::zeros_in(cx, step).and_then(|it| vector::replaced(cx, &shares, &it, 0.0))?;
    let (before, size) = (square(cx, residual)?, largest(cx, &shares)?);
    let epsilon = Precision::of(cx[size].dtype).epsilon;
    let lost = cx.number_with(Binary::Div, epsilon, size)?;
    let shortest = cx.with_number(Binary::Max, lost, SHORTEST_STEP)?;
    let first = ([], [is_needed, cx.number(size, 2.0)?, cx.number(size, 1.0)?]);
    let ([], [_, length, left]) = repeat(cx, Trips::While, first, |g, ([], [_, length, _])| {
        let length = g.with_number(Binary::Mul, length, 0.5)?;
        let there = minus(g, x, length, step).and_then(|trial| function.apply(g, &trial))?;
        let left = square(g, &there).and_then(|after| g.div(after, before))?;
        let is_too_long = has_fallen_enough(g, length, left).and_then(|it| g.not(it))?;
        let goes_on = g.lt(shortest, length).and_then(|it| g.and(it, is_too_long))?;
        Ok(([], [goes_on, length, left]))
    })?;
    Ok([length, left])
}
