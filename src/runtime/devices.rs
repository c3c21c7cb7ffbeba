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

type Opened = (DeviceName, Box<dyn Device>);

/// The CPU, and then the Vulkan devices, best first.
pub fn list() -> Vec<(DeviceName, Description)> {
    let vulkan =
        vulkan::list().into_iter().enumerate().map(|(i, found)| (DeviceName::Vulkan(i), found));
    [(DeviceName::Cpu, cpu::describe())].into_iter().chain(vulkan).collect()
}

/// Opens the first GPU in the list that opens, or else the CPU. Many GPUs have no f64, so those count
/// only for a context that has given it up as its default.
fn open_best(
    listed: &[Description],
    mut open_gpu: impl FnMut(usize) -> Result<Box<dyn Device>>,
    options: &Options,
    defaults_to_f32: bool,
) -> Result<Opened> {
    let will_do = |device: &Description| device.is_complete || defaults_to_f32;
    for index in (0..listed.len()).filter(|&at| listed[at].is_gpu && will_do(&listed[at])) {
        // An environment variable may have turned off a feature that the list shows.
        if let Some(device) = open_gpu(index).ok().filter(|it| will_do(&it.description())) {
            return Ok((DeviceName::Vulkan(index), device));
        }
    }
    Ok((DeviceName::Cpu, cpu::open(options)?))
}

pub fn open(name: Option<&str>, options: &Options, defaults_to_f32: bool) -> Result<Opened> {
    let preferred = std::env::var("TUFF_DEVICE").ok().filter(|name| !name.is_empty());
    let (name, source) = match (name, &preferred) {
        (None | Some("auto"), Some(preferred)) => (preferred.as_str(), " in TUFF_DEVICE"),
        _ => (name.unwrap_or("auto"), ""),
    };
    let index = match name {
        "cpu" => return Ok((DeviceName::Cpu, cpu::open(options)?)),
        "auto" => {
            return open_best(
                &vulkan::list(),
                |at| vulkan::open(at, options),
                options,
                defaults_to_f32,
            );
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
    let (count, refusals) = (vulkan::list().len(), vulkan::refusals());
    ensure!(
        count > 0 || refusals.is_empty(),
        Unsupported,
        "no Vulkan device has all that Tuff requires{refusals}; use another driver, or \"cpu\""
    );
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
    Ok((DeviceName::Vulkan(index), vulkan::open(index, options)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The device that "auto" chooses. Each entry says whether a device is a GPU, is complete, and
    /// opens. The CPU back end plays the part of a device that opens.
    fn chosen(devices: &[[bool; 3]]) -> String {
        chosen_for(devices, false)
    }

    fn chosen_for(devices: &[[bool; 3]], defaults_to_f32: bool) -> String {
        let describe = |&[is_gpu, is_complete, _]: &[bool; 3]| Description {
            name: String::new(),
            is_gpu,
            is_complete,
        };
        let listed: Vec<_> = devices.iter().map(describe).collect();
        let options = Options::default();
        let open = |index: usize| {
            ensure!(devices[index][2], Device, "the driver failed");
            cpu::open(&options)
        };
        open_best(&listed, open, &options, defaults_to_f32).unwrap().0.to_string()
    }

    #[test]
    fn auto_takes_only_a_complete_gpu_that_opens() {
        let [good, software, without_f64, broken] =
            [[true; 3], [false, true, true], [true, false, true], [true, true, false]];
        assert_eq!(chosen(&[good, good]), "vulkan:0");
        for unfit in [software, without_f64, broken] {
            assert_eq!(chosen(&[unfit]), "cpu");
            assert_eq!(chosen(&[unfit, good]), "vulkan:1");
        }
        assert_eq!(chosen_for(&[software, broken, without_f64, good], true), "vulkan:2");
    }
}
