"""Pickles, and derivatives that nest across processes."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import tuff
from support import assert_same
from workers import check_nesting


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
    copy, square = tuff.import_arrays(tuff.export_arrays([x, x * x]), context=other)
    assert tuff.grad(square, copy).item() == 4
    (value,) = tuff.import_arrays(tuff.export_arrays(x * x, history=False), context=ctx)
    assert tuff.grad(value * x, x).item() == 4


@pytest.mark.parametrize("harm", [lambda b: b[:-3], lambda b: b[:30] + bytes([b[30] ^ 1]) + b[31:]])
def test_damage_is_found(ctx, harm):
    with pytest.raises(tuff.FormatError):
        tuff.import_arrays(harm(tuff.export_arrays(ctx.arange(9))), context=ctx)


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
