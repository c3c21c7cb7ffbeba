"""Measures the worst error of each elementary function against mpmath, as a Markdown table.

Usage: python tools/measure_ulps.py target/release/libtuff.so cpu vulkan

It exits with 1 if a function is beyond its bound. Needs NumPy and mpmath.
"""

import argparse
import ctypes
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from mpmath import mp  # type: ignore[import-untyped]
from numpy.typing import NDArray

mp.prec = 128

Big: TypeAlias = Any  # mpmath's float
Floats: TypeAlias = NDArray[Any]
Real: TypeAlias = type[np.float32] | type[np.float64]

TUFF_DTYPES: dict[Real, int] = {np.float32: 7, np.float64: 8}


@dataclass(frozen=True)
class Function:
    name: str
    truth: Callable[..., Big]
    domain: tuple[float, float] = (-math.inf, math.inf)
    arity: int = 1
    derivatives: int = 0
    floor: float = 0
    """Errors are in units of this number's last place where the value is smaller."""
    bound: float = 4


POSITIVE, UNIT = (0, math.inf), (-1, 1)
FUNCTIONS = [
    Function("exp", mp.exp),
    Function("exp2", lambda x: 2**x),
    Function("expm1", mp.expm1),
    Function("log", mp.log, POSITIVE),
    Function("log2", lambda x: mp.log(x, 2), POSITIVE),
    Function("log10", mp.log10, POSITIVE),
    Function("log1p", mp.log1p, (-1, math.inf)),
    *(Function(name, getattr(mp, name)) for name in ["sin", "cos", "tan"]),
    *(Function(name, getattr(mp, name), UNIT) for name in ["asin", "acos"]),
    *(Function(name, getattr(mp, name)) for name in ["atan", "sinh", "cosh", "tanh", "asinh"]),
    Function("acosh", mp.acosh, (1, math.inf)),
    Function("atanh", mp.atanh, UNIT),
    Function("cbrt", lambda x: mp.sign(x) * mp.cbrt(abs(x))),
    Function("rsqrt", lambda x: 1 / mp.sqrt(x), POSITIVE),
    Function("erf", mp.erf),
    Function("erfinv", mp.erfinv, UNIT),
    Function("lgamma", lambda x: mp.loggamma(x).real, floor=1),
    Function("sigmoid", mp.sigmoid),
    Function("softplus", lambda x: max(x, 0) + mp.log1p(mp.exp(-abs(x)))),
    Function("pow", mp.power, arity=2),
    Function("atan2", mp.atan2, arity=2),
    Function("hypot", mp.hypot, arity=2),
    Function("rem", lambda x, y: mp.sign(x) * mp.fmod(abs(x), abs(y)), arity=2, bound=0),
    Function("lgamma", lambda x: mp.psi(0, x), (-30, math.inf), derivatives=1, floor=1, bound=24),
    Function("lgamma", lambda x: mp.psi(1, x), (-30, 1e9), derivatives=2, bound=24),
    Function("lgamma", lambda x: mp.psi(3, x), (-30, 1e5), derivatives=4, bound=24),
]


class Device:
    """A context, through the C ABI."""

    def __init__(self, library: ctypes.CDLL, name: str) -> None:
        self.library = library
        self.context = self.make("context_create", name.encode())

    def fail(self) -> RuntimeError:
        self.library.tuff_last_error.restype = ctypes.c_char_p
        return RuntimeError(self.library.tuff_last_error().decode())

    def make(self, name: str, *arguments: object) -> ctypes.c_uint64:
        function = self.library[f"tuff_{name}"]
        function.restype = ctypes.c_uint64
        if handle := function(*arguments):
            return ctypes.c_uint64(handle)
        raise self.fail()

    def call(self, name: str, *arguments: object) -> None:
        if self.library[f"tuff_{name}"](*arguments):
            raise self.fail()

    def upload(self, values: Floats) -> ctypes.c_uint64:
        dtype, count = TUFF_DTYPES[values.dtype.type], ctypes.c_uint64(values.size)
        return self.make(
            "variable", self.make("from_host", self.context, dtype, values.ctypes, count)
        )

    def evaluate(self, function: Function, arguments: list[Floats]) -> Floats:
        inputs = [self.upload(values) for values in arguments]
        result = self.make(function.name, *inputs)
        for _ in range(function.derivatives):
            total, one = self.make("sum", result), ctypes.c_uint64(1)
            self.call("grad", total, ctypes.byref(inputs[0]), one, ctypes.byref(result))
        out = np.empty_like(arguments[0])
        self.call("read", result, out.ctypes, ctypes.c_uint64(out.nbytes))
        self.call("graph_reset", self.context, None, ctypes.c_uint64(0))
        return out


def spread(random: np.random.Generator, real: Real, count: int) -> Floats:
    """From every binade, and densely from where functions change method or have roots and poles."""
    info = np.finfo(real)
    unit = random.uniform(-1, 1, count)
    offset = unit * 0.5 ** random.integers(0, info.nmant, count)
    kinds = [
        np.sign(unit) * 2 ** random.uniform(info.minexp - info.nmant, info.maxexp, count),
        *(unit * size for size in [1, 4, 20, info.maxexp + 60]),
        random.choice([-1, 1], count) + offset,
        random.integers(-24, 25, count) + offset,
        np.rint(2 ** random.uniform(0, 26, count)) * (np.pi / 2),
    ]
    return np.asarray(np.choose(random.integers(0, len(kinds), count), kinds), real)


def sample(function: Function, real: Real, count: int) -> list[Floats]:
    """Finite arguments in the function's domain, and none of them 0."""
    random = np.random.default_rng(1)
    x, y = (spread(random, real, 8 * count) for _ in range(2))
    if function.name == "pow":
        whole = random.random(x.size) < 0.25
        x = np.where(whole, x, abs(x))
        in_range = random.uniform(-1, 1, x.size) * np.finfo(real).maxexp / np.log2(abs(x))
        y = np.where(whole, random.integers(-12, 13, x.size), in_range).astype(real)
    valid = (
        (function.domain[0] < x) & (x < function.domain[1]) & (x != 0) & (y != 0) & np.isfinite(y)
    )
    if function.name == "lgamma":
        valid &= (x > 0) | (x != np.rint(x))
    return [values[valid][:count] for values in (x, y)[: function.arity]]


def ulps(found: float, truth: Big, floor: float, real: Real) -> float:
    info = np.finfo(real)
    if abs(truth) > float(info.max):
        return 0 if found == math.copysign(math.inf, mp.sign(truth)) else math.inf
    _, exponent = mp.frexp(max(abs(truth), floor, float(info.tiny)))
    error = float(mp.ldexp(abs(found - truth), info.nmant + 1 - exponent))
    return math.inf if math.isnan(error) else error


def worst_errors(
    function: Function, real: Real, devices: dict[str, Device], count: int
) -> list[float]:
    arguments = sample(function, real, count)
    points = list(zip(*(values.tolist() for values in arguments), strict=True))
    truths = [function.truth(*map(mp.mpf, point)) for point in points]
    tiny = float(np.finfo(real).tiny)
    normal = [
        not any(0 < abs(x) < tiny for x in (*at, y)) for at, y in zip(points, truths, strict=True)
    ]
    return [
        max(
            ulps(found, truth, function.floor, real)
            for found, truth, is_normal in zip(
                device.evaluate(function, arguments).tolist(), truths, normal, strict=True
            )
            if is_normal or name == "cpu"  # Any other device may flush subnormals.
        )
        for name, device in devices.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library")
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--samples", type=int, default=10_000, help="for each function and type")
    options = parser.parse_args()
    library = ctypes.CDLL(options.library)
    devices = {name: Device(library, name) for name in options.devices}
    np.seterr(all="ignore")

    columns = [f"{dtype} {name}" for dtype in ("f32", "f64") for name in devices]
    print(f"| Function | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    passed = True
    for function in FUNCTIONS:
        rows = (worst_errors(function, real, devices, options.samples) for real in TUFF_DTYPES)
        errors = [error for row in rows for error in row]
        passed &= max(errors) <= function.bound
        label = function.name + "'" * function.derivatives
        print(f"| `{label}` | {' | '.join(f'{error:.2f}' for error in errors)} |", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
