//! Convolutions in one to three dimensions. In a body they are TUFF_ERROR_STATE.

use super::call::record;
use super::padding::{padding_from, tuff_padding};
use super::pointers::{self, Growable, size};
use super::types::*;
use crate::error::{Result, bail};
use crate::library::convolution::{self, Extent, Layer};
use crate::library::padding::Mode;

/// At which places a filter is applied.
pub type tuff_extent = u32;
/// Where it lies wholly inside the input.
pub const TUFF_EXTENT_VALID: tuff_extent = 1;
/// Centred on each element.
pub const TUFF_EXTENT_SAME: tuff_extent = 2;
/// Wherever it overlaps the input.
pub const TUFF_EXTENT_FULL: tuff_extent = 3;

/// The lists have an entry for each spatial axis, from the first.
#[repr(C)]
pub struct tuff_conv_options {
    pub size: u64,
    /// 0 for `TUFF_EXTENT_VALID`. With `TUFF_EXTENT_SAME` an axis of n gives ceil(n / stride) results,
    /// and an odd element of padding goes at its end.
    pub extent: tuff_extent,
    /// What lies beyond the input; 0 for `TUFF_PAD_ZERO`.
    pub boundary: tuff_padding,
    /// Padding at the start and at the end, beyond what `extent` asks for.
    pub before: [u32; 3],
    pub after: [u32; 3],
    /// The distance between two windows; 0 for 1.
    pub stride: [u32; 3],
    /// The distance between two taps; 0 for 1.
    pub dilation: [u32; 3],
    /// The channels and the filters are cut into so many groups, which do not mix; 0 for 1.
    pub groups: u64,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_conv_options {}

fn extent_from(code: tuff_extent) -> Result<Extent> {
    Ok(match code {
        TUFF_EXTENT_VALID => Extent::Valid,
        TUFF_EXTENT_SAME => Extent::Same,
        TUFF_EXTENT_FULL => Extent::Full,
        _ => bail!(InvalidArgument, "{code} is not an extent; use TUFF_EXTENT_SAME or its like"),
    })
}

/// A network's convolutional layer, whose weights are not turned round. `x` has the shape
/// [batch..., sizes..., channels] with 1 to 3 sizes, `weights` has [taps..., channels / groups,
/// filters], and the result [batch..., windows..., filters].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_conv(
    x: tuff_array,
    weights: tuff_array,
    options: *const tuff_conv_options,
) -> tuff_array {
    record("tuff_conv", [x, weights], |g, [x, weights]| {
        // SAFETY: the header's contract for pointers.
        let options = unsafe { pointers::options(options)? };
        let layer = Layer {
            extent: extent_from(options.extent.max(TUFF_EXTENT_VALID))?,
            boundary: if options.boundary == 0 {
                Mode::Zero
            } else {
                padding_from(options.boundary)?
            },
            widths: [0, 1, 2]
                .map(|axis| [options.before[axis], options.after[axis]].map(|it| it as usize)),
            strides: options.stride.map(|stride| stride.max(1)),
            dilations: options.dilation.map(|dilation| dilation.max(1)),
            groups: size(options.groups).max(1),
        };
        convolution::conv(g, x, weights, &layer)
    })
}

/// The convolution of two arrays with the same 1 to 3 axes, and zeros beyond them. `TUFF_EXTENT_SAME`
/// gives the length of the longer vector, as in NumPy, and otherwise the shape of `a`, as in SciPy.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_convolve(a: tuff_array, v: tuff_array, extent: tuff_extent) -> tuff_array {
    record("tuff_convolve", [a, v], |g, [a, v]| {
        convolution::convolve(g, a, v, extent_from(extent)?)
    })
}

/// As `tuff_convolve`, where `v` is not turned round.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_correlate(a: tuff_array, v: tuff_array, extent: tuff_extent) -> tuff_array {
    record("tuff_correlate", [a, v], |g, [a, v]| {
        convolution::correlate(g, a, v, extent_from(extent)?)
    })
}

/// Correlates `x` with the vector `filters[i]` along `axes[i]`, for each i. The centre of n taps is
/// tap n / 2, and `boundary` says what lies beyond `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_separable_filter(
    x: tuff_array,
    filters: *const tuff_array,
    axes: *const i64,
    count: u64,
    extent: tuff_extent,
    boundary: tuff_padding,
) -> tuff_array {
    record("tuff_separable_filter", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        let (filters, axes) = unsafe {
            (pointers::list(filters, count, "filters")?, pointers::list(axes, count, "axes")?)
        };
        let filters: Vec<_> = g.arrays(&filters)?.into_iter().zip(axes).collect();
        convolution::separable_filter(g, x, &filters, extent_from(extent)?, padding_from(boundary)?)
    })
}
