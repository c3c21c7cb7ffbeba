"""What the table of operations cannot show: special points, bad input, bodies and plans."""

import itertools
import math

import numpy as np
import pytest

import tuff
from support import assert_close, assert_same


@pytest.fixture(scope="module")
def cpu():
    return tuff.Context("cpu")


def derivatives(y, x, count):
    """Of an elementwise function, from order 0 on."""
    found = [y]
    while len(found) <= count:
        found.append(tuff.grad(tuff.sum(found[-1]), x))
    tuff.eval(found)
    return np.array([slope.numpy() for slope in found])


@pytest.mark.parametrize(("dtype", "error"), [("f4", 2e-5), ("f8", 1e-13)])
def test_sinc_has_its_derivatives_at_and_near_0(cpu, dtype, error):
    points = np.array([0, 1e-20, -1e-8, 1e-3, 0.1, 0.499, 0.5, -0.75, 1, 2.5], dtype)
    x = tuff.variable(cpu.array(points))
    # sinc(x) is the mean of cos(pi x t) for t from -1 to 1.
    t, weights = np.polynomial.legendre.leggauss(30)
    for order, found in enumerate(derivatives(tuff.sinc(x), x, 4)):
        angles = np.pi * np.outer(points, t) + order * np.pi / 2
        assert_close(found / np.pi**order, np.cos(angles) @ (weights * t**order) / 2, 0, error)


def test_logaddexp_is_smooth_at_a_tie_and_ignores_minus_infinity(ctx):
    x = tuff.variable(ctx.array([3.0, 3.0]))
    found = derivatives(tuff.logaddexp(x, np.array([3, -np.inf])), x, 2)
    assert_close(found, [[3 + math.log(2), 3], [0.5, 1], [0.25, 0]])


@pytest.mark.parametrize("length", [5, 23])
def test_a_running_product_has_third_derivatives_at_zeros(cpu, length):
    data = np.random.default_rng(0).uniform(0.5, 1.5, length)
    data[[0, 2, -1]] = 0
    x = tuff.variable(cpu.array(data))
    y = tuff.sum(tuff.cumprod(x))
    for order, place in enumerate([0, 2, length - 1]):
        slopes = tuff.grad(y, x)
        # The sum is linear in each element, so a derivative is a difference between 1 and 0.
        expected = np.zeros(length)
        for at, ends in itertools.product(
            range(length), itertools.product([0, 1], repeat=order + 1)
        ):
            if at not in [0, 2][:order]:
                moved = data.copy()
                moved[[*[0, 2][:order], at]] = ends
                expected[at] += (-1) ** ends.count(0) * np.cumprod(moved).sum()
        assert_close(slopes.numpy(), expected, 1e-12, 1e-12)
        y = slopes[place]


def test_a_product_at_a_repeated_index_has_its_slope_at_zeros(ctx):
    factors = tuff.variable(ctx.array([0.0, 5.0, 3.0, 2.0]))
    y = ctx.array([2.0, 7.0]).at[[0, 1, 0, 0]].multiply(factors)
    assert (y.tolist(), tuff.grad(y.sum(), factors).tolist()) == ([0, 35], [12, 7, 0, 0])


def test_a_spread_of_nothing_has_a_slope_of_0_and_a_far_mean_cancels_no_digits(ctx):
    x = tuff.variable(ctx.array([2.0, 2.0, 2.0]))
    assert tuff.grad(tuff.std(x), x).tolist() == [0, 0, 0]
    assert tuff.var(ctx.array([1, 2, 3, 4], tuff.float32) + 1e6).item() == 1.25
    assert math.isnan(tuff.var(x[:1], correction=1).item())


def test_infinities_do_not_spoil_their_neighbours(ctx):
    x = ctx.array([1.0, np.inf, 3.0, -np.inf, np.inf])
    assert tuff.quantile(x, [0, 0.25, 0.5, 0.6, 1]).tolist() == [-np.inf, 1, 3, np.inf, np.inf]
    assert tuff.interp(x, [0, 1, 1, 3, 3], [0, 1, 5, 6, 9]).tolist() == [5, 9, 9, 0, 9]
    assert tuff.softmax(ctx.array([1000, -np.inf, 1000])).tolist() == [0.5, 0, 0.5]
    assert tuff.log_softmax(ctx.array([0.0, -2000])).tolist() == [0, -2000]
    assert math.isnan(tuff.median(x - x).item())


@pytest.mark.parametrize("goal", [-np.inf, 0, np.inf])
def test_nextafter_finds_the_neighbour_of_every_f16(cpu, goal):
    every = np.arange(2**16, dtype="u2").view("f2")
    numbers = every[~np.isnan(every) & (every != goal)]
    with np.errstate(all="ignore"):
        expected = np.nextafter(numbers, np.float16(goal))
    assert_same(tuff.nextafter(cpu.array(numbers), goal).view("u2"), expected.view("u2"))


def test_a_value_on_an_edge_has_numpys_bin(ctx):
    data = np.arange(0, 101) / 10
    assert_same(tuff.histogram(ctx.array(data), 100)[0], np.histogram(data, 100)[0])


def test_random_subscripts_agree_with_numpy(cpu):
    random = np.random.default_rng(0)
    for count in [1, 2, 2, 2, 3, 4, 9] * 30:
        sizes = dict(zip("abcdE", random.choice([1, 2, 3, 5], 5), strict=True))
        inputs = ["".join(random.choice(list(sizes), random.integers(4))) for _ in range(count)]
        used = list(dict.fromkeys("".join(inputs)))
        output = "".join(random.permutation(used)[: random.integers(len(used) + 1)])
        subscripts = ",".join(inputs) + ("" if random.random() < 0.2 else f"->{output}")
        arrays = [random.integers(-3, 4, [sizes[label] for label in labels]) for labels in inputs]
        found = tuff.einsum(subscripts, *(tuff.flip(cpu.array(np.flip(x))) for x in arrays))
        np.testing.assert_array_equal(
            found, np.einsum(subscripts, *arrays), subscripts, strict=True
        )


@pytest.mark.parametrize("count", [3, 12])
def test_einsum_chooses_an_order_that_fits_in_little_memory(count):
    """From left to right, the first product alone would take 3 GB."""
    context = tuff.Context("cpu", memory_limit=1 << 24)
    column = context.array(np.full((20_000, 2), 2.0**-7))
    chain = [column if place % 2 == 0 else column.T for place in range(count - 1)]
    chain.append(context.ones(chain[-1].shape[1]))
    listed = [part for at, x in enumerate(chain) for part in (x, [at, at + 1][: x.ndim])]
    expected = np.linalg.multi_dot([x.numpy() for x in chain])
    assert_close(tuff.einsum(*listed, [0]).numpy(), expected)


@pytest.mark.parametrize(
    "program",
    [
        lambda a, v: tuff.einsum("nij,nj,ni->n", a, v, v),
        lambda a, v: tuff.trace(tuff.tril(a * a, 1), 0, 1, 2),
        lambda a, v: tuff.pad(v, ((2, 1), (0, 0)), "reflect") * 2,
        lambda a, v: tuff.diff(tuff.pad(v[:, 0], 1, "wrap"), 2),
        lambda a, v: v.at[1:-1].add(tuff.roll(v, 1, 0)[2:]),
        lambda a, v: tuff.cumprod(v, 1).sum(1),
    ],
)
def test_these_are_one_kernel_with_no_gather(cpu, program):
    a, v = cpu.array(np.ones((1000, 3, 3))), cpu.array(np.ones((1000, 3)))
    y, before = program(a, v), cpu.stats().kernels_launched
    assert "gather" not in tuff.graph_text(y).lower()
    tuff.eval(y)
    assert cpu.stats().kernels_launched == before + 1


def test_at_takes_every_kind_of_index(cpu):
    data = np.arange(240.0).reshape(3, 4, 20)
    rows, mask = np.array([[2], [-3]]), data[..., 0] % 40 == 0
    keys = [(), ..., 1, (1, -2, 3), np.s_[::-2, None, 1:], np.s_[:0], [0, 0, -1], [], mask]
    keys += [data > 99, (rows, [1, 3]), np.s_[rows, :, 5], np.s_[:, mask[0], ::7], (mask, 2)]
    for key in keys:
        for value in 0.5, -data[key]:
            on_device = [cpu.array(k) if type(k) is np.ndarray else k for k in np.index_exp[key]]
            written, added = data.copy(), data.copy()
            written[key] = value
            np.subtract.at(added, key, value)
            for x in cpu.array(data).at[key], cpu.array(data).at[tuple(on_device)]:
                assert_same(x.get(), data[key])
                assert_same(x.set(value), written)
                assert_same(x.subtract(value), added)
    assert cpu.array([8.0, 3.0]).at[[0, 0]].divide(2).tolist() == [2, 3]
    assert cpu.array([True, False]).at[[1, 1]].add(True).tolist() == [True, True]


@pytest.mark.parametrize("truth", [False, True])
def test_at_takes_one_truth_value(cpu, truth):
    x, mask = cpu.array([1.0, 2.0]), cpu.array(truth)
    assert x.at[mask].set(3 * x[mask]).tolist() == ([3, 6] if truth else [1, 2])
    assert x.at[mask, 1].add(x[mask, 0]).tolist() == ([1, 3] if truth else [1, 2])


def test_given_lengths_and_masks_need_no_reading(ctx):
    def program(x, n):
        repeated = tuff.repeat(x, n, total_repeat_length=3)
        return repeated.at[repeated > 1].set(9) + tuff.bincount(n, x, length=3).at[n[0]].add(100)

    x, n = ctx.array([[1.0, 2.0], [4.0, 0.5]]), ctx.array([[2, 1], [1, 2]])
    assert tuff.freeze(tuff.vmap(program))(x, n).tolist() == [[1, 3, 110], [9, 104.5, 1]]
    for lacking, option in (
        (tuff.repeat, "total_repeat_length"),
        (lambda x, n: tuff.bincount(n), "length"),
    ):
        with pytest.raises(tuff.StateError, match=f"shape depends on values.*`{option}`"):
            tuff.vmap(lacking)(x, n)


def test_a_body_looks_up_tables(ctx):
    x, table = ctx.array([0.5, 1.5]), ctx.array([0.0, 2.0, 3.0])

    def look_up():
        line = tuff.interp(x, [0, 1, 2], table)
        return line + tuff.polyval(table, line) + tuff.isin(line + 1, table)

    assert tuff.cond(x > 0, look_up, lambda: x).tolist() == [7, 10.5]
    with pytest.raises(tuff.StateError, match="scatter_add"):
        tuff.cond(x > 0, lambda: table.at[0].add(x), lambda: x)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: tuff.einsum("ij,jk", x, x), "'j' has size 3, and size 2"),
        (lambda x: tuff.einsum("ii", x[:1]), "'i' has two sizes"),
        (lambda x: tuff.einsum("i", x), "rank 2"),
        (lambda x: tuff.einsum("ij,jk", x), "for 2 arrays"),
        (lambda x: tuff.einsum("ij->ik", x), "'k', and no array"),
        (lambda x: tuff.einsum("ij->ii", x), "twice"),
        (lambda x: tuff.einsum("...j->j", x), "needs it too"),
        (lambda x: tuff.einsum("i..j", x), "out of place"),
        (lambda x: tuff.tensordot(x, x, 1), "differ in size"),
        (lambda x: tuff.pad(x, -1), "from 0"),
        (lambda x: tuff.pad(x, [1, 2, 3]), "a pair"),
        (lambda x: tuff.pad(x, 1, "mean"), "reflect"),
        (lambda x: tuff.pad(x[:0], 1, "edge"), "no elements"),
        (lambda x: tuff.repeat(x, [1, -1], 0), "negative"),
        (lambda x: tuff.repeat(x, [1, 1], 0, total_repeat_length=3).numpy(), "out of range"),
        (lambda x: tuff.split(x, 2, 1), "array_split"),
        (lambda x: tuff.quantile(x, 1.5), "from 0 to 1"),
        (lambda x: tuff.average(x, weights=x[0]), "fit neither"),
        (lambda x: tuff.bincount(x.astype(int) - 2).numpy(), "out of range"),
        (lambda x: tuff.histogram(x, [2, 1]), "rise"),
        (lambda x: tuff.nanargmax(x * np.nan).item(), "out of range"),
        (lambda x: tuff.interp(x, x[0], x[:, 0]), "one length"),
        (lambda x: tuff.trapezoid(x, x[:, 0]), "do not fit"),
        (lambda x: tuff.cumulative_sum(x), "name the axis"),
        (lambda x: x.at[2].set(1), "out of range"),
        (lambda x: x.at[[0], [3]].add(1).numpy(), "out of range"),
        (lambda x: x.at[0].set(x), "broadcast"),
        (lambda x: x.astype(int).at[0].set(x[0]), "cannot hold"),
        (lambda x: x.__setitem__(0, 1), r"x\.at"),
    ],
)
def test_bad_input_is_a_clear_error(cpu, call, words):
    with pytest.raises(tuff.Error, match=words):
        call(cpu.array(np.ones((2, 3))))
