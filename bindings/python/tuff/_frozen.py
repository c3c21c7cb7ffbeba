"""Functions that are traced once, and replayed after that."""

import contextlib
import ctypes
import functools
import gc
import inspect
import itertools
import threading
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from . import _abi as abi
from . import _callbacks
from ._array import Array, apply, failure_of, from_host, scalar, wrap
from ._capture_guards import MOST_KEPT, CaptureGuards, GuardCache, Specialization, shared
from ._context import Context, enclosing, inside, open_contexts
from ._custom import borrow
from ._dtypes import CODES, DType, float64, int64
from ._errors import ArgumentError, DTypeError, InvalidHandleError, StateError, valid
from ._graph import outlive_scopes
from ._number_tracers import NumberGuards, is_input
from ._operands import in_found_context
from ._tracing import CallState, Trace, TraceResult
from ._tree import children, leaves
from ._value import Owner

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# The room for results at a first call. A function that has more is traced once more.
_FIRST_ROOM = 1 << 16
_PLAIN_VALUES = {str, bool, bytes, int, complex, range, type(None)}


class _Call:
    """The arguments of one call, and the captured values that are inputs, taken apart."""

    __slots__ = (
        "arguments",
        "captured",
        "context",
        "function",
        "guards",
        "inputs",
        "is_traced",
        "numbers",
        "roots",
        "signature",
    )

    captured: list[Any]
    guards: CaptureGuards

    def __init__(self, function: Callable[..., Any], positional: Any, named: Any) -> None:
        self.function = function
        self.arguments = positional, named
        self.context: Context | None = None
        self.is_traced = False
        self.inputs: list[Any] = []
        self.numbers: list[float] = []
        # All that a recording depends on, but for what the library and the guards check.
        self.signature: list[Any] = []
        # The objects and classes whose attributes are guarded.
        self.roots: list[Any] = []
        for value in positional:
            self.add(value)
        if named:
            self.add(named)

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind is Array:
            self.context = self.context or value._context
            self.signature += value._dtype, value._shape or value.shape
        elif kind is float or is_input(value):
            self.numbers.append(value)
            self.signature.append(kind)
        elif isinstance(value, np.ndarray):
            self.signature.append((value.dtype, value.shape))
        else:
            return self._add_other(value, kind)
        self.inputs.append(value)

    def _add_other(self, value: Any, kind: type) -> None:
        if kind in _PLAIN_VALUES:
            self.signature.append((kind, value))
        elif (parts := children(value)) is None:
            self.signature.append(None)
            self.roots.append(value)
        else:
            self.signature.append((kind, tuple(parts)))
            if kind not in (list, tuple, dict):
                # Its methods may read more than its parts.
                attributes = getattr(value, "__dict__", {})
                self.roots.append(kind if attributes.keys() <= parts.keys() else value)
            for part in parts.values():
                self.add(part)

    def state(self) -> CallState:
        return CallState(self.arguments, self.guards, self.captured)


class _Thread(threading.local):
    """The call that this thread has made of the library, and how many are being traced."""

    call: tuple["_Variant", _Call] | None = None
    tracing = 0


_thread = _Thread()


def is_freezing() -> bool:
    return _thread.tracing > 0


def call_traced(context: Context, function: Callable[[], Result]) -> Result:
    """Calls a function that the library is tracing."""
    depth = _thread.tracing
    try:
        _thread.tracing = depth + 1
        with inside(context):
            return function()
    finally:
        _thread.tracing = depth


class _Variant(Owner):
    """The library's frozen function for one signature of the arguments, and one set of guards."""

    __slots__ = ("_dtypes", "_guards", "_input_list", "_list", "traced")

    traced: TraceResult

    def __init__(self, context: Context, input_count: int) -> None:
        self._context = context
        self._input_list: Any = abi.tuff_array * input_count
        # For its first recording and its latest, should the library ask for more than one.
        self._guards: list[NumberGuards] = []
        self._list: Any = abi.tuff_array * _FIRST_ROOM
        # The payload is not the function, which may well refer to what owns this.
        key = _callbacks.lend(None)
        self._handle = valid(abi.tuff_freeze(context._handle, _TRACE, key, _callbacks.destroy))
        outlive_scopes(self)

    def trace(self, call: _Call, arrays: list[Array]) -> list[Array]:
        """Traces the function, and returns the arrays in its results and side effects."""
        context, guards, state = self._context, NumberGuards(call.numbers), call.state()
        call.is_traced = True
        try:
            with shared.lock if call.captured else contextlib.nullcontext():
                traced = call_traced(
                    context, lambda: Trace(state, arrays, guards).run(call.function)
                )
        finally:
            guards.close()
        traced.check_aliases(state)
        results, traced.arrays = traced.arrays, []
        if any(array._context is not context for array in results):
            raise _two_contexts(context, results)
        self._guards, self.traced = [*self._guards[:1], guards], traced
        self._dtypes: list[DType] = [array._dtype for array in results]
        self._list = abi.tuff_array * len(results)
        return results

    def serves(self, numbers: list[float]) -> bool:
        first, latest = self._guards[0], self._guards[-1]
        return bool(first.check(numbers) and (latest is first or latest.check(numbers)))

    def run(self, call: _Call) -> Any:
        context, inputs, given, out = self._context, call.inputs, None, self._list()
        if inputs:
            # A copy, since a first call may be tried in another context.
            inputs, given = inputs.copy(), self._input_list()
            for at, value in enumerate(inputs):
                if type(value) is not Array:
                    value = inputs[at] = _from_host(context, value)
                given[at] = value._handle
        count = ctypes.c_uint64(len(out))
        outer = _thread.call
        try:
            _thread.call = self, call
            failed = abi.tuff_frozen_call(self._handle, 0, given, len(inputs), out, count)
        finally:
            _thread.call = outer
        if failed:
            error = failure_of([self, *inputs])
            if isinstance(error, ArgumentError) and self._list._length_ > len(out):
                return self.run(call)
            raise error
        arrays = map(wrap, itertools.repeat(context), out[:], self._dtypes)
        if pack := self.traced.pack:
            return pack(arrays)
        numbers = self._guards[-1].check(call.numbers) or ()
        return self.traced.apply(arrays, numbers, call.state())


def _two_contexts(context: Context, results: list[Array]) -> Exception:
    error = ArgumentError("the function returned an array of another context than its inputs'")
    error._contexts = (context, *(array._context for array in results))
    return error


def _check_objects_in(result: Any) -> None:
    """An object that is no structure is returned as it is, with the arrays of the tracing in it."""
    for thing in leaves(result):
        if isinstance(thing, Array):
            continue
        reached = [thing]
        for part in itertools.islice(reached, 1000):
            try:
                if isinstance(part, Array):
                    apply(abi.tuff_detach, part)  # Any operation finds out whether it is usable.
                elif not (isinstance(part, Owner | Context) or inspect.isroutine(part)):
                    reached += itertools.islice(_referents(part), 100)
            except InvalidHandleError:
                pass  # A reset has made it stale, which is no doing of the function's.
            except StateError:
                raise DTypeError(
                    f"a frozen function returned arrays in a {type(thing).__name__} object, which "
                    "it cannot rebuild; return them in a tuple, a list, a dict or a dataclass"
                ) from None


def _from_host(context: Context, value: Any) -> Array:
    if isinstance(value, np.number) and value.dtype not in CODES:
        value = value.item()
    if type(value) is float or type(value) is int:
        return scalar(context, value, float64 if type(value) is float else int64)
    return from_host(context, value)


def _trace(_: None, key: int, inputs: Any, input_count: int, outputs: Any, count: Any) -> None:
    assert _thread.call is not None
    variant, call = _thread.call
    give_results(variant.trace(call, borrow(inputs, input_count)), outputs, count)


def give_results(results: list[Array], outputs: Any, count: Any) -> None:
    # The library reports a count that is above the room.
    room, count[0] = count[0], len(results)
    for at, result in enumerate(results[:room]):
        outputs[at] = valid(abi.tuff_retain(result._handle))


_TRACE = _callbacks.entry_point(abi.tuff_frozen_callback, _trace)


def _referents(thing: Any) -> Iterable[Any]:
    if inspect.isfunction(thing) and not (thing.__module__ or "").startswith("tuff."):
        # A closure's cell may still be empty.
        with contextlib.suppress(ValueError):
            names = inspect.getclosurevars(thing)
            return [*names.nonlocals.values(), *names.globals.values()]
    is_shared = callable(thing) and not inspect.ismethod(thing) and hasattr(thing, "__name__")
    return () if is_shared or inspect.ismodule(thing) else gc.get_referents(thing)


def _likely_context(function: Any, call: _Call) -> Context | None:
    """The context of the nearest Tuff object that the function reaches, or else the newest."""
    reached, seen = [call.arguments, function], set()
    for thing in itertools.islice(reached, 1000):
        if isinstance(thing, Owner | Context):
            return thing if isinstance(thing, Context) else thing._context
        if id(thing) not in seen:
            seen.add(id(thing))
            reached += itertools.islice(_referents(thing), 100)
    return max(open_contexts(), key=lambda context: context._handle, default=None)


class _Recordings:
    """One function's recordings, keyed by its captured state and the signature of its inputs."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._kept: dict[tuple[Any, ...], list[_Variant]] = {}
        self._guard_cache = GuardCache(function)

    def call(self, call: _Call) -> Any:
        guards = self._guard_cache.by_roots.get(tuple(map(id, call.roots)) if call.roots else ())
        if guards is None or (captured := guards.read()) is None:
            guards, captured = self._renew(call.roots, guards)
        call.guards, call.captured = guards, captured
        try:
            for value in captured:
                call.add(value)
            key = guards.specialization, call.context, *call.signature
            for variant in self._kept.get(key, ()):
                traced = variant.traced
                if traced.is_repeatable and (not call.numbers or variant.serves(call.numbers)):
                    if not traced.pack:
                        traced.check_aliases(call.state())
                    return variant.run(call)
            return self._record(call, key)
        except InvalidHandleError:
            # A captured array is stale or of another context, and the function may never use it.
            if call.is_traced or not captured:
                raise
        except (AttributeError, TypeError):
            # Compiled code may insist on a true number or NumPy array, and refuse a tracer.
            if not call.is_traced or all(type(value) is Array for value in captured):
                raise
        result = call.function(*call.arguments[0], **call.arguments[1])
        if call.is_traced:
            guards.keep_constant([type(value) is not Array for value in captured])
        return result

    def _renew(
        self, roots: list[Any], old: CaptureGuards | None
    ) -> tuple[CaptureGuards, list[Any]]:
        guards, captured = self._guard_cache.renew(roots)
        # Constants that have changed are not expected back.
        before, now = (old or guards).specialization, guards.specialization
        if before is not now and before.specializer is now.specializer:
            self._drop(lambda kept: kept is before)
        return guards, captured

    def _drop(self, is_useless: Callable[[Specialization], bool]) -> None:
        self._kept = {key: kept for key, kept in list(self._kept.items()) if not is_useless(key[0])}

    def _record(self, call: _Call, key: tuple[Any, ...]) -> Any:
        def in_context(context: Context) -> Any:
            variant = _Variant(context, len(call.inputs))
            result, kept = variant.run(call), self._kept
            _check_objects_in(result)
            if variant.traced.is_repeatable:
                kept[key] = [variant, *kept.pop(key, [])][:MOST_KEPT]
            while sum(map(len, list(kept.values()))) > MOST_KEPT:
                kept.pop(next(iter(kept)), None)
            return result

        self._drop(lambda kept: kept.specializer.is_dead)
        guess = None if call.context else _likely_context(call.function, call)
        return in_found_context(call.context, in_context, guess)


def freeze(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`function`, traced once for each kind of arguments and replayed after that.

    A call has the values and the derivatives of the plain call. Arrays, ints and floats are
    inputs, in any structure; a new shape or type, or another value of any other argument, records
    again. So does a number whose value the function has used in Python, as `range(n)` does.

    Each call sees the present attributes, closure variables and globals that the function and its
    helpers name, and repeats the assignments that they made. It steps the optimisers that they
    stepped, with their present state and settings. Reading an array inside is an error.
    """
    recordings = _Recordings(function)

    @functools.wraps(function)
    def frozen(*positional: Any, **named: Any) -> Any:
        outer = enclosing.context
        if outer and (_thread.tracing or outer._recording.depth or outer._recording.programs):
            return function(*positional, **named)
        return recordings.call(_Call(function, positional, named))

    return frozen
