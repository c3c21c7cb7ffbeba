//! Plans with their kernels, keyed by structure. A repeated step skips rewriting, scheduling,
//! lowering and the kernel cache.
//!
//! A plan is kept only once its structure comes a second time. So work that never repeats pays for
//! one hash, and evicts nothing.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicBool;

use foldhash::fast::FixedState;
use hashbrown::HashSet;

use super::context::State;
use super::execute::{Executable, execute, plan_for};
use super::recent::Recent;
use super::structure::{Structure, with_varying_scalars};
use crate::error::Result;
use crate::graph::NodeId;
use crate::graph::listing::Listing;

/// The most steps and kernel values that it keeps, at about 60 bytes each.
const CAPACITY: usize = 1 << 20;
/// What even the smallest plan counts for, and each of its tasks.
const FIXED_COST: usize = 1024;
const TASK_COST: usize = 16;
/// A key has about this many words for each step.
const WORDS_PER_STEP: usize = 8;
/// How many structures that have come once are remembered.
const MAX_SEEN: usize = 4096;

#[derive(Default)]
pub struct PlanCache {
    /// By the hash of the key.
    entries: Recent<u64, Box<Entry>, CAPACITY>,
    seen: HashSet<u64>,
}

struct Entry {
    key: Vec<u32>,
    executable: Executable,
    /// Known once all its kernels have been compiled.
    weight: Option<usize>,
}

impl PlanCache {
    /// Notes a structure, and tells whether it has come before.
    fn is_repeated(&mut self, hash: u64) -> bool {
        if self.seen.len() >= MAX_SEEN {
            self.seen.clear();
        }
        !self.seen.insert(hash)
    }

    fn keep(&mut self, hash: u64, mut entry: Box<Entry>) {
        let Entry { key, executable, weight } = &mut *entry;
        let weight = *weight.get_or_insert_with(|| {
            let tasks = executable.plan.tasks.len();
            FIXED_COST + TASK_COST * tasks + key.len() / WORDS_PER_STEP + executable.size()
        });
        if weight <= CAPACITY {
            self.entries.insert(hash, entry, weight);
        }
    }
}

/// Computes the listing's outputs and gives them to their `nodes`, by a cached plan if there is one.
pub fn compute(
    state: &mut State,
    listing: Listing,
    nodes: &[NodeId],
    cancel: &AtomicBool,
) -> Result<()> {
    let once = |state: &mut State, listing| {
        let plan = plan_for(state, listing)?;
        execute(state, (&plan, &mut []), &[], nodes, cancel)
    };
    // The search for a NaN reads the literals of the plan.
    let structure = if state.settings.check_nan { None } else { Structure::of(&listing) };
    let Some(Structure { key, scalars, .. }) = structure else { return once(state, listing) };
    let hash = FixedState::default().hash_one(&key);
    let mut entry = match state.plans.entries.remove(&hash).filter(|entry| entry.key == key) {
        Some(entry) => entry,
        None if state.plans.is_repeated(hash) => {
            let executable = Executable::new(state, with_varying_scalars(&listing)?)?;
            Box::new(Entry { key, executable, weight: None })
        }
        None => {
            drop((key, scalars));
            return once(state, listing);
        }
    };
    drop(listing);
    let Executable { plan, kernels } = &mut entry.executable;
    execute(state, (plan, kernels), &scalars, nodes, cancel)?;
    state.plans.keep(hash, entry);
    Ok(())
}
