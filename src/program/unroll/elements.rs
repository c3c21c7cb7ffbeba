//! The elements of one step, from those of its operands.

use super::Value;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::math::order::short_reduction;
use crate::op::{Binary, Combine};

pub(super) fn of_step(
    g: &mut Graph,
    listing: &Listing,
    at: Position,
    args: &[Value],
) -> Result<Vec<NodeId>> {
    let step = &listing[at];
    let (lanes, shape_of) =
        (0..step.shape.len(), |arg: usize| &listing[listing.args(at)[arg]].shape);
    let of_lane = |g: &mut Graph, args: &[Value], lane| {
        args.iter().map(|arg| arg.get(g, lane)).collect::<Result<Vec<_>>>()
    };
    match step.op {
        Op::Copy => lanes.map(|lane| args[0].get(g, lane)).collect(),
        Op::View(ref layout) => {
            lanes.map(|lane| args[0].get(g, place(layout, &step.shape, lane))).collect()
        }
        Op::Pad(ref layouts) => {
            let mut elements =
                vec![g.constant(Scalar::zero(step.dtype), Shape::SCALAR)?; lanes.len()];
            for (number, (piece, layout)) in args.iter().zip(layouts.iter()).enumerate() {
                for (lane, element) in piece.all(g)?.into_iter().enumerate() {
                    elements[place(layout, shape_of(number), lane)] = element;
                }
            }
            Ok(elements)
        }
        Op::Gather | Op::Intersect { .. } if let Value::Whole(table) = args[0] => {
            let read = |lane| {
                let operands = [vec![table], of_lane(g, &args[1..], lane)?].concat();
                g.record_as(step, Shape::SCALAR, &operands)
            };
            lanes.map(read).collect()
        }
        Op::Gather => {
            let table = args[0].all(g)?;
            let read = |lane| {
                let own = of_lane(g, &args[1..], lane)?;
                let zero = g.constant(Scalar::zero(step.dtype), Shape::SCALAR)?;
                let hits = hits(g, table.len(), own[0], own.get(1).copied())?;
                hits.into_iter()
                    .try_fold(zero, |other, (cell, hit)| choose(g, hit, table[cell], other))
            };
            lanes.map(read).collect()
        }
        Op::Scatter(combine) => {
            let mut cells = args[0].all(g)?;
            for lane in 0..shape_of(1).len() {
                let own = of_lane(g, &args[1..], lane)?;
                for (cell, hit) in hits(g, cells.len(), own[0], own.get(2).copied())? {
                    let join = |combine: Combine| {
                        g.binary(combine.binary(step.dtype), cells[cell], own[1])
                    };
                    let written = combine.map_or(Ok(own[1]), join)?;
                    cells[cell] = choose(g, hit, written, cells[cell])?;
                }
            }
            Ok(cells)
        }
        Op::Reduce { combine, length, inner } => {
            let (terms, length, inner) = (args[0].all(g)?, length as usize, inner as usize);
            let first = |lane: usize| lane / inner * length * inner + lane % inner;
            let run = |lane| terms[first(lane)..].iter().copied().step_by(inner).take(length);
            lanes.map(|lane| reduce(g, combine, step.dtype, run(lane))).collect()
        }
        Op::PrefixSum { reverse, length, inner } => {
            let (mut sums, length, inner) = (args[0].all(g)?, length as usize, inner as usize);
            let from_start = |lane: usize| if reverse { lanes.end - 1 - lane } else { lane };
            for lane in lanes.clone().filter(|lane| lane / inner % length > 0) {
                sums[from_start(lane)] =
                    g.add(sums[from_start(lane - inner)], sums[from_start(lane)])?;
            }
            Ok(sums)
        }
        Op::Argsort => {
            let (keys, length) = (args[0].all(g)?, step.shape.dims()[step.shape.rank() - 1]);
            Ok(keys.chunks(length).map(|row| argsort(g, row)).collect::<Result<Vec<_>>>()?.concat())
        }
        Op::MatMul { transposed, chain } => product(g, args, transposed, chain, &step.shape),
        _ => lanes
            .map(|lane| {
                of_lane(g, args, lane).and_then(|own| g.record_as(step, Shape::SCALAR, &own))
            })
            .collect(),
    }
}

/// Where element `lane` of an array of `shape` lies under the layout.
fn place(layout: &Layout, shape: &Shape, mut lane: usize) -> usize {
    let mut place = layout.offset;
    for (&size, &stride) in shape.dims().iter().zip(&layout.strides).rev() {
        place = place.wrapping_add_signed((lane % size) as isize * stride);
        lane /= size;
    }
    place
}

/// The cells of `len` that `index` may name, each with the mask that says so unless that is certain.
fn hits(
    g: &mut Graph,
    len: usize,
    index: NodeId,
    mask: Option<NodeId>,
) -> Result<Vec<(usize, Option<NodeId>)>> {
    let known = g.literal_value(index).filter(|_| g.is_constant(index)).map(Scalar::to_f64);
    if let Some(cell) = known.filter(|cell| (0.0..len as f64).contains(cell)) {
        return Ok(vec![(cell as usize, mask)]);
    }
    // This is false for a lane that is masked off, and makes a bad index a fault.
    let everywhere = g.constant(true.into(), Shape::new(&[len])?)?;
    let is_valid = g.gather(everywhere, index, mask)?;
    let hit = |cell: usize| {
        let number = g.constant(Scalar::from_f64(g[index].dtype, cell as f64), Shape::SCALAR)?;
        let is_named = g.eq(index, number)?;
        Ok((cell, Some(g.and(is_named, is_valid)?)))
    };
    (0..len).map(hit).collect()
}

fn choose(g: &mut Graph, mask: Option<NodeId>, chosen: NodeId, other: NodeId) -> Result<NodeId> {
    mask.map_or(Ok(chosen), |mask| g.select(mask, chosen, other))
}

/// In the order that `math::order` defines.
fn reduce(
    g: &mut Graph,
    combine: Combine,
    dtype: DType,
    mut terms: impl Iterator<Item = NodeId>,
) -> Result<NodeId> {
    let (identity, op) = short_reduction(combine, dtype);
    let first = match combine {
        Combine::Add if dtype.is_float() => g.constant(identity, Shape::SCALAR)?,
        _ => terms.next().expect("a reduction has terms"),
    };
    terms.try_fold(first, |total, term| g.binary(op, total, term))
}

/// Each key's rank is the number of keys before it, and the result is the inverse of the ranks.
fn argsort(g: &mut Graph, keys: &[NodeId]) -> Result<Vec<NodeId>> {
    let number = |g: &mut Graph, number: usize| g.constant((number as u32).into(), Shape::SCALAR);
    let mut ranks = (0..keys.len()).map(|at| number(g, at)).collect::<Result<Vec<_>>>()?;
    for (later, earlier) in
        (0..keys.len()).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
    {
        let (a, b) = (keys[earlier], keys[later]);
        let mut overtakes = g.lt(b, a)?;
        if g[a].dtype.is_float() {
            let (is_nan, is_number) = (g.ne(a, a)?, g.eq(b, b)?);
            overtakes = g.and(is_nan, is_number).and_then(|passes| g.or(overtakes, passes))?;
        }
        let swap = g.cast(overtakes, DType::U32)?;
        (ranks[earlier], ranks[later]) = (g.add(ranks[earlier], swap)?, g.sub(ranks[later], swap)?);
    }
    let owner = |rank: usize| {
        let rank = number(g, rank)?;
        (1..keys.len()).try_fold(number(g, 0)?, |other, at| {
            let (is_there, at) = (g.eq(ranks[at], rank)?, number(g, at)?);
            g.select(is_there, at, other)
        })
    };
    (0..keys.len()).map(owner).collect()
}

fn product(
    g: &mut Graph,
    args: &[Value],
    transposed: [bool; 2],
    chain: bool,
    shape: &Shape,
) -> Result<Vec<NodeId>> {
    let (batch, &[rows, columns]) = shape.dims().split_last_chunk().expect("a matrix has two axes");
    let depth = args[0].len(g) / (batch.iter().product::<usize>() * rows);
    let element = |lane: usize| {
        let (pair, row, column) = (lane / (rows * columns), lane / columns % rows, lane % columns);
        let mut sum = None;
        for k in 0..depth {
            let a = if transposed[0] { k * rows + row } else { row * depth + k };
            let b = if transposed[1] { column * depth + k } else { k * columns + column };
            let a = args[0].get(g, pair * rows * depth + a)?;
            let b = args[1].get(g, pair * depth * columns + b)?;
            sum = Some(match sum {
                Some(sum) if !chain && g[a].dtype.is_float() => g.fma(a, b, sum)?,
                _ => {
                    let term = g.binary(if chain { Binary::Chain } else { Binary::Mul }, a, b)?;
                    sum.map_or(Ok(term), |sum| g.add(sum, term))?
                }
            });
        }
        Ok(sum.expect("a product has depth"))
    };
    (0..shape.len()).map(element).collect()
}
