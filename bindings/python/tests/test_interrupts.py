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
        "tuff.optim.minimize(lambda v: (v * tuff.detach(endless())).sum(), x)",
        "tuff.freeze(lambda v: v + endless())(tuff.detach(x)).numpy()",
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


# The clock stands still for the run, so that its calls are quick on any machine.
QUICK_CALLS = """
import time
y, swap, swaps = endless(), signal.set_wakeup_fd, []
tuff._interrupt.monotonic = lambda now=time.monotonic(): now
signal.set_wakeup_fd = lambda descriptor: swaps.append(descriptor) or swap(descriptor)
for _ in range(1000):
    context.sync()
tuff._interrupt.monotonic = time.monotonic
"""


@pytest.mark.parametrize("then", ["pass", "time.sleep(0.01); swap(-1)"])
def test_quick_calls_leave_the_wakeup_descriptor_alone_and_ctrl_c_still_works(then):
    program = f"""
{then}
press(0.3)
try:
    y.numpy()
except KeyboardInterrupt:
    print(len(swaps) < 40)
"""
    assert run(QUICK_CALLS + program) == "True\n"


def test_ctrl_c_between_quick_calls_does_not_cancel_the_next():
    program = """
threading.Timer(0.6, lambda: (print("waited"), context.cancel())).start()
try:
    signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt:
    try:
        y.numpy()
    except tuff.CancelledError:
        print("cancelled")
"""
    assert run(QUICK_CALLS + program) == "waited\ncancelled\n"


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
