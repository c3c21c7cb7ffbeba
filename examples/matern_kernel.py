"""A Matérn kernel of any order, through SciPy's Bessel K, and its mixed second derivative."""

import math
from typing import Any

from scipy import special

import tuff


def bessel_k(order: float, z: tuff.Array) -> Any:
    """Tuff cannot trace it. Its rule calls it again, so it has derivatives of every order."""

    def jvp(inputs: Any, value: tuff.Array, tangents: Any) -> Any:
        (at,), (tangent,) = inputs, tangents
        return -(bessel_k(order - 1, at) + order / at * value) * tangent

    return tuff.host_function(lambda host: special.kv(order, host), jvp=jvp)(z)


def matern(order: float, x: tuff.Array, y: tuff.Array) -> Any:
    """The covariance of two distinct points, for a length scale of 1."""
    z = math.sqrt(2 * order) * abs(x - y)
    return 2 ** (1 - order) / math.gamma(order) * z**order * bessel_k(order, z)


def slope_covariance(order: float, x: tuff.Array, y: tuff.Array) -> Any:
    """The covariance of the process's slopes at two points, which is d²k / dx dy."""
    x, y = tuff.variable(x), tuff.variable(y)
    return tuff.jvp(tuff.grad(tuff.sum(matern(order, x, y)), x), y, 1.0)


if __name__ == "__main__":
    for order in (1.5, 1.8, 2.5, 7.25):
        covariance = slope_covariance(order, tuff.array(1.0), tuff.array(2.0))
        print(f"order {order}: {covariance:.12f}")
    print(f"order 1.5 in closed form: {3 * (1 - 3**0.5) * math.exp(-(3**0.5)):.12f}")
