//! Loops and switches: closed programs for one lane.
//!
//! A [`Control`] holds its bodies as listings, and is one node of the graph however many trips it
//! makes. That node is a *tuple*, and an `Op::Output` node picks each result from it:
//!
//! ```text
//! t = control(x, gain)    // while x < 100 { x = x * gain }
//! y = output 0 of t
//! ```
//!
//! A port's [`Role`] says how the body may use it: as one element for each lane, as a *table* that
//! any lane gathers from, or as a *target* that any lane scatters into.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::dependence::{Dependence, Link};
use super::listing::{Listing, Position};
use super::product::Product;
use super::{Graph, Node, NodeId, Op, Role, Shape, Shared, Source};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail, ensure};
use crate::headroom;
use crate::op::Combine;

/// Bounds every recursion over nested controls.
const MAX_DEPTH: usize = 64;
/// Bounds the buffers and the state of a kernel that holds one control.
const MAX_PORTS: usize = 4096;
/// A kernel inlines every use of a nested body, so a small graph can stand for a vast kernel.
const MAX_SIZE: usize = 1 << 23;
/// The memory for a control's dependence graph and a search of it, for each operation.
const BYTES_PER_OPERATION: usize = 96;

/// An input of a control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    pub dtype: DType,
    pub role: Role,
}

#[derive(Clone)]
pub enum Kind {
    /// One body, which yields the next state and then the condition. Output `i` is the last value
    /// of the state that enters at port `carried[i]`.
    Loop { carried: Vec<u32> },
    /// A body for each case. Port 0 chooses: an integer, or a bool, for which true is case 1.
    Switch,
    /// A routine of the back ends, which has no body.
    Product(Product),
    /// The vector-Jacobian product of the loop `of`. Its one body computes it with checkpoints,
    /// while its own derivatives are derived from `of`.
    ///
    /// The ports are those of the loop, with a dummy value for each target; a cotangent for each
    /// `seeded` output of the loop; and a target for each `wanted` table. There is an output for
    /// each `wanted` port.
    Reverse { of: Shared<Control>, seeded: Vec<bool>, wanted: Vec<bool>, crossing: Crossing },
}

/// What crosses the boundary of a control's derivative, from the roots and poles in and around it.
/// Stored blobs hold these fields by position.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Crossing {
    /// A seed's computed zeros are -0, on the way in and on the way out.
    pub zeros: bool,
    /// A root may have made the seeds infinite.
    pub infinities: bool,
    /// A pole's infinity may be made finite on the other side.
    pub poles: bool,
    /// The control, or what surrounds it, is part of an earlier derivative of a root.
    pub is_higher_order: bool,
    /// For each port: whether its zeros count as computed. They do for a port that is not listed.
    pub varying_ports: Vec<bool>,
    /// For each port: whether `zeros` holds for its cotangent. It does for a port that is not listed.
    pub marked_ports: Vec<bool>,
}

impl Crossing {
    pub fn marks_cotangent(&self, port: usize) -> bool {
        self.zeros && self.marked_ports.get(port) != Some(&false)
    }
}

/// An output of a control.
pub struct ResultInfo {
    pub dtype: DType,
    pub role: Role,
    /// For a target or a local: the port at which it entered, and how it was written since.
    pub chain: Chain,
}

/// The sequence of writes that leads from a port to a version of a target or a local array.
#[derive(Clone, Copy, Default)]
pub struct Chain {
    pub port: Option<u32>,
    /// `None` if nothing was scattered; otherwise the kind of scatter, as in `Op::Scatter`.
    pub writes: Option<Option<Combine>>,
}

impl Chain {
    fn written(self, writes: Option<Option<Combine>>) -> Result<Self> {
        ensure!(
            self.writes.zip(writes).is_none_or(|(a, b)| a == b),
            Unsupported,
            "lanes run in no order, so one shared target cannot take two kinds of scatter; use a \
             target for each"
        );
        Ok(Self { writes: self.writes.or(writes), ..self })
    }
}

/// A cache of which outputs of one tuple are traced. A tuple's outputs are recorded one after
/// another, so one search of its dependence graph serves them all.
pub(super) struct TracedOutputs {
    serial: u64,
    flags: Vec<bool>,
}

pub struct Control {
    pub kind: Kind,
    pub ports: Vec<Port>,
    pub bodies: Vec<Listing>,
    pub results: Vec<ResultInfo>,
    pub dependence: Dependence,
    /// Operations in all its bodies, nested ones included.
    pub size: usize,
    /// It is a loop, or has one nested in it.
    pub has_loop: bool,
    /// Whether it keeps a rule's callbacks alive.
    pub has_rules: bool,
    depth: usize,
}

impl Control {
    pub fn new(kind: Kind, ports: Vec<Port>, bodies: Vec<Listing>) -> Result<Shared<Self>> {
        let (mut size, mut depth) = (0_usize, 1);
        let mut has_loop = !matches!(kind, Kind::Switch);
        let mut has_rules = matches!(&kind, Kind::Reverse { of, .. } if of.has_rules);
        for step in bodies.iter().flat_map(|body| body.positions().map(move |at| &body[at])) {
            size = size.saturating_add(1);
            has_rules |= matches!(step.op, Op::Rule(_));
            if let Op::Control(inner) = &step.op {
                has_rules |= inner.has_rules;
                size = size.saturating_add(inner.size);
                depth = depth.max(inner.depth + 1);
                has_loop |= inner.has_loop;
            }
        }
        ensure!(depth <= MAX_DEPTH, Limit, "bodies and their derivatives nest too deeply");
        ensure!(
            size <= MAX_SIZE,
            Limit,
            "a body, with its derivatives, has more than {MAX_SIZE} operations; nest fewer loops, or split it"
        );
        ensure!(
            ports.len() <= MAX_PORTS,
            Limit,
            "a body, with its derivatives, takes more than {MAX_PORTS} arrays; gather from fewer, larger ones"
        );
        headroom::check(size, BYTES_PER_OPERATION)?;
        let mut cases = bodies.iter().map(results_of);
        let mut results = match &kind {
            Kind::Product(product) => product.results(ports[0].dtype),
            _ => cases.next().expect("a loop or a switch has a body")?,
        };
        match &kind {
            Kind::Loop { carried } => check_state(&mut results, carried, &ports)?,
            Kind::Switch => cases.try_for_each(|case| merge_case(&mut results, case?))?,
            Kind::Product(_) => size = ports.len() + results.len(),
            Kind::Reverse { .. } => {}
        }
        let mut roots = FixedBitSet::with_capacity(ports.len());
        ensure!(
            results.iter().filter_map(|o| o.chain.port).all(|port| !roots.put(port as usize)),
            State,
            "the body yields one shared target twice; yield only its last version"
        );
        let dependence = Dependence::new(&kind, &ports, &bodies, results.len());
        Ok(Shared::new(Self {
            kind,
            ports,
            bodies,
            results,
            dependence,
            size,
            has_loop,
            has_rules,
            depth,
        }))
    }
}

impl Control {
    /// Of a loop: the port and the output of each scalar of state that a trip may change.
    pub fn changing_state(&self) -> impl Iterator<Item = (usize, usize)> {
        let Kind::Loop { carried } = &self.kind else { unreachable!("only a loop has state") };
        let body = &self.bodies[0];
        let changes = move |&(output, &port): &(usize, &u32)| {
            self.results[output].role == Role::Lane
                && body[body.outputs[output]].op != Op::Input(port)
        };
        carried.iter().enumerate().filter(changes).map(|(output, &port)| (port as usize, output))
    }

    /// The body of a short loop's reverse may have two controls. The first then runs the loop, with
    /// [`Self::changing_state`] as its first outputs, and keeps checkpoints for the second.
    pub fn first_run(&self) -> Option<(Position, &Self)> {
        let body = self.bodies.first().filter(|_| matches!(self.kind, Kind::Reverse { .. }))?;
        let mut controls = body.positions().filter_map(|at| match &body[at].op {
            Op::Control(control) => Some((at, &**control)),
            _ => None,
        });
        controls.next().filter(|_| controls.next().is_some())
    }
}

impl Op {
    /// How many operations it expands to in a kernel.
    pub fn size(&self) -> usize {
        if let Self::Control(control) = self { control.size } else { 1 }
    }
}

/// What a body yields, with the chain of writes behind each target or local.
fn results_of(body: &Listing) -> Result<Vec<ResultInfo>> {
    let mut chains: Vec<Chain> = Vec::with_capacity(body.len());
    for at in body.positions() {
        let (step, args) = (&body[at], body.args(at));
        let of = |at: Position| chains[at as usize];
        chains.push(match step.op {
            Op::Input(port) if step.role != Role::Lane => Chain { port: Some(port), writes: None },
            Op::Output(index) => match member(body, args[0], index) {
                (&ResultInfo { chain: Chain { port: Some(port), writes }, .. }, inner_args) => {
                    of(inner_args[port as usize]).written(writes)?
                }
                _ => Chain::default(),
            },
            Op::Scatter(combine) => of(args[0]).written(Some(combine))?,
            Op::StoreLocal => of(args[0]),
            _ => Chain::default(),
        });
    }
    let result = |&at: &Position| ResultInfo {
        dtype: body[at].dtype,
        role: body[at].role,
        chain: chains[at as usize],
    };
    Ok(body.outputs.iter().map(result).collect())
}

/// An output of the control at `tuple`, and that control's operands.
pub fn member(body: &Listing, tuple: Position, index: u32) -> (&ResultInfo, &[Position]) {
    let Op::Control(control) = &body[tuple].op else { unreachable!("a body calls no host") };
    (&control.results[index as usize], body.args(tuple))
}

/// Checks what a loop's body yields, and drops the condition from its outputs.
fn check_state(results: &mut Vec<ResultInfo>, carried: &[u32], ports: &[Port]) -> Result<()> {
    let condition = results.pop().expect("a loop's body yields its condition");
    let dtype = condition.dtype;
    ensure!(
        (dtype, condition.role) == (DType::Bool, Role::Lane),
        Type,
        "a loop's condition is bool, not {dtype}; compare or cast it"
    );
    for (index, (result, &port)) in results.iter().zip(carried).enumerate() {
        let (before, after) = (ports[port as usize], result.dtype);
        ensure!(
            before.dtype == after,
            Type,
            "state {index} enters the loop as {} and leaves the body as {after}; cast it",
            before.dtype
        );
        ensure!(
            before.role == result.role
                && (before.role == Role::Lane || result.chain.port == Some(port)),
            State,
            "state {index} does not leave the body as it entered: a shared target is declared \
             before the loop, and keeps its place in the state"
        );
    }
    Ok(())
}

fn merge_case(results: &mut [ResultInfo], case: Vec<ResultInfo>) -> Result<()> {
    let (first, count) = (results.len(), case.len());
    ensure!(first == count, InvalidArgument, "one case yields {first} results and another {count}");
    for (index, (result, other)) in results.iter_mut().zip(case).enumerate() {
        let (a, b) = (result.dtype, other.dtype);
        ensure!(a == b, Type, "result {index} is {a} in one case and {b} in another; cast one");
        ensure!(
            (result.role, result.chain.port) == (other.role, other.chain.port),
            State,
            "result {index} is a shared target in one case and something else in another; yield \
             the target from every case, in the same place"
        );
        result.chain = result.chain.written(other.chain.writes)?;
    }
    Ok(())
}

impl Graph {
    /// `x`, declared as a target that bodies scatter into.
    pub fn shared(&mut self, x: NodeId) -> Result<NodeId> {
        let node = &self[x];
        if node.role == Role::Target {
            return Ok(x);
        }
        ensure!(
            !self.in_body(),
            State,
            "a shared target is declared outside every body, and passed in as state"
        );
        // Value numbering must not merge two targets that start out equal.
        let id = self.make_unique(Op::Copy, node.dtype, node.shape.clone(), Role::Target, &[x])?;
        self.share_value(id);
        Ok(id)
    }

    /// A dummy target, for scatters whose result nobody reads.
    pub fn sink(&mut self, dtype: DType) -> Result<NodeId> {
        self.make_unique(Op::Literal(0, Source::Scalar), dtype, Shape::SCALAR, Role::Target, &[])
    }

    /// A lane's private array of `len` elements, inside a body.
    pub fn local(&mut self, dtype: DType, len: u32) -> Result<NodeId> {
        self.make_unique(Op::Local(len), dtype, Shape::SCALAR, Role::Local, &[])
    }

    pub fn load_local(&mut self, local: NodeId, index: NodeId) -> Result<NodeId> {
        self.make(Op::LoadLocal, self[local].dtype, Shape::SCALAR, &[local, index])
    }

    pub fn store_local(&mut self, local: NodeId, index: NodeId, value: NodeId) -> Result<NodeId> {
        let dtype = self[local].dtype;
        self.make_in_role(Op::StoreLocal, dtype, Shape::SCALAR, Role::Local, &[local, index, value])
    }

    /// `count`, or a fault in the lanes where it has `overflowed`.
    pub fn checked_trips(&mut self, count: NodeId, overflowed: NodeId) -> Result<NodeId> {
        self.make(Op::Trips, self[count].dtype, Shape::SCALAR, &[count, overflowed])
    }

    /// Runs a control in `lanes`, and returns its outputs.
    pub fn apply(
        &mut self,
        control: &Shared<Control>,
        args: &[NodeId],
        lanes: &Shape,
    ) -> Result<Vec<NodeId>> {
        let tuple = self.control_tuple(control, args, lanes)?;
        (0..control.results.len() as u32).map(|index| self.output(tuple, index)).collect()
    }

    pub fn control_tuple(
        &mut self,
        control: &Shared<Control>,
        args: &[NodeId],
        lanes: &Shape,
    ) -> Result<NodeId> {
        let mut args = args.to_vec();
        let shape = if self.in_body() { Shape::SCALAR } else { lanes.clone() };
        for (arg, port) in args.iter_mut().zip(&control.ports) {
            if port.role == Role::Lane && !self.in_body() {
                *arg = self.spread_over(*arg, &shape)?;
            }
        }
        // Value numbering may find an old tuple, whose operands have been detached since it was
        // cached.
        self.traced_outputs = None;
        self.make(Op::Control(control.clone()), DType::Bool, shape, &args)
    }

    pub fn output(&mut self, tuple: NodeId, index: u32) -> Result<NodeId> {
        let node = &self[tuple];
        let control = match &node.op {
            Op::Control(control) => control.clone(),
            Op::Host(function) => {
                let (dtype, shape) = function.outputs[index as usize].clone();
                return self.make(Op::Output(index), dtype, shape, &[tuple]);
            }
            Op::Call(call) => {
                let (dtype, shape) = call.results[index as usize].clone();
                if shape.len() == 0 {
                    return self.literal(Scalar::zero(dtype), shape);
                }
                return self.member(tuple, index, (dtype, shape, Role::Lane));
            }
            _ => bail!(Internal, "only a tuple has outputs"),
        };
        let result = &control.results[index as usize];
        let target = result.chain.port.map(|port| node.args[port as usize]);
        let (role, shape) = match target {
            _ if self.in_body() => (result.role, Shape::SCALAR),
            Some(target) => (Role::Lane, self[target].shape.clone()),
            None => (Role::Lane, node.shape.clone()),
        };
        if node.shape.len() == 0 {
            return match target {
                Some(target) => self.identity(Op::Copy, target, shape),
                None => self.literal(Scalar::zero(result.dtype), shape),
            };
        }
        self.member(tuple, index, (result.dtype, shape, role))
    }

    fn member(
        &mut self,
        tuple: NodeId,
        index: u32,
        (dtype, shape, role): (DType, Shape, Role),
    ) -> Result<NodeId> {
        let id = self.make_in_role(Op::Output(index), dtype, shape, role, &[tuple])?;
        if self[id].traced {
            self.nodes[id].traced = self.is_output_traced(tuple, index);
        }
        Ok(id)
    }

    fn is_output_traced(&mut self, tuple: NodeId, index: u32) -> bool {
        let Node { serial, ref args, ref op, .. } = self.nodes[tuple];
        let dependence = op.dependence().expect("it is a control or a call");
        self.traced_outputs.take_if(|known| known.serial != serial);
        let known = self.traced_outputs.get_or_insert_with(|| {
            let traced = (0..args.len()).filter(|&port| self.nodes[args[port]].traced);
            TracedOutputs { serial, flags: dependence.outputs_from(Link::Derivative, traced) }
        });
        known.flags[index as usize]
    }
}
