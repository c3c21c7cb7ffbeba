"""What `tuff.optim` offers."""

import ctypes
import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from . import _abi as abi
from . import _callbacks
from ._array import Array, ArrayLike, convert, failure_of, handles, results, wrap
from ._context import Context, default_context
from ._custom import borrow
from ._derivatives import has_derivative, seeds_for
from ._dtypes import HOST_SCALARS, int32
from ._errors import ArgumentError, DTypeError, Error, ShapeError, StateError, check, valid
from ._frozen import is_freezing
from ._marshal import choice, sized, take_blob, unsigned
from ._operands import as_float, context_among, context_for, in_found_context
from ._tree import (
    arrays_among,
    arrays_of,
    children,
    is_numbers,
    leaves,
    leaves_like,
    rebuild,
    whole_vectors,
)
from ._value import Owner, differentiating

_SETTINGS = {
    "rate": abi.TUFF_SETTING_RATE,
    "lower": abi.TUFF_SETTING_LOWER,
    "upper": abi.TUFF_SETTING_UPPER,
    "weight_decay": abi.TUFF_SETTING_WEIGHT_DECAY,
    "momentum": abi.TUFF_SETTING_MOMENTUM,
    "beta1": abi.TUFF_SETTING_BETA1,
    "beta2": abi.TUFF_SETTING_BETA2,
    "epsilon": abi.TUFF_SETTING_EPSILON,
    "uniform": abi.TUFF_SETTING_UNIFORM,
    "sparse": abi.TUFF_SETTING_SPARSE,
}


def _floats(context: Context, parameters: Any) -> list[Array]:
    return [as_float(convert(context, leaf)) for leaf in leaves(parameters)]


def _is_one_number(value: Any) -> bool:
    return isinstance(value, (*HOST_SCALARS, Array))


def _is_one_choice_of_rows(rows: Any) -> bool:
    return rows is None or is_numbers(rows) or children(rows) is None


class Optimizer(Owner):
    """Parameters, and the state with which it moves them; the base of `Adam` and the others.

    `rate` and the other settings are as for `configure`. A reset keeps an optimiser, and a pickled
    one goes on bit for bit.
    """

    _method = 0

    def __init__(
        self, parameters: Any, rate: Any = 1e-3, *, context: Context | None = None, **settings: Any
    ) -> None:
        parameters = whole_vectors(parameters)
        self._context = context or context_for(*leaves(parameters))
        self._model = rebuild(parameters, range(len(leaves(parameters))))
        self._handle = valid(abi.tuff_optimizer_create(self._context._handle, self._method))
        initial = _floats(self._context, parameters)
        for array, own_rate in zip(initial, self._each(rate, "rate"), strict=True):
            check(abi.tuff_optimizer_add(self._handle, array._handle, own_rate))
        self.configure(**settings)

    def _describe(self) -> abi.tuff_optimizer_info:
        info = sized(abi.tuff_optimizer_info)
        check(abi.tuff_optimizer_describe(self._handle, info))
        return info

    def __repr__(self) -> str:
        info = self._describe()
        return f"<tuff.optim.{type(self).__name__}: {info.count} parameters, {info.steps} steps>"

    def _each(self, value: Any, name: str) -> list[float]:
        return list(map(float, leaves_like(self._model, value, name, _is_one_number)))

    def _map(self, function: Callable[[int], Any]) -> Any:
        return rebuild(self._model, map(function, leaves(self._model)))

    def _moment(self, which: int) -> Any:
        get = abi.tuff_optimizer_moment
        return self._map(lambda index: wrap(self._context, get(self._handle, index, which)))

    @property
    def steps(self) -> int:
        """The steps that it has taken."""
        if is_freezing():
            raise StateError("a frozen function's replays would not count on; pass the number in")
        return int(self._describe().steps)

    @property
    def parameters(self) -> Any:
        """The present values, as variables with no history. Setting them keeps the momentum.

        Ask again after each step: it is an error to descend on a loss from earlier ones.
        """
        get = abi.tuff_optimizer_parameter
        return self._map(lambda index: wrap(self._context, get(self._handle, index)))

    @parameters.setter
    def parameters(self, values: Any) -> None:
        for index, array in enumerate(seeds_for(self.parameters, values, "parameters")):
            check(abi.tuff_optimizer_set_parameter(self._handle, index, array._handle))

    @property
    def moments(self) -> tuple[Any, ...]:
        """The velocity, or Adam's mean gradient; and then, but for SGD, the mean squared gradient.

        Each has the parameters' structure, with float32 for float16. They can be set, and Adam's
        are those before its correction of bias. A number fills a whole structure, as in `(0, 0)`.
        """
        return tuple(map(self._moment, range(self._describe().moments)))

    @moments.setter
    def moments(self, values: Sequence[Any]) -> None:
        old = self.moments
        each = leaves_like(old, tuple(values), "moments", lambda it: isinstance(it, HOST_SCALARS))
        new, count = seeds_for(leaves(old), each, "moments"), len(leaves(self._model))
        # All are checked first, so that a failure changes nothing.
        for was, array in zip(leaves(old), new, strict=True):
            if array.dtype != was.dtype:
                raise DTypeError(f"a moment of {was.dtype} cannot become {array.dtype}; cast it")
            if array.shape != was.shape:
                raise ShapeError(f"a moment of shape {was.shape} cannot get {array.shape}")
        for place, array in enumerate(new):
            which, index = divmod(place, count)
            check(abi.tuff_optimizer_set_moment(self._handle, index, which, array._handle))

    def take_rows(self, rows: Any) -> None:
        """Keeps, drops, copies or reorders the parameters' rows, together with their moments.

        `rows` names the old row for each new one, or is a mask of the rows to keep. It serves all
        parameters, or is a structure like theirs, in which rows serve a whole part and None leaves
        one as it is. If it fails, nothing has changed.
        """
        each = leaves_like(self._model, rows, "rows", _is_one_choice_of_rows)
        # NumPy would take an empty list for floats.
        chosen = {
            index: convert(self._context, own, int32 if isinstance(own, list) and not own else None)
            for index, own in enumerate(each)
            if own is not None
        }
        arrays, indices = list(chosen.values()), (ctypes.c_uint64 * len(chosen))(*chosen)
        if abi.tuff_optimizer_take_rows(self._handle, indices, handles(arrays), len(arrays)):
            raise failure_of([self, *arrays])

    def setting(self, name: str) -> Any:
        """A setting's value for each parameter, in their structure."""
        code, value = choice(_SETTINGS, name, "the setting"), ctypes.c_double()

        def read(index: int) -> float:
            check(abi.tuff_optimizer_get(self._handle, index, code, value))
            return value.value

        return self._map(read)

    def configure(self, **settings: Any) -> None:
        """Changes settings, with no new kernel: set `rate` at each step for a schedule.

        Each is one number, or a structure like the parameters', in which a number may serve a whole
        part. All methods have `rate`, the bounds `lower` and `upper`, `weight_decay` and `sparse`.
        SGD and RMSProp have `momentum`, Adam and AdamW have `beta1`, and all but SGD have `beta2`,
        `epsilon` and `uniform`. If it fails, nothing has changed.

        Two are switches, and a change of one compiles a kernel. `sparse` leaves alone each row
        whose gradient is zero. `uniform` scales a whole parameter by its largest mean square.
        """
        before = {name: self.setting(name) for name in settings}
        try:
            self._set(settings)
        except (Error, TypeError, ValueError):
            self._set(before)
            raise

    def _set(self, settings: dict[str, Any]) -> None:
        # New bounds need not overlap the old ones.
        opening = [("upper", math.inf)] if {"lower", "upper"} <= settings.keys() else []
        for name, value in [*opening, *sorted(settings.items())]:
            for index, number in enumerate(self._each(value, name)):
                check(abi.tuff_optimizer_set(self._handle, index, _SETTINGS[name], number))

    def step(self, gradients: Any, *, also: Any = ()) -> None:
        """Updates the parameters, from gradients in their structure.

        The arrays in `also` are computed with the updates, so that shared work is done once. If
        it fails, the optimiser is as it was.
        """
        # Host data takes the moments' type, since float16 would round a small gradient to 0.
        slopes, others = seeds_for(self._moment(0), gradients, "gradients"), arrays_among(also)
        lists = handles(slopes), len(slopes), handles(others), len(others)
        check(abi.tuff_optimizer_step(self._handle, *lists))

    def descend(self, loss: Array) -> None:
        """Takes a step down the gradient of `loss`, and computes `loss` on the way."""
        (loss,) = arrays_of([loss])
        if abi.tuff_optimizer_descend(self._handle, loss._handle, None, 0):
            raise failure_of([self, loss])

    def to_bytes(self) -> bytes:
        """The parameters, settings and state, in the format that all of Tuff's languages share."""
        return take_blob(abi.tuff_optimizer_export(self._handle))

    @staticmethod
    def from_bytes(data: bytes, *, context: Context | None = None) -> "Optimizer":
        """An optimiser that goes on from where a stored one was. Its parameters are a list."""
        loaded = Optimizer.__new__(Optimizer)
        loaded._load(context or default_context(), bytes(memoryview(data)))
        info = loaded._describe()
        loaded.__class__ = {cls._method: cls for cls in (SGD, Adam, AdamW, RMSProp)}[info.method]
        loaded._model = list(range(info.count))
        return loaded

    def _load(self, context: Context, data: bytes) -> None:
        self._context = context
        self._handle = valid(abi.tuff_optimizer_import(context._handle, data, len(data)))

    def __getstate__(self) -> tuple[Any, ...]:
        # With the variables, a texture in the same pickle is known to hold an earlier value.
        return self._model, self._context, self.to_bytes(), *leaves(self.parameters)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._model, context, data, *variables = state
        self._load(context, data)
        for index, variable in enumerate(variables):
            check(abi.tuff_optimizer_set_parameter(self._handle, index, variable._handle))


class SGD(Optimizer):
    """v = momentum * v + g, and then x -= rate * v."""

    _method = abi.TUFF_METHOD_SGD


class Adam(Optimizer):
    """Kingma and Ba's Adam. `beta1` starts at 0.9, `beta2` at 0.999 and `epsilon` at 1e-8."""

    _method = abi.TUFF_METHOD_ADAM


class AdamW(Optimizer):
    """Adam, with a `weight_decay` that scales x by 1 - rate * decay; it starts at 0.01."""

    _method = abi.TUFF_METHOD_ADAMW


class RMSProp(Optimizer):
    """SGD on g / (sqrt(s) + epsilon), where s is the running mean of g * g with `beta2` = 0.99."""

    _method = abi.TUFF_METHOD_RMSPROP


_Stop: TypeAlias = Literal["gradient", "loss", "stalled", "iterations"]

_SOLVERS = {"lbfgs": abi.TUFF_SOLVER_LBFGS, "newton_cg": abi.TUFF_SOLVER_NEWTON_CG}
_STOPS: dict[int, _Stop] = {
    abi.TUFF_STOP_GRADIENT: "gradient",
    abi.TUFF_STOP_LOSS: "loss",
    abi.TUFF_STOP_STALLED: "stalled",
    abi.TUFF_STOP_ITERATIONS: "iterations",
}


@dataclasses.dataclass(frozen=True)
class Minimum:
    """Where `minimize` stopped, and why: at a tolerance, when no step gained, or at the limit.

    `loss` is a float, or an array if it depends on a variable of the caller's.
    """

    parameters: Any
    loss: Any
    gradient_norm: float
    iterations: int
    evaluations: int
    stop: _Stop


def _call_loss(loss: Callable[[list[Array]], Array], listed: Any, count: int, out: Any) -> None:
    parameters = borrow(listed, count)
    with differentiating(parameters):
        value = loss(parameters)
    out[0] = valid(abi.tuff_retain(value._handle))


_LOSS = _callbacks.entry_point(abi.tuff_loss_callback, _call_loss)


def minimize(
    loss: Callable[[Any], ArrayLike],
    initial: Any,
    *,
    solver: Literal["lbfgs", "newton_cg"] = "lbfgs",
    max_iterations: int = 1000,
    gradient_tolerance: float = 0.0,
    loss_tolerance: float = 0.0,
    history: int = 10,
) -> Minimum:
    """Seeks a local minimum of the smooth function `loss(parameters)`, on the device.

    It stops once the gradient's norm is within its tolerance, or an iteration changes the loss by
    less than that share of it. L-BFGS remembers `history` steps, and Newton-CG uses exact
    Hessian-vector products. The parameters are all float32 or all float64.

    The result has the minimiser's derivatives, of any order, for the variables that `loss` closes
    over. If it stopped short of a minimum, asking for one is an error.
    """
    initial = whole_vectors(initial)
    if not (max_iterations and history):
        raise ArgumentError("max_iterations and history must be at least 1")
    options = sized(
        abi.tuff_minimize_options,
        solver=choice(_SOLVERS, solver, "solver"),
        history=unsigned(history, "history", 32),
        max_iterations=unsigned(max_iterations, "max_iterations"),
        gradient_tolerance=gradient_tolerance,
        loss_tolerance=loss_tolerance,
    )

    def solve(context: Context) -> Minimum:
        start, report = _floats(context, initial), sized(abi.tuff_minimize_report)
        key = _callbacks.lend(lambda arrays: convert(context, loss(rebuild(initial, arrays))))
        problem = _LOSS, key, handles(start), len(start), options
        try:
            found = results(
                context, len(start), lambda out: abi.tuff_minimize(*problem, out, report)
            )
        finally:
            _callbacks.destroy(key)
        counts = report.iterations, report.evaluations
        parameters = rebuild(initial, found)
        # A plain number would pass for a constant in a derivative for such a variable.
        least = loss(parameters) if has_derivative(found) else report.loss
        return Minimum(parameters, least, report.gradient_norm, *counts, _STOPS[report.stop])

    return in_found_context(context_among(leaves(initial)), solve)
