"""Finds and loads the shared library."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._platform import LIBRARY_FILE

_CURE = f"install the package with pip, or set TUFF_LIBRARY to the path of a current {LIBRARY_FILE}"


class Library:
    """The library at TUFF_LIBRARY, or else the one inside the package."""

    def __init__(self, major: int, minor: int) -> None:
        self._path = os.environ.get("TUFF_LIBRARY") or str(Path(__file__).with_name(LIBRARY_FILE))
        if ctypes.sizeof(ctypes.c_void_p) != 8:
            raise ImportError("Tuff passes its handles as pointers, and needs a 64-bit Python")
        try:
            self._library = ctypes.CDLL(self._path)
        except OSError as error:
            raise ImportError(f"cannot load Tuff's library ({error}); {_CURE}") from None
        found = divmod(self.declare("tuff_version", ctypes.c_uint32)() // 1000, 1000)
        if found[0] != major or found[1] < minor:
            raise ImportError(
                f"{self._path} has version {found[0]}.{found[1]}, and this package needs "
                f"{major}.{minor}; {_CURE}"
            )

    def declare(self, name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
        try:
            function = self._library[name]
        except AttributeError:
            raise ImportError(f"{self._path} lacks {name}; {_CURE}") from None
        function.restype, function.argtypes = result, parameters
        return function

    def bare(self, declared: Any) -> Callable[..., Any]:
        """A declared function again, for arguments that are converted already."""
        function = self._library[declared.__name__]
        function.restype = declared.restype
        return function

    def brief(self, declared: Any) -> Callable[..., None]:
        """As `bare`, for a function that never waits: it keeps the GIL, and gives no result."""
        function = ctypes.PyDLL(self._path)[declared.__name__]
        function.restype = None
        return function
