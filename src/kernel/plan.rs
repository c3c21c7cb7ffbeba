//! A plan: the tasks that compute a listing's outputs from its inputs, in the order in which they run.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hashbrown::HashSet;

use crate::dtype::DType;
use crate::graph::control::member;
use crate::graph::index_map::IndexMap;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, Op, Role};
use crate::ir::{Axis, Collective};
use crate::op::Combine;
use crate::rewrite::cost::{self, Reason};
use crate::rewrite::{Origins, Rewritten};

pub struct Plan {
    /// As rewritten. Its positions mean nothing outside the plan, except through `origins`.
    pub listing: Listing,
    pub origins: Origins,
    /// For each step, the step whose elements it has: itself, unless it is an identity.
    source: Vec<Position>,
    pub tasks: Vec<Task>,
    /// In order.
    pub chains: Vec<Chain>,
    /// Why each step is stored, unless only the cut of a kernel stores it.
    pub(super) reasons: Vec<Option<Reason>>,
    /// Under fast math, the operands of minima and maxima. See [`Reason::Compared`].
    pub(super) compared: HashSet<Position>,
    /// Each input's step, and its port.
    inputs: Vec<(Position, u32)>,
    is_output: FixedBitSet,
}

pub struct Task {
    pub work: Work,
    /// What it computes, in order. It loads any other operand, but for literals and iotas.
    pub steps: Vec<Position>,
    /// The steps that it leaves in memory, in order.
    pub writes: Vec<Position>,
    /// The values that no later task reads, outputs excepted.
    pub frees: Vec<Position>,
    /// The fault site of each step that can fault, in order.
    pub sites: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Work {
    /// Puts a literal into memory.
    Fill,
    Collective(Collective),
    /// Its steps are a call and the members that it writes.
    Call,
    /// All the reductions of a kernel have one axis.
    Kernel {
        lanes: usize,
        axis: Option<Axis>,
    },
}

/// Consecutive kernels whose lanes divide into `rows`, where row `r` of each reads only row `r` of
/// what the others write. Nothing is freed until the last has run.
#[derive(Clone)]
pub struct Chain {
    pub tasks: Range<usize>,
    pub rows: usize,
}

/// One use that a task makes of a value in memory.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub value: Position,
    pub role: Role,
    /// The task's step whose operand it is.
    pub user: Position,
}

impl Task {
    pub(super) fn new(work: Work) -> Self {
        Self { work, steps: Vec::new(), writes: Vec::new(), frees: Vec::new(), sites: Vec::new() }
    }

    pub(super) fn computes(&self, at: Position) -> bool {
        self.steps.binary_search(&at).is_ok()
    }
}

impl Plan {
    /// A plan with no tasks yet.
    pub(super) fn empty(Rewritten { listing, origins }: Rewritten, fast_math: bool) -> Self {
        let mut source: Vec<Position> = Vec::with_capacity(listing.len());
        for at in listing.positions() {
            let step = &listing[at];
            let same = |&&arg: &&Position| {
                step.op.is_identity() && listing[arg].shape.len() == step.shape.len()
            };
            let operand = listing.args(at).first().filter(same);
            source.push(operand.map_or(at, |&arg| source[arg as usize]));
        }
        let compared = |at| listing.compared_operand(at);
        let compared = listing.positions().filter(|_| fast_math).filter_map(compared);
        let compared = compared.map(|at| source[at as usize]).collect();
        let input = |at| if let Op::Input(port) = listing[at].op { Some((at, port)) } else { None };
        let inputs = listing.positions().filter_map(input).collect();
        let mut is_output = FixedBitSet::with_capacity(listing.len());
        is_output.extend(listing.outputs.iter().map(|&at| at as usize));
        let (tasks, chains, reasons) = Default::default();
        Self { listing, origins, source, tasks, chains, reasons, compared, inputs, is_output }
    }

    /// All the tasks in order: each chain, and each other task as a chain of one with one row.
    pub fn runs(&self) -> impl Iterator<Item = Chain> {
        let (mut chains, mut next) = (self.chains.iter().cloned().peekable(), 0);
        std::iter::from_fn(move || {
            let run = chains.next_if(|chain| chain.tasks.start == next);
            let run = run.unwrap_or(Chain { tasks: next..next + 1, rows: 1 });
            next = run.tasks.end;
            (next <= self.tasks.len()).then_some(run)
        })
    }

    /// Each input's step, and its port.
    pub fn inputs(&self) -> impl Iterator<Item = (Position, u32)> {
        self.inputs.iter().copied()
    }

    pub fn is_output(&self, at: Position) -> bool {
        self.is_output[at as usize]
    }

    /// The step whose elements this one has. A reshape's source is its operand's source.
    pub fn source(&self, at: Position) -> Position {
        self.source[at as usize]
    }

    /// The sources of the step's operands.
    pub fn args(&self, at: Position) -> impl ExactSizeIterator<Item = Position> {
        self.listing.args(at).iter().map(|&arg| self.source(arg))
    }

    /// The steps that are their own sources. Only these appear in tasks.
    pub(super) fn steps(&self) -> impl DoubleEndedIterator<Item = Position> {
        self.listing.positions().filter(|&at| self.source(at) == at)
    }

    pub(super) fn len(&self, at: Position) -> usize {
        self.listing[at].shape.len()
    }

    pub(super) fn bytes(&self, at: Position) -> usize {
        self.len(at) * self.listing[at].dtype.size()
    }

    pub(super) fn is_input(&self, at: Position) -> bool {
        matches!(self.listing[at].op, Op::Input(_))
    }

    /// Whether a kernel makes this step's value itself wherever a lane needs it.
    pub fn is_free(&self, at: Position) -> bool {
        matches!(self.listing[at].op, Op::Literal(..) | Op::Iota)
    }

    /// The lanes of a kernel that computes this step.
    pub fn lanes(&self, at: Position) -> usize {
        self.len(match self.listing[at].op {
            Op::Put(ref maps) => return maps[0].lanes(),
            Op::Scatter(_) => self.listing.args(at)[1],
            Op::Output(_) if self.call_of(at).is_some() => at,
            Op::Reduce { .. } | Op::Output(_) => self.listing.args(at)[0],
            _ => at,
        })
    }

    /// The call of which the step is a member.
    pub fn call_of(&self, at: Position) -> Option<Position> {
        let Op::Output(_) = self.listing[at].op else { return None };
        Some(self.listing.args(at)[0])
            .filter(|&tuple| matches!(self.listing[tuple].op, Op::Call(_)))
    }

    /// For a view or a load: the element that each lane takes.
    pub(super) fn map(&self, at: Position) -> Option<&IndexMap> {
        if let Op::Load(map) = &self.listing[at].op { Some(map) } else { None }
    }

    /// The array that the step scatters into, directly or in a loop or switch.
    pub(super) fn target(&self, at: Position) -> Option<Position> {
        let (op, args) = (&self.listing[at].op, self.listing.args(at));
        let target = match *op {
            Op::Output(index) if self.call_of(at).is_none() => {
                let (result, ports) = member(&self.listing, args[0], index);
                result.chain.port.filter(|_| result.role == Role::Target).map(|i| ports[i as usize])
            }
            _ => (op.class() == Class::Scatter).then(|| args[0]),
        };
        target.map(|target| self.source(target))
    }

    /// If the step's value is complete only once its kernel has ended, the reason to store it.
    pub(super) fn barrier(&self, at: Position) -> Option<Reason> {
        match self.listing[at].op.class() {
            Class::Scatter => Some(Reason::Scattered),
            Class::Reduction => Some(Reason::Reduced),
            Class::Collective => Some(Reason::Collective),
            Class::Member if self.call_of(at).is_some() => Some(Reason::Looped),
            Class::Member => self.target(at).map(|_| Reason::Scattered),
            Class::Leaf | Class::Identity | Class::Arithmetic => None,
            Class::Access | Class::Movement | Class::Tuple => None,
        }
    }

    /// The kind of task that can store the step.
    pub(super) fn work(&self, at: Position) -> Work {
        let (step, lanes) = (&self.listing[at], self.lanes(at));
        let axis = |length: u32, inner: u32| {
            let (length, inner) = (length as usize, inner as usize);
            Axis { outer: lanes / (length * inner), length, inner }
        };
        Work::Collective(match step.op {
            Op::Literal(..) => return Work::Fill,
            _ if self.call_of(at).is_some() => return Work::Call,
            Op::Reduce { length, inner, .. } => {
                return Work::Kernel { lanes, axis: Some(axis(length, inner)) };
            }
            Op::PrefixSum { reverse, length, inner } => {
                Collective::Scan { combine: Combine::Add, axis: axis(length, inner), reverse }
            }
            Op::Argsort => {
                let length = step.shape.dims()[step.shape.rank() - 1];
                Collective::Argsort { rows: lanes / length, length }
            }
            Op::Dense(dense) => Collective::Dense { dense, batch: lanes / dense.result_len() },
            Op::MatMul { transposed, chain } => {
                let &[.., rows, columns] = step.shape.dims() else {
                    unreachable!("a matrix has two axes")
                };
                let batch = lanes / (rows * columns);
                let depth = self.len(self.listing.args(at)[0]) / (batch * rows);
                let is_widened = |&arg: &Position| {
                    self.listing[arg].op == Op::Cast
                        && self.listing[self.listing.args(arg)[0]].dtype == DType::F16
                };
                let halves =
                    step.dtype == DType::F32 && self.listing.args(at).iter().all(is_widened);
                Collective::MatMul { batch, rows, depth, columns, transposed, chain, halves }
            }
            Op::Convolve { ref windows, transposed, chain } => {
                let &[batch, _, columns] = step.shape.dims() else {
                    unreachable!("a convolution has three axes")
                };
                Collective::Convolve { batch, windows: **windows, columns, transposed, chain }
            }
            _ => return Work::Kernel { lanes, axis: None },
        })
    }

    /// Each use that the task makes of a value in memory. A scatter fills a literal target itself.
    pub(super) fn reads(&self, task: &Task) -> impl Iterator<Item = Read> {
        let operands = move |&user: &Position| {
            let role = move |index| self.listing[user].op.operand_role(index);
            self.args(user).enumerate().map(move |(i, value)| Read { value, role: role(i), user })
        };
        task.steps.iter().flat_map(operands).filter(|&Read { value, role, .. }| {
            match self.listing[value].op {
                Op::Input(_) => true,
                Op::Literal(..) => role == Role::Table,
                Op::Iota => role != Role::Lane,
                Op::Scatter(_) | Op::Put(_) if role == Role::Target => !task.computes(value),
                _ => role != Role::Lane || !task.computes(value),
            }
        })
    }

    /// Why a step that some task writes is stored.
    pub(super) fn reason(&self, at: Position) -> Reason {
        self.reasons[at as usize].unwrap_or(Reason::KernelCut)
    }

    /// Says that the outputs from index `first` on were added as resting places.
    pub fn note_resting_places(&mut self, first: usize) {
        for index in first..self.listing.outputs.len() {
            let at = self.source(self.listing.outputs[index]);
            self.reasons[at as usize] = Some(Reason::RestingPlace);
        }
    }

    /// Whether a stored step should outlast the plan, so that no later one computes it again: that
    /// might give other bits, or would repeat a whole launch or loop.
    pub fn is_computed_once(&self, at: Position) -> bool {
        match self.listing[at].op {
            // These have one outcome. A chain of them would keep a whole array for each small update.
            Op::Scatter(None) => !cost::is_sparse(self.lanes(at), self.len(at)),
            Op::Scatter(Some(Combine::Add)) if self.has_distinct_indices(at) => {
                !cost::is_sparse(self.lanes(at), self.len(at))
            }
            Op::Scatter(_) | Op::Reduce { .. } | Op::Output(_) => true,
            _ => self.compared.contains(&at),
        }
    }

    /// Whether these tasks alone use the value, and store and load it by lane.
    pub fn stays_in_lanes(&self, tasks: &[Task], at: Position) -> bool {
        let reads = tasks.iter().flat_map(|task| self.reads(task));
        self.barrier(at).is_none()
            && tasks.iter().any(|task| task.frees.contains(&at))
            && reads.filter(|read| read.value == at).all(|read| read.role == Role::Lane)
    }

    /// Whether the scatter has one lane, or is the adjoint of a slice.
    fn has_distinct_indices(&self, at: Position) -> bool {
        let index = &self.listing[self.source(self.listing.args(at)[1])];
        let is_slice = |map: &IndexMap| map.axes.iter().all(|axis| axis.stride != 0);
        index.shape.len() == 1 || matches!(&index.op, Op::Index(map) if is_slice(map))
    }

    /// The most bytes in memory at once, beyond the inputs, if these runs of tasks go in this order.
    pub(super) fn peak_bytes_of<'a>(&self, runs: impl Iterator<Item = &'a [Task]>) -> usize {
        // From the last task to the first, a value comes to life at a use and ends at its writer.
        let outputs = self.listing.outputs.iter().map(|&at| self.source(at));
        let mut alive: HashSet<Position> = outputs.filter(|&at| !self.is_input(at)).collect();
        let mut bytes: usize = alive.iter().map(|&at| self.bytes(at)).sum();
        let mut peak = 0;
        for run in runs.collect::<Vec<_>>().into_iter().rev() {
            let writes = || run.iter().flat_map(|task| &task.writes).copied();
            let reads = |as_target: bool| {
                let reads = run.iter().flat_map(|task| self.reads(task));
                let reads = reads.filter(move |read| (read.role == Role::Target) == as_target);
                reads.map(|read| read.value).filter(|&at| !self.is_input(at))
            };
            let mut revive = |at: Position| if alive.insert(at) { self.bytes(at) } else { 0 };
            bytes += writes().chain(reads(false)).map(&mut revive).sum::<usize>();
            peak = peak.max(bytes);
            // A target that nothing else needs shares its buffer with the scatter's result.
            bytes += reads(true).map(&mut revive).sum::<usize>();
            bytes -= writes().filter(|at| alive.remove(at)).map(|at| self.bytes(at)).sum::<usize>();
        }
        peak
    }

    /// The most bytes that the plan holds at once, beyond its inputs.
    pub fn peak_bytes(&self) -> usize {
        self.peak_bytes_of(self.runs().map(|run| &self.tasks[run.tasks]))
    }

    /// How many kernels and collectives it launches.
    pub fn kernels(&self) -> usize {
        self.tasks.iter().filter(|task| !matches!(task.work, Work::Fill)).count()
    }
}
