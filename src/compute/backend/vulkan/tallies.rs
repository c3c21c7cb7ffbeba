//! Chooses the scatter targets that a GPU's work groups tally in shared memory.

use super::drain::MOST_TERMS;
use super::features::Features;
use super::shader::Profile;
use super::shader::tally::{self, CELLS};
use crate::backend::Launch;
use crate::ir::SlotInfo;

/// With a reduction's arrays, this many tallies fit the shared memory that every device has.
const MOST_TALLIES: usize = 2;
/// A work group's updates for each cell that pay for clearing it and passing it on.
const UPDATES_PER_CELL: usize = 4;

/// A bit for each slot to tally, if each invocation takes `run` lanes.
pub fn choose(
    features: &Features,
    (slots, profile): (&[SlotInfo], &Profile),
    launch: &Launch<'_>,
    run: usize,
) -> u32 {
    let lanes_in_group = run * features.group_size as usize;
    let pays = |&index: &u32| {
        let (slot, cells) = (slots[index as usize], launch.buffers[index as usize].len);
        let sum = profile.sums.iter().find(|sum| sum.slot == index);
        let updates = lanes_in_group * sum.map_or(1, |sum| sum.statements as usize);
        // A tallied sum is not drained, so neither a cell nor the target may get too many terms.
        let most_terms = || (updates / tally::copies(cells)).max(launch.lanes / lanes_in_group);
        tally::takes(slot)
            && (1..=CELLS as usize).contains(&cells)
            && updates >= UPDATES_PER_CELL * cells
            && (sum.is_none() || most_terms() <= MOST_TERMS)
    };
    let chosen = (0..u32::BITS.min(slots.len() as u32)).filter(pays).take(MOST_TALLIES);
    chosen.map(|index| 1 << index).sum()
}
