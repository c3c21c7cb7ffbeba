"""Distinct elements, and membership.

The number of distinct elements depends on values. So those functions compute their operand at once,
and are errors under `vmap` and `freeze`.
"""

from typing import Any, NamedTuple

from . import _abi as abi
from ._array import Array, ArrayLike, apply, results
from ._dtypes import int64
from ._operands import as_array, promote


class UniqueAll(NamedTuple):
    """What `unique_all` gives."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """What `unique_counts` gives."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """What `unique_inverse` gives."""

    values: Array
    inverse_indices: Array


def _unique(x: ArrayLike, equal_nan: bool) -> UniqueAll:
    whole = as_array(x)

    def find(out: object) -> int:
        return abi.tuff_unique(whole._handle, equal_nan, out, 4)

    values, *others = results(whole.context, 4, find, [whole])
    return UniqueAll(values, *(other.astype(int64) for other in others))


def unique_all(x: ArrayLike) -> UniqueAll:
    """The distinct values, rising; where each first is; which each element is; and their counts.

    Each NaN is distinct. A value has the derivative of its first copy.
    """
    return _unique(x, equal_nan=False)


def unique_counts(x: ArrayLike) -> UniqueCounts:
    """The values and the counts of `unique_all`."""
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: ArrayLike) -> UniqueInverse:
    """The values and the inverse indices of `unique_all`."""
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: ArrayLike) -> Array:
    """The values of `unique_all`."""
    return unique_all(x).values


def unique(
    x: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct values, rising, or a tuple of them and the chosen parts of `unique_all`."""
    values, *others = _unique(x, bool(equal_nan))
    wanted = return_index, return_inverse, return_counts
    chosen = [part for part, is_wanted in zip(others, wanted, strict=True) if is_wanted]
    return (values, *chosen) if chosen else values


def isin(x: ArrayLike, members: ArrayLike, *, invert: bool = False) -> Array:
    """Whether each element of `x` equals one of `members`, or with `invert` none of them."""
    found = apply(abi.tuff_isin, *promote(x, members))
    return ~found if invert else found
