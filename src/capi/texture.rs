//! Textures. A texture holds its texels, so their handle may be released.

use super::call::{self, handle, status};
use super::pointers::{self, Growable};
use super::types::*;
use crate::error::{Result, bail};
use crate::library::texture::{Filter, Texture, Wrap};
use crate::runtime::with_session;

/// A grid of texels, and the way to look it up.
pub type tuff_texture = u64;

/// How a lookup weighs the texels around its point.
pub type tuff_filter = u32;
pub const TUFF_FILTER_NEAREST: tuff_filter = 1;
pub const TUFF_FILTER_LINEAR: tuff_filter = 2;
/// The cubic B-spline: it has two continuous derivatives, and smooths the texels.
pub const TUFF_FILTER_CUBIC: tuff_filter = 3;

/// What lies beyond a texture's edge.
pub type tuff_wrap = u32;
pub const TUFF_WRAP_CLAMP: tuff_wrap = 1;
pub const TUFF_WRAP_REPEAT: tuff_wrap = 2;
/// The texels in reverse, from the one at the edge.
pub const TUFF_WRAP_MIRROR: tuff_wrap = 3;

#[repr(C)]
pub struct tuff_texture_options {
    pub size: u64,
    /// 0 for `TUFF_FILTER_LINEAR`.
    pub filter: tuff_filter,
    /// For x, y and z; 0 for `TUFF_WRAP_CLAMP`.
    pub wrap: [tuff_wrap; 3],
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_texture_options {}

fn filter_from(code: tuff_filter) -> Result<Filter> {
    Ok(match code {
        TUFF_FILTER_NEAREST => Filter::Nearest,
        0 | TUFF_FILTER_LINEAR => Filter::Linear,
        TUFF_FILTER_CUBIC => Filter::Cubic,
        _ => bail!(InvalidArgument, "{code} is not a filter; use TUFF_FILTER_LINEAR or its like"),
    })
}

fn wrap_from(code: tuff_wrap) -> Result<Wrap> {
    Ok(match code {
        0 | TUFF_WRAP_CLAMP => Wrap::Clamp,
        TUFF_WRAP_REPEAT => Wrap::Repeat,
        TUFF_WRAP_MIRROR => Wrap::Mirror,
        _ => bail!(InvalidArgument, "{code} is not a wrap mode; use TUFF_WRAP_CLAMP or its like"),
    })
}

/// A texture of float `texels`, whose shape is [width, channels], [height, width, channels] or
/// [depth, height, width, channels]. It holds them, and a graph reset keeps them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_texture_create(
    texels: tuff_array,
    options: *const tuff_texture_options,
) -> tuff_texture {
    handle("tuff_texture_create", || {
        with_session(texels, |session| {
            // SAFETY: the header's contract for pointers.
            let tuff_texture_options { filter, wrap: [x, y, z], .. } =
                unsafe { pointers::options(options)? };
            let (texels, wraps) =
                (session.array(texels)?, [wrap_from(x)?, wrap_from(y)?, wrap_from(z)?]);
            let texture = Texture::new(session, texels, filter_from(filter)?, wraps)?;
            session.issue_object(texture)
        })
    })
}

/// The texels that the texture holds. If they are a variable, the result is that variable.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_texture_texels(texture: tuff_texture) -> tuff_array {
    handle("tuff_texture_texels", || {
        call::with_object(texture, |session, own: &mut Texture| session.issue_as_is(own.texels()))
    })
}

/// Gives later lookups other texels, of the same rank and as many channels. Without mipmaps, a
/// change of size compiles no new kernel.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_texture_set_texels(
    texture: tuff_texture,
    texels: tuff_array,
) -> tuff_status {
    status("tuff_texture_set_texels", || {
        with_session(texture, |session| {
            let texels = session.array(texels)?;
            session.check_may_change(texture)?;
            session.use_stand_in(texture, |session, own: &mut Texture| own.stand_in(session))?;
            session
                .with_object(texture, |session, own: &mut Texture| own.set_texels(session, texels))
        })
    })
}

unsafe fn sample(
    name: &str,
    texture: tuff_texture,
    (coordinates, count): (*const tuff_array, u64),
    level: Option<tuff_array>,
    (out, channels): (*mut tuff_array, u64),
) -> tuff_status {
    let sample = || {
        // SAFETY: passed on from the caller.
        let coordinates = unsafe { pointers::list(coordinates, count, "coordinates")? };
        call::with_object(texture, |session, own: &mut Texture| {
            let coordinates = session.arrays(&coordinates)?;
            let level = level.map(|level| session.array(level)).transpose()?;
            let values = own.sample(session, &coordinates, level, pointers::size(channels))?;
            session.issue_all(&values)
        })
    };
    // SAFETY: passed on from the caller.
    unsafe { call::handles_out(name, out, channels, sample) }
}

/// Looks up the `count` coordinates x, y and z, one for each of the texture's axes, and writes an
/// array for each of its `channels` to `out`. x runs along the width, from 0 to 1, and texel i of n
/// has its centre at (i + 0.5) / n. The coordinates broadcast and have the texels' type, or f32 for
/// f16 texels; the results have theirs. No coordinate, however large or NaN, is a fault. It works
/// inside a body, and has derivatives for the texels and the coordinates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_texture_sample(
    texture: tuff_texture,
    coordinates: *const tuff_array,
    count: u64,
    out: *mut tuff_array,
    channels: u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe { sample("tuff_texture_sample", texture, (coordinates, count), None, (out, channels)) }
}

/// As `tuff_texture_sample`, in the mipmap that `level` names. Level 0 is the texels, and each next
/// is their box-filtered half, rounded down, until one texel is left. `level` has the type of the
/// coordinates, is clamped to those that exist, and blends the two around it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_texture_sample_level(
    texture: tuff_texture,
    coordinates: *const tuff_array,
    count: u64,
    level: tuff_array,
    out: *mut tuff_array,
    channels: u64,
) -> tuff_status {
    let name = "tuff_texture_sample_level";
    // SAFETY: the header's contract for pointers.
    unsafe { sample(name, texture, (coordinates, count), Some(level), (out, channels)) }
}

fn sample_points(
    name: &str,
    texture: tuff_texture,
    points: tuff_array,
    level: Option<tuff_array>,
) -> tuff_array {
    handle(name, || {
        call::with_object(texture, |session, own: &mut Texture| {
            let points = session.array(points)?;
            let level = level.map(|level| session.array(level)).transpose()?;
            own.sample_points(session, points, level).and_then(|texels| session.issue(texels))
        })
    })
}

/// As `tuff_texture_sample`, for `points` whose last axis holds x, y and z, as many as the texture
/// has axes. The result has the channels in that place: [n, 2] gives [n, channels]. It takes whole
/// arrays, and so not the values of a loop's or a switch's lanes.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_texture_sample_points(
    texture: tuff_texture,
    points: tuff_array,
) -> tuff_array {
    sample_points("tuff_texture_sample_points", texture, points, None)
}

/// As `tuff_texture_sample_points`, in the mipmap that `level` names. `level` broadcasts against
/// the points without their last axis.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_texture_sample_points_level(
    texture: tuff_texture,
    points: tuff_array,
    level: tuff_array,
) -> tuff_array {
    sample_points("tuff_texture_sample_points_level", texture, points, Some(level))
}
