//! Lane products. Each is a loop over one side of the matrix with the other side unrolled, so its
//! code grows with the sum of the sides, and its sums stay in registers.

use spirv::StorageClass;

use super::arithmetic::binary;
use super::module::Module;
use super::place::Array;
use super::value::Val;
use super::variant::has_bit;
use crate::ir::Product;
use crate::op::{Binary, Combine};

/// The results for the invocation's `vector`.
pub fn multiply<'m>(it: &Product, vector: &[Val<'m>]) -> Vec<Val<'m>> {
    let Val { module, dtype, .. } = vector[0];
    let (binding, depth, count) = (it.matrix.0, vector.len() as u32, it.results.len() as u32);
    let (down, across) = if it.transposed { (1, depth) } else { (count, 1) };
    let (operands, zero) = (Array::of(vector), vector[0].number(0.0));
    let sums = module.array(StorageClass::Function, dtype, count);
    let sum_with = |add_term: &dyn Fn(Val<'m>, Val<'m>, Val<'m>) -> Val<'m>| {
        module.unrolled(count, |at| sums.at(at).store(zero));
        module.count(module.uint(0), depth, 1, |k| {
            let (x, first) = (operands.at(k).load(), k * down);
            // A constant added to an address becomes part of the load.
            let is_addressed = !has_bit(module.variant.bound, binding);
            let start = is_addressed.then(|| module.address(binding, dtype, first));
            module.unrolled(count, |at| {
                let factor = match start {
                    Some(start) => {
                        module.input_at(start + (at * (across * dtype.size() as u32)).wide(), dtype)
                    }
                    None => module.element(binding, dtype, first + at * across),
                };
                sums.at(at).update(|sum| add_term(sum, x, factor.load()));
            });
        });
    };
    sum_with(&|sum, x, factor| x.glsl(spirv::GlslStd450Op::Fma, &[factor, sum]));
    if it.chain {
        // The chain rule's product differs only where the plain one is NaN.
        let total = zero.variable();
        module.unrolled(count, |at| total.update(|total| total + sums.at(at).load()));
        module.when(total.load().is_nan(), || sum_with(&|sum, x, factor| sum + chain(x, factor)));
    }
    sums.load(count)
}

fn chain<'m>(a: Val<'m>, b: Val<'m>) -> Val<'m> {
    binary(Binary::Chain, a, b, false)
}

/// A GPU tries plain products first, which differ only where they are NaN.
fn chain_each<'m>(factor: Val<'m>, row: &[Val<'m>]) -> Vec<Val<'m>> {
    let module = factor.module;
    if module.features.software || row.len() < 4 {
        return row.iter().map(|&x| chain(factor, x)).collect();
    }
    // One test serves all: with finite factors, no product is NaN.
    let total = row[1..].iter().fold(row[0], |total, &x| total + x) + factor;
    let is_finite = total.glsl(spirv::GlslStd450Op::FAbs, &[]).lt(total.number(f64::INFINITY));
    let terms: Vec<_> = row.iter().map(|&x| (factor * x).variable()).collect();
    module.when(!is_finite, || {
        terms.iter().zip(row).for_each(|(term, &x)| term.store(chain(factor, x)));
    });
    terms.iter().map(|term| term.load()).collect()
}

/// Sums `column` times `row` over the subgroup's active invocations. They then share out the cells,
/// so `add` is called with each cell's index and sum in just one of them.
pub fn add_outer<'m>(column: &[Val<'m>], row: &[Val<'m>], mut add: impl FnMut(Val<'m>, Val<'m>)) {
    let (module, width): (&Module, _) = (row[0].module, row.len() as u32);
    let factors = Array::of(column);
    module.count(module.uint(0), column.len() as u32, 1, |down| {
        let factor = factors.at(down).load();
        let mut terms = chain_each(factor, row);
        // The ranks are found with the sums, since invocations need not meet again after a loop.
        let (mut rank, mut active) = (module.uint(0), module.uint(1));
        if module.features.joins(factor.dtype) {
            (rank, active) = (module.rank_in_subgroup(), active.join_subgroup(Combine::Add));
            terms.iter_mut().for_each(|term| *term = term.join_subgroup(Combine::Add));
        }
        let sums = Array::of(&terms);
        module.count(rank, width, active, |at| add(down * width + at, sums.at(at).load()));
    });
}
