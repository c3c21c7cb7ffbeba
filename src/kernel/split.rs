//! Cuts a kernel that is too large, so that the parts of a program that repeat share a key.
//!
//! A cut falls where a hash of the last few operations is least. That depends on the operations
//! alone, so in a repeating program every cut falls at the same point of the pattern.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use super::code_size::CodeSize;
use super::plan::{Plan, Task, Work};
use super::sites;
use crate::graph::Op;
use crate::graph::listing::Position;
use crate::hashing::GOLDEN;
use crate::ir::Limits;

/// Gives tasks that keep to the limits, with their fault sites numbered.
pub fn split(plan: &Plan, task: Task, limits: Limits) -> Vec<Task> {
    let limits = match (task.work, limits.one_lane) {
        (Work::Kernel { lanes: 1, .. }, Some((operations, slots))) => {
            Limits { operations, slots, ..limits }
        }
        _ => limits,
    };
    let mut tasks = cut(plan, task, limits);
    let mut next = 0;
    while let Some(task) = tasks.get_mut(next) {
        if let Some(sites) = sites::number(plan, task) {
            task.sites = sites;
            next += 1;
            continue;
        }
        // Halving ends, since the faults that reach a single step can all share a site.
        let Work::Kernel { lanes, .. } = task.work else { unreachable!("only kernels have sites") };
        let can_start_a_part = |&&at: &&Position| {
            plan.lanes(at) == lanes && !matches!(plan.listing[at].op, Op::Output(_))
        };
        let operations = task.steps.iter().filter(can_start_a_part).count() / 2;
        let parts = cut(plan, tasks.remove(next), Limits { operations, ..limits });
        tasks.splice(next..next, parts);
    }
    tasks
}

fn cut(plan: &Plan, task: Task, limits: Limits) -> Vec<Task> {
    let Work::Kernel { lanes, .. } = task.work else { return vec![task] };
    // One-element steps cannot be stored from a wide kernel; each part computes those it needs.
    let (wide, narrow): (Vec<Position>, Vec<Position>) =
        task.steps.iter().partition(|&&at| plan.lanes(at) == lanes);
    let too_large = |limit| CodeSize::if_too_large(plan, &task, (&wide, &narrow), limit);
    let mut code = limits.code.and_then(too_large);
    let mut parts: Vec<&[Position]> = Vec::new();
    let mut rest = wide.as_slice();
    while !rest.is_empty() {
        let taken = next_cut(plan, rest, &task.writes, limits, code.as_mut());
        let (part, after) = rest.split_at(taken);
        parts.push(part);
        rest = after;
    }
    if parts.len() == 1 {
        return vec![task];
    }

    let mut writes: HashMap<usize, Vec<Position>> = HashMap::new();
    let mut write = |at: Position| {
        let part = parts.partition_point(|part| part[0] <= at).checked_sub(1);
        if let Some(part) = part.filter(|&part| parts[part].binary_search(&at).is_ok()) {
            writes.entry(part).or_default().push(at);
        }
    };
    task.writes.iter().copied().for_each(&mut write);
    for part in &parts {
        part.iter()
            .flat_map(|&at| plan.args(at))
            .filter(|&arg| arg < part[0] && !plan.is_free(arg))
            .for_each(&mut write);
    }
    let make = |(index, part): (usize, &&[Position])| {
        let mut writes = writes.remove(&index).unwrap_or_default();
        writes.sort_unstable();
        writes.dedup();
        Task {
            work: task.work,
            steps: with_operands_among(plan, part, &narrow),
            writes,
            frees: Vec::new(),
            sites: Vec::new(),
        }
    };
    parts.iter().enumerate().map(make).collect()
}

/// How many of `steps` the next kernel takes.
fn next_cut(
    plan: &Plan,
    steps: &[Position],
    writes: &[Position],
    limits: Limits,
    mut code: Option<&mut CodeSize<'_>>,
) -> usize {
    let listing = &plan.listing;
    code.iter_mut().for_each(|code| code.start_part());
    let mut outside: HashSet<Position> = HashSet::new();
    let (mut operations, mut stores, mut recent) = (0, 0, 0_u64);
    let mut best: Option<(u64, usize)> = None;
    for (taken, &at) in steps.iter().enumerate() {
        let op = &listing[at].op;
        // A tuple's outputs follow it, and stay with it.
        if taken > 0 && !matches!(op, Op::Output(_)) {
            let slots = outside.len() + stores;
            let score = recent.wrapping_mul(GOLDEN);
            let is_half_full = 2 * operations >= limits.operations
                || 2 * slots >= limits.slots
                || code.as_deref().is_some_and(CodeSize::is_half_full);
            if is_half_full && best.is_none_or(|best| score <= best.0) {
                best = Some((score, taken));
            }
            if operations >= limits.operations
                || slots >= limits.slots
                || code.as_deref().is_some_and(CodeSize::is_full)
            {
                return best.map_or(taken, |best| best.1);
            }
        }
        // A body cannot be cut, so a large one leaves room for the few steps round it.
        operations += op.size().min(limits.operations.div_ceil(2));
        code.iter_mut().for_each(|code| code.add(at));
        stores += usize::from(writes.binary_search(&at).is_ok());
        let is_loaded = |arg: Position| {
            matches!(listing[arg].op, Op::Input(_)) || (arg < steps[0] && !plan.is_free(arg))
        };
        outside.extend(plan.args(at).filter(|&arg| is_loaded(arg)));
        let hasher = FixedState::default();
        let signature = match op {
            Op::Unary(_) | Op::Binary(_) => hasher.hash_one(op),
            _ => hasher.hash_one(std::mem::discriminant(op)),
        };
        recent = (recent << 2).wrapping_add(signature);
    }
    steps.len()
}

/// `steps`, and whichever of the sorted `candidates` they are computed from, in order.
fn with_operands_among(plan: &Plan, steps: &[Position], candidates: &[Position]) -> Vec<Position> {
    let mut all = steps.to_vec();
    if !candidates.is_empty() {
        let mut added = HashSet::new();
        let mut next = 0;
        while let Some(&at) = all.get(next) {
            all.extend(
                plan.args(at)
                    .filter(|arg| candidates.binary_search(arg).is_ok() && added.insert(*arg)),
            );
            next += 1;
        }
        all.sort_unstable();
    }
    all
}
