//! The `image` crate behind three C functions, so that the C++ examples need no system library.
//! examples/common/picture.hpp declares them. Pixels are 8-bit, row-major from the top.

use std::cell::RefCell;
use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use image::codecs::png::PngEncoder;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageReader};
use image::{ImageResult, RgbImage};

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// Null for success, or a message that lasts until the thread's next failure.
fn report(result: ImageResult<()>) -> *const c_char {
    let Err(error) = result else { return std::ptr::null() };
    MESSAGE.with_borrow_mut(|message| {
        *message = CString::new(error.to_string().trim().replace(['\0', '\n'], " ")).unwrap();
        message.as_ptr()
    })
}

fn as_path(path: &CStr) -> &Path {
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

fn read_square(path: &Path, side: u32) -> ImageResult<RgbImage> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);

    let image = image.into_rgba8();
    let edge = image.width().min(image.height());
    let (left, top) = ((image.width() - edge) / 2, (image.height() - edge) / 2);
    let square = RgbImage::from_fn(edge, edge, |x, y| {
        let [r, g, b, alpha] = image.get_pixel(left + x, top + y).0.map(u32::from);
        [r, g, b].map(|channel| (255 - ((255 - channel) * alpha + 127) / 255) as u8).into()
    });
    Ok(imageops::resize(&square, side, side, FilterType::Triangle))
}

/// Reads the middle square of a PNG or JPEG, upright and over white, at `side` by `side` pixels.
///
/// # Safety
/// `path` is a C string, and `rgb` has room for 3 * `side` * `side` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picture_read(
    path: *const c_char,
    side: u32,
    rgb: *mut u8,
) -> *const c_char {
    let bytes = 3 * side as usize * side as usize;
    // SAFETY: the caller's promise.
    let (path, rgb) = unsafe { (CStr::from_ptr(path), slice::from_raw_parts_mut(rgb, bytes)) };
    report(read_square(as_path(path), side).map(|image| rgb.copy_from_slice(&image)))
}

/// Writes a PNG.
///
/// # Safety
/// `path` is a C string, and `rgb` holds 3 * `width` * `height` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picture_write(
    path: *const c_char,
    width: u32,
    height: u32,
    rgb: *const u8,
) -> *const c_char {
    let bytes = 3 * width as usize * height as usize;
    // SAFETY: the caller's promise.
    let (path, rgb) = unsafe { (CStr::from_ptr(path), slice::from_raw_parts(rgb, bytes)) };
    let mut png = Vec::new();
    let encoded =
        PngEncoder::new(&mut png).write_image(rgb, width, height, ExtendedColorType::Rgb8);
    report(encoded.and_then(|()| Ok(std::fs::write(as_path(path), png)?)))
}

/// The 8 by 8 bitmap of an ASCII character: bit 8 * y + x is the pixel at (x, y).
#[unsafe(no_mangle)]
pub extern "C" fn picture_glyph(character: u8) -> u64 {
    u64::from_le_bytes(font8x8::legacy::BASIC_LEGACY[usize::from(character & 127)])
}
