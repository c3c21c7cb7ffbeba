//! Linear systems, and Cholesky's factorisation. The batches of a system's two sides broadcast.

use super::folding::Folding;
use super::rules::MatrixRule;
use super::small::{self, Entries, MAX_ELIMINATED, elimination};
use super::{
    Each, abs, as_stored, batch_of, diagonal, identity, is_finite, lu, reduce, sides, spoil_unless,
    transpose, with_sides, zeros,
};
use crate::dense::{Routine, Triangle};
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::{Binary, Combine};

/// NaN where `a` is singular.
pub fn solve(g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
    solve_with(g, a, false, b)
}

/// With `a`, or its transpose.
pub(super) fn solve_with(g: &mut Graph, a: NodeId, transposed: bool, b: NodeId) -> Result<NodeId> {
    let on_entries = |g: &mut Graph, a: Entries, b: Entries| {
        elimination::solve(g, &if transposed { small::transpose(&a) } else { a }, &b)
    };
    system(g, a, b, on_entries, |g, b| {
        let (x, verdict) = (unchecked(g, a, transposed, b)?, lu::verdict(g, a)?);
        let matrix = if transposed { transpose(g, a)? } else { a };
        let is_right =
            lu::solves(g, [matrix, x, b]).and_then(|it| g.and(it, verdict.is_regular))?;
        let x = spoil_unless(g, is_right, x)?;
        Ok(MatrixRule::Solve { transposed }.attach(g, &[a, b], &[x])?[0])
    })
}

/// By the device's routines, for equal batches. It has no derivative, and no test for singularity.
pub fn unchecked(g: &mut Graph, a: NodeId, transposed: bool, b: NodeId) -> Result<NodeId> {
    lu::factors(g, a).and_then(|factors| g.dense(Routine::SolveLu { transposed }, &[factors, b]))
}

pub fn inverse(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    // The transposed system starts with a triangle, whose solve gains from the identity's zeros.
    let (identity, is_large) = (identity(g, a, sides(g, a))?, sides(g, a).0 > MAX_ELIMINATED);
    let x = solve_with(g, a, is_large, identity)?;
    if is_large { transpose(g, x) } else { Ok(x) }
}

/// NaN where the diagonal has a zero.
pub fn substitute(g: &mut Graph, a: NodeId, triangle: Triangle, b: NodeId) -> Result<NodeId> {
    let (a, turned) = as_stored(g, a)?;
    let triangle =
        if turned { Triangle { lower: !triangle.lower, ..triangle.transpose() } } else { triangle };
    let on_entries =
        |g: &mut Graph, a: Entries, b: Entries| elimination::substitute(g, &a, triangle, &b);
    system(g, a, b, on_entries, |g, b| {
        let mut x = g.dense(Routine::Substitute(triangle), &[a, b])?;
        if !triangle.unit {
            let sizes = g.detach(a).and_then(|a| diagonal(g, a)).and_then(|it| abs(g, it))?;
            let (is_nonzero, is_finite) =
                (g.number_with(Binary::Lt, 0.0, sizes)?, is_finite(g, sizes)?);
            let is_usable = g.and(is_nonzero, is_finite)?;
            x = reduce(g, Combine::Min, is_usable, Each::Matrix)
                .and_then(|it| spoil_unless(g, it, x))?;
        }
        Ok(MatrixRule::Substitute(triangle).attach(g, &[a, b], &[x])?[0])
    })
}

/// Solves `on_entries` if `a` is small, and otherwise by `large`, whose `b` has the batch of `a`.
fn system(
    g: &mut Graph,
    a: NodeId,
    b: NodeId,
    on_entries: impl FnOnce(&mut Graph, Entries, Entries) -> Result<Entries>,
    large: impl FnOnce(&mut Graph, NodeId) -> Result<NodeId>,
) -> Result<NodeId> {
    let (n, count) = sides(g, b);
    let batch = Shape::new(batch_of(g, a))?.broadcast(&Shape::new(batch_of(g, b))?)?;
    let shape = |batch: &[usize], more: &[usize]| Shape::new(&[batch, more].concat());
    if batch.len() * n * count == 0 {
        return zeros(g, b, shape(batch.dims(), &[n, count])?);
    }
    if n > MAX_ELIMINATED {
        let folding = Folding::new(g, a, b)?;
        let x = folding.fold(g, b).and_then(|b| large(g, b))?;
        return folding.unfold(g, x);
    }
    if count <= MAX_ELIMINATED {
        let (a, b) = (small::entries(g, a)?, small::entries(g, b)?);
        return on_entries(g, a, b).and_then(|x| small::join(g, &x, batch.dims()));
    }
    // Many columns are one more axis of the batch.
    let a = g.reshape(a, &shape(batch_of(g, a), &[1, n, n])?)?;
    let b =
        transpose(g, b).and_then(|it| g.reshape(it, &shape(batch_of(g, b), &[count, n, 1])?))?;
    let (a, b) = (small::entries(g, a)?, small::entries(g, b)?);
    let x = on_entries(g, a, b)?;
    let x = small::join(g, &x, shape(batch.dims(), &[count])?.dims())?;
    g.reshape(x, &shape(batch.dims(), &[count, n])?).and_then(|x| transpose(g, x))
}

/// The lower factor, from the lower triangle. It is NaN where that is not positive definite.
pub fn cholesky(g: &mut Graph, a: NodeId) -> Result<NodeId> {
    if g[a].shape.len() == 0 {
        return zeros(g, a, with_sides(g, a, sides(g, a))?);
    }
    if sides(g, a).0 <= MAX_ELIMINATED {
        let (batch, entries) = (batch_of(g, a).to_vec(), small::entries(g, a)?);
        return elimination::cholesky(g, &entries)
            .and_then(|factor| small::join(g, &factor, &batch));
    }
    let factor = g.dense(Routine::Cholesky, &[a])?;
    Ok(MatrixRule::Cholesky.attach(g, &[a], &[factor])?[0])
}
