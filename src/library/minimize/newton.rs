//! Newton's method, with each step found by conjugate gradients on Hessian-vector products.

use super::line_search::search;
use super::objective::{Objective, Point};
use super::vector::Vector;
use crate::error::Result;
use crate::runtime::Session;

/// Bounds one step's work. Every iterate leads downhill, so stopping early is safe.
const MAX_PRODUCTS: usize = 250;

pub fn step(
    session: &mut Session<'_>,
    objective: &mut Objective<'_>,
    from: &Point,
    first_norm: f64,
) -> Result<Option<Point>> {
    // Rough steps serve far from the minimum, and finer ones near it keep the order above 1.
    let tolerance = (from.gradient_norm / first_norm).sqrt().min(0.5);
    let direction =
        objective.with_recording(session, &from.place, |session, loss, recording| {
            solve(session, from, tolerance, |session, v| loss.curvature(session, recording, v))
        })?;
    search(session, objective, from, &direction)
}

/// The step that the Hessian maps to minus the gradient, within a relative `tolerance`.
fn solve(
    session: &mut Session<'_>,
    at: &Point,
    tolerance: f64,
    hessian: impl Fn(&mut Session<'_>, &Vector) -> Result<Vector>,
) -> Result<Vector> {
    let mut residual = at.gradient.times(session, -1.0)?;
    let (mut step, mut direction) = (residual.times(session, 0.0)?, residual.clone());
    let mut error = at.gradient_norm.powi(2);
    let enough = tolerance.powi(2) * error;
    // Rounding makes an ill-conditioned system need more products than it has unknowns.
    for products in 0..MAX_PRODUCTS.min(2 * step.len() + 10) {
        let image = hessian(session, &direction)?;
        let curvature = direction.dot(session, &image)?;
        let length = error / curvature.abs();
        if !length.is_normal() {
            let is_first = products == 0;
            return if is_first {
                direction.times(session, 1.0 / at.gradient_norm)
            } else {
                Ok(step)
            };
        }
        step = step.plus(session, length, &direction)?;
        // The loss falls ever faster this way, and the model has no minimum to solve for.
        if curvature < 0.0 {
            break;
        }
        residual = residual.plus(session, -length, &image)?;
        let previous = std::mem::replace(&mut error, residual.dot(session, &residual)?);
        if error <= enough {
            break;
        }
        direction = residual.plus(session, error / previous, &direction)?;
    }
    Ok(step)
}
