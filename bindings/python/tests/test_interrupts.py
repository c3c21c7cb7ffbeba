"""Ctrl-C, and threads that the interpreter's exit finds inside a callback."""

import pytest

from support import run_python

PRELUDE = """
import os, signal, threading, tuff
context = tuff.Context({device!r})
x = tuff.variable(context.arange({lanes}, tuff.float32))
signal.alarm(60)
# A shell's background job inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
def endless():
    return tuff.while_loop(lambda v: v > -2, tuff.sin, x)
def press(*delays):
    for delay in delays:
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
"""


def run(program, device="cpu"):
    # A driver that cuts each lane's loop short still takes many seconds over this many.
    prelude = PRELUDE.format(device=device, lanes=2 if device == "cpu" else 2**13)
    done = run_python("-c", prelude + program)
    assert "Exception" not in done.stderr
    return done.stdout


def test_ctrl_c_stops_an_endless_loop_and_the_context_goes_on(device):
    program = """
press(0.2)
try:
    endless().numpy()
except KeyboardInterrupt:
    print((x + 1).numpy()[1], signal.getsignal(signal.SIGINT).__name__, signal.set_wakeup_fd(-1))
"""
    assert run(program, device) == "2.0 default_int_handler -1\n"


@pytest.mark.parametrize(
    "call",
    [
        "tuff.eval(endless())",
        "tuff.iterate(lambda v: v.sum() > -9, tuff.sin, x).numpy()",
        "tuff.optim.minimize(lambda v: (v * tuff.detach(endless())).sum(), x)",
        "tuff.freeze(lambda v: v + endless())(tuff.detach(x)).numpy()",
        "(o := tuff.optim.SGD(x)).descend((o.parameters * tuff.detach(endless())).sum())",
        "context.reset(keep=[endless()])",
    ],
)
def test_ctrl_c_stops_other_calls(call):
    program = f"""
press(0.2)
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(program) == "stopped\n"


def test_a_programs_own_handler_and_wakeup_descriptor_miss_nothing():
    program = """
import time
source, sink = os.pipe()
os.set_blocking(sink, False)
signal.set_wakeup_fd(sink)
signal.signal(signal.SIGINT, lambda *_: print("handled"))
y, start = endless(), time.monotonic()
press(0.5, 1.0)
try:
    y.numpy()
except tuff.CancelledError:
    print(time.monotonic() - start > 1.0, os.read(source, 9), signal.set_wakeup_fd(-1) == sink)
"""
    assert run(program) == "handled\nTrue b'\\x02\\x02' True\n"


def test_asyncio_hears_a_signal_that_came_during_a_call():
    program = """
import asyncio
async def main():
    heard = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, heard.set)
    tuff.eval(tuff.while_loop(lambda v: v < 9, lambda v: v + 1, x))
    tuff.host_function(lambda v: (signal.raise_signal(signal.SIGUSR1), v)[1])(x).numpy()
    print(await heard.wait())
for _ in range(2):
    asyncio.run(main())
"""
    assert run(program) == "True\nTrue\n"


def test_ctrl_c_during_quick_calls_does_not_cancel_the_next():
    program = """
y = endless()
for _ in range(3):
    try:
        press(0.02)
        while True:
            tuff.eval(x + 1)
    except KeyboardInterrupt:
        waited = []
        threading.Timer(0.5, lambda: (waited.append(True), context.cancel())).start()
        try:
            y.numpy()
        except tuff.CancelledError:
            print(*waited, signal.set_wakeup_fd(-1))
"""
    assert run(program) == "True -1\n" * 3


def test_ctrl_c_stops_a_wait_for_another_threads_endless_loop():
    program = """
import contextlib
def read(y):
    with contextlib.suppress(tuff.CancelledError):
        y.numpy()
threading.Thread(target=read, args=[endless()]).start()
press(0.5)
try:
    while True:
        x + 1
except KeyboardInterrupt:
    print("stopped")
"""
    assert run(program) == "stopped\n"


def test_a_program_without_loops_has_no_watcher():
    program = """
import pathlib
def is_watched():
    tasks = pathlib.Path("/proc/self/task").glob("*/comm")
    return "tuff-signals\\n" in [task.read_text() for task in tasks]
tuff.cond(x > 0, lambda: x, lambda: -x).numpy()
print(is_watched())
tuff.while_loop(lambda v: v < 9, lambda v: v + 1, x).numpy()
while not is_watched():
    pass
"""
    assert run(program) == "False\n"


def test_a_signal_to_a_child_of_another_thread_does_not_cancel_the_parent():
    program = """
import time
def fork():
    if not (child := os.fork()):
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    time.sleep(0.5)
    print("waited", flush=True)
    context.cancel()
y = endless()
threading.Timer(0.3, fork).start()
try:
    y.numpy()
except tuff.CancelledError:
    print("cancelled")
"""
    assert run(program) == "waited\ncancelled\n"


def test_a_forked_child_has_a_watcher_of_its_own():
    program = """
tuff.eval(tuff.while_loop(lambda v: v < 9, lambda v: v + 1, x))
if child := os.fork():
    print(os.waitpid(child, 0)[1] >> 8)
else:
    signal.alarm(60)
    try:
        press(0.2)
        endless().numpy()
    except KeyboardInterrupt:
        os._exit(7)
"""
    assert run(program) == "7\n"


def test_exit_while_daemon_threads_are_in_callbacks():
    program = """
import time
started = threading.Barrier(5)
def dawdle(values):
    started.wait()
    while True:
        time.sleep(0.0001)
for _ in range(4):
    threading.Thread(target=tuff.host_function(dawdle)(x).numpy, daemon=True).start()
started.wait()
print("leaving")
"""
    assert run(program) == "leaving\n"


# A timer raises KeyboardInterrupt at a random point of `work`, many times over.
STORM = """
import random, sys
swallowed = []
sys.unraisablehook = swallowed.append
signal.signal(signal.SIGALRM, signal.default_int_handler)
def storm(work, check, rounds=250):
    random.seed(1)
    for _ in range(rounds):
        try:
            signal.setitimer(signal.ITIMER_REAL, random.uniform(1e-5, 1e-3))
            while not swallowed:
                work()
        except KeyboardInterrupt:
            pass
        assert not swallowed, swallowed[0]
        check()
    print("whole")
"""


@pytest.mark.parametrize(
    "work",
    [
        "tuff.while_loop(lambda v, n: v < 9, lambda v, n: (v + 1, n + v), (x, 0))",
        "tuff.cond(x > 0, lambda: tuff.switch(0, [lambda: x]), lambda: 1)",
        "tuff.freeze(lambda v: tuff.cond(v > 0, lambda: v, lambda: -v))(x)",
        "tuff.gradient(lambda v: v.sum())(x)",
        "with tuff.scope(): pass",
    ],
)
def test_an_interrupt_at_any_point_of_tracing_leaves_a_usable_context(work):
    program = f"""
def work():
    {work}
def check():
    global kept
    assert tuff.default_context() is not context and float(x[1]) == kept.item()
    context.reset(keep=[x])
    kept = context.array(1)
kept = context.array(1)
storm(work, check)
"""
    assert run(STORM + program) == "whole\n"


def test_an_interrupt_that_is_due_as_a_callback_starts_reaches_the_caller():
    program = """
import _thread, ctypes
from functools import partial
y = tuff.host_function(lambda v: v + 1)(x)
evaluate = partial(ctypes.CDLL(tuff._abi._library._path).tuff_eval, tuff._array.handles([y]))
# No Python runs between the two steps, so the handler is first due in the callback.
steps = partial(_thread.interrupt_main), partial(evaluate, ctypes.c_uint64(1))
list(map(partial.__call__, steps))
print(type(tuff._errors.last_error()).__name__, y.tolist())
"""
    assert run(program) == "KeyboardInterrupt [1.0, 2.0]\n"


def test_interrupts_among_callbacks_give_no_wrong_value():
    program = """
double = tuff.host_function(lambda v: 2 * v, jvp=lambda inputs, y, tangents: 2 * tangents[0])
def work():
    y = double(x)
    assert y.tolist() == [0, 2] and tuff.jvp(y, x, 1.0).tolist() == [2, 2]
work()
storm(work, work)
"""
    assert run(STORM + program) == "whole\n"


def test_a_handler_may_read_an_array():
    program = """
import time
y, seen = tuff.while_loop(lambda v: v < 9, lambda v: v + 1, x), []
def handler(*_):
    seen.append(y.tolist())
    signal.setitimer(signal.ITIMER_REAL, 1e-5 * (1 + len(seen) % 7))
signal.signal(signal.SIGALRM, handler)
handler()
while len(seen) < 5000:
    assert y.tolist() == [9, 9]
    if len(seen) % 8 == 0:
        time.sleep(0.002)  # It ends a run of quick calls.
signal.signal(signal.SIGALRM, signal.SIG_IGN)
print({tuple(values) for values in seen})
"""
    assert run(program) == "{(9.0, 9.0)}\n"


def test_a_handler_for_sigterm_runs_during_an_endless_loop(device):
    program = """
tuff._interrupt._PATIENCE = 0.1
def handler(*_):
    print(x.numpy()[1])
    raise SystemExit
signal.signal(signal.SIGTERM, handler)
y = endless()
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGTERM)).start()
y.numpy()
print("too late")
"""
    assert run(program, device) == "1.0\n"


@pytest.mark.parametrize("wrap", ["", "tuff.freeze"])
def test_the_work_goes_on_when_the_handler_returns(wrap):
    program = f"""
import numpy as np
tuff._interrupt._PATIENCE = 0.1
# The loop reads its bound from the host's memory, where the handler lowers it.
memory = np.array([np.inf], np.float32)
bound = tuff.wrap_host(memory, context=context)
signal.signal(signal.SIGUSR1, lambda *_: memory.fill(5))
count = {wrap}(lambda v, most: tuff.while_loop(lambda v: v < most, lambda v: v + 1, v))
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGUSR1)).start()
print(count(tuff.detach(x), bound).tolist())
"""
    assert run(program) == "[5.0, 5.0]\n"
