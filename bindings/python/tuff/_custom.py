"""The user's own derivative rules, and functions that Tuff cannot trace."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _abi as abi
from . import _callbacks
from ._array import Array, convert, handles, results, wrap
from ._context import Context, context_of, inside
from ._derivatives import detach, seeds_for, variable
from ._dtypes import BY_CODE, HOST_SCALARS, host_array
from ._errors import ArgumentError, ShapeError, valid
from ._numpy_tracers import on_host
from ._operands import context_for, promote
from ._tree import Template, leaves, rebuild
from ._value import differentiating

Rule: TypeAlias = Callable[[Any, Any, Any], Any]


def _arrays_in(tree: Any) -> list[Array]:
    return [leaf for leaf in leaves(tree) if isinstance(leaf, Array)]


class _Rules(NamedTuple):
    inputs: Template
    outputs: Template
    jvp: Any
    vjp: Any


def borrow(listed: Any, count: int) -> list[Array]:
    return [wrap(context_of(handle), abi.tuff_retain(handle)) for handle in listed[:count]]


def _call_rule(is_forward: bool, rules: _Rules, *arguments: Any) -> None:
    input_list, input_count, output_list, output_count, seed_list, out = arguments
    inputs, outputs = borrow(input_list, input_count), borrow(output_list, output_count)
    if is_forward:
        rule, source, target, owners = rules.jvp, rules.inputs, rules.outputs, outputs
    else:
        rule, source, target, owners = rules.vjp, rules.outputs, rules.inputs, inputs
    seeds = borrow(seed_list, input_count if is_forward else output_count)
    with inside(outputs[0].context), differentiating([*inputs, *outputs, *seeds]):
        given = rule(
            rules.inputs.fill(inputs), rules.outputs.fill(outputs), source.fill(seeds, _no_seed)
        )
    name = "the rule's result"
    for at, result in enumerate(seeds_for(owners, target.pick(given, name), name)):
        out[at] = valid(abi.tuff_retain(result._handle))


def _no_seed(constant: Any) -> float | None:
    return 0.0 if isinstance(constant, (*HOST_SCALARS, np.ndarray)) else None


_FORWARD = _callbacks.entry_point(abi.tuff_rule_callback, functools.partial(_call_rule, True))
_REVERSE = _callbacks.entry_point(abi.tuff_rule_callback, functools.partial(_call_rule, False))


def attach_rule(
    inputs: Any, outputs: Any, *, jvp: Rule | None = None, vjp: Rule | None = None
) -> Any:
    """`outputs` again, with derivatives that follow from those of `inputs` by the rules alone.

    `jvp(inputs, outputs, tangents)` returns the outputs' tangents, and
    `vjp(inputs, outputs, cotangents)` returns the inputs' cotangents; None is zero. A rule that is
    left out is the transpose of the other. Rules are differentiated like any other code, and
    their exceptions reach the caller. An input that is no Tuff array is a constant. If `outputs`
    were also computed from another array, a derivative through that array is an error.
    """
    xs = _arrays_in(inputs)
    if jvp is None and vjp is None:
        raise ArgumentError("no rule was given; pass jvp, vjp or both")
    if not xs:
        return outputs
    outputs = _with_arrays(xs[0]._context, outputs)
    ys = _arrays_in(outputs)
    if not ys:
        return outputs
    rules = _Rules(Template(inputs), Template(outputs), jvp, vjp)
    rule = _callbacks.lending(abi.tuff_rule, rules)
    if jvp is not None:
        rule.forward = _FORWARD
    if vjp is not None:
        rule.reverse = _REVERSE
    return rules.outputs.fill(_record(abi.tuff_attach_rule, rule, xs, ys))


def _with_arrays(context: Context, outputs: Any) -> Any:
    """Floats that the host computed become arrays, or their derivatives would silently be 0."""
    found = leaves(outputs)
    kinds = np.ndarray, np.floating, float
    is_host = [isinstance(y, kinds) and np.asarray(y).dtype.kind == "f" for y in found]
    arrays = (convert(context, y) if flag else y for y, flag in zip(found, is_host, strict=True))
    return rebuild(outputs, arrays) if any(is_host) else outputs


def _record(function: Any, callbacks: Any, xs: list[Array], ys: list[Array]) -> list[Array]:
    call = functools.partial(function, callbacks, handles(xs), len(xs), handles(ys), len(ys))
    return results(ys[0]._context, len(ys), call, [*xs, *ys])


def custom_derivative(
    function: Callable[..., Any], *, jvp: Rule | None = None, vjp: Rule | None = None
) -> Callable[..., Any]:
    """`function`, with rules as in `attach_rule`; their `inputs` is the tuple of its arguments.

    It gets its arguments as constants, so it may hand them to NumPy. A derivative through an array
    that it closes over is an error: make that an argument.
    """

    @functools.wraps(function)
    def ruled(*arguments: Any) -> Any:
        outputs = function(*(_map_floats(_as_constant, argument) for argument in arguments))
        # New nodes, so that the library can tell an argument from the same array in a closure.
        return attach_rule(_map_floats(variable, arguments), outputs, jvp=jvp, vjp=vjp)

    return ruled


def _as_constant(x: Array) -> Array:
    return variable(detach(x)) if x.is_variable else detach(x)


def _map_floats(function: Callable[[Array], Array], tree: Any) -> Any:
    found = leaves(tree)
    is_float = [isinstance(leaf, Array) and leaf._dtype.kind == "f" for leaf in found]
    mapped = (function(x) if is_mapped else x for x, is_mapped in zip(found, is_float, strict=True))
    return rebuild(tree, mapped) if any(is_float) else tree


class _HostCall(NamedTuple):
    function: Callable[..., Any]
    inputs: Template
    outputs: Template


def _view(array: abi.tuff_host_array) -> NDArray[Any]:
    dtype = BY_CODE[array.dtype]
    memory = (ctypes.c_char * (array.count * dtype.itemsize)).from_address(array.data)
    return np.frombuffer(memory, dtype).reshape(array.dims[: array.rank])


def _call_host(call: _HostCall, inputs: Any, input_count: int, outputs: Any, count: int) -> None:
    # No view is left in a variable, which a traceback would keep beyond the memory's life.
    given = call.function(*call.inputs.fill([_view(x).copy() for x in inputs[:input_count]]))
    values = call.outputs.pick(given, "the host function's result")
    for output, value in zip(outputs[:count], values, strict=True):
        shape, host = _view(output).shape, host_array(value, BY_CODE[output.dtype])
        if host.shape != shape:
            raise ShapeError(
                f"the host function returned shape {host.shape}, not {shape}; describe its results "
                "with `like`"
            )
        _view(output)[...] = host


_HOST = _callbacks.entry_point(abi.tuff_host_callback, _call_host)


def _elementwise_result(*arguments: Any) -> Array:
    arrays = _arrays_in(arguments)
    shapes = [x.shape for x in leaves(arguments) if isinstance(x, Array | np.ndarray)]
    return arrays[0].context.zeros(np.broadcast_shapes(*shapes), promote(*arrays)[0].dtype)


def host_function(
    function: Callable[..., Any],
    *,
    like: Callable[..., Any] = _elementwise_result,
    jvp: Rule | None = None,
    vjp: Rule | None = None,
) -> Callable[..., Any]:
    """Makes a function of NumPy arrays into one of Tuff arrays. It runs when a result is needed.

    `like(*arguments)` returns arrays with the structure, types and shapes of the results; by
    default there is one, as for an elementwise function. The results have a derivative only if
    `jvp` or `vjp` is given, as for `custom_derivative`.
    """

    @functools.wraps(function)
    def recorded(*arguments: Any) -> Any:
        if not _arrays_in(arguments):
            context = context_for()
            arguments = tuple(convert(context, argument) for argument in arguments)
        model = like(*arguments)
        # The function runs later, when a frozen function's tracers have gone.
        given = rebuild(arguments, map(on_host, leaves(arguments)))
        call = _HostCall(function, Template(given), Template(model))
        xs, ys = _arrays_in(arguments), _arrays_in(model)
        if not ys:
            raise ArgumentError("`like` returned no Tuff array")
        callbacks = _callbacks.lending(abi.tuff_host_function, call)
        callbacks.call = _HOST
        return call.outputs.fill(_record(abi.tuff_host_call, callbacks, xs, ys))

    if jvp is None and vjp is None:
        return recorded
    return custom_derivative(recorded, jvp=jvp, vjp=vjp)
