//! Takes apart an equation whose elements do not affect one another.
//!
//! `x * x - a` on a million elements is a million equations in one unknown. Solved as a batch, each has
//! its own iterations and its own failure, and all are one kernel.

use super::equation::for_each;
use super::vector::{self, Vector, function_of};
use crate::ad::Tracer;
use crate::error::Result;
use crate::graph::listing::Position;
use crate::graph::{Class, NodeId, Op, Shape};
use crate::program::Program;
use crate::program::batch::{Batch, Value};
use crate::program::record::Closure;

/// Calls `solve` with the function and the start, or if possible with those of one element.
pub fn solve_apart(
    cx: &mut dyn Tracer,
    function: Closure,
    start: &[NodeId],
    solve: impl Fn(&mut dyn Tracer, Closure, &[NodeId]) -> Result<Vector>,
) -> Result<Vector> {
    let (listing, lanes) = (&function.program.listing, cx[start[0]].shape.len());
    let Some(varies) = varying_steps(&function.program, start.len(), lanes) else {
        return solve(cx, function, start);
    };
    // The steps that the unknowns do not reach are operands, like the start.
    let nodes = function.program.instantiate(cx, &[start, &function.captures].concat())?;
    let read =
        listing.positions().filter(|&at| varies[at as usize]).flat_map(|at| listing.args(at));
    let mut fixed: Vec<Position> = read.copied().filter(|&at| !varies[at as usize]).collect();
    fixed.sort_unstable();
    fixed.dedup();
    let mut operands = Vec::with_capacity(start.len() + fixed.len());
    for node in start.iter().copied().chain(fixed.iter().map(|&at| nodes[at as usize])) {
        operands.push(match cx[node].shape.len() {
            1 => Value::shared(cx.reshape(node, &Shape::SCALAR)?),
            _ => Value::mapped(cx.flatten(node)?),
        });
    }

    let found = for_each(cx, Batch(lanes), &operands, |cx, own| {
        let (start, parameters) = own.split_at(start.len());
        let of_element = function_of(cx, start, |g, x| {
            let mut scalars = vec![NodeId::default(); listing.len()];
            fixed.iter().zip(parameters).for_each(|(&at, &node)| scalars[at as usize] = node);
            for at in listing.positions().filter(|&at| varies[at as usize]) {
                scalars[at as usize] = match listing[at].op {
                    Op::Input(port) => x[port as usize],
                    _ => g.record_as(&listing[at], Shape::SCALAR, &listing.pick(at, &scalars))?,
                };
            }
            Ok(function.program.outputs_among(&scalars))
        })?;
        solve(cx, of_element, start)
    })?;
    vector::pairwise(cx, [&found, start], |g, flat, like| g.reshape(flat, &g[like].shape.clone()))
}

/// Which steps depend on the first `unknowns` ports, if all those work on the same `lanes`, one by one.
fn varying_steps(program: &Program, unknowns: usize, lanes: usize) -> Option<Vec<bool>> {
    let listing = &program.listing;
    let mut varies: Vec<bool> = Vec::with_capacity(listing.len());
    for at in listing.positions() {
        let step = &listing[at];
        let is_unknown = matches!(step.op, Op::Input(port) if (port as usize) < unknowns);
        let follows = listing.args(at).iter().any(|&arg| varies[arg as usize]);
        let is_by_lane =
            step.op.class() == Class::Arithmetic || matches!(step.op, Op::Copy | Op::Detach);
        if follows && !(is_by_lane && step.shape.len() == lanes) {
            return None;
        }
        varies.push(is_unknown || follows);
    }
    let is_uniform = program.ports[..unknowns].iter().all(|(_, shape)| shape.len() == lanes);
    (lanes > 1 && is_uniform && !program.outputs_among(&varies).contains(&false)).then_some(varies)
}
