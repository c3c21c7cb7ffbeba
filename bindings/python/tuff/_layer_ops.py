"""A Tuff function as an operation of another framework, which differentiates and batches it.

The derivative of an operation is an operation, and so is a batch of one. So the Hessian of `f`
runs `Call(f)`, then `Batch(Derivative(Call(f)))`, and then a batch of the derivative of that.

Each run leaves a *tape*: its inputs and outputs as Tuff arrays, with their history. A derivative
starts from the tape of the operation that it differentiates, and so does not call `f` again.
"""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _graph
from ._array import Array, convert
from ._context import Context, inside
from ._derivatives import has_derivative, jvp, variable, vjp
from ._dlpack import from_numpy
from ._dtypes import HOST_SCALARS, DType
from ._errors import ArgumentError, DerivativeError, ShapeError
from ._operands import context_among, in_found_context
from ._programs import vmap
from ._tree import Template, leaves, rebuild
from ._value import differentiating

Indices: TypeAlias = tuple[int, ...]


class Form(NamedTuple):
    shape: tuple[int, ...]
    dtype: DType


Forms: TypeAlias = tuple[Form, ...]


def forms_of(arrays: Sequence[Any]) -> Forms:
    return tuple(Form(tuple(x.shape), x.dtype) for x in arrays)


class Layer:
    """The user's function, and what all its calls share."""

    def __init__(self, function: Callable[..., Any], context: Context | None) -> None:
        self.function, self.context = function, context
        self.latest_context: Callable[[], Context | None] = lambda: None


class Call:
    """The function, with all its arguments but the framework's arrays, which are the inputs."""

    # The structure of the result, once the function has been called.
    result: Template

    def __init__(
        self, layer: Layer, arguments: Any, is_input: Sequence[bool], narrowed: dict[DType, DType]
    ) -> None:
        """`narrowed` gives the type that a result takes if the framework lacks its own.

        Floats are narrowed here. Integers are narrowed once they are read, and seen to fit.
        """
        self.layer, self._is_input, self.narrowed = layer, is_input, narrowed
        found = leaves(arguments)
        self._constants = [0 if flag else x for x, flag in zip(found, is_input, strict=True)]
        self._arguments = rebuild(arguments, self._constants)
        self._known: dict[Forms, Forms] = {}

    def __repr__(self) -> str:
        return getattr(self.layer.function, "__name__", "function")

    @property
    def call(self) -> Call:
        return self

    def apply(self, context: Context, inputs: Sequence[Array]) -> list[Array]:
        supply = iter(inputs)
        pairs = zip(self._constants, self._is_input, strict=True)
        positional, named = rebuild(self._arguments, (next(supply) if f else x for x, f in pairs))
        result = [self.layer.function(*positional, **named)]
        result = rebuild(result, (self._as_output(context, leaf) for leaf in leaves(result)))
        outputs = [leaf for leaf in leaves(result) if isinstance(leaf, Array)]
        if any(y.context is not context for y in outputs):
            error = ArgumentError("the function returned an array of another context than its own")
            error._contexts = tuple(y.context for y in outputs)
            raise error
        forms = forms_of(outputs)
        if (before := self._known.setdefault(forms_of(inputs), forms)) != forms:
            raise ShapeError(
                f"the function returned {_describe(forms)}, and {_describe(before)} when it was "
                "traced; the shapes of its results may depend only on the shapes of its arguments"
            )
        self.result = Template(result[0])
        return outputs

    def _as_output(self, context: Context, leaf: Any) -> Any:
        if not isinstance(leaf, (Array, np.ndarray, *HOST_SCALARS)):
            return leaf
        array = convert(context, leaf)
        if array.dtype.kind != "f":
            return array
        return array.astype(self.narrowed.get(array.dtype, array.dtype))

    def forms(self, inputs: Forms) -> Forms:
        """Those of the outputs. If need be it calls the function, and computes nothing."""
        if inputs not in self._known:
            # Ones are the safest floats, and zeros the safest indices, should it read them.
            self.in_context(
                lambda context: self.apply(
                    context, [context.full(x.shape, x.dtype.kind == "f", x.dtype) for x in inputs]
                )
            )
        return self._known[inputs]

    def in_context(self, record: Callable[[Context], Any]) -> Any:
        def noting(context: Context) -> Any:
            found = record(context)
            self.layer.latest_context = weakref.ref(context)
            return found

        known = self.layer.context or context_among(self._constants)
        return in_found_context(known, noting, self.layer.latest_context())


def _describe(forms: Forms) -> str:
    return ", ".join(f"{dtype} of shape {shape}" for shape, dtype in forms) or "no array"


@dataclasses.dataclass(frozen=True)
class Derivative:
    """Its inputs are the `primal_count` inputs of `of`, and then the seeds.

    In forward mode the seeds are for the inputs of `of` that `seeded` names, and it gives tangents
    for the outputs that `wanted` names. In reverse mode, the two lists swap their roles.
    """

    of: Op
    primal_count: int
    is_reverse: bool
    seeded: Indices
    wanted: Indices

    @property
    def call(self) -> Call:
        return self.of.call

    @property
    def varied(self) -> Indices:
        return self.wanted if self.is_reverse else self.seeded

    def apply(self, context: Context, inputs: Sequence[Array]) -> list[Array]:
        primals, seeds = inputs[: self.primal_count], inputs[self.primal_count :]
        xs = [variable(x) if at in self.varied else x for at, x in enumerate(primals)]
        with differentiating(xs[at] for at in self.varied):
            ys = self.of.apply(context, xs)
        return self.differentiate(xs, ys, seeds)

    def differentiate(
        self, xs: Sequence[Array], ys: Sequence[Array], seeds: Sequence[Array]
    ) -> list[Array]:
        outputs = [ys[at] for at in (self.seeded if self.is_reverse else self.wanted)]
        mode = vjp if self.is_reverse else jvp
        return list(mode(outputs, [xs[at] for at in self.varied], list(seeds)))

    def forms(self, inputs: Forms) -> Forms:
        primals = inputs[: self.primal_count]
        forms = primals if self.is_reverse else self.of.forms(primals)
        return tuple(forms[at] for at in self.wanted)


@dataclasses.dataclass(frozen=True)
class Batch:
    """The inputs that are `mapped`, and all outputs, have a new leading axis."""

    of: Op
    mapped: tuple[bool, ...]

    @property
    def call(self) -> Call:
        return self.of.call

    def apply(self, context: Context, inputs: Sequence[Array]) -> list[Array]:
        axes = [0 if is_mapped else None for is_mapped in self.mapped]
        return list(vmap(lambda *rows: self.of.apply(context, rows), axes)(*inputs))

    def forms(self, inputs: Forms) -> Forms:
        length = inputs[self.mapped.index(True)].shape[0]
        pairs = zip(inputs, self.mapped, strict=True)
        rows = tuple(Form(x.shape[is_mapped:], x.dtype) for x, is_mapped in pairs)
        return tuple(Form((length, *y.shape), y.dtype) for y in self.of.forms(rows))


Op: TypeAlias = Call | Derivative | Batch


def derivative_in(op: Op) -> Derivative | None:
    """The derivative that `op` is, or is a batch of."""
    while isinstance(op, Batch):
        op = op.of
    return op if isinstance(op, Derivative) else None


def batch(op: Op, mapped: Sequence[bool]) -> Batch:
    """It maps all seeds too, which the caller broadcasts, so that its transpose is a batch."""
    return Batch(op, _with_seeds(op, tuple(mapped)))


def _with_seeds(op: Op, mapped: tuple[bool, ...]) -> tuple[bool, ...]:
    derivative = derivative_in(op)
    if derivative is None or not any(mapped):
        return mapped
    primals = _with_seeds(derivative.of, mapped[: derivative.primal_count])
    return *primals, *[True] * (len(mapped) - len(primals))


def transpose(op: Op, outputs: Indices, seeds: Indices) -> Op:
    """The map from cotangents of these outputs of a derivative to those of these seeds."""
    if isinstance(op, Batch):
        derivative = derivative_in(op)
        assert derivative
        primals = op.mapped[: derivative.primal_count]
        return Batch(transpose(op.of, outputs, seeds), (*primals, *[True] * len(outputs)))
    assert isinstance(op, Derivative)
    seeded, wanted = tuple(op.wanted[at] for at in outputs), tuple(op.seeded[at] for at in seeds)
    return Derivative(op.of, op.primal_count, not op.is_reverse, seeded, wanted)


class Tape(NamedTuple):
    op: Op
    context: Context
    # Each float among them is a variable.
    inputs: list[Array]
    outputs: list[Array]


def run(
    op: Op,
    earlier: Tape | None,
    inputs: Sequence[NDArray[Any]],
    *,
    varied: Indices | None,
    are_constant: bool = False,
) -> Tape:
    """Records `op`, and starts to compute its outputs.

    Args:
        earlier: A tape of what `op` differentiates, for the same inputs, if there is one.
        varied: The inputs that are known to have derivatives; None if the tape will not be used.
        are_constant: The inputs' memory will never change.
    """

    def load(context: Context, first: int) -> list[Array]:
        arrays = [from_numpy(context, x, are_constant) for x in inputs[first:]]
        return [variable(x) if varied is not None and x.dtype.kind == "f" else x for x in arrays]

    def record(context: Context) -> Tape:
        xs = load(context, 0)
        with differentiating(xs[at] for at in varied or ()):
            ys = op.apply(context, xs)
        if ys and has_derivative(ys, apart_from=[x for x in xs if x.is_variable]):
            raise DerivativeError(
                "the function's result depends on a Tuff variable from outside, whose derivative "
                "the other framework would drop; make that an argument, or use tuff.detach on it"
            )
        return Tape(op, context, xs, ys)

    if earlier and earlier.op == _source(op):
        seeds = load(earlier.context, len(earlier.inputs))
        with inside(earlier.context):
            outputs = _from_tape(op, earlier, seeds, 0)
        tape = Tape(op, earlier.context, [*earlier.inputs, *seeds], outputs)
    else:
        tape = op.call.in_context(record)
    _graph.eval(tape.outputs)
    return tape


def _source(op: Op) -> Op | None:
    """The operation from whose tape `op` follows.

    A batch of derivatives is the derivative of a batch, unless its elements share a variable: each
    then needs a derivative of its own for that, and the batch's tape gives only their sum.
    """
    if not isinstance(op, Batch):
        return op.of if isinstance(op, Derivative) else None
    derivative, source = derivative_in(op), _source(op.of)
    if derivative is None or source is None:
        return None
    primals = op.mapped[: derivative.primal_count]
    if not any(primals):
        return source
    return Batch(source, primals) if all(primals[at] for at in derivative.varied) else None


def _from_tape(op: Op, tape: Tape, seeds: Sequence[Array], axis: int) -> list[Array]:
    """`axis` counts the leading axes of the seeds that the tape's own batches have too."""
    if isinstance(op, Derivative):
        return op.differentiate(tape.inputs, tape.outputs, seeds)
    assert isinstance(op, Batch)
    if any(op.mapped[: len(tape.inputs)]):
        return _from_tape(op.of, tape, seeds, axis + 1)
    return list(vmap(lambda *rows: _from_tape(op.of, tape, rows, axis), axis, axis)(*seeds))
