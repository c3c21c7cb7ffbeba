//! Values in a shader. Each operator is one SPIR-V instruction, undefined cases included.

use std::ops;

use spirv::{BuiltIn, GlslStd450Op as Glsl, Op, StorageClass, Word};

use super::arguments::{Number, Source};
use super::module::{ARGUMENTS, GLSL, Invariant, Module};
use crate::dtype::{DType, Scalar};

#[derive(Clone, Copy)]
pub struct Val<'m> {
    pub module: &'m Module,
    pub id: Word,
    pub dtype: DType,
}

/// A value, or a number that takes the type of the value beside it.
pub trait Operand<'m> {
    fn beside(self, other: Val<'m>) -> Val<'m>;
}

impl<'m> Operand<'m> for Val<'m> {
    fn beside(self, _: Val<'m>) -> Val<'m> {
        self
    }
}

impl<'m> Operand<'m> for u32 {
    fn beside(self, other: Val<'m>) -> Val<'m> {
        other.number(self.into())
    }
}

/// The unsigned type that holds a value's bits in a shader.
pub fn bits_type(dtype: DType) -> DType {
    if dtype.size() == 8 { DType::U64 } else { DType::U32 }
}

/// Whether the shader holds the type as a float, which it does not for f16.
pub fn is_real(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::F64)
}

impl Module {
    pub fn value(&self, op: Op, dtype: DType, operands: &[Word]) -> Val<'_> {
        Val { module: self, id: self.instruction(op, self.type_of(dtype), operands), dtype }
    }

    fn pure_value(&self, op: Op, dtype: DType, operands: &[Word], is_exact: bool) -> Val<'_> {
        Val { module: self, id: self.pure(op, self.type_of(dtype), operands, is_exact), dtype }
    }

    pub fn uint(&self, value: u32) -> Val<'_> {
        Val { module: self, id: self.word(value), dtype: DType::U32 }
    }

    pub fn constant(&self, value: impl Into<Scalar>) -> Val<'_> {
        let Scalar { dtype, bits } = value.into();
        if is_real(dtype) && (Scalar { dtype, bits }).to_f64() == 0.0 {
            // Drivers fold `x * 0` and `0 / x` for a literal zero, whatever they are told.
            let zero = self.argument(Source::Zero).resize(bits_type(dtype));
            return (zero | self.constant(Scalar { dtype: zero.dtype, bits })).bitcast(dtype);
        }
        let words = [self.type_of(dtype), bits as Word, (bits >> 32) as Word];
        let id = match (dtype, bits) {
            (DType::Bool, 0) => self.declare(Op::ConstantFalse, &words[..1]),
            (DType::Bool, _) => self.declare(Op::ConstantTrue, &words[..1]),
            _ => self.declare(Op::Constant, &words[..if dtype.size() == 8 { 3 } else { 2 }]),
        };
        Val { module: self, id, dtype }
    }

    /// Hardware reads arguments for nothing at each use, which keeps them out of registers. A
    /// software driver pays for each load in time to compile and to run, so there they come first.
    pub fn argument(&self, source: Source) -> Val<'_> {
        let (offset, dtype) = (self.arguments.borrow_mut().place(source), source.dtype());
        self.hoisted(Invariant::Argument(offset, dtype), dtype, || {
            self.load_argument(offset, dtype)
        })
    }

    /// What `load` gives, which a software driver computes only once.
    pub fn hoisted<'m>(
        &'m self,
        key: Invariant,
        dtype: DType,
        load: impl FnOnce() -> Val<'m>,
    ) -> Val<'m> {
        if !self.features.software {
            return load();
        }
        Val { module: self, id: self.hoist(key, || load().id), dtype }
    }

    fn load_argument(&self, offset: u32, dtype: DType) -> Val<'_> {
        if offset >= self.features.uniform_range {
            return self.at(self.argument(Source::OwnAddress) + offset, dtype).load();
        }
        if dtype == DType::U32 {
            // Two u32 share a load, which halves a software driver's work.
            let start = offset / 8 * 8;
            let pair = self.hoisted(Invariant::Argument(start, DType::U64), DType::U64, || {
                self.load_argument(start, DType::U64)
            });
            return if offset == start { pair } else { pair >> 32 }.resize(dtype);
        }
        let pointer = self.pointer_to(StorageClass::Uniform, self.type_of(DType::U64));
        let path = [ARGUMENTS, self.word(0), self.word(offset / 16), self.word(offset / 8 % 2)];
        self.pure_value(
            Op::Load,
            dtype,
            &[self.pure(Op::AccessChain, pointer, &path, false)],
            false,
        )
    }

    pub fn number(&self, number: Number) -> Val<'_> {
        self.argument(Source::Number(number))
    }

    /// The first sizes of the pass.
    pub fn sizes<const N: usize>() -> [Number; N] {
        std::array::from_fn(|index| Number::Size(index as u32))
    }

    pub fn built_in(&self, which: BuiltIn) -> Val<'_> {
        let variable = self.built_in_variable(which, self.type_of(DType::U32));
        self.value(Op::Load, DType::U32, &[variable])
    }

    fn built_in_x(&self, which: BuiltIn) -> Val<'_> {
        let triple = self.declare(Op::TypeVector, &[self.type_of(DType::U32), 3]);
        let all = self.instruction(Op::Load, triple, &[self.built_in_variable(which, triple)]);
        self.value(Op::CompositeExtract, DType::U32, &[all, 0])
    }

    /// The invocation's number in its work group.
    pub fn member(&self) -> Val<'_> {
        self.built_in_x(BuiltIn::LocalInvocationId)
    }

    /// The work group's number in its dispatch, which may be one of several in the pass.
    pub fn group_in_dispatch(&self) -> Val<'_> {
        self.built_in_x(BuiltIn::WorkgroupId)
    }

    /// The invocation's number in the pass.
    pub fn invocation(&self) -> Val<'_> {
        self.group() * self.features.group_size + self.member()
    }

    /// The work group's number in the pass.
    pub fn group(&self) -> Val<'_> {
        self.argument(Source::FirstGroup) + self.group_in_dispatch()
    }
}

impl<'m> Val<'m> {
    /// A constant of this value's type.
    pub fn number(self, value: f64) -> Self {
        self.module.constant(Scalar::from_f64(self.dtype, value))
    }

    /// A constant of this value's type, from its bits.
    pub fn pattern(self, bits: u64) -> Self {
        self.module.constant(Scalar { dtype: self.dtype, bits })
    }

    /// An instruction with this as its first operand.
    pub fn apply(self, op: Op, dtype: DType, others: &[Self]) -> Self {
        let operands: Vec<Word> = [self].iter().chain(others).map(|value| value.id).collect();
        self.module.pure_value(op, dtype, &operands, is_real(self.dtype) || is_real(dtype))
    }

    pub fn glsl(self, function: Glsl, others: &[Self]) -> Self {
        let mut operands = vec![GLSL, function as Word, self.id];
        operands.extend(others.iter().map(|value| value.id));
        self.module.pure_value(Op::ExtInst, self.dtype, &operands, is_real(self.dtype))
    }

    /// Picks among instructions for floats, signed integers, unsigned integers and bool.
    fn by_type(self, ops: [Op; 4], result: DType, other: impl Operand<'m>) -> Self {
        let op = match self.dtype {
            DType::F32 | DType::F64 => ops[0],
            DType::I32 | DType::I64 => ops[1],
            DType::Bool => ops[3],
            _ => ops[2],
        };
        self.apply(op, result, &[other.beside(self)])
    }

    pub fn eq(self, other: impl Operand<'m>) -> Self {
        self.by_type([Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual], DType::Bool, other)
    }

    pub fn ne(self, other: impl Operand<'m>) -> Self {
        let ops = [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual, Op::LogicalNotEqual];
        self.by_type(ops, DType::Bool, other)
    }

    pub fn lt(self, other: impl Operand<'m>) -> Self {
        self.by_type([Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, Op::Nop], DType::Bool, other)
    }

    pub fn le(self, other: impl Operand<'m>) -> Self {
        let ops = [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual, Op::Nop];
        self.by_type(ops, DType::Bool, other)
    }

    pub fn is_nan(self) -> Self {
        self.apply(Op::IsNan, DType::Bool, &[])
    }

    /// Of unsigned integers.
    pub fn min(self, other: impl Operand<'m>) -> Self {
        self.glsl(Glsl::UMin, &[other.beside(self)])
    }

    pub fn select(self, if_true: Self, if_false: impl Operand<'m>) -> Self {
        let operands = [self.id, if_true.id, if_false.beside(if_true).id];
        self.module.pure_value(Op::Select, if_true.dtype, &operands, false)
    }

    pub fn bitcast(self, dtype: DType) -> Self {
        if is_real(self.dtype) == is_real(dtype) {
            return Self { dtype, ..self };
        }
        self.module.pure_value(Op::Bitcast, dtype, &[self.id], false)
    }

    /// As an unsigned integer; a bool gives 0 or 1.
    pub fn bits(self) -> Self {
        match self.dtype {
            DType::Bool => self.select(self.module.uint(1), 0),
            dtype => self.bitcast(bits_type(dtype)),
        }
    }

    /// The inverse of [`Self::bits`].
    pub fn bits_as(self, dtype: DType) -> Self {
        if dtype == DType::Bool { self.ne(0) } else { self.bitcast(dtype) }
    }

    /// Between integer types: wraps, or extends as this value's type says.
    pub fn resize(self, dtype: DType) -> Self {
        if self.dtype.size() == dtype.size() {
            return Self { dtype, ..self };
        }
        let op = if self.dtype.is_signed_integer() { Op::SConvert } else { Op::UConvert };
        self.apply(op, dtype, &[])
    }

    pub fn wide(self) -> Self {
        self.resize(DType::U64)
    }

    /// The upper half of the product of two u32.
    pub fn mul_high(self, other: Self) -> Self {
        let (module, word) = (self.module, self.module.type_of(DType::U32));
        let pair = module.declare(Op::TypeStruct, &[word, word]);
        let both = module.instruction(Op::UMulExtended, pair, &[self.id, other.id]);
        module.value(Op::CompositeExtract, DType::U32, &[both, 1])
    }

    /// The quotient and remainder of a u32, by a multiplication that the host has prepared.
    pub fn divide(self, divisor: Number) -> (Self, Self) {
        let module = self.module;
        let logarithm = module.argument(Source::Logarithm(divisor));
        let high = self.mul_high(module.argument(Source::Reciprocal(divisor)));
        let first_shift = logarithm.min(1);
        let quotient = (high + ((self - high) >> first_shift)) >> (logarithm - first_shift);
        (quotient, self - quotient * module.number(divisor))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $($op:ident)*;)*) => {$(
        impl<'m, T: Operand<'m>> ops::$name<T> for Val<'m> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.by_type([$(Op::$op),*], self.dtype, other)
            }
        }
    )*};
}

operators! {
    Add add: FAdd IAdd IAdd Nop;
    Sub sub: FSub ISub ISub Nop;
    Mul mul: FMul IMul IMul Nop;
    Div div: FDiv SDiv UDiv Nop;
    BitAnd bitand: Nop BitwiseAnd BitwiseAnd LogicalAnd;
    BitOr bitor: Nop BitwiseOr BitwiseOr LogicalOr;
    BitXor bitxor: Nop BitwiseXor BitwiseXor LogicalNotEqual;
    Shl shl: Nop ShiftLeftLogical ShiftLeftLogical Nop;
    Shr shr: Nop ShiftRightArithmetic ShiftRightLogical Nop;
}

impl ops::Not for Val<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.apply(
            if self.dtype == DType::Bool { Op::LogicalNot } else { Op::Not },
            self.dtype,
            &[],
        )
    }
}
