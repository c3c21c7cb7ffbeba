"""Checks the gradient of geometry against Mitsuba's `direct_projective` on the CPU, and measures
how long each takes to bring the noise in a shadow's gradient down to 1%.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np

from compare.report import Row, markdown, write_rows

from .agreement import disagreeing, estimate
from .jobs import Run
from .shadow_scenes import Scene, velocity, weights

mi.set_variant("llvm_ad_rgb")

RUNS = 16
NOISE = 0.01
RING = 2


def run_mitsuba(scene: Scene, guiding: str, shading: int, outlines: int, shadows: int) -> list[Run]:
    """Only the ring moves, so its slope is the only one."""
    paths = scene.write()
    plugins: dict[str, dict[str, object]] = {
        f"shape{number}": {
            "type": "obj",
            "filename": str(path),
            "bsdf": {"type": "diffuse", "reflectance": {"type": "rgb", "value": colour}},
        }
        for number, (path, colour) in enumerate(zip(paths, [0, 0.8, 0.4], strict=True))
    }
    plugins["shape0"]["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": 40}}
    film = {"type": "hdrfilm", "width": scene.side, "height": scene.side}
    film |= {"rfilter": {"type": "box"}, "sample_border": True}
    pose = mi.ScalarTransform4f().look_at([0, 3, 6], [0, 0, 0], [0, 1, 0])
    plugins["sensor"] = {
        "type": "perspective",
        "fov": scene.degrees,
        "to_world": pose,
        "film": film,
    }
    samples = {"sppc": shading, "sppp": outlines, "sppi": shadows}
    integrator = mi.load_dict({"type": "direct_projective", "guiding": guiding, **samples})
    loaded = mi.load_dict({"type": "scene", **plugins})
    parameters, key = mi.traverse(loaded), f"shape{RING}.vertex_positions"
    points = np.array(parameters[key])
    dr.enable_grad(parameters[key])
    parameters.update()
    image_gradient = mi.TensorXf(np.float32(weights(scene.side)))

    def run(seed: int) -> Run:
        start = time.perf_counter()
        integrator.render_backward(loaded, parameters, image_gradient, seed=mi.UInt32(seed))
        gradient = np.array(dr.grad(parameters[key]))
        dr.clear_grad(parameters[key])
        slope = float(gradient @ velocity(points.reshape(-1, 3)).ravel())
        return {"seconds": time.perf_counter() - start, "slopes": [slope]}

    return [run(seed) for seed in range(RUNS)]


def run_tuff(program: str, scene: Scene, **samples: int) -> list[Run]:
    runs = scene.run_tuff(program, "cpu", RUNS, **samples)
    return [run | {"slopes": [run["slopes"][RING]]} for run in runs]


def check(what: str, ours: list[Run], theirs: list[Run]) -> None:
    both = estimate(ours), estimate(theirs)
    slopes = [f"{it['slopes']['mean'][0]:.5f} ± {it['slopes']['error'][0]:.5f}" for it in both]
    print(f"{what}: {slopes[0]}, and Mitsuba's {slopes[1]}")
    if disagreeing(*both):
        sys.exit("those differ by more than their noise")


def seconds_to_converge(runs: list[Run]) -> float:
    """The variance falls in proportion to the time. The median leaves out compiling."""
    slopes = [run["slopes"][0] for run in runs]
    noise = statistics.stdev(slopes) / statistics.mean(slopes)
    return float(statistics.median(run["seconds"] for run in runs) * (noise / NOISE) ** 2)


def race(program: str, scene: Scene, guidings: list[str]) -> Row:
    what = f"Shadow's gradient to {NOISE:.0%}, {4 * scene.cuts**2:,} triangles"
    samples = {"shading": 0, "outlines": 0, "shadows": 32}
    ours = run_tuff(program, scene, **samples)
    seconds = {"Tuff": seconds_to_converge(ours)}
    for guiding in guidings:
        theirs = run_mitsuba(scene, guiding, **samples)
        check(f"{what}, guiding {guiding}", ours, theirs)
        seconds[f"Mitsuba, guiding {guiding}"] = seconds_to_converge(theirs)
    return Row("Visibility", what, seconds)


def main() -> None:
    parser = argparse.ArgumentParser("python -m path_tracer.shadows", description=__doc__)
    parser.add_argument("program", help="that of shadows_side.cpp")
    parser.add_argument("rows", type=Path, help="the file for the rows")
    parser.add_argument(
        "--guiding",
        nargs="+",
        choices=["none", "grid", "octree"],
        default=["none"],
        help="Mitsuba's; building a guide takes it seconds for each gradient",
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scene, samples = Scene(Path(folder), 50), {"shading": 8, "outlines": 8, "shadows": 16}
        ours = run_tuff(options.program, scene, **samples)
        check("The ring in view", ours, run_mitsuba(scene, "none", **samples))
        scenes = [Scene(Path(folder), 16, cuts) for cuts in (16, 64)]
        rows = [race(options.program, scene, options.guiding) for scene in scenes]
    write_rows(options.rows, rows)
    print(f"\n{markdown('Visibility', rows)}")


if __name__ == "__main__":
    main()
