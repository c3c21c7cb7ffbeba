"""The array class, and how operands become arrays of one type."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _abi as abi
from . import _arithmetic, _numpy_dispatch, _subscript
from ._bare import as_argument, bare, known_numbers, number_argument
from ._composite import Composite
from ._dtypes import (
    BY_CODE,
    CODES,
    EXACT_IN_A_DOUBLE,
    FIT_IN,
    HOST_SCALARS,
    DType,
    Fit,
    answer,
    as_dtype,
    bool_,
    float16,
    float32,
    float64,
    host_array,
    int32,
    int64,
    is_untyped,
    promote_types,
    type_beside,
    uint32,
    uint64,
)
from ._errors import (
    ArgumentError,
    DTypeError,
    Error,
    InvalidHandleError,
    ShapeError,
    StateError,
    last_error,
)
from ._marshal import Ints, axes_list, choice, dims_list, int_tuple, take_blob
from ._methods import WithMethods
from ._updates import At
from ._value import Owner

if TYPE_CHECKING:
    from ._context import Context

Function: TypeAlias = Callable[..., int]
Binary: TypeAlias = "Callable[[Array, Array], Array]"
Operator: TypeAlias = "Callable[[Array, ArrayLike], Array]"

_OPERANDS = (*HOST_SCALARS, np.ndarray, list, tuple, range, complex)
_NUMPY_FLOATS = {np.float32, np.float64}
_NO_TYPES = frozenset[DType]()
_BOOLS = frozenset({bool_})
_WHOLE_TYPES = frozenset(dtype for dtype in CODES if dtype.kind != "f")
# Up to this many bytes, a copy of a NumPy array is quicker to get than its address.
_SMALL = 4096
_with_scalar = bare(abi.tuff_with_scalar)
_handle_of = attrgetter("_handle")


def failure(*contexts: Context) -> BaseException:
    """The exception for a call that has just failed, whose operands had these contexts."""
    error, distinct = last_error(), tuple(dict.fromkeys(contexts))
    if isinstance(error, InvalidHandleError) and len(distinct) > 1:
        error = InvalidHandleError(
            f"the operands belong to different contexts, {distinct[0]} and {distinct[1]}; "
            "make them in one, or copy a value with context.array(x)"
        )
    if isinstance(error, Error) and not error._contexts:
        error._contexts = distinct
    return error


def failure_of(operands: Sequence[Owner]) -> BaseException:
    return failure(*(operand._context for operand in operands))


def wrap(context: Context, handle: int, dtype: DType | None = None) -> Array:
    """Takes over the handle that a call has just returned."""
    if not handle:
        raise failure(context)
    argument, array = as_argument(handle), _allocate(Array)
    array._argument = argument
    array._handle = handle
    array._context = context
    array._shape = None
    array._dtype = BY_CODE[array._describe().dtype] if dtype is None else dtype
    return array


def apply(function: Function, *arguments: Any, dtype: DType | None = None) -> Array:
    """Calls a function of the ABI that takes at least one array, and returns one.

    Giving the result's `dtype` saves a call.
    """
    context, plain = None, []
    for argument in arguments:
        if isinstance(argument, Array):
            context, argument = argument._context, argument._handle
        plain.append(argument)
    if not (handle := function(*plain)) or context is None:
        raise failure_of([argument for argument in arguments if isinstance(argument, Array)])
    return wrap(context, handle, dtype)


def scalar(context: Context, value: Any, dtype: DType) -> Array:
    kind = type(value)
    if (kind is int and abs(value) <= EXACT_IN_A_DOUBLE) or (kind is float and dtype.kind == "f"):
        return wrap(context, abi.tuff_scalar(context._handle, CODES[dtype], value), dtype)
    return from_host(context, value, dtype)


def from_host(context: Context, data: Any, dtype: DTypeLike | None = None) -> Array:
    if hasattr(type(data), "_as_tuff_array"):
        return data._as_tuff_array(context, dtype)  # type: ignore[no-any-return]
    host = host_array(data, dtype, context._default_float)
    code = CODES[host.dtype]
    dtype, source = BY_CODE[code], host.tobytes() if host.nbytes <= _SMALL else host.ctypes.data
    if host.ndim == 0:
        return wrap(context, abi.tuff_scalar_from_host(context._handle, code, source), dtype)
    flat = wrap(context, abi.tuff_from_host(context._handle, code, source, host.size), dtype)
    if host.ndim == 1:
        return flat
    return wrap(context, abi.tuff_reshape(flat._handle, *dims_list(host.shape)), dtype)


def arrays_within(data: Any) -> Iterator[Array]:
    """The arrays in nested lists. Those of plain numbers are skipped at the speed of C."""
    if isinstance(data, Array):
        yield data
    elif isinstance(data, Composite):
        yield from arrays_within(data._entries)
    elif isinstance(data, list | tuple) and not set(map(type, data)) <= {float, int, bool}:
        for item in data:
            yield from arrays_within(item)


def convert(context: Context, data: Any, dtype: DType | None = None) -> Array:
    """`data` as an array, in `context` if it is the host's. Arrays in lists keep their history."""
    if isinstance(data, Array):
        return data if dtype is None else data.astype(dtype)
    if dtype is None and type(data) is float:
        dtype = context._default_float
    if dtype is not None and isinstance(data, HOST_SCALARS):
        return scalar(context, data, dtype)
    if (
        type(data) is np.ndarray
        or isinstance(data, Composite)
        or next(arrays_within(data), None) is None
    ):
        return from_host(context, data, dtype)
    rows = (
        promote_in(context, data) if dtype is None else [convert(context, x, dtype) for x in data]
    )
    return join(abi.tuff_stack, rows, 0)


def join(function: Function, arrays: Sequence[Array], axis: int) -> Array:
    if not (handle := function(handles(arrays), len(arrays), axis)):
        raise failure_of(arrays)
    return wrap(arrays[0]._context, handle)


def _float_model(operands: Sequence[Any]) -> Array | None:
    """One of the arrays in the usual case: floats of one type, beside Python's numbers."""
    model = None
    for x in operands:
        kind = type(x)
        if kind is Array and (model is None or model._dtype is x._dtype):
            model = x
        elif kind is not float and (kind is not int or abs(x) > EXACT_IN_A_DOUBLE):
            return None
    return model if model is not None and model._dtype.kind == "f" else None


def promote_in(context: Context, operands: Sequence[Any], floating: bool = False) -> list[Array]:
    """The operands in the type that NumPy would compute in; a float type if `floating`."""
    if (model := _float_model(operands)) is not None:
        home, handle, dtype = model._context, model._handle, model._dtype
        return [
            x if type(x) is Array else wrap(home, abi.tuff_scalar_like(handle, x), dtype)
            for x in operands
        ]
    items: list[Any] = [x if isinstance(x, HOST_SCALARS) else convert(context, x) for x in operands]
    dtype, default_float = bool_, context._default_float
    for item in items:
        if isinstance(item, Array):
            dtype = promote_types(dtype, item._dtype, default_float)
    for item in items:
        if not isinstance(item, Array):
            dtype = type_beside(item, dtype, default_float)
    if floating and dtype.kind != "f":
        dtype = default_float
    if dtype is float64 and default_float is not float64:
        # The numbers of a list must not lose their digits on the way.
        items = [x if is_untyped(x) else item for x, item in zip(operands, items, strict=True)]
    return [convert(context, item, dtype) for item in items]


@functools.lru_cache(256)
def _list_type(length: int) -> Any:
    """Finding it here, and setting a slot, take half the time of ctypes' own ways."""
    return type("Handles", (abi.tuff_array * length,), {"__slots__": ("owners",)})


def handles(arrays: Sequence[Array | Context]) -> Any:
    """A C list of the arrays' handles, which keeps the arrays alive."""
    listed = _list_type(len(arrays))(*map(_handle_of, arrays))
    listed.owners = arrays
    return listed


def results(
    context: Context,
    count: int,
    call: Callable[[Any], int],
    operands: Sequence[Owner] = (),
    like: Sequence[Array] | None = None,
) -> list[Array]:
    """The `count` arrays that `call` writes to the C list that it is given.

    Naming arrays that they are `like` in type saves a call for each.
    """
    out = _list_type(count)()
    if call(out):
        raise failure_of(operands)
    if like is None:
        return [wrap(context, handle) for handle in out[:]]
    return [wrap(context, out[at], x._dtype) for at, x in enumerate(like)]


def _primitive(function: Function, on_bools: Function | None = None) -> Binary:
    return lambda a, b: a._apply(on_bools if on_bools and a._dtype is bool_ else function, b)


def _promoting(operation: Binary, floating: bool = False) -> Operator:
    def operator(a: Array, b: Any) -> Array:
        if not isinstance(b, (Array, *_OPERANDS)):
            return NotImplemented  # type: ignore[no-any-return]
        return operation(*promote_in(a._context, (a, b), floating))

    return operator


def _operators(operation: Binary, floating: bool = False) -> tuple[Operator, Operator]:
    """An operator, and its reflection."""
    return _promoting(operation, floating), _promoting(lambda a, b: operation(b, a), floating)


def short_path(
    function: Function,
    op: int,
    general: Operator,
    excluded: frozenset[DType] = _BOOLS,
    result: DType | None = None,
) -> Operator:
    """An operator that is one foreign call for an array of the same type, or a Python number.

    `op` names `function` to `tuff_with_scalar`. Other operands, and arrays of the `excluded`
    types, go to `general`.
    """
    of_arrays, is_reflected = bare(function), op >= abi.TUFF_OP_SCALAR_FIRST
    code = as_argument(op)

    # Each call of a Python function costs a twentieth of the operation, so this repeats `wrap`.
    def operator(a: Array, b: Any) -> Array:
        kind, dtype = type(b), a._dtype
        if dtype is not float32 and dtype in excluded:
            return general(a, b)
        if kind is Array and b._dtype is dtype and not is_reflected:
            handle = of_arrays(a._argument, b._argument)
        elif (kind is float or kind is int) and (
            number := ((dtype is float32 or dtype is float64) and known_numbers.get(b))
            or number_argument(b, dtype)
        ):
            handle = _with_scalar(a._argument, code, number)
        elif kind in _NUMPY_FLOATS and dtype.kind == "f":
            return operator(a, float(b))
        else:
            return general(a, b)
        if not handle:
            raise failure_of((a, b) if kind is Array else (a,))
        argument, array = as_argument(handle), _allocate(Array)
        array._argument = argument
        array._handle = handle
        array._context = a._context
        array._shape = None
        array._dtype = dtype if result is None else result
        return array

    return operator


def _bit_operators(function: Function, op: int) -> tuple[Operator, Operator]:
    plain, reflected = _operators(_primitive(function))
    return (
        short_path(function, op, plain, _NO_TYPES),
        short_path(function, op + abi.TUFF_OP_SCALAR_FIRST, reflected, _NO_TYPES),
    )


def _arithmetic_operators(
    function: Function, op: int, on_bools: Function | None = None, floating: bool = False
) -> tuple[Operator, Operator]:
    def checked(general: Operator, is_reflected: bool) -> Operator:
        is_product = function in (abi.tuff_mul, abi.tuff_div)
        is_divisor = function is abi.tuff_div and not is_reflected

        def operator(a: Array, b: Any) -> Array:
            if a._dtype not in FIT_IN or not isinstance(b, HOST_SCALARS):
                return general(a, b)
            fit = answer(FIT_IN[a._dtype], b)
            if fit is Fit.INFINITE or (fit is Fit.ZERO and is_divisor):
                raise ArgumentError(
                    f"{b} is beyond the range of {a._dtype}, the type of the array beside it; "
                    "widen the array with astype, or scale in smaller steps"
                )
            if fit is Fit.WHOLE or not is_product:
                return general(a, b)
            # The factor would lose its digits, and the product need not.
            if a._dtype is a._context._default_float:
                # The device may have nothing wider, so it goes in two steps.
                scale = 2.0**126
                return general(a, b * scale) * (scale if is_divisor else 1 / scale)
            wide = a.astype(float32 if a._dtype is float16 else float64)
            return general(wide, b).astype(a._dtype)

        code = op + abi.TUFF_OP_SCALAR_FIRST * is_reflected
        return short_path(function, code, operator, _WHOLE_TYPES if floating else _BOOLS)

    plain, reflected = _operators(_primitive(function, on_bools), floating)
    return checked(plain, False), checked(reflected, True)


def _comparison(function: Function, op: int) -> Callable[[Array, Any], Array]:
    def compare(a: Array, b: Array) -> Array:
        return apply(function, *(x.astype(int32) if x._dtype is bool_ else x for x in (a, b)))

    promoting = _promoting(compare)

    def general(a: Array, b: Any) -> Array:
        if isinstance(b, np.ndarray):
            b = from_host(a._context, b)
        elif a._dtype.kind in "iu" and a._dtype.itemsize < 8 and isinstance(b, int):
            # As in NumPy, `pixels < 256` compares, though the type cannot hold the number.
            a = a.astype(int64)
        if isinstance(b, Array) and {a._dtype.kind, b._dtype.kind} == {"i", "u"}:
            if uint64 not in (a._dtype, b._dtype):
                return promoting(a, b)
            # The float that a signed type and uint64 promote to would round them.
            signed = a if a._dtype.kind == "i" else b
            exact = compare(a.astype(uint64), b.astype(uint64))
            return (signed < 0)._select(promoting(a, b), exact)
        return promoting(a, b)

    return short_path(function, op, general, result=bool_)


class Array(WithMethods):
    """An immutable, shaped value in a context. Operations record; reading computes.

    Make one with `Context.array` or `tuff.array`. Operators and indexing follow NumPy.
    """

    __slots__ = ()

    def __new__(cls, *arguments: Any, **options: Any) -> Array:
        raise TypeError("make an array with tuff.array or Context.array")

    __array_ufunc__ = _numpy_dispatch.call_ufunc
    __array_function__ = _numpy_dispatch.call_function

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: ArrayLike) -> bool:
        return bool((self == value).any())

    def __copy__(self) -> Array:
        return apply(abi.tuff_retain, self)

    def copy(self) -> Array:
        """Another object for the same immutable value, with its derivatives."""
        return self.__copy__()

    def __deepcopy__(self, memo: Any) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._context, take_blob(abi.tuff_export(handles([self]), 1, True)))

    def __getitem__(self, key: Any) -> Array:
        return _subscript.subscript(self, key, self._context._recording.depth > 0)

    def __setitem__(self, key: Any, value: Any) -> None:
        # SciPy updates arrays through array-api-extra's `at`, which assigns to an array of its own
        # and then returns that. No view of it is left behind, so it can simply take the new value.
        if "array_api_extra" not in sys._getframe(1).f_globals.get("__name__", "").split("."):
            raise DTypeError(
                "Tuff arrays are immutable; write x = x.at[i].set(v), or use tuff.scatter or "
                "tuff.where"
            )
        new = self.at[key].set(value)
        self._handle, new._handle = new._handle, self._handle
        self._argument, new._argument = new._argument, self._argument

    @property
    def at(self) -> At[Array]:
        """`x.at[i].set(v)` is a new array, with `v` in the place of `x[i]`, for any index.

        Beside `set` there are `add`, `subtract`, `multiply`, `divide`, `min`, `max` and `get`. An
        element that `i` names twice is changed twice, so the last value that is set wins.
        """
        return At(self, self._context._recording.depth > 0)

    @property
    def device(self) -> Context:
        """Its context, under the Array API standard's name."""
        return self._context

    def to_device(self, device: Context, /, *, stream: None = None) -> Array:
        """The array in the context `device`, with its derivatives."""
        if stream is not None or not hasattr(device, "_recording"):
            raise ArgumentError("to_device takes a Context, and no stream")
        return device.array(self)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self._dtype.itemsize

    def __complex__(self) -> complex:
        return complex(float(self))

    def _as_length(self, option: str) -> int:
        """Reads a number that sets a result's shape, which the argument `option` could give."""
        try:
            return int(self)
        except StateError as error:
            raise StateError(
                f"the result's shape depends on values, which are not known here; give `{option}`"
            ) from error

    def _apply(self, function: Function, *arguments: Any) -> Array:
        return apply(function, self, *arguments, dtype=self._dtype)

    def _convert(self, data: Any, dtype: DType | None = None) -> Array:
        return convert(self._context, data, dtype)

    def _select(self, if_true: ArrayLike, if_false: ArrayLike) -> Array:
        a, b = promote_in(self._context, (if_true, if_false))
        if not (handle := abi.tuff_select(self._handle, a._handle, b._handle)):
            raise failure_of((self, a, b))
        return wrap(self._context, handle, a._dtype)

    def _compress(self) -> Array:
        return apply(abi.tuff_compress, self)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Converts. Integers wrap; float to integer truncates and saturates, and NaN gives 0.

        `copy` changes nothing, since arrays are immutable.
        """
        if dtype is self._dtype or (wanted := as_dtype(dtype)) is self._dtype:
            return self
        return wrap(self._context, abi.tuff_cast(self._handle, CODES[wanted]), wanted)

    def view(self, dtype: DTypeLike) -> Array:
        """The same bits, as another type of the same size."""
        return apply(abi.tuff_bitcast, self, CODES[as_dtype(dtype)])

    def reshape(self, shape: Ints, *more: SupportsIndex, order: str = "C") -> Array:
        """The same elements in another shape. One length may be -1. The order "F" is by columns."""
        dims = [*int_tuple(shape), *int_tuple(more)]
        if order != "C" and choice({"C": 0, "F": 1}, order, "order"):
            return self.T.reshape(dims[::-1]).T
        if -1 in dims:
            known = -math.prod(dims)
            if dims.count(-1) > 1 or known <= 0 or self.size % known:
                raise ShapeError(f"cannot reshape an array of shape {self.shape} to {tuple(dims)}")
            dims[dims.index(-1)] = self.size // known
        return wrap(self._context, abi.tuff_reshape(self._handle, *dims_list(dims)), self._dtype)

    def ravel(self, order: str = "C") -> Array:
        """The elements along one axis, row-major unless `order` is "F"."""
        return self.reshape(self.size, order=order)

    flatten = ravel

    def transpose(self, axes: Ints | None = None, *more: SupportsIndex) -> Array:
        """Axis i of the result is axis `axes[i]`; by default their order is reversed."""
        order = range(self.ndim)[::-1] if axes is None else int_tuple(axes) + int_tuple(more)
        return self._apply(abi.tuff_transpose, *axes_list(order, self.ndim))

    @property
    def T(self) -> Array:
        """The array with its axes in reverse order."""
        return self.transpose()

    def _reduce(
        self, reduction: int, axis: Ints | None, keepdims: bool, whole: Function | None = None
    ) -> Array:
        if whole and axis is None and not keepdims:
            total = wrap(self._context, whole(self._handle), self._dtype)
            total._shape = ()
            return total
        handle = abi.tuff_reduce(
            self._handle, reduction, *axes_list(axis, self.ndim), bool(keepdims)
        )
        is_position = reduction in (abi.TUFF_REDUCE_ARGMIN, abi.TUFF_REDUCE_ARGMAX)
        return wrap(self._context, handle, uint32 if is_position else self._dtype)

    def _accumulator(self, dtype: DTypeLike | None) -> Array:
        """As in NumPy, integers and bools are added and multiplied in 64 bits."""
        if dtype is not None:
            return self.astype(dtype)
        kind = self._dtype.kind
        return self if kind == "f" else self.astype(uint64 if kind == "u" else int64)

    def sum(
        self, axis: Ints | None = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The sum over the axes, or over all. It is blocked, so a long one stays accurate."""
        return self._accumulator(dtype)._reduce(abi.TUFF_REDUCE_SUM, axis, keepdims, abi.tuff_sum)

    def prod(
        self, axis: Ints | None = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
    ) -> Array:
        """The product over the axes, or over all."""
        return self._accumulator(dtype)._reduce(abi.TUFF_REDUCE_PROD, axis, keepdims)

    def min(self, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
        """The least over the axes, or over all. A NaN spreads; a tie goes to the first."""
        return self._reduce(abi.TUFF_REDUCE_MIN, axis, keepdims, abi.tuff_min)

    def max(self, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
        """The greatest over the axes, or over all. A NaN spreads; a tie goes to the first."""
        return self._reduce(abi.TUFF_REDUCE_MAX, axis, keepdims, abi.tuff_max)

    def any(self, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
        """Whether any element along the axes is true."""
        return self.astype(bool_)._reduce(abi.TUFF_REDUCE_ANY, axis, keepdims)

    def all(self, axis: Ints | None = None, *, keepdims: bool = False) -> Array:
        """Whether every element along the axes is true."""
        return self.astype(bool_)._reduce(abi.TUFF_REDUCE_ALL, axis, keepdims)

    def mean(
        self, axis: Ints | None = None, *, dtype: DTypeLike | None = None, keepdims: bool = False
    ) -> Array:
        """The mean over the axes, or over all. Integers are taken as the default float."""
        if dtype is None:
            dtype = self._dtype if self._dtype.kind == "f" else self._context._default_float
        floats = self.astype(dtype)
        return floats._reduce(abi.TUFF_REDUCE_MEAN, axis, keepdims)

    def argmin(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The position along `axis`, or the flat one, of the first least element or NaN."""
        return self._reduce(abi.TUFF_REDUCE_ARGMIN, axis, keepdims).astype(int64)

    def argmax(self, axis: int | None = None, *, keepdims: bool = False) -> Array:
        """The position along `axis`, or the flat one, of the first greatest element or NaN."""
        return self._reduce(abi.TUFF_REDUCE_ARGMAX, axis, keepdims).astype(int64)

    def __neg__(self) -> Array:
        return wrap(self._context, abi.tuff_neg(self._handle), self._dtype)

    def __pos__(self) -> Array:
        return self.copy()

    def __abs__(self) -> Array:
        if self._dtype is bool_:
            return self
        return wrap(self._context, abi.tuff_abs(self._handle), self._dtype)

    def __invert__(self) -> Array:
        return wrap(self._context, abi.tuff_not(self._handle), self._dtype)

    def __pow__(self, exponent: ArrayLike) -> Array:
        if (
            type(exponent) is int
            and exponent in _arithmetic.BY_PRODUCTS
            and self._dtype is not bool_
        ):
            return wrap(self._context, abi.tuff_powi(self._handle, exponent), self._dtype)
        if isinstance(exponent, HOST_SCALARS):
            base = self.astype(type_beside(exponent, self._dtype, self._context._default_float))
            return _arithmetic.power_of_number(base, exponent)
        return self._power(exponent)

    __add__, __radd__ = _arithmetic_operators(abi.tuff_add, abi.TUFF_OP_ADD, on_bools=abi.tuff_or)
    __sub__, __rsub__ = _arithmetic_operators(abi.tuff_sub, abi.TUFF_OP_SUB)
    __mul__, __rmul__ = _arithmetic_operators(abi.tuff_mul, abi.TUFF_OP_MUL, on_bools=abi.tuff_and)
    __truediv__, __rtruediv__ = _arithmetic_operators(abi.tuff_div, abi.TUFF_OP_DIV, floating=True)
    __floordiv__, __rfloordiv__ = _operators(_primitive(abi.tuff_floor_div))
    __mod__, __rmod__ = _operators(_arithmetic.remainder)
    _power, __rpow__ = _operators(_arithmetic.power)
    __matmul__, __rmatmul__ = _operators(_primitive(abi.tuff_matmul))
    __and__, __rand__ = _bit_operators(abi.tuff_and, abi.TUFF_OP_AND)
    __or__, __ror__ = _bit_operators(abi.tuff_or, abi.TUFF_OP_OR)
    __xor__, __rxor__ = _bit_operators(abi.tuff_xor, abi.TUFF_OP_XOR)
    __lshift__, __rlshift__ = _bit_operators(abi.tuff_shl, abi.TUFF_OP_SHL)
    __rshift__, __rrshift__ = _bit_operators(abi.tuff_shr, abi.TUFF_OP_SHR)

    def __divmod__(self, divisor: ArrayLike) -> tuple[Array, Array]:
        return self // divisor, self % divisor

    def __rdivmod__(self, dividend: ArrayLike) -> tuple[Array, Array]:
        return self.__rfloordiv__(dividend), self.__rmod__(dividend)

    __lt__ = _comparison(abi.tuff_lt, abi.TUFF_OP_LT)
    __le__ = _comparison(abi.tuff_le, abi.TUFF_OP_LE)
    __gt__ = _comparison(abi.tuff_gt, abi.TUFF_OP_GT)
    __ge__ = _comparison(abi.tuff_ge, abi.TUFF_OP_GE)
    __eq__ = _comparison(abi.tuff_eq, abi.TUFF_OP_EQ)  # type: ignore[assignment]
    __ne__ = _comparison(abi.tuff_ne, abi.TUFF_OP_NE)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]


ArrayLike: TypeAlias = Array | Composite | float | np.generic | NDArray[Any] | Sequence[Any]

_allocate = object.__new__


def import_blob(context: Context, blob: bytes, count: int) -> list[Array]:
    read = functools.partial(abi.tuff_import, context._handle, blob, len(blob))
    return results(context, count, lambda out: read(out, count))


# Stored pickles name this function.
def _unpickle(context: Context, blob: bytes) -> Array:
    return import_blob(context, blob, 1)[0]
