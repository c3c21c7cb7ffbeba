"""An optimiser updates many small parameters together, and each as it would be updated alone."""

import numpy as np
import pytest

import tuff


def draw(shapes, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.uniform(-1, 1, shape).astype(dtype) for shape in shapes]


def launches(context, action, *arguments):
    before = context.stats().kernels_launched
    action(*arguments)
    return context.stats().kernels_launched - before


def test_a_step_on_arrays_of_many_sizes_is_one_launch(fresh):
    shapes = [(size,) for size in range(1, 301)]
    start, slopes = draw(shapes), draw(shapes, seed=1)
    adam = tuff.optim.Adam([fresh.array(x) for x in start], 0.01)
    gradients = [fresh.array(slope) for slope in slopes]
    assert [launches(fresh, adam.step, gradients) for _ in range(3)] == [1] * 3
    # With a constant gradient, Adam's corrected means are that gradient and its square.
    for found, x, slope in list(zip(adam.parameters, start, slopes, strict=True))[::37]:
        expected = x - 3 * 0.01 * slope / (np.abs(slope) + 1e-8)
        np.testing.assert_allclose(found.numpy(), expected, atol=1e-6)


@pytest.mark.parametrize("method", [tuff.optim.SGD, tuff.optim.Adam, tuff.optim.AdamW])
def test_each_parameter_gets_the_bits_of_an_optimiser_of_its_own(ctx, method):
    shapes = [(), (3,), (2, 2), ()] * 5
    start = [*draw(shapes), *draw([(2,), (0,)], np.float16), *draw([(2000,)]), *draw([3], float)]
    rates = [0.01 * (1 + index % 3) for index in range(len(start))]
    together = method([ctx.array(x) for x in start], rates)
    alone = [method(ctx.array(x), rate) for x, rate in zip(start, rates, strict=True)]

    def slope(x):
        return tuff.detach(x * x - 0.25)

    def step():
        together.step([slope(x) for x in together.parameters])

    frozen = tuff.freeze(step)
    for turn in range(9):
        if turn == 2:
            rates[1] = 0
            alone[1].configure(rate=0)
            together.configure(rate=rates)
        if turn == 3:
            together.parameters = [x / 2 for x in together.parameters]
            for one in alone:
                one.parameters = one.parameters / 2
        (frozen if turn in (5, 6) else step)()
        for one in alone:
            one.step(slope(one.parameters))
    for found, one in zip(together.parameters, alone, strict=True):
        np.testing.assert_array_equal(found.numpy(), one.parameters.numpy())


def test_a_descent_on_many_numbers_settles(fresh):
    targets = np.linspace(-1, 1, 100)
    sgd = tuff.optim.SGD([fresh.array(np.array(0.0)) for _ in targets], 0.25)

    def step():
        sgd.descend(sum((x - float(t)) ** 2 for x, t in zip(sgd.parameters, targets, strict=True)))

    seen = []
    for _ in range(8):
        count, stats = launches(fresh, step), fresh.stats()
        seen.append((count, stats.live_nodes, stats.device_bytes, stats.kernels_compiled))
    assert seen[-1] == seen[3] and seen[-1][0] <= 4
    np.testing.assert_allclose([x.item() for x in sgd.parameters], targets * (1 - 0.5**8))


def test_a_faulty_gradient_changes_no_parameter(fresh):
    sgd = tuff.optim.SGD([fresh.array(np.ones(2)) for _ in range(20)], 0.5)
    good = fresh.array(np.ones(2))
    bad = tuff.gather(good, fresh.array(np.array([0, 2], np.uint32)))
    tuff.eval(bad)
    with pytest.raises(IndexError):
        sgd.step([good] * 19 + [bad])
    sgd.step([good] * 20)
    assert [x.tolist() for x in sgd.parameters] == [[0.5, 0.5]] * 20
