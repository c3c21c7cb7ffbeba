//! A function as commands for the host's Vulkan command buffers.
//!
//! Its plan runs once on placeholders, while the device only notes the launches. Each input and
//! each result then has memory of the host's, but for scalars: those are folded on the host at each
//! recording, as at a frozen call, and reach the kernels as params.

use std::sync::Arc;

use ash::vk;
use hashbrown::HashSet;

use super::context::{Named, Object};
use super::evaluate::check_fault_bits;
use super::replay::{Folding, Launches, Output};
use super::session::Session;
use crate::backend::vulkan::{self, Argument, Picture, Port, Purpose};
use crate::buffer::{Buffer, Stored};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::dependence::Link;
use crate::graph::{NodeId, Op};
use crate::program::{Form, Program};

/// How an input or a result passes between the host and the function.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Buffer,
    /// As a number, at each recording.
    Scalar(DType),
    Image(Picture),
}

/// An input or a result, with the form in which the function itself sees it.
#[derive(Clone)]
pub struct Parameter {
    pub passing: Passing,
    pub form: Form,
}

/// What the host gives for a [`Parameter`].
pub enum Given {
    Memory(Argument),
    Scalar(Scalar),
}

pub struct Prepared {
    pub inputs: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
    commands: vulkan::Prepared,
    folding: Folding,
    /// The value of each port that is a literal.
    literals: Vec<Option<Scalar>>,
    _constants: Vec<Arc<Stored>>,
}

impl Object for Prepared {}

impl Named for Prepared {
    const KIND: &'static str = "a prepared function";
}

/// The inputs or the results that are in memory, each with its placeholder.
fn ports<'a>(
    noun: &str,
    parameters: &[Parameter],
    placeholders: &'a [Option<Arc<Stored>>],
) -> Vec<Port<'a>> {
    let port = |(at, (parameter, stored)): (usize, (&Parameter, &'a Option<Arc<Stored>>))| {
        let picture =
            if let Passing::Image(picture) = parameter.passing { Some(picture) } else { None };
        Some(Port { name: format!("{noun} {at}"), placeholder: &stored.as_ref()?.buffer, picture })
    };
    parameters.iter().zip(placeholders).enumerate().filter_map(port).collect()
}

impl Prepared {
    /// The program takes the `inputs` as they lie in memory, and then the `captures`. It gives the
    /// `outputs` as they are to lie there.
    pub fn new(
        session: &mut Session<'_>,
        program: &Program,
        captures: &[NodeId],
        [inputs, outputs]: [Vec<Parameter>; 2],
    ) -> Result<Self> {
        let values = program.between(&[], &program.listing.outputs, Link::Value);
        ensure!(
            !values.has(|op| matches!(op, Op::Host(_))),
            Unsupported,
            "the function calls a host function, and recorded commands cannot wait for one; prepare \
             what comes before it and what comes after it apart"
        );
        ensure!(
            !values.has(|op| matches!(op, Op::Dense(it) if it.needs_host())),
            Unsupported,
            "the function needs the qr, eigh or svd of a matrix larger than 4 by 4, which the host \
             computes, and recorded commands cannot wait for it; use cholesky or solve, or pass the \
             factors in"
        );
        let zero = |input: &Parameter| {
            if let Passing::Scalar(dtype) = input.passing {
                Some(Scalar::zero(dtype))
            } else {
                None
            }
        };
        let captured = captures.iter().map(|&capture| session.literal_value(capture));
        let literals: Vec<Option<Scalar>> = inputs.iter().map(zero).chain(captured).collect();
        let is_literal: Vec<bool> = literals.iter().map(Option::is_some).collect();
        let mut launches = Launches::new(session.state(), &values.listing, &is_literal)?;

        let mut stored = vec![None; inputs.len()];
        stored.extend(session.constants(captures)?);
        let _constants = stored.iter().flatten().cloned().collect();
        session.vulkan()?.begin_capture(Purpose::Host);
        let commands = session
            .capture_results(&mut launches, program, &mut stored, &literals)
            .and_then(|results| {
                let (given, made) =
                    (ports("input", &inputs, &stored), ports("result", &outputs, &results));
                session.vulkan()?.finish_prepared(&given, &made)
            });
        session.vulkan()?.abandon_capture();
        Ok(Self {
            inputs,
            outputs,
            commands: commands?,
            folding: launches.folding,
            literals,
            _constants,
        })
    }

    pub fn dispatches(&self) -> usize {
        self.commands.dispatches()
    }

    /// `given` has an entry for each input and then for each result, of the right kind.
    ///
    /// # Safety
    /// As for [`vulkan::Vulkan::record`].
    pub unsafe fn record(
        &mut self,
        session: &mut Session<'_>,
        commands: vk::CommandBuffer,
        given: &[Given],
    ) -> Result<()> {
        let mut arguments = Vec::with_capacity(given.len());
        for (at, given) in given.iter().enumerate() {
            match *given {
                Given::Memory(argument) => arguments.push(argument),
                Given::Scalar(value) => self.literals[at] = Some(value),
            }
        }
        let scalars = self.folding.scalars(|port| self.literals[port as usize]);
        // SAFETY: passed on from the caller.
        unsafe { session.vulkan()?.record(&mut self.commands, commands, &arguments, &scalars) }
    }

    /// Fails if a recording that has run since the last check found a fault.
    pub fn check(&self, session: &mut Session<'_>) -> Result<()> {
        check_fault_bits(session.vulkan()?.take_faults(&self.commands)?)
    }
}

impl Session<'_> {
    /// The values of those captures that are not literals, free of faults and in Tuff's own memory.
    fn constants(&mut self, captures: &[NodeId]) -> Result<Vec<Option<Arc<Stored>>>> {
        self.evaluate(captures)?;
        self.check_faults_of(captures)?;
        let constant = |&capture: &NodeId| {
            let Some(stored) = self[capture].stored.clone() else { return Ok(None) };
            if !stored.buffer.is_borrowed() {
                return Ok(Some(stored));
            }
            // The host may end the loan at any time.
            let device = &mut self.state().device;
            let copy = device.allocate(stored.buffer.dtype, stored.buffer.len)?;
            device.copy(&stored.buffer, &copy).map(|()| Some(Stored::new(copy)))
        };
        captures.iter().map(constant).collect()
    }

    /// Gives a placeholder to each port that has neither a value in `stored` nor a literal,
    /// captures the launches, and gives a new placeholder for each result.
    fn capture_results(
        &mut self,
        launches: &mut Launches,
        program: &Program,
        stored: &mut [Option<Arc<Stored>>],
        literals: &[Option<Scalar>],
    ) -> Result<Vec<Option<Arc<Stored>>>> {
        let cancel = &self.context.cancel;
        let state = self.state();
        for (((dtype, shape), stored), literal) in
            program.ports.iter().zip(&mut *stored).zip(literals)
        {
            if stored.is_none() && literal.is_none() {
                *stored = Some(Stored::new(state.device.allocate(*dtype, shape.len())?));
            }
        }
        let scalars = launches.folding.scalars(|port| literals[port as usize]);
        let outputs = launches.capture(state, stored, &scalars, cancel)?;

        let address = |stored: &Arc<Stored>| Arc::<Buffer>::as_ptr(&stored.buffer);
        let mut taken: HashSet<_> = stored.iter().flatten().map(address).collect();
        let mut results = Vec::with_capacity(outputs.len());
        for ((output, folded), (dtype, shape)) in outputs.iter().zip(program.results()) {
            let value = match output {
                Output::Computed(value) => Some(value),
                &Output::Port(port) => stored[port as usize].as_ref(),
                Output::Literal(_) => None,
            };
            if let Some(value) = value.filter(|value| taken.insert(address(value))) {
                results.push(Some(value.clone()));
                continue;
            }
            let own = state.device.allocate(dtype, shape.len())?;
            match (value, *folded) {
                (Some(value), _) => state.device.copy(&value.buffer, &own)?,
                (None, at) => {
                    let at = at.expect("a result that is not in memory was folded");
                    state.device.fill_varying(&own, scalars[at as usize], at)?;
                }
            }
            results.push(Some(Stored::new(own)));
        }
        Ok(results)
    }
}
