"""Long sums of floats: busy cells of a scatter, and running sums."""

import numpy as np
import pytest

import tuff
from support import assert_close

# Past 2^24 equal terms, an f32 that takes them one by one no longer changes.
MANY = 5 << 22


def mostly_zero(ctx, lanes, cells):
    """Indices of which 9 in 10 are 0, and the rest lie all over the table."""
    lane = tuff.arange(lanes, dtype=tuff.uint32, context=ctx)
    return tuff.where(lane % 10 == 3, 1 + lane // 10 % (cells - 1), 0)


@pytest.mark.parametrize("cells", [16, 4096, 1 << 16, 1 << 22])
def test_the_gradient_of_a_busy_cell_does_not_stall(ctx, cells):
    table = tuff.variable(tuff.zeros(cells, tuff.float32, context=ctx))
    gradient = tuff.grad(tuff.mean(table[mostly_zero(ctx, MANY, cells)]), table).numpy()
    assert gradient[0] == pytest.approx(0.9, rel=3e-4)
    assert gradient[1:].sum(dtype=np.float64) == pytest.approx(0.1, rel=3e-4)


def test_a_busy_cell_of_a_shared_target_does_not_stall(ctx):
    lanes, cells = 1 << 13, 1 << 16
    target = tuff.shared(tuff.ones(cells, tuff.float32, context=ctx))
    start = mostly_zero(ctx, lanes, cells)

    def body(trip, target):
        return trip + 1, tuff.scatter_add(target, start, np.float32(0.1))

    first = tuff.zeros(lanes, tuff.int32, context=ctx)
    _, sums = tuff.while_loop(lambda trip, _: trip < 500, body, (first, target))
    expected = 1 + 50 * np.bincount(start.numpy(), minlength=cells)
    np.testing.assert_allclose(sums.numpy(), expected, rtol=3e-4)


def test_the_busy_texels_of_a_texture_do_not_stall(ctx):
    texels = tuff.variable(tuff.zeros((128, 128, 1), tuff.float32, context=ctx))
    lane = tuff.arange(1 << 22, dtype=tuff.uint32, context=ctx)
    # All but the strays fall midway between four texels.
    u = tuff.where(lane % 8 == 3, np.float32(0.25), np.float32(0.5))
    loss = tuff.mean(tuff.Texture(texels).sample(u, u)[0]) * 0.3
    gradient = tuff.grad(loss, texels).numpy()
    np.testing.assert_allclose(gradient[63:65, 63:65], 0.3 * 7 / 32, rtol=3e-4)


def test_an_f16_target_is_summed_in_f32(ctx):
    zeros, index = tuff.zeros(2, tuff.float16, context=ctx), tuff.arange(20_000, context=ctx) % 2
    assert tuff.scatter_add(zeros, index, 1).numpy().tolist() == [10_000, 10_000]

    def body(trip, target):
        return trip + 1, tuff.scatter_add(target, index, 0.5)

    _, sums = tuff.while_loop(lambda trip, _: trip < 3, body, (0 * index, tuff.shared(zeros)))
    assert sums.dtype == tuff.float16 and sums.numpy().tolist() == [15_000, 15_000]


def test_a_scatter_to_distinct_cells_rounds_once(ctx):
    rng = np.random.default_rng(0)
    target, terms = rng.random((2, 100_000), np.float32) * np.float32([[1], [1e-4]])
    order = rng.permutation(len(target))
    found = tuff.scatter_add(tuff.asarray(target, context=ctx), order, terms).numpy()
    target[order] += terms
    np.testing.assert_array_equal(found, target)


def check_running_sum(ctx, terms, axis=0, reverse=False, exclusive=False):
    given = tuff.asarray(terms, context=ctx)
    sums = tuff.cumsum(given, axis, reverse=reverse, exclusive=exclusive).numpy()
    order = slice(None, None, -1 if reverse else 1)
    terms, sums = (np.moveaxis(it, axis, 0)[order] for it in (terms, sums))
    if exclusive:
        terms, sums = terms[:-1], sums[1:]
    rises = np.diff(sums, axis=0)
    assert (rises[terms[1:] == 0] == 0).all()
    assert (terms < 0).any() or (rises >= 0).all()
    error = np.abs(sums - np.cumsum(terms, 0, np.longdouble))
    assert (error <= 100 * np.finfo(terms.dtype).eps * np.cumsum(np.abs(terms), 0)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("reverse", [False, True])
def test_a_running_sum_never_falls_and_is_level_at_a_zero(ctx, dtype, reverse):
    check_running_sum(ctx, np.array([0, 0.1] * 2048, dtype), reverse=reverse)
    rng = np.random.default_rng(1)
    for shape, axis in [(300_007, 0), ((3, 20_001), 1), ((9001, 5), 0), ((3000, 50), 1)]:
        # Some terms are too small to count, and the zeros come singly and in long runs.
        terms = (2 ** rng.uniform(-40, 0, shape) * (rng.random(shape) < 0.5)).astype(dtype)
        np.moveaxis(terms, axis, 0)[np.arange(terms.shape[axis]) % 15_000 > 7000] = 0
        check_running_sum(ctx, terms, axis, reverse)
        check_running_sum(ctx, terms, axis, reverse, exclusive=True)
        check_running_sum(ctx, terms * rng.choice([-1, 1], shape).astype(dtype), axis, reverse)


def test_a_running_sum_meets_an_infinity_or_a_nan_only_where_it_is(ctx):
    terms = np.ones(20_000, np.float32)
    terms[[5000, 9000, 9010]] = np.inf, 0, -np.inf
    with np.errstate(invalid="ignore"):
        expected = np.cumsum(terms)
    np.testing.assert_array_equal(tuff.cumsum(tuff.asarray(terms, context=ctx)).numpy(), expected)


@pytest.mark.parametrize(("shape", "axis"), [((1000,), 0), ((3, 700), 1), ((700, 3), 0)])
def test_threads_share_a_costly_kernel_with_few_lanes_and_keep_its_sums_bits(shape, axis):
    def total(threads):
        with tuff.Context("cpu", threads=threads) as ctx:
            state = ctx.array(0), ctx.array(start)
            _, y = tuff.while_loop(lambda i, _: i < 200, lambda i, y: (i + 1, tuff.sin(y)), state)
            return tuff.sum(y, axis).numpy()

    expected = start = np.random.default_rng(0).random(shape)
    for _ in range(200):
        expected = np.sin(expected)
    assert total(4).tolist() == total(1).tolist()
    assert_close(total(4), expected.sum(axis))
