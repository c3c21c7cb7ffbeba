//! Finds the steps of a listing that may have an infinite slope. It records nothing.
//!
//! A *root* is finite where its slope is infinite, as `sqrt` is at 0. A *pole* is infinite there
//! itself, as `1 / x` and `log` are. A step *flattens* an infinite operand if its slope for it is 0,
//! as that of `exp` is at -∞.
//!
//! Each root and pole costs some masks, so the survey rules out those that cannot be reached:
//! `sqrt(1 + x * x)` has no root, and `x / sqrt(x * x + y * y)` is never infinite.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::control::port_steps;
use super::passes::{self, Trace};
use crate::dtype::Scalar;
use crate::graph::control::Kind;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op};
use crate::op::{Binary, Combine, Elementary, Elementary2, Unary};

/// How many terms of a length are searched for the component that is divided by it.
const MAX_COMPONENTS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// The square root of a sum of squares, whose own slope is 0 wherever the root's is infinite.
    Length,
    /// Any other function as steep as a square root: if its operand's slope is 0, the product is
    /// bounded.
    Square,
    /// A cube root, or a power below 1/2.
    Steeper,
}

/// Where an operation is infinite.
#[derive(Clone, Copy, PartialEq)]
pub enum Pole {
    AtZeroOf(u8),
    Elsewhere,
}

/// How fast a value may grow near a pole.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Growth {
    #[default]
    Bounded,
    /// As `1 / x` or faster, so flattening it leaves a finite slope.
    Rational,
    /// As `log(x)`, so `exp` of it has a finite slope.
    Logarithmic,
    /// As `0.5 * log(x)` or `sqrt(1 / x)`, so flattening it makes a root.
    Fractional,
}

/// What is known of a value's sign. Each case implies those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    #[default]
    Any,
    NotNegative,
    /// Made of squares, so its slope is 0 at a zero.
    Squares,
    Positive,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub sign: Sign,
    /// For a control or a call, its steepest.
    pub root: Option<Root>,
    pub pole: Option<Pole>,
    pub growth: Growth,
    /// In a body: an infinity may reach it from a port.
    pub follows_port: bool,
    /// It is the work of an earlier derivative.
    pub is_derivative: bool,
}

/// What a pass must know of the bodies of a control or a call.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    root: Option<Root>,
    /// Of its results, from its own poles.
    pub growth: Growth,
    pub flattens_port: bool,
    pub is_loop: bool,
    is_derivative: bool,
}

pub struct Survey {
    /// For each step. Empty if the listing has no root, pole or tuple.
    pub facts: Vec<Facts>,
    pub controls: HashMap<Position, Summary>,
}

struct Surveyor<'a> {
    listing: &'a Listing,
    /// The listing of a derivative has each constant as an input; its node tells more.
    nodes: Option<(&'a Graph, &'a [NodeId])>,
    relevant: &'a [bool],
    survey: Survey,
}

/// Whether the slope for operand `which` may be 0 where that operand is infinite.
pub fn flattens(op: &Op, which: usize) -> bool {
    use Elementary::*;
    match op {
        Op::Binary(Binary::Div) => which == 1,
        Op::Binary(Binary::Elementary(Elementary2::Pow | Elementary2::Atan2)) => true,
        Op::Unary(Unary::Sqrt) => true,
        Op::Unary(Unary::Elementary(function)) => !matches!(
            function,
            Sin | Cos | Tan | Asin | Acos | Atanh | Erfinv | Sinh | Cosh | Lgamma
        ),
        _ => false,
    }
}

/// Whether an infinite operand `which` may leave the result infinite.
pub fn carries(op: &Op, which: usize) -> bool {
    use Elementary::*;
    match *op {
        Op::Binary(Binary::Div) => which == 0,
        Op::Binary(Binary::Elementary(function)) => {
            matches!(function, Elementary2::Hypot | Elementary2::Pow)
        }
        Op::Unary(Unary::Elementary(function)) => !matches!(
            function,
            Sin | Cos
                | Tan
                | Asin
                | Acos
                | Atan
                | Tanh
                | Atanh
                | SechSquared
                | Sigmoid
                | Erf
                | Erfinv
                | Rsqrt
        ),
        _ => op.passes_derivative(which),
    }
}

/// Whether an operation that carries an infinity may also give a finite result for one.
pub fn may_end_infinity(op: &Op) -> bool {
    use Elementary::{Exp, Exp2, Expm1, Softplus};
    match *op {
        Op::Binary(op) => matches!(
            op,
            Binary::Min | Binary::Max | Binary::Chain | Binary::Elementary(Elementary2::Pow)
        ),
        Op::Unary(op) => matches!(op, Unary::Elementary(Exp | Exp2 | Expm1 | Softplus)),
        Op::Reduce { combine, .. } | Op::Scatter(Some(combine)) => combine != Combine::Add,
        _ => false,
    }
}

impl Survey {
    /// `is_needed` asks for the facts even of a listing that has no root or pole of its own.
    pub fn new(g: &Graph, trace: Trace<'_>, relevant: &[bool], is_needed: bool) -> Self {
        let Trace { listing, values } = trace;
        let may_be_steep = |at: Position| match listing[at].op {
            Op::Unary(Unary::Sqrt | Unary::Elementary(_)) | Op::Output(_) => true,
            Op::Binary(op) => matches!(op, Binary::Div | Binary::Elementary(_)),
            _ => false,
        };
        if !is_needed && !listing.positions().any(|at| relevant[at as usize] && may_be_steep(at)) {
            return Self { facts: Vec::new(), controls: HashMap::new() };
        }
        Surveyor::run(listing, Some((g, values)), relevant)
    }
}

/// Whether it is a loop, a switch or a call.
pub fn has_bodies(op: &Op) -> bool {
    match op {
        Op::Control(control) => control.product().is_none(),
        _ => matches!(op, Op::Call(_)),
    }
}

/// The ports of a loop or a call that take values from earlier trips. A switch has none.
pub fn carried_ports(op: &Op) -> Vec<usize> {
    match op {
        Op::Call(call) => (0..call.carried).collect(),
        Op::Control(control) => match &control.kind {
            Kind::Loop { carried } => carried.iter().map(|&port| port as usize).collect(),
            Kind::Reverse { .. } => (0..control.ports.len()).collect(),
            Kind::Switch | Kind::Product(_) => Vec::new(),
        },
        _ => Vec::new(),
    }
}

impl Summary {
    /// `ports` says which operands have derivatives.
    fn of(op: &Op, ports: &[bool]) -> Self {
        let (mut ports, carried) = (ports.to_vec(), carried_ports(op));
        carried.iter().for_each(|&port| ports[port] = true);
        let mut all = Self { is_loop: !carried.is_empty(), ..Self::default() };
        let bodies = match op {
            Op::Control(control) if let Kind::Reverse { of, .. } = &control.kind => {
                all.is_derivative = true;
                &of.bodies
            }
            Op::Control(control) => &control.bodies,
            Op::Call(call) => std::slice::from_ref(&*call.body),
            _ => &[],
        };
        for body in bodies {
            // The reverse of a call has ports for its residuals, after those of its operands.
            let varies = |port: usize| ports.get(port) != Some(&false);
            let sources = port_steps(body).filter(|it| varies(it.1) && body[it.0].dtype.is_float());
            let sources: Vec<Position> = sources.map(|(at, _)| at).collect();
            let relevant = passes::relevant(body, &sources, &body.outputs);
            let Survey { facts, controls } = Surveyor::run(body, None, &relevant);
            for (at, own) in body.positions().zip(&facts) {
                let inner = controls.get(&at);
                let is_flattened = |(which, &arg): (usize, &Position)| {
                    facts[arg as usize].follows_port
                        && (relevant[at as usize] && flattens(&body[at].op, which)
                            || inner.is_some_and(|it| it.flattens_port))
                };
                all.flattens_port |= body.args(at).iter().enumerate().any(is_flattened);
                all.root = all.root.max(own.root);
                all.is_derivative |= own.is_derivative;
            }
            let results = body.outputs.iter().map(|&at| facts[at as usize].growth);
            all.growth = results.fold(all.growth, Growth::max);
        }
        all
    }
}

impl<'a> Surveyor<'a> {
    fn run(
        listing: &'a Listing,
        nodes: Option<(&'a Graph, &'a [NodeId])>,
        relevant: &'a [bool],
    ) -> Survey {
        // A control's own step is never relevant, so its members speak for it.
        let mut controls = HashMap::new();
        for at in listing.positions().filter(|&at| relevant[at as usize]) {
            if let (Op::Output(_), &[tuple]) = (&listing[at].op, listing.args(at))
                && has_bodies(&listing[tuple].op)
            {
                let summary = || Summary::of(&listing[tuple].op, &listing.pick(tuple, relevant));
                controls.entry(tuple).or_insert_with(summary);
            }
        }
        let survey = Survey { facts: Vec::with_capacity(listing.len()), controls };
        let mut own = Self { listing, nodes, relevant, survey };
        for at in listing.positions() {
            let facts = match listing[at].op {
                ref op if has_bodies(op) => own.control(at),
                // A lane product.
                Op::Control(_) => own.step(at),
                _ if relevant[at as usize] => own.step(at),
                _ => Facts { sign: own.sign(at), ..Facts::default() },
            };
            own.survey.facts.push(facts);
        }
        own.survey
    }

    fn of(&self, at: Position) -> Facts {
        self.survey.facts[at as usize]
    }

    fn control(&self, at: Position) -> Facts {
        let Some(summary) = self.survey.controls.get(&at) else { return Facts::default() };
        let operands = || self.listing.args(at).iter().map(|&arg| self.of(arg));
        let entering = operands().map(|it| it.growth).max().unwrap_or_default();
        let growth = entering.max(summary.growth);
        let at_ports = if summary.is_loop { growth } else { entering };
        let makes_root = summary.flattens_port && at_ports > Growth::Rational;
        Facts {
            root: summary.root.max(makes_root.then_some(Root::Square)),
            growth: if entering > Growth::Rational { Growth::Fractional } else { growth },
            follows_port: operands().any(|it| it.follows_port),
            is_derivative: summary.is_derivative,
            ..Facts::default()
        }
    }

    fn step(&self, at: Position) -> Facts {
        use Elementary::{Erf, Exp, Expm1, Rsqrt, SechSquared, Sigmoid, Softplus, Tanh};
        let (op, args) = (&self.listing[at].op, self.listing.args(at));
        let mut facts = Facts { sign: self.sign(at), root: self.root(at), ..Facts::default() };
        // A derivative's graph has the chain rule's product, or at least a square root's slope.
        facts.is_derivative = match (op, args) {
            (Op::Binary(Binary::Div), &[half, root]) => {
                self.listing[root].op == Op::Unary(Unary::Sqrt) && self.literal(half) == Some(0.5)
            }
            _ => *op == Op::Binary(Binary::Chain),
        };
        if self.is_normalisation(at) {
            return facts;
        }
        (facts.pole, facts.growth) =
            self.pole(at).map_or_else(Default::default, |it| (Some(it.0), it.1));
        facts.follows_port = matches!(op, Op::Input(_) | Op::Variable);
        for (which, operand) in args.iter().map(|&arg| self.of(arg)).enumerate() {
            if carries(op, which) {
                facts.growth = facts.growth.max(self.grown(at, operand));
                facts.follows_port |= operand.follows_port;
            }
            if operand.growth != Growth::Bounded
                && flattens(op, which)
                && (!carries(op, which) || may_end_infinity(op))
            {
                facts.sign = facts.sign.min(Sign::NotNegative);
                // The greatest growth that it flattens to a finite slope.
                let limit = match op {
                    Op::Unary(Unary::Elementary(Rsqrt)) if operand.sign >= Sign::Squares => {
                        Growth::Rational
                    }
                    Op::Unary(Unary::Elementary(Rsqrt))
                    | Op::Binary(Binary::Elementary(Elementary2::Pow)) => Growth::Bounded,
                    Op::Unary(Unary::Elementary(
                        Exp | Expm1 | Tanh | SechSquared | Sigmoid | Softplus | Erf,
                    )) => Growth::Logarithmic,
                    _ => Growth::Rational,
                };
                facts.root = facts.root.max((operand.growth > limit).then_some(Root::Square));
            }
        }
        facts
    }

    /// The growth that the step at `at` gets from an operand that it carries.
    fn grown(&self, at: Position, Facts { growth, sign, .. }: Facts) -> Growth {
        use Binary::{Add, Chain, Div, Max, Min, Mul, Sub};
        match (&self.listing[at].op, growth) {
            (_, Growth::Bounded) => growth,
            (Op::Unary(Unary::Sqrt), Growth::Rational) if sign >= Sign::Squares => growth,
            (
                Op::Unary(Unary::Elementary(Elementary::Exp)),
                Growth::Rational | Growth::Logarithmic,
            ) => Growth::Rational,
            (Op::Unary(Unary::Elementary(Elementary::Log)), Growth::Rational) => {
                Growth::Logarithmic
            }
            (
                Op::Binary(Mul | Chain | Div) | Op::Fma | Op::MatMul { .. } | Op::Convolve { .. },
                Growth::Rational,
            ) => growth,
            (Op::Binary(Add | Sub | Min | Max | Binary::Elementary(Elementary2::Hypot)), _) => {
                growth
            }
            (Op::Unary(Unary::Neg | Unary::Abs), _) => growth,
            (
                Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::MatMul { .. } | Op::Convolve { .. },
                _,
            ) => Growth::Fractional,
            _ => growth,
        }
    }

    fn literal(&self, at: Position) -> Option<f64> {
        let step = &self.listing[at];
        match (self.nodes, &step.op) {
            (Some((g, nodes)), _) => g.literal_value(nodes[at as usize]).map(|it| it.to_f64()),
            (None, &Op::Literal(bits, _)) => Some(Scalar { dtype: step.dtype, bits }.to_f64()),
            _ => None,
        }
    }

    /// The node that the step at `at` is the square of.
    fn squared_node(&self, at: Position) -> Option<NodeId> {
        let (g, nodes) = self.nodes?;
        let node = &g[nodes[at as usize]];
        (node.op == Op::Binary(Binary::Mul) && node.args[0] == node.args[1]).then(|| node.args[0])
    }

    fn sign(&self, at: Position) -> Sign {
        use Sign::*;
        let args = self.listing.args(at);
        let sign = |which: usize| self.of(args[which]).sign;
        let sum = |a: Sign, b: Sign| {
            if a.max(b) == Positive && a.min(b) > Any { Positive } else { a.min(b) }
        };
        let product =
            || if args[0] == args[1] { sign(0).max(Squares) } else { sign(0).min(sign(1)) };
        match self.listing[at].op {
            Op::Binary(Binary::Mul) => product(),
            Op::Fma => sum(product(), sign(2)),
            Op::Binary(Binary::Add)
                if self.exceeds(args[0], args[1]) || self.exceeds(args[1], args[0]) =>
            {
                Positive
            }
            Op::Binary(Binary::Sub) if self.exceeds(args[0], args[1]) => Positive,
            Op::Binary(Binary::Add) => sum(sign(0), sign(1)),
            Op::Binary(Binary::Div | Binary::Min) => sign(0).min(sign(1)),
            Op::Binary(Binary::Max | Binary::Elementary(Elementary2::Hypot))
                if sign(0).max(sign(1)) == Positive =>
            {
                Positive
            }
            Op::Binary(Binary::Max) => {
                sign(0).min(sign(1)).max(sign(0).max(sign(1)).min(NotNegative))
            }
            Op::Binary(Binary::Elementary(Elementary2::Hypot)) => NotNegative,
            Op::Binary(Binary::Elementary(Elementary2::Pow)) if sign(0) == Positive => Positive,
            Op::Unary(Unary::Sqrt | Unary::Abs | Unary::Elementary(Elementary::Rsqrt)) => {
                if sign(0) == Positive { Positive } else { NotNegative }
            }
            Op::Unary(Unary::Elementary(
                Elementary::Exp | Elementary::Exp2 | Elementary::Sigmoid | Elementary::Softplus,
            )) => Positive,
            Op::Select => sign(1).min(sign(2)),
            Op::Reduce { combine: Combine::Add, .. } | Op::Copy | Op::View(_) => sign(0),
            // An integer may have wrapped round, or been truncated to 0.
            Op::Cast if self.listing[args[0]].dtype.is_float() => sign(0),
            Op::Pad(_) => (0..args.len()).map(sign).fold(Squares, Sign::min),
            _ => match self.literal(at) {
                Some(value) if value > 0.0 => Positive,
                Some(0.0) => Squares,
                None if self.squared_node(at).is_some() => Squares,
                _ => Any,
            },
        }
    }

    /// Whether `number` is a literal above 1, and `wave` a function that stays within ±1.
    fn exceeds(&self, number: Position, wave: Position) -> bool {
        use Elementary::{Cos, Erf, Sin, Tanh};
        matches!(self.listing[wave].op, Op::Unary(Unary::Elementary(Sin | Cos | Tanh | Erf)))
            && self.literal(number).is_some_and(|value| value > 1.0)
    }

    fn root(&self, at: Position) -> Option<Root> {
        use Elementary::{Acos, Acosh, Asin, Cbrt};
        let args = self.listing.args(at);
        let root = match self.listing[at].op {
            // These have a square root's slope at ±1.
            Op::Unary(Unary::Elementary(Asin | Acos | Acosh)) => return Some(Root::Square),
            Op::Binary(Binary::Elementary(Elementary2::Hypot)) => {
                return (self.sign(at) != Sign::Positive).then_some(Root::Length);
            }
            Op::Unary(Unary::Sqrt) => Root::Square,
            Op::Unary(Unary::Elementary(Cbrt)) => Root::Steeper,
            Op::Binary(Binary::Elementary(Elementary2::Pow)) if self.relevant[args[0] as usize] => {
                match self.literal(args[1]) {
                    Some(..=0.0 | 1.0..) => return None,
                    Some(..0.5) => Root::Steeper,
                    _ => Root::Square,
                }
            }
            _ => return None,
        };
        match (self.of(args[0]).sign, root) {
            (Sign::Positive, _) => None,
            (Sign::Squares, Root::Square) => Some(Root::Length),
            _ => Some(root),
        }
    }

    fn pole(&self, at: Position) -> Option<(Pole, Growth)> {
        use Elementary::{Atanh, Erfinv, Lgamma, Log, Log1p, Log2, Log10, Rsqrt};
        let args = self.listing.args(at);
        let sign = |which: usize| self.of(args[which]).sign;
        let (which, growth) = match self.listing[at].op {
            Op::Binary(Binary::Div) => (1, Growth::Rational),
            Op::Unary(Unary::Elementary(Log)) => (0, Growth::Logarithmic),
            Op::Unary(Unary::Elementary(Rsqrt)) if sign(0) == Sign::Squares => {
                (0, Growth::Rational)
            }
            Op::Unary(Unary::Elementary(Log2 | Log10 | Rsqrt)) => (0, Growth::Fractional),
            Op::Unary(Unary::Elementary(Log1p | Lgamma)) if sign(0) == Sign::Positive => {
                return None;
            }
            Op::Unary(Unary::Elementary(Log1p | Lgamma)) => {
                return Some((Pole::Elsewhere, Growth::Logarithmic));
            }
            Op::Unary(Unary::Elementary(Atanh | Erfinv)) => {
                return Some((Pole::Elsewhere, Growth::Fractional));
            }
            Op::Binary(Binary::Elementary(Elementary2::Pow)) => match self.literal(args[1]) {
                Some(0.0..) => return None,
                Some(..=-1.0) => (0, Growth::Rational),
                _ => (0, Growth::Fractional),
            },
            _ => return None,
        };
        (self.relevant[args[which] as usize] && sign(which) != Sign::Positive)
            .then_some((Pole::AtZeroOf(which as u8), growth))
    }

    /// Whether the step divides a component by its vector's length. That is at most 1, or NaN.
    fn is_normalisation(&self, at: Position) -> bool {
        let step = |at: Position| (&self.listing[at].op, self.listing.args(at));
        let is_length_with = |length: Position, part: Position| match step(length) {
            (Op::Unary(Unary::Sqrt), &[sum]) => self.has_square(sum, part),
            (Op::Binary(Binary::Elementary(Elementary2::Hypot)), sides) => sides.contains(&part),
            _ => false,
        };
        let is_inverse_with = |inverse: Position, part: Position| match step(inverse) {
            (Op::Unary(Unary::Elementary(Elementary::Rsqrt)), &[sum]) => self.has_square(sum, part),
            (Op::Binary(Binary::Div), &[one, length]) => {
                self.literal(one).is_some() && is_length_with(length, part)
            }
            _ => false,
        };
        match step(at) {
            (Op::Binary(Binary::Div), &[part, length]) => is_length_with(length, part),
            (Op::Binary(Binary::Mul), &[a, b]) => is_inverse_with(a, b) || is_inverse_with(b, a),
            _ => false,
        }
    }

    /// Whether `sum` is a sum of squares, of which one is that of `part`.
    fn has_square(&self, sum: Position, part: Position) -> bool {
        let node = self.nodes.map(|(_, nodes)| nodes[part as usize]);
        let mut terms = SmallVec::<[Position; 8]>::from_slice(&[sum]);
        for _ in 0..MAX_COMPONENTS {
            let Some(term) = terms.pop() else { break };
            match (&self.listing[term].op, self.listing.args(term)) {
                _ if self.of(term).sign < Sign::Squares => break,
                (Op::Binary(Binary::Mul) | Op::Fma, &[a, b, ..]) if a == part && b == part => {
                    return true;
                }
                _ if node.is_some() && self.squared_node(term) == node => return true,
                (Op::Binary(Binary::Add), both) => terms.extend_from_slice(both),
                (Op::Fma, &[_, _, rest]) => terms.push(rest),
                _ => {}
            }
        }
        false
    }
}
