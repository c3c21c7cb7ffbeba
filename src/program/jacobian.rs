//! Jacobians, as one derivative that is batched over the rows of the identity.
//!
//! With fewer inputs than outputs, each tangent gives a column. With more, each cotangent gives a
//! row. A square matrix is made from rows too where that is as cheap, since it is stored in rows.

use super::batch::{Batch, Value};
use super::map::map;
use super::move_axis;
use crate::ad::{self, Tracer};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::listing::Follow;
use crate::graph::{Class, Graph, Node, NodeId, Op, Shape};
use crate::op::Binary;

/// The derivative of each output for each variable, with the variables running fastest. Its axes are the
/// output's, and then the variable's.
pub fn jacobian(
    cx: &mut dyn Tracer,
    outputs: &[NodeId],
    variables: &[NodeId],
) -> Result<Vec<NodeId>> {
    let elements =
        |arrays: &[NodeId]| arrays.iter().map(|&x| cx.shape_here(x).len()).sum::<usize>();
    let (columns, rows) = (elements(variables), elements(outputs));
    let is_forward = columns < rows
        || columns == rows && (cx.in_body() || suits_forward(cx, outputs, variables)?);
    let (seeded, others) = if is_forward { (variables, outputs) } else { (outputs, variables) };
    let count = columns.min(rows);
    let derive = |cx: &mut dyn Tracer, number: &[NodeId]| {
        let seeds = unit_vector(cx, seeded, number[0])?;
        match is_forward {
            true => ad::jvp(cx, outputs, variables, &seeds),
            false => ad::vjp(cx, outputs, &seeds, variables),
        }
    };

    // For each seeded array, its derivatives with all the others.
    let mut blocks: Vec<Vec<NodeId>> = Vec::with_capacity(seeded.len());
    if cx.in_body() || count <= 1 {
        let mut number = 0;
        for &x in seeded {
            blocks.push(cx.scalar(number as u32).and_then(|number| derive(cx, &[number]))?);
            number += cx.shape_here(x).len();
        }
    } else {
        let (start, batch) = (cx.now(), Batch(count));
        let numbers = [Value::mapped(cx.iota(Shape::new(&[count])?)?)];
        let rows = match Batch::record(cx, &numbers, derive)? {
            Some((program, ports)) => map(cx, &program, &ports, batch)?,
            None => batch.one_by_one(cx, &numbers, derive)?.iter().map(|it| it.node).collect(),
        };
        let mut first = 0;
        for &x in seeded {
            let len = cx[x].shape.len();
            let block = |&rows: &NodeId| {
                let (block, last) = (cx.slice(rows, 0, first, len, 1)?, cx[rows].shape.rank() - 1);
                move_axis(cx, block, 0, if is_forward { last } else { 0 })
            };
            blocks.push(rows.iter().map(block).collect::<Result<_>>()?);
            first += len;
        }
        cx.note_derivative(variables.iter().copied(), outputs, start);
    }

    let mut results = Vec::with_capacity(seeded.len() * others.len());
    for (row, &y) in outputs.iter().enumerate() {
        for (column, &x) in variables.iter().enumerate() {
            let block = if is_forward { blocks[column][row] } else { blocks[row][column] };
            let shape = Shape::new(&[cx.shape_here(y).dims(), cx.shape_here(x).dims()].concat())?;
            // Either mode gives the output's type.
            let dtype = cx[y].dtype;
            results.push(match shape.len() {
                0 => cx.literal(Scalar::zero(dtype), shape)?,
                _ if cx.in_body() => cx.cast(block, dtype)?,
                _ => cx.reshape(block, &shape).and_then(|block| cx.cast(block, dtype))?,
            });
        }
    }
    Ok(results)
}

/// The Jacobian of the gradient of `y`.
pub fn hessian(cx: &mut dyn Tracer, y: NodeId, variables: &[NodeId]) -> Result<Vec<NodeId>> {
    ad::grad(cx, y, variables).and_then(|gradients| jacobian(cx, &gradients, variables))
}

/// Whether to take a square Jacobian by columns.
fn suits_forward(g: &mut Graph, outputs: &[NodeId], variables: &[NodeId]) -> Result<bool> {
    let first = variables.iter().map(|&x| g[x].serial).min().unwrap_or(0);
    let follow = |node: &Node| {
        if node.traced && node.serial > first { Follow::All } else { Follow::Nothing }
    };
    let (history, _) = g.list(outputs, follow)?;
    let ops = || history.positions().map(|at| &history[at].op);
    let rules = || ops().filter_map(|op| if let Op::Rule(rule) = op { Some(rule) } else { None });
    let [forward, reverse] = [rules().all(|it| it.has_forward), rules().all(|it| it.has_reverse)];
    // A rule for one direction may not be linear, and then the other cannot be derived from it.
    if forward != reverse {
        return Ok(forward);
    }
    // Reverse mode needs a tape or a scatter for these.
    Ok(ops().any(|op| matches!(op.class(), Class::Access | Class::Scatter | Class::Tuple)))
}

/// Arrays like `arrays`, which together have a 1 at element `number`, and 0 elsewhere.
fn unit_vector(g: &mut Graph, arrays: &[NodeId], number: NodeId) -> Result<Vec<NodeId>> {
    let mut first = 0;
    let part = |&like: &NodeId| {
        let shape = g.shape_here(like);
        let own =
            if first == 0 { number } else { g.with_number(Binary::Sub, number, first as f64)? };
        first += shape.len();
        let is_one = g.iota(shape).and_then(|places| g.eq(places, own))?;
        g.cast(is_one, g[like].dtype)
    };
    arrays.iter().map(part).collect()
}
