//! The texels of a Vulkan image as they are stored, to and from the floats that they stand for.
//!
//! An image is an array of shape (height, width, channels), in the order red, green, blue, alpha.

use super::arithmetic::is_nan;
use super::shapes::{concatenate, stack, unstack};
use crate::backend::vulkan::{Encoding, Format, Picture};
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Binary::{Add, And, Div, Le, Max, Min, Mul, Shl, Shr, Sub};
use crate::op::{Elementary2, Unary};
use crate::program::Form;

/// The picture that an array of this form is. One channel needs no axis.
pub fn picture_of((dtype, shape): &Form, format: Format) -> Result<Picture> {
    let Format { raw, channels, .. } = format;
    ensure!(dtype.is_float(), Type, "an image is an array of floats, and this is {dtype}; cast it");
    match *shape.dims() {
        [height, width] if channels == 1 => Picture::new(format, width as u64, height as u64),
        [height, width, last] if last == channels => {
            Picture::new(format, width as u64, height as u64)
        }
        _ => bail!(
            Shape,
            "an image of VK_FORMAT_{raw:?} has the shape (height, width, {channels}), and this has {shape}"
        ),
    }
}

/// Whether the byte at that place in a word is on the sRGB curve.
fn is_curved(format: Format, byte: usize) -> bool {
    format.encoding == Encoding::Srgb && (format.channels, byte) != (4, 3)
}

fn power(g: &mut Graph, x: NodeId, exponent: f64) -> Result<NodeId> {
    let exponent = g.number(x, exponent)?;
    g.elementary2(Elementary2::Pow, x, exponent)
}

fn from_srgb(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let (is_dark, straight) = (g.with_number(Le, x, 0.04045)?, g.with_number(Div, x, 12.92)?);
    // Written from the bright end, so that white is exactly 1.
    let base = g.with_number(Sub, x, 1.0).and_then(|x| g.with_number(Div, x, 1.055))?;
    let curved = g.with_number(Add, base, 1.0).and_then(|base| power(g, base, 2.4))?;
    g.select(is_dark, straight, curved)
}

fn to_srgb(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let (is_dark, straight) = (g.with_number(Le, x, 0.003_130_8)?, g.with_number(Mul, x, 12.92)?);
    let scaled = power(g, x, 1.0 / 2.4).and_then(|root| g.with_number(Mul, root, 1.055))?;
    let curved = g.with_number(Sub, scaled, 0.055)?;
    g.select(is_dark, straight, curved)
}

/// The floats of a picture, in the given form. `stored` is as [`Picture::stored_as`] says.
pub fn decode(
    g: &mut Graph,
    stored: NodeId,
    picture: Picture,
    (dtype, shape): &Form,
) -> Result<NodeId> {
    let (format, mut flat) = (picture.format, stored);
    if !matches!(format.encoding, Encoding::Float(_)) {
        let mut channels = Vec::new();
        for byte in 0..4 {
            let bits = g.with_number(Shr, stored, 8.0 * byte as f64)?;
            let level = g.with_number(And, bits, 255.0).and_then(|it| g.cast(it, DType::F32))?;
            let x = g.with_number(Div, level, 255.0)?;
            channels.push(if is_curved(format, byte) { from_srgb(g, x)? } else { x });
        }
        if format.is_bgra {
            channels.swap(0, 2);
        }
        let words = stack(g, &channels, 1).and_then(|words| g.flatten(words))?;
        flat = g.slice(words, 0, 0, shape.len(), 1)?;
    }
    g.reshape(flat, shape).and_then(|x| g.cast(x, *dtype))
}

/// The reverse of [`decode`]. A byte is the nearest level, and 0 for NaN.
pub fn encode(g: &mut Graph, x: NodeId, picture: Picture) -> Result<NodeId> {
    let (format, (dtype, len)) = (picture.format, picture.stored_as());
    let flat = g.detach(x).and_then(|x| g.flatten(x))?;
    if dtype.is_float() {
        return g.cast(flat, dtype);
    }
    let mut flat = g.cast(flat, DType::F32)?;
    let spare = 4 * len - g[flat].shape.len();
    if spare > 0 {
        let zeros = g.literal(0_f32.into(), Shape::new(&[spare])?)?;
        flat = concatenate(g, &[flat, zeros], 0)?;
    }
    let words = g.reshape(flat, &Shape::new(&[len, 4])?)?;
    let mut channels = unstack(g, words, 1)?;
    if format.is_bgra {
        channels.swap(0, 2);
    }
    let mut word = g.scalar(0_u32)?;
    for (byte, x) in channels.into_iter().enumerate() {
        let (is_nan, zero) = (is_nan(g, x)?, g.number(x, 0.0)?);
        let x = g.select(is_nan, zero, x).and_then(|x| g.with_number(Max, x, 0.0))?;
        let x = g.with_number(Min, x, 1.0)?;
        let x = if is_curved(format, byte) { to_srgb(g, x)? } else { x };
        let level = g.with_number(Mul, x, 255.0).and_then(|x| g.unary(Unary::Rint, x))?;
        let bits =
            g.cast(level, DType::U32).and_then(|it| g.with_number(Shl, it, 8.0 * byte as f64))?;
        word = g.or(word, bits)?;
    }
    Ok(word)
}
