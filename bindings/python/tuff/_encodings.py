"""Encodings of points and directions, as the inputs of a neural field."""

import ctypes
import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, overload

from numpy.typing import NDArray

from . import _abi as abi
from ._array import Array, ArrayLike, handles, results
from ._dtypes import float16, float32
from ._errors import ArgumentError, ShapeError, check
from ._marshal import choice, sized, unsigned
from ._operands import as_float, promote
from ._shapes import stack, unstack
from ._vectors import Vector

# Points in any form but a `Vector`.
_Points: TypeAlias = Array | NDArray[Any] | Sequence[Any]

_INTERPOLATIONS = {
    "linear": abi.TUFF_INTERPOLATION_LINEAR,
    "smoothstep": abi.TUFF_INTERPOLATION_SMOOTHSTEP,
}
# More than any encoding has of features for a coordinate. The library has the exact limits.
_MOST_FEATURES = 1 << 16


def _encode(
    points: ArrayLike | Vector,
    convert: Callable[..., Sequence[Array]],
    features: Callable[[int], int],
    function: Callable[..., int],
) -> Any:
    """A `Vector` gives a `Vector`. An array has its coordinates along its last axis."""
    if isinstance(points, Vector):
        point = convert(*points)
    else:
        (whole,) = convert(points)
        if not whole.shape:
            raise ShapeError("points have a last axis of coordinates; add one, or pass a Vector")
        point = unstack(whole, axis=-1)
    if not point:
        raise ShapeError("a point has no coordinates; give at least one")
    count = min(features(len(point)), _MOST_FEATURES * len(point))
    found = results(
        point[0].context, count, lambda out: function(handles(point), len(point), out, count), point
    )
    return Vector(*found) if isinstance(points, Vector) else stack(found, axis=-1)


def _floats(*coordinates: Any) -> list[Array]:
    return promote(*coordinates, floating=True)


@dataclasses.dataclass(frozen=True)
class HashGrid:
    """A multiresolution hash grid over the unit cube (Müller et al. 2022). It holds no array.

    The `levels` have from `coarsest` to `finest` cells along each axis, and `features` numbers at
    each vertex. A level with more vertices than `table_size`, a power of two, hashes them.
    """

    dimensions: int = 3
    _: dataclasses.KW_ONLY
    levels: int = 16
    features: int = 2
    table_size: int = 2**19
    coarsest: int = 16
    finest: int = 512
    interpolation: Literal["linear", "smoothstep"] = "linear"

    def __post_init__(self) -> None:
        if not all(dataclasses.astuple(self)):
            raise ArgumentError(f"each number of a hash grid must be at least 1, unlike in {self}")
        unsigned(self.shape[1], "features")

    def _options(self) -> abi.tuff_hash_grid:
        names = "dimensions", "levels", "table_size", "coarsest", "finest"
        return sized(
            abi.tuff_hash_grid,
            interpolation=choice(_INTERPOLATIONS, self.interpolation, "interpolation"),
            **{name: unsigned(getattr(self, name), name, 32) for name in names},
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the table: a row of features for each vertex, level by level."""
        rows = ctypes.c_uint64()
        check(abi.tuff_hash_grid_rows(self._options(), rows))
        return rows.value, self.features

    @overload
    def __call__(self, table: ArrayLike, points: Vector) -> Vector: ...
    @overload
    def __call__(self, table: ArrayLike, points: _Points) -> Array: ...
    def __call__(self, table: ArrayLike, points: ArrayLike | Vector) -> Any:
        """The features of each level in turn, along the axis that the coordinates had: the last.

        Coordinates are clamped to [0, 1], and are float32 for a float16 table. There are
        derivatives for the table and the points.
        """
        own = as_float(table)
        if own.shape != self.shape:
            raise ShapeError(f"this grid's table has the shape {self.shape}, not {own.shape}")
        dtype = float32 if own.dtype is float16 else own.dtype
        return _encode(
            points,
            lambda *coordinates: [own._convert(x, dtype) for x in coordinates],
            lambda _: self.levels * self.features,
            lambda *lists: abi.tuff_hash_grid_encode(self._options(), own._handle, *lists),
        )


@overload
def frequency_encoding(points: Vector, octaves: int) -> Vector: ...
@overload
def frequency_encoding(points: _Points, octaves: int) -> Array: ...
def frequency_encoding(points: ArrayLike | Vector, octaves: int) -> Any:
    """For each x along the last axis, and each k below `octaves`: sin(2^k pi x), cos(2^k pi x)."""
    octaves = unsigned(octaves, "octaves")

    def call(point: Any, count: int, *out: Any) -> int:
        return abi.tuff_frequency_encoding(point, count, octaves, *out)

    return _encode(points, _floats, lambda count: 2 * octaves * count, call)


@overload
def spherical_harmonics(directions: Vector, degree: int) -> Vector: ...
@overload
def spherical_harmonics(directions: _Points, degree: int) -> Array: ...
def spherical_harmonics(directions: ArrayLike | Vector, degree: int) -> Any:
    """The (degree + 1)^2 real, orthonormal harmonics of unit vectors, along the last axis.

    That of degree l and order m is number l * (l + 1) + m. Degree 1 is a multiple of -y, z, -x.
    """
    degree = unsigned(degree, "degree")

    def call(direction: Any, count: int, *out: Any) -> int:
        return abi.tuff_spherical_harmonics(direction, count, degree, *out)

    return _encode(directions, _floats, lambda _: (degree + 1) ** 2, call)
