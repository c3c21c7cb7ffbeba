//! A vectorised routine for each operation and type.

use std::array::from_fn;
use std::mem::MaybeUninit;
use std::slice;

use half::f16;

use super::isa::{Isa, Routine};
use crate::dtype::{DType, Scalar};
use crate::ir::{Expr, Kernel, Value};
use crate::math::fold;
use crate::math::scalar::{Bits, Cast, Element, Float, Integer, Number};
use crate::math::slices::{self, Function, Function2, Pick, Pick2, Real};
use crate::op::{Binary, Elementary2, Unary};

/// Routines work on whole chunks of this many lanes.
pub const CHUNK: usize = 16;

/// An operation with the type of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Copy(DType),
    Unary(Unary, DType),
    Binary(Binary, DType),
    Fma(DType),
    Select(DType),
    Cast { from: DType, to: DType },
}

/// The target overlaps no operand, and each has room for whole chunks.
pub struct Call {
    pub target: *mut u8,
    pub operands: [*const u8; 3],
    /// Which operands are one element for all lanes.
    pub uniform: [bool; 3],
    pub lanes: usize,
}

/// Names the unsigned integer of a size.
macro_rules! with_word {
    ($size:expr, $word:ident => $body:expr) => {
        $crate::backend::cpu::routines::with_type!($size, $word => $body; 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
}

/// Evaluates the body with a name for the type that a value stands for.
macro_rules! with_type {
    ($value:expr, $name:ident => $body:expr; $($pattern:pat => $host:ty),*) => {
        match $value {
            $($pattern => {
                type $name = $host;
                $body
            })*
        }
    };
}

pub(super) use {with_type, with_word};

/// Makes a routine of a function of one lane.
macro_rules! lanewise {
    ($isa:expr, |$($name:ident: $type:ty),*| $body:expr) => {
        $isa.routine(
            #[inline(always)]
            // SAFETY: whoever calls a routine vouches for the `Call`.
            |call: &Call| unsafe {
                let mut operands = call.operands.into_iter().zip(call.uniform);
                $(
                    let mut splat = MaybeUninit::uninit();
                    let mut $name = Stream::<$type>::new(operands.next().unwrap(), &mut splat);
                )*
                for chunk in 0..call.lanes.div_ceil(CHUNK) {
                    $(let $name = $name.next();)*
                    let results: [_; CHUNK] = from_fn(
                        #[inline(always)]
                        |lane| {
                            $(let $name = $name[lane];)*
                            $body
                        },
                    );
                    call.target.cast::<[_; CHUNK]>().add(chunk).write(results);
                }
            },
        )
    };
}

/// An operand's chunks. A uniform one is a single chunk that is read again and again, so that one
/// routine serves every mix of operands.
struct Stream<T> {
    chunk: *const [T; CHUNK],
    step: usize,
}

impl<T: Copy> Stream<T> {
    #[inline(always)]
    unsafe fn new((data, uniform): (*const u8, bool), splat: &mut MaybeUninit<[T; CHUNK]>) -> Self {
        if uniform {
            // SAFETY: a uniform is one element.
            Self { chunk: splat.write([unsafe { *data.cast() }; CHUNK]), step: 0 }
        } else {
            Self { chunk: data.cast(), step: 1 }
        }
    }

    #[inline(always)]
    unsafe fn next(&mut self) -> [T; CHUNK] {
        // SAFETY: the caller reads no more chunks than the operand has.
        let values = unsafe { *self.chunk };
        self.chunk = self.chunk.wrapping_add(self.step);
        values
    }
}

impl Operation {
    /// The operation that defines a value, if one does. Absent operands repeat the first.
    pub fn of(kernel: &Kernel, value: Value, expr: &Expr) -> Option<(Self, [Value; 3])> {
        let to = kernel.dtype(value);
        Some(match *expr {
            Expr::Unary(op, a) => (Self::Unary(op, to), [a; 3]),
            Expr::Binary(op, a, b) => (Self::Binary(op, kernel.dtype(a)), [a, b, a]),
            Expr::Fma(a, b, c) => (Self::Fma(to), [a, b, c]),
            Expr::Select(mask, a, b) => (Self::Select(to), [mask, a, b]),
            Expr::Cast(a) => {
                let from = kernel.dtype(a);
                let keeps_bits = from == to
                    || (from.is_integer() && to.is_integer() && from.size() == to.size());
                (if keeps_bits { Self::Copy(to) } else { Self::Cast { from, to } }, [a; 3])
            }
            Expr::Bitcast(a) => (Self::Copy(to), [a; 3]),
            _ => return None,
        })
    }

    pub fn operand_types(self) -> [DType; 3] {
        match self {
            Self::Select(dtype) => [DType::Bool, dtype, dtype],
            Self::Binary(_, dtype) | Self::Cast { from: dtype, .. } => [dtype; 3],
            _ => [self.result(); 3],
        }
    }

    pub fn result(self) -> DType {
        match self {
            Self::Copy(dtype) | Self::Unary(_, dtype) | Self::Fma(dtype) => dtype,
            Self::Select(dtype) | Self::Cast { to: dtype, .. } => dtype,
            Self::Binary(op, dtype) => op.result(dtype),
        }
    }

    /// The size of the largest of its operands and its result.
    pub fn widest(self) -> usize {
        self.operand_types()[1].size().max(self.result().size())
    }

    /// Whether its routine takes no uniform operand.
    pub fn is_elementary(self) -> bool {
        matches!(
            self,
            Self::Unary(Unary::Elementary(_), _) | Self::Binary(Binary::Elementary(_), _)
        )
    }

    /// A guess at the picoseconds that one lane takes.
    pub fn cost(self) -> u64 {
        let plain = match self {
            Self::Binary(Binary::Elementary(Elementary2::Fmod | Elementary2::Polygamma), _) => 2000,
            _ if self.is_elementary() => 400,
            Self::Binary(Binary::Div | Binary::Rem, dtype) if dtype.is_integer() => 2000,
            Self::Binary(Binary::Div, _) | Self::Unary(Unary::Sqrt, _) => 100,
            _ => 20,
        };
        plain * self.result().size().max(4) as u64
    }

    /// The operation on the bits of single values.
    pub fn fold(self, [a, b, c]: [u64; 3]) -> u64 {
        let of = |dtype, bits| Scalar { dtype, bits };
        match self {
            Self::Copy(_) => a,
            Self::Unary(op, dtype) => fold::unary(op, of(dtype, a)).bits,
            Self::Binary(op, dtype) => fold::binary(op, of(dtype, a), of(dtype, b)).bits,
            Self::Fma(dtype) => fold::fma(of(dtype, a), of(dtype, b), of(dtype, c)).bits,
            Self::Select(_) => [c, b][usize::from(a != 0)],
            Self::Cast { from, to } => fold::cast(of(from, a), to).bits,
        }
    }

    /// Bools are bytes here, since the lanes that pad a chunk may hold anything.
    pub fn routine(self, isa: Isa) -> Routine<Call> {
        use DType::{Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
        match self {
            Self::Copy(dtype) => with_word!(dtype.size(), W => lanewise!(isa, |a: W| a)),
            Self::Select(dtype) => with_word!(dtype.size(), W => {
                lanewise!(isa, |mask: u8, a: W, b: W| if mask != 0 { a } else { b })
            }),
            Self::Fma(dtype) => with_type!(dtype, T => {
                lanewise!(isa, |a: T, b: T, c: T| Float::fma(a, b, c))
            }; F32 => f32, _ => f64),
            Self::Unary(_, Bool) => lanewise!(isa, |a: u8| a ^ 1),
            Self::Unary(_, dtype) | Self::Binary(_, dtype) if dtype.is_storage() => {
                unreachable!("{dtype} is for storage")
            }
            Self::Unary(op, F32) => float_unary::<f32>(isa, op),
            Self::Unary(op, F64) => float_unary::<f64>(isa, op),
            Self::Unary(op, dtype) => with_type!(dtype, T => integer_unary::<T>(isa, op);
                I32 => i32, U32 => u32, I64 => i64, _ => u64),
            Self::Binary(Binary::And, Bool) => lanewise!(isa, |a: u8, b: u8| a & b),
            Self::Binary(Binary::Or, Bool) => lanewise!(isa, |a: u8, b: u8| a | b),
            Self::Binary(Binary::Eq, Bool) => lanewise!(isa, |a: u8, b: u8| a ^ b ^ 1),
            Self::Binary(_, Bool) => lanewise!(isa, |a: u8, b: u8| a ^ b),
            Self::Binary(op, F32) => float_binary::<f32>(isa, op),
            Self::Binary(op, F64) => float_binary::<f64>(isa, op),
            Self::Binary(op, dtype) => with_type!(dtype, T => integer_binary::<T>(isa, op);
                I32 => i32, U32 => u32, I64 => i64, _ => u64),
            // The other type has 32 bits, and its sign makes no difference.
            Self::Cast { from, .. } if from.is_small_integer() => with_type!(from, From => {
                lanewise!(isa, |a: From| Cast::<u32>::cast(a))
            }; I8 => i8, U8 => u8, I16 => i16, _ => u16),
            Self::Cast { to: I8 | U8, .. } => lanewise!(isa, |a: u32| a as u8),
            Self::Cast { to: I16 | U16, .. } => lanewise!(isa, |a: u32| a as u16),
            Self::Cast { from, to } => with_type!(to, To => match from {
                Bool => lanewise!(isa, |a: u8| Cast::<To>::cast(a != 0)),
                _ => with_type!(from, From => lanewise!(isa, |a: From| Cast::<To>::cast(a));
                    I32 => i32, U32 => u32, I64 => i64, U64 => u64, F16 => f16, F32 => f32, _ => f64),
            }; Bool => bool, I32 => i32, U32 => u32, I64 => i64, U64 => u64, F16 => f16, F32 => f32, _ => f64),
        }
    }
}

/// Matches operations to the functions of one or two `T`s that they are.
macro_rules! routines {
    ($isa:ident, $op:ident, |$($name:ident),*| { $($table:tt)* } else $rest:expr) => {
        routines!(@ $isa, $op, (|$($name: T),*|), $rest, $($table)*)
    };
    (@ $isa:ident, $op:ident, $head:tt, $rest:expr, $($pattern:pat => $body:expr,)*) => {
        match $op {
            $($pattern => routines!(@one $isa, $head, $body),)*
            _ => $rest,
        }
    };
    (@one $isa:ident, ($($head:tt)*), $body:expr) => {
        lanewise!($isa, $($head)* $body)
    };
}

fn number_unary<T: Number>(isa: Isa, op: Unary) -> Routine<Call> {
    routines!(isa, op, |a| {
        Unary::Neg => a.neg(),
        Unary::Abs => a.abs(),
    } else unreachable!("{op:?} of {}", T::DTYPE))
}

fn integer_unary<T: Integer>(isa: Isa, op: Unary) -> Routine<Call> {
    routines!(isa, op, |a| {
        Unary::Not => !a,
        Unary::Popcount => a.popcount(),
        Unary::LeadingZeros => a.leading_zeros(),
    } else number_unary::<T>(isa, op))
}

fn float_unary<T: Real>(isa: Isa, op: Unary) -> Routine<Call> {
    if let Unary::Elementary(function) = op {
        return slices::pick(function, Elementary::<T>(isa, std::marker::PhantomData));
    }
    routines!(isa, op, |a| {
        Unary::Sqrt => Float::sqrt(a),
        Unary::Floor => Float::floor(a),
        Unary::Ceil => Float::ceil(a),
        Unary::Trunc => Float::trunc(a),
        Unary::Rint => Float::rint(a),
    } else number_unary::<T>(isa, op))
}

fn number_binary<T: Number>(isa: Isa, op: Binary) -> Routine<Call> {
    routines!(isa, op, |a, b| {
        Binary::Add => a.add(b),
        Binary::Sub => a.sub(b),
        Binary::Mul => a.mul(b),
        Binary::Div => a.div(b),
        Binary::Min => a.min(b),
        Binary::Max => a.max(b),
        Binary::Eq => a == b,
        Binary::Ne => a != b,
        Binary::Lt => a < b,
        Binary::Le => a <= b,
    } else unreachable!("{op:?} of {}", <T as Element>::DTYPE))
}

fn integer_binary<T: Integer + Bits>(isa: Isa, op: Binary) -> Routine<Call> {
    routines!(isa, op, |a, b| {
        Binary::Rem => a.rem(b),
        Binary::MulHigh => a.mul_high(b),
        Binary::Shl => a.shl(b),
        Binary::Shr => a.shr(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
    } else number_binary::<T>(isa, op))
}

fn float_binary<T: Real>(isa: Isa, op: Binary) -> Routine<Call> {
    match op {
        Binary::Elementary(function) => {
            slices::pick2(function, Elementary::<T>(isa, std::marker::PhantomData))
        }
        Binary::Chain => lanewise!(isa, |a: T, b: T| Float::chain(a, b)),
        _ => number_binary::<T>(isa, op),
    }
}

struct Elementary<T>(Isa, std::marker::PhantomData<T>);

impl Call {
    #[inline(always)]
    unsafe fn slices<'a, T>(&self) -> ([&'a [T]; 2], &'a mut [T]) {
        // SAFETY: the caller vouches for the call, and that its operands vary.
        unsafe {
            let operands = from_fn(|i| slice::from_raw_parts(self.operands[i].cast(), self.lanes));
            (operands, slice::from_raw_parts_mut(self.target.cast(), self.lanes))
        }
    }
}

impl<T: Real> Pick for Elementary<T> {
    type Output = Routine<Call>;

    fn with<G: Function>(self) -> Routine<Call> {
        self.0.routine(
            #[inline(always)]
            |call: &Call| {
                // SAFETY: whoever calls a routine vouches for the `Call`.
                let ([x, _], target) = unsafe { call.slices() };
                slices::unary::<G, T>(x, target);
            },
        )
    }
}

impl<T: Real> Pick2 for Elementary<T> {
    type Output = Routine<Call>;

    fn with<G: Function2>(self) -> Routine<Call> {
        self.0.routine(
            #[inline(always)]
            |call: &Call| {
                // SAFETY: whoever calls a routine vouches for the `Call`.
                let ([x, y], target) = unsafe { call.slices() };
                slices::binary::<G, T>(x, y, target);
            },
        )
    }
}
