"""Convolutions at the sizes that divide their work, and in programs. The table has the rest."""

import pickle

import numpy as np
import pytest
from scipy import ndimage

import tuff
from operations_convolution import layer
from support import assert_close


@pytest.mark.parametrize(
    ("x_shape", "w_shape", "options"),
    [
        ((2, 30, 23, 25), (3, 3, 25, 100), {"padding": "same"}),
        ((1, 48, 50, 1), (7, 19, 1, 1), {}),
        ((3, 16, 16, 3), (8, 8, 3, 5), {"stride": 8}),
        ((9, 5, 6, 2), (5, 6, 2, 3), {"stride": 100}),
    ],
)
def test_small_integers_give_exact_values_and_adjoints(ctx, x_shape, w_shape, options):
    random = np.random.default_rng(0)
    x, w, dx, dw = (random.integers(-2, 3, shape) for shape in (x_shape, w_shape) * 2)
    expected = layer(x, w, **options)
    seed = random.integers(-2, 3, expected.shape)
    inputs = [tuff.variable(ctx.array(a, tuff.float32)) for a in (x, w)]
    y = tuff.conv(*inputs, **options)
    for_x, for_w = tuff.vjp(y, inputs, ctx.array(seed, tuff.float32))
    assert y.tolist() == expected.tolist()
    assert np.vdot(for_x.numpy(), dx) == np.vdot(seed, layer(dx, w, **options))
    assert np.vdot(for_w.numpy(), dw) == np.vdot(seed, layer(x, dw, **options))


@pytest.mark.parametrize("taps", [[1.0, 3.0, 2.0, 5.0], np.arange(15.0)])
def test_a_separable_filter_has_scipys_defaults(ctx, taps):
    x = np.random.default_rng(0).random((6, 40))
    expected = ndimage.correlate1d(ndimage.correlate1d(x, taps, 0), taps, 1)
    assert_close(tuff.separable_filter(ctx.array(x), taps), expected)


def test_an_unused_infinity_spoils_no_gradient(ctx):
    pixels = np.ones((4, 4, 2))
    pixels[0, 0] = np.inf
    w = tuff.variable(ctx.ones((2, 2, 2, 3), tuff.float64))
    assert np.all(tuff.grad(tuff.conv(ctx.array(pixels), w)[1:].sum(), w).numpy() == 6)


def test_zeros_keep_their_kind_through_a_convolution(ctx):
    x = tuff.variable(ctx.array(np.zeros((5, 2))))
    y = tuff.conv(tuff.sqrt(x), np.ones((2, 2, 2)))
    assert_close(tuff.grad(tuff.cos(y[0]).sum(), x)[:, 0], [np.nan, np.nan, 0, 0, 0])


def test_shared_weights_under_vmap_and_in_storage(ctx):
    random = np.random.default_rng(0)
    x, w = random.random((3, 6, 2)), random.random((3, 2, 4))
    slope = tuff.gradient(lambda w, x: tuff.conv(x, w, 2).sum())
    found = tuff.vmap(lambda x: (tuff.conv(x, w, 2), slope(ctx.array(w), x)))(ctx.array(x))
    assert_close(found[0], layer(x, w, 2))
    assert_close(found[1][..., 0], x[:, 0:3] + x[:, 2:5])
    stored = tuff.export_function(slope, ctx.array(w), ctx.array(x[0]))
    again = tuff.import_function(stored, ctx)(ctx.array(w), ctx.array(x[1]))
    assert_close(pickle.loads(pickle.dumps(again)), found[1][1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ones: tuff.conv(ones((5, 3)), ones((2, 4, 1))), "channels"),
        (lambda ones: tuff.conv(ones((5, 3)), ones((3, 1))), "spatial axes"),
        (lambda ones: tuff.conv(ones((2, 1)), ones((3, 1, 1))), "does not fit an axis of 2"),
        (lambda ones: tuff.conv(ones((5, 1)), ones((3, 1, 1)), 0), "at least 1"),
        (lambda ones: tuff.conv(ones((5, 1)), ones((3, 1, 1)), (1, 2)), "spatial axes"),
        (lambda ones: tuff.convolve(ones((5, 3)), ones(3)), "separable_filter"),
        (lambda ones: tuff.convolve(ones(0), ones(3)), "no taps"),
        (lambda ones: tuff.separable_filter(ones((5, 3)), [ones(3)]), "name the `axes`"),
    ],
)
def test_a_mismatch_is_named(ctx, call, message):
    with pytest.raises(tuff.Error, match=message):
        call(ctx.ones)


def test_a_separable_filter_of_an_empty_image_is_empty(ctx):
    assert tuff.separable_filter(ctx.zeros((0, 3)), [1, 2, 1]).numpy().shape == (0, 3)
