//! Writes operations on the storage types as operations on 32 bits, so that a back end needs no
//! arithmetic of 8 or 16. For example, `a + b` in u8 is `u8(u32(a) + u32(b))`.

use super::{Block, Expr, Kernel, Value};
use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

/// Whether one [`Expr::Cast`] may do it.
pub fn casts_directly(from: DType, to: DType) -> bool {
    let is_word = |dtype| matches!(dtype, DType::I32 | DType::U32);
    !(from.is_small_integer() || to.is_small_integer()) || is_word(from) || is_word(to)
}

impl Kernel {
    /// Casts between any two types.
    pub fn cast(&mut self, block: &mut Block, mut value: Value, to: DType) -> Value {
        let from = self.dtype(value);
        if from == to {
            return value;
        }
        if !casts_directly(from, to) {
            value = self.define(block, DType::I32, Expr::Cast(value));
        }
        if from.is_float() && to.is_small_integer() {
            // A float saturates, where an i32 would wrap.
            for (op, end) in [(Binary::Max, f64::NEG_INFINITY), (Binary::Min, f64::INFINITY)] {
                value = self.with_number(block, op, value, Scalar::from_f64(to, end).to_f64());
            }
        }
        self.define(block, to, Expr::Cast(value))
    }

    /// The value in the type that it is computed in.
    pub fn widen(&mut self, block: &mut Block, value: Value) -> Value {
        self.cast(block, value, self.dtype(value).arithmetic())
    }

    /// An operation on any type.
    pub fn unary(&mut self, block: &mut Block, op: Unary, a: Value) -> Value {
        let (dtype, mut wide) = (self.dtype(a), self.widen(block, a));
        if dtype.is_small_integer() && matches!(op, Unary::Popcount | Unary::LeadingZeros) {
            // The bits that widening added must not count.
            wide = self.with_number(block, Binary::And, wide, dtype.mask() as f64);
        }
        let mut result = self.define(block, dtype.arithmetic(), Expr::Unary(op, wide));
        if dtype.is_small_integer() && op == Unary::LeadingZeros {
            result = self.with_number(block, Binary::Sub, result, (32 - 8 * dtype.size()) as f64);
        }
        self.cast(block, result, dtype)
    }

    /// An operation on any type. f32 rounds the sums, products and quotients of f16 exactly.
    pub fn binary(&mut self, block: &mut Block, op: Binary, operands: [Value; 2]) -> Value {
        let dtype = self.dtype(operands[0]);
        let [a, b] = operands.map(|operand| self.widen(block, operand));
        let result = if dtype.is_small_integer() && op == Binary::MulHigh {
            let product = self.define(block, dtype.arithmetic(), Expr::Binary(Binary::Mul, a, b));
            self.with_number(block, Binary::Shr, product, (8 * dtype.size()) as f64)
        } else {
            self.define(block, op.result(dtype.arithmetic()), Expr::Binary(op, a, b))
        };
        self.cast(block, result, op.result(dtype))
    }

    /// `a * b + c`, on any float.
    pub fn fma(&mut self, block: &mut Block, operands: [Value; 3]) -> Value {
        let dtype = self.dtype(operands[0]);
        let [a, b, c] = operands.map(|operand| self.widen(block, operand));
        let result = self.define(block, dtype.arithmetic(), Expr::Fma(a, b, c));
        self.cast(block, result, dtype)
    }

    fn with_number(&mut self, block: &mut Block, op: Binary, a: Value, number: f64) -> Value {
        let dtype = self.dtype(a);
        let b = self.define(block, dtype, Expr::Constant(Scalar::from_f64(dtype, number)));
        self.define(block, dtype, Expr::Binary(op, a, b))
    }
}
