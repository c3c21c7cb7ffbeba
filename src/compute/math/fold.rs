//! Operations on single values: the constant folder, and the meaning that back ends must match.
//!
//! Operands have one type, which is in the operation's domain. The sign and payload of a NaN that
//! arithmetic gives are not part of the meaning.

use half::f16;

use super::scalar::{Cast, Element, Float, Integer};
use super::scalar::{bits_binary, compare, integer_binary, number_binary, number_unary};
use super::slices::{self, Real};
use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

macro_rules! with_host {
    ($dtype:expr, $name:ident => $body:expr) => {
        with_host!($dtype, $name => $body;
            Bool bool, I8 i8, U8 u8, I16 i16, U16 u16, I32 i32, U32 u32, I64 i64, U64 u64,
            F16 f16, F32 f32, F64 f64)
    };
    ($dtype:expr, $name:ident => $body:expr; $($variant:ident $host:ty),*) => {
        match $dtype {
            $(DType::$variant => {
                type $name = $host;
                $body
            })*
        }
    };
}

pub fn unary(op: Unary, a: Scalar) -> Scalar {
    match a.dtype {
        DType::Bool if op == Unary::Not => (!read::<bool>(a)).into(),
        DType::Bool => unreachable!("{op:?} of bool"),
        DType::I8 => integer_unary::<i8>(op, read(a)).into(),
        DType::U8 => integer_unary::<u8>(op, read(a)).into(),
        DType::I16 => integer_unary::<i16>(op, read(a)).into(),
        DType::U16 => integer_unary::<u16>(op, read(a)).into(),
        DType::I32 => integer_unary::<i32>(op, read(a)).into(),
        DType::U32 => integer_unary::<u32>(op, read(a)).into(),
        DType::I64 => integer_unary::<i64>(op, read(a)).into(),
        DType::U64 => integer_unary::<u64>(op, read(a)).into(),
        DType::F16 => cast(unary(op, widen(a)), DType::F16),
        DType::F32 => float_unary::<f32>(op, read(a)).into(),
        DType::F64 => float_unary::<f64>(op, read(a)).into(),
    }
}

pub fn binary(op: Binary, a: Scalar, b: Scalar) -> Scalar {
    if matches!(op, Binary::Eq | Binary::Ne | Binary::Lt | Binary::Le) {
        return with_host!(a.dtype, T => compare::<T>(op, read(a), read(b))).into();
    }
    match a.dtype {
        DType::Bool => bits_binary::<bool>(op, read(a), read(b)).into(),
        DType::I8 => integer_binary::<i8>(op, read(a), read(b)).into(),
        DType::U8 => integer_binary::<u8>(op, read(a), read(b)).into(),
        DType::I16 => integer_binary::<i16>(op, read(a), read(b)).into(),
        DType::U16 => integer_binary::<u16>(op, read(a), read(b)).into(),
        DType::I32 => integer_binary::<i32>(op, read(a), read(b)).into(),
        DType::U32 => integer_binary::<u32>(op, read(a), read(b)).into(),
        DType::I64 => integer_binary::<i64>(op, read(a), read(b)).into(),
        DType::U64 => integer_binary::<u64>(op, read(a), read(b)).into(),
        DType::F16 => cast(binary(op, widen(a), widen(b)), DType::F16),
        DType::F32 => float_binary::<f32>(op, read(a), read(b)).into(),
        DType::F64 => float_binary::<f64>(op, read(a), read(b)).into(),
    }
}

pub fn fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    match a.dtype {
        DType::F16 => cast(fma(widen(a), widen(b), widen(c)), DType::F16),
        DType::F32 => read::<f32>(a).fma(read(b), read(c)).into(),
        DType::F64 => read::<f64>(a).fma(read(b), read(c)).into(),
        dtype => unreachable!("fma of {dtype}"),
    }
}

pub fn cast(a: Scalar, to: DType) -> Scalar {
    with_host!(a.dtype, From => with_host!(to, To => Cast::<To>::cast(read::<From>(a)).into()))
}

fn read<T: Element>(a: Scalar) -> T {
    debug_assert_eq!(a.dtype, T::DTYPE);
    T::from_word(a.bits)
}

fn widen(a: Scalar) -> Scalar {
    cast(a, DType::F32)
}

fn integer_unary<T: Integer>(op: Unary, a: T) -> T {
    match op {
        Unary::Not => !a,
        Unary::Popcount => a.popcount(),
        Unary::LeadingZeros => a.leading_zeros(),
        _ => number_unary(op, a),
    }
}

fn float_unary<T: Real>(op: Unary, a: T) -> T {
    match op {
        Unary::Sqrt => a.sqrt(),
        Unary::Floor => a.floor(),
        Unary::Ceil => a.ceil(),
        Unary::Trunc => a.trunc(),
        Unary::Rint => a.rint(),
        Unary::Elementary(function) => slices::one(function, a),
        _ => number_unary(op, a),
    }
}

fn float_binary<T: Real>(op: Binary, a: T, b: T) -> T {
    match op {
        Binary::Chain => a.chain(b),
        Binary::Elementary(function) => slices::one2(function, a, b),
        _ => number_binary(op, a, b),
    }
}
