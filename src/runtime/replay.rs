//! Replays a frozen function: its plan and its kernels are made once, and launched at each call.
//!
//! A port that is a literal, such as a learning rate, may have other bits at each call. The host
//! folds all that follows from literals alone, as it does in a plain call, and the results reach
//! the kernels as parameters. In `x - (rate / 2) * g`, it folds `rate / 2`.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::context::State;
use super::execute::{Executable, Execution};
use super::reuse::{self, Reuse};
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
    pub(super) folding: Folding,
    /// Where each output of the template is found.
    outputs: Vec<Place>,
    reuse: Reuse,
}

/// What the host folds before each replay, from the literal ports.
pub struct Folding(Listing);

#[derive(Clone, Copy)]
enum Place {
    /// With its place among what is folded, if it is a literal.
    Port(u32, Option<Position>),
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
            (&Op::Input(port), fold) => Some(Place::Port(port, fold)),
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
        let (executable, folding) = (Executable::new(state, listing)?, Folding(folded));
        Ok(Self { executable, listed, folding, outputs, reuse: Reuse::default() })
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
        self.executable.plan.listing.check_room_for_pass()?;
        let scalars = self.folding.scalars(|port| session.literal_value(ports[port as usize]));
        let input = |port: u32| session[ports[port as usize]].stored.clone();
        let inputs = self.inputs(input);
        let cancel = &session.context.cancel;
        let state = session.state();
        if instance.is_none()
            && let Some(planned) =
                self.reuse.run(state, &mut self.executable, &inputs, &scalars, cancel)?
        {
            return Ok(self.outputs(&scalars, |index| planned[index].clone()).collect());
        }

        let nodes: Vec<NodeId> = match instance {
            Some(nodes) => self.listed.iter().map(|&at| nodes[at as usize]).collect(),
            None => Vec::new(),
        };
        let Executable { plan, kernels } = &mut self.executable;
        let mut values = Values::new(plan, &nodes);
        plan.inputs().zip(inputs).for_each(|((at, _), stored)| values.add_input(at, stored));
        state.device.hold_batch();
        let values = Execution::new(state, values, &scalars, cancel).run(kernels)?;
        let output = |place: &Place| place.output(&scalars, |index| values.output(index).clone());
        Ok(self.outputs.iter().map(output).collect())
    }

    /// Runs while the device captures, with an entry in `ports` for each that is in memory. Beside an
    /// output that the host folds, it gives the number of that scalar.
    pub(super) fn capture(
        &mut self,
        state: &mut State,
        ports: &[Option<Arc<Stored>>],
        scalars: &[Scalar],
        cancel: &AtomicBool,
    ) -> Result<Vec<(Output, Option<Position>)>> {
        let inputs = self.inputs(|port| ports[port as usize].clone());
        let (planned, _) = reuse::capture(state, &mut self.executable, &inputs, scalars, cancel)?;
        let folded = self.outputs.iter().map(|place| match *place {
            Place::Port(_, folded) => folded,
            Place::Folded(at) => Some(at),
            Place::Planned(_) => None,
        });
        Ok(self.outputs(scalars, |index| planned[index].clone()).zip(folded).collect())
    }

    fn inputs(&self, stored: impl Fn(u32) -> Option<Arc<Stored>>) -> Vec<Arc<Stored>> {
        self.ports_read().map(|port| stored(port).expect("the port was computed")).collect()
    }

    fn outputs(
        &self,
        scalars: &[Scalar],
        planned: impl Fn(usize) -> Arc<Stored>,
    ) -> impl Iterator<Item = Output> {
        self.outputs.iter().map(move |place| place.output(scalars, &planned))
    }
}

impl Place {
    fn output(self, scalars: &[Scalar], planned: impl Fn(usize) -> Arc<Stored>) -> Output {
        match self {
            Self::Port(port, _) => Output::Port(port),
            Self::Folded(at) => Output::Literal(scalars[at as usize]),
            Self::Planned(index) => Output::Computed(planned(index)),
        }
    }
}

impl Folding {
    /// The value of each step, from those of the ports that are literals.
    pub fn scalars(&self, literal: impl Fn(u32) -> Option<Scalar>) -> Vec<Scalar> {
        let mut scalars: Vec<Scalar> = Vec::with_capacity(self.0.len());
        for at in self.0.positions() {
            let step = &self.0[at];
            scalars.push(match step.op {
                Op::Literal(bits, _) => Scalar { dtype: step.dtype, bits },
                Op::Input(port) => literal(port).expect("the port is a literal"),
                ref op => op.fold(step.dtype, &self.0.pick(at, &scalars)),
            });
        }
        scalars
    }
}
