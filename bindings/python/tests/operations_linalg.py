"""Rows for linear algebra, on both sides of the size up to which a matrix is written out.

The operands are near 1, so each row adds a diagonal that sets its matrices well apart from singular
ones, and their values well apart from each other.
"""

from functools import partial

import numpy as np
import scipy.linalg

import tuff
from operations import Operation

CLOSE = {"kinds": "f", "ulps": 64, "floor": 1}


def spread(a):
    rows, columns = a.shape[-2:]
    diagonal = np.eye(rows, columns) * (2 + np.arange(columns)) * 1.25
    return a / max(rows, columns, 1) + diagonal.astype(a.dtype)


def flat(module, *parts):
    return module.concatenate([part.reshape(-1) for part in parts])


def row(name, expression, *shapes):
    """`expression` takes the module, its `linalg` and the operands. f16 is computed in f32."""

    def function(module, linalg, *operands):
        dtype = operands[0].dtype
        a, *rest = (x.astype("f4") if dtype.itemsize == 2 else x for x in operands)
        return expression(module, linalg, spread(a), *rest).astype(dtype)

    sides = partial(function, tuff, tuff.linalg), partial(function, np, Reference())
    return Operation(f"linalg.{name} {shapes}", *sides, shapes, **CLOSE)


class Reference:
    """NumPy's, with SciPy's where it has none."""

    def __getattr__(self, name):
        return getattr(np.linalg, name)

    @staticmethod
    def solve_triangular(a, b, trans=0, lower=False, unit_diagonal=False):
        if unit_diagonal:
            a = np.where(np.eye(a.shape[-1], dtype=bool), 1, a)
        a = np.tril(a) if lower else np.triu(a)
        return np.linalg.solve(a.swapaxes(-1, -2) if trans else a, b)

    cho_solve = staticmethod(scipy.linalg.cho_solve)


def signed(vectors):
    """The vectors' signs are arbitrary. Each is near an axis, so its sum tells its sign."""
    return vectors * vectors.sum(-2, keepdims=True)


def eigensystem(m, la, a, triangle="L"):
    values, vectors = la.eigh(a, triangle)
    return flat(m, values, signed(vectors))


def singular_system(m, la, a, full=False):
    u, s, vh = la.svd(a, full)
    return flat(m, signed(u), s, signed(la.matrix_transpose(vh)))


def systems(n):
    square, batch = (n, n), (2, n, n)
    return [
        row("solve", lambda m, la, a, b: la.solve(a, b), (2, 1, n, n), (3, n, 2)),
        row("solve", lambda m, la, a, b: la.solve(a, b), square, (n,)),
        row("inv", lambda m, la, a: la.inv(a), batch),
        row("det", lambda m, la, a: la.det(a / 4), batch),
        row("slogdet", lambda m, la, a: flat(m, *la.slogdet(a[..., ::-1, :])), batch),
        row("cholesky", lambda m, la, a: la.cholesky(a), batch),
        row("cho_solve", lambda m, la, a, b: la.cho_solve((a, False), b), square, (n,)),
        row("solve_triangular", lambda m, la, a, b: la.solve_triangular(a, b, 1), batch, (n, 8)),
    ]


def decompositions(n):
    tall, wide = (2, n + 1, n), (n - 1, n + 1)
    return [
        row("qr", lambda m, la, a: flat(m, *la.qr(a, "complete")), tall),
        row("qr", lambda m, la, a: flat(m, *la.qr(a)), wide),
        row("eigh", eigensystem, (2, n, n)),
        row("eigvalsh", lambda m, la, a: la.eigvalsh(a, "U"), (n, n)),
        row("svd", partial(singular_system, full=True), tall)._replace(has_edges=False),
        row("svd", singular_system, wide),
        row("svdvals", lambda m, la, a: la.svdvals(a), wide),
        row("pinv", lambda m, la, a: la.pinv(a), wide),
        row("lstsq", lambda m, la, a, b: la.lstsq(a, b)[0], tall[1:], (n + 1,)),
    ]


def norms(m, la, a):
    orders = ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]
    return m.stack([la.matrix_norm(a, ord=order) for order in orders])


def vector_norms(m, la, a):
    orders = [0, 1, 2, 3, 0.5, -1, np.inf, -np.inf]
    return m.stack([la.vector_norm(a, axis=-1, ord=order) for order in orders])


SHAPED = [
    *systems(3),
    *systems(7),
    *decompositions(2),
    *decompositions(5),
    row("det", lambda m, la, a: la.det(a / 4), (5, 5)),
    row("cholesky upper", lambda m, la, a: la.cholesky(a, upper=True), (2, 2)),
    row("unit triangle", lambda m, la, a, b: la.solve_triangular(a, b, 0, 1, 1), (7, 7), (7,)),
    row("pinv, truncated", lambda m, la, a: la.pinv(a, rtol=0.5), (5, 5))._replace(has_edges=False),
    row("matrix_power", lambda m, la, a: la.matrix_power(a, -3) + la.matrix_power(a, 0), (2, 2)),
    row("matrix_norm", norms, (2, 5, 3)),
    row("vector_norm", vector_norms, (2, 5)),
    row("norm", lambda m, la, a: la.norm(a, 1, (2, 0), True) + la.norm(a), (2, 3, 4)),
    row("cond", lambda m, la, a: la.cond(a) + la.cond(a, 1), (2, 2))._replace(has_edges=False),
    row("trace", lambda m, la, a: la.trace(a, offset=1) + la.diagonal(a).sum(-1), (2, 3, 4)),
    row("cross", lambda m, la, a, b: la.cross(a, b, axis=-2), (3, 2), (3, 1)),
    row("vecdot", lambda m, la, a, b: la.vecdot(a, b, axis=-2), (3, 2), (4, 3, 1)),
]
