import gc
import math
import pickle
import weakref

import numpy as np
import pytest
from scipy import special

import tuff
from support import assert_close, assert_same


def forward(inputs, y, tangents):
    return y * tangents[0]


def reverse(inputs, y, cotangent):
    return (y * cotangent,)


@pytest.mark.parametrize(
    "rules", [{"jvp": forward}, {"vjp": reverse}, {"jvp": forward, "vjp": reverse}]
)
def test_either_rule_gives_every_mode_and_order(ctx, rules):
    exp = tuff.host_function(np.exp, **rules)
    x = tuff.variable(ctx.array([0.5, 1.0]))
    y = exp(2 * x)
    for slope in (tuff.grad(y.sum(), x), tuff.jvp(y, x, 1.0)):
        assert_close(slope, 2 * np.exp([1, 2]))
        assert_close(tuff.grad(slope.sum(), x), 4 * np.exp([1, 2]))
        assert_close(tuff.jvp(slope, x, 1.0), 4 * np.exp([1, 2]))


def test_a_rule_replaces_the_derivative_in_a_loop_too(ctx):
    straight_through = tuff.custom_derivative(tuff.floor, jvp=lambda xs, y, ts: ts[0])
    x = tuff.variable(ctx.array([1.5, 2.5]))
    _, y = tuff.while_loop(
        lambda i, v: i < 2, lambda i, v: (i + 1, straight_through(3 * v)), (0, x)
    )
    assert y.tolist() == [12, 21]
    assert tuff.grad(y.sum(), x).tolist() == [9, 9]


def test_rules_see_structures_and_constants(ctx):
    def vjp(inputs, outputs, cotangents):
        scale, _ = inputs
        return None, {"a": scale * cotangents[0], "b": None}

    split = tuff.custom_derivative(lambda scale, p: (p["a"], p["b"]), vjp=vjp)
    p = {name: tuff.variable(ctx.array(1.0)) for name in "ab"}
    a, b = split(5.0, p)
    assert {name: g.item() for name, g in tuff.grad(2 * a + b, p).items()} == {"a": 10, "b": 0}


def test_a_host_function_runs_once_when_it_is_needed(ctx):
    calls = []

    def summary(x, offset):
        calls.append(x)
        return np.argsort(x), x.sum() + offset

    def like(x, offset):
        return tuff.zeros_like(x, tuff.int32), x.sum()

    order, total = tuff.host_function(summary, like=like)(ctx.array([3.0, 1.0, 2.0]), 10)
    assert calls == []
    assert_same(order, np.int32([1, 2, 0]))
    assert total.item() == 16
    assert [x.tolist() for x in calls] == [[3, 1, 2]]
    assert_same(tuff.host_function(np.exp)(ctx.zeros((0, 2))), np.zeros((0, 2)))


class Refusal(BaseException):
    pass


def refuse(*arguments):
    raise Refusal("no")


def test_exceptions_reach_the_caller(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    failing = tuff.host_function(refuse)
    with pytest.raises(Refusal) as caught:
        failing(x).numpy()
    assert caught.traceback[-1].name == "refuse"
    for rule in (refuse, lambda xs, y, ts: failing(x).numpy()):
        with pytest.raises(Refusal):
            tuff.grad(tuff.custom_derivative(tuff.sin, jvp=rule)(x).sum(), x)
    assert tuff.grad((x * x).sum(), x).tolist() == [2, 4]


def test_misuse_is_never_a_wrong_number(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    with pytest.raises(tuff.DerivativeError):
        tuff.grad(tuff.host_function(special.i0)(x).sum(), x)
    with pytest.raises(tuff.ShapeError, match="like"):
        tuff.host_function(np.sum)(x).numpy()
    with pytest.raises(tuff.ArgumentError, match="cannot hold"):
        tuff.host_function(np.sqrt)(ctx.array([2])).numpy()
    with pytest.raises(tuff.ArgumentError, match="rule's result"):
        tuff.grad(tuff.custom_derivative(tuff.add, vjp=lambda xs, y, c: c)(x, x).sum(), x)
    with pytest.raises(tuff.Error, match="callback"):
        pickle.dumps(tuff.custom_derivative(tuff.exp, jvp=forward)(x))


def test_a_rule_is_freed_with_its_arrays(fresh):
    def rule(inputs, y, tangents):
        return tangents[0]

    x = tuff.variable(fresh.array(1.0))
    y = tuff.attach_rule((x,), x + 1, jvp=rule)
    watched = weakref.ref(rule)
    del rule
    assert tuff.grad(y, x).item() == 1
    del x, y
    gc.collect()
    assert (fresh.stats().live_nodes, watched()) == (0, None)


def test_a_result_from_the_host_follows_its_rule(ctx):
    def slope(inputs, _, seeds):
        return (tuff.cos(inputs[0]) * (seeds[0] + seeds[1]),)

    def host(x):
        return np.sin(x.numpy()), math.sin(x.item())

    x = tuff.variable(ctx.array(0.5))
    first, second = tuff.custom_derivative(host, vjp=slope)(x)
    assert tuff.grad(first + 2 * second, x).item() == pytest.approx(3 * math.cos(0.5))
