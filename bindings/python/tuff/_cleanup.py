"""Keeps state whole when Ctrl-C, or another signal's handler, raises in the middle of Tuff's code.

Python runs a handler where a function starts, where a loop goes round, and after a call into C.
"""

import dis
import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# The argument of RESUME that says "after an await", where Python runs no handler.
_AFTER_AWAIT = 3


def safe_start(function: Function) -> Function:
    """`function`, changed so that no handler runs before its first `try` has begun.

    It is for functions that C calls, whose exceptions nobody else could catch. Python 3.10 has no
    RESUME, and runs no handler in front of a `try` anyway.
    """
    code = function.__code__
    for instruction in dis.get_instructions(code):
        if instruction.opname == "RESUME":
            patched = bytearray(code.co_code)
            patched[instruction.offset + 1] = _AFTER_AWAIT
            function.__code__ = code.replace(co_code=bytes(patched))
            break
    return function


def safe_call(function: Callable[[Any], Any]) -> Any:
    """`safe_call(f)[x]` calls the C function `f(x)`, and no handler runs after it."""
    return type("Subscripted", (), {"__getitem__": function})()


def keep_weakly(table: dict[Any, "weakref.ref[Any]"], key: Any, value: Any) -> None:
    """As a `WeakValueDictionary`, whose callback in Python would swallow a handler's exception."""
    table[key] = weakref.ref(value, functools.partial(table.pop, key))


def open_into(opened: list[int], begin: Callable[..., int], *arguments: Any) -> int:
    """Calls the C function `begin`. No handler can run before its result is in `opened`."""
    opened += itertools.starmap(begin, [arguments])
    return opened[-1]


def with_cleanup(action: Callable[[], Result], cleanup: Callable[[], None]) -> Result:
    """As `try` and `finally`, but a `cleanup` that is cut short runs again."""
    is_clean = False
    try:
        try:
            return action()
        finally:
            cleanup()
            is_clean = True
    finally:
        if not is_clean:
            cleanup()
