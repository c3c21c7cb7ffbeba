//! An optimiser inside a frozen function: its state and its settings are arguments of each replay.

use super::{Optimizer, Parameter, Setting, update};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::runtime::context::Object;

impl Parameter {
    /// Puts others in the place of its arrays, in the order of [`Parameter::arrays`].
    fn with_arrays(&self, arrays: &mut impl Iterator<Item = NodeId>) -> Self {
        let variable = arrays.next().expect("there is an array for each");
        Self { variable, state: self.state.with_arrays(arrays), ..*self }
    }
}

impl Optimizer {
    /// A copy that holds placeholders, for a frozen function to step while it is recorded.
    pub fn stand_in(&self, g: &mut Graph) -> Result<Self> {
        let placeholders = self.arrays().into_iter().map(|array| g.placeholder(array));
        let placeholders = placeholders.collect::<Result<Vec<_>>>()?;
        placeholders.iter().for_each(|&placeholder| g.hold(placeholder));
        let mut arrays = placeholders.iter().copied();
        let parameters = self.parameters.iter().map(|own| own.with_arrays(&mut arrays)).collect();
        // The switches decide what is recorded, as a setting that the host has read may.
        let switches = |(index, own): (usize, &Parameter)| {
            Setting::SWITCHES.map(|setting| Reading {
                index,
                setting,
                value: own.settings[setting],
            })
        };
        let readings = self.parameters.iter().enumerate().flat_map(switches).collect();
        let trace = Some(TraceState { placeholders, progress: Progress::default(), readings });
        Ok(Self { method: self.method, steps: self.steps, parameters, packs: Vec::new(), trace })
    }

    /// Of a stand-in: adds its placeholders, its last state and its readings, and says what it did.
    pub fn finish_trace(
        &self,
        arguments: &mut Vec<NodeId>,
        outputs: &mut Vec<NodeId>,
        readings: &mut Vec<Reading>,
    ) -> Progress {
        let trace = self.trace.as_ref().expect("it is a stand-in");
        arguments.extend(&trace.placeholders);
        outputs.extend(self.arrays());
        readings.extend(&trace.readings);
        trace.progress
    }

    pub fn agrees_with(&self, &Reading { index, setting, value }: &Reading) -> bool {
        self.parameters[index].settings[setting].to_bits() == value.to_bits()
    }

    /// Adds what the placeholders of a stand-in that took `steps` stand for now.
    pub fn supply(&self, g: &mut Graph, steps: u64, ports: &mut Vec<NodeId>) -> Result<()> {
        ports.extend(self.parameters.iter().flat_map(Parameter::arrays));
        let mut biases: Vec<[f64; 2]> =
            self.parameters.iter().map(|own| own.state.biases).collect();
        for _ in 0..steps {
            for (own, biases) in self.parameters.iter().zip(&mut biases) {
                *biases = update::next_biases(self.method, &own.settings, *biases);
                for factor in update::factors(self.method, &own.settings, *biases) {
                    ports.push(g.varying_number(own.state.value, factor)?);
                }
            }
        }
        Ok(())
    }

    /// Takes the state that a replay of `steps` has computed from what was `supplied`.
    pub fn take_over(
        &mut self,
        g: &mut Graph,
        steps: u64,
        supplied: &[NodeId],
        state: &[NodeId],
    ) -> Result<()> {
        let own = self.parameters.iter().flat_map(Parameter::arrays);
        ensure!(
            own.eq(supplied.iter().copied().take(state.len())),
            State,
            "the optimiser was changed during the call; use it from one thread at a time"
        );
        self.packs.clear();
        let mut arrays = state.iter().copied();
        for own in &mut self.parameters {
            let mut new = own.with_arrays(&mut arrays);
            for _ in 0..steps {
                new.state.biases =
                    update::next_biases(self.method, &own.settings, new.state.biases);
            }
            own.replace(g, new);
        }
        self.steps = self.steps.saturating_add(steps);
        Ok(())
    }
}

pub struct TraceState {
    /// For the state, and then for each step's factors.
    pub placeholders: Vec<NodeId>,
    pub progress: Progress,
    pub readings: Vec<Reading>,
}

/// What a frozen function does to an optimiser.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub steps: u64,
    pub takes_rows: bool,
}

/// A setting of one parameter, as the host was told it.
#[derive(Clone, Copy)]
pub struct Reading {
    pub index: usize,
    pub setting: Setting,
    pub value: f64,
}
