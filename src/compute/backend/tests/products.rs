//! Lane products against their definitions.

use super::job::{Job, Random, bits_of};
use super::subjects;
use crate::dtype::DType;
use crate::ir::{Access, Outer, Product, Slot, Stmt, Value};
use crate::op::{Binary, Combine};

/// Whole numbers, whose sums are exact in any order.
fn vector(job: &mut Job, random: &mut Random, dtype: DType, len: usize) -> Vec<Value> {
    (0..len).map(|_| job.load(dtype, random.whole_numbers(dtype, 3, job.lanes))).collect()
}

fn multiply(
    job: &mut Job,
    matrix: Slot,
    [transposed, chain]: [bool; 2],
    x: &[Value],
) -> Vec<Value> {
    let (dtype, count) = (job.kernel.dtype(x[0]), job.buffers[matrix.index()].len() / x.len());
    let results: Vec<Value> = (0..count).map(|_| job.kernel.add_value(dtype)).collect();
    let it = Product { matrix, transposed, chain, vector: x.into(), results: results.clone() };
    job.push(Stmt::Product(Box::new(it)));
    results
}

fn add_outer(job: &mut Job, target: Slot, column: &[Value], row: &[Value]) {
    job.push(Stmt::AddOuter(Box::new(Outer { target, column: column.into(), row: row.into() })));
}

fn target(job: &mut Job, dtype: DType, len: usize) -> Slot {
    job.slot(dtype, Access::Scatter(Some(Combine::Add)), bits_of(dtype, vec![0.5; len]))
}

#[test]
fn lane_products_of_every_shape() {
    let (mut subjects, mut random) = (subjects(), Random(30));
    let shapes = [(1, 1, 1), (3, 5, 2), (100, 2, 7), (1500, 16, 9), (20_000, 6, 4), (40, 70, 61)];
    for (lanes, rows, columns) in shapes {
        for dtype in [DType::F32, DType::F64] {
            let mut job = Job::new(lanes);
            let weights = random.whole_numbers(dtype, 3, rows * columns);
            let matrix = job.slot(dtype, Access::Read, weights);
            let x = vector(&mut job, &mut random, dtype, rows);
            let y = multiply(&mut job, matrix, [false, false], &x);
            let back = multiply(&mut job, matrix, [true, true], &y);
            let sums = target(&mut job, dtype, rows * columns);
            add_outer(&mut job, sums, &x, &y);
            y.into_iter().chain(back).for_each(|value| _ = job.store(value));
            job.check(&mut subjects, &format!("{lanes} lanes of {rows} × {columns} in {dtype}"));
        }
    }
}

#[test]
fn only_the_lanes_in_a_loop_or_a_case_add_their_outer_products() {
    let (mut job, mut random, dtype) = (Job::new(700), Random(31), DType::F32);
    let matrix = job.slot(dtype, Access::Read, random.whole_numbers(dtype, 1, 9));
    let (sums, first) = (target(&mut job, dtype, 12), vector(&mut job, &mut random, dtype, 3));
    let (lane, one) = (job.lane(), job.param(1_f32));
    let trips = job.with(Binary::Rem, lane, 5_u32);
    let last = job.count(trips, &first, |job, trip, x| {
        let next = multiply(job, matrix, [false, false], x);
        let place = job.binary(Binary::Add, trip, lane);
        let case = job.with(Binary::Rem, place, 2_u32);
        let adds = |job: &mut Job| {
            add_outer(job, sums, &[x, &[one]].concat(), &first);
            multiply(job, matrix, [true, false], x)
        };
        let cases = vec![job.block(|_| next), job.block(adds)];
        job.switch(case, cases)
    });
    last.into_iter().for_each(|value| _ = job.store(value));
    job.check(&mut subjects(), "a loop");
}

#[test]
fn chained_lane_products_take_zero_times_infinity_as_zero() {
    let (infinity, dtype) = (f64::INFINITY, DType::F32);
    let mut job = Job::new(3);
    let matrix = job.slot(dtype, Access::Read, bits_of(dtype, [infinity, 0.0, 2.0, 0.0]));
    let [a, b, c] = [[0.0, 1.0, 0.0], [1.0, 2.0, f64::NAN], [infinity, 3.0, f64::NAN]]
        .map(|lanes| job.load(dtype, bits_of(dtype, lanes)));
    for chain in [false, true] {
        let results = multiply(&mut job, matrix, [false, chain], &[a, b]);
        results.into_iter().for_each(|value| _ = job.store(value));
    }
    let sums = target(&mut job, dtype, 4);
    add_outer(&mut job, sums, &[a, b], &[c, a]);
    job.check(&mut subjects(), "zeros and infinities");
}
