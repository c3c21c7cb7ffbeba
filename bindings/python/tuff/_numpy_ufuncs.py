"""The methods of NumPy's ufuncs, such as `np.add.reduce`. Each takes Tuff's function first."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from . import _abi as abi
from ._array import Array, ArrayLike
from ._dtypes import bool_
from ._elementwise import logical_and, logical_or, maximum, minimum
from ._errors import ShapeError
from ._floats import fmax, fmin, logaddexp
from ._marshal import Ints, axis_index
from ._nan_reductions import nanmax, nanmin
from ._operands import as_array, as_float, promote
from ._operators import add, multiply
from ._ordering import cummax, cummin, cumprod, cumsum
from ._reductions import all, any, logsumexp, max, min, prod, sum
from ._shapes import expand_dims, stack, unstack

Binary = Callable[[Any, Any], Array]


def _running(reduction: int, convert: Callable[[Array], Array]) -> Callable[[Array, int], Array]:
    return lambda x, axis: convert(x)._apply(abi.tuff_running, reduction, axis)


_REDUCTIONS: dict[Binary, Callable[..., Array]] = {
    add: sum,
    multiply: prod,
    minimum: min,
    maximum: max,
    fmin: nanmin,
    fmax: nanmax,
    logical_and: all,
    logical_or: any,
    logaddexp: logsumexp,
}
_RUNNING: dict[Binary, Callable[[Array, int], Array]] = {
    add: cumsum,
    multiply: cumprod,
    minimum: cummin,
    maximum: cummax,
    logical_and: _running(abi.TUFF_REDUCE_ALL, lambda x: x.astype(bool_)),
    logical_or: _running(abi.TUFF_REDUCE_ANY, lambda x: x.astype(bool_)),
    logaddexp: _running(abi.TUFF_REDUCE_LOGSUMEXP, as_float),
}


def _typed(x: ArrayLike, dtype: DTypeLike | None) -> Array:
    return as_array(x) if dtype is None else as_array(x).astype(dtype)


def reduce(
    function: Binary,
    x: ArrayLike,
    axis: Any = 0,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    x = _typed(x, dtype)
    if function in _REDUCTIONS:
        return _typed(_REDUCTIONS[function](x, axis, keepdims=keepdims), dtype)
    # Any other is recorded once for each slice.
    slices = unstack(x.ravel()) if axis is None else unstack(x, axis=axis)
    if not slices:
        raise ShapeError(f"{function.__name__} cannot reduce the empty axis of shape {x.shape}")
    result = functools.reduce(function, slices)
    kept: Ints = range(x.ndim) if axis is None else axis
    return expand_dims(result, kept) if keepdims else result


def accumulate(
    function: Binary, x: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None
) -> Array:
    x = _typed(x, dtype)
    axis = axis_index(axis, x.ndim)
    if function in _RUNNING:
        return _typed(_RUNNING[function](x, axis), dtype)
    return stack(itertools.accumulate(unstack(x, axis=axis), function), axis) if x.size else x


def outer(function: Binary, a: ArrayLike, b: ArrayLike) -> Array:
    a, b = promote(a, b)
    return function(a.reshape(a.shape + (1,) * b.ndim), b)
