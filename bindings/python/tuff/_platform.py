"""What differs between Linux, macOS and Windows. The build hook reads this file too."""

import os
import signal
import sys
from collections.abc import Callable

# The name that cargo gives the shared library.
LIBRARY_FILE = {"win32": "tuff.dll", "darwin": "libtuff.dylib"}.get(sys.platform, "libtuff.so")


def after_fork(action: Callable[[], object]) -> None:
    """Has the child of each fork call `action`, on a system that can fork."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def signals_named(*names: str) -> set[signal.Signals]:
    """Those that this system has."""
    return {getattr(signal, name) for name in names if hasattr(signal, name)}
