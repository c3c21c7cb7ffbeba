"""The programs in examples/, and those in the manual."""

import doctest
import os
import re
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from distributed import Client
from PIL import Image
from scipy import ndimage, special

import gaussian_splats
import matern_kernel
import neural_texture
import radiance_field
import square_scene
import texture_recovery
import texture_recovery_dask
import tuff
from support import ROOT, assert_close, run_python, shared_data
from workers import check_nesting


def test_the_manual(ctx):
    text = "\n".join(re.findall(r"```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S))
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    tuff.set_default_context(ctx)
    try:
        failed, tried = doctest.DocTestRunner().run(examples)
    finally:
        tuff.set_default_context(None)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("order", [1.5, 3.3])
def test_the_matern_kernel_has_its_second_derivative(ctx, order):
    x, y = np.array([1.0, 0.3]), np.array([2.0, -0.4])
    z = np.sqrt(2 * order) * abs(x - y)
    bracket = special.kv(order - 1, z) - z * special.kv(order - 2, z)
    expected = 2 * order * 2 ** (1 - order) / special.gamma(order) * z ** (order - 1) * bracket
    if order == 1.5:
        assert_close(expected[0], 3 * (1 - 3**0.5) * np.exp(-(3**0.5)))
    assert_close(matern_kernel.slope_covariance(order, ctx.array(x), ctx.array(y)), expected)


def test_derivatives_nest_across_processes():
    printed = run_python(ROOT / "examples/nested_processes.py", TUFF_DEVICE="cpu").stdout
    found, exact = (float(line.split()[-1]) for line in printed.splitlines())
    assert found == pytest.approx(exact, abs=2e-12)


def test_a_photograph_is_recovered_and_plotted(tmp_path, capsys):
    flags = ["--device=cpu", f"--texture={shared_data('coffee.png')}", f"--out={tmp_path}"]
    options = texture_recovery.make_parser("").parse_args([*flags, "--steps=60"])
    texture_recovery.run(options, texture_recovery.descend)
    printed = capsys.readouterr()
    assert "60/60" in printed.err
    assert float(printed.out.split("psnr_db=")[1]) > 25
    assert Image.open(tmp_path / "summary.png").width > 1000


def test_a_neural_texture_fits_a_photograph(tmp_path):
    flags = ["--device=cpu", "--steps=100", f"--out={tmp_path / 'fit.png'}"]
    run_python(ROOT / "examples/neural_texture.py", shared_data("chelsea.png"), *flags)
    photograph, fit = np.hsplit(np.asarray(Image.open(tmp_path / "fit.png"), float), 2)
    assert np.mean((fit - photograph) ** 2) < 0.1 * photograph.var((0, 1)).mean()


def test_a_neural_texture_learns_on_every_device(ctx):
    picture = ctx.full((2, 2, 3), [0.9, 0.5, 0.1], tuff.float32)
    before, after = (neural_texture.fit(picture, steps) - picture[0, 0] for steps in (0, 6))
    assert tuff.mean(after**2) < tuff.mean(before**2) / 4


def test_a_wave_speed_is_recovered_from_its_echoes(tmp_path):
    flags = ["--device=cpu", "--steps=40", f"--out={tmp_path / 'speed.png'}"]
    printed = run_python(ROOT / "examples/wave_speed.py", *flags).stdout
    assert float(printed.split("error=")[1]) < 0.5
    assert Image.open(tmp_path / "speed.png").size == (640, 320)


@pytest.mark.parametrize("flags", [[], ["--shadows"]], ids=["pictures", "shadows"])
def test_a_sphere_becomes_spot(tmp_path, flags):
    flags = [*flags, "--device=cpu", "--steps=120", "--side=24", "--vertices=200"]
    example, out = ROOT / "examples/shape_recovery.py", tmp_path / "shape.png"
    printed = run_python(example, shared_data("spot.obj"), *flags, f"--out={out}").stdout
    before, after = (float(field.split("=")[1]) for field in printed.split()[-2:])
    assert after < before / 2
    assert Image.open(out).size == (720, 240)


def test_c_maps_and_differentiates_a_shader_from_python(device, tmp_path):
    folder, library = ROOT / "examples/stored_shader", Path(os.environ["TUFF_LIBRARY"]).parent
    run_python(folder / "export_shader.py", tmp_path / "shader", TUFF_DEVICE="cpu")
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}", f"-L{library}"]
    build = ["cc", *flags, folder / "use_shader.c", "-ltuff", f"-Wl,-rpath,{library}", "-ouse"]
    subprocess.run(build, cwd=tmp_path, check=True)
    printed = subprocess.check_output(["./use", "shader", device], cwd=tmp_path, text=True)

    x, y = np.meshgrid(*[(np.arange(256) + 0.5) / 128 - 1] * 2)
    height = 1 - x * x - y * y
    normal = np.stack([x, y, np.sqrt(abs(height))], -1)
    checks = (np.indices((8, 8)).sum(0) % 2).astype(float)
    share = ndimage.map_coordinates(checks, [4 * y + 3.5, 4 * x + 3.5], order=1, mode="nearest")
    albedo = (1.4 * share + 1.6 * (1 - share)) / 3
    light = np.array([0.6, 0, 0.8])
    slopes = (normal * (albedo * (height > 0) * (normal @ light > 0))[..., None]).mean((0, 1))
    found = [float(field.split("=")[1]) for field in printed.split()]
    assert_close(found, [slopes @ light, *slopes], atol=2e-6)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client


def test_derivatives_nest_across_dask_workers(ctx, cluster):
    assert check_nesting(ctx, cluster.submit) == {ctx.device.name}


def test_a_sharded_recovery_matches_one_process(ctx, cluster):
    truth = square_scene.true_material(ctx)
    alone, sharded = square_scene.make_optimizer(truth), square_scene.make_optimizer(truth)
    expected = list(islice(texture_recovery.descend(alone, truth), 4))
    found = list(islice(texture_recovery_dask.descend(cluster, sharded, truth), 4))
    assert expected[-1] < 0.8 * expected[0]
    assert_close(found, expected, rtol=1e-5)
    assert_close(sharded.parameters.albedo, alone.parameters.albedo.numpy(), atol=1e-3)


def test_a_radiance_field_learns_new_views(tmp_path, capsys):
    radiance_field.main(["--device=cpu", "--steps=40", "--side=24", f"--out={tmp_path}/views.png"])
    assert float(capsys.readouterr().out.split("psnr_db=")[1]) > 17
    assert Image.open(tmp_path / "views.png").size == (96, 48)


def test_splats_grow_to_fit_a_photograph(tmp_path, capsys):
    flags = ["--device=cpu", "--steps=40", "--shrink=10", f"--out={tmp_path}/splats.png"]
    gaussian_splats.main([str(shared_data("chelsea.png")), *flags])
    assert float(capsys.readouterr().out.split("psnr_db=")[1]) > 26


def test_the_shader_that_trains_the_radiance_field_is_small(device, tmp_path):
    if device != "vulkan":
        pytest.skip("it reads SPIR-V")
    program = f"""
import sys
sys.path.append({str(ROOT / "examples")!r})
import radiance_field as example, tuff
context = tuff.Context("vulkan")
model = tuff.variable(example.first_guess(context))
rays = context.array(example.cameras(1, 4, 0).reshape(-1, 2, 3))
loss = tuff.mean(example.render(model, rays, rays[:, 0, 0] * 0) ** 2)
tuff.eval(loss, tuff.grad(loss, model))
"""
    run_python("-c", program, TUFF_VULKAN_DUMP=tmp_path)
    assert 50_000 < max(module.stat().st_size for module in tmp_path.iterdir()) < 150_000
