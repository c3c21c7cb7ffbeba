//! Loop fission: what does not lie on the state's path from trip to trip is done for all trips at once.
//!
//! In `h = tanh(u @ x + w @ h); y = v @ h`, the products `u @ x` of all the rows become one before the
//! loop, and all `v @ h` one after it. That saves two launches in each trip, and as many in its reverse.

use super::batch::{Batch, Value};
use super::loops::{Loop, Trips};
use super::{Program, bytes_of};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::dependence::Link;
use crate::graph::listing::Position;
use crate::graph::{Class, NodeId, Op};

/// The most bytes of a value that is kept for all the trips, and the part of a limit that it may take.
const MOST_BYTES: u64 = 4 << 20;
const SHARE_OF_LIMIT: u64 = 32;

/// The loop's results, if it gains from fission.
pub fn split(cx: &mut dyn Tracer, own: &Loop, operands: &[NodeId]) -> Result<Option<Vec<NodeId>>> {
    let (Trips::Counted { length, .. }, body) = (own.trips, &own.body) else { return Ok(None) };
    if body.has(|op| matches!(op, Op::Print(_) | Op::Host(_))) {
        return Ok(None);
    }
    let room = cx.memory_limit().map_or(MOST_BYTES, |limit| MOST_BYTES.min(limit / SHARE_OF_LIMIT));
    let (room, varying) = (room / length as u64, own.state + own.scanned);
    let (from_state, from_rows) =
        (body.steps_from(|port| port < own.state), body.steps_from(|port| port < varying));
    let (batch, next) = (Batch(length), body.steps_of(0..own.state));
    let of_all_trips = |cx: &mut dyn Tracer, program: &Program, more: &[NodeId]| {
        let is_mapped = |port| (own.state..varying).contains(&port) || port >= operands.len();
        let ports = operands.iter().chain(more).enumerate();
        let ports: Vec<Value> =
            ports.map(|(port, &node)| Value { node, is_mapped: is_mapped(port) }).collect();
        batch
            .apply(cx, program, &ports)?
            .into_iter()
            .map(|it| batch.rows(cx, it))
            .collect::<Result<Vec<_>>>()
    };

    let on_path = feeding(body, &next);
    let stacked = body.steps_of(own.state..own.result_count());
    let is_after: Vec<bool> = (0..on_path.len()).map(|at| from_rows[at] && !on_path[at]).collect();
    let is_kept =
        |at: Position| from_state[at as usize] && (on_path[at as usize] || is_port(body, at));
    let kept = operands_among(body, &is_after, &stacked, is_kept);
    if gains(body, &is_after, &kept, room) {
        let rest = body.between(&[], &[&next[..], &kept].concat(), Link::Derivative);
        let mut results = Loop { body: rest, ..*own }.apply(cx, operands)?;
        let rows = results.split_off(own.state);
        results.extend(of_all_trips(cx, &body.between(&kept, &stacked, Link::Derivative), &rows)?);
        return Ok(Some(results));
    }

    let is_before: Vec<bool> =
        (0..on_path.len()).map(|at| from_rows[at] && !from_state[at]).collect();
    let is_row = |at: Position| is_before[at as usize] && !is_port(body, at);
    let rows = operands_among(body, &from_state, &body.listing.outputs, is_row);
    if !gains(body, &is_before, &rows, room) {
        return Ok(None);
    }
    let scanned = of_all_trips(cx, &body.between(&[], &rows, Link::Derivative), &[])?;
    let (rest, [state, old, captures]) =
        (body.between(&rows, &body.listing.outputs, Link::Derivative), own.split(operands));
    let (rest, operands) =
        Loop::of_function(cx, [state, &[old, &scanned].concat()], own.trips, |cx, state, rows| {
            let (old, new) = rows.split_at(own.scanned);
            rest.apply(cx, &[state, old, captures, new].concat())
        })?;
    rest.apply(cx, &operands).map(Some)
}

fn is_port(body: &Program, at: Position) -> bool {
    matches!(body.listing[at].op, Op::Input(_))
}

/// The steps that `ends` are computed from. A tuple goes with all its members.
fn feeding(body: &Program, ends: &[Position]) -> Vec<bool> {
    let (listing, mut flags) = (&body.listing, vec![false; body.listing.len()]);
    ends.iter().for_each(|&at| flags[at as usize] = true);
    for at in listing.positions().rev() {
        if flags[at as usize] {
            listing.args(at).iter().for_each(|&arg| flags[arg as usize] = true);
        }
    }
    for at in listing.positions() {
        let is_flagged_tuple = |&arg: &Position| listing[arg].op.is_tuple() && flags[arg as usize];
        flags[at as usize] |= listing.args(at).iter().any(is_flagged_tuple);
    }
    flags
}

/// The steps that are `chosen`, of `outputs` and of the operands of `users`.
fn operands_among(
    body: &Program,
    users: &[bool],
    outputs: &[Position],
    chosen: impl Fn(Position) -> bool,
) -> Vec<Position> {
    let used = body
        .listing
        .positions()
        .filter(|&at| users[at as usize])
        .flat_map(|at| body.listing.args(at));
    let mut found: Vec<Position> = used.chain(outputs).copied().filter(|&at| chosen(at)).collect();
    found.sort_unstable();
    found.dedup();
    found
}

/// Whether moving some steps saves a launch, with no more than `room` bytes for each trip.
fn gains(body: &Program, is_moved: &[bool], boundary: &[Position], room: u64) -> bool {
    let moved =
        || body.listing.positions().filter(|&at| is_moved[at as usize] && !is_port(body, at));
    let bytes = |at: Position| bytes_of(&body.form(at));
    let ends_a_kernel =
        |at| matches!(body.listing[at].op.class(), Class::Collective | Class::Reduction);
    moved().any(ends_a_kernel)
        && moved().all(|at| bytes(at) <= room)
        && boundary.iter().map(|&at| bytes(at)).sum::<u64>() <= room
}
