//! Reads arrays and their history. Nothing is trusted: each step goes through the builders and
//! checks that a user's call would.

use super::envelope::Format;
use super::equations::ImportedEquation;
use super::programs::ImportedLoop;
use super::{
    ARRAYS, LACKED_ROOM, Record, SavedBody, SavedControl, SavedNode, SavedOp, SavedStep, Storage,
};
use crate::ad;
use crate::dtype::{DType, Scalar};
use crate::error::{Cause, Error, Result, bail, ensure, error};
use crate::graph::control::{Control, Crossing, Kind, Port};
use crate::graph::{Draft, Graph, NodeId, Op, Role, Shape, Shared};
use crate::headroom;
use crate::op::Combine;

/// What a step has become.
pub(super) enum Made {
    Array(NodeId),
    Variable(NodeId),
    Tuple(Box<[NodeId]>),
}

pub(super) struct Reader<'a> {
    pub cx: &'a mut dyn Storage,
    controls: Vec<Shared<Control>>,
    pub loops: Vec<ImportedLoop>,
    pub equations: Vec<ImportedEquation>,
}

/// The arrays that were exported. Only one that was a variable is a variable's node.
pub fn import(cx: &mut dyn Storage, sealed: &[u8]) -> Result<Vec<NodeId>> {
    read(cx, &ARRAYS, sealed, Reader::arrays)
}

/// Opens data of a format, and reads its payload with `records`.
pub(super) fn read<'a, T>(
    cx: &'a mut dyn Storage,
    format: &Format,
    sealed: &[u8],
    records: impl FnOnce(&mut Reader<'a>, &[u8]) -> Result<T>,
) -> Result<T> {
    ensure!(!cx.in_body(), State, "a body is being recorded; import before it");
    let payload = format.open(sealed)?;
    let mut reader = Reader { cx, controls: Vec::new(), loops: Vec::new(), equations: Vec::new() };
    records(&mut reader, payload).map_err(|error| match error.cause {
        Cause::OutOfMemory | Cause::Device => error,
        _ => error!(Format, "the data is not a valid program: {error}"),
    })
}

/// How many arrays were exported.
pub fn count(sealed: &[u8]) -> Result<usize> {
    let mut payload = ARRAYS.open(sealed)?;
    loop {
        if let Record::Outputs(outputs) = next_record(&mut payload)? {
            return Ok(outputs.len());
        }
    }
}

pub(super) fn next_record<'a>(payload: &mut &'a [u8]) -> Result<Record<'a>> {
    let (record, rest) =
        postcard::take_from_bytes(payload).map_err(|cause| match LACKED_ROOM.take() {
            true => headroom::refused(),
            false => error!(Format, "a record is invalid: {cause}"),
        })?;
    *payload = rest;
    Ok(record)
}

pub(super) fn invalid(what: &str) -> Error {
    error!(Format, "{what} is out of place")
}

pub(super) fn array(made: &[Made], at: u32) -> Result<NodeId> {
    match made.get(at as usize) {
        Some(&(Made::Array(id) | Made::Variable(id))) => Ok(id),
        _ => Err(invalid("an operand")),
    }
}

impl Reader<'_> {
    fn arrays(&mut self, mut payload: &[u8]) -> Result<Vec<NodeId>> {
        let mut made = Vec::new();
        loop {
            match next_record(&mut payload)? {
                Record::Node(node) => {
                    headroom::reserve(&mut made, 1)?;
                    made.push(self.node(node, &made)?);
                }
                Record::Outputs(outputs) if payload.is_empty() => {
                    let output = |at: u32| match made.get(at as usize) {
                        Some(&Made::Variable(id)) => Ok(id),
                        _ => self.cx.anonymous(array(&made, at)?),
                    };
                    return outputs.into_iter().map(output).collect();
                }
                other => self.define(other)?,
            }
        }
    }

    /// Reads a record of a control, a loop or an equation, which later steps name by its number.
    pub fn define(&mut self, record: Record<'_>) -> Result<()> {
        match record {
            Record::Control(saved) => self.control(saved).map(|it| self.controls.push(it)),
            Record::Loop(saved) => self.array_loop(&saved).map(|it| self.loops.push(it)),
            Record::Equation(saved) => self.equation(*saved).map(|it| self.equations.push(it)),
            _ => Err(invalid("a record")),
        }
    }

    fn node(&mut self, saved: SavedNode<'_>, made: &[Made]) -> Result<Made> {
        let SavedNode { step, dims, is_cut_off, value, dropped, label } = saved;
        let (dtype, shape) = (step.dtype, Shape::new(&dims)?);
        let value = value.map(|bytes| bytes.0);
        ensure!(
            value.is_none_or(|bytes| bytes.len() == shape.len() * dtype.size()),
            Format,
            "a value has the wrong length"
        );
        let mut id = match (&step.op, step.args.as_slice(), value) {
            (SavedOp::Data | SavedOp::Variable(_), [], Some(bytes)) => {
                let stored = self.cx.store(dtype, bytes)?;
                self.cx.data(stored, shape.clone())?
            }
            (SavedOp::Variable(_), &[operand], _) => array(made, operand)?,
            _ => match self.step(&step, &shape, made, &[])? {
                Made::Array(id) => id,
                tuple => return Ok(tuple),
            },
        };
        ensure!(self.cx[id].dtype == dtype, Format, "a step has the wrong type");
        id = self.cx.reshape(id, &shape)?;
        if is_cut_off {
            id = self.cx.detach(id)?;
        }
        if let Some(dropped) = dropped {
            id = self.cx.with_dropped_history(id, dropped)?;
        }
        if let SavedOp::Variable(identity) = step.op {
            id = self.cx.import_variable(identity, id)?;
        }
        if let Some(bytes) = value.filter(|_| !self.cx[id].is_known()) {
            let stored = self.cx.store(dtype, bytes)?;
            self.cx.set_value(id, stored);
        }
        if let Some(label) = label.filter(|_| self.cx.label(id).is_none()) {
            self.cx.set_label(id, label);
        }
        Ok(if matches!(step.op, SavedOp::Variable(_)) {
            Made::Variable(id)
        } else {
            Made::Array(id)
        })
    }

    pub fn step(
        &mut self,
        step: &SavedStep,
        shape: &Shape,
        made: &[Made],
        inputs: &[NodeId],
    ) -> Result<Made> {
        if let (&SavedOp::Output(index), &[tuple]) = (&step.op, step.args.as_slice()) {
            let Some(Made::Tuple(members)) = made.get(tuple as usize) else {
                return Err(invalid("an output"));
            };
            let &member = members.get(index as usize).ok_or_else(|| invalid("an output"))?;
            // See `SavedControl::MixedReverse`.
            let is_rounded = step.dtype == DType::F16 && self.cx[member].dtype == DType::F32;
            return Ok(Made::Array(if is_rounded {
                self.cx.cast(member, step.dtype)?
            } else {
                member
            }));
        }
        let args = step.args.iter().map(|&at| array(made, at)).collect::<Result<Vec<_>>>()?;
        let (g, dtype): (&mut Graph, _) = (self.cx, step.dtype);
        let scalar = |bits: u64| Scalar::from_bytes(dtype, &bits.to_le_bytes()[..dtype.size()]);
        Ok(Made::Array(match (&step.op, args.as_slice()) {
            (&SavedOp::Literal(bits), []) => g.literal(scalar(bits), shape.clone())?,
            (&SavedOp::Constant(bits), []) => g.constant(scalar(bits), shape.clone())?,
            (SavedOp::Print(label), &[x, mask]) => g.print(x, label, mask)?,
            (&SavedOp::Loop(number), args) => return self.run_loop(number, args).map(Made::Tuple),
            (SavedOp::ReverseOfLoop(saved), args) => {
                return self.reverse_loop(saved, args).map(Made::Tuple);
            }
            (&SavedOp::Equation(number), args) => {
                return self.attach_equation(number, args).map(Made::Tuple);
            }
            (SavedOp::Iota, []) => g.iota(shape.clone())?,
            (&SavedOp::Input(port), []) => {
                *inputs.get(port as usize).ok_or_else(|| invalid("a port"))?
            }
            (SavedOp::Sink, []) => g.sink(dtype)?,
            (SavedOp::Detach, &[x]) => g.detach(x)?,
            (SavedOp::Copy, &[x, ..]) if g[x].shape.len() == 1 => g.copy_as(x, shape)?,
            (SavedOp::Copy, &[x, ..]) => g.reshape(x, shape)?,
            (&SavedOp::Unary(op), &[x]) => g.unary(op, x)?,
            (&SavedOp::Binary(op), &[a, b]) => g.binary(op, a, b)?,
            (SavedOp::Fma, &[a, b, c]) => g.fma(a, b, c)?,
            (SavedOp::Select, &[mask, a, b]) => g.select(mask, a, b)?,
            (SavedOp::Cast, &[x]) => g.cast(x, dtype)?,
            (SavedOp::Bitcast, &[x]) => g.bitcast(x, dtype)?,
            (SavedOp::View(layout), &[x]) => g.view(x, layout.clone(), shape)?,
            (SavedOp::Pad(layouts), pieces) if pieces.len() == layouts.len() => {
                g.pad(dtype, shape, pieces.iter().copied().zip(layouts.clone()).collect())?
            }
            (SavedOp::Gather, &[source, index, ref mask @ ..]) if mask.len() <= 1 => {
                g.gather(source, index, mask.first().copied())?
            }
            (&SavedOp::Scatter(combine), &[target, index, value, ref mask @ ..])
                if mask.len() <= 1 && combine != Some(Combine::Mul) =>
            {
                g.scatter_distinct(combine, target, index, value, mask.first().copied())?
            }
            (&SavedOp::Reduce { combine, length, inner }, &[x]) => {
                along_middle(g, x, length, inner)
                    .and_then(|x| g.reduce(combine, x, &[false, true, false], false))?
            }
            (&SavedOp::PrefixSum { reverse, length, inner }, &[x]) => {
                along_middle(g, x, length, inner).and_then(|x| g.prefix_sum(x, 1, reverse))?
            }
            (&SavedOp::Intersect { any }, &[tree, ref ray @ ..]) => g.intersect(any, tree, ray)?,
            (SavedOp::Argsort, &[x]) => g.argsort(x)?,
            (&SavedOp::Convolve { windows, transposed, chain }, &[input, right]) => {
                g.convolve(windows, [input, right], transposed, chain)?
            }
            (&SavedOp::MatMul { transposed, chain }, &[a, b]) => {
                g.matmul([a, b], transposed, chain)?
            }
            (&SavedOp::Dense(routine), operands @ [_, ..]) => g.dense(routine, operands)?,
            (&SavedOp::MatrixRule(rule), operands) if rule.fits(g, operands) => {
                let (inputs, values) = operands.split_at(rule.inputs());
                return Ok(Made::Tuple(rule.attach(g, inputs, values)?.into()));
            }
            (&SavedOp::Control(number), args) => {
                let control =
                    self.controls.get(number as usize).ok_or_else(|| invalid("a control"))?;
                let mut args = args.to_vec();
                for (arg, port) in args.iter_mut().zip(&control.ports) {
                    let is_reverse = matches!(control.kind, Kind::Reverse { .. });
                    if is_reverse && (port.dtype, port.role) == (DType::F32, Role::Lane) {
                        *arg = g.widen(*arg)?;
                    }
                }
                check_operands(g, &control.ports, &args)?;
                if let Some(product) = control.product().filter(|_| !g.in_body()) {
                    let fits = g[args[0]].shape.len() == product.matrix_len();
                    ensure!(fits, Format, "a lane product's matrix has the wrong length");
                }
                return Ok(Made::Tuple(g.apply_with_wide_sums(control, &args, shape)?.into()));
            }
            _ => return Err(invalid("a step")),
        }))
    }

    fn control(&mut self, saved: SavedControl) -> Result<Shared<Control>> {
        let (kind, ports, bodies) = match saved {
            SavedControl::Reverse { of, seeded, wanted } => {
                return self.reverse(of, seeded, wanted, None, Crossing::default());
            }
            SavedControl::MixedReverse { of, seeded, wanted, dtypes } => {
                return self.reverse(of, seeded, wanted, Some(dtypes), Crossing::default());
            }
            SavedControl::SteepReverse { of, seeded, wanted, dtypes, crossing } => {
                return self.reverse(of, seeded, wanted, Some(dtypes), crossing);
            }
            SavedControl::Product { dtype, product } => return product.control(dtype),
            SavedControl::Loop { ports, carried, body } => {
                let is_state = |port: u32| {
                    ports.get(port as usize).is_some_and(|port| port.role != Role::Table)
                };
                let is_valid = carried.iter().collect::<hashbrown::HashSet<_>>().len()
                    == carried.len()
                    && carried.iter().copied().all(is_state);
                ensure!(
                    is_valid && body.outputs.len() == carried.len() + 1,
                    Format,
                    "a loop's state is invalid"
                );
                (Kind::Loop { carried }, ports, vec![body])
            }
            SavedControl::Switch { ports, cases } => {
                let is_valid = ports.first().is_some_and(|&Port { dtype, role }| {
                    role == Role::Lane
                        && if dtype == DType::Bool {
                            cases.len() == 2
                        } else {
                            dtype.is_integer() && !cases.is_empty()
                        }
                });
                ensure!(is_valid, Format, "a switch's selector is invalid");
                (Kind::Switch, ports, cases)
            }
        };
        ensure!(ports.iter().all(|port| port.role != Role::Local), Format, "a port is a local");
        let mut draft = Draft::new(ports);
        let recorded = bodies.iter().try_for_each(|body| self.body(&mut draft, body));
        let is_closed = draft.captures().is_empty();
        self.cx.discard(&mut draft);
        recorded?;
        let control = Control::new(kind, draft.ports, draft.bodies)?;
        let is_rooted = control.results.iter().all(|result| match result.role {
            Role::Lane => true,
            Role::Target => result.chain.port.is_some(),
            Role::Table | Role::Local => false,
        });
        ensure!(is_closed && is_rooted, Format, "a body reaches outside its ports");
        Ok(control)
    }

    fn reverse(
        &mut self,
        of: u32,
        seeded: Vec<bool>,
        wanted: Vec<bool>,
        dtypes: Option<Vec<DType>>,
        crossing: Crossing,
    ) -> Result<Shared<Control>> {
        let of = self.controls.get(of as usize).ok_or_else(|| invalid("a control"))?;
        ad::reverse_of_loop(self.cx, of, seeded, wanted, dtypes, crossing)
    }

    fn body(&mut self, draft: &mut Draft, body: &SavedBody) -> Result<()> {
        let inputs = self.cx.open_body(draft)?;
        let mut made = Vec::new();
        headroom::reserve(&mut made, body.steps.len())?;
        for step in &body.steps {
            made.push(self.step(step, &Shape::SCALAR, &made, &inputs)?);
        }
        let outputs =
            body.outputs.iter().map(|&at| array(&made, at)).collect::<Result<Vec<_>>>()?;
        self.cx.close_body(draft, &outputs)
    }
}

fn along_middle(g: &mut Graph, x: NodeId, length: u32, inner: u32) -> Result<NodeId> {
    let (length, inner) = (length as usize, inner as usize);
    let outer = g[x]
        .shape
        .len()
        .checked_div(length.saturating_mul(inner))
        .ok_or_else(|| invalid("an axis"))?;
    g.reshape(x, &Shape::new(&[outer, length, inner])?)
}

fn check_operands(g: &Graph, ports: &[Port], args: &[NodeId]) -> Result<()> {
    let fits = |(port, &arg): (&Port, &NodeId)| {
        let node = &g[arg];
        let is_sink = node.role == Role::Target && matches!(node.op, Op::Literal(..));
        node.dtype == port.dtype && (node.role == port.role || (!g.in_body() && !is_sink))
    };
    if ports.len() != args.len() || !ports.iter().zip(args).all(fits) {
        bail!(Format, "a control's operands do not fit its ports");
    }
    Ok(())
}
