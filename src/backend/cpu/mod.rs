//! The CPU back end.

use super::{Description, Device, Options};
use crate::error::{Result, bail};

pub fn describe() -> Description {
    Description { name: "CPU".into(), is_gpu: false }
}

pub fn open(_options: &Options) -> Result<Box<dyn Device>> {
    bail!(Unsupported, "this build has no CPU back end")
}
