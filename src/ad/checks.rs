//! Refuses a derivative that would silently miss a part.
//!
//! | Check | Catches |
//! |---|---|
//! | `check_dropped` | A sweep has cut history that led to the variable. |
//! | `check_conversions` | `x * math.sin(x)`: a part went through plain numbers. |
//! | `check_parameters` | The loss was computed from an optimiser's parameter of an earlier step. |
//! | `check_steering` | A path to the variable goes through an optimiser's steps. |

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashSet;

use super::{Span, passes};
use crate::error::{Result, bail, ensure};
use crate::graph::dropped::ParameterId;
use crate::graph::steering::Steering;
use crate::graph::{Graph, NodeId, Op};

impl Span {
    /// The nodes whose perturbation may change one of the ends.
    pub(super) fn needed_nodes(&self) -> impl Iterator<Item = NodeId> {
        let needed = passes::needed(&self.listing, &self.ends);
        self.nodes.iter().zip(needed).filter_map(|(&node, needed)| needed.then_some(node))
    }

    /// For each source: whether the ends lead to it.
    pub(super) fn reached(&self) -> Vec<bool> {
        let needed = passes::needed(&self.listing, &self.ends);
        self.sources.iter().map(|&at| needed[at as usize]).collect()
    }
}

pub(super) fn check_dropped(g: &Graph, span: &Span, variables: &[NodeId]) -> Result<()> {
    let infos = variables.iter().filter_map(|&variable| g.variable_info(variable));
    let exported: Vec<_> = infos.filter(|variable| variable.may_have_been_dropped()).collect();
    let was_dropped = |dropped| exported.iter().any(|variable| variable.was_dropped_in(dropped));
    ensure!(
        exported.is_empty()
            || !span.needed_nodes().filter_map(|node| g.dropped_history(node)).any(was_dropped),
        Derivative,
        "history that may have led to this variable was dropped while nothing named it; keep the \
         variable's handle, and in another process that of the imported array, until its \
         derivatives are taken, and take those for an optimiser's earlier parameter within 32 \
         steps of recording the result"
    );
    Ok(())
}

/// `suspects` are the serials of the nodes that were recorded after a conversion.
pub(super) fn check_conversions(
    g: &mut Graph,
    span: &Span,
    suspects: &[Range<u64>],
    variables: &[NodeId],
    results: &[NodeId],
) -> Result<()> {
    if suspects.is_empty() {
        return Ok(());
    }
    let range_of = |g: &Graph, id: NodeId| suspects.iter().find(|it| it.contains(&g[id].serial));
    let used = span.needed_nodes().filter(|&id| g[id].traced).chain(results.iter().copied());
    let from = used.filter_map(|id| range_of(g, id)).map(|range| range.start).min();
    if let Some(from) = from {
        g.note_refusal(&[variables, results].concat(), from)?;
        // The corrected program may record the same operations, and must not get these nodes back.
        let found: Vec<NodeId> =
            span.nodes.iter().copied().filter(|&id| range_of(g, id).is_some()).collect();
        found.into_iter().for_each(|id| g.unnumber(id));
    }
    if from.is_some() || g.repeats_refusal(variables, results)? {
        bail!(
            Derivative,
            "a value that depends on this variable was converted to plain numbers, as by float(), \
             math.sin or np.asarray, before this result was recorded, so a part of the derivative \
             may be lost; compute with Tuff's functions, or read the value as a constant with \
             item(), numpy() or detach"
        );
    }
    Ok(())
}

/// Fails if `results` depend on an earlier variable of one of the `parameters`. The caller has
/// found that they do not depend on the present ones.
fn check_not_stale(
    g: &mut Graph,
    results: &[NodeId],
    parameters: &BTreeSet<ParameterId>,
) -> Result<()> {
    g.assume_constants();
    let whole = Span::following(g, &[], results, |_| true)?;
    // A parameter has no history, so the placeholder for its value hides none.
    let is_parameter =
        |&&id: &&NodeId| g.variable_info(id).is_some_and(|it| it.parameter.is_some());
    let values: HashSet<NodeId> =
        whole.nodes.iter().filter(is_parameter).flat_map(|&id| g[id].args.clone()).collect();
    let (mut is_stale, mut leads_to_argument) = (false, false);
    for id in whole.needed_nodes() {
        let variable = g.variable_info(id);
        let own = variable.into_iter().flat_map(|it| it.parameters()).map(|it| (it, it));
        let dropped = g.dropped_history(id).into_iter().flat_map(|it| it.parameters()).copied();
        is_stale |=
            own.chain(dropped).any(|(low, high)| parameters.range(low..=high).next().is_some());
        leads_to_argument |= g[id].traced && g.is_placeholder(id) && !values.contains(&id);
    }
    if (is_stale || leads_to_argument) && g.leave_to_plain_call() {
        return Ok(());
    }
    ensure!(
        !is_stale,
        Derivative,
        "the result was computed from another step's value of an optimiser's parameter, or from \
         the array that it was made of, and not from the present one; ask the optimiser for its \
         parameters at each step, and give them to each texture or mesh again, or detach the old \
         value"
    );
    Ok(())
}

pub(super) fn check_parameters(
    g: &mut Graph,
    span: &Span,
    variables: &[NodeId],
    results: &[NodeId],
) -> Result<()> {
    let of = |&id: &NodeId| g.variable_info(id).into_iter().flat_map(|it| it.parameters());
    if variables.iter().flat_map(of).next().is_none() {
        return Ok(());
    }
    let (mut present, mut missed) = (BTreeSet::new(), BTreeSet::new());
    for (variable, is_reached) in variables.iter().zip(span.reached()) {
        if is_reached { &mut present } else { &mut missed }.extend(of(variable));
    }
    missed.retain(|parameter| !present.contains(parameter));
    if missed.is_empty() { Ok(()) } else { check_not_stale(g, results, &missed) }
}

/// Fails if a way from `results` to the user's own variables goes through an optimiser's steps.
/// Asking for the parameters too, beside a variable that is read directly, asks for the partial
/// derivatives, which hold the parameters fixed.
pub(super) fn check_steering(
    g: &mut Graph,
    span: &Span,
    variables: &[NodeId],
    results: &[NodeId],
) -> Result<()> {
    let infos = || variables.iter().filter_map(|&id| g.variable_info(id));
    let steerings = infos().filter_map(|variable| variable.steering);
    let Some(steering) = steerings.reduce(|a, b| Steering {
        parameters: a.parameters.join(b.parameters),
        since: a.since.min(b.since),
    }) else {
        return Ok(());
    };
    let is_read =
        infos().zip(span.reached()).any(|(it, is_reached)| is_reached && it.parameter.is_none());
    let fixed: HashSet<&NodeId> = variables.iter().filter(|_| is_read).collect();
    ensure!(
        !g.ancestry(results, 0).any(|id| !fixed.contains(&id) && g.is_steered(id, steering)),
        Derivative,
        "the result depends on this variable through an optimiser, whose parameters keep no \
         history; write the steps as `p - rate * gradient`, or detach the parameters"
    );
    Ok(())
}

/// Fails if `gradients` were taken for the parameters of another step than the present `variables`.
pub fn check_gradients(g: &mut Graph, gradients: &[NodeId], variables: &[NodeId]) -> Result<()> {
    let lacks_derivative =
        |&id: &NodeId| g.variable_info(id).is_some_and(|variable| !variable.was_differentiated());
    let undifferentiated: Vec<NodeId> =
        variables.iter().copied().filter(lacks_derivative).collect();
    if undifferentiated.is_empty() {
        return Ok(());
    }
    let span = Span::between(g, &undifferentiated, gradients)?;
    check_parameters(g, &span, &undifferentiated, gradients)
}

pub(super) fn check_variables(g: &mut Graph, variables: &[NodeId]) -> Result<()> {
    for (index, &variable) in variables.iter().enumerate() {
        ensure!(
            g[variable].op == Op::Variable,
            Derivative,
            "derivatives are taken with respect to variables, and number {index} is not one; \
             make it with `variable`, and compute from that"
        );
        ensure!(
            !g.in_body() || g[variable].body.is_some(),
            Derivative,
            "inside a body, a derivative for an outer variable can only be accumulated into a \
             shared target; use `accumulate`, or make a variable inside the body"
        );
    }
    Ok(())
}
