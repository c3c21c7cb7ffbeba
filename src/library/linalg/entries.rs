//! Matrices that are given as lists of entries, row by row. Each lane has its own, in a body too.

use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::headroom;
use crate::matrix::small::{self, Entries, determinant, elimination};
use crate::op::Domain;

/// Each operation is recorded, and their number grows with the cube of the side.
const MAX_SIDE: usize = 64;

/// The rows of the square matrix.
fn side_of(entries: &[NodeId]) -> Result<usize> {
    let (count, side) = (entries.len(), entries.len().isqrt());
    ensure!(count > 0 && side * side == count, Shape, "{count} entries make no square matrix");
    ensure!(
        side <= MAX_SIDE,
        Limit,
        "a matrix of separate entries has at most {MAX_SIDE} rows, not {side}; stack them in an array"
    );
    headroom::check(side.pow(3), 1024).map(|()| side)
}

fn in_rows(g: &mut Graph, entries: &[NodeId], rows: usize) -> Result<Entries> {
    let rows: Entries = entries.chunks(entries.len() / rows).map(<[_]>::to_vec).collect();
    small::map(g, &rows, Graph::widen)
}

pub fn determinant(g: &mut Graph, a: &[NodeId]) -> Result<NodeId> {
    let (side, dtype) = (side_of(a)?, g.common_type(Domain::Numbers, a)?);
    let value = in_rows(g, a, side).and_then(|rows| determinant::determinant(g, &rows))?;
    g.cast(value, dtype)
}

/// `b` has as many rows as `a`.
pub fn solve(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<Vec<NodeId>> {
    let (side, dtype) = (side_of(a)?, g.common_type(Domain::Floats, &[a, b].concat())?);
    ensure!(b.len().is_multiple_of(side), Shape, "{} entries do not make {side} rows", b.len());
    if b.is_empty() {
        return Ok(Vec::new());
    }
    let (a, b) = (in_rows(g, a, side)?, in_rows(g, b, side)?);
    let x = elimination::solve(g, &a, &b)?;
    small::map(g, &x, |g, entry| g.cast(entry, dtype)).map(|x| x.concat())
}
