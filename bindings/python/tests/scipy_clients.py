"""Runs SciPy's functions on Tuff's arrays. It needs SCIPY_ARRAY_API=1 in the environment."""

import numpy as np
import pytest
from scipy import integrate, special, stats
from scipy.spatial.transform import Rotation

import tuff

CLIENTS = {
    "logsumexp": special.logsumexp,
    "logsumexp of rows": lambda x: special.logsumexp(x, 1, b=x, keepdims=True),
    "softmax": lambda x: special.softmax(x, 1),
    "log_softmax": lambda x: special.log_softmax(x, 0),
    "expit": special.expit,
    "logit": lambda x: special.logit(x / 2.5),
    "erf": lambda x: special.erf(x) + special.erfinv(x / 3),
    "gammaln": special.gammaln,
    "entropy": stats.entropy,
    "zscore": lambda x: stats.zscore(x, 1, ddof=1),
    "gmean": stats.gmean,
    "hmean": stats.hmean,
    "skew": stats.skew,
    "kurtosis": lambda x: stats.kurtosis(x, bias=False),
    "moment": lambda x: stats.moment(x, 3),
    "sem": stats.sem,
    "variation": stats.variation,
    "circmean": stats.circmean,
    "tmean": lambda x: stats.tmean(x, (0.7, 1.8)),
    "quantile": lambda x: stats.quantile(x, 0.3),
    "trapezoid": integrate.trapezoid,
    "cumulative_trapezoid": lambda x: integrate.cumulative_trapezoid(x, initial=0),
    "Rotation": lambda x: Rotation.from_rotvec(x[:, :3]).as_matrix(),
}


def check(name, client):
    random = np.random.default_rng(0)
    data, move = random.uniform(0.5, 2, (2, 5, 4))
    expected = client(data)
    weights = random.normal(size=expected.shape)
    x = tuff.variable(tuff.array(data))
    y = client(x)
    assert type(y) is tuff.Array, name
    np.testing.assert_allclose(y.numpy(), expected, 1e-11, 1e-14, err_msg=name, strict=True)
    np.testing.assert_array_equal(x.numpy(), data, name)

    ahead, here, back = (np.sum(weights * client(data + step * move)) for step in (1e-4, 0, -1e-4))
    slope = tuff.vdot(tuff.grad(tuff.sum(y * weights), x), move)
    curvature = tuff.vdot(tuff.grad(slope, x), move)
    differences = (ahead - back) / 2e-4, (ahead - 2 * here + back) / 1e-8
    np.testing.assert_allclose(
        [slope.item(), curvature.item()], differences, 1e-5, 1e-5, err_msg=name
    )


if __name__ == "__main__":
    # Some of SciPy's functions make their constants on the default device.
    tuff.set_default_context(tuff.Context("cpu"))
    # This one passes through NumPy, so its derivative must be an error, and not a part.
    with pytest.raises(tuff.DerivativeError):
        tuff.gradient(lambda x: special.j0(x).sum())(tuff.array([0.25, 0.75]))
    # Its p-value does so too. It indexes with one truth value.
    a, b = np.random.default_rng(0).normal(size=(2, 9))
    found = stats.pearsonr(tuff.array(a), tuff.array(b)).statistic
    np.testing.assert_allclose(found.item(), np.corrcoef(a, b)[0, 1], 1e-12)
    for name, client in CLIENTS.items():
        check(name, client)
    for name in "logsumexp", "softmax", "zscore":
        rows = np.random.default_rng(1).normal(size=(2, 3, 4))
        client = CLIENTS[name]
        expected = [client(row) for row in rows]
        np.testing.assert_allclose(
            tuff.vmap(client)(tuff.array(rows)), expected, 1e-12, err_msg=name
        )
        frozen = tuff.freeze(client)
        np.testing.assert_allclose(
            [frozen(tuff.array(row)).numpy() for row in rows], expected, 1e-12
        )
