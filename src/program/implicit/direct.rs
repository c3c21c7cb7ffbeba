//! Small linear systems, by elimination with partial pivoting on the operator's matrix.

use super::vector::{self, Vector, repeat};
use crate::ad::Tracer;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::{Binary, Combine, Unary};
use crate::program::batch::{Batch, Value};
use crate::program::loops::Trips;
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
        in_a_loop(cx, operator, b)
    }
}

fn in_scalars(g: &mut Graph, operator: &Closure, b: &[NodeId]) -> Result<Vector> {
    let (size, dtype) = (vector::len(g, b), g[b[0]].dtype);
    // Each row of the matrix, followed by its element of `b`.
    let mut rows = vec![Vec::new(); size];
    for column in 0..size {
        let entry =
            |row| g.constant(Scalar::from_f64(dtype, f64::from(row == column)), Shape::SCALAR);
        let unit = (0..size).map(entry).collect::<Result<Vec<_>>>()?;
        let image = vector::from_elements(g, b, &unit).and_then(|unit| operator.apply(g, &unit))?;
        rows.iter_mut().zip(vector::elements(g, &image)?).for_each(|(row, entry)| row.push(entry));
    }
    rows.iter_mut().zip(vector::elements(g, b)?).for_each(|(row, entry)| row.push(entry));

    // A row loses its first entry as that is eliminated.
    for pivot in 0..size {
        let (above, below) = rows.split_at_mut(pivot + 1);
        let pivot = &mut above[pivot];
        for row in below.iter_mut() {
            let (own, other) = (g.unary(Unary::Abs, pivot[0])?, g.unary(Unary::Abs, row[0])?);
            let swaps = g.lt(own, other)?;
            (*pivot, *row) =
                (vector::choose(g, swaps, row, pivot)?, vector::choose(g, swaps, pivot, row)?);
        }
        for row in below {
            let multiple = g.div(row[0], pivot[0])?;
            *row = vector::minus(g, &row[1..], multiple, &pivot[1..])?;
        }
    }
    let mut solution = Vec::with_capacity(size);
    for row in rows.iter().rev() {
        let mut rest = row[row.len() - 1];
        for (&entry, &known) in row[1..].iter().zip(&solution) {
            rest = g.mul(entry, known).and_then(|term| g.sub(rest, term))?;
        }
        solution.insert(0, g.div(rest, row[0])?);
    }
    vector::from_elements(g, b, &solution)
}

/// Gauss and Jordan's elimination, with a trip for each column.
fn in_a_loop(cx: &mut dyn Tracer, operator: &Closure, b: &[NodeId]) -> Result<Vector> {
    let size = vector::len(cx, b);
    let first = ([vec![augmented_matrix(cx, operator, b)?]], [cx.scalar(0_u32)?]);
    let trips = Trips::Counted { length: size, reverse: false };
    let ([last], _) = repeat(cx, trips, first, |g, ([matrix], [column])| {
        Ok(([vec![eliminate(g, matrix[0], column)?]], [g.with_number(Binary::Add, column, 1.0)?]))
    })?;
    let solution = cx.slice(last[0], 1, size, 1, 1).and_then(|column| cx.flatten(column))?;
    vector::split(cx, solution, b)
}

/// The operator's matrix, with `b` as one more column.
fn augmented_matrix(cx: &mut dyn Tracer, operator: &Closure, b: &[NodeId]) -> Result<NodeId> {
    let (size, dtype) = (vector::len(cx, b), cx[b[0]].dtype);
    let identity = identity(cx, size, dtype)?;
    let units = vector::split(cx, identity, b)?.into_iter().map(Value::mapped);
    let ports: Vec<Value> =
        units.chain(operator.captures.iter().map(|&x| Value::shared(x))).collect();
    let images = map(cx, &operator.program, &ports, Batch(size))?;
    let (mut pieces, mut offset, width) = (Vec::new(), 0, size as isize + 1);
    for (image, &part) in images.into_iter().zip(b) {
        let len = cx[part].shape.len();
        if len > 0 {
            let columns = cx.reshape(image, &Shape::new(&[size, len])?)?;
            let rows = cx.transpose(columns, &[1, 0])?;
            pieces.push((rows, Layout { offset, strides: vec![width, 1] }));
            pieces
                .push((cx.flatten(part)?, Layout { offset: offset + size, strides: vec![width] }));
            offset += len * (size + 1);
        }
    }
    cx.pad(dtype, &Shape::new(&[size, size + 1])?, pieces)
}

fn identity(g: &mut Graph, size: usize, dtype: DType) -> Result<NodeId> {
    let (rows, columns) = (g.iota(Shape::new(&[size, 1])?)?, g.iota(Shape::new(&[size])?)?);
    g.eq(rows, columns).and_then(|is_diagonal| g.cast(is_diagonal, dtype))
}

/// Makes column number `at` a unit vector. The columns before it are such already.
fn eliminate(g: &mut Graph, matrix: NodeId, at: NodeId) -> Result<NodeId> {
    let size = g[matrix].shape.dims()[0];
    let (rows, columns) = (g.iota(Shape::new(&[size, 1])?)?, g.iota(Shape::new(&[size + 1])?)?);
    let entries = |g: &mut Graph, row, column| {
        let start = g.with_number(Binary::Mul, row, size as f64 + 1.0)?;
        g.add(start, column).and_then(|index| g.gather(matrix, index, None))
    };
    let column = entries(g, rows, at)?;
    let (sizes, is_done, never) =
        (g.unary(Unary::Abs, column)?, g.lt(rows, at)?, g.number(column, -1.0)?);
    let sizes = g.select(is_done, never, sizes)?;
    let is_greatest =
        g.reduce_all(Combine::Max, sizes).and_then(|greatest| g.eq(sizes, greatest))?;
    // With a NaN no entry is the greatest, and any row will do.
    let best = g.select(is_greatest, rows, at).and_then(|it| g.reduce_all(Combine::Max, it))?;

    let (pivot_row, pivot) = (entries(g, best, columns)?, entries(g, best, at)?);
    let pivot_row = g.div(pivot_row, pivot)?;
    let (is_best, is_here) = (g.eq(rows, best)?, g.eq(rows, at)?);
    let (displaced, displaced_entry) = (entries(g, at, columns)?, entries(g, at, at)?);
    let swapped = g.select(is_best, displaced, matrix)?;
    let multiples = g.select(is_best, displaced_entry, column).and_then(|it| g.neg(it))?;
    let reduced = g.fma(multiples, pivot_row, swapped)?;
    g.select(is_here, pivot_row, reduced)
}
