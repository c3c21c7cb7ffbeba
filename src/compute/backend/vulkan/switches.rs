//! The environment variables that docs/vulkan-backend.md lists.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::driver::Driver;

#[derive(Clone, Debug, Default)]
pub struct Switches {
    pub no_float64: bool,
    pub no_float_atomics: bool,
    pub no_int64_atomics: bool,
    pub no_small_storage: bool,
    pub no_subgroups: bool,
    pub no_ray_query: bool,
    pub no_float_controls: bool,
    pub no_cooperative_matrices: bool,
    pub no_reconvergence: bool,
    /// Treats device memory as if the host could not map it.
    pub staging: bool,
    /// Keeps to the limits that every Vulkan device has.
    pub minimum_limits: bool,
    /// Gives a software driver the code and the work sizes meant for hardware.
    pub as_hardware: bool,
    /// Gives any driver the code meant for this one.
    pub as_driver: Option<Driver>,
    /// Gives a software driver's small launches the code of its large ones.
    pub always_bind: bool,
    /// The device is a stub that compiles and runs nothing, which would otherwise count as a loss.
    pub stub: bool,
    /// Launches each call of a frozen function kernel by kernel.
    pub no_reuse: bool,
    /// Asks for the validation layer, so that a device does not open without it.
    pub validate: bool,
    /// The directory for compiled kernels.
    pub cache: Option<PathBuf>,
    /// The directory that gets every SPIR-V module.
    pub dump: Option<PathBuf>,
    /// Treats the device as lost after this many submissions.
    pub lose_after: Option<u64>,
    /// The driver then reports success, and does nothing.
    pub lose_quietly: bool,
}

fn value(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(format!("TUFF_VULKAN_{name}")).filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    value(name).is_some_and(|value| value != "0")
}

fn cache_directory() -> Option<PathBuf> {
    let chosen = env::var_os("TUFF_CACHE_DIR").filter(|directory| !directory.is_empty());
    // The crate's own tests leave the user's directory alone.
    if chosen.is_some() || cfg!(test) {
        return chosen.map(PathBuf::from);
    }
    Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("tuff"))
}

impl Switches {
    pub fn from_environment() -> Self {
        Self {
            no_float64: is_on("NO_FLOAT64"),
            no_float_atomics: is_on("NO_FLOAT_ATOMICS"),
            no_int64_atomics: is_on("NO_INT64_ATOMICS"),
            no_small_storage: is_on("NO_SMALL_STORAGE"),
            no_subgroups: is_on("NO_SUBGROUPS"),
            no_ray_query: is_on("NO_RAY_QUERY"),
            no_float_controls: is_on("NO_FLOAT_CONTROLS"),
            no_cooperative_matrices: is_on("NO_COOPERATIVE_MATRICES"),
            no_reconvergence: is_on("NO_RECONVERGENCE"),
            staging: is_on("STAGING"),
            minimum_limits: is_on("MINIMUM_LIMITS"),
            as_hardware: is_on("AS_HARDWARE"),
            as_driver: value("AS_DRIVER").and_then(|name| Driver::named(name.to_str()?)),
            always_bind: is_on("ALWAYS_BIND"),
            stub: is_on("STUB"),
            no_reuse: is_on("NO_REUSE"),
            validate: is_on("VALIDATE"),
            lose_quietly: is_on("LOSE_QUIETLY"),
            cache: cache_directory().filter(|_| !is_on("NO_CACHE")),
            dump: value("DUMP").map(PathBuf::from),
            lose_after: value("LOSE_AFTER").and_then(|count| count.to_str()?.parse().ok()),
        }
    }
}
