//! Checks a listing that is about to be planned. A failure is a bug in Tuff.
//!
//! The invariants:
//! - Operands come before their users, and the outputs are steps with values.
//! - Only what a kernel or a collective can compute is listed: no host call, rule or body's value.
//! - Each operation has as many operands as it takes, and only a member has a tuple as its operand.
//! - A control's members follow it directly.
//! - An operand that is read by lane has one element, or one for each lane.
//! - Types agree as each operation requires, and masks are bool and indices integers.
//! - A view, a load and a put stay inside their array.
//! - A value's role is `Lane`, or `Target` for one that was declared shared.

use std::sync::LazyLock;

use crate::dtype::DType;
use crate::error::{Result, error};
use crate::graph::control::member;
use crate::graph::index_map::IndexMap;
use crate::graph::listing::{Listing, Position, Step};
use crate::graph::{Class, Op, Role, print};
use crate::op::Binary;

/// Whether listings and plans are verified: in Rust's tests, and when `TUFF_VERIFY` is 1.
pub fn is_on() -> bool {
    static IS_ASKED_FOR: LazyLock<bool> =
        LazyLock::new(|| std::env::var_os("TUFF_VERIFY").is_some_and(|value| value == "1"));
    cfg!(test) || *IS_ASKED_FOR
}

/// The invariant that is broken, if any.
pub type Verdict = std::result::Result<(), &'static str>;

pub fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn verify(listing: &Listing) -> Result<()> {
    for at in listing.positions() {
        operands(listing, at)
            .and_then(|()| shapes(listing, at))
            .and_then(|()| types(listing, at))
            .map_err(|why| error!(Internal, "%{at} = {}: {why}", print::name(&listing[at].op)))?;
    }
    let is_value = |&at: &Position| (at as usize) < listing.len() && !listing[at].op.is_tuple();
    require(listing.outputs.iter().all(is_value), "an output is no value of the listing")
        .map_err(|why| error!(Internal, "{why}"))
}

fn operands(listing: &Listing, at: Position) -> Verdict {
    let (step, args) = (&listing[at], listing.args(at));
    require(args.iter().all(|&arg| arg < at), "an operand comes after its user")?;
    let count = match &step.op {
        Op::Literal(..) | Op::Iota | Op::Input(_) | Op::Index(_) | Op::Inside(_) => 0..=0,
        Op::Variable | Op::Detach | Op::Copy | Op::Ruled(_) | Op::Output(_) => 1..=1,
        Op::Unary(_) | Op::Cast | Op::Bitcast | Op::View(_) | Op::Load(_) => 1..=1,
        Op::Reduce { .. } | Op::PrefixSum { .. } | Op::Argsort => 1..=1,
        Op::Binary(_) | Op::Print(_) | Op::Trips | Op::MatMul { .. } => 2..=2,
        Op::Convolve { .. } => 2..=2,
        Op::Dense(dense) => dense.operands().len()..=dense.operands().len(),
        Op::Fma | Op::Select => 3..=3,
        Op::Gather => 2..=3,
        Op::Scatter(_) => 3..=4,
        Op::Intersect { .. } => 3..=usize::MAX,
        Op::Pad(layouts) => layouts.len()..=layouts.len(),
        Op::Put(maps) => maps.len() + 1..=maps.len() + 1,
        Op::Control(control) => control.ports.len()..=control.ports.len(),
        Op::Call(_) => 0..=usize::MAX,
        Op::Data | Op::Escaped | Op::Host(_) | Op::Rule(_) => return Err("it cannot be planned"),
        Op::Local(_) | Op::LoadLocal | Op::StoreLocal => return Err("it belongs in a body"),
    };
    require(count.contains(&args.len()), "it has the wrong number of operands")?;
    require(step.role != Role::Local, "only a body has local arrays")?;
    let is_member = step.op.class() == Class::Member;
    let takes_tuples = args.iter().all(|&arg| listing[arg].op.is_tuple() == is_member);
    require(takes_tuples, "a tuple's users are its members, and only those")?;
    // A member that has been computed is listed as an input.
    let before = || (0..at).rfind(|&at| !matches!(listing[at].op, Op::Input(_)));
    let follows = || before().is_some_and(|at| at == args[0] || listing.args(at) == args);
    require(!is_member || follows(), "a member is parted from its tuple")
}

fn shapes(listing: &Listing, at: Position) -> Verdict {
    let (step, args) = (&listing[at], listing.args(at));
    let (len, len_of) = (step.shape.len(), |index: usize| listing[args[index]].shape.len());
    let stays_in = |map: &IndexMap, len: usize| {
        let (low, high) = map.bounds();
        low >= 0 && high < len as i64
    };
    let (lanes, fits) = match &step.op {
        Op::View(layout) => {
            (len, stays_in(&IndexMap::of_view(layout, step.shape.dims()), len_of(0)))
        }
        Op::Load(map) => (len, map.lanes() == len && stays_in(map, len_of(0))),
        Op::Index(map) | Op::Inside(map) => (len, map.lanes() == len),
        Op::Scatter(_) => (len_of(1), len_of(0) == len),
        Op::Put(maps) => {
            let lanes = maps.first().map_or(0, IndexMap::lanes);
            let fits = |map: &IndexMap| map.lanes() == lanes && stays_in(map, len);
            (lanes, lanes > 0 && len_of(0) == len && maps.iter().all(fits))
        }
        &Op::Reduce { length, inner, .. } => {
            (len_of(0), len_of(0) == len * length as usize && len.is_multiple_of(inner as usize))
        }
        Op::PrefixSum { .. } | Op::Argsort => (len, len_of(0) == len),
        Op::Output(_) if matches!(listing[args[0]].op, Op::Call(_)) => (len, true),
        // A target has its own length, whatever the control's lanes.
        &Op::Output(index) => {
            let is_target = member(listing, args[0], index).0.role == Role::Target;
            (len_of(0), is_target || len_of(0) == len)
        }
        _ => (len, true),
    };
    require(fits, "its shape does not fit its operands")?;
    let by_lane = (0..args.len()).filter(|&index| step.op.operand_role(index) == Role::Lane);
    let mut lens = by_lane.map(len_of);
    require(lens.all(|len| len == 1 || len == lanes), "an operand has other lanes than it has")
}

fn types(listing: &Listing, at: Position) -> Verdict {
    let Step { op, dtype, .. } = &listing[at];
    let args: Vec<DType> = listing.args(at).iter().map(|&arg| listing[arg].dtype).collect();
    let all_are = |args: &[DType], wanted: DType| args.iter().all(|&arg| arg == wanted);
    let agree = match op {
        Op::Binary(Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le) => {
            *dtype == DType::Bool && args[0] == args[1]
        }
        Op::Select => args[0] == DType::Bool && all_are(&args[1..], *dtype),
        Op::Print(_) | Op::Trips => args == [*dtype, DType::Bool],
        Op::Gather => args[0] == *dtype && args[1].is_integer() && all_are(&args[2..], DType::Bool),
        Op::Scatter(_) => {
            all_are(&[args[0], args[2]], *dtype)
                && args[1].is_integer()
                && all_are(&args[3..], DType::Bool)
        }
        Op::Iota | Op::Index(_) | Op::Argsort | Op::Intersect { .. } => *dtype == DType::U32,
        Op::Inside(_) => *dtype == DType::Bool,
        Op::Bitcast => args[0].size() == dtype.size(),
        Op::Control(control) => control.ports.iter().map(|port| port.dtype).eq(args),
        Op::Cast | Op::Call(_) | Op::Output(_) => true,
        _ => all_are(&args, *dtype),
    };
    require(agree, "its type does not fit its operands")
}
