//! What a kernel's float arithmetic may leave out or must add: that depends on the driver, on fast
//! math, and on what is known of the operands.

use hashbrown::{HashMap, HashSet};
use spirv::{Capability, Decoration, FPFastMathMode, GlslStd450Op as Glsl, Op, Word};

use super::super::driver::Driver;
use super::super::features::Features;
use super::super::wants::Feature;
use super::arithmetic::{binary, unary};
use super::module::GLSL;
use super::value::{Val, is_real};
use crate::dtype::{DType, Scalar};
use crate::ir::Value;
use crate::op::{Binary, Unary};

/// Whether the chain rule's f32 product is one instruction. AMD's chips keep Direct3D 9's *legacy*
/// product, for which zero times anything is +0. That can change a zero's sign, so it takes fast math.
pub fn has_legacy_product(features: &Features, fast_math: bool) -> bool {
    fast_math && features.driver == Driver::Radv && features.has(Feature::FloatControls2)
}

#[derive(Clone, Copy)]
struct Product<'m> {
    factors: [Val<'m>; 2],
    is_legacy: bool,
}

/// An operand, by its names in the kernel and in the shader.
pub type Named<'m> = (Value, Val<'m>);

pub struct Floats<'m> {
    pub fast_math: bool,
    /// The products that fast math may fuse with a sum.
    products: HashMap<Value, Product<'m>>,
    /// Values of magnitude 1 or less.
    small: HashSet<Value>,
    /// Values whose reciprocals are not subnormal.
    moderate: HashSet<Value>,
}

impl<'m> Floats<'m> {
    pub fn new(fast_math: bool) -> Self {
        Self {
            fast_math,
            products: HashMap::new(),
            small: HashSet::new(),
            moderate: HashSet::new(),
        }
    }

    pub fn note_constant(&mut self, value: Value, number: Scalar) {
        if number.dtype == DType::F32 {
            self.small.extend((number.to_f64().abs() <= 1.0).then_some(value));
            self.moderate.extend((number.to_f64().abs() <= 2f64.powi(126)).then_some(value));
        }
    }

    pub fn unary(&mut self, value: Value, op: Unary, a: Val<'m>) -> Val<'m> {
        let (features, is_single) = (&a.module.features, a.dtype == DType::F32);
        self.moderate.extend((op == Unary::Sqrt && is_single).then_some(value));
        let is_safe = is_single && (self.fast_math || features.driver.has_whole_sqrt());
        unary(op, a, !features.software && !is_safe)
    }

    /// `is_expanded` if it is part of an elementary function, which must be computed as written.
    pub fn binary(
        &mut self,
        (value, is_expanded): (Value, bool),
        op: Binary,
        a: Named<'m>,
        b: Named<'m>,
    ) -> Val<'m> {
        let module = a.1.module;
        let guarded = op == Binary::Div && self.guards_division(is_expanded, a, b);
        if !self.fast_math || is_expanded || guarded || !is_real(a.1.dtype) {
            return binary(op, a.1, b.1, guarded);
        }
        // SPIRV-Cross makes a function call of each operation that may not be contracted.
        let may_contract = module.features.driver == Driver::MoltenVk
            && matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Chain);
        module.contracting(may_contract, || {
            self.contract(value, op, a, b).unwrap_or_else(|| binary(op, a.1, b.1, false))
        })
    }

    fn guards_division(&self, is_expanded: bool, (a, x): Named<'m>, (b, _): Named<'m>) -> bool {
        let features = &x.module.features;
        let is_exact = features.driver == Driver::Nvidia
            && (x.dtype == DType::F64 || features.rounding_widths.contains(&32));
        // Elementary functions allow for a flushed reciprocal. With a small dividend, the quotient
        // would be subnormal as well.
        let is_safe = self.fast_math || is_expanded;
        let is_safe = is_safe || self.small.contains(&a) || self.moderate.contains(&b);
        !(features.software || is_exact || (x.dtype == DType::F32 && is_safe))
    }

    /// Fuses a sum with a product. Leaving that to the driver would also let it reassociate.
    fn contract(
        &mut self,
        value: Value,
        op: Binary,
        a: Named<'m>,
        b: Named<'m>,
    ) -> Option<Val<'m>> {
        let (module, factors) = (a.1.module, [a.1, b.1]);
        let signed = |term: Val<'m>| match op {
            Binary::Sub => term.apply(Op::FNegate, term.dtype, &[]),
            _ => term,
        };
        match op {
            Binary::Mul => {
                self.products.insert(value, Product { factors, is_legacy: false });
                None
            }
            Binary::Chain
                if a.1.dtype == DType::F32 && has_legacy_product(&module.features, true) =>
            {
                self.products.insert(value, Product { factors, is_legacy: true });
                Some(legacy(factors, None))
            }
            Binary::Add | Binary::Sub => {
                if let Some(product) = self.products.get(&a.0) {
                    return Some(product.plus(signed(b.1)));
                }
                let &Product { factors: [x, y], is_legacy } = self.products.get(&b.0)?;
                Some(Product { factors: [signed(x), y], is_legacy }.plus(a.1))
            }
            _ => None,
        }
    }
}

impl<'m> Product<'m> {
    fn plus(self, term: Val<'m>) -> Val<'m> {
        let [x, y] = self.factors;
        if self.is_legacy {
            legacy(self.factors, Some(term))
        } else {
            x.glsl(Glsl::Fma, &[y, term])
        }
    }
}

/// `(b == 0 ? 0 : a) * (a == 0 ? 0 : b) + term`. Mesa knows this form, if its zero is a literal and
/// the result's sign is free at zero.
fn legacy<'m>([a, b]: [Val<'m>; 2], term: Option<Val<'m>>) -> Val<'m> {
    let module = a.module;
    let zero = Val { id: module.declare(Op::Constant, &[module.type_of(a.dtype), 0]), ..a };
    let [x, y] = [b.eq(zero).select(zero, a).id, a.eq(zero).select(zero, b).id];
    let result = match term {
        None => module.value(Op::FMul, a.dtype, &[x, y]),
        Some(term) => module.value(Op::ExtInst, a.dtype, &[GLSL, Glsl::Fma as Word, x, y, term.id]),
    };
    module.require(Capability::FloatControls2);
    module.decorate(result.id, Decoration::FPFastMathMode, &[FPFastMathMode::NSZ.bits()]);
    result
}
