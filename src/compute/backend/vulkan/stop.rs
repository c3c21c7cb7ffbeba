//! The word by which the host stops running loops.
//!
//! Vulkan promises a kernel only those writes of the host that came before its submission, and
//! AMD's GPUs do answer each look at the word from their cache. So it lies in uncached memory where
//! the device has any. Failing that, a loop stops when its submission ends, which `pace` keeps
//! short.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::gpu::Gpu;
use super::wants::Feature;
use crate::error::Result;

pub struct StopWord {
    gpu: Arc<Gpu>,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    pub address: u64,
    host: *mut u32,
}

// SAFETY: the pointer is to mapped memory that lives as long as this, and is used atomically.
unsafe impl Send for StopWord {}
// SAFETY: as for `Send`.
unsafe impl Sync for StopWord {}

/// The numbers of the memory types that will do, best first. `allowed` has a bit for each that the
/// buffer can use.
pub fn memory_types(types: &[vk::MemoryType], allowed: u32, has_uncached: bool) -> Vec<u32> {
    let flags = |number: u32| types[number as usize].property_flags;
    let will_do = |&number: &u32| {
        allowed >> number & 1 != 0
            && flags(number).contains(Flags::HOST_VISIBLE | Flags::HOST_COHERENT)
            && (has_uncached || !flags(number).contains(Flags::DEVICE_COHERENT_AMD))
    };
    let mut numbers: Vec<u32> = (0..types.len() as u32).filter(will_do).collect();
    let wishes = [Flags::DEVICE_COHERENT_AMD, Flags::DEVICE_UNCACHED_AMD, Flags::DEVICE_LOCAL];
    numbers.sort_by_key(|&number| wishes.map(|wish| !flags(number).contains(wish)));
    numbers
}

impl StopWord {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let (device, handles) = (&gpu.device, &gpu.handles);
        let usage =
            vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        // SAFETY: every handle is this device's, every pointer is to a local, and the memory is of
        // a type that the buffer takes and the host can map.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(16).usage(usage);
            let mut word = Self {
                gpu: gpu.clone(),
                buffer: device.create_buffer(&info, None)?,
                memory: vk::DeviceMemory::null(),
                address: 0,
                host: std::ptr::null_mut(),
            };
            let needs = device.get_buffer_memory_requirements(word.buffer);
            let offered = handles.instance.get_physical_device_memory_properties(handles.physical);
            let has_uncached = gpu.features.has(Feature::DeviceCoherentMemory);
            let allocate = |number| {
                let mut flags = vk::MemoryAllocateFlagsInfo::default()
                    .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
                let info = vk::MemoryAllocateInfo::default()
                    .allocation_size(needs.size)
                    .memory_type_index(number)
                    .push_next(&mut flags);
                device.allocate_memory(&info, None).ok()
            };
            word.memory =
                memory_types(offered.memory_types_as_slice(), needs.memory_type_bits, has_uncached)
                    .into_iter()
                    .find_map(allocate)
                    .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
            device.bind_buffer_memory(word.buffer, word.memory, 0)?;
            word.host = device.map_memory(word.memory, 0, 16, vk::MemoryMapFlags::empty())?.cast();
            let info = vk::BufferDeviceAddressInfo::default().buffer(word.buffer);
            word.address = device.get_buffer_device_address(&info);
            word.set(false);
            Ok(word)
        }
    }

    pub fn set(&self, stop: bool) {
        // SAFETY: the word is aligned, and mapped for as long as `self` lives.
        unsafe { AtomicU32::from_ptr(self.host) }.store(stop.into(), Ordering::Release);
    }
}

impl Drop for StopWord {
    fn drop(&mut self) {
        // SAFETY: the stream that submitted has waited for its work.
        self.gpu.destroy(|device| unsafe {
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        });
    }
}
