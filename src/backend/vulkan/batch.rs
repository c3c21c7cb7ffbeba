//! One submission's command buffer, and the host-visible memory that its commands read.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use super::memory::Block;
use super::pipeline::{Layout, Pipeline};
use super::shader::MAX_ARGUMENT_BYTES;
use crate::buffer::{FaultReport, Loan};
use crate::error::Result;

pub const ARENA_BYTES: u64 = 2 * MAX_ARGUMENT_BYTES as u64;

pub struct Batch {
    layout: Arc<Layout>,
    command_pool: vk::CommandPool,
    descriptor_pool: vk::DescriptorPool,
    pub commands: vk::CommandBuffer,
    /// Shows the arena as the uniform buffer.
    pub descriptors: vk::DescriptorSet,
    /// Arguments, fault words and small uploads.
    pub arena: Arc<Block>,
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
    pub arena_used: u64,
    pub commands: usize,
    /// Operations, summed over lanes.
    pub cost: u64,
    pub pipelines: Vec<Arc<Pipeline>>,
    /// Whatever else its commands need, such as the host's buffers.
    pub kept: Vec<Loan>,
    /// Where each dispatch's fault word is, and what to do with it.
    pub faults: Vec<(u64, Verdict)>,
    /// The value of the timeline at which the batch is done; 0 until it is submitted.
    pub done_at: u64,
}

impl Batch {
    pub fn new(layout: &Arc<Layout>) -> Result<Self> {
        let gpu = &layout.gpu;
        let (device, range) = (&gpu.device, u64::from(gpu.features.uniform_range));
        let mut batch = Self {
            layout: layout.clone(),
            command_pool: vk::CommandPool::null(),
            descriptor_pool: vk::DescriptorPool::null(),
            commands: vk::CommandBuffer::null(),
            descriptors: vk::DescriptorSet::null(),
            // The whole range must lie in the buffer at any offset.
            arena: Block::new(gpu, ARENA_BYTES + range, MemoryLocation::CpuToGpu)?,
            contents: Contents::default(),
        };
        let kind = vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC;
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

            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            batch.descriptor_pool = device.create_descriptor_pool(&info, None)?;
            let sets = [layout.set];
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(batch.descriptor_pool)
                .set_layouts(&sets);
            batch.descriptors = device.allocate_descriptor_sets(&info)?[0];
            let window =
                [vk::DescriptorBufferInfo { buffer: batch.arena.buffer, offset: 0, range }];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(batch.descriptors)
                .descriptor_type(kind)
                .buffer_info(&window);
            device.update_descriptor_sets(&[write], &[]);
        }
        Ok(batch)
    }

    /// Starts the command buffer afresh.
    ///
    /// # Safety
    /// The batch is not in flight.
    pub unsafe fn begin(&self) -> ash::prelude::VkResult<()> {
        let device = &self.layout.gpu.device;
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
            device.destroy_descriptor_pool(self.descriptor_pool, None);
        });
    }
}
