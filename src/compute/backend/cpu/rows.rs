//! Finds gathers and scatter-adds of rows in a plan, and makes one step of each row.
//!
//! A row is the accesses to one slot, under one mask, at `base`, `base + 1`, `base + 2` and so on.
//! Its step checks the bounds once and moves neighbouring elements together.

use hashbrown::{HashMap, HashSet};

use super::plan::{Map, Operand, Place, Plan, Register, Row, Step};
use super::routines::Operation;
use crate::dtype::DType;
use crate::ir::{Access, Slot};
use crate::op::{Binary, Combine};

/// A larger constant is hardly a place in a row.
const LARGEST_OFFSET: u64 = 255;
const FEW_ROWS: usize = 3;

/// `constants` are the values of the uniforms that are constant.
pub fn join_rows(plan: &mut Plan, constants: &HashMap<u32, u64>) {
    let mut steps = std::mem::take(&mut plan.steps);
    let mut finder = Finder { plan, constants, unused: HashSet::new() };
    finder.block(&mut steps, false);
    let mut unused = finder.unused;
    if !unused.is_empty() {
        plan.bound_registers().for_each(|register| _ = unused.remove(&register));
        keep_read(&steps, &mut unused);
        remove(&mut steps, &unused);
    }
    plan.steps = steps;
}

struct Finder<'a> {
    plan: &'a Plan,
    constants: &'a HashMap<u32, u64>,
    /// The sums `base + j` that rows have replaced, and that nothing else may need.
    unused: HashSet<Register>,
}

/// An access: its position in the block, its offset from the base, its place and its value.
type Member = (usize, u32, Place, Register);

impl Finder<'_> {
    fn block(&mut self, steps: &mut Vec<Step>, is_in_loop: bool) {
        for step in steps.iter_mut() {
            let is_in_loop = is_in_loop || matches!(step, Step::Loop(_));
            step.blocks_mut().for_each(|block| self.block(block, is_in_loop));
        }
        self.join(steps, is_in_loop);
    }

    /// The base and the offset, if the step adds a small constant to a u32.
    fn sum(&self, map: &Map) -> Option<(Register, u32)> {
        let ([Operand::Varying(base), Operand::Uniform(offset), _]
        | [Operand::Uniform(offset), Operand::Varying(base), _]) = map.operands
        else {
            return None;
        };
        let offset = *self.constants.get(&offset).filter(|&&it| it <= LARGEST_OFFSET)?;
        (map.operation == Operation::Binary(Binary::Add, DType::U32))
            .then_some((base, offset as u32))
    }

    /// Kept out of `block`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    fn join(&mut self, steps: &mut Vec<Step>, is_in_loop: bool) {
        let mut sums = HashMap::new();
        let mut open = HashMap::<(Slot, Register, Option<Register>), usize>::new();
        let mut rows = Vec::<(Register, Vec<Member>)>::new();
        for (position, step) in steps.iter().enumerate() {
            let (place, value) = match *step {
                Step::Map(map) => {
                    sums.extend(self.sum(&map).map(|sum| (map.target, sum)));
                    continue;
                }
                Step::Gather { target, place } if self.plan.size(target) >= 4 => (place, target),
                // Indices with a known stride may be consecutive, which is faster still.
                Step::Scatter { value, place }
                    if place.stride.is_none() && self.is_summed(place.slot) =>
                {
                    (place, value)
                }
                _ => continue,
            };
            let (base, offset) = sums.get(&place.index).copied().unwrap_or((place.index, 0));
            let row = open.entry((place.slot, base, place.mask)).or_insert(rows.len());
            if rows.get(*row).is_none_or(|(_, members)| members.iter().any(|it| it.1 == offset)) {
                *row = rows.len();
                rows.push((base, Vec::new()));
            }
            rows[*row].1.push((position, offset, place, value));
        }

        // Generated code can run a loop's single gathers for many trips on end, and a row's not.
        // That gains nothing if the loop scatters, or gathers much.
        let scatters = steps.iter().any(|step| matches!(step, Step::Scatter { .. }));
        let fewest = if is_in_loop && !scatters && rows.len() <= FEW_ROWS { 3 } else { 2 };
        let mut replaced = HashMap::new();
        for (base, mut members) in rows.into_iter().filter(|(_, members)| members.len() >= fewest) {
            let (first, last) = (members[0].0, members[members.len() - 1].0);
            replaced.extend(members.iter().map(|it| (it.0, None)));
            self.unused.extend(members.iter().map(|it| it.2.index).filter(|&it| it != base));
            members.sort_unstable_by_key(|it| it.1);
            let row = Box::new(Row {
                place: Place { index: base, stride: None, ..members[0].2 },
                offsets: members.iter().map(|it| it.1).collect(),
                sites: members.iter().map(|it| it.2.site).collect(),
                values: members.iter().map(|it| it.3).collect(),
            });
            match steps[first] {
                Step::Gather { .. } => replaced.insert(first, Some(Step::GatherRow(row))),
                _ => replaced.insert(last, Some(Step::ScatterRow(row))),
            };
        }
        if !replaced.is_empty() {
            let old = std::mem::take(steps).into_iter().enumerate();
            steps.extend(old.filter_map(|(at, step)| replaced.remove(&at).unwrap_or(Some(step))));
        }
    }

    fn is_summed(&self, slot: Slot) -> bool {
        let info = self.plan.slots[slot.index()];
        info.access == Access::Scatter(Some(Combine::Add))
            && matches!(info.dtype, DType::F32 | DType::F64)
    }
}

/// Takes the registers that the steps read out of `unused`.
fn keep_read(steps: &[Step], unused: &mut HashSet<Register>) {
    for step in steps {
        step.reads().iter().for_each(|register| _ = unused.remove(register));
        step.blocks().for_each(|block| keep_read(block, unused));
    }
}

fn remove(steps: &mut Vec<Step>, unused: &HashSet<Register>) {
    steps.retain(|step| !matches!(step, Step::Map(map) if unused.contains(&map.target)));
    steps.iter_mut().flat_map(Step::blocks_mut).for_each(|block| remove(block, unused));
}
