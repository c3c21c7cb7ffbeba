//! Writes a kernel's statements for operations, and for the loops and switches that hold them.
//!
//! Only what a wanted output needs is written, so a body's dead scatters never happen.

use hashbrown::HashMap;

use super::print::Prints;
use crate::buffer::FaultReport;
use crate::dtype::{DType, Scalar};
use crate::graph::control::{Control, Kind};
use crate::graph::dependence::Link;
use crate::graph::index_map::IndexMap;
use crate::graph::listing::{Listing, Position, Step};
use crate::graph::{Op, Role, Source};
use crate::ir::rays::Ray;
use crate::ir::{self, Address, Block, Case, Expr, Kernel, LocalInfo, Param, Slot, Stmt, Value};
use crate::op::Binary;

/// Up to here each use of a scalar has a param of its own, so that the key stays the same when
/// two scalars happen to be equal. Only a vast body has more, and a device limits their number.
pub const MAX_UNSHARED_PARAMS: usize = 1 << 14;
/// The same for the uses in one body of a scalar that values are compared with.
const MAX_UNSHARED_BOUNDS: usize = 8;

/// What a step has become in the kernel.
#[derive(Clone, Copy)]
pub enum Operand {
    Value(Value),
    /// It becomes a param, so that its value is no part of the kernel's key.
    Literal(Scalar),
    Constant(Scalar),
    /// A float of the compiler's own. All its uses share one param.
    Fixed(Scalar),
    /// A literal whose bits are the scalar of this number at each launch.
    Varying(DType, u32),
    /// A table or a target, and its length.
    Buffer(Slot, usize),
    Local(ir::Local),
    Dead,
}

impl Operand {
    /// A float stays a param even if it is constant, since drivers simplify `x + 0` and `x * 0`.
    pub fn literal(value: Scalar, source: Source) -> Self {
        match source {
            Source::Varying => Self::Varying(value.dtype, value.bits as u32),
            Source::Constant if value.dtype.is_integer() => Self::Constant(value),
            Source::Constant => Self::Fixed(value),
            _ => Self::Literal(value),
        }
    }
}

#[derive(Default)]
pub struct Emitter {
    pub kernel: Kernel,
    pub params: Vec<u64>,
    /// The place in `params` of each varying literal, and its number.
    pub varying: Vec<(usize, u32)>,
    /// The fault bits that the statements since this was last taken may report.
    pub fault_bits: u32,
    pub prints: Option<Prints>,
    /// The fault site of the step that is being written, and of all in its bodies.
    pub site: u8,
    fixed_params: HashMap<Scalar, Param>,
    shared_params: HashMap<Scalar, Param>,
}

impl Emitter {
    pub fn param(&mut self, value: Scalar) -> Param {
        self.params.push(value.bits);
        self.kernel.add_param(value.dtype)
    }

    /// Adds the params of a view. Its offset and strides wrap, as the device's index does.
    pub fn view(&mut self, map: &IndexMap) -> ir::View {
        let (params, padded) = (self.param((map.offset as u32).into()), map.is_padded());
        let steps = map.axes.iter().flat_map(|axis| [axis.size, axis.stride]);
        let sides = map.axes.iter().filter(|_| padded).flat_map(|axis| [axis.start, axis.count]);
        for word in steps.chain(sides) {
            self.param((word as u32).into());
        }
        ir::View { params, rank: map.axes.len() as u8, padded }
    }

    pub fn value(&mut self, block: &mut Block, operand: Operand) -> Value {
        let scalar = match operand {
            Operand::Value(value) => return value,
            Operand::Literal(scalar) => scalar,
            Operand::Constant(scalar) => return self.constant(block, scalar),
            Operand::Fixed(scalar) => {
                let known = self.fixed_params.get(&scalar).copied();
                let param = known.unwrap_or_else(|| self.param(scalar));
                self.fixed_params.insert(scalar, param);
                return self.kernel.define(block, scalar.dtype, Expr::Param(param));
            }
            Operand::Varying(dtype, number) => {
                self.varying.push((self.params.len(), number));
                let param = self.param(Scalar::zero(dtype));
                return self.kernel.define(block, dtype, Expr::Param(param));
            }
            _ => unreachable!("a lane's operand is a value"),
        };
        let param = match self.shared_params.get(&scalar) {
            Some(&param) => param,
            None => self.param(scalar),
        };
        if self.params.len() > MAX_UNSHARED_PARAMS {
            self.shared_params.insert(scalar, param);
        }
        self.kernel.define(block, scalar.dtype, Expr::Param(param))
    }

    pub(super) fn constant(&mut self, block: &mut Block, value: impl Into<Scalar>) -> Value {
        let value = value.into();
        self.kernel.define(block, value.dtype, Expr::Constant(value))
    }

    pub(super) fn site(&mut self) -> u8 {
        self.fault_bits |= 1 << self.site;
        self.site
    }

    /// An operation that reads lanes, tables, targets and locals. A scatter gives its target.
    pub fn step(&mut self, block: &mut Block, step: &Step, args: &[Operand]) -> Operand {
        let dtype = step.dtype;
        let expr = match step.op {
            Op::Literal(..) if step.role == Role::Target => return Operand::Dead,
            Op::Literal(bits, source) => return Operand::literal(Scalar { dtype, bits }, source),
            Op::Variable | Op::Detach | Op::Copy | Op::Ruled(_) => return args[0],
            Op::Unary(_) | Op::Binary(_) | Op::Fma => {
                return Operand::Value(self.arithmetic(block, step, args));
            }
            Op::Select => {
                let [mask, a, b] = [0, 1, 2].map(|index| self.value(block, args[index]));
                Expr::Select(mask, a, b)
            }
            Op::Print(ref label) => {
                let [value, mask] = [0, 1].map(|index| self.value(block, args[index]));
                self.print(block, label, value, mask);
                return Operand::Value(value);
            }
            Op::Trips => {
                let condition = self.value(block, args[1]);
                block.push(Stmt::Fault { condition, site: FaultReport::LOOP_CUT.ilog2() as u8 });
                return args[0];
            }
            Op::Cast => {
                let value = self.value(block, args[0]);
                return Operand::Value(self.kernel.cast(block, value, dtype));
            }
            Op::Bitcast => Expr::Bitcast(self.value(block, args[0])),
            Op::Gather => Expr::Gather(self.address(block, args[0], args[1], args.get(2))),
            Op::Intersect { any } => {
                let Operand::Buffer(tree, _) = args[0] else { unreachable!("a tree is a table") };
                self.fault_bits |= FaultReport::LOOP_CUT | FaultReport::CANCELLED;
                let axis = self.value(block, args[1]);
                let ray = Ray::from_list(std::array::from_fn(|i| self.value(block, args[2 + i])));
                Expr::Intersect(Box::new(ir::Intersect { tree, any, axis, ray }))
            }
            Op::Scatter(_) => {
                let address = self.address(block, args[0], args[1], args.get(3));
                let value = self.value(block, args[2]);
                block.push(Stmt::Scatter { address, value });
                return args[0];
            }
            Op::Local(len) => {
                self.kernel.locals.push(LocalInfo { dtype, len });
                return Operand::Local(ir::Local(self.kernel.locals.len() as u32 - 1));
            }
            Op::LoadLocal | Op::StoreLocal => {
                let Operand::Local(local) = args[0] else {
                    unreachable!("a local is its own role")
                };
                let index = self.value(block, args[1]);
                if let Some(&value) = args.get(2) {
                    let value = self.value(block, value);
                    block.push(Stmt::StoreLocal { local, index, value });
                    return args[0];
                }
                Expr::LoadLocal { local, index }
            }
            ref op => unreachable!("{op:?} is not one lane's operation"),
        };
        Operand::Value(self.kernel.define(block, dtype, expr))
    }

    fn arithmetic(&mut self, block: &mut Block, step: &Step, args: &[Operand]) -> Value {
        let mut values = [Value(0); 3];
        for (value, &arg) in values.iter_mut().zip(args) {
            *value = self.value(block, arg);
        }
        let [a, b, _] = values;
        match step.op {
            Op::Unary(op) => self.kernel.unary(block, op, a),
            Op::Binary(op) => self.kernel.binary(block, op, [a, b]),
            _ => self.kernel.fma(block, values),
        }
    }

    fn address(
        &mut self,
        block: &mut Block,
        buffer: Operand,
        index: Operand,
        mask: Option<&Operand>,
    ) -> Address {
        let Operand::Buffer(slot, len) = buffer else { unreachable!("an address is in a buffer") };
        let index = self.index(block, index, len);
        Address { slot, index, mask: mask.map(|&mask| self.value(block, mask)), site: self.site() }
    }

    /// An index as a u32, which is below `len` only if the index is in range.
    fn index(&mut self, block: &mut Block, index: Operand, len: usize) -> Value {
        let value = self.value(block, index);
        let mut value = self.kernel.widen(block, value);
        match self.kernel.dtype(value) {
            DType::U32 => return value,
            // A negative index wraps to 2^31 or more.
            DType::I32 if len <= 1 << 31 => {
                return self.kernel.define(block, DType::U32, Expr::Bitcast(value));
            }
            DType::U64 => {}
            _ => value = self.kernel.define(block, DType::U64, Expr::Cast(value)),
        }
        let most = self.constant(block, u64::from(u32::MAX));
        let clamped = self.kernel.define(block, DType::U64, Expr::Binary(Binary::Min, value, most));
        self.kernel.define(block, DType::U32, Expr::Cast(clamped))
    }

    /// Runs a control for its `wanted` outputs, and gives an operand for each output.
    pub fn control(
        &mut self,
        block: &mut Block,
        control: &Control,
        args: &[Operand],
        wanted: &[usize],
    ) -> Vec<Operand> {
        let mut results = vec![Operand::Dead; control.results.len()];
        match &control.kind {
            Kind::Loop { carried } => {
                self.repeat(block, control, carried, args, wanted, &mut results)
            }
            Kind::Switch => self.choose(block, control, args, wanted, &mut results),
            &Kind::Product(product) => self.product(block, product, args, &mut results),
            Kind::Reverse { .. } => {
                return self.finish_reverse(block, Instance::new(&control.bodies[0]), args, wanted);
            }
        }
        results
    }

    /// Writes what has not been written yet of a reverse's body.
    pub(super) fn finish_reverse(
        &mut self,
        block: &mut Block,
        mut body: Instance<'_>,
        args: &[Operand],
        wanted: &[usize],
    ) -> Vec<Operand> {
        self.body(block, &mut body, args, wanted);
        (0..body.listing.outputs.len()).map(|output| body.yields(output)).collect()
    }

    fn repeat(
        &mut self,
        block: &mut Block,
        control: &Control,
        carried: &[u32],
        args: &[Operand],
        wanted: &[usize],
        results: &mut [Operand],
    ) {
        self.fault_bits |= FaultReport::LOOP_CUT | FaultReport::CANCELLED;
        let listing = &control.bodies[0];
        let mut inputs = args.to_vec();
        let (mut live, mut changing) = (Vec::new(), Vec::new());
        let (mut state, mut initial) = (Vec::new(), Vec::new());
        let needed = control.dependence.ports_for(Link::Value, wanted.iter().copied());
        for (output, &port) in carried.iter().enumerate() {
            if !needed[port as usize] {
                continue;
            }
            let (result, input) = (&control.results[output], &mut inputs[port as usize]);
            live.push(output);
            if result.role == Role::Lane && listing[listing.outputs[output]].op != Op::Input(port) {
                changing.push(output);
                initial.push(self.value(block, *input));
                state.push(self.kernel.add_value(result.dtype));
                *input = Operand::Value(state[state.len() - 1]);
            }
            results[output] = *input;
        }
        let mut instance = Instance::new(listing);
        let (mut head, mut body) = (Block::new(), Block::new());
        self.body(&mut head, &mut instance, &inputs, &[carried.len()]);
        let condition = self.value(&mut head, instance.yields(carried.len()));
        self.body(&mut body, &mut instance, &inputs, &live);
        let next =
            changing.iter().map(|&output| self.value(&mut body, instance.yields(output))).collect();
        block.push(Stmt::Loop(Box::new(ir::Loop { state, initial, head, condition, body, next })));
    }

    fn choose(
        &mut self,
        block: &mut Block,
        control: &Control,
        args: &[Operand],
        wanted: &[usize],
        results: &mut [Operand],
    ) {
        let per_lane: Vec<usize> =
            wanted.iter().copied().filter(|&o| control.results[o].role == Role::Lane).collect();
        let mut cases = Vec::new();
        for listing in &control.bodies {
            let (mut instance, mut body) = (Instance::new(listing), Block::new());
            self.body(&mut body, &mut instance, args, wanted);
            let yields = per_lane
                .iter()
                .map(|&output| self.value(&mut body, instance.yields(output)))
                .collect();
            wanted.iter().for_each(|&output| results[output] = instance.yields(output));
            cases.push(Case { body, yields });
        }
        let dtypes: Vec<DType> =
            per_lane.iter().map(|&output| control.results[output].dtype).collect();
        let selector = if control.ports[0].dtype == DType::Bool {
            self.value(block, args[0])
        } else {
            // One more case takes every index that is out of range.
            let (index, count) =
                (self.index(block, args[0], cases.len()), self.constant(block, cases.len() as u32));
            let mut body = Block::new();
            let condition = self.constant(&mut body, true);
            body.push(Stmt::Fault { condition, site: self.site() });
            let yields =
                dtypes.iter().map(|&dtype| self.constant(&mut body, Scalar::zero(dtype))).collect();
            cases.push(Case { body, yields });
            self.kernel.define(block, DType::U32, Expr::Binary(Binary::Min, index, count))
        };
        let values: Vec<Value> = dtypes.iter().map(|&dtype| self.kernel.add_value(dtype)).collect();
        per_lane
            .iter()
            .zip(&values)
            .for_each(|(&output, &value)| results[output] = Operand::Value(value));
        block.push(Stmt::Switch(Box::new(ir::Switch { selector, cases, results: values })));
    }

    fn body(
        &mut self,
        block: &mut Block,
        instance: &mut Instance<'_>,
        inputs: &[Operand],
        outputs: &[usize],
    ) {
        let listing = instance.listing;
        self.steps(block, instance, inputs, outputs.iter().map(|&output| listing.outputs[output]));
    }

    /// Writes the steps that `ends` need and that the instance has not had written yet.
    pub(super) fn steps(
        &mut self,
        block: &mut Block,
        instance: &mut Instance<'_>,
        inputs: &[Operand],
        ends: impl Iterator<Item = Position>,
    ) {
        let Instance { listing, operands, written, bounds } = instance;
        let pending = listing.needed_for(Link::Value, ends, |at| written[at as usize]);
        let mut members: HashMap<Position, Vec<(Position, usize)>> = HashMap::new();
        for at in listing.positions().rev().filter(|&at| pending[at as usize]) {
            if let Op::Output(index) = listing[at].op {
                members.entry(listing.args(at)[0]).or_default().push((at, index as usize));
            }
        }
        for at in listing.positions() {
            let step = &listing[at];
            if let (Op::Control(control), Some(members)) = (&step.op, members.get(&at)) {
                let wanted: Vec<usize> = members.iter().map(|member| member.1).collect();
                let results = self.control(block, control, &listing.pick(at, operands), &wanted);
                members.iter().for_each(|&(at, output)| operands[at as usize] = results[output]);
            } else if pending[at as usize] {
                written[at as usize] = true;
                operands[at as usize] = match step.op {
                    Op::Input(port) => inputs[port as usize],
                    Op::Output(_) => continue,
                    _ => {
                        let mut args = listing.pick(at, operands);
                        self.share_bound(block, (listing, at), &mut args, bounds);
                        self.step(block, step, &args)
                    }
                };
            }
        }
    }
}

impl Emitter {
    /// `maximum(h, 0)` for an unrolled `h` uses one scalar many times. Beyond a few such uses they share a
    /// param, so only a bound that comes to equal so common a one changes the kernel.
    fn share_bound(
        &mut self,
        block: &mut Block,
        (listing, at): (&Listing, Position),
        args: &mut [Operand],
        bounds: &mut HashMap<Position, (usize, Value)>,
    ) {
        let Op::Binary(Binary::Min | Binary::Max | Binary::Lt) = listing[at].op else { return };
        for (arg, &from) in args.iter_mut().zip(listing.args(at)) {
            if matches!(listing[from].op, Op::Literal(..)) {
                let (uses, value) = bounds.entry(from).or_insert((0, Value(0)));
                if *uses < MAX_UNSHARED_BOUNDS {
                    (*uses, *value) = (*uses + 1, self.value(block, *arg));
                }
                *arg = Operand::Value(*value);
            }
        }
    }
}

/// A body while it is written into one place of a kernel.
pub(super) struct Instance<'a> {
    listing: &'a Listing,
    pub operands: Vec<Operand>,
    pub written: Vec<bool>,
    /// For each literal: how many values it has become as a bound, and the last of them.
    bounds: HashMap<Position, (usize, Value)>,
}

impl<'a> Instance<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        Self {
            listing,
            operands: vec![Operand::Dead; listing.len()],
            written: vec![false; listing.len()],
            bounds: HashMap::new(),
        }
    }

    fn yields(&self, output: usize) -> Operand {
        self.operands[self.listing.outputs[output] as usize]
    }
}
