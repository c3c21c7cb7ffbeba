//! Arrays in memory that the host lends, and arrays whose memory the host uses.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

use super::context::{Named, Object, State};
use super::handles::Handle;
use super::session::Session;
use crate::backend::vulkan::{Exported, Vulkan};
use crate::buffer::{Borrowed, Buffer, Loan, PendingFault, Stored};
use crate::dtype::DType;
use crate::error::{Result, bail, ensure, error};
use crate::graph::{NodeId, Shape};

impl Object for Exported {}

impl Named for Exported {
    const KIND: &'static str = "an exported buffer";
}

/// An array's elements in the host's memory. Holding the buffer keeps scatters from reusing it.
pub struct HostView {
    pub data: *const u8,
    pub buffer: Arc<Buffer>,
    /// Keeps wrapped memory from going back to the host when its array is unwrapped.
    _loan: Option<Loan>,
}

impl State {
    pub fn vulkan(&mut self) -> Result<&mut Vulkan> {
        let device: &mut dyn Any = &mut *self.device;
        device.downcast_mut().ok_or_else(|| {
            error!(Unsupported, "the context is on the CPU; make one on a Vulkan device")
        })
    }

    /// Fails while launches are captured, since the host cannot come between them later.
    pub(super) fn check_host_may_read(&self, what: &str, cure: &str) -> Result<()> {
        ensure!(
            !self.device.is_capturing(),
            Unsupported,
            "the function needs the host midway, for {what}, and recorded commands cannot wait for \
             that; {cure}"
        );
        Ok(())
    }
}

impl Session<'_> {
    pub fn vulkan(&mut self) -> Result<&mut Vulkan> {
        self.state().vulkan()
    }

    /// An array of rank 1 with the buffer's elements.
    pub fn adopt_buffer(&mut self, buffer: Buffer) -> Result<NodeId> {
        let shape = Shape::new(&[buffer.len])?;
        self.data(Stored::new(buffer), shape)
    }

    /// An array over the host's own memory, which must neither change nor move while `loan` lives.
    pub fn wrap_host(&mut self, dtype: DType, bytes: &[u8], loan: Loan) -> Result<NodeId> {
        let size = dtype.size();
        ensure!(
            bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(size),
            InvalidArgument,
            "the address of {dtype} must be a multiple of {size}; align it, or use tuff_from_host"
        );
        ensure!(
            dtype != DType::Bool || bytes.iter().fold(0, |all, byte| all | byte) <= 1,
            InvalidArgument,
            "a wrapped bool must be 0 or 1; tuff_from_host takes any byte"
        );
        let device = &mut self.state().device;
        let elements = Some(NonNull::from(bytes)).filter(|elements| !elements.is_empty());
        let buffer = match elements.and_then(|elements| device.view_host_memory(dtype, elements)) {
            Some(view) => Borrowed::buffer(view, loan),
            None => {
                let copy = device.allocate(dtype, bytes.len() / size)?;
                device.write(&copy, bytes)?;
                Borrowed::buffer(copy, Arc::new(()))
            }
        };
        self.adopt_buffer(buffer)
    }

    /// Releases a wrapped array, and moves whatever still needs its elements to a copy.
    pub fn unwrap_array(&mut self, array: Handle) -> Result<()> {
        let node = self.array(array)?;
        let buffer = self[node].stored.as_ref().map(|stored| stored.buffer.clone());
        let Some((buffer, borrowed)) = buffer.as_ref().and_then(|it| Some((it, it.borrowed()?)))
        else {
            bail!(InvalidArgument, "the array is not a wrapped one, nor a reshaping of one");
        };
        // Allocated first, so that a lack of memory changes nothing.
        let copy = self.state().device.allocate(buffer.dtype, buffer.len)?;
        self.release_handle(array);
        self.end_call();
        self.sweep();
        if Arc::strong_count(buffer) > 1 && borrowed.is_on_loan() {
            self.state().device.copy(buffer, &copy)?;
            borrowed.end_loan(copy);
        }
        Ok(())
    }

    /// Computes an array, and gives its elements where they are.
    pub fn view_host(&mut self, node: NodeId) -> Result<HostView> {
        let buffer = self.buffer_of(node)?;
        let Some(data) = self.state().device.host_address(&buffer) else {
            bail!(
                Unsupported,
                "only a context on the CPU can show its memory; read a copy instead"
            );
        };
        Ok(HostView { data, _loan: buffer.borrowed().and_then(Borrowed::loan), buffer })
    }

    /// Computes an array and waits for it. Fails if reading it would.
    pub fn verify(&mut self, node: NodeId) -> Result<()> {
        self.evaluate(&[node])?;
        self.state().device.sync()?;
        self[node].stored.clone().map_or(Ok(()), |stored| self.check_faults(&stored))
    }

    /// Computes an array into device memory. It does not wait, so it reports only the faults of
    /// kernels that have already finished.
    pub fn buffer_of(&mut self, node: NodeId) -> Result<Arc<Buffer>> {
        self.evaluate(&[node])?;
        if let Some(value) = self.literal_value(node) {
            let len = self[node].shape.len();
            let device = &mut self.state().device;
            let buffer = device.allocate(value.dtype, len)?;
            device.fill(&buffer, value)?;
            return Ok(Arc::new(buffer));
        }
        let stored = self[node].stored.clone().expect("an evaluated array has a value");
        let is_known = |pending: &&PendingFault| pending.faults().is_some();
        let pending_faults = stored.pending_faults.iter().filter(is_known).cloned().collect();
        self.check_faults(&Stored { buffer: stored.buffer.clone(), pending_faults })?;
        Ok(stored.buffer.clone())
    }
}
