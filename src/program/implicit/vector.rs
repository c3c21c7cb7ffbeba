//! Linear algebra on a list of arrays, taken together as one vector, and the solvers' loop.

use std::sync::Arc;

use crate::ad::Tracer;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::dependence::Link;
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::op::{Binary, Combine, Unary};
use crate::program::loops::{Loop, Trips};
use crate::program::record::{Closure, any_of, record};
use crate::program::{Program, form_of, join};

/// Arrays of one float type. There is at least one.
pub type Vector = Vec<NodeId>;

pub fn len(g: &Graph, x: &[NodeId]) -> usize {
    x.iter().map(|&part| g[part].shape.len()).sum()
}

pub fn each(
    g: &mut Graph,
    x: &[NodeId],
    mut function: impl FnMut(&mut Graph, NodeId) -> Result<NodeId>,
) -> Result<Vector> {
    x.iter().map(|&part| function(g, part)).collect()
}

pub fn pairwise(
    g: &mut Graph,
    [a, b]: [&[NodeId]; 2],
    mut function: impl FnMut(&mut Graph, NodeId, NodeId) -> Result<NodeId>,
) -> Result<Vector> {
    a.iter().zip(b).map(|(&a, &b)| function(g, a, b)).collect()
}

pub fn filled(g: &mut Graph, like: &[NodeId], value: f64) -> Result<Vector> {
    each(g, like, |g, part| g.full_like(part, value))
}

pub fn difference(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<Vector> {
    pairwise(g, [a, b], Graph::sub)
}

pub fn times(g: &mut Graph, x: &[NodeId], factor: NodeId) -> Result<Vector> {
    each(g, x, |g, part| g.mul(part, factor))
}

pub fn over(g: &mut Graph, x: &[NodeId], divisor: NodeId) -> Result<Vector> {
    each(g, x, |g, part| g.div(part, divisor))
}

/// `a + factor * b`
pub fn plus(g: &mut Graph, a: &[NodeId], factor: NodeId, b: &[NodeId]) -> Result<Vector> {
    pairwise(g, [a, b], |g, a, b| g.fma(factor, b, a))
}

/// `a - factor * b`
pub fn minus(g: &mut Graph, a: &[NodeId], factor: NodeId, b: &[NodeId]) -> Result<Vector> {
    g.neg(factor).and_then(|factor| plus(g, a, factor, b))
}

pub fn choose(g: &mut Graph, mask: NodeId, a: &[NodeId], b: &[NodeId]) -> Result<Vector> {
    pairwise(g, [a, b], |g, a, b| g.select(mask, a, b))
}

/// `x` if `mask`, and otherwise `value` in every element.
pub fn or_else(g: &mut Graph, mask: NodeId, x: &[NodeId], value: f64) -> Result<Vector> {
    filled(g, x, value).and_then(|other| choose(g, mask, x, &other))
}

/// Joins all the elements, of which there is at least one.
fn reduce(g: &mut Graph, combine: Combine, x: &[NodeId]) -> Result<NodeId> {
    let mut total = None;
    for &part in x {
        if g[part].shape.len() > 0 {
            let (own, op) = (g.reduce_all(combine, part)?, combine.binary(g[part].dtype));
            total = Some(total.map_or(Ok(own), |total| g.binary(op, total, own))?);
        }
    }
    Ok(total.expect("an equation has an unknown"))
}

/// Whether every element of these masks is true.
pub fn all(g: &mut Graph, masks: &[NodeId]) -> Result<NodeId> {
    reduce(g, Combine::Min, masks)
}

pub fn dot(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<NodeId> {
    pairwise(g, [a, b], Graph::mul).and_then(|terms| reduce(g, Combine::Add, &terms))
}

/// The greatest magnitude of an element, or NaN if one is. Unlike a sum of squares, it cannot overflow.
pub fn largest(g: &mut Graph, x: &[NodeId]) -> Result<NodeId> {
    magnitudes(g, x).and_then(|x| reduce(g, Combine::Max, &x))
}

pub fn is_finite(g: &mut Graph, x: &[NodeId]) -> Result<NodeId> {
    largest(g, x).and_then(|size| g.with_number(Binary::Lt, size, f64::INFINITY))
}

pub fn magnitudes(g: &mut Graph, x: &[NodeId]) -> Result<Vector> {
    each(g, x, |g, part| g.unary(Unary::Abs, part))
}

/// `|a| + share * |b|`
pub fn widened(g: &mut Graph, a: &[NodeId], share: f64, b: &[NodeId]) -> Result<Vector> {
    let (a, b, share) = (magnitudes(g, a)?, magnitudes(g, b)?, g.number(a[0], share)?);
    plus(g, &a, share, &b)
}

/// The greater magnitude, for each element.
pub fn greater(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<Vector> {
    let (a, b) = (magnitudes(g, a)?, magnitudes(g, b)?);
    pairwise(g, [&a, &b], Graph::max)
}

/// `|a| <= share * |b|`, for each element.
pub fn within(g: &mut Graph, a: &[NodeId], share: f64, b: &[NodeId]) -> Result<Vector> {
    let (a, b) = (magnitudes(g, a)?, magnitudes(g, b)?);
    pairwise(g, [&a, &b], |g, a, b| g.with_number(Binary::Mul, b, share).and_then(|b| g.le(a, b)))
}

pub fn zeros_in(g: &mut Graph, x: &[NodeId]) -> Result<Vector> {
    each(g, x, |g, part| g.with_number(Binary::Eq, part, 0.0))
}

pub fn either(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<Vector> {
    pairwise(g, [a, b], Graph::or)
}

pub fn both(g: &mut Graph, a: &[NodeId], b: &[NodeId]) -> Result<Vector> {
    pairwise(g, [a, b], Graph::and)
}

/// `x`, with `value` in the elements that `masks` pick.
pub fn replaced(g: &mut Graph, x: &[NodeId], masks: &[NodeId], value: f64) -> Result<Vector> {
    pairwise(g, [x, masks], |g, part, mask| {
        g.full_like(part, value).and_then(|other| g.select(mask, other, part))
    })
}

/// `x`, with each element times a number from [`noise`].
pub fn scrambled(g: &mut Graph, x: &[NodeId], seed: NodeId) -> Result<Vector> {
    noise(g, x, seed).and_then(|factors| pairwise(g, [x, &factors], Graph::mul))
}

/// For each row of `operator(x)`, roughly how large the terms are that add up to it. This is the scale
/// of that row in its own units, even where the terms cancel.
pub fn terms(g: &mut Graph, operator: &Closure, x: &[NodeId], seed: NodeId) -> Result<Vector> {
    let mut sizes = operator.apply(g, x).and_then(|image| magnitudes(g, &image))?;
    let offsets: &[f64] = if len(g, x) > 1 { &[1.0, 2.0] } else { &[] };
    for &offset in offsets {
        let probe =
            g.with_number(Binary::Add, seed, offset).and_then(|seed| scrambled(g, x, seed))?;
        sizes = operator.apply(g, &probe).and_then(|image| greater(g, &sizes, &image))?;
    }
    Ok(sizes)
}

/// Numbers in [-1, 1] with no pattern, so that no problem's structure makes them cancel.
pub fn noise(g: &mut Graph, like: &[NodeId], seed: NodeId) -> Result<Vector> {
    let (mut first, offset) = (1.0, g.with_number(Binary::Mul, seed, 1_000_003.0)?);
    each(g, like, |g, part| {
        let (dtype, shape) = (g[part].dtype, g[part].shape.clone());
        let mut bits =
            g.iota(shape.clone()).and_then(|it| g.with_number(Binary::Add, it, first))?;
        bits = g.add(bits, offset)?;
        first += shape.len() as f64;
        for _ in 0..2 {
            bits = g.with_number(Binary::Mul, bits, 2_654_435_761.0)?;
            bits = g.with_number(Binary::Shr, bits, 15.0).and_then(|high| g.xor(bits, high))?;
        }
        let signed = g.bitcast(bits, DType::I32).and_then(|it| g.cast(it, dtype))?;
        g.with_number(Binary::Mul, signed, 0.5_f64.powi(31))
    })
}

/// Each element as a scalar.
pub fn elements(g: &mut Graph, x: &[NodeId]) -> Result<Vec<NodeId>> {
    let mut found = Vec::new();
    for &part in x {
        for offset in 0..g[part].shape.len() {
            found.push(g.view(part, Layout { offset, strides: Vec::new() }, &Shape::SCALAR)?);
        }
    }
    Ok(found)
}

/// Undoes [`elements`].
pub fn from_elements(g: &mut Graph, like: &[NodeId], mut elements: &[NodeId]) -> Result<Vector> {
    each(g, like, |g, part| match elements.split_off(..g[part].shape.len()) {
        Some(own @ [_, ..]) => join(g, &form_of(g, part), own),
        _ => g.full_like(part, 0.0),
    })
}

/// Cuts the last axis of `whole` into arrays whose last axes are those of `like`.
pub fn split(g: &mut Graph, whole: NodeId, like: &[NodeId]) -> Result<Vector> {
    let (dims, mut end) = (g[whole].shape.dims().to_vec(), 0);
    let leading = &dims[..dims.len() - 1];
    each(g, like, |g, part| {
        let (len, shape) = (g[part].shape.len(), [leading, g[part].shape.dims()].concat());
        end += len;
        let own = g.slice(whole, leading.len(), end - len, len, 1)?;
        g.reshape(own, &Shape::new(&shape)?)
    })
}

/// Records `function` on placeholders like the arrays `like`.
pub fn function_of(
    cx: &mut dyn Tracer,
    like: &[NodeId],
    function: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
) -> Result<Closure> {
    let arguments: Vec<_> = like.iter().map(|&part| any_of(form_of(cx, part))).collect();
    record(cx, arguments, function)
}

/// A loop that has no derivative. Its state is `V` vectors and `S` scalars, and `body` maps those to
/// the next. For [`Trips::While`], the first scalar is the condition.
pub fn repeat<const V: usize, const S: usize>(
    cx: &mut dyn Tracer,
    trips: Trips,
    first: State<V, S>,
    body: impl FnOnce(&mut dyn Tracer, State<V, S>) -> Result<State<V, S>>,
) -> Result<State<V, S>> {
    let lens = first.0.each_ref().map(Vec::len);
    let flatten = |(vectors, scalars): State<V, S>| [&scalars[..], &vectors.concat()].concat();
    let regroup = |flat: &[NodeId]| -> State<V, S> {
        let (&scalars, mut rest) = flat.split_first_chunk().expect("the scalars come first");
        (lens.map(|len| rest.split_off(..len).expect("each vector follows").to_vec()), scalars)
    };
    let first = flatten(first);
    let Closure { program, captures } = function_of(cx, &first, |cx, state| {
        let mut next = flatten(body(cx, regroup(state))?);
        next.extend((trips == Trips::While).then(|| state[0]));
        Ok(next)
    })?;
    let body = without_rules(&program)?;
    ensure!(
        !body.has(|op| matches!(op, Op::Host(_))),
        Unsupported,
        "a solver's iterations run on the device, and cannot call a host function; record the \
         function with Tuff's operations, or solve on the host and give root that solution"
    );
    let operands = each(cx, &[&first[..], &captures].concat(), Graph::detach)?;
    let own = Loop { body, state: first.len(), scanned: 0, trips };
    own.apply(cx, &operands).map(|last| regroup(&last))
}

pub type State<const V: usize, const S: usize> = ([Vector; V], [NodeId; S]);

/// The same values. A rule would keep a loop of small values out of its kernel.
fn without_rules(program: &Program) -> Result<Program> {
    let values = program.between(&[], &program.listing.outputs, Link::Value);
    let plain = |op: &Op| Ok(if let Op::Ruled(_) = op { Op::Detach } else { op.clone() });
    Ok(Program { listing: Arc::new(values.listing.map_ops(plain)?), ports: values.ports })
}
