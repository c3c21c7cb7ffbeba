//! The drivers of which more is known than Vulkan promises, or less holds.

use ash::vk::DriverId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// NVIDIA's own.
    Nvidia,
    /// Mesa's for AMD.
    Radv,
    /// Mesa's for Intel.
    Anv,
    /// It translates each shader for Metal.
    MoltenVk,
    Other,
}

impl Driver {
    pub fn of(id: DriverId) -> Self {
        match id {
            DriverId::NVIDIA_PROPRIETARY => Self::Nvidia,
            DriverId::MESA_RADV => Self::Radv,
            DriverId::INTEL_OPEN_SOURCE_MESA => Self::Anv,
            DriverId::MOLTENVK => Self::MoltenVk,
            _ => Self::Other,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        match name {
            "nvidia" => Some(Self::Nvidia),
            "radv" => Some(Self::Radv),
            "anv" => Some(Self::Anv),
            "moltenvk" => Some(Self::MoltenVk),
            _ => None,
        }
    }

    /// Whether the f32 `sqrt` is right for zeros, infinity and negative numbers. These drivers use
    /// the instruction that serves Direct3D, which demands that.
    pub fn has_whole_sqrt(self) -> bool {
        matches!(self, Self::Nvidia | Self::Radv | Self::Anv)
    }
}
