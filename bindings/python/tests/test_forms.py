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


def test_argnums_choose_the_arguments_and_aux_is_passed_on(ctx):
    def f(name, a, b):
        return tuff.sum(ctx.ones(2) * a * b**2), {name: a + b, "text": name}

    a, b = np.array([1.0, 2.0]), np.array([3.0, 5.0])
    (value, aux), slopes = tuff.value_and_grad(f, (2, 1), has_aux=True)("sum", a, b)
    assert (value, aux["text"], type(aux["sum"])) == (59, "sum", np.ndarray)
    assert_close(slopes, (2 * a * b, b**2))
    blocks, _ = tuff.hessian(f, (1, -1), has_aux=True)("sum", a, b)
    assert_close(blocks, [[np.diag(x) for x in row] for row in [[0 * a, 2 * b], [2 * b, 2 * a]]])
    assert_close(tuff.hvp(f, 2, has_aux=True)("sum", [1, 10], a, b)[0], [2, 40])
    with pytest.raises(tuff.ArgumentError, match="argnums"):
        tuff.gradient(f, 3)("sum", a, b)
    with pytest.raises(tuff.ArgumentError, match="pair"):
        tuff.gradient(tuff.sum, has_aux=True)(a)


@pytest.mark.parametrize("rows", [1, 9])
def test_a_jacobian_of_structures_has_a_block_for_each_pair(ctx, rows):
    m, v = np.arange(rows * 3.0).reshape(rows, 3), np.array([1.0, 2.0, 3.0])
    point = {"v": ctx.array(v), "gain": ctx.array(2.0)}
    first, second = tuff.jacobian(lambda p: (p["gain"] * (m @ p["v"]), p["gain"] ** 2))(point)
    assert_close(first["v"], 2 * m)
    assert_close(first["gain"], m @ v)
    assert_close(second["v"], np.zeros(3))
    assert_close(second["gain"], 4.0)


def test_a_hessian_takes_a_few_launches_for_all_its_columns(fresh):
    point = np.linspace(0, 1, 200)
    found = tuff.hessian(rosenbrock)(fresh.array(point), 100)
    assert_close(found, optimize.rosen_hess(point), atol=1e-11)
    assert fresh.stats().kernels_launched < 10
