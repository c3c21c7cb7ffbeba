"""The operations of `_layer_ops` as one JAX primitive.

Its first operand and its first result are *tokens*, which name tapes. Passing a token from an
operation to its derivative also tells XLA which of the two must run first.
"""

import functools
import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from numpy.typing import NDArray

from ._context import Context
from ._dtypes import as_dtype, float32, float64, int32, int64, uint32, uint64
from ._errors import DerivativeError, DTypeError
from ._layer_ops import (
    Call,
    Derivative,
    Indices,
    Layer,
    Op,
    Tape,
    batch,
    derivative_in,
    forms_of,
    run,
    transpose,
)
from ._tree import leaves

# JAX may have no 64-bit integers, so a token is a key's two halves. The key 0 names no tape.
_NO_TOKEN = np.zeros(2, np.uint32)
_TOKEN = jax.core.ShapedArray(_NO_TOKEN.shape, _NO_TOKEN.dtype)
# What results become unless JAX has 64-bit types.
_NARROWED = {float64: float32, int64: int32, uint64: uint32}


class _Tapes:
    """A compiled program does not say when it is done with a token, so the tapes are a cache.

    One that has been used goes when the next call begins. If a derivative finds its tape gone, it
    calls the function again.
    """

    MOST = 64

    def __init__(self) -> None:
        # Reentrant, since the collector may run `drop` anywhere.
        self._lock = threading.RLock()
        self._tapes: dict[int, Tape] = {}
        self._used: set[int] = set()
        self._keys = itertools.count(1)

    def put(self, tape: Tape) -> int:
        with self._lock:
            self._tapes[key := next(self._keys)] = tape
            for oldest in list(self._tapes)[: -self.MOST]:
                self.drop(oldest)
            return key

    def use(self, key: int) -> Tape | None:
        with self._lock:
            if tape := self._tapes.get(key):
                self._used.add(key)
            return tape

    def drop(self, key: int) -> None:
        with self._lock:
            self._used.discard(key)
            self._tapes.pop(key, None)

    def drop_used(self) -> None:
        with self._lock:
            for key in list(self._used):
                self.drop(key)


_tapes = _Tapes()


def _run(
    op: Op, varied: Indices | None, token: Any, inputs: Sequence[Any], are_constant: bool
) -> tuple[int, Tape]:
    """Gives the key of the new tape, which is kept only if `varied` is given."""
    if varied is not None and derivative_in(op) is None:
        _tapes.drop_used()
    earlier = _tapes.use(int.from_bytes(np.asarray(token).tobytes(), "little"))
    tape = run(op, earlier, list(map(np.asarray, inputs)), varied=varied, are_constant=are_constant)
    return 0 if varied is None else _tapes.put(tape), tape


def _token(key: int) -> NDArray[np.uint32]:
    return np.frombuffer(key.to_bytes(8, "little"), np.uint32)


def _narrow(op: Op, host: NDArray[Any]) -> NDArray[Any]:
    narrow = host.astype(op.call.narrowed.get(host.dtype, host.dtype), copy=False)
    if narrow is not host and (lost := host[narrow != host]).size:
        raise DTypeError(
            f"the function returned {lost[0]}, which JAX's {narrow.dtype} cannot hold; set "
            "jax_enable_x64, or keep the low bits with astype"
        )
    return narrow


def _run_now(token: Any, *inputs: Any, op: Op, varied: Indices | None) -> list[Any]:
    key, tape = _run(op, varied, token, inputs, all(isinstance(x, jax.Array) for x in inputs))
    token = jax.device_put(_token(key))
    weakref.finalize(token, _tapes.drop, key)
    return [token, *(jax.device_put(_narrow(op, y.numpy())) for y in tape.outputs)]


def _run_later(token: Any, *inputs: Any, op: Op, varied: Indices | None) -> Any:
    def callback(token: Any, *inputs: Any) -> list[Any]:
        # XLA reuses the memory of the inputs, and copies the outputs.
        key, tape = _run(op, varied, token, inputs, False)
        is_on_cpu = tape.context.device.name == "cpu"
        outputs = (y._view_host() if is_on_cpu else y.numpy() for y in tape.outputs)
        return [_token(key), *(_narrow(op, y) for y in outputs)]

    return jax.pure_callback(callback, _abstract(token, *inputs, op=op), token, *inputs)


def _abstract(token: Any, *inputs: Any, op: Op, varied: Indices | None = None) -> list[Any]:
    forms, narrowed = op.forms(forms_of(inputs)), op.call.narrowed
    return [_TOKEN, *(jax.core.ShapedArray(s, narrowed.get(dtype, dtype)) for s, dtype in forms)]


def _is_zero(x: Any) -> bool:
    return isinstance(x, ad.Zero) or x.dtype == jax.dtypes.float0


def _jvp(primals: Any, tangents: Any, *, op: Op, varied: Indices | None) -> tuple[Any, Any]:
    (earlier, *inputs), tangents = primals, tangents[1:]
    seeded = tuple(at for at, tangent in enumerate(tangents) if not _is_zero(tangent))
    derivative = derivative_in(op)
    # If only a derivative's seeds vary, it is its own derivative, and stays transposable.
    count = derivative.primal_count if derivative else len(inputs)
    is_linear = all(at >= count for at in seeded)
    kept = varied if is_linear else tuple(sorted({*seeded, *(varied or ())}))
    outputs = _primitive.bind(*primals, op=op, varied=kept)
    wanted = tuple(at for at, y in enumerate(outputs[1:]) if jnp.issubdtype(y.dtype, jnp.floating))
    found = [ad.Zero(jax.typeof(y).to_tangent_aval()) for y in outputs]
    if seeded and wanted:
        if is_linear:
            operands = earlier, *inputs[:count], *map(ad.instantiate_zeros, tangents[count:])
        else:
            op = Derivative(op, len(inputs), False, seeded, wanted)
            operands = outputs[0], *inputs, *(tangents[at] for at in seeded)
        for at, y in zip(wanted, _primitive.bind(*operands, op=op, varied=None)[1:], strict=True):
            found[1 + at] = y
    return outputs, found


def _transpose(cotangents: Any, token: Any, *inputs: Any, op: Op, varied: Indices | None) -> Any:
    derivative, cotangents = derivative_in(op), cotangents[1:]
    count = derivative.primal_count if derivative else len(inputs)
    if any(map(ad.is_undefined_primal, (token, *inputs[:count]))):
        raise DerivativeError("JAX can transpose only a Tuff function's derivatives; use jax.vjp")
    given = tuple(at for at, cotangent in enumerate(cotangents) if not _is_zero(cotangent))
    wanted = tuple(at for at, seed in enumerate(inputs[count:]) if ad.is_undefined_primal(seed))
    found = [None] * (1 + len(inputs))
    if given:
        operands = token, *inputs[:count], *(cotangents[at] for at in given)
        results = _primitive.bind(*operands, op=transpose(op, given, wanted), varied=None)
        for at, result in zip(wanted, results[1:], strict=True):
            found[1 + count + at] = result
    return found


def _batch(operands: Any, axes: Any, *, op: Op, varied: Indices | None) -> tuple[Any, Any]:
    (token, *inputs), mapped = operands, [axis is not None for axis in axes[1:]]
    # Tokens that differ between the elements name no one tape.
    token = token if axes[0] is None else _NO_TOKEN
    if not any(mapped):
        outputs = _primitive.bind(token, *inputs, op=op, varied=varied)
        return outputs, [None] * len(outputs)
    first = 1 + mapped.index(True)
    length, op = operands[first].shape[axes[first]], batch(op, mapped)

    def batched(x: Any, axis: int | None, is_mapped: bool) -> Any:
        if axis is not None:
            return jnp.moveaxis(x, axis, 0)
        return jnp.broadcast_to(x, (length, *x.shape)) if is_mapped else x

    inputs = list(map(batched, inputs, axes[1:], op.mapped))
    outputs = _primitive.bind(token, *inputs, op=op, varied=varied)
    return outputs, [None, *[0] * (len(outputs) - 1)]


_primitive = Primitive("tuff")
_primitive.multiple_results = True
_primitive.def_impl(_run_now)
_primitive.def_abstract_eval(_abstract)
mlir.register_lowering(_primitive, mlir.lower_fun(_run_later))
ad.primitive_jvps[_primitive] = _jvp
ad.primitive_transposes[_primitive] = _transpose
batching.primitive_batchers[_primitive] = _batch


def wrap(f: Callable[..., Any], context: Context | None) -> Any:
    # JAX opens the classes that are registered with it, and Tuff's own walk any other dataclass.
    @functools.wraps(f, updated=())
    def on_leaves(structure: Any, parts: list[Any]) -> Any:
        positional, named = jax.tree.unflatten(structure, parts)
        return jax.tree.flatten(f(*positional, **named))

    layer = Layer(on_leaves, context)

    @functools.wraps(f, updated=())
    def wrapped(*positional: Any, **named: Any) -> Any:
        parts, structure = jax.tree.flatten((positional, named))
        arguments: Any = (structure, parts), {}
        found = leaves(arguments)
        is_input = [isinstance(x, jax.Array | np.ndarray) for x in found]
        inputs = [jnp.asarray(x) for x in itertools.compress(found, is_input)]
        for x in inputs:
            as_dtype(x.dtype)
        # The setting belongs to this thread, and a compiled program calls back on another.
        call = Call(layer, arguments, is_input, {} if jax.config.jax_enable_x64 else _NARROWED)
        outputs = _primitive.bind(_NO_TOKEN, *inputs, op=call, varied=None)
        parts, structure = call.result.fill(outputs[1:])
        return jax.tree.unflatten(structure, parts)

    return wrapped
