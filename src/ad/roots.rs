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

use hashbrown::HashMap;

use super::control::{Call, true_indices};
use super::crossing::{self, Surroundings};
use super::linear::Linear;
use super::passes::{Seed, Trace};
use super::poles::Poles;
use super::survey::{Growth, Root, Survey, carried_ports};
use super::variation::{Variation, Varies};
use super::{Direction, Tracer, probe, rules};
use crate::error::Result;
use crate::graph::control::{Crossing, Kind};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op, Role};
use crate::op::{Binary, Combine, Elementary2, Unary};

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

    /// Readies the `seeds` that enter the tuple at `at`: one for each operand forwards, and for each
    /// result in reverse. Returns what the passes over its bodies must know.
    pub fn enter(
        &mut self,
        g: &mut Graph,
        at: Position,
        seeds: &mut [Seed],
    ) -> Result<Surroundings> {
        let Some(mut crossing) = self.crossings.get(&at).cloned() else {
            return Ok(Surroundings::default());
        };
        let Pass { trace: Trace { listing, values }, direction, relevant, .. } = self.pass;
        let (op, operands, is_forward) =
            (&listing[at].op, listing.args(at), direction == Direction::Forward);
        for (index, seed) in seeds.iter_mut().enumerate() {
            // A body passes a table on to the controls inside it as it came.
            if let Some(seed) =
                seed.as_mut().filter(|_| !g.in_body() || is_of_lane(op, is_forward, index))
            {
                let step = if is_forward { operands[index] } else { at };
                *seed = self.send(g, (crossing.zeros, crossing.poles), step, *seed)?;
            }
        }
        // A case can read the mask of an operand. The reverse of a loop has no port for one.
        let is_switch = matches!(op, Op::Control(control) if matches!(control.kind, Kind::Switch));
        let mut masks = vec![None; operands.len()];
        for (port, &arg) in operands.iter().enumerate().filter(|it| relevant[*it.1 as usize]) {
            match self.variation.of(g, values[arg as usize])? {
                Varies::Where(mask) if is_switch && op.operand_role(port) != Role::Target => {
                    masks[port] = Some(mask)
                }
                Varies::Nowhere if is_switch => crossing.varying_ports[port] = false,
                Varies::Everywhere => crossing.varying_ports[port] = true,
                _ => {}
            }
        }
        Ok(Surroundings { crossing, masks })
    }

    /// Takes the `seed` that has left the `tuple` for the step at `at`, which is its result number
    /// `index` forwards, and that operand in reverse.
    pub fn leave(
        &mut self,
        g: &mut Graph,
        (tuple, index): (Position, usize),
        at: Position,
        seed: NodeId,
    ) -> Result<NodeId> {
        let (op, is_reverse) =
            (&self.pass.trace.listing[tuple].op, self.pass.direction == Direction::Reverse);
        match self.crossings.get(&tuple) {
            _ if self.is_probed(g, tuple, index) => self.receive(g, (true, true), at, seed),
            Some(crossing) if is_of_lane(op, is_reverse, index) => {
                let zeros =
                    if is_reverse { crossing.marks_cotangent(index) } else { crossing.zeros };
                self.receive(g, (zeros, crossing.poles), at, seed)
            }
            Some(crossing) if !g.in_body() => {
                // A target's cotangent passes through, with the marks that `enter` gave it.
                let is_marked =
                    is_reverse && crossing.zeros && op.operand_role(index) == Role::Target;
                self.receive(g, (is_marked, crossing.poles), at, seed)
            }
            _ => Ok(seed),
        }
    }

    /// Whether the sum that leaves the `tuple` at `index`, as for [`Self::leave`], needs its marks.
    pub fn is_probed(&self, g: &Graph, tuple: Position, index: usize) -> bool {
        let listing = self.pass.trace.listing;
        let Op::Control(control) = &listing[tuple].op else { return false };
        let meets_root = |at: Position| self.meets_root.get(at as usize) == Some(&true);
        match self.pass.direction {
            _ if g.in_body() => false,
            Direction::Forward => control.results[index].role == Role::Target && meets_root(tuple),
            Direction::Reverse => {
                let table = listing.args(tuple)[index];
                let meets_pole = self.poles.crosses(tuple) && self.poles.is_on_the_way(table);
                control.ports[index].role == Role::Table && (meets_root(table) || meets_pole)
            }
        }
    }

    /// Marks those of the `sums` that need it. They have left the control at `at`, which got `seeds`.
    pub fn mark_sums(
        &mut self,
        cx: &mut dyn Tracer,
        (at, call): (Position, Call<'_>),
        seeds: &[Seed],
        sums: &mut [Seed],
    ) -> Result<()> {
        let is_wanted = |index: usize| sums[index].is_some() && self.is_probed(cx, at, index);
        let wanted: Vec<bool> = (0..sums.len()).map(is_wanted).collect();
        if !wanted.contains(&true) {
            return Ok(());
        }
        let mut probes = vec![None; seeds.len()];
        for (probe, &seed) in probes.iter_mut().zip(seeds) {
            let Some(seed) = seed else { continue };
            *probe = self.variation.live(cx, seed).and_then(|live| probe::seed(cx, seed, live))?;
        }
        let probes = match self.pass.direction {
            _ if probes.iter().all(Option::is_none) => vec![None; sums.len()],
            Direction::Forward => probe::push(cx, call, &probes, &wanted)?,
            Direction::Reverse => {
                let gate = self.reached_by_pole(cx, at, &wanted)?;
                let ports: Vec<bool> = sums.iter().map(Option::is_some).collect();
                probe::pull(cx, call, &probes, &ports, gate)?
            }
        };
        for index in true_indices(&wanted) {
            sums[index] = sums[index].map(|sum| probe::mark(cx, sum, probes[index])).transpose()?;
        }
        Ok(())
    }

    /// Whether any element of these `tables` of a control is infinite or NaN, if only a pole would
    /// make their marks matter. That is rare, so the probe usually costs no time.
    ///
    /// It tests the values, since a pole inside an earlier control has no mask out here.
    fn reached_by_pole(
        &self,
        g: &mut Graph,
        at: Position,
        tables: &[bool],
    ) -> Result<Option<NodeId>> {
        let (Trace { listing, values }, mut any) = (self.pass.trace, g.scalar(false)?);
        for table in true_indices(tables).map(|port| listing.args(at)[port] as usize) {
            if self.meets_root[table] {
                return Ok(None);
            }
            let size = g.unary(Unary::Abs, values[table])?;
            let is_lost =
                g.with_number(Binary::Lt, size, f64::INFINITY).and_then(|it| g.not(it))?;
            any = g.reduce_all(Combine::Max, is_lost).and_then(|own| g.or(any, own))?;
        }
        Ok(Some(any))
    }

    /// In a body: takes a `seed` from outside, or from another trip, for the step at `at`.
    pub fn begin(&mut self, g: &mut Graph, at: Position, seed: NodeId) -> Result<NodeId> {
        let Crossing { zeros, poles, .. } = self.pass.around.crossing;
        if self.is_lane(g, at) { self.receive(g, (zeros, poles), at, seed) } else { Ok(seed) }
    }

    /// In a loop's body: notes what the later trips have added up for the port at `at`.
    pub fn note_sum(&mut self, g: &Graph, at: Position, sum: NodeId) {
        if self.is_lane(g, at) && self.leaves_marked(at) {
            self.variation.note_marked(sum);
        }
    }

    /// In a body: readies the `seed` of the step at `at` to leave it.
    pub fn end(&mut self, g: &mut Graph, at: Position, seed: NodeId) -> Result<NodeId> {
        let marks = (self.leaves_marked(at), self.pass.around.crossing.poles);
        if self.is_lane(g, at) { self.send(g, marks, at, seed) } else { Ok(seed) }
    }

    fn is_lane(&self, g: &Graph, at: Position) -> bool {
        !g.in_body() || self.pass.trace.listing[at].role == Role::Lane
    }

    fn leaves_marked(&self, at: Position) -> bool {
        let crossing = &self.pass.around.crossing;
        match (&self.pass.trace.listing[at].op, self.pass.direction) {
            (&Op::Input(port), Direction::Reverse) => crossing.marks_cotangent(port as usize),
            _ => crossing.zeros,
        }
    }

    fn send(
        &mut self,
        g: &mut Graph,
        (zeros, poles): (bool, bool),
        at: Position,
        mut seed: NodeId,
    ) -> Result<NodeId> {
        let Pass { trace, direction, .. } = self.pass;
        if poles
            && direction == Direction::Forward
            && let Some(mask) = self.poles.mask(g, (trace, &self.survey), at)?
        {
            let is_lost =
                g.with_number(Binary::Ne, seed, 0.0).and_then(|moves| g.and(mask, moves))?;
            seed = g.number(seed, f64::NAN).and_then(|nan| g.select(is_lost, nan, seed))?;
        }
        if !zeros {
            return Ok(seed);
        }
        self.variation.of(g, seed).and_then(|varies| crossing::mark(g, seed, varies))
    }

    fn receive(
        &mut self,
        g: &mut Graph,
        (zeros, poles): (bool, bool),
        at: Position,
        seed: NodeId,
    ) -> Result<NodeId> {
        let Pass { trace, direction, .. } = self.pass;
        if zeros {
            self.variation.note_marked(seed);
        }
        if poles && direction == Direction::Forward {
            self.poles.note_arrival(at, seed);
        } else if poles
            && zeros
            && let Some(mask) = self.poles.mask(g, (trace, &self.survey), at)?
        {
            // The other side may have flattened this step, and has no mask to know that by.
            let (is_live, is_zero) =
                (crossing::is_live(g, seed)?, g.with_number(Binary::Eq, seed, 0.0)?);
            let is_lost =
                g.and(is_live, is_zero).and_then(|is_computed| g.and(is_computed, mask))?;
            return g.number(seed, f64::NAN).and_then(|nan| g.select(is_lost, nan, seed));
        }
        Ok(seed)
    }
}

/// Whether a tuple's operand or result with this number is neither a control's table nor its target.
fn is_of_lane(tuple: &Op, is_operand: bool, index: usize) -> bool {
    match tuple {
        Op::Control(control) if is_operand => control.ports[index].role == Role::Lane,
        Op::Control(control) => control.results[index].role == Role::Lane,
        _ => true,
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
