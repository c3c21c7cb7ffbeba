//! Writes a program of small values as operations on scalars.
//!
//! `sum(v * v)` for `v` of shape [3] becomes three products and their sum. Such a program can be the
//! body of a control, and a batch of it is one kernel whose lanes hold its values in registers.

mod elements;
mod loops;
mod products;
mod size;

use std::rc::Rc;

use hashbrown::HashMap;

pub use loops::as_control;
pub use size::{SMALL_BYTES, is_tiny};

use super::batch::{self, Batch};
use super::loops::Callee;
use super::{Form, Program, form_of, join};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::control::{Control, Port};
use crate::graph::listing::{Listing, Position};
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Op, Role, Shape, Shared};

#[derive(Clone)]
enum Value {
    Whole(NodeId),
    /// Row-major.
    Elements(Form, Rc<[NodeId]>),
}

impl Value {
    fn len(&self, g: &Graph) -> usize {
        match self {
            &Self::Whole(x) => g[x].shape.len(),
            Self::Elements(_, elements) => elements.len(),
        }
    }

    /// Element `index`; or the only one, which serves every lane.
    fn get(&self, g: &mut Graph, index: usize) -> Result<NodeId> {
        let offset = if self.len(g) == 1 { 0 } else { index };
        match *self {
            Self::Whole(x) if g[x].op == Op::Iota => {
                g.constant((offset as u32).into(), Shape::SCALAR)
            }
            Self::Whole(x) => g.view(x, Layout { offset, strides: Vec::new() }, &Shape::SCALAR),
            Self::Elements(_, ref elements) => Ok(elements[offset]),
        }
    }

    fn all(&self, g: &mut Graph) -> Result<Vec<NodeId>> {
        (0..self.len(g)).map(|index| self.get(g, index)).collect()
    }

    /// Elements can be joined only outside a body.
    fn whole(&self, g: &mut Graph) -> Result<NodeId> {
        match self {
            &Self::Whole(x) => Ok(x),
            Self::Elements(form, elements) => join(g, form, elements),
        }
    }
}

/// The program to batch in place of `program`, and the values for its ports. Its loops are controls if
/// their values are small, and it is all scalars if all are.
pub fn for_batch(
    cx: &mut dyn Tracer,
    program: Program,
    ports: Vec<batch::Value>,
    batch: Batch,
) -> Result<(Program, Vec<batch::Value>)> {
    let is_small = size::pays_in_batch(&program, batch.0);
    if !is_small && !program.has(|op| size::is_small_call(op, batch.0)) {
        return Ok((program, ports));
    }
    let first_mapped = (batch.0 >= size::MIN_BATCH).then(|| cx.now());
    let unrolled = Batch::record(cx, &ports, |cx, ports| {
        let ports: Vec<Value> = ports.iter().copied().map(Value::Whole).collect();
        let unroller = Unroller { is_small, batch: batch.0, first_mapped };
        unroller.apply(cx, &program, &ports)?.iter().map(|result| result.whole(cx)).collect()
    })?;
    Ok(unrolled.unwrap_or((program, ports)))
}

/// Records a program with scalar results in the open body of a control, unless its values are too large.
/// The first of its ports take the lane's `scalars`, and the rest take `whole` arrays.
pub fn in_body(
    cx: &mut dyn Tracer,
    program: &Program,
    [scalars, whole]: [&[NodeId]; 2],
) -> Result<Option<Vec<NodeId>>> {
    let is_whole: Vec<bool> = (0..program.ports.len()).map(|port| port >= scalars.len()).collect();
    if !size::fits_in_body(program, &is_whole) {
        return Ok(None);
    }
    let scalar = |&x: &NodeId| Value::Elements((cx[x].dtype, Shape::SCALAR), [x].into());
    let ports: Vec<Value> =
        scalars.iter().map(scalar).chain(whole.iter().copied().map(Value::Whole)).collect();
    // The lanes share every whole array.
    let unroller = Unroller { first_mapped: Some(u64::MAX), ..Unroller::ONE_LANE.in_body() };
    let results = unroller.apply(cx, program, &ports)?;
    results.iter().map(|result| result.get(cx, 0)).collect::<Result<_>>().map(Some)
}

#[derive(Clone, Copy)]
struct Unroller {
    /// Whether every step is unrolled, or only the loops.
    is_small: bool,
    batch: usize,
    /// If there are lanes enough for lane products: the serial of the batch's first placeholder.
    first_mapped: Option<u64>,
}

impl Unroller {
    const ONE_LANE: Self = Self { is_small: true, batch: 1, first_mapped: None };

    fn in_body(self) -> Self {
        Self { is_small: true, batch: usize::MAX, ..self }
    }

    fn apply(self, cx: &mut dyn Tracer, program: &Program, ports: &[Value]) -> Result<Vec<Value>> {
        let listing = &*program.listing;
        listing.check_room_for_pass()?;
        let mut values: Vec<Value> = Vec::with_capacity(listing.len());
        let mut tuples: HashMap<Position, Vec<Value>> = HashMap::new();
        for at in listing.positions() {
            let (step, args) = (&listing[at], listing.pick(at, &values));
            let members = match &step.op {
                Op::Control(control) if self.is_small => {
                    Some(run_control(cx, control, &args, &step.shape)?)
                }
                Op::Call(call) if size::is_small_call(&step.op, self.batch) => {
                    Some(run_call(cx, self, Callee::of(call), &args)?)
                }
                _ => None,
            };
            values.push(match (&step.op, members) {
                (_, Some(members)) => {
                    tuples.insert(at, members);
                    Value::Whole(NodeId::default())
                }
                (&Op::Input(port), _) => ports[port as usize].clone(),
                (&Op::Output(index), _) if let Some(members) = tuples.get(&listing.args(at)[0]) => {
                    members[index as usize].clone()
                }
                _ if self.is_small && !size::is_whole_leaf(&step.op) => {
                    let product = |first| products::of_step(cx, (listing, at), &args, first);
                    let elements = match self.first_mapped.map_or(Ok(None), product)? {
                        Some(elements) => elements,
                        None => elements::of_step(cx, listing, at, &args)?,
                    };
                    Value::Elements((step.dtype, step.shape.clone()), elements.into())
                }
                _ => Value::Whole(record_whole(cx, listing, at, &args)?),
            });
        }
        Ok(program.outputs_among(&values))
    }
}

fn record_whole(g: &mut Graph, listing: &Listing, at: Position, args: &[Value]) -> Result<NodeId> {
    let args = args.iter().map(|arg| arg.whole(g)).collect::<Result<Vec<_>>>()?;
    g.record_as(&listing[at], listing[at].shape.clone(), &args)
}

fn run_call(
    cx: &mut dyn Tracer,
    unroller: Unroller,
    callee: &Callee,
    args: &[Value],
) -> Result<Vec<Value>> {
    let reverse = match callee {
        Callee::Loop(own) => return loops::record(cx, unroller, own, args),
        Callee::Reverse(reverse) => reverse,
    };
    let args = args.iter().map(|arg| arg.whole(cx)).collect::<Result<Vec<_>>>()?;
    let shares = reverse.record_with(cx, &args, |cx, operands| {
        loops::record_whole(cx, unroller, &reverse.of, operands)
    })?;
    Ok(shares.into_iter().map(Value::Whole).collect())
}

/// A control for each of its few lanes; or one for all, if they share a target.
fn run_control(
    g: &mut Graph,
    control: &Shared<Control>,
    args: &[Value],
    lanes: &Shape,
) -> Result<Vec<Value>> {
    let is_shared = size::has_targets(control) && lanes.len() > 1;
    let run = |g: &mut Graph, lane: usize, lanes: &Shape| {
        let operand = |(port, arg): (&Port, &Value)| match port.role {
            Role::Lane if !is_shared => arg.get(g, lane),
            _ => arg.whole(g),
        };
        let operands = control.ports.iter().zip(args).map(operand).collect::<Result<Vec<_>>>()?;
        g.apply(control, &operands, lanes)
    };
    if is_shared {
        return Ok(run(g, 0, lanes)?.into_iter().map(Value::Whole).collect());
    }
    let runs =
        (0..lanes.len()).map(|lane| run(g, lane, &Shape::SCALAR)).collect::<Result<Vec<_>>>()?;
    let result = |output: usize| match control.results[output].role {
        Role::Target => Value::Whole(runs[0][output]),
        _ => Value::Elements(
            (form_of(g, runs[0][output]).0, lanes.clone()),
            runs.iter().map(|run| run[output]).collect(),
        ),
    };
    Ok((0..control.results.len()).map(result).collect())
}
