//! The CPU's quicker ways to a result, on the data that choose each way and that just miss it.

use super::job::{Job, Random, bits_of, same};
use super::operations::{BINARY, ELEMENTARY, UNARY, combinations, edges};
use super::{Subject, cpus};
use crate::backend::Options;
use crate::dtype::{DType, Scalar};
use crate::ir::storage::casts_directly;
use crate::ir::{Access, Address, Expr, Value};
use crate::math::fold;
use crate::op::{Binary, Combine, Elementary2, Unary};

fn generated() -> Vec<Subject> {
    let mut subjects = cpus(&Options::default());
    subjects.retain(|subject| subject.name.contains("generated"));
    subjects
}

/// The job's last slot must hold `expected` of each lane. It is much quicker than the reference.
fn expect(job: &Job, subjects: &mut [Subject], label: &str, expected: impl Fn(usize) -> Scalar) {
    let expected: Vec<Scalar> = (0..job.lanes).map(expected).collect();
    for Subject { name, device, .. } in subjects {
        let results = job.run(&mut **device).buffers.pop().unwrap();
        for (lane, (bits, &wanted)) in results.into_iter().zip(&expected).enumerate() {
            let got = Scalar { bits, ..wanted };
            assert!(same(got, wanted), "{label} on {name}: lane {lane} is {got}, not {wanted}");
        }
    }
}

/// Every significand under both parities of the exponent, and then a sample of all floats.
#[test]
fn square_roots_are_correctly_rounded() {
    let (mut subjects, lanes) = (generated(), 1 << 20);
    let significands = (0..16).map(|part| (1f32.to_bits() + part * lanes, 1));
    for (first, step) in significands.chain([(0, 4099), (0, 1 << 12)]) {
        let mut job = Job::new(lanes as usize);
        let lane = job.lane();
        let offset = job.with(Binary::Mul, lane, step);
        let bits = job.with(Binary::Add, offset, first);
        let x = job.define(DType::F32, Expr::Bitcast(bits));
        let root = job.define(DType::F32, Expr::Unary(Unary::Sqrt, x));
        job.store(root);
        let x = |lane: usize| f32::from_bits(first + (lane as u32).wrapping_mul(step));
        expect(&job, &mut subjects, &format!("from {first:#x}"), |lane| x(lane).sqrt().into());
    }
}

/// Any bits, and numbers of every size at which a function does more than overflow.
fn arguments(dtype: DType, random: &mut Random, count: usize) -> Vec<u64> {
    let mut argument = |lane: usize| match lane % 4 {
        0 => random.bits() >> (64 - 8 * dtype.size()),
        _ => {
            let size = 2f64.powi(random.below(30) as i32 - 6 - 63);
            Scalar::from_f64(dtype, random.bits() as i64 as f64 * size).bits
        }
    };
    (0..count).map(&mut argument).collect()
}

#[test]
fn inlined_functions_have_the_folders_bits() {
    let (mut subjects, mut random, lanes) = (generated(), Random(4), 1 << 15);
    for dtype in [DType::F32, DType::F64] {
        let [x, y] = [(); 2].map(|()| arguments(dtype, &mut random, lanes));
        let mut check = |expr: &dyn Fn(Value, Value) -> Expr, of: &dyn Fn(Scalar, Scalar) -> _| {
            let mut job = Job::new(lanes);
            let expr = expr(job.load(dtype, x.clone()), job.load(dtype, y.clone()));
            let (label, result) = (format!("{expr:?}"), job.define(dtype, expr));
            job.store(result);
            let scalar = |bits| Scalar { dtype, bits };
            expect(&job, &mut subjects, &label, |lane| of(scalar(x[lane]), scalar(y[lane])));
        };
        for op in ELEMENTARY.map(Unary::Elementary) {
            check(&|x, _| Expr::Unary(op, x), &|x, _| fold::unary(op, x));
        }
        for op in [Elementary2::Pow, Elementary2::Hypot].map(Binary::Elementary) {
            check(&|x, y| Expr::Binary(op, x, y), &|x, y| fold::binary(op, x, y));
        }
    }
}

#[test]
fn a_few_wide_operations_among_narrow_ones() {
    let mut subjects = generated();
    let mut check = |from: DType, to: DType, expr: &dyn Fn(Value, Value, Value) -> Expr| {
        let (mut job, [a, b]) = combinations([
            (from, edges(from)),
            (from, edges(from).into_iter().step_by(9).collect()),
        ]);
        let lane = job.lane();
        let mixed = (0..8).fold(lane, |mixed, _| job.with(Binary::Mul, mixed, 0x9e37_79b9u32));
        let mask = job.with(Binary::Lt, mixed, 1u32 << 31);
        let expr = expr(a, b, mask);
        let (label, result) = (format!("{expr:?} of {from}"), job.define(to, expr));
        job.store(result);
        job.check(&mut subjects, &label);
    };
    for wide in [DType::I64, DType::U64, DType::F64] {
        for op in UNARY.into_iter().filter(|op| op.domain().contains(wide)) {
            check(wide, wide, &|a, _, _| Expr::Unary(op, a));
        }
        for op in BINARY.into_iter().filter(|op| op.domain().contains(wide)) {
            check(wide, op.result(wide), &|a, b, _| Expr::Binary(op, a, b));
        }
        check(wide, wide, &|a, b, mask| Expr::Select(mask, a, b));
        for other in
            DType::ALL.into_iter().filter(|&other| other != wide && casts_directly(wide, other))
        {
            check(wide, other, &|a, _, _| Expr::Cast(a));
            check(other, wide, &|a, _, _| Expr::Cast(a));
        }
    }
}

#[test]
fn gathers_from_near_and_far_in_tables_of_every_length() {
    let (mut subjects, mut random, lanes) = (generated(), Random(5), 300);
    for len in [0, 1, 15, 31, 32, 33, 47, 200] {
        for (pattern, spread) in [1, 2, 3, 5].into_iter().flat_map(|it| [(it, 1), (it, 34)]) {
            let mut job = Job::new(lanes);
            let slot = job.slot(DType::U32, Access::Read, random.values(DType::U32, len));
            // With a spread, some are out of range.
            let end = len + usize::from(spread > 1 || len == 0);
            let mut index = |lane| ((lane * pattern / 2 + random.below(spread)) % end) as u64;
            let index = job.load(DType::U32, (0..lanes).map(&mut index).collect());
            let mask = job.load(DType::Bool, random.values(DType::Bool, lanes));
            for (site, mask) in [(1, None), (2, Some(mask))] {
                let gathered = Expr::Gather(Address { slot, index, mask, site });
                let gathered = job.define(DType::U32, gathered);
                job.store(gathered);
            }
            job.check(&mut subjects, &format!("{len} elements, pattern {pattern}, {spread}"));
        }
    }
}

/// Threads take turns in a large target until, in the second job, some lanes stray far.
#[test]
fn scatters_into_neighbouring_cells_lose_no_update() {
    let (mut subjects, lanes) = (cpus(&Options::default()), 100_000);
    for strays_from in [lanes, lanes / 2] {
        let mut job = Job::new(lanes);
        let slot = job.slot(DType::F32, Access::Scatter(Some(Combine::Add)), vec![0; lanes + 2]);
        let value = job.load(DType::F32, bits_of(DType::F32, (0..lanes).map(|it| (it % 7) as f64)));
        let places: [&dyn Fn(usize) -> usize; 3] =
            [&|lane| lane + 2, &|lane| lane % 3000, &|lane| {
                if lane < strays_from { lane / 3 } else { lane * 7919 % lanes }
            }];
        // In the second job, the last of these leave the target.
        for (stride, offset) in [(1u32, 1u32), (0, 5), (1, if strays_from < lanes { 9 } else { 2 })]
        {
            let lane = job.lane();
            let spaced = job.with(Binary::Mul, lane, stride);
            let index = job.with(Binary::Add, spaced, offset);
            job.scatter(slot, index, value);
        }
        for place in places {
            let index = job.load(DType::U32, (0..lanes).map(|lane| place(lane) as u64).collect());
            job.scatter(slot, index, value);
        }
        job.check(&mut subjects, &format!("strays from {strays_from}"));
    }
}
