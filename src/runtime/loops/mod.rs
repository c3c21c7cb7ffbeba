//! Runs a loop over whole arrays, or its reverse, by launching its body's plan for each trip.
//!
//! The state is handed to each trip, so a scatter can update it in place. A counted loop only queues
//! its launches, and never waits for the device.

mod arrays;
mod plans;
mod schedule;
mod tape;

use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;

pub use plans::{CompiledCall, text_of_loops};

use self::arrays::{Carried, Results, Run, Stack, Value};
use self::plans::{Block, Needs, ReversePlans, Role, Trip, callee};
use self::tape::{Checkpoint, Tape};
use super::context::State;
use super::execute::{Executable, Execution};
use super::values::Values;
use crate::buffer::PendingFault;
use crate::dtype::Scalar;
use crate::error::{Result, ensure};
use crate::graph::listing::Position;
use crate::kernel::{Plan, Task};
use crate::program::derivatives::Reverse;
use crate::program::loops::Callee;
use crate::program::products::Blocks;

/// The tapes that loops have left for the reverses at these steps of the running plan.
pub type Tapes = HashMap<Position, Tape>;

pub struct Runner<'a> {
    pub state: &'a mut State,
    /// The bits of the varying literals, in the bodies too.
    pub scalars: &'a [Scalar],
    pub cancel: &'a AtomicBool,
    pub tapes: &'a mut Tapes,
}

/// A loop's results, and the faults that the number of its trips depends on.
type Outcome = (Results, Vec<PendingFault>);

impl Runner<'_> {
    /// Runs a task that is a call, on its operands, and gives the values that it writes.
    pub fn run(
        &mut self,
        (plan, task): (&Plan, &Task),
        CompiledCall { asked, trip, role }: &mut CompiledCall,
        operands: &[Value],
    ) -> Result<Vec<Value>> {
        let at = task.steps[0];
        let run = Run { of: callee(plan, at).trips(), operands };
        let (results, faults) = match (callee(plan, at), role) {
            (Callee::Reverse(reverse), Role::Reverse(plans)) => {
                let tape = self.tapes.remove(&at);
                self.reverse(reverse, run, trip, plans, tape)?
            }
            (_, Role::Loop(Some((reverse, needs)))) => {
                let mut tape = self.blank_tape(run, needs);
                let outcome = self.forward(run, trip, Some((&mut tape, needs)))?;
                self.tapes.insert(*reverse, tape);
                outcome
            }
            _ => self.forward(run, trip, None)?,
        };
        Ok(results.finish(asked, &faults))
    }

    fn blank_tape(&self, run: Run<'_>, needs: &Needs) -> Tape {
        let (held, in_use) =
            (self.tapes.values().map(Tape::bytes).sum(), self.state.device.memory().in_use);
        let room =
            self.state.memory_limit.map(|limit| limit.saturating_sub(in_use + needs.working_bytes));
        Tape::new(needs, schedule::slots(needs.bytes, run.of.length(), held, room))
    }

    fn forward(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        mut tape: Option<(&mut Tape, &Needs)>,
    ) -> Result<Outcome> {
        let mut results = Results::new(self.state, run, trip)?;
        let (mut count, mut next_kept, mut faults) = (0, 0, Vec::new());
        while self.goes_on(run, trip, (count, &results.carried), &mut faults)? {
            if let Some((tape, needs)) = tape.as_mut().filter(|_| count == next_kept) {
                tape.keep(needs, count, &results.carried);
                next_kept = match run.of.length() {
                    Some(length) => tape.next_before(length),
                    None => tape.next_evenly(),
                };
            }
            let residuals = self.advance(run, trip, &mut results, count)?;
            if let Some((tape, _)) = &mut tape {
                tape.keep_residuals(count, residuals);
            }
            count += 1;
        }
        if let Some((tape, _)) = tape {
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
        let Some(test) = &mut trip.condition else { return Ok(Some(count) < run.of.length()) };
        self.state.check_host_may_read(
            "the condition of an iterate or of a solver",
            "make a fixed number of trips with scan",
        )?;
        let (mut seen, mut byte) = (carried.clone(), [0]);
        let condition =
            self.launch(test, |state, port| run.port(state, &mut seen, 0, port))?.remove(0);
        self.state.device.read(&condition.buffer, &mut byte)?;
        *faults = PendingFault::merge(condition.pending_faults.iter());
        Ok(byte[0] != 0 && faults.is_empty())
    }

    /// Runs trip `count`, and gives its residuals.
    fn advance(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        results: &mut Results,
        count: usize,
    ) -> Result<Vec<Value>> {
        let row = run.row(count);
        let mut outputs = self.launch(&mut trip.body, |state, port| {
            run.port(state, &mut results.carried, row, port)
        })?;
        results.take(self.state, &trip.results, &mut outputs, row)?;
        Ok(outputs)
    }

    fn reverse(
        &mut self,
        reverse: &Reverse,
        own: Run<'_>,
        backward: &mut Trip,
        ReversePlans { needs, forward, block }: &mut ReversePlans,
        tape: Option<Tape>,
    ) -> Result<Outcome> {
        let primals = reverse.primal_ports();
        let primal = Run { of: &reverse.of, operands: &own.operands[primals.clone()] };
        let mut tape = tape.map_or_else(|| self.record(primal, forward, needs), Ok)?;
        let (mut results, mut stacks) = (Results::new(self.state, own, backward)?, Vec::new());
        for count in (0..tape.trips).rev() {
            let mut before = self.checkpoint(primal, forward, (&mut tape, needs), count)?;
            let row = primal.row(count);
            let mut rows = self.launch(&mut backward.body, |state, port| match port {
                _ if primals.contains(&port) => {
                    primal.port(state, &mut before.carried, row, port - primals.start)
                }
                _ if let Some(at) = needs.ports.iter().position(|&it| it == port) => {
                    Ok(before.residuals[at].clone())
                }
                _ => own.port(state, &mut results.carried, row, port),
            })?;
            results.take(self.state, &backward.results, &mut rows, row)?;
            if let (Some(block), Some(blocks)) = (block.as_mut(), &reverse.blocks) {
                self.add_rows((block, blocks), (&mut stacks, &rows), count, &mut results.carried)?;
            }
        }
        Ok((results, tape.faults))
    }

    /// The tape of a loop that has not left one. A counted loop need not run for that.
    fn record(&mut self, run: Run<'_>, trip: &mut Trip, needs: &Needs) -> Result<Tape> {
        let mut tape = self.blank_tape(run, needs);
        match run.of.length() {
            Some(length) => {
                tape.keep(needs, 0, &run.first_state());
                tape.trips = length;
            }
            None => _ = self.forward(run, trip, Some((&mut tape, needs)))?,
        }
        Ok(tape)
    }

    /// Takes the checkpoint of trip `count`, the last that is left to reverse, off the tape. It computes
    /// that again if need be, and keeps others on the way.
    fn checkpoint(
        &mut self,
        run: Run<'_>,
        trip: &mut Trip,
        (tape, needs): (&mut Tape, &Needs),
        count: usize,
    ) -> Result<Checkpoint> {
        loop {
            let last = tape.kept.last().expect("trip 0 is kept");
            if last.trip == count && last.residuals.len() == needs.ports.len() {
                return Ok(tape.kept.pop().expect("it is there"));
            }
            let (mut ahead, next) =
                (Results::from_state(last.carried.clone()), tape.next_before(count + 1));
            for number in last.trip..next {
                let residuals = self.advance(run, trip, &mut ahead, number)?;
                tape.keep_residuals(number, residuals);
            }
            if next <= count {
                tape.keep(needs, next, &ahead.carried);
            }
        }
    }

    /// Stacks the `rows` of trip `count`, and adds a block to the sums once it is whole.
    fn add_rows(
        &mut self,
        (block, Blocks { trips, program }): (&mut Block, &Blocks),
        (stacks, rows): (&mut Vec<Option<Stack>>, &[Value]),
        count: usize,
        sums: &mut Carried,
    ) -> Result<()> {
        let row = count % trips;
        for &port in &block.stacks[stacks.len()..] {
            let stack = Stack::new(self.state, &program.ports[port])?;
            if row + 1 < *trips {
                self.state.device.fill(&stack.buffer, Scalar::zero(stack.buffer.dtype))?;
            }
            stacks.push(Some(stack));
        }
        for (stack, value) in stacks.iter_mut().flatten().zip(rows) {
            stack.put(self.state, row, value)?;
        }
        if row == 0 {
            let added = self.launch(&mut block.add, |_, port| {
                let stack = block.stacks.iter().position(|&it| it == port);
                let value = stack
                    .map_or_else(|| sums[port].take(), |at| stacks[at].take().map(Stack::finish));
                Ok(value.expect("each port is read once"))
            })?;
            block.sums.iter().zip(added).for_each(|(&number, sum)| sums[number] = Some(sum));
            stacks.clear();
        }
        Ok(())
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
