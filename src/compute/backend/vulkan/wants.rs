//! The features and extensions that the back end wants of a device, as a table, and their places
//! in the structures that Vulkan chains together.

use std::ffi::{CStr, c_char};
use std::mem::offset_of;
use std::ptr;

use ash::{amd, ext, khr, vk};

use super::switches::Switches;
use crate::error::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Int64,
    DeviceAddress,
    TimelineSemaphore,
    Float64,
    Int64Atomics,
    Storage8,
    Storage16,
    SubgroupTypes,
    Float32AtomicAdd,
    Float64AtomicAdd,
    SharedFloat32AtomicAdd,
    FloatControls2,
    MaximalReconvergence,
    CooperativeMatrix,
    Float16,
    FullSubgroups,
    MemoryModel,
    AccelerationStructure,
    RayQuery,
    DeviceCoherentMemory,
    PortabilitySubset,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Required,
    Optional,
    /// Vulkan demands it of whoever uses a device that has it.
    IfOffered,
}

/// A member of a structure of features.
#[derive(Clone, Copy)]
struct Home {
    kind: vk::StructureType,
    size: usize,
    offset: usize,
}

macro_rules! home {
    ($structure:ident.$($member:ident).+) => {
        Home {
            kind: <vk::$structure<'_> as vk::TaggedStructure>::STRUCTURE_TYPE,
            size: size_of::<vk::$structure<'_>>(),
            offset: offset_of!(vk::$structure<'_>, $($member).+),
        }
    };
}

/// ash predates `VkPhysicalDeviceVulkan14Features`. This is the fourth of its 21 members.
const FLOAT_CONTROLS_2_IN_VULKAN_14: Home = Home {
    kind: vk::StructureType::from_raw(55),
    size: size_of::<vk::BaseOutStructure<'_>>() + 22 * size_of::<vk::Bool32>(),
    offset: size_of::<vk::BaseOutStructure<'_>>() + 3 * size_of::<vk::Bool32>(),
};

struct Want {
    feature: Feature,
    /// As the specification spells it; empty if there is only an extension.
    name: &'static str,
    need: Need,
    extensions: &'static [&'static CStr],
    /// The structure to add comes first. A second is that of a whole version of Vulkan, which
    /// must not stand in one chain with the first.
    homes: &'static [Home],
    switched_off: fn(&Switches) -> bool,
}

const OPTIONAL: Want = Want {
    feature: Feature::Int64,
    name: "",
    need: Need::Optional,
    extensions: &[],
    homes: &[],
    switched_off: |_| false,
};
const REQUIRED: Want = Want { need: Need::Required, ..OPTIONAL };

const RAY_EXTENSIONS: &[&CStr] =
    &[khr::deferred_host_operations::NAME, khr::acceleration_structure::NAME, khr::ray_query::NAME];

/// The features that only cooperative matrices need are wanted only where those exist.
const FOR_MATRICES: Want = Want {
    extensions: &[ext::subgroup_size_control::NAME, khr::cooperative_matrix::NAME],
    switched_off: |switches| switches.no_cooperative_matrices || switches.minimum_limits,
    ..OPTIONAL
};

const WANTS: &[Want] = &[
    Want {
        feature: Feature::Int64,
        name: "shaderInt64",
        homes: &[home!(PhysicalDeviceFeatures2.features.shader_int64)],
        ..REQUIRED
    },
    Want {
        feature: Feature::DeviceAddress,
        name: "bufferDeviceAddress",
        homes: &[
            home!(PhysicalDeviceBufferDeviceAddressFeatures.buffer_device_address),
            home!(PhysicalDeviceVulkan12Features.buffer_device_address),
        ],
        ..REQUIRED
    },
    Want {
        feature: Feature::TimelineSemaphore,
        name: "timelineSemaphore",
        homes: &[
            home!(PhysicalDeviceTimelineSemaphoreFeatures.timeline_semaphore),
            home!(PhysicalDeviceVulkan12Features.timeline_semaphore),
        ],
        ..REQUIRED
    },
    Want {
        feature: Feature::Float64,
        name: "shaderFloat64",
        homes: &[home!(PhysicalDeviceFeatures2.features.shader_float64)],
        switched_off: |switches| switches.no_float64,
        ..OPTIONAL
    },
    Want {
        feature: Feature::Int64Atomics,
        name: "shaderBufferInt64Atomics",
        homes: &[
            home!(PhysicalDeviceShaderAtomicInt64Features.shader_buffer_int64_atomics),
            home!(PhysicalDeviceVulkan12Features.shader_buffer_int64_atomics),
        ],
        switched_off: |switches| switches.no_int64_atomics,
        ..OPTIONAL
    },
    Want {
        feature: Feature::Storage8,
        name: "storageBuffer8BitAccess",
        homes: &[
            home!(PhysicalDevice8BitStorageFeatures.storage_buffer8_bit_access),
            home!(PhysicalDeviceVulkan12Features.storage_buffer8_bit_access),
        ],
        switched_off: |switches| switches.no_small_storage,
        ..OPTIONAL
    },
    Want {
        feature: Feature::Storage16,
        name: "storageBuffer16BitAccess",
        homes: &[
            home!(PhysicalDevice16BitStorageFeatures.storage_buffer16_bit_access),
            home!(PhysicalDeviceVulkan11Features.storage_buffer16_bit_access),
        ],
        switched_off: |switches| switches.no_small_storage,
        ..OPTIONAL
    },
    Want {
        feature: Feature::SubgroupTypes,
        name: "shaderSubgroupExtendedTypes",
        homes: &[
            home!(PhysicalDeviceShaderSubgroupExtendedTypesFeatures.shader_subgroup_extended_types),
            home!(PhysicalDeviceVulkan12Features.shader_subgroup_extended_types),
        ],
        switched_off: |switches| switches.no_subgroups,
        ..OPTIONAL
    },
    Want {
        feature: Feature::Float32AtomicAdd,
        name: "shaderBufferFloat32AtomicAdd",
        extensions: &[ext::shader_atomic_float::NAME],
        homes: &[home!(
            PhysicalDeviceShaderAtomicFloatFeaturesEXT.shader_buffer_float32_atomic_add
        )],
        switched_off: |switches| switches.no_float_atomics,
        ..OPTIONAL
    },
    Want {
        feature: Feature::Float64AtomicAdd,
        name: "shaderBufferFloat64AtomicAdd",
        extensions: &[ext::shader_atomic_float::NAME],
        homes: &[home!(
            PhysicalDeviceShaderAtomicFloatFeaturesEXT.shader_buffer_float64_atomic_add
        )],
        switched_off: |switches| switches.no_float_atomics || switches.no_float64,
        ..OPTIONAL
    },
    Want {
        feature: Feature::SharedFloat32AtomicAdd,
        name: "shaderSharedFloat32AtomicAdd",
        extensions: &[ext::shader_atomic_float::NAME],
        homes: &[home!(
            PhysicalDeviceShaderAtomicFloatFeaturesEXT.shader_shared_float32_atomic_add
        )],
        switched_off: |switches| switches.no_float_atomics,
        ..OPTIONAL
    },
    Want {
        feature: Feature::FloatControls2,
        name: "shaderFloatControls2",
        extensions: &[khr::shader_float_controls2::NAME],
        homes: &[
            home!(PhysicalDeviceShaderFloatControls2FeaturesKHR.shader_float_controls2),
            FLOAT_CONTROLS_2_IN_VULKAN_14,
        ],
        switched_off: |switches| switches.no_float_controls,
        ..OPTIONAL
    },
    Want {
        feature: Feature::MaximalReconvergence,
        name: "shaderMaximalReconvergence",
        extensions: &[khr::shader_maximal_reconvergence::NAME],
        homes: &[home!(
            PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR.shader_maximal_reconvergence
        )],
        switched_off: |switches| switches.no_reconvergence,
        ..OPTIONAL
    },
    Want {
        feature: Feature::CooperativeMatrix,
        name: "cooperativeMatrix",
        homes: &[home!(PhysicalDeviceCooperativeMatrixFeaturesKHR.cooperative_matrix)],
        ..FOR_MATRICES
    },
    Want {
        feature: Feature::Float16,
        name: "shaderFloat16",
        homes: &[
            home!(PhysicalDeviceShaderFloat16Int8Features.shader_float16),
            home!(PhysicalDeviceVulkan12Features.shader_float16),
        ],
        ..FOR_MATRICES
    },
    Want {
        feature: Feature::FullSubgroups,
        name: "computeFullSubgroups",
        homes: &[
            home!(PhysicalDeviceSubgroupSizeControlFeatures.compute_full_subgroups),
            home!(PhysicalDeviceVulkan13Features.compute_full_subgroups),
        ],
        ..FOR_MATRICES
    },
    Want {
        feature: Feature::MemoryModel,
        name: "vulkanMemoryModel",
        homes: MEMORY_MODEL[0],
        ..FOR_MATRICES
    },
    Want {
        feature: Feature::AccelerationStructure,
        name: "accelerationStructure",
        extensions: RAY_EXTENSIONS,
        homes: &[home!(PhysicalDeviceAccelerationStructureFeaturesKHR.acceleration_structure)],
        switched_off: |switches| switches.no_ray_query,
        ..OPTIONAL
    },
    Want {
        feature: Feature::RayQuery,
        name: "rayQuery",
        extensions: RAY_EXTENSIONS,
        homes: &[home!(PhysicalDeviceRayQueryFeaturesKHR.ray_query)],
        switched_off: |switches| switches.no_ray_query,
        ..OPTIONAL
    },
    Want {
        feature: Feature::DeviceCoherentMemory,
        name: "deviceCoherentMemory",
        extensions: &[amd::device_coherent_memory::NAME],
        homes: &[home!(PhysicalDeviceCoherentMemoryFeaturesAMD.device_coherent_memory)],
        ..OPTIONAL
    },
    Want {
        feature: Feature::PortabilitySubset,
        need: Need::IfOffered,
        extensions: &[khr::portability_subset::NAME],
        ..OPTIONAL
    },
];

/// A device with the first of these takes atomics of device scope only if it has the second.
const MEMORY_MODEL: [&[Home]; 2] = [
    &[
        home!(PhysicalDeviceVulkanMemoryModelFeatures.vulkan_memory_model),
        home!(PhysicalDeviceVulkan12Features.vulkan_memory_model),
    ],
    &[
        home!(PhysicalDeviceVulkanMemoryModelFeatures.vulkan_memory_model_device_scope),
        home!(PhysicalDeviceVulkan12Features.vulkan_memory_model_device_scope),
    ],
];

/// More structures than Vulkan has; a longer chain is a ring.
const LONGEST_CHAIN: usize = 4096;

/// One feature or extension, for the host to see.
pub struct Wanted {
    pub name: &'static str,
    pub is_extension: bool,
    pub is_required: bool,
}

pub fn wanted() -> Vec<Wanted> {
    let mut all: Vec<Wanted> = Vec::new();
    for want in WANTS {
        let extensions = want.extensions.iter().flat_map(|name| name.to_str());
        for name in extensions.chain([want.name]) {
            if !name.is_empty() && all.iter().all(|known| known.name != name) {
                let is_required = want.need == Need::Required;
                all.push(Wanted { name, is_extension: name != want.name, is_required });
            }
        }
    }
    all
}

/// Features and their extensions as `vkCreateDevice` takes them, with no queue yet.
pub struct Request {
    pub info: vk::DeviceCreateInfo<'static>,
    /// What `info` points to.
    _room: Vec<u64>,
}

/// Some of the [`WANTS`].
#[derive(Clone, Copy, Debug)]
pub struct FeatureSet(u64);

impl FeatureSet {
    fn of(test: impl Fn(&Want) -> bool) -> Self {
        Self(WANTS.iter().filter(|want| test(want)).map(|want| 1 << want.feature as u32).sum())
    }

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    fn only(self, test: impl Fn(&Want) -> bool) -> Self {
        Self(self.0 & Self::of(test).0)
    }

    fn wants(self) -> impl Iterator<Item = &'static Want> {
        WANTS.iter().filter(move |want| self.has(want.feature))
    }

    pub fn switched(self, switches: &Switches) -> Self {
        self.only(|want| !(want.switched_off)(switches))
    }

    pub fn without_optional(self) -> Self {
        self.only(|want| want.need != Need::Optional)
    }

    /// The names of the required features that are not here, if there are any.
    pub fn missing(self) -> Option<String> {
        let is_missing = |want: &&Want| want.need == Need::Required && !self.has(want.feature);
        let names: Vec<&str> = WANTS.iter().filter(is_missing).map(|want| want.name).collect();
        (!names.is_empty()).then(|| names.join(" and "))
    }

    /// What a device with Vulkan 1.2 can enable.
    pub fn offered(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Self {
        // SAFETY: `physical` belongs to `instance`.
        let listed = unsafe { instance.enumerate_device_extension_properties(physical) };
        let listed = listed.unwrap_or_default();
        let is_listed = |&name| listed.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let Request { info, .. } =
            &Self::of(|want| want.extensions.iter().all(is_listed)).request();
        // SAFETY: the chain is the request's own, starts with the structure that the query takes,
        // and holds only structures whose extensions the device has.
        unsafe {
            instance.get_physical_device_features2(physical, &mut *info.p_next.cast_mut().cast());
            Self::read(info)
        }
    }

    /// What a device that is made from `info` has.
    ///
    /// # Safety
    /// The pointers in `info` are valid.
    pub unsafe fn enabled(info: &vk::DeviceCreateInfo<'_>) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            check(info)?;
            ensure!(
                !is_on(info, MEMORY_MODEL[0]) || is_on(info, MEMORY_MODEL[1]),
                Unsupported,
                "the device has vulkanMemoryModel, so Tuff needs vulkanMemoryModelDeviceScope too"
            );
            Ok(Self::read(info))
        }
    }

    unsafe fn read(info: &vk::DeviceCreateInfo<'_>) -> Self {
        // SAFETY: passed on from the caller.
        Self::of(|want| unsafe {
            want.extensions.iter().all(|name| has_extension(info, name))
                && (want.homes.is_empty() || is_on(info, want.homes))
        })
    }

    pub fn request(self) -> Request {
        let mut info = vk::DeviceCreateInfo::default();
        let mut room = vec![0; room_words(0)];
        // SAFETY: `info` points to nothing yet, and `room` outlives it.
        unsafe { self.add_to(&mut info, &mut room) }.expect("an empty request has room");
        Request { info, _room: room }
    }

    /// Turns these on in the chain of `info`, and puts what that lacks in `room`.
    ///
    /// # Safety
    /// The pointers in `info` are valid, and the structures in its chain are writable.
    pub unsafe fn add_to(
        self,
        info: &mut vk::DeviceCreateInfo<'_>,
        room: &mut [u64],
    ) -> Result<()> {
        // SAFETY: the caller's promise; and `room` has the words for all that is taken from it.
        unsafe {
            check(info)?;
            let needed = room_words(info.enabled_extension_count as usize);
            ensure!(
                room.len() >= needed,
                InvalidArgument,
                "the room has {} bytes and {} are needed",
                size_of_val(room),
                8 * needed
            );
            let mut free = room.as_mut_ptr();
            let mut take = |bytes: usize| {
                let words = bytes.div_ceil(8);
                free.write_bytes(0, words);
                free = free.add(words);
                free.sub(words)
            };

            let mut names = extensions(info).to_vec();
            for name in self.wants().flat_map(|want| want.extensions) {
                if !names.iter().any(|&known| CStr::from_ptr(known) == *name) {
                    names.push(name.as_ptr());
                }
            }
            let list = take(size_of_val(&*names)).cast::<*const c_char>();
            list.copy_from(names.as_ptr(), names.len());
            info.pp_enabled_extension_names = list;
            info.enabled_extension_count = names.len() as u32;

            // The structure of Vulkan 1.0's features comes last, so that it heads a new chain.
            let mut features: Vec<_> = self.wants().filter(|want| !want.homes.is_empty()).collect();
            features.sort_by_key(|want| want.homes[0].kind == CORE);
            for want in features {
                let home = want.homes[0];
                if flag(info, want.homes).is_none() {
                    let added = take(home.size).cast::<vk::BaseOutStructure<'_>>();
                    ((*added).s_type, (*added).p_next) = (home.kind, info.p_next.cast_mut().cast());
                    info.p_next = added.cast();
                }
                flag(info, want.homes).into_iter().for_each(|flag| flag.write(vk::TRUE));
            }
            // The plain structure may be the host's constant, so it moves into the chain.
            let plain = std::mem::replace(&mut info.p_enabled_features, ptr::null());
            if let Some(all) = find(info, CORE).filter(|_| !plain.is_null()) {
                let flags = all.byte_add(CORE_OFFSET).cast::<vk::Bool32>();
                for index in 0..size_of::<vk::PhysicalDeviceFeatures>() / 4 {
                    *flags.add(index) |= *plain.cast::<vk::Bool32>().add(index);
                }
            }
            if is_on(info, MEMORY_MODEL[0]) {
                flag(info, MEMORY_MODEL[1]).into_iter().for_each(|flag| flag.write(vk::TRUE));
            }
        }
        Ok(())
    }
}

const CORE: vk::StructureType = vk::StructureType::PHYSICAL_DEVICE_FEATURES_2;
const CORE_OFFSET: usize = offset_of!(vk::PhysicalDeviceFeatures2<'_>, features);

/// Enough for every want, beside so many extensions of the host's.
pub const fn room_words(extensions: usize) -> usize {
    let (mut words, mut wants) = (extensions, WANTS);
    while let [want, rest @ ..] = wants {
        let structure = if let [home, ..] = want.homes { home.size.div_ceil(8) } else { 0 };
        (words, wants) = (words + want.extensions.len() + structure, rest);
    }
    words
}

// Each function from here on needs the pointers in `info` to be valid, or null.

unsafe fn check(info: &vk::DeviceCreateInfo<'_>) -> Result<()> {
    ensure!(
        info.s_type == vk::StructureType::DEVICE_CREATE_INFO,
        InvalidArgument,
        "the VkDeviceCreateInfo has the wrong sType"
    );
    // SAFETY: passed on from the caller; the list is read only if it is there.
    unsafe {
        ensure!(
            info.enabled_extension_count == 0
                || (!info.pp_enabled_extension_names.is_null()
                    && !extensions(info).contains(&ptr::null())),
            InvalidArgument,
            "the VkDeviceCreateInfo has a null pointer for an extension's name"
        );
        ensure!(
            chain(info).count() < LONGEST_CHAIN,
            InvalidArgument,
            "the pNext chain of the VkDeviceCreateInfo has no end"
        );
    }
    Ok(())
}

unsafe fn extensions<'a>(info: &'a vk::DeviceCreateInfo<'_>) -> &'a [*const c_char] {
    match info.enabled_extension_count as usize {
        0 => &[],
        // SAFETY: passed on from the caller.
        count => unsafe { std::slice::from_raw_parts(info.pp_enabled_extension_names, count) },
    }
}

unsafe fn has_extension(info: &vk::DeviceCreateInfo<'_>, name: &CStr) -> bool {
    // SAFETY: passed on from the caller.
    unsafe { extensions(info).iter().any(|&known| CStr::from_ptr(known) == name) }
}

type Link = *mut vk::BaseOutStructure<'static>;

unsafe fn chain(info: &vk::DeviceCreateInfo<'_>) -> impl Iterator<Item = Link> {
    let present = |link: Link| (!link.is_null()).then_some(link);
    // SAFETY: passed on from the caller; every structure of a chain starts in this way.
    let next = move |&link: &Link| present(unsafe { (*link).p_next });
    std::iter::successors(present(info.p_next.cast_mut().cast()), next).take(LONGEST_CHAIN)
}

unsafe fn find(info: &vk::DeviceCreateInfo<'_>, kind: vk::StructureType) -> Option<Link> {
    // SAFETY: passed on from the caller.
    unsafe { chain(info).find(|&link| (*link).s_type == kind) }
}

unsafe fn flag(info: &vk::DeviceCreateInfo<'_>, homes: &[Home]) -> Option<*mut vk::Bool32> {
    // SAFETY: passed on from the caller; a structure of that kind has a member at that offset.
    homes
        .iter()
        .find_map(|home| unsafe { Some(find(info, home.kind)?.byte_add(home.offset).cast()) })
}

unsafe fn is_on(info: &vk::DeviceCreateInfo<'_>, homes: &[Home]) -> bool {
    let plain = info.p_enabled_features;
    // SAFETY: passed on from the caller; the plain structure is the chained one less its head.
    unsafe {
        if homes[0].kind == CORE && !plain.is_null() {
            return *plain.byte_add(homes[0].offset - CORE_OFFSET).cast::<vk::Bool32>() != 0;
        }
        flag(info, homes).is_some_and(|flag| *flag != 0)
    }
}
