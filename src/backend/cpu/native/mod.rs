//! Replaces runs of steps with generated x86-64 code, which keeps values in the processor's
//! registers and gives the routines' bits.

mod emit;
mod translate;

mod allocate;
mod select;

mod listing;

mod assemble;

use hashbrown::{HashMap, HashSet};

use self::assemble::Assembler;
use self::emit::Emitter;
use self::listing::{Constants, Listing, Shape};
use self::translate::{Run, Template, Templates};
use super::code::{Code, GRANULE};
use super::isa::Level;
use super::plan::{Generated, Plan, Register, Step};
use super::routines::Operation;
use crate::op::Binary;

/// About the most instructions in a run, so that its loop stays in the cache of decoded ones.
const LONGEST_RUN: usize = 300;
/// How many scatters and the like may wait for a run's end, each with its operands in memory.
const MOST_DEFERRED: usize = 8;

/// `None` if the processor is too old, or the system refuses executable memory.
pub fn generate(plan: &Plan) -> Option<Plan> {
    let avx512 = match plan.isa.level() {
        Level::Baseline => return None,
        level => level == Level::Avx512,
    };
    let mut generator = Generator {
        plan,
        avx512,
        readers: vec![0; plan.sizes.len()],
        templates: Templates::new(),
        constants: Constants::default(),
        code: Assembler::default(),
        slots: 0,
    };
    generator.count_readers(&plan.steps);
    plan.bound_registers().for_each(|register| generator.readers[register.index()] += 1);
    let mut native = plan.clone();
    generator.block(&mut native.steps);
    let code = Code::new(&generator.code.bytes, generator.constants.words, generator.slots)?;
    Some(Plan { code: Some(code.into()), granule: GRANULE, ..native })
}

struct Generator<'a> {
    plan: &'a Plan,
    avx512: bool,
    /// How often each register is read.
    readers: Vec<u32>,
    templates: Templates,
    constants: Constants,
    code: Assembler,
    slots: usize,
}

/// A run that is still growing.
#[derive(Default)]
struct Open {
    steps: Vec<Step>,
    written: HashSet<Register>,
    instructions: usize,
    /// Steps that define nothing, and wait so as not to cut the run short.
    deferred: Vec<Step>,
}

impl Generator<'_> {
    fn count_readers(&mut self, steps: &[Step]) {
        for step in steps {
            step.reads().into_iter().for_each(|register| self.readers[register.index()] += 1);
            match step {
                Step::Loop(it) => {
                    it.condition
                        .register()
                        .into_iter()
                        .for_each(|it| self.readers[it.index()] += 1);
                    self.count_readers(&it.head);
                    self.count_readers(&it.body);
                }
                Step::Switch(it) => it.cases.iter().for_each(|it| self.count_readers(&it.body)),
                _ => {}
            }
        }
    }

    /// About how many instructions the step takes, if it can join a run.
    fn instructions(&mut self, step: &Step) -> Option<usize> {
        match step {
            Step::Map(map) if map.operation.is_elementary() => {
                let template = self.templates.entry(map.operation);
                let template =
                    template.or_insert_with(|| Template::new(self.avx512, map.operation));
                template.as_ref().map(Template::len)
            }
            Step::Map(map) => select::supports(self.avx512, map.operation).then_some(1),
            Step::Gather { place, .. } => (self.plan.dtype(place.slot).size() >= 4).then_some(8),
            Step::Fault { .. } => Some(2),
            _ => None,
        }
    }

    fn block(&mut self, block: &mut Vec<Step>) {
        let mut open = Box::<Open>::default();
        for mut step in std::mem::take(block) {
            match &mut step {
                Step::Loop(it) => {
                    [&mut it.head, &mut it.body].into_iter().for_each(|it| self.block(it))
                }
                Step::Switch(it) => it.cases.iter_mut().for_each(|it| self.block(&mut it.body)),
                _ => {}
            }
            self.add(step, &mut open, block);
        }
        self.close(&mut open, block);
    }

    /// Kept out of `block`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    fn add(&mut self, step: Step, open: &mut Open, block: &mut Vec<Step>) {
        if let Some(instructions) = self.instructions(&step) {
            // Only a loop's state is written after it is read.
            let overwrites = |it: &Step| it.reads().iter().any(|it| step.writes().contains(it));
            if open.instructions >= LONGEST_RUN || open.deferred.iter().any(overwrites) {
                self.close(open, block);
            }
            open.instructions += instructions;
            open.written.extend(step.writes());
            return open.steps.push(step);
        }
        let waits =
            !open.deferred.is_empty() || step.reads().iter().any(|it| open.written.contains(it));
        match step {
            Step::Number { .. } | Step::View { .. } => {}
            Step::Scatter { .. } | Step::StoreLocal { .. } if waits => {
                open.deferred.push(step);
                if open.deferred.len() >= MOST_DEFERRED {
                    self.close(open, block);
                }
                return;
            }
            _ if waits => self.close(open, block),
            _ => {}
        }
        block.push(step);
    }

    #[inline(never)]
    fn close(&mut self, open: &mut Open, block: &mut Vec<Step>) {
        let Open { steps, deferred, .. } = std::mem::take(open);
        if !steps.is_empty() {
            block.push(Step::Generated(Box::new(self.run(&steps))));
        }
        block.extend(deferred);
    }

    fn run(&mut self, steps: &[Step]) -> Generated {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let mut readers = HashMap::<Register, u32>::new();
        for step in steps {
            for register in step.reads() {
                *readers.entry(register).or_insert_with(|| {
                    reads.push(register);
                    0
                }) += 1;
            }
            for &register in step.writes() {
                readers.entry(register).or_default();
                writes.push(register);
            }
        }
        let widest = readers.keys().map(|&register| self.plan.size(register));
        let widest = widest.chain(steps.iter().map(widest_operand)).fold(4, usize::max);
        let shape =
            Shape { avx512: self.avx512, lanes: if self.avx512 { 64 } else { 32 } / widest };
        writes.retain(|register| self.readers[register.index()] > readers[register]);

        let outputs = writes.iter().copied().collect();
        let run =
            Run { plan: self.plan, templates: &self.templates, shape, steps, outputs: &outputs };
        let has_chain = steps.iter().any(|step| {
            matches!(step, Step::Map(map) if matches!(map.operation, Operation::Binary(Binary::Chain, _)))
        });
        let exact = run.translate(&mut self.constants, false);
        let hasty = has_chain.then(|| run.translate(&mut self.constants, true));
        // One resumes where the other gave up, so they take the same strides.
        let interleavings = interleavings(hasty.as_ref().unwrap_or(&exact), shape);
        let mut function = |listing: &Listing| {
            let entry = self.code.here();
            let slots = Emitter::new(&mut self.code, shape).function(listing, &interleavings);
            self.slots = self.slots.max(slots);
            entry
        };
        let stride = interleavings.last().map_or(GRANULE, |copies| copies * shape.lanes);
        Generated {
            hasty: hasty.as_ref().map(&mut function),
            exact: function(&exact),
            stride,
            reads,
            writes,
        }
    }
}

/// A uniform operand has no register to tell its size.
fn widest_operand(step: &Step) -> usize {
    match step {
        Step::Map(map) => map.operation.operand_types()[1].size(),
        _ => 0,
    }
}

/// How many vectors each loop of a run works on at once. The processor needs about eight
/// independent instructions in flight, but each copy takes registers from the others.
fn interleavings(listing: &Listing, shape: Shape) -> Vec<usize> {
    let (length, depth) = allocate::length_and_depth(listing);
    let is_chain = 4 * depth > 3 * length && length > 16;
    match (shape.avx512, is_chain) {
        (true, true) if 8 * shape.lanes > GRANULE => vec![8, 4],
        (true, true) => vec![8],
        (true, false) | (false, true) => vec![4],
        (false, false) => vec![2],
    }
}
