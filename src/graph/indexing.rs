//! Gathers and scatters, which index row-major and flat.

use super::{Graph, NodeId, Op, Role, Shape};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::op::{Binary, Combine, Domain};

/// Filling fewer cells than this costs no more than a launch.
const MANY_CELLS: usize = 1024;

impl Graph {
    pub fn gather(
        &mut self,
        source: NodeId,
        index: NodeId,
        mask: Option<NodeId>,
    ) -> Result<NodeId> {
        self.check_address(index, mask)?;
        self.check_table(source)?;
        let dtype = self[source].dtype;
        let operands: Vec<_> = [index].into_iter().chain(mask).collect();
        let (shape, mut args) = self.align(&operands)?;
        if shape.len() == 0 {
            return self.literal(Scalar::zero(dtype), shape);
        }
        args.insert(0, source);
        self.make(Op::Gather, dtype, shape, &args)
    }

    /// A copy of `target` in which each active lane's value has been written or combined.
    pub fn scatter(
        &mut self,
        combine: Option<Combine>,
        target: NodeId,
        index: NodeId,
        value: NodeId,
        mut mask: Option<NodeId>,
    ) -> Result<NodeId> {
        if combine.is_none() && !self.in_body() && (self.is_traced(target) || self.is_traced(value))
        {
            mask = self.last_writers(target, index, value, mask)?;
        }
        self.scatter_distinct(combine, target, index, value, mask)
    }

    /// As `scatter`, where the caller knows that no two lanes overwrite one element.
    pub fn scatter_distinct(
        &mut self,
        combine: Option<Combine>,
        target: NodeId,
        index: NodeId,
        value: NodeId,
        mask: Option<NodeId>,
    ) -> Result<NodeId> {
        self.check_address(index, mask)?;
        let domain = if combine == Some(Combine::Add) { Domain::Numbers } else { Domain::Any };
        let dtype = self.common_type(domain, &[target, value])?;
        let operands: Vec<_> = [index, value].into_iter().chain(mask).collect();
        let (lanes, mut args) = self.align(&operands)?;
        args.insert(0, target);
        if self.in_body() {
            ensure!(
                self[target].role == Role::Target,
                State,
                "a body scatters only into a shared target; declare the array as shared before \
                 the body, and carry it in the state"
            );
            return self.make_in_role(Op::Scatter(combine), dtype, lanes, Role::Target, &args);
        }
        if lanes.len() == 0 {
            return Ok(target);
        }
        if self[args[1]].shape.len() != lanes.len() {
            args[1] = self.broadcast_to(args[1], &lanes)?;
        }
        let shape = self[target].shape.clone();
        if combine != Some(Combine::Add) {
            return self.make(Op::Scatter(combine), dtype, shape, &args);
        }
        (args[0], args[2]) = (self.widen(target)?, self.widen(args[2])?);
        let sums = self.make(Op::Scatter(combine), dtype.working(), shape, &args)?;
        self.cast(sums, dtype)
    }

    /// Settles a race before it is run, so that the value and its derivatives name one winner.
    fn last_writers(
        &mut self,
        target: NodeId,
        index: NodeId,
        value: NodeId,
        mask: Option<NodeId>,
    ) -> Result<Option<NodeId>> {
        let operands: Vec<_> = [index, value].into_iter().chain(mask).collect();
        let (lanes, _) = self.align(&operands)?;
        if lanes.len() <= 1 {
            return Ok(mask);
        }
        let cells = self[target].shape.clone();
        self.winners(Combine::Max, cells, lanes, index, mask).map(Some)
    }

    /// Of the active lanes with one index, the lowest (`Min`) or the highest (`Max`).
    pub fn winners(
        &mut self,
        which: Combine,
        cells: Shape,
        lanes: Shape,
        index: NodeId,
        mask: Option<NodeId>,
    ) -> Result<NodeId> {
        if cells.len() >= MANY_CELLS && lanes.len() <= cells.len().isqrt() {
            return self.winners_by_pairs(which, &lanes, index, mask);
        }
        let lane = self.iota(lanes)?;
        let nobody = self.literal(which.identity(DType::U32), cells)?;
        let owners = self.scatter_distinct(Some(which), nobody, index, lane, mask)?;
        let owner = self.gather(owners, index, mask)?;
        let won = self.binary(Binary::Eq, owner, lane)?;
        mask.map_or(Ok(won), |mask| self.and(won, mask))
    }

    /// Compares each lane with every other, so that a few writes to a large array cost little.
    fn winners_by_pairs(
        &mut self,
        which: Combine,
        lanes: &Shape,
        index: NodeId,
        mask: Option<NodeId>,
    ) -> Result<NodeId> {
        let [column, row] = [&[lanes.len(), 1], &[lanes.len()][..]].map(Shape::new);
        let (column, row) = (column?, row?);
        let shaped =
            |g: &mut Self, x, shape| g.broadcast_to(x, lanes).and_then(|x| g.reshape(x, shape));
        let (own, other) = (self.iota(column.clone())?, self.iota(row.clone())?);
        let outranks =
            if which == Combine::Max { self.lt(own, other)? } else { self.lt(other, own)? };
        let (own, other) = (shaped(self, index, &column)?, shaped(self, index, &row)?);
        let mut beats = self.eq(own, other).and_then(|collides| self.and(collides, outranks))?;
        if let Some(mask) = mask {
            beats = shaped(self, mask, &row).and_then(|is_active| self.and(beats, is_active))?;
        }
        let lost = self.reduce(Combine::Max, beats, &[false, true], false)?;
        let won = self.reshape(lost, lanes).and_then(|lost| self.not(lost))?;
        mask.map_or(Ok(won), |mask| self.and(won, mask))
    }

    fn check_address(&self, index: NodeId, mask: Option<NodeId>) -> Result<()> {
        let dtype = self[index].dtype;
        ensure!(dtype.is_integer(), Type, "an index is an integer, not {dtype}; cast it");
        mask.map_or(Ok(()), |mask| self.check_mask(mask))
    }
}
