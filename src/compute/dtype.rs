//! Element types, and single values of them.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};

/// Stored blobs hold these by position: add at the end only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DType {
    Bool,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    I8,
    U8,
    I16,
    U16,
}

impl DType {
    pub const ALL: [Self; 12] = [
        Self::Bool,
        Self::I32,
        Self::U32,
        Self::I64,
        Self::U64,
        Self::F16,
        Self::F32,
        Self::F64,
        Self::I8,
        Self::U8,
        Self::I16,
        Self::U16,
    ];

    /// Bytes of one element in host memory.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::F16 | Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The type that chains of operations and derivatives are computed in, so that f16 rounds once.
    pub fn working(self) -> Self {
        if self == Self::F16 { Self::F32 } else { self }
    }

    /// The type that a kernel computes in. It is wider for the *storage types*, which are f16 and
    /// the small integers.
    pub fn arithmetic(self) -> Self {
        match self {
            Self::I8 | Self::I16 => Self::I32,
            Self::U8 | Self::U16 => Self::U32,
            _ => self.working(),
        }
    }

    pub fn is_storage(self) -> bool {
        self.arithmetic() != self
    }

    /// An integer of 8 or 16 bits.
    pub const fn is_small_integer(self) -> bool {
        matches!(self, Self::I8 | Self::U8 | Self::I16 | Self::U16)
    }

    /// The bits that an element takes, at the low end of a word.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.size())
    }

    /// The highest bit of an element.
    pub const fn sign_bit(self) -> u64 {
        1 << (8 * self.size() - 1)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            ["bool", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "i8", "u8", "i16", "u16"];
        f.write_str(names[*self as usize])
    }
}

/// One element. Equality is of bits, so NaN equals itself and the two zeros differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub dtype: DType,
    /// The element's bits, zero-extended; a bool is 0 or 1.
    pub bits: u64,
}

impl Scalar {
    pub const fn zero(dtype: DType) -> Self {
        Self { dtype, bits: 0 }
    }

    /// Converts as a cast does: floats round, and integers truncate and saturate.
    pub fn from_f64(dtype: DType, value: f64) -> Self {
        match dtype {
            DType::Bool => (value != 0.0).into(),
            DType::I8 => (value as i8).into(),
            DType::U8 => (value as u8).into(),
            DType::I16 => (value as i16).into(),
            DType::U16 => (value as u16).into(),
            DType::I32 => (value as i32).into(),
            DType::U32 => (value as u32).into(),
            DType::I64 => (value as i64).into(),
            DType::U64 => (value as u64).into(),
            DType::F16 => f16::from_f32(round_to_odd(value)).into(),
            DType::F32 => (value as f32).into(),
            DType::F64 => value.into(),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self.dtype {
            DType::Bool | DType::U8 | DType::U16 | DType::U32 | DType::U64 => self.bits as f64,
            DType::I8 => f64::from(self.bits as i8),
            DType::I16 => f64::from(self.bits as i16),
            DType::I32 => f64::from(self.bits as i32),
            DType::I64 => self.bits as i64 as f64,
            DType::F16 => f16::from_bits(self.bits as u16).to_f64(),
            DType::F32 => f64::from(f32::from_bits(self.bits as u32)),
            DType::F64 => f64::from_bits(self.bits),
        }
    }

    /// Reads one element in the host's layout. Any non-zero byte is a true bool.
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        let mut word = [0; 8];
        word[..dtype.size()].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(word);
        Self { dtype, bits: if dtype == DType::Bool { u64::from(bits != 0) } else { bits } }
    }
}

/// Narrows so that a second rounding, to f16, gives what one rounding would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let rounded_away = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(rounded_away)) | 1)
}

macro_rules! scalar_from {
    ($($host:ty, $dtype:ident, $bits:expr;)*) => {$(
        impl From<$host> for Scalar {
            fn from(value: $host) -> Self {
                Self { dtype: DType::$dtype, bits: $bits(value) }
            }
        }
    )*};
}

scalar_from! {
    bool, Bool, u64::from;
    i8, I8, |value: i8| u64::from(value.cast_unsigned());
    u8, U8, u64::from;
    i16, I16, |value: i16| u64::from(value.cast_unsigned());
    u16, U16, u64::from;
    i32, I32, |value: i32| u64::from(value.cast_unsigned());
    u32, U32, u64::from;
    i64, I64, i64::cast_unsigned;
    u64, U64, std::convert::identity;
    f16, F16, |value: f16| u64::from(value.to_bits());
    f32, F32, |value: f32| u64::from(value.to_bits());
    f64, F64, f64::to_bits;
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dtype {
            DType::Bool => write!(f, "{}", self.bits != 0),
            DType::I8 | DType::I16 | DType::I32 => write!(f, "{}", self.to_f64() as i32),
            DType::I64 => write!(f, "{}", self.bits as i64),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => write!(f, "{}", self.bits),
            DType::F16 | DType::F32 => write!(f, "{:?}", self.to_f64() as f32),
            DType::F64 => write!(f, "{:?}", self.to_f64()),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}{}", self.dtype)
    }
}
