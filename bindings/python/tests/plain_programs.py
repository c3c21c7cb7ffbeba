"""What `vmap`, `scan` and `iterate` mean, as loops of the host's over one array."""

import tuff


def vmap(f, in_axes=0):
    def stacked(x, *others):
        axes = [in_axes] * (1 + len(others)) if isinstance(in_axes, int) else in_axes
        pairs = list(zip([x, *others], axes, strict=True))
        count = next(a.shape[axis] for a, axis in pairs if axis is not None)

        def element(i):
            return [a if axis is None else a[(slice(None),) * axis + (i,)] for a, axis in pairs]

        return tuff.stack([f(*element(i)) for i in range(count)])

    return stacked


def scan(step, state, xs=None, length=None, reverse=False):
    order = range(len(xs) if length is None else length)
    ys = {}
    for t in reversed(order) if reverse else order:
        state, ys[t] = step(state, None if xs is None else xs[t])
    return state, None if ys[0] is None else tuff.stack([ys[t] for t in order])


def iterate(cond, body, state):
    while cond(*state).item():
        state = body(*state)
    return state


def derivatives(f, point, direction):
    """The value of `f`, and derivatives of both modes and of all four pairs of them."""
    x = tuff.variable(point)
    y = f(*x)
    loss = tuff.sum(tuff.sin(y))
    slopes, image = tuff.grad(loss, x), tuff.jvp(y, x, direction)
    along = sum(tuff.sum(s * d) for s, d in zip(slopes, direction, strict=True))
    found = [y, image, *slopes, *tuff.jvp(slopes, x, direction), *tuff.grad(along, x)]
    found += [tuff.jvp(image, x, direction), *tuff.grad(tuff.sum(image * image), x)]
    tuff.eval(found)
    return [array.numpy() for array in found]
