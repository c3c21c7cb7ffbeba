//! Which ports each output of a loop or switch depends on.
//!
//! If a loop's body is `(a, b) -> (a * c, b + 1)`, output `a` depends on ports `a` and `c` and not
//! on `b`. Dead-code removal uses that to drop unused state, and differentiation to skip zero
//! tangents.
//!
//! The relation is kept as a graph the size of the bodies, and searched on demand. As a table it
//! would have a million entries for a loop whose 1,000 values of state all reach one another.

use hashbrown::HashMap;

use super::Op;
use super::control::{Kind, Port};
use super::listing::{Listing, Position, Step};
use super::node::Role;

/// A nested control's graph is copied into its parent's. Above this many edges it is replaced by
/// direct edges from ports to outputs, so that deep nesting does not multiply it.
const MAX_PLAIN_EDGES: usize = 1 << 16;
/// Condensing searches the graph once for each output, so a control with more is not condensed.
const MAX_CONDENSED_OUTPUTS: usize = 64;

/// How one value depends on another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// The value is computed from the other.
    Value,
    /// A perturbation of the other may change it.
    Derivative,
}

/// A port, an output or a step. The ports come first, and then the outputs.
type Vertex = u32;

#[derive(Clone, Copy)]
struct Edge {
    from: Vertex,
    to: Vertex,
    /// Whether the edge holds for each kind of [`Link`].
    links: [bool; 2],
}

#[derive(Clone)]
pub struct Dependence {
    ports: u32,
    outputs: u32,
    vertices: u32,
    edges: Vec<Edge>,
}

impl Dependence {
    /// The bodies have been checked against `kind`.
    pub(super) fn new(kind: &Kind, ports: &[Port], bodies: &[Listing], outputs: usize) -> Self {
        let mut graph = Self::unconnected(ports.len() as u32, outputs as u32);
        let first_output = graph.ports;
        let output_vertices = first_output..first_output + graph.outputs;
        let mut inputs: Vec<Vertex> = (0..first_output).collect();
        if let Kind::Loop { carried } = kind {
            // A trip reads the state of any earlier trip, so each output closes a cycle.
            for (&port, output) in carried.iter().zip(output_vertices.clone()) {
                graph.connect(port, output, [true, ports[port as usize].dtype.is_float()]);
                inputs[port as usize] = output;
            }
        }
        for body in bodies {
            let vertices = graph.add_body(body, &inputs);
            for (&at, output) in body.outputs.iter().zip(output_vertices.clone()) {
                graph.connect(vertices[at as usize], output, [true, body[at].can_be_perturbed()]);
            }
            if let Some(&condition) = body.outputs.get(outputs) {
                graph.connect_to_outputs(vertices[condition as usize], [true, false]);
            }
        }
        match kind {
            Kind::Loop { .. } => {}
            Kind::Switch => graph.connect_to_outputs(0, [true, false]),
            Kind::Product(_) => {
                let any_port = graph.add_vertices(1);
                (0..first_output).for_each(|port| graph.connect(port, any_port, [true; 2]));
                graph.connect_to_outputs(any_port, [true; 2]);
            }
            Kind::Reverse { .. } => {
                // Values pass through the checkpoints' local arrays, which this graph cannot
                // follow, so every output is taken to depend on every float that is read.
                let any_read = graph.add_vertices(1);
                for (port, vertex) in ports.iter().zip(0..) {
                    let is_read = port.dtype.is_float() && port.role != Role::Target;
                    graph.connect(vertex, any_read, [false, is_read]);
                }
                graph.connect_to_outputs(any_read, [false, true]);
            }
        }
        let is_vast = graph.edges.len() > MAX_PLAIN_EDGES.max(2 * ports.len() * outputs);
        if is_vast && outputs <= MAX_CONDENSED_OUTPUTS { graph.condensed() } else { graph }
    }

    /// Of a loop over whole arrays, whose first `state` ports take the first outputs of the trip before.
    /// An output of the body after those `results` is the condition.
    pub fn of_loop(ports: &[Port], body: &Listing, state: usize, results: usize) -> Self {
        let kind = Kind::Loop { carried: (0..state as u32).collect() };
        Self::new(&kind, ports, std::slice::from_ref(body), results)
    }

    /// Each output depends on every port, and has derivatives for those that are `perturbed`.
    pub fn dense(perturbed: &[bool], outputs: usize) -> Self {
        let mut graph = Self::unconnected(perturbed.len() as u32, outputs as u32);
        let any = graph.add_vertices(1);
        (0..).zip(perturbed).for_each(|(port, &flag)| graph.connect(port, any, [true, flag]));
        graph.connect_to_outputs(any, [true, true]);
        graph
    }

    /// For each port: whether one of `outputs` depends on it.
    pub fn ports_for(&self, link: Link, outputs: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let starts = outputs.into_iter().map(|output| self.ports + output as u32);
        let mut reached = self.search(link, starts.collect(), |edge| (edge.to, edge.from));
        reached.truncate(self.ports as usize);
        reached
    }

    /// For each output: whether it depends on one of `ports`.
    pub fn outputs_from(&self, link: Link, ports: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let starts = ports.into_iter().map(|port| port as u32);
        let reached = self.search(link, starts.collect(), |edge| (edge.from, edge.to));
        reached[self.ports as usize..][..self.outputs as usize].to_vec()
    }

    /// The vertices that `pending` reach, where `ends` gives each edge's tail and head.
    fn search(
        &self,
        link: Link,
        mut pending: Vec<Vertex>,
        ends: impl Fn(&Edge) -> (Vertex, Vertex),
    ) -> Vec<bool> {
        // The edges that leave a vertex form a linked list, ended by `u32::MAX`.
        let mut first = vec![u32::MAX; self.vertices as usize];
        let mut next = vec![u32::MAX; self.edges.len()];
        for (index, edge) in self.edges.iter().enumerate().filter(|it| it.1.links[link as usize]) {
            next[index] = std::mem::replace(&mut first[ends(edge).0 as usize], index as u32);
        }
        let mut reached = vec![false; self.vertices as usize];
        while let Some(vertex) = pending.pop() {
            reached[vertex as usize] = true;
            let mut index = std::mem::replace(&mut first[vertex as usize], u32::MAX) as usize;
            while let Some(edge) = self.edges.get(index) {
                pending.push(ends(edge).1);
                index = next[index] as usize;
            }
        }
        reached
    }

    fn unconnected(ports: u32, outputs: u32) -> Self {
        Self { ports, outputs, vertices: ports + outputs, edges: Vec::new() }
    }

    fn add_vertices(&mut self, count: u32) -> Vertex {
        self.vertices += count;
        self.vertices - count
    }

    fn connect(&mut self, from: Vertex, to: Vertex, links: [bool; 2]) {
        self.edges.extend(links.contains(&true).then_some(Edge { from, to, links }));
    }

    fn connect_to_outputs(&mut self, from: Vertex, links: [bool; 2]) {
        (0..self.outputs).for_each(|output| self.connect(from, self.ports + output, links));
    }

    /// Adds a body's steps, and returns the vertex of each. A control's is that of its first
    /// output.
    fn add_body(&mut self, body: &Listing, inputs: &[Vertex]) -> Vec<Vertex> {
        let mut vertices: Vec<Vertex> = Vec::with_capacity(body.len());
        for at in body.positions() {
            let (step, args) = (&body[at], body.args(at));
            vertices.push(match (&step.op, step.op.dependence()) {
                (&Op::Input(port), _) => inputs[port as usize],
                (&Op::Output(index), _) => vertices[args[0] as usize] + index,
                (_, Some(inner)) => self.add_copy(inner, &body.pick(at, &vertices)),
                _ => {
                    let vertex = self.add_vertices(1);
                    for (index, &arg) in args.iter().enumerate() {
                        let value = step.follows(Link::Value, index);
                        let derivative =
                            step.follows(Link::Derivative, index) && body[arg].can_be_perturbed();
                        self.connect(vertices[arg as usize], vertex, [value, derivative]);
                    }
                    vertex
                }
            });
        }
        vertices
    }

    /// Adds `inner` with `args` for its ports, and gives the vertex of its first output.
    fn add_copy(&mut self, inner: &Self, args: &[Vertex]) -> Vertex {
        let first = self.add_vertices(inner.vertices - inner.ports);
        let moved = |vertex: Vertex| match vertex.checked_sub(inner.ports) {
            Some(own) => first + own,
            None => args[vertex as usize],
        };
        let copy = |edge: &Edge| Edge { from: moved(edge.from), to: moved(edge.to), ..*edge };
        self.edges.extend(inner.edges.iter().map(copy));
        first
    }

    fn condensed(&self) -> Self {
        let mut direct = Self::unconnected(self.ports, self.outputs);
        for output in 0..self.outputs {
            let [value, derivative] =
                [Link::Value, Link::Derivative].map(|link| self.ports_for(link, [output as usize]));
            for (port, (value, derivative)) in (0..).zip(value.into_iter().zip(derivative)) {
                direct.connect(port, self.ports + output, [value, derivative]);
            }
        }
        direct
    }
}

impl Step {
    fn can_be_perturbed(&self) -> bool {
        self.dtype.is_float() || self.op.is_tuple()
    }

    /// Whether the step depends on its operand at `index`.
    fn follows(&self, link: Link, index: usize) -> bool {
        match link {
            Link::Value => index == 0 || !matches!(self.op, Op::Ruled(_)),
            Link::Derivative => self.can_be_perturbed() && self.op.passes_derivative(index),
        }
    }
}

/// An output of a control depends on only some of its ports. So these searches go straight from an
/// output to those ports, and never mark the control's own step.
impl Listing {
    /// Marks `ends` and the steps that they depend on. The search stops at each `known` step, and
    /// leaves it unmarked.
    pub fn needed_for(
        &self,
        link: Link,
        ends: impl IntoIterator<Item = Position>,
        known: impl Fn(Position) -> bool,
    ) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        ends.into_iter().for_each(|at| needed[at as usize] = true);
        let mut members: HashMap<Position, Vec<usize>> = HashMap::new();
        for at in self.positions().rev() {
            let (step, args) = (&self[at], self.args(at));
            needed[at as usize] &= !known(at);
            match (&step.op, step.op.dependence()) {
                (_, Some(dependence)) => {
                    let Some(outputs) = members.remove(&at) else { continue };
                    let ports = dependence.ports_for(link, outputs);
                    args.iter().zip(ports).for_each(|(&arg, port)| needed[arg as usize] |= port);
                }
                _ if !needed[at as usize] => {}
                (&Op::Output(index), _) if self[args[0]].op.dependence().is_some() => {
                    members.entry(args[0]).or_default().push(index as usize);
                }
                _ => (args.iter().enumerate())
                    .for_each(|(index, &arg)| needed[arg as usize] |= step.follows(link, index)),
            }
        }
        needed
    }

    /// Marks `sources` and the steps that a perturbation of them reaches, within the set `among`.
    pub fn perturbed_by(&self, sources: &[Position], among: &[bool]) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        sources.iter().for_each(|&at| reached[at as usize] = among[at as usize]);
        let mut tuples: HashMap<Position, Vec<bool>> = HashMap::new();
        for at in self.positions().filter(|&at| among[at as usize]) {
            let (step, args) = (&self[at], self.args(at));
            let is_reached = match step.op {
                _ if step.op.dependence().is_some() => false,
                Op::Output(index) if let Some(dependence) = self[args[0]].op.dependence() => {
                    let ports = self.args(args[0]);
                    tuples.entry(args[0]).or_insert_with(|| {
                        let ports = (0..ports.len()).filter(|&port| reached[ports[port] as usize]);
                        dependence.outputs_from(Link::Derivative, ports)
                    })[index as usize]
                }
                _ => (args.iter().enumerate()).any(|(index, &arg)| {
                    reached[arg as usize] && step.follows(Link::Derivative, index)
                }),
            };
            reached[at as usize] |= is_reached;
        }
        reached
    }
}
