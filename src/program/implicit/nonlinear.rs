//! The values of a fixed point and of a root. Each is NaN if the iteration does not converge.

use super::Precision;
use super::equation::Linearised;
use super::linear::{Solver, System};
use super::vector::{self, Vector, choose, difference, largest, minus, repeat};
use crate::ad::{Direction, Tracer};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Unary};
use crate::program::loops::Trips;
use crate::program::record::Closure;

/// The share of the fall that its slope promises, which a step of Newton's method must deliver.
const DECREASE: f64 = 1e-4;
/// Where a line search gives up, if the step is not lost in rounding before.
const SHORTEST_STEP: f64 = 1e-30;
/// A step that leaves this share of the squared residual may have met the limit of rounding.
const LITTLE_GAIN: f64 = 0.98;

#[derive(Clone, Copy)]
pub struct Limits {
    pub tolerance: f64,
    pub max_iterations: u32,
}

impl Limits {
    /// The count after one more trip, and whether yet another may follow.
    fn count(self, g: &mut Graph, count: NodeId) -> Result<[NodeId; 2]> {
        let count = g.with_number(Binary::Add, count, 1.0)?;
        Ok([count, g.with_number(Binary::Lt, count, self.max_iterations.into())?])
    }

    /// Whether each element of `step` is within `share` of that of `x`. An element that tends to 0
    /// has no size of its own, so a small part of the start's size is added to each.
    fn is_small(
        self,
        g: &mut Graph,
        [step, x, start]: [&[NodeId]; 3],
        share: NodeId,
    ) -> Result<NodeId> {
        let floor =
            largest(g, start).and_then(|it| g.with_number(Binary::Mul, it, self.tolerance))?;
        let flags = vector::pairwise(g, [step, x], |g, step, x| {
            let size = g.unary(Unary::Abs, x).and_then(|it| g.add(it, floor))?;
            let (step, allowed) = (g.unary(Unary::Abs, step)?, g.mul(size, share)?);
            g.le(step, allowed)
        })?;
        vector::all(g, &flags)
    }
}

fn if_solved(g: &mut Graph, is_solved: NodeId, x: &[NodeId]) -> Result<Vector> {
    let is_good = vector::is_finite(g, x).and_then(|it| g.and(it, is_solved))?;
    vector::or_else(g, is_good, x, f64::NAN)
}

/// Repeats `x = function(x)`.
pub fn fixed_point(
    cx: &mut dyn Tracer,
    function: &Closure,
    start: &[NodeId],
    limits: Limits,
) -> Result<Vector> {
    let scalars = [cx.scalar(true)?, cx.scalar(false)?, cx.scalar(0_u32)?];
    let first = ([start.to_vec(), vector::filled(cx, start, f64::NAN)?], scalars);
    let ([x, _], [_, is_solved, _]) = repeat(cx, Trips::While, first, |g, state| {
        let ([x, earlier_step], [_, _, count]) = state;
        let next = function.apply(g, &x)?;
        let step = difference(g, &next, &x)?;
        let (size, earlier_size) = (largest(g, &step)?, largest(g, &earlier_step)?);
        // If each step is 0.99 of the one before, the steps to come add up to 100 times this one.
        let change = difference(g, &step, &earlier_step).and_then(|it| largest(g, &it))?;
        let rate =
            g.div(change, earlier_size).and_then(|it| g.with_number(Binary::Min, it, 1.0))?;
        let share = g.with_number(Binary::Mul, rate, limits.tolerance)?;
        let is_small = limits.is_small(g, [&step, &next, start], share)?;
        // Rounding in the large elements may keep the small ones from settling.
        let allowed = largest(g, &next).and_then(|it| g.mul(it, share))?;
        let (is_level, is_within) = (g.le(earlier_size, size)?, g.le(size, allowed)?);
        let (is_noise, is_still) =
            (g.and(is_level, is_within)?, g.with_number(Binary::Eq, size, 0.0)?);
        let is_solved = g.or(is_small, is_noise).and_then(|it| g.or(it, is_still))?;

        let [count, has_trips] = limits.count(g, count)?;
        let flags = [g.not(is_solved)?, has_trips, vector::is_finite(g, &[size])?];
        Ok(([next, step], [vector::all(g, &flags)?, is_solved, count]))
    })?;
    if_solved(cx, is_solved, &x)
}

/// Newton's method on `function(x) = 0`, with a line search on the residual's length.
pub fn root(
    cx: &mut dyn Tracer,
    function: &Closure,
    start: &[NodeId],
    limits: Limits,
) -> Result<Vector> {
    let Limits { tolerance, .. } = limits;
    let noise = Precision::of(cx[start[0]].dtype).epsilon.sqrt().max(tolerance);
    // The next step corrects the error of this one, so a rough linear solve serves.
    let solver = Solver::new(false, tolerance.sqrt().min(0.01), vector::len(cx, start));
    let scalars =
        [cx.scalar(true)?, cx.scalar(false)?, cx.scalar(0_u32)?, cx.number(start[0], 0.0)?];
    let ([x], [_, is_solved, ..]) =
        repeat(cx, Trips::While, ([start.to_vec()], scalars), |cx, state| {
            let ([x], [_, _, count, worst]) = state;
            let here = Linearised::new(
                cx,
                function.program.clone(),
                &[&x[..], &function.captures].concat(),
            )?;
            let (residual, jacobian) = (here.results(), here.operator(cx, &x, Direction::Forward)?);
            let system =
                System { operator: &jacobian, preconditioner: None, b: &residual, start: None };
            let step = solver.solve(cx, &system)?;
            let (error, size, step_size) =
                (largest(cx, &residual)?, largest(cx, &x)?, largest(cx, &step)?);
            let worst = cx.max(worst, error)?;

            // Any step is small beside an `x` that has leapt far away, so there the residual must fall too.
            let has_fallen =
                cx.with_number(Binary::Mul, worst, 0.1).and_then(|it| cx.le(error, it))?;
            let moved = difference(cx, &x, start).and_then(|it| largest(cx, &it))?;
            let is_near_start = is_within(cx, moved, size, [0.03, tolerance])?;
            let is_credible = cx.or(has_fallen, is_near_start)?;
            let share = cx.number(size, tolerance)?;
            let is_small = limits.is_small(cx, [&step, &x, start], share)?;
            let has_converged = cx.and(is_small, is_credible)?;

            let is_needed = [cx.not(has_converged)?, vector::is_finite(cx, &[step_size])?];
            let is_needed = vector::all(cx, &is_needed)?;
            let [length, left] = line_search(cx, function, [&x, &step, &residual], is_needed)?;
            let falls = has_fallen_enough(cx, length, left)?;
            // Where rounding ends the progress, a step that is nearly small enough must do. Only a
            // residual that no step lowers excuses one that is small beside 1 alone.
            let is_slow =
                cx.with_number(Binary::Lt, left, LITTLE_GAIN).and_then(|it| cx.not(it))?;
            let bounds =
                [0.0, tolerance].map(|floor| is_within(cx, step_size, size, [noise, floor]));
            let [is_relative, is_absolute] = bounds;
            let is_tiny = cx.select(falls, is_relative?, is_absolute?)?;
            let is_noise = vector::all(cx, &[is_slow, is_tiny, is_credible])?;
            let is_solved = cx.or(has_converged, is_noise)?;

            let (whole, shortened) = (difference(cx, &x, &step)?, minus(cx, &x, length, &step)?);
            let next = choose(cx, falls, &shortened, &x)
                .and_then(|it| choose(cx, has_converged, &whole, &it))?;
            let [count, has_trips] = limits.count(cx, count)?;
            let flags = [cx.not(is_solved)?, has_trips, falls];
            Ok(([next], [vector::all(cx, &flags)?, is_solved, count, worst]))
        })?;
    if_solved(cx, is_solved, &x)
}

/// `amount <= share * size + floor`
pub fn is_within(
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
    let (before, size, step_size) = (square(cx, residual)?, largest(cx, x)?, largest(cx, step)?);
    let epsilon = Precision::of(cx[size].dtype).epsilon;
    let lost = cx.div(size, step_size).and_then(|it| cx.with_number(Binary::Mul, it, epsilon))?;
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
