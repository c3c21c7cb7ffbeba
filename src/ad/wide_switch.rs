//! Derivatives of a switch whose many cases each read arrays of their own.
//!
//! Every case of a derived switch takes every tangent, or yields every cotangent, so 1,000 cases
//! with a parameter each would yield a million values. Such a switch is differentiated as a sum of
//! narrow ones: each has a few of the cases, only their ports, and a case for all other lanes.

use std::ops::Range;

use hashbrown::HashMap;

use super::Tracer;
use super::control::{self, Call};
use super::crossing::{Surroundings, add_marked};
use super::passes::Seed;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::control::{Control, Kind, Port};
use crate::graph::listing::Listing;
use crate::graph::{Graph, NodeId, Op, Role, Shape, Shared, Source};
use crate::op::Binary::{Lt, Min, Sub};

/// The cases of one narrow switch.
const CASES: usize = 16;

/// Whether the control has many cases, and they use on average under a quarter of its ports.
pub fn is_wide(Control { bodies: cases, ports, .. }: &Control) -> bool {
    cases.len() > 2 * CASES
        && 4 * cases.iter().flat_map(control::port_steps).count() < cases.len() * ports.len()
}

/// As [`control::push`].
pub fn push(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    tangents: &[Seed],
    wanted: &[bool],
) -> Result<Vec<Seed>> {
    let (mut tangents, mut sums) = (tangents.to_vec(), vec![None; wanted.len()]);
    for cases in parts(call.control) {
        let part = Part::of(cx, call, cases)?;
        let own = part.pick(&tangents);
        if own.iter().all(Option::is_none) {
            continue;
        }
        let results = control::push(cx, part.call(call.lanes), &own, wanted)?;
        for ((sum, result), info) in sums.iter_mut().zip(results).zip(&call.control.results) {
            let Some(result) = result else { continue };
            match info.chain.port {
                // The next part goes on adding to this target.
                Some(port) => (tangents[port as usize], *sum) = (Some(result), Some(result)),
                None => *sum = Some(add_marked(cx, *sum, result)?),
            }
        }
    }
    Ok(sums)
}

/// As [`control::pull`], where no target is `wanted`.
pub fn pull(
    cx: &mut dyn Tracer,
    call: Call<'_>,
    cotangents: &[Seed],
    wanted: &[bool],
    targets: &[Seed],
) -> Result<Vec<Seed>> {
    let mut sums = targets.to_vec();
    for cases in parts(call.control) {
        let part = Part::of(cx, call, cases)?;
        let is_table = |port: usize| call.control.ports[port].role == Role::Table;
        let lent: Vec<Seed> =
            part.ports.iter().map(|&port| sums[port].filter(|_| is_table(port))).collect();
        let shares =
            control::pull(cx, part.call(call.lanes), cotangents, &part.pick(wanted), &lent)?;
        for (&port, share) in part.ports.iter().zip(shares) {
            let Some(share) = share else { continue };
            let so_far = sums[port].filter(|_| !is_table(port));
            sums[port] = Some(add_marked(cx, so_far, share)?);
        }
    }
    Ok(sums)
}

fn parts(control: &Control) -> impl Iterator<Item = Range<usize>> + use<> {
    let count = control.bodies.len();
    (0..count).step_by(CASES).map(move |first| first..count.min(first + CASES))
}

/// A narrow switch, with some of the cases of a wide one. In the other cases' lanes it yields
/// zeros, and leaves the targets as they are.
struct Part {
    control: Shared<Control>,
    args: Vec<NodeId>,
    /// For each of its ports, the matching port of the wide switch.
    ports: Vec<usize>,
    around: Surroundings,
}

impl Part {
    fn of(g: &mut Graph, whole: Call<'_>, cases: Range<usize>) -> Result<Self> {
        let mut ports = vec![0];
        let mut places: HashMap<u32, u32> = HashMap::new();
        let mut input = |port: u32| {
            Op::Input(*places.entry(port).or_insert_with(|| {
                ports.push(port as usize);
                ports.len() as u32 - 1
            }))
        };
        let mut bodies = Vec::new();
        for case in &whole.control.bodies[cases.clone()] {
            let mut body = Listing::default();
            for at in case.positions() {
                let step = &case[at];
                let op = if let Op::Input(port) = step.op { input(port) } else { step.op.clone() };
                body.push(op, step.dtype, step.role, Shape::SCALAR, case.args(at).iter().copied());
            }
            body.outputs = case.outputs.clone();
            bodies.push(body);
        }
        let mut idle = Listing::default();
        for result in &whole.control.results {
            let op = result.chain.port.map_or(Op::Literal(0, Source::Scalar), &mut input);
            let at = idle.push(op, result.dtype, result.role, Shape::SCALAR, []);
            idle.outputs.push(at);
        }
        bodies.push(idle);

        let mut types: Vec<Port> = ports.iter().map(|&port| whole.control.ports[port]).collect();
        let mut args: Vec<NodeId> = ports.iter().map(|&port| whole.args[port]).collect();
        args[0] = selector(g, args[0], cases, whole.control.bodies.len())?;
        types[0].dtype = g[args[0]].dtype;
        let around = whole.around.pick(&ports);
        Ok(Self { control: Control::new(Kind::Switch, types, bodies)?, args, ports, around })
    }

    fn call<'a>(&'a self, lanes: &'a Shape) -> Call<'a> {
        Call { control: &self.control, args: &self.args, lanes, around: &self.around }
    }

    fn pick<T: Copy>(&self, of_whole: &[T]) -> Vec<T> {
        self.ports.iter().map(|&port| of_whole[port]).collect()
    }
}

/// The narrow switch's selector: for cases 16..32, index 20 gives 4, and any other case gives 16.
/// An index of `count` or more stays as it is, and so is a fault in each part.
fn selector(g: &mut Graph, index: NodeId, cases: Range<usize>, count: usize) -> Result<NodeId> {
    let is_wide = g[index].dtype.size() > DType::U32.size();
    let index = g.cast(index, if is_wide { DType::U64 } else { DType::U32 })?;
    // The indices of earlier cases wrap round to large numbers.
    let offset = g.with_number(Sub, index, cases.start as f64)?;
    let own = g.with_number(Min, offset, cases.len() as f64)?;
    let is_valid = g.with_number(Lt, index, count as f64)?;
    g.select(is_valid, own, index)
}
