//! How far the device has come, and the word that tells its loops to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;

use super::gpu::Gpu;
use super::process::InFlight;
use super::stop::StopWord;
use crate::error::Result;

const PATIENCE_AT_EXIT: Duration = Duration::from_secs(20);
/// A host that exits may never signal what the queue waits for.
const PATIENCE_WITH_HOST: Duration = Duration::from_secs(1);

/// A value of one of the host's timeline semaphores.
#[derive(Clone, Copy)]
pub struct Point {
    pub semaphore: vk::Semaphore,
    pub value: u64,
}

/// What a submission has to do with the host's work.
#[derive(Clone, Copy)]
pub enum Link {
    /// It holds back later submissions too.
    Wait(Point),
    Signal(Point),
}

pub struct Timeline {
    gpu: Arc<Gpu>,
    semaphore: vk::Semaphore,
    /// The value that the last submission signals.
    submitted: AtomicU64,
    /// That of the last submission that waits for the host.
    gate: AtomicU64,
    stop: StopWord,
    /// Nobody will read the results, so loops stay stopped.
    abandoned: AtomicBool,
}

impl Timeline {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        let stop = StopWord::new(gpu)?;
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let semaphore = unsafe { gpu.device.create_semaphore(&info, None) }?;
        let (submitted, gate, abandoned) = Default::default();
        let timeline =
            Arc::new(Self { gpu: gpu.clone(), semaphore, submitted, gate, stop, abandoned });
        gpu.process.watch(Arc::<Self>::downgrade(&timeline));
        Ok(timeline)
    }

    /// # Safety
    /// `commands` are executable, all that they use lives until the timeline reaches `value`, and
    /// `value` is above every earlier one.
    pub unsafe fn submit(
        &self,
        commands: &[vk::CommandBuffer],
        link: Option<Link>,
        value: u64,
    ) -> VkResult<()> {
        let own = Point { semaphore: self.semaphore, value };
        let (host, waits, signals) = match link {
            None => (own, 0..0, 1..2),
            Some(Link::Wait(host)) => (host, 0..1, 1..2),
            Some(Link::Signal(host)) => (host, 0..0, 0..2),
        };
        let (semaphores, values) = ([host.semaphore, own.semaphore], [host.value, own.value]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&values[waits.clone()])
            .signal_semaphore_values(&values[signals.clone()]);
        let stages = [vk::PipelineStageFlags::ALL_COMMANDS];
        let work = vk::SubmitInfo::default()
            .wait_semaphores(&semaphores[waits.clone()])
            .wait_dst_stage_mask(&stages[waits.clone()])
            .command_buffers(commands)
            .signal_semaphores(&semaphores[signals])
            .push_next(&mut values);
        // SAFETY: the caller's promise.
        unsafe { self.gpu.submit(work) }?;
        self.submitted.store(value, Ordering::Release);
        if !waits.is_empty() {
            self.gate.store(value, Ordering::Release);
        }
        Ok(())
    }

    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    pub fn gate(&self) -> u64 {
        self.gate.load(Ordering::Acquire)
    }

    pub fn reached(&self) -> VkResult<u64> {
        if self.gpu.switches.stub {
            return Ok(self.submitted());
        }
        // SAFETY: the semaphore is this device's, and a timeline.
        let value = unsafe { self.gpu.device.get_semaphore_counter_value(self.semaphore) }?;
        // The work did not get there: a driver may end all waits in this way when it gives up.
        if value > self.submitted() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(value) }
    }

    /// Whether the timeline reached `value` in time.
    pub fn wait(&self, value: u64, patience: Duration) -> VkResult<bool> {
        let (semaphores, values) = ([self.semaphore], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is this device's, and a timeline.
        match unsafe { self.gpu.device.wait_semaphores(&info, patience.as_nanos() as u64) } {
            Err(vk::Result::TIMEOUT) => Ok(false),
            result => result.map(|()| true),
        }
    }

    /// Like [`Self::wait`], but keeps asking where that would sleep.
    pub fn spin(&self, value: u64, patience: Duration) -> VkResult<bool> {
        let start = Instant::now();
        while self.reached()? < value {
            if start.elapsed() >= patience {
                return Ok(false);
            }
            std::hint::spin_loop();
        }
        Ok(true)
    }

    /// Whether work is still running after `patience`. A lost device runs none.
    pub fn is_busy_after(&self, patience: Duration) -> bool {
        self.wait(self.submitted(), patience) == Ok(false)
    }

    pub fn stop_address(&self) -> u64 {
        self.stop.address
    }

    pub fn stop_loops(&self, stop: bool) {
        self.stop.set(stop || self.abandoned.load(Ordering::Acquire));
    }

    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Release);
        self.stop_loops(true);
    }
}

impl InFlight for Timeline {
    fn settle(&self) {
        self.abandon();
        if self.wait(self.gate(), PATIENCE_WITH_HOST) == Ok(true) {
            self.is_busy_after(PATIENCE_AT_EXIT);
        }
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        // SAFETY: the stream that submitted has waited for its work.
        self.gpu.destroy(|device| unsafe { device.destroy_semaphore(self.semaphore, None) });
    }
}
