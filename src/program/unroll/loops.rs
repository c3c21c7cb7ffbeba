//! A loop of small values as a control, whose state is their elements.
//!
//! A trip gathers its row of each scanned array, and scatters its row of each result into a target.

use super::{Unroller, Value};
use crate::ad::Tracer;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary;
use crate::program::Form;
use crate::program::loops::{Loop, Trips};

/// The results of the loop, which `size` has found small.
pub fn as_control(cx: &mut dyn Tracer, own: &Loop, operands: &[NodeId]) -> Result<Vec<NodeId>> {
    record_whole(cx, Unroller::ONE_LANE, own, operands)
}

pub(super) fn record_whole(
    cx: &mut dyn Tracer,
    unroller: Unroller,
    own: &Loop,
    operands: &[NodeId],
) -> Result<Vec<NodeId>> {
    let operands: Vec<Value> = operands.iter().copied().map(Value::Whole).collect();
    record(cx, unroller, own, &operands)?.iter().map(|result| result.whole(cx)).collect()
}

pub(super) fn record(
    cx: &mut dyn Tracer,
    unroller: Unroller,
    own: &Loop,
    operands: &[Value],
) -> Result<Vec<Value>> {
    let ([state, scanned, captures], forms) = (own.split(operands), own.results()?);
    let mut entering = vec![cx.scalar(0_u32)?];
    for value in state {
        entering.extend(value.all(cx)?);
    }
    let first_target = entering.len();
    for (dtype, shape) in &forms[own.state..] {
        let blank = cx.literal(Scalar::zero(*dtype), shape.clone())?;
        entering.push(cx.shared(blank)?);
    }
    let scanned = scanned.iter().map(|x| x.whole(cx)).collect::<Result<Vec<_>>>()?;
    // Outside a body a capture may be a table, so it must be whole.
    let captures = match cx.in_body() {
        true => captures.to_vec(),
        false => captures.iter().map(|it| it.whole(cx).map(Value::Whole)).collect::<Result<_>>()?,
    };
    let regroup = |mut elements: &[NodeId]| {
        let mut value = |form: &Form| {
            let own = elements.split_off(..form.1.len()).expect("the state has these elements");
            Value::Elements(form.clone(), own.into())
        };
        forms[..own.state].iter().map(&mut value).collect::<Vec<_>>()
    };

    let mut draft = cx.draft_for(&entering);
    let last = cx.open_body(&mut draft).and_then(|inside| {
        let row = match own.trips {
            Trips::Counted { length, reverse: true } => {
                cx.number_with(Binary::Sub, length as f64 - 1.0, inside[0])?
            }
            _ => inside[0],
        };
        let mut ports = regroup(&inside[1..first_target]);
        for (&x, form) in scanned.iter().zip(&own.body.ports[own.state..]) {
            let indices = indices(cx, row, form.1.len())?.into_iter();
            let elements = indices.map(|index| cx.gather(x, index, None)).collect::<Result<_>>()?;
            ports.push(Value::Elements(form.clone(), elements));
        }
        ports.extend(captures);
        let results = unroller.in_body().apply(cx, &own.body, &ports)?;
        let mut next = vec![cx.with_number(Binary::Add, inside[0], 1.0)?];
        for value in &results[..own.state] {
            next.extend(value.all(cx)?);
        }
        for (value, &(mut target)) in results[own.state..].iter().zip(&inside[first_target..]) {
            let elements = value.all(cx)?;
            for (index, &element) in indices(cx, row, elements.len())?.into_iter().zip(&elements) {
                target = cx.scatter(None, target, index, element, None)?;
            }
            next.push(target);
        }
        let condition = match own.trips {
            Trips::Counted { length, .. } => {
                cx.with_number(Binary::Lt, inside[0], length as f64)?
            }
            Trips::While => results[own.state].get(cx, 0)?,
        };
        cx.end_loop_without_races(&mut draft, condition, &next)
    });
    cx.discard(&mut draft);
    let last = last?;
    let stacked = last[first_target..].iter().copied().map(Value::Whole);
    Ok(regroup(&last[1..first_target]).into_iter().chain(stacked).collect())
}

/// The flat indices of row `row`, where a row has `len` elements.
fn indices(g: &mut Graph, row: NodeId, len: usize) -> Result<Vec<NodeId>> {
    let start = if len == 1 { row } else { g.with_number(Binary::Mul, row, len as f64)? };
    // With constant offsets, a back end can move the row in one piece.
    let index = |place: u32| match place {
        0 => Ok(start),
        _ => g.constant(place.into(), Shape::SCALAR).and_then(|place| g.add(start, place)),
    };
    (0..len as u32).map(index).collect()
}
