//! Functions in the host's own command buffers. Preparing one compiles, allocates and waits.
//! Recording it does none of those, and submits nothing.

use std::mem::offset_of;

use ash::vk::{Buffer as VkBuffer, CommandBuffer as VkCommandBuffer};

use super::array::{exact_scalar, info_of, tuff_array_info};
use super::call::{self, handle, status};
use super::frozen::tuff_frozen;
use super::pointers::{self, Growable};
use super::types::*;
use super::vulkan_images::{format_from, image_from, tuff_vulkan_image};
use crate::backend::vulkan::Argument;
use crate::error::{Error, Result, ensure, error};
use crate::library::frozen::prepare::{self, Kind};
use crate::runtime::prepared::{Given, Parameter, Passing, Prepared};
use crate::runtime::with_session;

/// A function with its kernels, its constants and the memory for its temporaries.
pub type tuff_vulkan_prepared = u64;

/// The kind of an input or a result that lies in a VkBuffer. That of an image is its VkFormat.
pub const TUFF_VULKAN_BUFFER: u32 = 0;
/// The kind of an input of one element that each recording gives as a number.
pub const TUFF_VULKAN_SCALAR: u32 = 2147483647;

/// An input or a result of one recording. Only the fields of its kind are read.
#[repr(C)]
pub struct tuff_vulkan_argument {
    /// The same for each entry of a list.
    pub size: u64,
    /// The elements are packed and row-major from `offset` on, which is a multiple of their size
    /// (of 16, for full speed). The buffer has the usages STORAGE_BUFFER and SHADER_DEVICE_ADDRESS
    /// and, for a result, TRANSFER_DST.
    pub buffer: VkBuffer,
    pub offset: u64,
    /// The room from `offset` on, which the elements must fit; 0 for the rest of the buffer.
    pub bytes: u64,
    /// It has the format and the size that were prepared.
    pub image: *const tuff_vulkan_image,
    /// An integer type must hold it exactly.
    pub scalar: f64,
}

#[repr(C)]
pub struct tuff_vulkan_prepared_info {
    pub size: u64,
    pub input_count: u64,
    pub output_count: u64,
    /// How many each recording has.
    pub dispatches: u64,
}

// SAFETY: it starts with its size, and holds only numbers and a pointer that may be null.
unsafe impl Growable for tuff_vulkan_argument {}
// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_vulkan_prepared_info {}

unsafe fn kinds(pointer: *const u32, count: u64, what: &str) -> Result<Vec<Kind>> {
    let kind = |code| match code {
        TUFF_VULKAN_BUFFER => Ok(Kind::Buffer),
        TUFF_VULKAN_SCALAR => Ok(Kind::Scalar),
        format => format_from(format.into()).map(Kind::Image),
    };
    // SAFETY: passed on from the caller.
    unsafe { pointers::list(pointer, count, what) }?.into_iter().map(kind).collect()
}

unsafe fn arguments(
    mut pointer: *const tuff_vulkan_argument,
    count: u64,
    parameters: &[Parameter],
    noun: &str,
) -> Result<Vec<Given>> {
    ensure!(
        pointers::checked_count(pointer, count, "a list of arguments")? == parameters.len(),
        InvalidArgument,
        "the function has {} {noun}s, and is given {count}",
        parameters.len()
    );
    // SAFETY: the caller gave `count` entries, each as long as it says.
    let mut next = |parameter: &Parameter| unsafe {
        let given = pointers::options(pointer)?;
        // Half a handle could not be told from a whole one.
        ensure!(
            given.size as usize >= offset_of!(tuff_vulkan_argument, image),
            InvalidArgument,
            "the struct's size is {}; set it to its sizeof",
            given.size
        );
        pointer = pointer.byte_add(given.size as usize);
        Ok(match parameter.passing {
            Passing::Scalar(dtype) => {
                ensure!(
                    given.buffer == VkBuffer::null() && given.image.is_null(),
                    InvalidArgument,
                    "it was prepared as a scalar, and is given memory"
                );
                Given::Scalar(exact_scalar(dtype, given.scalar)?)
            }
            _ if given.image.is_null() => {
                let (buffer, offset) = (given.buffer, given.offset);
                let room = (given.bytes != 0).then_some(given.bytes);
                Given::Memory(Argument::Buffer { buffer, offset, room })
            }
            _ => Given::Memory(Argument::Image(image_from(given.image)?)),
        })
    };
    let named = |(at, parameter)| {
        next(parameter).map_err(|error: Error| error.about(format_args!("{noun} {at}")))
    };
    parameters.iter().enumerate().map(named).collect()
}

/// Traces a frozen function once more, for inputs with the types and shapes of `examples`, and
/// makes it ready to be recorded. An imported function needs no examples. The lists of kinds say
/// how each input and result is passed; those beyond a list's end are buffers.
///
/// Each float input is traced as a variable. The arrays, textures, meshes and optimisers'
/// parameters that the function reads keep the values that they have now. A function that changes
/// such an object, or that needs the host midway, is refused with a message that says why: one that
/// has an iterate or a solver which asks the host whether to go on, a host function, a print, a
/// read of an array, or the qr, eigh or svd of a matrix larger than 4 by 4.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_prepare(
    frozen: tuff_frozen,
    key: u64,
    examples: *const tuff_array,
    example_count: u64,
    input_kinds: *const u32,
    input_kind_count: u64,
    output_kinds: *const u32,
    output_kind_count: u64,
) -> tuff_vulkan_prepared {
    // SAFETY: the header's contract for pointers.
    handle("tuff_vulkan_prepare", || unsafe {
        let examples = pointers::list(examples, example_count, "examples")?;
        let inputs = kinds(input_kinds, input_kind_count, "input_kinds")?;
        let outputs = kinds(output_kinds, output_kind_count, "output_kinds")?;
        with_session(frozen, |session| {
            let examples = session.arrays(&examples)?;
            prepare::prepare(session, frozen, key, &examples, [&inputs, &outputs])
        })
    })
}

/// Records one call into `commands`, which is recording, outside a render pass, for the context's
/// queue family. If it fails, nothing has been recorded.
///
/// Barriers. The commands begin and end with a full memory barrier, so they see all that came
/// earlier on their queue, and all that comes later sees their results, as does the host once it
/// has waited. They bind Tuff's own compute pipelines and descriptor set, so bind yours again
/// afterwards, with all their sets.
///
/// In place. A result may lie where an input of its type and size does, and is then copied there at
/// the end. Results do not overlap otherwise. An image that is given twice goes from the `layout`
/// of its first entry to the `final_layout` of its last.
///
/// Frames in flight. Any number, since a recording carries its own scalars and addresses; it may
/// also be submitted again. The recordings of one prepared function share its temporaries, so they
/// run on one queue, or semaphores order them.
///
/// Lifetimes. Keep the prepared function, its context and the arguments' memory until the commands
/// have run for the last time. Tuff does not know when that is, and neither cancels nor splits
/// them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_record(
    prepared: tuff_vulkan_prepared,
    commands: VkCommandBuffer,
    inputs: *const tuff_vulkan_argument,
    input_count: u64,
    outputs: *const tuff_vulkan_argument,
    output_count: u64,
) -> tuff_status {
    status("tuff_vulkan_record", || {
        // SAFETY: the header's contract for pointers and handles.
        call::with_object(prepared, |session, own: &mut Prepared| unsafe {
            let mut given = arguments(inputs, input_count, &own.inputs, "input")?;
            given.extend(arguments(outputs, output_count, &own.outputs, "result")?);
            own.record(session, commands, &given)
        })
    })
}

/// Fails as a read would, with TUFF_ERROR_INDEX for example, if a recording has found a fault since
/// the last check; its results are then meaningless. It does not wait, so call it once you have
/// waited for a frame. It may then report a later frame too, if that has begun.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_vulkan_prepared_check(prepared: tuff_vulkan_prepared) -> tuff_status {
    status("tuff_vulkan_prepared_check", || {
        call::with_object(prepared, |session, own: &mut Prepared| own.check(session))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_prepared_describe(
    prepared: tuff_vulkan_prepared,
    out: *mut tuff_vulkan_prepared_info,
) -> tuff_status {
    let describe = || {
        call::with_object(prepared, |_, own: &mut Prepared| {
            Ok(tuff_vulkan_prepared_info {
                size: 0,
                input_count: own.inputs.len() as u64,
                output_count: own.outputs.len() as u64,
                dispatches: own.dispatches() as u64,
            })
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_vulkan_prepared_describe", out, describe) }
}

/// The type and the shape of result number `index`, by which to size its buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_prepared_describe_output(
    prepared: tuff_vulkan_prepared,
    index: u64,
    out: *mut tuff_array_info,
) -> tuff_status {
    let describe = || {
        call::with_object(prepared, |_, own: &mut Prepared| {
            let count = own.outputs.len();
            let Parameter { form: (dtype, shape), .. } =
                own.outputs.get(pointers::size(index)).ok_or_else(|| {
                    error!(
                        InvalidArgument,
                        "the function has {count} results, and the index is {index}"
                    )
                })?;
            Ok(info_of(*dtype, shape))
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_vulkan_prepared_describe_output", out, describe) }
}
