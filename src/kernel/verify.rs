//! Checks a plan. A failure is a bug in Tuff.
//!
//! The invariants:
//! - A task's steps and writes are in order, none is an identity or an input, and it computes what
//!   it writes. It writes something.
//! - Whatever a task reads from memory is an input or was written earlier, and has not been freed.
//! - At the end the outputs are in memory, and nothing else that a task wrote.
//! - A fill or a collective is one step, and a call has no others than the members that it writes.
//! - A kernel's steps have its lanes, or one lane. It writes only those that have its lanes, and its
//!   reductions have its axis.
//! - No kernel reads a reduction or a scatter of its own by lane. A scatter may go on from another.
//! - A chain's kernels divide into its rows, and read only their own rows of each other's writes.
//! - A control's members follow it directly, and each step that can fault has a site.

use super::plan::{Chain, Plan, Task, Work};
use super::rows::{rows_of_read, rows_of_task};
use crate::buffer::FaultReport;
use crate::error::{Result, error};
use crate::graph::listing::Position;
use crate::graph::{Class, Role};
use crate::rewrite::verify::{Verdict, require};

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Nowhere,
    InMemory,
    Freed,
}

pub fn verify(plan: &Plan) -> Result<()> {
    let at_start = |at| if plan.is_input(at) { Place::InMemory } else { Place::Nowhere };
    let mut places: Vec<Place> = plan.listing.positions().map(at_start).collect();
    for (index, task) in plan.tasks.iter().enumerate() {
        lists(plan, task)
            .and_then(|()| work(plan, task))
            .and_then(|()| memory(plan, task, &mut places))
            .map_err(|why| {
                error!(Internal, "task {index}, which writes {:?}: {why}", task.writes)
            })?;
    }
    let chains = plan.chains.iter().try_for_each(|it| chain(plan, it));
    chains.map_err(|why| error!(Internal, "{why}"))?;
    at_end(plan, places).map_err(|why| error!(Internal, "after the last task, {why}"))
}

fn lists(plan: &Plan, task: &Task) -> Verdict {
    let ascends = |list: &[Position]| list.is_sorted_by(|a, b| a < b);
    require(ascends(&task.steps) && ascends(&task.writes), "its lists are out of order")?;
    let is_computed = |&at: &Position| plan.source(at) == at && !plan.is_input(at);
    require(task.steps.iter().all(is_computed), "it has an identity or an input as a step")?;
    require(!task.writes.is_empty(), "it writes nothing")?;
    require(task.writes.iter().all(|&at| task.computes(at)), "it does not compute a write")?;
    let faulting = task.steps.iter().filter(|&&at| plan.listing[at].op.can_fault());
    let are_numbered = task.sites.iter().all(|&site| site < FaultReport::SITES);
    require(faulting.count() == task.sites.len() && are_numbered, "a fault has no site")
}

fn work(plan: &Plan, task: &Task) -> Verdict {
    if matches!(task.work, Work::Call) {
        let are_members = task.writes.iter().all(|&at| plan.call_of(at) == Some(task.steps[0]));
        return require(are_members && task.steps[1..] == task.writes, "a call has other steps");
    }
    let Work::Kernel { lanes, axis } = task.work else {
        let kind = |work: Work| std::mem::discriminant(&work);
        let fits = task.steps.len() == 1 && kind(plan.work(task.steps[0])) == kind(task.work);
        return require(fits, "a fill or a collective is not one such step");
    };
    require(task.writes.iter().all(|&at| plan.lanes(at) == lanes), "a write has other lanes")?;
    for (index, &at) in task.steps.iter().enumerate() {
        let op = &plan.listing[at].op;
        let Work::Kernel { lanes: own_lanes, axis: own_axis } = plan.work(at) else {
            return Err("a kernel has a fill or a collective as a step");
        };
        let is_scalar = own_lanes == 1 && plan.barrier(at).is_none();
        require(own_lanes == lanes || is_scalar, "a step has other lanes")?;
        require(own_axis.is_none() || own_axis == axis, "a reduction has another axis")?;
        if op.class() == Class::Member {
            let (tuple, before) = (plan.listing.args(at), task.steps[index.saturating_sub(1)]);
            let follows = index > 0 && (before == tuple[0] || plan.listing.args(before) == tuple);
            require(follows, "a member is parted from its control")?;
        }
        let by_lane = plan.args(at).enumerate().filter(|&(i, _)| op.operand_role(i) == Role::Lane);
        let mut own = by_lane.map(|(_, arg)| arg).filter(|&arg| task.computes(arg));
        require(own.all(|arg| plan.barrier(arg).is_none()), "it reads an unfinished result")?;
    }
    Ok(())
}

fn memory(plan: &Plan, task: &Task, places: &mut [Place]) -> Verdict {
    let is_there = plan.reads(task).all(|read| places[read.value as usize] == Place::InMemory);
    require(is_there, "it reads a value that is not in memory")?;
    // Two kernels that both compute a value, and are both cut, may both write it.
    task.writes.iter().for_each(|&at| places[at as usize] = Place::InMemory);
    let free = |&at: &Position| std::mem::replace(&mut places[at as usize], Place::Freed);
    let were_there = task.frees.iter().map(free).all(|place| place == Place::InMemory);
    require(were_there, "it frees what is not in memory")
}

fn chain(plan: &Plan, Chain { tasks, rows }: &Chain) -> Verdict {
    let tasks = &plan.tasks[tasks.clone()];
    let is_written = |at: Position| tasks.iter().any(|it| it.writes.binary_search(&at).is_ok());
    let reads = tasks.iter().flat_map(|task| plan.reads(task)).filter(|it| is_written(it.value));
    let own = tasks.iter().map(|task| rows_of_task(plan, task));
    let mut all = own.chain(reads.map(|read| rows_of_read(plan, read)));
    require(all.all(|most| most.is_multiple_of(*rows)), "a chain does not keep to its rows")
}

fn at_end(plan: &Plan, mut places: Vec<Place>) -> Verdict {
    let outputs = || plan.listing.outputs.iter().map(|&at| plan.source(at) as usize);
    require(outputs().all(|at| places[at] == Place::InMemory), "an output is not in memory")?;
    outputs().for_each(|at| places[at] = Place::Freed);
    let is_left = |at: Position| places[at as usize] == Place::InMemory && !plan.is_input(at);
    require(!plan.listing.positions().any(is_left), "a temporary has not been freed")
}
