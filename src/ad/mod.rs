//! Automatic differentiation, as a transformation of the graph.
//!
//! A derivative is more nodes: the gradient of `sin(x)` records `cos(x)`, which is fused, evaluated
//! and differentiated again like any other node. There is no tape.
//!
//! - `rules` gives each operation's derivative, as one linear map for each operand.
//! - `linear` applies such a map (forward mode), or its transpose (reverse mode).
//! - `passes` does that for every step of a listing, with care where a slope may be infinite:
//!   `survey` finds those steps, `roots` and `poles` guard them, and `crossing` follows them through
//!   loops and switches.
//! - `ties` has that care for eigenvectors and singular vectors.
//! - `checks` and `terms` refuse a derivative that would miss a part.
//! - `control` differentiates loops and switches, `product` lane products, and `custom` calls the host's rules.
//!
//! A *seed* is a tangent or a cotangent. To *push* is to carry tangents forwards (a pushforward, or
//! JVP), and to *pull* is to carry cotangents back (a pullback, or VJP).

mod checkpoint;
mod checks;
mod control;
mod convolution;
mod crossing;
mod custom;
mod linear;
pub mod passes;
mod poles;
mod probe;
mod product;
mod roots;
mod rules;
mod survey;
mod terms;
#[cfg(test)]
mod tests;
mod ties;
mod variation;
mod wide_switch;

use std::ops::DerefMut;

use crate::dtype::Scalar;
use crate::error::{Result, bail, ensure};
use crate::graph::call::Call;
use crate::graph::host::Rule;
use crate::graph::listing::{Follow, Listing, Position};
use crate::graph::{Graph, Node, NodeId, Op, Role, Shape};
use crate::op::Combine;
pub use checks::check_gradients;
use checks::check_variables;
pub use control::{expand, port_steps, reverse_of_loop, true_indices};
pub use crossing::{Surroundings, mark};
pub use custom::fit_rule_results;
pub use passes::needed;
use passes::{Cotangents, Seed, Trace};
pub use variation::Varies;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Reverse,
}

/// A graph, and the means to run the host's rules on it.
pub trait Tracer: DerefMut<Target = Graph> {
    /// Calls the host's rule. Forwards, it maps a tangent for each input to one for each output; in
    /// reverse, a cotangent for each output to one for each input. The graph is unlocked meanwhile.
    fn call_rule(
        &mut self,
        rule: &Rule,
        direction: Direction,
        inputs: &[NodeId],
        outputs: &[NodeId],
        seeds: &[NodeId],
    ) -> Result<Vec<NodeId>>;

    /// The most bytes that the context may take.
    fn memory_limit(&mut self) -> Option<u64> {
        None
    }

    /// Whether a NaN is an error, even in a value that is then dropped.
    fn checks_nan(&mut self) -> bool {
        false
    }

    /// Carries seeds through a call: the tangents of its operands to its `wanted` results, or the
    /// cotangents of its results to its `wanted` operands.
    fn derive_call(
        &mut self,
        (call, _): (&Call, &Surroundings),
        _direction: Direction,
        _args: &[NodeId],
        _seeds: &[Seed],
        _wanted: &[bool],
    ) -> Result<Vec<Seed>> {
        bail!(Internal, "only a context differentiates a {}", call.name)
    }
}

/// The cotangent of each variable, with none of the checks that a user's derivative needs. The seeds
/// have their outputs' shapes and working types.
pub fn pull_back(
    cx: &mut dyn Tracer,
    seeded: &[(NodeId, NodeId)],
    variables: &[NodeId],
    around: &Surroundings,
) -> Result<Vec<Seed>> {
    let (outputs, seeds): (Vec<NodeId>, Vec<NodeId>) = seeded.iter().copied().unzip();
    Span::between(cx, variables, &outputs)?.pull_back_in(cx, &seeds, around)
}

pub fn grad(cx: &mut dyn Tracer, y: NodeId, variables: &[NodeId]) -> Result<Vec<NodeId>> {
    gradients_of(cx, y, variables).map(|(gradients, _)| gradients)
}

/// The gradients, and whether `y` leads to any of the variables.
pub fn gradients_of(
    cx: &mut dyn Tracer,
    y: NodeId,
    variables: &[NodeId],
) -> Result<(Vec<NodeId>, bool)> {
    let shape = cx.shape_here(y);
    ensure!(
        shape.len() == 1,
        Shape,
        "a gradient is of one element, and the shape is {shape}; sum it, or use vjp"
    );
    check_variables(cx, variables)?;
    check_float(cx, y)?;
    differentiate(cx, variables, &[y], &[], |cx, span| {
        let one = Scalar::from_f64(cx[y].dtype, 1.0);
        let one = cx.constant(one, Shape::SCALAR)?;
        let seeds = fit_seeds(cx, "cotangent", &[one], &[y])?;
        let found = span.pull_back(cx, &seeds)?;
        Ok((results(cx, &found, variables)?, found.iter().any(Option::is_some)))
    })
}

pub fn vjp(
    cx: &mut dyn Tracer,
    outputs: &[NodeId],
    cotangents: &[NodeId],
    variables: &[NodeId],
) -> Result<Vec<NodeId>> {
    check_variables(cx, variables)?;
    differentiate(cx, variables, outputs, cotangents, |cx, span| {
        let cotangents = fit_seeds(cx, "cotangent", cotangents, outputs)?;
        span.pull_back(cx, &cotangents).and_then(|found| results(cx, &found, variables))
    })
}

pub fn jvp(
    cx: &mut dyn Tracer,
    outputs: &[NodeId],
    variables: &[NodeId],
    tangents: &[NodeId],
) -> Result<Vec<NodeId>> {
    check_variables(cx, variables)?;
    outputs.iter().try_for_each(|&output| check_float(cx, output))?;
    differentiate(cx, variables, outputs, tangents, |cx, span| {
        let tangents = fit_seeds(cx, "tangent", tangents, variables)?;
        let seeds: Vec<_> = span.sources.iter().copied().zip(tangents).collect();
        let tangents =
            passes::forward(cx, span.trace(), &seeds, &span.ends, &Surroundings::default())?;
        let found: Vec<Seed> = span.ends.iter().map(|&at| tangents[at as usize]).collect();
        results(cx, &found, outputs)
    })
}

/// Runs `pass` on the graph between `variables` and `outputs`, after checking that no part of the
/// derivative has been lost.
fn differentiate<T>(
    cx: &mut dyn Tracer,
    variables: &[NodeId],
    outputs: &[NodeId],
    seeds: &[NodeId],
    pass: impl FnOnce(&mut dyn Tracer, &Span) -> Result<T>,
) -> Result<T> {
    cx.note_differentiated(variables);
    let (start, suspects) = (cx.now(), cx.close_conversions(variables, outputs, seeds)?);
    let span = Span::between(cx, variables, outputs)?;
    checks::check_dropped(cx, &span, variables)?;
    checks::check_conversions(cx, &span, &suspects.ranges, variables, outputs)?;
    checks::check_parameters(cx, &span, variables, outputs)?;
    terms::check_terms(cx, &span, variables, outputs)?;
    checks::check_steering(cx, &span, variables, outputs)?;
    let result = pass(cx, &span)?;
    cx.note_derivative(variables.iter().copied(), outputs, start);
    let made = start..cx.now();
    suspects.behind_seeds.into_iter().for_each(|variable| cx.suspect(variable, made.clone()));
    Ok(result)
}

/// Inside a body: adds this lane's derivative for each outer variable to that variable's target,
/// and returns the targets. The body's own state counts as a constant.
pub fn accumulate(
    cx: &mut dyn Tracer,
    outputs: &[NodeId],
    cotangents: &[NodeId],
    variables: &[NodeId],
    targets: &[NodeId],
) -> Result<Vec<NodeId>> {
    ensure!(cx.in_body(), State, "this is for use inside a body; outside one, use vjp");
    let cotangents = fit_seeds(cx, "cotangent", cotangents, outputs)?;
    for (&variable, &target) in variables.iter().zip(targets) {
        ensure!(
            cx[variable].op == Op::Variable && cx[variable].body.is_none(),
            Derivative,
            "only a variable from outside every body is accumulated; for the body's own, use vjp"
        );
        ensure!(cx[target].role == Role::Target, State, "the target is not declared as shared");
        if cx[target].dtype != cx[variable].dtype.working() {
            cx.common_type(crate::op::Domain::Floats, &[variable, target])?;
        }
    }
    // The pass stays inside the body. It ends at the *aliases* of each variable: the outer nodes
    // through which the body reads it.
    let aliases = differentiate(cx, variables, outputs, &[], |cx, whole| {
        let aliases = whole.sources.iter().map(|&source| whole.aliases_in_body(cx, source));
        aliases.collect::<Result<Vec<_>>>()
    })?;
    let span = Span::following(cx, &aliases.concat(), outputs, |node| node.body.is_some())?;
    let ends: Vec<_> = span.ends.iter().copied().zip(cotangents).collect();
    let (mut sources, mut sums) = (span.sources.iter().copied(), targets.to_vec());
    for (aliases, sum) in aliases.iter().zip(&mut sums) {
        // The aliases add into the same target, one after another.
        for alias in sources.by_ref().take(aliases.len()) {
            let mut found = Cotangents::new(span.listing.len());
            found.targets.insert(alias, *sum);
            passes::reverse(
                cx,
                span.trace(),
                &[alias],
                &ends,
                &mut found,
                &Surroundings::default(),
            )?;
            *sum = found.targets[&alias];
            if let Some(per_lane) = found.dense[alias as usize] {
                let per_lane = cx.round_for(*sum, per_lane)?;
                let element = cx.iota(span.listing[alias].shape.clone())?;
                *sum = cx.scatter(Some(Combine::Add), *sum, element, per_lane, None)?;
            }
        }
    }
    Ok(sums)
}

/// The part of the graph on which a derivative of `ends` for `sources` works.
struct Span {
    listing: Listing,
    nodes: Vec<NodeId>,
    sources: Vec<Position>,
    ends: Vec<Position>,
}

impl Span {
    fn between(graph: &mut Graph, sources: &[NodeId], ends: &[NodeId]) -> Result<Self> {
        // No node that is older than a variable can depend on it, unless the variable was imported
        // again.
        let first_serial = |&source: &NodeId| match graph.variable_info(source) {
            Some(variable) if variable.interrupted => 0,
            _ => graph[source].serial,
        };
        let oldest = sources.iter().map(first_serial).min().unwrap_or(u64::MAX);
        Self::following(graph, sources, ends, |node| node.serial >= oldest)
    }

    fn following(
        graph: &mut Graph,
        sources: &[NodeId],
        ends: &[NodeId],
        within: impl Fn(&Node) -> bool,
    ) -> Result<Self> {
        let (listing, nodes) = graph.list(&[sources, ends].concat(), |node| {
            if node.traced && !node.sealed && within(node) { Follow::All } else { Follow::Nothing }
        })?;
        let (sources, ends) = listing.outputs.split_at(sources.len());
        let span = Self { sources: sources.to_vec(), ends: ends.to_vec(), listing, nodes };
        // A host's rule may evaluate arrays, which cuts history and could free nodes of this span.
        if span.listing.positions().any(|at| span.listing[at].op.is_tuple()) {
            span.nodes.iter().for_each(|&node| graph.touch(node));
        }
        Ok(span)
    }

    fn trace(&self) -> Trace<'_> {
        Trace { listing: &self.listing, values: &self.nodes }
    }

    /// The cotangent of each source, from one for each end.
    fn pull_back(&self, cx: &mut dyn Tracer, cotangents: &[NodeId]) -> Result<Vec<Seed>> {
        self.pull_back_in(cx, cotangents, &Surroundings::default())
    }

    fn pull_back_in(
        &self,
        cx: &mut dyn Tracer,
        cotangents: &[NodeId],
        around: &Surroundings,
    ) -> Result<Vec<Seed>> {
        let ends: Vec<_> = self.ends.iter().copied().zip(cotangents.iter().copied()).collect();
        let mut found = Cotangents::new(self.listing.len());
        passes::reverse(cx, self.trace(), &self.sources, &ends, &mut found, around)?;
        Ok(self.sources.iter().map(|&at| found.dense[at as usize]).collect())
    }

    /// The outer nodes through which a body reads the variable at `source`: the variable itself,
    /// and its reshapes.
    fn aliases_in_body(&self, graph: &Graph, source: Position) -> Result<Vec<NodeId>> {
        let relevant = passes::relevant(&self.listing, &[source], &self.ends);
        let is_outer = |at: Position| graph[self.nodes[at as usize]].body.is_none();
        let mut aliases = Vec::new();
        for at in self.listing.positions().filter(|&at| relevant[at as usize] && is_outer(at)) {
            let step = &self.listing[at];
            let is_reshape =
                step.op == Op::Copy && step.shape.len() == self.listing[source].shape.len();
            if at != source && !is_reshape {
                bail!(
                    Derivative,
                    "the body reads an array that was computed from the variable outside it; \
                     compute that inside the body, or make that array the variable"
                );
            }
            aliases.push(self.nodes[at as usize]);
        }
        Ok(aliases)
    }
}

fn check_float(graph: &Graph, x: NodeId) -> Result<()> {
    let dtype = graph[x].dtype;
    ensure!(dtype.is_float(), Type, "only floats have derivatives, not {dtype}; cast it");
    ensure!(
        !graph.in_body() || graph[x].role == Role::Lane,
        State,
        "a body cannot differentiate a shared target; do it after the body"
    );
    Ok(())
}

/// Each seed in the working type, and in the shape of the array that it belongs to.
fn fit_seeds(
    graph: &mut Graph,
    noun: &str,
    seeds: &[NodeId],
    owners: &[NodeId],
) -> Result<Vec<NodeId>> {
    let fit = |(&seed, &owner): (&NodeId, &NodeId)| {
        check_float(graph, owner)?;
        let (wanted, given) = (graph[owner].dtype, graph[seed].dtype);
        ensure!(wanted == given, Type, "a {noun} is {given} and its array is {wanted}; cast it");
        check_float(graph, seed)?;
        graph.use_in_lanes(seed).and_then(|()| graph.use_in_lanes(owner))?;
        let seed = graph.widen(seed)?;
        let (shape, given): (Shape, Shape) = (graph.shape_here(owner), graph.shape_here(seed));
        if given.len() == 1 {
            return conform(graph, seed, owner);
        }
        ensure!(
            given.broadcast(&shape).is_ok_and(|both| both == shape),
            Shape,
            "a {noun} has shape {given} and its array has {shape}"
        );
        graph.broadcast_to(seed, &shape)
    };
    seeds.iter().zip(owners).map(fit).collect()
}

/// `x`, which has one element or as many as `like`, in the shape of `like`.
fn conform(graph: &mut Graph, x: NodeId, like: NodeId) -> Result<NodeId> {
    if graph.in_body() { Ok(x) } else { graph.copy_as(x, &graph[like].shape.clone()) }
}

pub fn or_zeros(graph: &mut Graph, x: Option<NodeId>, like: NodeId) -> Result<NodeId> {
    let zero = Scalar::zero(graph[like].dtype.working());
    x.map_or_else(|| graph.literal(zero, graph.shape_here(like)), Ok)
}

/// The derivatives as the user gets them: zeros for a missing one, in the type of its owner, and
/// never itself a variable.
fn results(graph: &mut Graph, found: &[Seed], owners: &[NodeId]) -> Result<Vec<NodeId>> {
    let fill = |(&x, &owner)| {
        let (mut x, dtype) = (or_zeros(graph, x, owner)?, graph[owner].dtype);
        // An optimiser reads an f16 gradient's f32 operand, and only a traced node keeps its
        // operand once it is computed. This select makes the gradient traced without changing its
        // value.
        let is_parameter = graph.variable_info(owner).is_some_and(|it| it.parameter.is_some());
        if is_parameter && graph[x].dtype != dtype && !graph[x].traced {
            let (always, never) = (graph.scalar(true)?, graph.widen(owner)?);
            x = graph.select(always, x, never)?;
        }
        graph.cast(x, dtype).and_then(|x| graph.anonymous(x))
    };
    found.iter().zip(owners).map(fill).collect()
}
