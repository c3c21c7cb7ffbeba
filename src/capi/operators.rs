//! Operators with a host scalar, in one call.

use super::array::exact_scalar;
use super::call::record_quickly;
use super::types::*;
use crate::error::{Result, bail};
use crate::graph::{Graph, NodeId, Op};
use crate::op::Binary;

/// Stands for the function of the same name: `TUFF_OP_ADD` for `tuff_add`.
pub type tuff_op = u32;
pub const TUFF_OP_ADD: tuff_op = 1;
pub const TUFF_OP_SUB: tuff_op = 2;
pub const TUFF_OP_MUL: tuff_op = 3;
pub const TUFF_OP_DIV: tuff_op = 4;
pub const TUFF_OP_MINIMUM: tuff_op = 5;
pub const TUFF_OP_MAXIMUM: tuff_op = 6;
pub const TUFF_OP_AND: tuff_op = 7;
pub const TUFF_OP_OR: tuff_op = 8;
pub const TUFF_OP_XOR: tuff_op = 9;
pub const TUFF_OP_SHL: tuff_op = 10;
pub const TUFF_OP_SHR: tuff_op = 11;
pub const TUFF_OP_EQ: tuff_op = 12;
pub const TUFF_OP_NE: tuff_op = 13;
pub const TUFF_OP_LT: tuff_op = 14;
pub const TUFF_OP_LE: tuff_op = 15;
pub const TUFF_OP_GT: tuff_op = 16;
pub const TUFF_OP_GE: tuff_op = 17;
/// Add this to an operator to make the scalar its first operand.
pub const TUFF_OP_SCALAR_FIRST: tuff_op = 128;

/// The operation, and whether the scalar is its first operand.
#[inline]
fn operation_from(code: tuff_op) -> Result<(Binary, bool)> {
    let op = code & !TUFF_OP_SCALAR_FIRST;
    let binary = match op {
        TUFF_OP_ADD => Binary::Add,
        TUFF_OP_SUB => Binary::Sub,
        TUFF_OP_MUL => Binary::Mul,
        TUFF_OP_DIV => Binary::Div,
        TUFF_OP_MINIMUM => Binary::Min,
        TUFF_OP_MAXIMUM => Binary::Max,
        TUFF_OP_AND => Binary::And,
        TUFF_OP_OR => Binary::Or,
        TUFF_OP_XOR => Binary::Xor,
        TUFF_OP_SHL => Binary::Shl,
        TUFF_OP_SHR => Binary::Shr,
        TUFF_OP_EQ => Binary::Eq,
        TUFF_OP_NE => Binary::Ne,
        TUFF_OP_LT | TUFF_OP_GT => Binary::Lt,
        TUFF_OP_LE | TUFF_OP_GE => Binary::Le,
        _ => bail!(InvalidArgument, "{code} is not an operator; use TUFF_OP_ADD or its like"),
    };
    // a > b is recorded as b < a.
    Ok((binary, (op != code) != matches!(op, TUFF_OP_GT | TUFF_OP_GE)))
}

/// x `op` `value`: what the operator's own function gives for x and `tuff_scalar_like(x, value)`,
/// with no handle to release for the scalar. So 1 - x is
/// `tuff_with_scalar(x, TUFF_OP_SUB + TUFF_OP_SCALAR_FIRST, 1)`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_with_scalar(x: tuff_array, op: tuff_op, value: f64) -> tuff_array {
    let ordered = |x, scalar, is_first| if is_first { [scalar, x] } else { [x, scalar] };
    let quick = |g: &mut Graph, [x]: [NodeId; 1]| {
        let (op, is_first) = operation_from(op).ok()?;
        let scalar = g.hold_scalar(exact_scalar(g[x].dtype, value).ok()?)?;
        let result = g.hold_elementwise(Op::Binary(op), ordered(x, scalar, is_first));
        g.let_go(scalar);
        result
    };
    record_quickly("tuff_with_scalar", [x], quick, |g, [x]| {
        let (op, is_first) = operation_from(op)?;
        let scalar = exact_scalar(g[x].dtype, value).and_then(|value| g.user_scalar(value))?;
        let [a, b] = ordered(x, scalar, is_first);
        g.binary(op, a, b)
    })
}
