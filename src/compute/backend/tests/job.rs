//! A kernel with its data: built, run on a device, and compared with the reference.

use super::{Subject, reference};
use crate::backend::{Device, Launch};
use crate::buffer::{Buffer, FaultReport};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::ir::storage::casts_directly;
use crate::ir::{
    Access, Address, Axis, Block, Case, Expr, Kernel, Local, LocalInfo, Loop, Slot, Stmt, Switch,
    Value, View,
};
use crate::op::{Binary, Combine};

#[derive(Default)]
pub struct Job {
    /// Its body is the block that is being built.
    pub kernel: Kernel,
    pub lanes: usize,
    pub axis: Option<Axis>,
    /// The bits of each slot's elements before the launch.
    pub buffers: Vec<Vec<u64>>,
    pub params: Vec<u64>,
}

#[derive(PartialEq)]
pub struct Outcome {
    pub buffers: Vec<Vec<u64>>,
    pub faults: u32,
}

impl Job {
    pub fn new(lanes: usize) -> Self {
        Self { lanes, ..Self::default() }
    }

    pub fn along(axis: Axis) -> Self {
        Self { axis: Some(axis), ..Self::new(axis.outer * axis.length * axis.inner) }
    }

    pub fn push(&mut self, statement: Stmt) {
        self.kernel.body.push(statement);
    }

    pub fn define(&mut self, dtype: DType, expr: Expr) -> Value {
        let value = self.kernel.add_value(dtype);
        self.push(Stmt::Let(value, expr));
        value
    }

    pub fn slot(&mut self, dtype: DType, access: Access, contents: Vec<u64>) -> Slot {
        self.buffers.push(contents);
        self.kernel.add_slot(dtype, access)
    }

    pub fn local(&mut self, dtype: DType, len: u32) -> Local {
        self.kernel.locals.push(LocalInfo { dtype, len });
        Local(self.kernel.locals.len() as u32 - 1)
    }

    pub fn lane(&mut self) -> Value {
        self.define(DType::U32, Expr::Lane)
    }

    pub fn constant(&mut self, value: impl Into<Scalar>) -> Value {
        let value = value.into();
        self.define(value.dtype, Expr::Constant(value))
    }

    pub fn param(&mut self, value: impl Into<Scalar>) -> Value {
        let Scalar { dtype, bits } = value.into();
        self.params.push(bits);
        let param = self.kernel.add_param(dtype);
        self.define(dtype, Expr::Param(param))
    }

    pub fn load(&mut self, dtype: DType, contents: Vec<u64>) -> Value {
        let slot = self.slot(dtype, Access::Read, contents);
        self.define(dtype, Expr::Load(slot))
    }

    /// `axes` are sizes and strides, and `padding` is starts and counts.
    pub fn layout(
        &mut self,
        offset: isize,
        axes: &[(usize, isize)],
        padding: Option<&[(usize, usize)]>,
    ) -> View {
        let params = self.kernel.add_param(DType::U32);
        self.params.push(u64::from(offset as u32));
        let bounds = padding.into_iter().flatten().map(|&(start, count)| (start, count as isize));
        for (first, second) in axes.iter().copied().chain(bounds) {
            self.params.extend([first as u64, u64::from(second as u32)]);
            self.kernel.params.extend([DType::U32; 2]);
        }
        View { params, rank: axes.len() as u8, padded: padding.is_some() }
    }

    pub fn load_view(&mut self, slot: Slot, view: View) -> Value {
        self.define(self.kernel.slots[slot.index()].dtype, Expr::LoadView { slot, view })
    }

    pub fn view(&mut self, slot: Slot, offset: usize, axes: &[(usize, isize)]) -> Value {
        let view = self.layout(offset as isize, axes, None);
        self.load_view(slot, view)
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.define(op.result(self.kernel.dtype(a)), Expr::Binary(op, a, b))
    }

    /// An operation whose second operand is a param.
    pub fn with(&mut self, op: Binary, a: Value, b: impl Into<Scalar>) -> Value {
        let b = self.param(b);
        self.binary(op, a, b)
    }

    pub fn cast(&mut self, value: Value, dtype: DType) -> Value {
        if !casts_directly(self.kernel.dtype(value), dtype) {
            let word = self.define(DType::I32, Expr::Cast(value));
            return self.define(dtype, Expr::Cast(word));
        }
        self.define(dtype, Expr::Cast(value))
    }

    pub fn store(&mut self, value: Value) -> Slot {
        let slot = self.slot(self.kernel.dtype(value), Access::Store, vec![0; self.lanes]);
        self.push(Stmt::Store { slot, value });
        slot
    }

    pub fn reduce(&mut self, combine: Combine, value: Value) -> Slot {
        let axis = self.axis.unwrap();
        self.kernel.reduction_layout = Some(axis.reduction_layout());
        let results = vec![0; axis.outer * axis.inner];
        let slot = self.slot(self.kernel.dtype(value), Access::Reduce(combine), results);
        self.push(Stmt::Reduce { slot, value });
        slot
    }

    pub fn scatter(&mut self, slot: Slot, index: Value, value: Value) {
        self.push(Stmt::Scatter { address: Address { slot, index, mask: None, site: 0 }, value });
    }

    pub fn block<R>(&mut self, build: impl FnOnce(&mut Self) -> R) -> (Block, R) {
        let outer = std::mem::take(&mut self.kernel.body);
        let result = build(self);
        (std::mem::replace(&mut self.kernel.body, outer), result)
    }

    pub fn values_like(&mut self, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.kernel.add_value(self.kernel.dtype(value))).collect()
    }

    pub fn repeat(
        &mut self,
        initial: &[Value],
        condition: impl FnOnce(&mut Self, &[Value]) -> Value,
        next: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let state = self.values_like(initial);
        let (head, condition) = self.block(|job| condition(job, &state));
        let (body, next) = self.block(|job| next(job, &state));
        let it =
            Loop { state: state.clone(), initial: initial.into(), head, condition, body, next };
        self.push(Stmt::Loop(Box::new(it)));
        state
    }

    /// A loop of `trips` trips, whose body is given the trip's number and the state.
    pub fn count(
        &mut self,
        trips: Value,
        initial: &[Value],
        next: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let initial = [&[self.constant(0u32)], initial].concat();
        let condition = |job: &mut Self, state: &[Value]| job.binary(Binary::Lt, state[0], trips);
        let state = self.repeat(&initial, condition, |job, state| {
            [vec![job.with(Binary::Add, state[0], 1u32)], next(job, state[0], &state[1..])].concat()
        });
        state[1..].into()
    }

    pub fn switch(&mut self, selector: Value, cases: Vec<(Block, Vec<Value>)>) -> Vec<Value> {
        let results = self.values_like(&cases[0].1);
        let cases = cases.into_iter().map(|(body, yields)| Case { body, yields }).collect();
        self.push(Stmt::Switch(Box::new(Switch { selector, cases, results: results.clone() })));
        results
    }

    pub fn upload(&self, device: &mut dyn Device) -> Vec<Buffer> {
        let slots = self.kernel.slots.iter().zip(&self.buffers);
        slots.map(|(slot, bits)| upload(device, slot.dtype, bits)).collect()
    }

    pub fn launch(&self, device: &mut dyn Device, buffers: &[Buffer]) -> Result<u32> {
        let program = device.compile(&self.kernel)?;
        let report = FaultReport::default();
        let launch = Launch {
            lanes: self.lanes,
            axis: self.kernel.reduction_layout.and(self.axis),
            buffers: &buffers.iter().collect::<Vec<_>>(),
            params: &self.params,
            report: Some(&report),
        };
        device.launch(&program, &launch)?;
        device.sync()?;
        Ok(report.faults().expect("a sync finishes the report"))
    }

    pub fn run(&self, device: &mut dyn Device) -> Outcome {
        let buffers = self.upload(device);
        let faults = self.launch(device, &buffers).unwrap();
        Outcome { buffers: buffers.iter().map(|it| download(device, it)).collect(), faults }
    }

    /// Every subject must give the reference's bits. One that is not exact is excused if the
    /// reference met anything that such a device may compute differently.
    pub fn check(&self, subjects: &mut [Subject], label: &str) {
        let expected = reference::evaluate(self);
        for subject in subjects.iter_mut().filter(|it| it.exact || !expected.needs_exactness) {
            let (name, actual) = (&subject.name, self.run(&mut *subject.device));
            assert_eq!(actual.faults, expected.outcome.faults, "{label} on {name}: faults");
            for (slot, (got, wanted)) in
                actual.buffers.iter().zip(&expected.outcome.buffers).enumerate()
            {
                let info = self.kernel.slots[slot];
                for (index, (&got, &wanted)) in got.iter().zip(wanted).enumerate() {
                    let of = |bits| Scalar { dtype: info.dtype, bits };
                    let wins = |writers: &reference::Writers| {
                        writers.iter().any(|&(_, bits)| same(of(got), of(bits)))
                    };
                    assert!(
                        same(of(got), of(wanted))
                            || expected.writers.get(&(slot, index)).is_some_and(wins),
                        "{label} on {name}: element {index} of slot {slot}, {info:?}, is {}, not {}",
                        of(got),
                        of(wanted),
                    );
                }
            }
        }
    }
}

/// The same bits, or both NaN.
pub fn same(a: Scalar, b: Scalar) -> bool {
    a == b || (a.to_f64().is_nan() && b.to_f64().is_nan())
}

pub fn bits_of(dtype: DType, values: impl IntoIterator<Item = f64>) -> Vec<u64> {
    values.into_iter().map(|value| Scalar::from_f64(dtype, value).bits).collect()
}

pub fn upload(device: &mut dyn Device, dtype: DType, bits: &[u64]) -> Buffer {
    let mut bytes = Vec::with_capacity(bits.len() * dtype.size());
    bits.iter().for_each(|bits| bytes.extend_from_slice(&bits.to_le_bytes()[..dtype.size()]));
    let buffer = device.allocate(dtype, bits.len()).unwrap();
    device.write(&buffer, &bytes).unwrap();
    buffer
}

/// A bool's byte is kept as it is, so that one that is neither 0 nor 1 shows.
pub fn download(device: &mut dyn Device, buffer: &Buffer) -> Vec<u64> {
    let mut bytes = vec![0xa5; buffer.len * buffer.dtype.size()];
    device.read(buffer, &mut bytes).unwrap();
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(buffer.dtype.size()).map(word).collect()
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Whole numbers within `±limit`, or 0 and up if the type is unsigned: floats add them exactly.
    pub fn whole_numbers(&mut self, dtype: DType, limit: usize, len: usize) -> Vec<u64> {
        bits_of(dtype, (0..len).map(|_| self.below(2 * limit + 1) as f64 - limit as f64))
    }

    /// Any bits for an integer, and moderate values with fractions for a float.
    pub fn values(&mut self, dtype: DType, len: usize) -> Vec<u64> {
        let mut value = || match dtype {
            DType::Bool => self.bits() & 1,
            _ if dtype.is_integer() => self.bits() >> (64 - 8 * dtype.size()),
            _ => Scalar::from_f64(dtype, self.bits() as i64 as f64 / 2e18).bits,
        };
        (0..len).map(|_| value()).collect()
    }
}
