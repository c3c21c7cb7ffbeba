"""The ownership of a handle, and all that can be asked of an array without recording."""

from __future__ import annotations

import contextlib
import ctypes
import math
import struct
import sys
import threading
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi as abi
from ._bare import brief
from ._callers import is_computing, is_testing
from ._cleanup import safe_call, safe_start
from ._dtypes import DType
from ._errors import (
    ArgumentError,
    DerivativeError,
    DTypeError,
    Error,
    InvalidHandleError,
    ShapeError,
    StateError,
    check,
)
from ._host_view import view_host
from ._marshal import take_blob, text

# An array names its context, which makes arrays. Only annotations may look up the layers for it.
if TYPE_CHECKING:
    from ._context import Context

# DLPack's device type and number for host memory.
DLPACK_CPU = 1, 0

_RELEASE = safe_call(abi.tuff_release)
_RELEASE_ARRAY = safe_call(brief(abi.tuff_release))
_INFO_SIZE = ctypes.sizeof(abi.tuff_array_info)
# Room for an element of any type.
_Element = ctypes.c_char * 8
# A view of a NumPy array's first 0 bytes passes its address sooner than `ctypes.data` does.
_start_of: Any = (ctypes.c_char * 0).from_buffer


class Owner:
    """Releases its handle when it is collected, and keeps its context alive until then."""

    __slots__ = ("__weakref__", "_context", "_handle")

    _context: Context
    _handle: int

    # The default argument outlives the module's globals, which are cleared at exit. No signal's
    # handler may run here, since Python would swallow its exception.
    @safe_start
    def __del__(self, release: Any = _RELEASE) -> None:
        try:  # noqa: SIM105
            release[self._handle]
        except AttributeError:
            pass  # Its constructor failed.

    @property
    def handle(self) -> int:
        """The handle for C code, which is valid while this object lives."""
        return self._handle

    @property
    def context(self) -> Context:
        """The context that it belongs to."""
        return self._context


class _Differentiated(threading.local):
    """The arrays for which this thread is differentiating a user's function now."""

    arrays: tuple[Owner, ...] = ()


_differentiated = _Differentiated()


class differentiating:
    """For a `with` block in which no value that depends on `arrays` may become plain numbers."""

    def __init__(self, arrays: Iterable[Owner]) -> None:
        self._outer = _differentiated.arrays
        self._arrays = (*self._outer, *arrays)

    def __enter__(self) -> None:
        _differentiated.arrays = self._arrays

    @safe_start
    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _differentiated.arrays = self._outer
        # For `out[i] = x`, NumPy replaces the error with one that blames a sequence.
        if isinstance(error, ValueError) and isinstance(error.__cause__, DerivativeError):
            raise error.__cause__ from None


class Value(Owner):
    __slots__ = ("_argument", "_dtype", "_original", "_shape")

    # The handle, converted for a bare function.
    _argument: Any
    _dtype: DType
    _shape: tuple[int, ...] | None
    # Set only on a copy from another context.
    _original: weakref.ref[Value]

    @safe_start
    def __del__(self, release: Any = _RELEASE_ARRAY) -> None:
        try:  # noqa: SIM105
            release[self._argument]
        except AttributeError:
            pass  # An interrupt came as it was made.

    def _describe(self) -> abi.tuff_array_info:
        info = abi.tuff_array_info(_INFO_SIZE)
        check(abi.tuff_describe(self._handle, info))
        self._shape = tuple(info.dims[: info.rank])
        return info

    @property
    def dtype(self) -> DType:
        """The type of the elements, as a NumPy dtype."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis. A value of a body has none."""
        if self._shape is None:
            self._describe()
        return self._shape or ()

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take, once they are computed."""
        return self.size * self._dtype.itemsize

    @property
    def is_variable(self) -> bool:
        """Whether derivatives can be taken with respect to it."""
        return bool(self._describe().is_variable)

    @property
    def is_evaluated(self) -> bool:
        """Whether reading it would launch no kernel."""
        return bool(self._describe().is_evaluated)

    @property
    def label(self) -> str:
        """Its name in reports and printed graphs, which can be set."""
        return take_blob(abi.tuff_label(self._handle)).decode()

    @label.setter
    def label(self, label: str) -> None:
        check(abi.tuff_set_label(self._handle, text(label)))

    def numpy(self) -> NDArray[Any]:
        """Computes the array, and copies it to a new NumPy array, which has no derivative."""
        host = np.empty(self.shape, self._dtype)
        check(abi.tuff_read(self._handle, _start_of(host), host.nbytes))
        return host

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return self.numpy().tolist()

    def item(self) -> Any:
        """The one element, as a Python number, which has no derivative."""
        if self._shape != () and self.size != 1:
            raise ShapeError(f"an array of shape {self.shape} is not one number; use numpy()")
        element = _Element()
        check(abi.tuff_read(self._handle, element, 8))
        return struct.unpack_from(self._dtype.char, element)[0]

    def _note_conversion(self) -> None:
        """`math`, NumPy and SciPy convert unasked, so the library must know what they took."""
        caller = sys._getframe(1).f_back
        if self._dtype.kind == "f" and not is_testing(caller):
            may_be_log = not is_computing(caller)
            self._tell_conversion(may_be_log)
            # The number can come back in the context that the array was copied from, too.
            original = self._original() if hasattr(self, "_original") else None
            if original is not None:
                with contextlib.suppress(InvalidHandleError):
                    original._tell_conversion(may_be_log)

    def _tell_conversion(self, may_be_log: bool) -> None:
        own = [x._handle for x in _differentiated.arrays if x._context is self._context]
        listed = (abi.tuff_array * len(own))(*own)
        check(abi.tuff_note_conversion(self._handle, listed, len(own), may_be_log))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("reading a Tuff array always copies it; leave out copy=False")
        host = np.asarray(self.numpy(), dtype)
        if host.dtype.kind not in "biu":
            self._note_conversion()
        return host

    def _view_host(self) -> NDArray[Any]:
        return view_host(self._handle, self._dtype, self.shape)

    def __dlpack__(
        self,
        *,
        stream: None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A copy, unless `copy` is False: PyTorch, for one, writes to a read-only tensor too."""
        is_on_cpu = self._context.device.name == "cpu"
        if stream is not None:
            raise ArgumentError("the tensor is in host memory, which has no stream; pass None")
        if dl_device is not None and tuple(dl_device) != DLPACK_CPU:
            raise BufferError(f"Tuff exports to the CPU alone, and not to the device {dl_device}")
        if copy is False and not is_on_cpu:
            raise BufferError("an array on Vulkan reaches the host as a copy; leave out copy=False")
        if copy is False and (max_version is None or max_version[0] < 1):
            raise BufferError("DLPack before 1.0 has no read-only tensors; leave out copy=False")
        host = self._view_host() if is_on_cpu else self.numpy()
        self._note_conversion()
        # NumPy sets the flags: read-only for a view, and "copied" only for a copy of its own.
        return host.__dlpack__(max_version=max_version, copy=copy is not False)

    def __dlpack_device__(self) -> tuple[int, int]:
        """What is exported is in host memory, whichever device computed it."""
        return DLPACK_CPU

    def __bool__(self) -> bool:
        if self._describe().is_in_body:
            raise StateError(
                "Python cannot branch on a value of a body, since each lane has its own; "
                "use tuff.where or tuff.cond, and & | ~ for and, or, not"
            )
        if self.size != 1:
            raise ShapeError(
                f"an array of shape {self.shape} is neither true nor false; use tuff.where or "
                "tuff.cond to choose for each lane, or any() or all()"
            )
        return bool(self.item())

    def __float__(self) -> float:
        number = float(self.item())
        self._note_conversion()
        return number

    # These have no derivative to lose, so they do not go through `__float__`.
    def __floor__(self) -> int:
        return math.floor(float(self.item())) if self._dtype.kind == "f" else int(self)

    def __ceil__(self) -> int:
        return math.ceil(float(self.item())) if self._dtype.kind == "f" else int(self)

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self._dtype.kind not in "iu" or self.ndim:
            raise DTypeError(f"a {self._dtype} array of shape {self.shape} is not an index")
        return int(self.item())

    def __len__(self) -> int:
        if not self.shape:
            raise DTypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __repr__(self) -> str:
        try:
            info = self._describe()
            if info.is_in_body:
                return f"Array(<a value of a body>, dtype={self._dtype})"
            values = np.array2string(self.numpy(), separator=", ", prefix="Array(")
        except Error as error:
            return f"Array(<{error}>, dtype={self._dtype})"
        facts = [values, f"dtype={self._dtype}", f"device={self._context.device.name!r}"]
        facts += [f"shape={self.shape}"] * ("..." in values or self.size == 0)
        facts += [f"label={self.label!r}"] * bool(self.label) + ["variable"] * info.is_variable
        return f"Array({', '.join(facts)})"

    def __str__(self) -> str:
        try:
            return str(self.numpy())
        except StateError:
            return repr(self)

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)
