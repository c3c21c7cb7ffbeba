//! Finds the values that must go through memory, and gives each step its stage.
//!
//! A step's *stage* is the number of trips through memory before it can run. In `x / sum(x)` the sum
//! is in stage 0. It is complete only when its kernel has ended, so the division is in stage 1.

use hashbrown::HashMap;

use super::plan::Plan;
use crate::graph::listing::Position;
use crate::graph::{Class, Op, Role};
use crate::rewrite::cost::{self, Reason};

/// Each list has an entry for each step.
pub struct Stages {
    pub stages: Vec<u32>,
    pub stored: Vec<Option<Reason>>,
    /// What an element costs to compute from values in memory. An operand counts once for each use.
    pub costs: Vec<u16>,
    /// How often it is an operand, up to 255.
    pub uses: Vec<u8>,
}

pub fn stages(plan: &Plan) -> Stages {
    let (listing, len) = (&plan.listing, plan.listing.len());
    let (mut stages, mut costs) = (vec![0; len], vec![0_u16; len]);
    let (mut stored, mut uses) = (vec![None; len], vec![0_u8; len]);
    for &output in &listing.outputs {
        stored[plan.source(output) as usize] = Some(Reason::Output);
    }
    for arg in plan.steps().flat_map(|at| plan.args(at)) {
        uses[arg as usize] = uses[arg as usize].saturating_add(1);
    }
    let mut updates = Updates::new(plan);

    for at in plan.steps() {
        let op = &listing[at].op;
        let (mut stage, mut cost) = (0, op.weight());
        for (index, arg) in plan.args(at).enumerate() {
            let (role, slot) = (op.operand_role(index), arg as usize);
            let reason = match listing[arg].op {
                Op::Input(_) => continue,
                // A fill can run at any time, and a scatter fills its own target.
                Op::Literal(..) if role != Role::Table => continue,
                Op::Literal(..) => {
                    stored[slot].get_or_insert(Reason::Table);
                    continue;
                }
                Op::Control(_) | Op::Call(_) => None,
                _ if role == Role::Target
                    && (uses[slot], stored[slot]) == (1, None)
                    && commute(plan, arg, at) =>
                {
                    None
                }
                _ => reason_to_store(plan, arg, costs[slot], role, at),
            };
            stored[slot] = stored[slot].or(reason);
            stage = stage.max(stages[slot] + u32::from(reason.is_some()));
            if reason.is_none() && plan.lanes(arg) == plan.lanes(at) {
                cost += u32::from(costs[slot]);
            }
        }
        if let Some(table) = updates.read_by(plan, at) {
            stored[at as usize].get_or_insert(Reason::ReadBeforeScatter);
            updates.wait_for(table, stage);
        }
        stage = stage.max(updates.first_stage_of(plan, at, &stages));
        (stages[at as usize], costs[at as usize]) = (stage, cost.min(u16::MAX.into()) as u16);
    }
    Stages { stages, stored, costs, uses }
}

/// Why `user` can take its operand `arg` only from memory.
fn reason_to_store(
    plan: &Plan,
    arg: Position,
    cost: u16,
    role: Role,
    user: Position,
) -> Option<Reason> {
    plan.barrier(arg).or_else(|| match role {
        Role::Table if plan.listing[user].op.class() == Class::Movement => Some(Reason::Viewed),
        Role::Table => Some(Reason::Table),
        Role::Target | Role::Local => Some(Reason::Target),
        Role::Lane if plan.compared.contains(&arg) => Some(Reason::Compared),
        Role::Lane => (plan.lanes(arg) < plan.lanes(user) && cost::worth_hoisting(cost.into()))
            .then_some(Reason::Costly),
    })
}

/// Whether two scatters, the second into the result of the first, may run in one kernel.
fn commute(plan: &Plan, first: Position, second: Position) -> bool {
    let lanes = plan.lanes(second);
    plan.lanes(first) == lanes
        && match (&plan.listing[first].op, &plan.listing[second].op) {
            (Op::Put(_), Op::Put(_)) => true,
            (Op::Scatter(a), Op::Scatter(b)) => a == b && (a.is_some() || lanes == 1),
            _ => false,
        }
}

/// The large arrays of which a few elements are read and a few overwritten, as in `x[t] = f(x[t-1])`.
///
/// A kernel cannot read the buffer that it scatters into, so it would copy the array. Instead what
/// is read is stored, and the scatter waits for the next stage, where it works in place.
struct Updates {
    /// For each target, the first stage after the reads so far; `None` if it is never read.
    targets: HashMap<Position, Option<u32>>,
}

impl Updates {
    fn new(plan: &Plan) -> Self {
        let targets = plan.steps().filter_map(|at| Self::updated_by(plan, at));
        let mut updates = Self { targets: targets.map(|target| (target, None)).collect() };
        if !updates.targets.is_empty() {
            for at in plan.steps() {
                updates.read_by(plan, at).into_iter().for_each(|table| updates.wait_for(table, 0));
            }
        }
        updates
    }

    fn updated_by(plan: &Plan, at: Position) -> Option<Position> {
        let is_update = plan.listing[at].op.class() == Class::Scatter
            && cost::is_sparse(plan.lanes(at), plan.len(at));
        is_update.then(|| plan.target(at)).flatten().filter(|&target| !plan.is_free(target))
    }

    /// The target of which the step reads a few elements.
    fn read_by(&self, plan: &Plan, at: Position) -> Option<Position> {
        let reads = matches!(plan.listing[at].op, Op::Gather | Op::Load(_));
        let table = plan.args(at).next().filter(|_| reads)?;
        (self.targets.contains_key(&table) && cost::is_sparse(plan.len(at), plan.len(table)))
            .then_some(table)
    }

    fn wait_for(&mut self, target: Position, stage: u32) {
        self.targets.entry(target).and_modify(|first| *first = (*first).max(Some(stage + 1)));
    }

    /// The first stage in which the step can overwrite its target.
    fn first_stage_of(&self, plan: &Plan, at: Position, stages: &[u32]) -> u32 {
        let first = |target: Position| {
            // A read that is listed after the scatter has no stage yet. It usually follows the target.
            let after_next = if plan.is_input(target) { 1 } else { stages[target as usize] + 2 };
            self.targets[&target].map(|first| first.max(after_next))
        };
        Self::updated_by(plan, at).and_then(first).unwrap_or(0)
    }
}
