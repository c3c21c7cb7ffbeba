"""The gradient for the vertices, against finite differences of rendered images."""

import os

import numpy as np
from path_tracer.agreement import disagreeing, estimate
from path_tracer.shadow_scenes import Scene

PROGRAM = os.environ["SHADOWS_BENCH"]
RUNS = 12


def test_agrees_with_differences_and_needs_each_term(tmp_path):
    """A lamp, a floor, a ring and a block each move in turn."""
    scene = Scene(tmp_path, degrees=50, cuts=8, has_creases=True, side=32)
    expected = estimate(scene.run_tuff(PROGRAM, "cpu", RUNS, differences=64))
    samples = {"shading": 16, "outlines": 64, "shadows": 64}
    assert not disagreeing(estimate(scene.run_tuff(PROGRAM, "cpu", RUNS, **samples)), expected)
    for term in samples:
        partial = scene.run_tuff(PROGRAM, "cpu", RUNS, **{it: 8 * (it != term) for it in samples})
        assert disagreeing(estimate(partial), expected), term


def test_each_device_gives_the_cpus_gradient(tmp_path, device):
    scene = Scene(tmp_path, degrees=50, cuts=6, side=16)
    expected, found = (scene.run_tuff(PROGRAM, it, 1)[0]["slopes"] for it in ("cpu", device))
    np.testing.assert_allclose(found, expected, atol=0.01 * np.abs(expected).max())
