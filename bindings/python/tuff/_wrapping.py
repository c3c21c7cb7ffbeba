"""Arrays in memory that is not Tuff's."""

import numpy as np
from numpy.typing import NDArray

from . import _abi as abi
from . import _callbacks
from ._array import Array, wrap
from ._context import Context, default_context
from ._dtypes import CODES, as_dtype
from ._errors import ArgumentError, check


def wrap_host(data: NDArray[np.generic], *, context: Context | None = None) -> Array:
    """An array that reads a C-contiguous NumPy array where it is, with no copy, and keeps it alive.

    Arrays are lazy, so `data` must not change until `unwrap`. A device other than the CPU copies.
    """
    if not isinstance(data, np.ndarray) or isinstance(data, np.ma.MaskedArray):
        raise ArgumentError(f"a {type(data).__name__} cannot be wrapped; copy it with tuff.array")
    if not (data.flags.c_contiguous and data.dtype.isnative):
        raise ArgumentError(
            "only a C-contiguous array in the machine's byte order can be wrapped; "
            "copy this one with tuff.array"
        )
    context, code = context or default_context(), CODES[as_dtype(data.dtype)]
    key = _callbacks.lend(data)
    handle = abi.tuff_wrap_host(
        context.handle, code, data.ctypes.data, data.size, key, _callbacks.destroy
    )
    flat = wrap(context, handle)
    return flat if data.ndim == 1 else flat.reshape(data.shape)


def unwrap(x: Array) -> None:
    """Ends Tuff's use of the memory that `x` wraps. `x` can no longer be used.

    What was computed from it keeps its values and derivatives, through a copy if need be.
    """
    check(abi.tuff_unwrap(x.handle))


def verify(x: Array) -> None:
    """Computes an array and waits for it. Raises what reading it would, and copies nothing."""
    check(abi.tuff_verify(x.handle))
