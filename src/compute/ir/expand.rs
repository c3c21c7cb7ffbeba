//! Rewrites elementary functions into a kernel's other operations.

use std::cell::RefCell;
use std::mem;

use foldhash::HashMap;

use super::{Block, Case, Expr, Kernel, Loop, Stmt, Switch, Value};
use crate::dtype::{DType, Scalar};
use crate::math::arithmetic::{Format, Machine, Meaning, Num};
use crate::math::elementary::{Function, Function2, Pick, Pick2, pick, pick2};
use crate::op::{Binary, Unary};

/// Replaces each elementary `Let`, in nested blocks too, unless `keep` is true of it and its type.
///
/// The kernel's values keep their numbers; every value from `kernel.values.len()` on is new. The
/// new code must be neither contracted nor reassociated, even under fast math. It may hold short
/// `Loop`s and `Switch`es on a bool, and never an `Fma`. That of an f32 function has only 32-bit
/// types and bool. Its constants stand at the start of the kernel, each once.
pub fn expand(kernel: &Kernel, keep: &dyn Fn(&Expr, DType) -> bool) -> Kernel {
    expand_for(false, kernel, keep).0
}

/// What some of an expansion's values come to.
pub type Meanings = HashMap<Value, Meaning<Value>>;

/// The same results in fewer operations, for a processor that rounds division, `sqrt` and `Fma`
/// correctly and keeps subnormals.
#[cfg(target_arch = "x86_64")]
pub fn expand_for_exact(kernel: &Kernel) -> (Kernel, Meanings) {
    expand_for(true, kernel, &|_, _| false)
}

fn expand_for(
    is_exact: bool,
    kernel: &Kernel,
    keep: &dyn Fn(&Expr, DType) -> bool,
) -> (Kernel, Meanings) {
    let mut kernel = kernel.clone();
    let mut body = mem::take(&mut kernel.body);
    let draft = RefCell::new(Draft { kernel, is_exact, ..Draft::default() });
    expand_block(&draft, &mut body, keep);
    let Draft { mut kernel, meanings, .. } = draft.into_inner();
    kernel.body.append(&mut body);
    (kernel, meanings)
}

#[derive(Default)]
struct Draft {
    /// Its body holds the constants alone.
    kernel: Kernel,
    /// Where new statements go.
    block: Block,
    constants: HashMap<Scalar, Value>,
    is_exact: bool,
    meanings: Meanings,
}

fn expand_block(draft: &RefCell<Draft>, block: &mut Block, keep: &dyn Fn(&Expr, DType) -> bool) {
    for mut stmt in mem::take(block) {
        match &mut stmt {
            Stmt::Let(value, expr) => {
                let float = draft.borrow().kernel.dtype(*value);
                if let Some(code) = (Emitter { draft, float }).expansion(*value, expr, keep) {
                    block.extend(code);
                    continue;
                }
            }
            Stmt::Loop(inner) => {
                expand_block(draft, &mut inner.head, keep);
                expand_block(draft, &mut inner.body, keep);
            }
            Stmt::Switch(inner) => {
                for case in &mut inner.cases {
                    expand_block(draft, &mut case.body, keep);
                }
            }
            _ => {}
        }
        block.push(stmt);
    }
}

/// The machine that writes statements.
#[derive(Clone, Copy)]
struct Emitter<'a> {
    draft: &'a RefCell<Draft>,
    float: DType,
}

impl Pick for (Emitter<'_>, Value) {
    type Output = Value;

    fn with<G: Function>(self) -> Value {
        G::of(Num(self.0, self.1)).1
    }
}

impl Pick2 for (Emitter<'_>, Value, Value) {
    type Output = Value;

    fn with<G: Function2>(self) -> Value {
        G::of(Num(self.0, self.1), Num(self.0, self.2)).1
    }
}

impl Emitter<'_> {
    /// Statements that define `value` as `expr`, if that is an elementary function to expand.
    fn expansion(
        self,
        value: Value,
        expr: &Expr,
        keep: &dyn Fn(&Expr, DType) -> bool,
    ) -> Option<Block> {
        let (mut code, result) = match *expr {
            Expr::Unary(Unary::Elementary(op), x) if !keep(expr, self.float) => {
                self.nested(|| pick(op, (self, x)))
            }
            Expr::Binary(Binary::Elementary(op), x, y) if !keep(expr, self.float) => {
                self.nested(|| pick2(op, (self, x, y)))
            }
            _ => return None,
        };
        // The last statement defines the newest value, which gives way to the kernel's own.
        match code.last_mut() {
            Some(Stmt::Let(last, _)) if *last == result => *last = value,
            _ => unreachable!("{expr:?} does not end by computing its result"),
        }
        let Draft { kernel, meanings, .. } = &mut *self.draft.borrow_mut();
        kernel.values.pop();
        if let Some(meaning) = meanings.remove(&result) {
            meanings.insert(value, meaning);
        }
        Some(code)
    }

    fn word_type(self) -> DType {
        self.format().choose(DType::U32, DType::U64)
    }

    fn fresh(self, dtype: DType) -> Value {
        self.draft.borrow_mut().kernel.add_value(dtype)
    }

    #[inline(never)]
    fn define(self, dtype: DType, expr: Expr) -> Value {
        let Draft { kernel, block, .. } = &mut *self.draft.borrow_mut();
        kernel.define(block, dtype, expr)
    }

    fn constant(self, scalar: Scalar) -> Value {
        let Draft { kernel, constants, .. } = &mut *self.draft.borrow_mut();
        *constants.entry(scalar).or_insert_with(|| {
            let value = kernel.add_value(scalar.dtype);
            kernel.body.push(Stmt::Let(value, Expr::Constant(scalar)));
            value
        })
    }

    /// Gathers what `emit` writes into a block of its own.
    fn nested<T>(self, emit: impl FnOnce() -> T) -> (Block, T) {
        let outer = mem::take(&mut self.draft.borrow_mut().block);
        let result = emit();
        (mem::replace(&mut self.draft.borrow_mut().block, outer), result)
    }
}

/// Methods that define one value. They stay out of line, since their callers inline all else.
macro_rules! definitions {
    ($self:ident; $($method:ident($($name:ident: $type:ty),*) => $dtype:expr, $expr:expr;)*) => {$(
        #[inline(never)]
        fn $method($self, $($name: $type),*) -> Value {
            $self.define($dtype, $expr)
        }
    )*};
}

impl Machine for Emitter<'_> {
    type Float = Value;
    type Word = Value;
    type Mask = Value;

    fn format(self) -> Format {
        if self.float == DType::F32 { Format::F32 } else { Format::F64 }
    }

    #[inline(never)]
    fn float(self, value: f64) -> Value {
        self.constant(Scalar::from_f64(self.float, value))
    }

    #[inline(never)]
    fn word(self, value: u64) -> Value {
        self.constant(self.format().choose((value as u32).into(), value.into()))
    }

    definitions! {
        self;
        unary(op: Unary, a: Value) => self.float, Expr::Unary(op, a);
        binary(op: Binary, a: Value, b: Value) => self.float, Expr::Binary(op, a, b);
        compare(op: Binary, a: Value, b: Value) => DType::Bool, Expr::Binary(op, a, b);
        select(mask: Value, a: Value, b: Value) => self.float, Expr::Select(mask, a, b);
        binary_words(op: Binary, a: Value, b: Value) => self.word_type(), Expr::Binary(op, a, b);
        compare_words(op: Binary, a: Value, b: Value) => DType::Bool, Expr::Binary(op, a, b);
        select_word(mask: Value, a: Value, b: Value) => self.word_type(), Expr::Select(mask, a, b);
        binary_masks(op: Binary, a: Value, b: Value) => DType::Bool, Expr::Binary(op, a, b);
        not(mask: Value) => DType::Bool, Expr::Unary(Unary::Not, mask);
        float_bits(a: Value) => self.word_type(), Expr::Bitcast(a);
        float_with_bits(a: Value) => self.float, Expr::Bitcast(a);
        float_with_value(a: Value) => self.float, Expr::Cast(a);
    }

    fn is_exact(self) -> bool {
        self.draft.borrow().is_exact
    }

    #[inline(never)]
    fn add_exact_product(self, a: Value, b: Value, c: Value) -> Value {
        match self.is_exact() {
            true => self.define(self.float, Expr::Fma(a, b, c)),
            false => self.binary(Binary::Add, self.binary(Binary::Mul, a, b), c),
        }
    }

    #[inline(never)]
    fn note(self, value: Value, meaning: Meaning<Value>) {
        self.draft.borrow_mut().meanings.insert(value, meaning);
    }

    fn branch<const N: usize>(
        self,
        selector: Value,
        if_true: impl FnOnce() -> [Value; N],
        if_false: impl FnOnce() -> [Value; N],
    ) -> [Value; N] {
        let case = |(body, yields): (Block, [Value; N])| Case { body, yields: yields.into() };
        let cases = vec![case(self.nested(if_false)), case(self.nested(if_true))];
        let results = [(); N].map(|()| self.fresh(self.float));
        let switch = Switch { selector, cases, results: results.into() };
        self.draft.borrow_mut().block.push(Stmt::Switch(Box::new(switch)));
        results
    }

    fn count_down(
        self,
        start: (Value, Value),
        step: impl Fn(Value, Value) -> (Value, Value),
    ) -> Value {
        let (state, counter) = (self.fresh(self.float), self.fresh(self.word_type()));
        let (head, condition) =
            self.nested(|| self.compare_words(Binary::Ne, counter, self.word(0)));
        let (body, next) = self.nested(|| step(state, counter));
        let [state_list, initial, next] =
            [(state, counter), start, next].map(|(float, word)| vec![float, word]);
        let repeat = Loop { state: state_list, initial, head, condition, body, next };
        self.draft.borrow_mut().block.push(Stmt::Loop(Box::new(repeat)));
        state
    }
}
