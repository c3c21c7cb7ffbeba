//! Seeded random kernels that use all of the kernel form.

use super::job::{Job, Random};
use super::operations::{BINARY, ELEMENTARY, UNARY};
use super::reference::may_differ;
use super::subjects;
use crate::dtype::{DType, Scalar};
use crate::ir::storage::casts_directly;
use crate::ir::{Access, Address, Axis, Block, Expr, Local, Slot, Stmt, Value};
use crate::op::{Binary, Combine, Unary};

const SEEDS: u64 = 120;
const DEEPEST: usize = 3;
const SIZES: [usize; 12] = [1, 1, 1, 2, 3, 5, 15, 16, 17, 63, 65, 259];
const LOCAL_LEN: u32 = 5;

struct Generator {
    job: Job,
    random: Random,
    /// Whether to use operations whose last bits a device may change.
    any_operation: bool,
    visible: Vec<Value>,
    locals: Vec<Local>,
    targets: Vec<Slot>,
    depth: usize,
}

impl Generator {
    fn one_in(&mut self, count: usize) -> bool {
        self.random.below(count) == 0
    }

    fn dtype(&mut self) -> DType {
        let common = [DType::F32, DType::U32, DType::Bool];
        if self.one_in(2) { self.random.pick(&common) } else { self.random.pick(&DType::ALL) }
    }

    fn number_type(&mut self) -> DType {
        Some(self.dtype()).filter(|dtype| !dtype.is_storage()).unwrap_or(DType::F32)
    }

    /// Mostly a recent value, so that chains form, but any can live long.
    fn value(&mut self, dtype: DType) -> Value {
        let typed = self.visible.iter().filter(|&&value| self.job.kernel.dtype(value) == dtype);
        let typed: Vec<_> = typed.copied().collect();
        if typed.is_empty() || self.one_in(12) {
            return self.source(dtype);
        }
        let oldest = if self.one_in(2) { 0 } else { typed.len().saturating_sub(3) };
        self.random.pick(&typed[oldest..])
    }

    fn source(&mut self, dtype: DType) -> Value {
        let scalar = Scalar { dtype, bits: self.random.values(dtype, 1)[0] };
        let value = match self.random.below(7) {
            0 => self.job.param(scalar),
            1 => self.job.constant(scalar),
            2 => {
                let slot = self.job.slot(dtype, Access::Read, vec![scalar.bits]);
                self.job.define(dtype, Expr::LoadFirst(slot))
            }
            3 => self.view(dtype),
            4 => {
                let lane = self.job.lane();
                if dtype == DType::U32 { lane } else { self.job.cast(lane, dtype) }
            }
            _ => self.job.load(dtype, self.random.values(dtype, self.job.lanes)),
        };
        self.visible.push(value);
        value
    }

    fn view(&mut self, dtype: DType) -> Value {
        let Axis { outer, length, inner } = self.job.axis.unwrap();
        let strides = [0, 1, 1, -1, 3, inner as isize, -(length as isize)];
        let axes = [outer, length, inner].map(|size| (size, self.random.pick(&strides)));
        let reach =
            |sign: isize| axes.map(|(size, stride)| (size - 1) * (stride * sign).max(0) as usize);
        let (offset, ahead) = (reach(-1).iter().sum::<usize>(), reach(1).iter().sum::<usize>());
        let slot =
            self.job.slot(dtype, Access::Read, self.random.values(dtype, offset + ahead + 1));
        self.job.view(slot, offset, &axes)
    }

    /// A u32 below `end`, which may be the same in every lane without being a uniform.
    fn below(&mut self, end: u32) -> Value {
        let mut value = self.value(DType::U32);
        if self.one_in(4) {
            let zero = self.job.with(Binary::And, value, 0u32);
            value = self.job.with(Binary::Add, zero, self.random.bits() as u32);
        }
        self.job.with(Binary::Rem, value, end)
    }

    /// A value that floats join exactly, in any order.
    fn whole_number(&mut self, dtype: DType) -> Value {
        if !dtype.is_float() {
            return self.value(dtype);
        }
        let number = self.below(4);
        self.job.cast(number, dtype)
    }

    fn address(&mut self, slot: Slot) -> Address {
        let len = self.job.buffers[slot.index()].len() as u32;
        let index = match self.random.below(8) {
            0 => self.value(DType::U32),
            1 => self.below(len + 1),
            _ => self.below(len),
        };
        let mask = self.one_in(2).then(|| self.value(DType::Bool));
        Address { slot, index, mask, site: self.random.below(30) as u8 }
    }

    fn expr(&mut self) -> Option<(DType, Expr)> {
        let dtype = self.number_type();
        let (dtype, expr) = match self.random.below(12) {
            0 => {
                let op = Some(self.random.pick(&UNARY)).filter(|op| op.domain().contains(dtype))?;
                (dtype, Expr::Unary(op, self.value(dtype)))
            }
            1 => {
                let (dtype, mask) = (self.dtype(), self.value(DType::Bool));
                (dtype, Expr::Select(mask, self.value(dtype), self.value(dtype)))
            }
            2 => {
                let [from, to] = [self.dtype(), self.dtype()];
                (from != to && casts_directly(from, to))
                    .then(|| (to, Expr::Cast(self.value(from))))?
            }
            3 if dtype.is_float() => {
                (dtype, Expr::Fma(self.value(dtype), self.value(dtype), self.value(dtype)))
            }
            3 => (DType::U32, Expr::Bitcast(self.value(DType::I32))),
            4 => {
                let (dtype, len) = (self.dtype(), self.random.pick(&[0, 1, 7, 7, 300, 300]));
                let slot = self.job.slot(dtype, Access::Read, self.random.values(dtype, len));
                (dtype, Expr::Gather(self.address(slot)))
            }
            6 if dtype.is_float() => {
                let function = Unary::Elementary(self.random.pick(&ELEMENTARY));
                (dtype, Expr::Unary(function, self.value(dtype)))
            }
            5 if !self.locals.is_empty() => {
                let (local, index) = (self.random.pick(&self.locals), self.below(LOCAL_LEN));
                (self.job.kernel.locals[local.index()].dtype, Expr::LoadLocal { local, index })
            }
            _ => {
                let op =
                    Some(self.random.pick(&BINARY)).filter(|op| op.domain().contains(dtype))?;
                (op.result(dtype), Expr::Binary(op, self.value(dtype), self.value(dtype)))
            }
        };
        (self.any_operation || !may_differ(dtype, &expr)).then_some((dtype, expr))
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            match self.random.below(32) {
                0 | 1 if self.depth < DEEPEST => self.repeat(),
                2 | 3 if self.depth < DEEPEST => self.switch(),
                4 => self.scatter(),
                5 if !self.locals.is_empty() => {
                    let (local, index) = (self.random.pick(&self.locals), self.below(LOCAL_LEN));
                    let value = self.value(self.job.kernel.locals[local.index()].dtype);
                    self.job.push(Stmt::StoreLocal { local, index, value });
                }
                6 => {
                    let rare = self.below(self.job.lanes as u32 * 2);
                    let condition = self.job.with(Binary::Eq, rare, 1u32);
                    self.job.push(Stmt::Fault { condition, site: self.random.below(30) as u8 });
                }
                _ => {
                    let defined = self.expr().map(|(dtype, expr)| self.job.define(dtype, expr));
                    self.visible.extend(defined);
                }
            }
        }
    }

    fn scatter(&mut self) {
        if self.targets.is_empty() || self.one_in(2) {
            let (dtype, len) = (self.dtype(), self.random.pick(&[0, 1, 16, 5000]));
            let combine = match self.random.below(4) {
                0 => None,
                1 => Some(Combine::Min),
                // Sums in f16 soon round.
                2 | 3 if dtype.size() > 2 || dtype.is_integer() => Some(Combine::Add),
                _ => Some(Combine::Max),
            };
            let contents = self.random.whole_numbers(dtype, 2, len);
            self.targets.push(self.job.slot(dtype, Access::Scatter(combine), contents));
        }
        let slot = self.random.pick(&self.targets);
        let value = self.whole_number(self.job.kernel.slots[slot.index()].dtype);
        let address = self.address(slot);
        self.job.push(Stmt::Scatter { address, value });
    }

    fn block<R>(&mut self, last: impl FnOnce(&mut Self) -> R) -> (Block, R) {
        let outer = std::mem::take(&mut self.job.kernel.body);
        self.depth += 1;
        let count = self.random.below(10);
        self.statements(count);
        let result = last(self);
        self.depth -= 1;
        (std::mem::replace(&mut self.job.kernel.body, outer), result)
    }

    fn types(&mut self) -> Vec<DType> {
        (0..self.random.below(5)).map(|_| self.dtype()).collect()
    }

    fn values(&mut self, types: &[DType]) -> Vec<Value> {
        types.iter().map(|&dtype| self.value(dtype)).collect()
    }

    fn repeat(&mut self) {
        let (types, trips) = (self.types(), self.below(6));
        let initial = [vec![self.job.constant(0u32)], self.values(&types)].concat();
        let state = self.job.values_like(&initial);
        self.visible.extend(&state);
        let outside = self.visible.len();
        let (head, condition) = self.block(|it| {
            let condition = it.job.binary(Binary::Lt, state[0], trips);
            let also = it.one_in(4).then(|| it.value(DType::Bool));
            also.map_or(condition, |also| it.job.binary(Binary::And, condition, also))
        });
        let (body, next) = self.block(|it| {
            [vec![it.job.with(Binary::Add, state[0], 1u32)], it.values(&types)].concat()
        });
        self.visible.truncate(outside);
        let it = crate::ir::Loop { state, initial, head, condition, body, next };
        self.job.push(Stmt::Loop(Box::new(it)));
    }

    fn switch(&mut self) {
        let (selector, count) = match self.random.below(6) {
            count @ 1..=4 if self.one_in(2) => (self.below(count as u32), count),
            _ => (self.value(DType::Bool), 2),
        };
        let (types, outside) = (self.types(), self.visible.len());
        let case = |_| {
            let case = self.block(|it| it.values(&types));
            self.visible.truncate(outside);
            case
        };
        let cases = (0..count).map(case).collect();
        let results = self.job.switch(selector, cases);
        self.visible.extend(results);
    }

    fn kernel(mut self) -> Job {
        for _ in 0..self.random.below(3) {
            let dtype = self.dtype();
            let local = self.job.local(dtype, LOCAL_LEN);
            for index in 0..LOCAL_LEN {
                let (index, value) = (self.job.constant(index), self.value(dtype));
                self.job.push(Stmt::StoreLocal { local, index, value });
            }
            self.locals.push(local);
        }
        let count = self.random.pick(&[5, 30, 60]);
        self.statements(count);
        for value in self.visible.clone() {
            if self.one_in(2) {
                self.job.store(value);
            }
        }
        for _ in 0..self.random.below(3) {
            let dtype = self.number_type();
            let combine = match self.random.pick(&[Combine::Add, Combine::Min, Combine::Max]) {
                Combine::Add if dtype == DType::Bool => Combine::Max,
                combine => combine,
            };
            let value = self.whole_number(dtype);
            self.job.reduce(combine, value);
        }
        self.job
    }
}

#[test]
fn random_kernels() {
    let mut subjects = subjects();
    for seed in 0..std::env::var("TUFF_TEST_SEEDS").map_or(SEEDS, |count| count.parse().unwrap()) {
        let mut random = Random(seed);
        let mut sizes = std::iter::repeat_with(|| [(); 3].map(|()| random.pick(&SIZES)));
        let [outer, length, inner] = sizes.find(|it| it.iter().product::<usize>() < 5000).unwrap();
        let generator = Generator {
            job: Job::along(Axis { outer, length, inner }),
            random,
            any_operation: seed % 2 == 0,
            visible: Vec::new(),
            locals: Vec::new(),
            targets: Vec::new(),
            depth: 0,
        };
        generator.kernel().check(&mut subjects, &format!("seed {seed}"));
    }
}
