//! Reverse mode through a loop, by checkpointing. It needs no bound on the trips, and its memory
//! grows with their logarithm.
//!
//! Trips come in blocks of [`BLOCK`]. A lane keeps the state before each trip of its current block,
//! and a *restart* checkpoint before some earlier blocks, spaced like the digits of an octal
//! counter. At block 0o352 it holds the state before these:
//!
//! ```text
//! 0    100 200 300    310 320 330 340 350    351 352
//! ```
//!
//! Having reversed a block, the lane runs forwards again from the nearest restart to the block
//! before. A loop of one block runs forwards once; each further factor of 8 in the trips costs one
//! more run. Checkpoints that no derivative reads are dead code, and vanish when the kernel is
//! made.
//!
//! A loop is *short* if it counts up to a small bound that is known, as a `scan` does. It needs one
//! run and no restarts, and its count no checkpoint. So if its derivatives read no other state, it does
//! not run forwards at all.

use super::control::{ReverseOperands, involved, pull_body, true_indices};
use super::crossing::Surroundings;
use super::passes::Seed;
use super::{Tracer, or_zeros};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::control::{Control, Kind};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op, Role, Source};
use crate::op::Binary::{Add, Div, Eq, Lt, Max, Mul, Shl, Shr, Sub};
use crate::op::Unary;

const BLOCK: u32 = 64;
/// A loop that starts this many blocks is a fault. Tests get a bound that they can reach.
const MOST_BLOCKS: u32 = if cfg!(test) { 1 << 8 } else { u32::MAX };
const DIGIT_BITS: u32 = 3;
const NONZERO_DIGITS: u32 = (1 << DIGIT_BITS) - 1;
/// The number of restart slots: one for block 0, and one for each nonzero digit in each place of a
/// u32.
pub(super) const RESTARTS: u32 = 1 + NONZERO_DIGITS * u32::BITS.div_ceil(DIGIT_BITS);

/// So many checkpoints take no more memory than a block's and the restarts.
const MOST_SHORT_TRIPS: u32 = 2 * BLOCK;
/// A lane's memory for more would crowd the cache.
const MOST_RESIDUALS: usize = 32;

/// The u32 in the state of a short loop that rises by 1 in each trip, while it is below `end`.
struct Counter {
    /// Among the state that changes.
    index: usize,
    end: u32,
}

/// What a lane has kept of each trip.
#[derive(Clone, Copy)]
struct Kept<'a> {
    /// A local array for each value of the state that changes, and then for each residual.
    trips: &'a [NodeId],
    /// The state at this index is the trip's number, and need not be loaded.
    counter: Option<usize>,
    residuals: &'a [Position],
}

/// A loop's body, and the ports of the values that its reverse carries.
struct Reversal<'a> {
    body: &'a Listing,
    parts: &'a ReverseOperands,
    /// The port and the output of each value of state that changes.
    changing: Vec<(usize, usize)>,
    /// Each port that has a cotangent, and its output if it is state.
    summed: Vec<(usize, Option<usize>)>,
    active: Vec<bool>,
    around: &'a Surroundings,
}

/// The cotangent of each `wanted` port of a loop.
pub fn reverse_loop(
    cx: &mut dyn Tracer,
    of: &Control,
    parts: &ReverseOperands,
    wanted: &[bool],
    around: &Surroundings,
) -> Result<Vec<Seed>> {
    let Kind::Loop { carried } = &of.kind else { unreachable!("only a loop has trips") };
    let body = &of.bodies[0];
    let mut output_of = vec![None; of.ports.len()];
    carried.iter().enumerate().for_each(|(output, &port)| output_of[port as usize] = Some(output));
    let seeded: Vec<bool> = parts.cotangents.iter().map(Option::is_some).collect();
    let (mut active, _) = involved(of, wanted, &seeded);
    active.iter_mut().zip(&of.ports).for_each(|(flag, port)| *flag &= port.role != Role::Target);
    let reversal = Reversal {
        body,
        parts,
        changing: of.changing_state().collect(),
        summed: true_indices(&active).map(|port| (port, output_of[port])).collect(),
        active,
        around,
    };

    let state: Vec<NodeId> =
        reversal.changing.iter().map(|&(port, _)| parts.primals[port]).collect();
    let sums = reversal.summed.iter().map(|&(port, output)| {
        let seed = output.map_or(parts.targets[port], |output| parts.cotangents[output]);
        or_zeros(cx, seed, parts.primals[port])
    });
    let sums = sums.collect::<Result<Vec<_>>>()?;

    let sums = match reversal.counter() {
        Some(counter) => reversal.in_one_run(cx, counter, state, sums)?,
        None => reversal.in_blocks(cx, state, sums)?,
    };
    let mut shares = vec![None; of.ports.len()];
    reversal.summed.iter().zip(sums).for_each(|(&(port, _), sum)| shares[port] = Some(sum));
    Ok(shares)
}

impl Reversal<'_> {
    /// The counter, if the loop is short.
    fn counter(&self) -> Option<Counter> {
        let body = self.body;
        // A user's number must not decide what is recorded.
        let number = |at: Position| match body[at].op {
            Op::Literal(bits, Source::Scalar | Source::Constant) => Some(bits),
            _ => None,
        };
        let operands = |at: Position, op| (body[at].op == Op::Binary(op)).then(|| body.args(at));
        let &[count, end] = operands(*body.outputs.last()?, Lt)? else { return None };
        let is_count = |&(port, _): &(usize, usize)| body[count].op == Op::Input(port as u32);
        let (index, end) = (self.changing.iter().position(is_count)?, number(end)?);
        let terms = operands(body.outputs[self.changing[index].1], Add)?;
        let rises_by_one = terms.contains(&count) && terms.iter().any(|&it| number(it) == Some(1));
        (body[count].dtype == DType::U32 && rises_by_one && end <= MOST_SHORT_TRIPS.into())
            .then_some(Counter { index, end: end as u32 })
    }

    /// The body that this records is as [`Control::first_run`] describes.
    fn in_one_run(
        &self,
        cx: &mut dyn Tracer,
        Counter { index, end }: Counter,
        state: Vec<NodeId>,
        sums: Vec<NodeId>,
    ) -> Result<Vec<NodeId>> {
        // Few sizes, so that another length seldom needs another kernel.
        let len = if end <= BLOCK { BLOCK } else { MOST_SHORT_TRIPS };
        let (mut trips, residuals) = (locals(cx, &state, len)?, self.residuals());
        for &at in &residuals {
            trips.push(cx.local(self.body[at].dtype, len)?);
        }
        let range = [state[index], cx.scalar(end)?];
        let [_, trips] = repeat(cx, [state, trips], |cx, [state, trips]| {
            let values = cx.inline(self.body, &self.inputs(&state))?;
            let kept = state.iter().copied().chain(residuals.iter().map(|&at| values[at as usize]));
            let trips = store_all(cx, &trips, state[index], &kept.collect::<Vec<_>>())?;
            let (goes_on, next) = self.ending(&values);
            Ok((goes_on, [next, trips]))
        })?;
        self.pull_trips(
            cx,
            range,
            Kept { trips: &trips, counter: Some(index), residuals: &residuals },
            sums,
        )
    }

    /// The steps that cost less to keep for each trip than to compute again: the results of inner loops.
    fn residuals(&self) -> Vec<Position> {
        let body = self.body;
        let is_of_loop = |at: Position| match &body[body.args(at)[0]].op {
            Op::Control(inner) => matches!(inner.kind, Kind::Loop { .. }),
            _ => false,
        };
        let is_kept = |&at: &Position| {
            matches!(body[at].op, Op::Output(_)) && body[at].role == Role::Lane && is_of_loop(at)
        };
        let residuals: Vec<Position> = body.positions().filter(is_kept).collect();
        if residuals.len() <= MOST_RESIDUALS { residuals } else { Vec::new() }
    }

    fn in_blocks(
        &self,
        cx: &mut dyn Tracer,
        state: Vec<NodeId>,
        sums: Vec<NodeId>,
    ) -> Result<Vec<NodeId>> {
        let (trips, restarts) = (locals(cx, &state, BLOCK)?, locals(cx, &state, RESTARTS)?);
        let (zero, most) = (cx.scalar(0_u32)?, cx.scalar(MOST_BLOCKS)?);
        let start = [vec![zero, most], state, trips, restarts, sums];
        let [.., sums] = repeat(cx, start, |cx, [range, state, trips, restarts, sums]| {
            let (first, end) = (range[0], range[1]);
            let [reached, trips, restarts] =
                self.run_forwards(cx, first, end, state, trips, restarts)?;
            let sums = self.pull_trips(
                cx,
                [zero, reached[1]],
                Kept { trips: &trips, counter: None, residuals: &[] },
                sums,
            )?;
            let overflowed = cx.with_number(Eq, reached[0], MOST_BLOCKS.into())?;
            let blocks = cx.checked_trips(reached[0], overflowed)?;
            let end = cx.with_number(Max, blocks, 1.0).and_then(|b| cx.with_number(Sub, b, 1.0))?;
            let first = restart_before(cx, end)?;
            let slot = restart_slot(cx, first)?;
            let state = load_all(cx, &restarts, slot)?;
            Ok((cx.lt(zero, range[1])?, [vec![first, end], state, trips, restarts, sums]))
        })?;
        Ok(sums)
    }

    fn inputs(&self, state: &[NodeId]) -> Vec<NodeId> {
        let mut inputs = self.parts.primals.clone();
        self.changing.iter().zip(state).for_each(|(&(port, _), &value)| inputs[port] = value);
        inputs
    }

    /// Whether a trip starts from `state`, and the state after it.
    fn trip(&self, g: &mut Graph, state: &[NodeId]) -> Result<(NodeId, Vec<NodeId>)> {
        g.inline(self.body, &self.inputs(state)).map(|values| self.ending(&values))
    }

    /// The condition and the next state, among the values of a trip.
    fn ending(&self, values: &[NodeId]) -> (NodeId, Vec<NodeId>) {
        let yields = |output: usize| values[self.body.outputs[output] as usize];
        let next = self.changing.iter().map(|&(_, output)| yields(output)).collect();
        (yields(self.body.outputs.len() - 1), next)
    }

    /// Runs forwards from block `first` to block `end`, or until the loop stops, and stores
    /// checkpoints. Returns `[next block's number, trips in the last block]`, the trip checkpoints
    /// and the restarts.
    fn run_forwards(
        &self,
        cx: &mut dyn Tracer,
        first: NodeId,
        end: NodeId,
        state: Vec<NodeId>,
        trips: Vec<NodeId>,
        restarts: Vec<NodeId>,
    ) -> Result<[Vec<NodeId>; 3]> {
        let zero = cx.scalar(0_u32)?;
        let start = [vec![first, zero], state, trips, restarts];
        let [reached, _, trips, restarts] =
            repeat(cx, start, |cx, [reached, state, trips, restarts]| {
                let block = reached[0];
                let (goes_on, _) = self.trip(cx, &state)?;
                let condition = cx.lt(block, end).and_then(|within| cx.and(within, goes_on))?;
                let slot = restart_slot(cx, block)?;
                let restarts = store_all(cx, &restarts, slot, &state)?;
                let [count, state, trips] =
                    repeat(cx, [vec![zero], state, trips], |cx, [count, state, trips]| {
                        let (goes_on, next) = self.trip(cx, &state)?;
                        let within = cx.with_number(Lt, count[0], BLOCK.into())?;
                        let trips = store_all(cx, &trips, count[0], &state)?;
                        Ok((
                            cx.and(within, goes_on)?,
                            [vec![cx.with_number(Add, count[0], 1.0)?], next, trips],
                        ))
                    })?;
                Ok((
                    condition,
                    [vec![cx.with_number(Add, block, 1.0)?, count[0]], state, trips, restarts],
                ))
            })?;
        Ok([reached, trips, restarts])
    }

    /// Pulls the cotangents back through the trips from `first` to before `end`.
    fn pull_trips(
        &self,
        cx: &mut dyn Tracer,
        [first, end]: [NodeId; 2],
        Kept { trips, counter, residuals }: Kept<'_>,
        sums: Vec<NodeId>,
    ) -> Result<Vec<NodeId>> {
        let [_, sums] = repeat(cx, [vec![end], sums], |cx, [count, sums]| {
            let trip = cx.with_number(Sub, count[0], 1.0)?;
            let mut state = load_all(cx, trips, trip)?;
            counter.into_iter().for_each(|index| state[index] = trip);
            let inputs = self.inputs(&state);
            let known: Vec<_> =
                residuals.iter().copied().zip(state.split_off(self.changing.len())).collect();
            let is_table = |&seed: &Seed| seed.filter(|&seed| cx[seed].role == Role::Table);
            let mut cotangents: Vec<Seed> = self.parts.cotangents.iter().map(is_table).collect();
            let mut so_far = vec![None; inputs.len()];
            for (&(port, output), &sum) in self.summed.iter().zip(&sums) {
                *output.map_or(&mut so_far[port], |output| &mut cotangents[output]) = Some(sum);
            }
            let shares = pull_body(
                cx,
                self.body,
                (&inputs, &known),
                &cotangents,
                &self.active,
                &so_far,
                self.around,
            )?;
            let next =
                self.summed.iter().map(|&(port, _)| or_zeros(cx, shares[port], inputs[port]));
            let next = next.collect::<Result<Vec<_>>>()?;
            Ok((cx.lt(first, count[0])?, [vec![trip], next]))
        })?;
        Ok(sums)
    }
}

/// Records a loop whose state is `N` lists. The body gives its condition and the next state.
fn repeat<const N: usize>(
    cx: &mut dyn Tracer,
    state: [Vec<NodeId>; N],
    body: impl FnOnce(&mut dyn Tracer, [Vec<NodeId>; N]) -> Result<(NodeId, [Vec<NodeId>; N])>,
) -> Result<[Vec<NodeId>; N]> {
    let regroup = |flat: Vec<NodeId>| {
        let mut flat = flat.into_iter();
        state.each_ref().map(|list| flat.by_ref().take(list.len()).collect())
    };
    let mut draft = cx.draft_for(&state.concat());
    let last = cx.open_body(&mut draft).and_then(|inside| {
        let (condition, next) = body(cx, regroup(inside))?;
        cx.end_loop(&mut draft, condition, &next.concat())
    });
    cx.discard(&mut draft);
    last.map(regroup)
}

/// A lane's own array of `len` checkpoints for each value of `state`.
fn locals(g: &mut Graph, state: &[NodeId], len: u32) -> Result<Vec<NodeId>> {
    state.iter().map(|&x| g.local(g[x].dtype, len)).collect()
}

fn store_all(
    g: &mut Graph,
    locals: &[NodeId],
    slot: NodeId,
    state: &[NodeId],
) -> Result<Vec<NodeId>> {
    locals.iter().zip(state).map(|(&local, &value)| g.store_local(local, slot, value)).collect()
}

fn load_all(g: &mut Graph, locals: &[NodeId], slot: NodeId) -> Result<Vec<NodeId>> {
    locals.iter().map(|&local| g.load_local(local, slot)).collect()
}

/// The trailing zeros of a nonzero block number: in octal digits, and in bits.
fn trailing_digits(g: &mut Graph, block: NodeId) -> Result<(NodeId, NodeId)> {
    let lowest_bit = g.neg(block).and_then(|minus| g.and(block, minus))?;
    let leading = g.unary(Unary::LeadingZeros, lowest_bit)?;
    let digits = g
        .number_with(Sub, 31.0, leading)
        .and_then(|bits| g.with_number(Div, bits, DIGIT_BITS.into()))?;
    Ok((digits, g.with_number(Mul, digits, DIGIT_BITS.into())?))
}

fn zero_at_zero(g: &mut Graph, block: NodeId, otherwise: NodeId) -> Result<NodeId> {
    g.with_number(Eq, block, 0.0).and_then(|is_zero| g.select(is_zero, block, otherwise))
}

/// The slot for the state before `block`, from the place and the value of its last nonzero digit.
pub(super) fn restart_slot(g: &mut Graph, block: NodeId) -> Result<NodeId> {
    let (digits, bits) = trailing_digits(g, block)?;
    let mask = g.scalar(NONZERO_DIGITS)?;
    let digit = g.binary(Shr, block, bits).and_then(|shifted| g.and(shifted, mask))?;
    let slot = g.mul(digits, mask).and_then(|place| g.add(place, digit))?;
    zero_at_zero(g, block, slot)
}

/// The nearest restart before `block`: its last nonzero digit lowered by one, as 0o350 gives 0o340.
pub(super) fn restart_before(g: &mut Graph, block: NodeId) -> Result<NodeId> {
    let (_, bits) = trailing_digits(g, block)?;
    let earlier = g.number_with(Shl, 1.0, bits).and_then(|step| g.sub(block, step))?;
    zero_at_zero(g, block, earlier)
}
