//! Gives a loop's arithmetic a fast path, in which the chain rule's products are plain ones.
//!
//! Past a root, a derivative is full of `select(mask, a * b, chain(a, b))`, and most of its work is
//! those masks. Both sides are equal unless the product is NaN. So the fast path has no masks, and a
//! switch runs the original statements if any product was NaN.

use hashbrown::{HashMap, HashSet};

use super::uses::{Uses, operands};
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType;
use crate::ir::plain_first::{Names, name, renamed, spreads_nan};
use crate::ir::{Block, Case, Expr, Kernel, Stmt, Switch, Value};
use crate::op::Binary;

/// Unless this many selects vanish, the switch costs more than it saves.
const FEWEST_SELECTS: usize = 3;

/// `uses` are those of the kernel before any change.
#[inline(never)]
pub fn add_fast_paths(kernel: &mut Kernel, uses: &Uses, block: &mut Block) {
    let mut run = Vec::new();
    for statement in std::mem::take(block) {
        match statement {
            Stmt::Let(value, expr) if Operation::of(kernel, value, &expr).is_some() => {
                run.push((value, expr));
            }
            Stmt::Let(_, Expr::Param(_) | Expr::Constant(_)) => block.push(statement),
            _ => {
                add_run(kernel, uses, std::mem::take(&mut run), block);
                block.push(statement);
            }
        }
    }
    add_run(kernel, uses, run, block);
}

fn add_run(kernel: &mut Kernel, uses: &Uses, run: Vec<(Value, Expr)>, block: &mut Block) {
    let known_values = kernel.values.len();
    let Some(fast) = FastPath::of(kernel, &run) else {
        kernel.values.truncate(known_values);
        return block.extend(run.into_iter().map(|(value, expr)| Stmt::Let(value, expr)));
    };
    let mut reads = HashMap::<Value, usize>::new();
    for (value, expr) in &run {
        read_by(*value, expr).for_each(|operand| *reads.entry(operand).or_default() += 1);
    }
    let is_read_later = |value: &Value| uses.count(*value) > reads.get(value).map_or(0, |it| *it);
    let results: Vec<Value> = run.iter().map(|it| it.0).filter(is_read_later).collect();

    let usual =
        Case { body: Block::new(), yields: results.iter().map(|it| fast.names[it]).collect() };
    let selector = fast.write(kernel, &usual.yields, block);
    let names: Names = results.iter().map(|&it| (it, kernel.add_value(kernel.dtype(it)))).collect();
    let body =
        run.iter().map(|(value, expr)| Stmt::Let(name(&names, *value), renamed(&names, expr)));
    let exact = Case { body: body.collect(), yields: results.iter().map(|it| names[it]).collect() };
    block.push(Stmt::Switch(Box::new(Switch { selector, cases: vec![usual, exact], results })));
}

struct FastPath {
    /// What each of the run's values has become.
    names: Names,
    statements: Vec<(Value, Expr)>,
    /// Those that stand for a product of the chain rule.
    products: HashSet<Value>,
}

impl FastPath {
    fn of(kernel: &mut Kernel, run: &[(Value, Expr)]) -> Option<Self> {
        let is_chain = |expr: &Expr| matches!(expr, Expr::Binary(Binary::Chain, ..));
        run.iter().find(|it| is_chain(&it.1))?;
        let (mut names, mut statements, mut products) =
            (Names::default(), Vec::new(), HashSet::new());
        let (mut numbered, mut selects) = (HashMap::new(), 0);
        for (value, original) in run {
            let (dtype, expr) = match renamed(&names, original) {
                Expr::Select(_, a, b) if a == b => {
                    names.insert(*value, a);
                    selects += 1;
                    continue;
                }
                Expr::Binary(Binary::Chain, a, b) => {
                    (kernel.dtype(a), Expr::Binary(Binary::Mul, a, b))
                }
                expr => (kernel.dtype(*value), expr),
            };
            let fast = *numbered.entry((dtype, expr.clone())).or_insert_with(|| {
                statements.push((kernel.add_value(dtype), expr));
                statements[statements.len() - 1].0
            });
            names.insert(*value, fast);
            products.extend(is_chain(original).then_some(fast));
        }
        (selects >= FEWEST_SELECTS).then_some(Self { names, statements, products })
    }

    /// Writes what `results` need, and gives a bool that is true if any product is NaN.
    fn write(self, kernel: &mut Kernel, results: &[Value], block: &mut Block) -> Value {
        let mut needed: HashSet<Value> = results.iter().copied().collect();
        // A product needs no test of its own if its NaN would show in a later one.
        let (mut tested, mut showing) = (Vec::new(), HashSet::new());
        for (value, expr) in self.statements.iter().rev() {
            if self.products.contains(value) && showing.insert(*value) {
                tested.push(*value);
                needed.insert(*value);
            }
            if needed.contains(value) {
                needed.extend(read_by(*value, expr));
            }
            if showing.contains(value) && spreads_nan(expr) {
                showing.extend(read_by(*value, expr));
            }
        }
        let kept = self.statements.into_iter().filter(|it| needed.contains(&it.0));
        block.extend(kept.map(|(value, expr)| Stmt::Let(value, expr)));

        let mut sum = kernel.define(block, DType::F64, Expr::Constant(0f64.into()));
        for value in tested.into_iter().rev() {
            let wide = match kernel.dtype(value) {
                DType::F64 => value,
                _ => kernel.define(block, DType::F64, Expr::Cast(value)),
            };
            sum = kernel.define(block, DType::F64, Expr::Binary(Binary::Add, sum, wide));
        }
        kernel.define(block, DType::Bool, Expr::Binary(Binary::Ne, sum, sum))
    }
}

fn read_by(value: Value, expr: &Expr) -> impl Iterator<Item = Value> + use<> {
    operands(&Stmt::Let(value, expr.clone())).into_iter().flatten()
}
