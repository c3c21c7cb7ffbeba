//! Batching a loop over whole arrays: one loop, whose body is batched.
//!
//! If each element has its own condition, the loop goes on while any does, and the finished elements
//! keep their state.

use std::sync::Arc;

use super::{Batch, Value};
use crate::ad::Tracer;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::call::Call;
use crate::graph::listing::Listing;
use crate::graph::{Graph, NodeId, Op, Role, Shape};
use crate::op::{Binary, Combine};
use crate::program::loops::{Callee, Loop, Trips};
use crate::program::{Program, form_of_row, move_axis};

impl Batch {
    pub(super) fn call(
        self,
        cx: &mut dyn Tracer,
        call: &Call,
        args: &[Value],
    ) -> Result<Vec<Value>> {
        let reverse = match Callee::of(call) {
            Callee::Loop(own) => return self.run(cx, own, args),
            Callee::Reverse(reverse) => reverse,
        };
        // Each element gets its own cotangents, so it needs its own copy of what they are for.
        let (primals, mut args) = (reverse.primal_ports(), args.to_vec());
        let wanted = reverse.shared_ports().into_iter().map(|port| primals.start + port);
        for port in wanted.chain(reverse.cotangent_ports().into_iter().flatten()) {
            args[port] = Value::mapped(self.rows(cx, args[port])?);
        }
        let nodes: Vec<NodeId> = args.iter().map(|arg| arg.node).collect();
        let shares = reverse.record_with(cx, &nodes, |cx, operands| {
            let like = |(&node, arg): (&NodeId, &Value)| Value { node, ..*arg };
            let operands: Vec<Value> = operands.iter().zip(&args[primals]).map(like).collect();
            self.run(cx, &reverse.of, &operands)?.into_iter().map(|it| self.rows(cx, it)).collect()
        })?;
        Ok(shares.into_iter().map(Value::mapped).collect())
    }

    fn run(self, cx: &mut dyn Tracer, own: &Loop, args: &[Value]) -> Result<Vec<Value>> {
        let (mut mapped, results) = mapped_ports(own, args);
        let is_ragged = own.trips == Trips::While && results[own.state];
        mapped[..own.state].iter_mut().for_each(|flag| *flag |= is_ragged);
        let [state, scanned, captures] = own.split(args);
        let (mut state, mut rows) = (self.nodes(cx, state, &mapped)?, Vec::new());
        for x in scanned {
            rows.push(if x.is_mapped { move_axis(cx, x.node, 0, 1)? } else { x.node });
        }
        if is_ragged {
            return self.run_ragged(cx, own, &state, captures);
        }
        let mut is_mapped = Vec::new();
        state = Loop::record(cx, [&state, &rows], own.trips, |cx, state, rows| {
            let inside = state.iter().chain(rows).zip(&mapped);
            let inside = inside.map(|(&node, &is_mapped)| Value { node, is_mapped });
            let ports: Vec<Value> = inside.chain(captures.iter().copied()).collect();
            let results = self.apply(cx, &own.body, &ports)?;
            let stacked = results[own.state..].iter().map(|it| it.is_mapped);
            is_mapped = mapped[..own.state].iter().copied().chain(stacked).collect();
            self.nodes(cx, &results, &is_mapped)
        })?;
        let result = |(index, (node, is_mapped)): (usize, (NodeId, bool))| {
            let is_turned = is_mapped && index >= own.state;
            Ok(Value { node: if is_turned { move_axis(cx, node, 1, 0)? } else { node }, is_mapped })
        };
        state.into_iter().zip(is_mapped).enumerate().map(result).collect()
    }

    /// The values' nodes, each with rows if it is to be `mapped`.
    fn nodes(self, g: &mut Graph, values: &[Value], mapped: &[bool]) -> Result<Vec<NodeId>> {
        let node = |(&value, &flag): (&Value, &bool)| {
            if flag { self.rows(g, value) } else { Ok(value.node) }
        };
        values.iter().zip(mapped).map(node).collect()
    }

    /// A loop in which each element has its own number of trips.
    fn run_ragged(
        self,
        cx: &mut dyn Tracer,
        own: &Loop,
        state: &[NodeId],
        captures: &[Value],
    ) -> Result<Vec<Value>> {
        let (body, test) = (own.body.part(0..own.state), own.body.part([own.state]));
        let may_fail =
            cx.checks_nan() || body.has(|op| op.can_fault() || matches!(op, Op::Call(_)));
        let body = with_print_mask(&body);
        let last = Loop::record(cx, [state, &[]], Trips::While, |cx, state, _| {
            let mut ports: Vec<Value> = state.iter().copied().map(Value::mapped).collect();
            ports.extend(captures);
            let active = self.apply(cx, &test, &ports)?[0];
            let active = self.rows(cx, active).and_then(|active| cx.flatten(active))?;
            // The body may fault or never end on a finished element, which so repeats an active one.
            for port in ports.iter_mut().filter(|port| may_fail && port.is_mapped) {
                let other = self.row_of_first(cx, active, port.node)?;
                port.node = self.select(cx, active, port.node, other)?;
            }
            ports.push(Value::mapped(active));
            let mut next = Vec::with_capacity(state.len() + 1);
            for (result, &before) in self.apply(cx, &body, &ports)?.into_iter().zip(state) {
                let after = self.rows(cx, result)?;
                next.push(self.select(cx, active, after, before)?);
            }
            next.push(cx.reduce_all(Combine::Max, active)?);
            Ok(next)
        })?;
        Ok(last.into_iter().map(Value::mapped).collect())
    }

    /// The rows of `x` where `active`, and elsewhere `other`.
    fn select(self, g: &mut Graph, active: NodeId, x: NodeId, other: NodeId) -> Result<NodeId> {
        let beside = self.beside(&form_of_row(g, x)?.1)?;
        g.reshape(active, &beside).and_then(|mask| g.select(mask, x, other))
    }

    /// The row of `x` of the first active element.
    fn row_of_first(self, g: &mut Graph, active: NodeId, x: NodeId) -> Result<NodeId> {
        let (numbers, nobody) = (g.iota(g[active].shape.clone())?, g.scalar(u32::MAX)?);
        let first =
            g.select(active, numbers, nobody).and_then(|it| g.reduce_all(Combine::Min, it))?;
        let (_, shape) = form_of_row(g, x)?;
        let start = g.with_number(Binary::Mul, first, shape.len() as f64)?;
        let index = g.iota(shape).and_then(|within| g.add(start, within))?;
        g.gather(x, index, None)
    }
}

/// The program with one more port, which says whether it is to print.
fn with_print_mask(program: &Program) -> Program {
    let (old, mut listing) = (&program.listing, Listing::default());
    let port = Op::Input(program.ports.len() as u32);
    let prints = listing.push(port, DType::Bool, Role::Lane, Shape::SCALAR, []);
    let mut moved = Vec::with_capacity(old.len());
    for at in old.positions() {
        let (step, mut args) = (&old[at], old.pick(at, &moved));
        if let Op::Print(_) = step.op {
            let (both, shape) = (Op::Binary(Binary::And), listing[args[1]].shape.clone());
            args[1] = listing.push(both, DType::Bool, Role::Lane, shape, [args[1], prints]);
        }
        moved.push(listing.push(step.op.clone(), step.dtype, step.role, step.shape.clone(), args));
    }
    listing.outputs = program.outputs_among(&moved);
    let ports = program.ports.iter().cloned().chain([(DType::Bool, Shape::SCALAR)]).collect();
    Program { listing: Arc::new(listing), ports }
}

/// Which ports and which results of the body differ between the elements, in some trip.
fn mapped_ports(own: &Loop, args: &[Value]) -> (Vec<bool>, Vec<bool>) {
    let mut ports: Vec<bool> = args.iter().map(|arg| arg.is_mapped).collect();
    loop {
        let steps = own.body.steps_from(|port| ports[port]);
        let mut has_changed = false;
        for (port, next) in ports[..own.state].iter_mut().zip(own.body.outputs_among(&steps)) {
            has_changed |= next && !*port;
            *port |= next;
        }
        if !has_changed {
            return (ports, own.body.outputs_among(&steps));
        }
    }
}
