"""The scenes and quantities of tuff_side.cpp in Mitsuba 3. As a program, it writes the table."""

import json
import time
from dataclasses import replace
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from .agreement import estimate
from .jobs import BLOCKS, GEM, STORED, TABLE, Job, Run

mi.set_variant("llvm_ad_rgb")

Plugin = dict[str, Any]

WALL_COLOUR = {"wall colour": ["red.reflectance.value"]}
MIXED_PARAMETERS = WALL_COLOUR | {
    "roughness": ["small-box.bsdf.alpha.value", "large-box.bsdf.alpha.value"],
    "emission": ["lamp.emitter.radiance.value"],
    "wall texels": ["back.bsdf.reflectance.data"],
    "gem texels": ["gem.bsdf.reflectance.data"],
}


def rgb(*value: float) -> Plugin:
    return {"type": "rgb", "value": list(value)}


def metal(alpha: float, eta: Plugin, k: Plugin) -> Plugin:
    return {"type": "roughconductor", "distribution": "ggx", "alpha": alpha, "eta": eta, "k": k}


def paint(**options: object) -> Plugin:
    texels = [[[u, v, 0.9 - u * v] for u in (0.25, 0.75)] for v in (0.25, 0.75)]
    data = mi.TensorXf(np.array(texels, np.float32))
    return {
        "type": "diffuse",
        "reflectance": {"type": "bitmap", "data": data, "raw": True, **options},
    }


def mix(scene: Plugin) -> None:
    move = mi.ScalarTransform4f().translate
    scene["small-box"]["bsdf"] = metal(0.4, rgb(0.14, 0.37, 1.44), rgb(3.98, 2.39, 1.6))
    scene["large-box"]["bsdf"] = metal(0.2, rgb(1.66, 0.88, 0.52), rgb(9.22, 6.27, 4.84))
    # A rectangle's v rises with y here, and falls in the example.
    scene["back"]["bsdf"] = paint(to_uv=mi.ScalarTransform3f().translate([0, 1]).scale([1, -1]))
    scene["lamp"] = {
        "type": "rectangle",
        "to_world": move([0.98, -0.2, 0.5]).rotate([0, 1, 0], -90).scale(0.3),
        "bsdf": {"type": "diffuse", "reflectance": rgb(0, 0, 0)},
        "emitter": {"type": "area", "radiance": rgb(1, 2, 4)},
    }
    scene["gem"] = {
        "type": "obj",
        "filename": str(GEM),
        "to_world": move([0.4, 0.15, 0]).rotate([0, 1, 0], 20).scale(0.45),
        "bsdf": paint(),
    }


class Renderer:
    def __init__(self, job: Job, with_gradient: bool) -> None:
        scene = mi.cornell_box()
        scene["sensor"]["film"].update(width=job.side, height=job.side, rfilter={"type": "box"})
        scene["integrator"] = {"type": "prb", "max_depth": job.depth, "rr_depth": job.roulette}
        if job.scene == "mixed":
            mix(scene)
        self.job, self.scene, self.runs = job, mi.load_dict(scene), 0
        self.parameters = mi.traverse(self.scene)
        wanted = MIXED_PARAMETERS if job.scene == "mixed" else WALL_COLOUR
        self.keys = wanted if with_gradient else {}
        for keys in self.keys.values():
            for key in keys:
                dr.enable_grad(self.parameters[key])
        self.parameters.update()
        rows = np.indices((job.side, job.side, 3), np.float32)[0]
        self.weights = mi.TensorXf(rows / job.side**3)

    def run(self) -> Run:
        """One image and, from other paths, the gradient of a weighted sum of its pixels."""
        self.runs += 1
        start = time.perf_counter()
        seed = mi.UInt32(self.runs)
        image = mi.render(self.scene, self.parameters, spp=self.job.samples, seed=seed)
        if self.keys:
            dr.backward(dr.sum(image * self.weights, axis=None))
        gradients = {
            name: [dr.grad(self.parameters[key]) for key in keys]
            for name, keys in self.keys.items()
        }
        dr.eval(image, gradients)
        dr.sync_thread()
        run: Run = {"seconds": time.perf_counter() - start}

        block = self.job.side // BLOCKS
        tiled = np.array(image, np.float64).reshape(BLOCKS, block, BLOCKS, block, 3)
        run["image"] = tiled.mean(axis=(1, 3)).ravel().tolist()
        for name, parts in gradients.items():
            run[name] = np.concatenate([np.ravel(part) for part in parts]).tolist()
            for key in self.keys[name]:
                dr.clear_grad(self.parameters[key])
        return run


def write_table() -> None:
    table: dict[str, Any] = {"made with": f"Mitsuba {mi.__version__}, {mi.variant()}, prb"}
    for name, job in STORED.items():
        renderer = Renderer(replace(job, samples=128), with_gradient=True)
        table[name] = estimate([renderer.run() for _ in range(48)])
    rounded = json.loads(json.dumps(table), parse_float=lambda text: float(f"{float(text):.6g}"))
    text = json.dumps(rounded, separators=(",", ":"))
    TABLE.write_text(text.replace("},", "},\n") + "\n")


if __name__ == "__main__":
    write_table()
