//! The norms of vectors and of matrices.

use super::super::arithmetic::is_finite;
use super::super::reductions::{Reduction, reduce};
use super::{Matrices, as_numbers, of_matrix};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::matrix::{self, Each, orthogonal};
use crate::op::{Binary, Combine, Domain, Elementary2, Unary};

/// The norm of order `p` along each axis for which `axes` is true. Order 0 counts the nonzero elements.
pub fn of_vectors(
    g: &mut Graph,
    x: NodeId,
    p: f64,
    axes: &[bool],
    keep_axes: bool,
) -> Result<NodeId> {
    ensure!(!p.is_nan(), InvalidArgument, "the order of a norm is NaN");
    if p == 2.0 {
        return reduce(g, Reduction::Norm, x, axes, keep_axes);
    }
    let dtype = g.common_type(Domain::Floats, &[x])?;
    let sizes = g.widen(x).and_then(|x| g.unary(Unary::Abs, x))?;
    let extreme = if p < 0.0 { Combine::Min } else { greatest(g, x) };
    let norm = match p {
        0.0 => {
            let counts =
                g.with_number(Binary::Ne, sizes, 0.0).and_then(|it| g.cast(it, g[sizes].dtype))?;
            g.reduce(Combine::Add, counts, axes, true)?
        }
        1.0 => g.reduce(Combine::Add, sizes, axes, true)?,
        _ if p.is_infinite() => g.reduce(extreme, sizes, axes, true)?,
        _ => {
            // The element with the greatest power becomes 1, so that no power leaves the type.
            let extreme = if g[x].shape.len() == 0 { Combine::Add } else { extreme };
            let peak = g.detach(sizes).and_then(|it| g.reduce(extreme, it, axes, true))?;
            let (is_finite, is_nonzero) =
                (is_finite(g, peak)?, g.with_number(Binary::Ne, peak, 0.0)?);
            let (is_usable, one) = (g.and(is_finite, is_nonzero)?, g.number(peak, 1.0)?);
            let scale = g.select(is_usable, peak, one)?;
            let pow = Binary::Elementary(Elementary2::Pow);
            let powers = g.div(sizes, scale).and_then(|it| g.with_number(pow, it, p))?;
            let sum = g.reduce(Combine::Add, powers, axes, true)?;
            g.with_number(pow, sum, 1.0 / p).and_then(|root| g.mul(root, scale))?
        }
    };
    // A sum over axes of size 1 only drops them.
    g.reduce(Combine::Add, norm, axes, keep_axes).and_then(|norm| g.cast(norm, dtype))
}

/// The greatest of no sizes is 0, as their sum is.
fn greatest(g: &Graph, x: NodeId) -> Combine {
    if g[x].shape.len() == 0 { Combine::Add } else { Combine::Max }
}

#[derive(Clone, Copy)]
pub enum MatrixNorm {
    Frobenius,
    /// Of the singular values: their sum, the greatest or the least.
    Singular(Combine),
    /// The greatest or the least sum of the sizes in a row or in a column.
    Sums(Each, Combine),
}

pub fn of_matrices(g: &mut Graph, a: NodeId, norm: MatrixNorm) -> Result<NodeId> {
    of_matrix(g, a, Matrices::Any, |g, a| {
        let (terms, combine) = match norm {
            MatrixNorm::Frobenius => {
                let rank = g[a].shape.rank();
                let axes: Vec<bool> = (0..rank).map(|axis| axis + 2 >= rank).collect();
                return reduce(g, Reduction::Norm, a, &axes, false);
            }
            MatrixNorm::Singular(combine) => (orthogonal::singular_values(g, a)?, combine),
            MatrixNorm::Sums(each, combine) => {
                let sizes = g.unary(Unary::Abs, a)?;
                (matrix::reduce(g, Combine::Add, sizes, each)?, combine)
            }
        };
        let combine = if combine == Combine::Max { greatest(g, terms) } else { combine };
        matrix::reduce(g, combine, terms, Each::Matrix).and_then(|it| as_numbers(g, it))
    })
}
