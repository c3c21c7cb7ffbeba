import dataclasses
import gc
import math
import pickle
import threading
import weakref

import numpy as np
import pytest

import tuff
from support import assert_close, assert_same


def counted(function):
    """The frozen function, and a list with an entry for each time that it was traced."""
    traces = []

    def tracing(*arguments, **named):
        traces.append(1)
        return function(*arguments, **named)

    return tuff.freeze(tracing), traces


def test_shapes_types_and_other_values_record_again(ctx):
    frozen, traces = counted(lambda x, mode="sum": getattr(x * x, mode)())
    for data in [1.0, 2], [3.0, 4], [1.0, 2, 3], [1, 2], [5.0, 6]:
        assert_same(frozen(ctx.array(data)), np.square(data).sum())
    assert len(traces) == 3
    assert frozen(ctx.array([1.0, 2]), mode="max").item() == 4
    with pytest.raises(tuff.ArgumentError, match="hashable"):
        frozen(ctx.zeros(2), {"sum"})


def test_structures_pass_through(ctx):
    @dataclasses.dataclass
    class Pair:
        a: object
        b: object

    frozen, traces = counted(lambda p, d: {"x": Pair(p.b, p.a + d["k"][0]), "y": ("text", None)})
    for n in range(3):
        result = frozen(Pair(ctx.array([n]), ctx.array([7])), {"k": [np.array([10 * n])]})
        assert (result["x"].a.item(), result["x"].b.item()) == (7, 11 * n)
        assert result["y"] == ("text", None)
    assert len(traces) == 1


def test_numbers_are_inputs_and_take_the_type_of_the_array(ctx):
    def function(x, rate, step):
        noise = tuff.random.uniform(2 * step + 1, ctx.arange(3), dtype=tuff.float32)
        return x * (1 - rate) / (step + 1) + noise, ctx.full(2, -step, tuff.int32), step + 1

    frozen, traces = counted(function)
    x = ctx.array([1, 2, 3], tuff.float32)
    for step, rate in enumerate([0.5, 0.25, np.float64(0.1), 3.0]):
        found, expected = frozen(x, rate, step), function(x, rate, step)
        assert_same(found[0], expected[0].numpy())
        assert_same(found[1], expected[1].numpy())
        assert found[2] == step + 1
    assert len(traces) == 2  # NumPy's float64 is another type, with other arithmetic.
    with pytest.raises(tuff.ArgumentError, match="int32"):
        frozen(x, 0.5, 2**31 + 1)


def test_a_number_that_python_looks_at_is_checked_at_each_call(ctx):
    def function(x, n, angle):
        for _ in range(n):
            x = x * 2
        return x * math.cos(angle) if angle > 1 else x + angle

    frozen, traces = counted(function)
    for n, angle in (1, 0.0), (1, 0.5), (2, 0.5), (1, 2.0), (1, 3.0), (2, 0.25), (1, 2.0):
        assert frozen(ctx.array(1.0), n, angle).item() == function(1.0, n, angle)
    assert len(traces) == 4


def test_long_arithmetic_on_numbers_stays_an_input(ctx):
    def function(x, square):
        root = square
        for _ in range(400):
            root = (root + square / root) / 2
        return x * root, root

    frozen, traces = counted(function)
    for square in 4.0, 9.0:
        scaled, root = frozen(ctx.array(1.0), square)
        assert scaled.item() == pytest.approx(root, rel=1e-15) and root == math.sqrt(square)
    assert len(traces) == 1


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("kind", [np.float16, np.float32, np.uint8, np.int32, np.uint64, float])
def test_arithmetic_on_a_numpy_scalar_is_in_its_own_type(ctx, kind):
    def function(x, a):
        return x * (a * 3 + 1e-9) + np.float32(0.1) * a + (a * a) * (a * a) * a

    frozen, traces = counted(function)
    for a in map(kind, (100.1, 200.7)):
        assert_same(frozen(ctx.array(1.0), a), function(ctx.array(1.0), a).numpy())
    assert len(traces) == 1 or kind in (np.float16, np.uint8, np.uint64)


def test_an_error_that_the_function_catches_is_checked_at_each_call(ctx):
    def function(x, divisor):
        try:
            return x * (1 / divisor)
        except ZeroDivisionError:
            return x * 0

    frozen = tuff.freeze(function)
    assert [frozen(ctx.array(8.0), n).item() for n in (0, 2, 0, 4)] == [0, 4, 0, 2]


def test_a_recording_outlives_the_scope_of_its_first_call(ctx):
    frozen, traces = counted(lambda x: x * x)
    for n in range(3):
        with tuff.scope():
            assert frozen(ctx.array(n)).item() == n * n
    assert len(traces) == 1


def test_reading_inside_is_an_error(ctx):
    captured = ctx.array([1.0])
    for read in lambda x: x.numpy(), lambda x: x if x > 0 else -x, lambda x: captured.item():
        with pytest.raises(tuff.StateError, match="frozen"):
            tuff.freeze(read)(ctx.array([1.0]))


FUNCTIONS = {
    "detach": lambda x: x * tuff.detach(x),
    "prod": lambda x: tuff.prod(x) * x,
    # Either of two writers may win, so here they write the same element of `x * x`.
    "overwrite": lambda x: tuff.scatter(x, [0, 0, 2], (x * x)[[1, 1, 2]]),
    "max": lambda x: x * tuff.max(tuff.scatter_add(x, [1, 1, 0], x)),
    "loop": lambda x: tuff.while_loop(lambda y: y < 20, lambda y: y * x + 1, (x + 1,))[0],
    "sort": lambda x: tuff.cumsum(tuff.sort(x * x)),
    "gradient": lambda x: tuff.gradient(lambda y: tuff.sum(tuff.sin(y * x)))(x),
    "rule": tuff.custom_derivative(lambda x: x * x, jvp=lambda x, y, t: 3 * x[0] * t[0]),
    "host": tuff.host_function(np.exp, jvp=lambda x, y, t: y * t[0]),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_derivatives_are_those_of_the_plain_call(ctx, name):
    def two_orders(function):
        x = tuff.variable(ctx.array([1.5, 3.0, 2.0]))
        y = function(x)
        slope = tuff.grad(tuff.sum(y * y), x)
        return y, slope, tuff.jvp(slope, x, ctx.array([1.0, 2, 3]))

    frozen, constant = tuff.freeze(FUNCTIONS[name]), ctx.array([2.0, 1.25, 4])
    for _ in range(2):
        assert_close(frozen(constant), FUNCTIONS[name](constant).numpy())
        for found, expected in zip(two_orders(frozen), two_orders(FUNCTIONS[name]), strict=True):
            assert_close(found, expected.numpy())


def test_derivatives_reach_captured_variables(ctx):
    w = tuff.variable(ctx.array(3.0))
    square = w * w
    frozen = tuff.freeze(lambda x: (x * square, tuff.grad(x * square, w)))
    for x in 2.0, 5.0:
        y, slope = frozen(ctx.array(x))
        assert [tuff.grad(y, w).item(), slope.item(), tuff.grad(slope, w).item()] == [6 * x] * 2 + [
            2 * x
        ]
    assert frozen(w)[1].item() == 27
    assert frozen(2 * w)[1].item() == 54


def test_a_step_may_return_its_next_variable(fresh):
    def step(x):
        loss = tuff.sum(x * x)
        return tuff.variable(tuff.detach(x - 0.25 * tuff.grad(loss, x))), loss

    frozen, traces = counted(step)
    x, nodes = tuff.variable(fresh.array([8.0, 16])), []
    for _ in range(6):
        x, loss = frozen(x)
        nodes.append(fresh.stats().live_nodes)
    assert (x.tolist(), loss.item(), len(traces)) == ([0.125, 0.25], 0.3125, 1)
    assert nodes[-1] == nodes[2]


def test_variables_made_inside_are_new_at_each_call(ctx):
    frozen = tuff.freeze(lambda x: (v := tuff.variable(x), v * v))
    x = ctx.array(3.0)
    (a, square), (b, _) = frozen(x), frozen(x)
    assert [g.item() for g in tuff.grad(square, [a, b])] == [6, 0]


@pytest.mark.parametrize("dtype", [tuff.float16, tuff.float32])
@pytest.mark.parametrize("passes", ["nothing", "optimiser", "parameters"])
def test_an_optimiser_steps_as_it_does_unfrozen(fresh, dtype, passes):
    def run(wrap):
        adam = tuff.optim.Adam({"a": fresh.array([1, 2], dtype), "b": fresh.array(3, dtype)}, 0.1)

        def step(given=None):
            p = given if passes == "parameters" else adam.parameters
            loss = tuff.sum((p["a"] * p["b"] - 1) ** 2)
            adam.descend(loss)
            adam.parameters = {name: tuff.maximum(x, 0.75) for name, x in adam.parameters.items()}
            return loss

        step, losses = wrap(step), []
        for count in range(6):
            adam.configure(rate=0.2 / (1 + count))
            given = {"nothing": (), "optimiser": (adam,), "parameters": (adam.parameters,)}[passes]
            losses.append(step(*given).item())
            del given
            fresh.reset()
        return losses, adam.to_bytes()

    traces = []
    assert run(lambda step: tuff.freeze(lambda *a: traces.append(1) or step(*a))) == run(
        lambda f: f
    )
    assert len(traces) == 1


def test_what_a_replay_could_not_do_to_an_optimiser_is_refused(ctx):
    sgd = tuff.optim.SGD(ctx.array([1.0]), 0.5)
    for misuse in lambda: sgd.configure(rate=0.1), lambda: sgd.steps:
        with pytest.raises(tuff.StateError, match="frozen"):
            tuff.freeze(misuse)()
    assert (sgd.setting("rate"), sgd.steps) == (0.5, 0)


def test_the_context_is_found_without_stepping_twice(ctx):
    held, newer = [tuff.optim.SGD(ctx.array([1.0]), 0.5)], tuff.Context("cpu")
    frozen, traces = counted(lambda: held[0].step([1.0]))
    frozen()
    out_of_sight = weakref.ref(held[0])
    tuff.freeze(lambda: out_of_sight().step([1.0]))()
    assert len(traces) == 1
    assert held[0].parameters.tolist() == [0] and newer.stats().live_nodes == 0


def test_textures_are_as_the_plain_call_sees_and_leaves_them(ctx):
    texture = tuff.Texture(ctx.array([[1.0], [3.0]]))
    look, traces = counted(lambda u: texture.sample(u)[0])
    assert [look(ctx.array(u)).item() for u in (0.5, 0.75)] == [2, 3] and len(traces) == 1
    texture.texels = [[5.0], [7.0]]
    assert look(ctx.array(0.5)).item() == 6

    def write_and_look(texels):
        texture.texels = texels * 2
        return texture.sample(ctx.array(0.5))[0]

    frozen, traces = counted(write_and_look)
    for n in 1.0, 2.0, 3.0:
        assert frozen(ctx.array([[0], [n]])).item() == n
        assert texture.texels.tolist() == [[0], [2 * n]]
    assert len(traces) == 1


def test_frozen_functions_nest_and_run_in_bodies(ctx):
    double = tuff.freeze(lambda x: 2 * x)
    outer = tuff.freeze(lambda x: tuff.while_loop(lambda y: y < 10, double, (double(x),))[0])
    assert [outer(ctx.array([x, 3.0])).tolist() for x in (1.0, 7.0)] == [[16, 12], [14, 12]]


def test_threads_share_a_frozen_function(ctx):
    frozen, found = tuff.freeze(lambda x, c: tuff.sum(x * c)), {}

    def work(n):
        found[n] = [frozen(ctx.ones(n), c).item() for c in range(20)]

    threads = [threading.Thread(target=work, args=(n,)) for n in range(1, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == {n: [n * c for c in range(20)] for n in range(1, 5)}


def test_a_frozen_function_is_collected_with_its_captures(fresh):
    class Model:
        def __init__(self):
            self.weights = fresh.array([1.0, 2])
            self.predict = tuff.freeze(lambda x: x * self.weights)

    model = Model()
    assert model.predict(2.0).tolist() == [2, 4]
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None and fresh.stats().live_nodes == 0


def test_a_step_may_move_a_mesh(ctx):
    corners = ctx.array([[0, 0, 1], [1, 0, 1], [0, 1, 1]], tuff.float32)
    mesh, sgd = tuff.Mesh(corners, [[0, 1, 2]]), tuff.optim.SGD(ctx.array(1, tuff.float32), 0.25)
    ray = np.array([[0.25, 0.25, 0]]), np.array([[0, 0, 1]])

    def step():
        mesh.vertices = corners * sgd.parameters
        distance = tuff.sum(mesh.intersect(*ray).t)
        sgd.descend((distance - 5) ** 2)
        return distance

    frozen, traces = counted(step)
    assert_close(np.array([frozen().item() for _ in range(3)]), [1, 3, 4], 1e-6)
    assert_close(mesh.intersect(*ray).t, [4], 1e-6)
    assert len(traces) == 1


def test_history_that_a_step_dropped_is_an_error_and_not_a_zero(ctx):
    sgd = tuff.optim.SGD(ctx.array(3.0), 0.25)
    step = tuff.freeze(lambda: (loss := sgd.parameters**2, sgd.descend(loss))[0])
    stored = pickle.dumps(sgd.parameters)
    loss = step()
    with pytest.raises(tuff.DerivativeError, match="dropped"):
        tuff.grad(loss, pickle.loads(stored))
