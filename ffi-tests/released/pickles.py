"""Usage: pickles.py write|read DEVICE FOLDER. Stores each object that pickles, or checks them.

A pickle's contents never change, since older releases hold it too. What is new gets a new one.
"""

import math
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tuff

# Each array that was read, with what it should hold.
Checks = list[tuple[Any, Any]]


def make_objects(context: tuff.Context) -> Any:
    x = tuff.variable(context.array([2.0, 3.0]))
    descent = tuff.optim.SGD({"gain": context.array(1.0)}, 0.5, momentum=0.5)
    descent.step({"gain": 1})
    texture = tuff.Texture(context.array([[1.0], [3.0]]), wrap="repeat")
    mesh = tuff.Mesh(context.array([[0, 0, 4], [1, 0, 4], [0, 1, 4]], tuff.float32), [[0, 1, 2]])
    return x, tuff.Vector(x**3, 1), descent, texture, mesh


def check_objects(stored: Any) -> Checks:
    x, vector, descent, texture, mesh = stored
    descent.step({"gain": 1})
    hit = mesh.intersect(np.array([[0.25, 0.25, 0]]), np.array([[0, 0, 2]]))
    return [
        (tuff.grad(tuff.sum(vector.x), x), [12, 27]),
        (descent.parameters["gain"], -0.25),
        (texture.sample(1.0).x, 2),
        (hit.t, [2]),
    ]


def make_programs(context: tuff.Context) -> Any:
    x = tuff.variable(context.array([2.0, 3.0]))
    matrix = tuff.outer(x, x) + context.array(np.eye(2))
    histories = (
        x * context.array([-100, 100], tuff.int8),
        tuff.convolve(x, x),
        tuff.linalg.solve(matrix, x),
        tuff.linalg.eigh(matrix)[0],
        tuff.scan(lambda product, factor: (product * factor, product), x, x)[0],
    )
    function = tuff.export_function(lambda p: {"size": tuff.sum(p * p)}, x)
    rmsprop = tuff.optim.RMSProp(context.array([1.0, 1.0]), 0.5, sparse=True)
    rmsprop.step(context.array([1.0, 1.0]))
    grid = tuff.HashGrid(1, levels=1, features=1, coarsest=2, finest=2)
    return x, histories, tuff.import_function(function, context), rmsprop, grid


def check_programs(stored: Any) -> Checks:
    x, histories, function, rmsprop, grid = stored
    # The matrix I + x x^T has the eigenvalues 1 and 14, and x is the vector of 14.
    values = [[-200, 300], [4, 12, 9], [2 / 14, 3 / 14], [1, 14], [12, 18]]
    slopes = [[-100, 100], [10, 10], [-6 / 196, -16 / 196], [4, 6], [21, 16]]
    gradients = [tuff.grad(tuff.sum(y), x) for y in histories]
    size = function(x)["size"]
    rmsprop.step(x.context.array([1.0, 0.0]))
    first, second = (0.5 / (math.sqrt(mean_square) + 1e-8) for mean_square in (0.01, 0.0199))
    return [
        *zip(histories, values, strict=True),
        *zip(gradients, slopes, strict=True),
        (size, 13),
        (tuff.grad(size, x), [4, 6]),
        (rmsprop.parameters, [1 - first - second, 1 - first]),
        (rmsprop.moments[1], [0.0199, 0.01]),
        (grid(x.context.array([[0.0], [1.0], [5.0]]), x.context.array([0.75])), [3]),
    ]


PICKLES = {"objects": (make_objects, check_objects), "programs": (make_programs, check_programs)}

action, device, folder = sys.argv[1:]
if action == "write":
    for name, (make, _) in PICKLES.items():
        Path(folder, f"{name}.pickle").write_bytes(pickle.dumps(make(tuff.Context(device))))
else:
    tuff.set_worker_device(device)
    for path in sorted(Path(folder).glob("*.pickle")):
        check = PICKLES[path.stem][1]
        for found, expected in check(pickle.loads(path.read_bytes())):
            np.testing.assert_allclose(found.numpy(), expected, 1e-12, err_msg=str(path))
