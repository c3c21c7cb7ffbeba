"""Arrays from other libraries, by DLPack. NumPy opens the capsule; `Value.__dlpack__` exports."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._array import Array
from ._context import Context, default_context
from ._creation import chosen_context
from ._dtypes import CODES, as_dtype
from ._errors import DTypeError
from ._value import DLPACK_CPU
from ._wrapping import wrap_host


def from_dlpack(
    data: Any,
    *,
    device: Context | None = None,
    copy: bool | None = None,
    context: Context | None = None,
) -> Array:
    """An array with the elements of any library's tensor. `device` is another name for `context`.

    By default it copies, unless the tensor can never change, as a JAX array cannot. With
    `copy=False` it reads the tensor where it is, as `wrap_host` does, so you must not write to the
    tensor until `unwrap`. That takes a contiguous tensor and a context on the CPU, or else raises
    `BufferError`. A Tuff array keeps its derivatives.
    """
    context = chosen_context(context, device)
    if isinstance(data, Array):
        if copy is False and context not in (None, data.context):
            raise BufferError("an array moves to another context as a copy; leave out copy=False")
        return (context or data.context).array(data)
    context, host = context or default_context(), _on_host(data, copy)
    if copy is False and (obstacle := _obstacle_to_sharing(context, host)):
        raise BufferError(f"{obstacle}, so the tensor must be copied; leave out copy=False")
    return from_numpy(context, host, copy is False or (copy is None and _is_immutable(data)))


def from_numpy(context: Context, host: NDArray[Any], is_constant: bool) -> Array:
    """Shares the memory where it can, if that is known to stay as it is."""
    if is_constant and not _obstacle_to_sharing(context, host):
        return wrap_host(host, context=context)
    return context.array(host, as_dtype(host.dtype))


def _on_host(data: Any, copy: bool | None) -> NDArray[Any]:
    if not hasattr(data, "__dlpack__"):
        raise AttributeError(f"a {type(data).__name__} has no __dlpack__; use tuff.array")
    # PyTorch keeps the sign of `z.conj().imag` in a flag, which its DLPack export drops.
    if hasattr(data, "is_neg") and data.is_neg():
        if copy is False:
            raise BufferError(
                "the tensor is a negated view, so must be copied; leave out copy=False"
            )
        data = data.resolve_neg()
    try:
        if data.__dlpack_device__()[0] == DLPACK_CPU[0]:
            # An older producer takes no options, and NumPy tries again only if there are none.
            return np.from_dlpack(data)
        return np.from_dlpack(data, device="cpu", copy=copy)
    except (RuntimeError, BufferError) as error:
        if "Unsupported dtype" not in str(error):
            raise
        raise DTypeError(
            f"Tuff lacks the tensor's type; convert it to one of {', '.join(map(str, CODES))}"
        ) from None


def _obstacle_to_sharing(context: Context, host: NDArray[Any]) -> str | None:
    if context.device.name != "cpu":
        return f"the context is on {context.device.name}"
    if not (host.flags.c_contiguous and host.flags.aligned):
        return "its elements are not packed row-major"
    return None


def _is_immutable(data: Any) -> bool:
    """DLPack's read-only flag does not tell: it binds the consumer, and the producer may write."""
    return "jax" in sys.modules and isinstance(data, sys.modules["jax"].Array)
