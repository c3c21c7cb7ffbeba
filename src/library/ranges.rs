//! Evenly spaced numbers. They are whole arrays, so they are recorded outside every body.

use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Le, Sub};

pub fn range(g: &mut Graph, dtype: DType, start: f64, step: f64, count: usize) -> Result<NodeId> {
    let index = g.iota(Shape::new(&[count])?)?;
    if dtype.is_float() {
        return g.outside_bodies(|g| spaced(g, dtype, start, step, index));
    }
    ensure!(dtype.is_integer(), Type, "a range is of numbers, not {dtype}");
    let width = 8 * dtype.size() as u32;
    let least = if dtype.is_signed_integer() { -1_i128 << (width - 1) } else { 0 };
    let (first, stride) = (start as i128, step as i128);
    let last = first.saturating_add(stride.saturating_mul(count.saturating_sub(1) as i128));
    let fits = |value: i128| (least..least + (1 << width)).contains(&value);
    ensure!(
        start.fract() == 0.0 && step.fract() == 0.0 && (count == 0 || fits(first) && fits(last)),
        InvalidArgument,
        "{dtype} cannot hold {count} values from {start:?}, {step:?} apart; use another type"
    );
    // Wrapping arithmetic makes a falling range of an unsigned type come out right.
    let wrapped = |value: i128| Scalar::from_bytes(dtype, &value.to_le_bytes()[..dtype.size()]);
    g.outside_bodies(|g| {
        let (first, stride) = (g.user_scalar(wrapped(first))?, g.user_scalar(wrapped(stride))?);
        let offset = g.cast(index, dtype).and_then(|index| g.mul(index, stride))?;
        g.add(first, offset)
    })
}

/// Each half is measured from its own end, so that both ends are exact.
pub fn linspace(
    g: &mut Graph,
    dtype: DType,
    [start, stop]: [f64; 2],
    count: usize,
    exclusive: bool,
) -> Result<NodeId> {
    ensure!(dtype.is_float(), Type, "this makes floats, not {dtype}; for integers use a range");
    let index = g.iota(Shape::new(&[count])?)?;
    let steps = if exclusive { count } else { count.saturating_sub(1) }.max(1);
    let step = (stop - start) / steps as f64;
    g.outside_bodies(|g| {
        let remaining = g.number_with(Sub, steps as f64, index)?;
        let rising = spaced(g, dtype, start, step, index)?;
        let falling = spaced(g, dtype, stop, -step, remaining)?;
        let is_early = g.with_number(Le, index, (steps / 2) as f64)?;
        g.select(is_early, rising, falling)
    })
}

fn spaced(g: &mut Graph, dtype: DType, start: f64, step: f64, index: NodeId) -> Result<NodeId> {
    let index = g.cast(index, dtype.working())?;
    let (start, step) = (g.varying_number(index, start)?, g.varying_number(index, step)?);
    let offset = g.mul(index, step)?;
    g.add(offset, start).and_then(|value| g.cast(value, dtype))
}
