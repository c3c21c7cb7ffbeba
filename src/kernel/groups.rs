//! Puts each step into the kernels that need it.
//!
//! The values that are stored in one batch and one stage, over as many lanes, share a kernel if they
//! share an operand or are small. Any other step is computed inside each kernel that uses it, unless
//! the first of them stores it for the rest: if `sharing` chose it, or if they are too many.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::plan::{Plan, Task, Work};
use super::stages::Stages;
use crate::graph::Op;
use crate::graph::listing::Position;
use crate::rewrite::cost::{self, Reason};

/// From this many lanes on a launch costs little beside its work, and unrelated values are better
/// apart: each kernel streams through fewer buffers, and equal kernels compile once.
const MANY_LANES: usize = 1 << 17;

/// When a group runs. No two groups have the same time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time {
    pub batch: u32,
    /// Only outputs wait for it, and `merge` has put it off.
    pub is_tail: bool,
    pub stage: u32,
    /// Later steps make their groups first, so this is the order of the listing.
    order: Reverse<GroupId>,
}

/// A task before it is merged with others or cut.
pub struct Group {
    pub time: Time,
    pub task: Task,
}

/// The groups in an order in which they can run, and why each step is stored.
pub struct Grouping {
    pub groups: Vec<Group>,
    pub stored: Vec<Option<Reason>>,
}

/// Indexes the groups while they are made.
type GroupId = u32;
type GroupIds = SmallVec<[GroupId; 4]>;

struct Grouper<'a> {
    plan: &'a Plan,
    stages: &'a Stages,
    batches: &'a [u32],
    stored: Vec<Option<Reason>>,
    groups: Vec<Group>,
    shared: &'a HashSet<Position>,
    /// The kernels of each batch, stage and number of lanes, which differ in the axis that they reduce.
    kernels: HashMap<(u32, u32, usize), SmallVec<[GroupId; 2]>>,
    /// The one group of each call, which writes all its members.
    calls: HashMap<Position, GroupId>,
}

/// `shared` are stored if several kernels need them. `batches` has each step's batch, or is empty if
/// there is only one.
pub fn group(
    plan: &Plan,
    stages: &Stages,
    shared: &HashSet<Position>,
    batches: &[u32],
) -> Grouping {
    let (stored, (groups, kernels, calls)) = (stages.stored.clone(), Default::default());
    let mut grouper = Grouper { plan, stages, batches, stored, groups, shared, kernels, calls };
    // Users come before their operands here, so a step's turn comes when all that need it are known.
    let mut needed_by: HashMap<Position, GroupIds> = HashMap::new();
    for at in plan.steps().rev().filter(|&at| !plan.is_input(at)) {
        let mut users = needed_by.remove(&at).unwrap_or_default();
        users.sort_unstable();
        users.dedup();
        let computing = grouper.place(at, users);
        computing.iter().for_each(|&group| grouper.groups[group as usize].task.steps.push(at));
        for arg in plan.args(at).filter(|&arg| !plan.is_free(arg) && !plan.is_input(arg)) {
            let users = needed_by.entry(arg).or_default();
            if !users.ends_with(&computing) {
                users.extend_from_slice(&computing);
            }
        }
    }

    let Grouper { mut groups, stored, .. } = grouper;
    groups.sort_unstable_by_key(|group| group.time);
    for Group { task, .. } in &mut groups {
        task.steps.reverse();
        task.writes.reverse();
    }
    Grouping { groups, stored }
}

impl Grouper<'_> {
    /// Decides whether the step is stored, and gives the groups that compute it.
    fn place(&mut self, at: Position, mut users: GroupIds) -> GroupIds {
        let stage = self.stages.stages[at as usize];
        // A loop or a search runs in its own stage, so that its other results do not run it again.
        let is_long = matches!(self.plan.listing[at].op, Op::Output(_) | Op::Intersect { .. });
        if is_long && users.iter().any(|&user| self.time(user).stage > stage) {
            self.stored[at as usize].get_or_insert(Reason::Costly);
        }
        let writer = if self.stored[at as usize].is_some() {
            self.find(self.batches.get(at as usize).copied().unwrap_or(0), at)
        } else if let Some(writer) = self.share(at, &users) {
            self.stored[at as usize] = Some(Reason::Costly);
            writer
        } else {
            return users;
        };
        self.groups[writer as usize].task.writes.push(at);
        // A kernel of the same stage may run before the writer, and then computes the value itself.
        users.retain(|&mut user| self.time(user) < self.time(writer));
        users.push(writer);
        users
    }

    /// The group that should store the step for the other `users`, if that is worth it.
    fn share(&mut self, at: Position, users: &[GroupId]) -> Option<GroupId> {
        if users.len() < 2 || self.plan.listing[at].op.is_tuple() {
            return None;
        }
        let first = users.iter().copied().min_by_key(|&user| self.time(user))?;
        let (cost, len) = (u32::from(self.stages.costs[at as usize]), self.plan.lanes(at));
        if matches!(self.groups[first as usize].task.work, Work::Kernel { lanes, .. } if lanes > len)
        {
            // A wide kernel cannot store a value of one element, so that needs a kernel of its own.
            let wasted = cost.saturating_mul(users.len() as u32 - 1);
            return cost::worth_hoisting(wasted).then(|| self.find(self.time(first).batch, at));
        }
        (self.shared.contains(&at) || cost::has_too_many_copies(cost, users.len())).then_some(first)
    }

    fn time(&self, group: GroupId) -> Time {
        self.groups[group as usize].time
    }

    /// The group of that batch that can store the step in the step's own stage.
    fn find(&mut self, batch: u32, at: Position) -> GroupId {
        let (stage, work) = (self.stages.stages[at as usize], self.plan.work(at));
        let next = self.groups.len() as GroupId;
        if let Work::Kernel { lanes, axis: wanted } = work {
            let candidates = self.kernels.entry((batch, stage, lanes)).or_default();
            for &group in candidates.iter() {
                if let Work::Kernel { axis, .. } = &mut self.groups[group as usize].task.work
                    && (wanted.is_none() || axis.is_none() || *axis == wanted)
                {
                    *axis = axis.or(wanted);
                    return group;
                }
            }
            candidates.push(next);
        }
        if let Some(call) = self.plan.call_of(at) {
            let group = *self.calls.entry(call).or_insert(next);
            if group != next {
                return group;
            }
        }
        let time = Time { batch, is_tail: false, stage, order: Reverse(next) };
        self.groups.push(Group { time, task: Task::new(work) });
        next
    }
}

/// Takes each large kernel apart into pieces that share no step, no input and no earlier kernel.
pub fn separate_unrelated(plan: &Plan, groups: Vec<Group>) -> Vec<Group> {
    let may_part = |task: &Task| {
        matches!(task.work, Work::Kernel { lanes: MANY_LANES.., .. }) && task.writes.len() > 1
    };
    if !groups.iter().any(|group| may_part(&group.task)) {
        return groups;
    }
    // For each stored value, the first value that its kernel stores.
    let mut siblings: HashMap<Position, Position> = HashMap::new();
    let mut separated = Vec::with_capacity(groups.len());
    for Group { time, task } in groups {
        let pieces = if may_part(&task) { pieces(plan, task, &siblings) } else { vec![task] };
        for task in pieces {
            siblings.extend(task.writes.iter().map(|&at| (at, task.writes[0])));
            separated.push(Group { time, task });
        }
    }
    separated
}

fn pieces(plan: &Plan, task: Task, siblings: &HashMap<Position, Position>) -> Vec<Task> {
    let index = |at: Position| task.steps.binary_search(&at).ok();
    let mut sets = Sets((0..task.steps.len()).collect());
    let mut first_loader: HashMap<Position, usize> = HashMap::new();
    for (user, &at) in task.steps.iter().enumerate().filter(|&(_, &at)| plan.lanes(at) > 1) {
        for arg in plan.args(at).filter(|&arg| !plan.is_free(arg)) {
            match index(arg) {
                Some(operand) if plan.lanes(arg) > 1 => sets.join(user, operand),
                None if plan.len(arg) > 1 => {
                    let origin = siblings.get(&arg).copied().unwrap_or(arg);
                    sets.join(user, *first_loader.entry(origin).or_insert(user));
                }
                // A value of one element is cheap to share.
                _ => {}
            }
        }
    }

    let mut numbers: HashMap<usize, usize> = HashMap::new();
    let mut writes: Vec<Vec<Position>> = Vec::new();
    for &at in &task.writes {
        let set = sets.find(index(at).expect("a task computes what it writes"));
        let number = *numbers.entry(set).or_insert(writes.len());
        writes.resize(writes.len().max(number + 1), Vec::new());
        writes[number].push(at);
    }
    if writes.len() == 1 {
        return vec![task];
    }

    // Each piece takes all that its writes are computed from, so several may take a narrow step.
    let mut taken_by = vec![usize::MAX; task.steps.len()];
    let piece = |(number, writes): (usize, Vec<Position>)| {
        let (mut steps, mut pending) = (Vec::new(), writes.clone());
        while let Some(at) = pending.pop() {
            if index(at).is_some_and(|i| std::mem::replace(&mut taken_by[i], number) != number) {
                steps.push(at);
                pending.extend(plan.args(at).filter(|&arg| !plan.is_free(arg)));
            }
        }
        steps.sort_unstable();
        let reduces = |&&at: &&Position| matches!(plan.listing[at].op, Op::Reduce { .. });
        let work = plan.work(*writes.iter().find(reduces).unwrap_or(&writes[0]));
        Task { steps, writes, ..Task::new(work) }
    };
    writes.into_iter().enumerate().map(piece).collect()
}

/// Disjoint sets. Each element leads to another of its set, and the last to itself.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut element: usize) -> usize {
        while self.0[element] != element {
            self.0[element] = self.0[self.0[element]];
            element = self.0[element];
        }
        element
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}
