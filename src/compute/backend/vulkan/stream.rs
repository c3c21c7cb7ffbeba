//! Records commands into batches, submits them, and puts barriers between those that
//! depend on each other.
//!
//! An *epoch* is a run of commands with no barrier between them. Epochs are counted in 64 bits, a
//! batch ends with a barrier, and its last epoch is the value that it signals on the timeline. So
//! a region's last epochs tell both whether it needs a barrier and whether it is still in flight.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use ash::vk;

use super::barrier;
use super::batch::{ARENA_BYTES, Batch, Verdict, fault_word};
use super::flight::Flight;
use super::gpu::Gpu;
use super::memory::Region;
use super::pace::{Slice, TARGET};
use super::pipeline::{Layout, Pipeline};
use super::shader::{Binding, Inputs};
use super::timeline::Link;
use crate::buffer::{FaultReport, Loan};
use crate::error::Result;

const COMMANDS_IN_BATCH: usize = 256;
/// Work that takes a large GPU a few times as long as a submission takes the host.
const COST_WORTH_SUBMITTING: u64 = 1 << 27;
/// Every device takes this many work groups along an axis.
const GROUPS_IN_DISPATCH: u32 = 65_535;
/// The longest that a launch waits in order to time a slice. An endless loop must not block it.
const PATIENCE_WITH_PROBE: Duration = Duration::from_secs(1);

/// What becomes of the faults that a pass finds.
#[derive(Clone, Copy)]
pub enum Faults<'a> {
    Impossible,
    Reported(&'a FaultReport),
    /// The caller expects none, so one ends the use of the device.
    Fatal,
}

/// One pipeline, run over a line of work groups.
pub struct Pass<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    pub bindings: &'a [Binding<'a>],
    pub params: &'a [u64],
    pub sizes: &'a [usize],
    pub groups: u32,
    /// An estimate of the operations in one work group.
    pub group_cost: u64,
    /// The most work groups that may run at once, if they take turns with scratch memory or copies.
    pub groups_at_once: Option<u32>,
    pub faults: Faults<'a>,
}

impl Pass<'_> {
    /// The most work groups that one dispatch may have.
    pub fn groups_in_dispatch(&self) -> u32 {
        self.groups_at_once.unwrap_or(u32::MAX).min(GROUPS_IN_DISPATCH)
    }
}

/// Notes that `batch` uses the bindings in `epoch`.
fn stamp(bindings: &[Binding<'_>], epoch: u64, batch: &mut Batch) {
    for Binding { region, writes, .. } in bindings {
        let last = if *writes { &region.written } else { &region.read };
        last.store(epoch, Ordering::Relaxed);
        batch.contents.kept.extend(region.loan.as_ref().and_then(Weak::upgrade));
    }
}

/// Must be dropped only when the device is idle.
pub struct Stream {
    gpu: Arc<Gpu>,
    pub layout: Arc<Layout>,
    pub flight: Flight,
    /// The batch that takes commands, if there are any.
    open: Option<Batch>,
    /// The open batch takes any number of commands, until the next flush.
    pub is_held_open: bool,
    epoch: u64,
    /// The last epoch of the last batch that was sealed.
    sealed: u64,
}

impl Stream {
    pub fn new(layout: &Arc<Layout>, cancel: Arc<AtomicBool>) -> Result<Self> {
        Ok(Self {
            gpu: layout.gpu.clone(),
            layout: layout.clone(),
            flight: Flight::new(layout, cancel)?,
            open: None,
            is_held_open: false,
            epoch: 1,
            sealed: 0,
        })
    }

    fn open_batch(&mut self) -> Result<&mut Batch> {
        Ok(match &mut self.open {
            Some(batch) => batch,
            none => none.insert(self.flight.begin_batch()?),
        })
    }

    /// Makes room in the open batch for a command, and gives its offset in the arena. `slice` says how
    /// long its `cost` takes.
    fn begin_paced(&mut self, arena_bytes: u64, cost: u64, slice: Slice) -> Result<u64> {
        let time = slice.time_of(cost);
        if let Some(Batch { contents: held, .. }) = &self.open
            && ((held.commands >= COMMANDS_IN_BATCH && !self.is_held_open)
                || held.arena_used + arena_bytes > ARENA_BYTES
                || (held.time + time > TARGET && !time.is_zero()))
        {
            self.submit_open(None)?;
        }
        let alignment = self.gpu.features.uniform_alignment;
        let held = &mut self.open_batch()?.contents;
        let offset = held.arena_used;
        held.arena_used += arena_bytes.next_multiple_of(alignment);
        held.commands += 1;
        held.cost = held.cost.saturating_add(cost);
        held.time += time;
        Ok(offset)
    }

    fn begin_command(&mut self, arena_bytes: u64, cost: u64) -> Result<u64> {
        self.begin_paced(arena_bytes, cost, Slice::guess(&self.gpu.features))
    }

    fn commands(&self) -> vk::CommandBuffer {
        self.open.as_ref().expect("a command has begun").commands
    }

    /// Holds something until the device is done with the last command.
    pub fn keep(&mut self, kept: Loan) {
        self.open.as_mut().expect("a command has begun").contents.kept.push(kept);
    }

    fn barrier(&mut self) {
        barrier::between_own(&self.gpu.device, self.commands());
        self.epoch += 1;
    }

    /// Orders the next command after those of this epoch that it conflicts with.
    fn order(&mut self, bindings: &[Binding<'_>]) {
        let conflicts = |binding: &Binding<'_>| {
            let region = binding.region;
            let last = if binding.writes {
                region.last_use()
            } else {
                region.written.load(Ordering::Relaxed)
            };
            last == self.epoch
        };
        if bindings.iter().any(conflicts) {
            self.barrier();
        }
        self.stamp(bindings);
    }

    fn stamp(&mut self, bindings: &[Binding<'_>]) {
        stamp(bindings, self.epoch, self.open.as_mut().expect("a command has begun"));
    }

    /// Orders the region's next command after all that are queued.
    pub fn mark_written(&self, region: &Region) {
        if self.open.is_some() {
            region.written.store(self.epoch, Ordering::Relaxed);
        }
    }

    /// Whether to wait for the queue, in which a software driver compiles a new pipeline. It would crash
    /// if the process exited meanwhile. But a queue that the host holds up, or may, is not waited for.
    pub fn must_wait_for_compiler(&mut self, pipeline: &Pipeline) -> Result<bool> {
        Ok(pipeline.is_unfinished.load(Ordering::Relaxed)
            && pipeline.is_unfinished.swap(false, Ordering::Relaxed)
            && !self.gpu.owner.is_host()
            && !self.flight.is_held_up()?)
    }

    pub fn run(&mut self, pass: &Pass<'_>) -> Result<()> {
        if self.must_wait_for_compiler(pass.pipeline)? {
            let offset = self.begin_command(0, 0)?;
            self.order(pass.bindings);
            self.dispatch(pass, offset, 0)?;
            self.submit_open(None)?;
            self.flight.wait(u64::MAX)?;
        }
        let size = (pass.groups, pass.group_cost);
        match pass.pipeline.pace.slice(&self.gpu.features, pass.params, size) {
            Some(slice) => self.run_groups(pass, 0..pass.groups, slice),
            None => {
                let (timed, guess) = (self.probe(pass)?, Slice::guess(&self.gpu.features));
                // The probe may have submitted every group, and `keep` needs a batch that ends later.
                self.open_batch()?;
                self.run_groups(pass, timed..pass.groups, guess)
            }
        }
    }

    /// Runs the pass in slices that it times, and gives the work groups that it has submitted. It stops
    /// early if the queue waits for the host, or a slice takes so long that no split would help.
    fn probe(&mut self, pass: &Pass<'_>) -> Result<u32> {
        if self.flight.is_held_up()? {
            return Ok(0);
        }
        self.submit_open(None)?;
        if !self.flight.is_idle_within(PATIENCE_WITH_PROBE)? {
            return Ok(0);
        }
        let (pace, mut done) = (&pass.pipeline.pace, 0);
        let mut probe = pace.probe(&self.gpu.features, pass.group_cost);
        while done < pass.groups {
            let (groups, start) = (probe.groups.min(pass.groups - done), Instant::now());
            self.run_groups(pass, done..done + groups, Slice::UNLIMITED)?;
            done += groups;
            self.submit_open(None)?;
            // Cancelled loops end early, so their time says nothing.
            if !self.flight.is_idle_within(PATIENCE_WITH_PROBE)? || self.flight.pass_on_cancel() {
                return Ok(done);
            }
            probe.note(groups, start.elapsed());
        }
        pace.remember(pass.params, probe.finish(pass.group_cost));
        Ok(done)
    }

    fn run_groups(&mut self, pass: &Pass<'_>, range: Range<u32>, slice: Slice) -> Result<()> {
        let step = slice.groups(&self.gpu.features, pass.group_cost).min(pass.groups_in_dispatch());
        let arguments = &pass.pipeline.arguments;
        for first_group in range.clone().step_by(step as usize) {
            let groups = step.min(range.end - first_group);
            let cost = pass.group_cost.saturating_mul(groups.into());
            let offset = self.begin_paced(arguments.bytes.into(), cost, slice)?;
            if first_group == 0 || pass.groups_at_once.is_some() {
                self.order(pass.bindings);
            } else {
                self.stamp(pass.bindings);
            }

            let batch = self.open.as_mut().expect("a command has begun");
            batch.contents.last_dispatch = Some(offset);
            if pass.pipeline.pace.is_notable(slice.time_of(cost)) {
                batch.contents.notable.push(pass.pipeline.clone());
            }
            let fault_word = fault_word(offset / 16);
            batch.answers.word(fault_word).store(0, Ordering::Relaxed);
            let verdict = match pass.faults {
                Faults::Impossible => None,
                _ if first_group + groups < pass.groups => Some(Verdict::Later),
                Faults::Reported(report) => Some(Verdict::Report(report.clone())),
                Faults::Fatal => Some(Verdict::Fatal),
            };
            batch.contents.faults.extend(verdict.map(|verdict| (fault_word, verdict)));
            let inputs = Inputs {
                bindings: pass.bindings,
                params: pass.params,
                sizes: pass.sizes,
                first_group,
                groups: pass.groups,
                own_address: batch.arena.address + offset,
                fault_address: batch.answers.address + fault_word,
                stop_address: self.flight.timeline.stop_address(),
            };
            let start = batch.arena.host(offset).expect("the arena is host-visible");
            // SAFETY: `begin_paced` reserved these bytes, and the batch is not in flight.
            arguments.write(&inputs, unsafe {
                std::slice::from_raw_parts_mut(start, arguments.bytes as usize)
            });

            self.dispatch(pass, offset, groups)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, pass: &Pass<'_>, offset: u64, groups: u32) -> Result<()> {
        let (batch, pipeline) = (self.open.as_mut().expect("a command has begun"), pass.pipeline);
        if pipeline.bound != 0 {
            self.flight.or_lose(batch.bind_buffers(pass.bindings, pipeline.bound))?;
        }
        let pipelines = &mut batch.contents.pipelines;
        if !pipelines.last().is_some_and(|bound| Arc::ptr_eq(bound, pipeline)) {
            pipelines.push(pipeline.clone());
            pipeline.bind(batch.commands);
        }
        batch.dispatch(batch.commands, offset, groups);
        Ok(())
    }

    /// A command of any other stage, with a full barrier on each side.
    pub fn record_alone(
        &mut self,
        bindings: &[Binding<'_>],
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<()> {
        self.begin_command(0, 0)?;
        barrier::full(&self.gpu.device, self.commands());
        self.stamp(bindings);
        record(self.commands());
        barrier::full(&self.gpu.device, self.commands());
        self.epoch += 1;
        Ok(())
    }

    /// Copies `size` bytes, not 0, between offsets in two regions.
    pub fn copy(&mut self, from: (&Region, u64), to: (&Region, u64), size: u64) -> Result<()> {
        self.begin_command(0, size)?;
        self.order(&[Binding::bytes(from.0, false), Binding::bytes(to.0, true)]);
        self.record_copy((from.0.block.buffer, from.0.offset + from.1), to, size);
        Ok(())
    }

    /// Writes the start of a region with a few bytes, not 0, that travel with the batch.
    pub fn upload(&mut self, to: &Region, size: u64, write: impl FnOnce(&mut [u8])) -> Result<()> {
        assert!(size <= ARENA_BYTES);
        let offset = self.begin_command(size, size)?;
        self.order(&[Binding::bytes(to, true)]);
        let arena = &self.open.as_ref().expect("a command has begun").arena;
        let start = arena.host(offset).expect("the arena is host-visible");
        // SAFETY: `begin_command` reserved these bytes, and the batch is not in flight.
        write(unsafe { std::slice::from_raw_parts_mut(start, size as usize) });
        self.record_copy((arena.buffer, offset), (to, 0), size);
        Ok(())
    }

    fn record_copy(&self, from: (vk::Buffer, u64), to: (&Region, u64), size: u64) {
        assert!(to.1 + size <= to.0.size);
        let range = [vk::BufferCopy { src_offset: from.1, dst_offset: to.0.offset + to.1, size }];
        // SAFETY: the command buffer is recording, and both ranges lie in their buffers.
        unsafe {
            self.gpu.device.cmd_copy_buffer(self.commands(), from.0, to.0.block.buffer, &range);
        }
    }

    /// Repeats a word over the first `size` bytes, not 0, and on to the end of the last word.
    pub fn fill(&mut self, to: &Region, size: u64, word: u32) -> Result<()> {
        self.begin_command(0, size)?;
        self.order(&[Binding::bytes(to, true)]);
        let size = size.next_multiple_of(4);
        // SAFETY: the command buffer is recording, and regions are whole words.
        unsafe {
            self.gpu.device.cmd_fill_buffer(
                self.commands(),
                to.block.buffer,
                to.offset,
                size,
                word,
            );
        }
        Ok(())
    }

    /// Has the wait for the commands so far fail unless they ran to their end; any wait fails unless
    /// they began. That adds a quarter to a small submission's time, so it is for results that leave
    /// the back end.
    pub fn seal(&mut self) -> Result<()> {
        if self.open.is_some() || self.sealed < self.flight.timeline.submitted() {
            self.open_batch()?.contents.is_sealed = true;
        }
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.submit(None)
    }

    /// Submits the commands so far if they are worth it, and the device would otherwise go idle.
    pub fn keep_busy(&mut self) -> Result<()> {
        let is_worthwhile =
            self.open.as_ref().is_some_and(|it| it.contents.cost >= COST_WORTH_SUBMITTING);
        if is_worthwhile && !self.is_held_open && self.flight.is_running_dry()? {
            self.submit_open(None)?;
        }
        Ok(())
    }

    /// Submits the commands so far, with a link to the host if there is one.
    pub fn submit(&mut self, link: Option<Link>) -> Result<()> {
        self.is_held_open = false;
        self.submit_open(link)
    }

    fn submit_open(&mut self, link: Option<Link>) -> Result<()> {
        self.submit_with(None, link)
    }

    /// Submits the commands so far and then a batch that was recorded earlier, as one submission.
    pub fn submit_recorded(&mut self, mut batch: Batch, bindings: &[Binding<'_>]) -> Result<()> {
        if self.open.as_ref().is_some_and(|it| it.contents.time + batch.contents.time > TARGET) {
            self.submit_open(None)?;
        }
        stamp(bindings, self.epoch, &mut batch);
        self.submit_with(Some(batch), None)
    }

    fn submit_with(&mut self, recorded: Option<Batch>, link: Option<Link>) -> Result<()> {
        self.flight.pass_on_cancel();
        if self.open.is_none() && recorded.is_none() && link.is_none() {
            return self.flight.retire();
        }
        let done_at = self.epoch;
        if let Some(batch) = &self.open {
            if batch.contents.is_sealed {
                barrier::between_own(&self.gpu.device, batch.commands);
                self.sealed = if recorded.is_none() { done_at } else { self.sealed };
            }
            let may_be_early = !batch.contents.is_sealed && !self.gpu.features.software;
            match batch.contents.last_dispatch.filter(|_| may_be_early) {
                Some(offset) => batch.seal_by_dispatch(offset),
                None => batch.seal_by_command(),
            }
            self.flight.or_lose(batch.end())?;
        }
        self.epoch += 1;
        self.flight.submit([self.open.take(), recorded], link, done_at)?;
        self.flight.retire()
    }

    /// Waits until the device is done with `epoch`.
    pub fn wait(&mut self, epoch: u64) -> Result<()> {
        if epoch <= self.flight.completed {
            return Ok(());
        }
        if epoch > self.flight.timeline.submitted() {
            self.submit_open(None)?;
        }
        self.flight.wait(epoch)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.flight.wait(u64::MAX)
    }

    /// Whether the device is known to be done with the region.
    pub fn is_idle(&self, region: &Region) -> bool {
        region.last_use() <= self.flight.completed
    }

    /// The barriers and the submissions so far.
    #[cfg(test)]
    pub fn counts(&self) -> (u64, u64) {
        (self.epoch - 1 - self.flight.submissions, self.flight.submissions)
    }
}
