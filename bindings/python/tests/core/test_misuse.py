"""Spoils each argument of each function in the C headers, starting from a call that works."""

import ctypes as c
import functools
import math
import os
import re
import subprocess
from contextlib import contextmanager

import pytest
from header import CALLBACKS, ENUMS, FUNCTIONS, HANDLES, STRUCTS
from valid_calls import I32, ROOM, World, listed, sized, valid_arguments

from conftest import DEVICES
from tuff import _abi as abi

HANDLE = {abi.TUFF_ERROR_INVALID_HANDLE}
ARGUMENT = {abi.TUFF_ERROR_INVALID_ARGUMENT}
FAILURES = {getattr(abi, name) for name in dir(abi) if name.startswith("TUFF_ERROR_")}
FAILURES.remove(abi.TUFF_ERROR_INTERNAL)
# Odd, but perhaps allowed.
EITHER = FAILURES | {abi.TUFF_OK}

HUGE = [2**40, 2**61 + 2, 2**63, 2**64 - 1]
# Outputs start full of this byte.
STAIN = 0xA5
# These have no way to fail.
INFALLIBLE = {"tuff_version", "tuff_last_status", "tuff_last_error", "tuff_clear_error"}


@contextmanager
def scope():
    opened = abi.tuff_scope_begin()
    try:
        yield
    finally:
        assert abi.tuff_release(opened) == abi.TUFF_OK


def open_context(device):
    options = sized("tuff_context_options", keep_history=1, memory_limit=1 << 26)
    return abi.tuff_context_create_with(device.encode(), options)


@functools.cache
def worlds_on(device):
    return [World(open_context(device)) for _ in range(2)]


@pytest.fixture
def worlds(request):
    """The one under test, and another."""
    return worlds_on(request.param)


def counts(world):
    stats = sized("tuff_stats")
    assert abi.tuff_context_stats(world.context, stats) == abi.TUFF_OK
    return stats.live_handles, stats.live_nodes


# Each function below yields the statuses that are right, a description, and a function from the
# two worlds and the valid argument to the spoiled one.


def made_in_a_lost_context(kind):
    context = open_context("vulkan" if "vulkan" in kind else "cpu")
    handle = getattr(World(context), kind)()
    abi.tuff_release(handle if kind == "tuff_scope" else context)
    return handle


def stale(world, kind):
    handle = open_context("cpu") if kind == "tuff_context" else getattr(world, kind)()
    assert abi.tuff_release(handle) == abi.TUFF_OK
    return handle


def escaped(world):
    loop = world.loop()
    abi.tuff_release(loop["body"])
    return loop["next"][0]


def bad_handles(kind, has_company, kinds):
    """`kind` is None where any will do."""
    for value in (0, 1, 2**62 + 5, 2**64 - 1):
        yield HANDLE, value, lambda w, other, good, value=value: value
    yield HANDLE, "its low half", lambda w, other, good: good % 2**32
    yield HANDLE, "its top bit set", lambda w, other, good: good | 2**63
    yield HANDLE, "stale", lambda w, other, good: stale(w, kind or "tuff_array")
    if kind is None:
        return
    yield HANDLE, "of a lost context", lambda w, other, good: made_in_a_lost_context(kind)
    for wrong in sorted(kinds - {kind}):
        # An open body would change what the call means, and some kinds cannot be made in one.
        pick = wrong not in ("tuff_array", "tuff_context", "tuff_blob", "tuff_texture")
        yield HANDLE, wrong, lambda *both, wrong=wrong, pick=pick: getattr(both[pick], wrong)()
    if has_company and kind != "tuff_scope":
        yield HANDLE, "of another context", lambda w, other, good: getattr(other, kind)()
    if kind == "tuff_array":
        yield EITHER, "of a body that has ended", lambda w, other, good: escaped(w)
        yield EITHER, "a shared target", lambda w, other, good: abi.tuff_shared(w.array(2))
        for dims in ((), (0,), (3,), (2, 0), (1,) * 32):
            yield EITHER, dims, lambda w, other, good, dims=dims: w.array(*dims)
        for dtype in (abi.TUFF_BOOL, abi.TUFF_I8, I32, abi.TUFF_U64, abi.TUFF_F16, abi.TUFF_F64):
            yield EITHER, f"of type {dtype}", lambda w, o, good, t=dtype: w.array(2, dtype=t)


def with_field(struct, name, value):
    copy = type(struct).from_buffer_copy(struct)
    field = getattr(copy, name)
    if isinstance(field, c.Array):
        field[-1] = value
    else:
        setattr(copy, name, value)
    return copy


def newer(struct):
    data = bytearray(bytes(with_field(struct, "size", c.sizeof(struct) + 8)) + b"\1" * 8)
    return type(struct).from_buffer(data)


def bad_structs(parameter):
    for size in (0, 7, *HUGE):
        yield ARGUMENT, f"size {size}", lambda w, o, good, n=size: with_field(good, "size", n)
    for size in (8, 12):
        yield EITHER, f"size {size}", lambda w, o, good, n=size: with_field(good, "size", n)
    if parameter.is_output:
        return
    yield {abi.TUFF_ERROR_UNSUPPORTED}, "newer", lambda w, o, good: newer(good)
    for field in STRUCTS[parameter.base][1:]:
        if field.base.startswith("Vk"):
            expected = ARGUMENT if field.name in ("instance", "physical_device") else EITHER
            yield expected, field.name, lambda w, o, s, f=field: with_field(s, f.name, 0)
        if field.base in ENUMS or field.base in ("uint32_t", "uint64_t", "double"):
            expected = ARGUMENT if field.base in ENUMS else EITHER
            value = math.nan if field.base == "double" else 2**64 - 1
            yield expected, field.name, lambda w, o, s, f=field, v=value: with_field(s, f.name, v)


def bad_numbers(function, parameter):
    """The statuses and the values."""
    name, base = parameter.name, parameter.base
    if base in ENUMS:
        return [(ARGUMENT, value) for value in (0, 999, 2**32 - 1)]
    if base.startswith("Vk"):
        return [(ARGUMENT, 0)]
    if base == "double":
        return [(EITHER, value) for value in (math.nan, -math.inf, 1e308, -1)]
    if base == "uint32_t":
        return [(EITHER, 0), (EITHER, 2**32 - 1)]
    if base == "int64_t":
        expected = FAILURES if name in ("axis", "axes") else EITHER
        return [(expected, value) for value in (-(2**63), 2**63 - 1, 2**32, -33)]
    assert base == "uint64_t", f"no misuse is known for a {base}"
    if name == "value":
        return []  # A semaphore's, for which Vulkan's rules hold.
    if name == "offset":
        return [(FAILURES, value) for value in HUGE]
    if name == "bytes":
        # More than a buffer has cannot be told, unless no process could hold it.
        is_room = any(p.base == "void" and p.is_output for p in function.parameters)
        return [(FAILURES, 0), (FAILURES, 7), (EITHER if is_room else FAILURES, 2**63)]
    expected = EITHER if name in ("most", "key", "thread") else FAILURES
    return [(EITHER, 0), (EITHER, 1), *((expected, value) for value in HUGE)]


MAY_BE_NULL = {"device", "options", "report", "payload", "destroy", "release", "callback", "rtol"}


def misuses(function, parameter, kinds):
    name, base = parameter.name, parameter.base
    kind = None if name == "handle" or (name, base) == ("keep", "uint64_t") else base
    if parameter.is_pointer or base in CALLBACKS:
        may_be_null = name in MAY_BE_NULL and base != "tuff_vulkan_device"
        may_be_null |= name == "axes" and "vmap" in function.name
        may_be_null |= name in ("start", "preconditioned") and "gradients" in function.name
        yield {abi.TUFF_OK} if may_be_null else ARGUMENT, "NULL", lambda *_: NULL
    if base in CALLBACKS or base == "void":
        return
    if base in STRUCTS:
        yield from bad_structs(parameter) if STRUCTS[base][0].name == "size" else ()
    elif parameter.is_output:
        # It brings the room for the results.
        for room in HUGE if name == "output_count" else ():
            yield FAILURES, room, lambda *_, room=room: [room]
    elif base == "char":
        yield ARGUMENT, "not UTF-8", lambda *_: b"\xff\xfe"
    else:
        if kind is None or kind in HANDLES:
            others = [p for p in function.parameters if p.base in HANDLES and not p.is_output]
            spoilers = bad_handles(kind, parameter.is_pointer or len(others) > 1, kinds)
        else:
            numbers = bad_numbers(function, parameter)
            spoilers = [(right, v, lambda *_, v=v: v) for right, v in numbers]
        for right, what, spoil in spoilers:
            if not parameter.is_pointer:
                yield right, what, spoil
                continue
            yield right, f"first {what}", lambda w, o, xs, f=spoil: [f(w, o, xs[0]), *xs[1:]]
            yield right, f"last {what}", lambda w, o, xs, f=spoil: [*xs[:-1], f(w, o, xs[-1])]


NULL = object()


def stained(parameter):
    room = (c.c_uint8 * ROOM)()
    c.memset(room, STAIN, ROOM)
    if parameter.base == "void":
        return room
    ctype = getattr(abi, parameter.base, None) or getattr(c, f"c_{parameter.base.rstrip('_t')}")
    output = ctype.from_buffer(room)
    if hasattr(output, "size"):
        output.size = c.sizeof(output)
    return output


def to_c(parameter, value):
    if value is NULL:
        return getattr(abi, parameter.base)() if parameter.base in CALLBACKS else None
    if isinstance(value, list):
        others = {"int64_t": c.c_int64, "uint32_t": c.c_uint32}
        return listed(value, others.get(parameter.base, c.c_uint64))
    return value


def written(output):
    """The bytes of an output's room, up to the last that has lost its stain."""
    return c.string_at(c.addressof(output), 1024).rstrip(bytes([STAIN]))


class Attempt:
    """One call, with one argument spoiled or none."""

    def __init__(self, worlds, function, spoiled=None, spoil=None):
        abi.tuff_clear_error()
        arguments = valid_arguments(worlds[0], function)
        outputs = [p for p in function.parameters if p.is_output and arguments[p.name] is None]
        self.outputs = {p: stained(p) for p in outputs}
        arguments |= {p.name: output for p, output in self.outputs.items()}
        if spoiled:
            arguments[spoiled.name] = spoil(*worlds, arguments[spoiled.name])
            self.outputs.pop(spoiled, None)
        # The spoiling itself must have worked, but for a call that an open body forbids.
        assert re.match(b"$|tuff_shared", abi.tuff_last_error())
        abi.tuff_clear_error()
        handles, _ = counts(worlds[0])
        returned = getattr(abi, function.name)(
            *(to_c(p, arguments[p.name]) for p in function.parameters)
        )
        self.status, self.message = abi.tuff_last_status(), abi.tuff_last_error().decode("latin-1")
        self.changed_handles = counts(worlds[0])[0] != handles
        self.made = [returned] if function.result == "tuff_array" else []
        if function.name == "tuff_release":
            assert self.status == abi.TUFF_OK
            self.status, self.message = returned, "tuff_release: leaves the last error alone"
        elif function.result == "tuff_status":
            assert returned == self.status
        else:
            assert (returned == 0) == (self.status != abi.TUFF_OK)


def check_failure(function, attempt, valid, is_count_spoiled):
    assert re.match(f"{function.name}: .{{12}}", attempt.message)
    assert not attempt.changed_handles
    for parameter, output in attempt.outputs.items():
        start = 8 if hasattr(output, "size") else 0
        found, whole = written(output), written(valid.outputs[parameter])
        assert not any(found[start:]), f"{parameter.name} is not zeroed"
        if parameter.base != "void" and not is_count_spoiled:
            assert len(found) >= len(whole), f"{parameter.name} is not zeroed"


def check_still_works(world):
    result, x = (c.c_float * 2)(), world.array(2)
    assert abi.tuff_read(abi.tuff_add(x, x), result, 8) == abi.TUFF_OK, abi.tuff_last_error()
    assert list(result) == [0, 2]


def test_the_headers_declare_what_the_library_exports():
    library = os.environ["TUFF_LIBRARY"]
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    assert {line.split()[-1] for line in symbols.splitlines()} == {f.name for f in FUNCTIONS}


TESTED = [f for f in FUNCTIONS if f.name not in INFALLIBLE | {"tuff_callback_fail"}]

ON_VULKAN = re.compile(
    "vulkan|wrap|read|eval|(?<!view_)host|export|import|context|step|reset|create|frozen"
)
CALLS = [
    pytest.param(device, function, id=f"{device}-{function.name}")
    for device in DEVICES
    for function in TESTED
    # The rest only record, and so never reach the device.
    if (ON_VULKAN.search(function.name) if device != "cpu" else "vulkan" not in function.name)
]
each_call = pytest.mark.parametrize(("worlds", "function"), CALLS, indirect=["worlds"])


@each_call
def test_each_spoiled_argument_is_refused(worlds, function):
    with scope():
        valid = Attempt(worlds, function)
    assert valid.status == abi.TUFF_OK, f"{valid.message}; give valid_calls.py a call that works"
    kinds = {kind for kind in HANDLES if not (worlds[0].is_on_cpu and "vulkan" in kind)}
    for parameter in function.parameters:
        for right, what, spoil in misuses(function, parameter, kinds):
            with scope():
                attempt = Attempt(worlds, function, parameter, spoil)
                try:
                    assert attempt.status in right
                    if attempt.status != abi.TUFF_OK:
                        check_failure(function, attempt, valid, parameter.base == "uint64_t")
                    elif attempt.made and worlds[0].is_on_cpu:
                        assert abi.tuff_eval(listed(attempt.made), 1) in EITHER
                except AssertionError as error:
                    raise AssertionError(f"{parameter.name} {what}: {attempt.message}") from error
        with scope():
            check_still_works(worlds[0])
    assert counts(worlds[0]) == (0, 0)


@each_call
def test_each_call_in_an_open_body_works_or_is_refused(worlds, function):
    def open_a_body(world, other, good):
        world.loop()
        return good

    for parameter in function.parameters[:1]:
        with scope():
            attempt = Attempt(worlds, function, parameter, open_a_body)
            if function.name in ("tuff_loop_end", "tuff_switch_next", "tuff_switch_end"):
                assert attempt.status == abi.TUFF_ERROR_STATE
            assert attempt.status in EITHER, attempt.message
    with scope():
        check_still_works(worlds[0])
    assert counts(worlds[0]) == (0, 0)


def test_the_cpu_refuses_vulkan_calls():
    with scope():
        x = worlds_on("cpu")[0].array(2)
        context, device = abi.tuff_context_of(x), sized("tuff_vulkan_device")
        for call in (
            lambda: abi.tuff_vulkan_context_describe(context, device),
            lambda: abi.tuff_vulkan_wrap(context, I32, 1, 0, 2, None, abi.tuff_destructor()),
            lambda: abi.tuff_vulkan_eval_into(x, 1, 0, 8),
            lambda: abi.tuff_vulkan_export(x),
            lambda: abi.tuff_vulkan_wait(context, 1, 1),
            lambda: abi.tuff_vulkan_signal(context, 1, 1),
        ):
            abi.tuff_clear_error()
            call()
            assert abi.tuff_last_status() == abi.TUFF_ERROR_UNSUPPORTED


@pytest.mark.parametrize("message", [None, b"", b"\xff"])
def test_a_callback_may_fail_with_any_message(message):
    assert abi.tuff_callback_fail(message) == abi.TUFF_ERROR_CALLBACK == abi.tuff_last_status()
    assert abi.tuff_last_error() == (b"no reason was given" if message is None else message)
    abi.tuff_clear_error()
