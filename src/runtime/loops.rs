//! Runs a loop over whole arrays, or its reverse, by launching its body's plan for each trip.
//!
//! The state is handed to each trip, so a scatter can update it in place. A counted loop only queues its
//! launches, and never waits for the device.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;

use super::checkpoints::{slots, spacing};
use super::context::State;
use super::execute::{Executable, Execution};
use super::values::Values;
use crate::ad::port_steps;
use crate::buffer::{Buffer, PendingFault, Stored};
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::graph::Op;
use crate::graph::listing::Position;
use crate::kernel::{Plan, Task, Work};
use crate::program::Form;
use crate::program::derivatives::Reverse;
use crate::program::loops::{Callee, Loop, Trips};

/// What a kept buffer takes beyond its elements.
const BYTES_PER_BUFFER: u64 = 512;

type Value = Arc<Stored>;
/// An entry for each array of a loop's state; `None` for one that nothing needs.
type Carried = Vec<Option<Value>>;

/// The checkpoints of a run of a loop.
pub struct Tape {
    /// The state before each of some trips, in order. The first is trip 0.
    kept: Vec<(usize, Carried)>,
    /// Which arrays of the state it keeps, and their bytes.
    needed: Vec<bool>,
    bytes: u64,
    slots: usize,
    trips: usize,
    /// The faults that the number of trips depends on.
    faults: Vec<PendingFault>,
}

/// The tapes that loops have left for the reverses at these steps of the running plan.
pub type Tapes = HashMap<Position, Tape>;

/// The plans of a task that is a call.
pub struct CompiledCall {
    /// For the results that the task writes.
    own: Trip,
    /// For a reverse: a trip of its loop, to compute states again.
    forward: Option<Trip>,
    /// For a loop: a later reverse of it in the same plan, and the state that that needs.
    reversed_by: Option<(Position, Vec<bool>)>,
}

/// How to compute some results of a loop's body, with all the state that those need.
struct Trip {
    results: Vec<usize>,
    body: Executable,
    condition: Option<Executable>,
}

pub struct Runner<'a> {
    pub state: &'a mut State,
    /// The bits of the varying literals, in the bodies too.
    pub scalars: &'a [Scalar],
    pub cancel: &'a AtomicBool,
    pub tapes: &'a mut Tapes,
}

fn callee(plan: &Plan, at: Position) -> &Callee {
    let Op::Call(call) = &plan.listing[at].op else { unreachable!("the task is a call") };
    Callee::of(call)
}

/// The numbers of the results that the task writes.
fn asked(plan: &Plan, task: &Task) -> Vec<usize> {
    let number = |&at: &Position| match plan.listing[at].op {
        Op::Output(index) => index as usize,
        _ => unreachable!("a call writes its members"),
    };
    task.writes.iter().map(number).collect()
}

/// The numbers of `results`, and of all the state that they or the loop's condition need.
fn with_state(own: &Loop, results: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let listing = &own.body.listing;
    let (mut is_needed, mut numbers) = (vec![false; listing.len()], Vec::from_iter(results));
    let mut pending: Vec<Position> = numbers.iter().map(|&it| listing.outputs[it]).collect();
    pending.extend(&listing.outputs[own.result_count()..]);
    while let Some(at) = pending.pop() {
        match listing[at].op {
            _ if std::mem::replace(&mut is_needed[at as usize], true) => {}
            Op::Input(port) if (port as usize) < own.state => {
                numbers.push(port as usize);
                pending.push(listing.outputs[port as usize]);
            }
            ref op => pending.extend(op.value_operands(listing.args(at))),
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// The state of its loop that a reverse needs for `results`.
fn state_for(reverse: &Reverse, results: Vec<usize>) -> Vec<usize> {
    let part = reverse.backward.body.part(with_state(&reverse.backward, results), true);
    let first = reverse.primal_ports().start;
    let read = port_steps(&part.listing).filter_map(|(_, port)| port.checked_sub(first));
    with_state(&reverse.of, read.filter(|&port| port < reverse.of.state))
}

fn flags(numbers: &[usize], len: usize) -> Vec<bool> {
    (0..len).map(|number| numbers.binary_search(&number).is_ok()).collect()
}

impl Trip {
    fn new(state: &State, own: &Loop, results: impl IntoIterator<Item = usize>) -> Result<Self> {
        let results = with_state(own, results);
        let condition = (own.trips == Trips::While).then(|| plan_part(state, own, &[own.state]));
        Ok(Self {
            body: plan_part(state, own, &results)?,
            condition: condition.transpose()?,
            results,
        })
    }
}

/// The plan for some results of a body.
fn plan_part(state: &State, own: &Loop, results: &[usize]) -> Result<Executable> {
    let part = own.body.part(results.iter().copied(), true);
    Executable::new(state, Arc::into_inner(part.listing).expect("the part is new"))
}

impl CompiledCall {
    /// As [`Executable::size`], for all its plans.
    pub fn size(&self) -> usize {
        let trips = [&self.own].into_iter().chain(&self.forward);
        let plans = trips.flat_map(|trip| [&trip.body].into_iter().chain(&trip.condition));
        plans.map(Executable::size).sum()
    }

    pub fn new(state: &State, plan: &Plan, task: &Task) -> Result<Self> {
        let (at, results) = (task.steps[0], asked(plan, task));
        let own = match callee(plan, at) {
            Callee::Loop(own) => own,
            Callee::Reverse(reverse) => {
                let forward = Trip::new(state, &reverse.of, state_for(reverse, results.clone()))?;
                let own = Trip::new(state, &reverse.backward, results)?;
                return Ok(Self { own, forward: Some(forward), reversed_by: None });
            }
        };
        let later = plan.tasks.iter().skip_while(|other| !std::ptr::eq(*other, task));
        let reversed_by = later.filter(|it| matches!(it.work, Work::Call)).find_map(|other| {
            let Callee::Reverse(reverse) = callee(plan, other.steps[0]) else { return None };
            let primals = plan.args(other.steps[0]).skip(reverse.primal_ports().start);
            let is_same =
                Arc::ptr_eq(&reverse.of, own) && plan.args(at).zip(primals).all(|(a, b)| a == b);
            is_same.then(|| (other.steps[0], state_for(reverse, asked(plan, other))))
        });
        let taped = reversed_by.iter().flat_map(|it| it.1.iter().copied());
        let trip = Trip::new(state, own, results.into_iter().chain(taped))?;
        let reversed_by = reversed_by.map(|(at, needed)| (at, flags(&needed, own.state)));
        Ok(Self { own: trip, forward: None, reversed_by })
    }
}

/// A run of a loop on its operands.
#[derive(Clone, Copy)]
struct Run<'a> {
    of: &'a Loop,
    operands: &'a [Value],
}

impl Run<'_> {
    fn row(self, trip: usize) -> usize {
        match self.of.trips {
            Trips::Counted { length, reverse: true } => length - 1 - trip,
            _ => trip,
        }
    }

    fn length(self) -> Option<usize> {
        if let Trips::Counted { length, .. } = self.of.trips { Some(length) } else { None }
    }

    fn first_state(self) -> Carried {
        self.operands[..self.of.state].iter().cloned().map(Some).collect()
    }

    /// What a trip sees at `port`, where its row is `row`. It takes that array out of the state.
    fn port(
        self,
        state: &mut State,
        carried: &mut Carried,
        row: usize,
        port: usize,
    ) -> Result<Value> {
        if port < self.of.state {
            return Ok(carried[port].take().expect("the state that is read was kept"));
        }
        let whole = &self.operands[port];
        if port >= self.of.state + self.of.scanned {
            return Ok(whole.clone());
        }
        let (dtype, shape) = &self.of.body.ports[port];
        let buffer = state.device.allocate(*dtype, shape.len())?;
        state.device.copy_part((&whole.buffer, row * buffer.len), (&buffer, 0), buffer.len)?;
        let pending_faults = PendingFault::merge(whole.pending_faults.iter());
        Ok(Arc::new(Stored { buffer: Arc::new(buffer), pending_faults }))
    }
}

/// A result that gets a row from each trip.
struct Stack {
    buffer: Buffer,
    faults: Vec<PendingFault>,
}

/// The results of a loop so far.
struct Results {
    carried: Carried,
    stacks: Vec<Option<Stack>>,
}

impl Results {
    fn new(state: &mut State, run: Run<'_>, trip: &Trip) -> Result<Self> {
        let stack = |(number, (dtype, shape)): (usize, Form)| {
            let is_asked = trip.results.binary_search(&number).is_ok();
            let stack = |buffer| Stack { buffer, faults: Vec::new() };
            is_asked.then(|| state.device.allocate(dtype, shape.len()).map(stack)).transpose()
        };
        let stacked = run.of.results()?.into_iter().enumerate().skip(run.of.state);
        Ok(Self { carried: run.first_state(), stacks: stacked.map(stack).collect::<Result<_>>()? })
    }

    /// Takes a trip's outputs, which are the results with these `numbers`.
    fn take(
        &mut self,
        state: &mut State,
        numbers: &[usize],
        outputs: Vec<Value>,
        row: usize,
    ) -> Result<()> {
        for (&number, value) in numbers.iter().zip(outputs) {
            let Some(stacked) = number.checked_sub(self.carried.len()) else {
                self.carried[number] = Some(value);
                continue;
            };
            let Stack { buffer, faults } = self.stacks[stacked].as_mut().expect("it was asked for");
            let len = value.buffer.len;
            state.device.copy_part((&value.buffer, 0), (buffer, row * len), len)?;
            if !value.pending_faults.is_empty() {
                *faults = PendingFault::merge(faults.iter().chain(&value.pending_faults));
            }
        }
        Ok(())
    }

    /// The results with these numbers, which depend on `faults` too.
    fn finish(mut self, numbers: &[usize], faults: &[PendingFault]) -> Vec<Value> {
        let result = |&number: &usize| {
            let (buffer, own) = match number.checked_sub(self.carried.len()) {
                Some(stacked) => {
                    let stack = self.stacks[stacked].take().expect("it was asked for");
                    (Arc::new(stack.buffer), stack.faults)
                }
                None => {
                    let last = self.carried[number].take().expect("it was asked for");
                    (last.buffer.clone(), last.pending_faults.clone())
                }
            };
            Arc::new(Stored {
                buffer,
                pending_faults: PendingFault::merge(own.iter().chain(faults)),
            })
        };
        numbers.iter().map(result).collect()
    }
}

impl Tape {
    fn keep(&mut self, trip: usize, carried: &Carried) {
        let kept = carried.iter().zip(&self.needed).map(|(it, &flag)| it.clone().filter(|_| flag));
        self.kept.push((trip, kept.collect()));
    }

    fn spare(&self) -> usize {
        self.slots.saturating_sub(self.kept.len())
    }

    /// Keeps the state before `trip` in the first run of the loop, and gives the next trip to keep.
    fn keep_first(&mut self, trip: usize, carried: &Carried, length: Option<usize>) -> usize {
        self.keep(trip, carried);
        match length {
            Some(length) if length > trip + 1 => trip + spacing(length - trip, self.spare()),
            Some(length) => length,
            None => {
                // The end is unknown, so they are kept evenly, in half of the slots.
                if self.kept.len() > (self.slots / 2).max(2) {
                    let mut number = 0..;
                    self.kept.retain(|_| number.next().is_some_and(|number| number % 2 == 0));
                }
                let stride = self.kept.get(1).map_or(1, |second| second.0);
                self.kept.len() * stride
            }
        }
    }
}

impl Runner<'_> {
    /// Runs a task that is a call, on its operands, and gives the values that it writes.
    pub fn run(
        &mut self,
        (plan, task): (&Plan, &Task),
        compiled: &mut CompiledCall,
        operands: &[Value],
    ) -> Result<Vec<Value>> {
        let (at, CompiledCall { own, forward, reversed_by }) = (task.steps[0], compiled);
        let (results, faults) = match (callee(plan, at), forward) {
            (Callee::Reverse(reverse), Some(forward)) => {
                let primal = Run { of: &reverse.of, operands: &operands[reverse.primal_ports()] };
                let tape = match self.tapes.remove(&at) {
                    Some(tape) => tape,
                    None => self.record(primal, forward)?,
                };
                self.reverse(reverse, operands, [own, forward], tape)?
            }
            (callee, _) => {
                let run = Run { of: callee.trips(), operands };
                let mut tape = reversed_by.as_ref().map(|it| self.blank_tape(run, it.1.clone()));
                let done = self.forward(run, own, tape.as_mut())?;
                self.tapes.extend(reversed_by.as_ref().map(|it| it.0).zip(tape));
                done
            }
        };
        Ok(results.finish(&asked(plan, task), &faults))
    }

    fn blank_tape(&self, run: Run<'_>, needed: Vec<bool>) -> Tape {
        let kept = run.operands.iter().zip(&needed).filter(|it| *it.1);
        let bytes = kept
            .map(|it| it.0.bytes() as u64 + BYTES_PER_BUFFER)
            .sum::<u64>()
            .max(BYTES_PER_BUFFER);
        let held = self.tapes.values().map(|tape| tape.kept.len() as u64 * tape.bytes).sum();
        let room =
            self.state.memory_limit.map(|it| it.saturating_sub(self.state.device.memory().in_use));
        let slots = slots(bytes, run.length(), held, room);
        Tape { kept: Vec::new(), needed, bytes, slots, trips: 0, faults: Vec::new() }
    }

    /// The tape of a loop that has not left one. A counted loop need not run for that.
    fn record(&mut self, run: Run<'_>, trip: &mut Trip) -> Result<Tape> {
        let mut tape = self.blank_tape(run, flags(&trip.results, run.of.state));
        match run.length() {
            Some(length) => {
                tape.keep(0, &run.first_state());
                tape.trips = length;
            }
            None => _ = self.forward(run, trip, Some(&mut tape))?,
        }
        Ok(tape)
    }

    fn forward(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        mut tape: Option<&mut Tape>,
    ) -> Result<(Results, Vec<PendingFault>)> {
        let mut results = Results::new(self.state, run, trip)?;
        let (mut count, mut next_kept, mut faults) = (0, 0, Vec::new());
        while self.goes_on(run, trip, (count, &results.carried), &mut faults)? {
            if let Some(tape) = tape.as_mut().filter(|_| count == next_kept) {
                next_kept = tape.keep_first(count, &results.carried, run.length());
            }
            self.advance(run, trip, &mut results, count)?;
            count += 1;
        }
        if let Some(tape) = tape {
            (tape.trips, tape.faults) = (count, faults.clone());
        }
        Ok((results, faults))
    }

    /// Whether trip `count` runs. A condition with a fault ends the loop, and leaves that in `faults`.
    fn goes_on(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        (count, carried): (usize, &Carried),
        faults: &mut Vec<PendingFault>,
    ) -> Result<bool> {
        let Some(test) = &mut trip.condition else { return Ok(Some(count) < run.length()) };
        let (mut seen, mut byte) = (carried.clone(), [0]);
        let condition =
            self.launch(test, |state, port| run.port(state, &mut seen, 0, port))?.remove(0);
        self.state.device.read(&condition.buffer, &mut byte)?;
        *faults = PendingFault::merge(condition.pending_faults.iter());
        Ok(byte[0] != 0 && faults.is_empty())
    }

    fn advance(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        results: &mut Results,
        count: usize,
    ) -> Result<()> {
        let row = run.row(count);
        let outputs = self.launch(&mut trip.body, |state, port| {
            run.port(state, &mut results.carried, row, port)
        })?;
        results.take(self.state, &trip.results, outputs, row)
    }

    fn reverse(
        &mut self,
        reverse: &Reverse,
        operands: &[Value],
        [backward, forward]: [&mut Trip; 2],
        mut tape: Tape,
    ) -> Result<(Results, Vec<PendingFault>)> {
        let (own, primals) = (Run { of: &reverse.backward, operands }, reverse.primal_ports());
        let primal = Run { of: &reverse.of, operands: &operands[primals.clone()] };
        let mut results = Results::new(self.state, own, backward)?;
        for count in (0..tape.trips).rev() {
            while let Some((from, kept)) = tape.kept.last().filter(|kept| kept.0 < count) {
                let to = from + spacing(count + 1 - from, tape.spare());
                let mut ahead = Results { carried: kept.clone(), stacks: Vec::new() };
                (*from..to)
                    .try_for_each(|count| self.advance(primal, forward, &mut ahead, count))?;
                tape.kept.push((to, ahead.carried));
            }
            let ((_, mut before), row) =
                (tape.kept.pop().expect("trip 0 is kept"), primal.row(count));
            let outputs =
                self.launch(&mut backward.body, |state, port| match primals.contains(&port) {
                    true => primal.port(state, &mut before, row, port - primals.start),
                    false => own.port(state, &mut results.carried, row, port),
                })?;
            results.take(self.state, &backward.results, outputs, row)?;
        }
        Ok((results, tape.faults))
    }

    fn launch(
        &mut self,
        Executable { plan, kernels }: &mut Executable,
        mut port: impl FnMut(&mut State, usize) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        ensure!(!self.cancel.load(Ordering::Acquire), Cancelled, "the evaluation was cancelled");
        let mut values = Values::new(plan, &[]);
        for (at, number) in plan.inputs() {
            values.add_input(at, port(self.state, number as usize)?);
        }
        let values = Execution::new(self.state, values, self.scalars, self.cancel).run(kernels)?;
        Ok((0..plan.listing.outputs.len()).map(|index| values.output(index).clone()).collect())
    }
}
