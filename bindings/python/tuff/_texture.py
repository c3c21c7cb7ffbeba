"""Textures."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypeGuard

from . import _abi as abi
from ._array import Array, ArrayLike, convert, failure_of, handles, results, wrap
from ._dtypes import float16, float32
from ._errors import ArgumentError, valid
from ._marshal import choice, sized
from ._operands import as_float
from ._value import Owner
from ._vectors import Vector

_Filter: TypeAlias = Literal["nearest", "linear", "cubic"]
_Wrap: TypeAlias = Literal["clamp", "repeat", "mirror"]

_FILTERS = {
    "nearest": abi.TUFF_FILTER_NEAREST,
    "linear": abi.TUFF_FILTER_LINEAR,
    "cubic": abi.TUFF_FILTER_CUBIC,
}
_WRAPS = {
    "clamp": abi.TUFF_WRAP_CLAMP,
    "repeat": abi.TUFF_WRAP_REPEAT,
    "mirror": abi.TUFF_WRAP_MIRROR,
}


def _is_struct(coordinates: Any) -> TypeGuard[Iterable[Any]]:
    """As for a mesh, a tuple of Tuff arrays counts as a `Vector`."""
    if isinstance(coordinates, tuple):
        return any(isinstance(x, Array) for x in coordinates)
    return isinstance(coordinates, Vector)


class Texture(Owner):
    """A grid of float texels, and the way to look it up. A reset keeps it.

    The shape of `texels` is (width, channels), (height, width, channels) or
    (depth, height, width, channels). The "cubic" filter is the B-spline, which smooths the texels.
    `wrap` says what lies beyond the edges, for all axes or for each of x, y and z.
    """

    def __init__(
        self,
        texels: ArrayLike,
        *,
        filter: _Filter = "linear",
        wrap: _Wrap | Sequence[_Wrap] = "clamp",
    ) -> None:
        texels = as_float(texels)
        wraps = [wrap] * 3 if isinstance(wrap, str) else wrap
        if not isinstance(wrap, str) and not len(wrap) == texels.ndim - 1 <= 3:
            raise ArgumentError(f"texels of shape {texels.shape} do not take {len(wrap)} wraps")
        options = sized(
            abi.tuff_texture_options,
            filter=choice(_FILTERS, filter, "filter"),
            wrap=tuple(choice(_WRAPS, mode, "wrap") for mode in wraps),
        )
        self._context, self._options = texels.context, (filter, wrap)
        self._handle = valid(abi.tuff_texture_create(texels._handle, options))

    def __repr__(self) -> str:
        return "<tuff.Texture {}, filter={!r}, wrap={!r}>".format(self.texels.shape, *self._options)

    def __reduce__(self) -> tuple[Any, ...]:
        filter, wrap = self._options
        return functools.partial(Texture, filter=filter, wrap=wrap), (self.texels,)

    @property
    def texels(self) -> Array:
        """The texels. They can be set to others of the same rank, with as many channels."""
        return wrap(self._context, abi.tuff_texture_texels(self._handle))

    @texels.setter
    def texels(self, texels: ArrayLike) -> None:
        # To a frozen function, asking for the old texels is a use of them.
        if not isinstance(texels, Array):
            texels = convert(self._context, texels, self.texels.dtype)
        if abi.tuff_texture_set_texels(self._handle, texels._handle):
            raise failure_of([self, texels])

    def sample(self, *coordinates: ArrayLike, level: ArrayLike | None = None) -> Any:
        """A `Vector` of the channels at the coordinates x, y and z, which may come as one `Vector`.

        A texture of two or three axes also takes one array of points, of shape (..., 2) or
        (..., 3), and then gives an array of shape (..., channels).

        x runs along the width from 0 to 1, and texel i of n has its centre at (i + 0.5) / n.
        `level` chooses a mipmap, and blends the two around it. Lookups work in bodies, and have
        derivatives for the texels, the coordinates and the level.
        """
        texels = self.texels
        dtype, channels = float32 if texels.dtype is float16 else texels.dtype, texels.shape[-1]
        given = [c for part in coordinates for c in (part if _is_struct(part) else [part])]
        point = [texels._convert(coordinate, dtype) for coordinate in given]
        mipmap = [] if level is None else [texels._convert(level, dtype)]
        function: Any
        if len(point) == 1 and texels.ndim > 2 and not _is_struct(coordinates[0]):
            function = (
                abi.tuff_texture_sample_points_level if mipmap else abi.tuff_texture_sample_points
            )
            if not (handle := function(self._handle, *(x._handle for x in point + mipmap))):
                raise failure_of([self, *point, *mipmap])
            return wrap(self._context, handle, dtype)
        function = abi.tuff_texture_sample_level if mipmap else abi.tuff_texture_sample
        arguments = self._handle, handles(point), len(point), *(x._handle for x in mipmap)

        def look_up(out: Any) -> Any:
            return function(*arguments, out, channels)

        return Vector(*results(self._context, channels, look_up, [texels, *point, *mipmap]))
