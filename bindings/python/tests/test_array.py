"""Arrays as Python objects."""

import copy
import itertools
import operator

import numpy as np
import pytest

import tuff
from support import assert_same

DTYPES = ["?", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def test_two_arrays_promote_as_in_numpy(ctx):
    pairs = [(np.array([0, 1, 6], a), np.array([2, 1, 3], b)) for a in DTYPES for b in DTYPES]
    cases = list(itertools.product([operator.add, operator.mul, operator.lt], pairs))
    found = [operation(ctx.array(a), ctx.array(b)) for operation, (a, b) in cases]
    tuff.eval(found)
    for array, (operation, (a, b)) in zip(found, cases, strict=True):
        assert_same(array, operation(a, b))


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_host_scalar_takes_the_arrays_type_and_is_never_truncated(ctx, dtype):
    data = np.array([1, 2], dtype)
    x = ctx.array(data)
    found = {n: [x + n, n * x, x < n, tuff.maximum(n, x)] for n in (True, 3, 1.5)}
    tuff.eval(found)
    for n, arrays in found.items():
        expected = [data + n, n * data, data < n, np.maximum(n, data)]
        for pair in zip(arrays, expected, strict=True):
            assert_same(*pair)


def test_what_an_integer_type_cannot_hold_is_refused(ctx):
    x = ctx.arange(3, tuff.uint32)
    for bad in (lambda: x + -1, lambda: x * 2**32, lambda: tuff.scatter(x, 0, 0.5), lambda: x**-1):
        with pytest.raises(tuff.Error, match="cannot"):
            bad()


def test_signed_and_unsigned_compare_exactly(ctx):
    a, b = np.int64([-1, 2**62 + 1, 2**62]), np.uint64([2**64 - 1, 2**62, 2**62])
    for compare in (operator.eq, operator.gt, operator.le):
        assert compare(ctx.array(a), ctx.array(b)).tolist() == list(
            map(compare, a.tolist(), b.tolist())
        )


ROWS, COLUMNS = np.array([[2], [-3]]), np.int32([1, -1, 1])
KEYS = [
    0, -1, (), ..., None, (1, -2, 3), np.int64(2), np.s_[1:], np.s_[::-1], np.s_[5:1:-2],
    np.s_[7:9], np.s_[-9::-1], np.s_[::10**30], np.s_[:, 1], np.s_[..., ::-2],
    np.s_[None, 1, ..., None, 1:3],
    [2, 0, -1], [], ROWS, (ROWS, COLUMNS), np.s_[:, COLUMNS], np.s_[ROWS, ::-1, COLUMNS],
    np.s_[1, :, COLUMNS], np.s_[:, 1, COLUMNS], np.s_[None, COLUMNS, 1:],
    np.s_[:, COLUMNS, ..., COLUMNS],
    np.s_[..., np.uint32([4, 0])], np.array(1), [True, False, True], np.s_[:, np.eye(4, 5) > 0],
    np.s_[np.zeros(3, bool), 1],
]  # fmt: skip


def test_indexing_follows_numpy(ctx):
    data = np.arange(60.0).reshape(3, 4, 5)
    found = [ctx.array(data)[key] for key in KEYS]
    for key, array in zip(KEYS, found, strict=True):
        np.testing.assert_array_equal(array.numpy(), data[key], err_msg=str(key), strict=True)


def test_indexing_is_differentiable(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0, 3.0]))
    y = x[ctx.array([-1, 2, 0])].sum() + x[::-2].prod() + x[x > 2.5].sum()
    assert tuff.grad(y, x).tolist() == [4, 0, 4]


@pytest.mark.parametrize(
    "key",
    [2, -3, (0, 3), (0, 0, 0), (..., ...), [2], [-3], ([0], [3]), ([1], [-4]), ([0], [2**32])],
    ids=repr,
)
def test_an_index_out_of_range_never_lands_elsewhere(ctx, key):
    with pytest.raises(IndexError):
        ctx.array(np.ones((2, 3)))[key].numpy()


def test_one_element_is_a_python_number(ctx):
    x = ctx.array([2.5])
    assert (float(x), int(x), bool(x > 2), f"{x:.2f}") == (2.5, 2, True, "2.50")
    assert "abc"[ctx.array(1)] == "b"
    assert [row.tolist() for row in ctx.array([[1], [2]])] == [[1], [2]]
    assert (len(x), x.shape, x.ndim, x.size, x.nbytes, x.context) == (1, (1,), 1, 1, 8, ctx)
    assert 2.5 in x
    assert (x == None) is False  # noqa: E711


@pytest.mark.parametrize(
    ("misuse", "error", "cure"),
    [
        (lambda x: bool(x > 0), tuff.ShapeError, "where.*cond"),
        (float, tuff.ShapeError, "numpy"),
        (lambda x: len(x.sum()), TypeError, "rank 0"),
        (lambda x: x + x[:2], tuff.ShapeError, "3.*2"),
        (lambda x: x & x, tuff.DTypeError, "integers"),
        (lambda x: x + "1", TypeError, "unsupported operand"),
        (lambda x: x + 1j, tuff.DTypeError, "complex"),
        (lambda x: x[0.5], tuff.DTypeError, "integer"),
        (lambda x: x[[True]], tuff.ShapeError, "mask"),
        (lambda x: x.reshape(2, -1), tuff.ShapeError, "reshape"),
        (lambda x: x.sum(1), tuff.ShapeError, "axis 1"),
        (lambda x: operator.setitem(x, 0, 1), TypeError, "scatter"),
        (lambda x: tuff.grad(x.sum(), [x]), tuff.Error, "variable"),
        (lambda x: x * tuff.Context("cpu").ones(3), tuff.InvalidHandleError, "different contexts"),
        (lambda x: tuff.Context("abacus"), tuff.Error, "abacus"),
        (lambda x: tuff.Context("cpu\0"), tuff.ArgumentError, "NUL"),
    ],
)
def test_misuse_names_the_cure(ctx, misuse, error, cure):
    with pytest.raises(error, match=cure):
        misuse(ctx.array([1.0, 2.0, 3.0]))


def test_repr_is_useful_and_never_fails(fresh):
    x = tuff.variable(fresh.array([1, 2], tuff.float32))
    x.label = 'a "é"'
    device = fresh.device.name
    assert (
        repr(x) == f"Array([1., 2.], dtype=float32, device='{device}', label='a \"é\"', variable)"
    )
    assert str(x) == "[1. 2.]"
    seen = []
    tuff.cond(x > 1, lambda: seen.append(str(x + 1)) or x, lambda: x)
    assert "body" in seen[0]
    assert "range" in repr(tuff.gather(x, [2]))
    fresh.reset()
    assert "reset" in repr(x)


def test_a_copy_of_a_variable_is_that_variable(ctx):
    x = tuff.variable(ctx.array(3.0))
    assert tuff.grad(x * x, [copy.deepcopy(x)])[0].item() == 6


def test_host_data_alone_goes_to_the_default_context(ctx):
    tuff.set_default_context(ctx)
    try:
        assert tuff.zeros(2).context is tuff.sqrt(4).context is tuff.variable(2).context is ctx
    finally:
        tuff.set_default_context(None)
    assert tuff.default_context() is not ctx
    assert_same(ctx.array(tuff.array([1.0])), np.ones(1))
    assert ctx.device in tuff.devices()
