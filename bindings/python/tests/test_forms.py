"""Derivatives of functions, and SciPy's optimisers on them."""

import numpy as np
import pytest
from scipy import optimize

import tuff
from support import assert_close

POINT = np.array([1.3, 0.7, 0.8, 1.9])


def rosenbrock(x, steepness):
    return tuff.sum(steepness * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def test_each_form_agrees_with_scipys_formulas(ctx):
    steepness = ctx.array(100.0)
    value, slope = tuff.value_and_grad(rosenbrock)(POINT, steepness)
    assert (type(value), type(slope)) == (np.float64, np.ndarray)
    assert_close(value, optimize.rosen(POINT))
    assert_close(slope, optimize.rosen_der(POINT))
    assert_close(tuff.hessian(rosenbrock)(list(POINT), steepness), optimize.rosen_hess(POINT))
    product = tuff.hvp(rosenbrock)(ctx.array(POINT), [1, 2, 3, 4], steepness=100)
    assert isinstance(product, tuff.Array)
    assert_close(product, optimize.rosen_hess_prod(POINT, np.arange(1.0, 5)))


@pytest.mark.parametrize(
    ("method", "second"),
    [("BFGS", None), ("L-BFGS-B", None), ("trust-exact", "hess"), ("trust-ncg", "hessp")],
)
def test_minimize_takes_them(ctx, method, second):
    steepness = ctx.array(100.0)

    def f(x):
        return rosenbrock(x, steepness)

    extra = {"hess": {"hess": tuff.hessian(f)}, "hessp": {"hessp": tuff.hvp(f)}}.get(second, {})
    found = optimize.minimize(
        tuff.value_and_grad(f), POINT, method=method, jac=True, tol=1e-10, **extra
    )
    assert_close(found.x, np.ones(4), rtol=1e-5)


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_a_jacobian_has_the_results_axes_first(ctx, rows):
    x = np.array([[1.0], [2.0]])
    weights = np.arange(rows * 2.0).reshape(rows, 2)
    found = tuff.jacobian(lambda x: (weights * x.T**2).sum(1))(ctx.array(x))
    assert_close(found, (2 * weights * x.T)[..., None])


def test_forms_nest_without_confusion(ctx):
    one = ctx.array(1.0)
    d = tuff.gradient
    assert d(lambda x: one * x**2 * d(lambda y: x + 3 * y)(1))(2) == 12
    assert d(lambda x: one * x * d(lambda y: x * y)(1.0))(2.0) == 4
    assert d(lambda x: one * x + d(lambda y: x)(1))(1) == 1
    assert d(d(d(lambda x: one * x**4)))(2) == 48
    assert d(lambda x: 5)(ctx.array(1.0)).item() == 0


def test_a_structure_gets_a_gradient_like_it(ctx):
    slopes = tuff.gradient(lambda p: (p["a"] * p["b"] * ctx.ones(2)).sum())(
        {"a": 2, "b": np.ones(2)}
    )
    assert (slopes["a"], slopes["b"].tolist()) == (2, [2, 2])


def test_vjp_and_jvp_take_lists(ctx):
    a = tuff.variable(ctx.array(2.0))
    b = tuff.variable(3 * a)
    assert [g.item() for g in tuff.vjp([a * b], [a, b], [ctx.array(1.0)])] == [12, 2]
    assert [t.item() for t in tuff.jvp([a * b, tuff.detach(a)], [a, b], [1, 1])] == [14, 0]
    with pytest.raises(tuff.ArgumentError, match="tangents"):
        tuff.jvp([a * b], [a, b], [1])
