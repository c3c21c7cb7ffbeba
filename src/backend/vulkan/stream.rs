//! Records commands into a ring of batches, submits them, and puts barriers between those that
//! depend on each other.
//!
//! An *epoch* is a run of commands with no barrier between them. Epochs are counted in 64 bits, a
//! batch ends with a barrier, and its last epoch is the value that it signals on the timeline. So
//! a region's last epochs tell both whether it needs a barrier and whether it is still in flight.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;

use super::batch::{ARENA_BYTES, Batch, Verdict};
use super::gpu::Gpu;
use super::memory::Region;
use super::pipeline::{Layout, Pipeline};
use super::shader::{Binding, Inputs};
use super::timeline::Timeline;
use crate::buffer::FaultReport;
use crate::error::{Error, Result, error};

const BATCHES: usize = 4;
const COMMANDS_IN_BATCH: usize = 256;
/// Every device takes this many work groups along an axis.
const GROUPS_IN_DISPATCH: u32 = 65_535;
/// How often a wait looks at the cancel flag.
const POLL: Duration = Duration::from_millis(10);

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
    /// The most work groups that may run at once, if they take turns with scratch memory.
    pub groups_at_once: Option<u32>,
    pub faults: Faults<'a>,
}

/// Must be dropped only when the device is idle.
pub struct Stream {
    gpu: Arc<Gpu>,
    layout: Arc<Layout>,
    pub timeline: Arc<Timeline>,
    cancel: Arc<AtomicBool>,
    /// The one at `current` takes commands; those after it, cyclically, are the oldest in flight.
    batches: Vec<Batch>,
    current: usize,
    epoch: u64,
    /// The device is known to be done with this epoch.
    completed: u64,
    /// What the retired dispatches of an unfinished launch found.
    faults: u32,
    submissions: u64,
    lost: Option<Error>,
}

impl Stream {
    pub fn new(layout: &Arc<Layout>, cancel: Arc<AtomicBool>) -> Result<Self> {
        Ok(Self {
            gpu: layout.gpu.clone(),
            layout: layout.clone(),
            timeline: Timeline::new(&layout.gpu)?,
            cancel,
            batches: (0..BATCHES).map(|_| Batch::new(layout)).collect::<Result<_>>()?,
            current: 0,
            epoch: 1,
            completed: 0,
            faults: 0,
            submissions: 0,
            lost: None,
        })
    }

    pub fn check(&self) -> Result<()> {
        self.gpu.check_process()?;
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Any failure here drops commands that callers were told had been taken, so it is final.
    fn or_lose<T>(&mut self, result: VkResult<T>) -> Result<T> {
        result.map_err(|cause| {
            let lost = error!(Device, "the Vulkan device is lost ({cause:?}); make a new context");
            self.lost.insert(lost).clone()
        })
    }

    /// The operations in a submission that is far shorter than a watchdog's two seconds.
    fn submission_cost(&self) -> u64 {
        if self.gpu.features.kind == vk::PhysicalDeviceType::DISCRETE_GPU {
            1 << 36
        } else {
            1 << 33
        }
    }

    /// Makes room in the current batch for a command, and gives its offset in the arena.
    fn begin_command(&mut self, arena_bytes: u64, cost: u64) -> Result<u64> {
        let held = &self.batches[self.current].contents;
        if held.commands >= COMMANDS_IN_BATCH
            || held.arena_used + arena_bytes > ARENA_BYTES
            || held.cost.saturating_add(cost) > self.submission_cost()
        {
            self.flush()?;
        }
        let held = &self.batches[self.current].contents;
        if held.commands == 0 || held.done_at != 0 {
            self.wait(held.done_at)?;
            // SAFETY: the batch has been waited for.
            self.or_lose(unsafe { self.batches[self.current].begin() })?;
        }
        let held = &mut self.batches[self.current].contents;
        let offset = held.arena_used;
        held.arena_used += arena_bytes.next_multiple_of(self.gpu.features.uniform_alignment);
        held.commands += 1;
        held.cost += cost;
        Ok(offset)
    }

    fn commands(&self) -> vk::CommandBuffer {
        self.batches[self.current].commands
    }

    fn barrier(&mut self, for_host: bool) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let stages = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        let writes = Access::SHADER_WRITE | Access::TRANSFER_WRITE;
        let mut later = (stages, writes | Access::SHADER_READ | Access::TRANSFER_READ);
        if for_host {
            later = (later.0 | Stage::HOST, later.1 | Access::HOST_READ | Access::HOST_WRITE);
        }
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(later.1)];
        let (device, none) = (&self.gpu.device, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording.
        unsafe {
            device.cmd_pipeline_barrier(self.commands(), stages, later.0, none, &memory, &[], &[]);
        }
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
            self.barrier(false);
        }
        self.stamp(bindings);
    }

    fn stamp(&self, bindings: &[Binding<'_>]) {
        for Binding { region, writes, .. } in bindings {
            let last = if *writes { &region.written } else { &region.read };
            last.store(self.epoch, Ordering::Relaxed);
        }
    }

    pub fn run(&mut self, pass: &Pass<'_>) -> Result<()> {
        // A driver that is compiling in the background crashes if the process exits.
        if pass.pipeline.is_unfinished.swap(false, Ordering::Relaxed) {
            let offset = self.begin_command(0, 0)?;
            self.dispatch(pass.pipeline, offset, 0);
            self.sync()?;
        }
        // Fewer groups than this would leave part of a large GPU idle.
        let affordable = (self.submission_cost() / pass.group_cost.max(1)).max(512);
        let most = pass.groups_at_once.unwrap_or(u32::MAX).min(GROUPS_IN_DISPATCH);
        let step = affordable.min(most.into()) as u32;
        let arguments = &pass.pipeline.arguments;
        let fault_offset = u64::from(arguments.bytes).next_multiple_of(16);
        for first_group in (0..pass.groups).step_by(step as usize) {
            let groups = step.min(pass.groups - first_group);
            let cost = pass.group_cost.saturating_mul(groups.into());
            let offset = self.begin_command(fault_offset + 4, cost)?;
            if first_group == 0 || pass.groups_at_once.is_some() {
                self.order(pass.bindings);
            } else {
                self.stamp(pass.bindings);
            }

            let batch = &mut self.batches[self.current];
            let fault_word = offset + fault_offset;
            batch.arena.word(fault_word).store(0, Ordering::Relaxed);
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
                own_address: batch.arena.address + offset,
                fault_address: batch.arena.address + fault_word,
                stop_address: self.timeline.stop_address(),
            };
            let start = batch.arena.host(offset).expect("the arena is host-visible");
            // SAFETY: `begin_command` reserved these bytes, and the batch is not in flight.
            arguments.write(&inputs, unsafe {
                std::slice::from_raw_parts_mut(start, arguments.bytes as usize)
            });

            self.dispatch(pass.pipeline, offset, groups);
        }
        Ok(())
    }

    fn dispatch(&mut self, pipeline: &Arc<Pipeline>, offset: u64, groups: u32) {
        let batch = &mut self.batches[self.current];
        let (device, compute) = (&self.gpu.device, vk::PipelineBindPoint::COMPUTE);
        let pipelines = &mut batch.contents.pipelines;
        // SAFETY: the command buffer is recording, and the batch holds the pipeline. The pool
        // frees no region before the device is idle.
        unsafe {
            if !pipelines.last().is_some_and(|bound| Arc::ptr_eq(bound, pipeline)) {
                pipelines.push(pipeline.clone());
                device.cmd_bind_pipeline(batch.commands, compute, pipeline.raw);
            }
            device.cmd_bind_descriptor_sets(
                batch.commands,
                compute,
                self.layout.pipeline,
                0,
                &[batch.descriptors],
                &[offset as u32],
            );
            device.cmd_dispatch(batch.commands, groups, 1, 1);
        }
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
        let arena = &self.batches[self.current].arena;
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

    pub fn flush(&mut self) -> Result<()> {
        self.timeline.stop_loops(self.cancel.load(Ordering::Relaxed));
        let held = &self.batches[self.current].contents;
        if held.commands == 0 || held.done_at != 0 {
            return Ok(());
        }
        let done_at = self.epoch;
        self.barrier(true);
        let result = if self.gpu.switches.lose_after == Some(self.submissions) {
            Err(vk::Result::ERROR_DEVICE_LOST)
        } else {
            // SAFETY: the command buffer is recording, and is left alone until `done_at`.
            unsafe {
                let ended = self.gpu.device.end_command_buffer(self.commands());
                ended.and_then(|()| self.timeline.submit(self.commands(), done_at))
            }
        };
        self.or_lose(result)?;
        self.submissions += 1;
        self.batches[self.current].contents.done_at = done_at;
        self.current = (self.current + 1) % BATCHES;
        self.retire(0)
    }

    /// Waits until the device is done with `epoch`.
    pub fn wait(&mut self, epoch: u64) -> Result<()> {
        if epoch <= self.completed {
            return Ok(());
        }
        let submitted = self.batches.iter().any(|batch| batch.contents.done_at >= epoch);
        if !submitted {
            self.flush()?;
        }
        self.retire(epoch)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.retire(u64::MAX)
    }

    /// Whether the host may touch the region without waiting.
    pub fn is_idle(&self, region: &Region) -> bool {
        region.last_use() <= self.completed
    }

    /// Takes back the batches that are done, oldest first, and waits for those up to `epoch`.
    fn retire(&mut self, epoch: u64) -> Result<()> {
        for age in 0..BATCHES {
            let index = (self.current + age) % BATCHES;
            let done_at = self.batches[index].contents.done_at;
            if done_at == 0 {
                continue;
            }
            let must_wait = self.completed < epoch;
            let patience = if must_wait { POLL } else { Duration::ZERO };
            while !self.or_lose(self.timeline.wait(done_at, patience))? {
                if !must_wait {
                    return Ok(());
                }
                self.gpu.check_process()?;
                self.timeline.stop_loops(self.cancel.load(Ordering::Relaxed));
            }
            if std::mem::replace(&mut self.completed, done_at) == 0 {
                self.gpu.process.renew_exit_hook();
            }
            let batch = &mut self.batches[index];
            for (word, verdict) in std::mem::take(&mut batch.contents).faults {
                self.faults |= batch.arena.word(word).load(Ordering::Acquire);
                match verdict {
                    Verdict::Report(report) => report.finish(std::mem::take(&mut self.faults)),
                    Verdict::Fatal if self.faults != 0 => {
                        let cut = error!(
                            Limit,
                            "the Vulkan driver cut a loop short; make a new context on another device"
                        );
                        return Err(self.lost.insert(cut).clone());
                    }
                    Verdict::Later | Verdict::Fatal => {}
                }
            }
        }
        Ok(())
    }

    /// The barriers and the submissions so far.
    #[cfg(test)]
    pub fn counts(&self) -> (u64, u64) {
        (self.epoch - 1 - self.submissions, self.submissions)
    }
}
