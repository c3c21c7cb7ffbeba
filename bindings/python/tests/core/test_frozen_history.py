"""A frozen call is the plain call, whatever was recorded before it or has been cut since."""

import queue

import numpy as np
import pytest

import tuff
from support import assert_close


def read_view(w):
    view = w[1:]
    return lambda u: tuff.sum(view[::-1] * u), [view]


def read_pyramid(w):
    texture = tuff.Texture(w)
    return lambda u: texture.sample(u, level=1.0)[0], []


def compute(w):
    return lambda u: tuff.sum(tuff.sin(w) * u), []


@pytest.mark.parametrize("cut", ["reset", "detach"])
@pytest.mark.parametrize(
    ("make", "slopes"),
    [(compute, np.cos([0, 1, 2, 3]) / 2), (read_pyramid, [0.25] * 4), (read_view, [0] * 4)],
)
def test_a_cut_reaches_captures_and_not_the_functions_own_work(fresh, make, slopes, cut):
    w = tuff.variable(fresh.array(np.arange(4.0).reshape(4, 1)))
    function, captures = make(w)
    frozen = tuff.freeze(function)
    # The plain call's nodes are still there while the function records.
    earlier = function(fresh.array(0.5)), frozen(fresh.array(0.5))
    if cut == "reset":
        fresh.reset(keep=[w, *captures, *earlier])
    else:
        fresh.detach()
    for call in frozen, function:
        assert_close(tuff.grad(call(fresh.array(0.5)), w).ravel(), slopes)


def test_two_calls_on_one_variable_may_keep_different_results_of_a_loop(ctx):
    frozen = tuff.freeze(
        lambda x: tuff.while_loop(lambda a, b: a < 20, lambda a, b: (a * x, b + a), (x, x))
    )
    x = tuff.variable(ctx.array([3.0, 5]))
    doubled = frozen(x)[0] * 2
    assert (doubled + frozen(x)[1]).tolist() == [2 * 27 + 15, 2 * 25 + 10]


def test_a_variable_that_leaks_is_an_error_and_not_a_zero(ctx):
    out_of_sight = queue.SimpleQueue()

    def function(x):
        out_of_sight.put(weight := tuff.variable(ctx.array(2.0)))
        return x * weight

    y = tuff.freeze(function)(ctx.array(3.0))
    assert y.item() == 6
    with pytest.raises(tuff.StateError, match="frozen function, that has ended"):
        tuff.grad(y, out_of_sight.get())


def test_a_variable_that_the_function_stores_has_its_derivative(ctx):
    weights = []

    def function(x):
        weights.append(tuff.variable(ctx.array(2.0)))
        return x * weights[0]

    frozen = tuff.freeze(function)
    assert [tuff.grad(frozen(ctx.array(x)), weights[0]).item() for x in (3.0, 5.0)] == [3, 5]


def test_a_texture_that_the_first_call_makes_may_change_later(ctx):
    textures = []

    @tuff.freeze
    def look(u):
        if not textures:
            textures.append(tuff.Texture(ctx.array([[1.0], [3.0]])))
        return textures[0].sample(u)[0]

    assert look(ctx.array(0.5)).item() == 2
    textures[0].texels = [[5.0], [7.0]]
    assert look(ctx.array(0.5)).item() == 6


def test_replays_share_the_pyramid_of_constant_texels(fresh):
    texture = tuff.Texture(fresh.array(np.arange(8.0).reshape(8, 1)))
    look = tuff.freeze(lambda u: texture.sample(u, level=2.0)[0])
    assert look(fresh.array(0.25)).item() == 1.5
    before = fresh.stats().kernels_launched
    assert look(fresh.array(0.75)).item() == 5.5
    assert fresh.stats().kernels_launched == before + 1


def test_a_setting_that_the_function_reads_is_the_present_one(ctx):
    sgd, traces = tuff.optim.SGD(ctx.array(1.0), 0.5), []

    @tuff.freeze
    def scale(x):
        traces.append(1)
        return x * sgd.setting("rate"), sgd.setting("rate")

    for count, rate in enumerate([0.5, 0.25, 0.25, 0.5]):
        sgd.configure(rate=rate, momentum=count / 10)
        scaled, told = scale(ctx.array(4.0))
        assert (scaled.item(), told) == (4 * rate, rate)
    assert len(traces) == 3
