"""Contexts, their devices, and their stand-ins in other processes."""

from __future__ import annotations

import collections
import ctypes
import dataclasses
import threading
import uuid
import weakref
from collections.abc import Callable
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from . import _abi as abi
from . import _callbacks
from ._array import Array, apply, convert, handles, import_blob, wrap
from ._cleanup import safe_start
from ._composite import Composite
from ._dtypes import BY_CODE, CODES, DType, as_dtype, float64, int64
from ._errors import ArgumentError, check, last_error, valid
from ._interrupt import watch_signals
from ._marshal import Ints, dims_list, int_tuple, sized, take_blob, text, unsigned
from ._platform import after_fork
from ._tree import arrays_among


@dataclasses.dataclass(frozen=True)
class Device:
    """A device. `name` is what `Context` takes, and `description` is the product's name."""

    name: str
    description: str
    is_gpu: bool


@dataclasses.dataclass(frozen=True)
class Stats:
    """What a context holds, and what it has done."""

    live_nodes: int
    live_handles: int
    device_bytes: int
    pooled_bytes: int
    kernels_compiled: int
    kernels_launched: int
    kernels_cached: int
    submissions: int


def _device(describe: Callable[..., int], which: int) -> Device:
    info = sized(abi.tuff_device_info)
    check(describe(which, info))
    return Device(info.name.decode(), info.description.decode(errors="replace"), bool(info.is_gpu))


def devices() -> list[Device]:
    """The CPU, and then the Vulkan devices, from the best."""
    count = ctypes.c_uint64()
    check(abi.tuff_device_count(count))
    return [_device(abi.tuff_device_describe, index) for index in range(count.value)]


class _Recording(threading.local):
    """How many bodies this thread has open: of one lane, and over whole arrays."""

    depth = 0
    programs = 0


class Context:
    """One device, one graph and its kernels. Any thread may use it.

    `device` is "cpu", "vulkan" or "vulkan:N". "auto" takes the one that the environment variable
    TUFF_DEVICE names, or else a hardware GPU that can run every program, or else the CPU.
    With f32 as the `default_float`, any hardware GPU will do.

    Args:
        default_float: float64 or float32. Python's floats, lists of them, new arrays, random
            numbers, and the quotients, means and functions of integers take it. A NumPy array keeps
            its own type.
        memory_limit: The most bytes that it may take; 0 for no limit.
        threads: The most threads that the CPU back end uses; 0 for all cores.
        fast_math: Allows contraction and the device's own, less accurate, functions.
        fusion: If false, each operation has a kernel of its own.
        check_nan: Checks each operation, slowly, and raises `NaNError` at the first to make a NaN.
        keep_history: Waits for each launch, and remembers it for `kernel_history`.

    It lives as long as it or any of its arrays is referred to, or until `close`, which the end of
    a `with` block calls.
    """

    _handle = 0

    def __init__(
        self,
        device: str | Device | None = "auto",
        *,
        default_float: DTypeLike = float64,
        memory_limit: int = 0,
        threads: int = 0,
        fast_math: bool = False,
        fusion: bool = True,
        check_nan: bool = False,
        keep_history: bool = False,
    ) -> None:
        name = device.name if isinstance(device, Device) else "auto" if device is None else device
        self._settings: dict[str, Any] = {
            "device": name,
            "memory_limit": unsigned(memory_limit, "memory_limit"),
            "threads": unsigned(threads, "threads"),
            "fast_math": bool(fast_math),
            "check_nan": bool(check_nan),
            "keep_history": bool(keep_history),
        }
        chosen = {key: value for key, value in self._settings.items() if key != "device"}
        self._settings["fusion"] = fusion
        if (floats := as_dtype(default_float)) is not float64:
            self._settings["default_float"], chosen["default_float"] = floats.name, CODES[floats]
        options = sized(abi.tuff_context_options, no_fusion=not fusion, **chosen)
        is_plain = fusion and not any(chosen.values())
        self._handle = valid(self._create(text(name), None if is_plain else options))
        self._device = _device(abi.tuff_context_describe, self._handle)
        code = abi.tuff_dtype()
        check(abi.tuff_context_default_float(self._handle, code))
        self._default_float: DType = BY_CODE[code.value]
        self._recording = _Recording()
        self._identity = uuid.uuid4().hex
        _process.by_handle[self._handle] = _process.by_identity[self._identity] = self
        self._has_log = False

    def _create(self, name: bytes, options: abi.tuff_context_options | None) -> int:
        if options is None:
            return abi.tuff_context_create(name)
        return abi.tuff_context_create_with(name, options)

    def __del__(self, release: Callable[[int], int] = abi.tuff_release) -> None:
        release(self._handle)

    def close(self) -> None:
        """Frees all that the context holds, now. Its arrays can no longer be used."""
        abi.tuff_release(self._handle)
        _process.forget(self)
        _process.by_handle.pop(self._handle, None)

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<tuff.Context {self._handle} on {self._device.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _stand_in, (self._identity, self._settings)

    @property
    def handle(self) -> int:
        """The `tuff_context` for C code, which is valid while this object lives."""
        return self._handle

    @property
    def device(self) -> Device:
        """The device that it computes on."""
        return self._device

    @property
    def default_float(self) -> DType:
        """The type for floats that have none of their own."""
        return self._default_float

    def array(self, data: Any, dtype: DTypeLike | None = None) -> Array:
        """A copy of a number, of nested lists, or of any array that NumPy or DLPack can read.

        Without `dtype`, the type is NumPy's, or `default_float` for Python's floats. A value that
        an integer type cannot hold is an error. A Tuff array keeps its derivatives, even if it
        comes from another context.
        """
        if isinstance(data, Composite):
            data = convert(self, data, None if dtype is None else as_dtype(dtype))
        if isinstance(data, Array) and data._context is not self:
            blob = take_blob(abi.tuff_export(handles([data]), 1, True))
            (copy,) = import_blob(self, blob, 1)
            copy = convert(self, copy, None if dtype is None else as_dtype(dtype))
            copy._original = weakref.ref(data)
            return copy
        return convert(self, data, None if dtype is None else as_dtype(dtype))

    def full(self, shape: Ints, value: Any, dtype: DTypeLike | None = None) -> Array:
        """Copies of `value`, which take no memory until they are needed."""
        dims = int_tuple(shape)
        if type(value) is float and len(dims) == 1:
            code = CODES[as_dtype(self._default_float if dtype is None else dtype)]
            return wrap(
                self, abi.tuff_full(self._handle, code, value, unsigned(dims[0], "the length"))
            )
        return apply(abi.tuff_broadcast_to, self.array(value, dtype), *dims_list(dims))

    def zeros(self, shape: Ints, dtype: DTypeLike | None = None) -> Array:
        """Zeros; by default of `default_float`."""
        return self.full(shape, 0.0, dtype)

    def ones(self, shape: Ints, dtype: DTypeLike | None = None) -> Array:
        """Ones; by default of `default_float`."""
        return self.full(shape, 1.0, dtype)

    def arange(self, count: SupportsIndex, dtype: DTypeLike | None = None) -> Array:
        """0, 1, ..., `count` - 1; int64 by default. `tuff.arange` takes a start and a step."""
        if isinstance(dtype, int | float):
            raise ArgumentError("Context.arange takes a count and a type; use tuff.arange")
        code = CODES[as_dtype(int64 if dtype is None else dtype)]
        return wrap(self, abi.tuff_arange(self._handle, code, unsigned(count, "the count")))

    def reset(self, keep: Any = ()) -> None:
        """Evaluates the arrays in `keep` and cuts their history; every other array goes stale.

        Variables stay variables. Pinned arrays, those of textures, meshes and optimisers, and
        compiled kernels stay too. If it fails, nothing has changed.
        """
        kept = arrays_among(keep)
        check(abi.tuff_graph_reset(self._handle, handles(kept), len(kept)))

    def detach(self) -> None:
        """Makes every existing array a constant to later derivatives. Variables stay variables."""
        check(abi.tuff_graph_detach(self._handle))

    def flush(self) -> None:
        """Starts the work that is queued for the device, without waiting for it."""
        check(abi.tuff_context_flush(self._handle))

    def sync(self) -> None:
        """Waits until the device has done all that has been evaluated."""
        if abi.tuff_context_sync(self._handle):
            raise last_error()

    def cancel(self) -> None:
        """Makes the evaluation that another thread is running raise `CancelledError`."""
        check(abi.tuff_context_cancel(self._handle))

    def trim(self) -> None:
        """Gives pooled memory back to the system."""
        check(abi.tuff_context_trim(self._handle))

    def stats(self) -> Stats:
        """Counts what the context holds and has done."""
        stats = sized(abi.tuff_stats)
        check(abi.tuff_context_stats(self._handle, stats))
        return Stats(*(getattr(stats, field.name) for field in dataclasses.fields(Stats)))

    def live_report(self, most: int = 10) -> str:
        """Text for finding a leak: the totals, and the `most` arrays that hold the most."""
        return take_blob(
            abi.tuff_context_live_report(self._handle, unsigned(most, "most"))
        ).decode()

    def kernel_history(self) -> str:
        """The lanes, times and source of each launch since the last call; see `keep_history`."""
        return take_blob(abi.tuff_context_kernel_history(self._handle)).decode()

    def set_log(self, log: Callable[[str, str], object] | None) -> None:
        """Sends each line of the log to `log(topic, line)`; the topics are "print" and "compile".

        At first the lines of `tuff.debug_print` go to standard output. None drops them all.
        """
        key = _callbacks.lend(lambda topic, line: log and log(_TOPICS.get(topic, "other"), line))
        check(abi.tuff_context_set_log(self._handle, _callbacks.log, key, _callbacks.destroy))
        self._has_log = True

    def _show_prints(self) -> None:
        """Not done at the start, since a log costs each compilation a call into Python."""
        if not self._has_log:
            self.set_log(_print_to_stdout)


_TOPICS = {abi.TUFF_LOG_PRINT: "print", abi.TUFF_LOG_COMPILE: "compile"}


def _print_to_stdout(topic: str, line: str) -> None:
    if topic == "print":
        print(line)


class _Process:
    """The contexts of this process."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.by_handle = weakref.WeakValueDictionary[int, Context]()
        self.by_identity = weakref.WeakValueDictionary[str, Context]()
        self.default: Context | None = None
        self.worker_device: str | None = None
        # Keeps the kernels of a worker's latest stand-ins from one task to the next.
        self.stand_ins = collections.deque[Context](maxlen=8)

    def forget(self, context: Context) -> None:
        if self.by_identity.get(context._identity) is context:
            del self.by_identity[context._identity]
        if self.default is context:
            self.default = None

    def after_fork(self) -> None:
        """A child cannot use an inherited Vulkan device, so it makes stand-ins for those."""
        self.lock = threading.RLock()
        for context in list(self.by_identity.values()):
            if context.device.name != "cpu":
                self.forget(context)


_process = _Process()
after_fork(_process.after_fork)
watch_signals()

# The default contexts that Tuff makes stand in for one another.
_DEFAULT_IDENTITY = "default"


# Stored pickles name this function.
def _stand_in(identity: str, settings: dict[str, Any]) -> Context:
    with _process.lock:
        context = _process.by_identity.get(identity)
        if context is None:
            settings = settings | {"device": _process.worker_device or settings["device"]}
            context = Context(**settings)
            _process.forget(context)
            context._identity = identity
            _process.by_identity[identity] = context
            _process.stand_ins.append(context)
        return context


def open_contexts() -> list[Context]:
    return list(_process.by_handle.values())


def context_of(handle: int) -> Context:
    return _process.by_handle[valid(abi.tuff_context_of(handle))]


class _Enclosing(threading.local):
    """The context in which this thread is recording a user's function."""

    context: Context | None = None


enclosing = _Enclosing()


class inside:
    """Makes a context the enclosing one for a `with` block."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def __enter__(self) -> None:
        self._outer, enclosing.context = enclosing.context, self._context

    @safe_start
    def __exit__(self, *exception: object) -> None:
        enclosing.context = self._outer


def default_context() -> Context:
    """The context for host data that meets no array. It is made on "auto" at first use.

    In a function that Tuff is recording, such as a loop's body, it is that function's context.
    """
    if enclosing.context:
        return enclosing.context
    if _process.default is None:
        _process.default = _stand_in(_DEFAULT_IDENTITY, {"device": "auto"})
    return _process.default


def set_default_context(context: Context | None) -> None:
    """Chooses the default context for every thread. None leaves the choice to Tuff again."""
    _process.default = context


def set_worker_device(device: str | None) -> None:
    """Chooses the device of the stand-ins that this process makes from now on.

    An unpickled array lands in the context that it came from or, in another process, in a
    stand-in for it. With None, a stand-in asks for the same device as the original did.
    """
    _process.worker_device = device
