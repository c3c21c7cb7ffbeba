"""Determinants and inverses of square matrices whose entries are arrays or numbers.

Each lane has a matrix of its own, so pivots are chosen by selection and never by a branch.
"""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._array import Array
from ._elementwise import where
from ._operands import promote

Rows: TypeAlias = list[list[Any]]

# Up to this size cofactors are the quicker.
_SMALL = 4


def total(terms: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, terms)


def determinant(rows: Rows) -> Any:
    if len(rows) <= _SMALL:
        return _by_cofactors(rows)
    if not any(_is_float(entry) for row in rows for entry in row):
        return _without_division(rows)
    # Each pivot is the greatest entry left, so it is 0 only if the whole block is. Then all
    # derivatives of an order below the block's size vanish, as they do with any other divisor.
    rows, factors = _floats(rows), []
    while len(rows) > _SMALL:
        block = rows
        rows, is_row_moved = _greatest_first(rows, [_greatest(map(abs, row)) for row in rows])
        columns = [list(column) for column in zip(*rows, strict=True)]
        (first, *others), is_column_moved = _greatest_first(columns, list(map(abs, rows[0])))
        pivot = first[0]
        factors.append(_choose(is_row_moved != is_column_moved, -pivot, pivot))
        divisor = _choose(pivot == 0, 1, pivot)
        rows = [_less(other[1:], other[0] / divisor, first[1:]) for other in others]
    rest = _by_cofactors(rows)
    if not isinstance(pivot, Array):
        return functools.reduce(operator.mul, factors) * rest
    last = factors.pop() * rest - _undefined_from_order(len(block), block, pivot == 0)
    return functools.reduce(operator.mul, [*factors, last])


def _undefined_from_order(order: int, block: Rows, is_zero: Array) -> Array:
    """0. Where the block is zero, its derivatives of this order and above are NaN.

    The elimination would get those wrong, since it has divided by 1 and not by the pivot.
    """
    # The weights keep the changes of several entries from cancelling.
    entries = enumerate(entry for row in block for entry in row)
    blend = total(math.exp(-at / 32) * entry for at, entry in entries)
    # The power's derivatives are infinite from that order on, and infinity less infinity is NaN.
    steep: Array = where(is_zero, blend, 0) ** (order - 0.5)
    return 2 * steep - steep


def inverse(rows: Rows) -> Rows:
    size = len(rows)
    if size <= _SMALL:
        adjugate = [[_cofactor(rows, j, i) for j in range(size)] for i in range(size)]
        divisor = total(entry * row[0] for entry, row in zip(rows[0], adjugate, strict=True))
        return [[entry / divisor for entry in row] for row in adjugate]
    # Gauss and Jordan's elimination, which drops each column once it is done.
    rows = _floats([[*row, *(int(i == j) for j in range(size))] for i, row in enumerate(rows)])
    for at in range(size):
        (first, *below), _ = _greatest_first(rows[at:], [abs(row[0]) for row in rows[at:]])
        scaled = [entry / first[0] for entry in first[1:]]
        others = [_less(row[1:], row[0], scaled) for row in (*rows[:at], *below)]
        rows = [*others[:at], scaled, *others[at:]]
    return rows


def _cofactor(rows: Rows, i: int, j: int) -> Any:
    others = [row[:j] + row[j + 1 :] for row in rows[:i] + rows[i + 1 :]]
    minor = _by_cofactors(others) if others else 1
    return -minor if (i + j) % 2 else minor


def _by_cofactors(rows: Rows) -> Any:
    return total(entry * _cofactor(rows, 0, j) for j, entry in enumerate(rows[0]))


def _without_division(rows: Rows) -> Any:
    """Bird's algorithm, which is exact for integers. With floats it loses too many digits."""
    size, product = len(rows), rows
    for _ in range(size - 1):
        upper = [
            [-sum(product[k][k] for k in range(i + 1, size)), *product[i][i + 1 :]]
            for i in range(size)
        ]
        product = [
            [total(x * rows[k][j] for k, x in enumerate(upper[i], i)) for j in range(size)]
            for i in range(size)
        ]
    return product[0][0] if size % 2 else -product[0][0]


def _is_float(entry: Any) -> bool:
    if isinstance(entry, Array | np.ndarray | np.generic):
        return bool(entry.dtype.kind == "f")
    return not isinstance(entry, int)


def _floats(rows: Rows) -> Rows:
    """Where any entry is an array, all become arrays of one type."""
    entries = [entry for row in rows for entry in row]
    if not any(isinstance(entry, Array) for entry in entries):
        return rows
    supply = iter(promote(*entries, floating=True))
    return [[next(supply) for _ in row] for row in rows]


def _choose(mask: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(mask, Array):
        return where(mask, if_true, if_false)
    if isinstance(mask, np.ndarray):
        return np.where(mask, if_true, if_false)
    return if_true if mask else if_false


def _greatest(sizes: Iterable[Any]) -> Any:
    return functools.reduce(lambda a, b: _choose(b > a, b, a), sizes)


def _greatest_first(lines: Rows, sizes: list[Any]) -> tuple[Rows, Any]:
    """Exchanges the first line with the one of the greatest size, and says whether any moved."""
    peak, first, others = _greatest(sizes), lines[0], []
    is_moved = is_sought = sizes[0] < peak
    for line, size in zip(lines[1:], sizes[1:], strict=True):
        is_chosen = is_sought & (size == peak)
        is_sought = is_sought ^ is_chosen
        first = [_choose(is_chosen, a, b) for a, b in zip(line, first, strict=True)]
        others.append([_choose(is_chosen, a, b) for a, b in zip(lines[0], line, strict=True)])
    return [first, *others], is_moved


def _less(line: list[Any], multiple: Any, other: list[Any]) -> list[Any]:
    return [a - multiple * b for a, b in zip(line, other, strict=True)]
