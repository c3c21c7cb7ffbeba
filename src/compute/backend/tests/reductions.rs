//! Reductions and scatters, at sizes that take every path.

use super::job::{Job, Random, bits_of};
use super::subjects;
use crate::dtype::{DType, Scalar};
use crate::ir::{Access, Axis};
use crate::math::order::SHORT_AXIS;
use crate::op::{Binary, Combine};

pub const AXES: [[usize; 3]; 14] = [
    [1, 1, 1],
    [1, 1023, 1],
    [1, 70_001, 1],
    [700, 3, 1],
    [33, 81, 1],
    [3, 2050, 1],
    [5, 1, 7],
    [1, 9000, 3],
    [2, 700, 15],
    [90, 4, 3],
    [1, 600, 64],
    [2, 131, 130],
    [1, 3, 2500],
    [1, 130, 1025],
];

#[test]
fn reductions_along_every_kind_of_axis() {
    let (mut subjects, mut random) = (subjects(), Random(4));
    for [outer, length, inner] in AXES {
        let mut job = Job::along(Axis { outer, length, inner });
        let loaded = job.load(DType::F32, random.whole_numbers(DType::F32, 50, job.lanes));
        let [wide, long] = [DType::F64, DType::I64].map(|dtype| job.cast(loaded, dtype));
        let (odd, rare) = (job.with(Binary::Or, long, 1i64), job.with(Binary::Eq, wide, 7.0f64));
        job.reduce(Combine::Add, loaded);
        job.reduce(Combine::Min, wide);
        job.reduce(Combine::Mul, odd);
        job.reduce(Combine::Max, rare);
        job.store(long);
        job.check(&mut subjects, &format!("{:?}", job.axis));
    }
}

#[test]
fn rows_of_many_lengths() {
    let (mut subjects, mut random) = (super::cpus(&Default::default()), Random(3));
    for length in (17..150).step_by(7).chain([32, 64, 128, 255, 256, 300, 1000, 1041]) {
        let mut job = Job::along(Axis { outer: 2 + 1200 / length, length, inner: 1 });
        for dtype in [DType::F32, DType::I64] {
            let value = job.load(dtype, random.whole_numbers(dtype, 5000, job.lanes));
            job.reduce(Combine::Add, value);
            job.reduce(Combine::Max, value);
        }
        job.check(&mut subjects, &format!("rows of {length}"));
    }
}

#[test]
fn reductions_of_every_type() {
    let (mut subjects, mut random) = (subjects(), Random(5));
    for dtype in DType::ALL.into_iter().filter(|dtype| !dtype.is_storage()) {
        let mut job = Job::along(Axis { outer: 4, length: 83, inner: 1 });
        let mut values =
            bits_of(dtype, (0..job.lanes).map(|_| random.pick(&[1.0, -1.0, 2.0, 1.0])));
        values[100] = Scalar::from_f64(dtype, f64::NAN).bits;
        values[248] = Scalar::from_f64(dtype, f64::NEG_INFINITY).bits;
        let value = job.load(dtype, values);
        let combines = [Combine::Min, Combine::Max, Combine::Add, Combine::Mul];
        for &combine in &combines[..if dtype == DType::Bool { 2 } else { 4 }] {
            job.reduce(combine, value);
        }
        job.check(&mut subjects, &format!("{dtype}"));
    }
}

#[test]
fn short_reductions_join_from_left_to_right() {
    let (mut subjects, mut random) = (subjects(), Random(7));
    subjects.retain(|subject| subject.exact);
    for length in 1..=SHORT_AXIS {
        for [outer, inner] in [[1, 1], [301, 1], [1, 3], [45, 2], [2, 100], [1, 1100]] {
            let mut job = Job::along(Axis { outer, length, inner });
            for dtype in [DType::F32, DType::F64] {
                let value = job.load(dtype, random.values(dtype, job.lanes));
                let zeros = bits_of(dtype, (0..job.lanes).map(|_| random.pick(&[0.0, -0.0])));
                let zero = job.load(dtype, zeros);
                job.reduce(Combine::Add, value);
                job.reduce(Combine::Mul, value);
                for combine in [Combine::Add, Combine::Min, Combine::Max] {
                    job.reduce(combine, zero);
                }
            }
            job.check(&mut subjects, &format!("{:?}", job.axis));
        }
    }
}

#[test]
fn a_sum_does_not_stall() {
    for mut subject in subjects() {
        for inner in [1, 2] {
            let mut job = Job::along(Axis { outer: 1, length: 1 << 25, inner });
            let one = job.param(1f32);
            job.reduce(Combine::Add, one);
            let sums = job.run(&mut *subject.device).buffers.remove(0);
            assert_eq!(sums, bits_of(DType::F32, vec![33_554_432.0; inner]), "{}", subject.name);
        }
    }
}

#[test]
fn scatters_from_many_lanes() {
    let (mut subjects, mut random) = (subjects(), Random(6));
    let lanes = 40_000;
    for (len, spread) in [(1, 1), (16, 16), (5000, 5000), (400_000, 3000)] {
        let mut job = Job::new(lanes);
        let indices = (0..lanes).map(|_| (random.below(spread) * (len / spread)) as u64);
        let index = job.load(DType::U32, indices.collect());
        for (dtype, combine) in [
            (DType::F32, Some(Combine::Add)),
            (DType::F64, Some(Combine::Min)),
            (DType::F16, Some(Combine::Max)),
            (DType::I64, Some(Combine::Add)),
            (DType::U64, None),
            (DType::U8, Some(Combine::Add)),
            (DType::I16, Some(Combine::Min)),
        ] {
            let slot = job.slot(dtype, Access::Scatter(combine), bits_of(dtype, vec![2.0; len]));
            let value = job.load(dtype, random.whole_numbers(dtype, 100, lanes));
            job.scatter(slot, index, value);
        }
        job.check(&mut subjects, &format!("{len} cells"));
    }
}

#[test]
fn a_scatter_leaves_other_cells_their_bits() {
    let mut subjects = subjects();
    for len in [4, 3000] {
        let mut job = Job::new(100_000);
        let zeros = bits_of(DType::F32, vec![-0.0; len]);
        let slot = job.slot(DType::F32, Access::Scatter(Some(Combine::Add)), zeros);
        let (lane, one) = (job.lane(), job.param(1f32));
        let index = job.with(Binary::And, lane, 1u32);
        job.scatter(slot, index, one);
        job.check(&mut subjects, &format!("{len} cells"));
    }
}
