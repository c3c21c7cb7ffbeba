//! Replaces runs of steps with generated x86-64 code, which keeps values in the processor's
//! registers and gives the routines' bits.

mod emit;
mod scalar;
mod schedule;
mod translate;

mod template;

mod allocate;

mod interleave;

mod select;

mod listing;

mod assemble;

mod opcodes;

#[cfg(test)]
mod tests;

use hashbrown::{HashMap, HashSet};

use self::assemble::Assembler;
use self::emit::Emitter;
use self::interleave::{Needed, Profile};
use self::listing::{Constants, Listing, Shape};
use self::template::{Template, Templates};
use self::translate::{Context, Translator};
use super::code::{Code, GRANULE, WIDEST_STRIDE};
use super::isa::Level;
use super::plan::{Generated, Loop, Map, Plan, Register, Step, Viewing};
use super::routines::Operation;
use crate::op::Binary;

pub use self::scalar::ScalarCode;

/// About the most instructions in a run, so that its loop stays in the first-level cache.
const LONGEST_RUN: usize = 800;
/// The same for one trip of a loop. A longer one gains little by running many trips in one call.
const LONGEST_TRIP: usize = 600;
/// Up to four short trips are written out one after another, to about this many.
const UNROLLED_LENGTH: usize = 128;
/// What loading or storing a local takes.
const LOCAL_INSTRUCTIONS: usize = 10;
/// How many scatters and the like may wait for a run's end, each with its operands in memory.
const MOST_DEFERRED: usize = 8;

/// How a burst runs a loop.
#[derive(Clone, Copy)]
struct Pace {
    /// Trips between looks at how many lanes are left. The state stays in registers for these.
    trips: usize,
    /// It pauses once at most one lane in this many is left.
    pause_at_one_in: usize,
}

/// The host's memory that generating code takes.
const BYTES_PER_REGISTER: usize = 2048;

/// `None` if the processor is too old, or the system refuses executable memory.
pub fn generate(plan: &Plan) -> Option<Plan> {
    let avx512 = match plan.isa.level() {
        Level::Baseline => return None,
        level => level == Level::Avx512,
    };
    // If memory is short, the routines go on running the kernel.
    crate::headroom::check(plan.sizes.len(), BYTES_PER_REGISTER).ok()?;
    let mut generator = Generator {
        plan,
        avx512,
        readers: vec![0; plan.sizes.len()],
        templates: Templates::new(),
        prefetches: prefetches(plan),
        constants: Constants::default(),
        code: Assembler::default(),
        slots: 0,
    };
    generator.count_readers(&plan.steps);
    plan.bound_registers().for_each(|register| generator.readers[register.index()] += 1);
    let mut native = plan.clone();
    schedule::reorder(&mut native.steps);
    generator.block(&mut native.steps);
    #[cfg(test)]
    tests::verify(&generator.code.bytes, avx512);
    let code = Code::new(&generator.code.bytes, generator.constants.words, generator.slots)?;
    Some(Plan { code: Some(code.into()), granule: GRANULE, ..native })
}

/// For each register that streams through a buffer, the entry of the table to prefetch from.
fn prefetches(plan: &Plan) -> HashMap<Register, Register> {
    let viewed = plan.views.iter().map(|view| {
        let has_buffer = matches!(view.viewing, Viewing::Load(_) | Viewing::Store(_));
        (view.is_own && has_buffer).then_some(view.register)
    });
    let streams = viewed.chain(plan.loads.iter().chain(&plan.stores).map(|it| Some(it.0)));
    streams.enumerate().filter_map(|(index, it)| Some((it?, plan.ahead(index)))).collect()
}

struct Generator<'a> {
    plan: &'a Plan,
    avx512: bool,
    /// How often each register is read.
    readers: Vec<u32>,
    templates: Templates,
    /// For the first run that uses each of these registers.
    prefetches: HashMap<Register, Register>,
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
                    let is_burst = self.make_burst(it);
                    let parts = [&mut it.body, &mut it.head].into_iter().filter(|_| !is_burst);
                    parts.for_each(|part| self.block(part));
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
            Step::Number { .. } => {}
            Step::Scatter { .. } | Step::ScatterRow(_) | Step::StoreLocal { .. } if waits => {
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

    /// Gives a loop with no other in it a *burst*: code that runs trips under a mask, a few vectors
    /// at a time, until most of their lanes have finished. It takes the body's place, but ahead of
    /// the head, so lanes are packed only when there are few left to move.
    #[inline(never)]
    fn make_burst(&mut self, it: &mut Loop) -> bool {
        let mut length = 0;
        for (index, step) in it.head.iter().chain(&it.body).enumerate() {
            length += match *step {
                // The head runs more often than the lanes' trips say.
                Step::StoreLocal { .. } if index < it.head.len() => return false,
                Step::LoadLocal { cell, .. } | Step::StoreLocal { cell, .. } => {
                    if !self.avx512 || self.plan.locals[cell.local as usize].dtype.size() < 4 {
                        return false;
                    }
                    LOCAL_INSTRUCTIONS
                }
                _ => self.instructions(step).unwrap_or(LONGEST_TRIP),
            };
        }
        if length >= LONGEST_TRIP {
            return false;
        }
        let steps = || it.head.iter().chain(&it.body);
        let stores = steps().any(|step| matches!(step, Step::StoreLocal { .. }));
        // Giving up repeats part of a trip, which must not see its own stores.
        let repeatable = !stores || !steps().any(|step| matches!(step, Step::LoadLocal { .. }));
        let pace = Pace {
            trips: (UNROLLED_LENGTH / length.max(1)).clamp(1, 4),
            // The longer a trip is, the sooner packing pays. Lanes that have moved store slowly.
            pause_at_one_in: match length {
                _ if stores => 8,
                ..24 => 8,
                24..80 => 4,
                _ => 2,
            },
        };
        let mut burst = self.functions(steps(), repeatable, Some(pace), |translator| {
            translator.trips(it, pace.trips)
        });
        burst.reads = it.captures.iter().chain(&it.state).copied().collect();

        for register in it.body.drain(..).flat_map(|step| step.reads()) {
            self.readers[register.index()] -= 1;
        }
        it.carried.clear();
        self.block(&mut it.head);
        it.head.insert(0, Step::Generated(Box::new(burst)));
        true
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
        writes.retain(|register| self.readers[register.index()] > readers[register]);
        let outputs = writes.iter().copied().collect();
        let functions =
            self.functions(steps.iter(), true, None, |translator| translator.run(steps, &outputs));
        reads.iter().chain(&writes).for_each(|register| _ = self.prefetches.remove(register));
        Generated { reads, writes, ..functions }
    }

    /// The result lacks its registers.
    fn functions<'s>(
        &mut self,
        steps: impl Iterator<Item = &'s Step> + Clone,
        may_have_fast_path: bool,
        pace: Option<Pace>,
        translate: impl Fn(Translator) -> Listing,
    ) -> Generated {
        let shape = self.shape(steps.clone());
        let has_chain = steps.into_iter().any(|step| {
            matches!(step, Step::Map(Map { operation: Operation::Binary(Binary::Chain, _), .. }))
        });
        let Self { plan, templates, prefetches, constants, .. } = self;
        let is_fast_path = has_chain && may_have_fast_path;
        let mut context = Context { plan, templates, prefetches, shape, roots_to_iterate: 0 };
        let mut usual = translate(Translator::new(context, constants, is_fast_path));
        let profile = Needed::of(&usual).profile();
        context.roots_to_iterate = select::roots_to_iterate(&profile, shape);
        if context.roots_to_iterate > 0 {
            usual = translate(Translator::new(context, constants, is_fast_path));
        }
        let exact = is_fast_path.then(|| translate(Translator::new(context, constants, false)));

        // One resumes where the other gave up, so they take the same strides.
        let interleavings = interleavings(shape, &profile, pace);
        let pause_at_one_in = pace.map_or(1, |pace| pace.pause_at_one_in);
        let mut function = |listing: &Listing| {
            let entry = self.code.here();
            let slots = Emitter::new(&mut self.code, shape).function(
                &Needed::of(listing),
                interleavings,
                pause_at_one_in,
            );
            self.slots = self.slots.max(slots);
            entry
        };
        let usual = function(&usual);
        Generated {
            fast_path: is_fast_path.then_some(usual),
            exact: exact.as_ref().map_or(usual, function),
            stride: interleavings[interleavings.len() - 1] * shape.lanes,
            reads: Vec::new(),
            writes: Vec::new(),
        }
    }

    fn shape<'s>(&mut self, steps: impl Iterator<Item = &'s Step>) -> Shape {
        let (mut narrow, mut wide, mut can_halve) = (0, 0, self.avx512);
        for step in steps {
            let instructions = self.instructions(step).unwrap_or(LOCAL_INSTRUCTIONS);
            if self.widest_element(step) < 8 {
                narrow += instructions;
            } else {
                wide += instructions;
                can_halve &= matches!(step, Step::Map(map) if !map.operation.is_elementary());
            }
        }
        let size = if wide == 0 || (can_halve && narrow >= 2 * wide) { 4 } else { 8 };
        Shape { avx512: self.avx512, lanes: if self.avx512 { 64 } else { 32 } / size }
    }

    fn widest_element(&self, step: &Step) -> usize {
        let registers = step.reads().into_iter().chain(step.writes().iter().copied());
        let operand = if let Step::Map(map) = step { map.operation.widest() } else { 0 };
        registers.map(|register| self.plan.size(register)).fold(operand, usize::max)
    }
}

/// How many vectors each of a function's loops works on at once; the last divides the granule.
///
/// The processor needs about eight independent instructions in flight. Spills cost less than
/// waiting does.
fn interleavings(shape: Shape, profile: &Profile, pace: Option<Pace>) -> &'static [usize] {
    const { assert!(8 * 16 == WIDEST_STRIDE && 4 * 16 == GRANULE) };
    let Profile { length, depth, live, .. } = *profile;
    // The processor overlaps the passes of a short run by itself. In a short trip, spilling the
    // masks of eight vectors costs more than they gain.
    let fewer = length < pace.map_or(24, |pace| 60 * pace.trips) || length > 3 * depth || live > 8;
    match shape.lanes {
        _ if fewer => &[4],
        16 => &[8, 4],
        _ => &[8],
    }
}
