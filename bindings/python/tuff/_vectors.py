"""Small vectors and matrices, as structs of arrays: they work in bodies and as state."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from . import _abi as abi
from ._array import Array, ArrayLike, apply, scalar
from ._composite import is_short_integer
from ._dtypes import DType, bool_, float16, float32, float64, int32, int64, uint64
from ._elementary import cos, sin, sqrt
from ._errors import DTypeError, ShapeError
from ._matrices import Rows, determinant, inverse
from ._operands import as_array, promote
from ._small_arrays import SmallArray

# For each float type: the integers of its size, the bits below its exponent, and the exponent of 1.
_LAYOUTS = {float32: (int32, 23, 127), float64: (int64, 52, 1023)}
# A scale stays this many powers of two inside its type's range, to leave room for derivatives.
_MARGIN = 7


def total(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)


def _as_term(x: Any) -> Any:
    if isinstance(x, Array) and (x.dtype is bool_ or is_short_integer(x.dtype)):
        return x.astype(uint64 if x.dtype.kind == "u" else int64)
    return x


def scale_for(size: Array) -> Array:
    """The power of two that brings `size` near 1. It has no derivative."""
    integers, shift, bias = _LAYOUTS[size.dtype]
    mask, least, most, two = (
        scalar(size.context, exponent << shift, integers)
        for exponent in (2 * bias + 1, _MARGIN, 2 * bias - _MARGIN, 2 * bias)
    )
    power = apply(abi.tuff_clip, apply(abi.tuff_and, size.view(integers), mask), least, most)
    return apply(abi.tuff_sub, two, power).view(size.dtype)


def _component(index: int) -> Any:
    return property(lambda vector: vector[index], doc=f"Component {index}.")


@dataclasses.dataclass(frozen=True, init=False, eq=False)
class Vector(SmallArray):
    """A few components, each an array or a number: `Vector(x, y, 1)`.

    Operators and elementwise functions act on each component, and give a `Vector`. A list, or an
    array of the vector's own `shape`, has an element for each component; any other operand applies
    to them all, and an array that could mean either is an error. Every other function takes it as
    `to_array()`, with the components last.
    """

    components: tuple[Any, ...]

    def __init__(self, *components: Array | float) -> None:
        if not components or any(map(isinstance, components, _NOT_COMPONENTS)):
            raise DTypeError("a Vector takes its components one by one; write Vector(*values)")
        object.__setattr__(self, "components", components)

    @staticmethod
    def from_array(x: ArrayLike) -> Vector:
        """The vector whose components lie along the last axis of `x`."""
        array = as_array(x)
        if not array.ndim:
            raise ShapeError("an array of rank 0 has no axis to take components from")
        return Vector(*(array[..., at] for at in range(array.shape[-1])))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `to_array()`: that of the components, and then their number."""
        return self._entry_shape + self._axes

    @property
    def _axes(self) -> tuple[int, ...]:
        return (len(self.components),)

    @property
    def _entries(self) -> Sequence[Any]:
        return self.components

    def _with_entries(self, entries: Sequence[Any]) -> Vector:
        return Vector(*entries)

    x, y, z, w = _component(0), _component(1), _component(2), _component(3)

    def __len__(self) -> int:
        return len(self.components)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.components)

    def __getitem__(self, index: Any) -> Any:
        """An integer or a slice picks components. Any other key indexes `to_array()`."""
        if isinstance(index, slice):
            return Vector(*self.components[index])
        if isinstance(index, int) or (hasattr(index, "__index__") and not np.ndim(index)):
            return self.components[index]
        return self.to_array()[index]

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return other.T @ self
        return (
            self.dot(other) if isinstance(other, Vector) else operator.matmul(*promote(self, other))
        )

    def sum(self, *arguments: Any, **options: Any) -> Any:
        """The sum of the components. With an axis, even None, it is the sum of `to_array()`.

        Bools and integers of 8 or 16 bits are summed in 64.
        """
        if arguments or options:
            return self.to_array().sum(*arguments, **options)
        return total(map(_as_term, self))

    def dot(self, other: Vector) -> Any:
        """The dot product."""
        return total(self * other)

    def cross(self, other: Vector) -> Vector:
        """The cross product of two vectors of three components."""
        if (len(self), len(other)) != (3, 3):
            raise ShapeError(
                f"a cross product takes 3 components, not {len(self)} and {len(other)}"
            )
        (a, b, c), (x, y, z) = self, other
        return Vector(b * z - c * y, c * x - a * z, a * y - b * x)

    def norm(self) -> Any:
        """The Euclidean length. It neither overflows nor underflows on the way."""
        if not any(isinstance(c, Array) for c in self):
            return self._host_norm()
        _, length, scale, dtype = self._scaled()
        return (length / scale).astype(dtype)

    def normalize(self) -> Vector:
        """The vector in this direction whose length is 1."""
        if not any(isinstance(c, Array) for c in self):
            return self.map(operator.truediv, self._host_norm())
        scaled, length, _, dtype = self._scaled()
        factor = 1 / length
        return Vector(*((c * factor).astype(dtype) for c in scaled))

    def _scaled(self) -> tuple[list[Array], Array, Array, DType]:
        """The components, scaled exactly; their length then; the scale; and the result's type."""
        parts = promote(*self, floating=True)
        dtype = parts[0].dtype
        parts = [part.astype(float32) for part in parts] if dtype is float16 else parts
        scale = scale_for(total(map(abs, parts)))
        scaled = [part * scale for part in parts]
        # A power's derivative is half the work of a product's.
        return scaled, sqrt(total(apply(abi.tuff_powi, c, 2) for c in scaled)), scale, dtype

    def _host_norm(self) -> Any:
        if not all(isinstance(c, int | float) for c in self):
            return functools.reduce(np.hypot, self, 0.0)
        square, limit = self.dot(self), 1e280
        # Use arithmetic where possible: it keeps a frozen function's numbers as inputs.
        return square**0.5 if 1 / limit < square < limit else math.hypot(*self)


_NOT_COMPONENTS = itertools.repeat((list, tuple, Vector))


@dataclasses.dataclass(frozen=True, init=False, eq=False)
class Matrix(SmallArray):
    """A few rows of arrays or numbers: `Matrix([a, b], [c, 1])`.

    `@` multiplies it by a `Vector` or a `Matrix`. A transform has one more row and column than
    the points that it acts on, and the one on the right of `@` acts first. Other operators and
    functions treat it as they do a `Vector`, with its rows and columns as the last two axes.
    """

    rows: tuple[Vector, ...]

    def __init__(self, *rows: Iterable[Array | float]) -> None:
        vectors = tuple(Vector(*row) for row in rows)
        if len(set(map(len, vectors))) != 1:
            raise ShapeError(f"a matrix has rows of one length, not {list(map(len, vectors))}")
        object.__setattr__(self, "rows", vectors)

    @staticmethod
    def identity(size: int) -> Matrix:
        """The matrix that changes nothing."""
        return Matrix.scaling([1] * (size - 1))

    @staticmethod
    def scaling(factors: Iterable[Array | float]) -> Matrix:
        """The transform that multiplies each coordinate by its factor."""
        diagonal = [*factors, 1]
        size = range(len(diagonal))
        return Matrix(*([diagonal[i] if i == j else 0 for j in size] for i in size))

    @staticmethod
    def translation(offset: Iterable[Array | float]) -> Matrix:
        """The transform that adds `offset` to each point."""
        last = [*offset, 1]
        rows = Matrix.identity(len(last)).rows
        return Matrix(*([*row.components[:-1], end] for row, end in zip(rows, last, strict=True)))

    @staticmethod
    def rotation(axis: Iterable[Array | float], angle: Array | float) -> Matrix:
        """The right-handed rotation of space about `axis`, by an angle in radians."""
        unit = Vector(*axis).normalize()
        is_array = isinstance(angle, Array)
        s, c = (sin(angle), cos(angle)) if is_array else (math.sin(angle), math.cos(angle))
        basis = Matrix.identity(3).rows
        images = (e * c + unit.cross(e) * s + unit * (unit.dot(e) * (1 - c)) for e in basis)
        return Matrix(*([*image, 0] for image in images), [0, 0, 0, 1]).T

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.rows), len(self.rows[0])

    @property
    def T(self) -> Matrix:
        """The transpose."""
        return Matrix(*zip(*self.rows, strict=True))

    @staticmethod
    def from_array(x: ArrayLike) -> Matrix:
        """The matrix whose rows and columns lie along the last two axes of `x`."""
        array = as_array(x)
        if array.ndim < 2:
            raise ShapeError(f"an array of shape {array.shape} has no rows and columns")
        return Matrix(*(Vector.from_array(array[..., at, :]) for at in range(array.shape[-2])))

    @property
    def _axes(self) -> tuple[int, ...]:
        return self.shape

    @property
    def _entries(self) -> Sequence[Any]:
        return [entry for row in self.rows for entry in row]

    def _with_entries(self, entries: Sequence[Any]) -> Matrix:
        width = self.shape[1]
        return Matrix(*(entries[at : at + width] for at in range(0, len(entries), width)))

    def __getitem__(self, at: Any) -> Any:
        """An integer picks a row, and two an entry. Any other key indexes `to_array()`."""
        if isinstance(at, int | np.integer):
            return self.rows[at]
        is_pair = isinstance(at, tuple) and len(at) == 2
        if is_pair and isinstance(at[0], int | np.integer) and at[1] is not Ellipsis:
            return self.rows[at[0]][at[1]]
        return self.to_array()[at]

    @overload
    def __matmul__(self, other: Vector) -> Vector: ...  # type: ignore[overload-overlap]
    @overload
    def __matmul__(self, other: Matrix) -> Matrix: ...  # type: ignore[overload-overlap]
    @overload
    def __matmul__(self, other: ArrayLike) -> Array: ...
    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return Matrix(*(self @ column for column in other.T.rows)).T
        if isinstance(other, Vector):
            return Vector(*(row.dot(other) for row in self.rows))
        return operator.matmul(*promote(self, other))

    def _square(self) -> Rows:
        if self.shape[0] != self.shape[1]:
            raise ShapeError(f"a matrix of shape {self.shape} is not square")
        return [list(row) for row in self.rows]

    def determinant(self) -> Any:
        """The determinant. It has derivatives at a singular matrix too."""
        return determinant(self._square())

    def inverse(self) -> Matrix:
        """The inverse. It is NaN in a lane whose matrix is singular."""
        return Matrix(*inverse(self._square()))

    def transform_point(self, point: Vector) -> Vector:
        """The transform's image of a point, after the perspective division."""
        *image, weight = self @ Vector(*point, 1)
        return Vector(*image).map(operator.truediv, weight)

    def transform_direction(self, direction: Vector) -> Vector:
        """The transform's image of a direction, which no translation moves."""
        return Vector(*(self @ Vector(*direction, 0)).components[:-1])

    def transform_normal(self, normal: Vector) -> Vector:
        """A normal to the transform's image of a surface. It is not normalised."""
        return self.inverse().T.transform_direction(normal)
