//! Opening a device of Tuff's own, until one works.
//!
//! NVIDIA's driver now and then gives out a device that is lost at its first submission, while
//! other threads or processes are opening and closing theirs. Nothing is at stake yet, so each new
//! device gets a trial submission, and one that fails it is replaced.

use std::sync::Arc;

use ash::vk;

use super::batch::{Batch, Room};
use super::gpu::Gpu;
use super::pipeline::Layout;
use super::switches::Switches;
use crate::error::Result;

const ATTEMPTS: u64 = 3;

pub fn open(index: usize, switches: &Switches) -> Result<Arc<Gpu>> {
    // A driver on the CPU has no device to lose.
    let works = |gpu: &Arc<Gpu>| {
        Ok(gpu.features.kind == vk::PhysicalDeviceType::CPU || runs_commands(gpu)?)
    };
    first_that_works(|| Gpu::open(index, switches.clone()).map(Arc::new), works)
}

/// The last attempt stands without a trial. If it is lost too, its first wait says so.
pub fn first_that_works<T>(
    mut open: impl FnMut() -> Result<T>,
    works: impl Fn(&T) -> Result<bool>,
) -> Result<T> {
    for _ in 1..ATTEMPTS {
        let opened = open()?;
        if works(&opened)? {
            return Ok(opened);
        }
    }
    open()
}

pub fn runs_commands(gpu: &Arc<Gpu>) -> Result<bool> {
    let room = Room { arena_bytes: 0, window: 16, fault_words: 0 };
    let mut batch = Batch::with_room(&Layout::new(gpu)?, room)?;
    // SAFETY: the batch is new, and lives until the queue is idle. No other thread has the queue
    // yet.
    let ended = unsafe {
        batch.begin()?;
        batch.seal_by_command();
        batch.end()?;
        gpu.submit(vk::SubmitInfo::default().command_buffers(&[batch.commands]))
            .and_then(|()| gpu.device.queue_wait_idle(gpu.handles.queue))
    };
    match ended {
        Err(vk::Result::ERROR_DEVICE_LOST) => Ok(false),
        ended => Ok(ended.map(|()| !batch.was_dropped())?),
    }
}
