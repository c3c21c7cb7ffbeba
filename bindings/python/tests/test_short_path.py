"""Operators on one array and a Python number, which are one foreign call."""

import copy
import operator
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import tuff
from support import assert_same

COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ARITHMETIC = [operator.add, operator.sub, operator.mul, np.minimum, np.maximum, *COMPARISONS]
BITS = [operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4", "u4", "i8", "u8"])
def test_a_number_on_either_side_gives_what_numpy_does(ctx, dtype):
    data, is_float = np.array([1, 2, 4, 8], dtype), dtype[0] == "f"
    x, pairs = ctx.array(data), []
    for function in ARITHMETIC + ([operator.truediv] if is_float else BITS):
        own = getattr(tuff, function.__name__) if isinstance(function, np.ufunc) else function
        for number in (2, 0.5, -4) if is_float else (2, 5):
            pairs += [(own(x, number), function(data, number))]
            pairs += [(own(number, x), function(number, data))]
    tuff.eval([found for found, _ in pairs])
    for found, expected in pairs:
        assert_same(found, expected)


def test_equal_numbers_keep_their_own_type_and_sign(ctx):
    x, n = ctx.array([1.0], tuff.float32), ctx.array([3], tuff.int32)
    assert [np.signbit((x * zero).item()) for zero in (0.0, -0.0, 0, -0.0)] == [0, 1, 0, 1]
    assert [y.dtype for y in (x * 2, n * 2, n * 2.0, (n > 0) & 2)] == ["f4", "i4", "f8", "i8"]
    # A number that a wider type has taken is still too large for a narrower one.
    for wide, narrow, number in ("f8", "f4", 1e39), ("f4", "f2", 1e5):
        assert (ctx.array(1, wide) * number).item() == number
        with pytest.raises(tuff.ArgumentError, match="range of"):
            ctx.array(1, narrow) * number


def test_a_numpy_float_is_a_number_like_any_other(ctx):
    x, n = ctx.array([3], tuff.float32), ctx.array([3], tuff.int32)
    assert_same(x / np.float64(2), np.float32([1.5]))
    assert_same(n * np.float32(0.5), np.float64([1.5]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i4", "u8"])
def test_results_have_the_type_and_shape_that_the_library_gives_them(ctx, dtype):
    x = ctx.array([[1, 2], [3, 4]], dtype)
    found = [x, x + x, x < 2, x**2, x // 2, x % x, x @ x, x.T, x[0], x[1:], x[x > 1], x.ravel()]
    found += [x.sum(), x.max(), x.min(0), x.prod(1), x.mean(), x.any(0), x.argmax(), tuff.floor(x)]
    found += [tuff.where(x > 1, x, 0), tuff.clip(x, 1, 2), tuff.hypot(x, 1), tuff.logical_not(x)]
    if dtype[0] == "f":
        v = tuff.variable(x)
        found += [v, tuff.detach(v), tuff.grad((v * v).astype("f8").sum(), v)]
    for array in found:
        # A copy asks the library about itself.
        described = copy.copy(array)
        assert (array.dtype, array.shape) == (described.dtype, described.shape)


def test_a_tie_with_a_number_goes_to_the_first_operand(ctx):
    x = tuff.variable(ctx.array(2.0))
    ties = tuff.maximum(x, 2), tuff.maximum(2, x), tuff.minimum(x, 2), tuff.minimum(2, x)
    assert [tuff.grad(y, x).item() for y in ties] == [1, 0, 1, 0]


def test_ever_new_numbers_leave_nothing_behind(fresh):
    x = fresh.array([1.0], tuff.float32)
    before, blocks = fresh.stats(), sys.getallocatedblocks()
    for step in range(20_000):
        x * (step + 0.5)
    assert fresh.stats() == before and sys.getallocatedblocks() - blocks < 5000


def test_an_operator_that_waits_for_the_context_lets_python_run():
    context = tuff.Context("cpu")
    x = context.array([0.0, 1.0])
    endless = tuff.while_loop(lambda v: v >= 0, lambda v: v + 1, x)

    def record():
        while True:
            y = (x + x) * 2
            if reading.done():
                return y

    with ThreadPoolExecutor(2) as pool:
        reading = pool.submit(endless.numpy)
        recording = pool.submit(record)
        assert not wait([reading], 0.2).done
        while not reading.done():
            context.cancel()
    assert recording.result().tolist() == [0, 4]
