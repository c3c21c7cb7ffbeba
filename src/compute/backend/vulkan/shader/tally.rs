//! A small scatter target, kept in a work group's shared memory. The group's lanes combine into this
//! *tally*, and at the end the group passes on one value for each cell.
//!
//! A very small target has up to 32 interleaved copies in the tally, so that the members of a
//! subgroup write to different banks, whatever their indices.

use spirv::{Op, StorageClass};

use super::super::features::Features;
use super::super::wants::Feature;
use super::arguments::{Number, Source};
use super::arithmetic::combine;
use super::module::Module;
use super::place::Array;
use super::scatter::{compare_and_swap, integer_atomic, neutral, scatter};
use super::value::Val;
use crate::dtype::DType;
use crate::ir::{Access, SlotInfo};
use crate::op::Combine;

/// The size of a tally, and so of the largest target that can have one.
pub const CELLS: u32 = 1024;
const MOST_COPIES: u32 = 32;

pub fn takes(slot: SlotInfo) -> bool {
    matches!(slot.access, Access::Scatter(Some(_))) && slot.dtype.size() == 4
}

/// For a target of 1 to [`CELLS`] cells.
pub fn copies(cells: usize) -> usize {
    (CELLS as usize / cells.next_power_of_two()).min(MOST_COPIES as usize)
}

/// `None` if it takes compare-and-swap.
pub fn atomic_for(features: &Features, how: Combine, dtype: DType) -> Option<Op> {
    let adds_floats = (how, dtype) == (Combine::Add, DType::F32);
    if adds_floats && features.has(Feature::SharedFloat32AtomicAdd) {
        return Some(Op::AtomicFAddEXT);
    }
    integer_atomic(how, dtype)
}

pub struct Tally<'m> {
    pub slot: u32,
    how: Combine,
    dtype: DType,
    atomic: Option<Op>,
    cells: Array<'m>,
    copies_log: Val<'m>,
}

impl<'m> Tally<'m> {
    /// Every invocation must get here.
    pub fn new(module: &'m Module, slot: u32, how: Combine, dtype: DType) -> Self {
        let atomic = atomic_for(&module.features, how, dtype);
        // Only integers can be swapped.
        let stored = if atomic.is_some() { dtype } else { DType::U32 };
        let cells = module.array(StorageClass::Workgroup, stored, CELLS);
        for first in (0..CELLS).step_by(module.features.group_size as usize) {
            let empty = module.constant(neutral(how, dtype));
            cells.at(module.member() + first).store(empty.bitcast(stored));
        }
        module.barrier();
        let length_log = module.argument(Source::Logarithm(Number::Length(slot)));
        let copies_log = (module.uint(CELLS.ilog2()) - length_log).min(MOST_COPIES.ilog2());
        Self { slot, how, dtype, atomic, cells, copies_log }
    }

    fn copies(&self) -> Val<'m> {
        self.copies_log.module.uint(1) << self.copies_log
    }

    /// The index is in range.
    pub fn add(&self, index: Val<'m>, value: Val<'m>) {
        let copy = index.module.member() & (self.copies() - 1);
        let cell = self.cells.at((index << self.copies_log) + copy);
        match self.atomic {
            Some(op) => _ = cell.atomic(op, &[value]),
            None => compare_and_swap(cell, value, None, self.how, |old, value| {
                combine(self.how, old.bitcast(self.dtype), value).bits()
            }),
        }
    }

    /// Combines the tally into the target. Every invocation must get here.
    pub fn pass_on(&self) {
        let module = self.copies_log.module;
        module.barrier();
        let length = module.number(Number::Length(self.slot));
        module.count(module.member(), length, module.features.group_size, |index| {
            let empty = module.constant(neutral(self.how, self.dtype));
            let total = empty.variable();
            module.count(index, index + self.copies(), 1, |turn| {
                // Each member starts at another copy, and so in another bank.
                let at = (index << self.copies_log) + (turn & (self.copies() - 1));
                let part = self.cells.at(at).load();
                total.update(|total| combine(self.how, total, part.bitcast(self.dtype)));
            });
            let total = total.load();
            module.when(total.bits().ne(empty.bits()), || {
                scatter(self.slot, self.how, index, total, None);
            });
        });
    }
}
