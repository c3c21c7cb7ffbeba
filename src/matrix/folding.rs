//! Right-hand sides that share a matrix become more columns, so that it is factored and read once.

use super::{batch_of, sides};
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};

pub struct Folding {
    /// Of the solutions, as the two batches broadcast.
    whole: Shape,
    /// The order of their axes in which the shared ones stand between the rows and the columns.
    axes: Vec<usize>,
    folded: Shape,
}

impl Folding {
    /// The folded right-hand sides have the batch of `a`. Neither array is empty.
    pub fn new(g: &Graph, a: NodeId, b: NodeId) -> Result<Self> {
        let batch = Shape::new(batch_of(g, a))?.broadcast(&Shape::new(batch_of(g, b))?)?;
        let (rank, (rows, columns)) = (batch.rank(), sides(g, b));
        let whole = Shape::new(&[batch.dims(), &[rows, columns]].concat())?;
        let of_matrix = [&vec![1; rank - batch_of(g, a).len()], batch_of(g, a)].concat();
        let (own, shared): (Vec<usize>, Vec<usize>) =
            (0..rank).partition(|&axis| of_matrix[axis] == batch.dims()[axis]);
        let sharers: usize = shared.iter().map(|&axis| batch.dims()[axis]).product();
        let folded = Shape::new(&[batch_of(g, a), &[rows, sharers * columns]].concat())?;
        let axes = [&own[..], &[rank], &shared, &[rank + 1]].concat();
        Ok(Self { whole, axes, folded })
    }

    pub fn fold(&self, g: &mut Graph, b: NodeId) -> Result<NodeId> {
        let turned = g.broadcast_to(b, &self.whole).and_then(|b| g.transpose(b, &self.axes))?;
        g.reshape(turned, &self.folded)
    }

    pub fn unfold(&self, g: &mut Graph, x: NodeId) -> Result<NodeId> {
        let dims: Vec<usize> = self.axes.iter().map(|&axis| self.whole.dims()[axis]).collect();
        let mut back = vec![0; dims.len()];
        self.axes.iter().enumerate().for_each(|(place, &axis)| back[axis] = place);
        g.reshape(x, &Shape::new(&dims)?).and_then(|x| g.transpose(x, &back))
    }
}
