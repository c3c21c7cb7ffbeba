"""Convolutions in one to three dimensions, and separable filters."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike
from ._errors import ArgumentError, ShapeError
from ._marshal import Ints, axes_list, choice, sized, unsigned
from ._operands import promote
from ._padding import PADDINGS, Padding

Extent: TypeAlias = Literal["valid", "same", "full"]

_EXTENTS = {
    "valid": abi.TUFF_EXTENT_VALID,
    "same": abi.TUFF_EXTENT_SAME,
    "full": abi.TUFF_EXTENT_FULL,
}


def _for_each_axis(given: Any, name: str, shape: tuple[int, ...], least: int) -> Any:
    try:
        numbers = np.broadcast_to(given, shape)
    except ValueError:
        raise ShapeError(f"{name} is {given}, and there are {shape[0]} spatial axes") from None
    if any(unsigned(number, name, 32) < least for number in numbers.flat):
        raise ArgumentError(f"{name} is {given}; it must be at least {least}")
    return numbers


def conv(
    x: ArrayLike,
    weights: ArrayLike,
    stride: Ints = 1,
    padding: Extent | Ints | Sequence[tuple[int, int]] = "valid",
    dilation: Ints = 1,
    groups: int = 1,
    *,
    boundary: Padding = "constant",
) -> Array:
    """A network's convolutional layer, with channels last. The weights are not turned round.

    `x` has the shape (..., *sizes, channels) with 1 to 3 sizes, `weights` has
    (*taps, channels // groups, filters), and the result (..., *windows, filters). `padding` is
    "valid", "same", "full", a width, a width for each axis, or a pair for each. `boundary` is one
    of `pad`'s modes.
    """
    x, weights = promote(x, weights)
    rank = min(max(weights.ndim - 2, 1), 3)
    extent, widths = (padding.lower(), 0) if isinstance(padding, str) else ("valid", padding)
    if np.ndim(widths) == 1:  # type: ignore[arg-type]
        widths = _for_each_axis(widths, "padding", (rank,), 0)[:, None]
    before, after = _for_each_axis(widths, "padding", (rank, 2), 0).T
    options = sized(
        abi.tuff_conv_options,
        extent=choice(_EXTENTS, extent, "padding"),
        boundary=choice(PADDINGS, boundary, "boundary"),
        before=tuple(before),
        after=tuple(after),
        stride=tuple(_for_each_axis(stride, "stride", (rank,), 1)),
        dilation=tuple(_for_each_axis(dilation, "dilation", (rank,), 1)),
        groups=_for_each_axis(groups, "groups", (1,), 1)[0],
    )
    return x._apply(abi.tuff_conv, weights, options)


def _signals(a: ArrayLike, v: ArrayLike) -> list[Array]:
    return [x if x.ndim else x.reshape(1) for x in promote(a, v)]


def convolve(a: ArrayLike, v: ArrayLike, mode: Extent = "full") -> Array:
    """NumPy's convolution of vectors, and `scipy.signal.convolve` for two or three axes."""
    a, v = _signals(a, v)
    return a._apply(abi.tuff_convolve, v, choice(_EXTENTS, mode, "mode"))


def correlate(a: ArrayLike, v: ArrayLike, mode: Extent = "valid") -> Array:
    """As `convolve`, where `v` is not turned round."""
    a, v = _signals(a, v)
    return a._apply(abi.tuff_correlate, v, choice(_EXTENTS, mode, "mode"))


def separable_filter(
    x: ArrayLike,
    taps: ArrayLike | Sequence[ArrayLike],
    axes: Ints | None = None,
    mode: Extent = "same",
    boundary: Padding = "symmetric",
) -> Array:
    """Correlates `x` with a vector of taps along each of `axes`, which are all by default.

    `taps` is one vector for all the axes, or a list with one for each. `boundary` is one of `pad`'s
    modes. The defaults are those of `scipy.ndimage.correlate1d`.
    """
    is_list = isinstance(taps, list | tuple) and any(np.ndim(entry) for entry in taps)
    x, *filters = promote(x, *(taps if is_list else [taps]))  # type: ignore[misc]
    numbers, count = axes_list(axes, x.ndim)
    if is_list and len(filters) != count:
        raise ShapeError(f"there are {len(filters)} filters for {count} axes; name the `axes`")
    handles = (abi.tuff_array * count)(*(filters[at * is_list]._handle for at in range(count)))
    codes = choice(_EXTENTS, mode, "mode"), choice(PADDINGS, boundary, "boundary")
    return x._apply(abi.tuff_separable_filter, handles, numbers, count, *codes)
