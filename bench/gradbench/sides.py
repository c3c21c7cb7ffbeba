"""How each library runs a problem, in the process that `axes.sides` has set up for it."""

import importlib
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from axes.sides import Side, Step, Tuff

from .problems import Formula


def on_device(put: Callable[[Any], Any], inputs: list[Any]) -> list[Any]:
    return [on_device(put, x) if isinstance(x, list) else put(x) for x in inputs]


def as_list(results: Any) -> list[Any]:
    return list(results) if isinstance(results, list | tuple) else [results]


def in_tuff(formula: Formula, inputs: list[Any], context: Any) -> Step:
    import tuff

    def jvp(f: Formula, x: tuff.Array, tangent: tuff.Array) -> tuple[tuff.Array, tuff.Array]:
        y = f(x := tuff.variable(x))
        return y, tuff.jvp(y, x, tangent)

    def jacfwd(f: Formula) -> Formula:
        """`tuff.jacobian` would take the gradient of one number in reverse mode."""

        def jacobian(x: tuff.Array) -> Any:
            columns = tuff.vmap(lambda tangent: jvp(f, x, tangent)[1], out_axes=-1)
            return columns(np.eye(len(x)))

        return jacobian

    tuff.set_default_context(context)
    forms = {"grad": tuff.gradient, "jvp": jvp, "jacfwd": jacfwd, "jacrev": tuff.jacobian}
    frozen = tuff.freeze(partial(formula, SimpleNamespace(**vars(tuff) | forms)))
    arguments = on_device(context.array, inputs)

    def step() -> list[Any]:
        results = as_list(frozen(*arguments))
        tuff.eval(results)
        context.sync()
        return results

    return step


def in_jax(formula: Formula, inputs: list[Any]) -> Step:
    import jax
    import jax.numpy as jnp

    def iterate(cond: Formula, body: Formula, state: Any) -> Any:
        return jax.lax.while_loop(lambda it: cond(*it), lambda it: body(*it), state)

    def conv(x: Any, weights: Any, stride: int, padding: str, groups: int) -> Any:
        axes = "DHW"[5 - x.ndim :]
        layout = f"N{axes}C", f"{axes}IO", f"N{axes}C"
        return jax.lax.conv_general_dilated(
            x, weights, [stride] * len(axes), padding, None, None, layout, groups
        )

    jax.config.update("jax_enable_x64", True)
    names = ["grad", "value_and_grad", "jacfwd", "jacrev", "jacobian", "hessian", "vmap"]
    forms = {name: getattr(jax, name) for name in names}
    forms |= {"scan": jax.lax.scan, "iterate": iterate, "sigmoid": jax.nn.sigmoid, "conv": conv}
    forms["jvp"] = lambda f, x, tangent: jax.jvp(f, [x], [tangent])
    compiled = jax.jit(partial(formula, SimpleNamespace(**vars(jnp) | forms)))
    arguments = on_device(jax.device_put, inputs)
    return lambda: as_list(jax.block_until_ready(compiled(*arguments)))


def prepare(module: str, name: str, form: str) -> None:
    (problem,) = (it for it in importlib.import_module(module).PROBLEMS if it.name == name)
    library = Side.library
    formula, inputs = problem.forms[form], problem.inputs(np.random.default_rng(0))
    if isinstance(library, Tuff):
        Side.step = in_tuff(formula, inputs, library.context)
    else:
        Side.step = in_jax(formula, inputs)
    Side.step()
