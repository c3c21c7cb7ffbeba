//! Large linear systems, by iterations that need only the operator's products with vectors.
//!
//! Each gives its last iterate, and whether the square of the residual that it tracks fell to `goal`.
//! The elements of `b` are at most 1, so no sum of their squares overflows or underflows.

use super::vector::{self, Vector, choose, dot, minus, or_else, plus, repeat};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary;
use crate::program::loops::Trips;
use crate::program::record::Closure;

/// An iteration whose squared residual grows beyond this has diverged.
const DIVERGED: f64 = 1e30;

#[derive(Clone, Copy)]
pub struct Stop {
    pub goal: NodeId,
    pub max_iterations: u32,
}

impl Stop {
    /// False for a NaN `error`.
    fn goes_on(self, g: &mut Graph, error: NodeId, count: NodeId) -> Result<NodeId> {
        let (is_short, is_sane) =
            (g.lt(self.goal, error)?, g.with_number(Binary::Lt, error, DIVERGED)?);
        let has_trips = g.with_number(Binary::Lt, count, self.max_iterations.into())?;
        vector::all(g, &[is_short, is_sane, has_trips])
    }
}

pub fn conjugate_gradients(
    cx: &mut dyn Tracer,
    operator: &Closure,
    preconditioner: Option<&Closure>,
    b: &[NodeId],
    start: Option<&[NodeId]>,
    stop: Stop,
) -> Result<(Vector, NodeId)> {
    let precondition = |g: &mut Graph, residual: &[NodeId]| match preconditioner {
        Some(preconditioner) => preconditioner.apply(g, residual),
        None => Ok(residual.to_vec()),
    };
    let (x, residual) = match start {
        Some(start) => best_multiple(cx, operator, b, start)?,
        None => (vector::filled(cx, b, 0.0)?, b.to_vec()),
    };
    let (direction, count) = (precondition(cx, &residual)?, cx.scalar(0_u32)?);
    let (error, product) = (dot(cx, &residual, &residual)?, dot(cx, &residual, &direction)?);
    let first =
        ([x, residual, direction], [stop.goes_on(cx, error, count)?, count, error, product]);
    let ([x, ..], [_, _, error, _]) = repeat(cx, Trips::While, first, |g, state| {
        let ([x, residual, direction], [_, count, _, product]) = state;
        let image = operator.apply(g, &direction)?;
        let curvature = dot(g, &direction, &image)?;
        let length = g.div(product, curvature)?;
        let (x, residual) =
            (plus(g, &x, length, &direction)?, minus(g, &residual, length, &image)?);
        let guess = precondition(g, &residual)?;
        let next_product = dot(g, &residual, &guess)?;
        let direction =
            g.div(next_product, product).and_then(|share| plus(g, &guess, share, &direction))?;
        // An operator or a preconditioner that is not positive definite ends the iteration.
        let is_definite =
            g.min(curvature, product).and_then(|it| g.number_with(Binary::Lt, 0.0, it))?;
        let error = dot(g, &residual, &residual)?;
        let error = or_else(g, is_definite, &[error], f64::NAN)?[0];
        let count = g.with_number(Binary::Add, count, 1.0)?;
        Ok(([x, residual, direction], [stop.goes_on(g, error, count)?, count, error, next_product]))
    })?;
    Ok((x, cx.le(error, stop.goal)?))
}

/// The multiple of `start` that is nearest to the solution, and its residual. So a start that is far
/// too large, or NaN, does no harm.
fn best_multiple(
    g: &mut Graph,
    operator: &Closure,
    b: &[NodeId],
    start: &[NodeId],
) -> Result<(Vector, Vector)> {
    let image = operator.apply(g, start)?;
    let (along, curvature) = (dot(g, start, b)?, dot(g, start, &image)?);
    let multiple = g.div(along, curvature)?;
    let is_useful = vector::is_finite(g, &[multiple, curvature])?;
    let (x, residual) = (vector::times(g, start, multiple)?, minus(g, b, multiple, &image)?);
    Ok((or_else(g, is_useful, &x, 0.0)?, choose(g, is_useful, &residual, b)?))
}

/// BiCGStab(2), after Sleijpen and Fokkema. Unlike plain BiCGStab, it copes with eigenvalues near the
/// imaginary axis, as a wave's are. Its tracked residual drifts from the true one, and it may break
/// down, so it starts again from the true residual as long as that halves.
pub fn bicgstab(
    cx: &mut dyn Tracer,
    operator: &Closure,
    b: &[NodeId],
    stop: Stop,
) -> Result<(Vector, NodeId)> {
    // The iteration takes the operator's fourth power, which may overflow unless its size is near 1.
    let shadow = cx.scalar(0_u32).and_then(|seed| vector::noise(cx, b, seed))?;
    let gain = operator.apply(cx, &shadow).and_then(|image| vector::largest(cx, &image))?;
    let operator = &vector::function_of(cx, b, |g, x| {
        operator.apply(g, x).and_then(|image| vector::over(g, &image, gain))
    })?;

    let (count, error) = (cx.scalar(0_u32)?, dot(cx, b, b)?);
    let scalars = [stop.goes_on(cx, error, count)?, count, error, cx.le(error, stop.goal)?];
    let first = ([vector::filled(cx, b, 0.0)?, b.to_vec()], scalars);
    let ([x, _], [.., has_converged]) = repeat(cx, Trips::While, first, |cx, state| {
        let ([x, residual], [_, count, before, _]) = state;
        let (x, [count, tracked]) =
            run_bicgstab(cx, operator, &shadow, [x, residual], count, stop)?;
        let residual =
            operator.apply(cx, &x).and_then(|image| vector::difference(cx, b, &image))?;
        let error = dot(cx, &residual, &residual)?;
        let gains = cx.with_number(Binary::Mul, before, 0.25).and_then(|it| cx.lt(error, it))?;
        let goes_on = stop.goes_on(cx, error, count).and_then(|it| cx.and(it, gains))?;
        let (by_tracked, by_true) = (cx.le(tracked, stop.goal)?, cx.le(error, stop.goal)?);
        Ok(([x, residual], [goes_on, count, error, cx.or(by_tracked, by_true)?]))
    })?;
    Ok((vector::over(cx, &x, gain)?, has_converged))
}

/// Gives the last iterate, the count of iterations so far, and the squared residual.
fn run_bicgstab(
    cx: &mut dyn Tracer,
    operator: &Closure,
    shadow: &[NodeId],
    [x, residual]: [Vector; 2],
    count: NodeId,
    stop: Stop,
) -> Result<(Vector, [NodeId; 2])> {
    let (error, zero) = (dot(cx, &residual, &residual)?, cx.number(x[0], 0.0)?);
    let first =
        ([x, residual, vector::filled(cx, shadow, 0.0)?], [cx.scalar(true)?, count, error, zero]);
    let ([x, ..], [_, count, error, _]) = repeat(cx, Trips::While, first, |g, state| {
        // `r[k]` is the operator's k-th power times the residual, and `u[k]` the same for the direction.
        let ([mut x, residual, direction], [_, count, _, mut divisor]) = state;
        let (mut r, mut u) = (vec![residual], vec![direction]);
        // Two steps of biconjugate gradients.
        for step in 0..2 {
            let product = dot(g, shadow, &r[step])?;
            let share = quotient(g, product, divisor)?;
            for (u, r) in u.iter_mut().zip(&r) {
                *u = minus(g, r, share, u)?;
            }
            u.push(operator.apply(g, &u[step])?);
            divisor = dot(g, shadow, &u[step + 1])?;
            let length = quotient(g, product, divisor)?;
            for (r, u) in r.iter_mut().zip(&u[1..]) {
                *r = minus(g, r, length, u)?;
            }
            r.push(operator.apply(g, &r[step])?);
            x = plus(g, &x, length, &u[0])?;
        }

        // The multiples of r[1] and r[2] that leave the least of r[0].
        let (first_share, rest) = project(g, &r[0], &r[1])?;
        let (overlap, new) = project(g, &r[2], &r[1])?;
        let (second, residual) = project(g, &rest, &new)?;
        let first = g.mul(second, overlap).and_then(|it| g.sub(first_share, it))?;
        let x = plus(g, &x, first, &r[0]).and_then(|x| plus(g, &x, second, &r[1]))?;
        let direction =
            minus(g, &u[0], first, &u[1]).and_then(|it| minus(g, &it, second, &u[2]))?;
        let divisor = g.mul(second, divisor).and_then(|it| g.neg(it))?;

        let (error, count) =
            (dot(g, &residual, &residual)?, g.with_number(Binary::Add, count, 2.0)?);
        let is_intact = g.with_number(Binary::Ne, divisor, 0.0)?;
        let goes_on = stop.goes_on(g, error, count).and_then(|it| g.and(it, is_intact))?;
        Ok(([x, residual, direction], [goes_on, count, error, divisor]))
    })?;
    Ok((x, [count, error]))
}

/// The multiple of `along` that is nearest to `x`, and what is left of `x`.
fn project(g: &mut Graph, x: &[NodeId], along: &[NodeId]) -> Result<(NodeId, Vector)> {
    let (product, square) = (dot(g, x, along)?, dot(g, along, along)?);
    let multiple = quotient(g, product, square)?;
    Ok((multiple, minus(g, x, multiple, along)?))
}

/// `a / b`, or 0 if `b` is, as it is once the residual has vanished.
fn quotient(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    let (is_defined, quotient) = (g.with_number(Binary::Ne, b, 0.0)?, g.div(a, b)?);
    Ok(or_else(g, is_defined, &[quotient], 0.0)?[0])
}
