//! The elementary functions over slices, written so that their loops vectorise.
//!
//! A back end wraps [`unary`] and [`binary`] in one generic `#[target_feature]` function for each
//! instruction set, and picks the instance for an operation through [`pick`] and [`pick2`].

use super::scalar::{Cast, Float};
use crate::op::{Elementary, Elementary2};

/// f32 and f64.
pub trait Real: Float + Cast<f64> {
    fn narrow(x: f64) -> Self;
}
impl Real for f32 {
    fn narrow(x: f64) -> Self {
        x as f32
    }
}
impl Real for f64 {
    fn narrow(x: f64) -> Self {
        x
    }
}

/// An [`Elementary`] as a type.
pub trait Function: 'static {
    fn of(x: f64) -> f64;
}
/// An [`Elementary2`] as a type.
pub trait Function2: 'static {
    fn of(x: f64, y: f64) -> f64;
}

/// Receives the type that stands for an [`Elementary`].
pub trait Pick {
    type Output;
    fn with<G: Function>(self) -> Self::Output;
}

/// Receives the type that stands for an [`Elementary2`].
pub trait Pick2 {
    type Output;
    fn with<G: Function2>(self) -> Self::Output;
}

/// The slices have one length.
#[inline(always)]
pub fn unary<G: Function, T: Real>(x: &[T], out: &mut [T]) {
    for (out, &x) in out.iter_mut().zip(x) {
        *out = T::narrow(G::of(x.cast()));
    }
}

/// The slices have one length.
#[inline(always)]
pub fn binary<G: Function2, T: Real>(x: &[T], y: &[T], out: &mut [T]) {
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
        *out = T::narrow(G::of(x.cast(), y.cast()));
    }
}

macro_rules! picker {
    ($pick:ident, $picker:ident, $op:ident, $function:ident, $arguments:tt; $($name:ident => $body:expr,)*) => {
        pub fn $pick<P: $picker>(op: $op, picker: P) -> P::Output {
            match op {
                $($op::$name => {
                    struct $name;
                    impl $function for $name { fn of $arguments -> f64 { $body } }
                    picker.with::<$name>()
                })*
            }
        }
    };
}

picker! { pick, Pick, Elementary, Function, (x: f64);
    Exp => x.exp(),
    Exp2 => x.exp2(),
    Expm1 => x.exp_m1(),
    Log => x.ln(),
    Log2 => x.log2(),
    Log10 => x.log10(),
    Log1p => x.ln_1p(),
    Sin => x.sin(),
    Cos => x.cos(),
    Tan => x.tan(),
    Asin => x.asin(),
    Acos => x.acos(),
    Atan => x.atan(),
    Sinh => x.sinh(),
    Cosh => x.cosh(),
    Tanh => x.tanh(),
    Asinh => x.asinh(),
    Acosh => x.acosh(),
    Atanh => x.atanh(),
    Cbrt => x.cbrt(),
    Rsqrt => 1.0 / x.sqrt(),
    Erf => unimplemented!("erf({x})"),
    Erfinv => unimplemented!("erfinv({x})"),
    Lgamma => unimplemented!("lgamma({x})"),
    Sigmoid => 1.0 / (1.0 + (-x).exp()),
    Softplus => x.exp().ln_1p(),
}

picker! { pick2, Pick2, Elementary2, Function2, (x: f64, y: f64);
    Pow => x.powf(y),
    Atan2 => x.atan2(y),
    Hypot => x.hypot(y),
    Fmod => x % y,
    Polygamma => unimplemented!("polygamma({x}, {y})"),
}

pub(super) fn one<T: Real>(op: Elementary, x: T) -> T {
    struct At(f64);
    impl Pick for At {
        type Output = f64;
        fn with<G: Function>(self) -> f64 {
            G::of(self.0)
        }
    }
    T::narrow(pick(op, At(x.cast())))
}

pub(super) fn one2<T: Real>(op: Elementary2, x: T, y: T) -> T {
    struct At(f64, f64);
    impl Pick2 for At {
        type Output = f64;
        fn with<G: Function2>(self) -> f64 {
            G::of(self.0, self.1)
        }
    }
    T::narrow(pick2(op, At(x.cast(), y.cast())))
}
