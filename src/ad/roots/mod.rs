//! Zero times the infinite slope of a root.
//!
//! The chain rule's product takes 0 × ∞ as 0. That is right where the zero comes from a mask, a
//! seed or a constant. But in `cos(sqrt(x))` at 0 the function itself computed the zero, `-sin(0)`,
//! and the true slope is -0.5. Where such a zero may meet a root's slope, the product is an
//! ordinary one, and gives NaN.
//!
//! A zero that comes *before* a square root is an exception: `sqrt(x * x)` is a length, whose
//! gradient at the origin is defined as 0. The exception does not hold for higher derivatives, or
//! for a root that is steeper than a square root.

mod bodies;

use hashbrown::HashMap;

use super::crossing::Surroundings;
use super::linear::Linear;
use super::passes::Trace;
use super::poles::Poles;
use super::survey::{Growth, Root, Survey, carried_ports};
use super::variation::{Variation, Varies};
use super::{Direction, rules};
use crate::error::Result;
use crate::graph::control::Crossing;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op};
use crate::op::{Binary, Elementary2, Unary};

/// For one step: whether a computed zero in the seed, or in the partial derivative, must give NaN
/// when it meets an infinity.
#[derive(Clone, Copy, Default)]
struct Checks {
    seed: bool,
    factor: bool,
}

/// What a pass differentiates.
#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub trace: Trace<'a>,
    pub direction: Direction,
    pub relevant: &'a [bool],
    pub sources: &'a [Position],
    pub ends: &'a [Position],
    pub around: &'a Surroundings,
}

/// Carries seeds through the steps of one pass.
pub struct ChainRule<'a> {
    pass: Pass<'a>,
    survey: Survey,
    /// Empty if the pass meets no root, and nothing crosses a body's boundary.
    checks: Vec<Checks>,
    /// For each control that a root or a pole concerns.
    crossings: HashMap<Position, Crossing>,
    /// The steps whose seed's computed zeros may meet a root, here or outside. Empty with no tuple.
    meets_root: Vec<bool>,
    variation: Variation,
    poles: Poles,
}

impl<'a> ChainRule<'a> {
    pub fn new(g: &Graph, pass: Pass<'a>, seeds: &[(Position, NodeId)]) -> Self {
        let Pass { trace, relevant, around: Surroundings { crossing: outer, .. }, .. } = pass;
        let is_crossed = outer.zeros || outer.infinities || outer.poles;
        let survey = Survey::new(g, trace, relevant, is_crossed);
        let poles = Poles::new(trace.listing, &survey, relevant, outer.poles.then_some(pass.ends));
        let (checks, crossings, variation) = (Vec::new(), HashMap::new(), Variation::default());
        let mut own =
            Self { pass, survey, checks, crossings, meets_root: Vec::new(), variation, poles };
        let has_root = own.survey.facts.iter().any(|facts| facts.root.is_some());
        if is_crossed || has_root || own.survey.controls.keys().any(|&at| own.poles.crosses(at)) {
            own.place_checks(g, seeds);
        }
        own
    }

    fn place_checks(&mut self, g: &Graph, seeds: &[(Position, NodeId)]) {
        let Pass { trace: Trace { listing, values }, direction, sources, around, .. } = self.pass;
        let (Survey { facts, controls }, outer) = (&self.survey, &around.crossing);
        let has_root = |at: Position, counts: &dyn Fn(Root) -> bool| {
            facts[at as usize].root.is_some_and(counts)
        };
        let beyond_root = |direction: Direction, counts: &dyn Fn(Root) -> bool| {
            beyond(listing, direction, |at| has_root(at, counts))
        };
        let is_after_root = beyond_root(Direction::Forward, &|_| true);
        let follows_root = |at: Position| is_after_root[at as usize] || has_root(at, &|_| true);
        let is_higher_order = outer.is_higher_order
            || listing.positions().any(|at| facts[at as usize].is_derivative && follows_root(at));
        // After a root for which `passed` holds, a seed may be infinite, so zero factors are
        // checked. At a root for which `met` holds, zero seeds are checked.
        let is_strict = |root| is_higher_order || root == Root::Steeper;
        let is_unbounded = |root| is_higher_order || root != Root::Length;
        let (passed, met, back): (&dyn Fn(Root) -> bool, &dyn Fn(Root) -> bool, _) = match direction
        {
            Direction::Forward => (&is_unbounded, &is_strict, Direction::Reverse),
            Direction::Reverse => (&is_strict, &is_unbounded, Direction::Forward),
        };
        let has_passed = beyond_root(direction, passed);
        let check = |at: Position| Checks {
            // In a derivative's own graph, any step after a root may compute that root's slope.
            seed: has_root(at, met)
                || outer.is_higher_order
                || is_higher_order && is_after_root[at as usize],
            factor: has_passed[at as usize] || outer.infinities,
        };
        self.checks = listing.positions().map(check).collect();

        let of_source = |at: Position| match listing[at].op {
            Op::Input(port) => around.of_port(port as usize),
            _ => Varies::Everywhere,
        };
        let sources = sources.iter().map(|&at| (values[at as usize], of_source(at))).collect();
        self.variation = Variation::new(g, sources, seeds, is_higher_order);

        let mut tuples = listing.positions().filter(|&at| listing[at].op.is_tuple()).peekable();
        if tuples.peek().is_none() {
            return;
        }
        let before_check =
            |direction| beyond(listing, direction, |at| self.checks[at as usize].seed);
        let (will_meet, feeds_slope) = (before_check(back), before_check(Direction::Reverse));
        let is_marked_port = |at: Position| {
            matches!(listing[at].op, Op::Input(_))
                && self.pass.relevant[at as usize]
                && self.leaves_marked(at)
        };
        let follows_marked_port = beyond(listing, Direction::Forward, is_marked_port);
        let meets_root = |at: Position| match direction {
            Direction::Forward => will_meet[at as usize] || outer.zeros,
            Direction::Reverse => {
                let at_own = self.checks[at as usize].seed || is_marked_port(at);
                at_own || will_meet[at as usize] || follows_marked_port[at as usize]
            }
        };
        self.meets_root = listing.positions().map(meets_root).collect();
        let is_near = [direction, back].map(|direction| beyond_root(direction, &is_unbounded));
        for at in tuples {
            let Checks { seed, factor } = self.checks[at as usize];
            let poles = self.poles.crosses(at);
            let is_steep = has_root(at, &is_unbounded)
                || is_near.iter().any(|marks| marks[at as usize])
                || feeds_slope[at as usize]
                || outer.zeros
                || factor
                || poles;
            if !is_steep {
                continue;
            }
            self.variation.follow(values[at as usize]);
            let Some(summary) = controls.get(&at) else { continue };
            let (op, args) = (&listing[at].op, listing.args(at));
            let zeros = seed || will_meet[at as usize] || outer.zeros;
            // An earlier derivative multiplies by the slopes of roots and poles, so in a pass over
            // it any seed may become infinite.
            let has_steep_slopes = facts[at as usize].is_derivative
                && (poles || is_higher_order && is_after_root[at as usize]);
            let infinities = factor || has_steep_slopes || summary.is_loop && has_root(at, passed);
            let is_strict = if direction == Direction::Forward { zeros } else { infinities };
            let has_own = has_root(at, &|_| true) || summary.growth != Growth::Bounded;
            let is_steep =
                |&arg: &Position| is_strict || follows_root(arg) || self.poles.is_on_the_way(arg);
            // A zero that is older than every root vanishes too fast to matter to a square root.
            let mut varying_ports: Vec<bool> =
                args.iter().map(|arg| has_own || is_steep(arg)).collect();
            let mut marked_ports: Vec<bool> =
                args.iter().map(|arg| outer.zeros || is_steep(arg)).collect();
            for port in carried_ports(op) {
                (varying_ports[port], marked_ports[port]) = (true, true);
            }
            // Each derivative of a loop's reverse is made of a forward and a reverse pass.
            let is_pulled = direction == Direction::Reverse
                || summary.is_loop && facts[at as usize].is_derivative;
            if direction == Direction::Forward {
                marked_ports.clear();
            }
            let zeros = zeros || poles && is_pulled;
            self.crossings.insert(
                at,
                Crossing { zeros, infinities, poles, is_higher_order, varying_ports, marked_ports },
            );
        }
    }

    /// The derivative of the step at `at` for its operand `which`, and the seed to apply that to.
    pub fn linearize(
        &mut self,
        g: &mut Graph,
        (at, which): (Position, usize),
        seed: NodeId,
    ) -> Result<(Linear, NodeId)> {
        let trace @ Trace { listing, values } = self.pass.trace;
        let (op, args, y) = (&listing[at].op, listing.pick(at, values), values[at as usize]);
        let mut linear = rules::linearize(g, op, &args, which, y)?;
        if let Linear::Scale { factor, .. } = &mut linear {
            *factor = self.poles.guard(g, (trace, &self.survey), (at, which), *factor)?;
        }
        let (&Linear::Scale { mut factor, negate }, Some(&checks)) =
            (&linear, self.checks.get(at as usize))
        else {
            return Ok((linear, seed));
        };
        let is_root = self.survey.facts[at as usize].root.is_some();
        if checks.seed && is_root && *op == Op::Binary(Binary::Elementary(Elementary2::Hypot)) {
            // The rule for `hypot` gives the slope 0 at the origin, which has no derivative itself.
            let (side, length) = (g.widen(args[which])?, g.widen(y)?);
            factor = g.div(side, length)?;
        }
        // A square root's slope is not 0, so the plain product needs no test for a zero seed.
        let is_steep = !checks.factor && *op == Op::Unary(Unary::Sqrt);
        let mut product = g.chain(seed, factor)?;
        for (_, x) in [(checks.seed, seed), (checks.factor, factor)].into_iter().filter(|it| it.0) {
            let is_computed_zero = match self.variation.of(g, x)? {
                Varies::Nowhere => continue,
                Varies::Everywhere if is_steep => {
                    product = g.mul(seed, factor)?;
                    continue;
                }
                Varies::Where(mask) if is_steep => mask,
                Varies::Everywhere => g.with_number(Binary::Eq, x, 0.0)?,
                Varies::Where(mask) => {
                    g.with_number(Binary::Eq, x, 0.0).and_then(|is_zero| g.and(is_zero, mask))?
                }
            };
            let plain = g.mul(seed, factor)?;
            product = g.select(is_computed_zero, plain, product)?;
        }
        Ok((if negate { Linear::Negate } else { Linear::Identity }, product))
    }
}

/// Marks the steps that come after (`Forward`) or before (`Reverse`) one for which `counts` holds.
fn beyond(listing: &Listing, direction: Direction, counts: impl Fn(Position) -> bool) -> Vec<bool> {
    let mut marks = vec![false; listing.len()];
    let is_marked = |marks: &[bool], at: Position| marks[at as usize] || counts(at);
    if direction == Direction::Forward {
        for at in listing.positions() {
            marks[at as usize] = listing.args(at).iter().any(|&arg| is_marked(&marks, arg));
        }
    } else {
        for at in listing.positions().rev() {
            if is_marked(&marks, at) {
                listing.args(at).iter().for_each(|&arg| marks[arg as usize] = true);
            }
        }
    }
    marks
}
