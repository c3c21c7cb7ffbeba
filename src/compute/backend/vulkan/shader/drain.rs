//! Keeps an f32 sum from stalling in a busy cell of a scatter.
//!
//! Once a cell holds 2^24 terms, adding another no longer changes it. So one update in 2,048 also
//! *drains* its cell: it takes the sum out, and the cell starts afresh. The updates are drawn at
//! random, so each cell is drained as often as it is used. Each slot has one more binding, for the
//! drained sums; a launch too small to stall gives an empty log, and nothing is drained.

use spirv::Op;

use super::arguments::Number;
use super::module::Module;
use super::place::Place;
use super::scatter::{apply, copy_of, scatter};
use super::value::Val;
use crate::dtype::DType;
use crate::hashing::GOLDEN;
use crate::op::Combine;

/// The updates for each one that drains.
pub const PERIOD: u32 = 2048;
/// An entry of a log that no lane wrote.
pub const UNUSED_ENTRY: u64 = u64::MAX;
/// No cell has this index.
const NO_CELL: u32 = u32::MAX;
const NEGATIVE_ZERO: u32 = 1 << 31;
const MIXER: u32 = (GOLDEN >> 32) as u32;

/// How a kernel adds to one f32 target.
#[derive(Clone, Copy, Debug)]
pub struct Sum {
    pub slot: u32,
    /// The statements that scatter into it.
    pub statements: u32,
    /// Whether any of them is in a loop, so that nothing bounds the number of updates. The slot is
    /// then bound to a copy, and drained sums go to the real target. Otherwise they go to a *log*
    /// of indices and sums, whose length does not depend on the target's.
    pub is_in_loop: bool,
}

impl Sum {
    /// Each stretch of [`PERIOD`] lanes has an entry for each statement.
    pub fn log_entries(self, lanes: usize) -> usize {
        lanes.div_ceil(PERIOD as usize) * self.statements.min(PERIOD) as usize
    }
}

/// The code that drains one slot.
pub struct Drain<'m> {
    pub sum: Sum,
    binding: u32,
    /// How many of the slot's statements have been emitted.
    emitted: u32,
    /// In a loop, the state of a random generator. Otherwise the cell that the lane will drain.
    state: Place<'m>,
}

fn hash(value: Val<'_>) -> Val<'_> {
    let mixed = (value + 1) * MIXER;
    (mixed ^ (mixed >> 15)) * MIXER
}

/// The statement whose cell the lane drains, if there are that many. In each stretch, every number
/// below [`PERIOD`] falls to one lane. They start at multiples of the golden ratio, which no
/// pattern of indices keeps step with.
fn turn(lane: Val<'_>) -> Val<'_> {
    (lane + (((lane >> PERIOD.ilog2()) * MIXER) >> (32 - PERIOD.ilog2()))) & (PERIOD - 1)
}

impl<'m> Drain<'m> {
    pub fn new(module: &'m Module, sum: Sum, binding: u32) -> Self {
        let first = if sum.is_in_loop { hash(module.invocation()) } else { module.uint(NO_CELL) };
        Self { sum, binding, emitted: 0, state: first.variable() }
    }

    /// Follows a scatter to `index` in the lanes that are `active`.
    pub fn follow(&mut self, lane: Val<'m>, index: Val<'m>, active: Val<'m>) {
        let module = lane.module;
        if !self.sum.is_in_loop {
            let is_drawn = active & turn(lane).eq(self.emitted % PERIOD);
            self.emitted += 1;
            return self.state.update(|cell| is_drawn.select(index, cell));
        }
        self.state.update(|random| random * 747_796_405 + 2_891_336_453);
        module.when(active & self.state.load().le(u32::MAX / PERIOD), || {
            apply(self.binding, Combine::Add, index, self.take(index).bitcast(DType::F32));
        });
    }

    /// Follows all the statements of a lane.
    pub fn end_lane(&mut self, lane: Val<'m>) {
        if self.sum.is_in_loop {
            return;
        }
        let (module, cell) = (lane.module, self.state.load());
        module.when(cell.ne(NO_CELL) & module.number(Number::Length(self.binding)).ne(0), || {
            let entry = (lane >> PERIOD.ilog2()) * self.sum.statements.min(PERIOD) + turn(lane);
            let both = (cell.wide() << module.uint(32)) | self.take(cell).wide();
            module.element(self.binding, DType::U64, entry).store(both);
        });
        self.state.store(module.uint(NO_CELL));
        self.emitted = 0;
    }

    /// Empties a cell, and gives the bits that it held.
    fn take(&self, index: Val<'m>) -> Val<'m> {
        let (module, slot) = (index.module, self.sum.slot);
        let cell = module.element(slot, DType::U32, copy_of(module, slot) + index);
        cell.atomic(Op::AtomicExchange, &[module.uint(NEGATIVE_ZERO)])
    }
}

/// Adds the sums of the log in binding 0 to the target in binding 1, with an invocation for each.
pub fn emit_restore(module: &Module) {
    let position = module.invocation();
    module.when(position.lt(module.number(Number::Length(0))), || {
        let entry = module.element(0, DType::U64, position).load();
        let [index, sum] = [entry >> module.uint(32), entry].map(|half| half.resize(DType::U32));
        let add = || {
            scatter(
                1,
                Combine::Add,
                index,
                sum.bitcast(DType::F32),
                Some(&|| index.is_same_in_subgroup()),
            )
        };
        module.when(index.ne(NO_CELL), add);
    });
}
