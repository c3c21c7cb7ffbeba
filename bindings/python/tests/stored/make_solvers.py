"""Wrote solvers.tuff with version 0.2.0. Later versions must open it, so never rewrite it."""

import sys

import tuff


def function(a, b):
    """It has a mapped equation with a check, and a definite one with a preconditioner."""
    total = tuff.sum(a)
    return [
        tuff.root(lambda x: x * x - a, solution=tuff.sqrt(a)),
        tuff.conjugate_gradients(lambda x: total * x, b, preconditioner=lambda x: x / 2),
    ]


if __name__ == "__main__":
    sys.stdout.buffer.write(tuff.export_function(function, tuff.ones(2), tuff.ones(2)))
