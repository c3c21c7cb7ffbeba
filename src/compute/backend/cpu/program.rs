//! A compiled kernel. A launch of a few lanes runs it as scalar code. For the others it starts on
//! routines, and gets generated code once that would pay. Each form is made when first needed.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::code::GRANULE;
use super::isa::Isa;
use super::launch::{self, Resources};
use super::layout::{Layout, lay_out};
use super::lower::lower;
use super::plan::Plan;
use crate::backend::Launch;
use crate::error::Result;
use crate::headroom;
use crate::ir::{Kernel, Stmt};
use crate::math::order::SHORT_AXIS;

/// Up to this many lanes, running one after another is faster than a block of vectors.
const FEW_LANES: usize = 8;
/// The same with a loop, whose trips wait for each other no longer in a vector than in one lane.
const FEW_LOOPING_LANES: usize = 2;
/// The host's memory that making either form takes, for each value of the kernel.
const BYTES_PER_VALUE: usize = 512;

/// About the picoseconds that generating code takes: at all, and for each register.
const GENERATION_COST: u64 = 50_000_000;
const GENERATION_COST_PER_REGISTER: u64 = 1_000_000;

/// When a device generates code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    WhenItPays,
    #[cfg(test)]
    Never,
    /// Vector code, at once and however few the lanes.
    Always,
    /// Scalar code, however many the lanes.
    #[cfg(test)]
    Scalar,
}

pub struct Compiled {
    kernel: Kernel,
    isa: Isa,
    generation: Generation,
    most_scalar_lanes: usize,
    #[cfg(target_arch = "x86_64")]
    scalar: OnceLock<Option<super::native::ScalarCode>>,
    vectorised: OnceLock<Vectorised>,
}

impl Compiled {
    pub fn new(kernel: &Kernel, isa: Isa, generation: Generation) -> Self {
        let most_scalar_lanes = match generation {
            Generation::WhenItPays if has_loop(&kernel.body) => FEW_LOOPING_LANES,
            Generation::WhenItPays => FEW_LANES,
            #[cfg(test)]
            Generation::Scalar => usize::MAX,
            _ => 0,
        };
        Self {
            kernel: kernel.clone(),
            isa,
            generation,
            most_scalar_lanes,
            #[cfg(target_arch = "x86_64")]
            scalar: OnceLock::new(),
            vectorised: OnceLock::new(),
        }
    }

    pub fn prefers_scalar(&self, launch: &Launch) -> bool {
        // Scalar code joins from left to right, which is the order of a short reduction only.
        launch.lanes <= self.most_scalar_lanes
            && launch.axis.is_none_or(|axis| axis.length <= SHORT_AXIS)
    }

    /// Gives the faults that the launch found.
    pub fn run(&self, resources: &Resources, launch: &Launch) -> Result<u32> {
        #[cfg(target_arch = "x86_64")]
        if self.prefers_scalar(launch) {
            let compile = || super::native::ScalarCode::new(&self.kernel, self.isa);
            if let Some(code) = self.form(&self.scalar, compile)? {
                return code.run(resources, &self.kernel, launch);
            }
        }
        let (plan, layout) = self.plan_for(launch)?;
        launch::run(resources, plan, layout, launch)
    }

    pub fn plan_for(&self, launch: &Launch) -> Result<&(Plan, Layout)> {
        let vectorise = || Vectorised::new(lower(&self.kernel, self.isa), self.generation);
        Ok(self.form(&self.vectorised, vectorise)?.for_launch(launch))
    }

    fn form<'a, T>(&self, form: &'a OnceLock<T>, make: impl FnOnce() -> T) -> Result<&'a T> {
        if form.get().is_none() {
            headroom::check(self.kernel.values.len(), BYTES_PER_VALUE)?;
        }
        Ok(form.get_or_init(make))
    }
}

fn has_loop(block: &[Stmt]) -> bool {
    block.iter().any(|statement| match statement {
        Stmt::Switch(it) => it.cases.iter().any(|case| has_loop(&case.body)),
        _ => matches!(statement, Stmt::Loop(_)),
    })
}

struct Vectorised {
    routines: (Plan, Layout),
    generated: OnceLock<Option<(Plan, Layout)>>,
    /// Picoseconds on routines that are still to be spent before code is generated.
    patience: AtomicU64,
}

fn laid_out(mut plan: Plan) -> (Plan, Layout) {
    let layout = lay_out(&mut plan);
    (plan, layout)
}

#[cfg(target_arch = "x86_64")]
use super::native::generate;

#[cfg(not(target_arch = "x86_64"))]
fn generate(_: &Plan) -> Option<Plan> {
    None
}

impl Vectorised {
    fn new(plan: Plan, generation: Generation) -> Self {
        let (patience, generated) = match generation {
            Generation::WhenItPays => {
                let registers = plan.sizes.len() as u64;
                (GENERATION_COST + registers * GENERATION_COST_PER_REGISTER, OnceLock::new())
            }
            #[cfg(test)]
            Generation::Never | Generation::Scalar => (0, OnceLock::from(None)),
            Generation::Always => (0, OnceLock::new()),
        };
        Self { routines: laid_out(plan), generated, patience: patience.into() }
    }

    fn for_launch(&self, launch: &Launch) -> &(Plan, Layout) {
        let plan = &self.routines.0;
        let work = plan.cost.saturating_mul(launch.lanes.max(GRANULE) as u64);
        let patience = self.patience.load(Ordering::Relaxed).saturating_sub(work);
        self.patience.store(patience, Ordering::Relaxed);
        // A generated gather takes its indices as signed.
        let reaches =
            |slot: &crate::ir::Slot| i32::try_from(launch.buffers[slot.index()].len).is_ok();
        if patience > 0 || !plan.gathered.iter().all(reaches) {
            return &self.routines;
        }
        self.generated
            .get_or_init(|| generate(plan).map(laid_out))
            .as_ref()
            .unwrap_or(&self.routines)
    }
}
