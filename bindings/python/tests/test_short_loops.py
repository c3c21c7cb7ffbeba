"""The reverse of a loop with a small, known count needs one run, which the loop can share."""

import numpy as np
import pytest

import tuff
from support import assert_close

START = np.linspace(0.1, 1, 20)


def sines(x, length):
    return tuff.vmap(lambda x: tuff.scan(lambda x, _: (tuff.sin(x), None), x, length=length)[0])(x)


def slope_of_sines(length):
    x, slope = START, 1
    for _ in range(length):
        x, slope = np.sin(x), slope * np.cos(x)
    return x, slope


def test_each_length_round_the_limits_has_its_slope(ctx):
    x, lengths = tuff.variable(ctx.array(START)), [1, 64, 65, 128, 129]
    slopes = [tuff.grad(tuff.sum(sines(x, length) ** 2), x) for length in lengths]
    tuff.eval(slopes)
    for slope, length in zip(slopes, lengths, strict=True):
        assert_close(slope, 2 * np.prod(slope_of_sines(length), axis=0), 1e-12)


def test_a_loop_and_its_reverse_share_their_run_in_a_cached_plan_too():
    context = tuff.Context("cpu", keep_history=True)
    for length in (5, 6, 7, 8):
        x = tuff.variable(context.array(START))
        slope = tuff.grad(tuff.sum(sines(x, length) ** 2), x)
        assert_close(slope, 2 * np.prod(slope_of_sines(length), axis=0), 1e-12)
    text = str(context.kernel_history())
    assert text.count("Elementary(Sin)") == text.count("Elementary(Cos)") > 0


def test_the_results_of_an_inner_loop_are_kept_for_the_reverse(ctx):
    def twice(x):
        def outer(x, _):
            return tuff.sin(tuff.scan(lambda x, _: (tuff.sin(x), None), x, length=2)[0]), None

        return tuff.scan(outer, x, length=3)[0]

    x = tuff.variable(ctx.array(START))
    assert_close(tuff.grad(tuff.sum(tuff.vmap(twice)(x)), x), slope_of_sines(9)[1], 1e-12)


def test_a_bad_row_of_an_elements_own_table_stays_a_fault(ctx):
    tables = ctx.array(np.arange(20 * 4 * 3.0).reshape(20, 4, 3))

    def total(first):
        def element(table):
            def add(sum, row):
                return sum + table[row], None

            return tuff.scan(add, tuff.zeros_like(table[0]), ctx.array([first, 1], tuff.uint32))[0]

        return tuff.vmap(element)(tables).numpy()

    np.testing.assert_array_equal(total(3), tables.numpy()[:, [3, 1]].sum(axis=1))
    for bad in (4, 2**32 // 3 + 1):
        with pytest.raises(tuff.OutOfRangeError):
            total(bad)
