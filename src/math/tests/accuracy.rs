//! Errors against pxfm and the C library, whose f64 functions round correctly, or very nearly.
//!
//! `TUFF_TEST_SAMPLES=10000000 cargo test --release accuracy -- --nocapture` looks harder.

use super::loose::{is_subnormal, loose};
use super::{FUNCTIONS, argument_pairs, arguments, same, wide};
use crate::math::arithmetic::two_to;
use crate::math::slices::{self, Function, Function2, Pick, Pick2, Real, pick, pick2};
use crate::op::{Elementary, Elementary2};

const BOUND: f64 = 4.0;

fn samples() -> usize {
    std::env::var("TUFF_TEST_SAMPLES").map_or(50_000, |count| count.parse().unwrap())
}

fn reference(op: Elementary, x: f64) -> f64 {
    match op {
        Elementary::Exp => pxfm::f_exp(x),
        Elementary::Exp2 => pxfm::f_exp2(x),
        Elementary::Expm1 => pxfm::f_expm1(x),
        Elementary::Log => pxfm::f_log(x),
        Elementary::Log2 => pxfm::f_log2(x),
        Elementary::Log10 => pxfm::f_log10(x),
        Elementary::Log1p => pxfm::f_log1p(x),
        Elementary::Sin => pxfm::f_sin(x),
        Elementary::Cos => pxfm::f_cos(x),
        Elementary::Tan => pxfm::f_tan(x),
        Elementary::Asin => pxfm::f_asin(x),
        Elementary::Acos => pxfm::f_acos(x),
        Elementary::Atan => pxfm::f_atan(x),
        Elementary::Sinh => pxfm::f_sinh(x),
        Elementary::Cosh => pxfm::f_cosh(x),
        Elementary::Tanh => pxfm::f_tanh(x),
        Elementary::Asinh => pxfm::f_asinh(x),
        Elementary::Acosh => pxfm::f_acosh(x),
        Elementary::Atanh => pxfm::f_atanh(x),
        Elementary::Cbrt => pxfm::f_cbrt(x),
        Elementary::Rsqrt => pxfm::f_rsqrt(x),
        Elementary::Erf => pxfm::f_erf(x),
        Elementary::Erfinv => pxfm::f_erfinv(x),
        // pxfm overflows early in these two tails, where a single term is the whole answer.
        Elementary::Lgamma if x > 1e290 => x * (pxfm::f_log(x) - 1.0),
        Elementary::Sigmoid if x < -50.0 => pxfm::f_exp(x),
        Elementary::Lgamma => pxfm::f_lgamma(x),
        Elementary::Sigmoid => pxfm::f_logistic(x),
        Elementary::Softplus if x.is_nan() => x,
        Elementary::Softplus => x.max(0.0) + pxfm::f_log1p(pxfm::f_exp(-x.abs())),
    }
}

/// The error in units of the last place of the true value, or of `floor` if that is greater.
/// A NaN, an exact zero and a true infinity must be matched exactly.
fn ulps<T: Real>(found: T, truth: f64, floor: f64) -> f64 {
    let format = T::FORMAT;
    let rounded = T::nearest(truth);
    if same(found.into(), rounded.into()) && !wide(rounded).is_finite() {
        return 0.0;
    }
    let wrong_sign = wide(found).is_sign_negative() != truth.is_sign_negative() && floor == 0.0;
    if truth.is_nan() || wide(found).is_nan() || wrong_sign {
        return f64::INFINITY;
    }
    let size = truth.abs().max(floor).max(format.least_normal());
    let binade = f64::from_bits(size.to_bits() >> 52 << 52);
    let error = (wide(found) - truth).abs() / binade * format.whole();
    if error.is_nan() { f64::INFINITY } else { error }
}

/// The worst error, and where it is.
#[derive(Default)]
struct Worst(f64, Vec<f64>);

/// The worst errors of one function on the host and on the loosest device.
#[derive(Default)]
struct Record {
    host: Worst,
    device: Worst,
}

impl Record {
    fn note<T: Real>(&mut self, at: &[f64], [host, device]: [T; 2], truth: f64, floor: f64) {
        let near_flush = is_subnormal::<T>(truth * 0.999) || is_subnormal::<T>(truth);
        let flushed = near_flush || at.iter().any(|&x| is_subnormal::<T>(x));
        let device_error = if flushed { 0.0 } else { ulps(device, truth, floor) };
        for (worst, error) in
            [(&mut self.host, ulps(host, truth, floor)), (&mut self.device, device_error)]
        {
            if error > worst.0 {
                *worst = Worst(error, at.to_vec());
            }
        }
    }

    fn is_within<T: Real>(&self, bound: f64, name: impl std::fmt::Debug) -> bool {
        let (Worst(host, at), Worst(device, device_at)) = (&self.host, &self.device);
        println!("{name:?} {}: {host:.2} at {at:?}; loose {device:.2} at {device_at:?}", T::DTYPE);
        host.max(*device) <= bound
    }
}

/// Gives the results through slices and on the loosest device.
struct Run<'a, T>(&'a [T], &'a [T]);

impl<T: Real> Pick for Run<'_, T> {
    type Output = (Vec<T>, Vec<T>);

    fn with<G: Function>(self) -> Self::Output {
        let mut out = self.0.to_vec();
        slices::unary::<G, T>(self.0, &mut out);
        (out, self.0.iter().map(|&x| G::of(loose(x)).1).collect())
    }
}

impl<T: Real> Pick2 for Run<'_, T> {
    type Output = (Vec<T>, Vec<T>);

    fn with<G: Function2>(self) -> Self::Output {
        let mut out = self.0.to_vec();
        slices::binary::<G, T>(self.0, self.1, &mut out);
        (out, self.0.iter().zip(self.1).map(|(&x, &y)| G::of(loose(x), loose(y)).1).collect())
    }
}

fn check_unary<T: Real>() {
    let x = arguments::<T>(samples());
    let mut failed = FUNCTIONS.to_vec();
    failed.retain(|&op| {
        let (host, device) = pick(op, Run(&x, &[]));
        let floor = if op == Elementary::Lgamma { 1.0 } else { 0.0 };
        let mut record = Record::default();
        for (i, &x) in x.iter().enumerate() {
            assert!(same(host[i].into(), slices::one(op, x).into()), "{op:?} {}", wide(x));
            record.note(&[wide(x)], [host[i], device[i]], reference(op, wide(x)), floor);
        }
        !record.is_within::<T>(BOUND, op)
    });
    assert_eq!(failed, []);
}

fn check_binary<T: Real>(op: Elementary2, bound: f64, reference: fn(f64, f64) -> f64) -> bool {
    let (x, y) = argument_pairs::<T>(op, samples());
    let (host, device) = pick2(op, Run(&x, &y));
    let mut record = Record::default();
    for (i, (&x, &y)) in x.iter().zip(&y).enumerate() {
        let at = [wide(x), wide(y)];
        assert!(same(host[i].into(), slices::one2(op, x, y).into()), "{op:?} {at:?}");
        record.note(&at, [host[i], device[i]], reference(at[0], at[1]), 0.0);
    }
    record.is_within::<T>(bound, op)
}

fn check_binaries<T: Real>() {
    let passed = [
        check_binary::<T>(Elementary2::Pow, BOUND, f64::powf),
        check_binary::<T>(Elementary2::Atan2, BOUND, f64::atan2),
        check_binary::<T>(Elementary2::Hypot, BOUND, f64::hypot),
        check_binary::<T>(Elementary2::Fmod, 0.0, |x, y| x % y),
    ];
    assert_eq!(passed, [true; 4]);
}

#[test]
fn f32_functions_of_one_argument() {
    check_unary::<f32>();
}

#[test]
fn f64_functions_of_one_argument() {
    check_unary::<f64>();
}

#[test]
fn f32_functions_of_two_arguments() {
    check_binaries::<f32>();
}

#[test]
fn f64_functions_of_two_arguments() {
    check_binaries::<f64>();
}

/// Order, argument and value, from mpmath's `psi`.
const POLYGAMMA: [(f64, f64, f64); 21] = [
    (0.0, 0.25, -4.2274535333762655),
    (0.0, -0.25, 2.9141391202135276),
    (0.0, -7.875, -5.458631940495501),
    (0.0, two_to(100), 69.31471805599453),
    (1.0, -2.5, 9.539246644989124),
    (1.0, two_to(-40), 1.2089258196146292e24),
    (1.0, two_to(100), 7.888609052210118e-31),
    (2.0, 1.0, -2.4041138063191885),
    (2.0, -10.5, -0.008247469050652217),
    (2.0, -3.125, 1022.2196793127599),
    (3.0, 0.5, 97.40909103400244),
    (3.0, -0.75, 1557.7451069721515),
    (4.0, 1024.0, -5.4676350252855606e-12),
    (5.0, 7.25, 0.001667357519228256),
    (8.0, -20.625, -272171776.32197386),
    (12.0, 3.0, -308.0148314524269),
    (25.0, 9.5, 0.6368812692317986),
    (30.0, -4.5, -2984603971.76496),
    (60.0, 22.0, -1.1548374531864671),
    (150.0, 55.0, -0.9813075893353842),
    (1000.0, 368.0, -0.16622585160603592),
];

fn check_polygamma<T: Real>() {
    let sizes = arguments::<T>(samples() / 10).into_iter().map(|x| wide(x).abs());
    let first_orders = sizes.filter(|x| (1e-15..1e30).contains(x));
    let first_orders =
        first_orders.flat_map(|x| [(0.0, x, pxfm::f_digamma(x)), (1.0, x, pxfm::f_trigamma(x))]);
    let cases: Vec<_> = first_orders.chain(POLYGAMMA).collect();
    let (n, x): (Vec<_>, Vec<_>) =
        cases.iter().map(|case| (T::nearest(case.0), T::nearest(case.1))).unzip();
    let (host, device) = pick2(Elementary2::Polygamma, Run(&n, &x));
    let mut record = Record::default();
    for (i, &(n, x, truth)) in cases.iter().enumerate() {
        record.note(&[n, x], [host[i], device[i]], truth, if n == 0.0 { 1.0 } else { 0.0 });
    }
    assert!(record.is_within::<T>(24.0, Elementary2::Polygamma));
}

#[test]
fn polygamma() {
    check_polygamma::<f32>();
    check_polygamma::<f64>();
}
