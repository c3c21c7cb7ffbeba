//! Which states of a loop its reverse keeps, and which it computes again.
//!
//! The reverse needs the state before each trip, from the last to the first. If they do not all fit the
//! budget, it keeps a few *checkpoints* and runs forwards again from the nearest. Their places follow
//! Griewank's binomial schedule (1992): with 100 checkpoints, 5,151 trips run at most twice each, and
//! 176,851 at most three times.

/// What the states may always take, if the context's limit allows.
const BUDGET: u64 = 32 << 20;
/// Up to this, large states get as many checkpoints as let each trip run only twice.
const STRETCHED_BUDGET: u64 = 2 << 30;
/// They take at most this part of what the limit leaves beside the reverse's own arrays.
const SHARE_OF_ROOM: u64 = 2;
/// The trips to plan for where a condition decides them.
const GUESSED_TRIPS: usize = 1024;

/// How many states of `bytes` to keep. `held` bytes are in other loops' checkpoints, and `room` is what
/// the context's limit leaves.
pub fn slots(bytes: u64, trips: Option<usize>, held: u64, room: Option<u64>) -> usize {
    let twice = (2 * trips.unwrap_or(GUESSED_TRIPS) as u64).isqrt();
    let wished =
        (BUDGET.saturating_sub(held) / bytes).max(twice.min(STRETCHED_BUDGET / bytes).max(4));
    wished.min(room.map_or(u64::MAX, |room| room / SHARE_OF_ROOM / bytes)).max(1) as usize
}

/// How many trips after a checkpoint the next belongs, where `trips` follow it, at least 2, and `spare`
/// more states may be kept.
pub fn spacing(trips: usize, spare: usize) -> usize {
    // With c checkpoints, C(c + r, r) trips can be reversed if each may run r times.
    let (kept, mut runs, mut reach) = (spare as u128 + 1, 0, [0, 0, 1_u128]);
    while reach[2] < trips as u128 {
        runs += 1;
        reach = [reach[1], reach[2], reach[2] * (kept + runs) / runs];
    }
    let with_one_fewer = reach[2] * kept / (kept + runs);
    (trips as u128).saturating_sub(with_one_fewer).max(reach[0]).clamp(1, trips as u128 - 1)
        as usize
}

#[cfg(test)]
mod tests {
    use super::spacing;

    /// The trips that the schedule runs forwards, and the most checkpoints that it holds.
    fn simulate(trips: usize, slots: usize) -> (usize, usize) {
        let (mut stack, mut work, mut most) = (vec![0], 0, 0);
        for end in (1..=trips).rev() {
            while let Some(&top) = stack.last().filter(|&&top| top + 1 < end) {
                let ahead = spacing(end - top, slots.saturating_sub(stack.len()));
                work += ahead;
                stack.push(top + ahead);
            }
            assert_eq!(stack.pop(), Some(end - 1));
            most = most.max(stack.len());
        }
        (work, most)
    }

    /// The least work, by trying every place for the first checkpoint.
    fn least_work(trips: usize, slots: usize) -> Vec<Vec<usize>> {
        let mut least = vec![vec![0; trips + 1]; slots + 1];
        for (kept, count) in
            (1..=slots).flat_map(|kept| (2..=trips).map(move |count| (kept, count)))
        {
            let split = |at: usize| at + least[kept][at] + least[kept - 1][count - at];
            least[kept][count] = if kept == 1 {
                count * (count - 1) / 2
            } else {
                (1..count).map(split).min().unwrap()
            };
        }
        least
    }

    #[test]
    fn the_schedule_does_the_least_work_for_its_checkpoints() {
        let least = least_work(120, 7);
        for (slots, trips) in (1..=7).flat_map(|slots| (1..=120).map(move |trips| (slots, trips))) {
            let (work, most) = simulate(trips, slots);
            assert_eq!(work, least[slots][trips], "{trips} trips with {slots} checkpoints");
            assert!(most <= slots);
        }
    }
}
