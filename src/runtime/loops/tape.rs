//! The checkpoints that a run of a loop keeps for its reverse.

use super::arrays::{Carried, Value};
use super::plans::Needs;
use super::schedule::spacing;
use crate::buffer::PendingFault;

pub struct Checkpoint {
    pub trip: usize,
    /// The state before that trip.
    pub carried: Carried,
    /// That trip's, if it has run since the state was kept.
    pub residuals: Vec<Value>,
}

pub struct Tape {
    /// In order, from trip 0 on.
    pub(super) kept: Vec<Checkpoint>,
    bytes: u64,
    slots: usize,
    pub(super) trips: usize,
    /// The faults that the number of trips depends on.
    pub(super) faults: Vec<PendingFault>,
}

impl Tape {
    pub(super) fn new(needs: &Needs, slots: usize) -> Self {
        Self { kept: Vec::new(), bytes: needs.bytes, slots, trips: 0, faults: Vec::new() }
    }

    pub(super) fn bytes(&self) -> u64 {
        self.kept.len() as u64 * self.bytes
    }

    pub(super) fn keep(&mut self, needs: &Needs, trip: usize, state: &Carried) {
        let mut carried = vec![None; state.len()];
        needs.state.iter().for_each(|&number| carried[number] = state[number].clone());
        self.kept.push(Checkpoint { trip, carried, residuals: Vec::new() });
    }

    /// Keeps the residuals of `trip` if its state is the last that was kept.
    pub(super) fn keep_residuals(&mut self, trip: usize, residuals: Vec<Value>) {
        if let Some(last) = self.kept.last_mut().filter(|last| last.trip == trip) {
            last.residuals = residuals;
        }
    }

    /// The trip whose state to keep next, on the way to trip `end`.
    pub(super) fn next_before(&self, end: usize) -> usize {
        match self.kept.last().map(|last| last.trip) {
            Some(last) if last + 1 < end => {
                last + spacing(end - last, self.slots.saturating_sub(self.kept.len()))
            }
            Some(_) => end,
            None => 0,
        }
    }

    /// The same where the end is unknown. The checkpoints then lie evenly, in half of the slots.
    pub(super) fn next_evenly(&mut self) -> usize {
        if self.kept.len() > (self.slots / 2).max(2) {
            let mut numbers = 0..;
            self.kept.retain(|_| numbers.next().is_some_and(|number| number % 2 == 0));
        }
        self.kept.len() * self.kept.get(1).map_or(1, |second| second.trip)
    }
}
