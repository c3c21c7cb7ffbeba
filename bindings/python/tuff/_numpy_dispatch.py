"""What NumPy's own functions do with a Tuff array: they record, they only look, or they fail."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ._errors import DTypeError

# Tuff's function for each of NumPy's names. `_numpy_names` fills it, once they all exist.
FUNCTIONS: dict[str, Callable[..., Any]] = {}
# The same for `reduce` and the other methods of ufuncs. Each takes one of the above first.
UFUNC_METHODS: dict[str, Callable[..., Any]] = {}

# These use only the shape and the type.
_DESCRIBING = {
    "can_cast", "common_type", "diag_indices_from", "empty_like", "iscomplexobj", "isrealobj",
    "may_share_memory", "ndim", "result_type", "shape", "shares_memory", "size",
    "tril_indices_from", "triu_indices_from",
}  # fmt: skip
# These give truth values, positions, text or files, which have no derivative to lose. Those that
# Tuff has too are recorded, but they still read an array that they find in a list.
_READING = {
    "allclose", "argpartition", "argwhere", "array2string", "array_equal", "array_equiv",
    "array_repr", "array_str", "count_nonzero", "digitize", "isclose", "iscomplex", "isin",
    "isneginf", "isposinf", "isreal", "min_scalar_type", "nanargmax", "nanargmin", "nonzero",
    "save", "savetxt", "savez", "savez_compressed", "unravel_index",
}  # fmt: skip
INSPECTING = _DESCRIBING | _READING
_WRITING = {"copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}

# Tuff's sorts are stable and its arrays immutable, so these change nothing.
_IGNORED_OPTIONS = {"assume_unique", "copy", "kind", "overwrite_input", "sorted", "stable", "subok"}
_RENAMED_OPTIONS = {"a_min": "lower", "a_max": "upper"}


def _lacking(what: str) -> DTypeError:
    return DTypeError(
        f"Tuff has no {what}, and NumPy's would drop the derivative; write it with Tuff's "
        "functions, wrap it with tuff.host_function, or pass x.numpy() if the value is enough. "
        "A frozen function cannot read an array, so compute that before the call and pass it in"
    )


def _in_place(name: str) -> DTypeError:
    return DTypeError(
        f"{name} would write in place, and Tuff arrays are immutable; write a = a + x for a += x, "
        "make a new one with x.at[i], tuff.scatter or tuff.where, or read one with numpy()"
    )


def _is_foreign(kind: type, own: type, protocol: str) -> bool:
    """Whether another library has its own answer to NumPy's call."""
    plain = getattr(np.ndarray, protocol)
    return not issubclass(kind, own) and getattr(kind, protocol, plain) not in (
        plain,
        call_ufunc,
        call_function,
    )


def _array_class(array: Any) -> type:
    return next(kind for kind in type(array).__mro__ if "__array_ufunc__" in vars(kind))


def call_ufunc(array: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name, own = ufunc.__name__, _array_class(array)
    for operand in *inputs, *options.get("out", ()):
        if _is_foreign(type(operand), own, "__array_ufunc__"):
            return NotImplemented
    if "out" in options or method == "at":
        raise _in_place(name)
    # Anyone can make a ufunc with a familiar name.
    makers = np, sys.modules.get("scipy.special")
    if name not in FUNCTIONS or all(getattr(maker, name, None) is not ufunc for maker in makers):
        raise _lacking(name)
    function = FUNCTIONS[name]
    if method != "__call__":
        if method not in UFUNC_METHODS:
            raise _lacking(f"{name}.{method}")
        function, name = functools.partial(UFUNC_METHODS[method], function), f"{name}.{method}"
    for option in options:
        if option not in inspect.signature(function).parameters:
            raise _lacking(f"{name} with the argument `{option}`")
    return function(*inputs, **options)


def call_function(
    array: Any, function: Any, types: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    own = _array_class(array)
    if any(_is_foreign(kind, own, "__array_function__") for kind in types):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name in FUNCTIONS:
        return _translator(name, function)(arguments, options)
    if name not in INSPECTING:
        raise _in_place(name) if name in _WRITING else _lacking(name)

    def on_host(value: Any) -> Any:
        if not isinstance(value, own):
            return value
        x: Any = value
        return x.numpy() if name in _READING else np.broadcast_to(np.empty((), x.dtype), x.shape)

    if isinstance(options.get("out"), own):
        raise _in_place(name)
    return function(*map(on_host, arguments), **{k: on_host(v) for k, v in options.items()})


@functools.cache
def _translator(name: str, function: Any) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    """Calls Tuff's function with NumPy's arguments: the required by place, the others by name."""
    target = FUNCTIONS[name]
    ours = inspect.signature(target).parameters
    try:
        theirs = inspect.signature(function).parameters
    except ValueError:
        theirs = ours  # Before 2.4, NumPy's functions in C have no signature.
    places = [p.name for p in theirs.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    required = [
        p.name for p in ours.values() if p.kind <= p.POSITIONAL_OR_KEYWORD and p.default is p.empty
    ]
    renamed = _RENAMED_OPTIONS | dict(zip(places, required, strict=False))
    is_variadic = any(p.kind is p.VAR_POSITIONAL for p in theirs.values())

    def call(arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if not options and len(arguments) == len(required):
            return target(*arguments)
        given = options if is_variadic else dict(zip(places, arguments, strict=False)) | options
        if len(arguments) > len(places) and not is_variadic:
            raise _lacking(f"{name} of {len(arguments)} arguments")
        passed = {}
        for key, value in given.items():
            default = theirs[key].default if key in theirs else None
            if renamed.get(key, key) in ours and key not in _IGNORED_OPTIONS:
                passed[renamed.get(key, key)] = value
            elif not (key in _IGNORED_OPTIONS or _is_default(value, default)):
                what = f"{name} with the argument `{key}`"
                raise _in_place(name) if key == "out" else _lacking(what)
        if not is_variadic and not passed.keys() >= set(required):
            raise _lacking(f"{name} of fewer than {len(required)} arguments")
        leading = arguments if is_variadic else [passed.pop(key) for key in required]
        return target(*leading, **passed)

    return call


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (type(value) in (int, str) and value == default)
