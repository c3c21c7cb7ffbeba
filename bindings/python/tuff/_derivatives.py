"""Derivatives of arrays with respect to variables."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any, overload

from numpy.typing import NDArray

from . import _abi as abi
from ._array import Array, Function, apply, convert, handles, results, wrap
from ._dtypes import HOST_SCALARS
from ._errors import check
from ._marshal import dims_list
from ._operands import as_array, as_float, context_for, in_type
from ._tree import arrays_of, children, is_numbers, leaves, leaves_like, rebuild, with_children


def _map_arrays(function: Callable[[Any], Any], tree: Any) -> Any:
    """Keeps the structure, in which a plain list of numbers is one array."""
    parts = children(tree)
    if parts is None or is_numbers(tree):
        return function(tree)
    return with_children(tree, {key: _map_arrays(function, part) for key, part in parts.items()})


@overload
def variable(x: Array | float | NDArray[Any] | Sequence[float]) -> Array: ...
@overload
def variable(x: Any) -> Any: ...
def variable(x: Any) -> Any:
    """`x` plus a perturbation of its own, to take derivatives with respect to.

    A structure gives the same structure of variables; a plain list of numbers is one array.
    Derivatives for earlier variables still pass through it, unless `x` is detached.
    """
    if isinstance(x, Array):
        return wrap(x._context, abi.tuff_variable(x._handle), x._dtype)
    context = context_for(*leaves(x))

    def vary(leaf: Any) -> Array:
        return variable(leaf if isinstance(leaf, Array) else as_float(convert(context, leaf)))

    return _map_arrays(vary, x)


@overload
def detach(x: Array | float | NDArray[Any] | Sequence[float]) -> Array: ...
@overload
def detach(x: Any) -> Any: ...
def detach(x: Any) -> Any:
    """The value of `x`, as a constant. A structure gives the same, with its arrays detached."""
    if children(x) is None or is_numbers(x):
        x = as_array(x)
        return wrap(x._context, abi.tuff_detach(x._handle), x._dtype)
    return rebuild(x, (detach(leaf) if isinstance(leaf, Array) else leaf for leaf in leaves(x)))


def has_derivative(arrays: list[Array], *, apart_from: Sequence[Array] = ()) -> bool:
    """Whether one of the arrays depends on a variable whose derivative can still be asked for."""
    found = ctypes.c_uint32()
    lists = handles(arrays), len(arrays), handles(apart_from), len(apart_from)
    check(abi.tuff_has_derivative(*lists, found))
    return bool(found.value)


@overload
def grad(y: Array, variables: Array) -> Array: ...
@overload
def grad(y: Array, variables: list[Array]) -> list[Array]: ...
@overload
def grad(y: Array, variables: Any) -> Any: ...
def grad(y: Array, variables: Any) -> Any:
    """The gradient of `y`, which has one element, in the structure of `variables`.

    It is made of ordinary arrays, which can be differentiated again. An unrelated variable gets
    zeros.
    """
    is_single = type(variables) is Array
    wrt = [variables] if is_single else arrays_of(variables)
    if type(y) is not Array:
        (y,) = arrays_of([y])
    listed, count = handles(wrt), len(wrt)
    found = results(
        y._context, count, lambda out: abi.tuff_grad(y._handle, listed, count, out), [y, *wrt], wrt
    )
    return found[0] if is_single else rebuild(variables, found)


def vjp(outputs: Any, variables: Any, cotangents: Any) -> Any:
    """Reverse mode: takes a cotangent for each output, and returns one for each variable."""
    seeds = seeds_for(outputs, cotangents, "cotangents")
    return _differentiate(abi.tuff_vjp, outputs, variables, [seeds], variables)


def jvp(outputs: Any, variables: Any, tangents: Any) -> Any:
    """Forward mode: takes a tangent for each variable, and returns one for each output."""
    seeds = seeds_for(variables, tangents, "tangents")
    return _differentiate(abi.tuff_jvp, outputs, variables, [seeds], outputs)


def accumulate(outputs: Any, variables: Any, cotangents: Any, targets: Any) -> Any:
    """Reverse mode inside a body, for variables from outside every body.

    Adds this lane's share of each variable's cotangent to its shared target, and returns the new
    targets. A loop's state counts as a constant, so this is the step of path replay.
    """
    lists = [
        seeds_for(outputs, cotangents, "cotangents"),
        arrays_of(leaves_like(variables, targets, "targets")),
    ]
    return _differentiate(abi.tuff_accumulate, outputs, variables, lists, variables)


def seeds_for(primals: Any, seeds: Any, name: str) -> list[Array]:
    """Host data takes its primal's type, and a host scalar its shape too. None is zero."""

    def seed_for(primal: Array, seed: Any) -> Array:
        array = in_type(primal._context, 0 if seed is None else seed, primal._dtype)
        is_number = seed is None or isinstance(seed, HOST_SCALARS)
        if is_number and primal.shape and not primal._context._recording.depth:
            return apply(abi.tuff_broadcast_to, array, *dims_list(primal.shape))
        return array

    return list(map(seed_for, arrays_of(primals), leaves_like(primals, seeds, name)))


def _differentiate(
    function: Function, outputs: Any, variables: Any, lists: Sequence[list[Array]], model: Any
) -> Any:
    ys, xs, count = arrays_of(outputs), arrays_of(variables), len(arrays_of(model))
    if not count:
        return model
    arguments = [handles(ys), len(ys), handles(xs), len(xs), *map(handles, lists)]
    operands = [*ys, *xs, *lists[0]]
    found = results(operands[0]._context, count, lambda out: function(*arguments, out), operands)
    return rebuild(model, found)
