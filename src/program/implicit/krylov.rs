//! Large linear systems, by iterations that need only the operator's products with vectors.
//!
//! Each gives its last iterate, and whether the square of the residual that it tracks fell to `goal`.
//! The elements of `b` are at most 1, so no sum of their squares overflows or underflows.

use super::vector::{self, Vector, choose, dot, minus, or_else, plus, repeat};
use crate::ad::Tracer;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Unary};
use crate::program::loops::Trips;
use crate::program::record::Closure;

/// An iteration whose squared residual grows beyond this has diverged.
const DIVERGED: f64 = 1e30;
/// The least cosine for which BiCGStab takes the step of least residual, after Sleijpen and van der
/// Vorst. A step near 0, as a rotation gives, would break the iteration down.
const LEAST_COSINE: f64 = 0.7;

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

/// Van der Vorst's BiCGStab. Its tracked residual drifts from the true one, and it may break down, so it
/// starts again from the true residual as long as that halves.
pub fn bicgstab(
    cx: &mut dyn Tracer,
    operator: &Closure,
    b: &[NodeId],
    stop: Stop,
) -> Result<(Vector, NodeId)> {
    let (count, error) = (cx.scalar(0_u32)?, dot(cx, b, b)?);
    let scalars = [stop.goes_on(cx, error, count)?, count, error, cx.le(error, stop.goal)?];
    let first = ([vector::filled(cx, b, 0.0)?, b.to_vec()], scalars);
    let ([x, _], [.., has_converged]) = repeat(cx, Trips::While, first, |cx, state| {
        let ([x, residual], [_, count, before, _]) = state;
        let (x, [count, tracked]) = run_bicgstab(cx, operator, [x, residual], count, stop)?;
        let residual =
            operator.apply(cx, &x).and_then(|image| vector::difference(cx, b, &image))?;
        let error = dot(cx, &residual, &residual)?;
        let gains = cx.with_number(Binary::Mul, before, 0.25).and_then(|it| cx.lt(error, it))?;
        let goes_on = stop.goes_on(cx, error, count).and_then(|it| cx.and(it, gains))?;
        let (by_tracked, by_true) = (cx.le(tracked, stop.goal)?, cx.le(error, stop.goal)?);
        Ok(([x, residual], [goes_on, count, error, cx.or(by_tracked, by_true)?]))
    })?;
    Ok((x, has_converged))
}

/// Gives the last finite iterate, the count of iterations so far, and the squared residual.
fn run_bicgstab(
    cx: &mut dyn Tracer,
    operator: &Closure,
    [x, residual]: [Vector; 2],
    count: NodeId,
    stop: Stop,
) -> Result<(Vector, [NodeId; 2])> {
    let shadow = noise(cx, &x)?;
    let (error, product) = (dot(cx, &residual, &residual)?, dot(cx, &shadow, &residual)?);
    let first = ([x, residual.clone(), residual], [cx.scalar(true)?, count, error, product]);
    let ([x, ..], [_, count, error, _]) = repeat(cx, Trips::While, first, |g, state| {
        let ([x, residual, direction], [_, count, _, product]) = state;
        let image = operator.apply(g, &direction)?;
        let length = dot(g, &shadow, &image).and_then(|it| g.div(product, it))?;
        let halfway = minus(g, &residual, length, &image)?;
        let halfway_image = operator.apply(g, &halfway)?;
        let weight = stabilising_step(g, &halfway, &halfway_image)?;
        let next = plus(g, &x, length, &direction).and_then(|x| plus(g, &x, weight, &halfway))?;
        let residual = minus(g, &halfway, weight, &halfway_image)?;

        let (error, next_product) = (dot(g, &residual, &residual)?, dot(g, &shadow, &residual)?);
        let (fall, steps) = (g.div(next_product, product)?, g.div(length, weight)?);
        let (share, kept) = (g.mul(fall, steps)?, minus(g, &direction, weight, &image)?);
        let direction = plus(g, &residual, share, &kept)?;
        let x = vector::is_finite(g, &[length, weight]).and_then(|it| choose(g, it, &next, &x))?;
        let count = g.with_number(Binary::Add, count, 1.0)?;
        Ok(([x, residual, direction], [stop.goes_on(g, error, count)?, count, error, next_product]))
    })?;
    Ok((x, [count, error]))
}

/// The multiple of `image` to take from `residual`; 0 if the image is.
fn stabilising_step(g: &mut Graph, residual: &[NodeId], image: &[NodeId]) -> Result<NodeId> {
    let (along, square) = (dot(g, image, residual)?, dot(g, image, image)?);
    let ratio = dot(g, residual, residual).and_then(|it| g.div(it, square))?;
    let least =
        g.unary(Unary::Sqrt, ratio).and_then(|it| g.with_number(Binary::Mul, it, LEAST_COSINE))?;
    let best = g.div(along, square).and_then(|it| g.unary(Unary::Abs, it))?;
    let (size, is_backwards) = (g.max(best, least)?, g.with_number(Binary::Lt, along, 0.0)?);
    let step = g.neg(size).and_then(|backwards| g.select(is_backwards, backwards, size))?;
    let has_image = g.with_number(Binary::Ne, square, 0.0)?;
    Ok(or_else(g, has_image, &[step], 0.0)?[0])
}

/// A fixed vector with no pattern, so that no problem's structure makes it orthogonal to a residual.
fn noise(g: &mut Graph, like: &[NodeId]) -> Result<Vector> {
    let mut first = 1.0;
    vector::each(g, like, |g, part| {
        let (dtype, shape) = (g[part].dtype, g[part].shape.clone());
        let mut bits =
            g.iota(shape.clone()).and_then(|it| g.with_number(Binary::Add, it, first))?;
        first += shape.len() as f64;
        for _ in 0..2 {
            bits = g.with_number(Binary::Mul, bits, 2_654_435_761.0)?;
            bits = g.with_number(Binary::Shr, bits, 15.0).and_then(|high| g.xor(bits, high))?;
        }
        let signed = g.bitcast(bits, DType::I32).and_then(|it| g.cast(it, dtype))?;
        g.with_number(Binary::Mul, signed, 0.5_f64.powi(31))
    })
}
