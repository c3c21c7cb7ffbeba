"""Functions as bytes, which any of Tuff's languages can call with no tracing."""

import ctypes
import itertools
import json
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from . import _abi as abi
from . import _callbacks
from ._array import Array, convert, failure, failure_of, handles, wrap
from ._bodies import first_type
from ._context import Context, default_context, enclosing
from ._custom import borrow
from ._dtypes import BY_CODE, FIT_IN, HOST_SCALARS, DType, Fit
from ._errors import ArgumentError, DTypeError, FormatError, check, valid
from ._frozen import call_traced, give_results
from ._graph import outlive_scopes
from ._layouts import ARRAY, Layout, build, count_arrays, layout_of, pick
from ._marshal import sized, take_blob, text
from ._operands import context_among, in_found_context
from ._tree import leaves, rebuild
from ._value import Owner

_T = TypeVar("_T")


def _as_arrays(context: Context, tree: Any, what: str, cure: str) -> list[Array]:
    """The leaves of `tree`. A Python float takes the type of the first float array among them."""
    found = leaves(tree)
    for leaf in found:
        if not isinstance(leaf, (Array, np.ndarray, *HOST_SCALARS)):
            raise DTypeError(
                f"an exported function's {what} are arrays and numbers, in any structure, and one "
                f"is a {type(leaf).__name__} object; {cure}"
            )
    found = [x if type(x) in (bool, int, float) else convert(context, x) for x in found]
    return [
        x if isinstance(x, Array) else convert(context, x, first_type(context, x, found))
        for x in found
    ]


class _Traced(Owner):
    """The library's frozen function, for the one tracing of an export."""

    __slots__ = ()

    def __init__(self, context: Context, function: Callable[..., Any], examples: Any) -> None:
        self._context, own = context, ctypes.c_uint64()

        def trace(arrays: list[Array]) -> list[Array]:
            result = call_traced(context, lambda: function(*rebuild(examples, arrays)))
            structure = {"arguments": list(map(layout_of, examples)), "result": layout_of(result)}
            check(abi.tuff_frozen_set_structure(own.value, text(json.dumps(structure))))
            found = _as_arrays(context, [result], "results", "leave it out")
            if any(array._context is not context for array in found):
                error = ArgumentError("the function returned an array of another context")
                error._contexts = (context, *(array._context for array in found))
                raise error
            return found

        key = _callbacks.lend(trace)
        self._handle = valid(abi.tuff_freeze(context._handle, _TRACE, key, _callbacks.destroy))
        own.value = self._handle


def _export(function: Owner, examples: list[Array]) -> bytes:
    blob = abi.tuff_frozen_export(function._handle, 0, handles(examples), len(examples))
    if not blob:
        raise failure_of([function, *examples])
    return take_blob(blob)


def _trace(trace: Any, key: int, inputs: Any, input_count: int, outputs: Any, count: Any) -> None:
    give_results(trace(borrow(inputs, input_count)), outputs, count)


_TRACE = _callbacks.entry_point(abi.tuff_frozen_callback, _trace)


class ImportedFunction(Owner):
    """What `import_function` gives. It is called as the exported function was."""

    __slots__ = ("_arguments", "_input_types", "_output_types", "_result")

    def __init__(self, context: Context, data: bytes) -> None:
        self._context = context
        if not (handle := abi.tuff_frozen_import(context._handle, data, len(data))):
            raise failure(context)
        self._handle = handle
        outlive_scopes(self)
        info = sized(abi.tuff_frozen_info)
        check(abi.tuff_frozen_describe(handle, info))
        self._input_types = self._types(abi.tuff_frozen_describe_input, info.input_count)
        self._output_types = self._types(abi.tuff_frozen_describe_output, info.output_count)
        structure = take_blob(abi.tuff_frozen_structure(handle))
        self._arguments, self._result = _layouts(structure, info.input_count, info.output_count)

    def _types(self, describe: Callable[..., int], count: int) -> list[DType]:
        info, found = sized(abi.tuff_array_info), []
        for index in range(count):
            check(describe(self._handle, index, info))
            found.append(BY_CODE[info.dtype])
        return found

    def _inputs(self, arguments: tuple[Any, ...]) -> list[Array]:
        if len(arguments) != len(self._arguments):
            raise ArgumentError(
                f"the function was exported with {len(self._arguments)} arguments, and is given "
                f"{len(arguments)}"
            )
        found: list[Any] = []
        for at, (layout, argument) in enumerate(zip(self._arguments, arguments, strict=True)):
            found += [argument] if layout == ARRAY else pick(layout, argument, f"argument {at}")
        return [
            x if type(x) is Array else convert(self._context, _in_range(x, dtype), dtype)
            for x, dtype in zip(found, self._input_types, strict=True)
        ]

    def __call__(self, *arguments: Any) -> Any:
        inputs, count = self._inputs(arguments), ctypes.c_uint64(len(self._output_types))
        out = (abi.tuff_array * count.value)()
        if abi.tuff_frozen_call(self._handle, 0, handles(inputs), len(inputs), out, count):
            raise failure_of([self, *inputs])
        arrays = map(wrap, itertools.repeat(self._context), out[:], self._output_types)
        return build(self._result, arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return import_function, (_export(self, []), self._context)


def _in_range(argument: Any, dtype: DType) -> Any:
    is_number = dtype in FIT_IN and isinstance(argument, HOST_SCALARS)
    if is_number and FIT_IN[dtype](argument) in (Fit.ZERO, Fit.INFINITE):
        raise ArgumentError(
            f"{argument} is beyond the range of {dtype}, the type that its argument was exported "
            "with; export the function with a wider example"
        )
    return argument


def _layouts(structure: bytes, inputs: int, outputs: int) -> tuple[list[Layout], Layout]:
    """Those of the arguments and of the result. Without a structure, both are flat."""
    if not structure:
        return [ARRAY] * inputs, ARRAY if outputs == 1 else {"tuple": [ARRAY] * outputs}
    try:
        stored = json.loads(structure)
        arguments, result = stored["arguments"], stored["result"]
        counts = count_arrays({"tuple": arguments}), count_arrays(result)
    except (ValueError, TypeError, KeyError, RecursionError):
        counts = None
    if counts != (inputs, outputs):
        raise FormatError("the function's stored structure does not fit its inputs and results")
    return arguments, result


def export_function(f: Callable[..., Any], *examples: Any) -> bytes:
    """Traces `f(*examples)`, and stores its operations in a versioned, checksummed form.

    The examples are arrays and numbers, in any structure, and give only the types and shapes. A
    Python float takes the type of the first float array among them. The arrays, textures, meshes
    and optimisers' parameters that `f` captures are stored by value. A custom rule, a host
    function, and a change to a captured optimiser, texture or mesh are errors.
    """
    return with_traceable(f, examples, _export)


def with_traceable(
    f: Callable[..., Any], examples: tuple[Any, ...], use: Callable[[Owner, list[Array]], _T]
) -> _T:
    """Calls `use` with `f` as a frozen function of the library's, and with the examples' arrays."""
    if isinstance(f, ImportedFunction):
        return use(f, f._inputs(examples) if examples else [])

    def attempt(context: Context) -> _T:
        inputs = _as_arrays(context, examples, "arguments", "bind it with functools.partial")
        return use(_Traced(context, f, examples), inputs)

    return in_found_context(context_among(leaves(examples)), attempt, enclosing.context)


def import_function(data: bytes, context: Context | None = None) -> Callable[..., Any]:
    """The function that `export_function` stored, for arrays of `context`.

    It takes arguments with the examples' structure, types and shapes; host data takes the type
    that is needed. A named tuple or a dataclass among its results comes back as a named tuple. It
    can be differentiated, mapped, looped over, frozen and exported again.
    """
    return ImportedFunction(context or default_context(), bytes(memoryview(data)))
