//! Linear algebra on the last two axes of arrays. The other axes are a batch, and broadcast.
//!
//! This checks a user's arrays, and gives them to `matrix` in their working type.

pub mod entries;
pub mod norms;

use super::check_outside_bodies;
use super::products::matmul;
use crate::dense::Triangle;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::matrix::{self, Each, batch_of, determinant, orthogonal, sides, solves, transpose};
use crate::op::{Combine, Domain};

#[derive(Clone, Copy, PartialEq)]
enum Matrices {
    Square,
    Any,
}

fn check_matrices(g: &Graph, a: NodeId, kind: Matrices) -> Result<()> {
    check_outside_bodies(g, "work on the axes of matrices")?;
    let shape = &g[a].shape;
    ensure!(shape.rank() >= 2, Shape, "shape {shape} has no matrices; they take the last two axes");
    let (rows, columns) = sides(g, a);
    ensure!(
        kind == Matrices::Any || rows == columns,
        Shape,
        "the matrices of shape {shape} are not square"
    );
    Ok(())
}

/// Applies `function` to `a` in its working type, and gives the results in its own.
fn of_matrices<const N: usize>(
    g: &mut Graph,
    a: NodeId,
    kind: Matrices,
    function: impl FnOnce(&mut Graph, NodeId) -> Result<[NodeId; N]>,
) -> Result<[NodeId; N]> {
    check_matrices(g, a, kind)?;
    let dtype = g.common_type(Domain::Floats, &[a])?;
    let mut results = g.widen(a).and_then(|a| function(g, a))?;
    results.iter_mut().try_for_each(|result| g.cast(*result, dtype).map(|it| *result = it))?;
    Ok(results)
}

fn of_matrix(
    g: &mut Graph,
    a: NodeId,
    kind: Matrices,
    function: impl FnOnce(&mut Graph, NodeId) -> Result<NodeId>,
) -> Result<NodeId> {
    of_matrices(g, a, kind, |g, a| Ok([function(g, a)?])).map(|[result]| result)
}

/// Rows or columns, as vectors.
fn as_vectors(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let (rows, columns) = sides(g, x);
    g.reshape(x, &Shape::new(&[batch_of(g, x), &[rows * columns]].concat())?)
}

/// Matrices of one element, as numbers.
fn as_numbers(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    g.reshape(x, &Shape::new(batch_of(g, x))?)
}

/// Applies `solve` to `a` and `b`, where a `b` of rank 1 is one column.
fn of_system(
    g: &mut Graph,
    [a, b]: [NodeId; 2],
    kind: Matrices,
    solve: impl FnOnce(&mut Graph, NodeId, NodeId) -> Result<NodeId>,
) -> Result<NodeId> {
    g.common_type(Domain::Floats, &[a, b])?;
    of_matrix(g, a, kind, |g, a| {
        let (shape, mut b) = (g[b].shape.clone(), g.widen(b)?);
        if let [len] = *shape.dims() {
            b = g.reshape(b, &Shape::new(&[len, 1])?)?;
        }
        let fits = shape.rank() > 0
            && sides(g, b).0 == sides(g, a).0
            && Shape::new(batch_of(g, a))?.broadcast(&Shape::new(batch_of(g, b))?).is_ok();
        ensure!(
            fits,
            Shape,
            "shapes {} and {shape} make no system: the second is one vector, or matrices with as many \
             rows as the first, and their batches must broadcast; give a batch of vectors a last axis of 1",
            g[a].shape
        );
        let x = solve(g, a, b)?;
        if shape.rank() == 1 { as_vectors(g, x) } else { Ok(x) }
    })
}

pub fn solve(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    of_system(g, [a, b], Matrices::Square, solves::solve)
}

pub fn solve_triangular(g: &mut Graph, a: NodeId, b: NodeId, triangle: Triangle) -> Result<NodeId> {
    of_system(g, [a, b], Matrices::Square, |g, a, b| solves::substitute(g, a, triangle, b))
}

pub fn cholesky_solve(g: &mut Graph, factor: NodeId, b: NodeId, upper: bool) -> Result<NodeId> {
    let first = Triangle { lower: !upper, unit: false, transposed: upper };
    of_system(g, [factor, b], Matrices::Square, |g, factor, b| {
        let halfway = solves::substitute(g, factor, first, b)?;
        solves::substitute(g, factor, first.transpose(), halfway)
    })
}

pub fn inverse(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Square, solves::inverse)
}

pub fn determinant(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Square, determinant::determinant).and_then(|it| as_numbers(g, it))
}

pub fn sign_and_log_determinant(g: &mut Graph, a: NodeId) -> Result<[NodeId; 2]> {
    let [sign, log] = of_matrices(g, a, Matrices::Square, determinant::sign_and_logarithm)?;
    Ok([as_numbers(g, sign)?, as_numbers(g, log)?])
}

fn transpose_if(g: &mut Graph, condition: bool, x: NodeId) -> Result<NodeId> {
    if condition { transpose(g, x) } else { Ok(x) }
}

pub fn cholesky(g: &mut Graph, a: NodeId, upper: bool) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Square, |g, a| {
        let lower = transpose_if(g, upper, a).and_then(|a| solves::cholesky(g, a))?;
        transpose_if(g, upper, lower)
    })
}

pub fn qr(g: &mut Graph, a: NodeId, full: bool) -> Result<[NodeId; 2]> {
    of_matrices(g, a, Matrices::Any, |g, a| orthogonal::qr(g, a, full))
}

pub fn eigh(g: &mut Graph, a: NodeId, upper: bool) -> Result<[NodeId; 2]> {
    of_matrices(g, a, Matrices::Square, |g, a| {
        let [values, vectors] = transpose_if(g, upper, a).and_then(|a| orthogonal::eigh(g, a))?;
        Ok([as_vectors(g, values)?, vectors])
    })
}

pub fn eigenvalues(g: &mut Graph, a: NodeId, upper: bool) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Square, |g, a| {
        let values = transpose_if(g, upper, a).and_then(|a| orthogonal::eigenvalues(g, a))?;
        as_vectors(g, values)
    })
}

/// U, the singular values, and the transpose of V.
pub fn svd(g: &mut Graph, a: NodeId, full: bool) -> Result<[NodeId; 3]> {
    of_matrices(g, a, Matrices::Any, |g, a| {
        let [s, u, v] = orthogonal::svd(g, a, full)?;
        Ok([u, as_vectors(g, s)?, transpose(g, v)?])
    })
}

pub fn singular_values(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Any, orthogonal::singular_values).and_then(|it| as_vectors(g, it))
}

/// The user's relative tolerance, as a constant for each matrix of `a`.
fn tolerances(g: &mut Graph, a: NodeId, tolerance: Option<NodeId>) -> Result<Option<NodeId>> {
    let Some(tolerance) = tolerance else { return Ok(None) };
    g.common_type(Domain::Floats, &[tolerance])?;
    let own = g.detach(tolerance).and_then(|it| g.cast(it, g[a].dtype))?;
    let each = g.broadcast_to(own, &Shape::new(batch_of(g, a))?)?;
    g.reshape(each, &matrix::with_sides(g, a, (1, 1))?).map(Some)
}

pub fn pseudo_inverse(g: &mut Graph, a: NodeId, tolerance: Option<NodeId>) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Any, |g, a| {
        tolerances(g, a, tolerance).and_then(|it| orthogonal::pseudo_inverse(g, a, it))
    })
}

pub fn least_squares(
    g: &mut Graph,
    a: NodeId,
    b: NodeId,
    tolerance: Option<NodeId>,
) -> Result<NodeId> {
    of_system(g, [a, b], Matrices::Any, |g, a, b| {
        // A product with an explicit inverse leaves a large residual, which a second one removes.
        let inverse = pseudo_inverse(g, a, tolerance)?;
        let x = matmul(g, inverse, b)?;
        let residual = matmul(g, a, x).and_then(|image| g.sub(b, image))?;
        matmul(g, inverse, residual).and_then(|correction| g.add(x, correction))
    })
}

/// As i64, and -1 for a matrix that is not finite.
pub fn rank(g: &mut Graph, a: NodeId, tolerance: Option<NodeId>) -> Result<NodeId> {
    check_matrices(g, a, Matrices::Any).and_then(|()| g.common_type(Domain::Floats, &[a]))?;
    let a = g.detach(a).and_then(|a| g.widen(a))?;
    let (values, tolerance) = (orthogonal::singular_values(g, a)?, tolerances(g, a, tolerance)?);
    let counts = orthogonal::is_negligible(g, a, values, tolerance).and_then(|it| g.not(it))?;
    let rank =
        g.cast(counts, DType::I64).and_then(|it| matrix::reduce(g, Combine::Add, it, Each::Row))?;
    let is_lost =
        g.ne(values, values).and_then(|it| matrix::reduce(g, Combine::Max, it, Each::Row))?;
    let none = g.number(rank, -1.0)?;
    g.select(is_lost, none, rank).and_then(|rank| as_numbers(g, rank))
}

/// By repeated squaring. Integers have the powers that are not negative.
pub fn power(g: &mut Graph, a: NodeId, exponent: i64) -> Result<NodeId> {
    check_matrices(g, a, Matrices::Square)?;
    let dtype = g.common_type(if exponent < 0 { Domain::Floats } else { Domain::Numbers }, &[a])?;
    let Some(top_bit) = exponent.unsigned_abs().checked_ilog2() else {
        return matrix::identity(g, a, sides(g, a));
    };
    let wide = g.widen(a)?;
    let base = if exponent < 0 { solves::inverse(g, wide)? } else { wide };
    let mut power = base;
    for bit in (0..top_bit).rev() {
        power = matmul(g, power, power)?;
        if exponent.unsigned_abs() >> bit & 1 == 1 {
            power = matmul(g, power, base)?;
        }
    }
    g.cast(power, dtype)
}
