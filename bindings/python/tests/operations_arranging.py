"""Rows for the functions that move elements about."""

import numpy as np

from operations import BLOCK, ROW, SQUARE, SUMMED, both, named

MODULES = "diagonals padding"
WIDE = (3, 5)


def like(m, x):
    """The keywords that make a new array beside `x`."""
    return {"dtype": x.dtype} | ({} if m is np else {"context": x.context})


def paddings(mode):
    return [
        *both(f"pad {mode}", lambda m, x: m.pad(x, ((1, 2), (2, 0)), mode), WIDE),
        *both(f"pad {mode} far", lambda m, x: m.pad(x, (9, 7), mode), (3,)),
    ]


SHAPED = [
    *both("eye", lambda m, x: m.eye(*x.shape, k=-1, **like(m, x)) * x, WIDE),
    *both("identity", lambda m, x: m.identity(len(x), **like(m, x)) * x, SQUARE),
    *named("tril triu", BLOCK),
    *both("tril below", lambda m, x: m.tril(x, -1), WIDE),
    *both("triu of a vector", lambda m, x: m.triu(x, k=2), ROW),
    *both("triu outside", lambda m, x: m.triu(x, -9), WIDE),
    *both("diagonal", lambda m, x: m.diagonal(x[::-1], -1, -1, 0), BLOCK),
    *both("diagonal outside", lambda m, x: m.diagonal(x, 7), WIDE),
    *both("diag of a matrix", lambda m, x: m.diag(x, 1), WIDE),
    *both("diag of a vector", lambda m, x: m.diag(x, -2), ROW),
    *named("diagflat", (2, 2)),
    *both("trace", lambda m, x: m.trace(x, 1, 1, 2), BLOCK, **SUMMED),
    *(
        row
        for mode in ("constant", "edge", "reflect", "symmetric", "wrap")
        for row in paddings(mode)
    ),
    *both("pad with a value", lambda m, x, v: m.pad(x, 1, constant_values=v), WIDE, ()),
    *both("pad with values", lambda m, x, v: m.pad(x, (1, 2), constant_values=v), WIDE, (2, 2)),
    *both("tile", lambda m, x: m.tile(x, (2, 1, 3)), WIDE),
    *both("repeat", lambda m, x: m.repeat(x, 2, 1), BLOCK),
    *both("repeat each", lambda m, x: m.repeat(x, [2, 0, 3], 0), WIDE),
    *both("roll", lambda m, x: m.roll(x, (1, -7), (0, 2)), BLOCK),
    *both("roll flat", lambda m, x: m.roll(x, 4), WIDE),
]
