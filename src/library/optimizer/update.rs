//! One step of each method.
//!
//! Every setting enters as a scalar, even one that has no effect, so no value of any changes the
//! kernel.

use smallvec::{SmallVec, smallvec};

use super::{Method, Setting, Settings};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::library::arithmetic::clip;
use crate::op::Unary;

pub type Factors = SmallVec<[f64; 10]>;

pub fn next_biases(method: Method, settings: &Settings, biases: [f64; 2]) -> [f64; 2] {
    if method == Method::Sgd {
        return biases;
    }
    [biases[0] * settings[Setting::Beta1], biases[1] * settings[Setting::Beta2]]
}

/// The scalars that [`advance`] takes, for the step that leaves `biases`.
pub fn factors(method: Method, settings: &Settings, biases: [f64; 2]) -> Factors {
    let (rate, decay) = (settings[Setting::Rate], settings[Setting::WeightDecay]);
    let decay = if method == Method::AdamW { 1.0 - rate * decay } else { decay };
    let mut factors = smallvec![settings[Setting::Lower], settings[Setting::Upper], decay];
    if method == Method::Sgd {
        factors.extend([settings[Setting::Momentum], rate]);
    } else {
        let (beta1, beta2) = (settings[Setting::Beta1], settings[Setting::Beta2]);
        let (pull, root) = (rate / (1.0 - biases[0]), (1.0 - biases[1]).sqrt().recip());
        let epsilon = settings[Setting::Epsilon];
        factors.extend([beta1, 1.0 - beta1, beta2, 1.0 - beta2, root, epsilon, pull]);
    }
    factors
}

/// The next value and moments.
pub fn advance(
    g: &mut Graph,
    method: Method,
    factors: &[NodeId],
    mut value: NodeId,
    moments: &[NodeId],
    mut gradient: NodeId,
) -> Result<(NodeId, Vec<NodeId>)> {
    let &[lower, upper, decay, ref own @ ..] = factors else {
        unreachable!("all methods have these")
    };
    if method == Method::AdamW {
        value = g.mul(value, decay)?;
    } else {
        gradient = scale_and_add(g, decay, value, gradient)?;
    }

    let (moments, change) = match *own {
        [momentum, rate] => {
            let velocity = scale_and_add(g, momentum, moments[0], gradient)?;
            (vec![velocity], g.mul(velocity, rate)?)
        }
        [beta1, share1, beta2, share2, root_factor, epsilon, pull_factor] => {
            let share = g.mul(gradient, share1)?;
            let mean = scale_and_add(g, beta1, moments[0], share)?;
            let share = g.mul(gradient, gradient).and_then(|square| g.mul(square, share2))?;
            let mean_square = scale_and_add(g, beta2, moments[1], share)?;

            let root = g.unary(Unary::Sqrt, mean_square)?;
            let scale = scale_and_add(g, root_factor, root, epsilon)?;
            let pull = g.mul(mean, pull_factor)?;
            (vec![mean, mean_square], g.div(pull, scale)?)
        }
        _ => unreachable!("these are the factors of no method"),
    };
    let moved = g.sub(value, change)?;
    Ok((clip(g, moved, lower, upper)?, moments))
}

/// `x * factor + y`
fn scale_and_add(g: &mut Graph, factor: NodeId, x: NodeId, y: NodeId) -> Result<NodeId> {
    g.mul(x, factor).and_then(|scaled| g.add(scaled, y))
}
