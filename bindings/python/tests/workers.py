"""A derivative that workers take, in a module that is quick for them to import."""

import numpy as np

import tuff


def inner_derivative(x, at):
    """d/dy sin(x y), which is x cos(x at), and where it was taken."""
    y = tuff.variable(x.context.array(at))
    return tuff.grad(tuff.sin(x * y), y), x.context.device.name


def check_nesting(context, submit):
    """Returns the devices that the workers used."""
    x = tuff.variable(context.array(0.7))
    at = np.array([1.0, 2.0, 3.0])
    futures = [submit(inner_derivative, x * 1.0, point) for point in at]
    slopes, devices = zip(*(future.result(timeout=120) for future in futures), strict=True)
    first = tuff.grad(sum(slopes), x)
    sine, cosine = np.sin(0.7 * at), np.cos(0.7 * at)
    expected = [np.sum(cosine - 0.7 * at * sine), np.sum(-2 * at * sine - 0.7 * at**2 * cosine)]
    np.testing.assert_allclose([first.item(), tuff.jvp(first, x, 1.0).item()], expected, rtol=1e-12)
    return set(devices)
