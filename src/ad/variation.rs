//! Finds the lanes in which a value varies with the sources of a pass.
//!
//! With `x` as the source, `sin(x)` varies everywhere, `where(x > 1, x, 0)` where `x > 1`, and
//! `x * c` where `c` is not zero. A zero that does not vary is zero for nearby `x` too, so `roots`
//! may take its product with an infinite slope as 0.

use hashbrown::{HashMap, HashSet};

use super::control::{port_steps, true_indices};
use super::crossing;
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::control::{Control, Kind, Port};
use crate::graph::listing::{Listing, Position};
use crate::graph::product::Action;
use crate::graph::view::Layout;
use crate::graph::{Dims, Draft, Graph, NodeId, Op, Role, Shape};
use crate::ir::windows::Windows;
use crate::matrix::rules::MatrixRule;
use crate::op::{Binary, Combine, Unary};

#[derive(Clone, Copy, PartialEq)]
pub enum Varies {
    Nowhere,
    Everywhere,
    /// The mask has the value's shape, or one element.
    Where(NodeId),
}

use Varies::{Everywhere, Nowhere, Where};

#[derive(Default)]
pub struct Variation {
    /// The serial of the oldest source. No older node varies.
    oldest: u64,
    /// The serial at which the pass began. Newer nodes are its seeds and slopes.
    start: u64,
    /// Whether the user's own sums get exact masks.
    follows_sums: bool,
    known: HashMap<NodeId, Varies>,
    /// The values that are 0 wherever they do not vary, as `maximum(x, 0)` is. A product of them
    /// needs no test for zeros.
    sparse: HashSet<NodeId>,
    /// The seeds whose computed zeros are -0; see `crossing`.
    marked: HashSet<NodeId>,
    /// The tuples whose members may vary, or `None` for all. No root or pole concerns the others.
    followed: Option<HashSet<NodeId>>,
    /// Where each result of a loop or a switch varies.
    controls: HashMap<NodeId, Vec<Varies>>,
}

impl Variation {
    /// A seed counts as a constant, whatever it was computed from, unless it is marked.
    ///
    /// Exact masks for a user's whole function would cost half as much as the function, so by
    /// default a sum of varying terms is taken to vary everywhere. A derivative's own graph adds
    /// masked terms, so a pass over one sets `follows_sums`, and gets exact masks.
    pub fn new(
        g: &Graph,
        sources: Vec<(NodeId, Varies)>,
        seeds: &[(Position, NodeId)],
        follows_sums: bool,
    ) -> Self {
        Self {
            oldest: sources.iter().map(|source| g[source.0].serial).min().unwrap_or(u64::MAX),
            start: g.now(),
            follows_sums,
            known: seeds.iter().map(|seed| (seed.1, Nowhere)).chain(sources).collect(),
            followed: Some(HashSet::new()),
            ..Self::default()
        }
    }

    pub fn follow(&mut self, tuple: NodeId) {
        self.followed.iter_mut().for_each(|tuples| _ = tuples.insert(tuple));
    }

    pub fn note_marked(&mut self, seed: NodeId) {
        self.known.remove(&seed);
        self.marked.insert(seed);
    }

    pub fn of(&mut self, g: &mut Graph, x: NodeId) -> Result<Varies> {
        let mut pending = vec![x];
        while let Some(&id) = pending.last() {
            if self.known.contains_key(&id) {
                pending.pop();
                continue;
            }
            if self.marked.contains(&id) {
                self.known.insert(id, Where(crossing::is_live(g, id)?));
                self.sparse.insert(id);
                continue;
            }
            let node = &g[id];
            let is_member = matches!(node.op, Op::Output(_));
            let is_opaque = node.role == Role::Target && g.in_body()
                || node.op == Op::LoadLocal
                || is_member
                    && !is_lane_product(&g[node.args[0]].op)
                    && self.followed.as_ref().is_some_and(|it| !it.contains(&node.args[0]));
            if !node.traced || node.serial < self.oldest || node.body != g.body() || is_opaque {
                self.known.insert(id, Nowhere);
                continue;
            }
            // The value of a factorisation is detached, and only its rule leads to the sources.
            if matches!(node.op, Op::Ruled(_))
                && matches!(&g[node.args[1]].op, Op::Rule(rule) if MatrixRule::of(rule).is_some())
            {
                self.known.insert(id, Everywhere);
                continue;
            }
            let (waiting, user) = (pending.len(), if is_member { &g[node.args[0]] } else { node });
            if !(is_member && self.controls.contains_key(&node.args[0])) {
                let operands = user.op.value_operands(&user.args);
                pending.extend(operands.iter().filter(|&arg| !self.known.contains_key(arg)));
            }
            if pending.len() == waiting {
                let varies = if is_member { self.member(g, id)? } else { self.through(g, id)? };
                self.known.insert(id, varies);
            }
        }
        Ok(self.known[&x])
    }

    /// Where `x` is anything but a constant zero.
    pub fn live(&mut self, g: &mut Graph, x: NodeId) -> Result<Varies> {
        self.of(g, x).and_then(|_| self.nonzero(g, x))
    }

    /// Where a member of a tuple varies, once that is known of the tuple's operands.
    fn member(&mut self, g: &mut Graph, y: NodeId) -> Result<Varies> {
        let (&Op::Output(index), tuple) = (&g[y].op, g[y].args[0]) else {
            unreachable!("no member")
        };
        if is_marked(&g[tuple].op, index as usize) {
            self.sparse.insert(y);
            return crossing::is_live(g, y).map(Where);
        }
        if let Op::Control(control) = g[tuple].op.clone() {
            let is_exact = match &control.kind {
                // Which elements of a target were written is not followed.
                _ if control.results[index as usize].role != Role::Lane => false,
                Kind::Reverse { .. } => false,
                Kind::Product(_) => true,
                // Exact masks take a second run of the loop.
                Kind::Loop { .. } => self.follows_sums,
                Kind::Switch => true,
            };
            if is_exact {
                if !self.controls.contains_key(&tuple) {
                    let results = self.control(g, tuple, &control)?;
                    self.controls.insert(tuple, results);
                }
                return Ok(self.controls[&tuple][index as usize]);
            }
        }
        let is_constant = g[tuple].args.iter().all(|arg| self.known[arg] == Nowhere);
        Ok(if is_constant { Nowhere } else { Everywhere })
    }

    /// Records a switch whose cases yield the masks of the original's results, or a loop that
    /// carries a mask beside each value of its state.
    fn control(&self, g: &mut Graph, tuple: NodeId, control: &Control) -> Result<Vec<Varies>> {
        let (args, lanes) = (g[tuple].args.clone(), g[tuple].shape.clone());
        if let Kind::Product(_) = control.kind {
            // As for any matrix product, only a whole vector of zeros is noticed.
            let mut any = Nowhere;
            for &member in &args[1..] {
                let more = match self.known[&args[0]] {
                    Nowhere => self.known[&member],
                    _ => self.nonzero(g, member)?,
                };
                any = either(g, any, more)?;
            }
            return Ok(vec![any; control.results.len()]);
        }
        let is_lane = |&output: &usize| control.results[output].role == Role::Lane;
        let outputs: Vec<usize> = (0..control.results.len()).filter(is_lane).collect();
        let (kind, state, mut entering) = match &control.kind {
            Kind::Loop { carried } => {
                let state: Vec<usize> = outputs.iter().map(|&it| carried[it] as usize).collect();
                let values = state.iter().map(|&port| args[port]).collect();
                (Kind::Loop { carried: (0..2 * state.len() as u32).collect() }, state, values)
            }
            _ => (Kind::Switch, Vec::new(), vec![args[0]]),
        };
        for &port in &state {
            entering.push(as_mask(g, self.known[&args[port]])?);
        }
        let ports = entering.iter().map(|&x| Port { dtype: g[x].dtype, role: Role::Lane });
        let (mut draft, mut cases) = (Draft::new(ports.collect()), Vec::new());
        let recorded = control.bodies.iter().try_for_each(|body| {
            let (inside, mut inputs) = (g.open_body(&mut draft)?, args.clone());
            let (mut inner, masks) = (self.inside(body, &args), &inside[state.len()..]);
            for ((&port, &value), &mask) in state.iter().zip(&inside).zip(masks) {
                inputs[port] = value;
                inner.known.insert(value, Where(mask));
            }
            let values = g.inline(body, &inputs)?;
            let result = |output: usize| values[body.outputs[output] as usize];
            let (mut yields, mut varies) = (Vec::new(), Vec::new());
            yields.extend(outputs[..state.len()].iter().map(|&output| result(output)));
            for &output in &outputs {
                varies.push(inner.of(g, result(output))?);
                yields.push(as_mask(g, varies[varies.len() - 1])?);
            }
            // A loop's body yields its condition last.
            yields.extend((control.results.len()..body.outputs.len()).map(result));
            cases.push(varies);
            g.close_body(&mut draft, &yields)
        });
        entering.extend(draft.captures());
        g.discard(&mut draft);
        recorded?;
        let masks = g.apply(&Control::new(kind, draft.ports, draft.bodies)?, &entering, &lanes)?;
        let mut results = vec![Nowhere; control.results.len()];
        for (index, (&output, &mask)) in outputs.iter().zip(&masks[state.len()..]).enumerate() {
            let is_common = |&varies: &Varies| {
                state.is_empty() && cases.iter().all(|case| case[index] == varies)
            };
            results[output] =
                [Nowhere, Everywhere].into_iter().find(is_common).unwrap_or(Where(mask));
        }
        Ok(results)
    }

    /// The variation for a `body` that is about to be inlined on `args`.
    fn inside(&self, body: &Listing, args: &[NodeId]) -> Self {
        let mut inner =
            Self { start: u64::MAX, follows_sums: self.follows_sums, ..Self::default() };
        for (at, port) in port_steps(body) {
            let varies = self.known[&args[port]];
            // A body cannot gather from a table's mask.
            if body[at].role == Role::Lane || varies == Nowhere {
                inner.known.entry(args[port]).or_insert(varies);
            } else {
                inner.known.insert(args[port], Everywhere);
            }
        }
        inner
    }

    /// Whether `x` is 0 wherever it does not vary.
    fn is_sparse(&self, g: &Graph, x: NodeId) -> bool {
        self.known[&x] == Everywhere
            || self.sparse.contains(&x)
            || g.literal_value(x).is_some_and(|value| value.to_f64() == 0.0)
    }

    /// Where `x` is not a constant zero.
    fn nonzero(&self, g: &mut Graph, x: NodeId) -> Result<Varies> {
        let varies = self.known[&x];
        let is_nonzero = match g.fixed_value(x) {
            _ if varies == Everywhere || self.sparse.contains(&x) => return Ok(varies),
            Some(value) if value.to_f64() != 0.0 => Everywhere,
            _ => Where(g.with_number(Binary::Ne, x, 0.0)?),
        };
        either(g, varies, is_nonzero)
    }

    /// Where `x` still varies once it is multiplied by `factor`.
    fn scaled(&self, g: &mut Graph, x: NodeId, factor: NodeId) -> Result<Varies> {
        match self.known[&x] {
            Nowhere => Ok(Nowhere),
            varies => self.nonzero(g, factor).and_then(|passes| both(g, varies, passes)),
        }
    }

    /// Where `a * b` varies, and whether it is sparse. Nothing is subtracted from the pass's own
    /// products to make them 0, so one `is_new` may count as varying wherever it is not 0.
    fn product(&self, g: &mut Graph, [a, b]: [NodeId; 2], is_new: bool) -> Result<(Varies, bool)> {
        if self.known[&a] == Nowhere && self.known[&b] == Nowhere {
            return Ok((Nowhere, false));
        }
        if is_new || self.is_sparse(g, a) || self.is_sparse(g, b) {
            let (a, b) = (self.nonzero(g, a)?, self.nonzero(g, b)?);
            return Ok((both(g, a, b)?, true));
        }
        let (first, second) = (self.scaled(g, a, b)?, self.scaled(g, b, a)?);
        Ok((either(g, first, second)?, false))
    }

    /// Where `y` varies, once that is known of its operands.
    fn through(&mut self, g: &mut Graph, y: NodeId) -> Result<Varies> {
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
        let is_new = g[y].serial >= self.start;
        let is_dense = has_varying_terms && !is_new && !self.follows_sums;
        // As a pole's guard writes. NaN is no zero, so this needs no mask.
        let is_guard =
            op == Op::Select && g.literal_value(args[1]).is_some_and(|it| it.to_f64().is_nan());
        let keeps_zeros_of: &[NodeId] = match op {
            Op::Select => &args[1 + usize::from(is_guard)..],
            Op::Binary(Binary::Add | Binary::Sub | Binary::Min | Binary::Max) | Op::Pad(_) => &args,
            Op::Unary(Unary::Neg | Unary::Abs | Unary::Sqrt) | Op::Copy | Op::Cast => &args,
            Op::View(_) | Op::Reduce { .. } | Op::Gather => &args[..1],
            _ => &[],
        };
        let mut is_sparse =
            !keeps_zeros_of.is_empty() && keeps_zeros_of.iter().all(|&x| self.is_sparse(g, x));
        let varies = match op {
            Op::Binary(Binary::Add | Binary::Sub) | Op::Fma if is_dense => Everywhere,
            Op::Binary(Binary::Mul | Binary::Chain) => {
                let varies;
                (varies, is_sparse) = self.product(g, [args[0], args[1]], is_new)?;
                varies
            }
            Op::Fma => {
                let (product, _) = self.product(g, [args[0], args[1]], is_new)?;
                either(g, product, of[2])?
            }
            Op::Binary(Binary::Div) if of[1] == Everywhere || self.is_sparse(g, args[0]) => {
                is_sparse = true;
                self.nonzero(g, args[0])?
            }
            Op::Binary(Binary::Div) => {
                let through_divisor = self.scaled(g, args[1], args[0])?;
                either(g, of[0], through_divisor)?
            }
            Op::Select if is_guard => of[2],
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
            // A table's mask comes from outside the body, in the table's shape.
            Op::Gather
                if g.in_body()
                    && let Where(mask) = of[0] =>
            {
                match (g[mask].shape.len(), args.get(2)) {
                    (1, Some(&is_read)) => Where(g.and(mask, is_read)?),
                    (1, None) => Where(mask),
                    (_, is_read) => Where(g.gather(mask, args[1], is_read.copied())?),
                }
            }
            Op::Scatter(_) if of[0] == Everywhere && of[2] == Everywhere => Everywhere,
            Op::Pad(_) if covers(g, y, &args) && of.iter().all(|&it| it == Everywhere) => {
                Everywhere
            }
            Op::View(_)
            | Op::Reduce { .. }
            | Op::PrefixSum { .. }
            | Op::Gather
            | Op::Pad(_)
            | Op::Scatter(_) => Where(move_mask(g, y, &op, &args, &of)?),
            Op::MatMul { transposed, .. } => self.matrix_product(g, &args, transposed)?,
            Op::Convolve { windows, transposed, .. } => {
                self.convolution(g, &args, *windows, transposed)?
            }
            _ => of.iter().try_fold(Nowhere, |any, &more| either(g, any, more))?,
        };
        if is_sparse && matches!(varies, Where(_)) {
            self.sparse.insert(y);
        }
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

    /// The elements of a product's operand that can make a term vary. If the other operand is a
    /// constant, this one must vary; else it need only not be zero.
    fn passing(&self, g: &mut Graph, args: &[NodeId], side: usize) -> Result<Varies> {
        match self.known[&args[1 - side]] {
            Nowhere => Ok(self.known[&args[side]]),
            _ => self.nonzero(g, args[side]),
        }
    }

    /// Where a convolution varies, by counting the terms that do.
    fn convolution(
        &self,
        g: &mut Graph,
        args: &[NodeId],
        windows: Windows,
        transposed: bool,
    ) -> Result<Varies> {
        let passing = [self.passing(g, args, 0)?, self.passing(g, args, 1)?];
        if passing == [Everywhere; 2] {
            return Ok(Everywhere);
        }
        let mut ones = |side: usize| {
            whole_mask(g, passing[side], args[side]).and_then(|mask| g.cast(mask, DType::F32))
        };
        let ones = [ones(0)?, ones(1)?];
        let counts = g.convolve(windows, ones, transposed, false)?;
        g.cast(counts, DType::Bool).map(Where)
    }

    /// Where a matrix product varies. It notices only whole rows and columns of constant zeros, since
    /// an exact answer would take a second product.
    fn matrix_product(
        &self,
        g: &mut Graph,
        args: &[NodeId],
        transposed: [bool; 2],
    ) -> Result<Varies> {
        let mut lines = [Everywhere; 2];
        for (side, line) in lines.iter_mut().enumerate() {
            let passes = self.passing(g, args, side)?;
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
}

/// Whether a member of a tuple is a cotangent whose computed zeros are -0.
fn is_marked(tuple: &Op, index: usize) -> bool {
    match tuple {
        Op::Control(control) if let Kind::Reverse { wanted, crossing, .. } = &control.kind => {
            control.results[index].role == Role::Lane
                && true_indices(wanted)
                    .nth(index)
                    .is_some_and(|port| crossing.marks_cotangent(port))
        }
        Op::Call(call) => call.marked.get(index) == Some(&true),
        _ => false,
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

/// Whether the pieces of a pad leave no gap.
fn covers(g: &Graph, pad: NodeId, pieces: &[NodeId]) -> bool {
    pieces.iter().map(|&piece| g[piece].shape.len()).sum::<usize>() == g[pad].shape.len()
}

fn whole_mask(g: &mut Graph, varies: Varies, like: NodeId) -> Result<NodeId> {
    let shape = g[like].shape.clone();
    as_mask(g, varies).and_then(|mask| g.copy_as(mask, &shape))
}

/// Moves a mask as `op` moves the elements of its operands; where several meet, any one counts.
pub fn move_mask(
    g: &mut Graph,
    y: NodeId,
    op: &Op,
    args: &[NodeId],
    of: &[Varies],
) -> Result<NodeId> {
    let (mask, shape) = (whole_mask(g, of[0], args[0])?, g[y].shape.clone());
    match *op {
        Op::View(ref layout) => g.view(mask, Layout::clone(layout), &shape),
        Op::Pad(ref layouts) => {
            let mut masks = Vec::new();
            for ((&piece, &varies), layout) in args.iter().zip(of).zip(layouts.iter()) {
                masks.push((whole_mask(g, varies, piece)?, layout.clone()));
            }
            g.pad(DType::Bool, &shape, masks)
        }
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
