"""A frozen function, and the Python state that it reads and changes."""

import argparse
import collections
import contextvars
import dataclasses
import fractions
import functools
import gc
import itertools
import json
import math
import operator
import queue
import random
import sys
import threading
import types
import weakref

import numpy as np
import pytest
import scipy.sparse

import tuff
from support import assert_same

GAIN = 1


class Model:
    def __init__(self, gain):
        self.gain, self.history = gain, []

    def __call__(self, x):
        return self.scaled(x)

    def scaled(self, x):
        return self.gain * x


def setter(owner, name):
    return lambda value: setattr(owner, name, value)


# Each makes a function that multiplies by a gain, and a way to set the gain.
def closure(freeze):
    gain = 1

    def assign(value):
        nonlocal gain
        gain = value

    return freeze(lambda x: gain * x), assign


def times_global(x):
    return sum(GAIN * x for _ in range(1))


def global_of_a_helper(freeze):
    return freeze(lambda x: times_global(x)), setter(sys.modules[__name__], "GAIN")


def module_attribute(freeze):
    settings = types.ModuleType("settings")
    return freeze(lambda x: settings.gain * x), setter(settings, "gain")


def object_argument(freeze):
    model, frozen = Model(1), freeze(lambda m, x: m.gain * x)
    return lambda x: frozen(model, x), setter(model, "gain")


def new_object_at_each_call(freeze):
    box, frozen = Model(1), freeze(lambda d, x: d["m"].gain * x)
    return lambda x: frozen({"m": Model(box.gain)}, x), setter(box, "gain")


def method(freeze):
    class Frozen(Model):
        scaled = freeze(Model.scaled)

    model = Frozen(1)
    return model, setter(model, "gain")


def bound_method(freeze):
    model = Model(1)
    return freeze(model.scaled), setter(model, "gain")


def callable_object(freeze):
    model = Model(1)
    return freeze(model), setter(model, "gain")


def partial(freeze):
    function = functools.partial(lambda x, gain: gain * x, gain=1)
    return freeze(function), lambda value: function.keywords.update(gain=value)


def slots_behind_a_property(freeze):
    class Slotted:
        __slots__ = ("_gain",)
        gain = property(lambda self: self._gain)

    model, frozen = Slotted(), freeze(lambda m, x: m.gain * x)
    return lambda x: frozen(model, x), setter(model, "_gain")


def class_attribute(freeze):
    @dataclasses.dataclass
    class Base:
        offset: float

    class Derived(Base):
        pass

    frozen = freeze(lambda m, x: m.gain * x + m.offset)
    return lambda x: frozen(Derived(0), x), setter(Base, "gain")


def attribute_beside_the_fields(freeze):
    model = dataclasses.make_dataclass("Offset", ["offset"])(0)
    frozen = freeze(lambda m, x: m.gain * x + m.offset)
    return lambda x: frozen(model, x), setter(model, "gain")


def attribute_by_a_computed_name(freeze):
    options = types.SimpleNamespace()
    return freeze(lambda x: getattr(options, "NIAG".lower()[::-1]) * x), setter(options, "gain")


def attribute_getter(freeze):
    model, get = Model(1), operator.attrgetter("gain")
    return freeze(lambda x: get(model) * x), setter(model, "gain")


def weak_proxy(freeze):
    proxy = weakref.proxy(model := Model(1))
    return freeze(lambda x: proxy.gain * x), setter(model, "gain")


def thread_local(freeze):
    options = threading.local()
    return freeze(lambda x: options.gain * x), setter(options, "gain")


def parsed_options(freeze):
    options = argparse.Namespace()
    return freeze(lambda x: options.gain * x), setter(options, "gain")


def default(freeze):
    def function(x, gain=1):
        return gain * x

    return freeze(function), lambda value: setattr(function, "__defaults__", (value,))


def refilled_dict(freeze):
    settings = {}
    return freeze(lambda x: settings["gain"] * x), lambda value: settings.update(gain=value)


def tuples_in_a_list(freeze):
    layers = [None]
    frozen = freeze(lambda x: layers[0][1].x * x * layers[0][0][0])
    return frozen, lambda value: layers.__setitem__(0, ((value,), tuff.Vector(1, 2)))


def behind_tuffs_own_wrappers(freeze):
    model = Model(1)
    inner = freeze(tuff.gradient(lambda x: model(x) * x / 2))
    return freeze(lambda x: inner(x)), setter(model, "gain")


def single_dispatch(freeze):
    model, scale = Model(1), functools.singledispatch(lambda x: x)
    scale.register(tuff.Array, lambda x: model(x))
    return freeze(lambda x: scale(x)), setter(model, "gain")


def single_dispatch_method(freeze):
    class Dispatching:
        scale = functools.singledispatchmethod(lambda self, x: self.gain * x)

    model = Dispatching()
    return freeze(lambda x: model.scale(x)), setter(model, "gain")


CASES = [
    closure, global_of_a_helper, module_attribute, object_argument, new_object_at_each_call,
    method, bound_method, callable_object, partial, slots_behind_a_property, class_attribute,
    attribute_beside_the_fields, attribute_by_a_computed_name, parsed_options, default,
    refilled_dict, tuples_in_a_list, behind_tuffs_own_wrappers, attribute_getter, weak_proxy,
    thread_local, single_dispatch, single_dispatch_method,
]  # fmt: skip


@pytest.fixture
def tracings(monkeypatch):
    """Counts them from outside, where the function's own state has no part in it."""
    found, run = [], tuff._tracing.Trace.run
    monkeypatch.setattr(tuff._tracing.Trace, "run", lambda *a: found.append(1) or run(*a))
    return found


@pytest.mark.parametrize("case", CASES)
def test_a_value_that_changes_becomes_an_input(ctx, case, tracings):
    for make in float, np.float32, np.array, ctx.array:
        function, assign = case(tuff.freeze)
        tracings.clear()
        for gain in 2.0, 2.0, 5.0, 7.0, 2.0, 11.0:
            assign(make(gain))
            assert function(ctx.array(3.0)).item() == 3 * gain
        assert len(tracings) == 2
    assign(1)


def dict_view(freeze):
    gains = {}
    view = gains.values()
    return freeze(lambda x: sum(view) * x), lambda value: gains.update(gain=value)


def context_variable(freeze):
    gain = contextvars.ContextVar("gain")
    return freeze(lambda x: gain.get() * x), gain.set


def from_a_queue(freeze, kind=queue.Queue):
    gains = kind()
    return freeze(lambda x: gains.get_nowait() * x), gains.put


def from_a_simple_queue(freeze):
    return from_a_queue(freeze, queue.SimpleQueue)


@pytest.mark.parametrize("case", [dict_view, context_variable, from_a_queue, from_a_simple_queue])
def test_a_value_that_cannot_be_an_input_records_again(ctx, case):
    function, assign = case(tuff.freeze)
    for gain in 2.0, 2.0, 5.0, 7.0, 2.0:
        assign(gain)
        assert function(ctx.array(3.0)).item() == 3 * gain


def test_other_changes_have_recordings_of_their_own(ctx, tracings):
    class Layer:
        gain = 2

    layer, steps = Layer(), [tuff.negative]
    frozen = tuff.freeze(lambda x: steps[-1](x) * layer.gain + len(steps))
    x = ctx.array(3.0)
    for _ in range(2):
        assert frozen(x).item() == -5
        steps.append(lambda x: x * x)
        assert frozen(x).item() == 20
        layer.gain = 10
        assert frozen(x).item() == 92
        del layer.gain, steps[1]
    assert len(tracings) == 3


def test_what_the_function_does_not_name_is_not_watched(ctx, tracings):
    model, frozen = Model(2), tuff.freeze(lambda m, x: m(x))
    for step in range(4):
        model.history.append(frozen(model, ctx.array(3.0)).item())
        model.note = f"step {step}"
    assert model.history == [6] * 4 and len(tracings) == 1


def test_a_changing_number_keeps_its_ways_on_the_host(ctx):
    model = Model(1)

    def function(x):
        for _ in range(model.gain):
            x = x * math.sqrt(model.gain) + float(model.gain * fractions.Fraction(1, 2))
        return x

    frozen, x = tuff.freeze(function), ctx.array(1, tuff.float32)
    for model.gain in 1, 2, 3, 2:
        assert_same(frozen(x), function(x).numpy())
        assert type(model.gain) is int


@pytest.mark.parametrize(
    ("use", "is_input"),
    [
        (lambda x, a: a * x + x @ a + len(a), True),
        (lambda x, a: np.maximum(a, x) + x.context.array(a, tuff.float32) * (a > x), True),
        (lambda x, a: x * a[0] * np.std(a), False),
        (lambda x, a: x * (1 - np.sin(a) @ a.T), False),
    ],
)
def test_a_refilled_numpy_array(fresh, use, is_input, tracings):
    data, x, nodes = np.zeros(2), fresh.array([1, 3], tuff.float32), []
    frozen = tuff.freeze(lambda x: use(x, data))
    for step in range(8):
        data[:] = step, 2
        assert_same(frozen(x), use(x, data).numpy())
        nodes.append(fresh.stats().live_nodes)
    assert len(tracings) == (2 if is_input else 8) and nodes[-1] == nodes[3]
    frozen(x)
    assert len(tracings) == (2 if is_input else 8)


def test_changing_captures_that_a_host_function_is_given(ctx):
    scale = tuff.host_function(lambda x, a, b: x * a * b)
    frozen = tuff.freeze(lambda x: scale(x, gain, weights))
    for gain in 1.0, 2.0, 3.0, 3.0:
        weights = np.array([gain, 1])
        assert frozen(ctx.ones(2)).tolist() == [gain * gain, gain]


def test_changing_captures_that_only_true_values_can_stand_for(ctx):
    matrix, data = scipy.sparse.csr_array(np.eye(2)), np.zeros(1)

    @tuff.freeze
    def function(x):
        return x * memoryview(data)[0] + json.loads(json.dumps(offset)) + matrix.toarray()[0]

    for offset in 1, 2, 3, 3, 4:
        data[0], matrix.data[0] = 10 * offset, 100 * offset
        assert function(ctx.ones(2)).tolist() == [111 * offset, 11 * offset]


def test_refilled_data_that_cannot_be_an_input(ctx):
    pixels, table = np.zeros(2, np.uint8), [0.0] * 100
    frozen = tuff.freeze(lambda x: x * ctx.array(pixels, tuff.float64)[1] + ctx.array(table)[99])
    for step in range(3):
        pixels[1] = step
        assert frozen(ctx.array(10.0)).item() == 10 * step + table[99]
        table[99] += 1
        assert frozen(ctx.array(10.0)).item() == 11 * step + 1


def test_derivatives_reach_a_variable_that_is_bound_anew(fresh, tracings):
    frozen, nodes = tuff.freeze(lambda x: (x * square, tuff.grad(x * w * w, w))), []
    for value in range(1, 7):
        w = tuff.variable(fresh.array(float(value)))
        square = w * w
        y, slope = frozen(fresh.array(3.0))
        assert [tuff.grad(y, w).item(), slope.item()] == [6 * value] * 2
        nodes.append(fresh.stats().live_nodes)
    assert nodes[-1] == nodes[3]


@pytest.mark.parametrize("is_array", [False, True])
def test_changes_to_an_argument_are_made_at_each_call(ctx, is_array, tracings):
    @tuff.freeze
    def count(s, items):
        s["x"] = s["x"] + 1
        items.append(s.pop("spare", 0) + s["x"])
        return s

    state = {"x": ctx.array(0) if is_array else 0}
    for step in 1, 2, 3:
        state["spare"], items = 10, []
        assert count(state, items) is state
        assert list(state) == ["x"] and (int(state["x"]), int(items[0])) == (step, 10 + step)
    assert len(tracings) == 1


def test_changes_to_attributes_and_captures_are_made_at_each_call(fresh, tracings):
    clock, losses, nodes = 0, [], []

    class Mean:
        def __init__(self):
            self.total, self.count = fresh.array(0.0), 0

        @tuff.freeze
        def add(self, x):
            nonlocal clock
            clock += 1
            self.total, self.last = self.total + x * clock, x
            self.count += 1
            losses.append(2 * x)
            return self

    mean = Mean()
    for step in range(1, 9):
        assert mean.add(fresh.array(float(step))) is mean
        assert mean.total.item() == sum(n * n for n in range(step + 1))
        assert (mean.count, clock, mean.last.item()) == (step, step, step)
        assert [loss.item() for loss in losses] == [2 * step]
        losses.clear()
        nodes.append(fresh.stats().live_nodes)
    assert len(tracings) == 3 and nodes[-1] == nodes[3]


def test_each_call_returns_a_numpy_array_of_its_own(ctx, tracings):
    frozen = tuff.freeze(lambda x: (x, np.zeros(2)))
    for _ in range(3):
        _, total = frozen(ctx.array(1.0))
        total += 1
        assert total.tolist() == [1, 1]
    assert len(tracings) == 1


def test_a_cache_that_the_first_call_fills(ctx, tracings):
    class Grid:
        points = functools.cached_property(lambda self: ctx.arange(3) * 2)

    grid, frozen = Grid(), tuff.freeze(lambda g, x: g.points + x)
    assert [frozen(grid, ctx.array(n)).tolist() for n in range(3)][-1] == [2, 4, 6]
    assert grid.points.tolist() == [0, 2, 4] and len(tracings) == 2


def test_counters_count_tracings(ctx):
    count, listed, box, model = 0, [], [0], Model(2)
    table, tally, sparse = {"n": 0, "gain": 2}, collections.Counter(), {}
    model.traced, passed, counts = 0, [], {"n": 0}

    @tuff.freeze
    def function(x, name, passed=passed, counts=counts):
        nonlocal count
        count += 1
        listed.append(x.shape)
        box[0] = box[0] + 1
        table["n"] += 1
        tally[name] += 1
        sparse[name] = sparse.get(name, 0) + 1
        model.traced += 1
        passed.append(1)
        counts["n"] += 1
        return model(x) * table["gain"]

    assert [function(ctx.array(x), "f").item() for x in (1.0, 2.0, 3.0)] == [4, 8, 12]
    found = count, len(listed), box[0], table["n"], tally["f"], sparse["f"], model.traced
    assert (*found, len(passed), counts["n"]) == (1,) * 9
    table["gain"] = 5
    assert function(ctx.array(1.0), "f").item() == 10


def test_a_log_of_numbers_goes_on(ctx, tracings):
    steps, rates = [], []
    frozen = tuff.freeze(lambda x, step: steps.append(step) or rates.append(1 / step) or x)
    for step in 1, 2, 4:
        frozen(ctx.array(1.0), step)
    assert (steps, rates, len(tracings)) == ([1, 2, 4], [1, 0.5, 0.25], 1)


def test_a_log_of_inputs_and_of_state_goes_on(ctx, tracings):
    state = types.SimpleNamespace(x=ctx.array(1.0), time=0.0, epoch=1)
    factors, path, times, epochs = [], [], [], []

    @tuff.freeze
    def advance(factor):
        factors.append(factor)
        path.append(state.x)
        times.append(state.time)
        epochs.append(state.epoch)
        state.x, state.time = state.x * factor, state.time + 0.5

    for step in range(1, 7):
        advance(ctx.array(float(step)))
    assert [x.item() for x in factors] == [1, 2, 3, 4, 5, 6]
    assert [x.item() for x in path] == list(map(math.factorial, range(6)))
    assert (times, epochs) == ([0, 0.5, 1, 1.5, 2, 2.5], [1] * 6) and len(tracings) <= 3


@pytest.mark.parametrize("bind", [lambda model: model, lambda model: model.__call__])
def test_a_count_in_self_goes_on(ctx, bind):
    class Trainer:
        def __init__(self):
            self.steps = 0

        def __call__(self, x):
            self.steps += 1
            return x

    frozen = tuff.freeze(bind(trainer := Trainer()))
    for step in range(1, 6):
        frozen(ctx.array(1.0))
        assert trainer.steps == step


def test_a_count_that_the_function_uses_goes_on(ctx):
    count, table, seen = 0, {"n": 0}, []

    @tuff.freeze
    def function(x):
        nonlocal count
        table["n"] += 1
        seen.append(1)
        return x * (count := count + 1), x * table["n"], x * len(seen)

    for step in 1, 2, 3, 4:
        assert [y.item() for y in function(ctx.array(1.0))] == [step] * 3


def test_random_generators_and_iterators_go_on(ctx):
    def drawing():
        generator, python, batches = np.random.default_rng(1), random.Random(1), itertools.count()
        total = np.zeros(1)
        np.random.seed(1)
        return [
            lambda x: x + generator.normal(),
            lambda x: x + python.random(),
            lambda x: x + np.random.rand(),
            lambda x: x + next(batches),
            lambda x: x + np.add(total, 1, out=total)[0],
        ]

    def run(wrap):
        return [[f(ctx.array(0.0)).item() for _ in range(4)] for f in map(wrap, drawing())]

    assert run(tuff.freeze) == run(lambda f: f)


def test_changes_that_a_replay_could_not_make_are_refused(ctx):
    def double(a):
        a *= 2

    with pytest.raises(tuff.StateError, match="in place"):
        tuff.freeze(double)(np.ones(2))
    state = {"x": ctx.array(1.0)}
    frozen = tuff.freeze(lambda a, b: a.update(x=a["x"] + 1) or b["x"])
    assert frozen(dict(state), state).item() == 1
    with pytest.raises(tuff.ArgumentError, match="two ways"):
        frozen(state, state)


def test_a_failed_tracing_leaves_no_tracer_behind(ctx):
    model = Model(1.0)

    @tuff.freeze
    def function(x):
        model.gain = model.gain * 2
        return 1 // (2 - x.size)

    function(ctx.ones(1))
    with pytest.raises(ZeroDivisionError):
        function(ctx.ones(2))
    assert type(model.gain) is float and model.gain == 2


def test_a_stale_capture_that_the_function_does_not_use_is_no_error(fresh):
    state = {"gain": 2}
    frozen = tuff.freeze(lambda x: x * state["gain"])
    for step in range(4):
        state["loss"] = fresh.array([step]) + 1
        fresh.reset()
        assert frozen(fresh.array(3)).item() == 6


def test_arguments_and_replaced_objects_are_let_go(fresh):
    frozen, nodes = tuff.freeze(lambda m, u: m(texture.sample(u)[0])), []
    for step in range(6):
        model, texture = Model(fresh.array(2.0)), tuff.Texture(fresh.array([[float(step)]]))
        assert frozen(model, fresh.array(0.5)).item() == 2 * step
        alive = weakref.ref(model)
        del model
        assert alive() is None
        gc.collect()
        nodes.append(fresh.stats().live_nodes)
    assert nodes[-1] == nodes[2]


def test_threads_never_take_each_others_tracers(ctx):
    model, found = Model(ctx.array(1.0)), []
    frozen = tuff.freeze(lambda x: tuff.sum(model(x)))
    frozen(ctx.ones(1))
    model.gain = ctx.array(2.0)

    def work(n):
        found.append([frozen(ctx.ones(n + k)).item() / (n + k) for k in range(8)])

    threads = [threading.Thread(target=work, args=(n,)) for n in (1, 10, 20)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [[2] * 8] * 3


def test_more_results_than_the_first_room(ctx, monkeypatch):
    assert len(tuff.freeze(lambda x: [x] * 257**2)(ctx.array(1.0))) == 257**2
    monkeypatch.setattr(tuff._frozen, "_FIRST_ROOM", 2)
    sgd = tuff.optim.SGD(ctx.array(1.0), 0.5)
    frozen = tuff.freeze(lambda x: sgd.step(x) or [x + n for n in range(3)])
    assert [y.item() for y in frozen(ctx.array(1.0))] == [1, 2, 3]
    assert sgd.steps == 1


@pytest.mark.parametrize("pack", [lambda y: types.SimpleNamespace(y=[y]), Model])
def test_arrays_in_a_returned_object_are_refused_at_once(ctx, pack):
    with pytest.raises(tuff.DTypeError, match="a dict or a dataclass"):
        tuff.freeze(lambda x: (x, pack(2 * x)))(ctx.array(1.0))
    kept = pack(ctx.array(3.0))
    assert tuff.freeze(lambda x: (x, kept))(ctx.array(1.0))[1] is kept


def test_a_missing_numpy_function_names_a_cure_that_works_in_a_frozen_function(ctx):
    with pytest.raises(tuff.DTypeError, match="before the call"):
        tuff.freeze(lambda x, a: x * np.i0(a))(ctx.array(1.0), np.ones(3))
