"""Finds out who is converting an array to plain numbers, and so what the numbers are for.

`float(x)` and `math.sin(x)` both call `x.__float__()`, and neither has a frame. But the frame that
called them is at a call instruction, and the instructions before that name the function.
"""

import dis
import functools
from types import BuiltinFunctionType, CodeType, FrameType, ModuleType

from ._numpy_dispatch import INSPECTING

_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FAST", "LOAD_DEREF")
_LIBRARIES = ("numpy.", "scipy.", "statistics.")
# These save a value, or convert the loss or the gradient that the user's callback gives them.
_LOGGING_MODULES = ("numpy.", "scipy.io.", "scipy.optimize.", "scipy.integrate.", "scipy.sparse.")


def is_testing(frame: FrameType | None) -> bool:
    """NumPy's tests return no numbers, but `np.testing`, and any of them given a list, convert."""
    while frame and (module := frame.f_globals.get("__name__", "")).startswith("numpy."):
        if module.startswith("numpy.testing.") or frame.f_code.co_name in INSPECTING:
            return True
        frame = frame.f_back
    return False


def is_computing(frame: FrameType | None) -> bool:
    """Whether the user has called a function of `math` or SciPy that computes with its argument."""
    entry = None
    while frame and (module := f"{frame.f_globals.get('__name__')}.").startswith(_LIBRARIES):
        entry, frame = module, frame.f_back
    if entry or not frame:
        return entry is not None and not entry.startswith(_LOGGING_MODULES)
    callee = _callee(frame)
    return (
        type(callee) is BuiltinFunctionType
        and callee.__module__ in ("math", "cmath")
        and not callee.__name__.startswith("is")
    )


def _callee(frame: FrameType) -> object:
    """The function that the frame is calling, if it is a name or an attribute of a module."""
    path = _paths_of_calls(frame.f_code).get(frame.f_lasti)
    if not path:
        return None
    load, name, *attributes = path
    scopes = [frame.f_globals] if load == "LOAD_GLOBAL" else [frame.f_locals, frame.f_globals]
    found = next((scope[name] for scope in scopes if name in scope), None)
    for attribute in attributes:
        found = vars(found).get(attribute) if isinstance(found, ModuleType) else None
    return found


@functools.lru_cache(maxsize=64)
def _paths_of_calls(code: CodeType) -> dict[int, tuple[str, ...]]:
    """For the offset of each call: the instruction that loads its function's first name, and the
    names, as `("LOAD_GLOBAL", "math", "sin")`.
    """
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    paths = {}
    # For each value on the stack, the number of the step with which its expression began.
    starts: list[int] = []
    at_targets: dict[int, list[int]] = {}
    for number, step in enumerate(steps):
        starts = at_targets.pop(step.offset, starts)
        if step.opcode in dis.hasjrel or step.opcode in dis.hasjabs:
            target = _after(starts, number, dis.stack_effect(step.opcode, step.arg, jump=True))
            at_targets[step.argval] = target
        starts = _after(starts, number, dis.stack_effect(step.opcode, step.arg, jump=False))
        if step.opname.startswith("CALL") and "INTRINSIC" not in step.opname and starts:
            paths[step.offset] = _path(steps, starts[-1])
            # Python 3.11 makes a frequent call from the instruction before.
            if steps[number - 1].opname == "PRECALL":
                paths[steps[number - 1].offset] = paths[step.offset]
    return paths


def _after(starts: list[int], number: int, effect: int) -> list[int]:
    """An instruction's result takes the place of its first operand, and so keeps that start."""
    return starts[: max(len(starts) + effect, 0)] + [number] * effect


def _path(steps: list[dis.Instruction], number: int) -> tuple[str, ...]:
    number += steps[number].opname == "PUSH_NULL"
    first = steps[number]
    if not (first.opname.startswith(_LOADS) and isinstance(first.argval, str)):
        return ()
    path = [first.opname, first.argval]
    while steps[number := number + 1].opname in ("LOAD_ATTR", "LOAD_METHOD"):
        path.append(steps[number].argval)
    return tuple(path)
