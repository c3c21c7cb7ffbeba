//! From SPIR-V to compute pipelines, which all share one layout.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ash::vk;

use super::cache::Entry;
use super::gpu::Gpu;
use super::pace::Pace;
use super::shader::{Arguments, Shader, needs_full_subgroups};
use crate::error::{Result, error};
use crate::ir::Kernel;

/// One uniform buffer with a dynamic offset, which holds a dispatch's arguments; and on a software
/// driver, a set of storage buffers.
pub struct Layout {
    pub gpu: Arc<Gpu>,
    pub sets: Vec<SetLayout>,
    pub pipeline: vk::PipelineLayout,
}

#[derive(Clone, Copy)]
pub struct SetLayout {
    pub raw: vk::DescriptorSetLayout,
    /// It has a binding for each.
    pub descriptors: vk::DescriptorPoolSize,
}

impl Layout {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Arc<Self>> {
        let mut layout =
            Self { gpu: gpu.clone(), sets: Vec::new(), pipeline: vk::PipelineLayout::null() };
        let buffers = (vk::DescriptorType::STORAGE_BUFFER, gpu.features.storage_buffers);
        let arguments = [(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, 1)].into_iter();
        for (ty, descriptor_count) in arguments.chain(gpu.features.software.then_some(buffers)) {
            let binding = vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE);
            let bindings: Vec<_> = (0..descriptor_count).map(|at| binding.binding(at)).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `info` points to a local.
            let raw = unsafe { gpu.device.create_descriptor_set_layout(&info, None) }?;
            let descriptors = vk::DescriptorPoolSize { ty, descriptor_count };
            layout.sets.push(SetLayout { raw, descriptors });
        }
        let sets: Vec<_> = layout.sets.iter().map(|set| set.raw).collect();
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        // SAFETY: the set layouts are this device's.
        layout.pipeline = unsafe { gpu.device.create_pipeline_layout(&info, None) }?;
        Ok(Arc::new(layout))
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // SAFETY: pipelines and streams hold the layout while they use it.
        self.gpu.destroy(|device| unsafe {
            device.destroy_pipeline_layout(self.pipeline, None);
            self.sets.iter().for_each(|set| device.destroy_descriptor_set_layout(set.raw, None));
        });
    }
}

/// Each batch holds the pipelines that it runs, so the last drop finds the device done with it.
pub struct Pipeline {
    layout: Arc<Layout>,
    pub raw: vk::Pipeline,
    pub arguments: Arguments,
    /// A bit for each binding that is a storage buffer.
    pub bound: u32,
    /// A software driver finishes compiling only when it first meets the pipeline in its queue.
    pub is_unfinished: AtomicBool,
    pub pace: Pace,
    /// Present if its small launches may share a dispatch with others.
    pub sharable: Option<Sharable>,
}

pub struct Sharable {
    pub kernel: Kernel,
    /// An estimate of its instructions.
    pub code: usize,
}

impl Pipeline {
    /// Runs the driver's compiler, so it needs a large stack.
    pub fn new(
        layout: &Arc<Layout>,
        shader: Shader,
        pace: Pace,
        sharable: Option<Sharable>,
    ) -> Result<Arc<Self>> {
        let gpu = &layout.gpu;
        let code: &[u8] = bytemuck::cast_slice(&shader.words);
        if let Some(directory) = &gpu.switches.dump {
            let path = directory.join(format!("{}.spv", &blake3::hash(code).to_hex()[..16]));
            fs::create_dir_all(directory).and_then(|()| fs::write(&path, code)).map_err(
                |cause| error!(InvalidArgument, "TUFF_VULKAN_DUMP: cannot write {path:?}: {cause}"),
            )?;
        }
        let raw = match &gpu.switches.cache {
            Some(root) => create_cached(
                layout,
                &shader.words,
                &Entry::new(root, &gpu.features.identity, code),
            ),
            None => create(layout, &shader.words, vk::PipelineCache::null()),
        }?;
        let is_unfinished = (gpu.features.kind == vk::PhysicalDeviceType::CPU).into();
        Ok(Arc::new(Self {
            layout: layout.clone(),
            raw,
            arguments: shader.arguments,
            bound: shader.variant.bound,
            is_unfinished,
            pace,
            sharable,
        }))
    }

    /// `commands` is recording, and whoever submits it holds the pipeline meanwhile.
    pub fn bind(&self, commands: vk::CommandBuffer) {
        let device = &self.layout.gpu.device;
        // SAFETY: as the caller promises.
        unsafe { device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, self.raw) };
    }
}

fn create_cached(layout: &Layout, words: &[u32], entry: &Entry) -> Result<vk::Pipeline> {
    let (device, stored) = (&layout.gpu.device, entry.load());
    let info =
        vk::PipelineCacheCreateInfo::default().initial_data(stored.as_deref().unwrap_or(&[]));
    // SAFETY: the data, if any, is what this driver gave for this device, and is whole.
    unsafe {
        let cache = device.create_pipeline_cache(&info, None)?;
        let made = create(layout, words, cache);
        if made.is_ok()
            && stored.is_none()
            && let Ok(data) = device.get_pipeline_cache_data(cache)
        {
            drop(entry.store(&data));
        }
        device.destroy_pipeline_cache(cache, None);
        made
    }
}

fn create(layout: &Layout, words: &[u32], cache: vk::PipelineCache) -> Result<vk::Pipeline> {
    let device = &layout.gpu.device;
    // SAFETY: the module is valid and uses only enabled features, and a pipeline does not need its
    // module once it is made.
    unsafe {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let module = device.create_shader_module(&info, None)?;
        let flags = match needs_full_subgroups(words) {
            true => vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS,
            false => vk::PipelineShaderStageCreateFlags::empty(),
        };
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .flags(flags)
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.pipeline);
        let made = device.create_compute_pipelines(cache, &[info], None);
        device.destroy_shader_module(module, None);
        Ok(made.map_err(|(_, cause)| cause)?[0])
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        // SAFETY: no batch holds the pipeline any more.
        self.layout.gpu.destroy(|device| unsafe { device.destroy_pipeline(self.raw, None) });
    }
}
