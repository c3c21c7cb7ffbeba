"""Memory, threads, resets and exit."""

import gc
import queue
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import tuff
from support import run_python


def test_a_descent_loop_is_flat(fresh):
    x = tuff.variable(fresh.array([1.0, 2.0]))
    seen = []
    for _ in range(60):
        x = tuff.variable(x - 0.25 * tuff.grad((x * x).sum(), x))
        tuff.eval(x)
        stats = fresh.stats()
        seen.append((stats.live_nodes, stats.live_handles, stats.kernels_compiled))
    assert len(set(seen[5:])) == 1
    assert x.tolist() == [2.0**-60, 2.0**-59]


def test_a_reset_keeps_what_it_is_told_to(fresh):
    x = tuff.variable(fresh.array(2.0))
    kept, pinned, unpinned, lost = (x * n for n in range(1, 5))
    tuff.pin(pinned, unpinned)
    tuff.unpin(unpinned)
    fresh.reset(keep={"x": x, "others": [kept]})
    assert [g.item() for g in (kept, pinned, tuff.grad(kept * x, x))] == [2, 4, 2]
    for stale in (unpinned, lost):
        with pytest.raises(tuff.InvalidHandleError):
            stale + 1.0


def test_detaching_a_context_makes_constants(fresh):
    x = tuff.variable(fresh.array(3.0))
    square = x * x
    fresh.detach()
    assert tuff.grad(square * x, x).item() == 9


def test_a_scope_releases_all_but_what_it_keeps(fresh):
    with tuff.scope() as keep:
        lost = fresh.array([1.0])
        keep.append(lost + 1)
        made_inside = tuff.Context("cpu")
    assert (keep[0].item(), fresh.stats().live_handles) == (2, 1)
    assert made_inside.ones(1).item() == 1
    with pytest.raises(tuff.InvalidHandleError):
        lost.numpy()


def test_a_context_lives_as_long_as_its_arrays(device):
    x = tuff.Context(device).array([1.0])
    watched = weakref.ref(x.context)
    assert (x + 1).item() == 2
    del x
    assert watched() is None


def test_a_closed_context_refuses_its_arrays(device):
    with tuff.Context(device) as context:
        x = context.array([1.0])
    with pytest.raises(tuff.InvalidHandleError, match="released"):
        x.numpy()


def test_other_threads_collect_garbage_while_some_compute(fresh):
    handed = queue.Queue()

    def collect():
        while handed.get() is not None:
            gc.collect(0)

    def compute(n):
        for _ in range(50):
            cycle = [fresh.arange(1000, tuff.float64) * float(n)]
            cycle.append(cycle)
            assert cycle[0].sum().item() == 499500 * n
            handed.put(cycle)

    collector = threading.Thread(target=collect)
    collector.start()
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(compute, range(4)))
    finally:
        handed.put(None)
        collector.join()
    gc.collect()
    assert (fresh.stats().live_handles, fresh.stats().device_bytes) == (0, 0)


def test_another_thread_cancels_an_endless_loop():
    context = tuff.Context("cpu")
    endless = tuff.while_loop(lambda v: v >= 0, lambda v: v + 1, context.array([0.0, 1.0]))
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(endless.numpy)
        while not reading.done():
            context.cancel()
    with pytest.raises(tuff.CancelledError):
        reading.result()


def test_exit_with_live_arrays_callbacks_and_queued_work_is_silent(device):
    program = f"""
import threading, numpy, tuff
context = tuff.Context({device!r})
x = tuff.variable(context.arange(100_000, tuff.float32))
ruled = tuff.host_function(numpy.exp, jvp=lambda xs, y, ts: y * x * ts[0])(x)
numpy.outlives_the_package = cycle = [x, ruled, tuff.sin(x)]
cycle.append(cycle)
tuff.eval(cycle[2])
def busy():
    while True:
        started.set()
        (x + 1).numpy()
started = threading.Event()
threading.Thread(target=busy, daemon=True).start()
started.wait()
"""
    assert "Exception" not in run_python("-c", program).stderr


@pytest.mark.parametrize("bits", [31, 32, 53])
def test_counters_cross_a_power_of_two(device, bits):
    program = f"""
import pickle, tuff
context = tuff.Context({device!r})
x = tuff.variable(context.array([1.0, 2.0]))
first = x.handle
for step in range(40):
    x = tuff.variable(x - 0.25 * tuff.grad((x * x).sum(), [x])[0])
    x = pickle.loads(pickle.dumps(x))
    context.reset(keep=[x])
print(first < 2**{bits} < x.handle, (x * 2**40).tolist())
"""
    printed = run_python("-c", program, TUFF_FIRST_HANDLE=2**bits - 100).stdout
    assert printed == "True [1.0, 2.0]\n"


def test_a_memory_limit_is_a_memory_error(device):
    context = tuff.Context(device, memory_limit=2**26)
    with pytest.raises(MemoryError):
        tuff.eval(context.arange(2**25, tuff.float64) + 1)
    assert context.arange(4).sum().item() == 6
