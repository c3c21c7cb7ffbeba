//! Keeps an f32 sum from stalling in a busy cell of a scatter.
//!
//! Once a cell holds 2^24 terms, adding another no longer changes it. So about one update in a
//! thousand also *drains* its cell: it moves the sum into an f64 on the side, and the cell starts
//! afresh. The updates are drawn at random, so each cell is drained as often as it is used,
//! whatever the table's size and the order of the indices.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hashbrown::HashMap;

use crate::hashing::GOLDEN;

/// From one draw to the next there are up to 2 to this power updates.
const GAP_BITS: u32 = 11;
/// A cell that holds fewer terms than this stays as it is, which keeps the side table small.
const FEW_TERMS: f32 = 256.0;
/// The updates to pass over before the first draw.
pub const FIRST_GAP: usize = FEW_TERMS as usize;

/// One thread's drained sums, on a cache line of their own.
#[repr(align(64))]
pub struct Drain {
    /// The updates to pass over before the next draw.
    gap: usize,
    random: u64,
    sums: HashMap<u32, f64>,
}

impl Drain {
    pub fn new() -> Self {
        Self { gap: FIRST_GAP, random: GOLDEN, sums: HashMap::new() }
    }

    /// Follows the addition of `terms` to `cells`. `index` gives the cell of each term.
    pub fn follow(&mut self, cells: &[AtomicU32], terms: &[f32], index: impl Fn(usize) -> u32) {
        while let Some(&term) = terms.get(self.gap) {
            let index = index(self.gap);
            self.gap += 1 + self.draw(&cells[index as usize], index, term);
        }
        self.gap -= terms.len();
    }

    /// Follows one update that was drawn, and gives how many to pass over before the next.
    pub fn draw(&mut self, cell: &AtomicU32, index: u32, term: f32) -> usize {
        if f32::from_bits(cell.load(Relaxed)).abs() > FEW_TERMS * term.abs() && term != 0.0 {
            let sum = f32::from_bits(cell.swap((-0.0_f32).to_bits(), Relaxed));
            *self.sums.entry(index).or_default() += f64::from(sum);
        }
        self.random = self.random.wrapping_mul(GOLDEN).wrapping_add(1);
        (self.random >> (u64::BITS - GAP_BITS)) as usize
    }

    /// Adds the drained sums to their cells again.
    pub fn restore(&self, cells: &mut [f32]) {
        for (&index, &sum) in &self.sums {
            let cell = &mut cells[index as usize];
            *cell = (f64::from(*cell) + sum) as f32;
        }
    }
}
