//! Makes a product of the chain rule a plain one where a factor is *regular*: finite, and neither
//! zero nor subnormal. Zero times infinity cannot arise then.

use std::mem;

use foldhash::{HashMap, HashSet};

use super::{Block, Expr, Kernel, Param, Stmt, Value};
use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Unary};

pub fn is_regular(number: Scalar) -> bool {
    match number.dtype {
        DType::F32 => f32::from_bits(number.bits as u32).is_normal(),
        DType::F64 => f64::from_bits(number.bits).is_normal(),
        _ => false,
    }
}

/// With `trusts_params` it takes every param for regular. It gives the params on which it has relied,
/// and the new kernel is right only in launches where those are.
pub fn simplify(kernel: &Kernel, trusts_params: bool) -> (Kernel, Vec<Param>) {
    let (mut kernel, mut pass) = (kernel.clone(), Pass { trusts_params, ..Pass::default() });
    pass.block(&mut kernel.body);
    (kernel, pass.relied_on)
}

#[derive(Default)]
struct Pass {
    trusts_params: bool,
    regular: HashSet<Value>,
    /// The values of params, which join `regular` when a product first relies on them.
    params: HashMap<Value, Param>,
    relied_on: Vec<Param>,
}

impl Pass {
    fn block(&mut self, block: &mut Block) {
        for stmt in block {
            if let Stmt::Let(value, expr) = stmt {
                *expr = self.expr(*value, mem::replace(expr, Expr::Lane));
            }
            stmt.blocks_mut().into_iter().for_each(|block| self.block(block));
        }
    }

    fn expr(&mut self, value: Value, expr: Expr) -> Expr {
        let known = |value| self.regular.contains(&value);
        match expr {
            Expr::Constant(number) if is_regular(number) => self.regular.extend([value]),
            Expr::Unary(Unary::Neg, a) if known(a) => self.regular.extend([value]),
            Expr::Select(_, a, b) if known(a) && known(b) => self.regular.extend([value]),
            Expr::Param(param) if self.trusts_params => self.params.extend([(value, param)]),
            // A square is NaN only if its factor is.
            Expr::Binary(Binary::Chain, a, b) if a == b || known(a) || known(b) => {
                return Expr::Binary(Binary::Mul, a, b);
            }
            // The first factor is the seed, which a user may well make zero.
            Expr::Binary(Binary::Chain, a, b) => {
                if let Some(param) = self.params.remove(&b) {
                    self.relied_on.push(param);
                    self.regular.insert(b);
                    return Expr::Binary(Binary::Mul, a, b);
                }
            }
            _ => {}
        }
        expr
    }
}
