//! Running products, minima, maxima and log-sum-exps.
//!
//! They are plain operations on slices, with no division, so every derivative is right at zeros too.

use super::check_outside_bodies;
use super::floats::log_add_exp;
use super::padding::pad_with;
use super::reductions::Reduction;
use super::shapes::{axis_of, concatenate};
use crate::error::{Result, bail};
use crate::graph::columns::VECTOR;
use crate::graph::{Graph, NodeId, Shape};
use crate::math::order::SHORT_AXIS;
use crate::op::{Combine, Domain};

/// A long axis is cut into blocks of this many, which one join can put together inside a kernel.
const BLOCK: usize = VECTOR;

struct Operation {
    /// `None` is `log_add_exp`.
    combine: Option<Combine>,
    identity: NodeId,
}

impl Operation {
    fn apply(&self, g: &mut Graph, a: NodeId, b: NodeId) -> Result<NodeId> {
        match self.combine {
            Some(combine) => g.binary(combine.binary(g[a].dtype), a, b),
            None => log_add_exp(g, a, b),
        }
    }

    /// The running results along `axis`, one slice after another.
    fn in_turn(&self, g: &mut Graph, x: NodeId, axis: usize) -> Result<Vec<NodeId>> {
        let mut results = vec![g.slice(x, axis, 0, 1, 1)?];
        for place in 1..g[x].shape.dims()[axis] {
            let next = g.slice(x, axis, place, 1, 1)?;
            results.push(self.apply(g, results[place - 1], next)?);
        }
        Ok(results)
    }

    /// Runs within each block, and then over the blocks' totals, so the work is linear in all.
    fn run(&self, g: &mut Graph, x: NodeId, dims: [usize; 3]) -> Result<NodeId> {
        let ([outer, length, inner], x) = (dims, g.reshape(x, &Shape::new(&dims)?)?);
        if length <= SHORT_AXIS {
            return self.in_turn(g, x, 1).and_then(|results| concatenate(g, &results, 1));
        }
        let (blocks, none) = (length.div_ceil(BLOCK), [0, 0]);
        let padded = pad_with(g, x, &[none, [0, blocks * BLOCK - length], none], self.identity)?;
        let in_blocks = g.reshape(padded, &Shape::new(&[outer, blocks, BLOCK, inner])?)?;
        let within = self.in_turn(g, in_blocks, 2)?;

        let totals = self.run(g, within[BLOCK - 1], [outer, blocks, inner])?;
        let earlier = g.slice(totals, 1, 0, blocks - 1, 1)?;
        let carried = pad_with(g, earlier, &[none, [1, 0], none], self.identity)?;
        let carried = g.reshape(carried, &g[within[0]].shape.clone())?;
        let results = within.iter().map(|&own| self.apply(g, carried, own));
        let results = results.collect::<Result<Vec<_>>>()?;
        let joined = concatenate(g, &results, 2)?;
        g.reshape(joined, &g[padded].shape.clone()).and_then(|all| g.slice(all, 1, 0, length, 1))
    }
}

/// Element i along `axis` is the reduction of elements 0 to i.
pub fn running(g: &mut Graph, reduction: Reduction, x: NodeId, axis: i64) -> Result<NodeId> {
    check_outside_bodies(g, "run along an axis")?;
    let (shape, axis) = (g[x].shape.clone(), axis_of(g, x, axis)?);
    let (combine, domain) = match reduction {
        Reduction::Plain(Combine::Add) => return g.prefix_sum(x, axis, false),
        Reduction::Plain(combine) => (Some(combine), Domain::Any),
        Reduction::Logical(combine) => (g.check_mask(x).map(|()| Some(combine))?, Domain::Any),
        Reduction::LogSumExp => (None, Domain::Floats),
        _ => bail!(
            InvalidArgument,
            "this reduction has no running form; those are sum, prod, min, max, any, all and logsumexp"
        ),
    };
    let dtype = g.common_type(domain, &[x])?;
    if shape.len() == 0 {
        return Ok(x);
    }
    let (wide, dims) = (g.widen(x)?, shape.dims());
    let identity = g.scalar(combine.unwrap_or(Combine::Max).identity(g[wide].dtype))?;
    let dims = [dims[..axis].iter().product(), dims[axis], dims[axis + 1..].iter().product()];
    let results = Operation { combine, identity }.run(g, wide, dims)?;
    g.reshape(results, &shape).and_then(|results| g.cast(results, dtype))
}
