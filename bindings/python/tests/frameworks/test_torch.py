"""`to_torch`, against PyTorch's own checks and the same functions written in PyTorch."""

import dataclasses
import gc
import math
import runpy
import sys

import numpy as np
import pytest
import torch
from layers import SCENE, WS, XS, Counted, W, X, held, mixing, render
from torch import func
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

import tuff
from support import ROOT

torch.set_num_threads(1)
x, w, xs, ws = map(torch.from_numpy, (X, W, XS, WS))


def leaf(data):
    return torch.tensor(np.asarray(data), requires_grad=True)


def total(f):
    return lambda *arguments: f(*arguments).sum()


def test_pytorchs_checks_pass_on_a_renderer(ctx):
    layer, scene = tuff.to_torch(render, context=ctx), tuple(map(leaf, SCENE))
    assert (layer(*scene) > 0.05).all()
    # The fast mode checks random directions, and not each element.
    is_fast = ctx.device.name != "cpu"
    assert torch.autograd.gradcheck(layer, scene, check_forward_ad=True, fast_mode=is_fast)
    assert torch.autograd.gradgradcheck(layer, scene, check_fwd_over_rev=True, fast_mode=is_fast)


TRANSFORMATIONS = {
    "grad": lambda f: func.grad(total(f), (0, 1))(x, w),
    "jvp": lambda f: func.jvp(f, (x, w), (w, x)),
    "jacrev": lambda f: func.jacrev(f, (0, 1))(x, w),
    "jacfwd": lambda f: func.jacfwd(f, 1)(x, w),
    "hessian": lambda f: func.hessian(total(f), (0, 1))(x, w),
    "forward twice": lambda f: func.jacfwd(func.jacfwd(f))(x, w),
    "reverse of forward": lambda f: func.jacrev(func.jacfwd(f), 1)(x, w),
    "third order": lambda f: func.jacrev(func.jacrev(func.grad(total(f))))(x, w),
    "vmap": lambda f: func.vmap(func.vmap(f, (1, None)), (None, 0))(xs.T, ws),
    "grad of vmap": lambda f: func.grad(total(func.vmap(f, (0, None))), (0, 1))(xs, w),
    "vmap of jacrev": lambda f: func.vmap(func.jacrev(f), (0, None))(xs, w),
    "vmap of hessian": lambda f: func.vmap(func.hessian(total(f)))(xs, ws),
    "each sample's": lambda f: func.vmap(func.grad(total(f), 1), (0, None))(xs, w),
    "functional": lambda f: torch.autograd.functional.hessian(total(f), (x, w)),
}


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_a_transformation_agrees_and_calls_the_function_once(ctx, name):
    calls = []
    layer = tuff.to_torch(lambda x, w: calls.append(1) or mixing(tuff)(x, w), context=ctx)
    transform = TRANSFORMATIONS[name]
    assert_close(transform(layer), transform(mixing(torch)), rtol=1e-10, atol=1e-12)
    # Each sample needs a variable of its own for what the batch shares.
    assert len(calls) == 1 + (name == "each sample's")


def test_forward_work_is_done_once_for_any_number_of_derivatives(ctx):
    f, a = Counted(), leaf(X)
    y = tuff.to_torch(f, context=ctx)(a, w).sum()
    (slope,) = torch.autograd.grad(y, a, create_graph=True)
    slope.sum().backward(retain_graph=True)
    y.backward()
    assert_close(a.grad, 2 * x.exp() * w)
    assert f.counts == [1, 1]


@dataclasses.dataclass
class Material:
    colour: object
    name: str


def test_structures_integers_and_other_arguments(ctx):
    def f(material, order, *, power, extra):
        picked = material.colour[order] ** power * extra["gain"][0]
        return {"picked": picked, "top": (tuff.argmax(picked), material.name, None), "n": 2.5}

    colour, gain = leaf(np.float32([1, 2, 3])), leaf(np.float32(2))
    layer = tuff.to_torch(f, context=ctx)
    result = layer(Material(colour, "red"), torch.tensor([2, 0]), power=2, extra={"gain": [gain]})
    assert_close(result["picked"], torch.tensor([18.0, 2]))
    assert result["top"] == (torch.tensor(0), "red", None)
    assert result["n"] == 2.5
    result["picked"].sum().backward()
    assert (colour.grad.tolist(), gain.grad.item()) == ([4, 0, 12], 10)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
@pytest.mark.parametrize("shape", [(), (0, 2), (3, 1, 2)])
def test_types_shapes_and_unused_results(ctx, dtype, shape):
    a, unused = (torch.full(shape, 3, dtype=dtype, requires_grad=True) for _ in range(2))
    square, _ = tuff.to_torch(lambda a, b: (a * a, tuff.sqrt(b - 3)), context=ctx)(a, unused)
    square.sum().backward()
    assert_close((a.grad, unused.grad), (2 * a.detach(), torch.zeros_like(a)))


def test_writing_to_a_tensor_changes_no_tuff_value(ctx):
    kept, a = [], leaf(X)
    b = a * 1
    y = tuff.to_torch(lambda b: kept.append(tuff.detach(b)) or tuff.exp(b), context=ctx)(b)
    y.mul_(2).sum().backward(retain_graph=True)
    assert_close(a.grad, 2 * x.exp())
    b.add_(1)
    assert kept[0].tolist() == X.tolist()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_compiling_and_checkpointing(ctx):
    layer = tuff.to_torch(mixing(tuff), context=ctx)
    expected = func.grad(lambda a: mixing(torch)(a.cos(), w).square().sum())(x)

    def model(a):
        return layer(a.cos(), w).square().sum()

    compiled = torch.compile(model, backend="aot_eager")
    for f in (compiled, lambda a: checkpoint(model, a, use_reentrant=False)):
        f(a := leaf(X)).backward()
        assert_close(a.grad, expected)


def test_nothing_is_kept_longer_than_pytorch_keeps_its_own():
    context, losses = tuff.Context("cpu"), []
    layer = tuff.to_torch(mixing(tuff), context=context)
    gc.disable()
    try:
        for step in range(1500):
            loss = layer(leaf(X), w).sum()
            if step % 3 == 2:
                loss.backward(retain_graph=True)
            if step % 3:
                loss.backward()
                losses.append(loss)
        assert held(context) == (0, 0)
    finally:
        gc.enable()


def test_the_context_is_that_of_what_the_function_captures(ctx):
    gain, calls = ctx.array(2.0), []
    layer = tuff.to_torch(lambda a: calls.append(a.context) or a * gain)
    assert_close(layer(x), 2 * x)
    calls.clear()
    assert_close(func.grad(total(layer))(x), torch.full_like(x, 2))
    assert calls == [ctx]


def test_no_derivative_is_dropped_silently(ctx):
    gain = tuff.variable(ctx.array(2.0))
    with pytest.raises(tuff.DerivativeError, match=r"make that an argument, or use tuff\.detach"):
        tuff.to_torch(lambda a: a * gain, context=ctx)(leaf(X))
    assert_close(tuff.to_torch(lambda a: a * tuff.detach(gain), context=ctx)(x), 2 * x)

    converting = tuff.to_torch(lambda a, b: a * math.sin(b), context=ctx)
    with pytest.raises(tuff.DerivativeError):
        converting(leaf(1.0), leaf(2.0))
    with pytest.raises(tuff.DerivativeError):
        func.jvp(lambda b: converting(x[0], b), (x[1],), (x[1],))
    converting(a := leaf(1.0), x[0]).backward()
    assert a.grad.item() == pytest.approx(math.sin(X[0]))


def test_a_captured_parameter_is_refused_while_it_needs_a_gradient(ctx):
    gain = leaf(2.0)
    layer = tuff.to_torch(lambda a: a * tuff.array(gain), context=ctx)
    with pytest.raises(RuntimeError, match="requires grad"):
        layer(x)
    with torch.no_grad():
        assert_close(layer(x), 2 * x)
    with pytest.raises(RuntimeError):
        func.grad(lambda b: tuff.to_torch(lambda a: a * tuff.array(b), context=ctx)(x).sum())(w)
    with pytest.raises(tuff.DTypeError, match="returned a tensor"):
        tuff.to_torch(lambda a: (a, 2 * gain), context=ctx)(x)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_what_would_bake_results_into_a_graph_is_refused(ctx):
    layer = tuff.to_torch(tuff.sin, context=ctx)
    for trace in (func.linearize, torch.jit.trace):
        with pytest.raises(tuff.UnsupportedError, match="constants"):
            trace(layer, x)
    with pytest.raises(tuff.UnsupportedError, match=r"use torch\.func"):
        torch.autograd.functional.jacobian(layer, x, vectorize=True)


def test_errors_reach_the_caller(ctx):
    with pytest.raises(KeyError, match="missing"):
        tuff.to_torch(lambda a: {}["missing"], context=ctx)(x)
    with pytest.raises(tuff.OutOfRangeError):
        tuff.to_torch(lambda a, i: a[i], context=ctx)(x, torch.tensor([7]))
    with pytest.raises(tuff.DTypeError, match=r"bfloat16.*float\(\)"):
        tuff.to_torch(tuff.sin, context=ctx)(x.bfloat16())
    with pytest.raises(tuff.DerivativeError):
        tuff.to_torch(tuff.host_function(np.sin), context=ctx)(leaf(1.0)).backward()


def test_frozen_functions_loops_and_inner_derivatives(ctx):
    def f(a):
        _, powers = tuff.scan(lambda p, _: (p * a, p * a), 1.0, length=3)
        return powers.sum() + tuff.gradient(lambda t: tuff.sin(t * a))(a * 0)

    layer = tuff.to_torch(tuff.freeze(f), context=ctx)
    for value in (2.0, 3.0):
        layer(a := leaf(value)).backward()
        assert a.grad.item() == 2 + 2 * value + 3 * value**2


@pytest.mark.parametrize("dtype", tuff._dtypes.CODES, ids=str)
def test_dlpack(dtype):
    context, tensor = tuff.Context("cpu"), torch.from_numpy(np.array([1, 0, 1], dtype))
    shared, own = (tuff.from_dlpack(tensor, device=context, copy=copy) for copy in (False, None))
    assert torch.from_dlpack(shared, copy=False).data_ptr() == tensor.data_ptr()
    tensor.zero_()
    torch.from_dlpack(own).zero_()
    np.testing.assert_array_equal(own.numpy(), np.array([1, 0, 1], dtype), strict=True)
    with pytest.raises(tuff.DTypeError, match="convert it"):
        tuff.from_dlpack(tensor.bfloat16())


def test_dlpack_keeps_the_sign_of_a_negated_view():
    negated = torch.tensor([2j]).conj().imag
    assert tuff.from_dlpack(negated).tolist() == [-2]
    with pytest.raises(BufferError, match="negated view"):
        tuff.from_dlpack(negated, copy=False)


def test_the_example_trains_a_network(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["example", "--device=cpu", "--steps=150"])
    runpy.run_path(ROOT / "examples/torch_renderer.py", run_name="__main__")
    errors = [float(line.split("error=")[1]) for line in capsys.readouterr().out.splitlines()]
    assert errors[-1] < errors[0] / 2


def test_a_frozen_function_follows_a_module_and_not_torch_itself(ctx):
    layer = torch.nn.Module()
    layer.gain = torch.nn.Parameter(torch.tensor(2.0))
    scale = tuff.freeze(lambda x: x * torch.abs(layer.gain).item())
    assert scale(ctx.array([1.0])).tolist() == [2]
    layer.gain = torch.nn.Parameter(torch.tensor(-5.0))
    assert scale(ctx.array([1.0])).tolist() == [5]
