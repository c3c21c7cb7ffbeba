//! The Vulkan back end.

use super::{Description, Device, Options};
use crate::error::{Result, bail};

/// The usable devices, best first; none if there is no loader or driver.
pub fn list() -> Vec<Description> {
    Vec::new()
}

/// Opens the device at `index` in [`list`].
pub fn open(_index: usize, _options: &Options) -> Result<Box<dyn Device>> {
    bail!(Unsupported, "this build has no Vulkan back end")
}
