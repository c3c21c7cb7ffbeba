//! The batches that have been submitted, and the waits for them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ash::prelude::VkResult;
use ash::vk;
use smallvec::SmallVec;

use super::batch::{Batch, Contents, Verdict};
use super::pace::TARGET;
use super::pipeline::Layout;
use super::timeline::{Link, Timeline};
use crate::error::{Error, Result, ensure, error};

pub const BATCHES: usize = 4;
/// While the queue waits for the host, which may be about to signal on this very thread.
const BATCHES_WHILE_HELD_UP: usize = 64;
/// How long a wait keeps asking before it sleeps. Waking takes longer than a small kernel runs.
const SPIN: Duration = Duration::from_millis(2);
/// How often a wait looks at the cancel flag.
const POLL: Duration = Duration::from_millis(10);
/// How long a cancelled wait gives the host to signal, since the request may be an old one.
const GRACE: Duration = Duration::from_secs(1);

/// Must be dropped only when the device is idle.
pub struct Flight {
    layout: Arc<Layout>,
    pub timeline: Arc<Timeline>,
    cancel: Arc<AtomicBool>,
    /// The oldest first.
    submitted: VecDeque<Batch>,
    /// The next to be used first.
    spare: VecDeque<Batch>,
    /// The device is known to be done with this epoch.
    pub completed: u64,
    /// What the retired dispatches of an unfinished launch found.
    faults: u32,
    pub submissions: u64,
    lost: Option<Error>,
}

impl Flight {
    pub fn new(layout: &Arc<Layout>, cancel: Arc<AtomicBool>) -> Result<Self> {
        Ok(Self {
            layout: layout.clone(),
            timeline: Timeline::new(&layout.gpu)?,
            cancel,
            submitted: VecDeque::new(),
            spare: (0..BATCHES).map(|_| Batch::new(layout)).collect::<Result<_>>()?,
            completed: 0,
            faults: 0,
            submissions: 0,
            lost: None,
        })
    }

    pub fn check(&self) -> Result<()> {
        self.layout.gpu.check_process()?;
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Any failure here drops commands that callers were told had been taken, so it is final.
    pub fn or_lose<T>(&mut self, result: VkResult<T>) -> Result<T> {
        result.map_err(|cause| {
            let lost = error!(Device, "the Vulkan device is lost ({cause:?}); make a new context");
            self.lost.insert(lost).clone()
        })
    }

    /// Whether the queue has yet to pass a wait for the host's semaphore.
    pub fn is_held_up(&mut self) -> Result<bool> {
        if self.completed < self.timeline.gate() {
            self.retire()?;
        }
        Ok(self.completed < self.timeline.gate())
    }

    /// Whether the device has nothing to go on with after the batch that it may be running.
    pub fn is_running_dry(&mut self) -> Result<bool> {
        self.retire()?;
        Ok(self.submitted.len() < 2)
    }

    /// An empty batch that is recording. It waits for one if need be.
    pub fn begin_batch(&mut self) -> Result<Batch> {
        if self.is_held_up()?
            && self.spare.is_empty()
            && self.submitted.len() < BATCHES_WHILE_HELD_UP
        {
            self.spare.extend(Batch::new(&self.layout));
        }
        while self.spare.is_empty() {
            self.wait_for_oldest()?;
        }
        let mut batch = self.spare.pop_front().expect("a batch has been retired");
        // SAFETY: a spare batch is not in flight.
        self.or_lose(unsafe { batch.begin() })?;
        Ok(batch)
    }

    /// It does not give up when it is cancelled, which would leave a launch half recorded.
    pub fn wait_for_oldest(&mut self) -> Result<()> {
        let epoch = self.submitted[0].contents.done_at;
        self.wait_for(epoch, Duration::MAX, Duration::MAX).map(drop)
    }

    /// Submits batches whose commands have ended, a link with the host, or both. `done_at` is above
    /// every earlier one.
    pub fn submit(
        &mut self,
        batches: [Option<Batch>; 2],
        link: Option<Link>,
        done_at: u64,
    ) -> Result<()> {
        let gpu = &self.layout.gpu;
        let is_lost = gpu.switches.lose_after.is_some_and(|count| self.submissions >= count);
        let commands: SmallVec<[_; 2]> =
            batches.iter().flatten().filter(|_| !is_lost).map(|batch| batch.commands).collect();
        let result = if is_lost && !gpu.switches.lose_quietly {
            Err(vk::Result::ERROR_DEVICE_LOST)
        } else {
            // SAFETY: the batches are left alone until `done_at`.
            unsafe { self.timeline.submit(&commands, link, done_at) }
        };
        for mut batch in batches.into_iter().flatten() {
            batch.contents.done_at = done_at;
            self.submitted.push_back(batch);
        }
        self.or_lose(result)?;
        self.submissions += 1;
        // This overlaps the device's work, where later it would delay the next.
        // SAFETY: a spare batch is not in flight.
        let begun = self.spare.front_mut().map_or(Ok(()), |next| unsafe { next.begin() });
        self.or_lose(begun)
    }

    /// Tells running loops whether to stop.
    pub fn pass_on_cancel(&self) -> bool {
        let is_cancelled = self.cancel.load(Ordering::Relaxed);
        self.timeline.stop_loops(is_cancelled);
        is_cancelled
    }

    /// Waits until the device is done with `epoch`, or with all that has been submitted.
    pub fn wait(&mut self, epoch: u64) -> Result<()> {
        self.wait_for(epoch, GRACE, Duration::MAX).map(drop)
    }

    /// Whether the device was done with all that has been submitted within `patience`.
    pub fn is_idle_within(&mut self, patience: Duration) -> Result<bool> {
        self.wait_for(u64::MAX, Duration::MAX, patience)
    }

    fn wait_for(&mut self, epoch: u64, grace: Duration, patience: Duration) -> Result<bool> {
        let (epoch, mut cancelled_at) = (epoch.min(self.timeline.submitted()), None);
        // A software driver needs the core.
        if self.completed < epoch
            && self.layout.gpu.features.kind != vk::PhysicalDeviceType::CPU
            && self.or_lose(self.timeline.spin(epoch, SPIN))?
        {
            return self.retire().map(|()| true);
        }
        let start = Instant::now();
        let mut last_progress = start;
        while self.completed < epoch && !self.or_lose(self.timeline.wait(epoch, POLL))? {
            self.layout.gpu.check_process()?;
            let (is_cancelled, completed) = (self.pass_on_cancel(), self.completed);
            self.retire()?;
            let is_held_up = self.is_held_up()?;
            if is_held_up || self.completed > completed {
                last_progress = Instant::now();
            }
            self.check_overrun(last_progress.elapsed());
            ensure!(
                !(is_cancelled && is_held_up)
                    || cancelled_at.get_or_insert_with(Instant::now).elapsed() < grace,
                Cancelled,
                "the wait was cancelled while the device waits for the host's semaphore; signal it"
            );
            if start.elapsed() >= patience {
                return Ok(self.completed >= epoch);
            }
        }
        self.retire().map(|()| true)
    }

    /// Has the oldest batch's kernels measured again, if it has run for much longer than it should.
    fn check_overrun(&mut self, running: Duration) {
        if let Some(Batch { contents, .. }) = self.submitted.front_mut()
            && running > 2 * contents.time.max(TARGET)
        {
            contents.notable.drain(..).for_each(|pipeline| pipeline.pace.note_overrun());
        }
    }

    /// Takes back the batches that are done.
    pub fn retire(&mut self) -> Result<()> {
        if self.completed == self.timeline.submitted() {
            return Ok(());
        }
        let reached = self.or_lose(self.timeline.reached())?;
        if std::mem::replace(&mut self.completed, reached) == 0 && reached > 0 {
            self.layout.gpu.process.renew_exit_hook();
        }
        while self.submitted.front().is_some_and(|batch| batch.contents.done_at <= reached) {
            let mut batch = self.submitted.pop_front().expect("there is a first");
            if batch.was_dropped() {
                return self.or_lose(Err(vk::Result::ERROR_DEVICE_LOST));
            }
            let Contents { faults, shelf, .. } = std::mem::take(&mut batch.contents);
            for (word, verdict) in faults {
                self.faults |= batch.answers.word(word).load(Ordering::Acquire);
                match verdict {
                    Verdict::Report(report) => report.finish(std::mem::take(&mut self.faults)),
                    Verdict::Fatal if self.faults != 0 => {
                        let cut = error!(
                            Limit,
                            "the Vulkan driver cut a loop short; make a new context on another \
                             device"
                        );
                        return Err(self.lost.insert(cut).clone());
                    }
                    Verdict::Later | Verdict::Fatal => {}
                }
            }
            match shelf {
                Some(shelf) => shelf.lock().push(batch),
                None => self.spare.push_back(batch),
            }
        }
        Ok(())
    }

    /// Frees the batches that were made while the queue was held up. The device must be idle.
    pub fn trim(&mut self) {
        self.spare.truncate(BATCHES);
    }
}
