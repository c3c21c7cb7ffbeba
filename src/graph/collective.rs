//! Operations across lanes: reductions, prefix sums, sorting, products, convolutions and factorisations.
//!
//! Each computes a storage type in 32 bits, so no back end needs to.

use std::sync::Arc;

use super::columns::worth_columns;
use super::{Dims, Graph, NodeId, Op, Shape};
use crate::dense::{Dense, Routine};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::windows::Windows;
use crate::op::{Binary, Combine, Domain};

/// A product of floats multiplies this many neighbours from left to right, and then the results.
const PRODUCT_RUN: usize = 16;

impl Graph {
    pub fn reduce_all(&mut self, combine: Combine, x: NodeId) -> Result<NodeId> {
        self.reduce(combine, x, &vec![true; self[x].shape.rank()], false)
    }

    /// Joins the elements along each axis for which `axes` is true.
    pub fn reduce(
        &mut self,
        combine: Combine,
        x: NodeId,
        axes: &[bool],
        keep_axes: bool,
    ) -> Result<NodeId> {
        let arithmetic = matches!(combine, Combine::Add | Combine::Mul);
        let domain = if arithmetic { Domain::Numbers } else { Domain::Any };
        let dtype = self.collective_type("reduce", domain, &[x])?;
        let from = self[x].shape.clone();
        let sizes = || from.dims().iter().copied().zip(axes.iter().copied());
        let dims: Dims = sizes()
            .filter(|&(_, reduced)| keep_axes || !reduced)
            .map(|(size, reduced)| if reduced { 1 } else { size })
            .collect();
        let shape = Shape::new(&dims)?;
        if from.len() == 0 {
            ensure!(
                arithmetic || dtype == DType::Bool || !sizes().any(|axis| axis == (0, true)),
                Shape,
                "there is no minimum or maximum of nothing, and the shape is {from}"
            );
            return self.literal(combine.identity(dtype), shape);
        }

        let mut value = self.cast(x, dtype.arithmetic())?;
        let (mut length, mut inner) = (1, 1);
        let mut sizes = sizes().rev().filter(|&(size, _)| size > 1).peekable();
        // A short last axis is joined first, so that `sum(v * v)` takes one lane for each row of
        // `v`, as the code round it does.
        let is_short =
            |&(size, reduced): &(usize, bool)| reduced && worth_columns(from.len() / size, size);
        if let Some((size, _)) = sizes.next_if(is_short) {
            value = self.reduce_run(combine, value, size, 1)?;
        }
        // Each run of neighbouring axes is one reduction; the extra axis ends the last run.
        for (size, reduced) in sizes.chain([(1, false)]) {
            if reduced {
                length *= size;
                continue;
            }
            value = self.reduce_run(combine, value, length, inner)?;
            (length, inner) = (1, inner * size);
        }
        let value = self.reshape(value, &shape)?;
        self.cast(value, dtype)
    }

    /// Joins `length` elements that lie `inner` apart. The result is flat, or a scalar.
    pub fn reduce_run(
        &mut self,
        combine: Combine,
        x: NodeId,
        length: usize,
        inner: usize,
    ) -> Result<NodeId> {
        if length == 1 {
            return Ok(x);
        }
        let outer = self[x].shape.len() / (length * inner);
        if combine == Combine::Mul && self[x].dtype.is_float() {
            return self.product_tree(x, [outer, length, inner]);
        }
        let shape = if outer * inner == 1 { Shape::SCALAR } else { Shape::new(&[outer * inner])? };
        let op = Op::Reduce { combine, length: length as u32, inner: inner as u32 };
        self.make(op, self[x].dtype, shape, &[x])
    }

    /// Plain multiplications have derivatives of every order that are right at zeros too. A constant
    /// takes the same ones, since the order decides whether a partial product overflows.
    fn product_tree(&mut self, x: NodeId, dims: [usize; 3]) -> Result<NodeId> {
        let (mut factors, mut length) = (self.reshape(x, &Shape::new(&dims)?)?, dims[1]);
        let mut tails = Vec::new();
        while length > 1 {
            let run = length.min(PRODUCT_RUN);
            let (runs, rest) = (length / run, length % run);
            if rest > 0 {
                tails.push(self.multiply_runs(factors, runs * run, rest, 1)?);
            }
            (factors, length) = (self.multiply_runs(factors, 0, run, runs)?, runs);
        }
        tails.into_iter().rev().try_fold(factors, |product, tail| self.mul(product, tail))
    }

    /// The product of each of `count` runs of `run` elements along axis 1, from `start` on.
    fn multiply_runs(
        &mut self,
        x: NodeId,
        start: usize,
        run: usize,
        count: usize,
    ) -> Result<NodeId> {
        let first = self.slice(x, 1, start, count, run as isize)?;
        (1..run).try_fold(first, |product, place| {
            let factor = self.slice(x, 1, start + place, count, run as isize)?;
            self.mul(product, factor)
        })
    }

    /// Inclusive running sums along `axis`, from its far end if `reverse`.
    pub fn prefix_sum(&mut self, x: NodeId, axis: usize, reverse: bool) -> Result<NodeId> {
        let dtype = self.collective_type("sum", Domain::Numbers, &[x])?;
        let shape = self[x].shape.clone();
        let length = shape.dims()[axis] as u32;
        if shape.len() == 0 || length == 1 {
            return Ok(x);
        }
        let inner = shape.dims()[axis + 1..].iter().product::<usize>() as u32;
        let wide = self.cast(x, dtype.arithmetic())?;
        let op = Op::PrefixSum { reverse, length, inner };
        let sums = self.make(op, self[wide].dtype, shape, &[wide])?;
        self.cast(sums, dtype)
    }

    /// The u32 positions that sort the last axis: stably, and with NaN last.
    pub fn argsort(&mut self, x: NodeId) -> Result<NodeId> {
        let dtype = self.collective_type("sort", Domain::Any, &[x])?;
        let shape = self[x].shape.clone();
        if shape.len() <= 1 {
            return self.literal(Scalar::zero(DType::U32), shape);
        }
        let keys =
            self.cast(x, if dtype == DType::Bool { DType::U32 } else { dtype.arithmetic() })?;
        self.make(Op::Argsort, DType::U32, shape, &[keys])
    }

    /// Multiplies the last two axes, each taken as its transpose where `transposed` says so.
    /// The other axes are equal in both.
    pub fn matmul(
        &mut self,
        operands: [NodeId; 2],
        transposed: [bool; 2],
        chain: bool,
    ) -> Result<NodeId> {
        let dtype = self.collective_type("multiply matrices", Domain::Numbers, &operands)?;
        let [a, b] = operands.map(|id| self[id].shape.clone());
        let split = |shape: &Shape, transposed| match *shape.dims() {
            [ref batch @ .., m, n] if transposed => Some((Dims::from(batch), n, m)),
            [ref batch @ .., m, n] => Some((Dims::from(batch), m, n)),
            _ => None,
        };
        let sizes = split(&a, transposed[0]).zip(split(&b, transposed[1]));
        let Some(((mut dims, rows, depth), (_, _, columns))) =
            sizes.filter(|(a, b)| a.0 == b.0 && a.2 == b.1)
        else {
            crate::error::bail!(Shape, "matrices of shapes {a} and {b} cannot be multiplied");
        };
        dims.extend([rows, columns]);
        let shape = Shape::new(&dims)?;
        if shape.len() == 0 || depth == 0 {
            return self.literal(Scalar::zero(dtype), shape);
        }
        let wide = dtype.arithmetic();
        let args = [self.cast(operands[0], wide)?, self.cast(operands[1], wide)?];
        let chain = chain && dtype.is_float();
        let product = match depth {
            1 => self.outer_product(args, &shape, chain)?,
            _ => self.make(Op::MatMul { transposed, chain }, wide, shape, &args)?,
        };
        self.cast(product, dtype)
    }

    /// The matrix of an input's windows, or its transpose, times `right`. Both operands hold a batch in
    /// any shape, and the result has the shape [batch, rows, columns].
    pub fn convolve(
        &mut self,
        windows: Windows,
        [input, right]: [NodeId; 2],
        transposed: bool,
        chain: bool,
    ) -> Result<NodeId> {
        let dtype = self.collective_type("convolve", Domain::Numbers, &[input, right])?;
        ensure!(windows.is_valid(), Shape, "the windows of a convolution do not fit its input");
        let [rows, depth] = windows.matrix(transposed).map(|places| places.count());
        let lens = [input, right].map(|x| self[x].shape.len());
        let batch = (lens[0] / windows.input_len()).max(1);
        let columns = (lens[1] / batch / depth).max(1);
        let fits = lens == [batch * windows.input_len(), batch * depth * columns];
        ensure!(fits, Shape, "the operands of a convolution do not fit its windows");
        let wide = dtype.arithmetic();
        let args = [self.cast(input, wide)?, self.cast(right, wide)?];
        let (windows, chain) = (Arc::new(windows), chain && dtype.is_float());
        let (op, shape) =
            (Op::Convolve { windows, transposed, chain }, Shape::new(&[batch, rows, columns])?);
        self.make(op, wide, shape, &args).and_then(|product| self.cast(product, dtype))
    }

    /// Columns times rows, as a multiplication, so that `sum + outer(g, h)` is one pass over `sum`.
    fn outer_product(&mut self, [a, b]: [NodeId; 2], shape: &Shape, chain: bool) -> Result<NodeId> {
        let without_axis = |from_end: usize| {
            let mut dims = Dims::from(shape.dims());
            dims[shape.rank() - from_end] = 1;
            Shape::new(&dims)
        };
        let (column, row) =
            (self.reshape(a, &without_axis(1)?)?, self.reshape(b, &without_axis(2)?)?);
        self.binary(if chain { Binary::Chain } else { Binary::Mul }, column, row)
    }

    /// A routine on operands with one batch, which are not empty. Where it packs several matrices,
    /// the result has them as one row.
    pub fn dense(&mut self, routine: Routine, operands: &[NodeId]) -> Result<NodeId> {
        let dtype = self.collective_type("factor matrices", Domain::Floats, operands)?;
        let last = &self[operands[operands.len() - 1]].shape;
        let (batch, &[rows, columns]) = last.dims().split_last_chunk().unwrap_or((&[], &[0; 2]));
        let dense = Dense { routine, rows: rows as u32, columns: columns as u32 };
        let with_batch = |(rows, columns)| [batch, &[rows, columns]].concat();
        let shapes = operands.iter().map(|&operand| self[operand].shape.dims());
        ensure!(
            dense.is_valid()
                && dtype != DType::F16
                && last.len() * rows > 0
                && shapes.eq(dense.operands().into_iter().map(with_batch)),
            Shape,
            "{routine:?} does not take {dtype} of shape {last}"
        );
        let sides = match dense.results()[..] {
            [only] => only,
            _ => (1, dense.result_len()),
        };
        let shape = Shape::new(&with_batch(sides))?;
        self.make(Op::Dense(dense), dtype, shape, operands)
    }

    fn collective_type(&self, verb: &str, domain: Domain, operands: &[NodeId]) -> Result<DType> {
        ensure!(
            !self.in_body(),
            State,
            "a body is one lane's program and cannot {verb} over lanes; do it before or after, \
             scatter into a shared target, choose between whole arrays with `where` (`select` in \
             C), or loop over them with scan or iterate"
        );
        self.common_type(domain, operands)
    }
}
