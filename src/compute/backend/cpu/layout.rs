//! Places a plan's registers in a thread's scratch, reusing the memory of those that are dead.
//!
//! Offsets are in bytes for one lane; a launch multiplies them by its [`spacing`].

use super::plan::{Plan, Register, Step, TILE};
use super::view::Recent;

/// How much of the first-level cache the registers should fill.
const REGISTER_BYTES: usize = 24 << 10;
/// Generated code seldom touches them, so there they may fill this much of the second level.
const SECOND_LEVEL_BYTES: usize = 512 << 10;
/// How much the locals of a block should take at most.
const LOCAL_BYTES: usize = 512 << 10;
/// With fewer lanes than this, going from step to step costs more than the second-level cache.
pub const SMALLEST_BLOCK: usize = 128;

pub struct Layout {
    /// Each register that needs memory, but for those that are bound.
    pub homes: Vec<(Register, usize)>,
    /// For the loads and then the stores, where they lie if a block's padding would overrun.
    pub staging: Vec<usize>,
    /// Locals lie apart, in rows of [`pitch`] lanes.
    pub locals: Vec<usize>,
    pub local_bytes_per_lane: usize,
    /// The stack of registers that loops and switches have moved.
    pub stack: usize,
    pub bytes_per_lane: usize,
    /// The best number of lanes in a block, a power of two.
    pub block: usize,
    pub recent: Recent,
}

/// Also trims each loop's results to those that are used.
pub fn lay_out(plan: &mut Plan) -> Layout {
    let mut steps = std::mem::take(&mut plan.steps);
    let mut placer = Placer {
        plan,
        clock: 0,
        last_use: vec![0; plan.sizes.len()],
        offsets: vec![None; plan.sizes.len()],
        free: Default::default(),
        homes: Vec::new(),
        end: 0,
    };
    placer.find_last_uses(&steps);
    for register in plan.bound_registers() {
        placer.last_use[register.index()] = u32::MAX;
        placer.offsets[register.index()] = Some(0);
    }
    placer.clock = 0;
    placer.place(&mut steps);
    let Placer { homes, end: registers, .. } = placer;
    let stack = stack_bytes(plan, &steps);
    plan.steps = steps;

    let bound = plan.loads.iter().chain(&plan.stores).map(|&(register, _)| plan.size(register));
    let (staging, bytes_per_lane) = in_turn(registers + stack, bound);
    let locals = plan.locals.iter().map(|it| it.len.max(1) as usize * it.dtype.size());
    let (locals, local_bytes_per_lane) = in_turn(0, locals);
    let viewed: usize =
        plan.views.iter().filter(|it| it.is_own).map(|it| plan.size(it.register)).sum();
    // Views cost more for each block than steps do, so they may fill more of the cache.
    let busy = (registers + viewed * 3 / 4 + stack / 2).max(1);
    let smallest = match plan.code {
        Some(_) => (SECOND_LEVEL_BYTES / busy).clamp(SMALLEST_BLOCK, TILE / 2),
        None => SMALLEST_BLOCK,
    };
    let block = (REGISTER_BYTES / busy).clamp(smallest, TILE);
    let fitting = LOCAL_BYTES / local_bytes_per_lane.max(1);
    // A trip touches little of its locals, so up to four times as much costs less than tiny blocks do.
    let block = block.min(fitting.max((4 * fitting).min(2 * SMALLEST_BLOCK))).max(plan.granule);
    let block = 1 << block.ilog2();
    Layout {
        homes,
        staging,
        locals,
        local_bytes_per_lane,
        stack: registers,
        bytes_per_lane,
        block,
        recent: Recent::default(),
    }
}

/// Where things of these sizes begin, one after another, and where the last ends.
fn in_turn(mut end: usize, sizes: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    let starts = sizes.map(|size| {
        end += size;
        end - size
    });
    (starts.collect(), end)
}

/// The lanes from one register to the next. A load waits for any recent store whose address is a
/// multiple of 4 KiB away, and a loop comes back to the same lanes of each register.
pub fn spacing(block: usize) -> usize {
    if block < 512 { block } else { block + 128 }
}

/// The lanes from one row of a local to the next. A power of two would put a lane's cells all in
/// one cache set.
pub fn pitch(block: usize) -> usize {
    block + 16
}

struct Placer<'a> {
    plan: &'a Plan,
    /// Both passes count steps alike. A loop or a switch counts after all that is in it.
    clock: u32,
    last_use: Vec<u32>,
    offsets: Vec<Option<usize>>,
    /// Offsets that can be reused, by the logarithm of their size.
    free: [Vec<usize>; 4],
    homes: Vec<(Register, usize)>,
    end: usize,
}

impl Placer<'_> {
    fn find_last_uses(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Loop(it) => {
                    self.find_last_uses(&it.head);
                    self.touch(it.condition.register());
                    self.find_last_uses(&it.body);
                }
                Step::Switch(it) => it.cases.iter().for_each(|it| self.find_last_uses(&it.body)),
                _ => {}
            }
            self.touch(step.reads().into_iter().chain(step.writes().iter().copied()));
        }
    }

    fn touch(&mut self, registers: impl IntoIterator<Item = Register>) {
        self.clock += 1;
        registers.into_iter().for_each(|register| self.last_use[register.index()] = self.clock);
    }

    fn place(&mut self, steps: &mut [Step]) {
        for step in steps {
            step.writes().iter().for_each(|&register| self.house(register));
            match step {
                Step::Loop(it) => {
                    self.place(&mut it.head);
                    self.release(it.condition.register());
                    self.place(&mut it.body);
                    it.results.retain(|register| self.last_use[register.index()] > self.clock + 1);
                }
                Step::Switch(it) => it.cases.iter_mut().for_each(|it| self.place(&mut it.body)),
                _ => {}
            }
            self.release(step.reads().into_iter().chain(step.writes().iter().copied()));
        }
    }

    fn house(&mut self, register: Register) {
        if self.offsets[register.index()].is_none() {
            let size = self.plan.size(register);
            let offset = self.free[size.ilog2() as usize].pop().unwrap_or_else(|| {
                self.end += size;
                self.end - size
            });
            self.offsets[register.index()] = Some(offset);
            self.homes.push((register, offset));
        }
    }

    fn release(&mut self, registers: impl IntoIterator<Item = Register>) {
        self.clock += 1;
        for register in registers {
            if self.last_use[register.index()] == self.clock {
                let offset = self.offsets[register.index()].take();
                self.free[self.plan.size(register).ilog2() as usize].extend(offset);
            }
        }
    }
}

/// A loop or a case moves its captures and its results, and lists the lanes that it has.
fn stack_bytes(plan: &Plan, steps: &[Step]) -> usize {
    let moved = |captures: &[Register], results: &[Register]| {
        captures.iter().chain(results).map(|&it| plan.size(it)).sum::<usize>() + size_of::<u32>()
    };
    let needs = steps.iter().map(|step| match step {
        Step::Loop(it) => {
            let inner = stack_bytes(plan, &it.head).max(stack_bytes(plan, &it.body));
            moved(&it.captures, &it.state) + inner
        }
        Step::Switch(it) => {
            let cases = it.cases.iter();
            let needs = cases.map(|c| moved(&c.captures, &it.results) + stack_bytes(plan, &c.body));
            needs.max().unwrap_or(0)
        }
        _ => 0,
    });
    needs.max().unwrap_or(0)
}
