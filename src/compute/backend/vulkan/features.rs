//! What the back end may use of a device.

use ash::vk;

use super::driver::Driver;
use super::fragments::Fragment;
use super::switches::Switches;
use super::wants::{Feature, FeatureSet};
use crate::backend::Description;
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};

const NVIDIA: u32 = 0x10de;
/// The least and the most of [`Features::scratch_bytes`].
const SCRATCH_BYTES: (u64, u64) = (112 << 20, 512 << 20);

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
    /// The host's cores, if those are what the driver runs on.
    pub cores: Option<u32>,

    pub enabled: FeatureSet,
    pub driver: Driver,
    /// Votes, ballots and arithmetic.
    pub subgroups: bool,
    /// Of its cooperative matrices, if it has any.
    pub fragment: Option<Fragment>,
    /// The float widths for which signed zeros, infinities and NaN can be kept.
    pub preserving_widths: Vec<u32>,
    /// The float widths that can be made to round to nearest.
    pub rounding_widths: Vec<u32>,
    /// It rounds to nearest unasked, and if asked also divides exactly and keeps subnormals.
    pub rounding_is_slow: bool,

    /// Invocations in a work group, unless a profile has fewer: a power of two, and at least 64.
    pub group_size: u32,
    /// Bytes of arguments that a kernel sees as a uniform buffer.
    pub uniform_range: u32,
    pub uniform_alignment: u64,
    /// How many of a kernel's bindings may be storage buffers, and how long and aligned those are.
    pub storage_buffers: u32,
    pub storage_range: u64,
    pub storage_alignment: u64,
    /// A multiple of 16.
    pub largest_allocation: u64,
    /// No buffer is over 4 GiB, so a u32 holds any offset in bytes.
    pub has_short_offsets: bool,
    /// The most that local arrays take, however many lanes there are.
    pub scratch_bytes: u64,
}

/// What the maker of a device chose.
#[derive(Clone, Copy)]
pub struct Choices {
    pub enabled: FeatureSet,
    pub queue_family: u32,
}

impl Features {
    /// Fails, naming what is missing, if the back end cannot run on the device. With nothing
    /// `chosen`, it takes all that the device offers, and the best family.
    pub fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        switches: &Switches,
        chosen: Option<Choices>,
    ) -> Result<Self> {
        // SAFETY: `physical` belongs to `instance`.
        let (basics, families, memory) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        let name = basics.device_name_as_c_str().unwrap_or_default().to_string_lossy();
        ensure!(basics.api_version >= vk::API_VERSION_1_2, Unsupported, "{name} lacks Vulkan 1.2");

        let mut limits11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut limits12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut limits13 =
            vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(1 << 60);
        let mut properties = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut limits11)
            .push_next(&mut limits12);
        if basics.api_version >= vk::API_VERSION_1_3 {
            properties = properties.push_next(&mut limits13);
        }
        // SAFETY: the device has the version of each structure.
        unsafe { instance.get_physical_device_properties2(physical, &mut properties) };

        let computes = |family: &u32| {
            let family = families.get(*family as usize);
            family.is_some_and(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
        };
        let offered = FeatureSet::offered(instance, physical);
        if let Some(features) = offered.missing() {
            bail!(Unsupported, "{name} lacks {features}");
        }
        let Some(best_family) = best_family(&families) else {
            bail!(Unsupported, "{name} lacks a compute queue");
        };
        let Choices { enabled, queue_family } =
            chosen.unwrap_or(Choices { enabled: offered, queue_family: best_family });
        if let Some(feature) = enabled.missing() {
            bail!(
                Unsupported,
                "the device was made without {feature}; call tuff_vulkan_add_features first"
            );
        }
        ensure!(
            computes(&queue_family),
            InvalidArgument,
            "queue family {queue_family} of {name} cannot compute; take family {best_family}"
        );
        let enabled = enabled.switched(switches);

        let limits = basics.limits;
        let at_most = |minimum: u32, wanted: u32, offered: u32| {
            if switches.minimum_limits { minimum } else { 1 << wanted.min(offered).ilog2() }
        };
        let aligned = |offered: u64| if switches.minimum_limits { 256 } else { offered };
        let largest =
            limits11.max_memory_allocation_size.min(limits13.max_buffer_size).min(1 << 60);
        let invocations =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let software = basics.device_type == vk::PhysicalDeviceType::CPU && !switches.as_hardware;
        let subgroup_operations = vk::SubgroupFeatureFlags::BASIC
            | vk::SubgroupFeatureFlags::VOTE
            | vk::SubgroupFeatureFlags::BALLOT
            | vk::SubgroupFeatureFlags::ARITHMETIC;
        let numbers = [basics.vendor_id, basics.device_id, basics.driver_version];
        let (preserving_widths, rounding_widths) =
            if switches.no_float_controls { Default::default() } else { float_controls(&limits12) };
        // A large GPU needs many lanes in flight, and has the room for them.
        let is_discrete = basics.device_type == vk::PhysicalDeviceType::DISCRETE_GPU;
        let is_own = |heap: &&vk::MemoryHeap| {
            is_discrete && heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
        };
        let own_bytes: u64 =
            memory.memory_heaps_as_slice().iter().filter(is_own).map(|heap| heap.size).sum();
        Ok(Self {
            name: name.into_owned(),
            kind: basics.device_type,
            identity: [
                bytemuck::bytes_of(&numbers),
                &basics.pipeline_cache_uuid,
                &limits11.driver_uuid,
            ]
            .concat(),
            queue_family,
            software,
            cores: (basics.device_type == vk::PhysicalDeviceType::CPU)
                .then(|| std::thread::available_parallelism().map_or(1, |it| it.get() as u32)),
            enabled,
            subgroups: limits11.subgroup_supported_operations.contains(subgroup_operations)
                && limits11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
                && enabled.has(Feature::SubgroupTypes),
            driver: switches.as_driver.unwrap_or(Driver::of(limits12.driver_id)),
            fragment: Fragment::query(instance, physical, enabled, limits11.subgroup_size),
            preserving_widths,
            rounding_widths,
            rounding_is_slow: basics.vendor_id == NVIDIA,
            group_size: at_most(128, if software { 64 } else { 256 }, invocations),
            uniform_range: at_most(1 << 14, 1 << 16, limits.max_uniform_buffer_range),
            uniform_alignment: aligned(limits.min_uniform_buffer_offset_alignment.max(16)),
            storage_buffers: at_most(4, 16, limits.max_per_stage_descriptor_storage_buffers),
            storage_range: at_most(1 << 27, 1 << 31, limits.max_storage_buffer_range).into(),
            storage_alignment: aligned(limits.min_storage_buffer_offset_alignment),
            largest_allocation: if switches.minimum_limits { 1 << 30 } else { largest & !15 },
            has_short_offsets: limits13.max_buffer_size <= 1 << 32,
            scratch_bytes: (own_bytes / 32).clamp(SCRATCH_BYTES.0, SCRATCH_BYTES.1),
        })
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.enabled.has(feature)
    }

    /// Whether a subgroup can join values of this type. MoltenVK claims 64 bits, which Metal lacks.
    pub fn joins(&self, dtype: DType) -> bool {
        self.subgroups && (dtype.size() < 8 || self.driver != Driver::MoltenVk)
    }

    /// Whether loads get the forms that only a GPU gains from: read-only, and with 32-bit offsets.
    pub fn has_gpu_loads(&self) -> bool {
        self.kind != vk::PhysicalDeviceType::CPU || self.driver != Driver::Other
    }

    pub fn has_ray_queries(&self) -> bool {
        self.has(Feature::AccelerationStructure) && self.has(Feature::RayQuery)
    }

    pub fn description(&self) -> Description {
        Description {
            name: self.name.clone(),
            is_gpu: self.kind != vk::PhysicalDeviceType::CPU,
            is_complete: self.has(Feature::Float64) && self.has(Feature::Int64Atomics),
        }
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
        match dtype.size() {
            1 if !self.has(Feature::Storage8) => 4,
            2 if !self.has(Feature::Storage16) => 4,
            size => size,
        }
    }
}

/// A family that only computes, if there is one: long work there does not hold up the desktop's drawing.
pub fn best_family(families: &[vk::QueueFamilyProperties]) -> Option<u32> {
    let has = |family: u32, flag| families[family as usize].queue_flags.contains(flag);
    let computing = (0..families.len() as u32).filter(|&it| has(it, vk::QueueFlags::COMPUTE));
    computing.min_by_key(|&it| has(it, vk::QueueFlags::GRAPHICS))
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
