"""The workloads in JAX, each under `jax.jit`."""

import itertools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import jax
import jax.numpy as jnp

from . import formulas, scene
from .workloads import MOST_TRIPS, Forms, Host

xp = SimpleNamespace(**vars(jnp), rsqrt=jax.lax.rsqrt)


def forms(function: Callable[..., Any], *arguments: Any) -> Forms:
    compiled = jax.jit(function)
    return {"": lambda: jax.block_until_ready(compiled(*arguments))}


def gradient(function: Callable[..., Any], count: int) -> Any:
    """Of the function's sum, in its first `count` arguments."""
    return jax.grad(lambda *arguments: jnp.sum(function(*arguments)), tuple(range(count)))


def masked_trip(i: Any, z: Any, rate: Any, trips: Any) -> Any:
    return jnp.where(i < trips, formulas.trip(xp, z, rate), z)


def bounded_loop(rate: Any, trips: Any) -> Any:
    """Reverse mode cannot pass through a `while_loop`, so each lane takes the most trips."""
    return jax.lax.fori_loop(
        0, MOST_TRIPS, lambda i, z: masked_trip(i, z, rate, trips), jnp.ones_like(rate), unroll=4
    )


def fetch(texture: Any, row: Any, column: Any) -> formulas.Vector:
    row, column = (jnp.clip(at, 0, scene.SIDE - 1).astype(jnp.int32) for at in (row, column))
    texel = texture.at[row * scene.SIDE + column].get(mode="promise_in_bounds")
    return list(jnp.unstack(texel, axis=-1))


class Library:
    def __init__(self, device: str) -> None:
        try:
            self.device = jax.devices("cpu" if device == "cpu" else "gpu")[0]
        except RuntimeError as error:
            raise ImportError(error) from None

    def upload(self, data: Host) -> Any:
        return jax.device_put(data, self.device)

    def axpy(self, *inputs: Any) -> Forms:
        return forms(lambda x, y: [2.5 * x + y], *inputs)

    def chain(self, x: Any) -> Forms:
        return forms(lambda x: [formulas.chain(xp, x)], x)

    def chain_gradient(self, x: Any) -> Forms:
        return forms(gradient(lambda x: formulas.chain(xp, x), 1), x)

    def shader(self, *inputs: Any) -> Forms:
        return forms(lambda *xs: [formulas.shader(xp, *xs)], *inputs)

    def shader_gradient(self, *inputs: Any) -> Forms:
        return forms(gradient(lambda *xs: formulas.shader(xp, *xs), 3), *inputs)

    def sum(self, x: Any) -> Forms:
        return forms(lambda x: [jnp.sum(x)], x)

    def prefix_sum(self, x: Any) -> Forms:
        return forms(lambda x: [jnp.cumsum(x)], x)

    def scatter_add(self, *inputs: Any) -> Forms:
        return forms(lambda target, index, value: [target.at[index].add(value)], *inputs)

    def loop(self, *inputs: Any) -> Forms:
        return forms(lambda *xs: [bounded_loop(*xs)], *inputs)

    def loop_gradient(self, *inputs: Any) -> Forms:
        return forms(gradient(bounded_loop, 1), *inputs)

    def hvp(self, *inputs: Any) -> Forms:
        slope = jax.grad(lambda x: formulas.rosenbrock(xp, x))
        return forms(lambda x, direction: [jax.jvp(slope, [x], [direction])[1]], *inputs)

    def texture_step(self, side: int) -> Forms:
        stand = self.upload(scene.stands()[..., None, None])
        truth = [self.upload(texels) for texels in scene.true_material()]

        def render(material: list[Any], stand: Any) -> formulas.Vector:
            pixel = jnp.arange(side, dtype=jnp.float32)
            return scene.render(xp, fetch, material, side, pixel[:, None], pixel, stand)

        def descend(state: Any, corrections: Any, stand: Any, reference: Any) -> Any:
            loss, gradients = jax.value_and_grad(
                lambda material: jnp.sum(scene.errors(render(material, stand), reference, side))
            )([texels for texels, _, _ in state])
            return scene.adam(xp, state, gradients, corrections), loss

        reference = jax.jit(render)(truth, stand)
        state = [tuple(jnp.full_like(x, at) for at in (0.5, 0, 0)) for x in truth]
        compiled, steps = jax.jit(descend, donate_argnums=0), itertools.count(1)

        def step() -> list[Any]:
            corrections = scene.corrections(next(steps))
            state[:], loss = jax.block_until_ready(compiled(state, corrections, stand, reference))
            return [loss]

        return {"": step}
