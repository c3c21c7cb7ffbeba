"""Usage: pickles.py write|read FOLDER. Stores one of each object that pickles, or checks them."""

import pickle
import sys
from pathlib import Path

import numpy as np
import tuff

path = Path(sys.argv[2]) / "objects.pickle"

if sys.argv[1] == "write":
    context = tuff.Context("cpu")
    x = tuff.variable(context.array([2.0, 3.0]))
    descent = tuff.optim.SGD({"gain": context.array(1.0)}, 0.5, momentum=0.5)
    descent.step({"gain": 1})
    texture = tuff.Texture(context.array([[1.0], [3.0]]), wrap="repeat")
    mesh = tuff.Mesh(context.array([[0, 0, 4], [1, 0, 4], [0, 1, 4]], tuff.float32), [[0, 1, 2]])
    path.write_bytes(pickle.dumps((x, tuff.Vector(x**3, 1), descent, texture, mesh)))
else:
    x, vector, descent, texture, mesh = pickle.loads(path.read_bytes())
    descent.step({"gain": 1})
    hit = mesh.intersect(np.array([[0.25, 0.25, 0]]), np.array([[0, 0, 2]]))
    found = (
        tuff.grad(tuff.sum(vector.x), x),
        descent.parameters["gain"],
        texture.sample(1.0).x,
        hit.t,
    )
    values = [array.tolist() for array in found]
    if values != [[12, 27], -0.25, 2, [2]]:
        sys.exit(f"{path} gave {values}")
