//! The Vulkan back end, which docs/vulkan-backend.md describes. Each module imports only those
//! declared after it.

#[cfg(test)]
mod tests;

mod prepared;
mod replay;

mod interop;

mod device;
mod image;

mod collective;
mod dense;
mod launch;
mod trial;

mod drain;
mod reduction;
mod spread;
mod structure;
mod tallies;

mod engine;

mod sequence;

mod schedule;

mod capture;
mod compiler;
mod transfer;

mod pool;

mod stream;

mod flight;

mod batch;
mod timeline;

mod pipeline;

mod barrier;
mod pace;
mod shader;

mod memory;
mod stop;

mod host;

mod gpu;

mod cache;
mod features;

mod fragments;
mod process;

mod wants;

mod switches;

mod driver;

use std::sync::OnceLock;

pub use self::cache::Entry as CacheEntry;
pub use self::capture::Purpose;
pub use self::device::Vulkan;
pub use self::gpu::{Gpu, Owner};
use self::gpu::{Instance, on_large_stack};
pub use self::host::Physical;
pub use self::image::{Encoding, Format, Image, Picture};
pub use self::interop::{Exported, Range};
pub use self::prepared::{Argument, Port, Prepared};
pub use self::process::after_background_drops;
pub use self::replay::{Replay, Replayed};
use self::switches::Switches;
pub use self::timeline::Point;
pub use self::wants::{room_words, wanted};
use super::{Description, Device, Options};
use crate::error::{Cause, Error, Result};

fn survey() -> &'static (Vec<Description>, String) {
    static SURVEY: OnceLock<(Vec<Description>, String)> = OnceLock::new();
    let find = || {
        let switches = Switches::default();
        let (usable, refusals) = Instance::new(&switches)?.devices(&switches);
        Ok((usable.iter().map(|(_, features)| features.description()).collect(), refusals))
    };
    SURVEY.get_or_init(|| on_large_stack(find).unwrap_or_default())
}

/// The usable devices, best first; none if there is no loader or driver.
pub fn list() -> Vec<Description> {
    survey().0.clone()
}

/// What each device that is not usable lacks, as clauses that start with a semicolon.
pub fn refusals() -> &'static str {
    &survey().1
}

/// Opens the device at `index` in [`list`].
pub fn open(index: usize, options: &Options) -> Result<Box<dyn Device>> {
    let device = Vulkan::open(index, options, Switches::from_environment());
    // A fork explains only why a driver refuses a device that it has listed.
    let explain = |failure: Error| match failure.cause {
        Cause::Device | Cause::Unsupported if index < list().len() => gpu::blame_fork(failure),
        _ => failure,
    };
    Ok(Box::new(device.map_err(explain)?))
}
