"""Code with axes takes few kernels and little memory, and gives NumPy's values."""

import numpy as np
import pytest

import tuff

N = 600


def draw(*shapes):
    rng = np.random.default_rng(0)
    return [rng.uniform(0.5, 1.5, shape) for shape in shapes]


def unit(xp, v):
    return v / xp.sqrt(xp.sum(v * v, axis=-1, keepdims=True))


def shade(xp, a, b, c):
    return xp.sum(unit(xp, xp.cross(a, b)) * unit(xp, c), axis=-1)


def swizzle(xp, a, b):
    return xp.stack([a[:, 2] * b[:, 0], xp.sin(a[:, 0]), a[:, 1] / b[:, 1]], axis=1) * a


def transform(xp, m, v):
    return (m @ xp.swapaxes(m, 1, 2) @ v[:, :, None])[:, :, 0]


def log_softmax(xp, x):
    shifted = x - xp.max(x, axis=1, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))


def pool(xp, x):
    return xp.max((x * x).reshape(20, 2, 60, 2), axis=(1, 3))


def channels_first(xp, x):
    return x / xp.sqrt(xp.sum(x * x, axis=0))


def launches(ctx, *arrays):
    before = ctx.stats().kernels_launched
    tuff.eval(*arrays)
    return ctx.stats().kernels_launched - before


def check_against_numpy(function, inputs, loss, gradients):
    """The gradient is compared with a central difference in one random direction."""

    def host_loss(step):
        moved = [x + step * d for x, d in zip(inputs, directions, strict=True)]
        return np.sum(function(np, *moved) ** 2)

    directions = [np.random.default_rng(1).normal(size=x.shape) for x in inputs]
    assert loss.item() == pytest.approx(host_loss(0), rel=1e-12)
    slope = sum(np.sum(g.numpy() * d) for g, d in zip(gradients, directions, strict=True))
    assert slope == pytest.approx((host_loss(1e-7) - host_loss(-1e-7)) / 2e-7, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (shade, [(N, 3)] * 3),
        (swizzle, [(N, 3), (N, 2)]),
        (transform, [(N, 3, 3), (N, 3)]),
        (log_softmax, [(N, 5)]),
        (pool, [(40, 120)]),
    ],
)
def test_short_axes_are_one_kernel_with_their_gradient(ctx, function, shapes):
    inputs = draw(*shapes)
    variables = [tuff.variable(ctx.array(x)) for x in inputs]
    loss = tuff.sum(function(tuff, *variables) ** 2)
    gradients = tuff.grad(loss, variables)
    assert launches(ctx, loss, *gradients) == 1
    check_against_numpy(function, inputs, loss, gradients)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [(1000, 300), (517, 1031), (4096, 64)])
def test_a_chain_that_reuses_its_temporaries_changes_no_bits(threads, shape):
    def step(x, gain):
        x, gain = tuff.variable(x), tuff.variable(gain)
        loss = tuff.sum(tuff.sin(tuff.exp(log_softmax(tuff, x)) * gain))
        return [tuff.detach(y) for y in (loss, *tuff.grad(loss, [x, gain]))]

    results = []
    for fusion in True, False:
        with tuff.Context("cpu", threads=threads, fusion=fusion) as context:
            inputs = [context.array(x) for x in draw(shape, shape[1])]
            results.append([y.numpy() for y in tuff.freeze(step)(*inputs)])
    for fused, unfused in zip(*results, strict=True):
        np.testing.assert_array_equal(fused, unfused)


def bordered(xp, u):
    inner = u[2:, 1:-1] * u[:-2, 1:-1] + u[1:-1, 2:] - u[1:-1, :-2]
    rows = xp.concatenate([u[:1, 1:-1], inner, xp.zeros_like(inner[:1])])
    return xp.concatenate([xp.zeros_like(u[:, :1]), rows, u[:, -1:]], axis=1)


def periodic(xp, u):
    left = xp.concatenate([u[:, 1:], u[:, :1]], axis=1)
    return left * xp.concatenate([u[-2:], u[:-2]]) - u


@pytest.mark.parametrize("stencil", [bordered, periodic])
@pytest.mark.parametrize("shape", [(70, 90), (20, 9000), (40, 30, 50)])
def test_a_stencil_with_its_edges_is_one_kernel(ctx, stencil, shape):
    inputs = draw(shape)
    u = tuff.variable(ctx.array(inputs[0]))
    y = stencil(tuff, u)
    assert launches(ctx, y) == 1
    np.testing.assert_allclose(y.numpy(), stencil(np, *inputs), rtol=1e-14, atol=1e-15)
    loss = tuff.sum(y**2)
    check_against_numpy(stencil, inputs, loss, [tuff.grad(loss, u)])


def test_a_stencil_takes_nothing_from_the_next_row(ctx):
    u = np.ones((70, 90))
    u[0, 0] = u[-1, 0] = u[30, 0] = np.nan
    np.testing.assert_array_equal(bordered(tuff, ctx.array(u)).numpy(), bordered(np, u))


def test_a_short_outer_axis_is_one_kernel(ctx):
    (x,) = draw((3, N))
    y = channels_first(tuff, ctx.array(x))
    assert launches(ctx, y) == 1
    np.testing.assert_allclose(y.numpy(), channels_first(np, x), rtol=1e-14)


def test_rows_of_a_table_and_their_gradient_are_one_kernel(ctx):
    edges = np.random.default_rng(2).integers(500, size=(5000, 2), dtype=np.int32)

    def stretch(xp, p):
        ends = p[edges]
        return xp.sum((ends[:, 0] - ends[:, 1]) ** 2, axis=1)

    inputs = draw((500, 3))
    p = tuff.variable(ctx.array(inputs[0]))
    loss = tuff.sum(stretch(tuff, p) ** 2)
    gradient = tuff.grad(loss, p)
    assert launches(ctx, loss, gradient) == 1
    check_against_numpy(stretch, inputs, loss, [gradient])


@pytest.mark.parametrize("bad", [500, -501, 2**31 - 1])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_a_bad_row_is_a_fault_even_where_a_view_leaves_it_out(ctx, bad, dtype):
    edges = np.zeros((N, 2), dtype)
    edges[7, 1] = bad
    with pytest.raises(tuff.OutOfRangeError):
        ctx.array(draw((500, 3))[0])[edges][:, 0, 1].numpy()


@pytest.mark.parametrize("pieces", [1, 6])
def test_a_bad_row_is_a_fault_even_in_a_piece_of_a_join_that_is_left_out(ctx, pieces):
    good = ctx.array(draw((40, 3))[0])
    joined = tuff.concatenate([good[np.arange(1, 41)], *(good * k for k in range(pieces))])
    with pytest.raises(tuff.OutOfRangeError):
        joined[40:].numpy()


def test_a_nan_in_a_sum_of_rows_is_blamed_on_the_sum(device):
    with tuff.Context(device, check_nan=True) as context:
        rows = context.array([[np.inf, 1, 1], [-np.inf, 1, 1]] * N)
        with pytest.raises(tuff.NaNError, match=r"reduce_add\(.*made the first NaN"):
            tuff.sum(rows, axis=0).numpy()


def test_the_kernels_of_a_long_loop_over_time_repeat(fresh):
    u = start = tuff.variable(fresh.array(draw((1000,))[0]))
    for _ in range(200):
        u = tuff.concatenate([u[-1:], u[:-1]]) * 0.99
    gradient = tuff.grad(tuff.sum(u * u), start).numpy()
    np.testing.assert_allclose(gradient, 2 * 0.99**400 * start.numpy(), rtol=1e-12)
    assert fresh.stats().kernels_compiled < 20


def test_a_bad_index_along_a_short_axis_is_a_fault(ctx):
    labels = np.zeros((N, 1), np.int32)
    labels[7] = 5
    with pytest.raises(tuff.OutOfRangeError):
        tuff.take_along_axis(ctx.array(draw((N, 5))[0]), labels, axis=1).numpy()


def test_a_stencil_takes_at_most_a_kernel_for_each_step(ctx):
    def diffuse(xp, u):
        for _ in range(30):
            u = u[1:-1] + 0.2 * (u[:-2] + u[2:] - 2 * u[1:-1])
        return u

    (u,) = draw((50_000,))
    found = diffuse(tuff, ctx.array(u))
    assert launches(ctx, found) <= 30
    np.testing.assert_array_equal(found.numpy(), diffuse(np, u))


def test_one_element_of_a_long_range_needs_no_memory(device):
    with tuff.Context(device, memory_limit=8 << 20) as small:
        numbers = small.arange(10**8)
        assert numbers[-1].item() == 10**8 - 1
        assert numbers[::25_000_000].numpy().tolist() == [0, 25_000_000, 50_000_000, 75_000_000]


def test_reading_an_element_at_each_step_does_not_run_the_past_again(fresh):
    u, sizes = fresh.array(draw((N,))[0]), []
    for _ in range(40):
        u = tuff.sin(u) + 1
        sizes.append(len(tuff.plan_text(u[0]).splitlines()))
        u[0].item()
    assert max(sizes) <= 2 * sizes[0]


def test_a_join_of_thousands_of_pieces_and_its_gradient(ctx):
    x = tuff.variable(ctx.array(np.arange(3000.0)))
    joined = tuff.concatenate([x[i : i + 1 + i % 2] * 2 for i in range(0, 2998)])
    positions = np.concatenate([np.arange(i, i + 1 + i % 2) for i in range(0, 2998)])
    np.testing.assert_array_equal(joined.numpy(), 2 * positions)
    gradient = tuff.grad(tuff.sum(joined), x)
    np.testing.assert_array_equal(gradient.numpy(), 2 * np.bincount(positions, minlength=3000))
