"""Pickles, and derivatives that nest across processes."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from distributed import Client

import tuff
from support import assert_close, assert_same


def test_a_pickle_comes_back_with_its_history(ctx):
    x = tuff.variable(ctx.array([[1.0, 2.0]], tuff.float32))
    copy, cube = pickle.loads(pickle.dumps((x, x**3)))
    assert copy.context is ctx
    assert_same(tuff.grad(cube.sum(), x), np.float32([[3, 12]]))
    assert_same(tuff.grad(cube.sum(), copy), np.float32([[3, 12]]))


def test_a_pickle_outlives_its_context(device):
    with tuff.Context(device) as context:
        stored = pickle.dumps(context.arange(3))
    assert (pickle.loads(stored) + pickle.loads(stored)).tolist() == [0, 2, 4]


def test_export_with_and_without_history(ctx):
    x = tuff.variable(ctx.array(2.0))
    other = tuff.Context("cpu")
    copy, square = tuff.import_arrays(tuff.export_arrays([x, x * x]), 2, context=other)
    assert tuff.grad(square, copy).item() == 4
    (value,) = tuff.import_arrays(tuff.export_arrays(x * x, history=False), 1, context=ctx)
    assert tuff.grad(value * x, x).item() == 4


@pytest.mark.parametrize("harm", [lambda b: b[:-3], lambda b: b[:30] + bytes([b[30] ^ 1]) + b[31:]])
def test_damage_is_found(ctx, harm):
    with pytest.raises(tuff.FormatError):
        tuff.import_arrays(harm(tuff.export_arrays(ctx.arange(9))), 1, context=ctx)


def inner_derivative(x, at):
    """d/dy sin(x y), which is x cos(x at), and where it was taken."""
    y = tuff.variable(x.context.array(at))
    return tuff.grad(tuff.sin(x * y), y), x.context.device.name


def check_nesting(context, submit):
    """Returns the devices that the workers used."""
    x = tuff.variable(context.array(0.7))
    at = np.array([1.0, 2.0, 3.0])
    futures = [submit(inner_derivative, x * 1.0, point) for point in at]
    slopes, devices = zip(*(future.result(timeout=120) for future in futures), strict=True)
    first = tuff.grad(sum(slopes), x)
    assert_close(first, np.sum(np.cos(0.7 * at) - 0.7 * at * np.sin(0.7 * at)))
    second = np.sum(-2 * at * np.sin(0.7 * at) - 0.7 * at**2 * np.cos(0.7 * at))
    assert_close(tuff.jvp(first, x, 1.0), second)
    return set(devices)


def test_spawned_workers_take_the_originals_device_or_their_own(ctx):
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(2, spawn) as pool:
        assert check_nesting(ctx, pool.submit) == {ctx.device.name}
    with ProcessPoolExecutor(1, spawn, tuff.set_worker_device, ("cpu",)) as pool:
        assert check_nesting(ctx, pool.submit) == {"cpu"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_on_the_cpu(ctx):
    assert ctx.arange(10**6).sum().item() == 499999500000
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(2, fork, tuff.set_worker_device, ("cpu",)) as pool:
        assert check_nesting(ctx, pool.submit) == {"cpu"}


def test_default_contexts_stand_in_for_each_other():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert (pool.submit(tuff.ones, 2).result() + tuff.ones(2)).tolist() == [2, 2]


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client


def test_dask_workers(ctx, cluster):
    assert check_nesting(ctx, cluster.submit) == {ctx.device.name}
