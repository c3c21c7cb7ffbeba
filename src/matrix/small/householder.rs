//! QR by Householder's reflections, with LAPACK's signs.

use super::super::{epsilon, or_number};
use super::{Entries, constant, dot, identity, less_line, scale_of, times, transpose};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Unary};

/// A square Q, and an R of the shape of `a`, which is not wide.
pub fn qr(g: &mut Graph, a: &[Vec<NodeId>]) -> Result<[Entries; 2]> {
    let (mut columns, mut scales) = (transpose(a), Vec::new());
    let scale = |g: &mut Graph, column: &[NodeId], factor| {
        column.iter().map(|&entry| times(g, entry, factor)).collect::<Result<Vec<_>>>()
    };
    for column in &mut columns {
        let [up, down] = scale_of(g, column)?;
        *column = scale(g, column, down)?;
        scales.push(up);
    }
    let q = triangulate(g, &mut columns)?;
    let r = columns.iter().zip(scales).map(|(column, up)| scale(g, column, up));
    Ok([transpose(&q), transpose(&r.collect::<Result<Entries>>()?)])
}

/// Makes the columns those of R, and gives the columns of Q. No entry is much above 1.
pub fn triangulate(g: &mut Graph, columns: &mut [Vec<NodeId>]) -> Result<Entries> {
    let (m, like) = (columns[0].len(), columns[0][0]);
    let reflect =
        |g: &mut Graph, column: &mut [NodeId], (normal, weight): &(Vec<NodeId>, NodeId)| {
            let part = &mut column[m - normal.len()..];
            let multiple = dot(g, normal, part).and_then(|it| times(g, it, *weight))?;
            less_line(g, part, multiple, normal).map(|reflected| part.copy_from_slice(&reflected))
        };
    let mut reflections = Vec::new();
    for k in 0..columns.len().min(m - 1) {
        let mut normal = columns[k][k..].to_vec();
        let (head, tail) = (normal[0], dot(g, &normal[1..], &normal[1..])?);
        let length = g.mul(head, head).and_then(|it| g.add(it, tail))?;
        let length = g.unary(Unary::Sqrt, length)?;
        let (is_negative, negated) = (g.with_number(Binary::Lt, head, 0.0)?, g.neg(length)?);
        let image = g.select(is_negative, length, negated)?;
        normal[0] = g.sub(head, image)?;

        // A column with nothing below its diagonal stays as it is.
        let stays = g.with_number(Binary::Lt, tail, epsilon(g, like).powi(4))?;
        let moves = g.not(stays)?;
        let divisor =
            g.mul(image, normal[0]).and_then(|it| or_number(g, moves, it, f64::INFINITY))?;
        let reflection = (normal, g.number_with(Binary::Div, -1.0, divisor)?);
        columns[k][k] = g.select(stays, head, image)?;
        columns[k][k + 1..].fill(constant(g, like, 0.0)?);
        columns[k + 1..].iter_mut().try_for_each(|column| reflect(g, column, &reflection))?;
        reflections.push(reflection);
    }
    let mut q = identity(g, like, m)?;
    for reflection in reflections.iter().rev() {
        q.iter_mut().try_for_each(|column| reflect(g, column, reflection))?;
    }
    Ok(q)
}
