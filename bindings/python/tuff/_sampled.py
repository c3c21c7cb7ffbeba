"""Functions that are known by samples or by coefficients."""

from typing import Any

from . import _abi as abi
from ._array import Array, ArrayLike, apply, convert
from ._elementwise import where
from ._errors import ArgumentError, ShapeError
from ._indexed import take
from ._marshal import axis_index, unsigned
from ._operands import context_for, promote, promote_with_tables
from ._ordering import argsort
from ._shapes import broadcast_to, concatenate


def diff(
    x: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Each slice along `axis` less the one before, n times over. Of bools, whether they differ.

    `prepend` and `append` are joined to `x` first.
    """
    x = convert(context_for(x, prepend, append), x)
    axis, n = axis_index(axis, x.ndim), unsigned(n, "n", bits=32)
    if n and (prepend is not None or append is not None):
        layer = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = promote(*(part for part in (prepend, x, append) if part is not None))
        x = concatenate([part if part.ndim else broadcast_to(part, layer) for part in parts], axis)
    return x._apply(abi.tuff_diff, axis, n)


def finite_difference(
    y: ArrayLike, x: ArrayLike = 1.0, axis: int = -1, edge_order: int = 1
) -> Array:
    """The slope along `axis` at each sample, as `np.gradient` gives it.

    `x` is the samples' spacing, or their coordinates. The slopes at the two ends have an error of
    the order `edge_order`, and the others of the second.
    """
    y, x = promote_with_tables(y, x, floating=True)
    order = unsigned(edge_order, "edge_order", bits=32)
    return y._apply(abi.tuff_finite_difference, x, axis_index(axis, y.ndim), order)


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The integral along `axis` by the trapezoid rule, of samples at `x`, or else `dx` apart."""
    y, places = promote_with_tables(y, dx if x is None else x, floating=True)
    if (x is None) != (places.ndim == 0):
        raise ShapeError("dx is one number, and x has a coordinate for each sample")
    return y._apply(abi.tuff_trapezoid, places, axis_index(axis, y.ndim))


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: Any = None,
) -> Array:
    """The broken line through the values `fp` at the rising points `xp`, at each `x`.

    Beyond the ends it is `left` and `right`, by default the values there, unless it has a `period`.
    """
    x, xp, fp = promote_with_tables(x, xp, fp, floating=True)
    if period is not None:
        if not isinstance(period, Array) and period == 0:
            raise ArgumentError("the period is 0")
        period, left, right = abs(period), None, None
        x, order = x % period, argsort(xp % period)
        xp, fp = take(xp % period, order), take(fp, order)
        xp = concatenate([xp[-1:] - period, xp, xp[:1] + period])
        fp = concatenate([fp[-1:], fp, fp[:1]])
    y = apply(abi.tuff_interp, x, xp, fp)
    y = y if left is None else where(x < xp[0], left, y)
    return y if right is None else where(x > xp[-1], right, y)


def polyval(coefficients: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial at each `x`. Its coefficients start with the highest power's."""
    return apply(abi.tuff_polyval, *promote_with_tables(coefficients, x))
