//! QR, symmetric eigenvalues, singular values, and the pseudo-inverse.
//!
//! Small or large, the values are computed from the detached matrix, and a rule gives their derivatives.

use super::rules::MatrixRule;
use super::small::{self, Entries, MAX_ROTATED, householder, jacobi};
use super::{
    Each, batch_of, columns, epsilon, identity, multiply, or_number, reduce, sides, transpose,
    with_sides,
};
use crate::dense::{Dense, Routine};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Combine};

/// The matrices that the routine packs, with no derivatives.
fn factors(g: &mut Graph, routine: Routine, a: NodeId) -> Result<Vec<NodeId>> {
    let ((m, n), batch) = (sides(g, a), batch_of(g, a).to_vec());
    let shapes = Dense { routine, rows: m as u32, columns: n as u32 }.results();
    if g[a].shape.len() == 0 {
        return shapes.into_iter().map(|sides| identity(g, a, sides)).collect();
    }
    if m.max(n) <= MAX_ROTATED {
        let entries = g.detach(a).and_then(|a| small::entries(g, a))?;
        let found: Vec<Entries> = match routine {
            Routine::Qr { .. } => householder::qr(g, &entries)?.into(),
            Routine::Eigh { .. } => jacobi::eigh(g, &entries)?.into(),
            _ => jacobi::svd(g, &entries)?.into(),
        };
        let join = |(matrix, (rows, columns)): (Entries, (usize, usize))| {
            let part: Entries = matrix[..rows].iter().map(|row| row[..columns].to_vec()).collect();
            small::join(g, &part, &batch)
        };
        return found.into_iter().zip(shapes).map(join).collect();
    }
    let packed = g.dense(routine, &[a])?;
    let mut layout = Layout::contiguous(g[packed].shape.dims());
    let unpack = |(rows, columns): (usize, usize)| {
        layout.strides[batch.len()] = columns as isize;
        let part = g.view(packed, layout.clone(), &with_sides(g, a, (rows, columns))?);
        layout.offset += rows * columns;
        part
    };
    shapes.into_iter().map(unpack).collect()
}

/// The columns of `left`, and then those of `right`.
fn side_by_side(g: &mut Graph, left: NodeId, right: NodeId) -> Result<NodeId> {
    let (rows, offset) = sides(g, left);
    let shape = with_sides(g, left, (rows, offset + sides(g, right).1))?;
    let place = Layout::contiguous(shape.dims());
    let pieces = vec![(left, place.clone()), (right, Layout { offset, ..place })];
    g.pad(g[left].dtype, &shape, pieces)
}

/// The first columns of `whole`, which span those of the tall `a`, with the rest from `whole` itself.
fn completed(g: &mut Graph, a: NodeId, first: NodeId, whole: NodeId) -> Result<NodeId> {
    let (n, all) = (sides(g, a).1, sides(g, whole).1);
    if all == n || !g[first].traced {
        return Ok(if all == n { first } else { whole });
    }
    let rest = columns(g, whole, n, all)?;
    let rest = MatrixRule::Complement.attach(g, &[a], &[rest])?[0];
    side_by_side(g, first, rest)
}

/// Q and R. If `full`, Q is square.
pub fn qr(g: &mut Graph, a: NodeId, full: bool) -> Result<[NodeId; 2]> {
    let (m, n) = sides(g, a);
    if m < n {
        let (square, rest) = (columns(g, a, 0, m)?, columns(g, a, m, n)?);
        let [q, r] = qr(g, square, false)?;
        let rest = transpose(g, q).and_then(|it| multiply(g, [it, rest], false))?;
        return Ok([q, side_by_side(g, r, rest)?]);
    }
    let found = factors(g, Routine::Qr { full: full && m > n }, a)?;
    let thin = columns(g, found[0], 0, n)?;
    let ruled = MatrixRule::Qr.attach(g, &[a], &[thin, found[1]])?;
    let (q, mut r) = (completed(g, a, ruled[0], found[0])?, ruled[1]);
    if full && m > n {
        let shape = with_sides(g, a, (m, n))?;
        r = g.pad(g[a].dtype, &shape, vec![(r, Layout::contiguous(shape.dims()))])?;
    }
    Ok([q, r])
}

/// The rising eigenvalues as a row, and the eigenvectors as columns, from the lower triangle.
pub fn eigh(g: &mut Graph, a: NodeId) -> Result<[NodeId; 2]> {
    let found = factors(g, Routine::Eigh { vectors: true }, a)?;
    MatrixRule::Eigh.attach(g, &[a], &found).map(|it| [it[0], it[1]])
}

pub fn eigenvalues(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    let values = factors(g, Routine::Eigh { vectors: false }, a)?[0];
    with_rule_of(g, a, values, |g| Ok(eigh(g, a)?[0]))
}

/// `values`, with the derivatives of the same values from the whole decomposition. That is then
/// computed only for a derivative, and its rule sees the seeds of the values and the vectors together.
fn with_rule_of(
    g: &mut Graph,
    a: NodeId,
    values: NodeId,
    whole: impl FnOnce(&mut Graph) -> Result<NodeId>,
) -> Result<NodeId> {
    if g[a].shape.len() == 0 || !g.is_traced(a) {
        return Ok(values);
    }
    let ruled = whole(g)?;
    g.ruled(values, g[ruled].args[1], 0)
}

/// The falling singular values as a row, U and V. If `full`, both are square.
pub fn svd(g: &mut Graph, a: NodeId, full: bool) -> Result<[NodeId; 3]> {
    let (m, n) = sides(g, a);
    if m < n {
        return transpose(g, a).and_then(|a| svd(g, a, full)).map(|[s, u, v]| [s, v, u]);
    }
    let found = factors(g, Routine::Svd { vectors: true, full: full && m > n }, a)?;
    let thin = columns(g, found[1], 0, n)?;
    let ruled = MatrixRule::Svd.attach(g, &[a], &[found[0], thin, found[2]])?;
    Ok([ruled[0], completed(g, a, ruled[1], found[1])?, ruled[2]])
}

pub fn singular_values(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    let tall = if sides(g, a).0 < sides(g, a).1 { transpose(g, a)? } else { a };
    let values = factors(g, Routine::Svd { vectors: false, full: false }, tall)?[0];
    with_rule_of(g, tall, values, |g| Ok(svd(g, tall, false)?[0]))
}

/// Which of the singular values `s` of `a` count as zero. Without a tolerance, those of rounding error do.
pub fn is_negligible(
    g: &mut Graph,
    a: NodeId,
    s: NodeId,
    tolerance: Option<NodeId>,
) -> Result<NodeId> {
    let (m, n) = sides(g, a);
    // f32 is decomposed in f64, so its error does not grow with the longer side. Epsilon times a
    // million rows would drop an eighth of the greatest value, and spoil a plain regression.
    let most = if g[a].dtype == DType::F32 { m.min(n).max(128) } else { usize::MAX };
    let rounding = m.max(n).min(most) as f64 * epsilon(g, a);
    let tolerance = tolerance.map_or_else(|| g.number(a, rounding), Ok)?;
    let limit =
        columns(g, s, 0, m.min(n).min(1)).and_then(|greatest| g.mul(greatest, tolerance))?;
    g.le(s, limit)
}

/// `tolerance` has a number for each matrix.
pub fn pseudo_inverse(g: &mut Graph, a: NodeId, tolerance: Option<NodeId>) -> Result<NodeId> {
    let (m, n) = sides(g, a);
    if g[a].shape.len() == 0 {
        return identity(g, a, (n, m));
    }
    if m < n {
        let turned = transpose(g, a).and_then(|a| pseudo_inverse(g, a, tolerance))?;
        return transpose(g, turned);
    }
    let [s, u, v] = svd(g, a, false)?;
    let is_dropped = is_negligible(g, a, s, tolerance)?;
    let is_kept = g.not(is_dropped)?;
    let inverses =
        or_number(g, is_kept, s, 1.0).and_then(|s| g.number_with(Binary::Div, 1.0, s))?;
    let scaled = or_number(g, is_kept, inverses, 0.0).and_then(|it| g.mul(v, it))?;
    let by_factors = transpose(g, u).and_then(|u| multiply(g, [scaled, u], false))?;

    // This rule is right where singular values repeat, but only if all that is dropped is rounding error.
    let value = g.detach(by_factors)?;
    let ruled = MatrixRule::PseudoInverse.attach(g, &[a], &[value])?[0];
    if tolerance.is_none() || !g[ruled].traced {
        return Ok(ruled);
    }
    let is_harmless = is_negligible(g, a, s, None).and_then(|it| g.or(it, is_kept))?;
    let holds = reduce(g, Combine::Min, is_harmless, Each::Matrix)?;
    g.select(holds, ruled, by_factors)
}
