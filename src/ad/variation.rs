//! Finds the lanes in which a value varies with the sources of a pass.
//!
//! With `x` as the source, `sin(x)` varies everywhere, `where(x > 1, x, 0)` where `x > 1`, and
//! `x * c` where `c` is not zero. A zero that does not vary is zero for nearby `x` too, so `roots`
//! may take its product with an infinite slope as 0.

use hashbrown::HashMap;

use crate::dtype::DType;
use crate::error::Result;
use crate::graph::product::Action;
use crate::graph::view::Layout;
use crate::graph::{Dims, Graph, NodeId, Op, Role, Shape};
use crate::op::{Binary, Combine};

#[derive(Clone, Copy, PartialEq)]
pub enum Varies {
    Nowhere,
    Everywhere,
    /// The mask has the value's shape, or one element.
    Where(NodeId),
}

use Varies::{Everywhere, Nowhere, Where};

pub struct Variation {
    /// The serial of the oldest source. No older node varies.
    oldest: u64,
    /// A sum of two varying terms whose serial is below this is taken to vary everywhere.
    exact_from: u64,
    known: HashMap<NodeId, Varies>,
}

impl Variation {
    /// A seed counts as a constant, whatever it was computed from.
    ///
    /// Exact masks for a user's whole function would cost half as much as the function, so by
    /// default a sum of varying terms is taken to vary everywhere. A derivative's own graph adds
    /// masked terms, so a pass over one sets `follows_sums`, and gets exact masks.
    pub fn new(g: &Graph, sources: &[NodeId], seeds: &[NodeId], follows_sums: bool) -> Self {
        let oldest = sources.iter().map(|&source| g[source].serial).min().unwrap_or(u64::MAX);
        let seeds = seeds.iter().map(|&seed| (seed, Nowhere));
        let exact_from = if follows_sums { 0 } else { g.now() };
        Self {
            oldest,
            exact_from,
            known: seeds.chain(sources.iter().map(|&id| (id, Everywhere))).collect(),
        }
    }

    pub fn of(&mut self, g: &mut Graph, x: NodeId) -> Result<Varies> {
        let mut pending = vec![x];
        while let Some(&id) = pending.last() {
            if self.known.contains_key(&id) {
                pending.pop();
                continue;
            }
            let node = &g[id];
            // The results of a loop or a branch are opaque, so their zeros count as those of a
            // mask.
            let is_opaque = node.role == Role::Target && g.in_body()
                || node.op == Op::LoadLocal
                || matches!(node.op, Op::Output(_)) && !is_lane_product(&g[node.args[0]].op);
            if !node.traced || node.serial < self.oldest || node.body != g.body() || is_opaque {
                self.known.insert(id, Nowhere);
                continue;
            }
            let waiting = pending.len();
            let operands = node.op.value_operands(&node.args);
            pending.extend(operands.iter().filter(|&arg| !self.known.contains_key(arg)));
            if pending.len() == waiting {
                let varies = self.through(g, id)?;
                self.known.insert(id, varies);
            }
        }
        Ok(self.known[&x])
    }

    /// Where `y` varies, once that is known of its operands.
    fn through(&self, g: &mut Graph, y: NodeId) -> Result<Varies> {
        let (op, args) = (g[y].op.clone(), g[y].args.clone());
        let of: Vec<Varies> = op.value_operands(&args).iter().map(|arg| self.known[arg]).collect();
        if of.iter().all(|&varies| varies == Nowhere) || g[y].sealed || op == Op::Detach {
            return Ok(Nowhere);
        }
        let has_varying_terms = match of[..] {
            [a, b] => a != Nowhere && b != Nowhere,
            [a, b, c] => (a != Nowhere || b != Nowhere) && c != Nowhere,
            _ => false,
        };
        let is_dense = has_varying_terms && g[y].serial < self.exact_from;
        let varies = match op {
            Op::Binary(Binary::Add | Binary::Sub) | Op::Fma if is_dense => Everywhere,
            Op::Binary(Binary::Mul | Binary::Chain) => product(g, &args, &of)?,
            Op::Fma => product(g, &args, &of).and_then(|product| either(g, product, of[2]))?,
            Op::Binary(Binary::Div) => {
                let through_divisor = scaled(g, of[1], args[0], of[0])?;
                either(g, of[0], through_divisor)?
            }
            // As a pole's guard writes. NaN is no zero, so this needs no mask.
            Op::Select if g.literal_value(args[1]).is_some_and(|it| it.to_f64().is_nan()) => of[2],
            Op::Select => choose(g, args[0], of[1], of[2])?,
            Op::Binary(Binary::Min | Binary::Max) => {
                g.eq(y, args[0]).and_then(|is_first| choose(g, is_first, of[0], of[1]))?
            }
            Op::View(_) | Op::Reduce { .. } | Op::PrefixSum { .. } if of[0] == Everywhere => {
                Everywhere
            }
            Op::Gather if of[0] == Everywhere => {
                args.get(2).map_or(Everywhere, |&mask| Where(mask))
            }
            Op::Scatter(_) if of[0] == Everywhere && of[2] == Everywhere => Everywhere,
            Op::View(_)
            | Op::Reduce { .. }
            | Op::PrefixSum { .. }
            | Op::Gather
            | Op::Scatter(_) => Where(move_mask(g, y, &op, &args, &of)?),
            Op::Pad(ref layouts) => padded(g, y, layouts, &args, &of)?,
            Op::MatMul { transposed, .. } => matrix_product(g, &args, &of, transposed)?,
            // A lane product. As for any matrix product, only a whole vector of zeros is noticed.
            Op::Control(_) if of[0] != Nowhere => {
                (1..of.len()).try_fold(Nowhere, |any, member| {
                    nonzero(g, args[member], of[member]).and_then(|more| either(g, any, more))
                })?
            }
            _ => of.iter().try_fold(Nowhere, |any, &more| either(g, any, more))?,
        };
        Ok(match varies {
            Where(mask) if !g.in_body() && g[mask].shape.len() != 1 => {
                let shape = g[y].shape.clone();
                let is_whole = g[mask].shape.len() == shape.len();
                Where(if is_whole {
                    g.reshape(mask, &shape)?
                } else {
                    g.broadcast_to(mask, &shape)?
                })
            }
            Where(mask) if !g.in_body() => Where(g.reshape(mask, &Shape::SCALAR)?),
            varies => varies,
        })
    }
}

/// Whether it multiplies a lane's vector by a matrix, so that its zeros count as computed.
fn is_lane_product(op: &Op) -> bool {
    matches!(op, Op::Control(it) if it.product().is_some_and(|it| it.action != Action::AddOuter))
}

fn as_mask(g: &mut Graph, varies: Varies) -> Result<NodeId> {
    if let Where(mask) = varies { Ok(mask) } else { g.scalar(varies == Everywhere) }
}

fn either(g: &mut Graph, a: Varies, b: Varies) -> Result<Varies> {
    Ok(match (a, b) {
        (Everywhere, _) | (_, Everywhere) => Everywhere,
        (Where(a), Where(b)) if a != b => Where(g.or(a, b)?),
        (Nowhere, other) | (other, _) => other,
    })
}

fn both(g: &mut Graph, a: Varies, b: Varies) -> Result<Varies> {
    Ok(match (a, b) {
        (Nowhere, _) | (_, Nowhere) => Nowhere,
        (Where(a), Where(b)) if a != b => Where(g.and(a, b)?),
        (Everywhere, other) | (other, _) => other,
    })
}

fn choose(g: &mut Graph, mask: NodeId, if_true: Varies, if_false: Varies) -> Result<Varies> {
    Ok(match (if_true, if_false) {
        _ if if_true == if_false => if_true,
        (_, Nowhere) => both(g, Where(mask), if_true)?,
        _ => {
            let (if_true, if_false) = (as_mask(g, if_true)?, as_mask(g, if_false)?);
            Where(g.select(mask, if_true, if_false)?)
        }
    })
}

/// Where `x` is not a constant zero.
fn nonzero(g: &mut Graph, x: NodeId, varies: Varies) -> Result<Varies> {
    let is_nonzero = match g.literal_value(x) {
        _ if varies == Everywhere => Everywhere,
        Some(value) if value.to_f64() != 0.0 => Everywhere,
        _ => Where(g.with_number(Binary::Ne, x, 0.0)?),
    };
    either(g, varies, is_nonzero)
}

/// Where a value that `varies` still does so once it is multiplied by `factor`.
fn scaled(g: &mut Graph, varies: Varies, factor: NodeId, of_factor: Varies) -> Result<Varies> {
    if varies == Nowhere {
        return Ok(Nowhere);
    }
    nonzero(g, factor, of_factor).and_then(|passes| both(g, varies, passes))
}

fn product(g: &mut Graph, args: &[NodeId], of: &[Varies]) -> Result<Varies> {
    match (of[0], of[1]) {
        (Everywhere, other) => nonzero(g, args[1], other),
        (other, Everywhere) => nonzero(g, args[0], other),
        (a, b) => {
            let (first, second) = (scaled(g, a, args[1], b)?, scaled(g, b, args[0], a)?);
            either(g, first, second)
        }
    }
}

/// A pad varies where its pieces do, and nowhere in its gaps.
fn padded(
    g: &mut Graph,
    y: NodeId,
    layouts: &[Layout],
    args: &[NodeId],
    of: &[Varies],
) -> Result<Varies> {
    let (shape, placed) = (g[y].shape.clone(), args.iter().map(|&piece| g[piece].shape.len()));
    if placed.sum::<usize>() == shape.len() && of.iter().all(|&varies| varies == Everywhere) {
        return Ok(Everywhere);
    }
    let mut masks = Vec::new();
    for ((&piece, &varies), layout) in args.iter().zip(of).zip(layouts) {
        masks.push((whole_mask(g, varies, piece)?, layout.clone()));
    }
    g.pad(DType::Bool, &shape, masks).map(Where)
}

fn whole_mask(g: &mut Graph, varies: Varies, like: NodeId) -> Result<NodeId> {
    let shape = g[like].shape.clone();
    as_mask(g, varies).and_then(|mask| g.copy_as(mask, &shape))
}

/// Moves a mask as `op` moves the elements of its operands; where several meet, any one counts.
fn move_mask(g: &mut Graph, y: NodeId, op: &Op, args: &[NodeId], of: &[Varies]) -> Result<NodeId> {
    let (mask, shape) = (whole_mask(g, of[0], args[0])?, g[y].shape.clone());
    match *op {
        Op::View(ref layout) => g.view(mask, Layout::clone(layout), &shape),
        Op::Gather => g.gather(mask, args[1], args.get(2).copied()),
        Op::Reduce { length, inner, .. } => {
            g.reduce_run(Combine::Max, mask, length as usize, inner as usize)
        }
        Op::Scatter(combine) => {
            let (values, combine) = (as_mask(g, of[2])?, combine.map(|_| Combine::Max));
            g.scatter_distinct(combine, mask, args[1], values, args.get(3).copied())
        }
        Op::PrefixSum { reverse, length, inner } => {
            let counts = g.cast(mask, DType::U32)?;
            let counts =
                super::linear::prefix_sum(g, counts, reverse, length as usize, inner as usize)?;
            g.cast(counts, DType::Bool)
        }
        _ => unreachable!("{op:?} moves no elements"),
    }
}

/// Where a matrix product varies. It notices only whole rows and columns of constant zeros, since
/// an exact answer would take a second product.
fn matrix_product(
    g: &mut Graph,
    args: &[NodeId],
    of: &[Varies],
    transposed: [bool; 2],
) -> Result<Varies> {
    let mut lines = [Everywhere; 2];
    for (side, line) in lines.iter_mut().enumerate() {
        // If the other operand is a constant, this one must vary; else it need only not be zero.
        let passes =
            if of[1 - side] == Nowhere { of[side] } else { nonzero(g, args[side], of[side])? };
        if passes != Everywhere {
            let mask = whole_mask(g, passes, args[side])?;
            let mut dims = Dims::from(g[mask].shape.dims());
            let rank = dims.len();
            let summed = if (side == 0) != transposed[side] { rank - 1 } else { rank - 2 };
            let axes: Vec<bool> = (0..rank).map(|axis| axis == summed).collect();
            let any = g.reduce(Combine::Max, mask, &axes, true)?;
            let kept = dims[2 * rank - 3 - summed];
            (dims[rank - 2], dims[rank - 1]) = if side == 0 { (kept, 1) } else { (1, kept) };
            *line = Where(g.reshape(any, &Shape::new(&dims)?)?);
        }
    }
    both(g, lines[0], lines[1])
}
