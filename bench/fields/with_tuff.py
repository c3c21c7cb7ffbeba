"""The problems in Tuff."""

from collections.abc import Callable
from typing import Any

import radiance_field

import tuff
from axes.sides import Side, Step, Tuff
from tuff import Array

from . import problems
from .problems import REACH, SIDE, TILE


def finished(context: tuff.Context, function: Callable[..., list[Array]], *inputs: Any) -> Step:
    frozen, arrays = tuff.freeze(function), [context.array(x) for x in inputs]

    def step() -> list[Array]:
        tuff.eval(results := frozen(*arrays))
        context.sync()
        return results

    return step


def field(context: tuff.Context, count: int = problems.RAYS) -> Step:
    rays, jitter, colours, table, *layers = problems.field()
    adam = tuff.optim.Adam({"table": table, "layers": layers}, problems.RATE, context=context)

    def learn(rays: Array, jitter: Array, colours: Array) -> list[Array]:
        loss = tuff.mean((radiance_field.render(adam.parameters, rays, jitter) - colours) ** 2)
        adam.step(slopes := tuff.grad(loss, adam.parameters))
        return [tuff.detach(loss).reshape(1), tuff.detach(slopes["table"]).reshape(-1)]

    return finished(context, learn, rays[:count], jitter[:count], colours[:count])


def blend(rgba_of: Callable[[Array], tuple[Array, Array]], rows: Array) -> Array:
    def over(state: Any, row: Array) -> Any:
        (clearness, colour), (emitted, alpha) = state, rgba_of(row)
        weight = clearness * alpha
        return (clearness - weight, colour + weight * emitted), None

    context = rows.context
    start = context.ones((), tuff.float32), context.zeros(3, tuff.float32)
    colour: Array = tuff.scan(over, start, rows)[0][1]
    return colour


def along_rays(samples: Array) -> Any:
    return tuff.vmap(lambda ray: blend(lambda rgba: (rgba[:3], rgba[3]), ray))(samples)


def of_splats(table: Array, lists: Array) -> Any:
    def pixel(number: Array) -> Array:
        y, x = number // SIDE, number % SIDE

        def rgba(place: Array) -> tuple[Array, Array]:
            splat = table[lists[y // TILE * (SIDE // TILE) + x // TILE, place]]
            dx, dy = x.astype(tuff.float32) - splat[0], y.astype(tuff.float32) - splat[1]
            square = tuff.minimum(splat[2] * dx * dx + splat[3] * dy * dy, REACH)
            return splat[4:7], splat[7] * tuff.exp(-square)

        return blend(rgba, table.context.arange(lists.shape[1], tuff.uint32))

    return tuff.vmap(pixel)(table.context.arange(SIDE * SIDE, tuff.uint32))


def prepare(name: str, gradient: bool) -> None:
    assert isinstance(Side.library, Tuff)

    def composite(source: Array, *others: Array) -> list[Array]:
        source = tuff.variable(source) if gradient else source
        image = of_splats(source, *others) if name == "splats" else along_rays(source)
        return [(tuff.grad(tuff.sum(image**2), source) if gradient else image).reshape(-1)]

    context = Side.library.context
    inputs = getattr(problems, name)()
    Side.step = field(context) if name == "field" else finished(context, composite, *inputs)
    Side.step()
