//! Chooses the AVX-512 or AVX2 instructions for each operation.
//!
//! In a vector a small integer takes 32 bits, of which the upper ones are zeros.

mod halves;
mod idioms;
mod memory;

use hashbrown::HashMap;

use super::listing::{
    Class, Constants, Form, Instruction, Kind, Listing, Operands, Shape, Source, Value,
};
use super::opcodes::*;
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType::{self, Bool, F16, F32, F64, I32, I64, U32, U64};
use crate::dtype::Scalar;
use crate::op::{Binary, Unary};

/// Whether [`Selector::operation`] takes it. Elementary functions are for the caller to expand.
pub fn supports(avx512: bool, operation: Operation) -> bool {
    match operation {
        Operation::Copy(dtype) | Operation::Select(dtype) => dtype != F16,
        Operation::Fma(_) => true,
        Operation::Unary(Unary::Popcount | Unary::Elementary(_), _) => false,
        Operation::Unary(op, _) => avx512 || op != Unary::LeadingZeros,
        Operation::Binary(op, dtype) => match op {
            Binary::Div => dtype.is_float(),
            Binary::Rem | Binary::Elementary(_) => false,
            Binary::MulHigh => dtype.size() == 4,
            Binary::Shr => avx512 || dtype != I64,
            _ => true,
        },
        Operation::Cast { from: F16, .. } | Operation::Cast { to: F16, .. } => false,
        Operation::Cast { from: I64 | U64, to: F32 | F64 }
        | Operation::Cast { from: F32 | F64, to: I64 | U64 } => avx512,
        Operation::Cast { .. } => true,
    }
}

/// `a` if `a < b`, and else `b`.
fn lesser(size: usize) -> Opcode {
    sized(size, VMINPS, VMINPD)
}

/// `a` if `a > b`, and else `b`.
fn greater(size: usize) -> Opcode {
    sized(size, VMAXPS, VMAXPD)
}

/// The predicate that either float is NaN.
const UNORDERED: u8 = 3;

pub use idioms::{divider_time, roots_to_iterate};

pub struct Selector<'a> {
    pub shape: Shape,
    pub listing: Listing,
    constants: &'a mut Constants,
    /// The floats of each mask that says that one is less than another.
    orderings: HashMap<Value, (Value, Value)>,
    /// The upper vector of each value that fills two. The lower one stands for the value.
    uppers: HashMap<Value, Value>,
    /// How many more square roots are to be found without the divider.
    pub roots_to_iterate: usize,
}

impl<'a> Selector<'a> {
    pub fn new(shape: Shape, constants: &'a mut Constants) -> Self {
        Self {
            shape,
            listing: Listing::default(),
            constants,
            orderings: HashMap::new(),
            uppers: HashMap::new(),
            roots_to_iterate: 0,
        }
    }

    pub fn size(&self, value: Value) -> usize {
        match self.listing.get(value).class {
            Class::Vector(size) => size,
            _ => unreachable!("only a vector's elements have a size"),
        }
    }

    fn form(&self, opcode: Opcode, size: usize) -> Form {
        Form { opcode, length: self.shape.lanes * size, immediate: None, layout: Operands::Whole }
    }

    fn compute(&mut self, form: Form, class: Class, a: Option<Value>, b: Value) -> Value {
        self.listing.add(Kind::Compute(form), class, [a, Some(b), None, None])
    }

    /// An instruction whose operands and result are alike.
    fn plain(&mut self, opcode: Opcode, a: impl Into<Option<Value>>, b: Value) -> Value {
        let size = self.size(b);
        self.compute(self.form(opcode, size), Class::Vector(size), a.into(), b)
    }

    /// An instruction that reads `tied` and overwrites it.
    fn over(&mut self, opcode: Opcode, immediate: Option<u8>, [a, b, tied]: [Value; 3]) -> Value {
        let size = self.size(tied);
        let kind = Kind::Compute(Form { immediate, ..self.form(opcode, size) });
        self.listing.add(kind, Class::Vector(size), [Some(a), Some(b), None, Some(tied)])
    }

    /// `c + a * b` or `c - a * b`.
    fn fused(&mut self, opcode: Opcode, a: Value, b: Value, c: Value) -> Value {
        self.over(opcode, None, [a, b, c])
    }

    fn with_immediate(&mut self, opcode: Opcode, a: Value, immediate: u8) -> Value {
        let form = Form { immediate: Some(immediate), ..self.form(opcode, self.size(a)) };
        self.compute(form, Class::Vector(self.size(a)), None, a)
    }

    /// An instruction whose result may differ in size from its operand.
    fn convert(&mut self, opcode: Opcode, a: Value, size: usize) -> Value {
        let form = Form { layout: Operands::Partial, ..self.form(opcode, size.max(self.size(a))) };
        self.compute(form, Class::Vector(size), None, a)
    }

    pub fn broadcast(&mut self, source: Source, dtype: DType) -> Value {
        let class = Class::Vector(dtype.size().max(4));
        let value = self.listing.add(Kind::Broadcast(source), class, [None; 4]);
        if dtype == Bool { self.cast(value, U32, Bool) } else { value }
    }

    pub fn constant(&mut self, Scalar { dtype, bits }: Scalar) -> Value {
        // A 32-bit constant fills its word, so that it can serve 64-bit instructions too.
        let word = if dtype.size() == 8 { bits } else { bits << 32 | bits };
        let position = self.constants.position(word);
        self.broadcast(Source::Constant(position), dtype)
    }

    fn number(&mut self, dtype: DType, value: f64) -> Value {
        self.constant(Scalar::from_f64(dtype, value))
    }

    /// The low bits of `bits`, for a vector like this one.
    fn bits(&mut self, like: Value, bits: u64) -> Value {
        self.constant(if self.size(like) == 8 { bits.into() } else { (bits as u32).into() })
    }

    fn sign_bit(&mut self, like: Value) -> Value {
        self.bits(like, 1 << (8 * self.size(like) - 1))
    }

    /// A 64-bit constant, for instructions that see a vector like this one as 64-bit words.
    fn word(&mut self, like: Value, bits: u64) -> Value {
        let word = self.constant(bits.into());
        if self.size(like) == 8 {
            return word;
        }
        let form = self.form(VMOVAPS, 4);
        self.compute(form, Class::Vector(4), None, word)
    }

    /// Narrows each 32 bits of an AVX2 vector to 16, by an instruction that saturates.
    fn pack_words(&mut self, pack: Opcode, a: Value) -> Value {
        let upper = Form { length: 32, immediate: Some(0x0e), ..self.form(VPERMQ, 4) };
        let upper = self.compute(upper, Class::Vector(4), None, a);
        let pack = Form { length: 16, ..self.form(pack, 4) };
        self.compute(pack, Class::Vector(4), Some(a), upper)
    }

    /// The mask, fit for elements of this size.
    pub fn resized(&mut self, mask: Value, size: usize) -> Value {
        match size {
            _ if self.shape.avx512 || self.size(mask) == size => mask,
            4 => self.pack_words(VPACKSSDW, mask),
            _ => self.convert(VPMOVSXDQ, mask, 8),
        }
    }

    /// `And`, `Or` or `Xor`, of masks or of integers.
    pub fn logic(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (for_masks, for_vectors) = logic_opcodes(op);
        if self.listing.get(a).class == Class::Mask {
            for (comparison, mask) in [(b, a), (a, b)].into_iter().filter(|_| op == Binary::And) {
                if let Instruction {
                    kind: kind @ Kind::Compute(_),
                    operands: [x, y, None, _],
                    ..
                } = *self.listing.get(comparison)
                {
                    return self.listing.add(kind, Class::Mask, [x, y, Some(mask), None]);
                }
            }
            let kind = Kind::Logic(for_masks);
            return self.listing.add(kind, Class::Mask, [Some(a), Some(b), None, None]);
        }
        if let Some(fused) = self.fused_logic(op, a, b).or_else(|| self.fused_logic(op, b, a)) {
            return fused;
        }
        let b = self.resized(b, self.size(a));
        self.plain(for_vectors, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        if self.listing.get(a).class == Class::Mask {
            let kind = Kind::Logic(KNOTW);
            return self.listing.add(kind, Class::Mask, [None, Some(a), None, None]);
        }
        let ones = self.bits(a, u64::MAX);
        self.logic(Binary::Xor, a, ones)
    }

    pub fn select(&mut self, mask: Value, a: Value, b: Value) -> Value {
        let size = self.size(a);
        match self.orderings.get(&mask) {
            Some(&pair) if pair == (a, b) => return self.plain(lesser(size), a, b),
            Some(&pair) if pair == (b, a) => return self.plain(greater(size), a, b),
            _ => {}
        }
        // AVX-512 can compute `a` over `b`, under the mask, where `a`'s elements are the mask's.
        if let Instruction { kind: kind @ Kind::Compute(form), operands: [x, y, None, None], class } =
            *self.listing.get(a)
            && self.shape.avx512
            && (form.layout, form.opcode.width != Width::W0) == (Operands::Whole, size == 8)
            && divider_time(kind) == 0
        {
            return self.listing.add(kind, class, [x, y, Some(mask), Some(b)]);
        }
        let blend = if self.shape.avx512 { sized(size, VPBLENDMD, VPBLENDMQ) } else { VBLENDVPS };
        let operands = [Some(b), Some(a), Some(self.resized(mask, size)), None];
        self.listing.add(Kind::Compute(self.form(blend, size)), Class::Vector(size), operands)
    }

    fn comparison(&mut self, opcode: Opcode, predicate: u8, a: Value, b: Value) -> Value {
        let class = if self.shape.avx512 { Class::Mask } else { Class::Vector(self.size(a)) };
        let form = Form { immediate: Some(predicate), ..self.form(opcode, self.size(a)) };
        self.compute(form, class, Some(a), b)
    }

    fn is_nan(&mut self, a: Value) -> Value {
        self.comparison(sized(self.size(a), VCMPPS, VCMPPD), UNORDERED, a, a)
    }

    fn compare_floats(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let mask = self.comparison(sized(self.size(a), VCMPPS, VCMPPD), predicate(op), a, b);
        if op == Binary::Lt {
            self.orderings.insert(mask, (a, b));
        }
        mask
    }

    pub fn compare_integers(&mut self, op: Binary, dtype: DType, a: Value, b: Value) -> Value {
        let (size, signed) = (dtype.size(), dtype.is_signed_integer());
        if let Some(test) = self.bit_test(op, a, b) {
            return test;
        }
        if self.shape.avx512 {
            let (narrow, wide) = if signed { (VPCMPD, VPCMPQ) } else { (VPCMPUD, VPCMPUQ) };
            return self.comparison(sized(size, narrow, wide), predicate(op), a, b);
        }
        match op {
            Binary::Eq => self.plain(sized(size, VPCMPEQD, VPCMPEQQ), a, b),
            Binary::Lt => {
                let sign = self.sign_bit(a);
                let [a, b] =
                    [a, b].map(|it| if signed { it } else { self.logic(Binary::Xor, it, sign) });
                self.plain(sized(size, VPCMPGTD, VPCMPGTQ), b, a)
            }
            _ => {
                let opposite = if op == Binary::Ne { Binary::Eq } else { Binary::Lt };
                let opposite = self.compare_integers(opposite, dtype, b, a);
                self.not(opposite)
            }
        }
    }

    pub fn operation(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Value {
        match operation {
            Operation::Copy(_) => a,
            _ if self.fills_two(operation.widest()) => self.in_halves(operation, [a, b, c]),
            Operation::Unary(op, dtype) => self.unary(op, dtype, a),
            Operation::Binary(op, dtype) => self.binary(op, dtype, a, b),
            Operation::Fma(dtype) => {
                self.fused(sized(dtype.size(), VFMADD231PS, VFMADD231PD), a, b, c)
            }
            Operation::Select(Bool) => {
                let differ = self.logic(Binary::Xor, b, c);
                let flips = self.logic(Binary::And, differ, a);
                self.logic(Binary::Xor, c, flips)
            }
            Operation::Select(_) => self.select(a, b, c),
            Operation::Cast { from, to } => self.cast(a, from, to),
        }
    }

    fn unary(&mut self, op: Unary, dtype: DType, a: Value) -> Value {
        let size = dtype.size();
        let round = sized(size, VROUNDPS, VROUNDPD);
        match op {
            Unary::Not => self.not(a),
            Unary::Neg if dtype.is_float() => {
                let sign = self.sign_bit(a);
                self.logic(Binary::Xor, a, sign)
            }
            Unary::Neg => {
                let zero = self.bits(a, 0);
                self.binary(Binary::Sub, dtype, zero, a)
            }
            Unary::Abs if dtype.is_float() => {
                let magnitude = self.bits(a, u64::MAX >> (65 - 8 * size));
                self.logic(Binary::And, a, magnitude)
            }
            Unary::Abs if dtype.is_signed_integer() => {
                let negated = self.unary(Unary::Neg, dtype, a);
                self.binary(Binary::Max, dtype, a, negated)
            }
            Unary::Abs => a,
            Unary::LeadingZeros => self.plain(sized(size, VPLZCNTD, VPLZCNTQ), None, a),
            Unary::Sqrt if dtype == F32 && self.roots_to_iterate > 0 => self.iterated_root(a),
            Unary::Sqrt => self.plain(sized(size, VSQRTPS, VSQRTPD), None, a),
            Unary::Rint => self.with_immediate(round, a, 8),
            Unary::Floor => self.with_immediate(round, a, 9),
            Unary::Ceil => self.with_immediate(round, a, 10),
            Unary::Trunc => self.with_immediate(round, a, 11),
            Unary::Popcount | Unary::Elementary(_) => unreachable!("{op:?} is not supported"),
        }
    }

    pub fn binary(&mut self, op: Binary, dtype: DType, a: Value, b: Value) -> Value {
        match (op, dtype) {
            (Binary::And | Binary::Or | Binary::Xor, _) => self.logic(op, a, b),
            (_, Bool) => {
                let differ = self.logic(Binary::Xor, a, b);
                if op == Binary::Eq { self.not(differ) } else { differ }
            }
            (_, F32 | F64) => self.float_binary(op, dtype, a, b),
            _ => self.integer_binary(op, dtype, a, b),
        }
    }

    fn float_binary(&mut self, op: Binary, dtype: DType, a: Value, b: Value) -> Value {
        let size = dtype.size();
        match op {
            Binary::Add => self.plain(sized(size, VADDPS, VADDPD), a, b),
            Binary::Mul => self.plain(sized(size, VMULPS, VMULPD), a, b),
            Binary::Sub => self.plain(sized(size, VSUBPS, VSUBPD), a, b),
            Binary::Div => self.plain(sized(size, VDIVPS, VDIVPD), a, b),
            Binary::Min | Binary::Max => {
                let chosen =
                    self.plain(if op == Binary::Min { lesser(size) } else { greater(size) }, b, a);
                let spreads = self.is_nan(b);
                self.select(spreads, b, chosen)
            }
            Binary::Chain => {
                let (product, zero) =
                    (self.float_binary(Binary::Mul, dtype, a, b), self.bits(a, 0));
                let undefined = self.is_nan(product);
                let [a, b] = [a, b].map(|factor| {
                    let is_zero = self.compare_floats(Binary::Eq, factor, zero);
                    self.logic(Binary::And, undefined, is_zero)
                });
                let vanishes = self.logic(Binary::Or, a, b);
                self.select(vanishes, zero, product)
            }
            _ => self.compare_floats(op, a, b),
        }
    }

    fn integer_binary(&mut self, op: Binary, dtype: DType, a: Value, b: Value) -> Value {
        let (size, signed) = (dtype.size(), dtype.is_signed_integer());
        let has_instruction = size == 4 || self.shape.avx512;
        let opcode = match op {
            Binary::Add => sized(size, VPADDD, VPADDQ),
            Binary::Sub => sized(size, VPSUBD, VPSUBQ),
            Binary::Mul if has_instruction => sized(size, VPMULLD, VPMULLQ),
            Binary::Mul => return self.long_product(a, b),
            Binary::MulHigh => return self.high_product(signed, a, b),
            Binary::Shl => sized(size, VPSLLVD, VPSLLVQ),
            Binary::Shr if signed => sized(size, VPSRAVD, VPSRAVQ),
            Binary::Shr => sized(size, VPSRLVD, VPSRLVQ),
            Binary::Min if has_instruction && signed => sized(size, VPMINSD, VPMINSQ),
            Binary::Min if has_instruction => sized(size, VPMINUD, VPMINUQ),
            Binary::Max if has_instruction && signed => sized(size, VPMAXSD, VPMAXSQ),
            Binary::Max if has_instruction => sized(size, VPMAXUD, VPMAXUQ),
            Binary::Min | Binary::Max => {
                let less = self.compare_integers(Binary::Lt, dtype, a, b);
                return if op == Binary::Min {
                    self.select(less, a, b)
                } else {
                    self.select(less, b, a)
                };
            }
            _ => return self.compare_integers(op, dtype, a, b),
        };
        self.plain(opcode, a, b)
    }

    /// Moves the upper half of each 64 bits to the lower.
    fn upper_halves(&mut self, a: Value) -> Value {
        let count = self.word(a, 32);
        self.plain(VPSRLVQ, a, count)
    }

    /// The 64-bit products of the lower halves of each 64 bits.
    fn widening_product(&mut self, signed: bool, a: Value, b: Value) -> Value {
        self.plain(if signed { VPMULDQ } else { VPMULUDQ }, a, b)
    }

    fn high_product(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let even = self.widening_product(signed, a, b);
        let [even, a, b] = [even, a, b].map(|it| self.upper_halves(it));
        let (odd, upper) = (self.widening_product(signed, a, b), self.word(a, u64::MAX << 32));
        let odd = self.logic(Binary::And, odd, upper);
        self.logic(Binary::Or, even, odd)
    }

    fn long_product(&mut self, a: Value, b: Value) -> Value {
        let [upper_a, upper_b] = [a, b].map(|it| self.upper_halves(it));
        let [low, left, right] =
            [(a, b), (upper_a, b), (a, upper_b)].map(|(a, b)| self.widening_product(false, a, b));
        let (cross, count) = (self.binary(Binary::Add, U64, left, right), self.bits(a, 32));
        let high = self.binary(Binary::Shl, U64, cross, count);
        self.binary(Binary::Add, U64, low, high)
    }

    fn cast(&mut self, a: Value, from: DType, to: DType) -> Value {
        match (from, to) {
            _ if to.is_small_integer() => {
                let low_bits = self.bits(a, to.mask());
                self.logic(Binary::And, a, low_bits)
            }
            (DType::U8 | DType::U16, _) => a,
            (DType::I8 | DType::I16, _) => {
                // Flipping the sign bit and subtracting it extends the sign.
                let sign = self.bits(a, from.sign_bit());
                let flipped = self.logic(Binary::Xor, a, sign);
                self.binary(Binary::Sub, I32, flipped, sign)
            }
            (Bool, _) => {
                let [one, zero] = [1.0, 0.0].map(|value| self.number(to, value));
                self.select(a, one, zero)
            }
            (_, Bool) => {
                let zero = self.bits(a, 0);
                self.binary(Binary::Ne, from, a, zero)
            }
            (F32 | F64, F32 | F64) => {
                self.convert(sized(from.size(), VCVTPS2PD, VCVTPD2PS), a, to.size())
            }
            (F32 | F64, _) => self.float_to_integer(a, from, to),
            (_, F32 | F64) => self.integer_to_float(a, from, to),
            _ if from.size() == to.size() => a,
            (I32, _) => self.convert(VPMOVSXDQ, a, 8),
            (U32, _) => self.convert(VPMOVZXDQ, a, 8),
            _ if self.shape.avx512 => {
                let form = self.form(VPMOVQD, 8);
                self.compute(Form { layout: Operands::Reversed, ..form }, Class::Vector(4), None, a)
            }
            _ => {
                let pairs = self.with_immediate(VPSHUFD, a, 0x08);
                let form = Form { immediate: Some(0x08), ..self.form(VPERMQ, 8) };
                self.compute(form, Class::Vector(4), None, pairs)
            }
        }
    }

    fn integer_to_float(&mut self, a: Value, from: DType, to: DType) -> Value {
        let (narrow, wide) = match (from.is_signed_integer(), to) {
            (true, F32) => (VCVTDQ2PS, VCVTQQ2PS),
            (true, _) => (VCVTDQ2PD, VCVTQQ2PD),
            (false, _) if !self.shape.avx512 => {
                // Both halves convert exactly, so only their sum rounds.
                let halves = [(Binary::Shr, 16), (Binary::And, 0xffff)].map(|(op, bits)| {
                    let operand = self.bits(a, bits);
                    let half = self.binary(op, U32, a, operand);
                    self.integer_to_float(half, I32, to)
                });
                let weight = self.number(to, 65536.0);
                let upper = self.binary(Binary::Mul, to, halves[0], weight);
                return self.binary(Binary::Add, to, upper, halves[1]);
            }
            (false, F32) => (VCVTUDQ2PS, VCVTUQQ2PS),
            (false, _) => (VCVTUDQ2PD, VCVTUQQ2PD),
        };
        self.convert(sized(from.size(), narrow, wide), a, to.size())
    }

    /// Out of range, this gives the least signed integer, or the greatest unsigned one.
    fn truncate(&mut self, a: Value, from: DType, to: DType) -> Value {
        let (narrow, wide) = match to {
            I32 => (VCVTTPS2DQ, VCVTTPD2DQ),
            U32 => (VCVTTPS2UDQ, VCVTTPD2UDQ),
            I64 => (VCVTTPS2QQ, VCVTTPD2QQ),
            _ => (VCVTTPS2UQQ, VCVTTPD2UQQ),
        };
        self.convert(sized(from.size(), narrow, wide), a, to.size())
    }

    fn float_to_integer(&mut self, a: Value, from: DType, to: DType) -> Value {
        let bits = 8 * to.size() as i32 - i32::from(to.is_signed_integer());
        let (zero, limit) = (self.bits(a, 0), self.number(from, 2f64.powi(bits)));
        let within = if to.is_signed_integer() {
            let (truncated, undefined) = (self.truncate(a, from, to), self.is_nan(a));
            let zero = self.bits(truncated, 0);
            self.select(undefined, zero, truncated)
        } else {
            let positive = self.plain(greater(from.size()), a, zero);
            if self.shape.avx512 {
                return self.truncate(positive, from, to);
            }
            // From 2^31 on, the first conversion gives just the top bit, and the second the rest.
            let half = self.number(from, 2f64.powi(31));
            let excess = self.binary(Binary::Sub, from, positive, half);
            let excess = self.plain(greater(from.size()), excess, zero);
            let [top, rest] = [positive, excess].map(|it| self.truncate(it, from, I32));
            self.logic(Binary::Or, top, rest)
        };
        let (over, most) =
            (self.compare_floats(Binary::Le, limit, a), self.number(to, f64::INFINITY));
        self.select(over, most, within)
    }
}

/// The opcodes for masks and for vectors.
fn logic_opcodes(op: Binary) -> (Opcode, Opcode) {
    match op {
        Binary::And => (KANDW, VPAND),
        Binary::Or => (KORW, VPOR),
        _ => (KXORW, VPXOR),
    }
}

fn predicate(op: Binary) -> u8 {
    match op {
        Binary::Eq => 0,
        Binary::Lt => 1,
        Binary::Le => 2,
        Binary::Ne => 4,
        _ => unreachable!("{op:?} is not supported"),
    }
}
