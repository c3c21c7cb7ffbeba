//! Turns one task of a plan into a kernel, its params, and what to bind to each of its slots.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::emit::{Emitter, Instance, Operand};
use super::first_run;
use super::plan::{Plan, Task};
use super::print::Prints;
use crate::buffer::FaultReport;
use crate::dtype::{DType, Scalar};
use crate::graph::control::Control;
use crate::graph::dependence::Link;
use crate::graph::listing::Position;
use crate::graph::{Op, Role};
use crate::ir::{Access, Axis, Block, Expr, Kernel, Slot, Stmt};

pub struct Lowered {
    pub kernel: Kernel,
    pub params: Vec<u64>,
    /// The places in `params` that each launch fills in, and the scalar that it takes for each.
    pub varying: Vec<(usize, u32)>,
    pub bindings: Vec<Binding>,
    pub may_fault: bool,
    pub prints: Option<Prints>,
}

#[derive(Clone, Default)]
pub struct Binding {
    /// The step whose value the buffer holds before the launch.
    pub before: Option<Position>,
    /// The step whose value it holds afterwards.
    pub after: Option<Position>,
    pub depends: Depends,
}

/// What a value was computed from, so that a fault marks no array that it did not touch.
#[derive(Clone, Default)]
pub struct Depends {
    pub fault_bits: u32,
    /// A bit for each of the first 64 slots.
    slots: u64,
    /// The same for each further 64. Few kernels have any, so cloning seldom allocates.
    more_slots: Vec<u64>,
}

impl Depends {
    pub fn on_slot(&self, slot: usize) -> bool {
        let word = if slot < 64 { Some(&self.slots) } else { self.more_slots.get(slot / 64 - 1) };
        word.is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    fn add_slot(&mut self, slot: usize) {
        *if slot < 64 { &mut self.slots } else { self.more(slot / 64 - 1) } |= 1 << (slot % 64);
    }

    fn more(&mut self, word: usize) -> &mut u64 {
        self.more_slots.resize(self.more_slots.len().max(word + 1), 0);
        &mut self.more_slots[word]
    }

    fn join(&mut self, other: &Self) {
        self.fault_bits |= other.fault_bits;
        self.slots |= other.slots;
        other.more_slots.iter().enumerate().for_each(|(word, bits)| *self.more(word) |= bits);
    }
}

struct Lowering<'a> {
    plan: &'a Plan,
    lanes: usize,
    emitter: Emitter,
    block: Block,
    bindings: Vec<Binding>,
    known: HashMap<Position, (Operand, Depends)>,
    tables: HashMap<Position, Slot>,
    /// The reverses whose first run has been written.
    begun: HashMap<Position, (Instance<'a>, Depends)>,
    /// Of the step that is being lowered.
    depends: Depends,
    may_fault: bool,
}

pub fn lower(plan: &Plan, task: &Task, lanes: usize, axis: Option<Axis>) -> Lowered {
    let mut lowering = Lowering {
        plan,
        lanes,
        emitter: Emitter::default(),
        block: Block::with_capacity(2 * task.steps.len() + 4),
        bindings: Vec::new(),
        known: HashMap::with_capacity(task.steps.len() + 4),
        tables: HashMap::new(),
        begun: HashMap::new(),
        depends: Depends::default(),
        may_fault: false,
    };
    let mut writes = task.writes.iter().peekable();
    let reverses = first_run::pairs(plan, &task.steps);
    let mut sites = task.sites.iter();
    for (index, &at) in task.steps.iter().enumerate() {
        if plan.listing[at].op.can_fault() {
            lowering.emitter.site = *sites.next().expect("the task's sites are numbered");
        }
        match &plan.listing[at].op {
            Op::Control(_) => {
                let reverse =
                    reverses.get(&index).map(|&index| Run::of(plan, &task.steps[index..]));
                lowering.control(&Run::of(plan, &task.steps[index..]), reverse);
            }
            Op::Output(_) => {}
            _ => lowering.step(at),
        }
        if writes.next_if_eq(&&at).is_some() {
            lowering.write(at);
        }
    }
    let Lowering { mut emitter, mut block, mut bindings, may_fault, .. } = lowering;
    block.splice(0..0, emitter.print_prologue());
    let Emitter { mut kernel, params, varying, prints, .. } = emitter;
    kernel.body = block;
    kernel.find_equal_params(&params);
    bindings.resize(kernel.slots.len(), Binding::default());
    let reduces = kernel.slots.iter().any(|slot| matches!(slot.access, Access::Reduce(_)));
    kernel.reduction_layout = axis.filter(|_| reduces).map(Axis::reduction_layout);
    Lowered { kernel, params, varying, bindings, may_fault, prints }
}

/// A control in a task, and those of its outputs that the task has.
struct Run<'a> {
    at: Position,
    control: &'a Control,
    members: Vec<Position>,
    wanted: Vec<usize>,
}

impl<'a> Run<'a> {
    /// `steps` begin with the control, which its members follow.
    fn of(plan: &'a Plan, steps: &[Position]) -> Self {
        let Op::Control(control) = &plan.listing[steps[0]].op else {
            unreachable!("it is a control")
        };
        let as_member = |&member: &Position| match plan.listing[member].op {
            Op::Output(index) => Some((member, index as usize)),
            _ => None,
        };
        let (members, wanted) = steps[1..].iter().map_while(as_member).unzip();
        Self { at: steps[0], control, members, wanted }
    }

    fn needed_ports(&self) -> Vec<bool> {
        self.control.dependence.ports_for(Link::Value, self.wanted.iter().copied())
    }
}

impl<'a> Lowering<'a> {
    fn bind(&mut self, at: Position, access: Access, before: Option<Position>) -> Slot {
        // The slot for prints is added behind this one's back.
        self.bindings.resize(self.emitter.kernel.slots.len(), Binding::default());
        self.bindings.push(Binding { before, ..Binding::default() });
        self.emitter.kernel.add_slot(self.plan.listing[at].dtype, access)
    }

    fn define(&mut self, dtype: DType, expr: Expr) -> Operand {
        Operand::Value(self.emitter.kernel.define(&mut self.block, dtype, expr))
    }

    fn depend_on(&mut self, slot: Slot) -> Slot {
        self.depends.add_slot(slot.index());
        slot
    }

    fn table(&mut self, at: Position) -> Slot {
        let slot = match self.tables.get(&at) {
            Some(&slot) => slot,
            None => self.bind(at, Access::Read, Some(at)),
        };
        self.tables.insert(at, slot);
        self.depend_on(slot)
    }

    /// A buffer to scatter into: the previous scatter's, if this kernel has that too.
    fn target(&mut self, at: Position, access: Access) -> Operand {
        if let Some(&(target @ Operand::Buffer(..), ref depends)) = self.known.get(&at) {
            self.depends.join(depends);
            return target;
        }
        let slot = self.bind(at, access, Some(at));
        Operand::Buffer(self.depend_on(slot), self.plan.listing[at].shape.len())
    }

    fn lane(&mut self, at: Position) -> Operand {
        let step = &self.plan.listing[at];
        if let Op::Literal(bits, source) = step.op {
            return Operand::literal(Scalar { dtype: step.dtype, bits }, source);
        }
        if let Some(&(operand, ref depends)) = self.known.get(&at) {
            self.depends.join(depends);
            return operand;
        }
        let outer = std::mem::take(&mut self.depends);
        let expr = match step.op {
            Op::Iota => Expr::Lane,
            _ if step.shape.len() == self.lanes => Expr::Load(self.table(at)),
            _ => Expr::LoadFirst(self.table(at)),
        };
        let operand = self.define(step.dtype, expr);
        self.known.insert(at, (operand, self.depends.clone()));
        self.depends.join(&outer);
        operand
    }

    fn operand(&mut self, at: Position, role: Role, writes: Access) -> Operand {
        match role {
            Role::Table => Operand::Buffer(self.table(at), self.plan.listing[at].shape.len()),
            Role::Target => self.target(at, writes),
            Role::Lane | Role::Local => self.lane(at),
        }
    }

    /// What the step that has just been lowered depends on.
    fn finish(&mut self) -> Depends {
        let fault_bits = std::mem::take(&mut self.emitter.fault_bits);
        self.may_fault |= fault_bits != 0;
        self.depends.fault_bits |= fault_bits;
        std::mem::take(&mut self.depends)
    }

    fn step(&mut self, at: Position) {
        let plan = self.plan;
        let step = &plan.listing[at];
        let writes = match step.op {
            Op::Scatter(combine) => Access::Scatter(combine),
            _ => Access::StoreView,
        };
        let args = plan
            .args(at)
            .enumerate()
            .map(|(i, arg)| self.operand(arg, step.op.operand_role(i), writes));
        let args: SmallVec<[Operand; 4]> = args.collect();
        let result = match (&step.op, args.first()) {
            (Op::Iota, _) => self.lane(at),
            (Op::Load(map), Some(&Operand::Buffer(slot, _))) => {
                let expr = Expr::LoadView { slot, view: self.emitter.view(map) };
                self.define(step.dtype, expr)
            }
            (Op::Index(map), _) => {
                let expr = Expr::ViewIndex(self.emitter.view(map));
                self.define(step.dtype, expr)
            }
            (Op::Inside(map), _) => {
                let expr = Expr::InView(self.emitter.view(map));
                self.define(step.dtype, expr)
            }
            (Op::Put(maps), Some(&target @ Operand::Buffer(slot, _))) => {
                for (map, &arg) in maps.iter().zip(&args[1..]) {
                    let value = self.emitter.value(&mut self.block, arg);
                    self.block.push(Stmt::StoreView { slot, view: self.emitter.view(map), value });
                }
                target
            }
            (&Op::Reduce { combine, .. }, Some(&arg)) => {
                let value = self.emitter.value(&mut self.block, arg);
                let slot = self.bind(at, Access::Reduce(combine), None);
                self.block.push(Stmt::Reduce { slot, value });
                Operand::Buffer(slot, step.shape.len())
            }
            _ => self.emitter.step(&mut self.block, step, &args),
        };
        let depends = self.finish();
        self.known.insert(at, (result, depends));
    }

    /// `reverse` is that of a loop, if it can share the loop's run.
    fn control(&mut self, run: &Run<'a>, reverse: Option<Run<'a>>) {
        let (plan, &Run { at, control, ref members, ref wanted }) = (self.plan, run);
        // A reverse's own run writes to no target.
        let writes_targets =
            wanted.iter().any(|&output| control.results[output].role != Role::Lane);
        let (reverse, mut needed) = (reverse.filter(|_| !writes_targets), run.needed_ports());
        if let Some(reverse) = &reverse {
            needed.iter_mut().zip(reverse.needed_ports()).for_each(|(flag, also)| *flag |= also);
        }
        let mut writes = vec![None; control.ports.len()];
        for chain in wanted.iter().map(|&output| control.results[output].chain) {
            chain.port.into_iter().for_each(|port| writes[port as usize] = chain.writes.flatten());
        }
        let port = |(port, arg): (usize, Position)| match needed[port] {
            true => self.operand(arg, control.ports[port].role, Access::Scatter(writes[port])),
            false => Operand::Dead,
        };
        let args: Vec<Operand> = plan.args(at).enumerate().map(port).collect();
        let (emitter, block, mut begun) = (&mut self.emitter, &mut self.block, None);
        let results = if let Some(Run { at, control: reverse, wanted: shares, .. }) = reverse {
            let (results, body) =
                emitter.first_run(block, (control, wanted), (reverse, &shares), &args);
            begun = Some((at, body));
            results
        } else if let Some((body, depends)) = self.begun.remove(&at) {
            self.depends.join(&depends);
            emitter.finish_reverse(block, body, &args, wanted)
        } else {
            emitter.control(block, control, &args, wanted)
        };
        let depends = self.finish();
        self.begun.extend(begun.map(|(at, body)| (at, (body, depends.clone()))));
        let found = wanted.iter().map(|&output| (results[output], depends.clone()));
        self.known.extend(members.iter().copied().zip(found));
    }

    fn write(&mut self, at: Position) {
        let (operand, mut depends) = self.known[&at].clone();
        let slot = match operand {
            Operand::Buffer(slot, _) => slot,
            _ => {
                let value = self.emitter.value(&mut self.block, operand);
                let slot = self.bind(at, Access::Store, None);
                self.block.push(Stmt::Store { slot, value });
                slot
            }
        };
        // A kernel's loops share one budget, and the device may walk the lanes in one of its own.
        depends.fault_bits |= FaultReport::LOOP_CUT | FaultReport::CANCELLED;
        let binding = &mut self.bindings[slot.index()];
        (binding.after, binding.depends) = (Some(at), depends);
    }
}
