//! Instructions on one numbering of the registers: the general ones from 0, and xmm from [`XMM`].
//!
//! f32 and f64 live in xmm registers, and the other types in general ones, extended by zeros to 64
//! bits. A register or a home may hold anything above an f32.

use std::mem::offset_of;

use super::super::assemble::{Address, Assembler, General, Place, RAX, RDI, RDX, RSI};
use super::super::opcodes::*;
use super::frame::{FRAME, Frame, Helper};
use crate::dtype::DType;

pub const XMM: u8 = 16;

/// No value gets these, so any instruction may use them for a moment.
pub const SCRATCH: u8 = RAX.0;
pub const SCRATCH_INDEX: u8 = RDX.0;
pub const SCRATCH_XMM: u8 = XMM + 15;

/// Sets of registers, with a bit for each. Values may get these two.
pub const GENERALS: u32 = 0b0011_1111_1100_0010;
pub const XMMS: u32 = 0x7fff << XMM;
/// Those of them that a call may change: all but r12 and r13.
pub const VOLATILE: u32 = (GENERALS | XMMS) & !(0b11 << 12);

pub fn members(mut set: u32) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

pub fn is_xmm(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::F64)
}

pub fn in_frame(offset: usize) -> Place {
    Place::Memory(FRAME.at(offset))
}

/// The opcodes of instructions on general registers, whose first operand is a register.
pub mod general {
    pub const ADD: &[u8] = &[0x03];
    pub const OR: &[u8] = &[0x0b];
    pub const AND: &[u8] = &[0x23];
    pub const SUB: &[u8] = &[0x2b];
    pub const XOR: &[u8] = &[0x33];
    pub const CMP: &[u8] = &[0x3b];
    pub const MOVSXD: &[u8] = &[0x63];
    pub const MOV_STORE_BYTE: &[u8] = &[0x88];
    pub const MOV_STORE: &[u8] = &[0x89];
    pub const MOV: &[u8] = &[0x8b];
    pub const IMUL: &[u8] = &[0x0f, 0xaf];
    pub const MOVZX_BYTE: &[u8] = &[0x0f, 0xb6];
    pub const MOVZX_WORD: &[u8] = &[0x0f, 0xb7];
}

/// Instructions on a place and a number. The value is what stands for a register in the encoding.
#[derive(Clone, Copy)]
pub enum WithNumber {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

impl Assembler {
    /// A scalar AVX or BMI2 instruction. An absent `first` is 0.
    pub fn avx(&mut self, opcode: Opcode, register: u8, first: u8, second: Place) {
        let second = match second {
            Place::Register(number) => Place::Register(number % XMM),
            memory => memory,
        };
        self.vex(opcode, 16, register % XMM, first % XMM, second);
    }

    pub fn avx_with(
        &mut self,
        opcode: Opcode,
        [register, first]: [u8; 2],
        second: Place,
        byte: u8,
    ) {
        self.avx(opcode, register, first, second);
        self.bytes.push(byte);
    }

    pub fn with_number(&mut self, operation: WithNumber, size: usize, place: Place, number: u32) {
        let is_short = number < 0x80;
        self.general(size, &[if is_short { 0x83 } else { 0x81 }], operation as u8, place);
        self.bytes.extend(&number.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    pub fn compare_with(&mut self, place: Place, number: u32) {
        self.with_number(WithNumber::Compare, 4, place, number);
    }

    pub fn clear(&mut self, register: u8) {
        match register {
            XMM.. => self.avx(VXORPS, register, register, Place::Register(register)),
            _ => self.general(4, general::XOR, register, Place::Register(register)),
        }
    }

    /// Copies 64 bits, and keeps the flags. From memory to memory it takes [`SCRATCH`].
    pub fn copy(&mut self, to: Place, from: Place) {
        use Place::{Memory, Register};
        match (to, from) {
            (Register(to), Register(from)) if to == from => {}
            (Register(to @ XMM..), Register(XMM..)) => self.avx(VMOVAPS, to, 0, from),
            (Register(to @ XMM..), Register(_)) => self.avx(VMOVQ_FROM_GENERAL, to, 0, from),
            (Register(_), Register(from @ XMM..)) => self.avx(VMOVQ_TO_GENERAL, from, 0, to),
            (Register(to @ XMM..), Memory(_)) => self.avx(VMOVSD, to, 0, from),
            (Memory(_), Register(from @ XMM..)) => self.avx(VMOVSD_STORE, from, 0, to),
            (Register(to), _) => self.general(8, general::MOV, to, from),
            (Memory(_), Register(from)) => self.general(8, general::MOV_STORE, from, to),
            (Memory(_), Memory(_)) => {
                self.copy(Register(SCRATCH), from);
                self.copy(to, Register(SCRATCH));
            }
        }
    }

    pub fn load_element(&mut self, dtype: DType, register: u8, element: Address) {
        let element = Place::Memory(element);
        match dtype.size() {
            size if is_xmm(dtype) => self.avx(sized(size, VMOVSS, VMOVSD), register, 0, element),
            1 => self.general(4, general::MOVZX_BYTE, register, element),
            2 => self.general(4, general::MOVZX_WORD, register, element),
            size => self.general(size, general::MOV, register, element),
        }
    }

    pub fn store_element(&mut self, dtype: DType, element: Address, register: u8) {
        let element = Place::Memory(element);
        match dtype.size() {
            size if is_xmm(dtype) => {
                self.avx(sized(size, VMOVSS_STORE, VMOVSD_STORE), register, 0, element);
            }
            1 => self.general(4, general::MOV_STORE_BYTE, register, element),
            size => {
                // This prefix makes it 16 bits.
                self.bytes.extend((size == 2).then_some(0x66));
                self.general(size, general::MOV_STORE, register, element);
            }
        }
    }

    pub fn report(&mut self, site: u8) {
        let word = in_frame(offset_of!(Frame, faults) + usize::from(site / 32) * size_of::<u32>());
        self.with_number(WithNumber::Or, 4, word, 1 << (site % 32));
    }

    /// The subroutine behind [`Self::call_helper`], with which the code must begin.
    pub fn helper_gate(&mut self) {
        let saved = |register: u8| in_frame(offset_of!(Frame, saved) + 8 * usize::from(register));
        members(VOLATILE).for_each(|it| self.copy(saved(it), Place::Register(it)));
        // The push aligns the stack.
        self.push(FRAME);
        self.copy(Place::Register(RDI.0), Place::Register(FRAME.0));
        self.copy(Place::Register(RSI.0), Place::Register(SCRATCH_INDEX));
        self.call(General(SCRATCH));
        self.pop(FRAME);
        members(VOLATILE).for_each(|it| self.copy(Place::Register(it), saved(it)));
        self.leave();
    }

    /// Changes only the scratch registers and `result`.
    pub fn call_helper(&mut self, helper: Helper, number: usize, arguments: &[Place], result: u8) {
        for (index, &argument) in arguments.iter().enumerate() {
            self.copy(in_frame(offset_of!(Frame, arguments) + 8 * index), argument);
        }
        self.load_number(General(SCRATCH_INDEX), number as u64);
        self.load_number(General(SCRATCH), helper as usize as u64);
        self.call_to(0);
        self.copy(Place::Register(result), Place::Register(SCRATCH));
    }
}
