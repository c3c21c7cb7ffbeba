//! The [`Device`] interface, and what happens when it is dropped.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::capture::{Capture, Purpose};
use super::engine::Engine;
use super::gpu::{Gpu, Owner, on_large_stack};
use super::host::Physical;
use super::pool::region;
use super::process::Call;
use super::switches::Switches;
use super::{collective, launch, trial};
use crate::backend::{Description, Device, Launch, Memory, Options, Program};
use crate::buffer::Buffer;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::{Collective, Kernel, Limits};

pub struct Vulkan {
    pub(super) engine: ManuallyDrop<Engine>,
}

impl Vulkan {
    pub(super) fn open(index: usize, options: &Options, switches: Switches) -> Result<Self> {
        Self::on(|| trial::open(index, &switches), options)
    }

    /// # Safety
    /// The handles are valid or null, and the device was made from the info beside it. It has that
    /// queue in that family, and lives as long as `owner`.
    pub unsafe fn borrow(
        physical: Physical,
        device: (vk::Device, &vk::DeviceCreateInfo<'_>),
        queue: (vk::Queue, u32),
        owner: Arc<dyn Owner>,
        options: &Options,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        Self::on(|| unsafe { physical.borrow(device, queue, owner) }.map(Arc::new), options)
    }

    fn on(gpu: impl FnOnce() -> Result<Arc<Gpu>> + Send, options: &Options) -> Result<Self> {
        let engine = on_large_stack(|| Engine::new(gpu()?, options))?;
        Ok(Self { engine: ManuallyDrop::new(engine) })
    }

    /// From now on launches are kept and not run, and new buffers are placeholders.
    pub fn begin_capture(&mut self, purpose: Purpose) {
        self.engine.capture = Some(Capture::new(&self.engine.gpu, purpose));
    }

    /// Drops the capture, if one is still open.
    pub fn abandon_capture(&mut self) {
        self.engine.capture = None;
    }

    fn check_no_capture(&self) -> Result<()> {
        ensure!(
            !self.is_capturing(),
            Unsupported,
            "the function passes an array to or from the host midway, which recorded commands cannot"
        );
        Ok(())
    }

    /// Fails if the device is lost, or belongs to the parent of a fork.
    pub(super) fn engine(&mut self) -> Result<InUse<'_>> {
        let call = self.engine.gpu.process.begin_call();
        self.engine.stream.flight.check()?;
        Ok(InUse { engine: &mut self.engine, _call: call })
    }
}

pub(super) struct InUse<'a> {
    engine: &'a mut Engine,
    _call: Call,
}

impl Deref for InUse<'_> {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        self.engine
    }
}

impl DerefMut for InUse<'_> {
    fn deref_mut(&mut self) -> &mut Engine {
        self.engine
    }
}

impl Device for Vulkan {
    fn description(&self) -> Description {
        self.engine.gpu.features.description()
    }

    fn limits(&self) -> Limits {
        let code = Some(self.engine.compiler.code_limit());
        Limits { operations: 2048, slots: 256, one_lane: None, code, tiles_rows: false }
    }

    fn memory(&self) -> Memory {
        self.engine.pool.memory()
    }

    fn submissions(&self) -> u64 {
        self.engine.stream.flight.submissions
    }

    fn allocate(&mut self, dtype: DType, len: usize) -> Result<Buffer> {
        self.engine()?.allocate(dtype, len)
    }

    fn write(&mut self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        assert_eq!(bytes.len(), buffer.len * buffer.dtype.size());
        if bytes.is_empty() {
            return self.engine().map(drop);
        }
        self.check_no_capture()?;
        let engine = &mut *self.engine()?;
        engine.staging.write(&mut engine.stream, buffer, bytes)
    }

    fn read(&mut self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()> {
        assert_eq!(bytes.len(), buffer.len * buffer.dtype.size());
        self.check_no_capture()?;
        let engine = &mut *self.engine()?;
        engine.staging.read(&mut engine.stream, buffer, bytes)
    }

    fn fill(&mut self, buffer: &Buffer, value: Scalar) -> Result<()> {
        if buffer.len == 0 || (buffer.len == 1 && region(buffer).host().is_some()) {
            return self
                .write(buffer, &value.bits.to_le_bytes()[..buffer.len * buffer.dtype.size()]);
        }
        self.engine()?.fill(buffer, value)
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        let engine = &mut *self.engine()?;
        if from.len == 0 { Ok(()) } else { engine.copy(from, to) }
    }

    fn copy_part(
        &mut self,
        from: (&Buffer, usize),
        to: (&Buffer, usize),
        len: usize,
    ) -> Result<()> {
        crate::backend::check_part(from, to, len)?;
        let engine = &mut *self.engine()?;
        if len == 0 { Ok(()) } else { engine.copy_part(from, to, len) }
    }

    fn compile(&mut self, kernel: &Kernel) -> Result<Program> {
        Ok(Arc::new(self.engine()?.compiler.kernel(kernel)?))
    }

    fn launch(&mut self, program: &Program, launch: &Launch<'_>) -> Result<()> {
        self.launch_varying(program, launch, &[])
    }

    fn is_capturing(&self) -> bool {
        self.engine.capture.is_some()
    }

    fn launch_varying(
        &mut self,
        program: &Program,
        launch: &Launch<'_>,
        varying: &[(usize, u32)],
    ) -> Result<()> {
        let compiled = program.downcast_ref().expect("a program stays on the device that made it");
        launch::launch(&mut *self.engine()?, compiled, launch, varying)
    }

    fn fill_varying(&mut self, buffer: &Buffer, value: Scalar, scalar: u32) -> Result<()> {
        self.fill(buffer, value)?;
        if buffer.len > 0 {
            self.engine.note_varying(&[(0, scalar)]);
        }
        Ok(())
    }

    fn collective(&mut self, work: Collective, inputs: &[&Buffer], output: &Buffer) -> Result<()> {
        if work.needs_host() {
            self.check_no_capture()?;
        }
        collective::run(&mut *self.engine()?, work, inputs, output)
    }

    fn hold_batch(&mut self) {
        self.engine.stream.is_held_open = true;
    }

    fn keep_busy(&mut self) -> Result<()> {
        self.engine()?.stream.keep_busy()
    }

    fn flush(&mut self) -> Result<()> {
        self.engine()?.stream.flush()
    }

    fn sync(&mut self) -> Result<()> {
        self.engine()?.stream.sync()
    }

    fn trim(&mut self) -> Result<()> {
        self.sync()?;
        self.engine.stream.flight.trim();
        self.engine.pool.release();
        Ok(())
    }
}

impl Drop for Vulkan {
    /// Commands that were never submitted are dropped, and the rest are waited for on a thread.
    fn drop(&mut self) {
        let process = self.engine.gpu.process;
        if !process.is_running() {
            return;
        }
        // SAFETY: the field is not used again.
        let engine = unsafe { ManuallyDrop::take(&mut self.engine) };
        let timeline = engine.stream.flight.timeline.clone();
        timeline.abandon();
        if timeline.is_busy_after(Duration::ZERO) {
            process.in_background(move || {
                while process.is_running() && timeline.is_busy_after(Duration::from_millis(20)) {}
                drop(engine);
            });
        }
    }
}
