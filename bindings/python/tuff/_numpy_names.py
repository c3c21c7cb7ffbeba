"""Which of Tuff's functions stands for each of NumPy's, where names or arguments differ."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _numpy_ufuncs, _reductions, _shapes, linalg, special
from ._array import Array, ArrayLike, convert
from ._creation import linspace
from ._elementwise import maximum, minimum, reciprocal, where
from ._errors import ArgumentError, DTypeError
from ._marshal import Ints, int_tuple
from ._numpy_dispatch import FUNCTIONS, UFUNC_METHODS
from ._numpy_extras import EXTRAS
from ._operands import as_array, as_float, as_mask, context_for
from ._operators import add, multiply
from ._ordering import nonzero
from ._sampled import finite_difference
from ._statistics import average

# NumPy's is a function of angles; gives a truth value, or memory to write to; or has other rules.
_FALSE_FRIENDS = {"unwrap", "allclose", "empty_like", "can_cast", "result_type"}
_OTHER_NAMES = {
    "amax": "max",
    "amin": "min",
    "around": "round",
    "conjugate": "real",
    "fabs": "absolute",
    "fix": "trunc",
}


def _reciprocal(x: Array) -> Array:
    if x.dtype.kind != "f":
        raise DTypeError("NumPy's reciprocal of integers is truncated; write 1 / x or 1 // x")
    return reciprocal(x)


def _where(condition: ArrayLike, x: Any = None, y: Any = None) -> Any:
    if (x is None) != (y is None):
        raise ArgumentError("where takes both choices, or neither")
    return nonzero(condition) if x is None else where(condition, x, y)


def _gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: Ints | None = None, edge_order: int = 1
) -> Any:
    f = convert(context_for(f, *varargs), f)
    axes = range(f.ndim) if axis is None else int_tuple(axis)
    places = varargs or (1.0,)
    if len(places) == 1 and np.ndim(places[0]) == 0:  # type: ignore[arg-type]
        places *= len(axes)
    if len(places) != len(axes):
        raise ArgumentError(f"there are {len(places)} spacings for {len(axes)} axes")
    slopes = [finite_difference(f, x, at, edge_order) for x, at in zip(places, axes, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _selective(
    reduce: Callable[..., Array], join: Callable[[Any, Any], Array], neutral: Any = None
) -> Any:
    """A reduction with NumPy's `initial` and `where`. By default `initial` is the neutral value."""

    def reduction(
        a: ArrayLike,
        axis: Ints | None = None,
        dtype: DTypeLike | None = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = None,
    ) -> Array:
        x = convert(context_for(a, where), a)
        if where is not None:
            if neutral is None and initial is None:
                raise ArgumentError("a minimum or a maximum with `where` needs `initial` too")
            filling = x._convert(initial if neutral is None else neutral, x.dtype)
            x = _shapes.broadcast_to(as_mask(x.context, where), x.shape)._select(x, filling)
        if initial is not None and neutral is None and x.size == 0:
            return x.context.full(x.any(axis, keepdims=keepdims).shape, initial, x.dtype)
        result = reduce(x, axis, *([] if dtype is None else [dtype]), keepdims=keepdims)
        return result if initial is None else join(result, result._convert(initial, result.dtype))

    return reduction


def _mean(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    where: Any = None,
) -> Array:
    x = convert(context_for(a, where), a)
    if where is None:
        return x.mean(axis, dtype=dtype, keepdims=keepdims)
    x, mask = as_float(x if dtype is None else x.astype(dtype)), as_mask(x.context, where)
    weights = _shapes.broadcast_to(mask, x.shape).astype(x.dtype)
    return average(mask._select(x, 0), axis, weights, keepdims=keepdims)


def _reshape(a: ArrayLike, shape: Ints, order: str = "C") -> Array:
    return as_array(a).reshape(shape, order=order)


def _linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    return _shapes.moveaxis(linspace(start, stop, num, endpoint, dtype=dtype), 0, axis)


_ADAPTERS: dict[str, Callable[..., Any]] = {
    "copy": Array.copy,
    "gradient": _gradient,
    "linspace": _linspace,
    "max": _selective(_reductions.max, maximum),
    "mean": _mean,
    "min": _selective(_reductions.min, minimum),
    "prod": _selective(_reductions.prod, multiply, 1),
    "ravel": Array.ravel,
    "reciprocal": _reciprocal,
    "reshape": _reshape,
    "sum": _selective(_reductions.sum, add, 0),
    "where": _where,
}


def register(public: dict[str, Any]) -> None:
    FUNCTIONS.update({name: public[name] for name in public.keys() - _FALSE_FRIENDS})
    FUNCTIONS.update({f"linalg.{name}": getattr(linalg, name) for name in linalg.__all__})
    FUNCTIONS.update({name: getattr(special, name) for name in special.__all__})
    FUNCTIONS.update(_ADAPTERS | EXTRAS)
    FUNCTIONS.update({theirs: FUNCTIONS[ours] for theirs, ours in _OTHER_NAMES.items()})
    UFUNC_METHODS.update(
        reduce=_numpy_ufuncs.reduce, accumulate=_numpy_ufuncs.accumulate, outer=_numpy_ufuncs.outer
    )
