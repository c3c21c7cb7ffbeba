//! Buffers, images and semaphores that pass between the back end and its host.
//!
//! Each `unsafe fn` needs the handles that it is given to be the device's, or null.

use std::sync::Arc;

use ash::vk;

use super::device::Vulkan;
use super::engine::{Engine, binding};
use super::gpu::Gpu;
use super::host::not_null;
use super::image::{Direction, Image};
use super::memory::{Block, Region};
use super::pool::{Storage, region};
use super::timeline::{Link, Point};
use crate::buffer::{Borrowed, Buffer, Loan};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// No device asks more of the offset of a descriptor's buffer.
const EXPORT_ALIGNMENT: u64 = 256;

/// Bytes of a `VkBuffer`.
#[derive(Clone, Copy)]
pub struct Range {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub bytes: u64,
}

/// A buffer where the host can use it. Nothing reuses or overwrites its memory while this lives.
pub struct Exported {
    _buffer: Arc<Buffer>,
    pub range: Range,
    pub address: u64,
}

/// The bytes of `len` elements, which must lie on the device as the host expects.
pub fn packed_bytes(engine: &Engine, dtype: DType, len: usize) -> Result<u64> {
    let bits = 8 * dtype.size();
    ensure!(
        engine.gpu.features.stride(dtype) == dtype.size(),
        Unsupported,
        "the device has no storageBuffer{bits}BitAccess, which a buffer of {dtype} needs; enable \
         it, or use a type of 32 bits"
    );
    Ok(engine.bytes(dtype, len))
}

/// Vulkan does not tell a buffer's size, but only the memory that it takes, which is no less.
unsafe fn check_range(gpu: &Gpu, Range { buffer, offset, bytes }: Range) -> Result<()> {
    not_null(buffer, "VkBuffer")?;
    // SAFETY: passed on from the caller.
    let size = unsafe { gpu.device.get_buffer_memory_requirements(buffer) }.size;
    ensure!(
        offset.checked_add(bytes).is_some_and(|end| end <= size),
        InvalidArgument,
        "{bytes} bytes from offset {offset} pass the end of the VkBuffer, which has at most {size}"
    );
    Ok(())
}

unsafe fn transfer(
    engine: &mut Engine,
    image: &Image,
    direction: Direction,
    texels: &Buffer,
) -> Result<()> {
    image.check(direction)?;
    let device = &engine.gpu.device;
    // SAFETY: passed on from the caller; the buffer has the image's size.
    engine.stream.record_alone(
        &[binding(texels, direction == Direction::Read)],
        |commands| unsafe {
            image.record(device, commands, direction, region(texels));
        },
    )
}

/// The address of the buffer's start, if kernels can use the range as elements of that type.
pub unsafe fn address_of(gpu: &Gpu, range: Range, dtype: DType) -> Result<u64> {
    // SAFETY: passed on from the caller.
    unsafe { check_range(gpu, range) }?;
    let (Range { buffer, offset, bytes }, size) = (range, dtype.size() as u64);
    ensure!(
        offset.is_multiple_of(size),
        InvalidArgument,
        "the offset is {offset}, and that of {dtype} must be a multiple of {size}"
    );
    if bytes == 0 {
        return Ok(0);
    }
    let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
    // SAFETY: passed on from the caller.
    let address = unsafe { gpu.device.get_buffer_device_address(&info) };
    ensure!(
        address != 0 && address.is_multiple_of(size),
        InvalidArgument,
        "the VkBuffer has the device address {address:#x}; bind it, aligned, to memory that has \
         VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT"
    );
    Ok(address)
}

impl Vulkan {
    pub fn gpu(&mut self) -> Result<Arc<Gpu>> {
        Ok(self.engine()?.gpu.clone())
    }

    /// The elements from `offset` on, where they are. The host keeps them as they are while `loan`
    /// lives.
    ///
    /// # Safety
    /// The buffer is the device's, or null.
    pub unsafe fn wrap(
        &mut self,
        (dtype, len): (DType, usize),
        (buffer, offset): (vk::Buffer, u64),
        loan: Loan,
    ) -> Result<Buffer> {
        let engine = &mut *self.engine()?;
        let bytes = packed_bytes(engine, dtype, len)?;
        // SAFETY: passed on from the caller.
        let address = unsafe { address_of(&engine.gpu, Range { buffer, offset, bytes }, dtype) }?;
        // Kernels read element 0 of even an empty buffer.
        if len == 0 {
            return Ok(Borrowed::buffer(engine.allocate(dtype, 0)?, Arc::new(())));
        }
        let mut region = Region::new(Block::borrowed(&engine.gpu, buffer, address), offset, bytes);
        region.loan = Some(Arc::downgrade(&loan));
        // Queued commands may write the same bytes under another name.
        engine.stream.mark_written(&region);
        let view = Buffer { dtype, len, storage: Box::new(Storage::unpooled(region)) };
        Ok(Borrowed::buffer(view, loan))
    }

    /// # Safety
    /// The range's buffer is the device's, or null.
    pub unsafe fn copy_to(&mut self, from: &Buffer, to: Range) -> Result<()> {
        let engine = &mut *self.engine()?;
        let bytes = packed_bytes(engine, from.dtype, from.len)?;
        // SAFETY: passed on from the caller.
        unsafe { check_range(&engine.gpu, to) }?;
        ensure!(
            to.bytes >= bytes,
            InvalidArgument,
            "the range has {} bytes and {bytes} are needed",
            to.bytes
        );
        if bytes == 0 {
            return Ok(());
        }
        let target = Region::new(Block::borrowed(&engine.gpu, to.buffer, 0), to.offset, bytes);
        // Queued commands may use the same bytes under another name.
        engine.stream.mark_written(&target);
        engine.stream.copy((region(from), 0), (&target, 0), bytes)?;
        engine.stream.seal()
    }

    /// Queues a copy of the image's texels, as [`Picture::stored_as`](super::Picture::stored_as) says.
    ///
    /// # Safety
    /// The image is the device's and as described, or null.
    pub unsafe fn read_image(&mut self, image: &Image) -> Result<Buffer> {
        let engine = &mut *self.engine()?;
        let (dtype, len) = image.picture.stored_as();
        packed_bytes(engine, dtype, len)?;
        let texels = engine.allocate(dtype, len)?;
        // SAFETY: passed on from the caller.
        unsafe { transfer(engine, image, Direction::Read, &texels) }.map(|()| texels)
    }

    /// The reverse of [`Self::read_image`].
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn write_image(&mut self, image: &Image, texels: &Buffer) -> Result<()> {
        let engine = &mut *self.engine()?;
        assert_eq!((texels.dtype, texels.len), image.picture.stored_as());
        packed_bytes(engine, texels.dtype, texels.len)?;
        // A wrapped range may start in the middle of a texel.
        let mut aligned = None;
        if !region(texels).offset.is_multiple_of(16) {
            let copy = aligned.insert(engine.allocate(texels.dtype, texels.len)?);
            engine.copy(texels, copy)?;
        }
        // SAFETY: passed on from the caller.
        unsafe { transfer(engine, image, Direction::Write, aligned.as_ref().unwrap_or(texels)) }?;
        engine.stream.seal()
    }

    /// The buffer itself if it is Tuff's own and aligned, as all but small ones are; else a copy.
    pub fn export(&mut self, mut buffer: Arc<Buffer>) -> Result<Exported> {
        let engine = &mut *self.engine()?;
        let bytes = packed_bytes(engine, buffer.dtype, buffer.len)?;
        if buffer.is_borrowed() || !region(&buffer).offset.is_multiple_of(EXPORT_ALIGNMENT) {
            // A slab's cells lie at multiples of their size.
            let words = bytes.max(1).next_multiple_of(EXPORT_ALIGNMENT) / 4;
            let copy = engine.allocate(DType::U32, words as usize)?;
            if bytes > 0 {
                engine.stream.copy((region(&buffer), 0), (region(&copy), 0), bytes)?;
            }
            buffer = Arc::new(copy);
        }
        engine.stream.seal()?;
        let region = region(&buffer);
        let range = Range { buffer: region.block.buffer, offset: region.offset, bytes };
        Ok(Exported { range, address: region.address(), _buffer: buffer })
    }

    /// Submits what is queued, and holds back all later work until the semaphore has the value.
    ///
    /// # Safety
    /// The semaphore is the device's, or null.
    pub unsafe fn wait_for_host(&mut self, point: Point) -> Result<()> {
        let stream = &mut self.engine()?.stream;
        not_null(point.semaphore, "VkSemaphore")?;
        stream.flush()?;
        stream.submit(Some(Link::Wait(point)))
    }

    /// Submits what is queued, and then gives the semaphore the value.
    ///
    /// # Safety
    /// The semaphore is the device's, or null.
    pub unsafe fn signal_host(&mut self, point: Point) -> Result<()> {
        let engine = &mut *self.engine()?;
        not_null(point.semaphore, "VkSemaphore")?;
        // SAFETY: passed on from the caller.
        let now = unsafe { engine.gpu.device.get_semaphore_counter_value(point.semaphore) }?;
        ensure!(
            point.value > now,
            InvalidArgument,
            "the semaphore is at {now} already; signal a value above that, not {}",
            point.value
        );
        engine.stream.submit(Some(Link::Signal(point)))
    }
}
