"""Lets Ctrl-C, and other signals' handlers, break into a loop that the main thread is waiting for.

Python runs a signal's handler only once a call has returned. So the library notices signals while
it computes, and asks `_patience` when to cancel.
"""

import ctypes
import math
import signal
import threading

from . import _abi as abi
from . import _callbacks
from ._platform import signals_named

# A call that ends within this many seconds of Ctrl-C is not cancelled, and loses no work.
_GRACE = 0.2
# The signals whose handlers are worth losing work for, and those that are worth a restart too.
_ENDING = signals_named("SIGALRM", "SIGHUP", "SIGQUIT", "SIGTERM", "SIGXCPU")
_URGENT = _ENDING | signals_named("SIGUSR1", "SIGUSR2")
# How many seconds a call's first attempt may go on after such a signal.
_PATIENCE = 1.0


def _patience(number: int, count: int, restarts: int) -> float:
    if number == signal.SIGINT:
        # A program's own handler may mean to let the work finish, so that takes two.
        is_own = signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        return _GRACE if count > is_own else math.inf
    if restarts < 0:
        return _PATIENCE if number in _ENDING else math.inf
    # Each attempt is left twice as long, so a stream of signals cannot keep the call from ending.
    return _PATIENCE * 2.0**restarts


def watch_signals() -> None:
    """On Windows the library declines, and a signal waits until the call has ended."""
    signals = signal.SIGINT, *_URGENT
    declined = abi.tuff_watch_signals(
        threading.main_thread().ident or 0,
        (ctypes.c_uint32 * len(signals))(*signals),
        len(signals),
        _callbacks.immortal(abi.tuff_patience_callback(_patience)),
        _callbacks.entry_point(abi.tuff_handlers_callback, lambda run_handlers: run_handlers()),
        _callbacks.lend(ctypes.pythonapi.PyErr_CheckSignals),
    )
    if declined:
        abi.tuff_clear_error()
