"""Everyday NumPy code, unchanged, on Tuff's arrays: the same values, and right gradients."""

import numpy as np
import pytest

import tuff

RANDOM = np.random.default_rng(0)
DATA = {
    "v": RANDOM.uniform(0.5, 2, 6),
    "w": RANDOM.uniform(-1, 1, 6),
    "A": RANDOM.uniform(-1, 1, (4, 6)),
    "S": RANDOM.uniform(-1, 1, (4, 4)),
    "T": RANDOM.uniform(0, 1, (2, 4, 3)),
    "n": np.array([2, 0, 3, 3, 1, 0]),
}

IDIOMS = """
(A - A.mean(0)) / A.std(0)
A.var(axis=1, ddof=1, keepdims=True)
A / np.linalg.norm(A, axis=1, keepdims=True)
np.exp(A) / np.exp(A).sum(-1, keepdims=True)
((A[:, None] - A[None]) ** 2).sum(-1)
A.clip(-0.5, 0.5)
A.clip(min=0)
np.clip(A, None, 0.25)
A.round(1)
np.around(v * 100, -1)
A.cumsum(axis=1)
v.cumprod()
np.cumprod(1 - T[..., 0], -1)[..., :-1]
A.dot(v)
S.trace() + S.diagonal(1).sum()
A.T.copy().flatten()
A.mT @ S
A[None].squeeze()
A.swapaxes(0, 1).take([1, 0], axis=1)
v.repeat(2)
np.repeat(v, n)
np.repeat(A, [1, 0, 2, 1], axis=0)
v[v.argsort()[::-1][:3]]
A[np.arange(4), A.argmax(1)]
A[np.ix_([0, 2], [1, 3, 5])]
A[A > 0]
A[:, n > 1]
A[(A > 0).nonzero()]
A[np.where(A > 0.5)]
S[np.triu_indices(4, 1)]
S[np.diag_indices_from(S)]
v[np.isin(n, [0, 3])]
v[np.argwhere(n)[:, 0]]
v[np.digitize(v, [1, 1.5])]
np.sort(v).searchsorted(1.0)
np.where(w > 0, np.sqrt(abs(w)), 0)
np.select([w < -0.3, w > 0.3], [w**2, v], default=1)
np.eye(4)[n] * v[:, None]
S + 0.1 * np.eye(4)
S - np.diag(np.diag(S))
np.tril(S) + np.triu(S, 1).T
np.kron(np.eye(2), S)
np.outer(v, w).ravel()
np.inner(v, w) + np.vdot(A, A)
np.einsum("ij,j", A, v)
np.einsum("bij,bik->bjk", T, T, optimize=True)
np.einsum("i,ij,j->", v[:4], S, w[:4])
np.einsum(S, [0, 1], A, [1, 2], [2, 0])
np.tensordot(T, S, axes=(1, 0))
np.cross(T[0], T[1])
np.matvec(S, v[:4])
np.vecdot(A, A, axis=0)
np.add.outer(v, w)
np.subtract.outer(v, v) ** 2
np.add.reduce(A)
np.maximum.reduce(A, axis=1)
np.hypot.reduce(A, axis=1, keepdims=True)
np.multiply.accumulate(v)
np.maximum.accumulate(w) - w
np.subtract.accumulate(v)
np.logical_or.accumulate(w > 0)
np.logaddexp.reduce(A, axis=None)
np.sum(A, axis=1, where=A > 0)
np.mean(A, where=A > 0)
np.max(A, axis=0, initial=0)
np.min(w[:0], initial=np.inf) > 0
np.median(A, axis=0)
np.percentile(v, [25, 75])
np.quantile(A, 0.9, axis=1)
np.partition(v, 2)[2]
np.average(v, weights=v**2)
np.ptp(A, axis=0)
np.cov(A)
np.corrcoef(v, w)[0, 1]
np.count_nonzero(A > 0, axis=0)
np.bincount(n)
np.bincount(n, weights=v, minlength=6)
np.histogram(A, bins=4, range=(-1, 1))[0]
np.histogram(v, bins=3, weights=w)[0]
np.unique(n, return_counts=True)[1]
np.nanmean(np.where(A > 0.8, np.nan, A), axis=1)
np.nansum(np.log(np.where(w > 0, w, np.nan)))
np.nan_to_num(np.where(w > 0, np.nan, w))
np.fmax(np.where(w > 0, np.nan, w), v - 1)
np.isclose(v, v[0])
np.diff(v, prepend=0)
np.diff(A, n=2, axis=0)
np.hypot(*np.gradient(A))
np.gradient(w, np.cumsum(v))
np.gradient(A, 0.5, 2.0)[1]
np.trapezoid(w, np.cumsum(v))
np.interp(np.linspace(0, 5, 9), np.arange(6), w)
np.interp(w, [-1, 0, 1], [0, 2, 1])
np.polyval([1, -2, 0.5], v)
np.polyval(w, 0.3)
np.sinc(w) * np.heaviside(w, 0.5)
np.sin(np.deg2rad(v)) + np.degrees(w)
np.fabs(w) + np.float_power(v, 2) + np.fix(3 * w)
np.divmod(v, 0.3)[1]
np.signbit(w)
np.real(v * np.conj(w)) + v.real + v.imag
np.roll(v, 1) + np.roll(v, -1) - 2 * v
np.pad(A, 1)[2:, 1:-1]
np.pad(v, (2, 0), mode="edge")
np.pad(A, ((0, 0), (2, 2)), "reflect")
np.pad(v, 1, constant_values=(1, -1))
np.tile(v, (2, 1))
np.rot90(np.fliplr(A))
np.concatenate([[0], np.cumsum(v)])
np.append(v, 1.0)
np.insert(v, 0, 0)
np.delete(A, 1, axis=0)
np.vstack([v, w, np.ones(6)])
np.column_stack([np.ones_like(v), v, v**2])
np.block([[S, A], [A.T, np.zeros((6, 6))]])
np.split(A, 2, axis=1)[1]
np.array_split(v, 4)[2]
np.atleast_2d(v).T
np.moveaxis(T, [0, 1], [2, 0])
np.broadcast_arrays(v[:, None], w)[0]
np.reshape(A, (6, 4), order="F")
np.ravel(A, "F")
np.copy(v).astype(np.float64, copy=False) + np.astype(n, np.float64)
np.stack(np.meshgrid(v, w), -1).reshape(-1, 2)
np.take(v, n + 5, mode="wrap")
np.take_along_axis(A, np.argsort(A, axis=1), axis=1)
np.lib.stride_tricks.sliding_window_view(v, 3).mean(-1)
np.vander(w, 3)
np.geomspace(v[0], v[1], 4) + np.ediff1d(v[:5]) + np.logaddexp2(v[:4], 1)
np.choose(n % 2, [v, w])
np.digitize(v, [1.5, 1, 0.75], right=True)
A.ravel()[np.ravel_multi_index((n, n + 1), A.shape)]
np.resize(v, (2, 4))
np.polyfit(v, w, 2)
np.polyfit(v, A.T, 1, w=v)
np.polyval(np.polyder(w, 2), v)
np.piecewise(w, [w < 0, w < -0.5], [np.sin, 2, lambda t: t * t])
np.piecewise(w, [w > 0], [np.sqrt]) + np.piecewise(w, [w > 0], [1, 2])
v[np.lexsort((w, n))]
np.extract(A > 0, A)
np.unwrap(9 * A, axis=0) + np.unwrap(A, period=1)
np.linspace(v, w, 3, axis=1)
np.add(*np.meshgrid(v, w[:2], sparse=True))
A.reshape(3, -1, order="F") + T.ravel("F")[:8]
A[v[0] > 0, 1:] + A[v[0] < 0, ...].sum()
np.apply_along_axis(lambda row: np.outer(row, row[:2]), 1, T)
np.concatenate([np.union1d(n, [7]), np.intersect1d(n, [3, 9, 0]), np.setdiff1d([5, 1, 4], n)])
sum(row * row for row in A) / len(A)
""".strip().splitlines()


@pytest.fixture(scope="module")
def cpu():
    """The table of operations runs each function on every back end."""
    return tuff.Context("cpu")


@pytest.mark.parametrize("idiom", IDIOMS)
def test_an_idiom_has_numpys_value_and_its_slope(cpu, idiom):
    def run(arrays):
        return eval(idiom, {"np": np} | arrays)

    variables = {name: tuff.variable(cpu.array(x)) for name, x in DATA.items() if name != "n"}
    found, expected = run(variables | {"n": cpu.array(DATA["n"])}), np.asarray(run(DATA))
    assert type(found) is tuff.Array
    np.testing.assert_allclose(found.numpy(), expected, rtol=1e-12, atol=1e-14, strict=True)
    if expected.dtype.kind == "f":
        random = np.random.default_rng(1)
        moves = {name: random.normal(size=x.shape) for name, x in variables.items()}
        weights = random.normal(size=expected.shape)
        ahead, back = (
            np.sum(weights * run(DATA | {name: DATA[name] + step * moves[name] for name in moves}))
            for step in (1e-6, -1e-6)
        )
        slopes = tuff.grad(tuff.sum(found * weights), variables)
        slope = sum(np.sum(slopes[name].numpy() * moves[name]) for name in moves)
        assert slope == pytest.approx((ahead - back) / 2e-6, rel=1e-6, abs=1e-7)
