//! The names of devices, and the choice of one.

use std::fmt;

use crate::backend::{Description, Device, Options, cpu, vulkan};
use crate::error::{Result, bail, ensure};

#[derive(Clone, Copy)]
pub enum DeviceName {
    Cpu,
    Vulkan(usize),
    /// A device that the host made, which has no place in the list.
    HostVulkan,
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("cpu"),
            Self::Vulkan(index) => write!(f, "vulkan:{index}"),
            Self::HostVulkan => f.write_str("vulkan"),
        }
    }
}

impl DeviceName {
    pub fn open(self, options: &Options) -> Result<Box<dyn Device>> {
        match self {
            Self::Cpu => cpu::open(options),
            Self::Vulkan(index) => vulkan::open(index, options),
            Self::HostVulkan => vulkan::open(0, options),
        }
    }
}

/// The CPU, and then the Vulkan devices from the best.
pub fn list() -> Vec<(DeviceName, Description)> {
    let vulkan =
        vulkan::list().into_iter().enumerate().map(|(i, found)| (DeviceName::Vulkan(i), found));
    [(DeviceName::Cpu, cpu::describe())].into_iter().chain(vulkan).collect()
}

pub fn choose(name: Option<&str>) -> Result<DeviceName> {
    let preferred = std::env::var("TUFF_DEVICE").ok().filter(|name| !name.is_empty());
    let (name, source) = match (name, &preferred) {
        (None | Some("auto"), Some(preferred)) => (preferred.as_str(), " in TUFF_DEVICE"),
        _ => (name.unwrap_or("auto"), ""),
    };
    let index = match name {
        "cpu" => return Ok(DeviceName::Cpu),
        "auto" => {
            return Ok(list()
                .iter()
                .find(|found| found.1.is_gpu)
                .map_or(DeviceName::Cpu, |found| found.0));
        }
        "vulkan" => Some(0),
        _ => name.strip_prefix("vulkan:").and_then(|index| index.parse().ok()),
    };
    let Some(index) = index else {
        bail!(
            InvalidArgument,
            "unknown device {name:?}{source}; use \"auto\", \"cpu\", \"vulkan\" or \"vulkan:N\""
        );
    };
    let count = vulkan::list().len();
    ensure!(
        count > 0,
        Unsupported,
        "no Vulkan device was found; install a Vulkan 1.2 loader and driver, or use \"cpu\""
    );
    ensure!(
        index < count,
        InvalidArgument,
        "there is no device {name:?}{source}; the last is \"vulkan:{}\"",
        count - 1
    );
    Ok(DeviceName::Vulkan(index))
}
