//! The forward and the reverse pass over a listing whose steps have been recorded as nodes.
//!
//! For `y = sin(x) * x`, each pass visits the two steps once, and records the right-hand sides:
//!
//! ```text
//! primal        forward, downwards      reverse, upwards
//! s = sin(x)    ds = dx * cos(x)        gx += gs * cos(x)
//! y = s * x     dy = ds * x + dx * s    gs = gy * x; gx = gy * s
//! ```
//!
//! A zero seed is `None`, and records nothing. The seeds of an f16 value are f32, so that they
//! neither underflow nor stop growing in a sum.

use hashbrown::HashMap;

use super::control::Call;
use super::crossing::Surroundings;
use super::linear::{Linear, Share, add_to, scattered, worth_a_pad};
use super::roots::{ChainRule, Pass};
use super::ties::{TiedCotangents, TiedTangents};
use super::{Direction, Tracer, conform, control, custom, or_zeros};
use crate::dtype::Scalar;
use crate::error::{Result, bail};
use crate::graph::dependence::Link;
use crate::graph::listing::{Listing, Position};
use crate::graph::pad::Piece;
use crate::graph::{Graph, NodeId, Op, Role};
use crate::op::Combine;

/// A tangent or cotangent; `None` is zero.
pub type Seed = Option<NodeId>;

/// A listing together with its primal values.
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    pub listing: &'a Listing,
    /// The node of each step.
    pub values: &'a [NodeId],
}

/// The steps whose perturbation may change one of `ends`.
pub fn needed(listing: &Listing, ends: &[Position]) -> Vec<bool> {
    listing.needed_for(Link::Derivative, ends.iter().copied(), |_| false)
}

/// The steps on a path from one of `sources` to one of `ends`.
pub fn relevant(listing: &Listing, sources: &[Position], ends: &[Position]) -> Vec<bool> {
    listing.perturbed_by(sources, &needed(listing, ends))
}

/// The tuple that a step is a member of, and its number there.
fn membership(listing: &Listing, at: Position) -> Option<(Position, usize)> {
    match listing[at].op {
        Op::Output(index) => Some((listing.args(at)[0], index as usize)),
        Op::Ruled(index) => Some((listing.args(at)[1], index as usize)),
        _ => None,
    }
}

fn tuple_len(listing: &Listing, at: Position) -> usize {
    match &listing[at].op {
        Op::Control(control) => control.results.len(),
        Op::Rule(rule) => listing.args(at).len() - rule.inputs,
        Op::Call(call) => call.results.len(),
        Op::Host(function) => function.outputs.len(),
        _ => 0,
    }
}

fn no_rule<T>() -> Result<T> {
    bail!(Derivative, "a host function has no derivative of its own; attach a rule to its results")
}

/// Each step's tangent, as far as `ends` need it. A seed adds to what flows into its step.
pub fn forward(
    cx: &mut dyn Tracer,
    trace: Trace<'_>,
    seeds: &[(Position, NodeId)],
    ends: &[Position],
    around: &Surroundings,
) -> Result<Vec<Seed>> {
    let Trace { listing, values } = trace;
    let sources: Vec<Position> = seeds.iter().map(|seed| seed.0).collect();
    let relevant = relevant(listing, &sources, ends);
    let direction = Direction::Forward;
    let pass = Pass { trace, direction, relevant: &relevant, sources: &sources, ends, around };
    let mut chain_rule = ChainRule::new(cx, pass, seeds);
    let ties = TiedTangents::new(listing);
    let mut tangents: Vec<Seed> = vec![None; listing.len()];
    for &(at, seed) in seeds {
        let seed = chain_rule.begin(cx, at, seed)?;
        tangents[at as usize] = Some(add_to(cx, tangents[at as usize], seed, false)?);
    }
    let mut wanted: HashMap<Position, Vec<bool>> = HashMap::new();
    for at in listing.positions().filter(|&at| relevant[at as usize]) {
        if let Some((tuple, index)) = membership(listing, at) {
            wanted.entry(tuple).or_insert_with(|| vec![false; tuple_len(listing, tuple)])[index] =
                true;
        }
    }

    let mut tuples: HashMap<Position, Vec<Seed>> = HashMap::new();
    for at in listing.positions() {
        let (step, y) = (&listing[at], values[at as usize]);
        if step.op.is_tuple() {
            let Some(wanted) = wanted.get(&at) else { continue };
            let (args, mut seeds) = (listing.pick(at, values), listing.pick(at, &tangents));
            let around = &chain_rule.enter(cx, at, &mut seeds)?;
            let members = match &step.op {
                Op::Control(control) => {
                    let call = Call { control, args: &args, lanes: &step.shape, around };
                    let mut members = control::push(cx, call, &seeds, wanted)?;
                    chain_rule.mark_sums(cx, (at, call), &seeds, &mut members)?;
                    members
                }
                Op::Call(call) => {
                    cx.derive_call((call, around), Direction::Forward, &args, &seeds, wanted)?
                }
                Op::Rule(rule) => custom::push(cx, rule, y, &args, &seeds)?,
                _ => return no_rule(),
            };
            tuples.insert(at, members);
        } else if !relevant[at as usize] {
            continue;
        } else if let Some((tuple, index)) = membership(listing, at) {
            let Some(tangent) = tuples[&tuple][index] else { continue };
            tangents[at as usize] = Some(chain_rule.leave(cx, (tuple, index), at, tangent)?);
        } else if let Op::Pad(layouts) = &step.op {
            let pieces = listing.pick(at, &tangents).into_iter().zip(layouts.iter());
            let pieces = pieces.filter_map(|(piece, layout)| Some((piece?, layout.clone())));
            let padded = cx.pad(step.dtype.working(), &step.shape, pieces.collect())?;
            tangents[at as usize] = Some(add_to(cx, tangents[at as usize], padded, false)?);
        } else {
            for (which, &arg) in listing.args(at).iter().enumerate() {
                if let Some(tangent) =
                    tangents[arg as usize].filter(|_| step.op.passes_derivative(which))
                {
                    let (linear, mut seed) = chain_rule.linearize(cx, (at, which), tangent)?;
                    if cx.in_body() && matches!(linear, Linear::Place { .. }) {
                        seed = chain_rule.end(cx, arg, seed)?;
                    }
                    let mut sum = linear.apply(cx, seed, tangents[at as usize], y)?;
                    if cx.in_body() && matches!(linear, Linear::Gather { .. }) {
                        sum = chain_rule.begin(cx, at, sum)?;
                    }
                    tangents[at as usize] =
                        Some(ties.keep_nan(cx, (trace, at, which), tangent, sum)?);
                }
            }
        }
    }
    let mut leaving = HashMap::new();
    for &at in ends {
        let Some(tangent) = tangents[at as usize] else { continue };
        leaving.insert(at, chain_rule.end(cx, at, tangent)?);
    }
    leaving.into_iter().for_each(|(at, tangent)| tangents[at as usize] = Some(tangent));
    Ok(tangents)
}

/// The cotangents of a listing's steps. Contributions of each kind are summed apart, each in its
/// cheapest way, and joined when the pass reaches the step.
pub struct Cotangents {
    /// Contributions in the step's own shape. Once the pass has reached a step this is its whole
    /// cotangent, unless a body gathers from it.
    pub dense: Vec<Seed>,
    /// Contributions from gathers: a chain of scatter-adds, which fuse into one kernel and one
    /// buffer.
    pub targets: HashMap<Position, NodeId>,
    /// Contributions to a one-element step that was broadcast. They are added lane by lane, and
    /// then reduced once.
    broadcast: HashMap<Position, NodeId>,
    /// Contributions from slices that lie apart, such as an array's columns. They make one pad.
    pieces: HashMap<Position, Vec<Piece>>,
    /// Contributions from single elements, as scalar code reads an array. Many make one pad.
    scalars: HashMap<Position, Vec<Piece>>,
    /// Contributions to an element or a small slice of a scatter's result or target: index, value and
    /// mask. They are scattered into the rest, so that `x[t] = f(x[t-1])` adds no whole array.
    elements: HashMap<Position, Vec<(NodeId, NodeId, Option<NodeId>)>>,
}

impl Cotangents {
    pub fn new(steps: usize) -> Self {
        let (targets, broadcast, pieces, scalars, elements) = Default::default();
        Self { dense: vec![None; steps], targets, broadcast, pieces, scalars, elements }
    }

    fn add(&mut self, g: &mut Graph, at: Position, x: NodeId, share: Share) -> Result<()> {
        match share {
            Share::Piece(piece) => {
                let pieces = self.pieces.entry(at).or_default();
                pieces.push(piece);
                if !g.lie_apart(pieces) {
                    let newest = pieces.split_off(pieces.len() - 1);
                    self.add_pieces(g, at, x)?;
                    self.pieces.insert(at, newest);
                }
            }
            Share::Element(piece) => self.scalars.entry(at).or_default().push(piece),
            Share::Sparse { index, value, mask } if self.is_edit(g, at, x, [index, value]) => {
                self.elements.entry(at).or_default().push((index, value, mask));
            }
            Share::Sparse { index, value, mask } => {
                let zero = Scalar::zero(g[x].dtype.working());
                let target = match self.targets.get(&at) {
                    Some(&target) => target,
                    None => g.literal(zero, g[x].shape.clone())?,
                };
                // A target that came from the user or from an import may be f16.
                let value = g.round_for(target, value)?;
                self.targets.insert(at, g.scatter(Some(Combine::Add), target, index, value, mask)?);
            }
            Share::Dense { value, negate }
                if g.in_body() || g[value].shape.len() == g[x].shape.len() =>
            {
                // An imported loop's cotangent may be f16. In a body, a table is widened as it is
                // read.
                let is_table = g.in_body() && g[value].role == Role::Table;
                let value = if is_table { value } else { g.widen(value)? };
                let value = conform(g, value, x)?;
                self.dense[at as usize] = Some(add_to(g, self.dense[at as usize], value, negate)?);
            }
            Share::Dense { value, negate } => {
                if self.broadcast.get(&at).is_some_and(|&sum| g[sum].shape != g[value].shape) {
                    self.reduce_broadcast(g, at, x)?;
                }
                self.broadcast
                    .insert(at, add_to(g, self.broadcast.get(&at).copied(), value, negate)?);
            }
        }
        Ok(())
    }

    /// Whether the values go to a few elements of an array that scatters make or change.
    fn is_edit(&self, g: &Graph, at: Position, x: NodeId, [index, value]: [NodeId; 2]) -> bool {
        let (is_scatter, len) =
            (|id: NodeId| matches!(g[id].op, Op::Scatter(_)), g[value].shape.len());
        let of_result = is_scatter(x) && (len == 1 || matches!(g[index].op, Op::View(_)));
        let of_target = self.dense[at as usize].is_some_and(is_scatter) && !worth_a_pad(g, len, x);
        (of_result || of_target) && !g.in_body()
    }

    fn reduce_broadcast(&mut self, g: &mut Graph, at: Position, x: NodeId) -> Result<()> {
        let Some(lanes) = self.broadcast.remove(&at) else { return Ok(()) };
        let value = g.reduce_all(Combine::Add, lanes)?;
        self.add(g, at, x, Share::Dense { value, negate: false })
    }

    fn add_pieces(&mut self, g: &mut Graph, at: Position, x: NodeId) -> Result<()> {
        let Some(pieces) = self.pieces.remove(&at) else { return Ok(()) };
        let value = g.pad(g[x].dtype.working(), &g[x].shape.clone(), pieces)?;
        self.add(g, at, x, Share::Dense { value, negate: false })
    }

    fn add_scalars(&mut self, g: &mut Graph, at: Position, x: NodeId) -> Result<()> {
        let Some(scalars) = self.scalars.remove(&at) else { return Ok(()) };
        if worth_a_pad(g, scalars.len(), x) && g.lie_apart(&scalars) {
            let value = g.pad(g[x].dtype.working(), &g[x].shape.clone(), scalars)?;
            return self.add(g, at, x, Share::Dense { value, negate: false });
        }
        scalars.into_iter().try_for_each(|scalar| {
            scattered(g, scalar, x).and_then(|share| self.add(g, at, x, share))
        })
    }

    /// The whole cotangent of the step at `at`, whose node is `x`.
    fn complete(&mut self, g: &mut Graph, at: Position, x: NodeId) -> Result<Seed> {
        if !self.pieces.is_empty() {
            self.add_pieces(g, at, x)?;
        }
        if !self.scalars.is_empty() {
            self.add_scalars(g, at, x)?;
        }
        if !self.broadcast.is_empty() {
            self.reduce_broadcast(g, at, x)?;
        }
        if !g.in_body()
            && !self.targets.is_empty()
            && let Some(value) = self.targets.remove(&at)
        {
            self.add(g, at, x, Share::Dense { value, negate: false })?;
        }
        if !self.elements.is_empty() {
            for (index, value, mask) in self.elements.remove(&at).unwrap_or_default() {
                let sum = or_zeros(g, self.dense[at as usize], x)?;
                let value = g.round_for(sum, value)?;
                self.dense[at as usize] =
                    Some(g.scatter(Some(Combine::Add), sum, index, value, mask)?);
            }
        }
        Ok(self.dense[at as usize])
    }
}

/// Adds to `cotangents` what flows from `ends` to `sources`. Inside a body, each source that is
/// gathered from must have a target already.
pub fn reverse(
    cx: &mut dyn Tracer,
    trace: Trace<'_>,
    sources: &[Position],
    ends: &[(Position, NodeId)],
    cotangents: &mut Cotangents,
    around: &Surroundings,
) -> Result<()> {
    let Trace { listing, values } = trace;
    let end_positions: Vec<Position> = ends.iter().map(|end| end.0).collect();
    let relevant = relevant(listing, sources, &end_positions);
    let direction = Direction::Reverse;
    let pass =
        Pass { trace, direction, relevant: &relevant, sources, ends: &end_positions, around };
    let mut chain_rule = ChainRule::new(cx, pass, ends);
    let mut ties = TiedCotangents::new(cx, trace, sources, ends);
    // These are the sums from a loop's later trips.
    for &at in sources {
        if let Some(&sum) = cotangents.dense[at as usize].as_ref().or(cotangents.targets.get(&at)) {
            chain_rule.note_sum(cx, at, sum);
        }
    }
    let dense = |value| Share::Dense { value, negate: false };
    for &(at, seed) in ends.iter().filter(|end| relevant[end.0 as usize]) {
        let seed = chain_rule.begin(cx, at, seed)?;
        cotangents.add(cx, at, values[at as usize], dense(seed))?;
    }

    let mut tuples: HashMap<Position, Vec<Seed>> = HashMap::new();
    for at in listing.positions().rev() {
        let (step, y, operands) = (&listing[at], values[at as usize], listing.args(at));
        if step.op.is_tuple() {
            let Some(mut members) = tuples.remove(&at) else { continue };
            let (args, wanted) = (listing.pick(at, values), listing.pick(at, &relevant));
            let is_table = |port| step.op.operand_role(port) == Role::Table;
            let around = &chain_rule.enter(cx, at, &mut members)?;
            let shares = match &step.op {
                Op::Control(control) => {
                    let lend = |port| {
                        (wanted[port] && is_table(port) && !chain_rule.is_probed(cx, at, port))
                            .then(|| cotangents.targets.remove(&operands[port]))?
                    };
                    let targets: Vec<Seed> = (0..operands.len()).map(lend).collect();
                    let call = Call { control, args: &args, lanes: &step.shape, around };
                    let mut shares = control::pull(cx, call, &members, &wanted, &targets)?;
                    chain_rule.mark_sums(cx, (at, call), &members, &mut shares)?;
                    shares
                }
                Op::Call(call) => {
                    cx.derive_call((call, around), Direction::Reverse, &args, &members, &wanted)?
                }
                Op::Rule(rule) => {
                    let live = ties.live(cx, &step.op, &members)?;
                    custom::pull(cx, rule, y, &args, [&members, &live], &wanted)?
                }
                _ => return no_rule(),
            };
            for (port, share) in shares.into_iter().enumerate().filter(|(port, _)| wanted[*port]) {
                let Some(share) = share else { continue };
                let share = chain_rule.leave(cx, (at, port), operands[port], share)?;
                if is_table(port) && !cotangents.targets.contains_key(&operands[port]) {
                    cotangents.targets.insert(operands[port], share);
                } else {
                    cotangents.add(cx, operands[port], args[port], dense(share))?;
                }
            }
            continue;
        }
        if !relevant[at as usize] {
            continue;
        }
        let Some(cotangent) = cotangents.complete(cx, at, y)? else { continue };
        if let Some((tuple, index)) = membership(listing, at) {
            tuples.entry(tuple).or_insert_with(|| vec![None; tuple_len(listing, tuple)])[index] =
                Some(cotangent);
            continue;
        }
        let args = listing.pick(at, values);
        for (which, &arg) in operands.iter().enumerate() {
            if relevant[arg as usize] && step.op.passes_derivative(which) {
                let share = if let Op::Pad(layouts) = &step.op {
                    dense(cx.view(cotangent, layouts[which].clone(), &listing[arg].shape)?)
                } else {
                    let (linear, seed) = chain_rule.linearize(cx, (at, which), cotangent)?;
                    match linear.transpose(cx, seed, args[which])? {
                        Share::Dense { value, .. }
                            if cx.in_body() && matches!(linear, Linear::Place { .. }) =>
                        {
                            dense(chain_rule.begin(cx, arg, value)?)
                        }
                        share => share,
                    }
                };
                cotangents.add(cx, arg, args[which], share)?;
            }
        }
    }
    for &at in sources {
        if let Some(sum) = cotangents.dense[at as usize] {
            cotangents.dense[at as usize] = Some(chain_rule.end(cx, at, sum)?);
        }
    }
    Ok(())
}
