//! The value of a fixed point, by repeating the function.
//!
//! The trips run in rounds. A trip only asks whether each unknown has settled beside its own size. The
//! end of a round has the dearer tests, for unknowns that tend to 0 or that rounding keeps moving.

use super::Precision;
use super::nonlinear::{Limits, if_solved};
use super::vector::{self, Vector, difference, largest, repeat, within};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary;
use crate::program::loops::Trips;
use crate::program::record::Closure;

/// A round has this many trips, and a quarter of those before it, so that a slow gain shows in time.
const SHORTEST_ROUND: f64 = 16.0;
/// The largest step, in epsilons, that rounding may keep up in a slow contraction.
const JITTER: f64 = 1000.0;
/// A round whose steps keep this share of their size has met the limit of rounding.
const LITTLE_GAIN: f64 = 0.98;
/// Through how many trips an unknown's scale is followed back to the others.
const PROBES: usize = 4;

/// Repeats `x = function(x)`. NaN if that does not converge.
pub fn solve(
    cx: &mut dyn Tracer,
    function: &Closure,
    start: &[NodeId],
    limits: Limits,
) -> Result<Vector> {
    let dtype = cx[start[0]].dtype;
    let epsilon = Precision::of(dtype).epsilon;
    let jitter = JITTER * epsilon;
    let scalars = [
        cx.scalar(true)?,
        cx.scalar(false)?,
        cx.scalar(0_u32)?,
        cx.number(start[0], f64::INFINITY)?,
    ];
    let first = ([start.to_vec(), start.to_vec()], scalars);
    let ([x, _], [_, is_solved, ..]) = repeat(cx, Trips::While, first, |cx, state| {
        let ([before, peak], [_, _, first_count, earlier_level]) = state;
        let ([x, step, travel], [has_settled, count]) =
            round(cx, function, &before, first_count, limits)?;
        let next = function.apply(cx, &x)?;
        let next_step = difference(cx, &next, &x)?;
        let sizes = scales(cx, function, [&x, &next], jitter, count)?;
        let is_small = is_settled(cx, [&next_step, &step, &sizes], limits.tolerance)?;

        // Rounding error is small, leads nowhere, and no longer shrinks.
        let trips = cx.sub(count, first_count).and_then(|it| cx.cast(it, dtype))?;
        let shares = vector::pairwise(cx, [&travel, &sizes], Graph::div)?;
        let shares =
            vector::zeros_in(cx, &travel).and_then(|it| vector::replaced(cx, &shares, &it, 0.0))?;
        let level = largest(cx, &shares).and_then(|it| cx.div(it, trips))?;
        let (drift, aimless) =
            (difference(cx, &x, &before)?, vector::widened(cx, &travel, 16.0 * epsilon, &sizes)?);
        let mut signs = within(cx, &drift, 0.25, &aimless)?;
        signs.push(cx.with_number(Binary::Le, level, jitter)?);
        signs.push(
            cx.with_number(Binary::Mul, earlier_level, LITTLE_GAIN)
                .and_then(|it| cx.le(it, level))?,
        );
        let is_noise = vector::all(cx, &signs)?;
        let is_solved = cx.or(has_settled, is_small).and_then(|it| cx.or(it, is_noise))?;

        // An unknown that vanishes goes on from 0, if the function keeps it there.
        let peak = vector::greater(cx, &peak, &travel)?;
        let (vanishing, moving) =
            (limits.vanishing(cx, &x, &peak)?, within(cx, &x, 1.0 / jitter, &step)?);
        let picked = vector::both(cx, &vanishing, &moving)?;
        let there =
            vector::replaced(cx, &x, &picked, 0.0).and_then(|it| function.apply(cx, &it))?;
        let zero = vector::zeros_in(cx, &there).and_then(|it| vector::both(cx, &it, &picked))?;
        let onward = vector::replaced(cx, &x, &zero, 0.0)?;

        // Rounding often ends in a swing between two points, with the solution halfway.
        let half = cx.number(x[0], 0.5)?;
        let middle = vector::plus(cx, &x, half, &next_step)?;
        let last = vector::choose(cx, is_noise, &middle, &x)?;
        let x = vector::choose(cx, is_solved, &last, &onward)?;
        let has_trips = cx.with_number(Binary::Lt, count, limits.max_iterations.into())?;
        let flags = [cx.not(is_solved)?, has_trips, vector::is_finite(cx, &x)?];
        Ok(([x, peak], [vector::all(cx, &flags)?, is_solved, count, level]))
    })?;
    if_solved(cx, is_solved, &x)
}

/// Gives the last iterate, its step, and the distance that each unknown went; and then whether they have
/// settled, and the count of trips so far.
fn round(
    cx: &mut dyn Tracer,
    function: &Closure,
    start: &[NodeId],
    count: NodeId,
    limits: Limits,
) -> Result<vector::State<3, 2>> {
    let end = cx
        .with_number(Binary::Shr, count, 2.0)
        .and_then(|it| cx.with_number(Binary::Add, it, SHORTEST_ROUND))?;
    let end = cx.add(count, end)?;
    let vectors =
        [start.to_vec(), vector::filled(cx, start, f64::NAN)?, vector::filled(cx, start, 0.0)?];
    let first = (vectors, [cx.scalar(true)?, cx.scalar(false)?, count]);
    let (vectors, [_, has_settled, count]) = repeat(cx, Trips::While, first, |g, state| {
        let ([x, earlier_step, travel], [_, _, count]) = state;
        let next = function.apply(g, &x)?;
        let step = difference(g, &next, &x)?;
        let has_settled = is_settled(g, [&step, &earlier_step, &next], limits.tolerance)?;
        let travel = vector::widened(g, &travel, 1.0, &step)?;
        let [count, has_trips] = limits.count(g, count)?;
        let flags = [g.not(has_settled)?, has_trips, g.lt(count, end)?];
        Ok(([next, step, travel], [vector::all(g, &flags)?, has_settled, count]))
    })?;
    Ok((vectors, [has_settled, count]))
}

/// Whether each unknown's steps to come add up to at most `tolerance` of its size. If each step is 0.99
/// of the one before, they add up to 100 times this one.
fn is_settled(
    g: &mut Graph,
    [step, earlier_step, sizes]: [&[NodeId]; 3],
    tolerance: f64,
) -> Result<NodeId> {
    let change = difference(g, step, earlier_step).and_then(|it| vector::magnitudes(g, &it))?;
    let (sizes, earlier) = (vector::magnitudes(g, sizes)?, vector::magnitudes(g, earlier_step)?);
    // A change that rounding can explain says nothing of the rate.
    let epsilon = Precision::of(g[step[0]].dtype).epsilon;
    let epsilon = g.number(step[0], epsilon)?;
    let change = vector::minus(g, &change, epsilon, &sizes)?;
    let rates = vector::pairwise(g, [&change, &earlier], |g, change, earlier| {
        let rate = g.div(change, earlier).and_then(|it| g.with_number(Binary::Max, it, 0.0))?;
        g.with_number(Binary::Min, rate, 1.0)
    })?;
    let allowed = vector::pairwise(g, [&rates, &sizes], Graph::mul)?;
    let (small, still) = (within(g, step, tolerance, &allowed)?, vector::zeros_in(g, step)?);
    vector::either(g, &small, &still).and_then(|it| vector::all(g, &it))
}

/// Each unknown's size, or that of the terms that it is made of: one that is 0 by symmetry has none of
/// its own. They show in how it follows when every unknown is moved by `share` of itself.
fn scales(
    cx: &mut dyn Tracer,
    function: &Closure,
    [x, image]: [&[NodeId]; 2],
    share: f64,
    seed: NodeId,
) -> Result<Vector> {
    let (trips, share) =
        (Trips::Counted { length: PROBES, reverse: false }, cx.number(x[0], share)?);
    let ([sizes], _) = repeat(cx, trips, ([x.to_vec()], [seed]), |g, ([sizes], [seed])| {
        let moved =
            vector::scrambled(g, &sizes, seed).and_then(|it| vector::plus(g, x, share, &it))?;
        let change = function.apply(g, &moved).and_then(|it| difference(g, &it, image))?;
        let found = vector::over(g, &change, share)?;
        // A probe may leave the function's domain.
        let unusable = vector::pairwise(g, [&found, &found], |g, a, b| g.binary(Binary::Ne, a, b))?;
        let found = vector::replaced(g, &found, &unusable, 0.0)?;
        Ok(([vector::greater(g, &sizes, &found)?], [g.with_number(Binary::Add, seed, 1.0)?]))
    })?;
    // A steep function would make the sizes grow with every probe.
    let most = largest(cx, x)?;
    vector::each(cx, &sizes, |g, size| g.min(size, most))
}
