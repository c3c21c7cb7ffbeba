//! Finds the custom rules that must see each element's seed, though the elements share their input.
//!
//! A shared value's rule normally runs once, on the sum of the elements' seeds. That equals the sum
//! of its results only if it is linear, which a rule that clips its seed is not.

use crate::ad::{Direction, Tracer};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Op};
use crate::matrix::rules::MatrixRule;
use crate::op::{Binary, Combine, Unary};
use crate::program::Program;
use crate::program::implicit::equation::Equation;
use crate::program::record::{Open, any_of};

/// Whether the step at `at` is a host's rule whose reverse is not linear. It calls that rule on
/// placeholders. A rule that reads its arrays shows nothing, and counts as linear.
pub fn is_nonlinear_rule(cx: &mut dyn Tracer, listing: &Listing, at: Position) -> Result<bool> {
    let Op::Rule(rule) = &listing[at].op else { return Ok(false) };
    if !rule.has_reverse || rule.callbacks.is::<Equation>() || MatrixRule::of(rule).is_some() {
        return Ok(false);
    }
    let (inputs, outputs) = (&listing.args(at)[..rule.declared], &listing.args(at)[rule.inputs..]);
    let form = |&at: &Position| any_of((listing[at].dtype, listing[at].shape.clone()));
    let open = Open::begin(cx, inputs.iter().chain(outputs).chain(outputs).map(form))?;
    let (primals, seeds) = open.arguments.split_at(inputs.len() + outputs.len());
    let (inputs, outputs) = primals.split_at(inputs.len());
    let closure =
        cx.call_rule(rule, Direction::Reverse, inputs, outputs, seeds).and_then(|mut results| {
            let mut owners = inputs.iter();
            results.retain(|_| owners.next().is_some_and(|&owner| cx[owner].dtype.is_float()));
            open.close(cx, &results)
        });
    let was_read = cx.recording(open.id).is_ok_and(|recording| recording.was_read);
    open.end(cx);
    match closure {
        Err(_) if was_read => Ok(false),
        closure => Ok(!is_linear(&closure?.program, primals.len()..open.arguments.len())),
    }
}

/// Whether each step is linear in those of its operands that follow from the `seeds`.
fn is_linear(program: &Program, seeds: std::ops::Range<usize>) -> bool {
    let (listing, is_seeded) = (&program.listing, program.steps_from(|port| seeds.contains(&port)));
    listing.positions().filter(|&at| is_seeded[at as usize]).all(|at| {
        let (op, seeded) = (&listing[at].op, listing.pick(at, &is_seeded));
        match *op {
            Op::Binary(Binary::Mul | Binary::Chain) | Op::Fma => !(seeded[0] && seeded[1]),
            Op::MatMul { .. } | Op::Convolve { .. } => !(seeded[0] && seeded[1]),
            Op::Binary(Binary::Div) => !seeded[1],
            Op::Binary(Binary::Add | Binary::Sub) | Op::Unary(Unary::Neg) | Op::Select => true,
            Op::Reduce { combine, .. } | Op::Scatter(Some(combine)) => combine == Combine::Add,
            // A mask or an index that follows from a seed is no linear step.
            _ if !op.is_tuple() && !listing[at].dtype.is_float() => false,
            Op::Cast => true,
            _ => op.class() != Class::Arithmetic,
        }
    })
}
