//! Eigenvalues and singular values by Jacobi's rotations.
//!
//! A *sweep* rotates each pair of columns once, and about squares the error. Every lane makes the same
//! number of sweeps, so there is no loop. A matrix that has still not converged gives NaN.

use super::super::{abs, epsilon, or_number, spoil_unless};
use super::householder::triangulate;
use super::{
    Entries, constant, dot, exchange, identity, less, map, peak, plus, scale_of, times, transpose,
};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::Binary::{Add, Div, Le, Lt, Mul};
use crate::op::Unary;

/// How many epsilons of the greatest value may be left beside the diagonal.
const CONVERGED: f64 = 32.0;

/// The pairs of columns to rotate, in order.
fn pairs(g: &Graph, like: NodeId, n: usize) -> impl Iterator<Item = [usize; 2]> + use<> {
    let sweeps = if n <= 2 { 1 } else { 2 * n - 1 + usize::from(g[like].dtype == DType::F64) };
    (0..sweeps).flat_map(move |_| (0..n).flat_map(move |p| (p + 1..n).map(move |q| [p, q])))
}

/// The rotation that makes `[[first, off], [off, second]]` diagonal.
struct Rotation {
    cosine: NodeId,
    sine: NodeId,
    tangent: NodeId,
}

impl Rotation {
    /// No number is much above 1.
    fn new(g: &mut Graph, [first, second]: [NodeId; 2], off: NodeId) -> Result<Self> {
        // Far below rounding error it stops, since subnormal numbers are slow.
        let tiny = epsilon(g, off).powi(2);
        let counts = abs(g, off).and_then(|size| g.number_with(Lt, tiny, size))?;
        let twice = g.add(off, off).and_then(|it| or_number(g, counts, it, 0.0))?;
        let gap = g.sub(second, first)?;
        let root = dot(g, &[gap, twice], &[gap, twice]).and_then(|it| g.unary(Unary::Sqrt, it))?;
        let (is_negative, negated) = (g.with_number(Lt, gap, 0.0)?, g.neg(root)?);
        let divisor = g.select(is_negative, negated, root).and_then(|it| g.add(gap, it))?;
        let tangent = or_number(g, counts, divisor, 1.0).and_then(|it| g.div(twice, it))?;
        let secant = g.mul(tangent, tangent).and_then(|it| g.with_number(Add, it, 1.0))?;
        let cosine = g.unary(Unary::Sqrt, secant).and_then(|it| g.number_with(Div, 1.0, it))?;
        Ok(Self { cosine, sine: g.mul(cosine, tangent)?, tangent })
    }

    fn turn(&self, g: &mut Graph, [p, q]: [NodeId; 2]) -> Result<[NodeId; 2]> {
        let [kept_p, kept_q] = [times(g, self.cosine, p)?, times(g, self.cosine, q)?];
        let gained = times(g, self.sine, p)?;
        Ok([less(g, kept_p, self.sine, q)?, plus(g, kept_q, gained)?])
    }

    fn turn_lines(
        &self,
        g: &mut Graph,
        lines: &mut [Vec<NodeId>],
        [p, q]: [usize; 2],
    ) -> Result<()> {
        for k in 0..lines[p].len() {
            [lines[p][k], lines[q][k]] = self.turn(g, [lines[p][k], lines[q][k]])?;
        }
        Ok(())
    }
}

/// Puts the lines in the rising order of their first entries.
fn sort(g: &mut Graph, lines: &mut [Vec<NodeId>]) -> Result<()> {
    for i in (1..lines.len()).flat_map(|end| (0..end).rev()) {
        let is_inverted = g.lt(lines[i + 1][0], lines[i][0])?;
        exchange(g, is_inverted, lines, [i, i + 1])?;
    }
    Ok(())
}

/// The matrices, or NaN unless the entries of the square `reduced` above its diagonal are negligible.
fn if_converged<const N: usize>(
    g: &mut Graph,
    reduced: &[Vec<NodeId>],
    mut matrices: [Entries; N],
) -> Result<[Entries; N]> {
    let n = reduced.len();
    let diagonal: Vec<NodeId> = (0..n).map(|k| reduced[k][k]).collect();
    let mut rest: Vec<NodeId> = (0..n).flat_map(|k| &reduced[k][k + 1..]).copied().collect();
    // A folded constant would keep value numbering from finding the same decomposition again.
    rest.retain(|&entry| !g.is_constant(entry));
    let allowed =
        peak(g, &diagonal).and_then(|it| g.with_number(Mul, it, CONVERGED * epsilon(g, it)))?;
    let mut is_valid = g.with_number(Lt, allowed, f64::INFINITY)?;
    for entry in rest {
        let is_small = abs(g, entry).and_then(|size| g.binary(Le, size, allowed))?;
        is_valid = g.and(is_valid, is_small)?;
    }
    for matrix in &mut matrices {
        *matrix = map(g, matrix, |g, entry| spoil_unless(g, is_valid, entry))?;
    }
    Ok(matrices)
}

/// The rising eigenvalues as a row, and the eigenvectors as columns, from the lower triangle.
pub fn eigh(g: &mut Graph, a: &[Vec<NodeId>]) -> Result<[Entries; 2]> {
    let (n, like) = (a.len(), a[0][0]);
    let a: Entries = (0..n).map(|i| (0..n).map(|j| a[i.max(j)][i.min(j)]).collect()).collect();
    let lower: Vec<NodeId> = (0..n).flat_map(|i| &a[i][..=i]).copied().collect();
    let [up, down] = scale_of(g, &lower)?;
    let (mut a, mut vectors) = (map(g, &a, |g, entry| g.mul(entry, down))?, identity(g, like, n)?);
    for [p, q] in pairs(g, like, n) {
        let rotation = Rotation::new(g, [a[p][p], a[q][q]], a[p][q])?;
        let (shift, zero) = (g.mul(rotation.tangent, a[p][q])?, constant(g, like, 0.0)?);
        (a[p][p], a[q][q]) = (g.sub(a[p][p], shift)?, g.add(a[q][q], shift)?);
        (a[p][q], a[q][p]) = (zero, zero);
        for k in (0..n).filter(|&k| k != p && k != q) {
            [a[p][k], a[q][k]] = rotation.turn(g, [a[p][k], a[q][k]])?;
            (a[k][p], a[k][q]) = (a[p][k], a[q][k]);
        }
        rotation.turn_lines(g, &mut vectors, [p, q])?;
    }
    for (k, vector) in vectors.iter_mut().enumerate() {
        vector.insert(0, g.mul(a[k][k], up)?);
    }
    sort(g, &mut vectors)?;
    let mut values = transpose(&vectors);
    let vectors = values.split_off(1);
    if_converged(g, &a, [values, vectors])
}

/// The falling singular values as a row, a square U, and V, of a matrix that is not wide.
///
/// The rotations make the columns of `A V` orthogonal. Its QR then gives a whole U at any rank.
pub fn svd(g: &mut Graph, a: &[Vec<NodeId>]) -> Result<[Entries; 3]> {
    let (m, n, like) = (a.len(), a[0].len(), a[0][0]);
    let [up, down] = scale_of(g, &a.concat())?;
    let mut lines = map(g, &transpose(a), |g, entry| g.mul(entry, down))?;
    lines.iter_mut().zip(identity(g, like, n)?).for_each(|(line, of_v)| line.extend(of_v));
    for [p, q] in pairs(g, like, n) {
        let mut product = |i: usize, j: usize| dot(g, &lines[i][..m], &lines[j][..m]);
        let (squares, off) = ([product(p, p)?, product(q, q)?], product(p, q)?);
        Rotation::new(g, squares, off)?.turn_lines(g, &mut lines, [p, q])?;
    }
    for line in &mut lines {
        let key = dot(g, &line[..m], &line[..m]).and_then(|square| g.neg(square))?;
        line.insert(0, key);
    }
    sort(g, &mut lines)?;
    let v: Entries = lines.iter().map(|line| line[1 + m..].to_vec()).collect();
    let mut r: Entries = lines.iter().map(|line| line[1..=m].to_vec()).collect();
    let (mut u, mut values) = (triangulate(g, &mut r)?, Vec::new());
    for k in 0..n {
        let is_negative = g.with_number(Lt, r[k][k], 0.0)?;
        u[k] = map(g, &u[k..=k], |g, it| g.neg(it).and_then(|to| g.select(is_negative, to, it)))?
            .concat();
        // Rounding may have changed the order of two that are nearly equal.
        let value = abs(g, r[k][k]).and_then(|it| g.mul(it, up))?;
        values.push(values.last().map_or(Ok(value), |&before| g.min(value, before))?);
    }
    if_converged(g, &transpose(&r)[..n], [vec![values], transpose(&u), transpose(&v)])
}
