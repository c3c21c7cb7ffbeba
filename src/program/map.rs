//! `vmap`: a function of one element, applied along an axis of its arguments.
//!
//! If the batch's temporaries would not fit in memory, it becomes a scan over *chunks* of elements.

use super::batch::linearity::is_nonlinear_rule;
use super::batch::{Batch, Value, element_of, with_captures};
use super::loops::{Callee, Loop, Trips};
use super::record::{Closure, Open, check_independent};
use super::{Program, form_of_row, join, move_axis, unroll, with_leading};
use crate::ad::Tracer;
use crate::dtype::Scalar;
use crate::error::{Result, bail, ensure};
use crate::graph::listing::Position;
use crate::graph::{Class, Graph, MAX_ELEMENTS, NodeId, Op, Role, Shape};

/// The most bytes for a batch's temporaries, where the context has no limit.
const DEFAULT_ROOM: u64 = 1 << 30;
/// They may take this part of a limit, which leaves room for their derivatives and for the results.
const SHARE_OF_LIMIT: u64 = 6;

/// A user's mapped function, between its beginning and its end.
pub struct OpenMap {
    pub open: Open,
    /// The mapped arguments, each with the batch's axis first.
    pub given: Vec<NodeId>,
    batch: Batch,
}

impl OpenMap {
    /// `inputs` is not empty.
    pub fn begin(g: &mut Graph, inputs: &[NodeId], axes: &[i64]) -> Result<Self> {
        let (mut given, mut size) = (Vec::with_capacity(inputs.len()), None);
        for (number, (&input, &axis)) in inputs.iter().zip(axes).enumerate() {
            let shape = g[input].shape.clone();
            let Ok(axis) = shape.axis(axis) else {
                bail!(
                    Shape,
                    "mapped array {number} has shape {shape}, and so no axis {axis}; share it, or map another axis"
                );
            };
            let (own, first) = (shape.dims()[axis], *size.get_or_insert(shape.dims()[axis]));
            ensure!(
                own == first,
                Shape,
                "the first mapped array has {first} elements, and number {number}, of shape {shape}, \
                 has {own} along axis {axis}; they must be equal"
            );
            given.push(move_axis(g, input, axis, 0)?);
        }
        let arguments = given.iter().map(|&x| element_of(g, x)).collect::<Result<Vec<_>>>()?;
        Ok(Self { open: Open::begin(g, arguments)?, given, batch: Batch(size.unwrap_or(0)) })
    }

    /// The function's program. A rule on a shared value stays in it only if it must see each element.
    fn close(&self, cx: &mut dyn Tracer, results: &[NodeId]) -> Result<Closure> {
        let (id, arguments) = (self.open.id, self.open.arguments.clone());
        let with_rules =
            Open { id, arguments, stays: |op| matches!(op, Op::Rule(_)) }.close(cx, results)?;
        let (listing, varies) = (
            with_rules.program.listing.clone(),
            with_rules.program.steps_from(|port| port < self.given.len()),
        );
        let is_shared_rule =
            |&at: &Position| matches!(listing[at].op, Op::Rule(_)) && !varies[at as usize];
        let shared_rules: Vec<Position> = listing.positions().filter(is_shared_rule).collect();
        for &at in &shared_rules {
            if is_nonlinear_rule(cx, &listing, at)? {
                return Ok(with_rules);
            }
        }
        if shared_rules.is_empty() { Ok(with_rules) } else { self.open.close(cx, results) }
    }

    /// Ends the function, which gives `results`. Each gets the batch as its axis in `axes`, or none.
    pub fn end(
        &self,
        cx: &mut dyn Tracer,
        results: &[NodeId],
        axes: &[Option<i64>],
    ) -> Result<Vec<NodeId>> {
        let closure = self.close(cx, results)?;
        let varies = closure.program.steps_from(|port| port < self.given.len());
        let varies = closure.program.outputs_among(&varies);
        let mut places = Vec::with_capacity(axes.len());
        for (number, (&axis, (_, shape))) in axes.iter().zip(closure.program.results()).enumerate()
        {
            let shape = self.batch.shape(&shape)?;
            ensure!(
                axis.is_some() || !varies[number],
                InvalidArgument,
                "result {number} is to have no mapped axis, but differs between the elements; give it one"
            );
            places.push(axis.map(|axis| shape.axis(axis)).transpose()?);
        }
        let (variables, start) =
            (self.open.outer_variables(cx)?, cx.recording(self.open.id)?.first_serial);
        check_independent(cx, &variables, &self.given)?;
        self.open.end(cx);

        let given = self.given.iter().copied().map(Value::mapped).collect();
        let (program, ports) = with_captures(given, closure);
        let (program, ports) = unroll::for_batch(cx, program, ports, self.batch)?;
        let mapped = map(cx, &program, &ports, self.batch)?;
        if !variables.is_empty() {
            cx.note_derivative(variables, &[], start);
        }
        let place = |((mapped, place), &own): ((NodeId, Option<usize>), &NodeId)| match place {
            Some(axis) => move_axis(cx, mapped, 0, axis),
            None => Ok(own),
        };
        mapped.into_iter().zip(places).zip(results).map(place).collect()
    }
}

/// The program's results for each element, with the batch's axis first.
pub fn map(
    cx: &mut dyn Tracer,
    program: &Program,
    ports: &[Value],
    batch: Batch,
) -> Result<Vec<NodeId>> {
    let whole = |cx: &mut dyn Tracer, ports: &[Value], batch: Batch| {
        batch.apply(cx, program, ports)?.into_iter().map(|it| batch.rows(cx, it)).collect()
    };
    if batch.0 == 0 {
        let empty = |(dtype, shape)| cx.literal(Scalar::zero(dtype), batch.shape(&shape)?);
        return program.results().map(empty).collect();
    }
    let most = most_elements(program, ports, cx.memory_limit());
    if batch.0 <= most {
        return whole(cx, ports, batch);
    }

    let size = batch.0.div_ceil(batch.0.div_ceil(most));
    let (length, rest) = (batch.0 / size, batch.0 % size);
    let with_mapped = |nodes: &[NodeId]| {
        let mut nodes = nodes.iter().copied().map(Value::mapped);
        let port = |&port: &Value| if port.is_mapped { nodes.next() } else { Some(port) };
        ports.iter().filter_map(port).collect::<Vec<_>>()
    };
    let (mut chunks, mut last) = (Vec::new(), Vec::new());
    for &Value { node, .. } in ports.iter().filter(|port| port.is_mapped) {
        let shape = with_leading(length, &with_leading(size, &form_of_row(cx, node)?.1)?)?;
        chunks.push(cx.slice(node, 0, 0, length * size, 1).and_then(|x| cx.reshape(x, &shape))?);
        last.push(cx.slice(node, 0, length * size, rest, 1)?);
    }
    let trips = Trips::Counted { length, reverse: false };
    let chunks = Loop::record(cx, [&[], &chunks], trips, |cx, _, chunk| {
        whole(cx, &with_mapped(chunk), Batch(size))
    })?;
    let last: Vec<NodeId> =
        if rest > 0 { whole(cx, &with_mapped(&last), Batch(rest))? } else { Vec::new() };
    let together = |(number, (dtype, shape)): (usize, (_, Shape))| {
        let parts: Vec<NodeId> =
            [chunks[number]].into_iter().chain(last.get(number).copied()).collect();
        join(cx, &(dtype, batch.shape(&shape)?), &parts)
    };
    program.results().enumerate().map(together).collect()
}

/// How many elements may run at once.
fn most_elements(program: &Program, ports: &[Value], memory_limit: Option<u64>) -> usize {
    let (bytes, longest) = size_of_element(program, &|port| ports[port].is_mapped);
    let room = memory_limit.map_or(DEFAULT_ROOM, |limit| DEFAULT_ROOM.min(limit / SHARE_OF_LIMIT));
    let fitting = room.checked_div(bytes).map_or(usize::MAX, |count| count as usize);
    fitting.min(MAX_ELEMENTS / longest).max(1)
}

/// About how many bytes one element has in memory, and the length of its longest step.
fn size_of_element(program: &Program, is_mapped: &dyn Fn(usize) -> bool) -> (u64, usize) {
    let (listing, is_mapped) = (&program.listing, program.steps_from(is_mapped));
    // The most bytes in a step, in an argument, and in a trip of a loop.
    let (mut stored, mut longest, mut widest, mut outer, mut inner) = (0, 1, 0, 0, 0);
    for at in listing.positions().filter(|&at| is_mapped[at as usize]) {
        let step = &listing[at];
        if let Op::Call(call) = &step.op {
            // A trip's state may come to differ between the elements, though it starts alike.
            let (own, args) = (Callee::of(call).trips(), listing.args(at));
            let differs =
                |port| port < own.state || args.get(port).is_none_or(|&it| is_mapped[it as usize]);
            let (bytes, length) = size_of_element(&own.body, &differs);
            (inner, longest) = (inner.max(bytes), longest.max(length));
        }
        if step.op.is_tuple() {
            continue;
        }
        let bytes = (step.shape.len() * step.dtype.size()) as u64;
        (longest, widest) = (longest.max(step.shape.len()), widest.max(bytes));
        let is_stored = match step.op.class() {
            Class::Collective | Class::Scatter => true,
            Class::Reduction => step.shape.len() > 1,
            Class::Member => step.shape.len() > 1 || step.role == Role::Target,
            _ => false,
        };
        stored += if is_stored { bytes } else { 0 };
        if matches!(step.op, Op::Input(_)) {
            outer = outer.max(bytes);
        }
    }
    // Other steps mostly fuse, but one that outgrows the arguments may be stored, with one like it.
    (stored + inner + if widest > outer.max(unroll::SMALL_BYTES) { 2 * widest } else { 0 }, longest)
}
