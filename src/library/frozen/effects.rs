//! The side effects of a frozen function on objects from outside it, which each replay repeats.
//!
//! While the function is recorded, it works on a stand-in for each object that it changes. If it
//! steps an optimiser, the optimiser's state becomes extra arguments of the recording, and the
//! state after the step becomes extra outputs. A replay takes the first from the real optimiser,
//! and stores the second in it.

use crate::error::{Cause, Result};
use crate::graph::NodeId;
use crate::library::mesh::Mesh;
use crate::library::optimizer::{Optimizer, Progress, Reading};
use crate::library::texture::Texture;
use crate::runtime::context::Named;
use crate::runtime::{Handle, Session};

pub struct Effect {
    object: Handle,
    change: Change,
    /// The optimiser's settings that the host read during the recording, and may have branched on.
    readings: Vec<Reading>,
    /// How many of the function's arguments it supplies, and how many of its outputs it takes.
    pub arguments: usize,
    pub outputs: usize,
}

#[derive(Clone, Copy)]
enum Change {
    Parameters(Progress),
    Texels,
    Vertices,
}

impl Effect {
    /// The effect on `object`, read from its stand-in. Adds the object's state before the call to
    /// `arguments`, and after it to `outputs`.
    pub fn on(
        session: &mut Session<'_>,
        object: Handle,
        arguments: &mut Vec<NodeId>,
        outputs: &mut Vec<NodeId>,
    ) -> Result<Self> {
        let before = (arguments.len(), outputs.len());
        let mut readings = Vec::new();
        let change = match session.entry(object)?.kind() {
            Texture::KIND => {
                outputs.push(session.with_object(object, |_, own: &mut Texture| Ok(own.texels()))?);
                Change::Texels
            }
            Mesh::KIND => {
                outputs.extend(session.with_object(object, |_, own: &mut Mesh| Ok(own.fitted()))?);
                Change::Vertices
            }
            _ => session.with_object(object, |_, own: &mut Optimizer| {
                Ok(Change::Parameters(own.finish_trace(arguments, outputs, &mut readings)))
            })?,
        };
        let (arguments, outputs) = (arguments.len() - before.0, outputs.len() - before.1);
        Ok(Self { object, change, readings, arguments, outputs })
    }

    /// Whether a setting that the host read has changed since.
    pub fn is_outdated(&self, session: &mut Session<'_>) -> bool {
        let differs = |_: &mut Session<'_>, own: &mut Optimizer| {
            Ok(self.readings.iter().any(|reading| !own.agrees_with(reading)))
        };
        !self.readings.is_empty() && session.with_object(self.object, differs).unwrap_or(false)
    }

    pub fn is_on_optimizer(&self) -> bool {
        matches!(self.change, Change::Parameters(_))
    }

    /// Whether a fault must fail the call, since it would mark every later value of a parameter.
    pub fn needs_sound_results(&self) -> bool {
        matches!(self.change, Change::Parameters(done) if done.steps > 0 || done.takes_rows)
    }

    /// Adds the object's present state to `ports`. False if the object has been released, or no
    /// longer matches the recording.
    pub fn supply(&self, session: &mut Session<'_>, ports: &mut Vec<NodeId>) -> Result<bool> {
        let expected = ports.len() + self.arguments;
        let supplied = match self.change {
            Change::Parameters(Progress { steps, .. }) => session
                .with_object(self.object, |session, own: &mut Optimizer| {
                    own.supply(session, steps, ports)
                }),
            Change::Texels | Change::Vertices => session.entry(self.object).map(drop),
        };
        match supplied {
            Err(error) if error.cause == Cause::InvalidHandle => Ok(false),
            supplied => supplied.map(|()| ports.len() == expected),
        }
    }

    /// Stores a replay's `outputs` in the object, which `supplied` these arguments for it.
    pub fn apply(
        &self,
        session: &mut Session<'_>,
        supplied: &[NodeId],
        outputs: &[NodeId],
    ) -> Result<()> {
        match self.change {
            Change::Parameters(Progress { steps, .. }) => session
                .with_object(self.object, |session, own: &mut Optimizer| {
                    own.take_over(session, steps, supplied, outputs)
                }),
            Change::Texels => session.with_object(self.object, |session, own: &mut Texture| {
                own.set_texels(session, outputs[0])
            }),
            Change::Vertices => session.with_object(self.object, |session, own: &mut Mesh| {
                own.set_fitted(session, [outputs[0], outputs[1]]);
                Ok(())
            }),
        }
    }
}
