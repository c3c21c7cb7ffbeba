//! Memory for arrays: size classes, with small ones cut from slabs, and reuse in queue order.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};

use gpu_allocator::MemoryLocation;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::gpu::Gpu;
use super::memory::{Block, Region};
use super::stream::Stream;
use crate::backend::{Memory, shortage};
use crate::buffer::{Buffer, Loan};
use crate::error::{Cause, Result, ensure};

const SLAB_BYTES: u64 = 64 << 10;
/// The pool may hold this much, and half of the peak use, beyond that peak.
const SLACK_BYTES: u64 = 64 << 20;

/// What a [`Buffer`] holds. Dropping it takes no lock and does not call the driver while the pool
/// is there to take the region back, but for what is attached.
pub struct Storage {
    /// What has been derived from the contents.
    pub attached: Mutex<Option<Loan>>,
    region: Option<Region>,
    home: Option<Arc<Home>>,
}

struct Home {
    in_use: AtomicU64,
    returns: Sender<Region>,
}

impl Storage {
    pub fn unpooled(region: Region) -> Self {
        Self { attached: Mutex::default(), region: Some(region), home: None }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let (Some(region), Some(home)) = (self.region.take(), &self.home) {
            home.in_use.fetch_sub(region.size, Ordering::Relaxed);
            drop(home.returns.send(region));
        }
    }
}

pub fn region(buffer: &Buffer) -> &Region {
    buffer.storage::<Storage>().region.as_ref().expect("the region stays until the drop")
}

/// Must be dropped only when the device is idle.
pub struct Pool {
    gpu: Arc<Gpu>,
    home: Arc<Home>,
    returned: Receiver<Region>,
    /// By size.
    free: HashMap<u64, Vec<Region>>,
    /// Bytes in all blocks.
    reserved: u64,
    /// The most bytes that were needed at once since the last release.
    peak: u64,
    limit: u64,
}

/// Rounds up by at most an eighth.
pub fn size_class(bytes: u64) -> u64 {
    let bytes = bytes.max(16);
    bytes.next_multiple_of((1 << (bytes.ilog2() - 3)).max(16))
}

impl Pool {
    pub fn new(gpu: Arc<Gpu>, limit: Option<u64>) -> Self {
        let (returns, returned) = mpsc::channel();
        let home = Arc::new(Home { in_use: AtomicU64::new(0), returns });
        let limit = limit.unwrap_or(u64::MAX);
        Self { gpu, home, returned, free: HashMap::new(), reserved: 0, peak: 0, limit }
    }

    pub fn memory(&self) -> Memory {
        let in_use = self.home.in_use.load(Ordering::Relaxed);
        Memory { in_use, pooled: self.reserved - in_use }
    }

    /// The bytes that the limit leaves.
    pub fn room(&self) -> u64 {
        self.limit - self.memory().in_use
    }

    /// Waits for the stream if it has to give pooled blocks back first, unless that is held up.
    pub fn take(&mut self, bytes: u64, stream: &mut Stream) -> Result<Storage> {
        shortage::check()?;
        let largest = self.gpu.features.largest_allocation;
        ensure!(
            bytes <= largest,
            OutOfMemory,
            "an array of {bytes} bytes is more than the Vulkan device's largest allocation, {largest}; \
             split the array, use a narrower type, or use the CPU"
        );
        let size = size_class(bytes).min(largest);
        self.collect();
        let in_use = self.memory().in_use;
        ensure!(in_use + size <= self.limit, OutOfMemory, "{}", self.over_limit(size));
        self.peak = self.peak.max(in_use + size);

        if self.free.get(&size).is_none_or(Vec::is_empty) {
            let can_wait = !stream.flight.is_held_up()?;
            let bloated = can_wait && self.reserved > self.peak + self.peak / 2 + SLACK_BYTES;
            let grown = if bloated { None } else { Some(self.grow(size, self.slab_cells(size))) };
            match grown {
                Some(Ok(())) => {}
                Some(Err(error)) if error.cause != Cause::OutOfMemory => return Err(error),
                Some(Err(_)) if !can_wait => self.grow(size, 1)?,
                _ => {
                    let peak = self.peak;
                    stream.sync()?;
                    self.release();
                    self.peak = self.peak.max(peak);
                    self.grow(size, 1)?;
                }
            }
        }
        let region = self.free.get_mut(&size).and_then(Vec::pop);
        self.home.in_use.fetch_add(size, Ordering::Relaxed);
        Ok(Storage { attached: Mutex::default(), region, home: Some(self.home.clone()) })
    }

    fn slab_cells(&self, size: u64) -> u64 {
        (SLAB_BYTES.min(self.limit / 64) / size).max(1)
    }

    fn grow(&mut self, size: u64, cells: u64) -> Result<()> {
        let bytes = size * cells;
        ensure!(self.reserved + bytes <= self.limit, OutOfMemory, "{}", self.over_limit(size));
        let block = Block::new(&self.gpu, bytes, MemoryLocation::GpuOnly)?;
        self.reserved += bytes;
        let regions = (0..cells).rev().map(|cell| Region::new(block.clone(), cell * size, size));
        self.free.entry(size).or_default().extend(regions);
        Ok(())
    }

    fn over_limit(&self, size: u64) -> String {
        format!(
            "{size} bytes more would pass the memory limit of {} bytes, of which {} are in use; \
             release arrays or raise the limit",
            self.limit,
            self.memory().in_use
        )
    }

    fn collect(&mut self) {
        for region in self.returned.try_iter() {
            self.free.entry(region.size).or_default().push(region);
        }
    }

    /// Frees each block that holds no array. The device must be idle.
    pub fn release(&mut self) {
        self.collect();
        let mut unused = HashMap::<_, u64>::new();
        for region in self.free.values().flatten() {
            *unused.entry(region.block.buffer).or_default() += region.size;
        }
        self.free.retain(|_, regions| {
            regions.retain(|region| {
                let keep = unused[&region.block.buffer] < region.block.size;
                self.reserved -= if keep { 0 } else { region.size };
                keep
            });
            regions.shrink_to_fit();
            !regions.is_empty()
        });
        self.peak = self.reserved;
    }
}
