//! Records programs for tests in a few words each, and plans them.
//!
//! ```ignore
//! let p = Program::default();
//! let x = p.input(&[1000]);
//! assert_eq!(p.plan(&[x / x.sum_all()]).kernels(), 2);
//! ```

use std::cell::RefCell;
use std::ops::{Add, Deref, DerefMut, Div, Mul, Sub};

use crate::ad::{self, Direction, Tracer};
use crate::buffer::{Buffer, Stored};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::host::Rule;
use crate::graph::listing::{Follow, Listing};
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::Limits;
use crate::kernel::Plan;
use crate::op::{Binary, Combine, Elementary};
use crate::rewrite::{Options, rewrite};

/// Those of the CPU.
pub const LIMITS: Limits =
    Limits { operations: 4096, slots: 256, one_lane: None, code: None, tiles_rows: true };

#[derive(Default)]
pub struct Program(RefCell<Graph>);

#[derive(Clone, Copy)]
pub struct Array<'a> {
    program: &'a Program,
    pub node: NodeId,
}

impl Program {
    /// Records anything that has no method here.
    pub fn record(&self, make: impl FnOnce(&mut Graph) -> Result<NodeId>) -> Array<'_> {
        Array { program: self, node: make(&mut self.0.borrow_mut()).unwrap() }
    }

    /// An array that counts as computed, but has no elements behind it.
    pub fn input_of(&self, dtype: DType, dims: &[usize]) -> Array<'_> {
        let shape = Shape::new(dims).unwrap();
        let buffer = Buffer { dtype, len: shape.len(), storage: Box::new(()) };
        self.record(|g| g.data(Stored::new(buffer), shape))
    }

    pub fn input(&self, dims: &[usize]) -> Array<'_> {
        self.input_of(DType::F32, dims)
    }

    pub fn variable(&self, dims: &[usize]) -> Array<'_> {
        self.input(dims).apply(|g, x| g.variable(x).inspect(|&variable| g.hold(variable)))
    }

    pub fn index(&self, index: u32) -> Array<'_> {
        self.record(|g| g.scalar(index))
    }

    pub fn zeros(&self, dims: &[usize]) -> Array<'_> {
        self.record(|g| g.literal(0.0_f32.into(), Shape::new(dims)?))
    }

    /// What an evaluation of `outputs` would list.
    pub fn listing(&self, outputs: &[Array<'_>]) -> Listing {
        let roots: Vec<NodeId> = outputs.iter().map(|output| output.node).collect();
        let follow = |is_stored| if is_stored { Follow::Nothing } else { Follow::Value };
        self.0.borrow_mut().list(&roots, |node| follow(node.stored.is_some())).unwrap().0
    }

    pub fn plan(&self, outputs: &[Array<'_>]) -> Plan {
        self.plan_within(LIMITS, outputs)
    }

    pub fn plan_within(&self, limits: Limits, outputs: &[Array<'_>]) -> Plan {
        let rewritten = rewrite(self.listing(outputs), Options { fuse: true, fast_math: false });
        Plan::new(rewritten.unwrap(), limits, false).unwrap()
    }

    pub fn text(&self, outputs: &[Array<'_>]) -> String {
        self.plan(outputs).text(&|_| None).unwrap()
    }
}

impl Array<'_> {
    pub fn apply(self, make: impl FnOnce(&mut Graph, NodeId) -> Result<NodeId>) -> Self {
        self.program.record(|g| make(g, self.node))
    }

    pub fn exp(self) -> Self {
        self.apply(|g, x| g.elementary(Elementary::Exp, x))
    }

    pub fn sin(self) -> Self {
        self.apply(|g, x| g.elementary(Elementary::Sin, x))
    }

    /// Keeps the axis, with one element.
    pub fn reduce(self, combine: Combine, axis: usize) -> Self {
        self.apply(|g, x| {
            let axes: Vec<bool> = (0..g[x].shape.rank()).map(|other| other == axis).collect();
            g.reduce(combine, x, &axes, true)
        })
    }

    pub fn sum(self, axis: usize) -> Self {
        self.reduce(Combine::Add, axis)
    }

    pub fn max(self, axis: usize) -> Self {
        self.reduce(Combine::Max, axis)
    }

    pub fn sum_all(self) -> Self {
        self.apply(|g, x| g.reduce_all(Combine::Add, x))
    }

    pub fn reshape(self, dims: &[usize]) -> Self {
        self.apply(|g, x| g.reshape(x, &Shape::new(dims)?))
    }

    pub fn slice(self, axis: usize, start: usize, count: usize) -> Self {
        self.apply(|g, x| g.slice(x, axis, start, count, 1))
    }

    pub fn matmul(self, other: Self) -> Self {
        self.apply(|g, x| g.matmul([x, other.node], [false; 2], false))
    }

    pub fn gather(self, index: Self) -> Self {
        self.apply(|g, x| g.gather(x, index.node, None))
    }

    pub fn scatter(self, combine: Option<Combine>, index: Self, value: Self) -> Self {
        self.apply(|g, x| g.scatter(combine, x, index.node, value.node, None))
    }

    pub fn grad(self, variable: Self) -> Self {
        self.apply(|g, y| Ok(ad::grad(&mut WithoutRules(g), y, &[variable.node])?[0]))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Array<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(|g, x| g.binary(Binary::$name, x, other.node))
            }
        }

        impl $name<f64> for Array<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.apply(|g, x| g.with_number(Binary::$name, x, number))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

struct WithoutRules<'a>(&'a mut Graph);

impl Deref for WithoutRules<'_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.0
    }
}

impl DerefMut for WithoutRules<'_> {
    fn deref_mut(&mut self) -> &mut Graph {
        self.0
    }
}

impl Tracer for WithoutRules<'_> {
    fn call_rule(
        &mut self,
        _: &Rule,
        _: Direction,
        _: &[NodeId],
        _: &[NodeId],
        _: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        unreachable!("these programs have no custom rules")
    }
}
