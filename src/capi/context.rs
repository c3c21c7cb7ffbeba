//! Devices and contexts. A name that no device has is TUFF_ERROR_INVALID_ARGUMENT, and Vulkan
//! without a driver TUFF_ERROR_UNSUPPORTED. A reset or a detach is TUFF_ERROR_STATE while a body is
//! open or a callback is running.

use std::ffi::c_char;
use std::sync::atomic::Ordering;

use super::call::{self, handle, status};
use super::pointers::{self, Growable};
use super::types::*;
use crate::backend::{Description, Options};
use crate::error::{Result, ensure, error};
use crate::runtime::context::{self, Settings};
use crate::runtime::devices::{self, DeviceName};
use crate::runtime::handles::Entry;
use crate::runtime::{registry, with_context, wrong_kind};

#[repr(C)]
pub struct tuff_device_info {
    pub size: u64,
    /// What `tuff_context_create` takes: "cpu", "vulkan:0" and so on.
    pub name: [c_char; 32],
    /// The product's name.
    pub description: [c_char; 256],
    /// 0 for the CPU and for software Vulkan drivers.
    pub is_gpu: u64,
}

#[repr(C)]
pub struct tuff_context_options {
    pub size: u64,
    /// The most bytes that the context's arrays, pools and scratch may take; 0 for no limit.
    pub memory_limit: u64,
    /// The most threads that the CPU back end uses; 0 for all cores.
    pub threads: u64,
    /// Not 0: allows contraction and the device's own, less accurate, elementary functions.
    pub fast_math: u64,
    /// Not 0: gives each operation a kernel of its own, to find faults with.
    pub no_fusion: u64,
    /// Not 0: checks each operation, slowly, and fails an evaluation at the first to make a NaN.
    pub check_nan: u64,
    /// Not 0: waits for each launch, and remembers it for `tuff_context_kernel_history`.
    pub keep_history: u64,
    /// TUFF_F32 or TUFF_F64, and 0 for TUFF_F64: see `tuff_context_default_float`.
    pub default_float: u64,
}

#[repr(C)]
pub struct tuff_stats {
    pub size: u64,
    pub live_nodes: u64,
    /// The context's own handle is not counted.
    pub live_handles: u64,
    /// In the buffers of live arrays.
    pub device_bytes: u64,
    /// Kept for reuse, until `tuff_context_trim`.
    pub pooled_bytes: u64,
    pub kernels_compiled: u64,
    pub kernels_launched: u64,
    pub kernels_cached: u64,
    /// To a Vulkan queue.
    pub submissions: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_device_info {}
// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_context_options {}
// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_stats {}

impl tuff_context_options {
    pub(super) fn split(&self) -> Result<(Options, Settings)> {
        ensure!(
            [0, TUFF_F32, TUFF_F64].map(u64::from).contains(&self.default_float),
            InvalidArgument,
            "default_float must be f32 or f64"
        );
        let options = Options {
            fast_math: self.fast_math != 0,
            memory_limit: (self.memory_limit != 0).then_some(self.memory_limit),
            threads: (self.threads != 0).then_some(pointers::size(self.threads)),
            ..Options::default()
        };
        let settings = Settings {
            fast_math: options.fast_math,
            no_fusion: self.no_fusion != 0,
            check_nan: self.check_nan != 0,
            keep_history: self.keep_history != 0,
            defaults_to_f32: self.default_float == u64::from(TUFF_F32),
        };
        Ok((options, settings))
    }
}

fn device_info(name: DeviceName, description: &Description) -> tuff_device_info {
    tuff_device_info {
        size: 0,
        name: fixed_text(&name.to_string()),
        description: fixed_text(&description.name),
        is_gpu: description.is_gpu.into(),
    }
}

/// As many whole characters as fit before a final 0.
pub(super) fn fixed_text<const N: usize>(text: &str) -> [c_char; N] {
    let end = (0..N).rev().find(|&end| text.is_char_boundary(end)).unwrap_or(0);
    std::array::from_fn(|index| if index < end { text.as_bytes()[index] as c_char } else { 0 })
}

/// The version of the library that is running: major * 1000000 + minor * 1000 + patch.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_version() -> u32 {
    (TUFF_VERSION_MAJOR * 1000 + TUFF_VERSION_MINOR) * 1000 + TUFF_VERSION_PATCH
}

/// Counts the devices: the CPU, which is number 0, and then those of Vulkan, best first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_device_count(out: *mut u64) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { call::value_out("tuff_device_count", out, || Ok(devices::list().len() as u64)) }
}

/// Describes a device, by its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_device_describe(
    index: u64,
    out: *mut tuff_device_info,
) -> tuff_status {
    let describe = || {
        let all = devices::list();
        let found = all
            .get(pointers::size(index))
            .map(|(name, description)| device_info(*name, description));
        found.ok_or_else(|| {
            error!(InvalidArgument, "there is no device {index}; there are {}", all.len())
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_device_describe", out, describe) }
}

/// Makes a context on "cpu", "vulkan" or "vulkan:N". NULL or "auto" takes the device that the
/// environment variable TUFF_DEVICE names, or else a hardware GPU that opens and has f64 and 64-bit
/// atomics, or else the CPU. With f32 as the option `default_float`, the GPU needs neither.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_context_create(device: *const c_char) -> tuff_context {
    handle("tuff_context_create", || {
        // SAFETY: the header's contract for pointers.
        let device = unsafe { pointers::text(device, "the device's name")? };
        context::create(device, &Options::default(), Settings::default())
    })
}

/// As `tuff_context_create`, with options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_context_create_with(
    device: *const c_char,
    options: *const tuff_context_options,
) -> tuff_context {
    handle("tuff_context_create_with", || {
        // SAFETY: the header's contract for pointers.
        let (device, options) =
            unsafe { (pointers::text(device, "the device's name")?, pointers::options(options)?) };
        let (options, settings) = options.split()?;
        context::create(device, &options, settings)
    })
}

/// Describes the context's device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_context_describe(
    context: tuff_context,
    out: *mut tuff_device_info,
) -> tuff_status {
    let describe = || {
        with_context(context, |session| {
            let state = session.state();
            Ok(device_info(state.device_name, &state.device.description()))
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_context_describe", out, describe) }
}

/// Gives the context's `default_float`, which is the type for floats that have none of their
/// own, such as a host's numbers and the quotients of integers. Every function here is told its
/// types, so code that passes this one serves devices with and without f64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_context_default_float(
    context: tuff_context,
    out: *mut tuff_dtype,
) -> tuff_status {
    let find = || {
        with_context(context, |session| {
            Ok(if session.state().settings.defaults_to_f32 { TUFF_F32 } else { TUFF_F64 })
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::value_out("tuff_context_default_float", out, find) }
}

/// Counts what the context holds and has done, once unreachable history has been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_context_stats(
    context: tuff_context,
    out: *mut tuff_stats,
) -> tuff_status {
    let count = || {
        let stats = with_context(context, |session| Ok(session.stats()))?;
        Ok(tuff_stats {
            size: 0,
            live_nodes: stats.live_nodes,
            live_handles: stats.live_handles,
            device_bytes: stats.device_bytes,
            pooled_bytes: stats.pooled_bytes,
            kernels_compiled: stats.kernels_compiled,
            kernels_launched: stats.kernels_launched,
            kernels_cached: stats.kernels_cached,
            submissions: stats.submissions,
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_context_stats", out, count) }
}

/// Starts the work that is queued for the device, without waiting for it.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_context_flush(context: tuff_context) -> tuff_status {
    status("tuff_context_flush", || with_context(context, |session| session.state().device.flush()))
}

/// Waits until the device has done all that has been evaluated.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_context_sync(context: tuff_context) -> tuff_status {
    status("tuff_context_sync", || with_context(context, |session| session.state().device.sync()))
}

/// Stops the evaluation that is running, from any thread and without waiting. What it was
/// computing fails with `TUFF_ERROR_CANCELLED`; later evaluations are unaffected.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_context_cancel(context: tuff_context) -> tuff_status {
    status("tuff_context_cancel", || {
        registry::with_owner(context, |owner, entry| match entry {
            Entry::Context => {
                owner.cancel.store(true, Ordering::Release);
                Ok(())
            }
            other => Err(wrong_kind(context, other, "a context")),
        })
    })
}

/// Gives pooled memory back to the system.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_context_trim(context: tuff_context) -> tuff_status {
    status("tuff_context_trim", || with_context(context, |session| session.trim()))
}

/// Evaluates the arrays in `keep`, the pinned ones and those that objects hold, and cuts their
/// history; their handles stay valid, and variables stay variables. Every other array handle of
/// the context goes stale. Compiled kernels stay. If it fails, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_graph_reset(
    context: tuff_context,
    keep: *const tuff_array,
    count: u64,
) -> tuff_status {
    status("tuff_graph_reset", || {
        // SAFETY: the header's contract for pointers.
        let keep = unsafe { pointers::list(keep, count, "keep")? };
        with_context(context, |session| session.reset(&keep))
    })
}

/// Makes every existing array a constant to later derivatives. It computes nothing, every handle
/// stays valid, and variables stay variables.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_graph_detach(context: tuff_context) -> tuff_status {
    status("tuff_graph_detach", || with_context(context, |session| session.detach_graph()))
}
