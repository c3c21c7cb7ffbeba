"""A step that is recorded again and again: cached plans, changing scalars, branches on values."""

import gc
import weakref

import numpy as np
import pytest

import tuff

X = np.linspace(0.5, 2, 24)
# A plan is kept at its second use, so each step from the third on runs a cached one.
WEIGHTS = [0.3, 0.7, 0.6, 0.0, 1.0, 2.0, 0.5, -1.0, 1e-320]


def launches(context, action):
    before = context.stats().kernels_launched
    action()
    return context.stats().kernels_launched - before


def check_each_weight(context, step, expected, weights=WEIGHTS):
    compiled = []
    for weight in weights:
        np.testing.assert_allclose(step(weight).numpy(), expected(weight), rtol=1e-12, atol=1e-300)
        compiled.append(context.stats().kernels_compiled)
    assert len(set(compiled)) == 1


LOSSES = {
    "a weighted term": (
        lambda x, w: tuff.sum((x - 1) ** 2) + w * tuff.sum(x * x),
        lambda w: 2 * (X - 1) + 2 * w * X,
    ),
    "terms with a common factor": (
        lambda x, w: 1 * tuff.mean(tuff.sin(x)) + w * tuff.mean(2 + tuff.sin(x)),
        lambda w: (1 + w) * np.cos(X) / X.size,
    ),
    "a blend": (
        lambda x, w: tuff.sum(tuff.exp((1 - w) * tuff.sin(x) + w * x)),
        lambda w: np.exp((1 - w) * np.sin(X) + w * X) * ((1 - w) * np.cos(X) + w),
    ),
    "a weight round a root": (
        lambda x, w: tuff.sum(tuff.cos(w * tuff.sqrt(x))),
        lambda w: -np.sin(w * np.sqrt(X)) * w / (2 * np.sqrt(X)),
    ),
    "a weight over a pole": (
        lambda x, w: tuff.sum(w / tuff.log(x + 3)),
        lambda w: -w / np.log(X + 3) ** 2 / (X + 3),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
def test_no_weight_compiles_a_gradient_again(fresh, name):
    (loss, slope), data = LOSSES[name], fresh.array(X)

    def step(weight):
        x = tuff.variable(data)
        return tuff.grad(loss(x, weight), x)

    check_each_weight(fresh, step, slope)


def test_a_weight_of_zero_beats_an_infinite_slope_in_a_cached_plan(fresh):
    data = fresh.array(np.array([0.0, 4.0]))

    def step(weight):
        x = tuff.variable(data)
        return tuff.grad(tuff.sum(weight * tuff.sqrt(x)), x)

    check_each_weight(fresh, step, lambda w: [np.inf if w else 0, w / 4], [3, 2, 5, 0, 1])


def test_scalars_in_a_loop_and_its_reverse_take_each_new_value(fresh):
    data = fresh.array(X)

    def step(weight):
        x = tuff.variable(data)
        y, _ = tuff.while_loop(
            lambda _, i: i < 3,
            lambda y, i: (tuff.cond(i < 1, lambda: y + weight, lambda: y * weight), i + 1),
            (x, tuff.zeros_like(data)),
        )
        return y + tuff.grad(tuff.sum(y * y), x)

    check_each_weight(fresh, step, lambda w: (X + w) * w**2 * (1 + 2 * w**2))


def test_scalars_in_a_scan_and_its_reverse_take_each_new_value(fresh):
    host = np.linspace(0, 1, 600).reshape(3, 200)
    rows = fresh.array(host)

    def step(weight):
        xs = tuff.variable(rows)
        last, _ = tuff.scan(lambda h, x: (h * weight + x, tuff.sum(h)), rows[0] * 0, xs)
        return last + tuff.grad(tuff.sum(last), xs)

    def expected(w):
        powers = np.array([[w * w], [w], [1]])
        return np.sum(powers * host, axis=0) + powers

    check_each_weight(fresh, step, expected, WEIGHTS[:-2])


def test_a_scalar_that_fills_a_buffer_takes_each_new_value(fresh):
    index, data = fresh.array(np.array([1, 1], np.uint32)), fresh.array(np.array([1.0, 2.0]))

    def step(weight):
        return tuff.scatter_add(tuff.full_like(data, weight), index, data)

    check_each_weight(fresh, step, lambda w: [w, w + 3])


def test_steps_that_differ_in_one_detail_do_not_share_a_plan(fresh):
    host = np.arange(12.0).reshape(3, 4)
    steps = [
        lambda xp, x, y: x[:, 1] + 1,
        lambda xp, x, y: x[:, 2] + 1,
        lambda xp, x, y: x - y,
        lambda xp, x, y: y - x,
        lambda xp, x, y: x - x,
        lambda xp, x, y: xp.sum(x, axis=0),
        lambda xp, x, y: xp.sum(x, axis=1),
        lambda xp, x, y: xp.max(x, axis=1),
        lambda xp, x, y: xp.cumsum(x, axis=0),
        lambda xp, x, y: xp.cumsum(x, axis=1),
    ]
    for turn in range(4):
        x, y = host + turn, host * turn
        for step in steps:
            found = step(tuff, fresh.array(x), fresh.array(y))
            np.testing.assert_array_equal(found.numpy(), step(np, x, y))


def test_a_fault_in_one_run_of_a_plan_spares_the_next(fresh):
    table = fresh.array(X)
    for last in [1, 2, 3, 99, 4]:
        taken = tuff.gather(table, fresh.array(np.array([0, last], np.uint32)))
        if last < X.size:
            assert taken.tolist() == [X[0], X[last]]
        else:
            with pytest.raises(IndexError):
                taken.numpy()


def test_cached_plans_hold_no_buffer_and_no_callback(fresh):
    def run():
        def backward(inputs, outputs, cotangent):
            return (2 * cotangent,)

        double = tuff.custom_derivative(lambda y: y + y, vjp=backward)
        data = fresh.array(X)
        for _ in range(4):
            start = tuff.variable(data), tuff.zeros_like(data)
            y, _ = tuff.while_loop(lambda _, i: i < 2, lambda y, i: (double(y), i + 1), start)
            np.testing.assert_array_equal((y.numpy(), (data * 3).numpy()), (4 * X, 3 * X))
        return weakref.ref(backward)

    watched = run()
    gc.collect()
    stats = fresh.stats()
    assert (stats.live_nodes, stats.device_bytes, watched()) == (0, 0, None)


def test_branches_on_numbers_launch_nothing_and_keep_derivatives(fresh):
    start = tuff.variable(fresh.array(np.array([0.25, 3.0])))

    def orbit(x, rate):
        slope = 1.0
        for _ in range(300):
            x, slope = (x * rate, slope * 3) if x < 0.4 else (x * 0.5 - 0.125, slope / 2)
        return x, slope

    found = []
    assert launches(fresh, lambda: found.extend(orbit(start[0], start[1]))) == 0
    value, slope = orbit(0.25, 3.0)
    assert found[0].item() == value
    np.testing.assert_allclose(tuff.grad(found[0], start).numpy()[0], slope, rtol=1e-12)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_number_read_on_the_host_has_the_bits_of_a_kernel(fresh, dtype):
    def formula(x):
        return tuff.where(x > 1, tuff.exp(tuff.sin(x) * 3), tuff.log(x + 0.1)) * x - 0.3

    data = fresh.array(X.astype(dtype))
    assert [formula(data[i]).item() for i in range(X.size)] == formula(data).tolist()


def test_a_branch_on_a_faulty_number_is_an_error(fresh):
    taken = tuff.gather(fresh.array(X), fresh.array(np.array([99], np.uint32)))
    tuff.eval(taken)
    with pytest.raises(IndexError):
        bool(taken[0] > 0)


def test_a_number_that_is_read_at_each_step_keeps_no_history(fresh):
    x = fresh.array(np.array(0.0))
    for step in range(2000):
        x = tuff.variable(x + 1)
        assert x > step
    assert x.item() == 2000 and fresh.stats().live_nodes < 100
