"""Solvers whose results have derivatives by the implicit function theorem."""

from collections.abc import Callable
from functools import partial
from typing import Any

from . import _abi as abi
from ._array import Array, convert, handles, results
from ._bodies import begin, first_type, in_types, with_body
from ._context import Context, enclosing
from ._derivatives import detach, has_derivative
from ._dtypes import HOST_SCALARS
from ._errors import ArgumentError
from ._marshal import sized, unsigned
from ._operands import as_float, context_among, in_found_context
from ._tree import leaves, leaves_like, rebuild, whole_vectors

Function = Callable[[Any], Any]


def fixed_point(
    f: Function, x0: Any, *, tolerance: float | None = None, max_iterations: int | None = None
) -> Any:
    """The `x` with `f(x) = x`, by repeating `f` from `x0`; NaN if that does not converge.

    `x0` is an array or a structure of them. `f` is recorded once, as the body of an `iterate` is.
    The result has derivatives of every order for the arrays that `f` captures, and none for `x0`.
    They cost a linear solve, however many iterations there were.

    Args:
        tolerance: For each unknown's error, relative to that unknown. By default 1e-12 in float64,
            and 5e-6 in float32.
        max_iterations: By default 10,000.
    """
    options, x0 = _options(tolerance, max_iterations), whole_vectors(x0)

    def record(context: Context, opened: list[int]) -> Any:
        start = _floats(context, leaves([x0]))
        lists = handles(start), len(start), options
        x = _begin(context, opened, start, abi.tuff_fixed_point_begin, *lists)
        following = _like(x, x0, f(rebuild(x0, x)), "the function's result")
        end = partial(abi.tuff_fixed_point_end, opened[0], handles(following), len(x))
        return rebuild(x0, results(context, len(x), end, [*start, *following]))

    return _solve([x0], record)


def root(
    f: Function,
    x0: Any = None,
    *,
    solver: Callable[[Function, Any], Any] | None = None,
    solution: Any = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
) -> Any:
    """An `x` with `f(x) = 0`, by Newton's method from `x0`; NaN if that does not converge.

    `f` gives as many elements as `x` has, in any structure. The derivatives are as for
    `fixed_point`.

    Args:
        solver: Finds the root in place of Newton's method, as `solver(f, x0)`. It may read the
            results of the `f` that it gets, or differentiate them for `x`.
        solution: A root that is known already, in place of `x0`.
        tolerance: As for `fixed_point`. A root from `solver` or `solution` keeps its value, and its
            derivatives are NaN unless `|f(x)| <= tolerance * |f'(x)| |x|` in each equation; the
            default is 0.001 there.
        max_iterations: By default 100.
    """
    if (x0 is None) == (solution is None) or (solver is not None and x0 is None):
        raise ArgumentError("root takes either a start x0, with or without a solver, or a solution")
    options = _options(tolerance, max_iterations)
    options.is_solved = solver is not None or solution is not None
    x0 = whole_vectors(solution if x0 is None else x0)

    def record(context: Context, opened: list[int]) -> Any:
        start = _floats(context, leaves([x0]))
        if solver is not None:
            solved = solver(partial(_for_a_solver, f), detach(rebuild(x0, start)))
            start = _like(start, x0, solved, "the solver's result")
        lists = handles(start), len(start), options
        x = _begin(context, opened, start, abi.tuff_root_begin, *lists)
        found = leaves([f(rebuild(x0, x))])
        residuals = in_types(context, found, [x[0].dtype] * len(found))

        def end(out: Any) -> Any:
            return abi.tuff_root_end(opened[0], handles(residuals), len(residuals), out, len(x))

        return rebuild(x0, results(context, len(x), end, [*start, *residuals]))

    return _solve([x0], record)


def conjugate_gradients(
    operator: Function,
    b: Any,
    x0: Any = None,
    *,
    preconditioner: Function | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
) -> Any:
    """The `x` with `operator(x) = b`, for a linear, symmetric and positive definite operator.

    The result is NaN if no solution is found, as may happen with any other operator. It has
    derivatives for `b` and for what `operator` captures, each by another such solve.

    Args:
        x0: A guess, such as the solution of a similar system.
        preconditioner: Roughly the operator's inverse, and also symmetric and positive definite.
        tolerance: For the residual, relative to `b`. By default 1e-12 in float64, and 5e-6 in
            float32.
        max_iterations: For each solve. By default 100, and 10 more for each unknown, up to 100,000.
    """
    options, b = _options(tolerance, max_iterations), whole_vectors(b)

    def record(context: Context, opened: list[int]) -> Any:
        sides = _floats(context, leaves([b]))
        start = [] if x0 is None else _like(sides, b, x0, "x0")
        lists = handles(sides), handles(start) if start else None, len(sides), options
        x = _begin(context, opened, sides, abi.tuff_conjugate_gradients_begin, *lists)
        images, guesses = _like(x, b, operator(rebuild(b, x)), "the operator's result"), []
        if preconditioner is not None:
            guesses = _like(x, b, preconditioner(rebuild(b, x)), "the preconditioner's result")
        found = handles(images), handles(guesses) if guesses else None, len(x)
        end = partial(abi.tuff_conjugate_gradients_end, opened[0], *found)
        return rebuild(b, results(context, len(x), end, [*sides, *start, *images, *guesses]))

    return _solve([b, x0], record)


def _for_a_solver(f: Function, x: Any) -> Any:
    """`f(x)`, detached so that it can be read, unless the solver takes derivatives for `x`."""
    y, arrays = f(x), [leaf for leaf in leaves([x]) if isinstance(leaf, Array)]
    if arrays and has_derivative(arrays):
        return y
    return rebuild(y, (detach(leaf) if isinstance(leaf, Array) else leaf for leaf in leaves([y])))


def _options(tolerance: float | None, max_iterations: int | None) -> Any:
    if tolerance == 0 or max_iterations == 0:
        raise ArgumentError("tolerance and max_iterations must be above 0; use None for a default")
    bound = unsigned(max_iterations or 0, "max_iterations")
    return sized(abi.tuff_solve_options, tolerance=tolerance or 0.0, max_iterations=bound)


def _solve(given: list[Any], record: Callable[[Context, list[int]], Any]) -> Any:
    return in_found_context(
        context_among(leaves(given)),
        lambda context: with_body(context, partial(record, context)),
        enclosing.context,
    )


def _floats(context: Context, values: list[Any]) -> list[Array]:
    """A host scalar takes the type of the arrays beside it."""
    values = [float(x) if isinstance(x, HOST_SCALARS) else x for x in values]
    return [as_float(convert(context, x, first_type(context, x, values))) for x in values]


def _begin(
    context: Context, opened: list[int], given: list[Array], function: Any, *arguments: Any
) -> list[Array]:
    inside = begin(context, opened, given, function, *arguments)
    context._recording.programs += 1
    return inside


def _like(arrays: list[Array], model: Any, tree: Any, name: str) -> list[Array]:
    """The leaves of `tree`, which has the structure `model`; host data takes the arrays' types."""
    found = leaves_like(model, tree, name)
    return in_types(arrays[0]._context, found, [x.dtype for x in arrays])
