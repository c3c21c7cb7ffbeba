//! The instructions for each operation. `math/scalar.rs` says what each must give.

use super::super::assemble::Place::{self, Register};
use super::super::assemble::{Condition, General, Jump, RDX};
use super::super::opcodes::*;
use super::emitter::Emitter;
use super::frame;
use super::moves::general::*;
use super::moves::{SCRATCH, SCRATCH_XMM, WithNumber, XMM, is_xmm};
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType::{self, Bool, F16, F32, F64, I32, I64, U32, U64};
use crate::ir::Value;
use crate::op::{Binary, Unary};

/// Instructions on one place. The value is what stands for a register in the encoding.
#[derive(Clone, Copy)]
enum OnPlace {
    Not = 2,
    Neg = 3,
    Mul = 4,
    SignedMul = 5,
    Div = 6,
    SignedDiv = 7,
}

/// The predicate that two floats differ, or one is NaN.
const NOT_EQUAL: u8 = 4;

impl Emitter<'_> {
    pub fn operation(&mut self, value: Value, operation: Operation, [a, b, c]: [Value; 3]) {
        let registers = &mut self.registers;
        match operation {
            _ if operation.is_elementary() => self.call(value, operation, [a, b]),
            Operation::Unary(op, dtype) => {
                let (a, target) = (registers.register(a), registers.define(value));
                self.unary(op, dtype, target, a);
            }
            Operation::Binary(op, dtype) => {
                // Only the second operand may be in memory.
                let commutes = matches!(op, Binary::Add | Binary::Mul | Binary::Chain);
                let (a, b) = if commutes && registers.find(a).is_none() { (b, a) } else { (a, b) };
                let (a, b) = (registers.register(a), registers.place(b));
                let target = registers.define(value);
                self.binary(op, dtype, [target, a], b);
            }
            Operation::Fma(dtype) => {
                let (a, b, c) = (registers.register(a), registers.place(b), registers.place(c));
                let target = registers.define(value);
                self.code().copy(Register(target), c);
                self.code().avx(sized(dtype.size(), VFMADD231SS, VFMADD231SD), target, a, b);
            }
            Operation::Select(dtype) if is_xmm(dtype) => {
                let (mask, b, c) =
                    (registers.place(a), registers.register(b), registers.register(c));
                let (target, code) = (registers.define(value), self.code());
                // A blend looks at the top bit of its mask, whose register the last byte names.
                code.avx_with(RORX_64, [SCRATCH, 0], mask, 1);
                code.copy(Register(SCRATCH_XMM), Register(SCRATCH));
                code.avx_with(VBLENDVPD, [target, c], Register(b), (SCRATCH_XMM - XMM) << 4);
            }
            Operation::Select(_) => {
                let [mask, b, c] = [a, b, c].map(|it| registers.place(it));
                let target = registers.define(value);
                self.code().copy(Register(target), c);
                self.code().compare_with(mask, 0);
                self.move_if(Condition::NotZero, target, b);
            }
            Operation::Copy(dtype) => {
                let (a, target) = (registers.register(a), registers.define(value));
                self.code().copy(Register(target), Register(a));
                if a >= XMM && matches!(dtype, I32 | U32) {
                    self.code().general(4, MOV, target, Register(target));
                }
            }
            Operation::Cast { from, to } => {
                let (a, target) = (registers.register(a), registers.define(value));
                self.cast(from, to, target, a);
            }
        }
    }

    fn move_if(&mut self, condition: Condition, target: u8, source: Place) {
        self.code().general(8, &[0x0f, 0x40 | condition as u8], target, source);
    }

    fn on_place(&mut self, operation: OnPlace, size: usize, place: Place) {
        self.code().general(size, &[0xf7], operation as u8, place);
    }

    fn unary(&mut self, op: Unary, dtype: DType, target: u8, a: u8) {
        let (size, source) = (dtype.size(), Register(a));
        if is_xmm(dtype) {
            let (sign, round) = (1 << (8 * size - 1), sized(size, VROUNDSS, VROUNDSD));
            let (opcode, second, mode) = match op {
                Unary::Neg => (VXORPS, self.constant(sign), None),
                Unary::Abs => (VANDPS, self.constant(sign - 1), None),
                Unary::Sqrt => (sized(size, VSQRTSS, VSQRTSD), source, None),
                Unary::Rint => (round, source, Some(8)),
                Unary::Floor => (round, source, Some(9)),
                Unary::Ceil => (round, source, Some(10)),
                Unary::Trunc => (round, source, Some(11)),
                _ => unreachable!("{op:?} of {dtype}"),
            };
            self.code().avx(opcode, target, a, second);
            return self.code().bytes.extend(mode);
        }
        self.code().copy(Register(target), source);
        match op {
            Unary::Not if dtype == Bool => {
                self.code().with_number(WithNumber::Xor, 4, Register(target), 1);
            }
            Unary::Not => self.on_place(OnPlace::Not, size, Register(target)),
            Unary::Neg => self.on_place(OnPlace::Neg, size, Register(target)),
            Unary::Abs if dtype.is_signed_integer() => {
                self.on_place(OnPlace::Neg, size, Register(target));
                self.move_if(Condition::Negative, target, source);
            }
            Unary::Abs => {}
            Unary::Popcount | Unary::LeadingZeros => {
                let opcode = [0x0f, if op == Unary::Popcount { 0xb8 } else { 0xbd }];
                self.code().bytes.push(0xf3);
                self.code().general(size, &opcode, target, source);
            }
            _ => unreachable!("{op:?} of {dtype}"),
        }
    }

    /// The target is neither operand's register.
    pub fn binary(&mut self, op: Binary, dtype: DType, [target, a]: [u8; 2], b: Place) {
        match is_xmm(dtype) {
            true => self.float_binary(op, dtype.size(), [target, a], b),
            false => self.integer_binary(op, dtype, [target, a], b),
        }
    }

    fn float_binary(&mut self, op: Binary, size: usize, [target, a]: [u8; 2], b: Place) {
        let (compare, code) = (sized(size, VCMPSS, VCMPSD), self.code());
        let scratch = Register(SCRATCH_XMM);
        let predicate = match op {
            Binary::Add => return code.avx(sized(size, VADDSS, VADDSD), target, a, b),
            Binary::Sub => return code.avx(sized(size, VSUBSS, VSUBSD), target, a, b),
            Binary::Mul => return code.avx(sized(size, VMULSS, VMULSD), target, a, b),
            Binary::Div => return code.avx(sized(size, VDIVSS, VDIVSD), target, a, b),
            Binary::Chain => {
                code.avx(sized(size, VMULSS, VMULSD), target, a, b);
                let is_nan = self.jump_if_nan(size, target);
                return self.slow_path(is_nan, move |code| {
                    for factor in [Register(a), b] {
                        code.clear(SCRATCH_XMM);
                        code.avx_with(compare, [SCRATCH_XMM; 2], factor, NOT_EQUAL);
                        code.avx(VANDPS, target, target, scratch);
                    }
                });
            }
            // These instructions give their last operand in a tie, and if either is NaN.
            Binary::Min | Binary::Max => {
                let [narrow, wide] =
                    if op == Binary::Min { [VMINSS, VMINSD] } else { [VMAXSS, VMAXSD] };
                code.copy(scratch, b);
                code.avx(sized(size, narrow, wide), target, SCRATCH_XMM, Register(a));
                let is_nan = self.jump_if_nan(size, SCRATCH_XMM);
                return self.slow_path(is_nan, move |code| code.copy(Register(target), scratch));
            }
            Binary::Eq => 0,
            Binary::Lt => 1,
            Binary::Le => 2,
            Binary::Ne => NOT_EQUAL,
            _ => unreachable!("{op:?} of floats"),
        };
        code.avx_with(compare, [SCRATCH_XMM, a], b, predicate);
        code.copy(Register(target), scratch);
        code.with_number(WithNumber::And, 4, Register(target), 1);
    }

    fn jump_if_nan(&mut self, size: usize, register: u8) -> Jump {
        self.code().avx(sized(size, VUCOMISS, VUCOMISD), register, 0, Register(register));
        self.code().jump_if(Condition::Unordered)
    }

    fn integer_binary(&mut self, op: Binary, dtype: DType, [target, a]: [u8; 2], b: Place) {
        use Condition::*;
        let (size, signed) = (dtype.size(), dtype.is_signed_integer());
        let [less, at_most, greater] =
            if signed { [Less, LessOrEqual, Greater] } else { [Below, BelowOrEqual, Above] };
        let opcode = match op {
            Binary::Add => ADD,
            Binary::Sub => SUB,
            Binary::Mul => IMUL,
            Binary::And => AND,
            Binary::Or => OR,
            Binary::Xor => XOR,
            Binary::Min | Binary::Max => CMP,
            Binary::Eq => return self.compare(Zero, size, [target, a], b),
            Binary::Ne => return self.compare(NotZero, size, [target, a], b),
            Binary::Lt => return self.compare(less, size, [target, a], b),
            Binary::Le => return self.compare(at_most, size, [target, a], b),
            Binary::Shl | Binary::Shr => return self.shift(op, dtype, [target, a], b),
            Binary::Div | Binary::Rem => return self.divide(op, dtype, [target, a], b),
            Binary::MulHigh => {
                self.code().copy(Register(SCRATCH), Register(a));
                self.on_place(if signed { OnPlace::SignedMul } else { OnPlace::Mul }, size, b);
                return self.code().copy(Register(target), Register(RDX.0));
            }
            _ => unreachable!("{op:?} of {dtype}"),
        };
        self.code().copy(Register(target), Register(a));
        self.code().general(size, opcode, target, b);
        if opcode == CMP {
            self.move_if(if op == Binary::Min { greater } else { less }, target, b);
        }
    }

    fn compare(&mut self, condition: Condition, size: usize, [target, a]: [u8; 2], b: Place) {
        let code = self.code();
        code.clear(target);
        code.general(size, CMP, a, b);
        code.general(1, &[0x0f, 0x90 | condition as u8], 0, Register(target));
    }

    /// The processor takes the count modulo the width, so a larger one is a slow path.
    fn shift(&mut self, op: Binary, dtype: DType, [target, a]: [u8; 2], count: Place) {
        let (size, code) = (dtype.size(), self.code());
        let keeps_sign = op == Binary::Shr && dtype.is_signed_integer();
        let opcode = match op {
            Binary::Shl => sized(size, SHLX, SHLX_64),
            _ if keeps_sign => sized(size, SARX, SARX_64),
            _ => sized(size, SHRX, SHRX_64),
        };
        code.copy(Register(SCRATCH), count);
        code.with_number(WithNumber::Compare, 8, Register(SCRATCH), 8 * size as u32);
        let is_large = code.jump_if(Condition::AboveOrEqual);
        code.avx(opcode, target, SCRATCH, Register(a));
        self.slow_path(is_large, move |code| {
            if keeps_sign {
                code.load_number(General(SCRATCH), u64::MAX);
                code.avx(opcode, target, SCRATCH, Register(a));
            } else {
                code.clear(target);
            }
        });
    }

    /// The processor traps on dividing by 0, and may on -1. For both, the quotient is `a * b` and
    /// the remainder is `a & !b`.
    fn divide(&mut self, op: Binary, dtype: DType, [target, a]: [u8; 2], b: Place) {
        let (size, signed, code) = (dtype.size(), dtype.is_signed_integer(), self.code());
        code.copy(Register(SCRATCH), b);
        code.with_number(WithNumber::Add, size, Register(SCRATCH), signed.into());
        code.with_number(WithNumber::Compare, size, Register(SCRATCH), signed.into());
        let would_trap = code.jump_if(Condition::BelowOrEqual);
        code.copy(Register(SCRATCH), Register(a));
        if signed {
            // cqo or cdq, which extends the sign into rdx.
            code.bytes.extend([if size == 8 { 0x48 } else { 0x40 }, 0x99]);
        } else {
            code.clear(RDX.0);
        }
        self.on_place(if signed { OnPlace::SignedDiv } else { OnPlace::Div }, size, b);
        let result = if op == Binary::Div { SCRATCH } else { RDX.0 };
        self.code().copy(Register(target), Register(result));
        self.slow_path(would_trap, move |code| {
            code.copy(Register(target), b);
            if op == Binary::Rem {
                code.general(size, &[0xf7], OnPlace::Not as u8, Register(target));
            }
            code.general(size, if op == Binary::Div { IMUL } else { AND }, target, Register(a));
        });
    }

    /// f16, and the values that the processor converts in another way, go to the constant folder.
    fn cast(&mut self, from: DType, to: DType, target: u8, a: u8) {
        let (source, code) = (Register(a), self.code());
        let is_unusual = match (from, to) {
            (F16, _) | (_, F16) => code.jump(),
            // In a register, the bits above a small integer are zeros.
            _ if to.is_small_integer() => {
                code.copy(Register(target), source);
                return code.with_number(WithNumber::And, 4, Register(target), to.mask() as u32);
            }
            (DType::I8 | DType::I16, _) => {
                // Flipping the sign bit and subtracting it extends the sign.
                code.copy(Register(target), source);
                code.with_number(WithNumber::Xor, 4, Register(target), from.sign_bit() as u32);
                return code.with_number(
                    WithNumber::Sub,
                    4,
                    Register(target),
                    from.sign_bit() as u32,
                );
            }
            (_, Bool) => {
                let zero = self.constant(0);
                return self.binary(Binary::Ne, from, [target, a], zero);
            }
            (F32 | F64, F32 | F64) => {
                return code.avx(sized(from.size(), VCVTSS2SD, VCVTSD2SS), target, a, source);
            }
            (F32 | F64, _) => {
                let result = Register(target);
                code.avx(sized(from.size(), VCVTTSS2SI_64, VCVTTSD2SI_64), target, 0, source);
                // NaN, and what i64 cannot hold, give the least i64.
                if to.size() == 8 {
                    code.with_number(WithNumber::Compare, 8, result, (to == I64).into());
                    code.jump_if(if to == I64 { Condition::Overflow } else { Condition::Negative })
                } else {
                    let (size, narrow) = if to == U32 { (4, MOV) } else { (8, MOVSXD) };
                    code.general(size, narrow, SCRATCH, result);
                    code.general(8, CMP, SCRATCH, result);
                    code.general(4, MOV, target, result);
                    code.jump_if(Condition::NotZero)
                }
            }
            (_, F32 | F64) => {
                code.general(8, if from == I32 { MOVSXD } else { MOV }, SCRATCH, source);
                // The conversion keeps the rest of a register, and would wait for its last writer.
                code.clear(target);
                let convert = sized(to.size(), VCVTSI2SS_64, VCVTSI2SD_64);
                code.avx(convert, target, target, Register(SCRATCH));
                if from != U64 {
                    return;
                }
                code.with_number(WithNumber::Compare, 8, source, 0);
                code.jump_if(Condition::Negative)
            }
            (I32, I64 | U64) => return code.general(8, MOVSXD, target, source),
            _ => return code.general(to.size(), MOV, target, source),
        };
        let number = self.operations.len();
        self.operations.push(Operation::Cast { from, to });
        self.slow_path(is_unusual, move |code| {
            code.call_helper(frame::fold, number, &[source], target);
        });
    }
}
