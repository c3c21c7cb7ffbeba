//! Finds the shape of the device's cooperative matrices.

use ash::khr::cooperative_matrix;
use ash::vk::{self, ComponentTypeKHR as Component};

use super::gpu::loader;
use super::wants::{Feature, FeatureSet};

/// One step of a product, which a subgroup takes together: f16 times f16, added to f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// The rows and the columns of the result.
    pub extents: [u32; 2],
    pub depth: u32,
    pub subgroup_size: u32,
}

impl Fragment {
    /// The largest with sides of 8 or 16, which every vendor has.
    pub fn query(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        enabled: FeatureSet,
        subgroup_size: u32,
    ) -> Option<Self> {
        use Feature::{CooperativeMatrix, Float16, FullSubgroups, MemoryModel};
        let is_enabled =
            [CooperativeMatrix, Float16, FullSubgroups, MemoryModel].map(|it| enabled.has(it));
        if is_enabled.contains(&false) || !(8..=64).contains(&subgroup_size) {
            return None;
        }
        let functions = cooperative_matrix::Instance::new(loader().ok()?, instance);
        // SAFETY: `physical` belongs to `instance`, and has the extension.
        let offered =
            unsafe { functions.get_physical_device_cooperative_matrix_properties(physical) };
        let fits = |it: &vk::CooperativeMatrixPropertiesKHR<'_>| {
            [it.a_type, it.b_type] == [Component::FLOAT16; 2]
                && [it.c_type, it.result_type] == [Component::FLOAT32; 2]
                && it.scope == vk::ScopeKHR::SUBGROUP
                && [it.m_size, it.n_size, it.k_size].iter().all(|side| matches!(side, 8 | 16))
        };
        let fitting = offered.ok()?.into_iter().filter(fits);
        let best = fitting.max_by_key(|it| it.m_size * it.n_size * it.k_size)?;
        Some(Self { extents: [best.m_size, best.n_size], depth: best.k_size, subgroup_size })
    }
}
