//! Small linear systems, by elimination with partial pivoting on the operator's matrix.

use super::vector::{self, Vector};
use crate::ad::Tracer;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};
use crate::matrix::small::elimination::Elimination;
use crate::matrix::{self, solves};
use crate::program::batch::{Batch, Value};
use crate::program::join;
use crate::program::map::map;
use crate::program::record::Closure;

/// The most unknowns for elimination. A larger system costs less by iteration.
pub const MAX_UNKNOWNS: usize = 128;
/// Up to this many, the elimination is written out on scalars, which fuse into the kernel round them.
const MAX_IN_SCALARS: usize = 8;

/// A singular matrix gives elements that are huge, or not finite.
pub fn solve(cx: &mut dyn Tracer, operator: &Closure, b: &[NodeId]) -> Result<Vector> {
    if vector::len(cx, b) <= MAX_IN_SCALARS {
        in_scalars(cx, operator, b)
    } else {
        in_arrays(cx, operator, b)
    }
}

fn in_scalars(g: &mut Graph, operator: &Closure, b: &[NodeId]) -> Result<Vector> {
    let (size, dtype) = (vector::len(g, b), g[b[0]].dtype);
    let mut rows = vec![Vec::new(); size];
    for column in 0..size {
        let entry =
            |row| g.constant(Scalar::from_f64(dtype, f64::from(row == column)), Shape::SCALAR);
        let unit = (0..size).map(entry).collect::<Result<Vec<_>>>()?;
        let image = vector::from_elements(g, b, &unit).and_then(|unit| operator.apply(g, &unit))?;
        rows.iter_mut().zip(vector::elements(g, &image)?).for_each(|(row, entry)| row.push(entry));
    }
    let column: Vec<_> = vector::elements(g, b)?.into_iter().map(|entry| vec![entry]).collect();
    let solution = Elimination::new(g, &rows, &column)?.solutions(g)?;
    vector::from_elements(g, b, &solution.concat())
}

fn in_arrays(cx: &mut dyn Tracer, operator: &Closure, b: &[NodeId]) -> Result<Vector> {
    let (size, dtype) = (vector::len(cx, b), cx[b[0]].dtype);
    let parts: Vec<NodeId> = b.iter().copied().filter(|&part| cx[part].shape.len() > 0).collect();
    let column = join(cx, &(dtype, Shape::new(&[size, 1])?), &parts)?;
    let identity = matrix::identity(cx, column, (size, size))?;
    let units = vector::split(cx, identity, b)?.into_iter().map(Value::mapped);
    let ports: Vec<Value> =
        units.chain(operator.captures.iter().map(|&x| Value::shared(x))).collect();
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for image in map(cx, &operator.program, &ports, Batch(size))? {
        let len = cx[image].shape.len() / size;
        if len > 0 {
            let columns = cx.reshape(image, &Shape::new(&[size, len])?)?;
            let place = Layout { offset, strides: vec![size as isize, 1] };
            pieces.push((cx.transpose(columns, &[1, 0])?, place));
            offset += len * size;
        }
    }
    let a = cx.pad(dtype, &Shape::new(&[size, size])?, pieces)?;
    let solution = solves::unchecked(cx, a, false, column).and_then(|x| cx.flatten(x))?;
    vector::split(cx, solution, b)
}
