"""Tells einops, if it is installed, about Tuff's arrays. It finds a back end by its class."""

import contextlib
from typing import Any

from ._array import Array
from ._contractions import einsum
from ._creation import arange, array
from ._shapes import broadcast_to, concatenate, expand_dims, stack

with contextlib.suppress(ImportError):
    from einops._backends import AbstractBackend

    class TuffBackend(AbstractBackend):
        framework_name = "tuff"

        def is_appropriate_type(self, tensor: Any) -> bool:
            return isinstance(tensor, Array)

        def is_float_type(self, x: Array) -> bool:
            return x.dtype.kind == "f"

        def from_numpy(self, x: Any) -> Array:
            return array(x)

        def to_numpy(self, x: Array) -> Any:
            return x.numpy()

        def arange(self, start: int, stop: int) -> Array:
            return arange(start, stop)

        def stack_on_zeroth_dimension(self, tensors: list[Array]) -> Array:
            return stack(tensors)

        def add_axes(self, x: Array, n_axes: int, pos2len: dict[int, int]) -> Array:
            x = expand_dims(x, list(pos2len))
            return broadcast_to(x, [pos2len.get(axis, n) for axis, n in enumerate(x.shape)])

        def concat(self, tensors: list[Array], axis: int) -> Array:
            return concatenate(tensors, axis)

        def einsum(self, pattern: str, *x: Array) -> Array:
            return einsum(pattern, *x)
