//! Encodes the x86-64 instructions that generated code uses.

use super::opcodes::{Map, Opcode, Width};

/// A general register, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct General(pub u8);

pub const RAX: General = General(0);
pub const RCX: General = General(1);
pub const RDX: General = General(2);
pub const RSI: General = General(6);
pub const RDI: General = General(7);
pub const R8: General = General(8);
pub const R9: General = General(9);
pub const R10: General = General(10);
pub const R11: General = General(11);

/// With a mask register's number: lanes that it leaves out become 0.
pub const ZEROING: u8 = 0x80;

/// The operand that may be in memory.
#[derive(Clone, Copy)]
pub enum Place {
    Register(u8),
    Memory(Address),
}

#[derive(Clone, Copy)]
pub struct Address {
    base: General,
    /// A general or a vector register, and its factor.
    index: Option<(u8, usize)>,
    offset: i32,
    /// The bytes accessed, in which AVX-512 counts a short offset.
    bytes: usize,
}

impl General {
    pub fn at(self, offset: impl TryInto<i32>) -> Address {
        let offset = offset.try_into().ok().expect("a plan is far smaller than 2 GiB");
        Address { base: self, index: None, offset, bytes: 1 }
    }

    pub fn number(self) -> u8 {
        self.0
    }
}

impl Address {
    pub fn indexed(self, index: u8, factor: usize) -> Self {
        Self { index: Some((index, factor)), ..self }
    }

    pub fn bytes(self, bytes: usize) -> Place {
        Place::Memory(Self { bytes, ..self })
    }
}

impl Place {
    /// The high bits of its registers, as the X and B bits of a prefix.
    fn extension(self) -> u8 {
        match self {
            Self::Register(number) => number >> 3,
            Self::Memory(Address { base, index, .. }) => {
                (index.map_or(0, |(index, _)| index >> 3 & 1) << 1) | base.0 >> 3
            }
        }
    }
}

/// Instructions on general registers that take a register and a [`Place`].
#[derive(Clone, Copy)]
pub enum Scalar {
    Add = 0x03,
    And = 0x23,
    Xor = 0x33,
    Compare = 0x3b,
    SignExtend = 0x63,
    Test = 0x85,
    Load = 0x8b,
    LoadAddress = 0x8d,
}

#[derive(Clone, Copy)]
pub enum Condition {
    Overflow = 0,
    Below = 2,
    AboveOrEqual = 3,
    Zero = 4,
    NotZero = 5,
    BelowOrEqual = 6,
    Above = 7,
    Negative = 8,
    /// After a comparison of floats, one of which is NaN.
    Unordered = 10,
    Less = 12,
    LessOrEqual = 14,
    Greater = 15,
}

/// A jump whose destination is not known yet.
pub struct Jump(usize);

#[derive(Default)]
pub struct Assembler {
    pub bytes: Vec<u8>,
}

impl Assembler {
    pub fn here(&self) -> usize {
        self.bytes.len()
    }

    fn operands(&mut self, register: u8, place: Place, unit: usize) {
        let register = (register & 7) << 3;
        let Address { base, index, offset, .. } = match place {
            Place::Register(number) => return self.bytes.push(0xc0 | register | number & 7),
            Place::Memory(address) => address,
        };
        let short = i8::try_from(offset >> unit.ilog2()).ok();
        let short = short.filter(|_| offset & (unit as i32 - 1) == 0);
        let mode = if short.is_some() { 0x40 } else { 0x80 };
        match index {
            // No base here is rsp or r12, which would need an index byte too.
            None => self.bytes.push(mode | register | base.0 & 7),
            Some((index, factor)) => {
                let scaled = (factor.ilog2() as u8) << 6 | (index & 7) << 3 | base.0 & 7;
                self.bytes.extend([mode | register | 4, scaled]);
            }
        }
        match short {
            Some(short) => self.bytes.push(short as u8),
            None => self.bytes.extend(offset.to_le_bytes()),
        }
    }

    /// An AVX instruction on vectors of `length` bytes. An absent `first` is 0.
    pub fn vex(&mut self, opcode: Opcode, length: usize, register: u8, first: u8, second: Place) {
        let high = !((register >> 3) << 2 | second.extension()) << 5;
        let last = (!first & 15) << 3 | u8::from(length > 16) << 2 | opcode.prefix as u8;
        if (opcode.map, second.extension()) == (Map::X0F, 0) && opcode.width != Width::W1 {
            self.bytes.extend([0xc5, high & 0x80 | last, opcode.byte]);
        } else {
            let wide = u8::from(opcode.width == Width::W1) << 7;
            self.bytes.extend([0xc4, high | opcode.map as u8, wide | last, opcode.byte]);
        }
        self.operands(register, second, 1);
    }

    /// An AVX-512 instruction. An absent `first` or `mask` is 0.
    pub fn evex(
        &mut self,
        opcode: Opcode,
        length: usize,
        [register, first, mask]: [u8; 3],
        second: Place,
    ) {
        let (upper_first, unit) = match second {
            Place::Memory(Address { index, bytes, .. }) => {
                (first >> 4 | index.map_or(0, |(index, _)| index >> 4), bytes)
            }
            Place::Register(_) => (first >> 4, 1),
        };
        let high = !((register >> 3 & 1) << 3 | second.extension() << 1 | register >> 4) << 4;
        self.bytes.extend([
            0x62,
            high | opcode.map as u8,
            u8::from(opcode.width != Width::W0) << 7 | (!first & 15) << 3 | 4 | opcode.prefix as u8,
            (length.ilog2() as u8 - 4) << 5 | (upper_first ^ 1) << 3 | mask,
            opcode.byte,
        ]);
        self.operands(register, second, unit);
    }

    /// An instruction on general registers: on 64 bits if `size` is 8, and else on the opcode's own.
    pub fn general(&mut self, size: usize, opcode: &[u8], register: u8, place: Place) {
        self.bytes.push(0x40 | u8::from(size == 8) << 3 | (register >> 3) << 2 | place.extension());
        self.bytes.extend(opcode);
        self.operands(register, place, 1);
    }

    fn wide_instruction(&mut self, opcode: &[u8], register: u8, place: Place) {
        self.general(8, opcode, register, place);
    }

    pub fn scalar(&mut self, operation: Scalar, register: General, other: General) {
        self.wide_instruction(&[operation as u8], register.0, Place::Register(other.0));
    }

    pub fn scalar_at(&mut self, operation: Scalar, register: General, address: Address) {
        self.wide_instruction(&[operation as u8], register.0, Place::Memory(address));
    }

    pub fn load_number(&mut self, register: General, number: u64) {
        self.bytes.extend([0x48 | register.0 >> 3, 0xb8 | register.0 & 7]);
        self.bytes.extend(number.to_le_bytes());
    }

    /// Replaces a register that is not 0 with the position of its lowest set bit.
    pub fn find_first_bit(&mut self, register: General) {
        self.wide_instruction(&[0x0f, 0xbc], register.0, Place::Register(register.0));
    }

    pub fn count_bits(&mut self, register: General) {
        self.bytes.push(0xf3);
        self.wide_instruction(&[0x0f, 0xb8], register.0, Place::Register(register.0));
    }

    /// Compares a byte with 0.
    pub fn test_byte(&mut self, address: Address) {
        self.wide_instruction(&[0x80], 7, Place::Memory(address));
        self.bytes.push(0);
    }

    /// Asks for a line to be brought to the first-level cache. No address can make it fault.
    pub fn prefetch(&mut self, address: Address) {
        self.wide_instruction(&[0x0f, 0x18], 1, Place::Memory(address));
    }

    /// Sets one of the low 31 bits of a 64-bit word.
    pub fn set_bit(&mut self, address: Address, bit: u8) {
        self.wide_instruction(&[0x81], 1, Place::Memory(address));
        self.bytes.extend((1u32 << bit).to_le_bytes());
    }

    pub fn push(&mut self, register: General) {
        self.bytes.extend([0x40 | register.0 >> 3, 0x50 | register.0 & 7]);
    }

    pub fn pop(&mut self, register: General) {
        self.bytes.extend([0x40 | register.0 >> 3, 0x58 | register.0 & 7]);
    }

    fn relative(&mut self, opcode: &[u8]) -> Jump {
        self.bytes.extend(opcode);
        self.bytes.extend([0; 4]);
        Jump(self.here())
    }

    pub fn jump_if(&mut self, condition: Condition) -> Jump {
        self.relative(&[0x0f, 0x80 | condition as u8])
    }

    pub fn jump(&mut self) -> Jump {
        self.relative(&[0xe9])
    }

    pub fn jump_to(&mut self, destination: usize) {
        let jump = self.jump();
        self.aim(jump, destination);
    }

    pub fn call_to(&mut self, destination: usize) {
        let jump = self.relative(&[0xe8]);
        self.aim(jump, destination);
    }

    pub fn call(&mut self, register: General) {
        self.wide_instruction(&[0xff], 2, Place::Register(register.0));
    }

    pub fn aim(&mut self, Jump(end): Jump, destination: usize) {
        let distance = destination.wrapping_sub(end) as u32;
        self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
    }

    /// Makes a jump arrive here.
    pub fn land(&mut self, jump: Jump) {
        self.aim(jump, self.here());
    }

    /// Spares the SSE code that follows a penalty.
    pub fn zero_upper_halves(&mut self) {
        self.bytes.extend([0xc5, 0xf8, 0x77]);
    }

    pub fn leave(&mut self) {
        self.bytes.push(0xc3);
    }
}
