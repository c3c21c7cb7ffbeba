"""NumPy's own functions, given Tuff arrays."""

import collections
import io
import re

import numpy as np
import pytest
import scipy.special
from numpy.testing.overrides import get_overridable_numpy_array_functions

import tuff
from support import assert_same
from test_idioms import IDIOMS
from test_linalg import NUMPY_CALLS
from test_operations import TABLES

BLOCK = np.array([[3.0, -1.5, 2.0], [0.0, 4.0, -2.5]])

CALLS = {
    "all": lambda x: np.all(a=x, axis=0, out=None, keepdims=True),
    "amax": lambda x: np.amax(x, 1, None, True),
    "amin": lambda x: np.amin(x, (0, 1)),
    "any": lambda x: np.any(x, 1),
    "argmax": lambda x: np.argmax(x, 0, keepdims=True),
    "argmin": lambda x: np.argmin(x),
    "argsort": lambda x: np.argsort(x, 0, kind="stable"),
    "around": lambda x: np.around(x),
    "atleast_1d": lambda x: np.atleast_1d(x[0, 0]),
    "atleast_2d": lambda x: np.atleast_2d(x[0], x)[0],
    "atleast_3d": lambda x: np.atleast_3d(x[0]),
    "broadcast_to": lambda x: np.broadcast_to(array=x, shape=(2, 2, 3)),
    "clip": lambda x: np.clip(x, a_min=-1, a_max=None) + np.clip(x, 0, 2),
    "column_stack": lambda x: np.column_stack((x[:, 0], x)),
    "compress": lambda x: np.compress([False, True], x, 1),
    "concatenate": lambda x: np.concatenate([x, x[0]], axis=None),
    "cross": lambda x: np.cross(x, x[0]),
    "cumsum": lambda x: np.cumsum(x, 1, np.float32),
    "dot": lambda x: np.dot(x, x.T),
    "dstack": lambda x: np.dstack([x, BLOCK]),
    "expand_dims": lambda x: np.expand_dims(x, (0, -1)),
    "flatnonzero": lambda x: np.flatnonzero(x),
    "flip": lambda x: np.flip(m=x, axis=1),
    "full_like": lambda x: np.full_like(x, fill_value=2, dtype=np.int32),
    "hstack": lambda x: np.hstack([x[0, 0], x[1], np.hstack([x, x])[1]]),
    "linalg.norm": lambda x: np.linalg.norm(x[:, 0], None, 0, True),
    "linspace": lambda x: np.linspace(x[0], x[1], 2, True, False, np.int64),
    "max": lambda x: np.max(x, axis=-1),
    "mean": lambda x: np.mean(x, 0, None, None, True),
    "meshgrid": lambda x: np.meshgrid(x[0], x[:, 0], indexing="ij", copy=False)[1],
    "min": lambda x: np.min(x, 0),
    "moveaxis": lambda x: np.moveaxis(x[None], source=0, destination=-1),
    "ones_like": lambda x: np.ones_like(x, np.float32),
    "outer": lambda x: np.outer(x, x[0]),
    "prod": lambda x: np.prod(x, 1),
    "ravel": lambda x: np.ravel(x, "C"),
    "reshape": lambda x: np.reshape(x, (3, -1), order="C"),
    "round": lambda x: np.round(x, 0),
    "searchsorted": lambda x: np.searchsorted(np.sort(x[0]), v=x, side="right"),
    "sort": lambda x: np.sort(x, None),
    "squeeze": lambda x: np.squeeze(x[None, :1], 0),
    "stack": lambda x: np.stack(collections.deque([x, x * 2]), -1),
    "sum": lambda x: np.sum(x, 0, np.float32, None, True),
    "swapaxes": lambda x: np.swapaxes(x, axis1=0, axis2=1),
    "take": lambda x: np.take(x, indices=[-1, 0], axis=1, mode="raise"),
    "take_along_axis": lambda x: np.take_along_axis(x, np.array([4, 0]), None),
    "transpose": lambda x: np.transpose(x, (1, 0)),
    "unstack": lambda x: np.unstack(x, axis=1)[2],
    "vstack": lambda x: np.vstack(collections.deque([x, x[0]])),
    "where": lambda x: np.where(x > 0, x, 7),
    "zeros_like": lambda x: np.zeros_like(a=x),
}


def test_a_function_that_tuff_takes_over_has_numpys_meaning(ctx):
    found = {name: call(ctx.array(BLOCK)) for name, call in CALLS.items()}
    tuff.eval(found)
    for name, call in CALLS.items():
        np.testing.assert_array_equal(found[name].numpy(), call(BLOCK), name, strict=True)


def test_no_function_is_taken_over_for_its_name_alone():
    functions = get_overridable_numpy_array_functions()
    names = {f"{f.__module__}.{f.__name__}".removeprefix("numpy.") for f in functions}
    with_like = {"arange", "array", "asarray", "from_dlpack", "full", "ones", "zeros", "empty"}
    rows = {row.name.split()[0] for table in TABLES.values() for row in table if row.is_dispatched}
    tested = CALLS.keys() | rows | set(re.findall(r"np\.([\w.]+)\(", " ".join(IDIOMS)))
    tested |= {f"linalg.{name}" for name in NUMPY_CALLS}
    assert (names & tuff._numpy_dispatch.FUNCTIONS.keys()) - with_like - tested == set()


def test_stacking_keeps_the_derivative(ctx):
    x = tuff.variable(ctx.array([1.0, 2.0]))
    rows = np.vstack(collections.deque([x, x * x]))
    assert tuff.grad(np.sum(rows), x).tolist() == [3, 5]


@pytest.mark.parametrize("name", tuff.special.__all__)
def test_scipys_special_functions_record(ctx, name):
    function = getattr(scipy.special, name)
    data = np.array([-0.25, 0, 1e-30, 0.3, 0.5 + 1e-12, 0.9, 1, np.nan])
    found = function(ctx.array(data))
    assert type(found) is tuff.Array
    np.testing.assert_allclose(found.numpy(), function(data), 1e-13, 1e-300)


@pytest.mark.parametrize(
    "call",
    [
        np.i0,
        np.fft.fft,
        scipy.special.j0,
        lambda x: np.add.reduceat(x, [0, 2]),
        lambda x: np.std(x, where=x > 1),
        lambda x: np.add(x, x, dtype=np.float32),
        np.frompyfunc(abs, 1, 1),
    ],
)
def test_what_tuff_lacks_is_an_error_and_not_a_dropped_derivative(ctx, call):
    slope = tuff.gradient(lambda x: np.sum(x**2) + np.sum(call(x)))
    with pytest.raises(tuff.DTypeError, match=r"Tuff has no .*numpy\(\)"):
        slope(ctx.array([1.0, 2.0, 4.0]))


def test_numpys_truncated_reciprocal_is_refused(ctx):
    assert_same(np.reciprocal(ctx.array([2.0])), np.array([0.5]))
    with pytest.raises(tuff.DTypeError, match="1 / x"):
        np.reciprocal(ctx.array([2]))


@pytest.mark.parametrize(
    "write",
    [
        lambda x: np.copyto(x, 0),
        lambda x: np.put(x, [0], 1),
        lambda x: np.fill_diagonal(x, 0),
        lambda x: np.putmask(x, BLOCK > 0, 0),
        lambda x: np.place(x, BLOCK > 0, 0),
        lambda x: np.put_along_axis(x, np.zeros((2, 1), int), 0, 1),
        lambda x: np.add.at(x, 0, 1),
        lambda x: np.sin(BLOCK, out=x),
        lambda x: np.clip(BLOCK, 0, 1, x),
        lambda x: np.isposinf(BLOCK, out=x),
    ],
)
def test_writing_in_place_is_an_error(ctx, write):
    with pytest.raises(tuff.DTypeError, match=r"immutable.*scatter"):
        write(ctx.array(BLOCK))


def test_testing_printing_and_saving_read_and_spoil_no_derivative(ctx):
    def function(x):
        y, file = x * x, io.BytesIO()
        assert np.allclose(y, [1, 4]) and np.isclose(y, 4).tolist() == [False, True]
        assert np.array_equal(y, [1, 4]) and np.count_nonzero(y) == 2
        assert np.allclose([y[0], y[1]], [1, 4]) and np.shape([y, y]) == (2, 2)
        assert (np.array_repr(y), np.array2string(y)) == ("array([1., 4.])", "[1. 4.]")
        assert f"{y} {y[1]:.1f}" == "[1. 4.] 4.0" and "4." in repr(y)
        np.testing.assert_allclose(y, [1, 4])
        np.testing.assert_array_equal(y, y)
        np.testing.assert_almost_equal(y[1], 4)
        np.testing.assert_equal(y, np.array([1, 4]))
        np.save(file, y)
        assert np.load(io.BytesIO(file.getvalue())).tolist() == [1, 4]
        return np.sum(y * x)

    x = tuff.variable(ctx.array([1.0, 2.0]))
    assert tuff.grad(function(x), x).tolist() == tuff.gradient(function)(x).tolist() == [3, 12]


def test_questions_of_shape_and_type_compute_nothing(ctx):
    x = ctx.array(BLOCK, tuff.float32) + 1
    assert (np.shape(x), np.ndim(x), np.size(x), np.size(x, 1)) == ((2, 3), 2, 6, 3)
    assert np.result_type(x, 1.0) == np.float32 and not np.iscomplexobj(x)
    assert np.empty_like(x).shape == (2, 3) and not x.is_evaluated


def test_another_library_has_its_turn(ctx):
    class Other:
        def __array_ufunc__(self, *arguments, **options):
            return "theirs"

        def __array_function__(self, *arguments):
            return "theirs"

    x = ctx.ones(2)
    assert np.add(x, Other()) == np.logaddexp(x, Other()) == np.sin(x, out=Other()) == "theirs"
    assert np.concatenate([x, Other()]) == np.allclose(x, Other()) == "theirs"
    assert_same(scipy.special.expit(x - 1), np.full(2, 0.5))
