//! The order of a capture's passes, and the memory of its temporaries.
//!
//! Passes are sorted into *levels*, with a barrier between each level and the next. Large passes
//! keep their order, which the plan chose to save memory. Small ones move to where others are, so
//! that they can share a dispatch: the updates of a network's parameters all gather in the last
//! level.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::capture::{Capture, KeptPass};
use super::pool::size_class;

/// A pass of more work groups, or with a larger array, is worth a dispatch of its own.
const SMALL: (u32, u64) = (256, 1 << 20);
/// How many levels a small pass may move forward. Without a bound, all the trips of a long scan
/// would have their rows in memory at once.
const MOST_LEVELS_EARLY: usize = 8;
/// Temporaries of up to this size lie together in one allocation.
const PACKED_BYTES: u64 = 1 << 20;

pub fn is_small(capture: &Capture, pass: &KeptPass) -> bool {
    pass.pipeline.sharable.is_some()
        && pass.groups <= SMALL.0
        && pass.uses.iter().all(|it| capture.arrays[it.array].bytes <= SMALL.1)
}

/// The level of each pass.
pub fn levels(capture: &Capture) -> Vec<usize> {
    // For each array, the first level that may read it, and the first that may write it.
    let mut free_from = vec![[0; 2]; capture.arrays.len()];
    let (mut levels, mut front) = (Vec::with_capacity(capture.passes.len()), 0_usize);
    for pass in &capture.passes {
        let floor =
            if is_small(capture, pass) { front.saturating_sub(MOST_LEVELS_EARLY) } else { front };
        let bounds = pass.uses.iter().map(|it| free_from[it.array][usize::from(it.writes)]);
        let level = bounds.fold(floor, usize::max);
        // Work groups that take turns with scratch memory need a level for each turn.
        let after = level + turns(pass);
        for it in &pass.uses {
            let [reading, writing] = &mut free_from[it.array];
            *reading = if it.writes { after } else { *reading };
            *writing = after.max(*writing);
        }
        front = front.max(after - 1);
        levels.push(level);
    }

    // For each array, the level before which it must be read, and that before which it must be
    // written.
    let (mut due, mut with_small) = (vec![[usize::MAX; 2]; capture.arrays.len()], BTreeSet::new());
    for (pass, level) in capture.passes.iter().zip(&mut levels).rev() {
        if is_small(capture, pass) {
            let bounds = pass.uses.iter().map(|it| due[it.array][usize::from(it.writes)]);
            let end = bounds.fold(usize::MAX, usize::min);
            *level = with_small.range(*level..end).next_back().copied().unwrap_or(*level);
            with_small.insert(*level);
        }
        for it in &pass.uses {
            let [reading, writing] = &mut due[it.array];
            *reading = if it.writes { *level } else { *reading };
            *writing = (*level).min(*writing);
        }
    }
    levels
}

/// The dispatches of a pass, each of which has a level.
pub fn turns(pass: &KeptPass) -> usize {
    pass.groups.div_ceil(pass.groups_in_dispatch).max(1) as usize
}

/// Where temporaries lie.
pub struct Temporaries {
    /// The bytes of each allocation.
    pub sizes: Vec<u64>,
    /// For each array that is a temporary, its allocation and its offset there.
    pub places: HashMap<usize, (usize, u64)>,
}

/// Gives memory to the placeholders for which `is_port` is false. One takes over another's memory
/// only in a later level, so the barriers that are there serve for that too.
pub fn temporaries(
    capture: &Capture,
    levels: &[usize],
    is_port: impl Fn(usize) -> bool,
) -> Temporaries {
    let mut spans = vec![(usize::MAX, 0); capture.arrays.len()];
    for (pass, &level) in capture.passes.iter().zip(levels) {
        for it in &pass.uses {
            let (start, end) = spans[it.array];
            spans[it.array] = (start.min(level), end.max(level + turns(pass)));
        }
    }
    // At each level, those that end come before those that start.
    let mut events = Vec::new();
    for (array, &(start, end)) in spans.iter().enumerate() {
        if start < end && capture.arrays[array].address.is_none() && !is_port(array) {
            events.extend([(start, true, array), (end, false, array)]);
        }
    }
    events.sort_unstable();

    let (mut sizes, mut places, mut packed) = (Vec::new(), HashMap::new(), None);
    let mut free: HashMap<u64, Vec<(usize, u64)>> = HashMap::new();
    for (_, starts, array) in events {
        let bytes = capture.arrays[array].bytes;
        let size = size_class(bytes);
        let free = free.entry(size).or_default();
        if !starts {
            free.push(places[&array]);
            continue;
        }
        let place = free.pop().unwrap_or_else(|| {
            let has_room = |&at: &usize| size <= PACKED_BYTES && sizes[at] < 16 * PACKED_BYTES;
            let at = packed.filter(has_room).unwrap_or_else(|| {
                sizes.push(0);
                sizes.len() - 1
            });
            packed = if size <= PACKED_BYTES { Some(at) } else { packed };
            sizes[at] += size;
            (at, sizes[at] - size)
        });
        places.insert(array, place);
    }
    Temporaries { sizes, places }
}
