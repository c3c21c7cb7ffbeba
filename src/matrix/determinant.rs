//! Determinants, and their logarithms.

use super::rules::MatrixRule;
use super::small::elimination::Elimination;
use super::small::{self, MAX_ELIMINATED};
use super::{
    Each, abs, batch_of, epsilon, float_layout, identity, is_finite, lu, mask, or_number, reduce,
    sides, spoil_unless, times_power_of_two, with_sides,
};
use crate::dense::Routine;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Combine, Elementary, Unary};

fn for_each_matrix(g: &mut Graph, a: NodeId, value: f64) -> Result<NodeId> {
    g.literal(Scalar::from_f64(g[a].dtype, value), with_sides(g, a, (1, 1))?)
}

pub fn determinant(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    if g[a].shape.len() == 0 {
        return for_each_matrix(g, a, 1.0);
    }
    if sides(g, a).0 <= MAX_ELIMINATED {
        let value = small::entries(g, a).and_then(|it| small::determinant::determinant(g, &it))?;
        return g.reshape(value, &with_sides(g, a, (1, 1))?);
    }
    let pivots = lu::factors(g, a).and_then(|factors| lu::pivots(g, factors))?;
    let value = product_in_range(g, pivots)?;
    Ok(MatrixRule::Determinant.attach(g, &[a], &[value])?[0])
}

/// The product of a row. Each factor is scaled by the power of two that keeps the running product near 1.
fn product_in_range(g: &mut Graph, factors: NodeId) -> Result<NodeId> {
    let logs = abs(g, factors).and_then(|it| g.elementary(Elementary::Log2, it))?;
    let logs = is_finite(g, logs).and_then(|it| or_number(g, it, logs, 0.0))?;
    let after = g.prefix_sum(logs, g[logs].shape.rank() - 1, false)?;
    let before = g.sub(after, logs)?;
    let (after, before) = (g.unary(Unary::Rint, after)?, g.unary(Unary::Rint, before)?);
    let steps = g.sub(after, before).and_then(|it| g.cast(it, float_layout(g[it].dtype).0))?;
    let scaled = g.neg(steps).and_then(|down| times_power_of_two(g, factors, down))?;
    let product = reduce(g, Combine::Mul, scaled, Each::Row)?;
    reduce(g, Combine::Add, steps, Each::Row).and_then(|up| times_power_of_two(g, product, up))
}

/// The determinant's gradient, for a large matrix.
///
/// It is the determinant times the transposed inverse. If both come from the same factors, a tiny
/// pivot cancels. So a pivot of 0 is made tiny, and the result is right for a singular matrix too.
pub(super) fn cofactors(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    let (factors, n) = (lu::factors(g, a)?, sides(g, a).0);
    let sizes = g.detach(a).and_then(|a| abs(g, a))?;
    let greatest = reduce(g, Combine::Max, sizes, Each::Matrix)?;
    let tiny = g.with_number(Binary::Mul, greatest, epsilon(g, a).powi(2))?;

    let (pivots, is_diagonal) = (lu::pivots(g, factors)?, mask(g, (n + 2, n), Binary::Eq)?);
    let is_zero = g.with_number(Binary::Eq, pivots, 0.0)?;
    let factors = g.and(is_diagonal, is_zero).and_then(|it| g.select(it, tiny, factors))?;
    let pivots = g.select(is_zero, tiny, pivots)?;
    let (determinant, identity) = (product_in_range(g, pivots)?, identity(g, a, (n, n))?);
    let inverse = g.dense(Routine::SolveLu { transposed: true }, &[factors, identity])?;
    let value = g.binary(Binary::Chain, determinant, inverse)?;
    Ok(MatrixRule::Cofactors.attach(g, &[a], &[value])?[0])
}

/// The determinant's sign, and the logarithm of its size: 0 and -∞ if a pivot is 0, and NaN for any
/// other matrix that is singular to working precision.
pub fn sign_and_logarithm(g: &mut Graph, a: NodeId) -> Result<[NodeId; 2]> {
    if g[a].shape.len() == 0 {
        return Ok([for_each_matrix(g, a, 1.0)?, for_each_matrix(g, a, 0.0)?]);
    }
    let of_pivots = |g: &mut Graph, pivots| -> Result<_> {
        let log = abs(g, pivots).and_then(|it| g.elementary(Elementary::Log, it))?;
        Ok((g.with_number(Binary::Lt, pivots, 0.0)?, log))
    };
    if sides(g, a).0 > MAX_ELIMINATED {
        let pivots = lu::factors(g, a).and_then(|factors| lu::pivots(g, factors))?;
        let (is_negative, logs) = of_pivots(g, pivots)?;
        let count = g.cast(is_negative, DType::U32)?;
        let count = reduce(g, Combine::Add, count, Each::Row)?;
        let is_odd = g
            .with_number(Binary::And, count, 1.0)
            .and_then(|it| g.with_number(Binary::Eq, it, 1.0))?;
        let (log, verdict) = (reduce(g, Combine::Add, logs, Each::Row)?, lu::verdict(g, a)?);
        let [sign, log] = judged(g, is_odd, log, &verdict)?;
        return Ok([sign, MatrixRule::LogDeterminant.attach(g, &[a], &[log])?[0]]);
    }
    let entries = small::entries(g, a)?;
    let elimination = Elimination::new(g, &entries, &[])?;
    let (mut is_odd, mut log) = (elimination.is_odd, g.number(a, 0.0)?);
    for pivot in elimination.pivots() {
        let (is_negative, own) = of_pivots(g, pivot)?;
        (is_odd, log) = (g.xor(is_odd, is_negative)?, g.add(log, own)?);
    }
    let verdict = elimination.verdict(g)?;
    let [sign, mut log] = judged(g, is_odd, log, &verdict)?;
    if g.is_traced(a) {
        // Each term is 0, and gives the slope NaN where the logarithm is a constant -∞.
        let slope =
            g.number(a, 0.0).and_then(|it| or_number(g, verdict.is_regular, it, f64::NAN))?;
        for &entry in entries.iter().flatten() {
            let zero = g.detach(entry).and_then(|it| g.sub(entry, it))?;
            log = g.binary(Binary::Chain, zero, slope).and_then(|term| g.add(log, term))?;
        }
    }
    let batch = batch_of(g, a).to_vec();
    Ok([small::join(g, &[vec![sign]], &batch)?, small::join(g, &[vec![log]], &batch)?])
}

fn judged(
    g: &mut Graph,
    is_negative: NodeId,
    log: NodeId,
    verdict: &lu::Verdict,
) -> Result<[NodeId; 2]> {
    let sign = g.number(log, -1.0).and_then(|it| or_number(g, is_negative, it, 1.0))?;
    let has_value = g.not(verdict.is_singular)?;
    let is_known = g.or(verdict.is_regular, verdict.is_singular)?;
    let mut judge = |x, of_singular| {
        spoil_unless(g, is_known, x).and_then(|x| or_number(g, has_value, x, of_singular))
    };
    Ok([judge(sign, 0.0)?, judge(log, f64::NEG_INFINITY)?])
}
