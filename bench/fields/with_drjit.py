"""The problems in Dr.Jit, each in several forms."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import drjit as dr
from drjit import nn
from drjit.llvm.ad import Array3f, ArrayXf, Float, TensorXf, UInt
from drjit.opt import Adam

from axes import sides
from compare.with_drjit import finished

from . import problems
from .problems import RADIUS, RAYS, REACH, SAMPLES, SIDE, SPLATS_IN_TILE, TILE

# A function of no arguments that makes a step, for each form.
Forms = dict[str, Callable[[], sides.Step]]
# No two lanes read one element, so a gather's adjoint needs no atomics.
ONCE = dr.ReduceMode.Permute


def frozen_or_not(functions: dict[str, Any], arguments: Callable[[str], list[Any]]) -> Forms:
    def make(name: str, freeze: Any) -> sides.Step:
        function, own = freeze(functions[name]), arguments(name)
        return lambda: finished(function(*own))

    freezes = {"": lambda function: function, ", frozen": dr.freeze}
    return {a + b: partial(make, a, freezes[b]) for a in functions for b in freezes}


def hash_grid() -> Any:
    """Dr.Jit's own, with the resolutions of the paper, so that the results can be compared."""
    options = {"n_levels": problems.LEVELS, "hashmap_size": problems.TABLE_SIZE}
    grid = nn.HashGridEncoding(Float, 3, align_corners=True, **options)
    grid._level_scale = problems.RESOLUTIONS.__getitem__
    grid._level_offsets = [0, *itertools.accumulate(problems.LEVEL_ROWS)]
    grid.data = None
    return grid


def over(state: Any, emitted: Any, alpha: Any) -> Any:
    clearness, colour = state
    weight = clearness * alpha
    return clearness - weight, dr.fma(emitted, weight, colour)


def field() -> Forms:
    """All samples go through the network at once, and are then composited ray by ray."""
    rays, jitter, colours, table, *layers = problems.field()
    grid = hash_grid()

    def arguments(form: str) -> list[Any]:
        parts = [part for own in layers for part in (nn.Linear(*own.shape, False), nn.ReLU())]
        network = nn.Sequential(*parts[:-1]).alloc(TensorXf)
        for layer, weights in zip(network.layers[::2], layers, strict=True):
            layer.weights = TensorXf(weights.T.copy())
        network = nn.pack(network, layout="training") if form == "CoopVec" else network
        adam = Adam(problems.RATE, {"table": Float(table.ravel()), **network})
        vectors = [Array3f(x.T.copy()) for x in (rays[:, 0], rays[:, 1], colours)]
        return [adam, network, Float(jitter), *vectors]

    def learn(apply: Any, adam: Any, network: Any, jitter: Any, *vectors: Any) -> list[Any]:
        origin, direction, truth = vectors
        grid.data = adam["table"]
        network.update({key: adam[key] for key in network})
        middle = -dr.dot(origin, direction)
        half = dr.safe_sqrt(RADIUS**2 + middle**2 - dr.squared_norm(origin))
        step = 2 * half / SAMPLES
        first, stride = origin + (middle - half + jitter * step) * direction, step * direction
        number = Float(dr.arange(UInt, RAYS * SAMPLES) // RAYS)
        p = dr.fma(dr.tile(stride, SAMPLES), number, dr.tile(first, SAMPLES))
        h = apply(network, grid(p / (2 * RADIUS) + 0.5))
        grid.data = None
        # The network's reverse is a pass of its own: a CoopVec cannot wait for pending scatters.
        dr.eval(outputs := dr.detach(h))
        dr.enable_grad(outputs)
        state = Float(1), Array3f(0)
        for sample in range(SAMPLES):
            at = dr.arange(UInt, RAYS) + sample * RAYS
            density, *logits = (dr.gather(Float, x, at, mode=ONCE) for x in outputs)
            alpha = 1 - dr.exp(-dr.exp(dr.minimum(density, 10)) * step)
            state = over(state, dr.rcp(1 + dr.exp(-Array3f(logits))), alpha)
        errors = dr.squared_norm(state[1] + state[0] - truth) / (3 * RAYS)
        dr.backward(errors)
        dr.eval(seeds := dr.grad(outputs))
        dr.set_grad(h, seeds)
        dr.enqueue(dr.ADMode.Backward, h)
        dr.traverse(dr.ADMode.Backward)
        slope = dr.grad(adam["table"])
        adam.step()
        return [dr.sum(dr.detach(errors)), slope]

    def cooperatively(network: Any, features: Any) -> list[Any]:
        return list(network(nn.CoopVec(features)))

    def by_matrices(network: Any, features: Any) -> list[Any]:
        return list(ArrayXf(network(TensorXf(features))))

    functions = {
        "CoopVec": lambda *own: learn(cooperatively, *own),
        "tensors": lambda *own: learn(by_matrices, *own),
    }
    return frozen_or_not(functions, arguments)


def compositing(name: str, gradient: bool) -> Forms:
    host = getattr(problems, name)()
    lanes, count = (SIDE**2, SPLATS_IN_TILE) if name == "splats" else host[0].shape[:2]

    def row_at(trip: Any, lists: Any = None) -> Any:
        lane = dr.arange(UInt, lanes)
        tile = lane // (SIDE * TILE) * (SIDE // TILE) + lane % SIDE // TILE
        return lane * count + trip if lists is None else dr.gather(UInt, lists, tile * count + trip)

    def fetch(source: Any, row: Any) -> Any:
        return dr.gather(ArrayXf, source, row, shape=(host[0].shape[-1], lanes))

    def rgba(values: Any) -> Any:
        *geometry, red, green, blue, alpha = values
        if geometry:
            lane = dr.arange(UInt, lanes)
            dx, dy = Float(lane % SIDE) - geometry[0], Float(lane // SIDE) - geometry[1]
            square = dr.minimum(geometry[2] * dx * dx + geometry[3] * dy * dy, REACH)
            alpha = alpha * dr.exp(-square)
        return Array3f(red, green, blue), alpha

    def loop(body: Any, state: Any) -> Any:
        start = dr.zeros(UInt, lanes), state
        return dr.while_loop(start, lambda i, _: i < count, lambda i, s: (i + 1, body(i, s)))[1]

    def unrolled(source: Any, *others: Any) -> list[Any]:
        source, state = Float(source), (Float(1), Array3f(0))
        dr.set_grad_enabled(source, gradient)
        for trip in range(count):
            state = over(state, *rgba(fetch(source, row_at(trip, *others))))
        if gradient:
            dr.backward(dr.squared_norm(state[1]))
        return [dr.grad(source) if gradient else dr.ravel(state[1])]

    def replayed(source: Any, *others: Any) -> list[Any]:
        """The gradient is a second loop, derived by hand as in path replay backpropagation."""

        def blend(trip: Any, state: Any) -> Any:
            return over(state, *rgba(fetch(source, row_at(trip, *others))))

        _, image = loop(blend, (Float(1), Array3f(0)))
        if not gradient:
            return [dr.ravel(image)]
        slopes = (dr.zeros if others else dr.empty)(Float, host[0].size)

        def pull(trip: Any, state: Any) -> Any:
            dr.enable_grad(values := fetch(source, row := row_at(trip, *others)))
            emitted, alpha = rgba(values)
            after = over(state, *dr.detach((emitted, alpha)))
            behind = (image - after[1]) / (1 - dr.detach(alpha))
            dr.backward(dr.dot(2 * image, state[0] * alpha * emitted - alpha * behind))
            (dr.scatter_add if others else dr.scatter)(slopes, dr.grad(values), row)
            return after

        loop(pull, (Float(1), Array3f(0)))
        return [slopes]

    inputs = [(Float if x.dtype.kind == "f" else UInt)(x.ravel()) for x in host]
    # Copies in Dr.Jit's own memory, which is aligned for its packet loads as NumPy's is not.
    dr.eval(inputs := [x + dr.opaque(type(x), 0) for x in inputs])
    return frozen_or_not({"unrolled": unrolled, "loop": replayed}, lambda _: inputs)


def prepare(name: str, gradient: bool, prefix: str) -> str:
    """Leaves the fastest form as the step, and names it."""
    forms, times = field() if name == "field" else compositing(name, gradient), {}
    steps = {form: make() for form, make in forms.items() if form.startswith(prefix)}
    for form, step in steps.items():
        sides.Side.step = step
        times[form] = sides.measure(5, 0)[0]
    fastest = min(times, key=times.__getitem__)
    sides.Side.step = steps[fastest]
    return fastest
