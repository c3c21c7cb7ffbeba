//! Loops whose bodies see whole arrays: `scan`, which counts its trips, and `iterate`, which asks.
//!
//! A loop is recorded in one of three ways. Small state becomes a control, and so stays in the
//! registers of one kernel. A body that calls the host is written out for each trip. Any other loop
//! is a [`Call`], which `runtime::loops` runs by launching the body's plan for each trip.

use std::sync::Arc;

use super::derivatives::Reverse;
use super::record::{Closure, Open, any_of, check_independent};
use super::{Form, Program, fission, form_of, form_of_row, join, row, unroll, with_leading};
use crate::ad::Tracer;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail, ensure};
use crate::graph::call::Call;
use crate::graph::control::Port;
use crate::graph::dependence::Dependence;
use crate::graph::{Graph, NodeId, Op, Role, Shape, Shared};

/// Bounds every recursion over nested loops.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Trips {
    /// Trip `t` takes row `t` of each scanned array, counting from the end if `reverse`.
    Counted { length: usize, reverse: bool },
    /// As long as the body's last result, one bool, is true of the state that enters it. The other
    /// results are computed only then. Nothing is scanned or stacked.
    While,
}

/// The body's ports are the state, a row of each scanned array, and the captures. It gives the next
/// state, and then a row of each stacked result. The loop's operands and results are in that order too.
#[derive(Clone)]
pub struct Loop {
    pub body: Program,
    pub state: usize,
    pub scanned: usize,
    pub trips: Trips,
}

/// What a [`Call`] computes.
#[expect(clippy::large_enum_variant, reason = "each is alone on the heap")]
pub enum Callee {
    Loop(Arc<Loop>),
    Reverse(Reverse),
}

impl Callee {
    pub fn of(call: &Call) -> &Self {
        call.callee.downcast_ref().expect("this module makes every call")
    }

    /// The loop whose trips give its results.
    pub fn trips(&self) -> &Loop {
        match self {
            Self::Loop(own) => own,
            Self::Reverse(reverse) => &reverse.backward,
        }
    }

    pub(super) fn record(
        self,
        g: &mut Graph,
        dependence: Dependence,
        operands: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        g.call(&self.into_call(dependence)?, operands)
    }

    pub fn into_call(self, dependence: Dependence) -> Result<Shared<Call>> {
        let own = self.trips();
        let name = match (&self, own.trips) {
            (Self::Reverse(_), _) => "reverse of a loop",
            (_, Trips::While) => "iterate",
            (_, Trips::Counted { .. }) => "scan",
        };
        ensure!(depth(&own.body) < MAX_DEPTH, Limit, "loops nest more than {MAX_DEPTH} deep");
        let (body, mut results) = (own.body.listing.clone(), own.results()?);
        if let Self::Reverse(reverse) = &self {
            results.truncate(reverse.shared_ports().len());
        }
        let (carried, marked) = match &self {
            Self::Loop(own) => (own.state, Vec::new()),
            Self::Reverse(reverse) => {
                let is_marked = |port| reverse.crossing.marks_cotangent(port);
                let marked = reverse.shared_ports().into_iter().map(is_marked).collect();
                (reverse.primal_ports().start + reverse.of.state, marked)
            }
        };
        let call =
            Call { name, body, results, carried, marked, dependence, callee: Box::new(self) };
        Ok(Shared::new(call))
    }
}

fn depth(program: &Program) -> usize {
    let of = |at| match &program.listing[at].op {
        Op::Call(call) => 1 + depth(&Callee::of(call).trips().body),
        _ => 0,
    };
    program.listing.positions().map(of).max().unwrap_or(0)
}

impl Loop {
    /// Records the loop whose trip is `body(state, rows)`, as a call.
    pub fn record(
        cx: &mut dyn Tracer,
        [state, scanned]: [&[NodeId]; 2],
        trips: Trips,
        body: impl FnOnce(&mut dyn Tracer, &[NodeId], &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Vec<NodeId>> {
        let (own, operands) = Self::of_function(cx, [state, scanned], trips, body)?;
        own.call(cx, &operands)
    }

    /// That loop and its operands.
    pub(super) fn of_function(
        cx: &mut dyn Tracer,
        [state, scanned]: [&[NodeId]; 2],
        trips: Trips,
        body: impl FnOnce(&mut dyn Tracer, &[NodeId], &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<(Self, Vec<NodeId>)> {
        let closure = open_body(cx, state, scanned, trips)?.run(cx, |cx, inside| {
            let (state, rows) = inside.split_at(state.len());
            body(cx, state, rows)
        })?;
        Ok(Self::new(closure, [state, scanned].concat(), state.len(), trips))
    }

    fn new(body: Closure, given: Vec<NodeId>, state: usize, trips: Trips) -> (Self, Vec<NodeId>) {
        let scanned = given.len() - state;
        (Self { body: body.program, state, scanned, trips }, [given, body.captures].concat())
    }

    /// Splits a list with an entry for each port into the state, the scanned and the captures.
    pub fn split<'a, T>(&self, ports: &'a [T]) -> [&'a [T]; 3] {
        let (state, rest) = ports.split_at(self.state);
        let (scanned, captures) = rest.split_at(self.scanned);
        [state, scanned, captures]
    }

    pub fn results(&self) -> Result<Vec<Form>> {
        let whole = |(index, (dtype, shape))| match self.trips {
            Trips::Counted { length, .. } if index >= self.state => {
                Ok((dtype, with_leading(length, &shape)?))
            }
            _ => Ok((dtype, shape)),
        };
        self.body.results().take(self.result_count()).enumerate().map(whole).collect()
    }

    pub fn length(&self) -> Option<usize> {
        if let Trips::Counted { length, .. } = self.trips { Some(length) } else { None }
    }

    /// The body's results, without the condition.
    pub fn result_count(&self) -> usize {
        if self.trips == Trips::While { self.state } else { self.body.listing.outputs.len() }
    }

    pub fn dependence(&self) -> Dependence {
        let port = |form: &Form| Port { dtype: form.0, role: Role::Lane };
        let ports: Vec<Port> = self.body.ports.iter().map(port).collect();
        Dependence::of_loop(&ports, &self.body.listing, self.state, self.result_count())
    }

    /// Records the loop in the way that suits it.
    pub fn apply(self, cx: &mut dyn Tracer, operands: &[NodeId]) -> Result<Vec<NodeId>> {
        match self.trips {
            Trips::Counted { length: 0, .. } => self.write_out(cx, operands),
            _ if unroll::is_tiny(cx, &self) => unroll::as_control(cx, &self, operands),
            _ if let Some(results) = fission::split(cx, &self, operands)? => Ok(results),
            _ => self.call(cx, operands),
        }
    }

    fn call(self, g: &mut Graph, operands: &[NodeId]) -> Result<Vec<NodeId>> {
        if self.body.has(|op| matches!(op, Op::Host(_))) {
            return self.write_out(g, operands);
        }
        let dependence = self.dependence();
        Callee::Loop(Arc::new(self)).record(g, dependence, operands)
    }

    /// Records the body once for each trip.
    pub(super) fn write_out(&self, g: &mut Graph, operands: &[NodeId]) -> Result<Vec<NodeId>> {
        let Trips::Counted { length, reverse } = self.trips else {
            bail!(
                Unsupported,
                "the body of an iterate runs on the device, and cannot call a host function; use \
                 scan, or a loop of the host's"
            );
        };
        let ([state, scanned, captures], forms) = (self.split(operands), self.results()?);
        let (mut state, mut rows) = (state.to_vec(), vec![Vec::new(); length]);
        for trip in 0..length {
            let at = if reverse { length - 1 - trip } else { trip };
            let taken = scanned.iter().map(|&x| row(g, x, at)).collect::<Result<Vec<_>>>()?;
            state = self.body.apply(g, &[&state, &taken, captures].concat())?;
            rows[at] = state.split_off(self.state);
        }
        for (result, form) in forms[self.state..].iter().enumerate() {
            let parts: Vec<NodeId> = rows.iter().map(|row| row[result]).collect();
            state.push(match length {
                0 => g.literal(Scalar::zero(form.0), form.1.clone())?,
                _ => join(g, form, &parts)?,
            });
        }
        Ok(state)
    }
}

fn open_body(g: &mut Graph, state: &[NodeId], scanned: &[NodeId], trips: Trips) -> Result<Open> {
    let state = state.iter().map(|&x| Ok(form_of(g, x)));
    let forms =
        state.chain(scanned.iter().map(|&x| form_of_row(g, x))).collect::<Result<Vec<_>>>()?;
    let open = Open::begin(g, forms.into_iter().map(any_of))?;
    // A rule may clip its seed, and so must see each trip's. What can fault or loop must wait for
    // a condition that may never hold.
    let stays: fn(&Op) -> bool = match trips {
        Trips::While => |op| matches!(op, Op::Rule(_)) || op.can_fault() || op.may_loop(),
        Trips::Counted { .. } => |op| matches!(op, Op::Rule(_)),
    };
    Ok(Open { stays, ..open })
}

/// A user's loop, between its beginning and its end.
pub struct OpenLoop {
    pub open: Open,
    /// The first state, and then the scanned arrays.
    pub given: Vec<NodeId>,
    state: usize,
    pub trips: Trips,
}

impl OpenLoop {
    pub fn scan(
        g: &mut Graph,
        [state, scanned]: [&[NodeId]; 2],
        mut length: Option<usize>,
        reverse: bool,
    ) -> Result<Self> {
        for (number, shape) in scanned.iter().map(|&x| &g[x].shape).enumerate() {
            let Some(&own) = shape.dims().first() else {
                bail!(Shape, "array {number} to scan has no axis; capture it, or broadcast it");
            };
            let length = *length.get_or_insert(own);
            ensure!(
                own == length,
                Shape,
                "array {number} to scan has shape {shape}, and the scan has {length} trips; its \
                 first axis must be that long"
            );
        }
        let Some(length) = length else {
            bail!(InvalidArgument, "a scan needs arrays to scan, or a length");
        };
        Shape::new(&[length])?;
        Self::begin(g, state, scanned, Trips::Counted { length, reverse })
    }

    pub fn iterate(g: &mut Graph, state: &[NodeId]) -> Result<Self> {
        Self::begin(g, state, &[], Trips::While)
    }

    fn begin(g: &mut Graph, state: &[NodeId], scanned: &[NodeId], trips: Trips) -> Result<Self> {
        let open = open_body(g, state, scanned, trips)?;
        Ok(Self { open, given: [state, scanned].concat(), state: state.len(), trips })
    }

    /// Ends the body, which gives the `next` state and `more`: a scan's rows, or the condition of an
    /// iterate. Returns the last state, and the rows stacked.
    pub fn end(
        &self,
        cx: &mut dyn Tracer,
        next: &[NodeId],
        more: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let closure = self.open.close(cx, &[next, more].concat())?;
        self.check(cx, next, more)?;
        let variables = self.open.outer_variables(cx)?;
        check_independent(cx, &variables, &[&self.given, next].concat())?;
        self.open.end(cx);
        let (own, operands) = Loop::new(closure, self.given.clone(), self.state, self.trips);
        own.apply(cx, &operands)
    }

    fn check(&self, g: &Graph, next: &[NodeId], more: &[NodeId]) -> Result<()> {
        let (count, yielded) = (self.state, next.len());
        ensure!(
            count == yielded,
            InvalidArgument,
            "the loop began with {count} arrays of state, and its body gives {yielded}"
        );
        for (index, (&before, &after)) in self.given.iter().zip(next).enumerate() {
            let [(before, from), (after, to)] = [before, after].map(|x| form_of(g, x));
            ensure!(
                before == after,
                Type,
                "state {index} enters the loop as {before} and leaves the body as {after}; cast it"
            );
            ensure!(
                from == to,
                Shape,
                "state {index} enters the loop with shape {from} and leaves the body with shape \
                 {to}; state keeps its shape, so give it that shape from the start"
            );
        }
        if let (Trips::While, &[condition]) = (self.trips, more) {
            let (dtype, shape) = form_of(g, condition);
            ensure!(
                dtype == DType::Bool,
                Type,
                "a loop's condition is bool, not {dtype}; compare it"
            );
            ensure!(
                shape.len() == 1,
                Shape,
                "the condition of an iterate is one element, and has shape {shape}; reduce it with \
                 any or all, or use vmap or while_loop for a loop in each element"
            );
        }
        Ok(())
    }
}
