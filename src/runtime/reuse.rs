//! A frozen function's commands on Vulkan, which its second call records and later calls submit
//! again.
//!
//! The plan runs once on placeholders, while the device only notes the launches. Work that needs
//! the host midway, or that is too large for one submission, goes on being launched task by task.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hashbrown::HashMap;

use super::context::State;
use super::execute::{Executable, Execution};
use super::values::Values;
use crate::backend::vulkan::{Purpose, Replay, Replayed};
use crate::buffer::{Buffer, FaultReport, PendingFault, Stored};
use crate::dtype::Scalar;
use crate::error::{Cause, Result};

/// The inputs whose own faults are followed to the results. Following takes time with the square of
/// their number, so a call with a pending fault in a later input is launched task by task.
const FOLLOWED_INPUTS: usize = 64;

#[derive(Default)]
pub enum Reuse {
    #[default]
    NotCalled,
    CalledOnce,
    Ready(Box<Commands>),
    Impossible,
}

pub struct Commands {
    replay: Replay,
    outputs: Vec<Output>,
    kernels: u64,
}

struct Output {
    /// Its number among the inputs and then the replay's own outputs.
    buffer: usize,
    /// The inputs that it was computed from.
    inputs: Vec<usize>,
    /// The numbers of the replay's reports that matter to it, each with its sites.
    reports: Vec<(usize, u32)>,
}

/// Runs a plan while the device captures, and gives its outputs and the kernels that it launched.
/// `inputs` follow the plan's.
pub(super) fn capture(
    state: &mut State,
    Executable { plan, kernels }: &mut Executable,
    inputs: &[Arc<Stored>],
    scalars: &[Scalar],
    cancel: &AtomicBool,
) -> Result<(Vec<Arc<Stored>>, u64)> {
    let mut values = Values::new(plan, &[]);
    plan.inputs().zip(inputs).for_each(|((at, _), input)| values.add_input(at, input.clone()));
    let (settings, launched) = (state.settings, state.kernels_launched);
    // Both would wait for each launch.
    (state.settings.check_nan, state.settings.keep_history) = (false, false);
    let outputs = |values: Values<'_>| {
        (0..plan.listing.outputs.len()).map(|at| values.output(at).clone()).collect()
    };
    let outputs = Execution::new(state, values, scalars, cancel).run(kernels).map(outputs);
    let count = std::mem::replace(&mut state.kernels_launched, launched) - launched;
    state.settings = settings;
    Ok((outputs?, count))
}

impl Reuse {
    /// The plan's outputs, unless this call must be launched task by task.
    pub fn run(
        &mut self,
        state: &mut State,
        executable: &mut Executable,
        inputs: &[Arc<Stored>],
        scalars: &[Scalar],
        cancel: &AtomicBool,
    ) -> Result<Option<Vec<Arc<Stored>>>> {
        match self {
            Self::NotCalled => {
                let gpu = state.vulkan().and_then(|vulkan| vulkan.gpu());
                let may_reuse =
                    gpu.is_ok_and(|gpu| !gpu.switches.no_reuse) && !state.settings.keep_history;
                *self = if may_reuse { Self::CalledOnce } else { Self::Impossible };
            }
            Self::CalledOnce => {
                state.vulkan()?.begin_capture(Purpose::Replay);
                let commands = Commands::new(state, executable, inputs, scalars, cancel);
                state.vulkan()?.abandon_capture();
                match commands {
                    Ok(commands) => *self = Self::Ready(Box::new(commands)),
                    Err(error) if matches!(error.cause, Cause::Unsupported | Cause::Limit) => {
                        *self = Self::Impossible
                    }
                    Err(error) => return Err(error),
                }
            }
            Self::Ready(_) | Self::Impossible => {}
        }
        let Self::Ready(commands) = self else { return Ok(None) };
        commands.run(state, inputs, scalars)
    }
}

impl Commands {
    fn new(
        state: &mut State,
        executable: &mut Executable,
        inputs: &[Arc<Stored>],
        scalars: &[Scalar],
        cancel: &AtomicBool,
    ) -> Result<Self> {
        // Each of these stands for an input's faults, and so marks what is computed from it.
        let marks: Vec<FaultReport> =
            inputs.iter().take(FOLLOWED_INPUTS).map(|_| FaultReport::default()).collect();
        let mut placeholders = Vec::with_capacity(inputs.len());
        for (at, input) in inputs.iter().enumerate() {
            let buffer = Arc::new(state.device.allocate(input.buffer.dtype, input.buffer.len)?);
            let mark =
                marks.get(at).map(|mark| PendingFault { report: mark.clone(), sites: u32::MAX });
            placeholders.push(Arc::new(Stored { buffer, pending_faults: Vec::from_iter(mark) }));
        }
        let (results, kernels) = capture(state, executable, &placeholders, scalars, cancel)?;

        // An output may be an input, or another output.
        let (mut buffers, mut numbers) = (Vec::<&Buffer>::new(), HashMap::new());
        for stored in placeholders.iter().chain(&results) {
            numbers.entry(Arc::as_ptr(&stored.buffer)).or_insert_with(|| {
                buffers.push(&stored.buffer);
                buffers.len() - 1
            });
        }
        let (given, made) = buffers.split_at(inputs.len());
        let replay = state.vulkan()?.finish_replay(given, made)?;
        let output = |result: &Arc<Stored>| {
            let pending = || result.pending_faults.iter();
            let input = |it: &PendingFault| marks.iter().position(|mark| mark.is(&it.report));
            let report = |it: &PendingFault| {
                Some((replay.reports().position(|own| own.is(&it.report))?, it.sites))
            };
            Output {
                buffer: numbers[&Arc::as_ptr(&result.buffer)],
                inputs: pending().filter_map(input).collect(),
                reports: pending().filter_map(report).collect(),
            }
        };
        Ok(Self { outputs: results.iter().map(output).collect(), replay, kernels })
    }

    fn run(
        &mut self,
        state: &mut State,
        inputs: &[Arc<Stored>],
        scalars: &[Scalar],
    ) -> Result<Option<Vec<Arc<Stored>>>> {
        let is_in_doubt =
            |input: &Arc<Stored>| input.pending_faults.iter().any(|it| it.faults() != Some(0));
        if inputs.iter().skip(FOLLOWED_INPUTS).any(is_in_doubt) {
            return Ok(None);
        }
        let given: Vec<&Buffer> = inputs.iter().map(|input| &*input.buffer).collect();
        let Some(Replayed { outputs, reports }) =
            state.vulkan()?.replay(&mut self.replay, &given, scalars)?
        else {
            return Ok(None);
        };
        state.kernels_launched += self.kernels;
        let (made, inherits): (Vec<_>, _) =
            (outputs.into_iter().map(Arc::new).collect(), inputs.iter().any(is_in_doubt));
        let output = |output: &Output| {
            let sources = output.inputs.iter().take_while(|_| inherits);
            let mut pending_faults =
                PendingFault::merge(sources.flat_map(|&at| &inputs[at].pending_faults));
            let own =
                |&(at, sites): &(usize, u32)| PendingFault { report: reports[at].clone(), sites };
            pending_faults.extend(output.reports.iter().map(own));
            let buffer = inputs
                .get(output.buffer)
                .map_or_else(|| &made[output.buffer - inputs.len()], |it| &it.buffer);
            Arc::new(Stored { buffer: buffer.clone(), pending_faults })
        };
        Ok(Some(self.outputs.iter().map(output).collect()))
    }
}
