//! Functions that are known by samples or by coefficients: differences, integrals and interpolation.
//!
//! Where samples lie is told by `x`: a spacing, of rank 0, or coordinates.

use super::arithmetic::clip;
use super::floats::{blend, fill, in_working_type};
use super::ordering::search_sorted;
use super::shapes::{axis_of, concatenate, unstack};
use super::{check_outside_bodies, check_whole};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Binary::{Add, Max, Min, Mul, Sub};
use crate::op::{Combine, Domain};

/// All slices along `axis` but the last, and all but the first.
pub(super) fn neighbours(g: &mut Graph, x: NodeId, axis: usize) -> Result<[NodeId; 2]> {
    let count = g[x].shape.dims()[axis].saturating_sub(1);
    Ok([g.slice(x, axis, 0, count, 1)?, g.slice(x, axis, 1, count, 1)?])
}

fn steps(g: &mut Graph, x: NodeId, axis: usize) -> Result<NodeId> {
    let [earlier, later] = neighbours(g, x, axis)?;
    if g[x].dtype == DType::Bool { g.ne(later, earlier) } else { g.sub(later, earlier) }
}

/// Each slice less the one before, `order` times over. Of bools, whether the two differ.
pub fn diff(g: &mut Graph, x: NodeId, axis: i64, order: usize) -> Result<NodeId> {
    check_outside_bodies(g, "work along an axis")?;
    let (axis, dtype, wide) = (axis_of(g, x, axis)?, g[x].dtype, g.widen(x)?);
    let mut rounds = 0..order.min(g[x].shape.dims()[axis]);
    rounds.try_fold(wide, |x, _| steps(g, x, axis)).and_then(|result| g.cast(result, dtype))
}

/// The distance from each sample of `y` to the next, in a shape that broadcasts with `y`'s steps.
fn widths(g: &mut Graph, y: NodeId, x: NodeId, axis: usize) -> Result<NodeId> {
    let (samples, places) = (g[y].shape.clone(), g[x].shape.clone());
    let size = samples.dims()[axis];
    let along = |size| {
        let dims = (0..samples.rank()).map(|other| if other == axis { size } else { 1 });
        Shape::new(&dims.collect::<Dims>())
    };
    if places.is_scalar() {
        return g.broadcast_to(x, &along(size.saturating_sub(1))?);
    }
    let is_vector = places.dims() == [size];
    ensure!(
        is_vector || places.rank() == samples.rank() && places.dims()[axis] == size,
        Shape,
        "coordinates of shape {places} do not fit axis {axis} of samples of shape {samples}"
    );
    let x = if is_vector { g.reshape(x, &along(size)?)? } else { x };
    steps(g, x, axis)
}

/// The integral along `axis`, by the trapezoid rule.
pub fn trapezoid(g: &mut Graph, y: NodeId, x: NodeId, axis: i64) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    let axis = axis_of(g, y, axis)?;
    in_working_type(g, [y, x], |g, [y, x]| {
        let (widths, [earlier, later]) = (widths(g, y, x, axis)?, neighbours(g, y, axis)?);
        let areas = g.add(earlier, later).and_then(|heights| g.mul(heights, widths))?;
        let axes: Vec<bool> = (0..g[y].shape.rank()).map(|other| other == axis).collect();
        g.reduce(Combine::Add, areas, &axes, false).and_then(|sum| g.with_number(Mul, sum, 0.5))
    })
}

/// The slope at each sample, of the parabola through it and its neighbours. At an end it is of the
/// line through two samples, or with an `edge_order` of 2 of the parabola through three.
pub fn finite_difference(
    g: &mut Graph,
    [y, x]: [NodeId; 2],
    axis: i64,
    edge_order: usize,
) -> Result<NodeId> {
    check_outside_bodies(g, "work along an axis")?;
    let along = axis_of(g, y, axis)?;
    let size = g[y].shape.dims()[along];
    ensure!(
        matches!(edge_order, 1 | 2),
        InvalidArgument,
        "the edge order is 1 or 2, not {edge_order}"
    );
    ensure!(
        size > edge_order,
        Shape,
        "axis {along} has {size} samples, and needs {}",
        edge_order + 1
    );
    in_working_type(g, [y, x], |g, [y, x]| {
        let widths = widths(g, y, x, along)?;
        let slopes = steps(g, y, along).and_then(|rises| g.div(rises, widths))?;
        let ([left, right], [before, after]) =
            (neighbours(g, widths, along)?, neighbours(g, slopes, along)?);
        let spans = g.add(left, right)?;
        let inner = if g[x].shape.is_scalar() {
            let (back, ahead) =
                (g.slice(y, along, 0, size - 2, 1)?, g.slice(y, along, 2, size - 2, 1)?);
            g.sub(ahead, back).and_then(|rises| g.div(rises, spans))?
        } else {
            let (from_before, from_after) = (g.mul(before, right)?, g.mul(after, left)?);
            g.add(from_before, from_after).and_then(|sum| g.div(sum, spans))?
        };
        let mut end = |interval: usize, sample: usize| {
            let slope = g.slice(slopes, along, interval, 1, 1)?;
            if edge_order == 1 {
                return Ok(slope);
            }
            // A parabola's slope in the middle of an interval is the mean of those at its ends.
            let (twice, next) = (g.add(slope, slope)?, g.slice(inner, along, sample, 1, 1)?);
            g.sub(twice, next)
        };
        let parts = [end(0, 0)?, inner, end(size - 2, size.saturating_sub(3))?];
        concatenate(g, &parts, axis)
    })
}

/// The broken line through (`knots`, `values`) at `x`. It is constant beyond the ends.
pub fn interp(g: &mut Graph, x: NodeId, knots: NodeId, values: NodeId) -> Result<NodeId> {
    check_whole(g, knots).and_then(|()| check_whole(g, values))?;
    let dtype = g.common_type(Domain::Floats, &[x, knots, values])?;
    let (shape, other) = (g[knots].shape.clone(), &g[values].shape);
    ensure!(
        shape.rank() == 1 && shape.len() > 0 && shape == *other,
        Shape,
        "the knots have shape {shape} and the values {other}; give vectors of one length, not 0"
    );
    let last = (shape.len() - 1) as f64;
    let passed = search_sorted(g, knots, x, true)?;
    let upper = g.with_number(Max, passed, 1.0).and_then(|it| g.with_number(Min, it, last))?;
    let lower = g.with_number(Max, upper, 1.0).and_then(|it| g.with_number(Sub, it, 1.0))?;
    let mut read = |table, place| g.gather(table, place, None).and_then(|it| g.widen(it));
    let (x0, x1) = (read(knots, lower)?, read(knots, upper)?);
    let (y0, y1) = (read(values, lower)?, read(values, upper)?);

    let x = g.widen(x)?;
    let (offset, width) = (g.sub(x, x0)?, g.sub(x1, x0)?);
    // Equal knots at an end are a step, which is 1 from the knot on.
    let is_step = g.eq(x0, x1)?;
    let ramp = fill(g, width, is_step, 1.0).and_then(|width| g.div(offset, width))?;
    let step = g.le(x1, x).and_then(|is_past| g.cast(is_past, g[x].dtype))?;
    let step = g.ne(x, x).and_then(|is_nan| g.select(is_nan, x, step))?;
    let (t, zero, one) = (g.select(is_step, step, ramp)?, g.number(x, 0.0)?, g.number(x, 1.0)?);
    let t = clip(g, t, zero, one)?;
    blend(g, y0, y1, t).and_then(|result| g.cast(result, dtype))
}

/// By Horner's rule. The slices of `coefficients` along axis 0 start with the highest power's.
pub fn polyval(g: &mut Graph, coefficients: NodeId, x: NodeId) -> Result<NodeId> {
    let dtype = g.common_type(Domain::Numbers, &[coefficients, x])?;
    let terms = axis_of(g, coefficients, 0).and_then(|axis| unstack(g, coefficients, axis))?;
    let (x, zero) = (g.widen(x)?, g.number(x, 0.0)?);
    let mut sum = g.widen(terms.first().copied().unwrap_or(zero))?;
    if terms.len() < 2 {
        // A constant takes the shape of `x` too.
        sum = g.eq(x, x).and_then(|either| g.select(either, sum, sum))?;
    }
    for &term in terms.iter().skip(1) {
        let (raised, term) = (g.mul(sum, x)?, g.widen(term)?);
        sum = g.binary(Add, raised, term)?;
    }
    g.cast(sum, dtype)
}
