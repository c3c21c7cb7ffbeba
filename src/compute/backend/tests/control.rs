//! Loops and switches in the forms that random kernels seldom take.

use std::sync::atomic::Ordering;

use super::job::{Job, Random, bits_of};
use super::operations::combinations;
use super::{subjects, subjects_with};
use crate::backend::Options;
use crate::buffer::FaultReport;
use crate::dtype::{DType, Scalar};
use crate::ir::{Access, Address, Expr, Stmt, Value};
use crate::op::{Binary, Elementary, Elementary2, Unary};

#[test]
fn state_is_assigned_all_at_once() {
    let mut job = Job::new(1000);
    let lane = job.lane();
    let trips = job.with(Binary::Rem, lane, 7u32);
    let initial = [0, 1, 2].map(|seed| job.load(DType::F32, Random(seed).values(DType::F32, 1000)));
    for value in job.count(trips, &initial, |_, _, state| vec![state[1], state[2], state[0]]) {
        job.store(value);
    }
    job.check(&mut subjects(), "a rotation");
}

/// More state than there are registers, permuted and changed round a call and a switch.
#[test]
fn wide_state_is_shuffled() {
    let (mut subjects, mut random) = (subjects(), Random(21));
    for round in 0..20 {
        let mut job = Job::new(5);
        let lane = job.lane();
        let types = (0..2 + 3 * round).map(|index| [DType::F32, DType::U32][index % 2]);
        let initial: Vec<_> =
            types.map(|it| job.load(it, random.whole_numbers(it, 9, 5))).collect();
        let mut shuffle = |job: &mut Job, values: &[Value]| -> Vec<Value> {
            let pairs = values.len() / 2;
            let mut shuffled = values.to_vec();
            for at in 0..values.len() {
                shuffled.swap(at, 2 * random.below(pairs) + at % 2);
            }
            for (at, value) in shuffled.iter_mut().enumerate() {
                if random.below(3) == 0 {
                    *value = job.binary(Binary::Add, *value, values[at]);
                }
            }
            shuffled
        };
        let end = job.count(lane, &initial, |job, trip, state| {
            let mut state = shuffle(job, state);
            if round % 2 == 1 {
                let tanh = Unary::Elementary(Elementary::Tanh);
                state[0] = job.define(DType::F32, Expr::Unary(tanh, state[0]));
            }
            if round % 3 == 2 {
                let cases = (0..4).map(|_| job.block(|job| shuffle(job, &state))).collect();
                state = job.switch(trip, cases);
            }
            state
        });
        end.into_iter().for_each(|value| _ = job.store(value));
        job.check(&mut subjects, &format!("round {round}"));
    }
}

/// The shape of a derivative past a root: a mask chooses whether 0 × ∞ is 0 or NaN.
#[test]
fn a_loop_chooses_between_a_chained_and_a_plain_product() {
    let mut subjects = subjects();
    for dtype in [DType::F32, DType::F64] {
        let factors = || (dtype, bits_of(dtype, [0.0, -0.0, 1.5, -3.0, f64::INFINITY, f64::NAN]));
        let (mut job, [a, b, c, mask]) =
            combinations([factors(), factors(), factors(), (DType::Bool, vec![0, 1])]);
        let trips = job.param(2u32);
        let end = job.count(trips, &[a, a, mask], |job, _, state| {
            let product = |job: &mut Job, mask, x, y| {
                let [plain, chained] = [Binary::Mul, Binary::Chain].map(|op| job.binary(op, x, y));
                job.define(dtype, Expr::Select(mask, plain, chained))
            };
            let first = product(job, state[2], state[0], b);
            let other = job.define(DType::Bool, Expr::Unary(Unary::Not, state[2]));
            let negated = job.define(dtype, Expr::Unary(Unary::Neg, first));
            let second = product(job, other, negated, c);
            // Its NaN reaches no later product, and no result as a NaN.
            let hidden = product(job, other, state[1], c);
            let is_small = job.binary(Binary::Le, hidden, b);
            vec![second, job.define(dtype, Expr::Select(is_small, a, c)), other]
        });
        end.into_iter().for_each(|value| _ = job.store(value));
        job.check(&mut subjects, &format!("{dtype}"));
    }
}

/// The shape of an unrolled array program: each operation for every element, and then the next.
#[test]
fn a_loop_calls_one_function_for_many_values() {
    let (mut subjects, mut random) = (subjects(), Random(22));
    for (dtype, count) in [(DType::F32, 4), (DType::F64, 5), (DType::F32, 33), (DType::F64, 300)] {
        let mut job = Job::new(2);
        let initial: Vec<_> =
            (0..count).map(|_| job.load(dtype, random.values(dtype, 2))).collect();
        let trips = job.param(3u32);
        let end = job.count(trips, &initial, |job, _, state| {
            let mut each = |expr: &dyn Fn(usize, usize) -> Expr| -> Vec<Value> {
                (0..count).map(|at| job.define(dtype, expr(at, (at + 1) % count))).collect()
            };
            let sin = |value| Expr::Unary(Unary::Elementary(Elementary::Sin), value);
            let once = each(&|at, _| sin(state[at]));
            let twice = each(&|_, next| sin(once[next]));
            let atan2 = Binary::Elementary(Elementary2::Atan2);
            let angles = each(&|at, next| Expr::Binary(atan2, twice[at], state[next]));
            each(&|at, next| Expr::Binary(Binary::Add, angles[next], once[at]))
        });
        end.into_iter().for_each(|value| _ = job.store(value));
        job.check(&mut subjects, &format!("{count} of {dtype}"));
    }
}

/// The shape of reverse mode: checkpoints are written going forward, and read going back.
#[test]
fn locals_follow_their_lanes() {
    let mut subjects = subjects();
    for spread in [1u32, 40] {
        let mut job = Job::new(2500);
        let checkpoints = job.local(DType::F64, 64);
        let seed = job.load(DType::U32, Random(3).values(DType::U32, 2500));
        let extra = job.with(Binary::Rem, seed, spread);
        let (trips, start) = (job.with(Binary::Add, extra, 24u32), job.cast(seed, DType::F64));
        let end = job.count(trips, &[start], |job, index, state| {
            job.push(Stmt::StoreLocal { local: checkpoints, index, value: state[0] });
            vec![job.with(Binary::Mul, state[0], 0.9f64)]
        });
        let last = job.with(Binary::Sub, trips, 1u32);
        let total = job.count(trips, &end, |job, trip, state| {
            let index = job.binary(Binary::Sub, last, trip);
            let saved = job.define(DType::F64, Expr::LoadLocal { local: checkpoints, index });
            vec![job.binary(Binary::Sub, saved, state[0])]
        });
        job.store(total[0]);
        job.check(&mut subjects, &format!("{spread} trip counts"));
    }
}

/// Each lane walks a table until it leaves it, so that one trip too many would be a fault. A few
/// walk much farther than the rest, and each keeps a tally that a repeated trip would spoil.
#[test]
fn a_finished_lane_does_nothing_more() {
    let (mut subjects, mut random) = (subjects(), Random(14));
    for dtype in [DType::F32, DType::F64] {
        let mut job = Job::new(2001);
        let mut weights = random.whole_numbers(dtype, 1, 300);
        weights[290] = Scalar::from_f64(dtype, f64::INFINITY).bits;
        let (slot, tally) = (job.slot(dtype, Access::Read, weights), job.local(dtype, 2));
        let starts =
            (0..job.lanes).map(|lane| 300 - random.below(if lane % 9 == 0 { 300 } else { 12 }));
        let start = job.load(DType::U32, starts.map(|start| start as u64).collect());
        let [zero, one] = [0u32, 1].map(|index| job.constant(index));
        let nothing = job.constant(Scalar::zero(dtype));
        for index in [zero, one] {
            job.push(Stmt::StoreLocal { local: tally, index, value: nothing });
        }
        let is_inside = |job: &mut Job, state: &[Value]| job.with(Binary::Lt, state[0], 300u32);
        let end = job.repeat(&[start, nothing], is_inside, |job, state| {
            let index = job.with(Binary::And, state[0], 1u32);
            let before = job.define(dtype, Expr::LoadLocal { local: tally, index });
            let value = job.with(Binary::Add, before, Scalar::from_f64(dtype, 1.0));
            job.push(Stmt::StoreLocal { local: tally, index, value });
            let weight = job.define(
                dtype,
                Expr::Gather(Address { slot, index: state[0], mask: None, site: 1 }),
            );
            let condition = job.with(Binary::Eq, state[0], 300u32);
            job.push(Stmt::Fault { condition, site: 2 });
            let term = job.binary(Binary::Chain, before, weight);
            vec![job.with(Binary::Add, state[0], 1u32), job.binary(Binary::Add, state[1], term)]
        });
        let count = job.define(dtype, Expr::LoadLocal { local: tally, index: one });
        [end[0], end[1], count].into_iter().for_each(|value| _ = job.store(value));
        job.check(&mut subjects, &format!("{dtype}"));
    }
}

/// Loops and switches by turns, each of which sheds one lane and reads the outermost value.
pub fn nest(job: &mut Job, lane: Value, value: Value, depth: u32) -> Value {
    if depth == 0 {
        return value;
    }
    let enters = job.with(Binary::Ne, lane, depth);
    let inner = |job: &mut Job, value| {
        let tripled = job.with(Binary::Mul, value, 3u32);
        let value = job.binary(Binary::Add, tripled, lane);
        vec![nest(job, lane, value, depth - 1)]
    };
    if depth.is_multiple_of(2) {
        let trips = job.cast(enters, DType::U32);
        job.count(trips, &[value], |job, _, state| inner(job, state[0]))[0]
    } else {
        let cases = vec![job.block(|_| vec![value]), job.block(|job| inner(job, value))];
        job.switch(enters, cases)[0]
    }
}

#[test]
fn bodies_nest() {
    let mut job = Job::new(100);
    let lane = job.lane();
    let result = nest(&mut job, lane, lane, 12);
    job.store(result);
    job.check(&mut subjects(), "12 bodies");
}

#[test]
fn a_runaway_loop_is_cancelled() {
    let options = Options::default();
    let mut job = Job::new(3000);
    let lane = job.lane();
    let state = job.repeat(
        &[lane],
        |job, state| job.with(Binary::Ne, state[0], 1u32),
        |job, state| vec![job.with(Binary::Add, state[0], 0u32)],
    );
    job.store(state[0]);
    for mut subject in subjects_with(&options) {
        options.cancel.store(false, Ordering::Relaxed);
        let faults = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                options.cancel.store(true, Ordering::Relaxed);
            });
            job.run(&mut *subject.device).faults
        });
        let stopped =
            FaultReport::CANCELLED | if subject.exact { 0 } else { FaultReport::LOOP_CUT };
        assert!(faults != 0 && faults & !stopped == 0, "{}: {faults:#x}", subject.name);
    }
}
