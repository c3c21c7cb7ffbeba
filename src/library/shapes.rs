//! Joining arrays.

use super::check_whole;
use crate::error::{Result, ensure};
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::{Binary, Domain};

/// Each lane of a join looks at every part, so more parts than this are joined in rounds.
const MAX_PARTS: usize = 8;

fn with_size(shape: &Shape, axis: usize, size: usize) -> Result<Shape> {
    let mut dims = Dims::from(shape.dims());
    dims[axis] = size;
    Shape::new(&dims)
}

/// `parts` is not empty.
pub fn concatenate(g: &mut Graph, parts: &[NodeId], axis: i64) -> Result<NodeId> {
    g.common_type(Domain::Any, parts)?;
    let first = g[parts[0]].shape.clone();
    for &part in parts {
        check_whole(g, part)?;
        let (shape, axis) = (&g[part].shape, first.axis(axis)?);
        let agrees = |other| other == axis || shape.dims()[other] == first.dims()[other];
        ensure!(
            shape.rank() == first.rank() && (0..first.rank()).all(agrees),
            Shape,
            "shapes {first} and {shape} differ in more than axis {axis}; reshape one of them"
        );
    }
    let axis = first.axis(axis)?;
    let mut parts = parts.to_vec();
    while parts.len() > 1 {
        let groups = parts.chunks(MAX_PARTS);
        parts =
            groups.map(|some| g.outside_bodies(|g| join(g, some, axis))).collect::<Result<_>>()?;
    }
    Ok(parts[0])
}

/// Gathers, so that the join fuses with its users and its derivative is one scatter a part.
fn join(g: &mut Graph, parts: &[NodeId], axis: usize) -> Result<NodeId> {
    if let [only] = *parts {
        return Ok(only);
    }
    let size = parts.iter().map(|&part| g[part].shape.dims()[axis]).sum();
    let shape = with_size(&g[parts[0]].shape, axis, size)?;
    let row_length = |shape: &Shape| shape.dims()[axis..].iter().product::<usize>() as f64;
    let mut column = g.iota(shape.clone())?;
    let mut row = None;
    if axis > 0 {
        let quotient = g.with_number(Binary::Div, column, row_length(&shape))?;
        let start = g.with_number(Binary::Mul, quotient, row_length(&shape))?;
        (row, column) = (Some(quotient), g.sub(column, start)?);
    }
    let mut joined = None;
    for &part in parts {
        let length = row_length(&g[part].shape);
        // The columns of earlier parts have wrapped below 0.
        let is_own = g.with_number(Binary::Lt, column, length)?;
        let index = match row {
            Some(row) => {
                g.with_number(Binary::Mul, row, length).and_then(|at| g.add(at, column))?
            }
            None => column,
        };
        let value = g.gather(part, index, Some(is_own))?;
        joined = Some(joined.map_or(Ok(value), |others| g.select(is_own, value, others))?);
        column = g.with_number(Binary::Sub, column, length)?;
    }
    Ok(joined.expect("a group has a part"))
}
