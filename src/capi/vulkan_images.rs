//! The host's images. Each is an array of floats of shape (height, width, channels), in the order
//! red, green, blue, alpha, whatever the format's. UNORM is 0 to 1, and SRGB the linear value;
//! writing either clamps, rounds to the nearest level, and takes NaN as 0.

use ash::vk::{self, Image as VkImage};

use super::call::{handle, status};
use super::pointers::{self, Growable};
use super::types::*;
use crate::backend::vulkan::{Format, Image, Picture};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::graph::Shape;
use crate::library::texels;
use crate::program::form_of;
use crate::runtime::{with_context, with_session};

/// All of one mip level and layer of a 2D colour image with one sample. Tuff reads it by a copy,
/// which needs the usage TRANSFER_SRC, and writes it by one, which needs TRANSFER_DST.
#[repr(C)]
pub struct tuff_vulkan_image {
    pub size: u64,
    pub image: VkImage,
    /// A VkFormat: R8, R8G8, R8G8B8A8 or B8G8R8A8, as UNORM or SRGB; or R, RG or RGBA with 16 or 32
    /// bits a channel, as SFLOAT. Any other is TUFF_ERROR_UNSUPPORTED.
    pub format: u64,
    /// Those of the mip level.
    pub width: u64,
    pub height: u64,
    pub mip_level: u64,
    pub array_layer: u64,
    /// The VkImageLayout that it has before Tuff's commands; UNDEFINED will do if it is written.
    pub layout: u64,
    /// The one that they leave it in; 0 for the same.
    pub final_layout: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_vulkan_image {}

/// A value of one of Vulkan's enums, or an index.
fn narrow(value: u64, what: &str) -> Result<i32> {
    value
        .try_into()
        .map_err(|_| error!(InvalidArgument, "the {what} is {value}, which is out of range"))
}

pub(super) fn format_from(format: u64) -> Result<Format> {
    Format::of(vk::Format::from_raw(narrow(format, "VkFormat")?))
}

pub(super) unsafe fn image_from(pointer: *const tuff_vulkan_image) -> Result<Image> {
    ensure!(!pointer.is_null(), InvalidArgument, "the image is a null pointer");
    // SAFETY: passed on from the caller.
    let given = unsafe { pointers::options(pointer) }?;
    let last = if given.final_layout == 0 { given.layout } else { given.final_layout };
    Ok(Image {
        image: given.image,
        picture: Picture::new(format_from(given.format)?, given.width, given.height)?,
        mip_level: narrow(given.mip_level, "mip level")? as u32,
        array_layer: narrow(given.array_layer, "array layer")? as u32,
        layouts: [narrow(given.layout, "layout")?, narrow(last, "final layout")?]
            .map(vk::ImageLayout::from_raw),
    })
}

/// An f32 array with what the image holds at this point in Tuff's queue. It does not wait. The copy
/// is queued at once, so the host may change the image in work that waits for a later
/// `tuff_vulkan_signal`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_read_image(
    context: tuff_context,
    image: *const tuff_vulkan_image,
) -> tuff_array {
    handle("tuff_vulkan_read_image", || {
        with_context(context, |session| {
            session.vulkan()?;
            session.check_not_freezing(
                "read an image",
                "do that before the call, and pass the array in",
            )?;
            // SAFETY: the header's contract for pointers.
            let image = unsafe { image_from(image) }?;
            let form = (DType::F32, Shape::new(&image.picture.dims())?);
            // SAFETY: the header's contract for handles.
            let stored = unsafe { session.vulkan()?.read_image(&image) }?;
            let stored = session.adopt_buffer(stored)?;
            let floats = texels::decode(session, stored, image.picture, &form)?;
            session.issue(floats)
        })
    })
}

/// Computes an array of floats if need be, and has the device write it to the image. It does not
/// wait. The array has the image's shape, or (height, width) for one channel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_vulkan_eval_into_image(
    array: tuff_array,
    image: *const tuff_vulkan_image,
) -> tuff_status {
    status("tuff_vulkan_eval_into_image", || {
        with_session(array, |session| {
            let node = session.vulkan().map(drop).and_then(|()| session.array(array))?;
            // SAFETY: the header's contract for pointers.
            let image = unsafe { image_from(image) }?;
            let picture = texels::picture_of(&form_of(session, node), image.picture.format)?;
            ensure!(
                picture == image.picture,
                Shape,
                "the array has {picture}, and the image {}",
                image.picture
            );
            let stored = texels::encode(session, node, picture)?;
            let stored = session.buffer_of(stored)?;
            // SAFETY: the header's contract for handles.
            unsafe { session.vulkan()?.write_image(&image, &stored) }
        })
    })
}
