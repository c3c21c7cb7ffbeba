//! Batching: recording a program once for many elements, with one more axis before all others.
//!
//! With `x` mapped over 100 elements and `w` shared, `sum(x * w)` of shape [3] is recorded as a
//! product of [100, 3] and a broadcast of `w`, and a sum along the rows. Because the new axis leads,
//! reductions, running sums and sorts stay as they are. A flat index needs an offset for its row.

mod controls;
pub mod linearity;
mod loops;
mod matrices;
mod products;
pub mod rules;

use hashbrown::HashMap;

use super::record::{Argument, Closure, Open};
use super::{Program, form_of_row, move_axis, row, stack_each, with_leading};
use crate::ad::Tracer;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail};
use crate::graph::columns::{MANY_ROWS, VECTOR};
use crate::graph::listing::{Listing, Position};
use crate::graph::view::Layout;
use crate::graph::{Class, Graph, NodeId, Op, Role, Shape};
use crate::ir::windows::Windows;
use crate::matrix::rules::MatrixRule;
use crate::op::{Binary, Combine};

/// A value of the program, for the whole batch.
#[derive(Clone, Copy)]
pub struct Value {
    pub node: NodeId,
    /// Its first axis is the batch's. Otherwise all the elements share it.
    pub is_mapped: bool,
}

impl Value {
    pub fn mapped(node: NodeId) -> Self {
        Self { node, is_mapped: true }
    }

    pub fn shared(node: NodeId) -> Self {
        Self { node, is_mapped: false }
    }

    /// The array of element number `element`.
    fn of_element(self, g: &mut Graph, element: usize) -> Result<NodeId> {
        if self.is_mapped { row(g, self.node, element) } else { Ok(self.node) }
    }
}

/// The number of elements in a batch.
#[derive(Clone, Copy)]
pub struct Batch(pub usize);

impl Batch {
    /// Records the program on a value for each port, and returns its results.
    pub fn apply(
        self,
        cx: &mut dyn Tracer,
        program: &Program,
        ports: &[Value],
    ) -> Result<Vec<Value>> {
        let listing = &*program.listing;
        listing.check_room_for_pass()?;
        let mut values: Vec<Value> = Vec::with_capacity(listing.len());
        let mut tuples: HashMap<Position, Vec<Value>> = HashMap::new();
        for at in listing.positions() {
            let (step, operands, args) =
                (&listing[at], listing.args(at), listing.pick(at, &values));
            values.push(match step.op {
                Op::Input(port) => ports[port as usize],
                _ if !args.iter().any(|arg| arg.is_mapped)
                    && !linearity::is_nonlinear_rule(cx, listing, at)? =>
                {
                    let args: Vec<NodeId> = args.iter().map(|arg| arg.node).collect();
                    Value::shared(cx.record_as(step, step.shape.clone(), &args)?)
                }
                Op::Output(index) => tuples[&operands[0]][index as usize],
                Op::Ruled(index) => tuples[&operands[1]][index as usize],
                _ if step.op.is_tuple() => {
                    tuples.insert(at, self.tuple(cx, listing, at, &args)?);
                    Value::mapped(NodeId::default())
                }
                _ => {
                    let node = self.step(cx, listing, at, &args)?;
                    Value::mapped(cx.reshape(node, &self.shape(&step.shape)?)?)
                }
            });
        }
        Ok(program.outputs_among(&values))
    }

    /// Records `function` on one element of the `values`, and returns its program with the values for
    /// its ports; or `None` if the function failed because it read that element.
    pub fn record(
        cx: &mut dyn Tracer,
        values: &[Value],
        function: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Option<(Program, Vec<Value>)>> {
        let mapped: Vec<Value> = values.iter().copied().filter(|value| value.is_mapped).collect();
        let arguments = mapped.iter().map(|value| element_of(cx, value.node));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let open = Open::begin(cx, arguments)?;
        let mut placeholders = open.arguments.iter().copied();
        let inside = |it: &Value| if it.is_mapped { placeholders.next() } else { Some(it.node) };
        let inside: Vec<NodeId> = values.iter().filter_map(inside).collect();
        let closure = function(cx, &inside).and_then(|outputs| open.close(cx, &outputs));
        let was_read = cx.recording(open.id).is_ok_and(|recording| recording.was_read);
        open.end(cx);
        match closure {
            Err(_) if was_read => Ok(None),
            closure => closure.map(|closure| Some(with_captures(mapped, closure))),
        }
    }

    /// The results of `function` for each element, from a call for each.
    pub fn one_by_one(
        self,
        cx: &mut dyn Tracer,
        values: &[Value],
        mut function: impl FnMut(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Vec<Value>> {
        let stacked = stack_each(cx, self.0, |cx, element| {
            let own = values.iter().map(|value| value.of_element(cx, element));
            own.collect::<Result<Vec<_>>>().and_then(|own| function(cx, &own))
        })?;
        Ok(stacked.into_iter().map(Value::mapped).collect())
    }

    pub fn shape(self, of_element: &Shape) -> Result<Shape> {
        with_leading(self.0, of_element)
    }

    /// The value with a row for each element, even if they share it.
    pub fn rows(self, g: &mut Graph, value: Value) -> Result<NodeId> {
        if value.is_mapped {
            return Ok(value.node);
        }
        let shape = self.shape(&g[value.node].shape)?;
        g.broadcast_to(value.node, &shape)
    }

    /// An operand of a step whose element has `shape`: with all the batch's lanes, or as one shared scalar.
    fn lanes(self, g: &mut Graph, value: Value, shape: &Shape) -> Result<NodeId> {
        let (len, whole) = (g[value.node].shape.len(), self.shape(shape)?);
        let own = match value.is_mapped {
            false if len == 1 => return g.reshape(value.node, &Shape::SCALAR),
            false => shape.clone(),
            true if len == whole.len() => whole.clone(),
            true => self.beside(shape)?,
        };
        g.reshape(value.node, &own).and_then(|own| g.broadcast_to(own, &whole))
    }

    /// The shape in which one number for each element broadcasts over the element's `shape`.
    fn beside(self, shape: &Shape) -> Result<Shape> {
        self.shape(&Shape::new(&vec![1; shape.rank()])?)
    }

    fn step(
        self,
        g: &mut Graph,
        listing: &Listing,
        at: Position,
        args: &[Value],
    ) -> Result<NodeId> {
        let step = &listing[at];
        let (shape, shape_of) =
            (self.shape(&step.shape)?, |arg: usize| &listing[listing.args(at)[arg]].shape);
        let by_lane = |g: &mut Graph, args: &[Value], lanes: &Shape| {
            args.iter().map(|&arg| self.lanes(g, arg, lanes)).collect::<Result<Vec<_>>>()
        };
        let in_rows = |layout: &Layout, row: usize| Layout {
            offset: layout.offset,
            strides: [&[row as isize], &layout.strides[..]].concat(),
        };
        match step.op {
            Op::Variable | Op::Copy => self.lanes(g, args[0], &step.shape),
            Op::View(ref layout) => {
                g.view(args[0].node, in_rows(layout, shape_of(0).len()), &shape)
            }
            Op::Pad(ref layouts) => {
                let mut pieces = Vec::with_capacity(args.len());
                for (&piece, layout) in args.iter().zip(layouts.iter()) {
                    pieces.push((self.rows(g, piece)?, in_rows(layout, step.shape.len())));
                }
                g.pad(step.dtype, &shape, pieces)
            }
            Op::Gather => {
                let mut lanes = by_lane(g, &args[1..], &step.shape)?;
                if args[0].is_mapped {
                    let element = g.iota(self.beside(&step.shape)?)?;
                    lanes[0] = index_in_row(g, lanes[0], element, shape_of(0).len())?;
                }
                g.gather(args[0].node, lanes[0], lanes.get(1).copied())
            }
            Op::Scatter(combine) => {
                let (target, lanes) =
                    (self.rows(g, args[0])?, by_lane(g, &args[1..], shape_of(1))?);
                let element = g.iota(self.beside(shape_of(1))?)?;
                let index = index_in_row(g, lanes[0], element, step.shape.len())?;
                g.scatter_distinct(combine, target, index, lanes[1], lanes.get(2).copied())
            }
            Op::Intersect { any } if !args[0].is_mapped => by_lane(g, &args[1..], &step.shape)
                .and_then(|ray| g.intersect(any, args[0].node, &ray)),
            Op::Intersect { .. } => controls::no_mapped_mesh(),
            Op::Reduce { combine, length, inner } => {
                g.reduce_run(combine, args[0].node, length as usize, inner as usize)
            }
            Op::PrefixSum { .. } | Op::Argsort => g.record_as(step, shape, &[args[0].node]),
            Op::Dense(dense) => self.dense(g, dense, args),
            Op::MatMul { transposed, chain } => {
                self.product(g, [args[0], args[1]], transposed, chain, &step.shape)
            }
            // With shared filters, the elements are only more images.
            Op::Convolve { ref windows, transposed: false, chain }
                if !args[1].is_mapped && step.shape.dims()[0] == 1 =>
            {
                let windows = Windows { images: windows.images * self.0 as u32, ..**windows };
                g.convolve(windows, [args[0].node, args[1].node], false, chain)
            }
            Op::Convolve { ref windows, transposed, chain } => {
                let operands = [self.rows(g, args[0])?, self.rows(g, args[1])?];
                g.convolve(**windows, operands, transposed, chain)
            }
            Op::Detach | Op::Print(_) => {
                by_lane(g, args, &step.shape).and_then(|args| g.record_as(step, shape, &args))
            }
            _ if step.op.class() == Class::Arithmetic => {
                by_lane(g, args, &step.shape).and_then(|args| g.record_as(step, shape, &args))
            }
            ref op => bail!(Internal, "{op:?} cannot be batched"),
        }
    }

    fn tuple(
        self,
        cx: &mut dyn Tracer,
        listing: &Listing,
        at: Position,
        args: &[Value],
    ) -> Result<Vec<Value>> {
        let step = &listing[at];
        match &step.op {
            Op::Control(control) => {
                let is_sink = |&arg: &Position| {
                    matches!((&listing[arg].op, listing[arg].role), (Op::Literal(..), Role::Target))
                };
                let sinks: Vec<bool> = listing.args(at).iter().map(is_sink).collect();
                self.control(cx, control, args, &sinks, &step.shape)
            }
            Op::Call(call) => self.call(cx, call, args),
            Op::Rule(rule) if let Some(own) = MatrixRule::of(rule) => {
                self.matrix_rule(cx, own, args)
            }
            Op::Rule(rule) => self.rule(cx, rule, args),
            Op::Host(function) => self.one_by_one(cx, args, |cx, args| {
                let tuple = cx.record_as(step, Shape::SCALAR, args)?;
                (0..function.outputs.len() as u32).map(|index| cx.output(tuple, index)).collect()
            }),
            op => bail!(Internal, "{op:?} cannot be batched"),
        }
    }

    /// The matrix product whose element has `shape`.
    pub(super) fn product(
        self,
        g: &mut Graph,
        operands: [Value; 2],
        transposed: [bool; 2],
        chain: bool,
        shape: &Shape,
    ) -> Result<NodeId> {
        let (batch, &[rows, columns]) =
            shape.dims().split_last_chunk().expect("a matrix has two axes");
        let (batch, [a, b]) = (batch.iter().product::<usize>(), operands);
        let depth = g[a.node].shape.len() / (if a.is_mapped { self.0 } else { 1 } * batch * rows);
        // An operand as it is multiplied, or as its transpose, with these dimensions.
        let matrices = |g: &mut Graph, side: usize, turned: bool, dims: &[usize]| {
            let (mut x, rank) = (operands[side].node, g[operands[side].node].shape.rank());
            if transposed[side] != turned {
                x = move_axis(g, x, rank - 1, rank - 2)?;
            }
            g.reshape(x, &Shape::new(dims)?)
        };
        // Many products with short sides are multiplications and a short sum, which fuse.
        if depth <= VECTOR
            && rows.min(columns) <= VECTOR
            && self.0 * batch * rows.max(columns) >= MANY_ROWS
        {
            let [left, right] = operands.map(|it| if it.is_mapped { self.0 } else { 1 });
            let a = matrices(g, 0, false, &[left, batch, rows, depth, 1])?;
            let b = matrices(g, 1, false, &[right, batch, 1, depth, columns])?;
            let terms = g.binary(if chain { Binary::Chain } else { Binary::Mul }, a, b)?;
            return g.reduce(Combine::Add, terms, &[false, false, false, true, false], false);
        }
        // With a shared matrix, one tall product serves all the elements.
        let as_stored = |g: &mut Graph, x: NodeId| {
            let dims = g[x].shape.dims();
            Shape::new(&dims[dims.len() - 2..]).and_then(|matrix| g.reshape(x, &matrix))
        };
        if batch == 1 && !b.is_mapped {
            let tall = matrices(g, 0, false, &[self.0 * rows, depth])?;
            let shared = as_stored(g, b.node)?;
            return g.matmul([tall, shared], [false, transposed[1]], chain);
        }
        if batch == 1 && !a.is_mapped {
            let tall = matrices(g, 1, true, &[self.0 * columns, depth])?;
            let shared = as_stored(g, a.node)?;
            let turned = g.matmul([tall, shared], [false, !transposed[0]], chain)?;
            let turned = g.reshape(turned, &Shape::new(&[self.0, columns, rows])?)?;
            return move_axis(g, turned, 2, 1);
        }
        let operands = [self.rows(g, a)?, self.rows(g, b)?];
        g.matmul(operands, transposed, chain)
    }
}

/// The placeholder's form for one element of `x`.
pub fn element_of(g: &Graph, x: NodeId) -> Result<Argument> {
    Ok((form_of_row(g, x)?, g[x].traced))
}

/// A closure's program, and the values for its ports: `arguments`, and then the shared captures.
pub fn with_captures(mut arguments: Vec<Value>, closure: Closure) -> (Program, Vec<Value>) {
    arguments.extend(closure.captures.into_iter().map(Value::shared));
    (closure.program, arguments)
}

/// The flat index of element `index` of row `row`, where each row has `len`. A bad index stays a fault,
/// and does not reach into the next row.
fn index_in_row(g: &mut Graph, index: NodeId, row: NodeId, len: usize) -> Result<NodeId> {
    let is_narrow = g[index].dtype.size() <= 4 && len <= 1 << 31;
    let unsigned = g.cast(index, if is_narrow { DType::U32 } else { DType::U64 })?;
    let is_valid = g.with_number(Binary::Lt, unsigned, len as f64)?;
    let (start, within) =
        (g.with_number(Binary::Mul, row, len as f64)?, g.cast(unsigned, DType::U32)?);
    let (flat, nowhere) =
        (g.add(start, within)?, g.constant(Scalar::from(u32::MAX), Shape::SCALAR)?);
    g.select(is_valid, flat, nowhere)
}
