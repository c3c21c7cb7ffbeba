//! Operators that record, so that geometry reads as formulas and can share them with the devices.

use std::array::from_fn;
use std::cell::{OnceCell, RefCell};
use std::ops;

use crate::dtype::{DType, Scalar};
use crate::error::{Error, Result};
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::rays::{Precision, Real};
use crate::op::{Binary, Unary};

/// After a failure it records nothing more, and [`Self::finish`] gives the error.
pub struct Recorder<'g> {
    graph: RefCell<&'g mut Graph>,
    error: OnceCell<Error>,
}

#[derive(Clone, Copy)]
pub struct Term<'r, 'g> {
    pub recorder: &'r Recorder<'g>,
    pub node: NodeId,
}

impl<'g> Recorder<'g> {
    pub fn new(graph: &'g mut Graph) -> Self {
        Self { graph: RefCell::new(graph), error: OnceCell::new() }
    }

    pub fn term(&self, node: NodeId) -> Term<'_, 'g> {
        Term { recorder: self, node }
    }

    fn attempt<T>(&self, build: impl FnOnce(&mut Graph) -> Result<T>) -> Option<T> {
        if self.error.get().is_some() {
            return None;
        }
        build(&mut self.graph.borrow_mut()).map_err(|error| self.error.set(error)).ok()
    }

    pub fn record(&self, build: impl FnOnce(&mut Graph) -> Result<NodeId>) -> Term<'_, 'g> {
        self.term(self.attempt(build).unwrap_or_default())
    }

    pub fn scalar(&self, value: impl Into<Scalar>) -> Term<'_, 'g> {
        self.record(|g| g.scalar(value))
    }

    pub fn iota(&self, dims: &[usize]) -> Term<'_, 'g> {
        self.record(|g| g.iota(Shape::new(dims)?))
    }

    /// A loop in each lane, whose last state has no derivative. `trip` gives whether to go on, and
    /// the next state.
    pub fn repeat<'r, const N: usize>(
        &'r self,
        first: [Term<'r, 'g>; N],
        trip: impl FnOnce([Term<'r, 'g>; N]) -> (Term<'r, 'g>, [Term<'r, 'g>; N]),
    ) -> [Term<'r, 'g>; N] {
        let Some(mut draft) = self.attempt(|g| Ok(g.draft_for(&first.map(|it| it.node)))) else {
            return first;
        };
        let (goes_on, next) = trip(self.terms(self.attempt(|g| g.open_body(&mut draft))));
        let last = self.attempt(|g| g.end_loop(&mut draft, goes_on.node, &next.map(|it| it.node)));
        self.graph.borrow_mut().discard(&mut draft);
        self.terms(last).map(Term::detach)
    }

    /// What `compute` gives where the mask is true, and 0 elsewhere, with no derivative. It is a
    /// branch, so a device skips it for runs of lanes that are all masked off.
    pub fn when<'r, const N: usize>(
        &'r self,
        mask: Term<'r, 'g>,
        compute: impl FnOnce() -> [Term<'r, 'g>; N],
    ) -> [Term<'r, 'g>; N] {
        let case = (!mask).cast(DType::U32);
        let Some(mut draft) = self.attempt(|g| Ok(g.draft_for(&[case.node]))) else {
            return [mask; N];
        };
        self.attempt(|g| g.open_body(&mut draft));
        let values = compute().map(|it| it.node);
        let results = self.attempt(|g| {
            let dtypes = values.map(|value| g[value].dtype);
            g.close_body(&mut draft, &values)?;
            g.open_body(&mut draft)?;
            let zeros = dtypes.iter().map(|&dtype| g.scalar(Scalar::zero(dtype)));
            let zeros = zeros.collect::<Result<Vec<_>>>()?;
            g.close_body(&mut draft, &zeros)?;
            g.end_switch(&mut draft)
        });
        self.graph.borrow_mut().discard(&mut draft);
        self.terms(results).map(Term::detach)
    }

    fn terms<const N: usize>(&self, nodes: Option<Vec<NodeId>>) -> [Term<'_, 'g>; N] {
        from_fn(|at| self.term(nodes.as_ref().map_or(NodeId::default(), |nodes| nodes[at])))
    }

    pub fn finish<T>(self, nodes: T) -> Result<T> {
        self.error.into_inner().map_or(Ok(nodes), Err)
    }
}

impl Term<'_, '_> {
    pub fn then(self, build: impl FnOnce(&mut Graph, NodeId) -> Result<NodeId>) -> Self {
        self.recorder.record(|g| build(g, self.node))
    }

    fn binary(self, op: Binary, other: Self) -> Self {
        self.then(|g, x| g.binary(op, x, other.node))
    }

    pub fn number(self, value: f64) -> Self {
        self.then(|g, x| g.number(x, value))
    }

    pub fn with(self, op: Binary, number: f64) -> Self {
        self.binary(op, self.number(number))
    }

    pub fn cast(self, dtype: DType) -> Self {
        self.then(|g, x| g.cast(x, dtype))
    }

    pub fn detach(self) -> Self {
        self.then(Graph::detach)
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        self.then(|g, mask| g.select(mask, if_true.node, if_false.node))
    }

    /// This where the mask is true, and a number elsewhere.
    pub fn or_else(self, mask: Self, number: f64) -> Self {
        mask.select(self, self.number(number))
    }

    /// 0, with the derivatives of this.
    pub fn change(self) -> Self {
        self - self.detach()
    }

    pub fn equals(self, other: Self) -> Self {
        self.binary(Binary::Eq, other)
    }

    pub fn is_below(self, other: Self) -> Self {
        self.binary(Binary::Lt, other)
    }

    pub fn is_positive(self) -> Self {
        self.number(0.0).is_below(self)
    }

    pub fn is_finite(self) -> Self {
        self.magnitude().with(Binary::Lt, f64::INFINITY)
    }

    pub fn clamp(self, least: f64, greatest: f64) -> Self {
        self.with(Binary::Max, least).with(Binary::Min, greatest)
    }

    pub fn sqrt(self) -> Self {
        self.then(|g, x| g.unary(Unary::Sqrt, x))
    }

    pub fn lerp(self, other: Self, share: Self) -> Self {
        self + (other - self) * share
    }

    pub fn reshape(self, dims: &[usize]) -> Self {
        self.then(|g, x| g.reshape(x, &Shape::new(dims)?))
    }

    pub fn broadcast_to(self, dims: &[usize]) -> Self {
        self.then(|g, x| g.broadcast_to(x, &Shape::new(dims)?))
    }

    /// The elements of `table` at this index.
    pub fn look_up(self, table: NodeId, mask: Option<Self>) -> Self {
        self.then(|g, index| g.gather(table, index, mask.map(|mask| mask.node)))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl ops::$name for Term<'_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl ops::$name<f64> for Term<'_, '_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.with(Binary::$op, number)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl ops::Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then(Graph::neg)
    }
}

impl ops::Not for Term<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        self.then(Graph::not)
    }
}

impl Real for Term<'_, '_> {
    type Mask = Self;

    fn constant(self, value: f32) -> Self {
        self.number(value.into())
    }

    fn margin(self) -> Self {
        self.then(|g, x| g.number(x, Precision::of(g[x].dtype).margin))
    }

    fn max_coordinate(self) -> Self {
        self.then(|g, x| g.number(x, Precision::of(g[x].dtype).max_coordinate))
    }

    fn least(self, other: Self) -> Self {
        self.binary(Binary::Min, other)
    }

    fn greatest(self, other: Self) -> Self {
        self.binary(Binary::Max, other)
    }

    fn at_most(self, other: Self) -> Self {
        self.binary(Binary::Le, other)
    }

    fn differs(self, other: Self) -> Self {
        self.binary(Binary::Ne, other)
    }

    fn choose(mask: Self, if_true: Self, if_false: Self) -> Self {
        mask.select(if_true, if_false)
    }

    fn magnitude(self) -> Self {
        self.then(|g, x| g.unary(Unary::Abs, x))
    }
}
