//! The arrays of a running loop: what each trip takes, and what becomes of what it gives.

use std::sync::Arc;

use super::plans::Trip;
use crate::buffer::{Buffer, PendingFault, Stored};
use crate::error::Result;
use crate::program::Form;
use crate::program::loops::{Loop, Trips};
use crate::runtime::context::State;

pub type Value = Arc<Stored>;
/// An entry for each array of a loop's state; `None` for one that nothing needs.
pub type Carried = Vec<Option<Value>>;

/// A run of a loop on its operands.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub of: &'a Loop,
    pub operands: &'a [Value],
}

impl Run<'_> {
    pub fn row(self, trip: usize) -> usize {
        match self.of.trips {
            Trips::Counted { length, reverse: true } => length - 1 - trip,
            _ => trip,
        }
    }

    pub fn first_state(self) -> Carried {
        self.operands[..self.of.state].iter().cloned().map(Some).collect()
    }

    /// What a trip sees at `port`, where its row is `row`. It takes that array out of the state.
    pub fn port(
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

/// An array that gets a row from each trip.
pub struct Stack {
    pub buffer: Buffer,
    faults: Vec<PendingFault>,
}

impl Stack {
    pub fn new(state: &mut State, (dtype, shape): &Form) -> Result<Self> {
        Ok(Self { buffer: state.device.allocate(*dtype, shape.len())?, faults: Vec::new() })
    }

    pub fn put(&mut self, state: &mut State, row: usize, value: &Value) -> Result<()> {
        if !value.pending_faults.is_empty() {
            self.faults = PendingFault::merge(self.faults.iter().chain(&value.pending_faults));
        }
        let len = value.buffer.len;
        state.device.copy_part((&value.buffer, 0), (&self.buffer, row * len), len)
    }

    pub fn finish(self) -> Value {
        Arc::new(Stored { buffer: Arc::new(self.buffer), pending_faults: self.faults })
    }
}

/// The results of a loop so far.
pub struct Results {
    pub carried: Carried,
    stacks: Vec<Option<Stack>>,
}

impl Results {
    pub fn new(state: &mut State, run: Run<'_>, trip: &Trip) -> Result<Self> {
        let stack = |(number, form): (usize, &Form)| {
            trip.results.binary_search(&number).is_ok().then(|| Stack::new(state, form)).transpose()
        };
        let stacks = run
            .of
            .results()?
            .iter()
            .enumerate()
            .skip(run.of.state)
            .map(stack)
            .collect::<Result<_>>()?;
        Ok(Self { carried: run.first_state(), stacks })
    }

    /// For trips that stack nothing.
    pub fn from_state(carried: Carried) -> Self {
        Self { carried, stacks: Vec::new() }
    }

    /// Takes the first `outputs`, which are the results with these `numbers`, and leaves the others.
    pub fn take(
        &mut self,
        state: &mut State,
        numbers: &[usize],
        outputs: &mut Vec<Value>,
        row: usize,
    ) -> Result<()> {
        for (&number, value) in numbers.iter().zip(outputs.drain(..numbers.len())) {
            match number.checked_sub(self.carried.len()) {
                None => self.carried[number] = Some(value),
                Some(at) => {
                    self.stacks[at].as_mut().expect("it was asked for").put(state, row, &value)?
                }
            }
        }
        Ok(())
    }

    /// The results with these numbers, which depend on `faults` too.
    pub fn finish(mut self, numbers: &[usize], faults: &[PendingFault]) -> Vec<Value> {
        let result = |&number: &usize| {
            let value = match number.checked_sub(self.carried.len()) {
                None => self.carried[number].take(),
                Some(at) => self.stacks[at].take().map(Stack::finish),
            };
            let value = value.expect("it was asked for");
            let pending_faults = PendingFault::merge(value.pending_faults.iter().chain(faults));
            Arc::new(Stored { buffer: value.buffer.clone(), pending_faults })
        };
        numbers.iter().map(result).collect()
    }
}
