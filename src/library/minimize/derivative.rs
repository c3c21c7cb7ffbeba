//! The derivative of a minimiser for the other variables of its loss.
//!
//! At a minimum the gradient is zero, and that equation has the derivative. Anywhere else the same
//! formula would give a plausible, wrong number, so there the derivative is refused.

use super::newton::distance_to_minimum;
use super::objective::{Objective, Point};
use crate::dtype::DType;
use crate::error::{Cause, Result};
use crate::graph::NodeId;
use crate::program::implicit::attach_to_minimum;
use crate::runtime::Session;

/// How near the minimum must be, relative to its size, if the user's own tolerance ended the run.
const NEAR: f64 = 1e-3;

const NO_MINIMUM: &str = "`minimize` stopped short of a minimum, or where the loss is flat or not \
    smooth, so its result has no derivative; allow more iterations or lower the tolerances, or \
    detach the result to treat it as a constant";
const NO_HESSIAN: &str = "the derivative of the result of `minimize` needs second derivatives of \
    its loss, which has none; give its rules derivatives of their own, or detach the result to \
    treat it as a constant";

/// The parameters at `point`. If the loss depends on other variables, it is recorded once more.
pub fn minimiser(
    session: &mut Session<'_>,
    objective: &mut Objective<'_>,
    point: &Point,
    start_norm: f64,
    is_by_tolerance: bool,
) -> Result<Vec<NodeId>> {
    let values = objective.split(session, &point.place)?;
    if outer_variables(session, objective).is_empty() {
        return Ok(values);
    }
    let epsilon =
        if point.place.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
    let share = if is_by_tolerance { NEAR } else { epsilon.cbrt().min(NEAR) };
    // A minimum at 0 has no size of its own.
    let size = point.place.dot(session, &point.place)?.sqrt() + share * start_norm;
    let allowed = share * size + 4.0 * epsilon;

    let ruled = objective.with_recording(session, &point.place, |session, loss, recording| {
        match distance_to_minimum(session, point, |session, v| {
            loss.curvature(session, recording, v)
        }) {
            Ok(Some(distance)) if distance <= allowed => {}
            Ok(_) => return Ok(Err(NO_MINIMUM)),
            Err(error) if error.cause == Cause::Derivative => return Ok(Err(NO_HESSIAN)),
            Err(error) => return Err(error),
        }
        let ruled =
            attach_to_minimum(session, &recording.variables, &recording.gradients, &values)?;
        // The recording's nodes are freed as it ends.
        ruled.iter().for_each(|&part| session.retain(part));
        Ok(Ok(ruled))
    })?;
    match ruled {
        Ok(ruled) => {
            for &part in &ruled {
                session.touch(part);
                session.release(part);
            }
            Ok(ruled)
        }
        Err(refusal) => {
            let outer = outer_variables(session, objective);
            session.refuse_derivatives(refusal, &outer, &values)
        }
    }
}

/// The variables that the loss has depended on, and that a derivative may yet be asked for.
fn outer_variables(session: &Session<'_>, objective: &Objective<'_>) -> Vec<NodeId> {
    let mut outer: Vec<NodeId> = objective.outer_variables.iter().copied().collect();
    outer.retain(|&id| session.get(id).is_some() && session.is_nameable(id));
    outer.sort_unstable_by_key(|&id| session[id].serial);
    outer
}
