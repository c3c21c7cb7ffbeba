//! The barriers that the back end records. Each function takes a command buffer that is recording.

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

/// One side of a barrier.
type Scope = (Stage, Access);

const OWN_STAGES: Stage =
    Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::TRANSFER.as_raw());

fn own_writes() -> Scope {
    (OWN_STAGES, Access::SHADER_WRITE | Access::TRANSFER_WRITE)
}

fn own_accesses() -> Scope {
    (
        OWN_STAGES,
        own_writes().1 | Access::SHADER_READ | Access::UNIFORM_READ | Access::TRANSFER_READ,
    )
}

fn and_host((stages, accesses): Scope) -> Scope {
    (stages | Stage::HOST, accesses | Access::HOST_READ | Access::HOST_WRITE)
}

const ALL_WRITES: Scope = (Stage::ALL_COMMANDS, Access::MEMORY_WRITE);

fn all_accesses() -> Scope {
    (Stage::ALL_COMMANDS, Access::MEMORY_READ | Access::MEMORY_WRITE)
}

fn record(device: &ash::Device, commands: vk::CommandBuffer, before: Scope, after: Scope) {
    let memory = [vk::MemoryBarrier::default().src_access_mask(before.1).dst_access_mask(after.1)];
    let none = vk::DependencyFlags::empty();
    // SAFETY: the command buffer is recording.
    unsafe { device.cmd_pipeline_barrier(commands, before.0, after.0, none, &memory, &[], &[]) };
}

/// Between dispatches and transfers.
pub fn between_own(device: &ash::Device, commands: vk::CommandBuffer) {
    record(device, commands, own_writes(), own_accesses());
}

/// The same, and before the host's reads and writes.
pub fn before_host(device: &ash::Device, commands: vk::CommandBuffer) {
    record(device, commands, own_writes(), and_host(own_accesses()));
}

/// Between commands of any kind, and before the host's reads and writes.
pub fn full(device: &ash::Device, commands: vk::CommandBuffer) {
    record(device, commands, ALL_WRITES, and_host(all_accesses()));
}
