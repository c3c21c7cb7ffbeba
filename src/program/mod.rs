//! Programs: closed functions of shaped arrays, and what is made of them.
//!
//! Running `f(x) = x * gain` on a placeholder for `x` gives the program `input 0 * input 1`. Port 0
//! is the argument, and port 1 is the *capture* `gain`.
//!
//! - `record` makes a program from a function, and `template` from a frozen one.
//! - `batch` records a program with one more axis. `map` builds `vmap` on it, and `jacobian` on that.
//! - `loops` has `scan` and `iterate`, whose body is a program, and `derivatives` has theirs.
//!   `fission` and `products` take from the trips what can be done for many at once.
//! - `implicit` has the solvers, whose results have derivatives by the implicit function theorem.
//! - `stored` calls a function that was imported.
//! - `unroll` writes a program of small values as scalar operations, so that it is one kernel.

pub mod batch;
pub mod derivatives;
mod fission;
pub mod implicit;
pub mod jacobian;
pub mod loops;
pub mod map;
pub mod products;
pub mod record;
pub mod stored;
pub mod template;
mod unroll;

use std::ops::DerefMut;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::dtype::DType;
use crate::error::Result;
use crate::graph::dependence::Link;
use crate::graph::listing::{Listing, Position};
use crate::graph::view::Layout;
use crate::graph::{Graph, NodeId, Op, Shape};

/// An array's type and shape.
pub type Form = (DType, Shape);

pub fn form_of(g: &Graph, x: NodeId) -> Form {
    (g[x].dtype, g[x].shape.clone())
}

/// A port has at most one step, an `Op::Input`.
#[derive(Clone)]
pub struct Program {
    pub listing: Arc<Listing>,
    pub ports: Vec<Form>,
}

impl Program {
    pub fn results(&self) -> impl ExactSizeIterator<Item = Form> {
        self.listing.outputs.iter().map(|&at| self.form(at))
    }

    /// Whether one of its own steps, and not of a body inside it, has such an operation.
    pub fn has(&self, is_wanted: impl Fn(&Op) -> bool) -> bool {
        self.listing.positions().any(|at| is_wanted(&self.listing[at].op))
    }

    /// Records its steps on a node for each port, and returns each step's node.
    pub fn instantiate(&self, g: &mut Graph, ports: &[NodeId]) -> Result<Vec<NodeId>> {
        let listing = &self.listing;
        listing.check_room_for_pass()?;
        let mut nodes = Vec::with_capacity(listing.len());
        for at in listing.positions() {
            let step = &listing[at];
            nodes.push(match step.op {
                Op::Input(port) => ports[port as usize],
                _ => g.record_as(step, step.shape.clone(), &listing.pick(at, &nodes))?,
            });
        }
        Ok(nodes)
    }

    /// Records its steps on a node for each port, and returns its results.
    pub fn apply(&self, g: &mut Graph, ports: &[NodeId]) -> Result<Vec<NodeId>> {
        self.instantiate(g, ports).map(|nodes| self.outputs_among(&nodes))
    }

    /// The entries for its results, in a table with one for each step.
    pub fn outputs_among<T: Clone>(&self, table: &[T]) -> Vec<T> {
        self.listing.outputs.iter().map(|&at| table[at as usize].clone()).collect()
    }

    /// The program that gives only the results with these numbers.
    pub fn part(&self, results: impl IntoIterator<Item = usize>) -> Self {
        self.between(&[], &self.steps_of(results), Link::Derivative)
    }

    pub fn steps_of(&self, results: impl IntoIterator<Item = usize>) -> Vec<Position> {
        results.into_iter().map(|result| self.listing.outputs[result]).collect()
    }

    /// The program that computes the steps `outputs`, and has one more port for each step that is
    /// `given`. For `Link::Value` it has no rules, and cannot be differentiated.
    pub fn between(&self, given: &[Position], outputs: &[Position], link: Link) -> Self {
        let whole = &*self.listing;
        let ports: HashMap<Position, u32> =
            given.iter().copied().zip(self.ports.len() as u32..).collect();
        let operands = |at: Position| match link {
            _ if ports.contains_key(&at) => &[],
            Link::Value => whole[at].op.value_operands(whole.args(at)),
            Link::Derivative => whole.args(at),
        };
        let mut is_needed = vec![false; whole.len()];
        outputs.iter().for_each(|&at| is_needed[at as usize] = true);
        for at in whole.positions().rev() {
            if is_needed[at as usize] {
                operands(at).iter().for_each(|&arg| is_needed[arg as usize] = true);
            }
        }
        let (mut listing, mut moved) = (Listing::default(), vec![0; whole.len()]);
        for at in whole.positions().filter(|&at| is_needed[at as usize]) {
            let (step, args) = (&whole[at], operands(at).iter().map(|&arg| moved[arg as usize]));
            let op = ports.get(&at).map_or_else(|| step.op.clone(), |&port| Op::Input(port));
            moved[at as usize] = listing.push(op, step.dtype, step.role, step.shape.clone(), args);
        }
        listing.outputs = outputs.iter().map(|&at| moved[at as usize]).collect();
        let more = given.iter().map(|&at| self.form(at));
        Self { listing: Arc::new(listing), ports: self.ports.iter().cloned().chain(more).collect() }
    }

    pub fn form(&self, at: Position) -> Form {
        (self.listing[at].dtype, self.listing[at].shape.clone())
    }

    /// For each step, whether it is computed from one of the ports that are `chosen`.
    fn steps_from(&self, chosen: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut flags: Vec<bool> = Vec::with_capacity(self.listing.len());
        for at in self.listing.positions() {
            flags.push(match self.listing[at].op {
                Op::Input(port) => chosen(port as usize),
                _ => self.listing.args(at).iter().any(|&arg| flags[arg as usize]),
            });
        }
        flags
    }
}

pub fn bytes_of((dtype, shape): &Form) -> u64 {
    shape.len() as u64 * dtype.size() as u64
}

/// `shape`, with an axis of `size` before its own.
fn with_leading(size: usize, shape: &Shape) -> Result<Shape> {
    Shape::new(&[&[size], shape.dims()].concat())
}

/// The form of each slice of `x` along its first axis.
fn form_of_row(g: &Graph, x: NodeId) -> Result<Form> {
    Ok((g[x].dtype, Shape::new(&g[x].shape.dims()[1..])?))
}

/// Slice number `row` of `x`, without the first axis.
fn row(g: &mut Graph, x: NodeId, row: usize) -> Result<NodeId> {
    let (_, shape) = form_of_row(g, x)?;
    g.slice(x, 0, row, 1, 1).and_then(|row| g.reshape(row, &shape))
}

/// An array of `shape` whose elements are those of `parts`, one after another.
fn join(g: &mut Graph, (dtype, shape): &Form, parts: &[NodeId]) -> Result<NodeId> {
    if let &[only] = parts {
        return g.reshape(only, shape);
    }
    let (mut pieces, mut offset) = (Vec::with_capacity(parts.len()), 0);
    for &part in parts {
        let whole = Layout::contiguous(g[part].shape.dims());
        pieces.push((part, Layout { offset, ..whole }));
        offset += g[part].shape.len();
    }
    g.pad(*dtype, shape, pieces)
}

/// Stacks the results of `count` calls of `slice`, which gives arrays of the same forms each time.
fn stack_each<Cx: DerefMut<Target = Graph> + ?Sized>(
    cx: &mut Cx,
    count: usize,
    mut slice: impl FnMut(&mut Cx, usize) -> Result<Vec<NodeId>>,
) -> Result<Vec<NodeId>> {
    let slices = (0..count).map(|number| slice(cx, number)).collect::<Result<Vec<_>>>()?;
    let stack = |result: usize| {
        let parts: Vec<NodeId> = slices.iter().map(|slice| slice[result]).collect();
        let form = (cx[parts[0]].dtype, with_leading(count, &cx[parts[0]].shape)?);
        join(cx, &form, &parts)
    };
    (0..slices[0].len()).map(stack).collect()
}

/// `x`, with its axis `from` in the place `to`.
fn move_axis(g: &mut Graph, x: NodeId, from: usize, to: usize) -> Result<NodeId> {
    if from == to {
        return Ok(x);
    }
    let mut axes: Vec<usize> = (0..g[x].shape.rank()).filter(|&axis| axis != from).collect();
    axes.insert(to, from);
    g.transpose(x, &axes)
}
