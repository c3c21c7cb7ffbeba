//! The derivatives of factorisations. Each is recorded with the functions that it serves, which have
//! these rules again, so any order works. Both directions are written out.

mod elimination;
mod orthogonal;
mod spectral;

use serde::{Deserialize, Serialize};

use super::{Each, batch_of, epsilon, mask, or_number, reduce, sides, transpose};
use crate::dense::Triangle;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::host::Rule;
use crate::graph::{Graph, NodeId, Shared};
use crate::op::{Binary, Combine};

/// A tangent or a cotangent; `None` is zero.
type Seed = Option<NodeId>;

/// The callbacks of a rule. Its inputs and values share one batch. Stored blobs hold this enum by
/// position: add variants at the end only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MatrixRule {
    Substitute(Triangle),
    Solve {
        transposed: bool,
    },
    Cholesky,
    /// The upper triangle of `aᵀ b`, for a lower triangular `b`.
    UpperProduct,
    Determinant,
    Cofactors,
    LogDeterminant,
    /// This and the rest take a matrix that is not wide, and give thin factors.
    Qr,
    Eigh,
    Svd,
    PseudoInverse,
    /// The columns that make a thin Q or U square.
    Complement,
}

impl MatrixRule {
    pub fn of(rule: &Rule) -> Option<Self> {
        rule.callbacks.downcast_ref().copied()
    }

    /// Whether it is a system, whose right-hand sides may share their matrix.
    pub fn is_system(self) -> bool {
        matches!(self, Self::Substitute(_) | Self::Solve { .. })
    }

    /// Whether its vectors have no derivative where its values repeat. The values come first.
    pub fn has_ties(self) -> bool {
        matches!(self, Self::Eigh | Self::Svd)
    }

    pub fn inputs(self) -> usize {
        if self.is_system() || self == Self::UpperProduct { 2 } else { 1 }
    }

    /// Whether these are the rule's inputs and then its values, by their types and shapes.
    pub fn fits(self, g: &Graph, operands: &[NodeId]) -> bool {
        let (Some(&a), Some(&last)) = (operands.first(), operands.last()) else { return false };
        let is_alike = |&x: &NodeId| {
            g[x].shape.rank() >= 2 && g[x].dtype == g[a].dtype && batch_of(g, x) == batch_of(g, a)
        };
        if !matches!(g[a].dtype, DType::F32 | DType::F64) || !operands.iter().all(is_alike) {
            return false;
        }
        let (tall @ (m, n), count) = (sides(g, a), sides(g, last).1);
        let square = (n, n);
        let expected: &[_] = match self {
            Self::Substitute(_) | Self::Solve { .. } => &[square, (n, count), (n, count)],
            Self::Cholesky | Self::Cofactors => &[square; 2],
            Self::UpperProduct => &[square; 3],
            Self::Determinant | Self::LogDeterminant => &[square, (1, 1)],
            Self::Qr => &[tall, tall, square],
            Self::Eigh => &[square, (1, n), square],
            Self::Svd => &[tall, (1, n), tall, square],
            Self::PseudoInverse => &[tall, (n, m)],
            Self::Complement => &[tall, (m, m.saturating_sub(n))],
        };
        m >= n && operands.iter().map(|&x| sides(g, x)).eq(expected.iter().copied())
    }

    /// `values`, with this rule's derivatives for `inputs`.
    pub fn attach(
        self,
        g: &mut Graph,
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        if g[inputs[0]].shape.len() == 0 || !inputs.iter().any(|&input| g.is_traced(input)) {
            return Ok(values.to_vec());
        }
        // One object serves each rule, so that value numbering finds the same factorisation again.
        if !g.own_rules.iter().any(|rule| Self::of(rule) == Some(self)) {
            let (inputs, has_forward, has_reverse) = (self.inputs(), true, true);
            let (declared, callbacks) = (inputs, Box::new(self));
            let rule = Rule { inputs, declared, refusal: "", has_forward, has_reverse, callbacks };
            g.own_rules.push(Shared::new(rule));
        }
        let rule = g.own_rules.iter().find(|rule| Self::of(rule) == Some(self)).cloned();
        g.apply_shared_rule(rule.expect("it has been added"), inputs, values)
    }

    /// The tangents of the `outputs`, from those of the inputs.
    pub fn push(
        self,
        g: &mut Graph,
        [inputs, outputs]: [&[NodeId]; 2],
        tangents: &[Seed],
    ) -> Result<Vec<Seed>> {
        let Some(&tangent) = tangents.iter().flatten().next() else {
            return Ok(vec![None; outputs.len()]);
        };
        let (a, y) = (inputs[0], outputs[0]);
        let found = match self {
            Self::Substitute(_) | Self::Solve { .. } => {
                vec![elimination::push_system(g, self, a, y, tangents)?]
            }
            Self::Cholesky => vec![elimination::push_cholesky(g, y, tangent)?],
            Self::UpperProduct => vec![elimination::push_upper_product(g, inputs, tangents)?],
            Self::Determinant | Self::LogDeterminant => {
                let terms =
                    elimination::gradient(g, self, a).and_then(|it| g.chain(tangent, it))?;
                vec![reduce(g, Combine::Add, terms, Each::Matrix)?]
            }
            Self::Cofactors => vec![elimination::through_cofactors(g, a, y, tangent)?],
            Self::Qr => orthogonal::push_qr(g, outputs, tangent)?,
            Self::Eigh => spectral::push_eigh(g, outputs, tangent)?,
            Self::Svd => spectral::push_svd(g, outputs, tangent)?,
            Self::PseudoInverse => vec![orthogonal::push_pseudo_inverse(g, a, y, tangent)?],
            Self::Complement => vec![orthogonal::push_complement(g, a, y, tangent)?],
        };
        self.quietened(g, tangents, found)
    }

    /// The cotangents of the `inputs`, from those of the outputs. If it has ties, `live` says for each
    /// cotangent where it is not a mask's zero.
    pub fn pull(
        self,
        g: &mut Graph,
        [inputs, outputs]: [&[NodeId]; 2],
        cotangents: &[Seed],
        live: &[Seed],
    ) -> Result<Vec<Seed>> {
        let Some(&cotangent) = cotangents.iter().flatten().next() else {
            return Ok(vec![None; inputs.len()]);
        };
        let (a, y) = (inputs[0], outputs[0]);
        let found = match self {
            Self::Substitute(_) | Self::Solve { .. } => {
                elimination::pull_system(g, self, a, y, cotangent)?
            }
            Self::Cholesky => vec![elimination::pull_cholesky(g, y, cotangent)?],
            Self::UpperProduct => elimination::pull_upper_product(g, inputs, cotangent)?,
            Self::Determinant | Self::LogDeterminant => {
                vec![elimination::gradient(g, self, a).and_then(|it| g.chain(cotangent, it))?]
            }
            Self::Cofactors => vec![elimination::through_cofactors(g, a, y, cotangent)?],
            Self::Qr => vec![orthogonal::pull_qr(g, outputs, cotangents)?],
            Self::Eigh => vec![spectral::pull_eigh(g, outputs, cotangents, live)?],
            Self::Svd => vec![spectral::pull_svd(g, outputs, cotangents, live)?],
            Self::PseudoInverse => vec![orthogonal::pull_pseudo_inverse(g, a, y, cotangent)?],
            Self::Complement => vec![orthogonal::pull_complement(g, a, y, cotangent)?],
        };
        self.quietened(g, cotangents, found)
    }

    /// A solve with a singular matrix is NaN even for zeros. But a zero seed must give zero, so that
    /// `where` can mask off a failed matrix of a batch.
    fn quietened(self, g: &mut Graph, seeds: &[Seed], results: Vec<NodeId>) -> Result<Vec<Seed>> {
        use MatrixRule::*;
        if matches!(self, Determinant | LogDeterminant | Eigh | Svd | PseudoInverse) {
            return Ok(results.into_iter().map(Some).collect());
        }
        let mut is_seeded = g.scalar(false)?;
        for &seed in seeds.iter().flatten() {
            let is_nonzero = g.with_number(Binary::Ne, seed, 0.0)?;
            is_seeded = reduce(g, Combine::Max, is_nonzero, Each::Matrix)
                .and_then(|it| g.or(is_seeded, it))?;
        }
        let quieten = |result| {
            let stays = g.eq(result, result).and_then(|is_number| g.or(is_number, is_seeded))?;
            or_number(g, stays, result, 0.0).map(Some)
        };
        results.into_iter().map(quieten).collect()
    }
}

/// The sum of those terms that are not `None`, of which there is one at least.
fn sum(g: &mut Graph, terms: &[Seed]) -> Result<NodeId> {
    let mut terms = terms.iter().flatten();
    let &first = terms.next().expect("some seed is not zero");
    terms.try_fold(first, |sum, &term| g.add(sum, term))
}

/// The symmetric matrix with the lower triangle of `x`.
fn mirrored(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let (is_lower, turned) = (mask(g, sides(g, x), Binary::Le)?, transpose(g, x)?);
    g.select(is_lower, x, turned)
}

/// The transpose of [`mirrored`], as a linear map.
fn pull_mirrored(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let both = transpose(g, x).and_then(|turned| g.add(x, turned))?;
    let rest = mask(g, sides(g, x), Binary::Eq).and_then(|it| or_number(g, it, x, 0.0))?;
    mask(g, sides(g, x), Binary::Lt).and_then(|is_below| g.select(is_below, both, rest))
}

/// `x - xᵀ`
fn skew(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    transpose(g, x).and_then(|turned| g.sub(x, turned))
}

/// The share of a matrix's greatest value that is lost in rounding. f32 needs less, since large
/// matrices are decomposed in f64.
fn noise(g: &Graph, x: NodeId) -> f64 {
    let growth = if g[x].dtype == DType::F64 { (sides(g, x).1 as f64).sqrt() } else { 1.0 };
    16.0 * growth * epsilon(g, x)
}
