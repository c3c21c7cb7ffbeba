//! How much of a launch fits in one submission, which a driver's watchdog ends after as little as
//! 640 ms.
//!
//! A count of operations serves for small launches. Any other is *probed* the first time: a few
//! work groups run and are timed, then four times as many, and so on up to what takes [`TARGET`].
//! Later launches are cut by that measurement. A loop may run longer for other scalars, so a kernel
//! with a loop is probed again before an integer among those can double, or a float grow or shrink
//! fourfold. It may also run longer for other arrays, which shows only afterwards: a submission that
//! overruns while the host waits for it discards the measurement.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use ash::vk;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::features::Features;
use crate::dtype::{DType, Scalar};
use crate::ir::{Expr, Kernel, Stmt};

/// How long a submission should take.
pub const TARGET: Duration = Duration::from_millis(100);
/// The most by which a probe's slice exceeds the last, since later lanes may be slower.
const GROWTH: f64 = 4.0;
/// The most measurements that are kept for one kernel.
const MEASUREMENTS: usize = 64;

/// An amount of work that makes one submission, and the time that it takes.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    /// Estimated operations, summed over lanes.
    cost: u64,
    time: Duration,
}

impl Slice {
    /// For work whose size a probe has chosen.
    pub const UNLIMITED: Self = Self { cost: u64::MAX, time: TARGET };

    /// What even a slow device of this kind does in time.
    pub fn guess(features: &Features) -> Self {
        let cost = match features.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 1 << 36,
            vk::PhysicalDeviceType::CPU => 1 << 30,
            _ => 1 << 33,
        };
        Self { cost, time: TARGET }
    }

    pub fn groups(self, features: &Features, group_cost: u64) -> u32 {
        (self.cost / group_cost.max(1)).clamp(fewest_groups(features).into(), u32::MAX.into())
            as u32
    }

    pub fn time_of(self, cost: u64) -> Duration {
        self.time.mul_f64((cost as f64 / self.cost as f64).min(1e6))
    }
}

/// Even a small device runs so many work groups side by side, and fewer would take it as long.
fn fewest_groups(features: &Features) -> u32 {
    features.cores.unwrap_or(8)
}

/// What is known of one pipeline's speed.
#[derive(Default)]
pub struct Pace {
    /// The types of its params, if the kernel's time depends on values: it has a loop or traces
    /// rays.
    params: Option<Vec<DType>>,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By the magnitudes of the params.
    slices: HashMap<u64, Slice>,
    /// It was in a submission that took too long, so even a small launch is timed.
    has_overrun: bool,
}

impl Pace {
    pub fn of(kernel: &Kernel) -> Self {
        let (mut blocks, mut is_open_ended) = (vec![&kernel.body], false);
        while let Some(block) = blocks.pop() {
            for stmt in block {
                is_open_ended |= matches!(stmt, Stmt::Loop(_) | Stmt::Let(_, Expr::Intersect(_)));
                if let Stmt::Switch(switch) = stmt {
                    blocks.extend(switch.cases.iter().map(|case| &case.body));
                }
            }
        }
        Self { params: is_open_ended.then(|| kernel.params.clone()), known: Mutex::default() }
    }

    pub fn is_open_ended(&self) -> bool {
        self.params.is_some()
    }

    /// Whether a dispatch that should take `time` could be the cause of an overrun.
    pub fn is_notable(&self, time: Duration) -> bool {
        self.is_open_ended() || time >= TARGET / 16
    }

    /// Equal for integers between the same powers of 2, and floats between the same powers of 4. A
    /// float can bound a loop too, as in `t < end`, and four times the target is still safe.
    fn key(&self, params: &[u64]) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (&dtype, &bits) in self.params.iter().flatten().zip(params) {
            let exponent = Scalar { dtype, bits }.to_f64().abs().to_bits() >> 52;
            (if dtype.is_float() { exponent.div_ceil(2) } else { exponent }).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The slice for a launch of `groups`; `None` if it must be probed.
    pub fn slice(
        &self,
        features: &Features,
        params: &[u64],
        (groups, group_cost): (u32, u64),
    ) -> Option<Slice> {
        let known = self.known.lock();
        let measured = (!known.slices.is_empty()).then(|| known.slices.get(&self.key(params)));
        let is_small = groups <= self.first_groups(features, group_cost) && !known.has_overrun;
        measured.flatten().copied().or_else(|| is_small.then(|| Slice::guess(features)))
    }

    /// The work groups that are safe to run before anything is measured.
    fn first_groups(&self, features: &Features, group_cost: u64) -> u32 {
        match self.is_open_ended() {
            true => fewest_groups(features),
            false => Slice::guess(features).groups(features, group_cost),
        }
    }

    pub fn probe(&self, features: &Features, group_cost: u64) -> Probe {
        Probe {
            groups: self.first_groups(features, group_cost),
            fewest: fewest_groups(features),
            may_be_idle: features.cores.is_none(),
            shortest: Duration::MAX,
            largest: 0,
            total: (0, Duration::ZERO),
        }
    }

    pub fn remember(&self, params: &[u64], slice: Slice) {
        let mut known = self.known.lock();
        if known.slices.len() == MEASUREMENTS {
            known.slices.clear();
        }
        known.slices.insert(self.key(params), slice);
        known.has_overrun = false;
    }

    pub fn note_overrun(&self) {
        *self.known.lock() = Known { slices: HashMap::new(), has_overrun: true };
    }
}

/// The measurement of one launch, slice by slice.
pub struct Probe {
    /// The work groups of the next slice.
    pub groups: u32,
    fewest: u32,
    /// More groups have not yet taken more time, so part of the GPU may be idle.
    may_be_idle: bool,
    shortest: Duration,
    /// The most groups that have ended in time.
    largest: u32,
    total: (u64, Duration),
}

impl Probe {
    /// No slice is faster than its slowest lane. If that misses the target, nothing is gained by
    /// slices that leave the device idle.
    fn allowed(&self) -> Duration {
        TARGET.max(self.shortest.mul_f64(1.25))
    }

    /// Takes the time of a slice, and chooses the next.
    pub fn note(&mut self, groups: u32, time: Duration) {
        self.shortest = self.shortest.min(time);
        self.total = (self.total.0 + u64::from(groups), self.total.1 + time);
        self.may_be_idle &= time <= self.shortest.mul_f64(1.25);
        if time <= self.allowed() {
            self.largest = self.largest.max(groups);
        }
        let factor = self.allowed().div_duration_f64(time).min(GROWTH);
        let factor = if self.may_be_idle { factor.max(2.0) } else { factor };
        self.groups = ((f64::from(groups) * factor) as u32).max(self.fewest);
    }

    /// At least one slice has been noted.
    pub fn finish(&self, group_cost: u64) -> Slice {
        let (time, (groups, spent)) = (self.allowed(), self.total);
        let groups = (groups as f64 * time.div_duration_f64(spent)).max(self.largest.into());
        Slice { cost: (groups * group_cost as f64).max(1.0) as u64, time }
    }
}
