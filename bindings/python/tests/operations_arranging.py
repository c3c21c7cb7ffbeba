"""Rows for the functions that move elements about."""

import numpy as np

from operations import BLOCK, ROW, SQUARE, SUMMED, both, named

MODULES = "diagonals joins padding"
WIDE = (3, 5)


def like(m, x):
    """The keywords that make a new array beside `x`."""
    return {"dtype": x.dtype} | ({} if m is np else {"context": x.context})


def paddings(mode):
    return [
        *both(f"pad {mode}", lambda m, x: m.pad(x, ((1, 2), (2, 0)), mode), WIDE),
        *both(f"pad {mode} far", lambda m, x: m.pad(x, (9, 7), mode), (3,)),
    ]


def parts(name, sections, shape=BLOCK):
    """The parts in reverse order, so that a wrong cut shows."""
    return both(name, lambda m, x: m.concatenate(getattr(m, name)(x, sections)[::-1], None), shape)


SHAPED = [
    *named("flipud fliplr matrix_transpose", BLOCK),
    *both("rot90", lambda m, x: m.rot90(m.rot90(x, 1, (2, 0)), 2) + m.rot90(x, -1, (0, 2)), BLOCK),
    *both("moveaxis of two", lambda m, x: m.moveaxis(x, (0, -1), (1, 0)), BLOCK),
    *both("broadcast_arrays", lambda m, a, b: m.stack(m.broadcast_arrays(a, b)), (3, 1), ROW),
    *both(
        "broadcast_shapes", lambda m, x: m.broadcast_to(x, m.broadcast_shapes(x.shape, (2, 1))), ROW
    ),
    *named("atleast_1d", ()),
    *named("atleast_2d atleast_3d", ROW),
    *both("vstack", lambda m, a, b: m.vstack([a, b]), WIDE, (5,)),
    *both("hstack", lambda m, a, b: m.hstack([a, b]), WIDE, (3, 2)),
    *both("dstack", lambda m, a, b: m.dstack([a, b]), WIDE, WIDE),
    *both("column_stack", lambda m, a, b: m.column_stack([a, b]), WIDE, (3,)),
    *both("block", lambda m, a, b, c: m.block([[a, b], [c]]), WIDE, (3, 2), (7,)),
    *named("append", WIDE, ROW),
    *both("insert", lambda m, x, v: m.insert(x, 1, v, 1), WIDE, (3,)),
    *both("insert at places", lambda m, x, v: m.insert(x, [3, 0], v), ROW, (2,)),
    *both("delete", lambda m, x: m.delete(x, [0, -1], 1), WIDE),
    *parts("split", [1, 2], WIDE),
    *parts("array_split", 3, (8,)),
    *parts("vsplit", 2),
    *parts("hsplit", 3),
    *parts("dsplit", [3]),
    *both("take round", lambda m, x: m.take(x, [-7, 9], 1, mode="wrap"), WIDE),
    *both("take clipped", lambda m, x: m.take(x, [-7, 99], mode="clip"), WIDE),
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
