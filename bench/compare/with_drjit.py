"""The workloads in Dr.Jit, traced at each step and frozen. It has no second derivatives."""

import importlib
import itertools
from collections.abc import Callable
from typing import Any

import drjit as dr

from . import formulas, scene
from .workloads import ADAM_RATE, MOST_TRIPS, Forms, Host, Step


def gradient(function: Callable[..., Any], count: int) -> Callable[..., list[Any]]:
    """Of the function's sum, in its first `count` arguments."""

    def slopes(*arguments: Any) -> list[Any]:
        variables = [type(x)(x) for x in arguments[:count]]
        dr.enable_grad(variables)
        # Seeding each lane, and not the sum, lets the function and its adjoint share one kernel.
        dr.backward(function(*variables, *arguments[count:]))
        return [dr.grad(x) for x in variables]

    return slopes


def finished(results: list[Any]) -> list[Any]:
    dr.eval(results)
    dr.sync_thread()
    return results


def forms(function: Callable[..., list[Any]], *arguments: Any) -> Forms:
    frozen = dr.freeze(function)
    return {
        "": lambda: finished(function(*arguments)),
        "frozen": lambda: finished(frozen(*arguments)),
    }


class Library:
    def __init__(self, device: str) -> None:
        backend = "llvm" if device == "cpu" else "cuda"
        if not dr.has_backend(getattr(dr.JitBackend, backend.upper())):
            raise ImportError(f"it has no {backend} back end here")
        self.types = importlib.import_module(f"drjit.{backend}.ad")

    def upload(self, data: Host) -> Any:
        return (self.types.Float if data.dtype.kind == "f" else self.types.UInt)(data.ravel())

    def copy(self, x: Any) -> Forms:
        # Dr.Jit would optimise a true copy away.
        return forms(lambda x: [-x], x)

    def axpy(self, *inputs: Any) -> Forms:
        return forms(lambda x, y: [dr.fma(2.5, x, y)], *inputs)

    def chain(self, x: Any) -> Forms:
        return forms(lambda x: [formulas.chain(dr, x)], x)

    def chain_gradient(self, x: Any) -> Forms:
        return forms(gradient(lambda x: formulas.chain(dr, x), 1), x)

    def shader(self, *inputs: Any) -> Forms:
        return forms(lambda *xs: [formulas.shader(dr, *xs)], *inputs)

    def shader_gradient(self, *inputs: Any) -> Forms:
        return forms(gradient(lambda *xs: formulas.shader(dr, *xs), 3), *inputs)

    def sum(self, x: Any) -> Forms:
        return forms(lambda x: [dr.sum(x)], x)

    def prefix_sum(self, x: Any) -> Forms:
        return forms(lambda x: [dr.cumsum(x)], x)

    def scatter_add(self, *inputs: Any) -> Forms:
        def scattered(zeros: Any, index: Any, value: Any) -> list[Any]:
            target = dr.zeros(self.types.Float, dr.width(zeros))
            dr.scatter_add(target, value, index)
            return [target]

        return forms(scattered, *inputs)

    def run_loop(self, rate: Any, trips: Any, **options: Any) -> Any:
        width = dr.width(rate)
        return dr.while_loop(
            (dr.ones(self.types.Float, width), dr.zeros(self.types.UInt, width), rate),
            lambda z, i, rate: i < trips,
            lambda z, i, rate: (formulas.trip(dr, z, rate), i + 1, rate),
            **options,
        )[0]

    def loop(self, *inputs: Any) -> Forms:
        return forms(lambda *xs: [self.run_loop(*xs)], *inputs)

    def loop_gradient(self, *inputs: Any) -> Forms:
        return forms(
            gradient(lambda *xs: self.run_loop(*xs, max_iterations=MOST_TRIPS), 1), *inputs
        )

    def fetch(self, texture: Any, row: Any, column: Any) -> formulas.Vector:
        row, column = (self.types.UInt(dr.clip(at, 0, scene.SIDE - 1)) for at in (row, column))
        kind = self.types.Array3f if dr.width(texture) > scene.SIDE**2 else self.types.Array1f
        return list(dr.gather(kind, texture, row * scene.SIDE + column))

    def texture_step(self, side: int) -> Forms:
        Float = self.types.Float
        stands = [self.upload(values) for values in scene.stands()]
        truth = [self.upload(texels) for texels in scene.true_material()]

        def render(material: list[Any], stands: list[Any]) -> formulas.Vector:
            pixel = dr.arange(self.types.UInt, scene.VIEWS * side**2)
            stand = [dr.gather(Float, values, pixel // side**2) for values in stands]
            row, column = Float(pixel // side % side), Float(pixel % side)
            return scene.render(dr, self.fetch, material, side, row, column, stand)

        def descend(state: Any, corrections: Any, stands: Any, reference: Any) -> Any:
            material = [Float(texels) for texels, _, _ in state]
            dr.enable_grad(material)
            errors = scene.errors(render(material, stands), reference, side)
            dr.backward(errors)
            errors = dr.detach(errors)
            dr.schedule(errors)
            state = scene.adam(dr, state, [dr.grad(texels) for texels in material], corrections)
            dr.eval(state)
            return state, dr.sum(errors)

        reference = finished(list(render(truth, stands)))

        def descent(descend: Callable[..., Any]) -> Step:
            state = [[dr.opaque(Float, at, dr.width(x)) for at in (0.5, 0, 0)] for x in truth]
            steps = itertools.count(1)

            def step() -> list[Any]:
                corrections = [dr.opaque(Float, c) for c in scene.corrections(next(steps))]
                state[:], loss = descend(state, corrections, stands, reference)
                return finished([loss])

            return step

        return {"": descent(descend), "frozen": descent(dr.freeze(descend))}

    def adam_step(self, target: Any) -> Forms:
        def descend(optimizer: Any, target: Any) -> list[Any]:
            loss = dr.sum(dr.square(optimizer["x"] - target))
            dr.backward(loss)
            optimizer.step()
            return [dr.detach(loss)]

        def descent(descend: Callable[..., Any]) -> Step:
            start = {"x": dr.zeros(self.types.Float, dr.width(target))}
            optimizer = importlib.import_module("drjit.opt").Adam(ADAM_RATE, start)
            return lambda: finished(descend(optimizer, target))

        return {"": descent(descend), "frozen": descent(dr.freeze(descend))}

    def record(self, x: Any, y: Any, count: int) -> Forms:
        def step() -> list[Any]:
            for _ in itertools.repeat(None, count):
                x + y
            return []

        return {"": step}
