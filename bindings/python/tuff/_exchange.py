"""Arrays as bytes, in the format that all of Tuff's languages share."""

import ctypes
from typing import Any

from . import _abi as abi
from ._array import Array, handles, import_blob
from ._context import Context, default_context
from ._errors import check
from ._marshal import take_blob
from ._tree import arrays_of


def export_arrays(arrays: Any, *, history: bool = True) -> bytes:
    """Evaluates arrays and stores them in a versioned, checksummed form.

    With `history` it holds all that their derivatives need, as a pickle does. History that the
    arrays share is stored once.
    """
    found = arrays_of(arrays)
    return take_blob(abi.tuff_export(handles(found), len(found), bool(history)))


def import_arrays(data: bytes, *, context: Context | None = None) -> list[Array]:
    """The arrays that `export_arrays` stored. A variable that the context has is that variable."""
    blob, count = bytes(memoryview(data)), ctypes.c_uint64()
    check(abi.tuff_import_count(blob, len(blob), count))
    return import_blob(context or default_context(), blob, count.value)
