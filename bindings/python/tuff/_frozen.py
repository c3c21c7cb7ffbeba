"""Functions that are traced once, and replayed after that."""

import contextlib
import ctypes
import functools
import gc
import inspect
import itertools
import operator
import threading
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import _abi as abi
from . import _callbacks
from ._array import Array, failure_of, from_host, scalar, wrap
from ._context import Context, enclosing, inside, open_contexts
from ._custom import borrow
from ._dtypes import CODES, DType, float64, int64
from ._errors import ArgumentError, valid
from ._graph import outlive_scopes
from ._numbers import Guards, Number, is_input
from ._operands import in_found_context
from ._tree import Template, children, leaves, rebuild
from ._value import Owner

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Recordings of one function; the oldest goes first.
_MOST_KEPT = 64
_MOST_RESULTS = 1 << 16


class _Call:
    """The arguments of one call, taken apart."""

    __slots__ = ("arguments", "context", "function", "inputs", "numbers", "outline")

    def __init__(self, function: Callable[..., Any], positional: Any, named: Any) -> None:
        self.function = function
        self.arguments = positional, named
        self.context: Context | None = None
        self.inputs: list[Any] = []
        self.numbers: list[float] = []
        # All that a recording depends on, but for what the library and the guards check.
        self.outline: list[Any] = []
        for value in positional:
            self._add(value)
        if named:
            self._add(named)

    def _add(self, value: Any) -> None:
        if type(value) is Array:
            self.context = value._context
            self.outline += value._dtype, value._shape or value.shape
        elif type(value) is float or is_input(value):
            self.numbers.append(value)
            self.outline.append(type(value))
        elif isinstance(value, np.ndarray):
            self.outline.append((value.dtype, value.shape))
        else:
            parts = children(value)
            self.outline.append((type(value), value if parts is None else tuple(parts)))
            for part in () if parts is None else parts.values():
                self._add(part)
            return
        self.inputs.append(value)

    def trace(self, arrays: list[Array], guards: Guards) -> Any:
        """Calls the function with `arrays` in the place of its inputs."""
        supply, positions = iter(arrays), iter(range(len(self.numbers)))

        def stand_in(leaf: Any) -> Any:
            if is_input(leaf):
                return Number(next(supply), operator.itemgetter(next(positions)), guards)
            return next(supply) if isinstance(leaf, Array | np.ndarray) else leaf

        positional, named = rebuild(self.arguments, map(stand_in, leaves(self.arguments)))
        return self.function(*positional, **named)


class _Thread(threading.local):
    """The call that this thread has made of the library, and how many are being traced."""

    call: tuple["_Variant", _Call] | None = None
    tracing = 0


_thread = _Thread()


def is_freezing() -> bool:
    return _thread.tracing > 0


class _Variant(Owner):
    """The library's frozen function for one outline of the arguments, and one set of guards."""

    __slots__ = ("_dtypes", "_guards", "_input_list", "_list", "_pack", "_result")

    def __init__(self, context: Context, input_count: int) -> None:
        self._context = context
        self._input_list: Any = abi.tuff_array * input_count
        # Of its first recording and of its latest, should the library ask for more than one.
        self._guards: list[Guards] = []
        self._list: Any = abi.tuff_array * _MOST_RESULTS
        # The payload is not the function, which may well refer to what owns this.
        key = _callbacks.lend(None)
        self._handle = valid(abi.tuff_freeze(context._handle, _TRACE, key, _callbacks.destroy))
        outlive_scopes(self)

    def trace(self, call: _Call, arrays: list[Array]) -> list[Array]:
        """Notes the form of the function's result, and returns its arrays."""
        context, guards = self._context, Guards(call.numbers)
        _thread.tracing += 1
        try:
            with inside(context):
                result = call.trace(arrays, guards)
        finally:
            _thread.tracing -= 1
            guards.close()
        self._guards = [*self._guards[:1], guards]
        found = leaves(result)
        results = [leaf for leaf in found if isinstance(leaf, Array)]
        if any(array._context is not context for array in results):
            raise _two_contexts(context, results)
        self._result = Template(rebuild(result, map(_without_array, found)))
        self._pack = _short_cut(result)
        self._dtypes: list[DType] = [array._dtype for array in results]
        self._list = abi.tuff_array * len(results)
        return results

    def serves(self, numbers: list[float]) -> bool:
        first, latest = self._guards[0], self._guards[-1]
        return bool(first.replay(numbers) and (latest is first or latest.replay(numbers)))

    def run(self, call: _Call) -> Any:
        context, inputs = self._context, call.inputs
        given, out = self._input_list(), self._list()
        for at, value in enumerate(inputs):
            if type(value) is not Array:
                value = inputs[at] = _from_host(context, value)
            given[at] = value._handle
        count = ctypes.c_uint64(len(out))
        outer, _thread.call = _thread.call, (self, call)
        try:
            failed = abi.tuff_frozen_call(self._handle, 0, given, len(inputs), out, count)
        finally:
            _thread.call = outer
        if failed:
            raise failure_of([self, *inputs])
        arrays = map(wrap, itertools.repeat(context), out, self._dtypes)
        if self._pack:
            return self._pack(arrays)
        values = self._guards[-1].replay(call.numbers) or ()
        return self._result.fill(arrays, lambda x: x.formula(values) if type(x) is _Computed else x)


def _two_contexts(context: Context, results: list[Array]) -> Exception:
    error = ArgumentError("the function returned an array of another context than its inputs'")
    error._contexts = (context, *(array._context for array in results))
    return error


def _from_host(context: Context, value: Any) -> Array:
    if isinstance(value, np.number) and value.dtype not in CODES:
        value = value.item()
    if type(value) is float or type(value) is int:
        return scalar(context, value, float64 if type(value) is float else int64)
    return from_host(context, value)


class _Computed:
    """A host number among the results, which each call computes from its own."""

    def __init__(self, number: Number) -> None:
        self.formula = number._formula


def _without_array(leaf: Any) -> Any:
    return _Computed(leaf) if type(leaf) is Number else leaf


def _short_cut(result: Any) -> Callable[[Any], Any] | None:
    """For the usual forms of result, a quick way to make one from an iterator of its arrays."""
    if result is None:
        return lambda _: None
    if type(result) is Array:
        return next
    is_flat = type(result) in (list, tuple) and all(type(x) is Array for x in result)
    return type(result) if is_flat else None


def _trace(_: None, key: int, inputs: Any, input_count: int, outputs: Any, count: Any) -> None:
    assert _thread.call is not None
    variant, call = _thread.call
    results = variant.trace(call, borrow(inputs, input_count))
    # The library reports a count that is above the room.
    room, count[0] = count[0], len(results)
    for at, result in enumerate(results[:room]):
        outputs[at] = valid(abi.tuff_retain(result._handle))


_TRACE = _callbacks.entry_point(abi.tuff_frozen_callback, _trace)


def _within_reach(thing: Any) -> Iterable[Any]:
    if inspect.isfunction(thing) and not (thing.__module__ or "").startswith("tuff."):
        # A closure's cell may still be empty.
        with contextlib.suppress(ValueError):
            names = inspect.getclosurevars(thing)
            return [*names.nonlocals.values(), *names.globals.values()]
    is_shared = callable(thing) and not inspect.ismethod(thing) and hasattr(thing, "__name__")
    return () if is_shared or inspect.ismodule(thing) else gc.get_referents(thing)


def _likely_context(function: Any, call: _Call) -> Context | None:
    """That of the nearest thing which the function can reach, or else the newest."""
    reached, seen = [call.arguments, function], set()
    for thing in itertools.islice(reached, 1000):
        if isinstance(thing, Owner | Context):
            return thing if isinstance(thing, Context) else thing._context
        if id(thing) not in seen:
            seen.add(id(thing))
            reached += itertools.islice(_within_reach(thing), 100)
    return max(open_contexts(), key=lambda context: context._handle, default=None)


def freeze(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`function`, traced once for each kind of arguments and replayed after that.

    A call has the values and the derivatives of the plain call. Arrays, ints and floats are
    inputs, in any structure; a new shape or type, or another value of any other argument, records
    again. So does a number whose value the function has used in Python, as `range(n)` does.

    The arrays that it captures are fixed when it records, and reading an array inside is an error.
    Each replay steps the optimisers that it stepped, with their present state and settings.
    """
    kept: dict[tuple[Any, ...], list[_Variant]] = {}

    def record(call: _Call, key: tuple[Any, ...]) -> Any:
        def in_context(context: Context) -> Any:
            variant = _Variant(context, len(call.inputs))
            # Running turns its host data into arrays of one context.
            result = variant.run(_Call(function, *call.arguments))
            kept[key] = [variant, *kept.pop(key, [])][:_MOST_KEPT]
            while sum(map(len, list(kept.values()))) > _MOST_KEPT:
                kept.pop(next(iter(kept)), None)
            return result

        guess = None if call.context else _likely_context(function, call)
        return in_found_context(call.context, in_context, guess)

    @functools.wraps(function)
    def frozen(*positional: Any, **named: Any) -> Any:
        if (outer := enclosing.context) and (_thread.tracing or outer._recording.depth):
            return function(*positional, **named)
        call = _Call(function, positional, named)
        key = call.context, *call.outline
        try:
            variants = kept.get(key, ())
        except TypeError as error:
            raise ArgumentError(
                "a frozen function's arguments are arrays, numbers, structures of them, or "
                f"hashable ({error})"
            ) from None
        for variant in variants:
            if not call.numbers or variant.serves(call.numbers):
                return variant.run(call)
        return record(call, key)

    return frozen
