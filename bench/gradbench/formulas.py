"""Each problem, written once for both libraries. `xp` is one of the namespaces of `sides`."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Function = Callable[[Any], Any]


def logsumexp(xp: Any, x: Any) -> Any:
    """Along the first axis."""
    top = xp.max(x, axis=0)
    return top + xp.log(xp.sum(xp.exp(x - top), axis=0))


def length(xp: Any, v: Any) -> Any:
    return xp.sqrt(xp.sum(v * v))


def rotate(xp: Any, turn: Any, points: Any) -> Any:
    """About the axis of `turn`, by its length: Rodrigues' formula."""
    angle = length(xp, turn)
    axis, cos = turn / angle, xp.cos(angle)
    along = xp.sum(axis * points, axis=-1, keepdims=True) * (1 - cos)
    turned = points * cos + xp.cross(axis, points) * xp.sin(angle) + axis * along
    return xp.where(angle > 0, turned, points + xp.cross(turn, points))


def reprojection_error(xp: Any, unknowns: Any, feature: Any) -> Any:
    """The unknowns are a camera's 11 numbers, a point and a weight."""
    turn, centre, focal, principal = unknowns[:3], unknowns[3:6], unknowns[6], unknowns[7:9]
    seen = rotate(xp, turn, unknowns[11:14] - centre)
    flat = seen[:2] / seen[2]
    square = xp.sum(flat * flat)
    distortion = 1 + unknowns[9] * square + unknowns[10] * square * square
    return unknowns[14] * (flat * distortion * focal + principal - feature)


def observed(xp: Any, cameras: Any, points: Any, weights: Any, pairs: Any) -> Any:
    return xp.concatenate([cameras[pairs[:, 0]], points[pairs[:, 1]], weights[:, None]], axis=1)


def ba(xp: Any, cameras: Any, points: Any, weights: Any, pairs: Any, features: Any) -> Any:
    errors = xp.vmap(lambda unknowns, feature: reprojection_error(xp, unknowns, feature))
    return errors(observed(xp, cameras, points, weights, pairs), features), 1 - weights * weights


def ba_jacobian(xp: Any, cameras: Any, points: Any, weights: Any, pairs: Any, features: Any) -> Any:
    """The entries of the sparse Jacobian that are not always zero."""
    blocks = xp.vmap(xp.jacrev(lambda unknowns, feature: reprojection_error(xp, unknowns, feature)))
    penalties = xp.vmap(xp.grad(lambda weight: 1 - weight * weight))
    return blocks(observed(xp, cameras, points, weights, pairs), features), penalties(weights)


def det(xp: Any, a: Any) -> Any:
    """By expansion along the first row, with all the minors of one size in one array."""
    size = a.shape[-1]
    if size == 1:
        return a[..., 0, 0]
    others = np.array([np.delete(np.arange(size), column) for column in range(size)], np.int32)
    minors = xp.swapaxes(a[..., 1:, others], -3, -2)
    return xp.sum(a[..., 0, :] * (-1.0) ** np.arange(size) * det(xp, minors), axis=-1)


def gmm(xp: Any, mixture: Any, x: Any) -> Any:
    """The log-posterior of a Gaussian mixture, under a Wishart prior with gamma = 1 and m = 0."""
    alpha, means, log_diagonals, lower = mixture
    (n, d), k = x.shape, len(alpha)
    # Each transposed factor of a precision matrix has `lower` above its diagonal, row by row.
    places = np.zeros((d, d), np.int32)
    places[np.triu_indices(d, 1)] = np.arange(d * (d - 1) // 2)
    diagonals = xp.exp(log_diagonals)
    factors = lower[:, places] * np.triu(np.ones((d, d)), 1) + diagonals[:, None] * np.eye(d)
    whitened = (x - means[:, None]) @ factors
    weights = alpha + xp.sum(log_diagonals, axis=1)
    densities = weights[:, None] - 0.5 * xp.sum(whitened * whitened, axis=2)
    likelihood = xp.sum(logsumexp(xp, densities)) - n * logsumexp(xp, alpha)
    prior = -0.5 * (xp.sum(diagonals * diagonals) + xp.sum(lower * lower))
    log_gamma = sum(math.lgamma((d + 1 - j) / 2) + j / 2 * math.log(math.pi) for j in range(d))
    normaliser = k * ((d + 1) * d / 2 * math.log(2) + log_gamma) + n * d / 2 * math.log(2 * math.pi)
    return likelihood + prior - normaliser


# A wrist, five fingers of four bones each, and a forearm.
PARENTS = [-1, *(bone - 1 if bone % 4 != 1 else 0 for bone in range(1, 21)), 0]


def turns(xp: Any, angles: Any, first: int, second: int) -> Any:
    """For each angle, the 4 by 4 matrix that turns the first axis towards the second."""
    a, b = np.eye(4)[[first, second]]
    plane, swing = np.outer(a, a) + np.outer(b, b), np.outer(b, a) - np.outer(a, b)
    angles = angles[:, None, None]
    return xp.cos(angles) * plane + xp.sin(angles) * swing + (np.eye(4) - plane)


def ht(xp: Any, pose: Any, shares: Any, model: Any, triangles: Any, points: Any) -> Any:
    """The offsets of measured points from their places on a skinned hand's triangles."""
    relatives, inverse_absolutes, vertices, weights = model
    # A finger's first bone is fixed, its second bends and spreads, and the others bend.
    fingers, still = pose[6:].reshape(5, 4), xp.zeros((5, 1))
    bends = xp.concatenate([still, fingers[:, :1], fingers[:, 2:]], axis=1)
    spreads = xp.concatenate([still, fingers[:, 1:2], still, still], axis=1)
    bends, spreads = (xp.concatenate([still[0], it.ravel(), still[0]]) for it in (bends, spreads))
    posed = relatives @ (turns(xp, spreads, 0, 1) @ turns(xp, bends, 1, 2))
    absolutes: list[Any] = []
    for bone, parent in enumerate(PARENTS):
        absolutes.append(posed[bone] if parent < 0 else absolutes[parent] @ posed[bone])
    transforms = (xp.stack(absolutes) @ inverse_absolutes)[:, :3]
    blended = (weights @ transforms.reshape(len(PARENTS), 12)).reshape(-1, 3, 4)
    skin = rotate(xp, pose[:3], xp.sum(blended * vertices[:, None], axis=2)) + pose[3:6]
    corners, u, v = skin[triangles], shares[:, :1], shares[:, 1:]
    return points - (u * corners[:, 0] + v * corners[:, 1] + (1 - u - v) * corners[:, 2])


def ht_jacobian(xp: Any, pose: Any, shares: Any, *data: Any) -> Any:
    """A point depends only on its own two shares, so two columns hold the derivatives for all."""
    moved = xp.jacfwd(lambda z: ht(xp, z[:26], shares + z[26:], *data))
    return moved(xp.concatenate([pose, xp.zeros(2)]))


def kmeans(xp: Any, centroids: Any, points: Any) -> Any:
    offsets = points[:, None] - centroids
    return xp.sum(xp.min(xp.sum(offsets * offsets, axis=2), axis=1))


def kmeans_direction(xp: Any, centroids: Any, points: Any) -> Any:
    """Newton's. The Hessian is diagonal, so its product with ones is all of it."""
    gradient = xp.grad(lambda c: kmeans(xp, c, points))
    slope, curvature = xp.jvp(gradient, centroids, xp.ones_like(centroids))
    return slope / curvature


def llsq(xp: Any, x: Any, t: Any) -> Any:
    """The error of a polynomial as a fit to the sign function."""
    polynomial = x[-1]
    for power in reversed(range(len(x) - 1)):
        polynomial = polynomial * t + x[power]
    return 0.5 * xp.sum((xp.sign(t) - polynomial) ** 2)


def lstm(xp: Any, parameters: Any, start: Any, sequence: Any) -> Any:
    """The loss of predicting each next character. All the weight matrices are diagonal."""
    layers, (scale_in, scale_out, bias_out) = parameters

    def step(state: Any, characters: Any) -> Any:
        x, following = characters[0] * scale_in, []
        for (weight, bias), (hidden, cell) in zip(layers, state, strict=True):
            forget = xp.sigmoid(x * weight[0] + bias[0])
            admit = xp.sigmoid(hidden * weight[1] + bias[1])
            emit = xp.sigmoid(x * weight[2] + bias[2])
            cell = cell * forget + admit * xp.tanh(hidden * weight[3] + bias[3])
            x = emit * xp.tanh(cell)
            following.append((x, cell))
        scores = x * scale_out + bias_out
        return following, xp.sum(characters[1] * (scores - xp.log(xp.sum(xp.exp(scores)) + 2)))

    state = [(layer[0], layer[1]) for layer in start]
    _, terms = xp.scan(step, state, (sequence[:-1], sequence[1:]))
    return -xp.mean(terms) / sequence.shape[1]


ODE_STEPS = 4096


def ode(xp: Any, x: Any) -> Any:
    """y(2) by Runge and Kutta's method, where y'[0] = x[0] and y'[i] = x[i] y[i - 1]."""
    h = 2 / ODE_STEPS

    def slope(y: Any) -> Any:
        return xp.concatenate([x[:1], x[1:] * y[:-1]])

    def step(y: Any, _: None) -> Any:
        k1 = slope(y)
        k2 = slope(y + h / 2 * k1)
        k3 = slope(y + h / 2 * k2)
        k4 = slope(y + h * k3)
        return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4), None

    return xp.scan(step, xp.zeros_like(x), length=ODE_STEPS)[0]


def ode_gradient(xp: Any, x: Any) -> Any:
    return xp.grad(lambda x: ode(xp, x)[-1])(x)


def argmin(xp: Any, f: Function, gradient: Function, start: Any) -> Any:
    """Gradient descent. The rate doubles after ten successes in a row, and halves at a failure."""
    small = 1e-5

    def is_moving(x: Any, value: Any, slope: Any, rate: Any, successes: Any) -> Any:
        return (length(xp, slope) > small) & (rate * length(xp, slope) > small)

    def step(x: Any, value: Any, slope: Any, rate: Any, successes: Any) -> Any:
        size = length(xp, slope)
        taken, lower = xp.iterate(
            lambda rate, trial: (trial >= value) & (rate * size > small),
            lambda rate, _: (rate / 2, f(x - rate / 2 * slope)),
            (rate, f(x - rate * slope)),
        )
        moves = taken * size > small
        x = xp.where(moves, x - taken * slope, x)
        successes = xp.where(taken == rate, successes, 0) + 1
        doubles = moves & (successes == 10)
        rate, successes = xp.where(doubles, 2 * taken, taken), xp.where(doubles, 0, successes)
        return x, lower, gradient(x), rate, successes

    first = (start, f(start), gradient(start), xp.asarray(small), xp.asarray(0))
    return xp.iterate(is_moving, step, first)[0]


def particle(xp: Any, start: Any) -> Any:
    """Moves a charge until it deflects a particle into the origin: forward over reverse mode."""
    tick = 0.1

    def miss(w: Any) -> Any:
        charges = np.array([[10.0, 10], [10, 0]]) - w * np.array([[0.0, 1], [0, 0]])
        force = xp.grad(lambda x: -xp.sum(1 / xp.sqrt(xp.sum((x - charges) ** 2, axis=1))))
        x, v = xp.iterate(
            lambda x, v: (x + tick * v)[1] > 0,
            lambda x, v: (x + tick * v, v + tick * force(x)),
            (xp.asarray([0.0, 8]), xp.asarray([0.75, 0])),
        )
        return (x[0] - x[1] / v[1] * v[0]) ** 2

    return argmin(xp, miss, xp.jacfwd(miss), start)


def saddle(xp: Any, start: Any) -> Any:
    """min over x of max over y of |x|² - |y|², by nested descents: forward over reverse mode."""

    def height(x: Any, y: Any) -> Any:
        return xp.sum(x * x) - xp.sum(y * y)

    def best_reply(x: Any) -> Any:
        def depth(y: Any) -> Any:
            return -height(x, y)

        return argmin(xp, depth, xp.grad(depth), start)

    def worst_case(x: Any) -> Any:
        return height(x, best_reply(x))

    x = argmin(xp, worst_case, xp.jacfwd(worst_case), start)
    return x, best_reply(x)
