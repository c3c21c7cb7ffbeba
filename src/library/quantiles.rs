//! Medians and quantiles. Each is a blend of two neighbours in sorted order, and only those two have
//! a derivative.

use super::arithmetic::{is_nan, lerp};
use super::check_outside_bodies;
use super::floats::{blend, fill, in_working_type};
use super::rows::take_along;
use super::shapes::reduced_part;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Dims, Graph, NodeId, Shape};
use crate::op::Binary::{Add, Div, Eq, Le, Max, Mul, Sub};
use crate::op::{Combine, Domain, Unary};

/// What to give for a quantile that falls between two elements.
#[derive(Clone, Copy)]
pub enum Method {
    Linear,
    Lower,
    Higher,
    Nearest,
    Midpoint,
}

/// How many elements along the axes are not NaN, as u32. The axes stay.
pub(super) fn count_numbers(g: &mut Graph, x: NodeId, axes: &[bool]) -> Result<NodeId> {
    let ones = g.eq(x, x).and_then(|is_number| g.cast(is_number, DType::U32))?;
    g.reduce(Combine::Add, ones, axes, true)
}

/// The elements as a matrix, with a row for each result.
struct Ranked {
    rows: NodeId,
    /// The places that sort each row. NaNs come last.
    order: NodeId,
    /// The u32 rank of each row's greatest element.
    last: NodeId,
    /// Where the result is NaN.
    is_undefined: NodeId,
}

impl Ranked {
    fn new(g: &mut Graph, x: NodeId, axes: &[bool], skip_nan: bool) -> Result<Self> {
        check_outside_bodies(g, "sort")?;
        let (count, length) =
            (shape_left(g, x, axes, false)?.len(), reduced_part(g, x, axes)?.len());
        let mut reduced_last: Dims = (0..axes.len()).collect();
        reduced_last.sort_by_key(|&axis| axes[axis]);
        let rows = if length == 0 {
            g.number(x, f64::NAN).and_then(|nan| g.broadcast_to(nan, &Shape::new(&[count, 1])?))?
        } else {
            g.transpose(x, &reduced_last)
                .and_then(|x| g.reshape(x, &Shape::new(&[count, length])?))?
        };
        let order = g.detach(rows).and_then(|keys| g.argsort(keys))?;
        let (size, is_undefined) = if skip_nan {
            let size = count_numbers(g, rows, &[false, true])?;
            (size, g.with_number(Eq, size, 0.0)?)
        } else {
            let (size, is_missing) = (g.scalar(length as u32)?, is_nan(g, rows)?);
            let size = g.broadcast_to(size, &Shape::new(&[1, 1])?)?;
            (size, g.reduce(Combine::Max, is_missing, &[false, true], true)?)
        };
        let last = g.with_number(Max, size, 1.0).and_then(|size| g.with_number(Sub, size, 1.0))?;
        Ok(Self { rows, order, last, is_undefined })
    }

    fn element(&self, g: &mut Graph, rank: NodeId) -> Result<NodeId> {
        let place = g.min(rank, self.last).and_then(|rank| take_along(g, self.order, rank, 1))?;
        take_along(g, self.rows, place, 1)
    }
}

fn shape_left(g: &Graph, x: NodeId, axes: &[bool], keep_axes: bool) -> Result<Shape> {
    let sizes = g[x].shape.dims().iter().zip(axes).filter(|(_, reduced)| keep_axes || !**reduced);
    Shape::new(&sizes.map(|(&size, &reduced)| if reduced { 1 } else { size }).collect::<Dims>())
}

/// The axes stay.
pub fn median(g: &mut Graph, x: NodeId, axes: &[bool], skip_nan: bool) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let ranked = Ranked::new(g, x, axes, skip_nan)?;
        let lower = g.with_number(Div, ranked.last, 2.0)?;
        let upper = g.sub(ranked.last, lower)?;
        let (a, b, half) =
            (ranked.element(g, lower)?, ranked.element(g, upper)?, g.number(x, 0.5)?);
        let (is_single, between) = (g.eq(lower, upper)?, lerp(g, a, b, half)?);
        let middle = g.select(is_single, a, between)?;
        let middle = fill(g, middle, ranked.is_undefined, f64::NAN)?;
        g.reshape(middle, &shape_left(g, x, axes, true)?)
    })
}

/// The axes of `shares` come first in the result. A share outside [0, 1] gives NaN.
pub fn quantile(
    g: &mut Graph,
    [x, shares]: [NodeId; 2],
    (axes, keep_axes): (&[bool], bool),
    method: Method,
    skip_nan: bool,
) -> Result<NodeId> {
    g.common_type(Domain::Floats, &[shares])?;
    in_working_type(g, [x], |g, [x]| {
        let ranked = Ranked::new(g, x, axes, skip_nan)?;
        let dims = [g[shares].shape.dims(), shape_left(g, x, axes, keep_axes)?.dims()].concat();
        let shares = g.reshape(shares, &Shape::new(&[1, g[shares].shape.len()])?)?;
        let shares = g.widen(shares)?;
        let rank = g.cast(ranked.last, g[shares].dtype).and_then(|last| g.mul(shares, last))?;
        let rank = match method {
            Method::Linear => rank,
            Method::Lower => g.unary(Unary::Floor, rank)?,
            Method::Higher => g.unary(Unary::Ceil, rank)?,
            Method::Nearest => g.unary(Unary::Rint, rank)?,
            Method::Midpoint => {
                let (floor, ceil) = (g.unary(Unary::Floor, rank)?, g.unary(Unary::Ceil, rank)?);
                g.add(floor, ceil).and_then(|sum| g.with_number(Mul, sum, 0.5))?
            }
        };
        // The greatest element ends the last interval, so that a share of 1 has that slope.
        let last_start =
            g.with_number(Max, ranked.last, 1.0).and_then(|it| g.with_number(Sub, it, 1.0))?;
        let lower = g.cast(rank, DType::U32).and_then(|floor| g.min(floor, last_start))?;
        let upper = g.with_number(Add, lower, 1.0)?;
        let t = g.cast(lower, g[rank].dtype).and_then(|start| g.sub(rank, start))?;
        let (a, b, t) =
            (ranked.element(g, lower)?, ranked.element(g, upper)?, g.cast(t, g[x].dtype)?);
        let found = blend(g, a, b, t)?;

        let (from_0, to_1) = (g.number_with(Le, 0.0, shares)?, g.with_number(Le, shares, 1.0)?);
        let is_outside = g.and(from_0, to_1).and_then(|is_inside| g.not(is_inside))?;
        let is_undefined = g.or(is_outside, ranked.is_undefined)?;
        let found = fill(g, found, is_undefined, f64::NAN)?;
        g.transpose(found, &[1, 0]).and_then(|found| g.reshape(found, &Shape::new(&dims)?))
    })
}
