//! Locks on the parts of a large scatter target.
//!
//! While every block of lanes keeps to a short stretch of it, as in the adjoint of a slice, threads
//! can take turns in the target itself, and need neither copies nor atomics.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

const SHORTEST_STRIPE: u32 = 1 << 13;
const LOCKS: u32 = 64;

/// On a cache line of its own.
#[repr(align(64))]
struct Lock(Mutex<()>);

pub struct Stripes {
    /// One for each stripe.
    locks: [Lock; LOCKS as usize],
    stripe_cells: u32,
    is_abandoned: AtomicBool,
    drained: Once,
}

impl Stripes {
    pub fn new(cells: usize) -> Box<Self> {
        let stripe_cells = (cells.div_ceil(LOCKS as usize) as u32).max(SHORTEST_STRIPE);
        let locks = std::array::from_fn(|_| Lock(Mutex::new(())));
        Box::new(Self { locks, stripe_cells, is_abandoned: false.into(), drained: Once::new() })
    }

    pub fn are_in_use(&self) -> bool {
        !self.drained.is_completed()
    }

    /// Runs `work` alone in the cells from the first to the last. If it does not, since these or
    /// any earlier cells were too far apart, then no work is running here, or ever will again.
    pub fn run_alone(&self, cells: (u32, u32), work: impl FnOnce()) -> bool {
        let (first, last) = (cells.0 / self.stripe_cells, cells.1 / self.stripe_cells);
        if last - first <= 1 {
            let lock = |number: u32| self.locks[number as usize].0.lock();
            let _held = (lock(first), (first != last).then(|| lock(last)));
            if !self.is_abandoned.load(Relaxed) {
                work();
                return true;
            }
        }
        self.drained.call_once(|| {
            self.is_abandoned.store(true, Relaxed);
            self.locks.iter().for_each(|lock| drop(lock.0.lock()));
        });
        false
    }
}
