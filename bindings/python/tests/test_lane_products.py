"""Under vmap, an element's vector times a shared matrix stays inside the element's kernel."""

import itertools

import numpy as np
import pytest

import tuff
from plain_programs import derivatives
from support import assert_close, run_python

RANDOM = np.random.default_rng(0)
LANES = 21
TRIPS = np.arange(LANES) % 4


def parameters(*widths):
    """Points, and then the weights of each layer."""
    shapes = [(LANES, widths[0]), *itertools.pairwise(widths)]
    return [RANDOM.normal(size=shape) / np.sqrt(shape[-1]) for shape in shapes]


def network(xp, x, weights):
    for matrix in weights[:-1]:
        x = xp.tanh(x @ matrix)
    return x @ weights[-1]


def mapped(x, *weights):
    return tuff.vmap(lambda point: network(tuff, point, weights))(x)


def marched(x, *weights):
    """Each point follows the network for its own number of trips."""

    def ray(point, trips):
        def step(left, point):
            return left - 1, point + network(tuff, point, weights)

        return tuff.iterate(lambda left, _: left > 0, step, (trips, point))[1]

    return tuff.vmap(ray)(x, x.context.array(TRIPS))


def marched_together(xp, x, weights):
    for trip in range(TRIPS.max()):
        x = x + network(xp, x, weights) * (trip < TRIPS)[:, None].astype(float)
    return x


CASES = {
    "network": (mapped, network, (5, 20, 7, 3)),
    "loop": (marched, marched_together, (3, 18, 3)),
}


def assert_same_derivatives(ctx, function, reference, arrays):
    point = [ctx.array(array) for array in arrays]
    direction = [ctx.array(RANDOM.normal(size=array.shape)) for array in arrays]
    found, expected = (derivatives(f, point, direction) for f in (function, reference))
    for a, b in zip(found, expected, strict=True):
        assert_close(a, b, 1e-9, 1e-10)


@pytest.mark.parametrize("case", CASES)
def test_a_network_agrees_with_numpy_to_second_order(ctx, case):
    function, plain, widths = CASES[case]
    arrays, direction = parameters(*widths), parameters(*widths)

    def loss(step):
        x, *weights = (a + step * d for a, d in zip(arrays, direction, strict=True))
        return np.sum(plain(np, x, weights) ** 2)

    def slope(step):
        return loss(step + 1e-30j).imag / 1e-30

    def along(y):
        slopes = tuff.grad(y, variables)
        return sum(tuff.sum(s * ctx.array(d)) for s, d in zip(slopes, direction, strict=True))

    variables = [tuff.variable(ctx.array(array)) for array in arrays]
    y = function(*variables)
    assert tuff.plan_text(y).startswith("1 kernel,")
    first = along(tuff.sum(y * y))
    second = along(first)
    assert_close(y, plain(np, arrays[0], arrays[1:]), 1e-12, 1e-14)
    assert_close(first, slope(0), 1e-11)
    assert_close(second, (slope(1e-6) - slope(-1e-6)) / 2e-6, 1e-7)


@pytest.mark.parametrize("case", CASES)
def test_every_mode_agrees_with_tall_products(ctx, case):
    function, plain, widths = CASES[case]
    assert_same_derivatives(ctx, function, lambda x, *w: plain(tuff, x, w), parameters(*widths))


def test_the_gradient_of_a_network_sums_its_outer_products_in_the_same_kernel(ctx):
    x, *weights = (ctx.array(a.astype(np.float32)) for a in parameters(16, 32, 32, 4))
    weights = tuff.variable(weights)
    text = tuff.plan_text(*tuff.grad(tuff.sum(mapped(x, *weights) ** 2), weights))
    assert text.count("add_outer") == 3 and "matmul" not in text and "reduce" not in text


@pytest.mark.parametrize(
    ("product", "shape"),
    [
        (lambda x, w: x @ w, (2, 4)),
        (lambda x, w: x.T @ w, (4, 2)),
        (lambda x, w: x @ w.T, (2, 5)),
        (lambda x, w: w @ x, (5, 2)),
        (lambda x, w: w @ x.T, (2, 5)),
        (lambda x, w: w.T @ x, (4,)),
    ],
)
def test_either_side_and_either_transposition(ctx, product, shape):
    def function(x, w):
        return tuff.vmap(lambda own: product(own, w))(x)

    def stacked(x, w):
        return tuff.stack([product(x[lane], w) for lane in range(LANES)])

    arrays = [RANDOM.normal(size=(LANES, *shape)), RANDOM.normal(size=(4, 5))]
    assert "lane_product" in tuff.plan_text(function(*map(ctx.array, arrays)))
    assert_same_derivatives(ctx, function, stacked, arrays)


@pytest.mark.parametrize("case", CASES)
def test_an_ensemble_has_a_matrix_for_each_member(ctx, case):
    function, plain, widths = CASES[case]
    members = [parameters(*widths) for _ in range(2)]
    x, *weights = map(np.stack, zip(*members, strict=True))

    def loss(function):
        return lambda x, *weights: tuff.sum(tuff.sin(function(x, *weights)))

    def slopes(function, x, *weights):
        return tuff.grad(loss(function)(x, *(own := tuff.variable(list(weights)))), own)

    def tall(x, *weights):
        return plain(tuff, x, weights)

    arrays = [ctx.array(array) for array in (x, *weights)]
    expected = [plain(np, member[0], member[1:]) for member in members]
    assert_close(tuff.vmap(function)(*arrays), np.stack(expected), 1e-12, 1e-14)
    found = tuff.vmap(lambda *own: slopes(function, *own))(*arrays)
    for number, member in enumerate(members):
        for a, b in zip(found, slopes(tall, *map(ctx.array, member)), strict=True):
            assert_close(a[number], b.numpy(), 1e-9, 1e-11)


def test_halves_are_multiplied_in_f32(ctx):
    x, w = np.ones((LANES, 9), np.float16), np.ones((9, 2), np.float16)
    x[:, 0] = 2048
    shared = ctx.array(w)
    assert_close(tuff.vmap(lambda own: own @ shared)(ctx.array(x)), np.full((LANES, 2), 2056))


def test_a_masked_lane_of_nans_adds_nothing_to_the_weights(ctx):
    x, w = parameters(5, 6)
    x[3], is_kept = np.nan, np.arange(LANES) != 3
    weights = tuff.variable(ctx.array(w))
    loss = tuff.sum(tuff.where(ctx.array(is_kept[:, None]), mapped(ctx.array(x), weights), 0.0))
    assert_close(tuff.grad(loss, weights), x[is_kept].T @ np.ones((LANES - 1, 6)))


@pytest.mark.parametrize("root_is_first", [False, True])
def test_a_computed_zero_at_a_root_gives_the_limit_or_nan(ctx, root_is_first):
    """Both are a sum of five `cos(sqrt(x))`, whose slope at 0 is -1/2."""
    identity = ctx.array(np.eye(5))

    def element(x):
        root = tuff.sqrt(x) @ identity if root_is_first else tuff.sqrt(x @ identity)
        return tuff.sum(tuff.cos(root))

    x = tuff.variable(ctx.array(np.zeros((LANES, 5))))
    slopes = tuff.grad(tuff.sum(tuff.vmap(element)(x)), x).numpy()
    assert np.all(np.isnan(slopes) | (slopes == -0.5))


def test_the_shader_of_a_network_grows_with_its_widths_and_not_its_weights(device, tmp_path):
    if device != "vulkan":
        pytest.skip("it reads SPIR-V")
    program = """
import numpy as np, tuff
context = tuff.Context("vulkan")
x, a, b, c = (context.array(np.ones(s, "f")) for s in [(20, 4), (4, 64), (64, 64), (64, 4)])
def step(h, _):
    return tuff.maximum(tuff.maximum(h @ a, 0) @ b, 0) @ c, None
tuff.eval(tuff.vmap(lambda h: tuff.scan(step, h, length=3)[0])(x))
"""
    run_python("-c", program, TUFF_VULKAN_DUMP=tmp_path)
    assert max(module.stat().st_size for module in tmp_path.iterdir()) < 150_000


def test_a_flattened_pole_gives_the_limit_or_nan(ctx):
    """With a matrix of ones, each result is `exp(5 log(x) / 5)` along the diagonal."""
    ones = ctx.array(np.ones((5, 5)))
    x = tuff.variable(ctx.array(np.zeros(LANES)))
    y = tuff.vmap(lambda own: tuff.exp((tuff.log(own) * ones[0]) @ ones / 5)[0])(x)
    for slopes in (tuff.grad(tuff.sum(y), x), tuff.jvp(y, x, x + 1)):
        assert np.all(np.isnan(slopes.numpy()) | (slopes.numpy() == 1))
