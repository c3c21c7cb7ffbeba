//! Devices. They see kernels and buffers, never the graph.

pub mod cpu;
pub mod vulkan;

mod per_process;
pub mod shortage;

#[cfg(test)]
mod tests;

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::buffer::{Buffer, FaultReport};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::{Axis, Collective, Kernel, Limits};

/// What a context asks of its device.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Allows contraction and the device's own elementary functions.
    pub fast_math: bool,
    /// The most bytes that buffers, pools and scratch may take together.
    pub memory_limit: Option<u64>,
    /// The most threads that the CPU back end uses; all cores if `None`.
    pub threads: Option<usize>,
    /// While this is set, work may end early; its launch then reports [`FaultReport::CANCELLED`].
    pub cancel: Arc<AtomicBool>,
}

/// One entry in the list of devices.
#[derive(Clone, Debug)]
pub struct Description {
    /// The product's name, for people.
    pub name: String,
    /// False for the CPU back end and for software Vulkan drivers.
    pub is_gpu: bool,
    /// Whether it has every feature that a program may need, such as f64.
    pub is_complete: bool,
}

/// A compiled kernel. Dropping it is allowed whenever dropping a [`Buffer`] is.
pub type Program = Arc<dyn Any + Send + Sync>;

pub struct Launch<'a> {
    /// From 1 to `u32::MAX`.
    pub lanes: usize,
    /// How the lanes are reduced; present exactly when the kernel has a `reduction_layout`.
    pub axis: Option<Axis>,
    pub buffers: &'a [&'a Buffer],
    /// The bits of each param, as in [`Scalar::bits`].
    pub params: &'a [u64],
    /// Present if the kernel has an address, a `Fault` or a loop. The device finishes it no later
    /// than a `read` of anything that follows the launch, or a `sync`.
    pub report: Option<&'a FaultReport>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Memory {
    /// Bytes in buffers that are alive.
    pub in_use: u64,
    /// Bytes kept for reuse, which `trim` gives back.
    pub pooled: u64,
}

fn check_part(from: (&Buffer, usize), to: (&Buffer, usize), len: usize) -> Result<()> {
    let fits = from.0.dtype == to.0.dtype && from.1 + len <= from.0.len && to.1 + len <= to.0.len;
    ensure!(fits, Internal, "a copy of {len} elements leaves one of its buffers");
    Ok(())
}

/// Calls take effect in order, and may return before they have. A call that fails has written to
/// no buffer. Dropping a device never waits for it.
pub trait Device: Any + Send {
    fn description(&self) -> Description;
    fn limits(&self) -> Limits;
    fn memory(&self) -> Memory;
    /// How often it has submitted work to a queue.
    fn submissions(&self) -> u64 {
        0
    }

    /// An uninitialised buffer; `len` may be 0.
    fn allocate(&mut self, dtype: DType, len: usize) -> Result<Buffer>;
    /// The host's elements, where they are, for a [`Borrowed`](crate::buffer::Borrowed) buffer;
    /// `None` if the device cannot read them there. They are aligned, and outlive the buffer's use.
    fn view_host_memory(&mut self, _dtype: DType, _elements: NonNull<[u8]>) -> Option<Buffer> {
        None
    }
    /// Where the host can read the buffer's elements at once, in its own layout, if it can.
    fn host_address(&self, _buffer: &Buffer) -> Option<*const u8> {
        None
    }
    /// Fills the whole buffer from elements in the host's layout; a non-zero byte is a true bool.
    fn write(&mut self, buffer: &Buffer, bytes: &[u8]) -> Result<()>;
    /// Waits for the whole buffer and copies it out in the host's layout. `bytes` may be unaligned.
    fn read(&mut self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()>;
    fn fill(&mut self, buffer: &Buffer, value: Scalar) -> Result<()>;
    /// The buffers have one type and length.
    fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<()>;
    /// Copies `len` elements between two buffers of one type, each from the element given with it.
    fn copy_part(&mut self, from: (&Buffer, usize), to: (&Buffer, usize), len: usize)
    -> Result<()>;

    fn compile(&mut self, kernel: &Kernel) -> Result<Program>;
    fn launch(&mut self, program: &Program, launch: &Launch<'_>) -> Result<()>;
    /// Runs launches that work on the same `rows`, with the results of running them in order.
    ///
    /// Each launch's lanes, and the `outer` of its axis, are a multiple of `rows`, and none
    /// scatters. Row `r` of a launch reads only row `r` of what earlier launches wrote. A launch may
    /// instead reduce across the rows, with an `outer` of 1 and a `length` that is a multiple of
    /// `rows`; no launch reads those results. A device may then take a few rows at a time through
    /// the whole chain. If the call fails, some of the launches may have run.
    ///
    /// The launches store and load `temporaries` only by lane, and nothing reads those afterwards.
    fn launch_rows(
        &mut self,
        launches: &[(&Program, &Launch<'_>)],
        _rows: usize,
        _temporaries: &[&Buffer],
    ) -> Result<()> {
        launches.iter().try_for_each(|(program, launch)| self.launch(program, launch))
    }
    fn collective(&mut self, work: Collective, inputs: &[&Buffer], output: &Buffer) -> Result<()>;

    /// Whether it keeps launches to run them later, many times. Nothing can be read or written then.
    fn is_capturing(&self) -> bool {
        false
    }
    /// As `launch`. Each entry of `varying` is a param that later runs of a capture set anew, and the
    /// number of the scalar that they take for it.
    fn launch_varying(
        &mut self,
        program: &Program,
        launch: &Launch<'_>,
        _varying: &[(usize, u32)],
    ) -> Result<()> {
        self.launch(program, launch)
    }
    /// As `fill`, with a value that later runs of a capture take from the scalar of that number.
    fn fill_varying(&mut self, buffer: &Buffer, value: Scalar, _scalar: u32) -> Result<()> {
        self.fill(buffer, value)
    }

    /// Asks that what follows, up to the next flush or wait, be one submission if it can.
    fn hold_batch(&mut self) {}

    /// Like `flush`, but only if starting now would gain more than a submission costs.
    fn keep_busy(&mut self) -> Result<()> {
        Ok(())
    }
    /// Starts what is queued, without waiting for it.
    fn flush(&mut self) -> Result<()>;
    fn sync(&mut self) -> Result<()>;
    /// Gives pooled memory back to the system.
    fn trim(&mut self) -> Result<()>;
}
