"""The table of operations, each beside its reference from NumPy or SciPy.

Each file named operations_*.py adds rows, as a list ELEMENTWISE, a list SHAPED or both. It may
name in MODULES the package's files whose every public function must have a row. test_operations.py
runs them all.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

import tuff


class Operation(NamedTuple):
    name: str
    function: Callable
    reference: Callable
    # A range of floats for each operand, or a shape for each.
    operands: tuple
    # NumPy's letters for the kinds of type that have it.
    kinds: str = "biuf"
    # The error allowed in floats. With 0 it must be exact.
    ulps: int = 0
    # Below this size, the error allowed is absolute.
    floor: float = 0
    # The shape of its result depends on values, so `vmap` and `freeze` refuse it.
    is_dynamic: bool = False
    # It also runs with its operands' lengths made 1, and 0, where the reference allows those.
    has_edges: bool = True
    # The reference is made of NumPy's functions, which record Tuff's when they get its arrays.
    is_dispatched: bool = False


def named(names, *operands, source=np, **options):
    options = {"is_dispatched": source is np} | options
    return [
        Operation(name, getattr(tuff, name), getattr(source, name), operands, **options)
        for name in names.split()
    ]


def cross_rounded_once(a, b):
    """NumPy rounds each product of f16, and Tuff only the result."""
    wide = np.float32 if a.dtype == np.float16 else a.dtype
    return np.cross(a.astype(wide), b.astype(wide)).astype(a.dtype)


def own(name, reference, *operands, **options):
    return [Operation(name, getattr(tuff, name), reference, operands, **options)]


def both(name, expression, *operands, **options):
    """`expression` takes the module, and then the operands."""
    functions = (lambda *xs, m=module: expression(m, *xs) for module in (tuff, np))
    return [Operation(name, *functions, operands, **{"is_dispatched": True} | options)]


def exactly(function):
    """An integer function, computed with Python's integers from the operands and their width."""

    def reference(*xs):
        rows = zip(*(x.tolist() for x in xs), strict=True)
        return np.array([function(8 * xs[0].itemsize, *row) for row in rows], xs[0].dtype)

    return reference


def lgamma(x):
    """SciPy's differs from C's at minus infinity."""
    return np.where(np.isinf(x), np.inf, special.gammaln(x))


def smoothstep(start, end, x):
    t = np.where(x == end, 1, np.clip((x - start) / (end - start), 0, 1))
    return 3 * t**2 - 2 * t**3


ANY, POSITIVE, UNIT, ABOVE_ONE = (-3, 3), (0.3, 4), (-0.9, 0.9), (1.2, 5)
REAL = {"kinds": "iuf", "ulps": 4}
FLOAT = {"kinds": "f", "ulps": 4}

ELEMENTWISE = [
    *named("add multiply minimum maximum", ANY, ANY),
    *named("equal not_equal less less_equal greater greater_equal", ANY, ANY),
    *named("logical_and logical_or logical_xor", ANY, ANY),
    *named("subtract floor_divide remainder fmod", ANY, (1, 2), kinds="iuf"),
    *named("floor_divide remainder fmod", ANY, (-2, -1), kinds="f"),
    *named("divide", ANY, POSITIVE, ulps=3),
    *named("negative positive square sign", ANY, kinds="iuf"),
    *named("absolute floor ceil trunc logical_not isnan isinf isfinite", ANY),
    *named("round rint", ANY, kinds="iuf"),
    *own("round_away", lambda x: np.trunc(x + np.copysign(x.dtype.type(0.5), x)), ANY, kinds="f"),
    *named("copysign", ANY, ANY, kinds="iuf"),
    *named("where clip", ANY, ANY, ANY, kinds="iuf"),
    *both("clip below", lambda m, x: m.clip(x, 1, None), ANY, kinds="iuf"),
    *named("bitwise_and bitwise_or bitwise_xor", ANY, ANY, kinds="biu"),
    *named("invert", ANY, kinds="biu"),
    *named("left_shift right_shift", ANY, ANY, kinds="iu"),
    *own("popcount", exactly(lambda w, x: (x % 2**w).bit_count()), ANY, kinds="iu"),
    *own("leading_zeros", exactly(lambda w, x: w - (x % 2**w).bit_length()), ANY, kinds="iu"),
    *own("multiply_high", exactly(lambda w, a, b: a * b >> w), ANY, ANY, kinds="iu"),
    *both("power", lambda m, x, n: m.power(x, m.maximum(n, 0)), ANY, ANY, kinds="i"),
    *named("power", ANY, ANY, kinds="u"),
    *named("power", POSITIVE, ANY, **FLOAT),
    *both("x ** 3", lambda m, x: x**3, ANY, **REAL),
    *both("x ** 7", lambda m, x: x**7, ANY, **REAL),
    *both("x ** 0.5", lambda m, x: x**0.5, POSITIVE, **FLOAT),
    *both("x ** -1", lambda m, x: x**-1, POSITIVE, **FLOAT),
    *both("2 ** x", lambda m, x: 2**x, ANY, **FLOAT),
    *named("exp exp2 expm1 sin cos arctan sinh cosh tanh arcsinh", ANY, **FLOAT),
    *named("log log2 log10 log1p sqrt cbrt", POSITIVE, **REAL),
    *named("reciprocal", POSITIVE, **FLOAT),
    *named("tan arcsin arccos arctanh", UNIT, **FLOAT),
    *named("arccosh", ABOVE_ONE, **FLOAT),
    *named("arctan2 hypot", ANY, POSITIVE, **FLOAT),
    *named("erf", ANY, source=special, **FLOAT),
    *named("erfinv", UNIT, source=special, **FLOAT),
    *own("lgamma", lgamma, (3, 9), floor=1, **FLOAT),
    *own("rsqrt", lambda x: 1 / np.sqrt(x), POSITIVE, **FLOAT),
    *own("sigmoid", special.expit, ANY, **FLOAT),
    *own("softplus", lambda x: np.logaddexp(0, x), ANY, **FLOAT),
    *own("fma", lambda a, b, c: a * b + c, POSITIVE, POSITIVE, POSITIVE, **FLOAT),
    *own("smoothstep", smoothstep, (-1, 0), (1, 2), (-2, 3), kinds="f", ulps=8, floor=1),
    *own("lerp", lambda a, b, t: (1 - t) * a + t * b, POSITIVE, POSITIVE, (0, 1), **FLOAT),
    *both("bit cast", lambda m, x: x.view(f"u{x.dtype.itemsize}"), ANY, kinds="iu"),
    *both("to float64", lambda m, x: x.astype("f8"), ANY),
    *both("to bool", lambda m, x: x.astype("?"), ANY),
]

MODULES = "elementary elementwise indexed linear operators ordering reductions shapes"

BLOCK, ROW, SQUARE = (2, 3, 4), (4,), (4, 4)
INDEX, UNIQUE, MASK = np.array([3, 0, 3, 1]), np.array([2, 0, 3, 1]), np.array([1, 0, 1, 1], bool)
SUMMED = {"kinds": "iuf", "ulps": 8}


def reductions(names, axes=(None, 1, (0, -1)), source=np, **options):
    return [
        Operation(
            f"{name} over {axis}",
            *(partial(getattr(m, name), axis=axis, keepdims=axis == 1) for m in (tuff, source)),
            (BLOCK,),
            is_dispatched=source is np,
            **options,
        )
        for name in names.split()
        for axis in axes
    ]


def scatter(name, write, index, mask=None, **options):
    active = slice(None) if mask is None else mask

    def reference(target, value):
        target = target.copy()
        write(target, index[active], value[active])
        return target

    def function(target, value):
        return getattr(tuff, name)(target, index, value, *([] if mask is None else [mask]))

    shape = SQUARE if "slices" in name else ROW
    return [Operation(name, function, reference, (shape, shape), **options)]


def scatters(mask):
    return [
        *scatter("scatter", np.put, UNIQUE, mask),
        *scatter("scatter_add", np.add.at, INDEX, mask, **SUMMED),
        *scatter("scatter_min", np.minimum.at, INDEX, mask, kinds="iuf"),
        *scatter("scatter_max", np.maximum.at, INDEX, mask, kinds="iuf"),
    ]


def pair(name, function, reference, *operands, **options):
    return [Operation(name, function, reference, operands, **options)]


SHAPED = [
    *reductions("sum mean", ulps=8),
    *reductions("prod", (1, (0, -1)), ulps=8),
    *reductions("min max any all"),
    *reductions("argmin argmax", (None, 1)),
    *reductions("norm", (None, 1), source=np.linalg, **SUMMED),
    *reductions("logsumexp", source=special, **SUMMED),
    *named("ravel transpose flip", BLOCK),
    *both("reshape", lambda m, x: m.reshape(x, (4, -1)), BLOCK),
    *both("transpose", lambda m, x: m.transpose(x, (1, -1, 0)), BLOCK),
    *both("swapaxes", lambda m, x: m.swapaxes(x, 0, -2), BLOCK),
    *both("moveaxis", lambda m, x: m.moveaxis(x, 0, -1), BLOCK),
    *both("expand_dims", lambda m, x: m.expand_dims(x, (0, -1)), BLOCK),
    *both("squeeze", lambda m, x: m.squeeze(x, 0), (1, 3, 1)),
    *both("broadcast_to", lambda m, x: m.broadcast_to(x, BLOCK), (3, 1)),
    *both("slices", lambda m, x: x[::-1, 1, 1::2], BLOCK),
    *both("meshgrid", lambda m, x, y: m.stack(m.meshgrid(x, y)), ROW, (3,)),
    *both("concatenate", lambda m, a, b: m.concatenate([a, b, a], -2), BLOCK, (2, 1, 4)),
    *both("unstack", lambda m, x: m.stack(m.unstack(x, axis=-1)[::-1]), BLOCK),
    *both("stack", lambda m, a, b: m.stack([a, b], -1), BLOCK, BLOCK),
    *both("linspace", lambda m, a, b: m.linspace(a, b, 3), ROW, ROW, **FLOAT),
    *both("take", lambda m, x: m.take(x, INDEX - 2), BLOCK),
    *both("take rows", lambda m, x: m.take(x, INDEX - 2, 1), BLOCK),
    *both("take_along_axis", lambda m, x: m.take_along_axis(x, INDEX[:, None], 1), SQUARE),
    *both("compress", lambda m, x: m.compress(MASK, x, 2), BLOCK),
    *pair("gather", lambda x: tuff.gather(x, INDEX, MASK), lambda x: x.flat[INDEX] * MASK, BLOCK),
    *scatters(None),
    *scatters(MASK),
    *scatter("scatter_slices", np.ndarray.__setitem__, INDEX),
    *scatter("scatter_add_slices", np.add.at, INDEX, **SUMMED),
    *named("flatnonzero", BLOCK, is_dynamic=True),
    *named("sort", BLOCK),
    *own("argsort", lambda x: np.argsort(x, stable=True), BLOCK),
    *pair(
        "falling",
        lambda x: tuff.sort(x, 1, descending=True),
        lambda x: np.sort(x, 1)[:, ::-1],
        BLOCK,
    ),
    *both(
        "searchsorted",
        lambda m, x, v: m.searchsorted(m.sort(x), v, "right"),
        ROW,
        BLOCK,
        kinds="iuf",
    ),
    *both("cumsum", lambda m, x: m.cumsum(x, 1), BLOCK, ulps=8),
    *pair(
        "cumsum from the far end",
        lambda x: tuff.cumsum(x, exclusive=True, reverse=True),
        lambda x: np.array([x[at + 1 :].sum() for at in range(len(x))]),
        ROW,
        ulps=8,
    ),
    *named("matmul dot", BLOCK, (4, 5), **SUMMED),
    *named("matmul dot vecdot outer", ROW, ROW, **SUMMED),
    *both("@", lambda m, a, b: a @ b, ROW, (2, 4, 3), **SUMMED),
    *own("cross", cross_rounded_once, (4, 3), (3,), kinds="iuf"),
    *own("normalize", lambda x: x / np.linalg.norm(x, axis=-1, keepdims=True), BLOCK, **SUMMED),
]
