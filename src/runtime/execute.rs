//! Runs a plan on the device, task by task.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::context::State;
use super::diagnostics::{LaunchRecord, Topic};
use super::loops::{CompiledCall, Runner, Tapes};
use super::nan;
use super::values::Values;
use crate::backend::{Device, Launch, Program};
use crate::buffer::{Buffer, FaultReport, PendingFault, Stored};
use crate::dtype::Scalar;
use crate::error::{Result, ensure, error};
use crate::graph::listing::{Listing, Position};
use crate::graph::{NodeId, Op, Source};
use crate::headroom;
use crate::ir::{Access, Axis, Collective, Limits};
use crate::kernel::{Chain, Lowered, Plan, Prints, Task, Work, lower};
use crate::rewrite::{Options, rewrite};

/// Buffers take the host's memory as a plan runs, so it checks for room again after so many tasks.
const TASKS_PER_CHECK: usize = 8;
/// What the host keeps for a value in memory, spread over the steps of a plan.
const BYTES_PER_VALUE: usize = 48;
/// What lowering takes for one operation of a kernel.
const BYTES_PER_OPERATION: usize = 256;
/// A launch with no more slots than this keeps its lists of buffers on the stack.
const FEW_SLOTS: usize = 12;

/// What a task keeps for the next run of its plan.
pub enum Compiled {
    Kernel(Box<CompiledKernel>),
    Call(Box<CompiledCall>),
}

/// A task's kernel, ready to launch.
pub struct CompiledKernel {
    lowered: Lowered,
    program: Program,
}

/// A plan that will run many times. It keeps each task's kernel from the first run on.
pub struct Executable {
    pub plan: Plan,
    pub kernels: Vec<Option<Compiled>>,
}

impl Executable {
    pub fn new(state: &State, listing: Listing) -> Result<Self> {
        let plan = plan_for(state, listing)?;
        Ok(Self { kernels: plan.tasks.iter().map(|_| None).collect(), plan })
    }

    /// Its steps, with those of its bodies, and the values of its kernels.
    pub fn size(&self) -> usize {
        let listing = &self.plan.listing;
        let values = self.kernels.iter().flatten().map(|compiled| match compiled {
            Compiled::Kernel(own) => own.lowered.kernel.values.len(),
            Compiled::Call(own) => own.size(),
        });
        listing.positions().map(|at| listing[at].op.size()).chain(values).sum()
    }
}

/// One run of a plan.
pub struct Execution<'a> {
    pub state: &'a mut State,
    /// At the start, those of the inputs.
    pub values: Values<'a>,
    /// The bits of the plan's varying literals.
    pub scalars: &'a [Scalar],
    pub cancel: &'a AtomicBool,
    tapes: Tapes,
}

/// The buffers of one launch, in the order of its kernel's slots.
struct Bound {
    buffers: SmallVec<[Arc<Buffer>; FEW_SLOTS]>,
    /// The targets whose own buffers the kernel scatters into.
    overwritten: Vec<Position>,
    report: Option<FaultReport>,
}

impl Bound {
    fn borrowed(&self) -> SmallVec<[&Buffer; FEW_SLOTS]> {
        self.buffers.iter().map(|buffer| &**buffer).collect()
    }
}

pub fn plan_for(state: &State, listing: Listing) -> Result<Plan> {
    let mut limits = state.device.limits();
    let fuse = !state.settings.no_fusion && !state.settings.check_nan;
    if !fuse {
        limits = Limits { operations: 1, one_lane: None, tiles_rows: false, ..limits };
    }
    let fast_math = state.settings.fast_math;
    Plan::new(rewrite(listing, Options { fuse, fast_math })?, limits, fast_math)
}

/// Computes the plan's outputs and gives them to their `nodes`. If it fails, the values that it has
/// given are right. `kernels` is as for [`Execution::run`].
pub fn execute(
    state: &mut State,
    (plan, kernels): (&Plan, &mut [Option<Compiled>]),
    scalars: &[Scalar],
    nodes: &[NodeId],
    cancel: &AtomicBool,
) -> Result<()> {
    let mut values = Values::new(plan, nodes);
    for (at, _) in plan.inputs() {
        let node = values.node(at).expect("an input has an origin");
        let stored = state.graph[node].stored.clone().ok_or_else(|| {
            error!(
                Derivative,
                "a rule evaluates its seeds, so the missing direction cannot be derived from it; \
                 give both a forward and a reverse rule"
            )
        })?;
        values.add_input(at, stored);
    }
    Execution::new(state, values, scalars, cancel).run(kernels).map(drop)
}

impl<'a> Execution<'a> {
    pub fn new(
        state: &'a mut State,
        values: Values<'a>,
        scalars: &'a [Scalar],
        cancel: &'a AtomicBool,
    ) -> Self {
        Self { state, values, scalars, cancel, tapes: Tapes::new() }
    }

    /// Gives the values of the outputs. A plan that will run again keeps its kernels in `kernels`,
    /// which has an entry for each task; otherwise that is empty.
    pub fn run(mut self, kernels: &mut [Option<Compiled>]) -> Result<Values<'a>> {
        let plan = self.values.plan;
        let mut spare: Vec<Option<Compiled>> = Vec::new();
        for (count, Chain { tasks, rows }) in plan.runs().enumerate() {
            self.check_cancelled()?;
            if count % TASKS_PER_CHECK == 0 {
                headroom::check(plan.listing.len(), BYTES_PER_VALUE)?;
            }
            let kernels = kernels.get_mut(tasks.clone()).unwrap_or_else(|| {
                spare.clear();
                spare.resize_with(tasks.len(), || None);
                &mut spare
            });
            let tasks = &plan.tasks[tasks];
            // The history has a time for each kernel, so then they run one by one.
            if tasks.len() > 1 && !self.state.settings.keep_history {
                self.chain(tasks, rows, kernels)?;
            } else {
                tasks.iter().zip(kernels).try_for_each(|(task, kernel)| self.task(task, kernel))?;
            }
        }
        self.values.share_with_identities(&mut self.state.graph);
        Ok(self.values)
    }

    fn task(&mut self, task: &Task, compiled: &mut Option<Compiled>) -> Result<()> {
        match task.work {
            Work::Fill => self.fill(task.writes[0])?,
            Work::Collective(work) => self.collective(task, work)?,
            Work::Kernel { .. } => self.kernel(task, compiled)?,
            Work::Call => self.call(task, compiled)?,
        }
        self.values.free(&task.frees);
        Ok(())
    }

    fn check_cancelled(&self) -> Result<()> {
        ensure!(!self.cancel.load(Ordering::Acquire), Cancelled, "the evaluation was cancelled");
        Ok(())
    }

    fn fill(&mut self, at: Position) -> Result<()> {
        let buffer = self.initialised(at)?;
        self.values.add_result(&mut self.state.graph, at, Stored::new(buffer));
        Ok(())
    }

    /// A new buffer that holds a literal's value, or a copy of a computed one.
    fn initialised(&mut self, at: Position) -> Result<Buffer> {
        let (plan, device) = (self.values.plan, &mut self.state.device);
        let step = &plan.listing[at];
        let buffer = device.allocate(step.dtype, step.shape.len())?;
        match step.op {
            Op::Literal(_, Source::Undefined) => {}
            Op::Literal(index, Source::Varying) => {
                device.fill_varying(&buffer, self.scalars[index as usize], index as u32)?
            }
            Op::Literal(bits, _) => device.fill(&buffer, Scalar { dtype: step.dtype, bits })?,
            _ => device.copy(&self.values[at].buffer, &buffer)?,
        }
        Ok(buffer)
    }

    fn collective(&mut self, task: &Task, work: Collective) -> Result<()> {
        let (plan, at) = (self.values.plan, task.writes[0]);
        let step = &plan.listing[at];
        let inputs: Vec<&Stored> = plan.args(at).map(|arg| &*self.values[arg]).collect();
        let buffers: Vec<&Buffer> = inputs.iter().map(|input| &*input.buffer).collect();
        let buffer = self.state.device.allocate(step.dtype, step.shape.len())?;
        let source = format_args!("    {work:?}\n");
        timed(self.state, buffer.len, None, &source, |device| {
            device.collective(work, &buffers, &buffer)
        })?;
        let pending_faults =
            PendingFault::merge(inputs.iter().flat_map(|input| &input.pending_faults));
        if self.state.settings.check_nan {
            nan::check(self.state, &self.values, task, at, &buffer)?;
        }
        let stored = Arc::new(Stored { buffer: Arc::new(buffer), pending_faults });
        self.values.add_result(&mut self.state.graph, at, stored);
        Ok(())
    }

    fn call(&mut self, task: &Task, compiled: &mut Option<Compiled>) -> Result<()> {
        let plan = self.values.plan;
        if compiled.is_none() {
            *compiled = Some(Compiled::Call(Box::new(CompiledCall::new(self.state, plan, task)?)));
        }
        let Some(Compiled::Call(compiled)) = compiled else { unreachable!("the task is a call") };
        let operands: Vec<_> =
            plan.args(task.steps[0]).map(|arg| self.values[arg].clone()).collect();
        let mut runner = Runner {
            state: self.state,
            scalars: self.scalars,
            cancel: self.cancel,
            tapes: &mut self.tapes,
        };
        for (&at, stored) in
            task.writes.iter().zip(runner.run((plan, task), compiled, &operands)?)
        {
            self.values.add_result(&mut self.state.graph, at, stored);
        }
        Ok(())
    }

    fn kernel(&mut self, task: &Task, compiled: &mut Option<Compiled>) -> Result<()> {
        let (CompiledKernel { lowered, program }, compiling) = self.prepare(task, compiled)?;
        let bound = self.bind(task, lowered, &[])?;
        let buffers = bound.borrowed();
        let launch = launch_of(task, lowered, &buffers, &bound);
        timed(self.state, launch.lanes, compiling, &lowered.kernel, |device| {
            device.launch_varying(program, &launch, &lowered.varying)
        })?;
        drop(buffers);
        // Cancelled results are dropped and can be asked for again, unless their input is gone.
        if bound.overwritten.is_empty() {
            self.check_cancelled()?;
        }
        self.take_results(task, lowered, bound)
    }

    /// Launches the kernels of a chain in one call, so that the device can interleave them.
    fn chain(
        &mut self,
        tasks: &[Task],
        rows: usize,
        kernels: &mut [Option<Compiled>],
    ) -> Result<()> {
        let (mut links, mut coming) = (Vec::with_capacity(tasks.len()), Vec::new());
        for (task, compiled) in tasks.iter().zip(kernels) {
            let (compiled, _) = self.prepare(task, compiled)?;
            let bound = self.bind(task, &compiled.lowered, &coming)?;
            let slots = compiled.lowered.bindings.iter().zip(&bound.buffers);
            coming.extend(slots.filter_map(|(it, buffer)| Some((it.after?, buffer.clone()))));
            links.push((task, compiled, bound));
        }
        let buffers: Vec<_> = links.iter().map(|(.., bound)| bound.borrowed()).collect();
        let launches: Vec<Launch<'_>> = (links.iter().zip(&buffers))
            .map(|((task, it, bound), buffers)| launch_of(task, &it.lowered, buffers, bound))
            .collect();
        let programs = links.iter().map(|(_, compiled, _)| &compiled.program);
        let is_temporary = |at: Position| {
            self.values.plan.stays_in_lanes(tasks, at)
                && self.values.keeper(&self.state.graph, at).is_none()
        };
        let temporaries = coming.iter().filter(|it| is_temporary(it.0)).map(|it| &*it.1);
        let (temporaries, chain): (Vec<&Buffer>, Vec<_>) =
            (temporaries.collect(), programs.zip(&launches).collect());
        self.state.device.launch_rows(&chain, rows, &temporaries)?;
        drop(buffers);
        self.state.kernels_launched += tasks.len() as u64;
        self.check_cancelled()?;
        for (task, compiled, bound) in links {
            self.take_results(task, &compiled.lowered, bound)?;
            self.values.free(&task.frees);
        }
        Ok(())
    }

    /// Compiles the task's kernel unless `compiled` has it, and fills in this run's scalars. Also
    /// gives the time that the device took to compile, if the kernel was not in the cache.
    fn prepare<'k>(
        &mut self,
        task: &Task,
        compiled: &'k mut Option<Compiled>,
    ) -> Result<(&'k CompiledKernel, Option<Duration>)> {
        let (compiled, compiling) = match compiled {
            Some(compiled) => (compiled, None),
            None => self
                .compile(task)
                .map(|(new, time)| (compiled.insert(Compiled::Kernel(Box::new(new))), time))?,
        };
        let Compiled::Kernel(compiled) = compiled else { unreachable!("the task is a kernel") };
        for &(param, number) in &compiled.lowered.varying {
            compiled.lowered.params[param] = self.scalars[number as usize].bits;
        }
        Ok((compiled, compiling))
    }

    fn compile(&mut self, task: &Task) -> Result<(CompiledKernel, Option<Duration>)> {
        let (plan, (lanes, axis)) = (self.values.plan, lanes_of(task));
        let size = task.steps.iter().map(|&at| plan.listing[at].op.size());
        headroom::check(size.sum(), BYTES_PER_OPERATION)?;
        let lowered = lower(plan, task, lanes, axis);
        let State { kernels, device, diagnostics, .. } = &mut *self.state;
        let (program, compiling) = kernels.program(&mut **device, &lowered.kernel)?;
        if let Some(time) = compiling {
            let size = lowered.kernel.values.len();
            diagnostics.say(Topic::Compile, || {
                format!("compiled a kernel of {size} values in {time:.1?}")
            });
        }
        Ok((CompiledKernel { lowered, program }, compiling))
    }

    /// Finds or allocates a buffer for each slot. `coming` has the values that earlier kernels of
    /// the same chain will write.
    fn bind(
        &mut self,
        task: &Task,
        lowered: &Lowered,
        coming: &[(Position, Arc<Buffer>)],
    ) -> Result<Bound> {
        let mut buffers = SmallVec::with_capacity(lowered.bindings.len());
        let mut overwritten = Vec::new();
        for (binding, slot) in lowered.bindings.iter().zip(&lowered.kernel.slots) {
            buffers.push(match (binding.before, binding.after) {
                (Some(before), _) if slot.access == Access::Read => {
                    let coming = coming.iter().find(|(at, _)| *at == before);
                    coming.map_or_else(|| &self.values[before].buffer, |(_, buffer)| buffer).clone()
                }
                (Some(before), Some(after)) if self.can_overwrite(before, after, task, lowered) => {
                    overwritten.push(before);
                    self.values[before].buffer.clone()
                }
                (Some(before), _) => Arc::new(self.initialised(before)?),
                (None, Some(after)) => {
                    let len = self.values.plan.listing[after].shape.len();
                    Arc::new(self.state.device.allocate(slot.dtype, len)?)
                }
                (None, None) => {
                    let log = self.state.device.allocate(slot.dtype, Prints::LEN)?;
                    self.state.device.fill(&log, Scalar::zero(slot.dtype))?;
                    Arc::new(log)
                }
            });
        }
        Ok(Bound { buffers, overwritten, report: lowered.may_fault.then(FaultReport::default) })
    }

    fn can_overwrite(
        &self,
        target: Position,
        result: Position,
        task: &Task,
        lowered: &Lowered,
    ) -> bool {
        let slots = || lowered.bindings.iter().filter(|binding| binding.before == Some(target));
        // The search for a NaN reads the operands after the launch.
        !self.state.settings.check_nan
            && task.frees.contains(&target)
            && slots().count() == 1
            && self.values.can_overwrite(&self.state.graph, target, result)
    }

    /// After a launch: records what it wrote, each with the faults that would spoil it.
    fn take_results(&mut self, task: &Task, lowered: &Lowered, bound: Bound) -> Result<()> {
        let (bindings, Bound { buffers, overwritten, report }) = (&lowered.bindings, bound);
        if self.state.settings.check_nan {
            for (binding, buffer) in bindings.iter().zip(&buffers) {
                let check = |at| nan::check(self.state, &self.values, task, at, buffer);
                binding.after.map_or(Ok(()), check)?;
            }
        }
        let log =
            lowered.prints.as_ref().map(|prints| (prints, buffers[prints.slot.index()].clone()));

        let inputs = bindings.iter().enumerate();
        let unchecked: Vec<(usize, Arc<Stored>)> = inputs
            .filter_map(|(slot, binding)| Some((slot, self.values.get(binding.before?)?)))
            .filter(|(_, input)| !input.pending_faults.is_empty())
            .map(|(slot, input)| (slot, input.clone()))
            .collect();
        let graph = &mut self.state.graph;
        overwritten.into_iter().for_each(|target| self.values.note_overwritten(graph, target));
        for (binding, buffer) in bindings.iter().zip(buffers) {
            let Some(at) = binding.after else { continue };
            let sites = binding.depends.fault_bits;
            let own = report.clone().map(|report| PendingFault { report, sites });
            let inputs = unchecked.iter().filter(|(slot, _)| binding.depends.on_slot(*slot));
            let inherited = inputs.flat_map(|(_, input)| &input.pending_faults);
            let pending_faults = PendingFault::merge(inherited.chain(&own));
            self.values.add_result(graph, at, Arc::new(Stored { buffer, pending_faults }));
        }
        if let Some((prints, buffer)) = log {
            self.state.check_host_may_read("a print", "return the value instead")?;
            let lines = prints.decode(&self.state.elements(&buffer)?);
            lines.into_iter().for_each(|line| self.state.diagnostics.say(Topic::Print, || line));
        }
        Ok(())
    }
}

fn lanes_of(task: &Task) -> (usize, Option<Axis>) {
    let Work::Kernel { lanes, axis } = task.work else { unreachable!("only a kernel has lanes") };
    (lanes, axis)
}

fn launch_of<'a>(
    task: &Task,
    lowered: &'a Lowered,
    buffers: &'a [&'a Buffer],
    bound: &'a Bound,
) -> Launch<'a> {
    let (lanes, axis) = lanes_of(task);
    let axis = axis.filter(|_| lowered.kernel.reduction_layout.is_some());
    Launch { lanes, axis, buffers, params: &lowered.params, report: bound.report.as_ref() }
}

/// Calls `launch`, counts it, and adds it to the history if the context keeps one.
fn timed(
    state: &mut State,
    lanes: usize,
    compiling: Option<Duration>,
    source: &dyn Display,
    launch: impl FnOnce(&mut dyn Device) -> Result<()>,
) -> Result<()> {
    let started = state
        .settings
        .keep_history
        .then(|| state.device.sync().map(|()| Instant::now()))
        .transpose()?;
    launch(&mut *state.device)?;
    state.kernels_launched += 1;
    if let Some(started) = started {
        state.device.sync()?;
        let (running, source) = (started.elapsed(), source.to_string());
        state.diagnostics.remember(LaunchRecord { lanes, compiling, running, source });
    }
    Ok(())
}
