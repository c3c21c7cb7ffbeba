//! One step of each method.
//!
//! Every setting that is a number enters as a scalar, even one that has no effect, so no value of any
//! changes the kernel.

use smallvec::{SmallVec, smallvec};

use super::settings::Variant;
use super::{Method, Setting, Settings};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::library::arithmetic::clip;
use crate::op::{Binary, Combine, Unary};

pub type Factors = SmallVec<[f64; 10]>;

pub fn next_biases(method: Method, settings: &Settings, biases: [f64; 2]) -> [f64; 2] {
    if !method.corrects_bias() {
        return biases;
    }
    [biases[0] * settings[Setting::Beta1], biases[1] * settings[Setting::Beta2]]
}

/// The scalars that [`advance`] takes, for the step that leaves `biases`.
pub fn factors(method: Method, settings: &Settings, biases: [f64; 2]) -> Factors {
    let (rate, decay) = (settings[Setting::Rate], settings[Setting::WeightDecay]);
    let decay = if method == Method::AdamW { 1.0 - rate * decay } else { decay };
    let mut factors = smallvec![settings[Setting::Lower], settings[Setting::Upper], decay];
    let (beta1, beta2) = (settings[Setting::Beta1], settings[Setting::Beta2]);
    let (momentum, epsilon) = (settings[Setting::Momentum], settings[Setting::Epsilon]);
    match method {
        Method::Sgd => factors.extend([momentum, rate]),
        Method::RmsProp => factors.extend([momentum, rate, beta2, 1.0 - beta2, epsilon]),
        Method::Adam | Method::AdamW => {
            // Each row of a sparse parameter corrects its own bias.
            let biases = if settings.variant().is_sparse { [0.0; 2] } else { biases };
            let (pull, root) = (rate / (1.0 - biases[0]), (1.0 - biases[1]).sqrt().recip());
            factors.extend([beta1, 1.0 - beta1, beta2, 1.0 - beta2, root, epsilon, pull]);
        }
    }
    factors
}

/// The state after a step. Both are in the order of `State::arrays`.
pub fn advance(
    g: &mut Graph,
    (method, variant): (Method, Variant),
    factors: &[NodeId],
    state: &[NodeId],
    mut gradient: NodeId,
) -> Result<Vec<NodeId>> {
    let &[lower, upper, decay, ref own @ ..] = factors else {
        unreachable!("all methods have these")
    };
    let (mut value, (moments, weights)) = (state[0], state[1..].split_at(method.moments()));
    let is_seen = variant.is_sparse.then(|| rows_with_gradient(g, gradient)).transpose()?;
    if method == Method::AdamW {
        value = g.mul(value, decay)?;
    } else {
        gradient = scale_and_add(g, decay, value, gradient)?;
    }
    let root_of = |g: &mut Graph, mut mean_square: NodeId| {
        if variant.is_uniform && g[mean_square].shape.len() > 0 {
            if let Some(is_seen) = is_seen {
                let zero = g.number(mean_square, 0.0)?;
                mean_square = g.select(is_seen, mean_square, zero)?;
            }
            mean_square = g.reduce_all(Combine::Max, mean_square)?;
        }
        g.unary(Unary::Sqrt, mean_square)
    };

    let (change, rest) = match *own {
        [momentum, rate] => {
            let velocity = scale_and_add(g, momentum, moments[0], gradient)?;
            (g.mul(velocity, rate)?, vec![velocity])
        }
        [momentum, rate, beta2, share2, epsilon] => {
            let square = g.mul(gradient, gradient)?;
            let mean_square = running_mean(g, [beta2, share2], moments[1], square)?;
            let scale = root_of(g, mean_square).and_then(|root| g.add(root, epsilon))?;
            let pull = g.div(gradient, scale)?;
            let velocity = scale_and_add(g, momentum, moments[0], pull)?;
            (g.mul(velocity, rate)?, vec![velocity, mean_square])
        }
        [beta1, share1, beta2, share2, root_factor, epsilon, pull_factor] => {
            let (square, rates) = (g.mul(gradient, gradient)?, [[beta1, share1], [beta2, share2]]);
            let mut means = [gradient, square];
            for ((mean, rate), &old) in means.iter_mut().zip(rates).zip(moments) {
                *mean = running_mean(g, rate, old, *mean)?;
            }
            let mut rest = means.to_vec();
            for ((mean, [beta, share]), &old) in means.iter_mut().zip(rates).zip(weights) {
                let weight = scale_and_add(g, beta, old, share)?;
                *mean = g.div(*mean, weight)?;
                rest.push(weight);
            }
            let root = root_of(g, means[1])?;
            let scale = scale_and_add(g, root_factor, root, epsilon)?;
            let pull = g.mul(means[0], pull_factor)?;
            (g.div(pull, scale)?, rest)
        }
        _ => unreachable!("these are the factors of no method"),
    };
    let moved = g.sub(value, change).and_then(|moved| clip(g, moved, lower, upper))?;
    let keep_unseen = |(new, &old)| is_seen.map_or(Ok(new), |seen| g.select(seen, new, old));
    [moved].into_iter().chain(rest).zip(state).map(keep_unseen).collect()
}

/// A mask of the rows that are not all zero, which broadcasts against the gradient.
fn rows_with_gradient(g: &mut Graph, gradient: NodeId) -> Result<NodeId> {
    let within_row: Vec<bool> = (0..g[gradient].shape.rank()).map(|axis| axis > 0).collect();
    let is_nonzero = g.with_number(Binary::Ne, gradient, 0.0)?;
    g.reduce(Combine::Max, is_nonzero, &within_row, true)
}

/// `mean * beta + sample * share`
fn running_mean(
    g: &mut Graph,
    [beta, share]: [NodeId; 2],
    mean: NodeId,
    sample: NodeId,
) -> Result<NodeId> {
    g.mul(sample, share).and_then(|part| scale_and_add(g, beta, mean, part))
}

/// `x * factor + y`
fn scale_and_add(g: &mut Graph, factor: NodeId, x: NodeId, y: NodeId) -> Result<NodeId> {
    g.mul(x, factor).and_then(|scaled| g.add(scaled, y))
}
