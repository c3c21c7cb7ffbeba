"""The determinant and the inverse of a `Matrix`, whose entries are arrays or the host's numbers."""

import math
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from . import _abi as abi
from ._array import Array, failure_of, handles, results, scalar, wrap
from ._operands import promote

Rows: TypeAlias = list[list[Any]]


def determinant(rows: Rows) -> Any:
    entries = [entry for row in rows for entry in row]
    if any(isinstance(entry, Array) for entry in entries):
        arrays = promote(*entries)
        if not (handle := abi.tuff_det_entries(handles(arrays), len(arrays))):
            raise failure_of(arrays)
        return wrap(arrays[0].context, handle)
    if not _are_rational(entries):
        return np.linalg.det(_stacked(entries))
    value = _eliminate(rows)[0]
    return int(value) if all(isinstance(x, Integral) for x in entries) else _like(entries, value)


def inverse(rows: Rows) -> Rows:
    entries, size = [entry for row in rows for entry in row], len(rows)
    if any(isinstance(entry, Array) for entry in entries):
        a = promote(*entries, floating=True)
        b = [scalar(a[0].context, int(at % (size + 1) == 0), a[0].dtype) for at in range(len(a))]
        operands = handles(a), len(a), handles(b), len(b)
        found = results(a[0].context, len(a), lambda out: abi.tuff_solve_entries(*operands, out), a)
        return [found[at : at + size] for at in range(0, len(a), size)]
    if not _are_rational(entries):
        return [
            list(row) for row in np.moveaxis(np.linalg.inv(_stacked(entries)), (-2, -1), (0, 1))
        ]
    value, exact = _eliminate(rows)
    if not value:
        raise ZeroDivisionError("the matrix is singular")
    return [[_like(entries, entry) for entry in row] for row in exact]


def _are_rational(entries: list[Any]) -> bool:
    return all(
        math.isfinite(x) if isinstance(x, float) else isinstance(x, int | Fraction) for x in entries
    )


def _stacked(entries: list[Any]) -> Any:
    stacked, size = np.stack(np.broadcast_arrays(*entries), -1), math.isqrt(len(entries))
    return stacked.reshape(*stacked.shape[:-1], size, size)


def _like(entries: list[Any], value: Fraction) -> Fraction | float:
    kinds = set(map(type, entries))
    return value if Fraction in kinds and kinds <= {int, Fraction} else float(value)


def _eliminate(rows: Rows) -> tuple[Fraction, list[list[Fraction]]]:
    """The exact determinant and, unless that is 0, the exact inverse."""
    size, value = len(rows), Fraction(1)
    lines = [
        [Fraction(float(x) if isinstance(x, float) else x) for x in row]
        + [Fraction(i == j) for j in range(size)]
        for i, row in enumerate(rows)
    ]
    for k in range(size):
        at = next((i for i in range(k, size) if lines[i][k]), None)
        if at is None:
            return Fraction(0), []
        lines[k], lines[at] = lines[at], lines[k]
        value *= lines[k][k] if at == k else -lines[k][k]
        unit = [x / lines[k][k] for x in lines[k]]
        lines = [[x - line[k] * y for x, y in zip(line, unit, strict=True)] for line in lines]
        lines[k] = unit
    return value, [line[size:] for line in lines]
