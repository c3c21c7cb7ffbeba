//! A lane product has the derivatives of the multiplications and additions that it stands for.

use super::{array, assert_close, indices, on_cpu, read, variable};
use crate::ad::{accumulate, grad, jvp};
use crate::dtype::DType;
use crate::error::{Cause, Result};
use crate::graph::product::{Action, Product};
use crate::graph::{Graph, NodeId, Shape};
use crate::op::{Binary, Combine, Elementary};
use crate::runtime::Session;

type Multiply = fn(&mut Graph, NodeId, bool, &[NodeId]) -> Result<Vec<NodeId>>;

const WEIGHTS: [f64; 6] = [0.3, -0.7, 0.5, 0.9, 0.2, -0.4];
const POINTS: [f64; 4] = [0.6, -0.8, 1.1, 0.25];

fn at_once(g: &mut Graph, matrix: NodeId, transposed: bool, x: &[NodeId]) -> Result<Vec<NodeId>> {
    g.lane_product(matrix, transposed, x, false)
}

fn by_terms(g: &mut Graph, matrix: NodeId, transposed: bool, x: &[NodeId]) -> Result<Vec<NodeId>> {
    let count = g[matrix].shape.len() / x.len();
    let result = |j: usize| {
        (0..x.len()).try_fold(g.number(matrix, 0.0)?, |sum, i| {
            let index = g.scalar(if transposed { j * x.len() + i } else { i * count + j } as u32)?;
            g.gather(matrix, index, None).and_then(|weight| g.fma(x[i], weight, sum))
        })
    };
    (0..count).map(result).collect()
}

/// `sin(x @ W) @ Wᵀ`
fn layers(g: &mut Graph, multiply: Multiply, w: NodeId, x: &[NodeId]) -> Result<Vec<NodeId>> {
    let hidden = multiply(g, w, false, x)?.into_iter();
    let hidden = hidden.map(|it| g.elementary(Elementary::Sin, it)).collect::<Result<Vec<_>>>()?;
    multiply(g, w, true, &hidden)
}

/// The layers once, and then in some trips of a loop whose length differs between lanes.
fn loss(g: &mut Session<'_>, multiply: Multiply, [w, x]: [NodeId; 2]) -> Result<NodeId> {
    let (trips, bias) = (indices(g, &[0, 1, 2, 5])?, g.number(x, 1.0)?);
    let first = layers(g, multiply, w, &[x, bias])?;
    let (body, state) = g.begin_loop(&[trips, first[0], first[1]])?;
    let is_third = g.with_number(Binary::Eq, state[0], 3.0)?;
    let switch = g.begin_switch(is_third)?;
    let changed = layers(g, multiply, w, &state[1..])?;
    g.next_case(switch, &changed)?;
    let mut next = g.finish_switch(switch, &[state[2], state[1]])?;
    next.insert(0, g.with_number(Binary::Sub, state[0], 1.0)?);
    let goes_on = g.number_with(Binary::Lt, 0.0, state[0])?;
    let last = g.finish_loop(body, goes_on, &next)?;
    g.mul(last[1], last[2]).and_then(|each| g.reduce_all(Combine::Add, each))
}

/// The derivative of `y` along fixed directions.
fn slope(g: &mut Session<'_>, y: NodeId, variables: [NodeId; 2], forward: bool) -> Result<NodeId> {
    let directions = [
        array(g, &[2, 3], &[1.0, 0.5, -2.0, 0.7, 1.5, -1.0])?,
        array(g, &[4], &[1.0, 2.0, -1.0, 3.0])?,
    ];
    if forward {
        return Ok(jvp(g, &[y], &variables, &directions)?[0]);
    }
    let gradients = grad(g, y, &variables)?.into_iter().zip(directions);
    gradients.into_iter().try_fold(g.number(y, 0.0)?, |sum, (gradient, direction)| {
        let terms = g.mul(gradient, direction)?;
        g.reduce_all(Combine::Add, terms).and_then(|part| g.add(sum, part))
    })
}

#[test]
fn every_mode_agrees_with_the_terms_to_third_order() {
    on_cpu(|g| {
        let variables = [variable(g, &[2, 3], &WEIGHTS)?, variable(g, &[4], &POINTS)?];
        for modes in ["", "f", "r", "ff", "fr", "rf", "rr", "rrf", "rfr", "rrr"] {
            let mut found = Vec::new();
            for multiply in [at_once, by_terms] {
                let mut y = loss(g, multiply, variables)?;
                for mode in modes.chars() {
                    y = slope(g, y, variables, mode == 'f')?;
                }
                found.push(read(g, y)?);
            }
            assert_close(&found[0], &found[1], 1e-12, modes);
        }
        Ok(())
    });
}

#[test]
fn a_body_accumulates_the_matrix_derivative_of_each_trip() {
    on_cpu(|g| {
        let (w, x) = (variable(g, &[2, 3], &WEIGHTS)?, array(g, &[4], &POINTS)?);
        let mut found = Vec::new();
        for multiply in [at_once, by_terms] {
            let (trips, zeros) = (indices(g, &[0, 1, 2, 5])?, g.full_like(w, 0.0)?);
            let state = [trips, x, g.shared(zeros)?];
            let (body, state) = g.begin_loop(&state)?;
            let y = layers(g, multiply, w, &[state[1], x])?;
            let sums = accumulate(g, &y[..1], &[x], &[w], &state[2..])?;
            let next = [g.with_number(Binary::Sub, state[0], 1.0)?, y[1], sums[0]];
            let goes_on = g.number_with(Binary::Lt, 0.0, state[0])?;
            let sums = g.finish_loop(body, goes_on, &next)?[2];
            found.push(read(g, sums)?);
        }
        assert_close(&found[0], &found[1], 1e-12, "the sums");
        Ok(())
    });
}

#[test]
fn halves_are_summed_in_f32() {
    on_cpu(|g| {
        let ones = array(g, &[3, 1], &[1.0; 3]).and_then(|it| g.cast(it, DType::F16))?;
        let vector = [2048.0, 1.0, 1.0].map(|it| g.number(ones, it).unwrap());
        let sum = g.lane_product(ones, false, &vector, false)?[0];
        assert_eq!(g[sum].dtype, DType::F16);
        let sum = g.cast(sum, DType::F64)?;
        assert_eq!(read(g, sum)?, [2050.0]);
        Ok(())
    });
}

/// Only an imported body can be given such a matrix.
#[test]
fn too_short_a_matrix_is_a_fault() {
    on_cpu(|g| {
        let (matrix, x) = (array(g, &[2, 3], &WEIGHTS)?, array(g, &[4], &POINTS)?);
        assert_eq!(g.lane_product(matrix, true, &[x, x], false).unwrap_err().cause, Cause::Shape);
        let action = Action::Multiply { transposed: false, chain: false };
        let product = Product { action, rows: 2, columns: 4 };
        let y = g.apply_product(product, matrix, &[x, x], &Shape::new(&[4])?)?[0];
        assert_eq!(read(g, y).unwrap_err().cause, Cause::Index);
        Ok(())
    });
}
