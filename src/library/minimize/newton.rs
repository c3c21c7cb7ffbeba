//! Newton's method, with each step found by conjugate gradients on Hessian-vector products.

use super::line_search::search;
use super::objective::{Objective, Point};
use super::vector::Vector;
use crate::error::Result;
use crate::op::Binary;
use crate::runtime::Session;

/// Bounds one step's work. Every iterate leads downhill, so stopping early is safe.
const MAX_PRODUCTS: usize = 250;
/// The tolerance of the step that measures the distance to the minimum.
const FINE: f64 = 1e-4;

pub fn step(
    session: &mut Session<'_>,
    objective: &mut Objective<'_>,
    from: &Point,
    first_norm: f64,
) -> Result<Option<Point>> {
    // Rough steps serve far from the minimum, and finer ones near it keep the order above 1.
    let tolerance = (from.gradient_norm / first_norm).sqrt().min(0.5);
    let (direction, _) =
        objective.with_recording(session, &from.place, |session, loss, recording| {
            solve(session, (&from.gradient, from.gradient_norm), tolerance, |session, v| {
                loss.curvature(session, recording, v)
            })
        })?;
    search(session, objective, from, &direction)
}

/// How far the minimum lies from `at`, by a Newton step; `None` where the loss does not curve upwards.
pub fn distance_to_minimum(
    session: &mut Session<'_>,
    at: &Point,
    hessian: impl Fn(&mut Session<'_>, &Vector) -> Result<Vector>,
) -> Result<Option<f64>> {
    // Without a gradient, any direction serves to test the curvature.
    let length = 1.0 / (at.gradient.len() as f64).sqrt();
    let unit = Vector::compute(session, [&at.gradient], |g, [gradient]| match at.gradient_norm {
        0.0 => g.full_like(gradient, length),
        norm => g.with_number(Binary::Div, gradient, norm),
    })?;
    let (step, is_convex) = solve(session, (&unit, 1.0), FINE, hessian)?;
    let length = step.dot(session, &step)?.sqrt();
    Ok(is_convex.then_some(length * at.gradient_norm))
}

/// The step that the Hessian maps to minus the gradient, within a relative `tolerance`, and whether
/// the curvature was positive in every direction tried.
fn solve(
    session: &mut Session<'_>,
    (gradient, norm): (&Vector, f64),
    tolerance: f64,
    hessian: impl Fn(&mut Session<'_>, &Vector) -> Result<Vector>,
) -> Result<(Vector, bool)> {
    let mut residual = gradient.times(session, -1.0)?;
    let (mut step, mut direction) = (residual.times(session, 0.0)?, residual.clone());
    let mut error = norm.powi(2);
    let enough = tolerance.powi(2) * error;
    // Rounding makes an ill-conditioned system need more products than it has unknowns.
    for products in 0..MAX_PRODUCTS.min(2 * step.len() + 10) {
        let image = hessian(session, &direction)?;
        let curvature = direction.dot(session, &image)?;
        let length = error / curvature.abs();
        if !length.is_normal() {
            let step = if products == 0 { direction.times(session, 1.0 / norm)? } else { step };
            return Ok((step, false));
        }
        step = step.plus(session, length, &direction)?;
        // The loss falls ever faster this way, and the model has no minimum to solve for.
        if curvature < 0.0 {
            return Ok((step, false));
        }
        residual = residual.plus(session, -length, &image)?;
        let previous = std::mem::replace(&mut error, residual.dot(session, &residual)?);
        if error <= enough {
            break;
        }
        direction = residual.plus(session, error / previous, &direction)?;
    }
    Ok((step, true))
}
