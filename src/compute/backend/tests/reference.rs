//! What a kernel means: one lane after another, through the constant folder.

use std::collections::HashMap;

use super::job::{Job, Outcome};
use crate::dtype::{DType, Scalar};
use crate::ir::rays::{NO_FACE, RECORD, Ray, SPARE, WIDTH};
use crate::ir::{Access, Address, Expr, Intersect, Product, Slot, Stmt, Value, View};
use crate::math::fold;
use crate::op::{Binary, Combine, Unary};

/// The lanes that overwrote a cell, each with the last bits that it wrote.
pub type Writers = Vec<(usize, u64)>;

pub struct Expected {
    /// Reductions and scatters are joined in the lanes' order.
    pub outcome: Outcome,
    /// By slot and index.
    pub writers: HashMap<(usize, usize), Writers>,
    /// Whether it met a subnormal, or an operation whose last bits a device may change.
    pub needs_exactness: bool,
}

struct Evaluator<'a> {
    job: &'a Job,
    lane: usize,
    values: Vec<u64>,
    locals: Vec<Vec<Option<u64>>>,
    expected: Expected,
}

pub fn evaluate(job: &Job) -> Expected {
    let mut buffers = job.buffers.clone();
    for (slot, buffer) in job.kernel.slots.iter().zip(&mut buffers) {
        if let Access::Reduce(combine) = slot.access {
            buffer.fill(combine.identity(slot.dtype).bits);
        }
    }
    let outcome = Outcome { buffers, faults: 0 };
    let expected = Expected { outcome, writers: HashMap::new(), needs_exactness: false };
    let values = vec![0; job.kernel.values.len()];
    let mut evaluator = Evaluator { job, lane: 0, values, locals: Vec::new(), expected };
    for lane in 0..job.lanes {
        evaluator.lane = lane;
        evaluator.locals = job.kernel.locals.iter().map(|it| vec![None; it.len as usize]).collect();
        evaluator.block(&job.kernel.body);
    }
    evaluator.expected
}

pub fn is_subnormal(value: Scalar) -> bool {
    let smallest_normal = match value.dtype {
        DType::F16 => half::f16::MIN_POSITIVE.to_f64(),
        DType::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    value.to_f64() != 0.0 && value.to_f64().abs() < smallest_normal
}

pub fn may_differ(dtype: DType, expr: &Expr) -> bool {
    dtype.is_float()
        && matches!(
            expr,
            Expr::Fma(..)
                | Expr::Unary(Unary::Sqrt | Unary::Elementary(_), _)
                | Expr::Binary(Binary::Div | Binary::Elementary(_), ..)
        )
}

/// Joins as a reduction, a scan or a scatter does.
pub fn join(combine: Combine, dtype: DType, a: u64, b: u64) -> u64 {
    let [a, b] = [a, b].map(|bits| Scalar { dtype, bits });
    fold::binary(combine.binary(dtype), a, b).bits
}

impl Evaluator<'_> {
    fn get(&self, value: Value) -> Scalar {
        Scalar { dtype: self.job.kernel.dtype(value), bits: self.values[value.index()] }
    }

    fn index(&self, value: Value) -> usize {
        self.values[value.index()] as usize
    }

    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let bits: Vec<_> = sources.iter().map(|source| self.values[source.index()]).collect();
        targets.iter().zip(bits).for_each(|(target, bits)| self.values[target.index()] = bits);
    }

    fn admit(&mut self, address: Address) -> Option<usize> {
        let active = address.mask.is_none_or(|mask| self.index(mask) != 0);
        let in_range = self.index(address.index) < self.job.buffers[address.slot.index()].len();
        self.expected.outcome.faults |= u32::from(active && !in_range) << address.site;
        (active && in_range).then(|| self.index(address.index))
    }

    /// The lane's index, and whether it is inside.
    fn locate(&self, view: View) -> (usize, bool) {
        let (words, rank) = (&self.job.params[view.params.index()..], usize::from(view.rank));
        let (mut index, mut inside, mut rest) = (words[0], true, self.lane as u64);
        for axis in (0..rank).rev() {
            let (size, stride) = (words[1 + 2 * axis], words[2 + 2 * axis]);
            index = index.wrapping_add(rest % size * stride);
            if view.padded {
                let (start, count) = (words[1 + 2 * (rank + axis)], words[2 + 2 * (rank + axis)]);
                inside &= (start..start + count).contains(&(rest % size));
            }
            rest /= size;
        }
        (index as u32 as usize, inside)
    }

    fn write(&mut self, slot: Slot, index: usize, value: Value) {
        let Scalar { dtype, bits } = self.get(value);
        let cell = &mut self.expected.outcome.buffers[slot.index()][index];
        match self.job.kernel.slots[slot.index()].access {
            Access::Read => panic!("{slot:?} is only for reading"),
            Access::Store | Access::StoreView => *cell = bits,
            Access::Reduce(combine) | Access::Scatter(Some(combine)) => {
                *cell = join(combine, dtype, *cell, bits);
            }
            Access::Scatter(None) => {
                *cell = bits;
                let writers = self.expected.writers.entry((slot.index(), index)).or_default();
                writers.pop_if(|(lane, _)| *lane == self.lane);
                writers.push((self.lane, bits));
            }
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        for statement in block {
            match *statement {
                Stmt::Let(value, ref expr) => {
                    let dtype = self.job.kernel.dtype(value);
                    self.values[value.index()] = self.expr(dtype, expr);
                    self.expected.needs_exactness |=
                        may_differ(dtype, expr) || is_subnormal(self.get(value));
                }
                Stmt::Store { slot, value } => self.write(slot, self.lane, value),
                Stmt::StoreView { slot, view, value } => {
                    self.write(slot, self.locate(view).0, value);
                }
                Stmt::Scatter { address, value } => {
                    if let Some(index) = self.admit(address) {
                        self.write(address.slot, index, value);
                    }
                }
                Stmt::Reduce { slot, value } => {
                    let axis = self.job.axis.unwrap();
                    let slab = self.lane / (axis.length * axis.inner);
                    self.write(slot, slab * axis.inner + self.lane % axis.inner, value);
                }
                Stmt::StoreLocal { local, index, value } => {
                    let index = self.index(index);
                    self.locals[local.index()][index] = Some(self.values[value.index()]);
                }
                Stmt::Fault { condition, site } => {
                    self.expected.outcome.faults |= (self.index(condition) as u32) << site;
                }
                Stmt::Product(ref it) => self.product(it),
                Stmt::AddOuter(ref it) => {
                    let pairs = it.column.iter().flat_map(|a| it.row.iter().map(move |b| (a, b)));
                    for (index, (&a, &b)) in pairs.enumerate() {
                        let term = fold::binary(Binary::Chain, self.get(a), self.get(b));
                        let cell = &mut self.expected.outcome.buffers[it.target.index()][index];
                        *cell = join(Combine::Add, term.dtype, *cell, term.bits);
                    }
                }
                Stmt::Loop(ref it) => {
                    self.assign(&it.state, &it.initial);
                    loop {
                        self.block(&it.head);
                        if self.index(it.condition) == 0 {
                            break;
                        }
                        self.block(&it.body);
                        self.assign(&it.state, &it.next);
                    }
                }
                Stmt::Switch(ref it) => {
                    let case = &it.cases[self.index(it.selector)];
                    self.block(&case.body);
                    self.assign(&it.results, &case.yields);
                }
            }
        }
    }

    /// A device may round each term, so only whole numbers give these bits on every one.
    fn product(&mut self, it: &Product) {
        let (depth, count) = (it.vector.len(), it.results.len());
        let (dtype, matrix) = (self.get(it.vector[0]).dtype, &self.job.buffers[it.matrix.index()]);
        for (j, result) in it.results.iter().enumerate() {
            let factors = it.vector.iter().enumerate().map(|(i, &x)| {
                let bits = matrix[if it.transposed { j * depth + i } else { i * count + j }];
                (self.get(x), Scalar { dtype, bits })
            });
            let zero = Scalar::zero(dtype);
            let mut sum = factors.clone().fold(zero, |sum, (x, m)| fold::fma(x, m, sum));
            if it.chain && sum.to_f64().is_nan() {
                let terms = factors.map(|(x, m)| fold::binary(Binary::Chain, x, m));
                sum = terms.fold(zero, |sum, term| fold::binary(Binary::Add, sum, term));
            }
            self.values[result.index()] = sum.bits;
        }
    }

    /// Tests each triangle of each leaf, and looks at no box.
    fn intersect(&self, it: &Intersect) -> u32 {
        let float = |bits: u64| f32::from_bits(bits as u32);
        let ray = Ray::from_list(it.ray.list().map(|part| float(self.get(part).bits)));
        let (axis, mut best) = (self.index(it.axis), (f32::INFINITY, NO_FACE));
        let records = self.job.buffers[it.tree.index()].chunks_exact(RECORD);
        for leaf in records.filter(|record| axis < 3 && record[RECORD - 1] != SPARE.into()) {
            for place in 0..WIDTH {
                let coordinate = |row| float(leaf[row * WIDTH + place]);
                let corner = |row| [1, 2, 3].map(|turn| coordinate(row + (axis + turn) % 3));
                let (t, is_hit) = ray.hit([1, 4, 7].map(corner));
                if is_hit && (t, leaf[place] as u32) < best {
                    best = (t, leaf[place] as u32);
                }
            }
        }
        best.1
    }

    fn expr(&mut self, dtype: DType, expr: &Expr) -> u64 {
        let Job { buffers, params, .. } = self.job;
        match *expr {
            Expr::Lane => self.lane as u64,
            Expr::Constant(scalar) => scalar.bits,
            Expr::Param(param) => params[param.index()],
            Expr::Load(slot) => buffers[slot.index()][self.lane],
            Expr::LoadFirst(slot) => buffers[slot.index()][0],
            Expr::LoadView { slot, view } => match self.locate(view) {
                (index, true) => buffers[slot.index()][index],
                (_, false) => 0,
            },
            Expr::ViewIndex(view) => self.locate(view).0 as u64,
            Expr::InView(view) => self.locate(view).1.into(),
            Expr::Gather(address) => {
                self.admit(address).map_or(0, |index| buffers[address.slot.index()][index])
            }
            Expr::LoadLocal { local, index } => {
                self.locals[local.index()][self.index(index)].expect("the cell has been written")
            }
            Expr::Intersect(ref it) => self.intersect(it).into(),
            Expr::Unary(op, a) => fold::unary(op, self.get(a)).bits,
            Expr::Binary(op, a, b) => fold::binary(op, self.get(a), self.get(b)).bits,
            Expr::Fma(a, b, c) => fold::fma(self.get(a), self.get(b), self.get(c)).bits,
            Expr::Select(mask, a, b) => self.get(if self.index(mask) != 0 { a } else { b }).bits,
            Expr::Cast(a) => fold::cast(self.get(a), dtype).bits,
            Expr::Bitcast(a) => self.get(a).bits,
        }
    }
}
