"""Derivatives of functions, as functions.

Each differentiates in the arguments that `argnums` names, and passes the others on. Given Tuff
arrays it returns Tuff arrays, and nests. Given host data it returns NumPy's, so SciPy can call it,
unless the result depends on a variable of the caller's or Tuff is recording a function.
"""

import functools
import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from . import _abi as abi
from . import _graph
from ._array import Array, arrays_within, convert, handles, results
from ._context import Context, enclosing
from ._derivatives import grad, has_derivative, jvp, variable
from ._errors import ArgumentError
from ._operands import as_float, context_among, in_found_context
from ._tree import children, leaves, leaves_like, rebuild, whole_vectors
from ._value import differentiating

Form = Callable[..., Any]
Places = int | Sequence[int]


def _form(
    function: Form,
    derive: Form,
    argnums: Places,
    has_aux: bool,
    directions: int = 0,
    with_aux: Callable[[Any, Any], Any] = lambda result, aux: (result, aux),
) -> Form:
    """`derive(context, y, x, *directions)` makes the result from the value and its variables."""
    latest: weakref.ref[Context] | None = None
    is_many = isinstance(argnums, Sequence)
    named = [operator.index(at) for at in (argnums if isinstance(argnums, Sequence) else [argnums])]

    @functools.wraps(function)
    def form(*positional: Any, **options: Any) -> Any:
        seeds, outer = positional[1 : 1 + directions], enclosing.context
        arguments = [*positional[:1], *positional[1 + directions :]]
        places = _places(named, len(arguments))
        points = tuple(whole_vectors(arguments[at]) for at in places)
        given = leaves([points, seeds])

        def record(context: Context) -> Any:
            nonlocal latest
            xs = rebuild(points, (variable(as_float(convert(context, p))) for p in leaves(points)))
            varied = dict(zip(places, xs, strict=True))
            with differentiating(leaves(xs)):
                y = function(*(varied.get(at, x) for at, x in enumerate(arguments)), **options)
            if has_aux and not (isinstance(y, tuple | list) and len(y) == 2):
                raise ArgumentError("with has_aux, the function returns a pair: (value, aux)")
            result = derive(context, y[0] if has_aux else y, xs if is_many else xs[0], *seeds)
            result = with_aux(result, y[1]) if has_aux else result
            latest = weakref.ref(context)
            if outer or any(True for _ in arrays_within(given)):
                return result
            arrays = [leaf for leaf in leaves([result]) if isinstance(leaf, Array)]
            if has_derivative(arrays, apart_from=leaves(xs)):
                return result
            _graph.eval(arrays)
            return rebuild(result, map(_on_host, leaves([result])))

        guess = outer or context_among(leaves(arguments)) or (latest and latest())
        return in_found_context(context_among(given), record, guess or None)

    return form


def _places(argnums: list[int], count: int) -> list[int]:
    if not all(-count <= at < count for at in argnums):
        raise ArgumentError(f"argnums is {argnums}, and there are {count} positional arguments")
    places = [at % count for at in argnums]
    if not places or len(set(places)) < len(places):
        raise ArgumentError(f"argnums is {argnums}; it names one or more arguments, once each")
    return places


def _on_host(leaf: Any) -> Any:
    return leaf.numpy()[()] if isinstance(leaf, Array) else leaf


def _value(context: Context, y: Any) -> Array:
    return as_float(convert(context, y))


def gradient(function: Form, argnums: Places = 0, has_aux: bool = False) -> Form:
    """The gradient of a function that returns one number, in the structure of its argument.

    Args:
        argnums: The positional argument to differentiate in. Several give a tuple of gradients.
        has_aux: The function returns `(value, aux)`, and this one returns `(gradient, aux)`.
    """
    return _form(function, lambda context, y, x: grad(_value(context, y), x), argnums, has_aux)


def value_and_grad(function: Form, argnums: Places = 0, has_aux: bool = False) -> Form:
    """As `gradient`, but it returns the value too, as `minimize(..., jac=True)` needs.

    With `has_aux`, that is `((value, aux), gradient)`.
    """

    def derive(context: Context, y: Any, x: Any) -> Any:
        return (value := _value(context, y)), grad(value, x)

    return _form(function, derive, argnums, has_aux, 0, lambda both, aux: ((both[0], aux), both[1]))


def jacobian(function: Form, argnums: Places = 0, has_aux: bool = False) -> Form:
    """The Jacobian of a function: its axes are the result's, and then the argument's.

    For structures, it has the result's, and within that the argument's. If that is one array,
    a list or a tuple of results of one shape counts as one array. The options are `gradient`'s.
    """

    def derive(context: Context, y: Any, x: Any) -> Any:
        ys, xs = [_value(context, leaf) for leaf in leaves([y])], leaves([x])
        if isinstance(x, Array) and _shape_as_array(y) is not None:
            y = _value(context, y)
            ys = [y]
        lists = handles(ys), len(ys), handles(xs), len(xs)
        call = functools.partial(abi.tuff_jacobian, *lists)
        return _blocks(y, x, results(context, len(ys) * len(xs), call, [*ys, *xs]))

    return _form(function, derive, argnums, has_aux)


def hessian(function: Form, argnums: Places = 0, has_aux: bool = False) -> Form:
    """The second derivatives of a function that returns one number: its gradient's `jacobian`."""

    def derive(context: Context, y: Any, x: Any) -> Any:
        value, xs = _value(context, y), leaves([x])
        call = functools.partial(abi.tuff_hessian, value._handle, handles(xs), len(xs))
        return _blocks(x, x, results(context, len(xs) ** 2, call, [value, *xs]))

    return _form(function, derive, argnums, has_aux)


def hvp(function: Form, argnums: Places = 0, has_aux: bool = False) -> Form:
    """The Hessian times a direction, for SciPy's `hessp`. The direction is the second argument.

    `argnums` counts the function's own arguments, without the direction.
    """

    def derive(context: Context, y: Any, x: Any, direction: Any) -> Any:
        tangents = rebuild(x, leaves_like(x, direction, "the direction"))
        return jvp(grad(_value(context, y), x), x, tangents)

    return _form(function, derive, argnums, has_aux, directions=1)


def _shape_as_array(tree: Any) -> tuple[int, ...] | None:
    """The shape of nested lists and tuples as one array, if they make one."""
    if children(tree) is None:
        return tuple(getattr(tree, "shape", ()))
    shapes = set(map(_shape_as_array, tree)) if isinstance(tree, list | tuple) else {None}
    inner = shapes.pop() if len(shapes) == 1 else None
    return None if inner is None else (len(tree), *inner)


def _blocks(outer: Any, inner: Any, blocks: list[Array]) -> Any:
    supply = iter(blocks)
    return rebuild(outer, (rebuild(inner, supply) for _ in leaves([outer])))
