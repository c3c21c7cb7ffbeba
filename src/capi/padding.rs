//! Padding, repeating and rotating, under the same rules.

use super::call::record;
use super::pointers::{self, size};
use super::types::*;
use crate::error::{Result, bail};
use crate::library::padding::{self, Mode};
use crate::library::{repeats, shapes};

/// How `tuff_pad` continues `a b c`.
pub type tuff_padding = u32;
/// `0 0 a b c 0 0`
pub const TUFF_PAD_ZERO: tuff_padding = 1;
/// `a a a b c c c`
pub const TUFF_PAD_EDGE: tuff_padding = 2;
/// `c b a b c b a`
pub const TUFF_PAD_REFLECT: tuff_padding = 3;
/// `b a a b c c b`
pub const TUFF_PAD_SYMMETRIC: tuff_padding = 4;
/// `b c a b c a b`
pub const TUFF_PAD_WRAP: tuff_padding = 5;

pub(super) fn padding_from(code: tuff_padding) -> Result<Mode> {
    Ok(match code {
        TUFF_PAD_ZERO => Mode::Zero,
        TUFF_PAD_EDGE => Mode::Edge,
        TUFF_PAD_REFLECT => Mode::Reflect,
        TUFF_PAD_SYMMETRIC => Mode::Symmetric,
        TUFF_PAD_WRAP => Mode::Wrap,
        _ => bail!(InvalidArgument, "{code} is not a padding; use TUFF_PAD_ZERO or its like"),
    })
}

unsafe fn widths(before: *const u64, after: *const u64, rank: u64) -> Result<Vec<[usize; 2]>> {
    // SAFETY: passed on from the caller.
    let (before, after) =
        unsafe { (pointers::list(before, rank, "before")?, pointers::list(after, rank, "after")?) };
    Ok(before.into_iter().zip(after).map(|(before, after)| [size(before), size(after)]).collect())
}

/// `x`, with `before[i]` more elements at the start of axis i and `after[i]` more at its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_pad(
    x: tuff_array,
    before: *const u64,
    after: *const u64,
    rank: u64,
    padding: tuff_padding,
) -> tuff_array {
    record("tuff_pad", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        padding::pad(g, x, &unsafe { widths(before, after, rank) }?, padding_from(padding)?)
    })
}

/// As `tuff_pad`, with the new elements from `value`, which broadcasts to the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_pad_with(
    x: tuff_array,
    value: tuff_array,
    before: *const u64,
    after: *const u64,
    rank: u64,
) -> tuff_array {
    record("tuff_pad_with", [x, value], |g, [x, value]| {
        // SAFETY: the header's contract for pointers.
        padding::pad_with(g, x, &unsafe { widths(before, after, rank) }?, value)
    })
}

/// Copies of `x` side by side: `a b a b`. The last of `counts` is for the last axis, and `x` gains
/// leading axes if it has too few.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_tile(x: tuff_array, counts: *const u64, rank: u64) -> tuff_array {
    record("tuff_tile", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        repeats::tile(g, x, unsafe { pointers::shape(counts, rank) }?.dims())
    })
}

/// Each slice along `axis`, `count` times: `a a b b`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_repeat(x: tuff_array, axis: i64, count: u64) -> tuff_array {
    record("tuff_repeat", [x], |g, [x]| repeats::repeat(g, x, axis, size(count)))
}

/// Slice i along `axis`, `counts[i]` times. The axis gets the size `total`, and it is a fault if a
/// count is negative or their sum is another.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_repeat_each(
    x: tuff_array,
    counts: tuff_array,
    axis: i64,
    total: u64,
) -> tuff_array {
    record("tuff_repeat_each", [x, counts], |g, [x, counts]| {
        repeats::repeat_each(g, x, counts, axis, size(total))
    })
}

/// Moves each slice `shift` places along `axis`. Those that leave one end come in at the other.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_roll(x: tuff_array, axis: i64, shift: i64) -> tuff_array {
    record("tuff_roll", [x], |g, [x]| repeats::roll(g, x, axis, shift))
}

/// `x` in reverse order along `axis`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_flip(x: tuff_array, axis: i64) -> tuff_array {
    record("tuff_flip", [x], |g, [x]| {
        shapes::axis_of(g, x, axis).and_then(|axis| shapes::flip(g, x, axis))
    })
}
