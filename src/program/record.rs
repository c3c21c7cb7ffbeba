//! Makes a program from a function, by running that on placeholders.
//!
//! Only what depends on a placeholder becomes a step. For `x -> x * exp(rate)`, the capture is
//! `exp(rate)`: a loop computes it once, and the elements of a batch share it.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{Form, Program, form_of};
use crate::ad::Tracer;
use crate::error::{Result, ensure};
use crate::graph::listing::{Follow, Listing, Position};
use crate::graph::recording::RecordingId;
use crate::graph::{Graph, Node, NodeId, Op, Role};

/// A program, and the arrays for its ports after the arguments. They last until the call ends.
pub struct Closure {
    pub program: Program,
    pub captures: Vec<NodeId>,
}

impl Closure {
    /// The program that computes `outputs` from `arguments`. A node that `is_followed` refuses is a
    /// capture. For `stays`, see [`Open`].
    pub fn between(
        g: &mut Graph,
        (arguments, outputs): (&[NodeId], &[NodeId]),
        stays: fn(&Op) -> bool,
        is_followed: impl Fn(&Node) -> bool,
    ) -> Result<Self> {
        let (found, nodes) = g.list(outputs, |node| {
            let is_free = matches!(node.op, Op::Literal(..) | Op::Iota);
            if is_followed(node) || is_free { Follow::All } else { Follow::Nothing }
        })?;
        let mut ports = Ports::new(arguments);
        let (mut varies, mut is_own) = (Vec::new(), Vec::<bool>::new());
        for (at, node) in found.positions().zip(&nodes) {
            let (step, args) = (&found[at], found.args(at));
            let is_argument = ports.numbers.contains_key(node);
            let follows = stays(&step.op) || args.iter().any(|&arg| varies[arg as usize]);
            varies.push(is_argument || follows);
            // A capture is in memory, which would be a waste for a broadcast or an index.
            let is_free = match step.op {
                Op::Literal(..) | Op::Iota => true,
                Op::Copy | Op::View(_) if step.role == Role::Lane => {
                    is_own[args[0] as usize] || step.shape.len() > found[args[0]].shape.len()
                }
                _ => false,
            };
            is_own.push(follows || is_free);
        }
        // No derivative can be asked for the function's own variables once it has ended.
        let plain = |op: &Op| if *op == Op::Variable { Op::Copy } else { op.clone() };
        let listing = ports.close(&found, &nodes, &is_own, plain);
        Ok(ports.finish(g, listing))
    }

    /// Records the program on `arguments` and its captures, and returns its results.
    pub fn apply(&self, g: &mut Graph, arguments: &[NodeId]) -> Result<Vec<NodeId>> {
        self.program.apply(g, &[arguments, &self.captures].concat())
    }
}

/// A function that is being recorded. It must be passed to [`Open::end`] in the end.
pub struct Open {
    pub id: RecordingId,
    pub arguments: Vec<NodeId>,
    /// The operations that must not become captures, even if they depend on no argument.
    pub stays: fn(&Op) -> bool,
}

/// An argument's form, and whether it may have derivatives.
pub type Argument = (Form, bool);

/// An argument that has derivatives if its type can, as a loop's state may from any trip on.
pub fn any_of(form: Form) -> Argument {
    let is_float = form.0.is_float();
    (form, is_float)
}

impl Open {
    pub fn begin(g: &mut Graph, arguments: impl IntoIterator<Item = Argument>) -> Result<Self> {
        ensure!(
            !g.in_body(),
            State,
            "the body of a while_loop, cond or switch is one lane's program, and cannot map or loop \
             over arrays; make the enclosing loop an iterate, under vmap if each element has its own"
        );
        let id = g.begin_recording()?;
        let placeholder = |((dtype, shape), traced): Argument| {
            g.add_placeholder(id, (dtype, shape, Role::Lane), traced)
        };
        let arguments = arguments.into_iter().map(placeholder).collect::<Result<_>>();
        let arguments = arguments.inspect_err(|_| g.end_recording(id, &[]))?;
        Ok(Self { id, arguments, stays: |_| false })
    }

    /// The program that computes `outputs` from the arguments.
    pub fn close(&self, g: &mut Graph, outputs: &[NodeId]) -> Result<Closure> {
        g.check_innermost_recording(self.id)?;
        let first_serial = g.recording(self.id)?.first_serial;
        Closure::between(g, (&self.arguments, outputs), self.stays, |node| {
            node.serial >= first_serial && node.stored.is_none()
        })
    }

    /// As [`Open::close`], for a function that reads no array but its arguments. Every step is its own,
    /// so it has no captures.
    pub fn close_whole(&self, g: &mut Graph, outputs: &[NodeId]) -> Result<Program> {
        let is_input = |op: &Op| matches!(op, Op::Input(_) | Op::Data);
        let (found, nodes) = g.list(outputs, |_| Follow::All)?;
        let is_own: Vec<bool> = found.positions().map(|at| !is_input(&found[at].op)).collect();
        let mut ports = Ports::new(&self.arguments);
        let listing = ports.close(&found, &nodes, &is_own, Op::clone);
        let Closure { program, captures } = ports.finish(g, listing);
        ensure!(captures.is_empty(), Internal, "a closed function has captured an array");
        Ok(program)
    }

    /// The variables from outside the function that it has taken derivatives for.
    pub fn outer_variables(&self, g: &mut Graph) -> Result<Vec<NodeId>> {
        let recording = g.recording(self.id)?;
        let (mut variables, first) = (recording.differentiated.clone(), recording.first_serial);
        variables.retain(|&id| g[id].serial < first);
        Ok(variables)
    }

    /// Records `function` on the arguments, and ends the recording.
    pub fn run(
        self,
        cx: &mut dyn Tracer,
        function: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Closure> {
        let closure = function(cx, &self.arguments).and_then(|outputs| self.close(cx, &outputs));
        self.end(cx);
        closure
    }

    pub fn end(&self, g: &mut Graph) {
        g.end_recording(self.id, &[]);
    }
}

/// Records `function` on placeholders.
pub fn record(
    cx: &mut dyn Tracer,
    arguments: impl IntoIterator<Item = Argument>,
    function: impl FnOnce(&mut dyn Tracer, &[NodeId]) -> Result<Vec<NodeId>>,
) -> Result<Closure> {
    Open::begin(cx, arguments)?.run(cx, function)
}

/// Fails if a function has taken a derivative for one of `variables`, and is to run on `arrays` that
/// depend on it. Its placeholders hid that, so the derivative would lack a part.
pub fn check_independent(g: &Graph, variables: &[NodeId], arrays: &[NodeId]) -> Result<()> {
    ensure!(
        variables.is_empty() || !g.depends_on(arrays, variables),
        Derivative,
        "the function takes a derivative for a variable from outside it, on which its own argument \
         or state depends; differentiate for a variable that the function makes, or outside it"
    );
    Ok(())
}

/// The nodes at a program's ports: the arguments, and then the captures as they are met.
pub(super) struct Ports {
    nodes: Vec<NodeId>,
    /// A node that is two arguments has the number of the first.
    pub numbers: HashMap<NodeId, u32>,
    arguments: usize,
}

impl Ports {
    pub fn new(arguments: &[NodeId]) -> Self {
        let numbers = (0..arguments.len() as u32).zip(arguments).rev();
        let numbers = numbers.map(|(number, &node)| (node, number)).collect();
        Self { nodes: arguments.to_vec(), numbers, arguments: arguments.len() }
    }

    pub fn number(&mut self, node: NodeId) -> u32 {
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    /// The listing of the steps of `found` that are `is_own` and needed. Any other that they read
    /// becomes a port.
    pub fn close(
        &mut self,
        found: &Listing,
        nodes: &[NodeId],
        is_own: &[bool],
        op: impl Fn(&Op) -> Op,
    ) -> Listing {
        let mut is_needed = vec![false; found.len()];
        found.outputs.iter().for_each(|&at| is_needed[at as usize] = true);
        for at in found.positions().rev() {
            if is_needed[at as usize] && is_own[at as usize] {
                found.args(at).iter().for_each(|&arg| is_needed[arg as usize] = true);
            }
        }
        let (mut listing, mut moved) = (Listing::default(), vec![0 as Position; found.len()]);
        for at in found.positions().filter(|&at| is_needed[at as usize]) {
            let (op, args) = match is_own[at as usize] {
                true => (op(&found[at].op), found.args(at)),
                false => (Op::Input(self.number(nodes[at as usize])), &[][..]),
            };
            let (step, args) = (&found[at], args.iter().map(|&arg| moved[arg as usize]));
            moved[at as usize] = listing.push(op, step.dtype, step.role, step.shape.clone(), args);
        }
        listing.outputs = found.outputs.iter().map(|&at| moved[at as usize]).collect();
        listing
    }

    pub fn finish(mut self, g: &mut Graph, listing: Listing) -> Closure {
        let ports = self.nodes.iter().map(|&node| form_of(g, node)).collect();
        let captures = self.nodes.split_off(self.arguments);
        captures.iter().for_each(|&capture| g.touch(capture));
        Closure { program: Program { listing: Arc::new(listing), ports }, captures }
    }
}
