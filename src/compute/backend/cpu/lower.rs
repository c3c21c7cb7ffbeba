//! Turns a kernel into a plan, in one pass.

use hashbrown::{HashMap, HashSet};

use super::isa::Isa;
use super::layout::SMALLEST_BLOCK;
use super::plan::{
    Case, Cell, Computed, Intersect, Loop, Map, Operand, Outer, Place, Plan, Product, Reduced,
    Reduction, Register, Step, Switch, Uniforms, Viewed, Viewing,
};
use super::routines::{CHUNK, Operation};
use super::rows::join_rows;
use crate::dtype::DType;
use crate::ir::{self, Address, Expr, Kernel, Slot, Stmt, Value};
use crate::op::{Binary, Unary};

/// Guesses for [`Plan::cost`], in picoseconds for a lane.
const STREAM_COST: u64 = 300;
const INDEXED_COST: u64 = 1000;
const SCOPE_COST: u64 = 2000;
const SEARCH_COST: u64 = 100_000;
/// For each byte of the matrix.
const PRODUCT_COST: u64 = 5;
const TRIPS: u64 = 32;
/// The most that a switch may cost and still become selects.
const FLATTENED_COST: u64 = 6000;

pub fn lower(kernel: &Kernel, isa: Isa) -> Plan {
    let plan = Plan {
        isa,
        slots: kernel.slots.clone(),
        locals: kernel.locals.clone(),
        uniforms: Uniforms { initial: vec![0; kernel.params.len()], ..Uniforms::default() },
        sizes: Vec::with_capacity(kernel.values.len()),
        loads: Vec::new(),
        stores: Vec::new(),
        reductions: Vec::new(),
        views: Vec::new(),
        gathered: Vec::new(),
        steps: Vec::new(),
        code: None,
        granule: CHUNK,
        cost: 0,
        scatters_per_lane: vec![0; kernel.slots.len()],
    };
    let mut lowering = Lowering {
        kernel,
        plan,
        operands: vec![Operand::Uniform(0); kernel.values.len()],
        registers: Vec::with_capacity(kernel.values.len()),
        scopes: vec![Scope::default()],
        constants: HashMap::new(),
        loads: HashMap::new(),
        views: HashMap::new(),
        strides: HashMap::new(),
        position: None,
    };
    lowering.block(&kernel.body);
    let outermost = lowering.close();
    lowering.plan.gathered.sort_unstable();
    lowering.plan.gathered.dedup();
    let streams = lowering.plan.bound_registers().count() as u64;
    let cost = outermost.cost.saturating_add(streams * STREAM_COST);
    let mut plan = Plan { steps: outermost.steps, cost, ..lowering.plan };
    if !plan.gathered.is_empty() || plan.scatters_per_lane.iter().any(|&count| count > 1) {
        join_rows(&mut plan, &lowering.constants.iter().map(|(&bits, &at)| (at, bits)).collect());
    }
    plan
}

struct Lowering<'a> {
    kernel: &'a Kernel,
    plan: Plan,
    /// What each of the kernel's values became.
    operands: Vec<Operand>,
    registers: Vec<RegisterInfo>,
    /// The open blocks, the outermost first.
    scopes: Vec<Scope>,
    constants: HashMap<u64, u32>,
    loads: HashMap<Slot, Register>,
    views: HashMap<(Viewing, ir::View), Register>,
    /// The uniform by which a u32 rises from each lane of the launch to the next.
    strides: HashMap<Operand, Operand>,
    position: Option<Register>,
}

struct RegisterInfo {
    /// The scope that defines it.
    depth: u32,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// One step writes it, and it may lie anywhere.
    Plain,
    Loaded(Slot),
    /// It has its place for the whole block.
    Bound,
    /// Several steps write it.
    State,
}

#[derive(Default)]
struct Scope {
    steps: Vec<Step>,
    captures: Vec<Register>,
    captured: HashSet<Register>,
    cost: u64,
}

impl Lowering<'_> {
    fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    fn close(&mut self) -> Scope {
        self.scopes.pop().expect("a scope is open")
    }

    fn register(&mut self, dtype: DType, depth: usize, role: Role) -> Register {
        self.plan.sizes.push(dtype.size() as u8);
        self.registers.push(RegisterInfo { depth: depth as u32, role });
        Register(self.registers.len() as u32 - 1)
    }

    /// Notes that the innermost scope reads the register.
    fn capture(&mut self, register: Register) {
        let depth = self.registers[register.index()].depth as usize;
        for scope in self.scopes.iter_mut().skip(depth + 1).rev() {
            if !scope.captured.insert(register) {
                break;
            }
            scope.captures.push(register);
        }
    }

    fn push(&mut self, step: Step, cost: u64) {
        if self.depth() > 0 {
            step.reads().into_iter().for_each(|register| self.capture(register));
        }
        let scope = self.scopes.last_mut().expect("a scope is open");
        scope.steps.push(step);
        scope.cost = scope.cost.saturating_add(cost);
    }

    fn define(&mut self, dtype: DType, step: impl FnOnce(Register) -> Step) -> Operand {
        let target = self.register(dtype, self.depth(), Role::Plain);
        self.push(step(target), INDEXED_COST);
        Operand::Varying(target)
    }

    /// For a step that depends on the lane's place, which only the outermost block knows.
    fn define_outermost(&mut self, dtype: DType, step: impl FnOnce(Register) -> Step) -> Register {
        let target = self.register(dtype, 0, Role::Plain);
        self.scopes[0].steps.push(step(target));
        self.scopes[0].cost = self.scopes[0].cost.saturating_add(STREAM_COST);
        target
    }

    fn uniform(&mut self, initial: u64) -> u32 {
        self.plan.uniforms.initial.push(initial);
        self.plan.uniforms.initial.len() as u32 - 1
    }

    fn constant(&mut self, bits: u64) -> Operand {
        let known = self.constants.get(&bits).copied();
        let uniform = known.unwrap_or_else(|| self.uniform(bits));
        self.constants.insert(bits, uniform);
        Operand::Uniform(uniform)
    }

    fn map_into(&mut self, target: Register, operation: Operation, operands: [Operand; 3]) {
        let routine = operation.routine(self.plan.isa);
        self.push(Step::Map(Map { operation, routine, operands, target }), operation.cost());
    }

    fn copy(&mut self, dtype: DType, operand: Operand, role: Role) -> Register {
        let target = self.register(dtype, self.depth(), role);
        self.map_into(target, Operation::Copy(dtype), [operand; 3]);
        target
    }

    fn spread(&mut self, dtype: DType, operand: Operand) -> Register {
        operand.register().unwrap_or_else(|| self.copy(dtype, operand, Role::Plain))
    }

    fn operand(&self, value: Value) -> Operand {
        self.operands[value.index()]
    }

    fn varying(&mut self, value: Value) -> Register {
        self.spread(self.kernel.dtype(value), self.operand(value))
    }

    fn map(&mut self, operation: Operation, given: &[Operand]) -> Operand {
        let mut operands: [_; 3] = std::array::from_fn(|i| *given.get(i).unwrap_or(&given[0]));
        if let [Operand::Uniform(a), Operand::Uniform(b), Operand::Uniform(c)] = operands {
            let target = self.uniform(0);
            self.plan.uniforms.computed.push(Computed { operation, operands: [a, b, c], target });
            return Operand::Uniform(target);
        }
        if operation.is_elementary() {
            let [a, b] = [0, 1].map(|i| self.spread(operation.result(), operands[i]));
            operands = [a, b, a].map(Operand::Varying);
        }
        let target = self.register(operation.result(), self.depth(), Role::Plain);
        self.map_into(target, operation, operands);
        if let Some(stride) = self.stride_of(operation, operands) {
            self.strides.insert(Operand::Varying(target), stride);
        }
        Operand::Varying(target)
    }

    fn stride_of(&mut self, operation: Operation, [a, b, _]: [Operand; 3]) -> Option<Operand> {
        let Operation::Binary(op @ (Binary::Add | Binary::Mul), DType::U32) = operation else {
            return None;
        };
        let ((rising, uniform @ Operand::Uniform(_)) | (uniform @ Operand::Uniform(_), rising)) =
            (a, b)
        else {
            return None;
        };
        let stride = *self.strides.get(&rising)?;
        Some(if op == Binary::Mul { self.binary(op, DType::U32, stride, uniform) } else { stride })
    }

    fn block(&mut self, block: &[Stmt]) {
        for statement in block {
            match statement {
                Stmt::Loop(it) => self.repeat(it),
                Stmt::Switch(it) if self.is_cheap(it) => self.flatten(it),
                Stmt::Switch(it) => self.switch(it),
                _ => self.statement(statement),
            }
        }
    }

    /// Kept out of `block`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    fn statement(&mut self, statement: &Stmt) {
        match *statement {
            Stmt::Let(value, ref expr) => {
                self.operands[value.index()] = self.expr(value, expr);
            }
            Stmt::Store { slot, value } => {
                let register = self.bind(value);
                self.plan.stores.push((register, slot));
            }
            Stmt::StoreView { slot, view, value } => {
                let is_placed = |it: &Register| {
                    matches!(self.registers[it.index()].role, Role::Loaded(_) | Role::Bound)
                };
                let placed = self.operand(value).register().filter(is_placed);
                let register = placed.unwrap_or_else(|| self.bind(value));
                let viewing = Viewing::Store(slot);
                self.plan.views.push(Viewed { register, view, viewing, is_own: placed.is_none() });
            }
            Stmt::Reduce { slot, value } => {
                let register = self.operand(value).register();
                let source = match register.map(|register| self.registers[register.index()].role) {
                    Some(Role::Loaded(slot)) => Reduced::Loaded(slot),
                    _ => Reduced::Computed(self.bind(value)),
                };
                self.plan.reductions.push(Reduction { slot, source });
                self.scopes[0].cost = self.scopes[0].cost.saturating_add(STREAM_COST / 4);
            }
            Stmt::Scatter { address, value } => {
                let step = Step::Scatter { value: self.varying(value), place: self.place(address) };
                self.push(step, INDEXED_COST);
                let times = if self.depth() > 0 { TRIPS as usize } else { 1 };
                self.plan.scatters_per_lane[address.slot.index()] += times;
            }
            Stmt::StoreLocal { local, index, value } => {
                let (value, cell) = (self.varying(value), self.cell(local, index));
                self.push(Step::StoreLocal { value, cell }, STREAM_COST);
            }
            Stmt::Fault { condition, site } => {
                let condition = self.varying(condition);
                self.push(Step::Fault { condition, site }, 0);
            }
            Stmt::Product(ref it) => self.product(it),
            Stmt::AddOuter(ref it) => self.add_outer(it),
            Stmt::Loop(_) | Stmt::Switch(_) => unreachable!("`block` handles these"),
        }
    }

    fn all_varying(&mut self, values: &[Value]) -> Vec<Register> {
        values.iter().map(|&value| self.varying(value)).collect()
    }

    fn product(&mut self, it: &ir::Product) {
        let ir::Product { matrix, transposed, chain, .. } = *it;
        let (dtype, vector) = (self.plan.dtype(matrix), self.all_varying(&it.vector));
        let mut results = Vec::with_capacity(it.results.len());
        for value in &it.results {
            let register = self.register(dtype, self.depth(), Role::Plain);
            self.operands[value.index()] = Operand::Varying(register);
            results.push(register);
        }
        let cost = (vector.len() * results.len() * dtype.size()) as u64 * PRODUCT_COST;
        let step = Product { matrix, transposed, chain, vector, results };
        self.push(Step::Product(Box::new(step)), cost);
    }

    fn add_outer(&mut self, it: &ir::Outer) {
        let (column, row) = (self.all_varying(&it.column), self.all_varying(&it.row));
        let (target, cells) = (it.target, column.len() * row.len());
        let cost = (cells * self.plan.dtype(target).size()) as u64 * PRODUCT_COST;
        self.push(Step::AddOuter(Box::new(Outer { target, column, row })), cost);
        // A block, and not a lane, updates each cell.
        let times = if self.depth() > 0 { TRIPS as usize } else { 1 };
        self.plan.scatters_per_lane[target.index()] += (times * cells).div_ceil(SMALLEST_BLOCK);
    }

    /// A register with this value, which may be placed in a buffer.
    fn bind(&mut self, value: Value) -> Register {
        match self.operand(value) {
            Operand::Varying(register) if self.registers[register.index()].role == Role::Plain => {
                self.registers[register.index()].role = Role::Bound;
                register
            }
            operand => self.copy(self.kernel.dtype(value), operand, Role::Bound),
        }
    }

    fn place(&mut self, Address { slot, index, mask, site }: Address) -> Place {
        // In a body, lanes may have moved.
        let stride = match self.strides.get(&self.operand(index)) {
            Some(&Operand::Uniform(stride)) if self.depth() == 0 => Some(stride),
            _ => None,
        };
        let (index, mask) = (self.varying(index), mask.map(|mask| self.varying(mask)));
        Place { slot, index, stride, mask, site }
    }

    fn cell(&mut self, local: ir::Local, index: Value) -> Cell {
        let position = self.position.unwrap_or_else(|| {
            self.define_outermost(DType::U32, |target| Step::Number { target, in_launch: false })
        });
        self.position = Some(position);
        Cell { local: local.0, index: self.operand(index), position }
    }

    fn expr(&mut self, value: Value, expr: &Expr) -> Operand {
        let dtype = self.kernel.dtype(value);
        match *expr {
            Expr::Lane => {
                let number = |target| Step::Number { target, in_launch: true };
                let (lane, one) =
                    (Operand::Varying(self.define_outermost(dtype, number)), self.constant(1));
                self.strides.insert(lane, one);
                lane
            }
            Expr::Constant(scalar) => self.constant(scalar.bits),
            Expr::Param(param) => Operand::Uniform(param.0),
            Expr::Load(slot) => Operand::Varying(self.load(slot)),
            Expr::LoadFirst(slot) => {
                let zero = self.uniform(0);
                self.element(slot, zero)
            }
            Expr::LoadView { slot, view } if view.rank == 0 => self.element(slot, view.offset().0),
            Expr::ViewIndex(view) if view.rank == 0 => Operand::Uniform(view.offset().0),
            Expr::InView(view) if view.rank == 0 => self.constant(1),
            Expr::LoadView { slot, view } => self.view(dtype, Viewing::Load(slot), view),
            Expr::ViewIndex(view) => self.view(dtype, Viewing::Index, view),
            Expr::InView(view) => self.view(dtype, Viewing::Mask, view),
            Expr::Gather(address) => {
                let place = self.place(address);
                self.plan.gathered.push(address.slot);
                self.define(dtype, |target| Step::Gather { target, place })
            }
            Expr::Intersect(ref it) => {
                let ir::Intersect { tree, any, axis, ray } = **it;
                let (axis, ray) = (self.varying(axis), ray.list().map(|part| self.varying(part)));
                let target = self.register(dtype, self.depth(), Role::Plain);
                let step = Box::new(Intersect { target, tree, any, axis, ray });
                self.push(Step::Intersect(step), SEARCH_COST);
                Operand::Varying(target)
            }
            Expr::LoadLocal { local, index } => {
                let cell = self.cell(local, index);
                self.define(dtype, |target| Step::LoadLocal { target, cell })
            }
            _ => {
                let (operation, operands) =
                    Operation::of(self.kernel, value, expr).expect("the rest are operations");
                match (operation, operands.map(|operand| self.operand(operand))) {
                    (Operation::Copy(_), [a, ..]) => a,
                    (
                        Operation::Binary(
                            op @ (Binary::Div | Binary::Rem),
                            DType::I32 | DType::U32,
                        ),
                        [a @ Operand::Varying(_), b @ Operand::Uniform(_), _],
                    ) => self.divide_by_uniform(op, dtype, a, b),
                    (_, operands) => self.map(operation, &operands),
                }
            }
        }
    }

    fn view(&mut self, dtype: DType, viewing: Viewing, view: ir::View) -> Operand {
        Operand::Varying(self.views.get(&(viewing, view)).copied().unwrap_or_else(|| {
            let register = self.register(dtype, 0, Role::Bound);
            self.views.insert((viewing, view), register);
            self.plan.views.push(Viewed { register, view, viewing, is_own: true });
            register
        }))
    }

    fn element(&mut self, slot: Slot, index: u32) -> Operand {
        let uniform = self.uniform(0);
        self.plan.uniforms.elements.push((uniform, slot, index));
        Operand::Uniform(uniform)
    }

    fn load(&mut self, slot: Slot) -> Register {
        self.loads.get(&slot).copied().unwrap_or_else(|| {
            let register = self.register(self.plan.dtype(slot), 0, Role::Loaded(slot));
            self.loads.insert(slot, register);
            self.plan.loads.push((register, slot));
            register
        })
    }

    fn binary(&mut self, op: Binary, dtype: DType, a: Operand, b: Operand) -> Operand {
        self.map(Operation::Binary(op, dtype), &[a, b])
    }

    /// No vector unit divides integers, so this multiplies by a reciprocal.
    fn divide_by_uniform(&mut self, op: Binary, dtype: DType, a: Operand, b: Operand) -> Operand {
        let quotient = if dtype == DType::U32 {
            self.unsigned_quotient(a, b)
        } else {
            let [n, d] = [a, b].map(|x| self.map(Operation::Unary(Unary::Abs, dtype), &[x]));
            let magnitude = self.unsigned_quotient(n, d);
            let (signs, top) = (self.binary(Binary::Xor, dtype, a, b), self.constant(31));
            let negative = self.binary(Binary::Shr, dtype, signs, top);
            let flipped = self.binary(Binary::Xor, dtype, magnitude, negative);
            self.binary(Binary::Sub, dtype, flipped, negative)
        };
        if op == Binary::Div {
            return quotient;
        }
        let whole = self.binary(Binary::Mul, dtype, quotient, b);
        self.binary(Binary::Sub, dtype, a, whole)
    }

    /// Granlund and Montgomery's method: with l = ⌈log₂ d⌉ and m = ⌊2³²(2ˡ − d) / d⌋ + 1, and t the
    /// upper half of m·n, the quotient is (t + (n − t) / 2) / 2ˡ⁻¹. A uniform's bits are
    /// zero-extended, so a u32 is also a u64.
    fn unsigned_quotient(&mut self, n: Operand, d: Operand) -> Operand {
        use Binary::{Add, Div, Eq, Min, MulHigh, Shl, Shr, Sub};
        use DType::{U32, U64};
        let [zero, one, width] = [0, 1, 32].map(|bits| self.constant(bits));
        let below = self.binary(Sub, U32, d, one);
        let spare = self.map(Operation::Unary(Unary::LeadingZeros, U32), &[below]);
        let log = self.binary(Sub, U32, width, spare);
        let mut m = self.binary(Shl, U64, one, log);
        for (op, operand) in [(Sub, d), (Shl, width), (Div, d), (Add, one)] {
            m = self.binary(op, U64, m, operand);
        }
        let first_shift = self.binary(Min, U32, log, one);
        let rest = self.binary(Sub, U32, log, first_shift);
        let by_zero = self.binary(Eq, U32, d, zero);
        let last_shift = self.map(Operation::Select(U32), &[by_zero, width, rest]);

        let t = self.binary(MulHigh, U32, n, m);
        let mut quotient = n;
        for (op, operand) in [(Sub, t), (Shr, first_shift), (Add, t), (Shr, last_shift)] {
            quotient = self.binary(op, U32, quotient, operand);
        }
        quotient
    }

    #[inline(never)]
    fn repeat(&mut self, it: &ir::Loop) {
        let depth = self.depth() as u32;
        let mut state = Vec::with_capacity(it.state.len());
        for (&value, &initial) in it.state.iter().zip(&it.initial) {
            let register = self.copy(self.kernel.dtype(value), self.operand(initial), Role::State);
            self.operands[value.index()] = Operand::Varying(register);
            self.registers[register.index()].depth = depth + 1;
            state.push(register);
        }
        self.scopes.push(Scope::default());
        self.block(&it.head);
        let condition = self.operand(it.condition);
        condition.register().into_iter().for_each(|register| self.capture(register));
        self.scopes.push(Scope::default());
        self.block(&it.body);
        self.advance(&state, &it.next);
        let (body, head) = (self.close(), self.close());

        state.iter().for_each(|register| self.registers[register.index()].depth = depth);
        let mut carried = body.captures;
        carried.retain(|register| self.registers[register.index()].depth > depth);
        let trip = head.cost.saturating_add(body.cost);
        let step = Loop {
            results: state.clone(),
            state,
            captures: head.captures,
            carried,
            head: head.steps,
            condition,
            body: body.steps,
        };
        self.push(
            Step::Loop(Box::new(step)),
            trip.saturating_add(SCOPE_COST).saturating_mul(TRIPS),
        );
    }

    /// Assigns the state all at once. Its registers are in ascending order.
    fn advance(&mut self, state: &[Register], next: &[Value]) {
        let mut moves = Vec::with_capacity(state.len());
        for (&target, &value) in state.iter().zip(next) {
            let dtype = self.kernel.dtype(value);
            let source = match self.operand(value) {
                Operand::Varying(source) if source == target => continue,
                operand @ Operand::Varying(source) if state.binary_search(&source).is_ok() => {
                    Operand::Varying(self.copy(dtype, operand, Role::Plain))
                }
                operand => operand,
            };
            moves.push((target, dtype, source));
        }
        for (target, dtype, source) in moves {
            self.map_into(target, Operation::Copy(dtype), [source; 3]);
        }
    }

    /// Whether running every case for every lane costs less than packing lanes would.
    #[inline(never)]
    fn is_cheap(&self, it: &ir::Switch) -> bool {
        let cost = |statement: &Stmt| match statement {
            Stmt::Let(
                _,
                Expr::Constant(_) | Expr::Param(_) | Expr::Load(_) | Expr::LoadFirst(_),
            ) => Some(0),
            Stmt::Let(value, expr) => Some(Operation::of(self.kernel, *value, expr)?.0.cost()),
            _ => None,
        };
        let selects =
            (it.cases.len() * it.results.len()) as u64 * Operation::Select(DType::F32).cost();
        let work: Option<u64> = it.cases.iter().flat_map(|case| &case.body).map(cost).sum();
        work.is_some_and(|work| work + selects <= FLATTENED_COST)
    }

    #[inline(never)]
    fn flatten(&mut self, it: &ir::Switch) {
        let selector = self.operand(it.selector);
        for (number, case) in it.cases.iter().enumerate() {
            self.block(&case.body);
            let taken = (number > 0).then(|| match self.kernel.dtype(it.selector) {
                DType::Bool => selector,
                dtype => {
                    let number = self.constant(number as u64);
                    self.binary(Binary::Eq, dtype, selector, number)
                }
            });
            for (&result, &value) in it.results.iter().zip(&case.yields) {
                let (value, earlier) = (self.operand(value), self.operand(result));
                let select = Operation::Select(self.kernel.dtype(result));
                self.operands[result.index()] =
                    taken.map_or(value, |taken| self.map(select, &[taken, value, earlier]));
            }
        }
    }

    #[inline(never)]
    fn switch(&mut self, it: &ir::Switch) {
        let (kernel, depth) = (self.kernel, self.depth());
        let results = it.results.iter();
        let results: Vec<_> =
            results.map(|&value| self.register(kernel.dtype(value), depth, Role::Plain)).collect();
        let mut cases = Vec::with_capacity(it.cases.len());
        let mut cost = 0;
        for case in &it.cases {
            self.scopes.push(Scope::default());
            self.block(&case.body);
            for (&target, &value) in results.iter().zip(&case.yields) {
                let operation = Operation::Copy(kernel.dtype(value));
                self.map_into(target, operation, [self.operand(value); 3]);
            }
            let scope = self.close();
            cost = scope.cost.max(cost);
            cases.push(Case { captures: scope.captures, body: scope.steps });
        }
        for (&value, &register) in it.results.iter().zip(&results) {
            self.operands[value.index()] = Operand::Varying(register);
        }
        let on_bool = kernel.dtype(it.selector) == DType::Bool;
        let step = Switch { selector: self.operand(it.selector), on_bool, cases, results };
        self.push(Step::Switch(Box::new(step)), cost.saturating_add(SCOPE_COST));
    }
}
