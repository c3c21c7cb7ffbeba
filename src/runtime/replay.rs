//! Replays a frozen function: its plan and its kernels are made once, and launched at each call.
//!
//! A port that is a literal, such as a learning rate, may have other bits at each call. The host
//! folds all that follows from literals alone, as it does in a plain call, and the results reach
//! the kernels as parameters. In `x - (rate / 2) * g`, it folds `rate / 2`.

use std::sync::Arc;

use super::context::State;
use super::execute::{Executable, Execution};
use super::session::Session;
use super::values::Values;
use crate::buffer::Stored;
use crate::dtype::Scalar;
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{NodeId, Op, Source};
use crate::headroom;

/// For copies of a template's steps, folded or planned, in lists that grow by doubling.
const BYTES_PER_STEP: usize = 256;

/// How to compute a template's outputs, for one choice of the ports that are literals.
pub struct Launches {
    executable: Executable,
    /// The template's steps that were listed for the plan, in order.
    listed: Vec<Position>,
    /// What the host folds before each replay, from the literal ports.
    folded: Listing,
    /// Where each output of the template is found.
    outputs: Vec<Place>,
}

#[derive(Clone, Copy)]
enum Place {
    Port(u32),
    Folded(Position),
    /// The output of the plan with this index.
    Planned(usize),
}

pub enum Output {
    Port(u32),
    Literal(Scalar),
    Computed(Arc<Stored>),
}

impl Launches {
    /// The template calls no host function.
    pub fn new(state: &State, template: &Listing, is_literal: &[bool]) -> Result<Self> {
        headroom::check(template.len(), BYTES_PER_STEP)?;
        let mut folded = Listing::default();
        let mut folds: Vec<Option<Position>> = Vec::with_capacity(template.len());
        for at in template.positions() {
            let step = &template[at];
            let args: Option<Vec<Position>> = template.pick(at, &folds).into_iter().collect();
            let can_fold = match &step.op {
                &Op::Input(port) => is_literal[port as usize],
                op => matches!(op, Op::Literal(..)) || op.folds(),
            };
            folds.push(args.filter(|_| can_fold).map(|args| {
                folded.push(step.op.clone(), step.dtype, step.role, step.shape.clone(), args)
            }));
        }
        let outside_plan = |at: Position| match (&template[at].op, folds[at as usize]) {
            (&Op::Input(port), _) => Some(Place::Port(port)),
            (_, fold) => fold.map(Place::Folded),
        };
        let operands = |at: Position| match folds[at as usize] {
            Some(_) => &[],
            None => template[at].op.value_operands(template.args(at)),
        };

        let mut needed = vec![false; template.len()];
        let planned = || template.outputs.iter().copied().filter(|&at| outside_plan(at).is_none());
        planned().for_each(|at| needed[at as usize] = true);
        for at in template.positions().rev() {
            if needed[at as usize] {
                operands(at).iter().for_each(|&arg| needed[arg as usize] = true);
            }
        }
        let listed: Vec<Position> =
            template.positions().filter(|&at| needed[at as usize]).collect();
        let moved = |at: Position| listed.partition_point(|&other| other < at) as Position;
        let mut listing = Listing::default();
        for &at in &listed {
            let step = &template[at];
            let op = match folds[at as usize] {
                Some(fold) if !matches!(step.op, Op::Literal(..)) => {
                    Op::Literal(fold.into(), Source::Varying)
                }
                _ => step.op.clone(),
            };
            let args = operands(at).iter().map(|&arg| moved(arg));
            listing.push(op, step.dtype, step.role, step.shape.clone(), args);
        }
        listing.outputs = planned().map(moved).collect();

        let mut in_plan = (0..).map(Place::Planned);
        let place = |&at: &Position| outside_plan(at).or_else(|| in_plan.next());
        let outputs = template.outputs.iter().filter_map(place).collect();
        Ok(Self { executable: Executable::new(state, listing)?, listed, folded, outputs })
    }

    /// The ports whose elements it reads from memory.
    pub fn ports_read(&self) -> impl Iterator<Item = u32> {
        self.executable.plan.inputs().map(|(_, port)| port)
    }

    /// Runs on ports that have been computed. If the template has been recorded on them too,
    /// `instance` has its nodes, which take their values as in any evaluation.
    pub fn run(
        &mut self,
        session: &mut Session<'_>,
        ports: &[NodeId],
        instance: Option<&[NodeId]>,
    ) -> Result<Vec<Output>> {
        let Executable { plan, kernels } = &mut self.executable;
        plan.listing.check_room_for_pass()?;
        let mut scalars: Vec<Scalar> = Vec::with_capacity(self.folded.len());
        for at in self.folded.positions() {
            let step = &self.folded[at];
            scalars.push(match step.op {
                Op::Literal(bits, _) => Scalar { dtype: step.dtype, bits },
                Op::Input(port) => {
                    session.literal_value(ports[port as usize]).expect("the port is a literal")
                }
                ref op => op.fold(step.dtype, &self.folded.pick(at, &scalars)),
            });
        }
        let nodes: Vec<NodeId> = match instance {
            Some(nodes) => self.listed.iter().map(|&at| nodes[at as usize]).collect(),
            None => Vec::new(),
        };
        let mut values = Values::new(plan, &nodes);
        for (at, port) in plan.inputs() {
            let stored = session[ports[port as usize]].stored.clone();
            values.add_input(at, stored.expect("the port was computed"));
        }
        let cancel = &session.context.cancel;
        let state = session.state();
        state.device.hold_batch();
        let execution = Execution::new(state, values, &scalars, cancel);
        let values = execution.run(kernels)?;
        let output = |&place: &Place| match place {
            Place::Port(port) => Output::Port(port),
            Place::Folded(at) => Output::Literal(scalars[at as usize]),
            Place::Planned(index) => Output::Computed(values.output(index).clone()),
        };
        Ok(self.outputs.iter().map(output).collect())
    }
}
