//! Derivatives through the host's own rules.
//!
//! A rule may give only one direction, and the other is then its transpose. A forward rule
//! `dy = dx * cos(x)` is called on a symbolic `dx`, a *probe*, and the reverse pass over what it
//! has recorded gives `gx = gy * cos(x)`. That is right only if the rule is linear in its seed,
//! which [`is_linear`] checks.

use std::cell::Cell;

use super::passes::{self, Seed};
use super::{Direction, Span, Tracer, fit_seeds, or_zeros, results};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::graph::dependence::Link;
use crate::graph::host::Rule;
use crate::graph::listing::{Follow, Listing};
use crate::graph::{Graph, Node, NodeId, Op};
use crate::matrix::rules::MatrixRule;
use crate::op::{Binary, Unary};

/// How deeply a rule may call other rules. Endless recursion is an error, and no stack overflow.
const MAX_NESTING: usize = 16;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

struct Nested;

impl Nested {
    fn enter() -> Result<Self> {
        ensure!(
            NESTING.get() < MAX_NESTING,
            Derivative,
            "rules nest more than {MAX_NESTING} deep, as when one applies itself to its seed; give \
             it both a forward and a reverse rule"
        );
        NESTING.set(NESTING.get() + 1);
        Ok(Self)
    }
}

impl Drop for Nested {
    fn drop(&mut self) {
        NESTING.set(NESTING.get() - 1);
    }
}

/// The tangent of each of the rule's values.
pub fn push(
    cx: &mut dyn Tracer,
    rule: &Rule,
    tuple: NodeId,
    args: &[NodeId],
    tangents: &[Seed],
) -> Result<Vec<Seed>> {
    if let Some(own) = MatrixRule::of(rule) {
        let outputs = outputs_of(cx, rule, tuple, args)?;
        return own.push(cx, [&args[..rule.inputs], &outputs], &tangents[..rule.inputs]);
    }
    check_declared(rule, tangents[rule.declared..rule.inputs].iter().any(Option::is_some))?;
    apply_rule(cx, rule, Direction::Forward, tuple, args, &tangents[..rule.declared])
}

/// The cotangent of each of the rule's declared inputs. `live` is for a rule that has ties.
pub fn pull(
    cx: &mut dyn Tracer,
    rule: &Rule,
    tuple: NodeId,
    args: &[NodeId],
    [cotangents, live]: [&[Seed]; 2],
    wanted: &[bool],
) -> Result<Vec<Seed>> {
    if let Some(own) = MatrixRule::of(rule) {
        let outputs = outputs_of(cx, rule, tuple, args)?;
        return own.pull(cx, [&args[..rule.inputs], &outputs], cotangents, live);
    }
    check_declared(rule, wanted[rule.declared..rule.inputs].contains(&true))?;
    apply_rule(cx, rule, Direction::Reverse, tuple, args, cotangents)
}

/// The rule's values, with the rule. So it also governs its own higher derivatives.
fn outputs_of(g: &mut Graph, rule: &Rule, tuple: NodeId, args: &[NodeId]) -> Result<Vec<NodeId>> {
    args[rule.inputs..]
        .iter()
        .zip(0..)
        .map(|(&value, index)| g.ruled(value, tuple, index))
        .collect()
}

/// Fails if a derivative is asked for through an array that is no declared input of the rule.
fn check_declared(rule: &Rule, is_asked: bool) -> Result<()> {
    ensure!(!is_asked, Derivative, "{}", rule.refusal);
    Ok(())
}

/// Carries `seeds` through a rule in `direction`: by the host's callback, or by transposing the
/// other.
fn apply_rule(
    cx: &mut dyn Tracer,
    rule: &Rule,
    direction: Direction,
    tuple: NodeId,
    args: &[NodeId],
    seeds: &[Seed],
) -> Result<Vec<Seed>> {
    let _nested = Nested::enter()?;
    let (inputs, outputs) = (&args[..rule.declared], outputs_of(cx, rule, tuple, args)?);
    let (from, to, given, opposite) = match direction {
        Direction::Forward => (inputs, &*outputs, rule.has_forward, Direction::Reverse),
        Direction::Reverse => (&*outputs, inputs, rule.has_reverse, Direction::Forward),
    };
    let call = |cx: &mut dyn Tracer, direction, seeds: &[NodeId], owners: &[NodeId]| {
        let results = cx.call_rule(rule, direction, inputs, &outputs, seeds)?;
        fit_rule_results(cx, &results, owners)
    };

    if given {
        let seeds = results(cx, seeds, from)?;
        return call(cx, direction, &seeds, to);
    }
    let probe = |cx: &mut dyn Tracer, owner: NodeId| {
        if cx[owner].dtype.is_float() { cx.probe(owner) } else { cx.full_like(owner, 0.0) }
    };
    let probes = to.iter().map(|&owner| probe(cx, owner)).collect::<Result<Vec<_>>>()?;
    let transposed = call(cx, opposite, &probes, from).and_then(|images| {
        let pairs = images.into_iter().zip(seeds).filter_map(|(image, &seed)| image.zip(seed));
        let (images, seeds): (Vec<_>, Vec<_>) = pairs.unzip();
        let found = Span::between(cx, &probes, &images)?.pull_back(cx, &seeds)?;
        let transposed = found.into_iter().zip(&probes).map(|(x, &probe)| or_zeros(cx, x, probe));
        let transposed = transposed.collect::<Result<Vec<_>>>()?;
        ensure!(
            is_linear(cx, &probes, &images, &transposed)?,
            Derivative,
            "the rule is not linear in its seeds, so the missing direction cannot be derived from \
             it; make each term of its results a multiple of a seed, or give both a forward and a \
             reverse rule"
        );
        Ok(transposed)
    });
    probes.iter().for_each(|&probe| cx.settle_probe(probe));
    Ok(transposed?.into_iter().map(Some).collect())
}

/// What a rule has given, as the seeds of `owners`.
pub fn fit_rule_results(g: &mut Graph, results: &[NodeId], owners: &[NodeId]) -> Result<Vec<Seed>> {
    let fit = |(&result, &owner): (&NodeId, &NodeId)| {
        if !g[owner].dtype.is_float() {
            return Ok(None);
        }
        Ok(Some(fit_seeds(g, "rule's result", &[result], &[owner])?[0]))
    };
    results.iter().zip(owners).map(fit).collect()
}

/// Whether the rule's results, `images`, are linear in the probes: no step blocks a probe's
/// derivative, the images vanish with the probes, and their transpose does not read a probe.
fn is_linear(
    g: &mut Graph,
    probes: &[NodeId],
    images: &[NodeId],
    transposed: &[NodeId],
) -> Result<bool> {
    let probes: Vec<NodeId> = probes.iter().copied().filter(|&probe| g[probe].traced).collect();
    let oldest = probes.iter().map(|&probe| g[probe].serial).min().unwrap_or(u64::MAX);
    let mut list = |ends: &[NodeId]| {
        let follow = |node: &Node| match node.op {
            Op::Literal(..) => Follow::All,
            _ if node.serial >= oldest => Follow::All,
            _ => Follow::Nothing,
        };
        g.list(&[&probes, ends].concat(), follow).map(|listed| listed.0)
    };

    let listing = list(images)?;
    let everything: Vec<_> = listing.positions().collect();
    let probed = passes::relevant(&listing, &listing.outputs[..probes.len()], &everything);
    let blocks = |at: u32| {
        let step = &listing[at];
        let is_opaque = step.op.is_tuple() || matches!(step.op, Op::Output(_) | Op::Ruled(_));
        !is_opaque
            && !probed[at as usize]
            && listing.args(at).iter().any(|&arg| probed[arg as usize])
    };
    if listing.positions().any(blocks) || !vanishes_with_probes(&listing, probes.len()) {
        return Ok(false);
    }

    let listing = list(transposed)?;
    let (probes, ends) = listing.outputs.split_at(probes.len());
    let read = listing.needed_for(Link::Value, ends.iter().copied(), |_| false);
    Ok(!probes.iter().any(|&probe| read[probe as usize]))
}

/// Whether the listing's other outputs are zero when its first `probes` outputs are. A constant
/// term, as in `tangent + 1`, would be missing from the transpose.
fn vanishes_with_probes(listing: &Listing, probes: usize) -> bool {
    let (probes, images) = listing.outputs.split_at(probes);
    let mut is_zero = vec![false; listing.len()];
    probes.iter().for_each(|&at| is_zero[at as usize] = true);
    for at in listing.positions() {
        let (step, args) = (&listing[at], listing.pick(at, &is_zero));
        is_zero[at as usize] |= match step.op {
            Op::Literal(bits, _) => Scalar { dtype: step.dtype, bits }.to_f64() == 0.0,
            Op::Binary(Binary::Mul | Binary::Chain) | Op::MatMul { .. } | Op::Convolve { .. } => {
                args[0] || args[1]
            }
            Op::Binary(Binary::Add | Binary::Sub) => args[0] && args[1],
            Op::Fma => (args[0] || args[1]) && args[2],
            Op::Select => args[1] && args[2],
            Op::Pad(_) => !args.contains(&false),
            Op::Scatter(_) => args[0] && args[2],
            // Loops, branches and other rules are assumed to be linear in a seed that they take.
            Op::Control(_) | Op::Call(_) | Op::Host(_) | Op::Rule(_) => args.contains(&true),
            Op::Ruled(_) => args[0] || args[1],
            Op::Binary(Binary::Div)
            | Op::Unary(Unary::Neg)
            | Op::Variable
            | Op::Detach
            | Op::Copy
            | Op::Cast
            | Op::Print(_)
            | Op::View(_)
            | Op::Gather
            | Op::Reduce { .. }
            | Op::PrefixSum { .. }
            | Op::Output(_) => args.first() == Some(&true),
            _ => false,
        };
    }
    images.iter().all(|&at| is_zero[at as usize])
}
