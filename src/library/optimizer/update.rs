//! One step of each method.
//!
//! Every setting enters as a scalar, even one that has no effect, so no value of any changes the
//! kernel.

use super::{Method, Setting, Settings, State};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::library::arithmetic::clip;
use crate::op::Binary::{Add, Mul};
use crate::op::Unary;

pub fn advance(
    g: &mut Graph,
    method: Method,
    settings: &Settings,
    state: &State,
    mut gradient: NodeId,
) -> Result<State> {
    let (rate, decay) = (settings[Setting::Rate], settings[Setting::WeightDecay]);
    let (mut value, mut biases) = (state.value, state.biases);
    if method == Method::AdamW {
        value = g.with_number(Mul, value, 1.0 - rate * decay)?;
    } else {
        gradient = scale_and_add(g, decay, value, gradient)?;
    }

    let (moments, change) = if method == Method::Sgd {
        let velocity = scale_and_add(g, settings[Setting::Momentum], state.moments[0], gradient)?;
        (vec![velocity], g.with_number(Mul, velocity, rate)?)
    } else {
        let (beta1, beta2) = (settings[Setting::Beta1], settings[Setting::Beta2]);
        biases = [biases[0] * beta1, biases[1] * beta2];
        let share = g.with_number(Mul, gradient, 1.0 - beta1)?;
        let mean = scale_and_add(g, beta1, state.moments[0], share)?;
        let square = g.mul(gradient, gradient)?;
        let share = g.with_number(Mul, square, 1.0 - beta2)?;
        let mean_square = scale_and_add(g, beta2, state.moments[1], share)?;

        let root = g.unary(Unary::Sqrt, mean_square)?;
        let root = g.with_number(Mul, root, (1.0 - biases[1]).sqrt().recip())?;
        let scale = g.with_number(Add, root, settings[Setting::Epsilon])?;
        let pull = g.with_number(Mul, mean, rate / (1.0 - biases[0]))?;
        (vec![mean, mean_square], g.div(pull, scale)?)
    };

    let moved = g.sub(value, change)?;
    let lower = g.number(moved, settings[Setting::Lower])?;
    let upper = g.number(moved, settings[Setting::Upper])?;
    Ok(State { value: clip(g, moved, lower, upper)?, moments, biases })
}

/// `factor * x + y`
fn scale_and_add(g: &mut Graph, factor: f64, x: NodeId, y: NodeId) -> Result<NodeId> {
    g.with_number(Mul, x, factor).and_then(|scaled| g.add(scaled, y))
}
