"""The methods of an array that only call the package's function of the same name.

Those functions are built on the array class, so a method looks its function up when it is called.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ._errors import ArgumentError
from ._value import Value

API_VERSION = "2025.12"
_API_VERSIONS = (None, "2021.12", "2022.12", "2023.12", "2024.12", API_VERSION)


def _package() -> ModuleType:
    return sys.modules[__name__.rpartition(".")[0]]


def _method(name: str) -> Callable[..., Any]:
    def method(self: Value, /, *arguments: Any, **options: Any) -> Any:
        return getattr(_package(), name)(self, *arguments, **options)

    method.__name__, method.__qualname__ = name, f"Array.{name}"
    method.__doc__ = f"`tuff.{name}` of this array."
    return method


class WithMethods(Value):
    __slots__ = ()

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version not in _API_VERSIONS:
            raise ArgumentError(f"Tuff has the Array API up to {API_VERSION}, not {api_version!r}")
        return _package()

    argsort = _method("argsort")
    clip = _method("clip")
    conj = conjugate = _method("conj")
    cumprod = _method("cumprod")
    cumsum = _method("cumsum")
    diagonal = _method("diagonal")
    dot = _method("dot")
    nonzero = _method("nonzero")
    repeat = _method("repeat")
    round = _method("round")
    searchsorted = _method("searchsorted")
    squeeze = _method("squeeze")
    std = _method("std")
    swapaxes = _method("swapaxes")
    take = _method("take")
    trace = _method("trace")
    var = _method("var")

    imag = property(_method("imag"))
    mT = property(_method("matrix_transpose"))
    real = property(_method("real"))
