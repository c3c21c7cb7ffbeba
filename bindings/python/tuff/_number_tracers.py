"""Python numbers as the inputs of a frozen function.

While the function is traced, a `NumberTracer` replaces each, and acts as its int or float. Where it
meets an array it stays an input: `x * rate` serves every rate. Anything else that is asked of it is
answered and becomes a *guard*: after `if rate > 0`, the recording serves only positive rates.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ._array import Array, from_host
from ._context import Context
from ._dtypes import as_dtype, float32, float64, int32, int64, uint32
from ._errors import StateError

Numbers: TypeAlias = Sequence[float]
Formula: TypeAlias = Callable[[Numbers], Any]

# The types of number in which the library can do the host's arithmetic.
_COMPUTED_IN = {float: float64, int: int64} | {
    dtype.type: dtype for dtype in (float64, float32, int64, int32, uint32)
}


def _value_or_error(formula: Formula, values: Numbers) -> Any:
    try:
        return formula(values)
    except (ArithmeticError, TypeError, ValueError) as error:
        return error


def _kind(value: Any) -> object:
    return type(value) if is_input(value) and type(value) in _COMPUTED_IN else repr(value)


class NumberGuards:
    """The steps that a recording took on a call's numbers, and what it assumed of each result.

    A step's formula reads the numbers and then the values of earlier steps, by their places.
    """

    def __init__(self, numbers: Numbers) -> None:
        self._steps: list[tuple[Formula, Callable[[Any], object], object]] = []
        self._values: list[Any] | None = list(numbers)

    def close(self) -> None:
        self._values = None

    def values(self) -> list[Any]:
        if self._values is None:
            raise StateError(
                "the value is an input of a frozen function that has returned; return it from the "
                "function, or hand it to a rule as a Tuff array among the inputs"
            )
        return self._values

    # Text tells -0.0 from 0.0, and finds NaN equal to itself.
    def ask(self, formula: Formula, summarize: Callable[[Any], object] = repr) -> Any:
        values = self.values()
        answer = _value_or_error(formula, values)
        # The function may catch the error.
        self._steps.append((formula, summarize, summarize(answer)))
        values.append(None if isinstance(answer, Exception) else answer)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def check(self, numbers: Numbers) -> Numbers | None:
        """The values for another call's numbers, or None if the recording does not serve it."""
        values = list(numbers)
        for formula, summarize, expected in self._steps:
            values.append(_value_or_error(formula, values))
            if summarize(values[-1]) != expected:
                return None
        return values


def _formula(x: Any) -> Formula:
    if type(x) is not NumberTracer:
        return lambda _: x
    x._guards.values()
    return x._formula


def _is_plain(x: Any) -> bool:
    return type(x) in (NumberTracer, int, float, bool) or isinstance(x, np.number)


def _on_values(operation: Callable[..., Any], *operands: Any) -> Any:
    """Another kind of number, such as a complex one, takes only a true int or float."""
    if not all(isinstance(x, Number) for x in operands):
        return NotImplemented
    return operation(*(x._value() if type(x) is NumberTracer else x for x in operands))


def _arithmetic(operation: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    def compute(own: NumberTracer, a: Any, b: Any) -> Any:
        if not (_is_plain(a) and _is_plain(b)):
            return _on_values(operation, a, b)
        left, right, guards = _formula(a), _formula(b), own._guards
        value = guards.ask(lambda values: operation(left(values), right(values)), _kind)
        place = operator.itemgetter(len(guards.values()) - 1)
        dtype = _COMPUTED_IN.get(type(value))
        if dtype is None or not all(
            type(x) in (NumberTracer, bool) or is_input(x) for x in (a, b, value)
        ):
            return guards.ask(place)
        arrays = [from_host(own._array.context, x, dtype) for x in (a, b)]
        return NumberTracer(operation(*arrays), place, guards)

    return (lambda a, b: compute(a, a, b)), (lambda a, b: compute(a, b, a))


def is_input(value: Any) -> bool:
    """Whether an array of rank 0 holds the host's value."""
    if isinstance(value, np.number):
        value = value.item()
    return type(value) is float or (type(value) is int and -(2**63) <= value < 2**63)


def _question(operation: Callable[..., Any]) -> Any:
    def ask(own: NumberTracer, *others: Any) -> Any:
        if not all(map(_is_plain, others)):
            return _on_values(operation, own, *others)
        formulas = [own._formula, *map(_formula, others)]
        return own._guards.ask(lambda numbers: operation(*(f(numbers) for f in formulas)))

    return ask


class NumberTracer:
    """An int or a float that the library computes from a frozen call's inputs."""

    __slots__ = ("_answers", "_array", "_formula", "_guards")
    # Above that of NumPy's scalars, whose operators then give way, and below that of its arrays.
    __array_priority__ = -1

    def __init__(self, array: Array, formula: Formula, guards: NumberGuards) -> None:
        self._array, self._formula, self._guards = array, formula, guards
        self._answers: dict[Any, Any] = {}

    # So that all code which takes a host scalar takes this.
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return float if self._array.dtype.kind == "f" else int

    def _as_tuff_array(self, context: Context, dtype: DTypeLike | None) -> Array:
        wanted = self._array.dtype if dtype is None else as_dtype(dtype)
        if dtype is None and context.default_float is not wanted and self._answer(type) is float:
            wanted = context.default_float
        if wanted.kind in "iu" and wanted is not self._array.dtype:
            limits, formula = np.iinfo(wanted), self._formula

            def fits(numbers: Numbers) -> bool:
                value = formula(numbers)
                return bool(value % 1 == 0 and limits.min <= value <= limits.max)

            if not self._guards.ask(fits):
                return from_host(context, self._value(), wanted)
        return self._array.astype(wanted)

    def _answer(self, question: Callable[[Any], Any]) -> Any:
        if question not in self._answers:
            formula = self._formula
            self._answers[question] = self._guards.ask(lambda n: question(formula(n)), id)
        return self._answers[question]

    def _value(self) -> Any:
        return self._guards.ask(self._formula)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._value(), name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        return np.asarray(self._value(), dtype)

    def __format__(self, specification: str) -> str:
        return format(self._value(), specification)

    def __neg__(self) -> Any:
        return self * -1

    def __pos__(self) -> NumberTracer:
        return self

    def __abs__(self) -> Any:
        return -self if self < 0 else self + 0

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    __pow__, __rpow__ = _arithmetic(operator.pow)

    __lt__, __le__ = _question(operator.lt), _question(operator.le)
    __gt__, __ge__ = _question(operator.gt), _question(operator.ge)
    __eq__, __ne__ = _question(operator.eq), _question(operator.ne)
    __bool__, __float__, __int__ = _question(bool), _question(float), _question(int)
    __index__, __hash__ = _question(operator.index), _question(hash)
    __repr__, __round__, __invert__ = _question(repr), _question(round), _question(operator.invert)
    __and__ = __rand__ = _question(operator.and_)
    __or__ = __ror__ = _question(operator.or_)
    __xor__ = __rxor__ = _question(operator.xor)
    __lshift__, __rlshift__ = _question(operator.lshift), _question(lambda a, b: b << a)
    __rshift__, __rrshift__ = _question(operator.rshift), _question(lambda a, b: b >> a)
    __divmod__, __rdivmod__ = _question(divmod), _question(lambda a, b: divmod(b, a))
