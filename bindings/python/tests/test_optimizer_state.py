"""RMSProp, the uniform and sparse variants, and changes to an optimiser's moments and rows."""

import pickle

import numpy as np
import pytest

import tuff
from support import assert_close, assert_same
from tuff import optim


def gradients(steps=6, rows=5, dtype=np.float64):
    """Row 0 always has a gradient, row 1 never, and the others now and then."""
    random = np.random.default_rng(1)
    is_seen = random.random((steps, rows, 1)) < 0.5
    is_seen[:, 0], is_seen[:, 1] = True, False
    slopes = random.normal(size=(steps, rows, 3)) * is_seen
    slopes[:, 0, 0] = 0
    return slopes.astype(dtype)


def by_formula(method, x, slopes, uniform=False):
    """At the rate 0.1, with a weight decay of 0.05 and, where there is one, a momentum of 0.5."""
    m = v = 0
    for t, slope in enumerate(slopes, 1):
        g = slope if method is optim.AdamW else slope + 0.05 * x
        if method is optim.SGD:
            change = m = 0.5 * m + g
        elif method is optim.RMSProp:
            v = 0.99 * v + 0.01 * g**2
            change = m = 0.5 * m + g / (np.sqrt(v.max() if uniform else v) + 1e-8)
        else:
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
            root = np.sqrt((v.max() if uniform else v) / (1 - 0.999**t))
            change = m / (1 - 0.9**t) / (root + 1e-8) + (0.05 * x if method is optim.AdamW else 0)
        x = x - 0.1 * change
    return x


def make(method, parameters, **settings):
    momentum = {"momentum": 0.5} if method in (optim.SGD, optim.RMSProp) else {}
    return method(parameters, 0.1, weight_decay=0.05, **momentum, **settings)


@pytest.mark.parametrize(
    ("method", "uniform"), [(optim.RMSProp, False), (optim.RMSProp, True), (optim.Adam, True)]
)
def test_formulas_hold_among_many_parameters_and_frozen(ctx, method, uniform):
    slopes, starts = gradients(), [np.full((5, 3), 0.1 * k) for k in range(18)]
    # The last 16 are one pack.
    switches = [uniform, uniform] + [False] * 16
    plain = make(method, [ctx.array(x) for x in starts], uniform=switches)
    single = make(method, ctx.array(starts[1]), uniform=uniform)
    step = tuff.freeze(lambda slope: single.step(slope))
    for slope in map(ctx.array, slopes):
        plain.step([slope] * 18)
        step(slope)
    for k in (0, 1, 2, 17):
        assert_close(plain.parameters[k], by_formula(method, starts[k], slopes, switches[k]))
    assert_same(single.parameters, plain.parameters[1].numpy())


@pytest.mark.parametrize("method", [optim.SGD, optim.Adam, optim.AdamW, optim.RMSProp])
def test_a_sparse_row_moves_as_if_it_had_only_its_own_steps(ctx, method):
    slopes, start = gradients(), np.arange(15.0).reshape(5, 3)
    own = make(method, ctx.array(start), sparse=True)
    step = tuff.freeze(lambda slope: own.step(slope))
    for number, slope in enumerate(map(ctx.array, slopes)):
        (step if number % 3 else own.step)(slope)
    rows = [[g for g in slopes[:, row] if g.any()] for row in range(5)]
    assert_close(
        own.parameters, [by_formula(method, *pair) for pair in zip(start, rows, strict=True)]
    )


def test_switches_change_between_frozen_steps(ctx):
    def run(freeze):
        adam = optim.Adam(ctx.array(np.ones((5, 3))), 0.1)
        step = freeze(lambda slope: adam.step(slope))
        for number, slope in enumerate(gradients()):
            adam.configure(uniform=number in (1, 3), sparse=number in (2, 3, 4))
            step(ctx.array(slope))
        return adam.parameters

    assert_same(run(tuff.freeze), run(lambda f: f).numpy())
    # A row that has had every gradient cannot tell when the parameter became sparse.
    adam, slopes = make(optim.Adam, ctx.array(np.ones((5, 3)))), gradients()
    for number, slope in enumerate(slopes):
        adam.configure(sparse=number >= 2)
        adam.step(slope)
    assert_close(adam.parameters[0], by_formula(optim.Adam, np.ones(3), slopes[:, 0]))
    with pytest.raises(tuff.ArgumentError, match="0 or 1"):
        adam.configure(sparse=0.5)
    with pytest.raises(tuff.ArgumentError, match="uniform"):
        optim.SGD(ctx.array(1.0), uniform=True)


def test_scalars_and_empty_parameters_take_the_switches(ctx):
    start = [ctx.array(1.0), ctx.array(np.ones((0, 3))), ctx.array(np.ones((2, 0)))]
    adam = optim.Adam(start, 0.5, uniform=True, sparse=True)
    adam.step([0, 0, 0])
    adam.step([3, 3, 3])
    assert_close(adam.parameters[0], 0.5, rtol=1e-7)


def test_moments_are_read_and_written(ctx):
    adam = optim.Adam({"x": ctx.array([1, 2], tuff.float16)}, 0.1)
    adam.step({"x": [2, -4]})
    mean, square = adam.moments
    assert_close(mean["x"], np.float32([0.2, -0.4]))
    assert_close(square["x"], np.float32([0.004, 0.016]))
    with pytest.raises(tuff.ShapeError):
        adam.moments = ({"x": 0}, {"x": [1, 2, 3]})
    assert_same(adam.moments[0]["x"], mean["x"].numpy())

    sgd = optim.SGD(ctx.array([0.0, 0.0]), 1.0, momentum=0.5)

    @tuff.freeze
    def kick(velocity):
        sgd.moments = (sgd.moments[0] + velocity,)
        sgd.step(0)

    for _ in range(2):
        kick(ctx.array([4.0, -8.0]))
    assert sgd.parameters.tolist() == [-5, 10]


@pytest.mark.parametrize("sparse", [False, True])
def test_rows_go_on_as_the_rows_that_they_came_from(ctx, sparse):
    slopes, rows = gradients(dtype=np.float16), np.array([4, 0, 0, 1, 2, 2, 3])
    start = np.arange(15, dtype=np.float16).reshape(5, 3)
    # The second optimiser has the final rows all along.
    grown, whole = (optim.Adam([ctx.array(x)] * 16, sparse=sparse) for x in (start, start[rows]))
    for number, slope in enumerate(slopes):
        if number == 3:
            grown.take_rows(rows)
        if number == 4:
            grown = pickle.loads(pickle.dumps(grown))
        grown.step([slope[rows] if number >= 3 else slope] * 16)
        whole.step([slope[rows]] * 16)
    assert grown.to_bytes() == whole.to_bytes()


def test_a_frozen_step_follows_its_parameters_rows(ctx):
    sgd = optim.SGD({"rows": ctx.array([1.0, 2.0, 4.0]), "gain": 1.0}, 0.25, momentum=0.5)
    step = tuff.freeze(lambda: sgd.descend(tuff.sum(sgd.parameters["rows"] ** 2)))
    step()
    sgd.take_rows({"rows": [True, False, True], "gain": None})
    step()
    assert sgd.moments[0]["rows"].tolist() == [2, 8]
    reorder = tuff.freeze(lambda rows: sgd.take_rows({"rows": rows, "gain": None}))
    reorder(ctx.array([1, 0]))
    before = sgd.to_bytes()
    with pytest.raises(tuff.OutOfRangeError):
        reorder(ctx.array([1, 2]))
    for rows, error in [
        ([0, 1], tuff.ShapeError),
        ({"rows": [0, 2], "gain": None}, tuff.OutOfRangeError),
        ({"rows": [True], "gain": None}, tuff.ShapeError),
        ({"rows": [0.5], "gain": None}, tuff.DTypeError),
    ]:
        with pytest.raises(error):
            sgd.take_rows(rows)
    assert sgd.to_bytes() == before
    assert sgd.moments[0]["rows"].tolist() == [8, 2]
    sgd.take_rows({"rows": [], "gain": None})
    step()
    assert sgd.parameters["rows"].shape == (0,)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_float16_parameter_takes_gradients_beyond_its_range(ctx, frozen):
    slope = np.float32([1e-9, -1e6])
    adam = optim.Adam([ctx.zeros(2, tuff.float16)] * 3, 0.5, epsilon=1e-20)
    step = tuff.freeze(adam.step) if frozen else adam.step
    step([slope, ctx.array(slope), 1e-9])
    assert [x.tolist() for x in adam.parameters] == [[-0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5]]


def test_one_value_serves_a_whole_part_of_the_parameters(cpu):
    x = cpu.array([1.0, 2.0])
    start = {"splats": {"centre": tuff.Vector(x, -x), "size": x}, "layers": [x, x]}
    sgd = optim.SGD(start, {"splats": 0.5, "layers": [1, 2]}, momentum={"splats": 0, "layers": 0.5})
    sgd.take_rows({"splats": [1], "layers": None})
    sgd.moments = (4,)
    sgd.step({"splats": {"centre": tuff.Vector(*[cpu.ones(1)] * 2), "size": 1}, "layers": [0, 0]})
    splats, layers = sgd.parameters.values()
    assert splats["centre"].to_array().tolist() == [[1.5, -2.5]]
    assert [it.tolist() for it in (splats["size"], *layers)] == [[1.5], [-1, 0], [-3, -2]]
    with pytest.raises(tuff.OutOfRangeError, match="a row's number"):
        sgd.take_rows([-1])
