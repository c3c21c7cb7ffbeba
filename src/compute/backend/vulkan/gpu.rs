//! The instance, the device and the queue, and who owns them.
//!
//! Everything else holds an `Arc<Gpu>`, reaches the queue only through [`Gpu::submit`], and
//! destroys its objects only through [`Gpu::destroy`].

use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};
use std::thread;

use ash::vk;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationSizes, AllocatorDebugSettings};
use parking_lot::lock_api::RawMutex as _;
use parking_lot::{Mutex, RawMutex};

use super::features::Features;
use super::process::Process;
use super::switches::Switches;
use super::wants::Request;
use crate::error::{Error, Result, bail, ensure, error};

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => {
                error!(OutOfMemory, "the Vulkan driver is out of memory ({result:?})")
            }
            _ => error!(Device, "the Vulkan driver failed ({result:?})"),
        }
    }
}

/// Runs `work` on a thread of its own, since drivers recurse deeply and the caller's stack may be
/// small.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new()
            .name("tuff-vulkan".into())
            .stack_size(128 << 20)
            .spawn_scoped(scope, work)
            .map_err(|cause| error!(OutOfMemory, "cannot start a thread for Vulkan: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The system's. It is never unloaded, since a driver's threads may outlive its last instance.
pub fn loader() -> Result<&'static ash::Entry> {
    static LOADER: OnceLock<Option<ash::Entry>> = OnceLock::new();
    // SAFETY: loading the system's Vulkan loader runs only its initialisers.
    let loaded = LOADER.get_or_init(|| unsafe { ash::Entry::load() }.ok()).as_ref();
    loaded.ok_or_else(|| {
        error!(Unsupported, "there is no Vulkan loader; install one, or use the CPU")
    })
}

/// The first process to start a driver.
static STARTER: OnceLock<&Process> = OnceLock::new();

/// Explains a failure to open a device in the child of a process that had started the driver.
pub fn blame_fork(failure: Error) -> Error {
    if !STARTER.get().is_some_and(|process| process.is_parent()) {
        return failure;
    }
    error!(
        Device,
        "the Vulkan driver was started before a fork, and fails in the child; spawn the process \
         instead, or use the CPU there ({failure})"
    )
}

/// A Vulkan instance of Tuff's own.
pub struct Instance {
    raw: ash::Instance,
    process: &'static Process,
}

impl Instance {
    pub fn new(switches: &Switches) -> Result<Self> {
        let (entry, process) = (loader()?, Process::current());
        STARTER.get_or_init(|| process);
        let application =
            vk::ApplicationInfo::default().engine_name(c"Tuff").api_version(vk::API_VERSION_1_2);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // The loader passes over a layer that it cannot load, unless the program itself asks for it.
        let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
        if switches.validate {
            info = info.enabled_layer_names(&layers);
        }
        let portability = ash::khr::portability_enumeration::NAME;
        let extensions = [portability.as_ptr()];
        // SAFETY: the loader stays loaded.
        let offered =
            process.in_turn(|| unsafe { entry.enumerate_instance_extension_properties(None) })?;
        if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(portability)) {
            info = info
                .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR)
                .enabled_extension_names(&extensions);
        }
        // SAFETY: `info` points only to locals that outlive the call.
        let raw = match process.in_turn(|| unsafe { entry.create_instance(&info, None) }) {
            Ok(raw) => raw,
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => bail!(
                Unsupported,
                "TUFF_VULKAN_VALIDATE is set, and the validation layer does not load; \
                 VK_LOADER_DEBUG=layer shows why"
            ),
            Err(cause) => bail!(
                Unsupported,
                "no Vulkan driver starts ({cause:?}); install one, or use the CPU"
            ),
        };
        Ok(Self { raw, process })
    }

    /// The usable devices, best first, and why each of the others is not.
    pub fn devices(&self, switches: &Switches) -> (Vec<(vk::PhysicalDevice, Features)>, String) {
        let (mut usable, mut refusals) = (Vec::new(), String::new());
        // SAFETY: the instance is alive.
        for physical in unsafe { self.raw.enumerate_physical_devices() }.unwrap_or_default() {
            match Features::query(&self.raw, physical, switches, None) {
                Ok(features) => usable.push((physical, features)),
                Err(refusal) => refusals += &format!("; {refusal}"),
            }
        }
        usable.sort_by_key(|(_, features)| features.rank());
        (usable, refusals)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.process.is_running() {
            // SAFETY: an `Owner` destroys its device before its instance.
            self.process.in_turn(|| unsafe { self.raw.destroy_instance(None) });
        }
    }
}

/// Whoever made the device. Dropping it ends Tuff's use of the device.
pub trait Owner: Send + Sync {
    fn is_host(&self) -> bool;
    fn lock_queue(&self);
    /// # Safety
    /// This thread holds the lock.
    unsafe fn unlock_queue(&self);
}

/// A device that Tuff made, and destroys.
struct OwnDevice {
    device: ash::Device,
    queue_lock: RawMutex,
    instance: Instance,
}

impl Owner for OwnDevice {
    fn is_host(&self) -> bool {
        false
    }

    fn lock_queue(&self) {
        self.queue_lock.lock();
    }

    unsafe fn unlock_queue(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.queue_lock.unlock() };
    }
}

impl Drop for OwnDevice {
    fn drop(&mut self) {
        if self.instance.process.is_running() {
            // SAFETY: each object of the device held the `Gpu` that held this.
            self.instance.process.in_turn(|| unsafe { self.device.destroy_device(None) });
        }
    }
}

/// Where a device comes from, and its queue.
pub struct Handles {
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub queue: vk::Queue,
}

pub struct Gpu {
    pub handles: Handles,
    /// What would enable `features`.
    pub request: Request,
    pub device: ash::Device,
    pub features: Features,
    pub switches: Switches,
    pub process: &'static Process,
    pub allocator: ManuallyDrop<Mutex<Allocator>>,
    pub owner: Arc<dyn Owner>,
}

impl Gpu {
    /// Makes a device of Tuff's own on the usable physical device at `index`.
    pub fn open(index: usize, switches: Switches) -> Result<Self> {
        let instance = Instance::new(&switches)?;
        let (usable, refusals) = instance.devices(&switches);
        let count = usable.len();
        let Some((physical, features)) = usable.into_iter().nth(index) else {
            bail!(
                Unsupported,
                "there is no Vulkan device {index}: {count} are usable{refusals}; use \"cpu\""
            );
        };
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(features.queue_family)
            .queue_priorities(&[0.5])];
        let (raw, request) = (instance.raw.clone(), features.enabled.request());
        let info = request.info.queue_create_infos(&queues);
        // SAFETY: the features and the queue family are ones that `physical` reported.
        let device =
            instance.process.in_turn(|| unsafe { raw.create_device(physical, &info, None) })?;
        // SAFETY: the device was made with this queue.
        let queue = unsafe { device.get_device_queue(features.queue_family, 0) };
        let owner = OwnDevice { device: device.clone(), queue_lock: RawMutex::INIT, instance };
        let get_instance_proc_addr = loader()?.static_fn().get_instance_proc_addr;
        let handles = Handles { get_instance_proc_addr, instance: raw, physical, queue };
        Self::new(handles, device, features, switches, Arc::new(owner))
    }

    /// `device` has `features` enabled, and lives as long as `owner`.
    pub(super) fn new(
        handles: Handles,
        device: ash::Device,
        features: Features,
        switches: Switches,
        owner: Arc<dyn Owner>,
    ) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: handles.instance.clone(),
            device: device.clone(),
            physical_device: handles.physical,
            debug_settings: AllocatorDebugSettings::default(),
            buffer_device_address: true,
            allocation_sizes: AllocationSizes::new(16 << 20, 16 << 20)
                .with_max_device_memblock_size(64 << 20),
        })
        .map_err(|cause| error!(Device, "cannot manage the Vulkan device's memory: {cause}"))?;
        let allocator = ManuallyDrop::new(Mutex::new(allocator));
        let (process, request) = (Process::current(), features.enabled.request());
        Ok(Self { handles, request, device, features, switches, process, allocator, owner })
    }

    /// Fails where calling the driver would hang or crash.
    pub fn check_process(&self) -> Result<()> {
        ensure!(
            !self.process.is_parent(),
            Device,
            "a Vulkan device does not survive fork; make a new context in the child process"
        );
        ensure!(self.process.is_running(), Device, "the process is exiting");
        Ok(())
    }

    /// # Safety
    /// `work` is valid for `vkQueueSubmit`.
    pub unsafe fn submit(&self, work: vk::SubmitInfo<'_>) -> ash::prelude::VkResult<()> {
        self.owner.lock_queue();
        // SAFETY: this thread holds the queue's lock, and the caller vouches for `work`.
        unsafe {
            let result = self.device.queue_submit(self.handles.queue, &[work], vk::Fence::null());
            self.owner.unlock_queue();
            result
        }
    }

    /// Calls `destroy`, unless the driver is out of reach: then the objects are left as they are.
    pub fn destroy(&self, destroy: impl FnOnce(&ash::Device)) {
        if self.process.is_running() {
            destroy(&self.device);
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if self.process.is_running() {
            // SAFETY: nothing uses the allocator after this.
            unsafe { ManuallyDrop::drop(&mut self.allocator) };
        }
    }
}
