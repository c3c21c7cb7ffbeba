"""NumPy's functions that Tuff has no name for, since each is a line or two of those that it has.

They take NumPy's arguments, and only `np.f(x)` reaches them.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ._array import Array, ArrayLike, convert, promote_in
from ._creation import linspace
from ._elementary import exp, log
from ._elementwise import ceil, sign, where
from ._errors import ArgumentError, ShapeError
from ._factorizations import lstsq
from ._floats import logaddexp
from ._indexed import gather, take, take_along_axis
from ._linear import norm
from ._marshal import Ints, axis_index, int_tuple, unsigned
from ._operands import as_array, as_float, as_mask, context_for, promote, promote_with_tables
from ._ordering import argsort, cumulative_prod, cumulative_sum, searchsorted, sort
from ._padding import tile
from ._programs import vmap
from ._sampled import diff
from ._sets import isin, unique
from ._shapes import broadcast_arrays, broadcast_to, concatenate, moveaxis, stack


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: Any = 0
) -> Array:
    context = context_for(condlist, choicelist, default)
    *choices, result = promote_in(context, [*choicelist, default])
    for condition, chosen in reversed(list(zip(condlist, choices, strict=True))):
        result = where(condition, chosen, result)
    return result


def piecewise(x: Array, condlist: Any, funclist: Sequence[Any]) -> Array:
    """Each function is called on the whole of `x`. The last condition that holds wins."""
    conditions = list(condlist) if isinstance(condlist, list | tuple) else [condlist]
    if len(funclist) - len(conditions) not in (0, 1):
        raise ArgumentError(f"there are {len(funclist)} pieces for {len(conditions)} conditions")
    pieces = [piece(x) if callable(piece) else piece for piece in funclist]
    *pieces, default = [*pieces, 0][: len(conditions) + 1]
    return select(conditions[::-1], pieces[::-1], x._convert(default, x.dtype)).astype(x.dtype)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    context = context_for(condition, arr)
    return convert(context, arr).ravel()[as_mask(context, condition).ravel()]


def lexsort(keys: Any, axis: int = -1) -> Array:
    """Each sort is stable, so the last key decides first."""
    first, *others = [convert(context_for(keys), key) for key in keys]
    order = argsort(first, axis)
    for key in others:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def partition(a: ArrayLike, kth: Ints, axis: int | None = -1) -> Array:
    """A sorted array is partitioned at every place."""
    return sort(a, axis)


def sliding_window_view(x: ArrayLike, window_shape: Ints, axis: Ints | None = None) -> Array:
    x = as_array(x)
    axes = range(x.ndim) if axis is None else [axis_index(a, x.ndim) for a in int_tuple(axis)]
    for width, at in zip(int_tuple(window_shape), axes, strict=True):
        if not 0 <= width <= x.shape[at]:
            raise ArgumentError(f"a window of {width} does not fit an axis of {x.shape[at]}")
        starts = x.context.arange(x.shape[at] - width + 1)[:, None]
        x = moveaxis(take(x, starts + x.context.arange(width), at), at + 1, -1)
    return x


def float_power(a: ArrayLike, b: ArrayLike) -> Array:
    a, b = promote(a, b, floating=True)
    return a**b


def divide_with_remainder(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    a, b = promote(a, b)
    return divmod(a, b)


def logaddexp2(a: ArrayLike, b: ArrayLike) -> Array:
    a, b = promote(a, b, floating=True)
    return logaddexp(a * math.log(2), b * math.log(2)) / math.log(2)


def geomspace(start: ArrayLike, stop: ArrayLike, num: int = 50, endpoint: bool = True) -> Array:
    start, stop = promote(start, stop, floating=True)
    side = sign(start)
    return side * exp(linspace(log(start * side), log(stop * side), num, endpoint))


def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    if x.ndim != 1:
        raise ShapeError(f"vander takes a vector, not shape {x.shape}")
    count = len(x) if N is None else N
    factors = broadcast_to(x[:, None], (len(x), count))
    powers = cumulative_prod(factors, axis=1, include_initial=True)[:, :count]
    return powers if increasing else powers[:, ::-1]


def polyfit(x: ArrayLike, y: ArrayLike, deg: int, rcond: Any = None, w: Any = None) -> Array:
    x, y, weights = promote_with_tables(x, y, 1 if w is None else w, floating=True)
    powers = vander(x, unsigned(deg, "deg") + 1) * weights[..., None]
    # Columns of one length keep the high powers from hiding the low ones.
    lengths = norm(powers, axis=0)
    lengths = where(lengths == 0, 1, lengths)
    return (lstsq(powers / lengths, (y.T * weights).T, rcond).solution.T / lengths).T


def polyder(p: Array, m: int = 1) -> Array:
    for _ in range(unsigned(m, "m")):
        p = p[:-1] * p.context.arange(len(p))[:0:-1].astype(p.dtype)
    return p


def unwrap(p: ArrayLike, axis: int = -1, period: float = math.tau) -> Array:
    p = as_float(p)
    turns = diff(p, axis=axis) / period
    # A jump of just half a turn is kept.
    whole = sign(turns) * ceil(abs(turns) - 0.5)
    return p - period * cumulative_sum(whole, axis=axis, include_initial=True)


def ediff1d(ary: ArrayLike) -> Array:
    return diff(as_array(ary).ravel())


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    x, bins = promote(x, bins)
    # The edges may rise or fall.
    passed = searchsorted(sort(bins), x, "left" if right else "right")
    return where((bins[:1] > bins[-1:]).any(), len(bins) - passed, passed)


def choose(a: ArrayLike, choices: Any) -> Array:
    context = context_for(a, choices)
    index, *options = broadcast_arrays(convert(context, a), *promote_in(context, list(choices)))
    return take_along_axis(stack(options), _checked(index, len(options))[None], 0)[0]


def _checked(index: Array, length: int) -> Array:
    """`index`, which is a fault unless it is from 0 and below `length`."""
    return gather(index.context.arange(length), index)


def ravel_multi_index(multi_index: Any, dims: Ints) -> Array:
    places = zip(promote(*multi_index), int_tuple(dims), strict=True)
    start = context_for(multi_index).array(0)
    return functools.reduce(lambda flat, it: flat * it[1] + _checked(*it), places, start)


def resize(a: Array, new_shape: Ints) -> Array:
    count = math.prod(int_tuple(new_shape))
    if a.size == 0:
        return a.context.zeros(new_shape, a.dtype)
    return tile(a.ravel(), -(-count // a.size))[:count].reshape(new_shape)


def apply_along_axis(function: Callable[..., Any], axis: int, x: Array, *rest: Any) -> Array:
    """`function` is called once, as under `vmap`."""
    axis = axis_index(axis, x.ndim)
    rows = moveaxis(x, axis, -1)
    batch = rows.shape[:-1]
    found = vmap(lambda row: function(row, *rest))(rows.reshape(math.prod(batch), x.shape[axis]))
    own = found.ndim - 1
    return moveaxis(found.reshape(batch + found.shape[1:]), range(-own, 0), range(axis, axis + own))


def union1d(a: ArrayLike, b: ArrayLike) -> Any:
    return unique(concatenate([a, b], None))


def _distinct_among(a: ArrayLike, b: ArrayLike, invert: bool) -> Any:
    values = unique(convert(context_for(a, b), a))
    return values[isin(values, b, invert=invert)]


EXTRAS: dict[str, Callable[..., Any]] = {
    "apply_along_axis": apply_along_axis,
    "choose": choose,
    "digitize": digitize,
    "divmod": divide_with_remainder,
    "ediff1d": ediff1d,
    "extract": extract,
    "float_power": float_power,
    "geomspace": geomspace,
    "intersect1d": lambda a, b: _distinct_among(a, b, invert=False),
    "lexsort": lexsort,
    "lib.stride_tricks.sliding_window_view": sliding_window_view,
    "logaddexp2": logaddexp2,
    "partition": partition,
    "piecewise": piecewise,
    "polyder": polyder,
    "polyfit": polyfit,
    "ravel_multi_index": ravel_multi_index,
    "resize": resize,
    "select": select,
    "setdiff1d": lambda a, b: _distinct_among(a, b, invert=True),
    "union1d": union1d,
    "unwrap": unwrap,
    "vander": vander,
}
