//! One submission's command buffer, and the host-visible memory that its commands use.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::MemoryLocation;
use parking_lot::Mutex;

use super::barrier;
use super::memory::Block;
use super::pipeline::{Layout, Pipeline};
use super::shader::{BUFFER_SET, Binding, MAX_ARGUMENT_BYTES, SEAL_ARGUMENT, has_bit};
use crate::buffer::{FaultReport, Loan};
use crate::error::Result;

pub const ARENA_BYTES: u64 = 2 * MAX_ARGUMENT_BYTES as u64;
/// The word of the answers that a batch's last command sets. A lost device may end every wait
/// with success, so only this shows that the commands ran.
pub const SEAL: u64 = 0;

/// Where the answers have the fault word of that number.
pub const fn fault_word(number: u64) -> u64 {
    4 + 4 * number
}

/// The sizes of a batch's memory.
#[derive(Clone, Copy)]
pub struct Room {
    pub arena_bytes: u64,
    /// The most bytes of the arena that one dispatch sees as a uniform buffer.
    pub window: u64,
    pub fault_words: u64,
}

/// The batches whose commands can be submitted again as they are, while they are not in flight.
pub type Shelf = Arc<Mutex<Vec<Batch>>>;

pub struct Batch {
    layout: Arc<Layout>,
    command_pool: vk::CommandPool,
    descriptor_pools: Vec<vk::DescriptorPool>,
    /// For storage buffers: one for each dispatch that has any.
    buffer_sets: Vec<vk::DescriptorSet>,
    pub commands: vk::CommandBuffer,
    /// Shows the arena as the uniform buffer.
    pub descriptors: vk::DescriptorSet,
    /// Arguments and small uploads.
    pub arena: Arc<Block>,
    /// Fault words and the seal. The host would take a microsecond to read each from the arena.
    pub answers: Arc<Block>,
    pub contents: Contents,
}

pub enum Verdict {
    /// More dispatches of the launch follow.
    Later,
    Report(FaultReport),
    Fatal,
}

#[derive(Default)]
pub struct Contents {
    is_begun: bool,
    /// Whether the seal must wait until all the commands have ended.
    pub is_sealed: bool,
    /// Where the last dispatch has its arguments in the arena.
    pub last_dispatch: Option<u64>,
    pub arena_used: u64,
    pub commands: usize,
    buffer_sets_used: usize,
    /// Operations, summed over lanes.
    pub cost: u64,
    /// How long its commands should take, and the pipelines to blame if they take much longer.
    pub time: Duration,
    pub notable: Vec<Arc<Pipeline>>,
    pub pipelines: Vec<Arc<Pipeline>>,
    /// Whatever else its commands need, such as the host's buffers.
    pub kept: Vec<Loan>,
    /// Where each dispatch's fault word is, and what to do with it.
    pub faults: Vec<(u64, Verdict)>,
    /// The value of the timeline at which the batch is done; 0 until it is submitted.
    pub done_at: u64,
    /// Where it goes once it is done, if it keeps its commands.
    pub shelf: Option<Shelf>,
}

impl Batch {
    /// For any commands. A dispatch's fault word is numbered by its arguments' offset, in sixteens.
    pub fn new(layout: &Arc<Layout>) -> Result<Self> {
        let window = layout.gpu.features.uniform_range.into();
        Self::with_room(
            layout,
            Room { arena_bytes: ARENA_BYTES, window, fault_words: ARENA_BYTES / 16 },
        )
    }

    pub fn with_room(layout: &Arc<Layout>, room: Room) -> Result<Self> {
        let (gpu, device, range) = (&layout.gpu, &layout.gpu.device, room.window);
        let mut batch = Self {
            layout: layout.clone(),
            command_pool: vk::CommandPool::null(),
            descriptor_pools: Vec::new(),
            buffer_sets: Vec::new(),
            commands: vk::CommandBuffer::null(),
            descriptors: vk::DescriptorSet::null(),
            // The whole range must lie in the buffer at any offset.
            arena: Block::new(gpu, room.arena_bytes + range, MemoryLocation::CpuToGpu)?,
            answers: Block::new(gpu, fault_word(room.fault_words), MemoryLocation::GpuToCpu)?,
            contents: Contents::default(),
        };
        batch.descriptors = batch.new_set(0)?;
        let window = vk::DescriptorBufferInfo { buffer: batch.arena.buffer, offset: 0, range };
        batch.describe((batch.descriptors, 0), 0, window);
        // SAFETY: every handle is this device's, and every pointer is to a local.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::TRANSIENT)
                .queue_family_index(gpu.features.queue_family);
            batch.command_pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(batch.command_pool)
                .command_buffer_count(1);
            batch.commands = device.allocate_command_buffers(&info)?[0];
        }
        Ok(batch)
    }

    /// A descriptor set for the layout's set of that number.
    fn new_set(&mut self, number: u32) -> VkResult<vk::DescriptorSet> {
        let (device, layout) = (&self.layout.gpu.device, self.layout.sets[number as usize]);
        let (sizes, layouts) = ([layout.descriptors], [layout.raw]);
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: every handle is this device's, and every pointer is to a local.
        unsafe {
            let pool = device.create_descriptor_pool(&info, None)?;
            self.descriptor_pools.push(pool);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            Ok(device.allocate_descriptor_sets(&info)?[0])
        }
    }

    fn describe(
        &self,
        (set, number): (vk::DescriptorSet, u32),
        binding: u32,
        range: vk::DescriptorBufferInfo,
    ) {
        let ranges = [range];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .descriptor_type(self.layout.sets[number as usize].descriptors.ty)
            .buffer_info(&ranges);
        // SAFETY: no command uses the set yet, and the range is within the device's limits.
        unsafe { self.layout.gpu.device.update_descriptor_sets(&[write], &[]) };
    }

    /// Gives the next dispatch those of the bindings that have a bit in `bound`, which is not 0.
    pub fn bind_buffers(&mut self, bindings: &[Binding<'_>], bound: u32) -> VkResult<()> {
        if self.buffer_sets.len() == self.contents.buffer_sets_used {
            let set = self.new_set(BUFFER_SET)?;
            self.buffer_sets.push(set);
        }
        let set = self.buffer_sets[self.contents.buffer_sets_used];
        self.contents.buffer_sets_used += 1;
        // Lavapipe 22 follows every descriptor of a set, even one that the shader does not use. So
        // none may keep a buffer of an earlier dispatch, which may have been destroyed.
        for at in 0..self.layout.sets[BUFFER_SET as usize].descriptors.descriptor_count {
            let binding = if has_bit(bound, at) { at } else { bound.trailing_zeros() };
            let Binding { region, .. } = &bindings[binding as usize];
            let (buffer, offset, range) = (region.block.buffer, region.offset, region.size);
            self.describe(
                (set, BUFFER_SET),
                at,
                vk::DescriptorBufferInfo { buffer, offset, range },
            );
        }
        let (layout, compute) = (self.layout.pipeline, vk::PipelineBindPoint::COMPUTE);
        let device = &self.layout.gpu.device;
        // SAFETY: the command buffer is recording.
        unsafe {
            device.cmd_bind_descriptor_sets(
                self.commands,
                compute,
                layout,
                BUFFER_SET,
                &[set],
                &[],
            );
        }
        Ok(())
    }

    /// Records a dispatch into `commands`, which is recording, with its arguments at `offset` in the
    /// arena.
    pub fn dispatch(&self, commands: vk::CommandBuffer, offset: u64, groups: u32) {
        let (device, compute) = (&self.layout.gpu.device, vk::PipelineBindPoint::COMPUTE);
        let (layout, sets) = (self.layout.pipeline, [self.descriptors]);
        // SAFETY: the command buffer is recording, and has a pipeline of this layout.
        unsafe {
            device.cmd_bind_descriptor_sets(commands, compute, layout, 0, &sets, &[offset as u32]);
            device.cmd_dispatch(commands, groups, 1, 1);
        }
    }

    /// Has the dispatch whose arguments lie at `offset` set the seal. On a GPU that is faster than one
    /// more command.
    pub fn seal_by_dispatch(&self, offset: u64) {
        let argument = self.arena.host(offset + SEAL_ARGUMENT).expect("the arena is host-visible");
        // SAFETY: every dispatch has room for this argument, and the batch is not in flight.
        unsafe { argument.cast::<u64>().write_unaligned(self.answers.address + SEAL) };
    }

    pub fn seal_by_command(&self) {
        let device = &self.layout.gpu.device;
        // SAFETY: the command buffer is recording, and the word lies in the buffer.
        unsafe { device.cmd_fill_buffer(self.commands, self.answers.buffer, SEAL, 4, 1) };
    }

    /// Ends the commands, with a barrier for the host and for all later batches.
    pub fn end(&self) -> VkResult<()> {
        let device = &self.layout.gpu.device;
        barrier::before_host(device, self.commands);
        // SAFETY: the command buffer is recording.
        unsafe { device.end_command_buffer(self.commands) }
    }

    /// Whether its seal shows that its commands did not run. The timeline has passed it.
    pub fn was_dropped(&self) -> bool {
        self.answers.word(SEAL).load(Ordering::Acquire) == 0 && !self.layout.gpu.switches.stub
    }

    /// Starts the command buffer of a new batch, for commands that will be submitted many times.
    pub fn begin_for_reuse(&self) -> VkResult<()> {
        let (device, info) = (&self.layout.gpu.device, vk::CommandBufferBeginInfo::default());
        // SAFETY: the command buffer is new.
        unsafe { device.begin_command_buffer(self.commands, &info) }
    }

    /// Starts the command buffer afresh, unless that has been done since its last submission.
    ///
    /// # Safety
    /// The batch is not in flight.
    pub unsafe fn begin(&mut self) -> VkResult<()> {
        if std::mem::replace(&mut self.contents.is_begun, true) {
            return Ok(());
        }
        let device = &self.layout.gpu.device;
        self.answers.word(SEAL).store(0, Ordering::Relaxed);
        let once = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the caller's promise.
        unsafe {
            device.reset_command_pool(self.command_pool, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(self.commands, &once)
        }
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // SAFETY: a stream is dropped only when the device is done with it.
        self.layout.gpu.destroy(|device| unsafe {
            device.destroy_command_pool(self.command_pool, None);
            self.descriptor_pools.iter().for_each(|&it| device.destroy_descriptor_pool(it, None));
        });
    }
}
