//! Estimates how much code a run of steps comes to, once its functions are expanded.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::plan::{Plan, Task};
use crate::graph::index_map::{IndexMap, MapAxis};
use crate::graph::listing::{Listing, Position, Step};
use crate::graph::{Class, Op, Role};
use crate::ir::code_size::CodeLimit;
use crate::op::{Binary, Unary};

/// Instructions that split a coordinate off a lane's number. They read three params.
const DIVISION: usize = 10;
/// A scatter, a reduction or a print is about as much code as this many plain stores.
const ACCESSES_TO_COMBINE: usize = 3;
/// The same for the search of a tree of triangles.
const ACCESSES_TO_SEARCH: usize = 24;

/// The code of one part of a task, while steps are added to it in order.
pub struct CodeSize<'a> {
    plan: &'a Plan,
    limit: CodeLimit,
    /// The one-element steps, which each part computes for itself, in order.
    narrow: &'a [Position],
    /// The last step that reads each value, unless the task stores the value anyway.
    last_users: HashMap<Position, Position>,
    /// The values that the part has, and whether each counts as stored.
    held: HashMap<Position, bool>,
    /// The axes of the part's index maps, numbered from the innermost. Equal ones share code.
    axes: HashSet<(usize, MapAxis)>,
    /// It includes a store of each value that a later part would need.
    size: usize,
    largest_step: usize,
    /// The size at which a part is full.
    most: usize,
}

impl<'a> CodeSize<'a> {
    /// `None` if the task is small enough as it is. It has the steps `wide` and `narrow`.
    pub fn if_too_large(
        plan: &'a Plan,
        task: &Task,
        (wide, narrow): (&[Position], &'a [Position]),
        limit: CodeLimit,
    ) -> Option<Self> {
        let mut last_users = HashMap::new();
        for &at in wide {
            last_users.extend(plan.args(at).map(|arg| (arg, at)));
        }
        for at in &task.writes {
            last_users.remove(at);
        }
        // Once there must be several parts, smaller ones compile sooner.
        let (held, axes, most) = (HashMap::new(), HashSet::new(), limit.most / 2);
        let mut code =
            Self { plan, limit, narrow, last_users, held, axes, size: 0, largest_step: 0, most };
        wide.iter().for_each(|&at| code.add(at));
        // A large loop cannot be cut, and cutting off the little that surrounds it gains nothing.
        (code.size - code.largest_step > limit.most).then_some(code)
    }

    pub fn start_part(&mut self) {
        (self.held, self.axes, self.size) = (HashMap::new(), HashSet::new(), 0);
    }

    pub fn is_full(&self) -> bool {
        self.size >= self.most
    }

    pub fn is_half_full(&self) -> bool {
        2 * self.size >= self.most
    }

    pub fn add(&mut self, wide_step: Position) {
        let (plan, access) = (self.plan, self.limit.access);
        // A value counts as stored until its last user joins the part.
        if !plan.listing[wide_step].op.is_tuple() {
            self.size += access;
            self.held.insert(wide_step, true);
        }
        let mut pending = SmallVec::<[Position; 4]>::from_slice(&[wide_step]);
        while let Some(at) = pending.pop() {
            let size = of_step(&plan.listing, at, &self.limit);
            self.largest_step = self.largest_step.max(size);
            self.size += size;
            self.add_indices(&plan.listing[at]);
            for (index, arg) in plan.args(at).enumerate() {
                if let Some(awaits_store) = self.held.get_mut(&arg) {
                    if *awaits_store && self.last_users.get(&arg) == Some(&at) {
                        *awaits_store = false;
                        self.size -= access;
                    }
                    continue;
                }
                self.held.insert(arg, false);
                let is_lane = plan.listing[at].op.operand_role(index) == Role::Lane;
                if self.narrow.binary_search(&arg).is_ok() {
                    pending.push(arg);
                } else if is_lane && !plan.is_free(arg) && !plan.listing[arg].op.is_tuple() {
                    self.size += access;
                }
            }
        }
    }

    fn add_indices(&mut self, step: &Step) {
        match &step.op {
            Op::Load(map) | Op::Index(map) | Op::Inside(map) => self.add_index(map),
            Op::Put(maps) => maps.iter().for_each(|map| self.add_index(map)),
            _ => {}
        }
    }

    fn add_index(&mut self, map: &IndexMap) {
        let param = self.limit.param;
        self.size += param + map.axes.len();
        for (depth, &axis) in map.axes.iter().rev().enumerate() {
            if self.axes.insert((depth, axis)) {
                let is_outermost = depth + 1 == map.axes.len();
                self.size += if is_outermost { 0 } else { DIVISION + 3 * param };
                self.size += if axis.is_padded() { 3 * param } else { param };
            }
        }
    }
}

/// One step's code, with its bodies' and without its index maps and the loads of its operands.
fn of_step(listing: &Listing, at: Position, limit: &CodeLimit) -> usize {
    let (mut size, mut bodies) = (without_bodies(listing, at, limit), Vec::new());
    bodies.extend(bodies_of(&listing[at].op));
    while let Some(body) = bodies.pop() {
        for at in body.positions() {
            size += without_bodies(body, at, limit);
            bodies.extend(bodies_of(&body[at].op));
        }
    }
    size
}

fn bodies_of(op: &Op) -> &[Listing] {
    if let Op::Control(control) = op { &control.bodies } else { &[] }
}

fn without_bodies(listing: &Listing, at: Position, limit: &CodeLimit) -> usize {
    let step = &listing[at];
    let own = match (step.op.class(), &step.op) {
        (_, &Op::Unary(Unary::Elementary(function))) => limit.of_function(function, step.dtype),
        (_, &Op::Binary(Binary::Elementary(function))) => limit.of_function2(function, step.dtype),
        (_, Op::Put(maps)) => maps.len() * limit.access,
        (_, Op::Intersect { .. }) => ACCESSES_TO_SEARCH * limit.access,
        // One side of the matrix is written out, and the other is a loop.
        (_, Op::Control(control)) if control.product().is_some() => {
            control.size * limit.access / 2 + limit.branch
        }
        (_, Op::Print(_)) | (Class::Scatter | Class::Reduction, _) => {
            ACCESSES_TO_COMBINE * limit.access
        }
        (Class::Access | Class::Movement, _) => limit.access,
        (Class::Arithmetic, _) => 1,
        (Class::Tuple, op) => bodies_of(op).len() * limit.branch,
        (Class::Leaf | Class::Identity | Class::Member | Class::Collective, _) => 0,
    };
    let is_literal = |&&arg: &&Position| matches!(listing[arg].op, Op::Literal(..));
    own + listing.args(at).iter().filter(is_literal).count() * limit.param
}
