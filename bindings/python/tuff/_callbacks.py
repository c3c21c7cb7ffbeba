"""Lends Python objects to the library, and carries their exceptions back through it."""

import _thread
import ctypes
import itertools
import signal
from collections.abc import Callable
from typing import Any

from . import _abi as abi
from ._cleanup import safe_call, safe_start
from ._errors import pending
from ._marshal import Struct, sized

_lent: dict[int, Any] = {}
_keys = itertools.count(1)


def lend(payload: Any) -> int:
    """A key that stands for the object until the library passes it to `destroy`."""
    key = next(_keys)
    _lent[key] = payload
    return key


def immortal(callback: Any) -> Any:
    # The library may call it while the interpreter clears its modules.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))
    return callback


_interrupt_again = safe_call(_thread.interrupt_main)


def _notification(prototype: Any, function: Callable[..., Any]) -> Any:
    """A C callback that has no caller to fail: Python reports its exception as a finalizer's."""

    @safe_start
    def guarded(*arguments: Any) -> None:
        try:
            function(*arguments)
        except KeyboardInterrupt:
            _interrupt_again[signal.SIGINT]

    return immortal(prototype(guarded))


destroy = immortal(abi.tuff_destructor(_lent.pop))
# For a payload that is a function to call at the end, or None.
call_and_destroy = _notification(
    abi.tuff_destructor, safe_start(lambda key: (_lent.pop(key) or bool)())
)
# For a payload with a `lock`.
acquire = _notification(
    abi.tuff_vulkan_queue_callback, safe_start(lambda key: _lent[key].lock.acquire())
)
release = _notification(
    abi.tuff_vulkan_queue_callback, safe_start(lambda key: _lent[key].lock.release())
)


def lending(struct: type[Struct], payload: Any) -> Struct:
    """One of the ABI's structs of callbacks, with its payload and destructor set."""
    return sized(struct, payload=lend(payload), destroy=destroy)


def entry_point(prototype: Any, function: Callable[..., None]) -> Any:
    """A C callback that calls `function` with the lent object and its other arguments."""

    # If an exception left this, ctypes would hand the library a status that was never set.
    @safe_start
    def guarded(key: int, *arguments: Any) -> int:
        try:
            function(_lent[key], *arguments)
        except BaseException as exception:
            pending.exception = exception
            try:
                abi.tuff_callback_fail(type(exception).__name__.encode())
            except BaseException as later:
                pending.exception = later
            return abi.TUFF_ERROR_CALLBACK
        return abi.TUFF_OK

    return immortal(prototype(guarded))


log = _notification(
    abi.tuff_log_callback, lambda key, topic, line: _lent[key](topic, line.decode(errors="replace"))
)
