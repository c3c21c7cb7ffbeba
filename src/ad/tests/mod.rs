//! Tests of differentiation, whose results are computed on the CPU, in f64.

mod checkpoints;
mod custom;
mod products;
mod rules;
mod transposes;

use crate::backend::Options;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{NodeId, Shape};
use crate::runtime::context::{self, Settings};
use crate::runtime::{Session, registry, with_context};

fn on_cpu(test: impl FnOnce(&mut Session<'_>) -> Result<()>) {
    let options = Options { threads: Some(1), ..Options::default() };
    let context = context::create(Some("cpu"), &options, Settings::default()).unwrap();
    with_context(context, test).unwrap();
    registry::release(context).unwrap();
}

fn array(g: &mut Session<'_>, dims: &[usize], values: &[f64]) -> Result<NodeId> {
    g.upload(DType::F64, Shape::new(dims)?, bytemuck::cast_slice(values))
}

/// A variable with a handle, so that evaluating does not cut the history that leads to it.
fn variable(g: &mut Session<'_>, dims: &[usize], values: &[f64]) -> Result<NodeId> {
    let x = array(g, dims, values).and_then(|x| g.variable(x))?;
    g.hold(x);
    Ok(x)
}

fn indices(g: &mut Session<'_>, values: &[u32]) -> Result<NodeId> {
    g.upload(DType::U32, Shape::new(&[values.len()])?, bytemuck::cast_slice(values))
}

fn read(g: &mut Session<'_>, x: NodeId) -> Result<Vec<f64>> {
    g.read_to_vec(x).map(|bytes| bytemuck::pod_collect_to_vec(&bytes))
}

/// The derivative of a per-element function in forward mode, and then in reverse mode.
fn slopes(g: &mut Session<'_>, y: NodeId, x: NodeId) -> Result<[NodeId; 2]> {
    let one = [g.number(x, 1.0)?];
    Ok([super::jvp(g, &[y], &[x], &one)?[0], super::vjp(g, &[y], &one, &[x])?[0]])
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: impl std::fmt::Debug) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs();
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{what:?}: found {found:?}, expected {expected:?}"
    );
}
