//! A search along a line for a point that meets the strong Wolfe conditions.
//!
//! Near a minimum, rounding hides changes in the loss long before it hides those in the slope.
//! There the slope alone decides, as Hager and Zhang proposed, which doubles the digits reached.

use super::objective::{Objective, Point};
use super::vector::Vector;
use crate::dtype::DType;
use crate::error::Result;
use crate::runtime::Session;

/// The share of the fall that the first slope promises, which a step must deliver.
const DECREASE: f64 = 1e-4;
/// The share of the first slope that may be left.
const FLATTENING: f64 = 0.9;
const GROWTH: f64 = 4.0;
const MAX_TRIALS: usize = 40;

#[derive(Clone, Copy)]
struct Trial {
    length: f64,
    loss: f64,
    slope: f64,
}

/// None if no better point lies along `direction`.
pub fn search(
    session: &mut Session<'_>,
    objective: &mut Objective<'_>,
    from: &Point,
    direction: &Vector,
) -> Result<Option<Point>> {
    let start =
        Trial { length: 0.0, loss: from.loss, slope: from.gradient.dot(session, direction)? };
    if !(f64::MIN..0.0).contains(&start.slope) {
        return Ok(None);
    }
    let epsilon = if direction.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    let noise = epsilon.powf(2.0 / 3.0) * start.loss.abs();
    let (mut short, mut long, mut best, mut length) = (start, None, None::<Point>, 1.0);
    for _ in 0..MAX_TRIALS {
        let place = from.place.plus(session, length, direction)?;
        let point = objective.evaluate(session, place)?;
        let trial =
            Trial { length, loss: point.loss, slope: point.gradient.dot(session, direction)? };

        let falls = trial.loss <= start.loss + DECREASE * length * start.slope
            || trial.loss <= start.loss + noise
                && trial.slope <= (2.0 * DECREASE - 1.0) * start.slope;
        let is_good = point.is_finite() && falls && trial.loss <= short.loss + noise;
        if is_good && trial.slope.abs() <= -FLATTENING * start.slope {
            return Ok(Some(point));
        }
        if is_good && trial.loss < best.as_ref().unwrap_or(from).loss {
            best = Some(point);
        }
        if is_good && trial.slope < 0.0 {
            short = trial;
        } else {
            long = Some(trial);
        }
        length = long.map_or(GROWTH * length, |long| between(short, long, noise));
    }
    Ok(best)
}

/// Where a parabola has its minimum, kept clear of both ends.
fn between(short: Trial, long: Trial, noise: f64) -> f64 {
    let (width, rise) = (long.length - short.length, long.loss - short.loss);
    let share = if rise.abs() <= noise {
        short.slope / (short.slope - long.slope)
    } else {
        short.slope * width / (2.0 * (short.slope * width - rise))
    };
    short.length + width * if share.is_nan() { 0.1 } else { share.clamp(0.1, 0.9) }
}
