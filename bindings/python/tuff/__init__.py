"""Array programs, differentiated to any order and fused for Vulkan or the CPU.

>>> import tuff
>>> x = tuff.variable([1.0, 2.0, 3.0])
>>> (slope,) = tuff.grad(tuff.sum(x**3), [x])
>>> slope.numpy()
array([ 3., 12., 27.])
"""

from math import e, inf, nan, pi

from . import _abi, _numpy_dispatch
from ._array import Array, ArrayLike
from ._context import (
    Context,
    Device,
    Stats,
    default_context,
    devices,
    set_default_context,
    set_worker_device,
)
from ._control import cond, shared, switch, while_loop
from ._creation import array, from_dlpack, full, full_like, ones, ones_like, zeros, zeros_like
from ._custom import attach_rule, custom_derivative, host_function
from ._derivatives import accumulate, detach, grad, jvp, variable, vjp
from ._dtypes import bool_, float16, float32, float64, int32, int64, uint32, uint64
from ._elementary import (
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    cbrt,
    cos,
    cosh,
    erf,
    erfinv,
    exp,
    exp2,
    expm1,
    fma,
    hypot,
    lgamma,
    log,
    log1p,
    log2,
    log10,
    rint,
    rsqrt,
    sigmoid,
    sin,
    sinh,
    softplus,
    sqrt,
    tan,
    tanh,
)
from ._elementwise import (
    ceil,
    floor,
    fmod,
    leading_zeros,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    multiply_high,
    popcount,
    round,
    square,
    trunc,
    where,
)
from ._errors import (
    ArgumentError,
    CallbackError,
    CancelledError,
    DerivativeError,
    DeviceError,
    DTypeError,
    Error,
    FormatError,
    InternalError,
    InvalidHandleError,
    LimitError,
    NaNError,
    OutOfMemoryError,
    OutOfRangeError,
    ShapeError,
    StateError,
    UnsupportedError,
)
from ._exchange import export_arrays, import_arrays
from ._forms import gradient, hessian, hvp, jacobian, value_and_grad
from ._graph import debug_print, eval, graph_dot, graph_text, pin, scope, unpin
from ._indexed import gather, scatter, scatter_add, scatter_max, scatter_min
from ._operators import (
    absolute,
    add,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    divide,
    equal,
    floor_divide,
    greater,
    greater_equal,
    invert,
    left_shift,
    less,
    less_equal,
    multiply,
    negative,
    not_equal,
    positive,
    power,
    remainder,
    right_shift,
    subtract,
)
from ._reductions import all, any, max, min, prod, sum

# NumPy's and SciPy's other names.
abs = absolute
acos = arccos
acosh = arccosh
amax = max
amin = min
asarray = array
asin = arcsin
asinh = arcsinh
atan = arctan
atan2 = arctan2
atanh = arctanh
bitwise_not = invert
bool = bool_
expit = sigmoid
gammaln = lgamma
mod = remainder
pow = power
true_divide = divide
newaxis = None

__version__ = f"{_abi.TUFF_VERSION_MAJOR}.{_abi.TUFF_VERSION_MINOR}.{_abi.TUFF_VERSION_PATCH}"


def library_version() -> tuple[int, int, int]:
    """The major, minor and patch numbers of the library that is running."""
    version = _abi.tuff_version()
    return version // 1_000_000, version // 1000 % 1000, version % 1000


__all__ = [
    "ArgumentError",
    "Array",
    "ArrayLike",
    "CallbackError",
    "CancelledError",
    "Context",
    "DTypeError",
    "DerivativeError",
    "Device",
    "DeviceError",
    "Error",
    "FormatError",
    "InternalError",
    "InvalidHandleError",
    "LimitError",
    "NaNError",
    "OutOfMemoryError",
    "OutOfRangeError",
    "ShapeError",
    "StateError",
    "Stats",
    "UnsupportedError",
    "abs",
    "absolute",
    "accumulate",
    "acos",
    "acosh",
    "add",
    "all",
    "amax",
    "amin",
    "any",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "array",
    "asarray",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "attach_rule",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "bool",
    "bool_",
    "cbrt",
    "ceil",
    "cond",
    "cos",
    "cosh",
    "custom_derivative",
    "debug_print",
    "default_context",
    "detach",
    "devices",
    "divide",
    "e",
    "equal",
    "erf",
    "erfinv",
    "eval",
    "exp",
    "exp2",
    "expit",
    "expm1",
    "export_arrays",
    "float16",
    "float32",
    "float64",
    "floor",
    "floor_divide",
    "fma",
    "fmod",
    "from_dlpack",
    "full",
    "full_like",
    "gammaln",
    "gather",
    "grad",
    "gradient",
    "graph_dot",
    "graph_text",
    "greater",
    "greater_equal",
    "hessian",
    "host_function",
    "hvp",
    "hypot",
    "import_arrays",
    "inf",
    "int32",
    "int64",
    "invert",
    "jacobian",
    "jvp",
    "leading_zeros",
    "left_shift",
    "less",
    "less_equal",
    "lgamma",
    "library_version",
    "log",
    "log1p",
    "log2",
    "log10",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "max",
    "maximum",
    "min",
    "minimum",
    "mod",
    "multiply",
    "multiply_high",
    "nan",
    "negative",
    "newaxis",
    "not_equal",
    "ones",
    "ones_like",
    "pi",
    "pin",
    "popcount",
    "positive",
    "pow",
    "power",
    "prod",
    "remainder",
    "right_shift",
    "rint",
    "round",
    "rsqrt",
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_min",
    "scope",
    "set_default_context",
    "set_worker_device",
    "shared",
    "sigmoid",
    "sin",
    "sinh",
    "softplus",
    "sqrt",
    "square",
    "subtract",
    "sum",
    "switch",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
    "uint32",
    "uint64",
    "unpin",
    "value_and_grad",
    "variable",
    "vjp",
    "where",
    "while_loop",
    "zeros",
    "zeros_like",
]  # fmt: skip

_numpy_dispatch.FUNCTIONS.update({name: globals()[name] for name in __all__})

# Pickles and tracebacks name the package, so its private modules are free to change.
for _member in _numpy_dispatch.FUNCTIONS.values():
    if getattr(_member, "__module__", "").startswith("tuff._"):
        _member.__module__ = __name__
