"""The two programs, from their flags to their pictures."""

import os
import warnings
from pathlib import Path

import numpy as np
from PIL import Image

DATA = Path("../shared/data")
SPOT = ["--mesh", DATA / "spot.obj", "--texture", DATA / "spot_texture.png"]
SMALL = ["--pixels", 24, "--texels", 12, "--samples", 48, "--steps", 104]


def test_the_still_life_shows_its_wall_and_its_knot(run, tmp_path):
    run("render", "--scene", "still-life", "--width", 24, "--height", 12, "--samples", 8)
    picture = np.asarray(Image.open(tmp_path / "render.png"), float)
    assert picture.shape == (12, 24, 3)
    wall, knot = picture[:4, :6].mean(axis=(0, 1)), picture[2:7, 10:14].mean(axis=(0, 1))
    assert wall[2] > 1.5 * wall[0] and knot[0] > knot[2]


def test_recovers_a_texture(run, tmp_path):
    subject = SPOT if DATA.exists() else []
    if not subject:
        warnings.warn(f"skipped Spot for a ball: {DATA} is absent", stacklevel=1)
    result = run("recover", *subject, *([] if os.environ.get("LONG") else SMALL))
    assert result["start_psnr_db"] < 15 and result["psnr_db"] > 25
    assert result["seen_texels"] > 80
    before, after, target = (
        np.asarray(Image.open(tmp_path / f"{name}.png"), float)
        for name in ("before", "after", "target")
    )
    assert np.abs(after - target).mean() < np.abs(before - target).mean() / 2


def test_recovery_needs_texture_coordinates(run, tmp_path):
    (tmp_path / "bare.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert "no texture coordinates" in run("recover", "--mesh", tmp_path / "bare.obj", fails=True)
