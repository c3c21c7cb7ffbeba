"""NIST's nonlinear regressions, fitted by SciPy with Tuff's Jacobians."""

import re

import numpy as np
import pytest
from scipy import optimize

import tuff
from support import assert_close, shared_data


def bump(x, height, centre, width):
    return height * tuff.exp(-((x - centre) ** 2) / width**2)


MODELS = {
    "Misra1a": lambda b, x: b[0] * (1 - tuff.exp(-b[1] * x)),
    "Chwirut2": lambda b, x: tuff.exp(-b[0] * x) / (b[1] + b[2] * x),
    "Gauss1": lambda b, x: b[0] * tuff.exp(-b[1] * x) + bump(x, *b[2:5]) + bump(x, *b[5:]),
    "Thurber": lambda b, x: (
        (b[0] + b[1] * x + b[2] * x**2 + b[3] * x**3) / (1 + b[4] * x + b[5] * x**2 + b[6] * x**3)
    ),
}


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_the_certified_values_are_reached(ctx, name, start):
    path = shared_data(f"nist/{name}.dat")
    *starts, certified, deviations = np.loadtxt(re.findall(r"b\d+ =(.*)", path.read_text())).T
    y, x = map(ctx.array, np.loadtxt(path, skiprows=60).T)

    def residuals(b):
        return MODELS[name](tuff.array(b, context=ctx), x) - y

    jacobian = tuff.jacobian(residuals)
    tight = dict.fromkeys(["ftol", "xtol", "gtol"], 1e-15)
    fit = optimize.least_squares(
        lambda b: residuals(b).numpy(), starts[start], jacobian, method="lm", **tight
    )
    assert_close(fit.x, certified, rtol=1e-8 if name == "Misra1a" else 1e-6)
    variance = np.sum(fit.fun**2) / (len(x) - len(certified))
    inverse = np.linalg.pinv(jacobian(fit.x))
    assert_close(np.sqrt(variance * np.sum(inverse**2, axis=1)), deviations, rtol=1e-6)
