//! What a physical device offers, and what to ask of it.

use std::ffi::CStr;

use ash::vk;

use super::switches::Switches;
use crate::backend::Description;
use crate::dtype::DType;
use crate::error::{Result, ensure};

const FLOAT_ATOMICS: &CStr = ash::ext::shader_atomic_float::NAME;
const PORTABILITY: &CStr = ash::khr::portability_subset::NAME;

/// The optional features and the limits that the back end works with.
#[derive(Clone, Debug)]
pub struct Features {
    pub name: String,
    pub kind: vk::PhysicalDeviceType,
    /// Differs between any two drivers or devices that cannot share compiled code.
    pub identity: Vec<u8>,
    pub queue_family: u32,
    /// The driver runs kernels on the CPU, which changes what is fast and what is exact.
    pub software: bool,

    pub float64: bool,
    pub int64_atomics: bool,
    pub float32_atomic_add: bool,
    pub float64_atomic_add: bool,
    pub storage8: bool,
    pub storage16: bool,
    /// Votes and arithmetic, on 64-bit types too.
    pub subgroups: bool,
    pub portability_subset: bool,
    /// The float widths for which signed zeros, infinities and NaN can be kept.
    pub preserving_widths: Vec<u32>,
    /// The float widths that can be made to round to nearest.
    pub rounding_widths: Vec<u32>,

    /// Invocations in every work group: a power of two, and at least 64.
    pub group_size: u32,
    /// Bytes of arguments that a kernel sees as a uniform buffer.
    pub uniform_range: u32,
    pub uniform_alignment: u64,
    pub largest_allocation: u64,
}

impl Features {
    /// Fails, naming what is missing, if the back end cannot run on the device.
    pub fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        switches: &Switches,
    ) -> Result<Self> {
        // SAFETY: `physical` belongs to `instance`.
        let (basics, families, extensions) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.enumerate_device_extension_properties(physical).unwrap_or_default(),
            )
        };
        let name = basics.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        ensure!(basics.api_version >= vk::API_VERSION_1_2, Unsupported, "{name} lacks Vulkan 1.2");
        let has_extension = |wanted| {
            extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(wanted))
        };

        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut all =
            vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12);
        if has_extension(FLOAT_ATOMICS) {
            all = all.push_next(&mut atomics);
        }
        let mut limits11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut limits12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut limits11)
            .push_next(&mut limits12);
        // SAFETY: the device has Vulkan 1.2 and the extension of each chained structure.
        unsafe {
            instance.get_physical_device_features2(physical, &mut all);
            instance.get_physical_device_properties2(physical, &mut properties);
        }
        let v10 = all.features;

        let queue_family =
            families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        for (present, feature) in [
            (queue_family.is_some(), "a compute queue"),
            (v10.shader_int64 != 0, "shaderInt64"),
            (v12.buffer_device_address != 0, "bufferDeviceAddress"),
            (v12.timeline_semaphore != 0, "timelineSemaphore"),
        ] {
            ensure!(present, Unsupported, "{name} lacks {feature}");
        }

        let limits = basics.limits;
        let at_most = |minimum: u32, wanted: u32, offered: u32| {
            if switches.minimum_limits { minimum } else { 1 << wanted.min(offered).ilog2() }
        };
        let invocations =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let software = basics.device_type == vk::PhysicalDeviceType::CPU && !switches.as_hardware;
        let float64 = v10.shader_float64 != 0 && !switches.no_float64;
        let subgroup_operations = vk::SubgroupFeatureFlags::BASIC
            | vk::SubgroupFeatureFlags::VOTE
            | vk::SubgroupFeatureFlags::ARITHMETIC;
        let numbers = [basics.vendor_id, basics.device_id, basics.driver_version];
        let (preserving_widths, rounding_widths) =
            if switches.no_float_controls { Default::default() } else { float_controls(&limits12) };
        Ok(Self {
            name: name.into_owned(),
            kind: basics.device_type,
            identity: [
                bytemuck::bytes_of(&numbers),
                &basics.pipeline_cache_uuid,
                &limits11.driver_uuid,
            ]
            .concat(),
            queue_family: queue_family.unwrap_or_default() as u32,
            software,
            float64,
            int64_atomics: v12.shader_buffer_int64_atomics != 0 && !switches.no_int64_atomics,
            float32_atomic_add: atomics.shader_buffer_float32_atomic_add != 0
                && !switches.no_float_atomics,
            float64_atomic_add: atomics.shader_buffer_float64_atomic_add != 0
                && float64
                && !switches.no_float_atomics,
            storage8: v12.storage_buffer8_bit_access != 0 && !switches.no_small_storage,
            storage16: v11.storage_buffer16_bit_access != 0 && !switches.no_small_storage,
            subgroups: limits11.subgroup_supported_operations.contains(subgroup_operations)
                && limits11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && v12.shader_subgroup_extended_types != 0
                && !switches.no_subgroups,
            portability_subset: has_extension(PORTABILITY),
            preserving_widths,
            rounding_widths,
            group_size: at_most(128, if software { 64 } else { 256 }, invocations),
            uniform_range: at_most(1 << 14, 1 << 16, limits.max_uniform_buffer_range),
            uniform_alignment: limits.min_uniform_buffer_offset_alignment.max(16),
            largest_allocation: limits11.max_memory_allocation_size,
        })
    }

    /// Calls `create` with the extensions and features that these need, and no queue yet.
    pub fn request<T>(&self, create: impl FnOnce(vk::DeviceCreateInfo<'_>) -> T) -> T {
        let v10 =
            vk::PhysicalDeviceFeatures::default().shader_int64(true).shader_float64(self.float64);
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default()
            .storage_buffer16_bit_access(self.storage16);
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default()
            .buffer_device_address(true)
            .timeline_semaphore(true)
            .shader_buffer_int64_atomics(self.int64_atomics)
            .storage_buffer8_bit_access(self.storage8)
            .shader_subgroup_extended_types(self.subgroups);
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
            .shader_buffer_float32_atomic_add(self.float32_atomic_add)
            .shader_buffer_float64_atomic_add(self.float64_atomic_add);
        let mut info = vk::DeviceCreateInfo::default()
            .enabled_features(&v10)
            .push_next(&mut v11)
            .push_next(&mut v12);
        let mut extensions = Vec::new();
        if self.float32_atomic_add || self.float64_atomic_add {
            extensions.push(FLOAT_ATOMICS.as_ptr());
            info = info.push_next(&mut atomics);
        }
        if self.portability_subset {
            extensions.push(PORTABILITY.as_ptr());
        }
        create(info.enabled_extension_names(&extensions))
    }

    pub fn description(&self) -> Description {
        Description { name: self.name.clone(), is_gpu: self.kind != vk::PhysicalDeviceType::CPU }
    }

    /// Lower is better.
    pub fn rank(&self) -> u8 {
        match self.kind {
            vk::PhysicalDeviceType::DISCRETE_GPU => 0,
            vk::PhysicalDeviceType::INTEGRATED_GPU => 1,
            vk::PhysicalDeviceType::CPU => 3,
            _ => 2,
        }
    }

    /// About as many invocations as keep the device busy.
    pub fn busy_invocations(&self) -> usize {
        if self.software { 1 << 12 } else { 1 << 17 }
    }

    /// Bytes of one element in a buffer: as on the host, or a word where the device has nothing
    /// smaller.
    pub fn stride(&self, dtype: DType) -> usize {
        match dtype {
            DType::Bool if !self.storage8 => 4,
            DType::F16 if !self.storage16 => 4,
            _ => dtype.size(),
        }
    }
}

/// The widths that preserve special values, and those that round to nearest.
fn float_controls(offered: &vk::PhysicalDeviceVulkan12Properties<'_>) -> (Vec<u32>, Vec<u32>) {
    let widths = |flags: [vk::Bool32; 3]| -> Vec<u32> {
        [16, 32, 64].into_iter().zip(flags).filter(|&(_, on)| on != 0).map(|(w, _)| w).collect()
    };
    let preserving = widths([
        vk::FALSE,
        offered.shader_signed_zero_inf_nan_preserve_float32,
        offered.shader_signed_zero_inf_nan_preserve_float64,
    ]);
    let mut rounding = widths([
        offered.shader_rounding_mode_rte_float16,
        offered.shader_rounding_mode_rte_float32,
        offered.shader_rounding_mode_rte_float64,
    ]);
    // Widths that are not independent must all declare the mode, or none of them.
    if rounding.len() < 3 {
        rounding.retain(|&width| match offered.rounding_mode_independence {
            vk::ShaderFloatControlsIndependence::ALL => true,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => width == 32,
            _ => false,
        });
    }
    (preserving, rounding)
}
