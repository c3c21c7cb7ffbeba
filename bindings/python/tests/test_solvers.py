"""Fixed points, roots, conjugate gradients and minima, against closed forms and NumPy."""

import math
import pickle
import re

import numpy as np
import pytest

import tuff
from plain_programs import derivatives
from support import ROOT, assert_close, assert_same

# Sizes that are eliminated in scalars, eliminated in a loop, and solved by iteration.
SIZES = [1, 3, 12, 150]

# Vulkan compiles slowly, and the solvers have no code of their own for a back end. So it runs only
# these, which cover each kind of loop.
ON_VULKAN = re.compile(
    r"unsymmetric_system.*-(3|12)\]|rotation.*150|rank_one.*True-40|poisson.*float32|awkward.*float32"
    r"|own_scale.*float32|symmetry.*-5-float32|markov.*-2-float32|double_root|singular|tiny_right"
    r"|solved_apart|sphere_tracing|one_kernel|euler.*-1\]|frozen_step|warm_starts|stored_sample"
    r"|own_units.*06|users_solver|no_unknowns|errors|only_a_minimum|jacobians|fourth_order"
)


@pytest.fixture(autouse=True)
def fewer_cases_on_vulkan(request, device):
    if device == "vulkan" and not ON_VULKAN.search(request.node.name):
        pytest.skip("covered on the CPU")


def random(*shape):
    return np.random.default_rng(shape).uniform(0.2, 0.9, shape)


def launches(ctx, *arrays):
    before = ctx.stats().kernels_launched
    tuff.eval(*arrays)
    return ctx.stats().kernels_launched - before


def assert_agree(ctx, implicit, explicit, *shapes):
    """The two are one function to second order, in every mode."""
    point = [ctx.array(random(*shape)) for shape in shapes]
    direction = [ctx.array(np.cos(7 * random(*shape))) for shape in shapes]

    def joined(f):
        return lambda *x: tuff.concatenate([y.reshape(-1) for y in f(*x)])

    found, expected = (derivatives(joined(f), point, direction) for f in (implicit, explicit))
    for a, b in zip(found, expected, strict=True):
        assert_close(a, b, 1e-8, 1e-9 * max(1, np.abs(b).max()))


def is_nan(x):
    return bool(np.isnan(x.numpy()).all())


def unsymmetric(size):
    return np.eye(size) + 0.6 * np.random.default_rng(size).normal(size=(size, size)) / size**0.5


def laplacian(x):
    """Of a grid that is held at 0 beyond its edges."""
    wide = tuff.concatenate([0 * x[:1], x, 0 * x[:1]])
    tall = tuff.concatenate([0 * x[:, :1], x, 0 * x[:, :1]], axis=1)
    return 4 * x - wide[2:] - wide[:-2] - tall[:, 2:] - tall[:, :-2]


def dense_laplacian(side):
    line = 2 * np.eye(side) - np.eye(side, k=1) - np.eye(side, k=-1)
    return np.kron(line, np.eye(side)) + np.kron(np.eye(side), line)


@pytest.mark.parametrize("size", SIZES)
def test_a_root_of_an_unsymmetric_system(ctx, size):
    matrix = unsymmetric(size)
    forth, back = ctx.array(matrix), ctx.array(np.linalg.inv(matrix))
    assert_agree(
        ctx,
        lambda a, b: [tuff.root(lambda x: forth @ (a * tuff.sinh(x)) - b, ctx.zeros(size))],
        lambda a, b: [tuff.arcsinh(back @ b / a)],
        (size,),
        (size,),
    )


@pytest.mark.parametrize("size", [3, 150])
def test_a_fixed_point_of_an_unsymmetric_map(ctx, size):
    matrix = (np.eye(size) - unsymmetric(size)) / 2
    step, total = ctx.array(matrix), ctx.array(np.linalg.inv(np.eye(size) - matrix))

    def implicit(a, b):
        return [tuff.fixed_point(lambda x: step @ (x - a * a) + tuff.sin(b), ctx.zeros(size))]

    assert_agree(
        ctx, implicit, lambda a, b: [total @ (tuff.sin(b) - step @ a**2)], (size,), (size,)
    )


@pytest.mark.parametrize("size", [2, 40])
@pytest.mark.parametrize("is_helped", [False, True])
def test_conjugate_gradients_on_a_diagonal_plus_rank_one(ctx, size, is_helped):
    def implicit(d, u, b):
        extras = {"x0": b * b, "preconditioner": lambda r: r / d} if is_helped else {}
        return [tuff.conjugate_gradients(lambda x: d * x + u * tuff.sum(u * x), b, **extras)]

    def by_sherman_and_morrison(d, u, b):
        return [b / d - u / d * tuff.sum(u * b / d) / (1 + tuff.sum(u * u / d))]

    assert_agree(ctx, implicit, by_sherman_and_morrison, (size,), (size,), (size,))


def test_derivatives_of_the_fourth_order(ctx):
    f = lambda a: tuff.root(lambda x: x**3 - a, 1)  # noqa: E731
    factor = 1.0
    for order in range(4):
        f, factor = tuff.gradient(f), factor * (1 / 3 - order)
        assert_close(f(ctx.array(2.0)), factor * 2 ** (1 / 3 - order - 1), 1e-10)


def test_structures(ctx):
    def implicit(a, b):
        def f(x):
            return x["v"][0] * x["s"] - a, x["v"][1] - x["s"], x["s"] ** 2 - b

        found = tuff.root(f, {"s": 1, "v": ctx.ones(2)})
        again = tuff.fixed_point(lambda x: (x[1] / 2 + a, tuff.sum(x[0]) / 2), (0.0, 0.0))
        solved = tuff.conjugate_gradients(lambda x: [2 * x[0] + x[1], x[0] + x[1]], [a, b])
        return [found["s"], found["v"][0], *again, *solved]

    def explicit(a, b):
        return [tuff.sqrt(b), a / tuff.sqrt(b), 4 * a / 3, 2 * a / 3, a - b, 2 * b - a]

    assert_agree(ctx, implicit, explicit, (), ())


@pytest.mark.parametrize(("dtype", "rtol"), [(np.float64, 1e-9), (np.float32, 2e-4)])
def test_poisson_and_bratu_on_a_grid(ctx, dtype, rtol):
    side, matrix = 20, dense_laplacian(20)
    b = tuff.variable(ctx.array(random(side, side).astype(dtype)))
    x = tuff.conjugate_gradients(laplacian, b)
    assert_close(x.numpy().ravel(), np.linalg.solve(matrix, b.numpy().ravel()), rtol)
    adjoint = np.linalg.solve(matrix, np.ones(side * side))
    assert_close(tuff.grad(tuff.sum(x), b).numpy().ravel(), adjoint, rtol)

    heat, expected = tuff.variable(ctx.array(dtype(0.01))), np.zeros(side * side)
    u = tuff.root(lambda u: laplacian(u) - heat * tuff.exp(u), tuff.zeros_like(b))
    for _ in range(10):
        source = heat.item() * np.exp(expected)
        expected -= np.linalg.solve(matrix - np.diag(source), matrix @ expected - source)
    assert_close(u.numpy().ravel(), expected, rtol)
    slope = np.linalg.solve(matrix - np.diag(source), np.exp(expected)).sum()
    assert_close(tuff.grad(tuff.sum(u), heat), slope, rtol)


@pytest.mark.parametrize("size", [2, 12, 150])
def test_a_rotation_has_no_diagonal_and_no_real_eigenvalue(ctx, size):
    matrix = np.kron(np.diag(1 + random(size // 2)), [[0, 1], [-1, 0]])
    b, turn = tuff.variable(ctx.array(random(size))), ctx.array(matrix)
    x = tuff.root(lambda x: turn @ x - b, ctx.zeros(size))
    assert_close(x, np.linalg.solve(matrix, b.numpy()), 1e-10)
    assert_close(tuff.grad(tuff.sum(x), b), np.linalg.solve(matrix.T, np.ones(size)), 1e-10)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_newton_on_awkward_functions(ctx, dtype):
    rtol = 100 * np.finfo(dtype).eps
    for f, start, expected, atol in [
        (lambda x: tuff.arctan(x - 1), 30, 1, 0),
        (lambda x: tuff.exp(x) - 2, -20, math.log(2), 0),
        (lambda x: tuff.log(x) + 3, 5, math.exp(-3), 0),
        (lambda x: (x * 1e9) ** 2 - 2, 1e-9, 2**0.5 * 1e-9, 0),
        (lambda x: 1e-20 * (x * x - 2), 2**0.5, 2**0.5, 0),
        (lambda x: tuff.exp(x) - 1 - 1e-10, 0, 1e-10, rtol),
        (lambda x: x * x, 1, 0, rtol),
    ]:
        assert_close(tuff.root(f, ctx.array(dtype(start))), expected, rtol, atol)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_without_a_solution_the_value_and_its_derivatives_are_nan(ctx, dtype):
    a, one = tuff.variable(ctx.array(dtype(1))), ctx.array(dtype(1))
    ones, ramp = ctx.array(np.ones(20, dtype)), ctx.array(np.linspace(-1, 2, 20, dtype=dtype))
    for x in [
        tuff.root(lambda x: x * x + a, 0.7 * one),
        tuff.root(lambda x: tuff.cos(x) + 2 * a, 1e-7 * one),
        tuff.root(lambda x: tuff.sqrt(x) - 2 * a, 0 * one),
        tuff.root(lambda x: x**3 - 100 * a, one, max_iterations=2),
        tuff.fixed_point(lambda x: 2 * x + a, one),
        tuff.fixed_point(lambda x: a - x, one),
        tuff.fixed_point(lambda x: x + 1e-6 * (5 * a - x), one),
        tuff.conjugate_gradients(lambda x: a * ramp * x, ones),
        tuff.conjugate_gradients(lambda x: a * (ramp + 2) * x, ones, max_iterations=2),
        tuff.conjugate_gradients(lambda x: a * x + 0.5, ones),
        tuff.conjugate_gradients(lambda x: a * (x - tuff.mean(x)), ramp),
        tuff.conjugate_gradients(lambda x: a * (x + 5 * tuff.concatenate([x[1:], x[:1]])), ramp),
    ]:
        assert is_nan(x) and is_nan(tuff.grad(tuff.sum(x), a)) and is_nan(tuff.jvp(x, a, one))
        assert tuff.vjp(x, a, tuff.zeros_like(x)).item() == 0


def test_a_singular_jacobian_gives_no_derivative(ctx):
    a = tuff.variable(ctx.array([0.3, 0.9]))
    rank_one = ctx.array([[0.1, 0.2], [0.3, 0.6]])
    x = tuff.root(lambda x: rank_one @ x - a, solution=[1.0, 1.0])
    assert x.tolist() == [1, 1]
    assert is_nan(tuff.grad(x[0], a))


def pair(first, second):
    return lambda x: tuff.stack([first(*x), second(*x)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_unknown_of_a_fixed_point_settles_on_its_own_scale(ctx, dtype):
    rtol = 2e-5 if dtype == np.float32 else 1e-11
    for f, start, expected in [
        (pair(lambda x, y: x / 2 + 5e4 + y, lambda _, y: 0.99 * y + 0.01), [1e5, 0], [100002, 1]),
        (pair(lambda x, y: x / 2 + 5e4 + y, lambda _, y: 0.9 * y + 1e-8), [1e5, 0], [1e5, 1e-7]),
        (pair(lambda _, y: 1 - y, lambda _, y: 2 * y * (1 - y)), [1, 1e-6], [0.5, 0.5]),
        (pair(lambda x, _: x / 2 + 5e5, lambda _, y: 1.1 * y + 0.01), [1e6, 0], [math.nan] * 2),
        (pair(lambda x, _: x / 2 + 5e5, lambda _, y: 1e-9 - y), [1e6, 0], [math.nan] * 2),
        (pair(lambda x, y: x / 2 + 1 + y, lambda _, y: 0.99 * y), [1, 1], [2, 0]),
        (lambda x: (x + 1e24 / x) / 2, 1e24, 1e12),
        (lambda x: 1 - 0.99 * x, 0, 1 / 1.99),
        (lambda x: tuff.sin(x) / 2, 1, 0),
    ]:
        assert_close(tuff.fixed_point(f, ctx.array(np.array(start, dtype))), expected, rtol, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_unknown_of_a_root_settles_on_its_own_scale(ctx, dtype):
    epsilon = np.finfo(dtype).eps
    for f, start, expected in [
        (pair(lambda x, _: x - 1e4, lambda _, y: y * y + 1), [1, 0.3], [math.nan] * 2),
        (pair(lambda x, _: x - 2e11, lambda _, y: tuff.arctan(y)), [2e11, 5.5], [2e11, 0]),
        (pair(lambda x, _: x * x - 2e12, lambda _, y: y * y - 1e-12), [1, 1], [2e12**0.5, 1e-6]),
        (pair(lambda x, _: x * x - 2, lambda _, y: y * y), [1, 1], [2**0.5, 0]),
        (lambda x: tuff.log(x - 1), 1 + 2 * epsilon, 2),
        (lambda x: 1 / (x - 1) - 1, 1 + 2 * epsilon, 2),
        (lambda x: x * x - 1e-8, 1e8, 1e-4),
        (lambda x: tuff.maximum(x - 1, 3 * x - 3), 5, 1),
    ]:
        assert_close(tuff.root(f, ctx.array(np.array(start, dtype))), expected, 100 * epsilon, 0)
    x = tuff.root(lambda x: tuff.tan(x) - 1, ctx.array(dtype(math.pi / 2))).item()
    assert math.isnan(x) or abs(math.tan(x) - 1) < 1e-4


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [5, 151])
def test_an_unknown_that_is_zero_by_symmetry_converges(ctx, dtype, size):
    matrix = -0.45 * (np.eye(size, k=1) + np.eye(size, k=-1))
    expected = np.sin(0.7 * (np.arange(size) - size // 2))
    step, b = ctx.array(matrix.astype(dtype)), expected - matrix @ np.tanh(expected)
    b, start = ctx.array(b.astype(dtype)), ctx.array(random(size).astype(dtype))
    for x in [
        tuff.fixed_point(lambda x: step @ tuff.tanh(x) + b, start),
        tuff.root(lambda x: step @ tuff.tanh(x) + b - x, start),
    ]:
        assert_close(x, expected, 0, 1e-5 if dtype == np.float32 else 1e-11)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [2, 5, 12, 150])
def test_a_markov_chain_determines_no_tangent_until_it_is_normalised(ctx, dtype, size):
    first, second = random(2, size, size) / random(2, size, size).sum(1, keepdims=True)
    p, start = tuff.variable(ctx.array(dtype(0.3))), ctx.array(np.full(size, 1 / size, dtype))
    chain = p * ctx.array(first.astype(dtype)) + (1 - p) * ctx.array(second.astype(dtype))
    v = tuff.fixed_point(lambda v: chain @ v, start)
    assert_close(tuff.sum(v), 1, 1e-4)
    assert is_nan(tuff.jvp(v, p, 1.0))

    v = tuff.root(lambda v: chain @ v - v + (1 - tuff.sum(v)) / size, start)
    matrix = np.eye(size) - 0.3 * first - 0.7 * second + 1 / size
    expected = np.linalg.solve(matrix, (first - second) @ v.numpy())
    assert_close(tuff.jvp(v, p, 1.0), expected, 0, 1e-3 * np.abs(expected).max())


def test_a_double_root_has_no_derivative(ctx):
    a = tuff.variable(ctx.array(2.0))
    x = tuff.root(lambda x: (x - a) ** 2, 2.0)
    assert x.item() == 2 and is_nan(tuff.grad(x, a)) and is_nan(tuff.jvp(x, a, 1.0))
    assert tuff.vjp(x, a, 0.0).item() == 0


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_given_root_is_checked_in_its_own_units(ctx, unit):
    def slope(f, a, x):
        return tuff.gradient(lambda a: tuff.root(lambda x: unit * f(x, a), solution=x))(
            ctx.array(a)
        )

    assert is_nan(slope(lambda x, a: x * x - a, 2.0, 10.0))
    assert is_nan(slope(lambda x, a: x * x - a, 1e-12, 1e-5))
    assert_close(slope(lambda x, a: x * x - a, 2.0, 1.414213562373), 8**-0.5, 1e-10)
    assert_close(slope(lambda x, a: tuff.sin(x) - a, 0.0, 1e-9), 1)


def test_a_users_solver_may_read_or_differentiate_its_function(ctx):
    def on_the_host(f, _):
        low, high = 0.0, 5.0
        for _ in range(45):
            middle = (low + high) / 2
            low, high = (middle, high) if float(f(middle)) < 0 else (low, middle)
        return low

    def newton(f, x):
        return tuff.scan(lambda x, _: (x - f(x) / tuff.gradient(f)(x), None), x, length=8)[0]

    for solver in on_the_host, newton:
        found = tuff.gradient(lambda a, s=solver: tuff.root(lambda x: x * x - a, a, solver=s))
        assert_close(found(ctx.array(2.0)), 8**-0.5, 1e-10)


def test_no_unknowns_give_an_empty_solution(ctx):
    for solve in tuff.root, tuff.fixed_point, tuff.conjugate_gradients:
        assert solve(lambda x: 2 * x, ctx.zeros((0, 3))).shape == (0, 3)


def test_zero_and_tiny_right_hand_sides(ctx):
    d = ctx.array(np.arange(1, 31, dtype=np.float32))
    b = tuff.variable(tuff.zeros_like(d))
    x = tuff.conjugate_gradients(lambda x: d * x, b, d)
    assert_same(x, np.zeros(30, np.float32))
    assert_close(tuff.grad(tuff.sum(x), b), 1 / d.numpy(), 1e-4)
    assert_close(tuff.grad(1e-30 * tuff.sum(x), b), 1e-30 / d.numpy(), 1e-4)
    for start in 1e15 * d, math.nan * d:
        assert_close(tuff.conjugate_gradients(lambda x: d * x, d, start), np.ones(30), 1e-4)


def test_independent_equations_are_solved_apart(ctx):
    values = np.geomspace(1e-6, 1e6, 1000)
    values[7] = -1
    a = tuff.variable(ctx.array(values))
    x = tuff.root(lambda x: x * x - a, ctx.ones(1000))
    assert launches(ctx, x) == 1
    expected = np.sqrt(np.where(values > 0, values, np.nan))
    assert_close(x, expected)
    slopes = tuff.grad(tuff.sum(tuff.where(a > 0, x, 0)), a)
    assert launches(ctx, slopes) == 1
    assert_close(slopes, np.nan_to_num(0.5 / expected))


def bisect(f, upper):
    def halve(bounds, _):
        middle = (bounds[0] + bounds[1]) / 2
        is_below = f(middle) < 0
        return (
            tuff.where(is_below, middle, bounds[0]),
            tuff.where(is_below, bounds[1], middle),
        ), None

    return tuff.scan(halve, (0 * upper, upper), length=60)[0][0]


def test_a_solver_of_the_users_own_gets_the_derivative(ctx):
    def implicit(a):
        return [tuff.root(lambda x: x**3 - a, 2 + 0 * a, solver=bisect)]

    assert_agree(ctx, implicit, lambda a: [tuff.cbrt(a)], (4,))
    a = tuff.variable(ctx.array(8.0))
    assert_close(tuff.grad(tuff.root(lambda x: x**3 - a, solution=2), a), 1 / 12)
    wrong = tuff.root(lambda x: x**3 - a, solution=2.1)
    assert wrong.item() == 2.1 and is_nan(tuff.grad(wrong, a))
    rough = tuff.root(lambda x: x**3 - a, solution=2.1, tolerance=0.1)
    assert_close(tuff.grad(rough, a), 1 / (3 * 2.1**2))


def test_sphere_tracing_a_shared_grid(ctx):
    """A cotangent of the grid for each ray would have 2^33 elements."""
    rays, cells = 1 << 13, 1 << 20
    heights = tuff.variable(ctx.array(2 + random(cells)))
    slopes = random(rays)

    def depth(cell, slope):
        def march(f, t):
            return tuff.iterate(lambda t: abs(f(t)) > 1e-9, lambda t: t + f(t), t)

        return tuff.root(lambda t: heights[cell] - slope * t, 0.0, solver=march)

    depths = tuff.vmap(depth)(ctx.array(np.arange(rays) * 3), ctx.array(slopes))
    assert_close(depths, heights.numpy()[: 3 * rays : 3] / slopes, 1e-8)
    expected = np.zeros(cells)
    expected[: 3 * rays : 3] = 1 / slopes
    assert_close(tuff.grad(tuff.sum(depths), heights), expected)


def point_on_circle(radius, slope):
    return tuff.root(lambda x: (tuff.sum(x * x) - radius**2, x[1] - slope * x[0]), [1.0, 1.0])


def closed_point_on_circle(radius, slope):
    return tuff.stack([radius + 0 * slope, radius * slope]) / tuff.sqrt(1 + slope * slope)


@pytest.mark.parametrize("count", [3, 40])
def test_under_vmap(ctx, count):
    def mapped(f):
        return lambda r, s: [tuff.vmap(lambda r: tuff.vmap(lambda s: f(r, s))(s))(r)]

    assert_agree(ctx, mapped(point_on_circle), mapped(closed_point_on_circle), (2,), (count,))


@pytest.mark.parametrize("size", [12, 150])
def test_large_systems_under_vmap(ctx, size):
    matrix = unsymmetric(size)
    forth, back = ctx.array(matrix), ctx.array(np.linalg.inv(matrix))

    def solve(b):
        x = tuff.root(lambda x: forth @ tuff.sinh(x) - b, ctx.zeros(size))
        return tuff.conjugate_gradients(lambda y: (1 + x * x) * y, x)

    def explicit(b):
        x = tuff.arcsinh(back @ b)
        return x / (1 + x * x)

    assert_agree(
        ctx, lambda b: [tuff.vmap(solve)(b)], lambda b: [tuff.vmap(explicit)(b)], (2, size)
    )


def test_a_batch_of_small_systems_is_one_kernel(ctx):
    radii, slopes = ctx.array(random(2000)), ctx.array(random(2000, 1)[:, 0])
    ones = ctx.ones(3)
    for solve, expected in [
        (point_on_circle, closed_point_on_circle),
        (
            lambda r, s: tuff.conjugate_gradients(lambda x: x + r * tuff.sum(x), s * ones),
            lambda r, s: s / (1 + 3 * r) * ones,
        ),
        (
            lambda r, s: tuff.fixed_point(lambda x: r * tuff.mean(x) + s * ones, ones),
            lambda r, s: s / (1 - r) * ones,
        ),
    ]:
        found = tuff.vmap(solve)(radii, slopes)
        assert launches(ctx, found) == 1
        assert_close(found, tuff.vmap(expected)(radii, slopes).numpy(), 1e-10)


@pytest.mark.parametrize("size", [1, 30])
def test_implicit_euler_in_a_scan(ctx, size):
    def run(step):
        return lambda y, h: [tuff.scan(lambda y, h: (step(y, h), None), y, h)[0]]

    def implicit(y, h):
        return tuff.root(lambda x: x + h * x * x - y, y)

    def explicit(y, h):
        return (tuff.sqrt(1 + 4 * h * y) - 1) / (2 * h)

    assert_agree(ctx, run(implicit), run(explicit), (size,), (4,))


def test_solvers_nest(ctx):
    def implicit(a):
        def cube(x):
            inverse = tuff.conjugate_gradients(lambda y: x * y, ctx.array(1.0))
            return tuff.fixed_point(lambda y: (y + x * x / inverse) / 2, 0.0)

        return [tuff.root(lambda x: cube(x) - a, 1.0)]

    assert_agree(ctx, implicit, lambda a: [tuff.cbrt(a)], ())


def test_a_function_with_a_loop_a_rule_and_a_gradient(ctx):
    sine = tuff.custom_derivative(tuff.sin, jvp=lambda x, _, t: tuff.cos(x[0]) * t[0])

    def implicit(a):
        def f(x):
            half = tuff.scan(lambda y, _: (y / 2, None), x, length=2)[0]
            return sine(tuff.gradient(lambda y: tuff.sum(y * y))(half)) - a

        return [tuff.root(f, ctx.zeros(20))]

    assert_agree(ctx, implicit, lambda a: [2 * tuff.arcsin(a)], (20,))


def test_jacobians(ctx):
    matrix, b = dense_laplacian(5), ctx.array(random(5, 5))
    found = tuff.jacobian(lambda b: tuff.conjugate_gradients(laplacian, b))(b)
    assert_close(found.reshape(25, 25), np.linalg.inv(matrix), 1e-9)
    found = tuff.hessian(lambda b: tuff.sum(b * tuff.conjugate_gradients(laplacian, b)))(b)
    assert_close(found.reshape(25, 25), 2 * np.linalg.inv(matrix), 1e-9)


def test_a_frozen_step_with_a_warm_start_does_not_grow(fresh):
    matrix, target = np.eye(36) + 3 * dense_laplacian(6), fresh.array(random(6, 6))
    descent = tuff.optim.SGD(fresh.zeros((6, 6)), 0.5)

    @tuff.freeze
    def step(guess):
        x = tuff.conjugate_gradients(lambda x: x + 3 * laplacian(x), descent.parameters, guess)
        descent.descend(tuff.sum((x - target) ** 2))
        return x

    x, expected, sizes = fresh.zeros((6, 6)), np.zeros(36), []
    for _ in range(12):
        x = step(x)
        expected -= np.linalg.solve(
            matrix, np.linalg.solve(matrix, expected) - target.numpy().ravel()
        )
        sizes.append(fresh.stats().live_nodes)
    assert_close(descent.parameters.numpy().ravel(), expected, 1e-9)
    assert max(sizes[8:]) <= max(sizes[:8])


@pytest.mark.parametrize("size", [2, 40])
def test_warm_starts_keep_no_earlier_solution(fresh, size):
    d, x, sizes = tuff.variable(fresh.array(random(size))), fresh.zeros(size), []
    for step in range(12):
        x = tuff.conjugate_gradients(lambda x: d * x, fresh.array(random(size) + step), x)
        assert_close(x, (random(size) + step) / d.numpy(), 1e-10)
        sizes.append(fresh.stats().live_nodes)
    assert max(sizes[8:]) <= max(sizes[:8])


@pytest.mark.parametrize("solver", ["lbfgs", "newton_cg"])
def test_the_derivatives_of_a_minimiser(ctx, solver):
    def implicit(a, b):
        def loss(x):
            total = tuff.sum(a * tuff.exp(x) - b * x)
            return total if total.item() < 1e6 else 2 * total

        found = tuff.optim.minimize(loss, ctx.zeros(3), solver=solver)
        return [found.parameters, found.loss]

    def explicit(a, b):
        return [tuff.log(b / a), tuff.sum(b - b * tuff.log(b / a))]

    assert_agree(ctx, implicit, explicit, (3,), (1,))


def test_only_a_minimum_has_a_derivative(ctx):
    a = tuff.variable(ctx.array(2.0))
    for loss, start, options in [
        (lambda x: tuff.cosh(x - a), 9.0, {"max_iterations": 2}),
        (lambda x: tuff.cosh(x - a), 9.0, {"gradient_tolerance": 30}),
        (lambda x: abs(x - a) + x * x / 9, 0.5, {}),
        (lambda x: abs(x - a), 2.0, {}),
        (lambda x: tuff.cos(x - a), 2.0, {}),
    ]:
        found = tuff.optim.minimize(loss, ctx.array(start), **options).parameters
        with pytest.raises(tuff.DerivativeError, match="stopped short of a minimum"):
            tuff.grad(found, a)
    there = tuff.optim.minimize(lambda x: tuff.cosh(x - a), ctx.array(2.0)).parameters
    assert_close(tuff.grad(there, a), 1)


def test_errors(ctx):
    x = ctx.ones(3)
    for error, words, call in [
        (tuff.ShapeError, "as many equations", lambda: tuff.root(tuff.sum, x)),
        (tuff.ShapeError, "must be equal", lambda: tuff.fixed_point(tuff.sum, x)),
        (tuff.ShapeError, "the start", lambda: tuff.conjugate_gradients(abs, x, x[:2])),
        (tuff.DTypeError, "all f32 or all f64", lambda: tuff.root(abs, x.astype(tuff.float16))),
        (tuff.DTypeError, "cast", lambda: tuff.root(lambda y: y - x, x.astype(tuff.float32))),
        (tuff.ArgumentError, "entries", lambda: tuff.fixed_point(lambda y: y[0], (x, x))),
        (tuff.ArgumentError, "tolerance", lambda: tuff.root(abs, x, tolerance=-1)),
        (tuff.ArgumentError, "above 0", lambda: tuff.root(abs, x, max_iterations=0)),
        (tuff.ArgumentError, "either", lambda: tuff.root(abs, x, solution=x)),
        (tuff.StateError, "no value", lambda: tuff.root(lambda y: y - y.numpy(), x)),
    ]:
        with pytest.raises(error, match=words):
            call()
    assert_close(tuff.root(lambda y: y - 2, x), [2, 2, 2])


def through_bytes(x):
    return pickle.loads(pickle.dumps(x))


@pytest.mark.parametrize("carry", ["history", "function"])
def test_solvers_are_stored_with_their_derivatives(ctx, carry):
    def implicit(r, s):
        points = tuff.vmap(lambda s: point_on_circle(r, s))(s)
        scaled = tuff.conjugate_gradients(lambda x: r * x, s, preconditioner=lambda x: x / r)
        given = tuff.root(lambda x: x * x - s, solution=tuff.sqrt(s))
        return [points, given, scaled, tuff.grad(tuff.sum(scaled), s)]

    def explicit(r, s):
        points = tuff.vmap(lambda s: closed_point_on_circle(r, s))(s)
        return [points, tuff.sqrt(s), s / r, tuff.ones_like(s) / r]

    if carry == "history":
        assert_agree(ctx, lambda r, s: through_bytes(implicit(r, s)), explicit, (), (20,))
    else:
        data = tuff.export_function(implicit, ctx.ones(()), ctx.ones(20))
        assert_agree(ctx, tuff.import_function(data, ctx), explicit, (), (20,))


def test_a_minimiser_is_stored_with_its_derivatives(ctx):
    def implicit(a):
        found = tuff.optim.minimize(lambda x: tuff.sum(tuff.exp(x) - a * x), ctx.zeros(3))
        return [through_bytes(found.parameters)]

    assert_agree(ctx, implicit, lambda a: [tuff.log(a)], (3,))


def test_the_stored_sample_opens(ctx):
    data = (ROOT / "bindings/python/tests/stored/solvers.tuff").read_bytes()
    assert_agree(
        ctx, tuff.import_function(data, ctx), lambda a, b: [a**0.5, b / tuff.sum(a)], (2,), (2,)
    )
