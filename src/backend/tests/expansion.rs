//! Elementary functions, expanded into other operations, have the folder's bits.

use super::job::{Job, same};
use super::reference;
use crate::dtype::{DType, Scalar};
use crate::kernel::expand::expand;
use crate::kernel::ir::{Block, Expr, Stmt, Value};
use crate::math::slices::Real;
use crate::math::tests::{FUNCTIONS, FUNCTIONS2, argument_pairs, arguments};
use crate::op::{Binary, Elementary, Unary};

fn load<T: Real>(job: &mut Job, values: &[T]) -> Value {
    job.load(T::DTYPE, values.iter().map(|&value| Into::<Scalar>::into(value).bits).collect())
}

fn elementary_count(block: &Block) -> usize {
    let count = |statement: &Stmt| match statement {
        Stmt::Let(_, Expr::Unary(Unary::Elementary(_), _)) => 1,
        Stmt::Let(_, Expr::Binary(Binary::Elementary(_), ..)) => 1,
        Stmt::Loop(it) => elementary_count(&it.head) + elementary_count(&it.body),
        Stmt::Switch(it) => it.cases.iter().map(|case| elementary_count(&case.body)).sum(),
        _ => 0,
    };
    block.iter().map(count).sum()
}

/// Stores the result, and checks that expanding changes nothing. Gives how many functions are left.
fn expand_and_compare(mut job: Job, result: Value, keep: &dyn Fn(&Expr, DType) -> bool) -> usize {
    let (slot, dtype) = (job.store(result).index(), job.kernel.dtype(result));
    let folded = reference::evaluate(&job).outcome;
    let plain = job.kernel.clone();
    job.kernel = expand(&plain, keep);
    let expanded = reference::evaluate(&job).outcome;
    for (lane, (&a, &b)) in folded.buffers[slot].iter().zip(&expanded.buffers[slot]).enumerate() {
        let (a, b) = (Scalar { dtype, bits: a }, Scalar { dtype, bits: b });
        assert!(same(a, b), "lane {lane} gives {b}, not {a}, in {:?}", plain.body);
    }
    assert!(job.kernel.values.iter().all(|value| value.size() <= dtype.size()));
    elementary_count(&job.kernel.body)
}

fn check_every_function<T: Real>() {
    let x = arguments::<T>(1500);
    for op in FUNCTIONS {
        let mut job = Job::new(x.len());
        let x = load(&mut job, &x);
        let result = job.define(T::DTYPE, Expr::Unary(Unary::Elementary(op), x));
        assert_eq!(expand_and_compare(job, result, &|_, _| false), 0);
    }
    for op in FUNCTIONS2 {
        let (x, y) = argument_pairs::<T>(op, 1000);
        let mut job = Job::new(x.len());
        let (x, y) = (load(&mut job, &x), load(&mut job, &y));
        let result = job.binary(Binary::Elementary(op), x, y);
        assert_eq!(expand_and_compare(job, result, &|_, _| false), 0);
    }
}

#[test]
fn every_function_keeps_its_bits_and_its_width() {
    check_every_function::<f32>();
    check_every_function::<f64>();
}

#[test]
fn nested_blocks_are_expanded_but_for_what_is_kept() {
    let apply =
        |job: &mut Job, op, x| job.define(DType::F32, Expr::Unary(Unary::Elementary(op), x));
    let mut job = Job::new(4);
    let start = load(&mut job, &[0.5f32, -2.0, 3.0, 7.0]);
    let is_small = |job: &mut Job, state: &[Value]| {
        let size = apply(job, Elementary::Asinh, state[0]);
        job.with(Binary::Lt, size, 3f32)
    };
    let end = job.repeat(&[start], is_small, |job, state| {
        let negative = job.with(Binary::Lt, state[0], 0f32);
        let cases = [Elementary::Exp, Elementary::Cos]
            .map(|op| job.block(|job| vec![apply(job, op, state[0])]));
        let next = job.switch(negative, cases.into())[0];
        vec![apply(job, Elementary::Cosh, next)]
    });
    let keep = |expr: &Expr, _| matches!(expr, Expr::Unary(Unary::Elementary(Elementary::Exp), _));
    assert_eq!(expand_and_compare(job, end[0], &keep), 1);
}
