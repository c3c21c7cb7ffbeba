//! Import must survive any payload, even one whose checksum is right.

use super::{
    ARRAYS, Record, SavedBody, SavedControl, SavedLoop, SavedOp, SavedProgram, SavedStep,
    SavedTrips, export, import,
};
use crate::ad;
use crate::backend::Options;
use crate::dtype::DType;
use crate::error::{Cause, Result};
use crate::graph::control::Port;
use crate::graph::{NodeId, Role, Shape};
use crate::op::{Binary, Combine, Elementary};
use crate::runtime::context::{self, Settings};
use crate::runtime::{Session, registry, with_context};

fn in_new_context<T>(action: impl FnOnce(&mut Session<'_>) -> Result<T>) -> Result<T> {
    let context = context::create(Some("cpu"), &Options::default(), Settings::default())?;
    let result = with_context(context, action);
    registry::release(context)?;
    result
}

/// A variable x, and the gradient of a program with a view, a loop, a switch, a lane product and a
/// shared target.
fn program(g: &mut Session<'_>) -> Result<Vec<NodeId>> {
    let x = g.upload(DType::F64, Shape::new(&[3])?, bytemuck::cast_slice(&[0.5_f64, 1.5, 2.5]))?;
    let x = g.variable(x)?;
    g.hold(x);
    let (lane, zeros) = (g.iota(Shape::new(&[3])?)?, g.full_like(x, 0.0)?);
    let state = [g.scalar(0_u32)?, g.slice(x, 0, 2, 3, -1)?, g.shared(zeros)?];
    let matrix = g.reshape(x, &Shape::new(&[1, 3])?)?;
    let (body, inside) = g.begin_loop(&state)?;
    let &[i, v, target] = inside.as_slice() else { unreachable!() };
    let is_small = g.with_number(Binary::Lt, v, 1.0)?;
    let switch = g.begin_switch(is_small)?;
    let sine = g.elementary(Elementary::Sin, v)?;
    g.next_case(switch, &[sine])?;
    let product = g.gather(x, i, None).and_then(|factor| g.mul(v, factor))?;
    let v = g.finish_switch(switch, &[product])?[0];
    let v = g.lane_product(matrix, true, &[v, inside[1], v], false)?[0];
    let next = [
        g.with_number(Binary::Add, i, 1.0)?,
        v,
        g.scatter(Some(Combine::Add), target, i, v, None)?,
    ];
    let goes_on = g.le(i, lane)?;
    let target = g.finish_loop(body, goes_on, &next)?[2];
    let target = g.lane_product(matrix, false, &[target], false)?[1];
    let y = g.mul(target, target).and_then(|squares| g.reduce_all(Combine::Add, squares))?;
    Ok(vec![x, ad::grad(g, y, &[x])?[0]])
}

fn second_derivative(g: &mut Session<'_>, arrays: &[NodeId]) -> Result<Vec<u8>> {
    let total = g.reduce_all(Combine::Add, arrays[1])?;
    let second = ad::grad(g, total, &arrays[..1])?[0];
    g.read_to_vec(second)
}

/// A blob, and the second derivative of the program in it.
pub fn exported() -> (Vec<u8>, Vec<u8>) {
    in_new_context(|g| {
        let arrays = program(g)?;
        g.evaluate(&arrays)?;
        Ok((export(g, &arrays, true)?, second_derivative(g, &arrays)?))
    })
    .unwrap()
}

#[test]
fn bodies_and_their_reverses_survive_a_round_trip() {
    let (blob, expected) = exported();
    let found =
        in_new_context(|g| import(g, &blob).and_then(|arrays| second_derivative(g, &arrays)));
    assert_eq!(found.unwrap(), expected);
}

#[test]
fn a_damaged_cut_or_newer_blob_is_refused() {
    let (blob, _) = exported();
    let message = |bytes: &[u8]| ARRAYS.open(bytes).unwrap_err().message;
    for end in 0..blob.len() {
        assert!(message(&blob[..end]).contains("cut short"), "cut at {end}");
        let mut flipped = blob.clone();
        flipped[end] ^= 0x10;
        assert!(ARRAYS.open(&flipped).is_err(), "flipped at {end}");
    }
    let newer =
        super::envelope::Format { version: ARRAYS.version + 1, ..ARRAYS }.seal(&[]).unwrap();
    assert!(message(&newer).contains("newer"));
}

#[test]
fn any_change_to_a_payload_is_refused_or_gives_a_program() {
    let (blob, _) = exported();
    let payload = ARRAYS.open(&blob).unwrap();
    let mut refused = 0;
    for (at, change) in
        (0..payload.len()).flat_map(|at| [1, 2, 0x7f, 0xff].map(|change| (at, change)))
    {
        let mut changed = payload.to_vec();
        changed[at] = changed[at].wrapping_add(change);
        let outcome = in_new_context(|g| import(g, &ARRAYS.seal(&changed)?));
        if let Err(error) = outcome {
            assert_eq!(error.cause, Cause::Format, "byte {at}: {error}");
            refused += 1;
        }
    }
    assert!(refused > payload.len());
}

/// Each level runs the one below twice, so a few hundred bytes stand for 2^40 operations.
#[test]
fn a_small_blob_cannot_stand_for_a_vast_kernel() {
    let step = |op, args: &[u32]| SavedStep { op, dtype: DType::U32, args: args.to_vec() };
    let level = |level: u32| {
        let mut steps = vec![step(SavedOp::Input(0), &[])];
        for operand in [0, 2].into_iter().filter(|_| level > 0) {
            steps.push(step(SavedOp::Control(level - 1), &[operand]));
            steps.push(step(SavedOp::Output(0), &[operand + 1]));
        }
        let cases = vec![SavedBody { outputs: vec![steps.len() as u32 - 1], steps }];
        let ports = vec![Port { dtype: DType::U32, role: Role::Lane }];
        postcard::to_stdvec(&Record::Control(SavedControl::Switch { ports, cases })).unwrap()
    };
    let blob = ARRAYS.seal(&(0..40).flat_map(level).collect::<Vec<_>>()).unwrap();
    let error = in_new_context(|g| import(g, &blob)).unwrap_err();
    assert!(error.message.contains("operations"), "{error}");
}

/// Imports loops over one u32, each of whose bodies runs the loop below it `uses` times.
fn nested_loops(levels: u32, uses: u32, state_dims: &[usize]) -> crate::error::Error {
    let step =
        |op, args: &[u32]| (SavedStep { op, dtype: DType::U32, args: args.to_vec() }, vec![]);
    let level = |level: u32| {
        let mut steps = vec![step(SavedOp::Input(0), &[])];
        for operand in (0..uses).map(|it| 2 * it).filter(|_| level > 0) {
            steps.push(step(SavedOp::Loop(level - 1), &[operand]));
            steps.push(step(SavedOp::Output(0), &[operand + 1]));
        }
        let (ports, outputs) =
            (vec![(DType::U32, state_dims.to_vec())], vec![steps.len() as u32 - 1]);
        let (body, trips) = (
            SavedProgram { ports, steps, outputs },
            SavedTrips::Counted { length: 2, reverse: false },
        );
        postcard::to_stdvec(&Record::Loop(SavedLoop { body, state: 1, scanned: 0, trips })).unwrap()
    };
    let blob = ARRAYS.seal(&(0..levels).flat_map(level).collect::<Vec<_>>()).unwrap();
    in_new_context(|g| import(g, &blob)).unwrap_err()
}

#[test]
fn a_loop_is_refused_if_it_is_vast_or_deep_or_its_state_changes_shape() {
    let cases = [
        (nested_loops(9, 300, &[]), "operations"),
        (nested_loops(40, 1, &[]), "deep"),
        (nested_loops(1, 0, &[1]), "state"),
    ];
    for (error, cause) in cases {
        assert!(error.cause == Cause::Format && error.message.contains(cause), "{error}");
    }
}
