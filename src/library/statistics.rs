//! Moments, reductions that pass over NaN, and counts in bins.
//!
//! As in `reductions`, `axes` is true for each axis to reduce.

use super::arithmetic::{clip, is_nan};
use super::check_outside_bodies;
use super::diagonals::diagonal;
use super::floats::{fill, in_working_type};
use super::ordering::search_sorted;
use super::products::matmul;
use super::quantiles::{count_numbers, median};
use super::reductions::{Reduction, drop_axes, reduce};
use super::shapes::{concatenate, reduced_part, swap_axes};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Add, Div, Le, Min, Sub};
use crate::op::{Combine, Domain, Unary};

/// As `reduce`, as if the NaNs were not there.
pub fn reduce_numbers(
    g: &mut Graph,
    reduction: Reduction,
    x: NodeId,
    axes: &[bool],
    keep_axes: bool,
) -> Result<NodeId> {
    if !g[x].dtype.is_float() {
        return reduce(g, reduction, x, axes, keep_axes);
    }
    let is_missing = is_nan(g, x)?;
    let with_filling = |g: &mut Graph, value: f64| {
        fill(g, x, is_missing, value).and_then(|x| reduce(g, reduction, x, axes, true))
    };
    let with_axes = match reduction {
        Reduction::Plain(Combine::Add) | Reduction::Norm | Reduction::Logical(_) => {
            with_filling(g, 0.0)?
        }
        Reduction::Plain(Combine::Mul) => with_filling(g, 1.0)?,
        Reduction::LogSumExp => with_filling(g, f64::NEG_INFINITY)?,
        Reduction::Plain(extreme) => {
            let found = with_filling(g, extreme.identity(DType::F64).to_f64())?;
            let has_none = g.reduce(Combine::Min, is_missing, axes, true)?;
            fill(g, found, has_none, f64::NAN)?
        }
        Reduction::Place(extreme) => {
            let found = reduce_numbers(g, Reduction::Plain(extreme), x, axes, true)?;
            let (places, nowhere) = (g.iota(reduced_part(g, x, axes)?)?, g.scalar(u32::MAX)?);
            let candidates = g.eq(x, found).and_then(|is_it| g.select(is_it, places, nowhere))?;
            // This gives the place back, and is a fault if there were only NaNs.
            let place = g.reduce(Combine::Min, candidates, axes, true)?;
            g.gather(places, place, None)?
        }
        Reduction::Mean => in_working_type(g, [x], |g, [x]| Ok(centre(g, x, axes, true)?.mean))?,
        Reduction::Median => median(g, x, axes, true)?,
    };
    drop_axes(g, with_axes, axes, keep_axes)
}

struct Centred {
    mean: NodeId,
    /// `x - mean`, and 0 for a NaN that is passed over.
    deviations: NodeId,
    /// As a float.
    count: NodeId,
}

fn centre(g: &mut Graph, x: NodeId, axes: &[bool], skip_nan: bool) -> Result<Centred> {
    let is_missing = if skip_nan { Some(is_nan(g, x)?) } else { None };
    let masked = |g: &mut Graph, x| is_missing.map_or(Ok(x), |mask| fill(g, x, mask, 0.0));
    let count = if skip_nan {
        count_numbers(g, x, axes).and_then(|count| g.cast(count, g[x].dtype))?
    } else {
        g.number(x, reduced_part(g, x, axes)?.len() as f64)?
    };
    let numbers = masked(g, x)?;
    let mean = g.reduce(Combine::Add, numbers, axes, true).and_then(|sum| g.div(sum, count))?;
    let deviations = g.sub(numbers, mean).and_then(|deviations| masked(g, deviations))?;
    Ok(Centred { mean, deviations, count })
}

/// `sum / (count - correction)`, and NaN unless that divisor is positive.
fn per_freedom(g: &mut Graph, sum: NodeId, count: NodeId, correction: f64) -> Result<NodeId> {
    let freedom = g.with_number(Sub, count, correction)?;
    let has_none = g.with_number(Le, freedom, 0.0)?;
    fill(g, freedom, has_none, f64::NAN).and_then(|freedom| g.div(sum, freedom))
}

#[derive(Clone, Copy)]
pub struct Spread {
    /// What is taken off the count: 0 for a population, and 1 for a sample.
    pub correction: f64,
    pub skip_nan: bool,
    /// Gives the standard deviation.
    pub is_root: bool,
}

/// The axes stay. It takes two passes, since the mean square less the squared mean would cancel.
pub fn variance(g: &mut Graph, x: NodeId, axes: &[bool], spread: Spread) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let Centred { deviations, count, .. } = centre(g, x, axes, spread.skip_nan)?;
        let squares = g.mul(deviations, deviations)?;
        let sum = g.reduce(Combine::Add, squares, axes, true)?;
        let variance = per_freedom(g, sum, count, spread.correction)?;
        if spread.is_root { g.unary(Unary::Sqrt, variance) } else { Ok(variance) }
    })
}

/// The weighted mean. The weights broadcast to `x`, and the axes stay.
pub fn average(g: &mut Graph, x: NodeId, weights: NodeId, axes: &[bool]) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    in_working_type(g, [x, weights], |g, [x, weights]| {
        let weights = g.broadcast_to(weights, &g[x].shape.clone())?;
        let sum = g.mul(x, weights).and_then(|terms| g.reduce(Combine::Add, terms, axes, true))?;
        g.reduce(Combine::Add, weights, axes, true).and_then(|total| g.div(sum, total))
    })
}

/// Of the rows of each matrix, whose columns are the observations.
pub fn covariance(g: &mut Graph, x: NodeId, correction: f64) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    let shape = g[x].shape.clone();
    let rank = shape.rank();
    ensure!(rank >= 2, Shape, "shape {shape} is not a matrix's; give it a row for each variable");
    in_working_type(g, [x], |g, [x]| {
        let last: Vec<bool> = (1..=rank).map(|axis| axis == rank).collect();
        let Centred { deviations, count, .. } = centre(g, x, &last, false)?;
        let turned = swap_axes(g, deviations, rank - 2, rank - 1)?;
        matmul(g, deviations, turned).and_then(|sums| per_freedom(g, sums, count, correction))
    })
}

/// Pearson's coefficients, of the same rows.
pub fn correlation(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    in_working_type(g, [x], |g, [x]| {
        let moments = covariance(g, x, 0.0)?;
        let spreads = diagonal(g, moments, 0).and_then(|own| g.unary(Unary::Sqrt, own))?;
        let rank = g[spreads].shape.rank();
        let column = g.reshape(spreads, &Shape::new(&[g[spreads].shape.dims(), &[1]].concat())?)?;
        let row = swap_axes(g, column, rank - 1, rank)?;
        let ratios = g.div(moments, column).and_then(|scaled| g.div(scaled, row))?;
        // Rounding may pass ±1. Taking that off as a constant keeps the curvature there.
        let (fixed, low, high) = (g.detach(ratios)?, g.number(x, -1.0)?, g.number(x, 1.0)?);
        let excess = clip(g, fixed, low, high).and_then(|within| g.sub(fixed, within))?;
        g.sub(ratios, excess)
    })
}

fn add_to_bins(
    g: &mut Graph,
    [bin, weights]: [NodeId; 2],
    bins: usize,
    mask: Option<NodeId>,
) -> Result<NodeId> {
    let weights = g.broadcast_to(weights, &g[bin].shape.clone())?;
    let zero = g.number(weights, 0.0)?;
    let zeros = g.broadcast_to(zero, &Shape::new(&[bins])?)?;
    g.scatter(Some(Combine::Add), zeros, bin, weights, mask)
}

/// For each number below `bins`, the sum of the weights at which `index` is that number.
pub fn bincount(g: &mut Graph, index: NodeId, weights: NodeId, bins: usize) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    add_to_bins(g, [index, weights], bins, None)
}

/// The edges of equal bins. They round as NumPy's do, so that a value on an edge has the same bin.
pub fn bin_edges(g: &mut Graph, low: NodeId, high: NodeId, bins: usize) -> Result<NodeId> {
    check_outside_bodies(g, "make bins")?;
    ensure!(bins > 0, InvalidArgument, "a histogram needs at least one bin");
    in_working_type(g, [low, high], |g, [low, high]| {
        let single = Shape::new(&[1])?;
        let (low, high) = (g.reshape(low, &single)?, g.reshape(high, &single)?);
        let margin = g.eq(low, high).and_then(|is_point| g.cast(is_point, g[low].dtype))?;
        let margin = g.with_number(Div, margin, 2.0)?;
        let (low, high) = (g.sub(low, margin)?, g.binary(Add, high, margin)?);
        let step = g.sub(high, low).and_then(|width| g.with_number(Div, width, bins as f64))?;
        let index = g.iota(Shape::new(&[bins])?).and_then(|index| g.cast(index, g[low].dtype))?;
        let starts = g.mul(index, step).and_then(|offset| g.add(offset, low))?;
        concatenate(g, &[starts, high], 0)
    })
}

/// A bin has its lower edge, and the last has both. Values outside, and NaNs, are left out.
pub fn histogram(g: &mut Graph, x: NodeId, edges: NodeId, weights: NodeId) -> Result<NodeId> {
    check_outside_bodies(g, "sum over lanes")?;
    g.common_type(Domain::Numbers, &[x, edges])?;
    let shape = g[edges].shape.clone();
    ensure!(
        shape.rank() == 1 && shape.len() > 1,
        Shape,
        "the edges have shape {shape}; give a vector of two or more"
    );
    let bins = shape.len() - 1;
    let passed = search_sorted(g, edges, x, true)?;
    let bin = g.with_number(Min, passed, bins as f64).and_then(|it| g.with_number(Sub, it, 1.0))?;
    let mut edge =
        |place| g.slice(edges, 0, place, 1, 1).and_then(|it| g.reshape(it, &Shape::SCALAR));
    let (first, last) = (edge(0)?, edge(bins)?);
    let (from_first, to_last) = (g.le(first, x)?, g.le(x, last)?);
    let is_inside = g.and(from_first, to_last)?;
    add_to_bins(g, [bin, weights], bins, Some(is_inside))
}
