"""The package imports, and computes, with no more of `os` and `signal` than Windows has."""

from support import run_python

PROGRAM = """
import os, signal, uuid, numpy
del os.fork, os.register_at_fork
del signal.SIGALRM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU, signal.SIGUSR1, signal.SIGUSR2
import tuff
print(tuff.freeze(tuff.gradient(lambda x: x**3))(tuff.Context("cpu").array(2.0)).item())
"""


def test_the_package_needs_no_posix_call():
    assert run_python("-c", PROGRAM).stdout == "12.0\n"


def test_the_frameworks_are_not_imported():
    program = "import sys, tuff; print({'jax', 'torch'} & set(sys.modules))"
    assert run_python("-c", program).stdout == "set()\n"
