//! The host's rules. A missing direction is the transpose of the other.

use super::passes::Seed;
use super::{Direction, Tracer, fit_seeds, or_zeros, pull_back};
use crate::error::{Result, ensure};
use crate::graph::NodeId;
use crate::graph::host::Rule;

/// The tangent of each of the rule's values.
pub fn push(
    cx: &mut dyn Tracer,
    rule: &Rule,
    tuple: NodeId,
    args: &[NodeId],
    tangents: &[Seed],
) -> Result<Vec<Seed>> {
    carry(cx, rule, Direction::Forward, tuple, args, &tangents[..rule.inputs])
}

/// The cotangent of each of the rule's inputs.
pub fn pull(
    cx: &mut dyn Tracer,
    rule: &Rule,
    tuple: NodeId,
    args: &[NodeId],
    cotangents: &[Seed],
) -> Result<Vec<Seed>> {
    carry(cx, rule, Direction::Reverse, tuple, args, cotangents)
}

fn carry(
    cx: &mut dyn Tracer,
    rule: &Rule,
    direction: Direction,
    tuple: NodeId,
    args: &[NodeId],
    seeds: &[Seed],
) -> Result<Vec<Seed>> {
    let (inputs, values) = args.split_at(rule.inputs);
    // The rule sees the values that carry it, so that it governs its own derivatives too.
    let outputs = values.iter().zip(0..).map(|(&value, index)| cx.ruled(value, tuple, index));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    let (from, to, given, opposite) = match direction {
        Direction::Forward => (inputs, &*outputs, rule.has_forward, Direction::Reverse),
        Direction::Reverse => (&*outputs, inputs, rule.has_reverse, Direction::Forward),
    };
    let call = |cx: &mut dyn Tracer, direction, seeds: &[NodeId], owners: &[NodeId]| {
        let results = cx.call_rule(rule, direction, inputs, &outputs, seeds)?;
        let fit = |(&result, &owner): (&NodeId, &NodeId)| {
            if !cx[owner].dtype.is_float() {
                return Ok(None);
            }
            Ok(Some(fit_seeds(cx, "rule's result", &[result], &[owner])?[0]))
        };
        results.iter().zip(owners).map(fit).collect::<Result<Vec<Seed>>>()
    };

    if given {
        let seeds = seeds.iter().zip(from).map(|(&seed, &owner)| or_zeros(cx, seed, owner));
        let seeds = seeds.collect::<Result<Vec<_>>>()?;
        return call(cx, direction, &seeds, to);
    }
    ensure!(rule.has_forward || rule.has_reverse, Derivative, "the computation was given no rule");
    let probe = |cx: &mut dyn Tracer, owner: NodeId| {
        if cx[owner].dtype.is_float() { cx.probe(owner) } else { cx.full_like(owner, 0.0) }
    };
    let probes = to.iter().map(|&owner| probe(cx, owner)).collect::<Result<Vec<_>>>()?;
    let transposed = call(cx, opposite, &probes, from).and_then(|images| {
        let pairs = images.into_iter().zip(seeds).filter_map(|(image, &seed)| image.zip(seed));
        let (images, seeds): (Vec<_>, Vec<_>) = pairs.unzip();
        pull_back(cx, &images, &seeds, &probes)
    });
    probes.iter().for_each(|&probe| cx.settle_probe(probe));
    Ok(transposed?.into_iter().map(Some).collect())
}
