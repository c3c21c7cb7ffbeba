//! A function that was imported: a program, with the values of the arrays that it had captured.
//!
//! Calling it records its steps on the arguments, as the host's function would have. So it can be
//! differentiated, mapped and frozen like any other code.

use hashbrown::HashSet;

use super::record::{Closure, Ports};
use super::{Form, Program, unroll};
use crate::ad::Tracer;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId, Op};

pub struct StoredFunction {
    /// Its ports are the arguments, and then the constants.
    pub program: Program,
    pub constants: Vec<NodeId>,
    /// The arguments that it takes derivatives for.
    pub differentiated: Vec<u32>,
}

impl StoredFunction {
    pub fn arguments(&self) -> &[Form] {
        &self.program.ports[..self.program.ports.len() - self.constants.len()]
    }

    pub fn apply(&self, cx: &mut dyn Tracer, arguments: &[NodeId]) -> Result<Vec<NodeId>> {
        self.check_arguments(cx, arguments)?;
        let (start, variables) = (cx.now(), self.variables(cx, arguments)?);
        let results = match cx.in_body() {
            true => self.apply_in_body(cx, arguments)?,
            false => self.program.apply(cx, &[arguments, &self.constants].concat())?,
        };
        if !variables.is_empty() {
            cx.note_differentiated(&variables);
            cx.note_derivative(variables, &[], start);
        }
        results.into_iter().map(|result| cx.anonymous(result)).collect()
    }

    pub fn check_arguments(&self, g: &Graph, arguments: &[NodeId]) -> Result<()> {
        let (count, given) = (self.arguments().len(), arguments.len());
        ensure!(
            count == given,
            InvalidArgument,
            "the function was exported with {count} inputs, and is given {given}"
        );
        for (index, (&x, (dtype, shape))) in arguments.iter().zip(self.arguments()).enumerate() {
            ensure!(
                g[x].dtype == *dtype,
                Type,
                "input {index} is {}, and the function was exported for {dtype}; cast it",
                g[x].dtype
            );
            ensure!(
                g.in_body() || g[x].shape == *shape,
                Shape,
                "input {index} has shape {}, and the function was exported for shape {shape}; map \
                 the function with vmap, or export it for this shape",
                g[x].shape
            );
        }
        Ok(())
    }

    /// The variables among the arguments that it takes derivatives for. It was recorded on independent
    /// arguments, so a derivative would lack the part that passes through another.
    fn variables(&self, g: &mut Graph, arguments: &[NodeId]) -> Result<Vec<NodeId>> {
        let given = self.differentiated.iter().map(|&port| arguments[port as usize]);
        let (variables, others): (Vec<NodeId>, Vec<NodeId>) =
            given.partition(|&x| g[x].op == Op::Variable);
        for x in others {
            // A frozen function's replay might bring a variable here, and would skip this check.
            if g.is_traced(x) && g.is_frozen_argument(x) {
                g.leave_to_plain_call();
            }
        }
        let distinct: HashSet<NodeId> = variables.iter().copied().collect();
        let uses = arguments.iter().filter(|&x| distinct.contains(x)).count();
        ensure!(
            uses == distinct.len() && !g.follows_from(arguments, &variables),
            Derivative,
            "the function takes a derivative for one of its inputs, and another input depends on \
             that variable; compute the other inside the function, or detach it"
        );
        Ok(variables)
    }

    /// Records it as one lane's program, in the open body of a loop or a switch.
    fn apply_in_body(&self, cx: &mut dyn Tracer, arguments: &[NodeId]) -> Result<Vec<NodeId>> {
        let cure = "make the enclosing loop an iterate, under vmap if each element has its own";
        for (_, shape) in self.arguments().iter().cloned().chain(self.program.results()) {
            ensure!(
                shape.len() == 1,
                Shape,
                "the values of a while_loop, cond or switch are one lane's scalars, and the function \
                 takes or gives an array of shape {shape}; {cure}"
            );
        }
        arguments.iter().try_for_each(|&argument| cx.use_in_lanes(argument))?;
        let Closure { program, captures } = cx.outside_bodies(|g| self.for_lane(g, arguments))?;
        match unroll::in_body(cx, &program, [arguments, &captures])? {
            Some(results) => Ok(results),
            None => bail!(
                Unsupported,
                "the body of a while_loop, cond or switch is one lane's program, and the function \
                 computes arrays that are too large for that, or indexes one of them in a loop; {cure}"
            ),
        }
    }

    /// The steps that depend on an argument. It records the others, such as a reshape of a table, once
    /// for all lanes, and makes them the captures.
    fn for_lane(&self, g: &mut Graph, arguments: &[NodeId]) -> Result<Closure> {
        let listing = &*self.program.listing;
        listing.check_room_for_pass()?;
        let (mut nodes, mut varies) = (Vec::<NodeId>::new(), Vec::<bool>::new());
        for at in listing.positions() {
            let step = &listing[at];
            let shared = match step.op {
                Op::Input(port) => {
                    (port as usize).checked_sub(arguments.len()).map(|it| self.constants[it])
                }
                _ if listing.pick(at, &varies).contains(&true) => None,
                _ => Some(g.record_as(step, step.shape.clone(), &listing.pick(at, &nodes))?),
            };
            varies.push(shared.is_none());
            nodes.push(shared.unwrap_or_default());
        }
        let is_own =
            |at| varies[at as usize] || matches!(listing[at].op, Op::Literal(..) | Op::Iota);
        let is_own: Vec<bool> = listing.positions().map(is_own).collect();
        let mut ports = Ports::new(arguments);
        // A capture gets a port of its own, even if it is an argument too.
        ports.numbers.clear();
        let own = ports.close(listing, &nodes, &is_own, Op::clone);
        Ok(ports.finish(g, own))
    }
}
