//! Turns a run of steps into a listing.

use hashbrown::{HashMap, HashSet};

use super::listing::{Class, Constants, Kind, Listing, Shape, Source, Value};
use super::select::{self, Selector};
use crate::backend::cpu::plan::{Map, Operand, Place, Plan, Register, Step};
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType;
use crate::kernel::expand::expand;
use crate::kernel::ir::{self, Expr, Kernel, Stmt};
use crate::op::{Binary, Elementary2};

/// An elementary function's usual path, which speculates that every `Switch` takes its first case.
/// Values 0 and 1 are the arguments, and value 2 is the result.
pub struct Template(Kernel);

impl Template {
    const RESULT: ir::Value = ir::Value(2);

    pub fn new(avx512: bool, operation: Operation) -> Option<Self> {
        let [a, b] = [0, 1].map(ir::Value);
        let expr = match operation {
            // Its loops are as long as its first argument says, which in padding may be anything.
            Operation::Binary(Binary::Elementary(Elementary2::Polygamma), _) => return None,
            Operation::Binary(op, _) => Expr::Binary(op, a, b),
            Operation::Unary(op, _) => Expr::Unary(op, a),
            _ => return None,
        };
        let (values, body) = (vec![operation.result(); 3], vec![Stmt::Let(Self::RESULT, expr)]);
        let template = Self(expand(&Kernel { values, body, ..Kernel::default() }, &|_, _| false));
        template.is_supported(avx512, &template.0.body).then_some(template)
    }

    pub fn len(&self) -> usize {
        self.0.body.len()
    }

    fn is_supported(&self, avx512: bool, block: &[Stmt]) -> bool {
        block.iter().all(|statement| match statement {
            Stmt::Let(_, Expr::Constant(_)) => true,
            Stmt::Let(value, expr) => Operation::of(&self.0, *value, expr)
                .is_some_and(|(operation, _)| select::supports(avx512, operation)),
            Stmt::Switch(it) => self.is_supported(avx512, &it.cases[0].body),
            _ => false,
        })
    }

    /// Adds to `rare` the lanes for which the speculation is wrong.
    fn apply(
        &self,
        block: &[Stmt],
        selector: &mut Selector,
        values: &mut [Value],
        rare: &mut Option<Value>,
    ) {
        for statement in block {
            match statement {
                Stmt::Let(value, Expr::Constant(scalar)) => {
                    values[value.index()] = selector.constant(*scalar);
                }
                Stmt::Let(value, expr) => {
                    let (operation, operands) =
                        Operation::of(&self.0, *value, expr).expect("supported");
                    values[value.index()] =
                        selector.operation(operation, operands.map(|it| values[it.index()]));
                }
                Stmt::Switch(it) => {
                    let taken = values[it.selector.index()];
                    *rare =
                        Some(rare.map_or(taken, |rare| selector.logic(Binary::Or, rare, taken)));
                    self.apply(&it.cases[0].body, selector, values, rare);
                    for (result, value) in it.results.iter().zip(&it.cases[0].yields) {
                        values[result.index()] = values[value.index()];
                    }
                }
                _ => unreachable!("{statement:?} is not supported"),
            }
        }
    }
}

pub type Templates = HashMap<Operation, Option<Template>>;

/// Steps that become one loop.
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub templates: &'a Templates,
    pub shape: Shape,
    pub steps: &'a [Step],
    /// The registers that anything else reads.
    pub outputs: &'a HashSet<Register>,
}

struct Translator<'a> {
    run: &'a Run<'a>,
    selector: Selector<'a>,
    hasty: bool,
    values: HashMap<Register, Value>,
    inputs: HashSet<Register>,
    /// Values that are either right or NaN.
    suspects: HashSet<Value>,
}

impl Run<'_> {
    /// A hasty listing takes the chain rule's product for a plain one, which is wrong only where it
    /// is NaN. Arithmetic spreads a NaN, so it is enough to look for one where a value leaves the
    /// arithmetic, and then to give up. By then the listing has overwritten none of its inputs.
    pub fn translate(&self, constants: &mut Constants, hasty: bool) -> Listing {
        let mut it = Translator {
            run: self,
            selector: Selector::new(self.shape, constants),
            hasty,
            values: HashMap::new(),
            inputs: HashSet::new(),
            suspects: HashSet::new(),
        };
        let mut overwrites = Vec::new();
        for step in self.steps {
            let (target, value) = match *step {
                Step::Map(map) => (map.target, it.map(&map)),
                Step::Gather { target, place } => (target, it.gather(place)),
                Step::Fault { condition, site } => {
                    let condition = it.read(Operand::Varying(condition), DType::Bool);
                    it.fault(condition, site);
                    continue;
                }
                _ => unreachable!("no other step joins a run"),
            };
            it.values.insert(target, value);
            if self.outputs.contains(&target) {
                it.verify(value);
                if it.inputs.contains(&target) {
                    overwrites.push((target, value));
                } else {
                    it.selector.store(target, self.plan.size(target), value);
                }
            }
        }
        for (target, value) in overwrites {
            it.selector.store(target, self.plan.size(target), value);
        }
        it.selector.listing
    }
}

impl Translator<'_> {
    fn read(&mut self, operand: Operand, dtype: DType) -> Value {
        match operand {
            Operand::Uniform(index) => self.selector.broadcast(Source::Uniform(index), dtype),
            Operand::Varying(register) => *self.values.entry(register).or_insert_with(|| {
                self.inputs.insert(register);
                self.selector.load(register, dtype)
            }),
        }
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
            let is_nan = self.selector.is_nan(value);
            self.effect(Kind::GiveUp, is_nan);
        }
    }

    fn map(&mut self, map: &Map) -> Value {
        let types = map.operation.operand_types();
        let operands = [0, 1, 2].map(|index| self.read(map.operands[index], types[index]));
        let (operation, is_guess) = match map.operation {
            Operation::Binary(Binary::Chain, dtype) if self.hasty => {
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
        let template = self.run.templates[&map.operation].as_ref().expect("the step joined a run");
        let (mut values, mut rare) = (vec![a; template.0.values.len()], None);
        values[1] = b;
        template.apply(&template.0.body, &mut self.selector, &mut values, &mut rare);
        let usual = values[Template::RESULT.index()];
        let Some(rare) = rare else { return usual };
        let class = Class::Vector(self.selector.size(usual));
        self.selector.listing.add(
            Kind::Mend(map.routine as usize),
            class,
            [a, b, rare, usual].map(Some),
        )
    }

    fn gather(&mut self, place: Place) -> Value {
        let index = self.read(Operand::Varying(place.index), DType::U32);
        self.verify(index);
        let len = self.selector.broadcast(Source::Length(place.slot), DType::U32);
        let within = self.selector.compare_integers(Binary::Lt, DType::U32, index, len);
        let (admitted, strays) = match place.mask {
            Some(mask) => {
                let mask = self.read(Operand::Varying(mask), DType::Bool);
                let admitted = self.selector.logic(Binary::And, within, mask);
                (admitted, self.selector.logic(Binary::Xor, admitted, mask))
            }
            None => (within, self.selector.not(within)),
        };
        self.fault(strays, place.site);
        let size = self.run.plan.dtype(place.slot).size();
        let operands = [Some(index), None, Some(self.selector.resized(admitted, size)), None];
        self.selector.listing.add(Kind::Gather(place.slot), Class::Vector(size), operands)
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
