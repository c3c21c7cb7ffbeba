//! Batching a lane product whose matrix differs between the elements.
//!
//! Outside a body it becomes a batch of matrix products. A body can only write it out term by term.

use super::{Batch, Value};
use crate::error::Result;
use crate::graph::product::{Action, Product};
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::{Binary, Combine};

impl Batch {
    /// The outputs of a product over `lanes`, outside every body.
    pub(super) fn lane_product(
        self,
        g: &mut Graph,
        Product { action, rows, columns }: Product,
        args: &[Value],
        lanes: &Shape,
    ) -> Result<Vec<Value>> {
        let (matrices, operands) = (self.rows(g, args[0])?, &args[1..]);
        let Action::Multiply { transposed, chain } = action else {
            let (column, row) = operands.split_at(rows);
            let factors = [self.stack(g, column, lanes)?, self.stack(g, row, lanes)?];
            let sums = g.matmul(factors, [false, true], true)?;
            let sums = g.reshape(sums, &g[matrices].shape.clone())?;
            return Ok(vec![Value::mapped(g.add(matrices, sums)?)]);
        };
        let matrices = g.reshape(matrices, &Shape::new(&[self.0, rows, columns])?)?;
        let vectors = self.stack(g, operands, lanes)?;
        let products = g.matmul([matrices, vectors], [!transposed, false], chain)?;
        let result = |number| {
            let result = g.slice(products, 1, number, 1, 1)?;
            g.reshape(result, &self.shape(lanes)?).map(Value::mapped)
        };
        (0..if transposed { rows } else { columns }).map(result).collect()
    }

    /// A matrix for each element, with a row for each member of `vector` and a column for each lane.
    fn stack(self, g: &mut Graph, vector: &[Value], lanes: &Shape) -> Result<NodeId> {
        let (len, mut pieces) = (lanes.len(), Vec::with_capacity(vector.len()));
        for (number, &member) in vector.iter().enumerate() {
            let member = self.lanes(g, member, lanes)?;
            let piece = g.copy_as(member, &Shape::new(&[self.0, len])?)?;
            let strides = vec![(vector.len() * len) as isize, 1];
            pieces.push((piece, Layout { offset: number * len, strides }));
        }
        g.pad(g[vector[0].node].dtype, &Shape::new(&[self.0, vector.len(), len])?, pieces)
    }
}

/// The outputs of a product in a body, whose matrix begins at the index `start` of `args[0]`.
pub(super) fn by_terms(
    g: &mut Graph,
    Product { action, rows, columns }: Product,
    args: &[NodeId],
    start: NodeId,
) -> Result<Vec<NodeId>> {
    let (mut matrix, operands) = (args[0], &args[1..]);
    let mut sums = vec![None; rows.max(columns)];
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let offset = g.constant(((row * columns + column) as u32).into(), Shape::SCALAR)?;
        let index = g.add(start, offset)?;
        let Action::Multiply { transposed, chain } = action else {
            let term = g.binary(Binary::Chain, operands[row], operands[rows + column])?;
            matrix = g.scatter(Some(Combine::Add), matrix, index, term, None)?;
            continue;
        };
        let (operand, result) = if transposed { (column, row) } else { (row, column) };
        let (x, factor) = (operands[operand], g.gather(matrix, index, None)?);
        sums[result] = Some(match sums[result] {
            Some(sum) if chain => {
                g.binary(Binary::Chain, x, factor).and_then(|it| g.add(sum, it))?
            }
            Some(sum) => g.fma(x, factor, sum)?,
            None => g.binary(if chain { Binary::Chain } else { Binary::Mul }, x, factor)?,
        });
    }
    Ok(if action == Action::AddOuter { vec![matrix] } else { sums.into_iter().flatten().collect() })
}
