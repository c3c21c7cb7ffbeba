"""Tuff functions as functions of PyTorch and JAX. Each is imported only when it is asked for."""

import importlib
from collections.abc import Callable
from typing import Any

from ._context import Context

Function = Callable[..., Any]


def to_torch(f: Function, *, context: Context | None = None) -> Function:
    """`f`, which takes and gives Tuff arrays, as a function of PyTorch's tensors.

    Arguments and results may be structures, and other arguments are passed on. It has derivatives
    of every order in both modes, and works under `torch.func`. They use the history that the call
    recorded, so `f` is called once.

    Args:
        context: Where it computes. By default, in that of the arrays that `f` captures, or else in
            the default context.
    """
    return _wrap("._torch", f, context)


def to_jax(f: Function, *, context: Context | None = None) -> Function:
    """As `to_torch`, for JAX's arrays and transformations, `jit` among them.

    `f` must be pure. Under `jit` it is called once to find the shapes of its results, and then
    once in each run.
    """
    return _wrap("._jax", f, context)


def _wrap(module: str, f: Function, context: Context | None) -> Function:
    wrapped: Function = importlib.import_module(module, __package__).wrap(f, context)
    return wrapped
