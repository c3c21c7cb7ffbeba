"""The operations of `_layer_ops` as one PyTorch function."""

import functools
import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from ._context import Context
from ._errors import DTypeError, UnsupportedError
from ._layer_ops import Call, Derivative, Indices, Layer, Op, Tape, batch, run
from ._tree import leaves


class _Slot(np.ndarray[Any, Any]):
    """The memory of a *token*: a tensor that holds a key, and keeps the tape of that key alive.

    PyTorch frees the tensors that a function has saved after the backward pass, but keeps its other
    state for as long as the result. So saving a token gives a tape the life that users expect.
    """

    tape: Tape | None = None


_slots = weakref.WeakValueDictionary[int, _Slot]()
_keys = itertools.count()


def _new_token() -> torch.Tensor:
    key = next(_keys)
    _slots[key] = slot = np.array([key], np.int64).view(_Slot)
    return torch.from_numpy(slot)


def _apply(op: Op, earlier: torch.Tensor | None, inputs: Sequence[torch.Tensor]) -> Any:
    if torch.jit.is_tracing() or get_proxy_mode():
        raise UnsupportedError(
            "PyTorch is tracing a graph, and would take the Tuff function's results for constants; "
            "use torch.compile, or torch.func.jvp in place of linearize"
        )
    is_recording = torch.is_grad_enabled()
    varied = tuple(at for at, x in enumerate(inputs) if is_recording and x.requires_grad)
    return _Function.apply(op, varied, earlier, _new_token(), *inputs)


def _on_host(x: torch.Tensor) -> NDArray[Any]:
    if x.dtype == torch.bfloat16:
        raise DTypeError("Tuff has no bfloat16; convert the tensor with .float()")
    try:
        host: NDArray[Any] = x.numpy(force=True)
    except RuntimeError as error:
        if "Batching rule" not in str(error):
            raise
        raise UnsupportedError(
            "`vectorize` and `is_grads_batched` cannot map a Tuff function; use torch.func"
        ) from None
    return host


# How many arguments of `_Function` come before the operation's inputs.
_FIXED = 4


class _Function(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(op: Op, varied: Indices, earlier: Any, token: Any, *inputs: torch.Tensor) -> Any:
        source = None if earlier is None else _slots.get(earlier.item())
        tape = run(op, getattr(source, "tape", None), list(map(_on_host, inputs)), varied=varied)
        _slots[token.item()].tape = tape
        # These are copies, since PyTorch may write to them.
        device = inputs[0].device if inputs else None
        return tuple(torch.from_numpy(y.numpy()).to(device) for y in tape.outputs)

    @staticmethod
    def setup_context(ctx: Any, arguments: Any, outputs: Any) -> None:
        ctx.op, _, _, *saved = arguments
        ctx.are_floats = [y.is_floating_point() for y in outputs]
        ctx.mark_non_differentiable(*(y for y in outputs if not y.is_floating_point()))
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)

    @staticmethod
    def backward(ctx: Any, *cotangents: Any) -> Any:
        found = _differentiate(ctx, True, cotangents, ctx.needs_input_grad[_FIXED:])
        return (None,) * _FIXED + found

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return _differentiate(ctx, False, tangents[_FIXED:], ctx.are_floats)

    @staticmethod
    def vmap(
        info: Any, axes: Any, op: Op, varied: Indices, earlier: Any, token: Any, *inputs: Any
    ) -> Any:
        axes = axes[_FIXED:]
        op = batch(op, [axis is not None for axis in axes])

        def batched(x: Any, axis: int | None, is_mapped: bool) -> Any:
            if axis is not None:
                return x.movedim(axis, 0)
            return x.expand(info.batch_size, *x.shape) if is_mapped else x

        outputs = _Function.apply(
            op, varied, earlier, token, *map(batched, inputs, axes, op.mapped)
        )
        return outputs, (0,) * len(outputs)


def _differentiate(
    ctx: Any, is_reverse: bool, seeds: Sequence[Any], is_wanted: Sequence[bool]
) -> tuple[Any, ...]:
    """None stands for zero, among the seeds and among the results."""
    token, *primals = ctx.saved_tensors
    seeded = tuple(at for at, x in enumerate(seeds) if x is not None and x.is_floating_point())
    wanted = tuple(at for at, flag in enumerate(is_wanted) if flag)
    found = {}
    if seeded and wanted:
        op = Derivative(ctx.op, len(primals), is_reverse, seeded, wanted)
        results = _apply(op, token, [*primals, *(seeds[at] for at in seeded)])
        found = dict(zip(wanted, results, strict=True))
    return tuple(map(found.get, range(len(is_wanted))))


def wrap(f: Callable[..., Any], context: Context | None) -> Any:
    def guarded(is_recording: bool, positional: Any, named: Any) -> Any:
        # PyTorch has turned recording off, and so would give NumPy a parameter that `f` captures.
        with torch.set_grad_enabled(is_recording):
            result = f(*positional, **named)
        if any(map(torch.is_tensor, leaves([result]))):
            raise DTypeError("the function returned a tensor; compute that outside the function")
        return result

    layer = Layer(guarded, context)

    @functools.wraps(f, updated=())
    def wrapped(*positional: Any, **named: Any) -> Any:
        arguments: Any = (torch.is_grad_enabled(), positional, named), {}
        found = leaves(arguments)
        is_input = [isinstance(x, torch.Tensor | np.ndarray) for x in found]
        call = Call(layer, arguments, is_input, {})
        inputs = itertools.compress(found, is_input)
        tensors = [x if torch.is_tensor(x) else torch.from_numpy(np.array(x)) for x in inputs]
        outputs = _apply(call, None, tensors)
        return call.result.fill(outputs)

    # `torch.compile` breaks its graph here, instead of tracing Tuff's own code.
    return torch.compiler.disable(wrapped)
