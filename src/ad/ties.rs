//! Keeps the derivatives of eigenvectors and singular vectors right or NaN where their values tie.
//!
//! There a vector's slope is infinite, and the chain rule's product takes 0 × ∞ as 0. That is right for
//! a mask's zero, as when only the first vector is used. It is wrong for a zero that the function
//! computed, as `log(w)` is in `V diag(log(w)) Vᵀ` at the identity.

use super::passes::{Seed, Trace};
use super::variation::{Variation, Varies};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Graph, NodeId, Op};
use crate::matrix::rules::MatrixRule;
use crate::matrix::{self, Each};
use crate::op::{Binary, Combine};

fn has_ties(op: &Op) -> bool {
    matches!(op, Op::Rule(rule) if MatrixRule::of(rule).is_some_and(MatrixRule::has_ties))
}

fn any_in(listing: &Listing) -> bool {
    listing.positions().any(|at| has_ties(&listing[at].op))
}

/// Forwards: a tangent of NaN that comes from such vectors is not stopped by a computed zero.
pub struct TiedTangents {
    /// For each step. Empty if the listing has no such vectors.
    follows_vectors: Vec<bool>,
}

impl TiedTangents {
    pub fn new(listing: &Listing) -> Self {
        let mut follows_vectors = vec![false; if any_in(listing) { listing.len() } else { 0 }];
        for at in 0..follows_vectors.len() as Position {
            let args = listing.args(at);
            follows_vectors[at as usize] = args.iter().any(|&arg| follows_vectors[arg as usize])
                || matches!(listing[at].op, Op::Ruled(1..)) && has_ties(&listing[args[1]].op);
        }
        Self { follows_vectors }
    }

    /// `total`, the tangent so far of a step, with the NaNs in the `tangent` of its operand `which`.
    pub fn keep_nan(
        &self,
        g: &mut Graph,
        (Trace { listing, values }, at, which): (Trace<'_>, Position, usize),
        tangent: NodeId,
        total: NodeId,
    ) -> Result<NodeId> {
        let (op, args) = (&listing[at].op, listing.args(at));
        let is_product = matches!(op, Op::Binary(Binary::Mul) | Op::Fma | Op::MatMul { .. })
            || *op == Op::Binary(Binary::Chain);
        if self.follows_vectors.get(args[which] as usize) != Some(&true)
            || !is_product
            || which > 1
            || !g[values[args[1 - which] as usize]].traced
        {
            return Ok(total);
        }
        let mut is_number = g.eq(tangent, tangent)?;
        if let Op::MatMul { transposed, .. } = *op {
            is_number = g.reshape(is_number, &listing[args[which]].shape)?;
            if transposed[which] {
                is_number = matrix::transpose(g, is_number)?;
            }
            is_number =
                matrix::reduce(g, Combine::Min, is_number, [Each::Row, Each::Column][which])?;
        } else {
            is_number = super::conform(g, is_number, total)?;
        }
        matrix::spoil_unless(g, is_number, total)
    }
}

/// In reverse: tells the rule which zeros of its cotangents the function computed.
pub struct TiedCotangents(Option<Variation>);

impl TiedCotangents {
    pub fn new(
        g: &Graph,
        trace: Trace<'_>,
        sources: &[Position],
        seeds: &[(Position, NodeId)],
    ) -> Self {
        Self(any_in(trace.listing).then(|| {
            let sources = sources.iter().map(|&at| (trace.values[at as usize], Varies::Everywhere));
            Variation::new(g, sources.collect(), seeds, false)
        }))
    }

    /// For each cotangent of the rule `op`, where it is not a mask's zero. Empty if it has no ties.
    pub fn live(&mut self, g: &mut Graph, op: &Op, cotangents: &[Seed]) -> Result<Vec<Seed>> {
        let Some(variation) = self.0.as_mut().filter(|_| has_ties(op)) else {
            return Ok(Vec::new());
        };
        let mut live = |cotangent: NodeId| {
            let is_nonzero = g.with_number(Binary::Ne, cotangent, 0.0)?;
            let varies = match variation.of(g, cotangent)? {
                Varies::Nowhere => return Ok(is_nonzero),
                Varies::Everywhere => g.scalar(true)?,
                Varies::Where(mask) => mask,
            };
            g.or(is_nonzero, varies)
        };
        cotangents.iter().map(|cotangent| cotangent.map(&mut live).transpose()).collect()
    }
}
