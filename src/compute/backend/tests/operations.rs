//! Every operation on every type that has it, at the values where implementations go wrong.

use super::job::{Job, Random, bits_of, same};
use super::reference::{self, is_subnormal, may_differ};
use super::{Subject, subjects};
use crate::dtype::{DType, Scalar};
use crate::ir::storage::casts_directly;
use crate::ir::{Expr, Stmt, Value};
use crate::op::{Binary, Elementary, Elementary2, Unary};

pub const UNARY: [Unary; 10] = {
    use Unary::*;
    [Neg, Abs, Not, Popcount, LeadingZeros, Sqrt, Floor, Ceil, Trunc, Rint]
};

pub const BINARY: [Binary; 18] = {
    use Binary::*;
    [Add, Sub, Mul, Div, Rem, MulHigh, Chain, Min, Max, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le]
};

pub const ELEMENTARY: [Elementary; 27] = {
    use Elementary::*;
    [
        Exp,
        Exp2,
        Expm1,
        Log,
        Log2,
        Log10,
        Log1p,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Asinh,
        Acosh,
        Atanh,
        Cbrt,
        Rsqrt,
        Erf,
        Erfinv,
        Lgamma,
        Sigmoid,
        Softplus,
        SechSquared,
    ]
};

/// How far a device that is not exact may be from the constant folder: its own bound and the
/// folder's, for an elementary function.
const INEXACT_ULPS: u64 = 8;

pub fn edges(dtype: DType) -> Vec<u64> {
    let mut edges = if dtype.is_float() {
        let small = [0.0, 0.1, 0.499_999_97, 0.5, 1.0, 1.5, 2.5, 3.0, 88.0, 6e-8, 1e-40, 5e-324];
        let large = [65504.0, 65520.0, 8_388_607.5, 2_147_483_520.0, 3e38, 1e308, f64::INFINITY];
        let powers = [31, 32, 52, 63, 64].map(|power| 2f64.powi(power));
        let magnitudes = small.into_iter().chain(large).chain(powers).chain([f64::NAN]);
        bits_of(dtype, magnitudes.flat_map(|value| [value, -value]))
    } else {
        let small = [0, 1, 2, 3, 7, 31, 32, 33, 63, 64, 2049, 65519, (1 << 24) + 1];
        let large = [7, 15, 31, 32, 53, 63]
            .into_iter()
            .flat_map(|power| [-1, 0, 1].map(|it| it + (1i128 << power)));
        let halfway = (1 << 60) + (1 << 36) + 1;
        let mask = if dtype == DType::Bool { 1 } else { u64::MAX >> (64 - 8 * dtype.size()) };
        let values = small.into_iter().chain(large).chain([halfway]).flat_map(|it| [it, -it]);
        values.map(|value| value as u64 & mask).collect()
    };
    edges.extend(Random(1).values(dtype, 4));
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn arithmetic_types() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|dtype| !dtype.is_storage())
}

/// A job whose lanes are every combination of the columns' values.
pub fn combinations<const N: usize>(columns: [(DType, Vec<u64>); N]) -> (Job, [Value; N]) {
    let mut job = Job::new(columns.iter().map(|(_, values)| values.len()).product());
    let mut period = 1;
    let values = columns.map(|(dtype, values)| {
        let contents = (0..job.lanes).map(|lane| values[lane / period % values.len()]).collect();
        period *= values.len();
        job.load(dtype, contents)
    });
    (job, values)
}

fn output(job: &mut Job, dtype: DType, expr: Expr) {
    let value = job.define(dtype, expr);
    job.store(value);
}

/// Checks a job in which each stored value is one operation on loaded values and params.
fn check(job: &Job, subjects: &mut [Subject]) {
    let expected = reference::evaluate(job).outcome.buffers;
    let body = &job.kernel.body;
    let definition = |wanted: Value| {
        let mut definitions = body.iter().filter_map(|statement| match statement {
            Stmt::Let(value, expr) if *value == wanted => Some(expr),
            _ => None,
        });
        definitions.next().unwrap()
    };
    for Subject { name, device, exact } in subjects {
        let actual = job.run(&mut **device).buffers;
        for statement in body {
            let &Stmt::Store { slot, value } = statement else { continue };
            let (dtype, expr) = (job.kernel.dtype(value), definition(value));
            for lane in 0..job.lanes {
                let [got, wanted] = [&actual, &expected]
                    .map(|buffers| Scalar { dtype, bits: buffers[slot.index()][lane] });
                if same(got, wanted) {
                    continue;
                }
                let operand = |value: Value| {
                    let bits = match definition(value) {
                        Expr::Load(slot) => job.buffers[slot.index()][lane],
                        Expr::Param(param) => job.params[param.index()],
                        other => panic!("{other:?} is no plain operand"),
                    };
                    Scalar { dtype: job.kernel.dtype(value), bits }
                };
                let operands = match *expr {
                    Expr::Unary(_, a) | Expr::Cast(a) | Expr::Bitcast(a) => vec![operand(a)],
                    Expr::Binary(_, a, b) => [a, b].map(operand).into(),
                    Expr::Fma(a, b, c) | Expr::Select(a, b, c) => [a, b, c].map(operand).into(),
                    _ => Vec::new(),
                };
                assert!(
                    !*exact && is_allowed(expr, &operands, got, wanted),
                    "{expr:?} of {operands:?} on {name} is {got:?}, not {wanted:?}"
                );
            }
        }
    }
}

/// Whether a device that is not exact may give this.
fn is_allowed(expr: &Expr, operands: &[Scalar], got: Scalar, wanted: Scalar) -> bool {
    if matches!(expr, Expr::Select(..) | Expr::Bitcast(_)) {
        return false;
    }
    let flushed = operands.iter().any(|&it| is_subnormal(it))
        || (is_subnormal(wanted) && got.to_f64() == 0.0);
    let unfused = matches!(expr, Expr::Fma(..)) && {
        let product = crate::math::fold::binary(Binary::Mul, operands[0], operands[1]);
        same(got, crate::math::fold::binary(Binary::Add, product, operands[2]))
    };
    flushed
        || unfused
        || (may_differ(got.dtype, expr) && got.bits.abs_diff(wanted.bits) <= INEXACT_ULPS)
}

#[test]
fn unary_operations_and_casts() {
    let mut subjects = subjects();
    for dtype in DType::ALL {
        let (mut job, [a]) = combinations([(dtype, edges(dtype))]);
        for op in UNARY.into_iter().filter(|op| op.domain().contains(dtype) && !dtype.is_storage())
        {
            output(&mut job, dtype, Expr::Unary(op, a));
        }
        for to in DType::ALL.into_iter().filter(|&to| to != dtype) {
            if casts_directly(dtype, to) {
                output(&mut job, to, Expr::Cast(a));
            }
            if to.size() == dtype.size() && ![dtype, to].contains(&DType::Bool) {
                output(&mut job, to, Expr::Bitcast(a));
            }
        }
        check(&job, &mut subjects);
    }
}

/// Each power of two and each tie beside it, with the floats on either side of them.
#[test]
fn rounding_and_casts_beside_ties() {
    let mut subjects = subjects();
    for dtype in [DType::F32, DType::F64] {
        let powers = (-26..66).map(|power| 2f64.powi(power));
        // The last three are ties of a cast to f16 or f32.
        let ties = powers.flat_map(|it| {
            let [half, single] = [it / 2048.0, it / 16_777_216.0];
            [0.0, -0.5, 0.5, 1.5, half, 3.0 * half, single].map(|offset| it + offset)
        });
        let centres = bits_of(dtype, ties.flat_map(|it| [it, -it]).filter(|&it| it != 0.0));
        let values = centres.into_iter().flat_map(|bits| [bits - 1, bits, bits + 1]).collect();
        let (mut job, [a]) = combinations([(dtype, values)]);
        for op in [Unary::Floor, Unary::Ceil, Unary::Trunc, Unary::Rint] {
            output(&mut job, dtype, Expr::Unary(op, a));
        }
        for to in DType::ALL.into_iter().filter(|&to| to != dtype && casts_directly(dtype, to)) {
            output(&mut job, to, Expr::Cast(a));
        }
        check(&job, &mut subjects);
    }
}

/// A cast that goes through another float type rounds twice, which shows just beside a tie.
#[test]
fn integers_round_once_beside_ties() {
    let mut subjects = subjects();
    for dtype in arithmetic_types().filter(|dtype| dtype.is_integer()) {
        let width = 8 * dtype.size() as u32;
        let ties = (0..width).flat_map(|power| {
            [11, 24, 53].map(|digits| [1, 3].map(|odd| (1i128 << power) + (odd << power >> digits)))
        });
        let values = ties.flatten().flat_map(|it| [it - 1, it, it + 1]).flat_map(|it| [it, -it]);
        let values = values.map(|it| it as u64 & (u64::MAX >> (64 - width))).collect();
        let (mut job, [a]) = combinations([(dtype, values)]);
        for to in [DType::F16, DType::F32, DType::F64] {
            output(&mut job, to, Expr::Cast(a));
        }
        for op in [Unary::Popcount, Unary::LeadingZeros] {
            output(&mut job, dtype, Expr::Unary(op, a));
        }
        check(&job, &mut subjects);
    }
}

#[test]
fn binary_operations() {
    let mut subjects = subjects();
    for dtype in arithmetic_types() {
        let (mut job, [a, b]) = combinations([(dtype, edges(dtype)), (dtype, edges(dtype))]);
        for op in BINARY.into_iter().filter(|op| op.domain().contains(dtype)) {
            output(&mut job, op.result(dtype), Expr::Binary(op, a, b));
        }
        check(&job, &mut subjects);
    }
}

#[test]
fn binary_operations_with_a_param_or_a_constant() {
    let mut subjects = subjects();
    for dtype in arithmetic_types() {
        for bits in edges(dtype) {
            let (mut job, [a]) = combinations([(dtype, edges(dtype))]);
            let param = job.param(Scalar { dtype, bits });
            for op in BINARY.into_iter().filter(|op| op.domain().contains(dtype)) {
                output(&mut job, op.result(dtype), Expr::Binary(op, a, param));
                output(&mut job, op.result(dtype), Expr::Binary(op, param, a));
            }
            check(&job, &mut subjects);

            // A kernel for each constant would take a device's compiler too long.
            let Stmt::Let(_, expr) = &mut job.kernel.body[1] else { unreachable!() };
            *expr = Expr::Constant(Scalar { dtype, bits });
            let exact = subjects.iter().take_while(|subject| subject.exact).count();
            job.check(&mut subjects[..exact], &format!("the {dtype} constant {bits:#x}"));
        }
    }
}

#[test]
fn selects_and_fused_products() {
    let mut subjects = subjects();
    for dtype in DType::ALL {
        let some = || (dtype, edges(dtype).into_iter().step_by(3).collect());
        let (mut job, [mask, a, b, c]) =
            combinations([(DType::Bool, vec![0, 1]), some(), some(), some()]);
        let [yes, one] = [DType::Bool, dtype].map(|dtype| job.param(Scalar::from_f64(dtype, 1.0)));
        for [mask, a, b] in [[mask, a, b], [yes, a, b], [mask, one, b], [mask, a, one]] {
            output(&mut job, dtype, Expr::Select(mask, a, b));
        }
        if matches!(dtype, DType::F32 | DType::F64) {
            for [a, b, c] in [[a, b, c], [one, b, c], [a, one, c], [a, b, one], [a, a, a]] {
                output(&mut job, dtype, Expr::Fma(a, b, c));
            }
        }
        check(&job, &mut subjects);
    }
}

/// How near these are to the true functions is `math`'s to show.
#[test]
fn elementary_functions_have_the_folders_bits_on_the_cpu() {
    let mut subjects = super::cpus(&Default::default());
    for dtype in [DType::F32, DType::F64] {
        let values = [edges(dtype), Random(2).values(dtype, 300)].concat();
        let (mut job, [a]) = combinations([(dtype, values)]);
        for function in ELEMENTARY {
            output(&mut job, dtype, Expr::Unary(Unary::Elementary(function), a));
        }
        check(&job, &mut subjects);

        let (mut job, [a, b]) = combinations([(dtype, edges(dtype)), (dtype, edges(dtype))]);
        let two = job.param(Scalar::from_f64(dtype, 2.0));
        use Elementary2::{Atan2, Fmod, Hypot, Polygamma, Pow};
        for function in [Pow, Atan2, Hypot, Fmod] {
            output(&mut job, dtype, Expr::Binary(Binary::Elementary(function), a, b));
            output(&mut job, dtype, Expr::Binary(Binary::Elementary(function), a, two));
        }
        output(&mut job, dtype, Expr::Binary(Binary::Elementary(Polygamma), two, a));
        check(&job, &mut subjects);
    }
}

/// One lane in a few hundred has zero times infinity, which must be zero wherever it goes next.
#[test]
fn a_chained_zero_reaches_every_kind_of_use() {
    type Use = fn(&mut Job, Value) -> Value;
    let uses: [Use; 5] = [
        |_, sum| sum,
        |job, sum| job.with(Binary::Lt, sum, 9f32),
        |job, sum| job.cast(sum, DType::I32),
        |job, sum| {
            let bits = job.define(DType::U32, Expr::Bitcast(sum));
            job.with(Binary::Shr, bits, 23u32)
        },
        |job, sum| {
            let (wide, limit) = (job.cast(sum, DType::F64), job.param(9f64));
            job.binary(Binary::Min, limit, wide)
        },
    ];
    let mut subjects = subjects();
    for (number, next) in uses.into_iter().enumerate() {
        let mut job = Job::new(3000);
        let [a, b] = [0.0, f64::INFINITY].map(|special| {
            let values = (0..3000).map(|lane| if lane % 701 == 300 { special } else { 1.5 });
            job.load(DType::F32, bits_of(DType::F32, values))
        });
        let (trips, one) = (job.param(3u32), job.param(1f32));
        let first = next(&mut job, one);
        let state = job.count(trips, &[one, first], |job, _, state| {
            let (doubled, product) =
                (job.with(Binary::Mul, state[0], 2f32), job.binary(Binary::Chain, a, b));
            let sum = job.binary(Binary::Add, doubled, product);
            vec![doubled, next(job, sum)]
        });
        state.into_iter().for_each(|value| _ = job.store(value));
        job.check(&mut subjects, &format!("use {number}"));
    }
}

/// More floats and masks are alive at once than any processor has registers.
/// Each operation is done for all the columns before the next, an order that the CPU changes.
#[test]
fn columns_in_breadth_first_order() {
    let (mut job, mut random) = (Job::new(300), super::job::Random(17));
    let columns = [(); 16].map(|_| job.load(DType::F32, random.values(DType::F32, 300)));
    let shifted = columns.map(|it| job.with(Binary::Sub, it, 0.5f32));
    let squares = shifted.map(|it| job.binary(Binary::Mul, it, it));
    let least = squares.into_iter().reduce(|a, b| job.binary(Binary::Min, a, b)).unwrap();
    let wins = squares.map(|it| job.binary(Binary::Eq, it, least));
    for (mask, value) in wins.into_iter().zip(shifted) {
        let slope = job.define(DType::F32, Expr::Select(mask, value, least));
        job.store(slope);
    }
    job.check(&mut subjects(), "sixteen columns");
}

#[test]
fn many_values_live_at_once() {
    let mut job = Job::new(200);
    let x = job.load(DType::F32, Random(3).values(DType::F32, 200));
    let terms: Vec<_> = (0..60u8)
        .map(|term| {
            let scaled = job.with(Binary::Mul, x, f32::from(term) - 30.0);
            (scaled, job.with(Binary::Lt, scaled, f32::from(term)))
        })
        .collect();
    let total = terms.into_iter().rev().fold(x, |total, (term, mask)| {
        let difference = job.binary(Binary::Sub, term, total);
        job.define(DType::F32, Expr::Select(mask, difference, total))
    });
    job.store(total);
    job.check(&mut subjects(), "60 terms");
}
