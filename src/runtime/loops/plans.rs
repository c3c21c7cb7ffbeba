//! The plans of a loop's body, each for only the results and the state that a task needs.

use std::fmt::Write;
use std::sync::Arc;

use crate::ad::port_steps;
use crate::error::Result;
use crate::graph::Op;
use crate::graph::dependence::Link;
use crate::graph::listing::Position;
use crate::kernel::{Plan, Task, Work};
use crate::program::derivatives::Reverse;
use crate::program::loops::{Callee, Loop, Trips};
use crate::program::{Program, bytes_of};
use crate::runtime::context::State;
use crate::runtime::execute::Executable;

/// What a kept buffer takes beyond its elements.
const BYTES_PER_BUFFER: u64 = 512;

/// The plans of a task that is a call.
pub struct CompiledCall {
    /// The numbers of the results that the task writes.
    pub(super) asked: Vec<usize>,
    pub(super) trip: Trip,
    pub(super) role: Role,
}

pub(super) enum Role {
    /// If a later task reverses the loop: that step, and what to keep for it.
    Loop(Option<(Position, Needs)>),
    Reverse(Box<ReversePlans>),
}

pub(super) struct ReversePlans {
    pub needs: Needs,
    /// A trip of the loop, to compute again what was not kept.
    pub forward: Trip,
    /// Adds a block of rows to the sums.
    pub block: Option<Block>,
}

pub(super) struct Block {
    pub add: Executable,
    /// The state that it gives, and the ports of the stacks that it reads.
    pub sums: Vec<usize>,
    pub stacks: Vec<usize>,
}

/// What a reverse needs from each trip of its loop.
pub(super) struct Needs {
    /// The numbers of the state, in order.
    pub state: Vec<usize>,
    /// The ports of the reverse's body that take residuals, and the steps of the loop's that give them.
    pub ports: Vec<usize>,
    residuals: Vec<Position>,
    pub bytes: u64,
    /// About what the reverse takes beside its checkpoints.
    pub working_bytes: u64,
}

pub(super) struct Trip {
    /// The numbers of the body's first outputs, in order. They include all the state that it reads.
    pub results: Vec<usize>,
    pub body: Executable,
    pub condition: Option<Executable>,
}

pub(super) fn callee(plan: &Plan, at: Position) -> &Callee {
    let Op::Call(call) = &plan.listing[at].op else { unreachable!("the task is a call") };
    Callee::of(call)
}

fn asked(plan: &Plan, task: &Task) -> Vec<usize> {
    let number = |&at: &Position| match plan.listing[at].op {
        Op::Output(index) => index as usize,
        _ => unreachable!("a call writes its members"),
    };
    task.writes.iter().map(number).collect()
}

/// The numbers of `results`, and of all the state that they, the steps `more` or the condition need.
fn with_state(own: &Loop, mut results: Vec<usize>, more: &[Position]) -> Vec<usize> {
    let listing = &own.body.listing;
    let (mut is_needed, mut pending) =
        (vec![false; listing.len()], own.body.steps_of(results.iter().copied()));
    pending.extend(more.iter().chain(&listing.outputs[own.result_count()..]));
    while let Some(at) = pending.pop() {
        match listing[at].op {
            _ if std::mem::replace(&mut is_needed[at as usize], true) => {}
            Op::Input(port) if (port as usize) < own.state => {
                results.push(port as usize);
                pending.push(listing.outputs[port as usize]);
            }
            ref op => pending.extend(op.value_operands(listing.args(at))),
        }
    }
    results.sort_unstable();
    results.dedup();
    results
}

fn ports_read(program: &Program, steps: &[Position]) -> Vec<usize> {
    port_steps(&program.between(&[], steps, Link::Value).listing).map(|(_, port)| port).collect()
}

fn executable(state: &State, program: &Program, steps: &[Position]) -> Result<Executable> {
    let listing = program.between(&[], steps, Link::Value).listing;
    Executable::new(state, Arc::into_inner(listing).expect("the listing is new"))
}

impl Trip {
    /// Its plan gives the steps `more` after the results.
    fn new(state: &State, own: &Loop, results: Vec<usize>, more: &[Position]) -> Result<Self> {
        let (body, results) = (&own.body, with_state(own, results, more));
        let steps = [&body.steps_of(results.iter().copied()), more].concat();
        let condition = (own.trips == Trips::While)
            .then(|| executable(state, body, &body.steps_of([own.state])));
        Ok(Self {
            body: executable(state, body, &steps)?,
            condition: condition.transpose()?,
            results,
        })
    }
}

/// For the results `asked` of a reverse: the ports of the stacks that its blocks read, and the steps of
/// its body that give their rows.
fn block_rows(reverse: &Reverse, asked: &[usize]) -> (Vec<usize>, Vec<Position>) {
    let Some(blocks) = &reverse.blocks else { return Default::default() };
    let (state, first) = (reverse.backward.state, reverse.shared_ports().len());
    let sums = blocks.program.steps_of(asked.iter().copied().filter(|&number| number < state));
    let mut ports = ports_read(&blocks.program, &sums);
    ports.retain(|&port| port >= state);
    let rows = reverse.backward.body.steps_of(ports.iter().map(|port| first + port - state));
    (ports, rows)
}

impl Needs {
    fn of(reverse: &Reverse, asked: Vec<usize>) -> Self {
        let Reverse { of, backward, .. } = reverse;
        let (_, rows) = block_rows(reverse, &asked);
        let steps = backward.body.steps_of(with_state(backward, asked, &rows));
        let read = ports_read(&backward.body, &[steps, rows].concat());
        let first = backward.body.ports.len() - reverse.residuals.len();
        let ports: Vec<usize> = read.iter().copied().filter(|&port| port >= first).collect();
        let residuals: Vec<Position> =
            ports.iter().map(|port| reverse.residuals[port - first]).collect();
        let state = read.iter().filter_map(|port| port.checked_sub(reverse.primal_ports().start));
        let state = with_state(of, state.filter(|&port| port < of.state).collect(), &residuals);
        let forms = state
            .iter()
            .map(|&port| &of.body.ports[port])
            .chain(ports.iter().map(|&port| &backward.body.ports[port]));
        let bytes =
            BYTES_PER_BUFFER + forms.map(|form| bytes_of(form) + BYTES_PER_BUFFER).sum::<u64>();
        // A sum is there as it began, as it stands and as it is being written.
        let sums: u64 = backward.body.ports[..backward.state].iter().map(bytes_of).sum();
        let stacks =
            reverse.blocks.iter().flat_map(|blocks| &blocks.program.ports[backward.state..]);
        let working_bytes = 3 * sums + stacks.map(bytes_of).sum::<u64>();
        Self { state, ports, residuals, bytes, working_bytes }
    }
}

impl CompiledCall {
    pub fn new(state: &State, plan: &Plan, task: &Task) -> Result<Self> {
        let (at, results) = (task.steps[0], asked(plan, task));
        let own = match callee(plan, at) {
            Callee::Loop(own) => own,
            Callee::Reverse(reverse) => return Self::of_reverse(state, reverse, results),
        };
        let later = plan.tasks.iter().skip_while(|other| !std::ptr::eq(*other, task));
        let reversed_by = later.filter(|it| matches!(it.work, Work::Call)).find_map(|other| {
            let Callee::Reverse(reverse) = callee(plan, other.steps[0]) else { return None };
            let primals = plan.args(other.steps[0]).skip(reverse.primal_ports().start);
            let is_same =
                Arc::ptr_eq(&reverse.of, own) && plan.args(at).zip(primals).all(|(a, b)| a == b);
            is_same.then(|| (other.steps[0], Needs::of(reverse, asked(plan, other))))
        });
        let trip = match &reversed_by {
            Some((_, needs)) => {
                Trip::new(state, own, [&results[..], &needs.state].concat(), &needs.residuals)?
            }
            None => Trip::new(state, own, results.clone(), &[])?,
        };
        Ok(Self { asked: results, trip, role: Role::Loop(reversed_by) })
    }

    fn of_reverse(state: &State, reverse: &Reverse, asked: Vec<usize>) -> Result<Self> {
        let (needs, (stacks, rows)) =
            (Needs::of(reverse, asked.clone()), block_rows(reverse, &asked));
        let forward = Trip::new(state, &reverse.of, needs.state.clone(), &needs.residuals)?;
        let trip = Trip::new(state, &reverse.backward, asked.clone(), &rows)?;
        let mut block = None;
        if let Some(blocks) = reverse.blocks.as_ref().filter(|_| !stacks.is_empty()) {
            let sums: Vec<usize> =
                asked.iter().copied().filter(|&it| it < reverse.backward.state).collect();
            let add =
                executable(state, &blocks.program, &blocks.program.steps_of(sums.iter().copied()))?;
            block = Some(Block { add, sums, stacks });
        }
        Ok(Self {
            asked,
            trip,
            role: Role::Reverse(Box::new(ReversePlans { needs, forward, block })),
        })
    }

    /// Its plans, each with the time at which it runs.
    fn plans(&self) -> impl Iterator<Item = (&'static str, &Executable)> {
        let reverse = if let Role::Reverse(plans) = &self.role { Some(plans) } else { None };
        let condition =
            self.trip.condition.as_ref().or(reverse.and_then(|it| it.forward.condition.as_ref()));
        let plans = [
            ("the condition", condition),
            ("each trip that is computed again", reverse.map(|it| &it.forward.body)),
            ("each trip", Some(&self.trip.body)),
            ("each block of trips", reverse.and_then(|it| Some(&it.block.as_ref()?.add))),
        ];
        plans.into_iter().filter_map(|(when, plan)| Some((when, plan?)))
    }

    /// As [`Executable::size`], for all its plans.
    pub fn size(&self) -> usize {
        self.plans().map(|(_, plan)| plan.size()).sum()
    }
}

/// The plans of the loops that `plan` runs, as text to follow its own.
pub fn text_of_loops(state: &State, plan: &Plan) -> Result<String> {
    let mut text = String::new();
    for task in plan.tasks.iter().filter(|task| matches!(task.work, Work::Call)) {
        for (when, Executable { plan, .. }) in CompiledCall::new(state, plan, task)?.plans() {
            let own = plan.text(&|_| None)? + &text_of_loops(state, plan)?;
            let own = own.trim_end().replace('\n', "\n    ");
            writeln!(text, "for {when} of %{}: {own}", task.steps[0])
                .expect("a string takes any text");
        }
    }
    Ok(text)
}
