//! Marks the seeds that enter and leave a loop or a switch, as `crossing` and `probe` describe.

use super::{ChainRule, Pass};
use crate::ad::control::{Call, true_indices};
use crate::ad::crossing::{self, Surroundings};
use crate::ad::passes::{Seed, Trace};
use crate::ad::variation::Varies;
use crate::ad::{Direction, Tracer, probe};
use crate::error::Result;
use crate::graph::control::{Crossing, Kind};
use crate::graph::listing::Position;
use crate::graph::{Graph, NodeId, Op, Role};
use crate::op::{Binary, Combine, Unary};

impl ChainRule<'_> {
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

    pub(super) fn leaves_marked(&self, at: Position) -> bool {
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
