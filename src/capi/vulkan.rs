//! The host's Vulkan device, buffers and semaphores.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use ash::vk::{
    self, Buffer as VkBuffer, Device as VkDevice, Instance as VkInstance,
    PhysicalDevice as VkPhysicalDevice, Queue as VkQueue, Semaphore as VkSemaphore,
};

use super::array::create;
use super::call::{self, handle, status};
use super::callback::{Payload, without_unwinding};
use super::context::{fixed_text, tuff_context_options};
use super::guard::guard;
use super::pointers::{self, Growable};
use super::types::*;
use crate::backend::vulkan::{self, Exported, Gpu, Owner, Physical, Point, Range, Vulkan};
use crate::error::{Result, ensure, error};
use crate::graph::Shape;
use crate::runtime::devices::DeviceName;
use crate::runtime::{context, with_context, with_session};

/// cbindgen:ignore
type PFN_vkGetInstanceProcAddr = Option<vk::PFN_vkGetInstanceProcAddr>;
/// cbindgen:ignore
type VkDeviceCreateInfo = vk::DeviceCreateInfo<'static>;

/// Enough bytes for the `room` of `tuff_vulkan_add_features` in every version, if the host enables
/// up to 512 extensions of its own.
pub const TUFF_VULKAN_ROOM_BYTES: u32 = 8192;

const _: () = assert!(8 * vulkan::room_words(512) < TUFF_VULKAN_ROOM_BYTES as usize);

/// An array's elements in a VkBuffer of Tuff's.
pub type tuff_vulkan_buffer = u64;

/// A feature or a device extension that Tuff wants.
#[repr(C)]
pub struct tuff_vulkan_feature {
    pub size: u64,
    /// As the specification spells it: "shaderInt64", "VK_EXT_shader_atomic_float".
    pub name: [c_char; 256],
    pub is_extension: u32,
    /// Without an optional one, Tuff is slower, or refuses only the operations that need it.
    pub is_required: u32,
}

/// Takes or gives up the lock of a queue.
pub type tuff_vulkan_queue_callback = Option<unsafe extern "C-unwind" fn(payload: *mut c_void)>;

/// A device, and one of its queues.
#[repr(C)]
pub struct tuff_vulkan_device {
    pub size: u64,
    /// NULL for that of the system's loader.
    pub get_instance_proc_addr: PFN_vkGetInstanceProcAddr,
    /// Made with an apiVersion of 1.2 or more.
    pub instance: VkInstance,
    pub physical_device: VkPhysicalDevice,
    pub device: VkDevice,
    /// Tuff uses only the features and extensions that this enables. Its queues are not read.
    pub device_info: *const VkDeviceCreateInfo,
    pub queue: VkQueue,
    /// The queue's family, which must support compute.
    pub queue_family: u64,
    /// Called on one thread, before and after each vkQueueSubmit of Tuff's. Both are NULL if no
    /// other thread uses the queue. Unlike other callbacks they run while the context is locked, so
    /// neither they nor any other holder of the queue's lock may call Tuff, except to release a
    /// handle.
    pub lock_queue: tuff_vulkan_queue_callback,
    pub unlock_queue: tuff_vulkan_queue_callback,
    pub payload: *mut c_void,
    /// Tells the host that it may destroy the device; see `tuff_vulkan_context_create`.
    pub destroy: tuff_destructor,
}

#[repr(C)]
pub struct tuff_vulkan_buffer_info {
    pub size: u64,
    /// For storage, uniform, vertex, index and indirect use, as a transfer's source, and by
    /// address. It belongs to the context's queue family, and other arrays may lie in it.
    pub buffer: VkBuffer,
    /// A multiple of 256.
    pub offset: u64,
    pub bytes: u64,
    /// The device address of the first element.
    pub address: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_vulkan_feature {}
// SAFETY: it starts with its size, and holds only integers and pointers that may be null.
unsafe impl Growable for tuff_vulkan_device {}
// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_vulkan_buffer_info {}

struct Lender {
    lock: tuff_vulkan_queue_callback,
    unlock: tuff_vulkan_queue_callback,
    payload: Payload,
}

impl Lender {
    fn call(&self, callback: tuff_vulkan_queue_callback) {
        let Some(callback) = callback else { return };
        // SAFETY: the host gave this callback for this payload.
        without_unwinding(|| unsafe { callback(self.payload.pointer) });
    }
}

impl Owner for Lender {
    fn is_host(&self) -> bool {
        true
    }

    fn lock_queue(&self) {
        self.call(self.lock);
    }

    unsafe fn unlock_queue(&self) {
        self.call(self.unlock);
    }
}

impl tuff_vulkan_device {
    unsafe fn read(pointer: *const Self) -> Result<Self> {
        ensure!(!pointer.is_null(), InvalidArgument, "the device is a null pointer");
        // SAFETY: passed on from the caller.
        unsafe { pointers::options(pointer) }
    }

    fn physical(&self) -> Physical {
        let Self { get_instance_proc_addr, instance, physical_device: device, .. } = *self;
        Physical { get_instance_proc_addr, instance, device }
    }
}

/// Runs the destructors that this thread's drops have left waiting.
fn run_destructors() {
    _ = guard(|| Ok(()));
}

/// Dropped after a release callback's payload, it keeps the device until that callback has run.
fn outlasting(gpu: Arc<Gpu>) -> Payload {
    unsafe extern "C-unwind" fn let_go(gpu: *mut c_void) {
        _ = guard(|| {
            // SAFETY: the pointer is from `into_raw`, and this runs once.
            drop(unsafe { Arc::from_raw(gpu.cast::<Gpu>()) });
            Ok(())
        });
    }
    vulkan::after_background_drops(run_destructors);
    Payload { pointer: Arc::into_raw(gpu).cast_mut().cast(), destroy: Some(let_go) }
}

/// Counts the features and extensions that Tuff wants. Later versions may want more optional ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_feature_count(out: *mut u64) -> tuff_status {
    let count = || Ok(vulkan::wanted().len() as u64);
    // SAFETY: the header's contract for pointers.
    unsafe { call::value_out("tuff_vulkan_feature_count", out, count) }
}

/// Describes one of them, by its number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_feature_describe(
    index: u64,
    out: *mut tuff_vulkan_feature,
) -> tuff_status {
    let describe = || {
        let all = vulkan::wanted();
        let found = all.get(pointers::size(index)).ok_or_else(|| {
            error!(InvalidArgument, "there is no feature {index}; there are {}", all.len())
        })?;
        Ok(tuff_vulkan_feature {
            size: 0,
            name: fixed_text(found.name),
            is_extension: found.is_extension.into(),
            is_required: found.is_required.into(),
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_vulkan_feature_describe", out, describe) }
}

/// Adds to `info`, for vkCreateDevice, the features and extensions that Tuff requires and, if
/// `optional` is not 0, the others that the physical device has. Of `device` it reads only
/// `get_instance_proc_addr`, `instance` and `physical_device`.
///
/// It turns features on in the structures of the pNext chain, and puts what `info` lacks in `room`,
/// which has `bytes` and must last as long as `info` is used. If it fails, as when the physical
/// device lacks a required feature, nothing has changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_add_features(
    device: *const tuff_vulkan_device,
    info: *mut VkDeviceCreateInfo,
    optional: u32,
    room: *mut c_void,
    bytes: u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers and handles; any bytes are valid as words.
    status("tuff_vulkan_add_features", || unsafe {
        let physical = tuff_vulkan_device::read(device)?.physical();
        let info =
            info.as_mut().ok_or_else(|| error!(InvalidArgument, "info is a null pointer"))?;
        let room = pointers::bytes_mut(room, bytes, pointers::size(bytes).min(1 << 20))?;
        physical.add_features(info, optional != 0, room.align_to_mut().1)
    })
}

/// Makes a context on the host's device and queue. Tuff never destroys what it borrows.
///
/// The host may destroy the device once `destroy` has been called: after the context is released,
/// its work has ended, its objects are destroyed and every release callback has run. That is before
/// `tuff_release` returns if `tuff_context_sync` came last and no other call is running; otherwise
/// it may be later, on a thread of Tuff's. If this call fails, it is before it returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_context_create(
    device: *const tuff_vulkan_device,
    options: *const tuff_context_options,
) -> tuff_context {
    // SAFETY: the header's contract for pointers and handles.
    handle("tuff_vulkan_context_create", || unsafe {
        let host = tuff_vulkan_device::read(device)?;
        let payload = Payload { pointer: host.payload, destroy: host.destroy };
        let lender = Arc::new(Lender { lock: host.lock_queue, unlock: host.unlock_queue, payload });
        ensure!(
            lender.lock.is_some() == lender.unlock.is_some(),
            InvalidArgument,
            "give both lock_queue and unlock_queue, or neither"
        );
        let info = host.device_info.as_ref().ok_or_else(|| {
            error!(InvalidArgument, "device_info is a null pointer; give what made the device")
        })?;
        let (options, settings) = pointers::options(options)?.split()?;
        let queue = (host.queue, host.queue_family.try_into().unwrap_or(u32::MAX));
        vulkan::after_background_drops(run_destructors);
        // Lent as a copy, so that after a failure on another thread the last drop is on this one.
        let device = (host.device, info);
        let vulkan = Vulkan::borrow(host.physical(), device, queue, lender.clone(), &options)?;
        context::create_on(Box::new(vulkan), DeviceName::HostVulkan, &options, settings)
    })
}

/// Gives the device and the queue of any Vulkan context, for the host to make buffers and
/// semaphores on. It submits to the queue only between `lock_queue` and `unlock_queue`.
/// `device_info` has the features that Tuff uses, and `destroy` is NULL.
///
/// All of it lasts until the context is released, and through the release callbacks of its wrapped
/// buffers. The host destroys its own objects by then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_context_describe(
    context: tuff_context,
    out: *mut tuff_vulkan_device,
) -> tuff_status {
    unsafe extern "C-unwind" fn lock(gpu: *mut c_void) {
        // SAFETY: the host passes the payload that it was given, while the context lasts.
        unsafe { (*gpu.cast::<Gpu>()).owner.lock_queue() };
    }
    unsafe extern "C-unwind" fn unlock(gpu: *mut c_void) {
        // SAFETY: as for `lock`, which the host has called.
        unsafe { (*gpu.cast::<Gpu>()).owner.unlock_queue() };
    }
    let describe = || {
        let gpu = with_context(context, |session| session.vulkan()?.gpu())?;
        Ok(tuff_vulkan_device {
            size: 0,
            get_instance_proc_addr: Some(gpu.handles.get_instance_proc_addr),
            instance: gpu.handles.instance.handle(),
            physical_device: gpu.handles.physical,
            device: gpu.device.handle(),
            device_info: &raw const gpu.request.info,
            queue: gpu.handles.queue,
            queue_family: gpu.features.queue_family.into(),
            lock_queue: Some(lock),
            unlock_queue: Some(unlock),
            payload: Arc::as_ptr(&gpu).cast_mut().cast(),
            destroy: None,
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_vulkan_context_describe", out, describe) }
}

/// An array of rank 1 that reads `count` elements of `buffer` where they are, with no copy.
/// `offset` is a multiple of their size (of 16, for full speed), and a bool is 0 or 1. The buffer
/// has the usages STORAGE_BUFFER, SHADER_DEVICE_ADDRESS and TRANSFER_SRC. Tuff never writes to it.
///
/// Tuff calls `release` once no array, unevaluated result, derivative history or object needs the
/// elements and it has seen the device finish with them, as `tuff_context_flush` and
/// `tuff_context_sync` do; or else before the device's `destroy`. The host may then destroy the
/// buffer. It may write to the range then, or sooner in work that waits for a `tuff_vulkan_signal`
/// that follows `tuff_unwrap`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_wrap(
    context: tuff_context,
    dtype: tuff_dtype,
    buffer: VkBuffer,
    offset: u64,
    count: u64,
    payload: *mut c_void,
    release: tuff_destructor,
) -> tuff_array {
    let payload = Payload { pointer: payload, destroy: release };
    create("tuff_vulkan_wrap", context, dtype, |session, dtype| {
        let (len, vulkan) = (Shape::new(&[pointers::size(count)])?.len(), session.vulkan()?);
        let gpu = outlasting(vulkan.gpu()?);
        // SAFETY: the header's contract for handles.
        let view =
            unsafe { vulkan.wrap((dtype, len), (buffer, offset), Arc::new((payload, gpu))) }?;
        session.adopt_buffer(view)
    })
}

/// Computes an array if need be, and has the device copy its elements, row-major, to the start of
/// the `bytes` of `buffer` from `offset` on. It does not wait. The buffer has the usage
/// TRANSFER_DST, and lasts until the copy is done. `tuff_vulkan_export` saves the copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_eval_into(
    array: tuff_array,
    buffer: VkBuffer,
    offset: u64,
    bytes: u64,
) -> tuff_status {
    status("tuff_vulkan_eval_into", || {
        with_session(array, |session| {
            let node = session.vulkan().map(drop).and_then(|()| session.array(array))?;
            let value = session.buffer_of(node)?;
            // SAFETY: the header's contract for handles.
            unsafe { session.vulkan()?.copy_to(&value, Range { buffer, offset, bytes }) }
        })
    })
}

/// Computes an array if need be, and lends the memory of its elements, row-major, for the host to
/// read. It does not wait. The memory stays as it is, whatever is released or reset, until this
/// handle or the context is released. Release the handle once the host's work on it is done, or
/// after a `tuff_vulkan_wait` for that work.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_vulkan_export(array: tuff_array) -> tuff_vulkan_buffer {
    handle("tuff_vulkan_export", || {
        with_session(array, |session| {
            let node = session.vulkan().map(drop).and_then(|()| session.array(array))?;
            let value = session.buffer_of(node)?;
            let exported = session.vulkan()?.export(value)?;
            session.issue_object(exported)
        })
    })
}

/// Says where an export's elements are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_buffer_describe(
    buffer: tuff_vulkan_buffer,
    out: *mut tuff_vulkan_buffer_info,
) -> tuff_status {
    let describe = || {
        call::with_object(buffer, |_, exported: &mut Exported| {
            let (Range { buffer, offset, bytes }, address) = (exported.range, exported.address);
            Ok(tuff_vulkan_buffer_info { size: 0, buffer, offset, bytes, address })
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_vulkan_buffer_describe", out, describe) }
}

/// Makes all that is evaluated from now on wait, on the device, until a timeline semaphore reaches
/// `value`. It submits what came before, and does not block. The signal may come later, but not
/// from the context's own queue; until it does, reading and `tuff_context_sync` block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_wait(
    context: tuff_context,
    semaphore: VkSemaphore,
    value: u64,
) -> tuff_status {
    // SAFETY: the header's contract for handles.
    status("tuff_vulkan_wait", || unsafe {
        with_context(context, |session| {
            session.check_not_freezing("wait for a semaphore", "do that before the call")?;
            session.vulkan()?.wait_for_host(Point { semaphore, value })
        })
    })
}

/// Submits all that has been evaluated, and has the device set a timeline semaphore to `value` when
/// that is done. It does not block, and computes nothing: evaluate or export first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_signal(
    context: tuff_context,
    semaphore: VkSemaphore,
    value: u64,
) -> tuff_status {
    // SAFETY: the header's contract for handles.
    status("tuff_vulkan_signal", || unsafe {
        with_context(context, |session| {
            session.check_not_freezing("signal a semaphore", "do that after the call")?;
            session.vulkan()?.signal_host(Point { semaphore, value })
        })
    })
}
