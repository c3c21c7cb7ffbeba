"""A read-only NumPy array over the memory of an array on the CPU."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _abi as abi
from ._cleanup import safe_start
from ._dtypes import DType
from ._errors import check
from ._marshal import sized


class _View:
    """NumPy keeps it as the array's base, and so the memory lasts as long as any slice of that."""

    def __init__(self, handle: int, dtype: DType, shape: tuple[int, ...]) -> None:
        self._view = sized(abi.tuff_host_view)
        check(abi.tuff_view_host(handle, self._view))
        self.__array_interface__ = {
            "version": 3,
            "typestr": dtype.str,
            "shape": shape,
            "data": (self._view.data, True),
        }

    @safe_start
    def __del__(self) -> None:
        if self._view.release:
            self._view.release(self._view.payload)


def view_host(handle: int, dtype: DType, shape: tuple[int, ...]) -> NDArray[Any]:
    return np.asarray(_View(handle, dtype, shape))
