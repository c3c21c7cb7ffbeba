//! Zero times the infinite slope of a pole.
//!
//! At 0, `log` has an infinite slope, and `exp(-∞)` has the slope 0. The chain rule's product of the
//! two would be 0, but the slope of `exp(log(x))` is 1. So in the lanes where a pole's infinity
//! arrives, a step that flattens it gets the slope NaN. An infinity from anywhere else, such as a
//! mask that is added to logits, keeps the slope 0.
//!
//! Arithmetic leaves those lanes as they are, so following them costs a comparison at each pole and
//! a select at each flattening step, and nothing in between.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::passes::Trace;
use super::survey::{Growth, Pole, Sign, Survey, carries, flattens, has_bodies, may_end_infinity};
use super::variation::{Varies, move_mask};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Graph, NodeId, Op, Shape};
use crate::op::{Binary, Elementary2, Unary};

/// More masks than this are joined into one, which keeps a union cheap to record.
const MAX_MASKS: usize = 16;

/// The lanes of a step that a pole has made infinite or NaN.
#[derive(Clone, Default)]
struct Lanes {
    /// Their union, oldest first. They stay apart until it is needed, so that each is joined once.
    masks: SmallVec<[NodeId; 4]>,
    /// Some of them may be finite again, as after `minimum`.
    is_loose: bool,
}

#[derive(Default)]
pub struct Poles {
    /// The steps on the way from a pole to a flattening step. Empty if there is none.
    is_on_the_way: Vec<bool>,
    /// The loops and switches that such a way enters, leaves, or goes round.
    crossed: HashSet<Position>,
    /// For the steps on the way that are before `recorded`.
    lanes: HashMap<Position, Lanes>,
    recorded: Position,
    /// The tangents that came from another body, where NaN stands for a pole.
    arrivals: HashMap<Position, NodeId>,
}

impl Poles {
    /// `exits` is given for a body that a way crosses: the results that may be flattened later.
    pub fn new(
        listing: &Listing,
        Survey { facts, controls }: &Survey,
        relevant: &[bool],
        exits: Option<&[Position]>,
    ) -> Self {
        let may_be_infinite = |at: Position| {
            let own = facts[at as usize];
            own.growth != Growth::Bounded || own.follows_port && exits.is_some()
        };
        if !(0..facts.len() as Position).any(may_be_infinite) {
            return Self::default();
        }
        let (mut is_on_the_way, mut crossed) = (vec![false; listing.len()], HashSet::new());
        for &at in exits.unwrap_or_default() {
            is_on_the_way[at as usize] = may_be_infinite(at);
        }
        for at in listing.positions().rev() {
            let (op, args, own) = (&listing[at].op, listing.args(at), is_on_the_way[at as usize]);
            let mut is_crossed = false;
            if let Some(summary) = controls.get(&at) {
                let goes_round = summary.is_loop && summary.growth != Growth::Bounded;
                let enters = args.iter().any(|&arg| may_be_infinite(arg));
                is_crossed = own || summary.flattens_port && (enters || goes_round);
                crossed.extend(is_crossed.then_some(at));
            }
            for (which, &arg) in args.iter().enumerate() {
                let is_flattened = relevant[at as usize] && flattens(op, which);
                is_on_the_way[arg as usize] |= may_be_infinite(arg)
                    && (is_crossed || is_flattened || own && carries(op, which));
            }
        }
        Self { is_on_the_way, crossed, ..Self::default() }
    }

    pub fn crosses(&self, control: Position) -> bool {
        self.crossed.contains(&control)
    }

    pub fn is_on_the_way(&self, at: Position) -> bool {
        self.is_on_the_way.get(at as usize) == Some(&true)
    }

    /// Notes the tangent of a port, or of a control's result, before any later step is visited.
    pub fn note_arrival(&mut self, at: Position, tangent: NodeId) {
        self.arrivals.insert(at, tangent);
    }

    /// `slope`, of the step at `at` for its operand `which`, with NaN where that flattens a pole.
    pub fn guard(
        &mut self,
        g: &mut Graph,
        (trace, survey): (Trace<'_>, &Survey),
        (at, which): (Position, usize),
        slope: NodeId,
    ) -> Result<NodeId> {
        let (op, args) = (&trace.listing[at].op, trace.listing.args(at));
        if !self.is_on_the_way(args[which]) || !flattens(op, which) {
            return Ok(slope);
        }
        let Some(mut is_lost) = self.mask(g, (trace, survey), args[which])? else {
            return Ok(slope);
        };
        // `0 / u`, `atan2(0, u)`, `u^0` and `1^u` are constants.
        if let &[_, _] = args {
            let is_base = which == 1 && *op == Op::Binary(Binary::Elementary(Elementary2::Pow));
            let (other, neutral) = (args[1 - which] as usize, f64::from(u8::from(is_base)));
            let may_be_neutral = match g.literal_value(trace.values[other]) {
                Some(_) if g.is_user_literal(trace.values[other]) => true,
                Some(value) => value.to_f64() == neutral,
                None => is_base || survey.facts[other].sign != Sign::Positive,
            };
            if may_be_neutral {
                let matters = g.with_number(Binary::Ne, trace.values[other], neutral)?;
                is_lost = g.and(is_lost, matters)?;
            }
        }
        let nan = g.number(slope, f64::NAN)?;
        g.select(is_lost, nan, slope)
    }

    /// The lanes of the step at `at` that a pole has reached, if it is on the way from one.
    pub fn mask(
        &mut self,
        g: &mut Graph,
        (trace, survey): (Trace<'_>, &Survey),
        at: Position,
    ) -> Result<Option<NodeId>> {
        if !self.is_on_the_way(at) {
            return Ok(None);
        }
        while self.recorded <= at {
            let next = self.recorded;
            if self.is_on_the_way(next) && !trace.listing[next].op.is_tuple() {
                let lanes = self.lanes_of(g, trace, next, survey.facts[next as usize].pole)?;
                self.lanes.extend((!lanes.masks.is_empty()).then_some((next, lanes)));
            }
            self.recorded += 1;
        }
        let Some(lanes) = self.lanes.get(&at) else { return Ok(None) };
        let mask = union(g, &lanes.masks)?;
        if !lanes.is_loose {
            return Ok(Some(mask));
        }
        is_infinite(g, trace.values[at as usize]).and_then(|it| g.and(mask, it)).map(Some)
    }

    fn lanes_of(
        &self,
        g: &mut Graph,
        Trace { listing, values }: Trace<'_>,
        at: Position,
        pole: Option<Pole>,
    ) -> Result<Lanes> {
        let (op, args, y) = (&listing[at].op, listing.args(at), values[at as usize]);
        let only = |mask, is_loose| Lanes { masks: SmallVec::from_slice(&[mask]), is_loose };
        if let Some(&tangent) = self.arrivals.get(&at) {
            return Ok(only(g.ne(tangent, tangent)?, true));
        }
        let is_opaque = match op {
            Op::Output(_) => !has_bodies(&listing[args[0]].op),
            _ => matches!(op, Op::MatMul { .. } | Op::Convolve { .. } | Op::Ruled(_)),
        };
        if is_opaque || pole == Some(Pole::Elsewhere) {
            return Ok(only(is_infinite(g, y)?, false));
        }

        let operands = listing.pick(at, values);
        let of = |which: usize| self.lanes.get(&args[which]).filter(|_| carries(op, which));
        let is_loose = may_end_infinity(op) || (0..args.len()).filter_map(of).any(|it| it.is_loose);
        if !matches!(op.class(), Class::Arithmetic | Class::Identity) && !matches!(op, Op::Print(_))
        {
            if g.in_body() || (0..args.len()).all(|which| of(which).is_none()) {
                return Ok(Lanes::default());
            }
            let mut masks = Vec::new();
            for which in 0..args.len() {
                let mask = of(which).map(|it| union(g, &it.masks)).transpose()?;
                masks.push(mask.map_or(Varies::Nowhere, Varies::Where));
            }
            let moved = move_mask(g, y, op, &operands, &masks)?;
            return Ok(only(g.copy_as(moved, &listing[at].shape)?, is_loose));
        }

        let mut masks = SmallVec::<[NodeId; 4]>::new();
        match (op, pole) {
            (Op::Select, _) if args[1] != args[2] => {
                let both = of(1).zip(of(2));
                for (which, lanes) in [1, 2].into_iter().filter_map(|it| Some((it, of(it)?))) {
                    let is_shared = |mask: &NodeId| {
                        both.is_some_and(|(a, b)| a.masks.contains(mask) && b.masks.contains(mask))
                    };
                    let (shared, own): (Vec<_>, Vec<_>) =
                        lanes.masks.iter().copied().partition(is_shared);
                    masks.extend(shared);
                    if !own.is_empty() {
                        let is_chosen = if which == 1 { operands[0] } else { g.not(operands[0])? };
                        let own = union(g, &own)?;
                        masks.push(g.and(own, is_chosen)?);
                    }
                }
            }
            _ => (0..args.len()).filter_map(of).for_each(|it| masks.extend_from_slice(&it.masks)),
        }
        if let Some(Pole::AtZeroOf(which)) = pole {
            masks.push(g.with_number(Binary::Eq, operands[which as usize], 0.0)?);
        }
        if !g.in_body() {
            let shape = &listing[at].shape;
            for mask in &mut masks {
                let is_one = g[*mask].shape.len() == 1;
                *mask = g.copy_as(*mask, if is_one { &Shape::SCALAR } else { shape })?;
            }
        }
        masks.sort_unstable_by_key(|&mask| g[mask].serial);
        masks.dedup();
        if masks.len() > MAX_MASKS {
            return Ok(only(union(g, &masks)?, is_loose));
        }
        Ok(Lanes { masks, is_loose })
    }
}

fn union(g: &mut Graph, masks: &[NodeId]) -> Result<NodeId> {
    masks[1..].iter().try_fold(masks[0], |any, &mask| g.or(any, mask))
}

fn is_infinite(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.unary(Unary::Abs, x).and_then(|size| g.with_number(Binary::Eq, size, f64::INFINITY))
}
