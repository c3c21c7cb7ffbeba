//! The determinant of entries, with derivatives at a singular matrix too.
//!
//! An elimination gives the accurate value, but its derivatives fail at a pivot of 0. Cofactors have
//! every derivative, but cancel digits, and their work is factorial. So pivots reduce the matrix to
//! 4 × 4, and there the value comes from the one, and the derivatives from the other.

use super::super::{exponent_of, or_number, power_of_two, times_power_of_two};
use super::{Entries, constant, dot, greatest_first, less_line, map, peak, transpose};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Elementary2};

const MAX_FOR_COFACTORS: usize = 4;

/// The entries are all f32, all f64, or all of one integer type.
pub fn determinant(g: &mut Graph, rows: &[Vec<NodeId>]) -> Result<NodeId> {
    if rows.len() <= 2 {
        return by_cofactors(g, rows);
    }
    if !g[rows[0][0]].dtype.is_float() {
        return without_division(g, rows);
    }
    let (mut rows, mut exponents) = (rows.to_vec(), Vec::new());
    // First the rows are scaled, and then the columns.
    for _ in 0..2 {
        for row in &mut rows {
            exponents.push(normalise(g, row)?);
        }
        rows = transpose(&rows);
    }
    let exponent = exponents[1..].iter().try_fold(exponents[0], |sum, &it| g.add(sum, it))?;
    of_scaled(g, rows).and_then(|value| times_power_of_two(g, value, exponent))
}

/// Divides by a power of two near the greatest entry, and gives its exponent.
fn normalise(g: &mut Graph, line: &mut [NodeId]) -> Result<NodeId> {
    let size = peak(g, line)?;
    let size = g.with_number(Binary::Ne, size, 0.0).and_then(|it| or_number(g, it, size, 1.0))?;
    let exponent = exponent_of(g, size)?;
    let scale = g.neg(exponent).and_then(|it| power_of_two(g, it, g[size].dtype))?;
    line.iter_mut().try_for_each(|entry| g.mul(*entry, scale).map(|it| *entry = it))?;
    Ok(exponent)
}

fn of_scaled(g: &mut Graph, mut rows: Entries) -> Result<NodeId> {
    if rows.len() <= MAX_FOR_COFACTORS {
        let (smooth, constants) = (by_cofactors(g, &rows)?, map(g, &rows, Graph::detach)?);
        let zero = g.detach(smooth).and_then(|it| g.sub(smooth, it))?;
        return free_of_fractions(g, constants).and_then(|value| g.add(value, zero));
    }
    // Each pivot is the greatest entry left, so it is 0 only if the whole block is. Then all
    // derivatives of an order below the block's size vanish, as they do with any other divisor.
    let (mut is_odd, mut pivots, mut block) = (g.scalar(false)?, Vec::new(), Vec::new());
    while rows.len() > MAX_FOR_COFACTORS {
        greatest_first(g, &mut rows, peak, &mut is_odd)?;
        block = transpose(&rows);
        greatest_first(g, &mut block, |g, line| peak(g, &line[..1]), &mut is_odd)?;
        let (first, divisor) = (&block[0], nonzero(g, block[0][0])?);
        let reduce = |line: &Vec<NodeId>| {
            g.div(line[0], divisor).and_then(|it| less_line(g, &line[1..], it, &first[1..]))
        };
        rows = block[1..].iter().map(reduce).collect::<Result<_>>()?;
        pivots.push(first[0]);
    }
    let last = pivots.pop().expect("the matrix was larger");
    let (rest, undefined) = (of_scaled(g, rows)?, undefined_at_zero(g, &block)?);
    let value = g.mul(last, rest).and_then(|it| g.sub(it, undefined))?;
    let value = pivots.into_iter().try_fold(value, |value, pivot| g.mul(value, pivot))?;
    g.neg(value).and_then(|negated| g.select(is_odd, negated, value))
}

/// `x`, or 1 where that is 0.
fn nonzero(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.with_number(Binary::Ne, x, 0.0).and_then(|is_nonzero| or_number(g, is_nonzero, x, 1.0))
}

/// Gives 0. Where the block is zero, its derivatives are NaN from the order of the block's size on.
/// The elimination would get those wrong, since it has divided by 1 and not by the pivot.
fn undefined_at_zero(g: &mut Graph, block: &[Vec<NodeId>]) -> Result<NodeId> {
    // The weights keep the changes of several entries from cancelling.
    let entries = block.concat();
    let weights = (0..entries.len()).map(|at| g.number(entries[0], (at as f64 / -32.0).exp()));
    let weights = weights.collect::<Result<Vec<_>>>()?;
    let (blend, is_zero) =
        (dot(g, &entries, &weights)?, g.with_number(Binary::Eq, entries[0], 0.0)?);
    // The power's derivatives are infinite from that order on, and infinity less infinity is NaN.
    let base = or_number(g, is_zero, blend, 0.0)?;
    let steep =
        g.with_number(Binary::Elementary(Elementary2::Pow), base, block.len() as f64 - 0.5)?;
    g.with_number(Binary::Mul, steep, 2.0).and_then(|twice| g.sub(twice, steep))
}

/// Value numbering shares the minors.
fn by_cofactors(g: &mut Graph, rows: &[Vec<NodeId>]) -> Result<NodeId> {
    let mut total = rows[0][0];
    for (j, &entry) in rows[0].iter().enumerate().filter(|_| rows.len() > 1) {
        let minor: Entries =
            rows[1..].iter().map(|row| [&row[..j], &row[j + 1..]].concat()).collect();
        let term = by_cofactors(g, &minor).and_then(|it| g.mul(entry, it))?;
        total = match j {
            0 => term,
            _ => g.binary(if j % 2 == 0 { Binary::Add } else { Binary::Sub }, total, term)?,
        };
    }
    Ok(total)
}

/// Bareiss's elimination, with pivots. Each entry is a minor, so small whole numbers stay exact.
fn free_of_fractions(g: &mut Graph, mut rows: Entries) -> Result<NodeId> {
    let (mut is_odd, mut divisor) = (g.scalar(false)?, None);
    while rows.len() > 1 {
        if rows.len() > 2 {
            greatest_first(g, &mut rows, |g, row| peak(g, &row[..1]), &mut is_odd)?;
        }
        let first = rows.remove(0);
        for row in &mut rows {
            let own = row.remove(0);
            for (entry, &above) in row.iter_mut().zip(&first[1..]) {
                let minor = by_cofactors(g, &[vec![first[0], above], vec![own, *entry]])?;
                *entry = divisor.map_or(Ok(minor), |divisor| g.div(minor, divisor))?;
            }
        }
        divisor = Some(nonzero(g, first[0])?);
    }
    g.neg(rows[0][0]).and_then(|negated| g.select(is_odd, negated, rows[0][0]))
}

/// Bird's algorithm, which is exact for integers even if a step wraps. With floats it loses digits.
fn without_division(g: &mut Graph, rows: &[Vec<NodeId>]) -> Result<NodeId> {
    let (n, columns, mut product) = (rows.len(), transpose(rows), rows.to_vec());
    let zero = constant(g, rows[0][0], 0.0)?;
    for _ in 1..n {
        let mut later = zero;
        for (i, row) in product.iter_mut().enumerate().rev() {
            let own = std::mem::replace(&mut row[i], later);
            later = g.sub(later, own)?;
            *row = columns.iter().map(|it| dot(g, &row[i..], &it[i..])).collect::<Result<_>>()?;
        }
    }
    if n % 2 == 1 { Ok(product[0][0]) } else { g.sub(zero, product[0][0]) }
}
