import dataclasses
from typing import NamedTuple

import numpy as np
import pytest

import tuff
from support import assert_same


class Pair(NamedTuple):
    count: object
    product: object


@dataclasses.dataclass(frozen=True, slots=True)
class Walk:
    pair: Pair
    unused: object = None


def test_every_kind_of_state(ctx):
    x, n = tuff.variable(ctx.array([2.0, 3.0])), ctx.array([3, 1])

    def running(i, v):
        return i < n

    def step(i, v):
        return i + 1, v * x

    start = ctx.array(0), ctx.array(1.0)
    as_list = tuff.while_loop(running, step, list(start))
    named = tuff.while_loop(running, step, Pair(*start))
    as_dict = tuff.while_loop(
        lambda s: s["i"] < n, lambda s: {"v": s["v"] * x, "i": s["i"] + 1}, {"i": 0, "v": start[1]}
    )
    walk = tuff.while_loop(
        lambda s: running(*s.pair), lambda s: Walk(step(*s.pair)), Walk(Pair(*start))
    )
    assert (type(as_list), type(named), walk.unused) == (list, Pair, None)
    for product in (as_list[1], named.product, as_dict["v"], walk.pair.product):
        assert product.tolist() == [8, 3]
        assert tuff.grad(product.sum(), x).tolist() == [12, 1]


def test_one_array_as_state(ctx):
    x = ctx.array([3.0, 20.0])
    assert tuff.while_loop(lambda v: v < 10, lambda v: v * 2, x).tolist() == [12, 20]
    assert tuff.while_loop(lambda v: v < 10, lambda v: v * 2, (x,))[0].tolist() == [12, 20]


def test_host_scalars_take_their_type_from_the_body(ctx):
    x = ctx.array([1.5, 2.5], tuff.float32)
    i, total, done, _ = tuff.while_loop(
        lambda i, total, done, x: ~done,
        lambda i, total, done, x: (i + 1, total + x, i == 1, x),
        (0, 0.0, False, x),
    )
    assert_same(i, np.int64([2, 2]))
    assert_same(total, np.float32([3, 5]))
    assert done.tolist() == [True, True]
    # Only the captured array tells the context, and that the sum is a float.
    _, total = tuff.while_loop(lambda i, s: i < 2, lambda i, s: (i + 1, s + x), (0, 0))
    assert (total.context, total.tolist()) == (ctx, [3, 5])


def test_a_body_finds_its_context_and_lends_it_to_host_data(ctx):
    x = ctx.array([1.0, 2.0])

    def step(k, total):
        u = tuff.variable(x)
        slope = tuff.grad(u * u, u)
        return k + 1, total + slope * tuff.while_loop(
            lambda n: n < 3, lambda n: n + tuff.sqrt(4), 0.0
        )

    assert tuff.while_loop(lambda k, total: k < 1, step, (0, 0.0))[1].tolist() == [8, 16]


def test_host_scalars_as_results(ctx):
    x = ctx.array([1.0, 2.0, 3.0], tuff.float32)
    assert_same(tuff.cond(x > 1, lambda: x * x, lambda: 0), np.float32([0, 4, 9]))
    assert_same(tuff.cond(x > 1, lambda a: 7, lambda a: -a, x), np.float32([-1, 7, 7]))
    assert_same(tuff.cond(True, lambda: x, lambda: 0), np.float32([1, 2, 3]))
    cases = [lambda: {"a": 1}, lambda: {"a": 2.5}, lambda: {"a": True}]
    assert_same(tuff.switch(ctx.array([2, 0, 1]), cases)["a"], np.float64([1, 1, 2.5]))
    with pytest.raises(tuff.ArgumentError):
        tuff.cond(x > 1, lambda: 0.5, lambda: x.astype(tuff.int32)).numpy()


def test_a_case_out_of_range_is_a_fault(ctx):
    with pytest.raises(IndexError):
        tuff.switch(ctx.array([0, 2]), [lambda: 1, lambda: 2]).numpy()


def test_a_body_indexes_outer_arrays_and_scatters_into_a_shared_one(ctx):
    table = ctx.array([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]])
    row = ctx.array([0, 1, -1])

    def step(i, sums):
        def add(sums):
            return tuff.scatter_add(sums, i, table[row, i] * table[0, 1])

        return i + 1, tuff.cond(i != 1, add, lambda sums: sums, sums)

    _, sums = tuff.while_loop(lambda i, sums: i < 3, step, (0, tuff.shared(ctx.zeros(4))))
    assert sums.tolist() == [42, 0, 126, 0]


def test_path_replay_accumulates_into_a_target(ctx):
    weights = tuff.variable(ctx.array([1.0, 2.0, 3.0]))
    trips = ctx.array([3, 1])

    def step(i, slopes):
        return i + 1, tuff.accumulate(weights[i] ** 2, weights, 1.0, slopes)

    start = 0, tuff.shared(tuff.zeros_like(weights))
    assert tuff.while_loop(lambda i, _: i < trips, step, start)[1].tolist() == [4, 4, 6]


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        (lambda v: 1 / 0, ZeroDivisionError, "division"),
        (lambda v: v if v > 1 else -v, tuff.StateError, "where.*cond"),
        (lambda v: v.numpy(), tuff.StateError, "body"),
        (lambda v: (v, v), tuff.ArgumentError, "entries"),
        (lambda v: v > 0, tuff.DTypeError, "cast"),
        (lambda v: None, tuff.Error, "None|object"),
        (lambda v: tuff.cond(v > 0, lambda: (v, v), lambda: (v,)), tuff.ArgumentError, "case 1"),
        (lambda v: tuff.cond(v > 0, lambda: [][0], lambda: v), IndexError, "list"),
    ],
)
def test_a_failure_in_a_body_leaves_the_context_usable(fresh, body, error, cause):
    x = fresh.array([1.0, 2.0])
    with pytest.raises(error, match=cause):
        tuff.while_loop(lambda v: v < 4, body, (x,))
    fresh.reset(keep=[x])
    assert (x[::-1] * 2).tolist() == [4, 2]
    assert fresh.stats().live_handles == 1
