"""The workloads in Tuff, recorded at each step and frozen."""

from collections.abc import Callable
from typing import Any

import square_scene
import tuff
from tuff import Array

from . import formulas
from .workloads import ADAM_RATE, Forms, Host, Step


def gradient(function: Callable[..., Array], count: int) -> Callable[..., list[Array]]:
    """Of the function's sum, in its first `count` arguments."""

    def slopes(*arguments: Array) -> list[Array]:
        variables = [tuff.variable(x) for x in arguments[:count]]
        return list(tuff.grad(tuff.sum(function(*variables, *arguments[count:])), variables))

    return slopes


def loop(rate: Array, trips: Array) -> Array:
    start = tuff.ones_like(rate), tuff.zeros_like(trips)
    z: Array = tuff.while_loop(
        lambda _, i: i < trips, lambda z, i: (formulas.trip(tuff, z, rate), i + 1), start
    )[0]
    return z


class Library:
    def __init__(self, device: str) -> None:
        self.context = tuff.Context(device, fast_math=device != "cpu")

    def upload(self, data: Host) -> Array:
        return self.context.array(data)

    def step(self, function: Callable[..., list[Array]], *arguments: Array) -> Step:
        def step() -> list[Array]:
            results = function(*arguments)
            tuff.eval(results)
            self.context.sync()
            return results

        return step

    def forms(self, make: Callable[[], Callable[..., list[Array]]], *arguments: Array) -> Forms:
        """Each form gets a function of its own from `make`, and so an optimiser of its own."""
        plain, frozen = make(), tuff.freeze(make())
        return {"": self.step(plain, *arguments), "frozen": self.step(frozen, *arguments)}

    def pure(self, function: Callable[..., list[Array]], *arguments: Array) -> Forms:
        return self.forms(lambda: function, *arguments)

    def axpy(self, *inputs: Array) -> Forms:
        return self.pure(lambda x, y: [2.5 * x + y], *inputs)

    def chain(self, x: Array) -> Forms:
        return self.pure(lambda x: [formulas.chain(tuff, x)], x)

    def chain_gradient(self, x: Array) -> Forms:
        return self.pure(gradient(lambda x: formulas.chain(tuff, x), 1), x)

    def shader(self, *inputs: Array) -> Forms:
        return self.pure(lambda *xs: [formulas.shader(tuff, *xs)], *inputs)

    def shader_gradient(self, *inputs: Array) -> Forms:
        return self.pure(gradient(lambda *xs: formulas.shader(tuff, *xs), 3), *inputs)

    def sum(self, x: Array) -> Forms:
        return self.pure(lambda x: [tuff.sum(x)], x)

    def prefix_sum(self, x: Array) -> Forms:
        return self.pure(lambda x: [tuff.cumsum(x)], x)

    def scatter_add(self, *inputs: Array) -> Forms:
        return self.pure(lambda *xs: [tuff.scatter_add(*xs)], *inputs)

    def loop(self, *inputs: Array) -> Forms:
        return self.pure(lambda *xs: [loop(*xs)], *inputs)

    def loop_gradient(self, *inputs: Array) -> Forms:
        return self.pure(gradient(loop, 1), *inputs)

    def hvp(self, *inputs: Array) -> Forms:
        product = tuff.hvp(lambda x: formulas.rosenbrock(tuff, x))
        return self.pure(lambda x, direction: [product(x, direction)], *inputs)

    def descent(self, optimizer: tuff.optim.Optimizer, loss: Callable[[Any], Array]) -> Any:
        def descend() -> list[Array]:
            value = loss(optimizer.parameters)
            optimizer.descend(value)
            return [value]

        return descend

    def texture_step(self, side: int) -> Forms:
        square_scene.IMAGE_SIDE = side
        views = square_scene.make_views(self.context)
        truth = square_scene.true_material(self.context)
        reference = square_scene.render(truth, views)
        tuff.eval(reference)

        def loss(material: square_scene.Material) -> Array:
            return square_scene.image_loss(square_scene.render(material, views), reference)

        return self.forms(lambda: self.descent(square_scene.make_optimizer(truth), loss))

    def adam_step(self, target: Array) -> Forms:
        return self.forms(
            lambda: self.descent(
                tuff.optim.Adam(tuff.zeros_like(target), ADAM_RATE),
                lambda x: tuff.sum((x - target) ** 2),
            )
        )
