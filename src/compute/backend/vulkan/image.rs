//! The host's images. Their texels pass through a buffer as they are stored, and recorded
//! operations turn those into numbers, so no kernel needs a descriptor or a feature for a format.

use ash::vk::{self, Format as F, ImageLayout};

use super::host::not_null;
use super::memory::Region;
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};

/// How a format stores a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A byte, for 0 to 1.
    Unorm,
    /// The same on the sRGB curve, but for alpha.
    Srgb,
    Float(DType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub raw: vk::Format,
    pub channels: usize,
    pub encoding: Encoding,
    /// Blue is stored first, and red third.
    pub is_bgra: bool,
}

impl Format {
    pub fn of(raw: vk::Format) -> Result<Self> {
        use Encoding::{Float, Srgb, Unorm};
        let (channels, encoding) = match raw {
            F::R8_UNORM => (1, Unorm),
            F::R8G8_UNORM => (2, Unorm),
            F::R8G8B8A8_UNORM | F::B8G8R8A8_UNORM => (4, Unorm),
            F::R8_SRGB => (1, Srgb),
            F::R8G8_SRGB => (2, Srgb),
            F::R8G8B8A8_SRGB | F::B8G8R8A8_SRGB => (4, Srgb),
            F::R16_SFLOAT => (1, Float(DType::F16)),
            F::R16G16_SFLOAT => (2, Float(DType::F16)),
            F::R16G16B16A16_SFLOAT => (4, Float(DType::F16)),
            F::R32_SFLOAT => (1, Float(DType::F32)),
            F::R32G32_SFLOAT => (2, Float(DType::F32)),
            F::R32G32B32A32_SFLOAT => (4, Float(DType::F32)),
            _ => bail!(
                Unsupported,
                "Tuff does not read or write VK_FORMAT_{raw:?}; blit to an R, RG or RGBA format of \
                 8-bit UNORM or SRGB, or of 16- or 32-bit SFLOAT, or to B8G8R8A8"
            ),
        };
        let is_bgra = matches!(raw, F::B8G8R8A8_UNORM | F::B8G8R8A8_SRGB);
        Ok(Self { raw, channels, encoding, is_bgra })
    }

    /// The type and the length of a buffer that has so many texels. Bytes go four to a word.
    pub fn stored_as(self, texels: usize) -> (DType, usize) {
        match self.encoding {
            Encoding::Float(dtype) => (dtype, texels * self.channels),
            _ => (DType::U32, (texels * self.channels).div_ceil(4)),
        }
    }
}

/// All of one mip level and layer of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    pub format: Format,
    pub width: u32,
    pub height: u32,
}

impl Picture {
    pub fn new(format: Format, width: u64, height: u64) -> Result<Self> {
        let fits =
            |side: u64| u32::try_from(side).ok().filter(|&side| (1..1 << 31).contains(&side));
        let (Some(width), Some(height)) = (fits(width), fits(height)) else {
            bail!(InvalidArgument, "no image is {width} wide and {height} high");
        };
        Ok(Self { format, width, height })
    }

    pub fn dims(self) -> [usize; 3] {
        [self.height as usize, self.width as usize, self.format.channels]
    }

    pub fn stored_as(self) -> (DType, usize) {
        self.format.stored_as(self.height as usize * self.width as usize)
    }
}

impl std::fmt::Display for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} by {} texels of VK_FORMAT_{:?}", self.width, self.height, self.format.raw)
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    pub image: vk::Image,
    pub picture: Picture,
    pub mip_level: u32,
    pub array_layer: u32,
    /// Before Tuff's commands, and after them.
    pub layouts: [ImageLayout; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

impl Image {
    pub fn check(&self, direction: Direction) -> Result<()> {
        not_null(self.image, "VkImage")?;
        ensure!(
            direction == Direction::Write || self.layouts[0] != ImageLayout::UNDEFINED,
            InvalidArgument,
            "an image in VK_IMAGE_LAYOUT_UNDEFINED has nothing to read; give the layout that it is in"
        );
        ensure!(
            ![ImageLayout::UNDEFINED, ImageLayout::PREINITIALIZED].contains(&self.layouts[1]),
            InvalidArgument,
            "an image cannot be left in VK_IMAGE_LAYOUT_{:?}; give its final_layout",
            self.layouts[1]
        );
        Ok(())
    }

    /// Records the copy to or from `texels`, between the two changes of layout.
    ///
    /// # Safety
    /// `commands` is recording, and the image is as described. `texels` has room for it, at a
    /// multiple of 16 bytes.
    pub unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        direction: Direction,
        texels: &Region,
    ) {
        let (aspect_mask, Picture { width, height, .. }) =
            (vk::ImageAspectFlags::COLOR, self.picture);
        let (mip_level, base_array_layer) = (self.mip_level, self.array_layer);
        let range = vk::ImageSubresourceRange {
            aspect_mask,
            base_mip_level: mip_level,
            level_count: 1,
            base_array_layer,
            layer_count: 1,
        };
        let change = |old, new| {
            let barrier = vk::ImageMemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
                .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
                .old_layout(old)
                .new_layout(new)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(self.image)
                .subresource_range(range);
            let (all, none) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
            // SAFETY: passed on from the caller.
            unsafe { device.cmd_pipeline_barrier(commands, all, all, none, &[], &[], &[barrier]) };
        };
        let during = match direction {
            _ if self.layouts[0] == ImageLayout::GENERAL => ImageLayout::GENERAL,
            Direction::Read => ImageLayout::TRANSFER_SRC_OPTIMAL,
            Direction::Write => ImageLayout::TRANSFER_DST_OPTIMAL,
        };
        let whole = [vk::BufferImageCopy::default()
            .buffer_offset(texels.offset)
            .image_subresource(vk::ImageSubresourceLayers {
                aspect_mask,
                mip_level,
                base_array_layer,
                layer_count: 1,
            })
            .image_extent(vk::Extent3D { width, height, depth: 1 })];
        let buffer = texels.block.buffer;
        change(self.layouts[0], during);
        // SAFETY: passed on from the caller.
        unsafe {
            match direction {
                Direction::Read => {
                    device.cmd_copy_image_to_buffer(commands, self.image, during, buffer, &whole)
                }
                Direction::Write => {
                    device.cmd_copy_buffer_to_image(commands, buffer, self.image, during, &whole)
                }
            }
        }
        change(during, self.layouts[1]);
    }
}
