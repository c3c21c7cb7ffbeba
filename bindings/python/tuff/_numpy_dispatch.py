"""Keeps NumPy's own functions in the graph, where Tuff has one of the same name."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from ._errors import DTypeError

# The package adds its functions, once they all exist.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "shape": attrgetter("shape"),
    "ndim": attrgetter("ndim"),
}


def call_ufunc(array: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name = ufunc.__name__
    if "out" in options:
        raise DTypeError("a Tuff result cannot be written in place; write a = a + x for a += x")
    if method != "__call__" or name not in FUNCTIONS:
        raise DTypeError(
            f"Tuff has no {name}{'' if method == '__call__' else '.' + method}; read the array "
            "with numpy(), or wrap the function with tuff.host_function"
        )
    return FUNCTIONS[name](*inputs, **options)


def call_function(
    array: Any, function: Any, types: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """One that Tuff lacks, such as `allclose`, reads the array as `np.asarray` does."""
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name in FUNCTIONS:
        return FUNCTIONS[name](*arguments, **options)

    def read(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(read, value))
        return value.numpy() if isinstance(value, type(array)) else value

    return function(*read(arguments), **{key: read(value) for key, value in options.items()})
