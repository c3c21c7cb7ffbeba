//! Turns a run of steps, or a few trips of a loop, into a listing.

use hashbrown::{HashMap, HashSet};

use super::listing::{Class, Constants, Kind, Listing, Local, Shape, Source, Value};
use super::select::Selector;
use super::template::Templates;
use crate::backend::cpu::plan::{Cell, Loop, Map, Operand, Place, Plan, Register, Step};
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType::{self, Bool, U32};
use crate::dtype::Scalar;
use crate::op::Binary;

/// What a listing needs to know of its plan.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub templates: &'a Templates,
    pub prefetches: &'a HashMap<Register, Register>,
    pub shape: Shape,
    pub roots_to_iterate: usize,
}

pub struct Translator<'a> {
    context: Context<'a>,
    selector: Selector<'a>,
    fast_path: bool,
    values: HashMap<Register, Value>,
    /// The type of each register that a step writes.
    types: HashMap<Register, DType>,
    inputs: HashSet<Register>,
    /// Values that are either right or NaN.
    suspects: HashSet<Value>,
    /// In a loop, the lanes that take part.
    active: Option<Value>,
}

impl<'a> Translator<'a> {
    /// A fast-path listing takes the chain rule's product for a plain one, which is wrong only where it
    /// is NaN. Arithmetic spreads a NaN, so it is enough to look for one where a value leaves the
    /// arithmetic, and then to give up. By then the listing has overwritten none of its inputs.
    pub fn new(context: Context<'a>, constants: &'a mut Constants, fast_path: bool) -> Self {
        let mut selector = Selector::new(context.shape, constants);
        selector.roots_to_iterate = context.roots_to_iterate;
        Self {
            context,
            selector,
            fast_path,
            values: HashMap::new(),
            types: HashMap::new(),
            inputs: HashSet::new(),
            suspects: HashSet::new(),
            active: None,
        }
    }

    /// `outputs` are the registers that anything else reads.
    pub fn run(mut self, steps: &[Step], outputs: &HashSet<Register>) -> Listing {
        let mut overwrites = Vec::new();
        for step in steps {
            let Some((target, value)) = self.step(step) else { continue };
            if outputs.contains(&target) {
                self.verify(value);
                if self.inputs.contains(&target) {
                    overwrites.push((target, value));
                } else {
                    self.store(target, value);
                }
            }
        }
        self.finish(overwrites)
    }

    /// A lane that has finished keeps its state, so the head finds again that it has finished.
    pub fn trips(mut self, it: &Loop, count: usize) -> Listing {
        let presence = self.read(Operand::Varying(self.context.plan.presence()), U32);
        let zero = self.selector.constant(0u32.into());
        self.active = Some(self.selector.compare_integers(Binary::Ne, U32, presence, zero));
        let mut overwrites = Vec::new();
        for trip in 0..count {
            it.head.iter().for_each(|step| _ = self.step(step));
            let condition = self.read(it.condition, Bool);
            let active = self.only_active(condition);
            self.active = Some(active);
            if trip == 0 {
                let counted = self.selector.resized(active, 4);
                self.effect(Kind::Tally, counted);
                self.selector.listing.add(Kind::Pause, Class::Nothing, [None; 4]);
            }
            overwrites = self.body(it, active);
            self.values.extend(overwrites.iter().copied());
        }
        self.finish(overwrites)
    }

    /// Gives the next state.
    fn body(&mut self, it: &Loop, active: Value) -> Vec<(Register, Value)> {
        let mut overwrites = Vec::new();
        for step in &it.body {
            match *step {
                Step::Map(Map {
                    operation: Operation::Copy(dtype),
                    operands: [next, ..],
                    target,
                    ..
                }) if it.state.binary_search(&target).is_ok() => {
                    let [next, now] =
                        [next, Operand::Varying(target)].map(|it| self.read(it, dtype));
                    self.verify(next);
                    self.types.insert(target, dtype);
                    overwrites.push((
                        target,
                        self.selector.operation(Operation::Select(dtype), [active, next, now]),
                    ));
                }
                _ => _ = self.step(step),
            }
        }
        overwrites
    }

    fn finish(mut self, overwrites: Vec<(Register, Value)>) -> Listing {
        overwrites.into_iter().for_each(|(target, value)| self.store(target, value));
        self.selector.listing
    }

    fn step(&mut self, step: &Step) -> Option<(Register, Value)> {
        let plan = self.context.plan;
        let (target, dtype, value) = match *step {
            Step::Map(map) => (map.target, map.operation.result(), self.map(&map)),
            Step::Gather { target, place } => (target, plan.dtype(place.slot), self.gather(place)),
            Step::LoadLocal { target, cell } => {
                (target, plan.locals[cell.local as usize].dtype, self.local(cell, None))
            }
            Step::StoreLocal { value, cell } => {
                self.local(cell, Some(value));
                return None;
            }
            Step::Fault { condition, site } => {
                let condition = self.read(Operand::Varying(condition), Bool);
                let condition = self.only_active(condition);
                self.fault(condition, site);
                return None;
            }
            _ => unreachable!("no other step joins a run"),
        };
        self.values.insert(target, value);
        self.types.insert(target, dtype);
        Some((target, value))
    }

    fn read(&mut self, operand: Operand, dtype: DType) -> Value {
        match operand {
            Operand::Uniform(index) => self.selector.broadcast(Source::Uniform(index), dtype),
            Operand::Varying(register) => *self.values.entry(register).or_insert_with(|| {
                self.inputs.insert(register);
                let prefetch =
                    self.context.prefetches.get(&register).filter(|_| self.active.is_none());
                self.selector.load(register, dtype, prefetch.copied())
            }),
        }
    }

    fn store(&mut self, register: Register, value: Value) {
        let prefetch = self.context.prefetches.get(&register).copied();
        self.selector.store(register, self.types[&register], prefetch, value);
    }

    fn only_active(&mut self, mask: Value) -> Value {
        self.active.map_or(mask, |active| self.selector.logic(Binary::And, active, mask))
    }

    fn effect(&mut self, kind: Kind, mask: Value) {
        self.selector.listing.add(kind, Class::Nothing, [None, None, Some(mask), None]);
    }

    fn fault(&mut self, mask: Value, site: u8) {
        let mask = self.selector.resized(mask, 4);
        self.effect(Kind::Fault(site), mask);
    }

    fn verify(&mut self, value: Value) {
        if self.suspects.remove(&value) {
            let dtype = if self.selector.size(value) == 8 { DType::F64 } else { DType::F32 };
            let is_nan = self.selector.operation(Operation::Binary(Binary::Ne, dtype), [value; 3]);
            let is_nan = self.only_active(is_nan);
            self.effect(Kind::GiveUp, is_nan);
        }
    }

    fn map(&mut self, map: &Map) -> Value {
        let types = map.operation.operand_types();
        let operands = [0, 1, 2].map(|index| self.read(map.operands[index], types[index]));
        let (operation, is_guess) = match map.operation {
            Operation::Binary(Binary::Chain, dtype) if self.fast_path => {
                (Operation::Binary(Binary::Mul, dtype), true)
            }
            operation => (operation, false),
        };
        if !spreads_nan(operation) {
            operands.into_iter().for_each(|operand| self.verify(operand));
        }
        let value = match operation.is_elementary() {
            true => self.elementary(map, operands),
            false => self.selector.operation(operation, operands),
        };
        if is_guess || operands.iter().any(|operand| self.suspects.contains(operand)) {
            self.suspects.insert(value);
        }
        value
    }

    fn elementary(&mut self, map: &Map, [a, b, _]: [Value; 3]) -> Value {
        let template = self.context.templates[&map.operation].as_ref().expect("it joined a run");
        let (usual, rare) = template.instantiate(&mut self.selector, a, b);
        let Some(rare) = rare else { return usual };
        let operands = [a, b, self.only_active(rare), usual].map(Some);
        let class = Class::Vector(self.selector.size(usual));
        self.selector.listing.add(Kind::SlowPath(map.routine as usize), class, operands)
    }

    fn gather(&mut self, place: Place) -> Value {
        let index = self.read(Operand::Varying(place.index), U32);
        self.verify(index);
        let len = self.selector.broadcast(Source::Length(place.slot), U32);
        let mask = place.mask.map(|mask| self.read(Operand::Varying(mask), Bool));
        let mask = mask.map(|mask| self.only_active(mask)).or(self.active);
        let [admitted, strays] =
            [(Binary::Lt, index, len), (Binary::Le, len, index)].map(|(op, a, b)| {
                let found = self.selector.compare_integers(op, U32, a, b);
                mask.map_or(found, |mask| self.selector.logic(Binary::And, mask, found))
            });
        self.fault(strays, place.site);
        self.selector.gather(
            place.slot,
            self.context.plan.dtype(place.slot).size(),
            index,
            admitted,
        )
    }

    /// Loads or stores. The cells that lie in a row with the first lane's, which is usually all of
    /// them, move as one vector.
    fn local(&mut self, cell: Cell, stored: Option<Register>) -> Value {
        let plan = self.context.plan;
        let info = plan.locals[cell.local as usize];
        let memory = Local { register: plan.local(cell.local), size: info.dtype.size() };
        let stored = stored.map(|register| self.read(Operand::Varying(register), info.dtype));
        let [index, position] =
            [cell.index, Operand::Varying(cell.position)].map(|it| self.read(it, U32));
        stored.into_iter().chain([index]).for_each(|value| self.verify(value));
        let (selector, active) = (&mut self.selector, self.active.expect("only loops have locals"));

        let last = selector.constant(info.len.saturating_sub(1).into());
        let [pitch, numbers] =
            [Source::Pitch, Source::Numbers].map(|it| selector.broadcast(it, U32));
        let steps = [(Binary::Min, last), (Binary::Mul, pitch), (Binary::Add, position)];
        let cells = steps.into_iter().fold(index, |a, (op, b)| selector.binary(op, U32, a, b));
        let starts = selector.binary(Binary::Sub, U32, cells, numbers);
        let start = selector.first_under(active, starts);
        let [in_row, apart] = [Binary::Eq, Binary::Ne].map(|op| {
            let found = selector.binary(op, U32, starts, start);
            selector.logic(Binary::And, active, found)
        });

        let class =
            if stored.is_some() { Class::Nothing } else { Class::Vector(info.dtype.size()) };
        let mut result = selector.constant(Scalar::zero(info.dtype));
        for (kind, at, mask) in
            [(Kind::Row(memory), start, in_row), (Kind::Cells(memory), cells, apart)]
        {
            let so_far = stored.is_none().then_some(result);
            result = selector.listing.add_anew(kind, class, [Some(at), stored, Some(mask), so_far]);
        }
        result
    }
}

/// Whether a NaN in any operand that matters to the result makes the result NaN.
fn spreads_nan(operation: Operation) -> bool {
    match operation {
        Operation::Copy(_) | Operation::Select(_) => true,
        _ if operation.is_elementary() => false,
        _ => operation.operand_types()[0].is_float() && operation.result().is_float(),
    }
}
