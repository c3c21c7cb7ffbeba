//! Decides which programs are small enough to unroll.

use super::products;
use crate::graph::control::{Control, Port, member};
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Graph, Op, Role};
use crate::math::order::SHORT_AXIS;
use crate::program::Program;
use crate::program::loops::{Callee, Loop, Trips};

#[derive(Clone, Copy)]
struct Limits {
    /// In one value.
    elements: usize,
    /// In the operand of a reduction or a running sum.
    terms: usize,
    /// Scalar operations in all.
    operations: usize,
    has_lane_products: bool,
}

/// Even in one lane, this runs faster than a kernel can be launched.
const TINY: Limits =
    Limits { elements: SHORT_AXIS, terms: SHORT_AXIS, operations: 1024, has_lane_products: false };
/// As scalar machine code, so does this. A longer sum would have other bits than on whole arrays.
const SCALAR: Limits = Limits { elements: 256, operations: 8192, ..TINY };
/// The fewest trips that pay for recording so many operations.
const MIN_SCALAR_TRIPS: usize = 256;
/// Each element of such a loop's operands is a port, and its derivatives need several times as many.
const MAX_SCALAR_PORTS: usize = 520;
/// This pays in a batch, whose lanes fill the vectors.
const SMALL: Limits = Limits {
    elements: SMALL_ELEMENTS,
    terms: SMALL_ELEMENTS,
    operations: 4000,
    has_lane_products: true,
};
pub(super) const SMALL_ELEMENTS: usize = 64;
pub const SMALL_BYTES: u64 = 8 * SMALL.elements as u64;
/// The fewest elements of a batch that pay for compiling a small program.
pub(super) const MIN_BATCH: usize = 16;

/// Whether the loop should be a control, even outside a batch.
pub fn is_tiny(g: &Graph, own: &Loop) -> bool {
    let ports: usize = own.body.ports.iter().map(|(_, shape)| shape.len()).sum();
    let is_long = matches!(own.trips, Trips::Counted { length: MIN_SCALAR_TRIPS.., .. });
    let suits_scalar_code = g.has_scalar_code && is_long && ports <= MAX_SCALAR_PORTS;
    let limits = if suits_scalar_code { SCALAR } else { TINY };
    of_loop(own, &vec![true; own.body.ports.len()], limits).is_some()
}

/// Whether the program can be written out in the body of a control. It need not gain by that.
pub(super) fn fits_in_body(program: &Program, whole_ports: &[bool]) -> bool {
    of_program(program, whole_ports, true, Limits { operations: 1 << 20, ..SMALL }).is_some()
}

/// Whether it is a loop, or the reverse of one, that should be a control in a batch.
pub(super) fn is_small_call(op: &Op, batch: usize) -> bool {
    let Op::Call(call) = op else { return false };
    let own = primal(Callee::of(call));
    batch >= MIN_BATCH && of_loop(own, &vec![true; own.body.ports.len()], SMALL).is_some()
}

/// Whether a batch gains from unrolling the whole program.
pub(super) fn pays_in_batch(program: &Program, batch: usize) -> bool {
    let fits =
        |limits| of_program(program, &vec![true; program.ports.len()], false, limits).is_some();
    let has_axes =
        |at| program.listing[at].shape.len() > 1 && program.listing[at].op.class() != Class::Leaf;
    let is_fused =
        |op: &Op| matches!(op.class(), Class::Leaf | Class::Identity | Class::Arithmetic);
    // Longer rows fuse well enough as they are, unless something would end their kernel.
    let has_barrier = program.has(|op| op.class() == Class::Collective || op.is_tuple());
    let has_vectors = program.listing.positions().any(has_axes)
        || program
            .has(|op| matches!(op, Op::View(_) | Op::Reduce { .. } | Op::Gather | Op::Call(_)));
    has_vectors
        && program.has(|op| !is_fused(op))
        && ((fits(TINY) && !program.has(|op| matches!(op, Op::Call(_))))
            || (batch >= MIN_BATCH && has_barrier && fits(SMALL)))
}

pub(super) fn is_whole_leaf(op: &Op) -> bool {
    matches!(op, Op::Literal(..) | Op::Iota)
}

pub(super) fn has_targets(control: &Control) -> bool {
    control.ports.iter().any(|port| port.role == Role::Target)
}

fn primal(callee: &Callee) -> &Loop {
    match callee {
        Callee::Loop(own) => own,
        Callee::Reverse(reverse) => &reverse.of,
    }
}

/// The operations in a trip, if it keeps to the limits. `is_whole` says which operands are arrays from
/// outside every body.
fn of_loop(own: &Loop, is_whole: &[bool], limits: Limits) -> Option<usize> {
    let varying = own.state + own.scanned;
    let forms = own.body.ports[..varying].iter().cloned().chain(own.body.results());
    let lens: Vec<usize> = forms.map(|(_, shape)| shape.len()).collect();
    let ports: Vec<bool> =
        (0..is_whole.len()).map(|port| port >= varying && is_whole[port]).collect();
    let total = of_program(&own.body, &ports, true, limits)? + lens.iter().sum::<usize>();
    let fits = lens.iter().all(|&len| len <= limits.elements) && total <= limits.operations;
    (fits && is_whole[own.state..varying].iter().all(|&flag| flag)).then_some(total)
}

fn of_program(
    program: &Program,
    whole_ports: &[bool],
    in_body: bool,
    limits: Limits,
) -> Option<usize> {
    let listing = &*program.listing;
    let (mut is_whole, mut total) = (Vec::<bool>::with_capacity(listing.len()), 0_usize);
    for at in listing.positions() {
        let step = &listing[at];
        is_whole.push(match step.op {
            Op::Input(port) => whole_ports[port as usize],
            Op::Output(index) => match &listing[listing.args(at)[0]].op {
                Op::Call(call) => {
                    index as usize >= primal(Callee::of(call)).state
                        || matches!(Callee::of(call), Callee::Reverse(_))
                }
                Op::Control(_) => {
                    member(listing, listing.args(at)[0], index).0.role == Role::Target
                }
                _ => return None,
            },
            ref op => is_whole_leaf(op),
        });
        if !is_whole[at as usize] {
            // Outside a body, elements can be joined wherever an array is needed.
            let tables: Vec<bool> =
                listing.pick(at, &is_whole).iter().map(|&it| it || !in_body).collect();
            total += of_step(listing, at, &listing.pick(at, &is_whole), &tables, in_body, limits)?;
            (step.shape.len() <= limits.elements && total <= limits.operations).then_some(())?;
        }
    }
    Some(total)
}

fn of_step(
    listing: &Listing,
    at: Position,
    is_whole: &[bool],
    is_table: &[bool],
    in_body: bool,
    limits: Limits,
) -> Option<usize> {
    let (step, args) = (&listing[at], listing.args(at));
    let (len, len_of) = (step.shape.len(), |arg: usize| listing[args[arg]].shape.len());
    Some(match &step.op {
        Op::Input(_) | Op::Output(_) | Op::Copy | Op::View(_) | Op::Pad(_) => 0,
        Op::Detach | Op::Print(_) => len,
        Op::Intersect { .. } => is_whole[0].then_some(len)?,
        Op::Gather if is_whole[0] => len,
        Op::Gather => 2 * len * len_of(0),
        Op::Scatter(_) => 3 * len.saturating_mul(len_of(1)),
        Op::Reduce { .. } | Op::PrefixSum { .. } => {
            (len_of(0) <= limits.terms).then(|| len_of(0))?
        }
        Op::Argsort => 4 * len.saturating_mul(*step.shape.dims().last()?),
        _ if limits.has_lane_products
            && let Some(side) = products::matrix_of(listing, at, is_whole) =>
        {
            len_of(1 - side) + len
        }
        Op::MatMul { .. } => len_of(0).saturating_mul(*step.shape.dims().last()?),
        Op::Control(control) => {
            let fits = |(port, &is_table): (&Port, _)| match port.role {
                Role::Lane => true,
                Role::Table => is_table,
                _ => !in_body,
            };
            control
                .ports
                .iter()
                .zip(is_table)
                .all(fits)
                .then(|| 1 + len.saturating_sub(1) * control.size)?
        }
        Op::Call(call) => match Callee::of(call) {
            Callee::Loop(own) if !in_body || own.result_count() == own.state => {
                of_loop(own, is_table, limits)?
            }
            Callee::Reverse(reverse) if !in_body => {
                of_loop(&reverse.of, &is_table[reverse.primal_ports()], limits)?
            }
            _ => return None,
        },
        op => op.folds().then_some(len)?,
    })
}
