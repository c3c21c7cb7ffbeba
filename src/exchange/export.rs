//! Writes arrays and their history.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::equations::equation_of;
use super::programs::{saved_operands, saved_output};
use super::{
    ARRAYS, BYTES_PER_SAVED_STEP, Bytes, Record, SavedBody, SavedControl, SavedNode, SavedOp,
    SavedStep, Storage, envelope,
};
use crate::dtype::DType;
use crate::error::{Result, bail};
use crate::graph::control::{Control, Kind};
use crate::graph::host::Rule;
use crate::graph::listing::{Follow, Listing, Position};
use crate::graph::view::Layout;
use crate::graph::{Graph, Node, NodeId, Op, Role, Shared, Source};
use crate::headroom;
use crate::matrix::rules::MatrixRule;
use crate::program::loops::Loop;

#[derive(Default)]
pub(super) struct Writer {
    pub payload: Vec<u8>,
    controls: HashMap<Shared<Control>, u32>,
    pub loops: HashMap<Shared<Loop>, u32>,
    pub equations: HashMap<Shared<Rule>, u32>,
    /// It writes a function, and not arrays that have been computed.
    pub is_function: bool,
}

/// Refuses, before anything is computed, arrays whose values alone would not fit in a blob.
pub fn check_exportable(g: &Graph, roots: &[NodeId]) -> Result<()> {
    let stored: HashSet<NodeId> =
        roots.iter().copied().filter(|&id| g.literal_value(id).is_none()).collect();
    let bytes = stored.iter().map(|&id| g[id].shape.len() as u64 * g[id].dtype.size() as u64);
    envelope::check_size(bytes.fold(0, u64::saturating_add))
}

/// `roots` have been evaluated.
pub fn export(cx: &mut dyn Storage, roots: &[NodeId], with_history: bool) -> Result<Vec<u8>> {
    let follow = |node: &Node| match node.op {
        Op::Literal(..) => Follow::All,
        _ if !with_history => Follow::Nothing,
        _ if node.traced => Follow::All,
        _ => Follow::Value,
    };
    let (mut listing, mut nodes) = cx.list(roots, follow)?;
    if listing
        .positions()
        .any(|at| matches!(listing[at].op, Op::Host(_) | Op::Rule(_) | Op::Ruled(_)))
    {
        // A callback that only a constant's value needs goes once that is computed.
        let is_traced_user = |at: &Position| cx[nodes[*at as usize]].traced;
        let operands =
            listing.positions().filter(is_traced_user).flat_map(|at| listing.pick(at, &nodes));
        let constants: Vec<NodeId> =
            operands.filter(|&id| !cx[id].traced && !cx[id].op.is_tuple()).collect();
        constants.iter().for_each(|&id| cx.touch(id));
        cx.evaluate(&constants)?;
        (listing, nodes) = cx.list(roots, follow)?;
    }
    let is_intact = |&&id: &&NodeId| cx[id].is_held();
    let variables = nodes.iter().filter(is_intact).filter_map(|&id| cx.variable_info(id));
    let intact: Vec<_> = variables
        .filter(|variable| !variable.interrupted)
        .map(|variable| variable.identity)
        .collect();
    let mut writer = Writer::default();
    for (at, &id) in listing.positions().zip(&nodes) {
        let node = &cx[id];
        // An identity takes its operand's buffer again on import.
        let operand =
            listing.args(at).first().and_then(|&arg| cx[nodes[arg as usize]].stored.as_ref());
        let is_shared = |stored| operand.is_some_and(|operand| Arc::ptr_eq(stored, operand));
        let has_value = node.stored.as_ref().is_some_and(|stored| !is_shared(stored));
        let value = has_value.then(|| cx.download(id)).transpose()?;
        cx.note_exported(id);

        let node = &cx[id];
        let op = match (&listing[at].op, cx.variable_info(id)) {
            (Op::Input(_), _) if value.is_some() => SavedOp::Data,
            (Op::Input(_), _) => bail!(State, "a rule's seeds cannot be exported"),
            (_, Some(variable)) => SavedOp::Variable(variable.identity),
            (Op::Ruled(_), _) if !node.traced => SavedOp::Copy,
            _ => writer.op(&listing, at)?,
        };
        let mut dropped = cx.dropped_history(id).filter(|_| with_history).cloned();
        if let Some(dropped) = &mut dropped {
            intact.iter().for_each(|&variable| dropped.exclude(variable));
        }
        writer.write(&Record::Node(SavedNode {
            step: SavedStep { op, dtype: node.dtype, args: saved_operands(&listing, at)? },
            dims: node.shape.dims().to_vec(),
            is_cut_off: node.sealed || !node.traced,
            value: value.as_deref().map(Bytes),
            dropped,
            label: cx.label(id),
        }))?;
    }
    writer.write(&Record::Outputs(listing.outputs))?;
    ARRAYS.seal(&writer.payload)
}

impl Writer {
    pub fn write(&mut self, record: &Record<'_>) -> Result<()> {
        envelope::append(&mut self.payload, record)
    }

    pub fn op(&mut self, listing: &Listing, at: Position) -> Result<SavedOp> {
        let step = &listing[at];
        Ok(match step.op {
            Op::Literal(..) if step.role == Role::Target => SavedOp::Sink,
            Op::Literal(bits, Source::Constant) => SavedOp::Constant(bits),
            Op::Literal(bits, _) => SavedOp::Literal(bits),
            Op::Data => SavedOp::Data,
            Op::Iota => SavedOp::Iota,
            Op::Input(port) => SavedOp::Input(port),
            Op::Detach => SavedOp::Detach,
            Op::Print(ref label) if self.is_function => SavedOp::Print(String::clone(label)),
            // No derivative can be asked for a function's own variables once it has ended.
            Op::Copy | Op::Print(_) | Op::Variable => SavedOp::Copy,
            Op::Unary(op) => SavedOp::Unary(op),
            Op::Binary(op) => SavedOp::Binary(op),
            Op::Fma => SavedOp::Fma,
            Op::Select => SavedOp::Select,
            Op::Cast => SavedOp::Cast,
            Op::Bitcast => SavedOp::Bitcast,
            Op::View(ref layout) => SavedOp::View(Layout::clone(layout)),
            Op::Pad(ref layouts) => SavedOp::Pad(Vec::clone(layouts)),
            Op::Gather => SavedOp::Gather,
            Op::Intersect { any } => SavedOp::Intersect { any },
            Op::Scatter(combine) => SavedOp::Scatter(combine),
            Op::Reduce { combine, length, inner } => SavedOp::Reduce { combine, length, inner },
            Op::PrefixSum { reverse, length, inner } => {
                SavedOp::PrefixSum { reverse, length, inner }
            }
            Op::Argsort => SavedOp::Argsort,
            Op::Convolve { ref windows, transposed, chain } => {
                SavedOp::Convolve { windows: **windows, transposed, chain }
            }
            Op::MatMul { transposed, chain } => SavedOp::MatMul { transposed, chain },
            Op::Dense(dense) => SavedOp::Dense(dense.routine),
            Op::Control(ref control) => SavedOp::Control(self.control(control)?),
            Op::Output(index) => SavedOp::Output(saved_output(listing, at, index)),
            Op::Rule(ref rule) if let Some(equation) = equation_of(rule) => {
                SavedOp::Equation(self.equation(rule, equation)?)
            }
            Op::Rule(ref rule) if let Some(own) = MatrixRule::of(rule) => SavedOp::MatrixRule(own),
            // Any other rule comes before its results, and has been refused.
            Op::Ruled(index) => SavedOp::Output(index),
            Op::Host(_) | Op::Rule(_) if self.is_function => bail!(
                Unsupported,
                "the function holds a callback (a custom rule or a host function), which cannot \
                 leave the process; write that part with Tuff's operations"
            ),
            Op::Host(_) | Op::Rule(_) => bail!(
                Unsupported,
                "the history holds a callback (a custom rule or a host function), which cannot \
                 leave the process; export values only, or detach its results"
            ),
            Op::Call(ref call) => self.call(call)?,
            Op::Escaped
            | Op::Local(_)
            | Op::LoadLocal
            | Op::StoreLocal
            | Op::Trips
            | Op::Load(_)
            | Op::Index(_)
            | Op::Inside(_)
            | Op::Put(_) => {
                bail!(Internal, "{:?} cannot be exported", step.op)
            }
        })
    }

    /// Writes a control after those that it uses, once, and gives its number.
    fn control(&mut self, control: &Shared<Control>) -> Result<u32> {
        if let Some(&number) = self.controls.get(control) {
            return Ok(number);
        }
        let ports = control.ports.clone();
        let saved = match &control.kind {
            Kind::Loop { carried } => SavedControl::Loop {
                ports,
                carried: carried.clone(),
                body: self.body(&control.bodies[0])?,
            },
            &Kind::Product(product) => SavedControl::Product { dtype: ports[0].dtype, product },
            Kind::Switch => {
                let cases =
                    control.bodies.iter().map(|case| self.body(case)).collect::<Result<_>>()?;
                SavedControl::Switch { ports, cases }
            }
            Kind::Reverse { of, seeded, wanted, crossing } => {
                let dtypes = ports[of.ports.len()..].iter().map(|port| port.dtype).collect();
                let has_halves = ports.iter().any(|port| port.dtype == DType::F16);
                let (of, seeded, wanted) = (self.control(of)?, seeded.clone(), wanted.clone());
                match has_halves {
                    _ if *crossing != Default::default() => SavedControl::SteepReverse {
                        of,
                        seeded,
                        wanted,
                        dtypes,
                        crossing: crossing.clone(),
                    },
                    true => SavedControl::MixedReverse { of, seeded, wanted, dtypes },
                    false => SavedControl::Reverse { of, seeded, wanted },
                }
            }
        };
        self.write(&Record::Control(saved))?;
        let number = self.controls.len() as u32;
        self.controls.insert(control.clone(), number);
        Ok(number)
    }

    fn body(&mut self, body: &Listing) -> Result<SavedBody> {
        headroom::check(body.len(), BYTES_PER_SAVED_STEP)?;
        let step = |at| {
            Ok(SavedStep {
                op: self.op(body, at)?,
                dtype: body[at].dtype,
                args: body.args(at).to_vec(),
            })
        };
        Ok(SavedBody {
            steps: body.positions().map(step).collect::<Result<_>>()?,
            outputs: body.outputs.clone(),
        })
    }
}
