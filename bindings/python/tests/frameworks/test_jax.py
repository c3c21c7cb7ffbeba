"""`to_jax`, against JAX's own checks and the same functions written in JAX."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from layers import SCENE, WS, XS, Counted, W, X, held, mixing, render

import tuff

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)
x, w, xs, ws = map(jnp.asarray, (X, W, XS, WS))
eager_and_compiled = pytest.mark.parametrize("jit", [lambda f: f, jax.jit], ids=["eager", "jit"])


def total(f):
    return lambda *arguments: f(*arguments).sum()


def assert_close(found, expected):
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for pair in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-10, atol=1e-12, strict=True)


def test_jaxs_checks_pass_on_a_renderer():
    layer = tuff.to_jax(render, context=tuff.Context("cpu"))
    check_grads(layer, SCENE, order=2, eps=1e-6)
    slopes = jax.grad(total(layer), (0, 1, 2))
    assert_close(jax.jit(slopes)(*SCENE), slopes(*SCENE))


def scanned(f):
    return lambda x, w: jax.lax.scan(lambda x, _: (jnp.tanh(f(x, w)), None), x, length=3)[0]


def transposed(f):
    def tangent(t):
        return jax.jvp(jax.linearize(lambda x: f(x, w), x)[1], (x,), (t,))[1]

    return jax.linear_transpose(tangent, x)(w)


# Each has the number of calls of the function that it takes, if that is fixed.
TRANSFORMATIONS = {
    "grad": (1, lambda f: jax.value_and_grad(total(f), (0, 1))(x, w)),
    "jvp": (1, lambda f: jax.jvp(f, (x, w), (w, x))),
    "jacrev": (1, lambda f: jax.jacrev(f, (0, 1))(x, w)),
    "hessian": (1, lambda f: jax.hessian(total(f), (0, 1))(x, w)),
    "reverse of forward": (1, lambda f: jax.jacrev(jax.jacfwd(f), 1)(x, w)),
    "third order": (1, lambda f: jax.jacrev(jax.jacrev(jax.grad(total(f))))(x, w)),
    "vmap": (1, lambda f: jax.vmap(jax.vmap(f, (1, None)), (None, 0))(xs.T, ws)),
    "grad of vmap": (1, lambda f: jax.grad(total(jax.vmap(f, (0, None))), (0, 1))(xs, w)),
    "vmap of hessian": (1, lambda f: jax.vmap(jax.hessian(total(f)))(xs, ws)),
    "each sample's": (2, lambda f: jax.vmap(jax.grad(total(f), 1), (0, None))(xs, w)),
    "scan": (3, lambda f: jax.grad(total(scanned(f)), (0, 1))(x, w)),
    "checkpoint": (None, lambda f: jax.grad(total(jax.checkpoint(f)))(x, w)),
    "transpose": (1, transposed),
}


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_a_transformation_agrees_and_calls_the_function_once(ctx, name):
    calls = []
    layer = tuff.to_jax(lambda x, w: calls.append(1) or mixing(tuff)(x, w), context=ctx)
    count, transform = TRANSFORMATIONS[name]
    expected = jax.jit(lambda: transform(mixing(jnp)))()
    compiled = jax.jit(lambda: transform(layer)).lower().compile()
    calls.clear()
    assert_close(compiled(), expected)
    assert count in (len(calls), None)
    if ctx.device.name == "cpu":
        assert_close(transform(layer), expected)


@eager_and_compiled
def test_forward_work_is_done_once(ctx, jit):
    f = Counted()
    step = jit(jax.value_and_grad(total(tuff.to_jax(f, context=ctx))))
    assert_close(step(x, w), (np.sum(np.exp(X) * W), np.exp(X) * W))
    # Tracing calls the function, and computes nothing.
    assert f.counts == [1 + (jit is jax.jit), 1]


def test_a_derivative_whose_history_has_gone_is_still_right(ctx):
    layer = tuff.to_jax(lambda a: a**3, context=ctx)
    _, pull = jax.vjp(layer, x)
    for _ in range(2):
        assert_close(pull(w), (3 * X**2 * W,))
        jax.grad(total(layer))(w)


class Pair(NamedTuple):
    first: object
    second: object


@eager_and_compiled
def test_structures_integers_and_other_arguments(ctx, jit):
    def f(pair, order, *, power, name):
        picked = pair.first[order] ** power * pair.second["gain"]
        assert name == "red"
        return Pair(picked.sum(), {"top": tuff.argmax(picked), "share": order / 4})

    def loss(pair, order):
        return tuff.to_jax(f, context=ctx)(pair, order, power=2, name="red")

    with jax.enable_x64(False):
        pair = Pair(np.float32([1, 2, 3]), {"gain": 2.0})
        slopes, more = jit(jax.grad(loss, has_aux=True))(pair, np.array([2, 0]))
        assert_close(slopes, Pair(np.float32([4, 0, 12]), {"gain": np.float32(10)}))
        assert_close(more, {"top": np.int32(0), "share": np.float32([0.5, 0])})


@eager_and_compiled
def test_an_integer_that_32_bits_cannot_hold_is_an_error(jit):
    with jax.enable_x64(False):
        add_up = jit(tuff.to_jax(tuff.sum, context=tuff.Context("cpu")))
        assert_close(add_up(jnp.array([2**30, -1])), np.int32(2**30 - 1))
        # JAX wraps the error of a compiled run, in a class that depends on how it was dispatched.
        with pytest.raises(Exception, match="jax_enable_x64"):
            add_up(jnp.array([2**30, 2**30])).block_until_ready()


@eager_and_compiled
@pytest.mark.parametrize("shape", [(0, 2), (1 << 20,)])
def test_empty_and_large_arrays(jit, shape):
    slope = jit(jax.grad(total(tuff.to_jax(lambda a: a * a, context=tuff.Context("cpu")))))
    assert_close(slope(jnp.full(shape, 3.0) + 1), np.full(shape, 8.0))


def test_long_runs_stay_flat():
    context = tuff.Context("cpu")
    layer = tuff.to_jax(mixing(tuff), context=context)
    for _ in range(100):
        jax.vjp(layer, x, w)
    assert held(context) == (0, 0)

    def after(steps, step):
        for _ in range(steps):
            jax.block_until_ready(step(x, w))
        return held(context)

    trained = jax.jit(jax.grad(total(layer)))
    assert after(1, trained) == after(1000, trained)
    abandoned = jax.jit(lambda x, w: jax.vjp(layer, x, w)[0])
    assert after(100, abandoned) == after(500, abandoned)


@eager_and_compiled
def test_no_derivative_is_dropped_silently(ctx, jit):
    gain = tuff.variable(ctx.array(2.0))
    with pytest.raises(Exception, match=r"make that an argument, or use tuff\.detach"):
        jax.block_until_ready(jit(tuff.to_jax(lambda a: a * gain, context=ctx))(x))
    converting = tuff.to_jax(lambda a: a * math.sin(a), context=ctx)
    with pytest.raises(Exception, match="plain numbers"):
        jax.block_until_ready(jit(jax.grad(converting))(1.0))


@eager_and_compiled
def test_errors_reach_the_caller(ctx, jit):
    with pytest.raises(KeyError, match="missing"):
        jit(tuff.to_jax(lambda a: {}["missing"], context=ctx))(x)
    with pytest.raises(tuff.DTypeError, match="bfloat16"):
        jit(tuff.to_jax(tuff.sin, context=ctx))(x.astype(jnp.bfloat16))
    with pytest.raises(Exception, match="OutOfRangeError" if jit is jax.jit else "out of range"):
        jax.block_until_ready(jit(tuff.to_jax(lambda a, i: a[i], context=ctx))(x, jnp.array([7])))


def test_shapes_that_follow_from_values_work_only_outside_jit(ctx):
    positive = tuff.to_jax(lambda a: a[a > 0], context=ctx)
    assert_close(jax.grad(total(positive))(x), np.array([1.0, 0, 1]))
    with pytest.raises(Exception, match="may depend only on the shapes"):
        jax.block_until_ready(jax.jit(positive)(x))


def test_dlpack_shares_an_immutable_array_even_if_jax_then_reuses_it():
    context, data = tuff.Context("cpu"), jnp.arange(1000.0) + 1
    shared = tuff.from_dlpack(data, device=context)
    assert np.from_dlpack(shared, copy=False).ctypes.data == data.unsafe_buffer_pointer()
    doubling = jax.jit(lambda a: a * 2, donate_argnums=0)
    for donated in (data, jax.dlpack.from_dlpack(shared)):
        assert_close(doubling(donated), np.arange(1, 1001.0) * 2)
    assert_close(shared.numpy(), np.arange(1, 1001.0))
