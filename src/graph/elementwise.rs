//! Per-element operations: their checks, broadcasting and constant folding.
//!
//! An operation whose operands are all literals is computed at once, so `2 * 3` records the literal
//! 6. Nothing else is simplified here. Turning `x * 1` into `x` would make a kernel's structure
//! depend on a scalar's value, so a learning rate that passed through 1 would compile a new kernel.

use super::{Args, Graph, Node, NodeId, Op, Role, Shape, Source};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::math::fold;
use crate::op::{Binary, Domain, Elementary, Elementary2, Unary};

macro_rules! binary_builders {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(&mut self, a: NodeId, b: NodeId) -> Result<NodeId> {
            self.binary(Binary::$op, a, b)
        }
    )*};
}

impl Graph {
    binary_builders!(
        add Add, sub Sub, mul Mul, div Div, rem Rem, min Min, max Max, and And, or Or, xor Xor,
         shr Shr, eq Eq, ne Ne, lt Lt, le Le
    );

    pub fn neg(&mut self, x: NodeId) -> Result<NodeId> {
        self.unary(Unary::Neg, x)
    }

    pub fn not(&mut self, x: NodeId) -> Result<NodeId> {
        self.unary(Unary::Not, x)
    }

    pub fn elementary(&mut self, function: Elementary, x: NodeId) -> Result<NodeId> {
        self.unary(Unary::Elementary(function), x)
    }

    pub fn elementary2(&mut self, function: Elementary2, a: NodeId, b: NodeId) -> Result<NodeId> {
        self.binary(Binary::Elementary(function), a, b)
    }

    /// `x op number`
    pub fn with_number(&mut self, op: Binary, x: NodeId, number: f64) -> Result<NodeId> {
        let number = self.number(x, number)?;
        self.binary(op, x, number)
    }

    /// `number op x`
    pub fn number_with(&mut self, op: Binary, number: f64, x: NodeId) -> Result<NodeId> {
        let number = self.number(x, number)?;
        self.binary(op, number, x)
    }

    pub fn unary(&mut self, op: Unary, x: NodeId) -> Result<NodeId> {
        let dtype = self.common_type(op.domain(), &[x])?;
        self.elementwise(Op::Unary(op), dtype, &[x])
    }

    pub fn binary(&mut self, op: Binary, a: NodeId, b: NodeId) -> Result<NodeId> {
        let dtype = self.common_type(op.domain(), &[a, b])?;
        self.elementwise(Op::Binary(op), op.result(dtype), &[a, b])
    }

    /// The chain rule's product of a tangent or cotangent and a partial derivative.
    pub fn chain(&mut self, seed: NodeId, mut factor: NodeId) -> Result<NodeId> {
        // `v * a + w * b` sends one seed to both weights. Its two products must stay two even at a
        // step where the weights are equal.
        if self.is_user_literal(factor) && self[factor].shape.len() == 1 {
            let Node { op, dtype, shape, .. } = &self[factor];
            factor = self.repeat_literal(op.clone(), *dtype, shape.clone())?;
        }
        let [seed_value, factor_value] =
            [seed, factor].map(|id| self.fixed_value(id).map(Scalar::to_f64));
        if seed_value == Some(1.0) && self.is_constant(seed) {
            let shape = self.shape_here(seed).broadcast(&self.shape_here(factor))?;
            return self.broadcast_here(factor, &shape);
        }
        // With a finite, nonzero factor, 0 × ∞ cannot arise, and a plain product is cheaper.
        let is_regular = |value: Option<f64>| value.is_some_and(f64::is_normal);
        let plain = is_regular(seed_value) || is_regular(factor_value);
        self.binary(if plain { Binary::Mul } else { Binary::Chain }, seed, factor)
    }

    pub fn fma(&mut self, a: NodeId, b: NodeId, c: NodeId) -> Result<NodeId> {
        let dtype = self.common_type(Domain::Floats, &[a, b, c])?;
        self.elementwise(Op::Fma, dtype, &[a, b, c])
    }

    pub fn select(&mut self, mask: NodeId, if_true: NodeId, if_false: NodeId) -> Result<NodeId> {
        self.check_mask(mask)?;
        let dtype = self.common_type(Domain::Any, &[if_true, if_false])?;
        self.elementwise(Op::Select, dtype, &[mask, if_true, if_false])
    }

    #[inline]
    pub fn cast(&mut self, x: NodeId, dtype: DType) -> Result<NodeId> {
        if self[x].dtype == dtype { Ok(x) } else { self.elementwise(Op::Cast, dtype, &[x]) }
    }

    /// `x` in the type that it is computed in: f32 for f16, and otherwise its own.
    #[inline]
    pub fn widen(&mut self, x: NodeId) -> Result<NodeId> {
        self.cast(x, self[x].dtype.working())
    }

    pub fn bitcast(&mut self, x: NodeId, dtype: DType) -> Result<NodeId> {
        let from = self[x].dtype;
        ensure!(
            from.size() == dtype.size(),
            Type,
            "{from} and {dtype} differ in size, so their bits cannot be exchanged; cast instead"
        );
        // A bool is 0 or 1, whichever byte it was made from.
        if from == dtype || from == DType::Bool || dtype == DType::Bool {
            return self.cast(x, dtype);
        }
        self.elementwise(Op::Bitcast, dtype, &[x])
    }

    pub fn print(&mut self, x: NodeId, label: &str, mask: NodeId) -> Result<NodeId> {
        self.check_mask(mask)?;
        self.elementwise(Op::Print(std::sync::Arc::new(label.into())), self[x].dtype, &[x, mask])
    }

    pub fn check_mask(&self, mask: NodeId) -> Result<()> {
        let dtype = self[mask].dtype;
        ensure!(dtype == DType::Bool, Type, "a mask is bool, not {dtype}; compare or cast it");
        Ok(())
    }

    /// The type that all the operands have, which is in `domain`.
    #[inline]
    pub fn common_type(&self, domain: Domain, operands: &[NodeId]) -> Result<DType> {
        let dtype = self[operands[0]].dtype;
        for &operand in &operands[1..] {
            let other = self[operand].dtype;
            ensure!(other == dtype, Type, "the operands are {dtype} and {other}; cast one of them");
        }
        let wanted = match domain {
            Domain::Any | Domain::Numbers => "numbers",
            Domain::Floats => "floats",
            Domain::Integers => "integers",
            Domain::Bits => "integers or bool",
        };
        ensure!(domain.contains(dtype), Type, "this takes {wanted}, not {dtype}; cast the operand");
        Ok(dtype)
    }

    /// Broadcasts the operands. Returns the result's shape, and operands that each have as many
    /// elements as the result, or one.
    pub(super) fn align(&mut self, operands: &[NodeId]) -> Result<(Shape, Args)> {
        let mut args = Args::from_slice(operands);
        if self.in_body() {
            operands.iter().try_for_each(|&operand| self.use_in_lanes(operand))?;
            return Ok((Shape::SCALAR, args));
        }
        let mut shape = self[operands[0]].shape.clone();
        for &operand in &operands[1..] {
            let other = &self[operand].shape;
            if other.rank() > 0 && *other != shape {
                shape = shape.broadcast(other)?;
            }
        }
        for arg in &mut args {
            *arg = self.spread_over(*arg, &shape)?;
        }
        Ok((shape, args))
    }

    /// `x` with as many elements as `lanes`, unless it has one.
    pub(super) fn spread_over(&mut self, x: NodeId, lanes: &Shape) -> Result<NodeId> {
        let len = self[x].shape.len();
        if len == 1 || len == lanes.len() { Ok(x) } else { self.broadcast_to(x, lanes) }
    }

    /// The result's shape in the usual case, which needs no broadcast: outside bodies, where the
    /// operands that are not scalars have one shape, and it is not empty.
    #[inline(always)]
    fn plain_shape(&self, operands: &[NodeId]) -> Option<Shape> {
        let mut shapes = operands.iter().map(|&id| &self[id].shape).filter(|it| !it.is_scalar());
        let first = shapes.next();
        let is_plain = first.is_none_or(|first| first.len() > 0 && shapes.all(|it| it == first));
        (is_plain && !self.in_body()).then(|| first.cloned().unwrap_or_default())
    }

    #[inline(always)]
    fn elementwise(&mut self, op: Op, dtype: DType, operands: &[NodeId]) -> Result<NodeId> {
        if let Some(shape) = self.plain_shape(operands) {
            return self.fold_or_make(op, dtype, shape, operands);
        }
        let (shape, args) = self.align(operands)?;
        if shape.len() == 0 {
            return self.literal(Scalar::zero(dtype), shape);
        }
        self.fold_or_make(op, dtype, shape, &args)
    }

    pub(super) fn fold_or_make(
        &mut self,
        op: Op,
        dtype: DType,
        shape: Shape,
        args: &[NodeId],
    ) -> Result<NodeId> {
        match self.fold(&op, dtype, args) {
            // A folded literal bypasses value numbering. Were it merged with another that happens
            // to be equal, the graph's structure would depend on its value.
            Some(value) => {
                let source = if args.iter().any(|&arg| self.is_user_literal(arg)) {
                    Source::User
                } else if args.iter().all(|&arg| self.is_constant(arg)) {
                    Source::Constant
                } else {
                    Source::Scalar
                };
                let op = Op::Literal(value.bits, source);
                self.outside_bodies(|g| g.make_unique(op, dtype, shape, Role::Lane, &[]))
            }
            None => self.make(op, dtype, shape, args),
        }
    }

    #[inline(always)]
    fn fold(&self, op: &Op, dtype: DType, args: &[NodeId]) -> Option<Scalar> {
        let mut values = [Scalar::zero(dtype); 3];
        for (value, &arg) in values.iter_mut().zip(args) {
            *value = self.literal_value(arg)?;
            // In a body, a literal of several elements must stay: it sets the number of lanes.
            if self.in_body() && self[arg].shape.len() != 1 {
                return None;
            }
        }
        op.folds().then(|| op.fold(dtype, &values))
    }
}

impl Op {
    pub fn fold(&self, dtype: DType, args: &[Scalar]) -> Scalar {
        match *self {
            Self::Unary(op) => fold::unary(op, args[0]),
            Self::Binary(op) => fold::binary(op, args[0], args[1]),
            Self::Fma => fold::fma(args[0], args[1], args[2]),
            Self::Select => args[2 - args[0].bits as usize],
            Self::Cast => fold::cast(args[0], dtype),
            Self::Bitcast => Scalar { dtype, bits: args[0].bits },
            _ => unreachable!("{self:?} does not fold"),
        }
    }
}
