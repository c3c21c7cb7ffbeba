//! Computes the chain rule's products as plain ones first, and properly only where that gave a NaN.
//!
//! The two kinds differ only where the plain one is NaN, so no result changes. The products of a
//! block, and the arithmetic between them, are gathered into *groups*, and each group becomes
//!
//! ```text
//! p = a * b; q = p * c                 // the fast path
//! r = if q is NaN { chain(chain(a, b), c) } else { q }
//! ```
//!
//! What does not depend on a product stays outside, so the forward pass is not written twice.

use std::mem;

use foldhash::{HashMap, HashSet};

use super::{Block, Case, Expr, Kernel, Stmt, Switch, Value};
use crate::dtype::DType;
use crate::op::{Binary, Unary};

/// Fewer products do not pay for the test and the branch.
const FEWEST_PRODUCTS: usize = 4;
/// A group's operands stay in registers until its test, so more would cost a GPU its occupancy.
const MOST_PRODUCTS: usize = 32;

type Definition = (Value, Expr);
/// The new value for each old one that has been replaced.
pub type Names = HashMap<Value, Value>;

pub fn rewrite(mut kernel: Kernel) -> Kernel {
    let (mut body, mut reads) = (mem::take(&mut kernel.body), vec![0; kernel.values.len()]);
    body.iter().for_each(|stmt| stmt.each_read(&mut |value| reads[value.index()] += 1));
    Rewriter::rewrite(&mut kernel, &reads, &mut body);
    Kernel { body, ..kernel }
}

/// Rewrites one block.
struct Rewriter<'a> {
    kernel: &'a mut Kernel,
    /// How often the original kernel reads each value.
    reads: &'a [u32],
    /// The new block. A statement that has moved into a slow path leaves a gap.
    done: Vec<Option<Stmt>>,
    /// Where in `done` the arithmetic outside all groups is defined.
    places: HashMap<Value, usize>,
    group: Vec<Definition>,
    in_group: HashSet<Value>,
    products: usize,
    /// Writes wait for the group to end, since no statement of a kernel reads what they write.
    writes: Block,
}

impl Rewriter<'_> {
    fn rewrite(kernel: &mut Kernel, reads: &[u32], block: &mut Block) {
        let (done, places, group, in_group, writes) = Default::default();
        let mut this =
            Rewriter { kernel, reads, done, places, group, in_group, products: 0, writes };
        mem::take(block).into_iter().for_each(|stmt| this.add(stmt));
        this.end_group();
        *block = this.done.into_iter().flatten().collect();
    }

    fn add(&mut self, mut stmt: Stmt) {
        let mut needs_group = false;
        stmt.each_read(&mut |value| needs_group |= self.in_group.contains(&value));
        match stmt {
            Stmt::Let(value, expr) if is_chain(&expr) || (needs_group && is_arithmetic(&expr)) => {
                if is_chain(&expr) && self.products == MOST_PRODUCTS {
                    self.end_group();
                }
                self.products += usize::from(is_chain(&expr));
                self.in_group.insert(value);
                return self.group.push((value, expr));
            }
            Stmt::Let(..) | Stmt::StoreLocal { .. } if !needs_group => {}
            Stmt::Store { .. }
            | Stmt::StoreView { .. }
            | Stmt::Scatter { .. }
            | Stmt::Reduce { .. }
            | Stmt::Fault { .. }
                if self.products > 0 =>
            {
                return self.writes.push(stmt);
            }
            _ => self.end_group(),
        }
        for block in stmt.blocks_mut() {
            Self::rewrite(self.kernel, self.reads, block);
        }
        if let Stmt::Let(value, ref expr) = stmt
            && is_arithmetic(expr)
        {
            self.places.insert(value, self.done.len());
        }
        self.done.push(Some(stmt));
    }

    fn end_group(&mut self) {
        let mut rest = mem::take(&mut self.group);
        if mem::take(&mut self.products) >= FEWEST_PRODUCTS {
            // The sums that follow the last product can fuse with it. Nothing later gains.
            let last = rest.iter().rposition(|it| is_chain(&it.1)).expect("there are products");
            let end = last + 1 + rest[last + 1..].iter().take_while(|it| is_linear(&it.1)).count();
            let group: Vec<_> = rest.drain(..end).collect();
            self.write_both_paths(group);
        }
        self.done.extend(statements(rest).chain(self.writes.drain(..)).map(Some));
        self.in_group.clear();
    }

    fn write_both_paths(&mut self, group: Vec<Definition>) {
        let mut inner_reads = HashMap::<Value, u32>::default();
        for (_, expr) in &group {
            expr.each_read(&mut |value| *inner_reads.entry(value).or_default() += 1);
        }
        let is_result = |it: &Value| self.reads[it.index()] > inner_reads.get(it).map_or(0, |n| *n);
        let results: Vec<Value> = group.iter().map(|it| it.0).filter(is_result).collect();

        let (mut fast, names, products) = self.fast_path(&group);
        let yields: Vec<Value> = results.iter().map(|it| names[it]).collect();
        let tested = nan_sinks(&fast, products);
        let mut needed: HashSet<Value> = yields.iter().chain(&tested).copied().collect();
        for (value, expr) in fast.iter().rev() {
            if needed.contains(value) {
                expr.each_read(&mut |operand| needed.extend([operand]));
            }
        }
        fast.retain(|it| needed.contains(&it.0));
        let mut fast: Block = statements(fast).collect();
        let selector = self.any_nan(&mut fast, &tested);

        let mut body = self.take_exclusive(inner_reads, &needed);
        let fresh = |&it: &Value| (it, self.kernel.add_value(self.kernel.dtype(it)));
        let names: Names = results.iter().map(fresh).collect();
        body.extend(
            group.iter().map(|(it, expr)| Stmt::Let(name(&names, *it), renamed(&names, expr))),
        );
        let slow = Case { body, yields: results.iter().map(|it| names[it]).collect() };
        let cases = vec![Case { body: Block::new(), yields }, slow];
        fast.push(Stmt::Switch(Box::new(Switch { selector, cases, results })));
        self.done.extend(fast.into_iter().map(Some));
    }

    /// Its statements, what each of the group's values has become, and the products among those.
    fn fast_path(&mut self, group: &[Definition]) -> (Vec<Definition>, Names, HashSet<Value>) {
        let (mut fast, mut names, mut products) =
            (Vec::new(), Names::default(), HashSet::default());
        let mut factors = HashMap::default();
        for (value, original) in group {
            let factors_of = |value: Value| match self.outside(value) {
                Some(&Expr::Binary(Binary::Mul, a, b)) => Some((a, b)),
                _ => factors.get(&value).copied(),
            };
            let expr = match renamed(&names, original) {
                // Past a root, a mask chooses between the two kinds of product, which are now one.
                Expr::Select(_, a, b)
                    if factors_of(a).is_some_and(|it| Some(it) == factors_of(b)) =>
                {
                    names.insert(*value, if products.contains(&a) { a } else { b });
                    continue;
                }
                Expr::Binary(Binary::Chain, a, b) => Expr::Binary(Binary::Mul, a, b),
                expr => expr,
            };
            let new = self.kernel.add_value(self.kernel.dtype(*value));
            if let Expr::Binary(Binary::Mul, a, b) = expr {
                factors.insert(new, (a, b));
            }
            products.extend(is_chain(original).then_some(new));
            names.insert(*value, new);
            fast.push((new, expr));
        }
        (fast, names, products)
    }

    fn outside(&self, value: Value) -> Option<&Expr> {
        match self.done[*self.places.get(&value)?] {
            Some(Stmt::Let(_, ref expr)) => Some(expr),
            _ => None,
        }
    }

    /// It tests sums, which costs less. Infinities that cancel only send a lane the slow way.
    fn any_nan(&mut self, block: &mut Block, values: &[Value]) -> Value {
        let (kernel, mut tests) = (&mut *self.kernel, Vec::new());
        for dtype in [DType::F32, DType::F64] {
            let terms: Vec<_> = values.iter().filter(|it| kernel.dtype(**it) == dtype).collect();
            let add = |a, b| kernel.define(block, dtype, Expr::Binary(Binary::Add, a, b));
            if let Some(sum) = terms.into_iter().copied().reduce(add) {
                tests.push(kernel.define(block, DType::Bool, Expr::Binary(Binary::Ne, sum, sum)));
            }
        }
        let either = |a, b| kernel.define(block, DType::Bool, Expr::Binary(Binary::Or, a, b));
        tests.into_iter().reduce(either).expect("a group has products")
    }

    /// Takes out of the block the arithmetic that only the slow path reads, such as the masks.
    fn take_exclusive(&mut self, mut reads: HashMap<Value, u32>, fast: &HashSet<Value>) -> Block {
        let (mut candidates, mut taken): (Vec<Value>, _) =
            (reads.keys().copied().collect(), vec![]);
        while let Some(value) = candidates.pop() {
            if reads[&value] == self.reads[value.index()]
                && !fast.contains(&value)
                && let Some(place) = self.places.remove(&value)
                && let Some(stmt) = self.done[place].take()
            {
                stmt.each_read(&mut |operand| {
                    *reads.entry(operand).or_default() += 1;
                    candidates.push(operand);
                });
                taken.push((place, stmt));
            }
        }
        taken.sort_by_key(|it| it.0);
        taken.into_iter().map(|it| it.1).collect()
    }
}

/// The last values to which a product's NaN would spread. If none of them is NaN, no product is.
fn nan_sinks(code: &[Definition], products: HashSet<Value>) -> Vec<Value> {
    let (mut reached, mut passed_on) = (products, HashSet::default());
    for (value, expr) in code.iter().filter(|it| spreads_nan(&it.1)) {
        expr.each_read(&mut |operand| {
            if reached.contains(&operand) {
                reached.insert(*value);
                passed_on.insert(operand);
            }
        });
    }
    code.iter()
        .map(|it| it.0)
        .filter(|it| reached.contains(it) && !passed_on.contains(it))
        .collect()
}

fn is_chain(expr: &Expr) -> bool {
    matches!(expr, Expr::Binary(Binary::Chain, ..))
}

/// Cheap enough to write twice, and free of faults.
fn is_arithmetic(expr: &Expr) -> bool {
    match expr {
        Expr::Unary(Unary::Elementary(_), _) | Expr::Binary(Binary::Elementary(_), ..) => false,
        Expr::Unary(..) | Expr::Binary(..) | Expr::Fma(..) | Expr::Select(..) => true,
        _ => matches!(expr, Expr::Cast(_) | Expr::Bitcast(_)),
    }
}

fn is_linear(expr: &Expr) -> bool {
    use Binary::{Add, Mul, Sub};
    matches!(
        expr,
        Expr::Unary(Unary::Neg, _) | Expr::Binary(Add | Sub | Mul, ..) | Expr::Select(..)
    )
}

pub fn spreads_nan(expr: &Expr) -> bool {
    use Binary::{Add, Div, Mul, Sub};
    matches!(expr, Expr::Unary(Unary::Neg, _) | Expr::Binary(Add | Sub | Mul | Div, ..))
}

fn statements(code: Vec<Definition>) -> impl Iterator<Item = Stmt> {
    code.into_iter().map(|(value, expr)| Stmt::Let(value, expr))
}

pub fn name(names: &Names, value: Value) -> Value {
    names.get(&value).copied().unwrap_or(value)
}

pub fn renamed(names: &Names, expr: &Expr) -> Expr {
    let new = |value| name(names, value);
    match *expr {
        Expr::Unary(op, a) => Expr::Unary(op, new(a)),
        Expr::Binary(op, a, b) => Expr::Binary(op, new(a), new(b)),
        Expr::Fma(a, b, c) => Expr::Fma(new(a), new(b), new(c)),
        Expr::Select(a, b, c) => Expr::Select(new(a), new(b), new(c)),
        Expr::Cast(a) => Expr::Cast(new(a)),
        Expr::Bitcast(a) => Expr::Bitcast(new(a)),
        _ => unreachable!("only arithmetic is renamed"),
    }
}
