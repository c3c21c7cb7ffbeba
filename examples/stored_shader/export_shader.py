"""Writes the shader of one pixel to a file, which use_shader.c loads.

Usage: python export_shader.py FILE
"""

import sys
from pathlib import Path

import numpy as np

import tuff

checks = np.indices((8, 8)).sum(0)[..., None] % 2
paint = tuff.Texture(tuff.array(np.where(checks, [0.9, 0.4, 0.1], [0.2, 0.5, 0.9]), tuff.float32))


def shade(place: tuff.Array, light: tuff.Array) -> tuff.Array:
    """The colour of a painted ball at `place`, in the unit square, under a distant `light`."""
    across = 2 * place - 1
    height = 1 - tuff.sum(across * across)
    normal = tuff.concatenate([across, tuff.sqrt(tuff.maximum(height, 1e-6))[None]])
    albedo = paint.sample(place[0], place[1]).to_array()
    return tuff.where(height > 0, albedo * tuff.maximum(normal @ light, 0), 0)


if __name__ == "__main__":
    examples = np.zeros(2, np.float32), np.zeros(3, np.float32)
    Path(sys.argv[1]).write_bytes(tuff.export_function(shade, *examples))
