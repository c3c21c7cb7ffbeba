import pickle

import numpy as np
import pytest

import tuff
from support import assert_close, assert_same
from tuff import optim


def test_writing_a_parameter_keeps_its_momentum(ctx):
    sgd = optim.SGD(ctx.array(0.0), rate=0.1, momentum=0.9)
    sgd.step(1.0)
    sgd.parameters = tuff.clip(sgd.parameters, -1, 1)
    sgd.step(1.0)
    assert_close(sgd.parameters, -0.29)


@pytest.mark.parametrize(("method", "decay"), [(optim.Adam, 0), (optim.AdamW, 0.01)])
def test_adam_follows_its_formulas_under_a_schedule(ctx, method, decay):
    x, m, v = np.array([1.0, -2.0]), 0, 0
    adam = method(ctx.array(x))
    for t in range(1, 6):
        adam.configure(rate=0.1 / t)
        adam.descend(tuff.sum(adam.parameters**2))
        m, v = 0.9 * m + 0.1 * 2 * x, 0.999 * v + 0.001 * (2 * x) ** 2
        x = x - 0.1 / t * (decay * x + m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8))
    assert_close(adam.parameters, x)


def test_each_parameter_has_its_own_settings(ctx):
    sgd = optim.SGD({"a": 1, "b": np.ones(2)}, {"a": 0.5, "b": 2}, lower=0, upper=1, context=ctx)
    sgd.step({"a": 1, "b": [0.25, 1]})
    assert {name: x.tolist() for name, x in sgd.parameters.items()} == {"a": 0.5, "b": [0.5, 0]}
    sgd.configure(lower=2, upper=3)
    for bad in ({"lower": 0, "rate": np.nan}, {"speed": 1}, {"lower": 0, "rate": {"a": 1}}):
        with pytest.raises(tuff.ArgumentError):
            sgd.configure(**bad)
    assert (sgd.setting("rate"), sgd.setting("lower")) == ({"a": 0.5, "b": 2}, {"a": 2, "b": 2})


def test_a_stored_optimiser_goes_on_bit_for_bit(fresh):
    def run(adam):
        for _ in range(3):
            adam.descend(tuff.sum(tuff.sin(adam.parameters[0])))
            fresh.reset()
        return adam.parameters[0]

    adam = optim.Adam([fresh.array([1, 2], tuff.float32)], 0.1)
    run(adam)
    copies = (
        pickle.loads(pickle.dumps(adam)),
        optim.Optimizer.from_bytes(adam.to_bytes(), context=fresh),
    )
    expected = run(adam).numpy()
    for copy in copies:
        assert_same(run(copy), expected)
        assert repr(copy) == "<tuff.optim.Adam: 1 parameters, 6 steps>"


@pytest.mark.parametrize("solver", ["lbfgs", "newton_cg"])
def test_minimize(ctx, solver):
    steepness = ctx.array(100.0)

    def loss(p):
        return steepness * (p["y"] - p["x"] ** 2) ** 2 + (1 - p["x"]) ** 2

    found = optim.minimize(loss, {"x": -1.2, "y": 1}, solver=solver, gradient_tolerance=1e-9)
    assert_close(tuff.stack(found.parameters.values()), [1, 1], rtol=1e-8)
    assert (found.stop, found.gradient_norm <= 1e-9) == ("gradient", True)
    assert (
        optim.minimize(loss, {"x": 0, "y": 1}, solver=solver, max_iterations=2).stop == "iterations"
    )
    with pytest.raises(KeyError):
        optim.minimize(loss, {"x": ctx.array(0.0)}, solver=solver)
