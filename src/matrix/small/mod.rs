//! Small matrices, written out on their entries. Each lane has a matrix of its own, so a choice is
//! a `select` and never a branch. The entries broadcast together, and may be the values of a body.

pub mod determinant;
pub mod elimination;
pub(super) mod householder;
pub(super) mod jacobi;

use super::{abs, batch_of, exponent_of, power_of_two, sides};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};

/// The longest side that is written out for a solve, a Cholesky factor or a determinant.
pub const MAX_ELIMINATED: usize = 6;
/// The same for QR, eigenvalues and singular values, which take many more operations.
pub const MAX_ROTATED: usize = 4;
/// The gradient of a smaller share of an array than one in so many is a scatter, which does not fuse.
const MAX_SLICES: usize = 16;

/// Rows of one length, which is not 0.
pub type Entries = Vec<Vec<NodeId>>;

/// Each has the shape of the batch.
pub(super) fn entries(g: &mut Graph, x: NodeId) -> Result<Entries> {
    let ((rows, columns), batch) = (sides(g, x), Shape::new(batch_of(g, x))?);
    let row_of = |row: usize| {
        let mut own = g.slice(x, batch.rank(), row, 1, 1)?;
        if rows * columns > MAX_SLICES {
            own = g.reshape(own, &Shape::new(&[batch.dims(), &[columns]].concat())?)?;
        }
        let (source, Layout { offset, strides }) = g.layout_of(own);
        let entry = |column: usize| {
            let offset = offset.wrapping_add_signed(column as isize * strides[strides.len() - 1]);
            g.view(source, Layout { offset, strides: strides[..batch.rank()].to_vec() }, &batch)
        };
        (0..columns).map(entry).collect()
    };
    (0..rows).map(row_of).collect()
}

pub(super) fn join(g: &mut Graph, rows: &[Vec<NodeId>], batch: &[usize]) -> Result<NodeId> {
    let shape = Shape::new(&[batch, &[rows.len(), rows[0].len()]].concat())?;
    let (mut strides, batch) = (Layout::contiguous(shape.dims()).strides, Shape::new(batch)?);
    strides.truncate(batch.rank());
    let mut pieces = Vec::new();
    for (offset, &entry) in rows.iter().flatten().enumerate() {
        pieces.push((g.broadcast_to(entry, &batch)?, Layout { offset, strides: strides.clone() }));
    }
    match pieces[..] {
        [(only, _)] => g.reshape(only, &shape),
        _ => g.pad(g[rows[0][0]].dtype, &shape, pieces),
    }
}

pub(super) fn transpose(rows: &[Vec<NodeId>]) -> Entries {
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

fn identity(g: &mut Graph, like: NodeId, size: usize) -> Result<Entries> {
    let (zero, one) = (constant(g, like, 0.0)?, constant(g, like, 1.0)?);
    Ok((0..size).map(|i| (0..size).map(|j| if i == j { one } else { zero }).collect()).collect())
}

pub fn map(
    g: &mut Graph,
    rows: &[Vec<NodeId>],
    mut change: impl FnMut(&mut Graph, NodeId) -> Result<NodeId>,
) -> Result<Entries> {
    rows.iter().map(|row| row.iter().map(|&entry| change(g, entry)).collect()).collect()
}

fn constant(g: &mut Graph, like: NodeId, value: f64) -> Result<NodeId> {
    g.constant(Scalar::from_f64(g[like].dtype, value), Shape::SCALAR)
}

fn is_always(g: &Graph, x: NodeId, value: f64) -> bool {
    g.is_constant(x)
        && g[x].shape.is_scalar()
        && g.literal_value(x).is_some_and(|it| it.to_f64() == value)
}

/// `a * b`, with nothing recorded for the zeros and ones of an identity.
fn times(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    match () {
        () if is_always(g, a, 0.0) || is_always(g, b, 1.0) => Ok(a),
        () if is_always(g, b, 0.0) || is_always(g, a, 1.0) => Ok(b),
        () => g.mul(a, b),
    }
}

fn plus(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    match () {
        () if is_always(g, b, 0.0) => Ok(a),
        () if is_always(g, a, 0.0) => Ok(b),
        () => g.add(a, b),
    }
}

/// `x - a * b`
fn less(g: &mut Graph, x: NodeId, a: NodeId, b: NodeId) -> Result<NodeId> {
    let term = times(g, a, b)?;
    if is_always(g, term, 0.0) { Ok(x) } else { g.sub(x, term) }
}

/// `line - multiple * other`
fn less_line(
    g: &mut Graph,
    line: &[NodeId],
    multiple: NodeId,
    other: &[NodeId],
) -> Result<Vec<NodeId>> {
    line.iter().zip(other).map(|(&x, &it)| less(g, x, multiple, it)).collect()
}

/// Of lines that are not empty.
fn dot(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<NodeId> {
    let zero = constant(g, a[0], 0.0)?;
    a.iter().zip(b).try_fold(zero, |sum, (&a, &b)| times(g, a, b).and_then(|it| plus(g, sum, it)))
}

/// The greatest size of the entries, which are not none, as a constant.
fn peak(g: &mut Graph, entries: &[NodeId]) -> Result<NodeId> {
    let size = |g: &mut Graph, entry| g.detach(entry).and_then(|it| abs(g, it));
    let first = size(g, entries[0])?;
    entries[1..].iter().try_fold(first, |peak, &it| size(g, it).and_then(|it| g.max(peak, it)))
}

/// A power of two near the greatest of the entries, and its reciprocal. Scaling by them rounds nothing.
fn scale_of(g: &mut Graph, entries: &[NodeId]) -> Result<[NodeId; 2]> {
    let (dtype, exponent) =
        (g[entries[0]].dtype, peak(g, entries).and_then(|it| exponent_of(g, it))?);
    let opposite = g.neg(exponent)?;
    Ok([power_of_two(g, exponent, dtype)?, power_of_two(g, opposite, dtype)?])
}

/// Exchanges two lines where `mask` holds.
fn exchange(
    g: &mut Graph,
    mask: NodeId,
    lines: &mut [Vec<NodeId>],
    [i, j]: [usize; 2],
) -> Result<()> {
    for k in 0..lines[i].len() {
        let (a, b) = (lines[i][k], lines[j][k]);
        if a != b {
            (lines[i][k], lines[j][k]) = (g.select(mask, b, a)?, g.select(mask, a, b)?);
        }
    }
    Ok(())
}

/// Makes the line of the greatest `size` the first. `is_odd` changes with each exchange.
fn greatest_first(
    g: &mut Graph,
    lines: &mut [Vec<NodeId>],
    size: impl Fn(&mut Graph, &[NodeId]) -> Result<NodeId>,
    is_odd: &mut NodeId,
) -> Result<()> {
    let mut greatest = size(g, &lines[0])?;
    for other in 1..lines.len() {
        let own = size(g, &lines[other])?;
        let is_greater = g.lt(greatest, own)?;
        exchange(g, is_greater, lines, [0, other])?;
        (greatest, *is_odd) = (g.select(is_greater, own, greatest)?, g.xor(*is_odd, is_greater)?);
    }
    Ok(())
}
