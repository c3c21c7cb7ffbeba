"""What the graph keeps and frees, and what it refuses rather than get wrong."""

import pickle

import numpy as np
import pytest

import tuff


@pytest.mark.parametrize(
    "step",
    [lambda v, y: v * tuff.detach(y * 0.5) + 1, lambda v, y: tuff.where(y > 0, v, -v)],
    ids=["detach", "mask"],
)
def test_history_behind_a_constant_is_freed(fresh, step):
    v = y = tuff.variable(fresh.array([0.5, -0.25]))
    most = 0
    for _ in range(200):
        y = step(v, y)
        tuff.eval(y)
        most = max(most, fresh.stats().live_nodes)
    assert most < 60


def test_equal_shared_targets_stay_apart(ctx):
    index = ctx.arange(4, tuff.uint32)
    a, b = (tuff.shared(ctx.zeros(4, tuff.float32)) for _ in range(2))
    a, b = tuff.cond(
        index < 2,
        lambda: (tuff.scatter_add(a, index, 1.0), tuff.scatter_add(b, index, 2.0)),
        lambda: (a, b),
    )
    assert (a.numpy().tolist(), b.numpy().tolist()) == ([1, 1, 0, 0], [2, 2, 0, 0])


def test_a_capture_sets_the_lanes_even_if_no_derivative_needs_it(ctx):
    s, w = tuff.variable(ctx.array(2.0, tuff.float64)), ctx.array(np.arange(5.0))
    state = (ctx.array(0), tuff.shared(ctx.zeros(1, tuff.float64)))
    _, total = tuff.while_loop(
        lambda k, _: k < 1, lambda k, t: (k + 1, tuff.accumulate(s * s + w, s, 1.0, t)), state
    )
    assert total.numpy().tolist() == [5 * 2 * 2]


@pytest.mark.parametrize(
    "rule",
    [
        lambda t: tuff.minimum(t, 1.0),
        lambda t: t / tuff.sqrt(tuff.sum(t * t)),
        lambda t: 2 * tuff.detach(t),
    ],
    ids=["clip", "normalise", "detach"],
)
def test_only_a_linear_rule_is_transposed(ctx, rule):
    v = tuff.variable(ctx.array([2.0, 3.0]))
    f = tuff.custom_derivative(lambda x: 2 * x, jvp=lambda _i, _o, t: rule(t[0]))
    with pytest.raises(tuff.Error, match="not linear"):
        tuff.grad(tuff.sum(f(v)), [v])


def test_a_rule_that_applies_itself_ends_in_an_error(ctx):
    v = tuff.variable(ctx.array([2.0, 3.0]))
    f = tuff.custom_derivative(lambda x: 3 * x, jvp=lambda _i, _o, t: f(t[0]))
    with pytest.raises(tuff.Error, match="applies itself"):
        tuff.grad(tuff.sum(f(v)), [v])


def test_a_detached_callback_can_be_exported(ctx):
    v = tuff.variable(ctx.array([2.0, 3.0]))
    square = tuff.custom_derivative(lambda x: x * x, jvp=lambda i, _o, t: 2 * i[0] * t[0])
    y = pickle.loads(pickle.dumps(v * tuff.detach(square(v))))
    assert tuff.grad(tuff.sum(y), [v])[0].numpy().tolist() == [4, 9]


def test_dropped_history_is_an_error_only_for_a_dropped_variable(fresh):
    a, b, c = (tuff.variable(fresh.array(value)) for value in (2.0, 3.0, 5.0))
    saved_a, y = pickle.dumps(a), a * c
    tuff.eval(y)
    del a, c
    saved = pickle.dumps((y * b, b))
    with pytest.raises(tuff.Error, match="dropped"):
        tuff.grad(y, [pickle.loads(saved_a)])
    del b, y
    fresh.reset()
    z, b = pickle.loads(saved)
    assert tuff.grad(z, [b])[0].numpy() == 10


def test_the_gradient_of_a_maximum_finds_its_element_under_fast_math(device):
    values = np.random.default_rng(0).uniform(size=(3, 200, 100)).astype(np.float32)
    with tuff.Context(device, fast_math=True) as ctx:
        a, b, c = (tuff.variable(ctx.array(plane)) for plane in values)
        product = a * b
        (slope,) = tuff.grad(tuff.sum(tuff.max(product + c * c + tuff.sin(b), axis=1)), [a])
        tuff.eval(slope, product)
        assert np.count_nonzero(slope.numpy(), axis=1).tolist() == [1] * 200
