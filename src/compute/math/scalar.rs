//! The meaning of each basic operation on the host's types.
//!
//! Everything here inlines, never panics and has no branch that is not a select, so that loops over
//! it vectorise. Name a method through its trait (`Number::min(a, b)`): the host's methods of the
//! same names follow other rules. Comparisons and the bit operations are Rust's own operators.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use half::f16;

use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

/// A host type that holds one element.
pub trait Element: Copy + PartialOrd + Into<Scalar> + Send + Sync + 'static {
    const DTYPE: DType;
    /// Reads [`Scalar::bits`].
    fn from_word(bits: u64) -> Self;
}

pub trait Number: Element {
    fn neg(self) -> Self;
    fn abs(self) -> Self;
    fn add(self, b: Self) -> Self;
    fn sub(self, b: Self) -> Self;
    fn mul(self, b: Self) -> Self;
    fn div(self, b: Self) -> Self;
    fn min(self, b: Self) -> Self;
    fn max(self, b: Self) -> Self;
}

/// Integers and bool.
pub trait Bits:
    Element + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
}

pub trait Integer: Number + Bits {
    fn popcount(self) -> Self;
    fn leading_zeros(self) -> Self;
    fn rem(self, b: Self) -> Self;
    fn mul_high(self, b: Self) -> Self;
    fn shl(self, count: Self) -> Self;
    fn shr(self, count: Self) -> Self;
}

/// f32 and f64; f16 computes in f32.
pub trait Float: Number {
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn rint(self) -> Self;
    fn chain(self, b: Self) -> Self;
    /// Rounds once, so it is a library call where the instruction set has no such operation.
    fn fma(self, b: Self, c: Self) -> Self;
}

/// Converts between any two element types, rounding once.
pub trait Cast<To> {
    fn cast(self) -> To;
}

#[inline(always)]
pub(super) fn number_unary<T: Number>(op: Unary, a: T) -> T {
    match op {
        Unary::Neg => a.neg(),
        Unary::Abs => a.abs(),
        _ => unreachable!("{op:?} of {}", T::DTYPE),
    }
}

#[inline(always)]
pub(super) fn compare<T: Element>(op: Binary, a: T, b: T) -> bool {
    match op {
        Binary::Eq => a == b,
        Binary::Ne => a != b,
        Binary::Lt => a < b,
        Binary::Le => a <= b,
        _ => unreachable!("{op:?} of {}", T::DTYPE),
    }
}

#[inline(always)]
pub(super) fn bits_binary<T: Bits>(op: Binary, a: T, b: T) -> T {
    match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        _ => unreachable!("{op:?} of {}", T::DTYPE),
    }
}

#[inline(always)]
pub(super) fn number_binary<T: Number>(op: Binary, a: T, b: T) -> T {
    match op {
        Binary::Add => a.add(b),
        Binary::Sub => a.sub(b),
        Binary::Mul => a.mul(b),
        Binary::Div => a.div(b),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        _ => unreachable!("{op:?} of {}", T::DTYPE),
    }
}

#[inline(always)]
pub(super) fn integer_binary<T: Integer>(op: Binary, a: T, b: T) -> T {
    match op {
        Binary::Rem => a.rem(b),
        Binary::MulHigh => a.mul_high(b),
        Binary::Shl => a.shl(b),
        Binary::Shr => a.shr(b),
        Binary::And | Binary::Or | Binary::Xor => bits_binary(op, a, b),
        _ => number_binary(op, a, b),
    }
}

macro_rules! elements {
    ($($host:ty, $dtype:ident, |$bits:ident| $read:expr;)*) => {$(
        impl Element for $host {
            const DTYPE: DType = DType::$dtype;
            inlined! { fn from_word($bits: u64) -> Self { $read } }
        }
    )*};
}

elements! {
    bool, Bool, |bits| bits != 0;
    i8, I8, |bits| bits as i8;
    u8, U8, |bits| bits as u8;
    i16, I16, |bits| bits as i16;
    u16, U16, |bits| bits as u16;
    i32, I32, |bits| bits as i32;
    u32, U32, |bits| bits as u32;
    i64, I64, |bits| bits as i64;
    u64, U64, |bits| bits;
    f16, F16, |bits| f16::from_bits(bits as u16);
    f32, F32, |bits| f32::from_bits(bits as u32);
    f64, F64, |bits| f64::from_bits(bits);
}

impl Bits for bool {}

macro_rules! integers {
    ($($host:ty, $unsigned:ty, $wide:ty;)*) => {$(
        impl Number for $host {
            inlined! {
                fn neg(self) -> Self { self.wrapping_neg() }
                fn abs(self) -> Self {
                    Ord::max(self, if Self::MIN == 0 { 0 } else { self.wrapping_neg() })
                }
                fn add(self, b: Self) -> Self { self.wrapping_add(b) }
                fn sub(self, b: Self) -> Self { self.wrapping_sub(b) }
                fn mul(self, b: Self) -> Self { self.wrapping_mul(b) }
                fn div(self, b: Self) -> Self { if b == 0 { 0 } else { self.wrapping_div(b) } }
                fn min(self, b: Self) -> Self { Ord::min(self, b) }
                fn max(self, b: Self) -> Self { Ord::max(self, b) }
            }
        }

        impl Bits for $host {}

        impl Integer for $host {
            inlined! {
                fn popcount(self) -> Self { self.count_ones() as Self }
                fn leading_zeros(self) -> Self { <$host>::leading_zeros(self) as Self }
                fn rem(self, b: Self) -> Self { if b == 0 { self } else { self.wrapping_rem(b) } }
                fn mul_high(self, b: Self) -> Self {
                    ((<$wide>::from(self) * <$wide>::from(b)) >> Self::BITS) as Self
                }
                fn shl(self, count: Self) -> Self {
                    let fits = (count as $unsigned) < Self::BITS as $unsigned;
                    if fits { self.wrapping_shl(count as u32) } else { 0 }
                }
                fn shr(self, count: Self) -> Self {
                    let fits = (count as $unsigned) < Self::BITS as $unsigned;
                    let beyond = self >> (Self::BITS - 1) >> 1;
                    if fits { self.wrapping_shr(count as u32) } else { beyond }
                }
            }
        }
    )*};
}

integers! {
    i8, u8, i16;
    u8, u8, u16;
    i16, u16, i32;
    u16, u16, u32;
    i32, u32, i64;
    u32, u32, u64;
    i64, u64, i128;
    u64, u64, u128;
}

macro_rules! floats {
    ($($host:ty)*) => {$(
        impl Number for $host {
            inlined! {
                fn neg(self) -> Self { -self }
                fn abs(self) -> Self { <$host>::abs(self) }
                fn add(self, b: Self) -> Self { self + b }
                fn sub(self, b: Self) -> Self { self - b }
                fn mul(self, b: Self) -> Self { self * b }
                fn div(self, b: Self) -> Self { self / b }
                fn min(self, b: Self) -> Self { if (b < self) | b.is_nan() { b } else { self } }
                fn max(self, b: Self) -> Self { if (b > self) | b.is_nan() { b } else { self } }
            }
        }

        impl Float for $host {
            inlined! {
                fn sqrt(self) -> Self { <$host>::sqrt(self) }
                fn floor(self) -> Self { <$host>::floor(self) }
                fn ceil(self) -> Self { <$host>::ceil(self) }
                fn trunc(self) -> Self { <$host>::trunc(self) }
                fn rint(self) -> Self { self.round_ties_even() }
                fn chain(self, b: Self) -> Self {
                    let product = self * b;
                    if product.is_nan() & ((self == 0.0) | (b == 0.0)) { 0.0 } else { product }
                }
                fn fma(self, b: Self, c: Self) -> Self { self.mul_add(b, c) }
            }
        }
    )*};
}

floats!(f32 f64);

macro_rules! cast {
    ($from:ty => $to:ty, |$value:ident| $body:expr) => {
        impl Cast<$to> for $from {
            #[inline(always)]
            fn cast(self) -> $to {
                let $value = self;
                $body
            }
        }
    };
}

macro_rules! casts {
    ($($host:ty)*) => {$(
        casts!($host => i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
        cast!($host => bool, |value| value != <$host>::default());
        cast!(bool => $host, |value| u8::from(value) as $host);
        cast!(f16 => $host, |value| value.to_f32() as $host);
    )*};
    ($from:ty => $($to:ty)*) => {$(cast!($from => $to, |value| value as $to);)*};
}

casts!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
cast!(bool => bool, |value| value);
cast!(bool => f16, |value| if value { f16::ONE } else { f16::ZERO });
cast!(f16 => bool, |value| value.to_bits() << 1 != 0);
cast!(f16 => f16, |value| value);
cast!(i8 => f16, |value| f16::from_f32(value.into()));
cast!(u8 => f16, |value| f16::from_f32(value.into()));
cast!(i16 => f16, |value| f16::from_f32(value.into()));
cast!(u16 => f16, |value| f16::from_f32(value.into()));
// An integer that f32 would round is far beyond f16's range.
cast!(i32 => f16, |value| f16::from_f32(value as f32));
cast!(u32 => f16, |value| f16::from_f32(value as f32));
cast!(i64 => f16, |value| f16::from_f32(value as f32));
cast!(u64 => f16, |value| f16::from_f32(value as f32));
cast!(f32 => f16, |value| f16::from_f32(value));
cast!(f64 => f16, |value| f16::from_word(Scalar::from_f64(DType::F16, value).bits));
