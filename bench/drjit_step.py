"""The step of examples/texture_recovery in Dr.Jit. It prints the same "result" line."""

import argparse
import importlib
import math
import statistics
import sys
import time

import drjit as dr

TEXTURE_SIDE, IMAGE_SIDE, VIEWS = 150, 192, 8
RELIEF, LIGHT_INTENSITY, BASE_REFLECTANCE = 0.04, 14, 0.04
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# Of the albedo, the roughness and the height.
CHANNELS, RATES, LOWER_BOUNDS = (3, 1, 1), (0.02, 0.005, 0.005), (0, 0.2, 0)
EXIT_UNAVAILABLE = 77

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", choices=["llvm", "cuda"], required=True)
parser.add_argument("--steps", type=int, default=300)
parser.add_argument("--freeze", action="store_true", help="replay the step with dr.freeze")
options = parser.parse_args()
if not dr.has_backend(getattr(dr.JitBackend, options.device.upper())):
    sys.exit(EXIT_UNAVAILABLE)
types = importlib.import_module(f"drjit.{options.device}.ad")
Float, UInt, Int, Vec3 = types.Float, types.UInt, types.Int, types.Array3f


def make_rings():
    angle = dr.arange(Float, VIEWS) * (2 * math.pi / VIEWS)
    rings = [0.8 * dr.cos(3 * angle), 0.8 * dr.sin(3 * angle)]
    rings += [1.6 * dr.cos(angle), 1.6 * dr.sin(angle)]
    dr.eval(rings)
    return rings


def true_material():
    def texels(channels):
        index = dr.arange(UInt, TEXTURE_SIDE**2 * channels)
        row, column = index // (channels * TEXTURE_SIDE), index // channels % TEXTURE_SIDE
        u, v = (Float(column) + 0.5) / TEXTURE_SIDE, (Float(row) + 0.5) / TEXTURE_SIDE
        return u, v, Float(index % channels)

    u, v, channel = texels(3)
    rings = 0.5 + 0.35 * dr.sin(28 * dr.hypot(u - 0.4, v - 0.45) + 2.1 * channel)
    albedo = rings * (0.6 + 0.4 * Float(UInt(dr.floor(6 * u) + dr.floor(6 * v)) % 2))
    u, v, _ = texels(1)
    roughness = 0.55 + 0.15 * dr.sin(9 * u) * dr.cos(7 * v)
    return [albedo, roughness, 0.5 + 0.25 * dr.sin(19 * u) * dr.sin(16 * v)]


def sample(kind, texels, u, v):
    """Bilinear and clamped. CUDA's texture unit would round the weights to 8 bits."""

    def neighbours(coordinate):
        position = dr.fma(coordinate, TEXTURE_SIDE, -0.5)
        below = dr.floor(position)
        low, high = (UInt(dr.clip(Int(below) + i, 0, TEXTURE_SIDE - 1)) for i in (0, 1))
        return low, high, position - below

    (left, right, across), (top, bottom, down) = neighbours(u), neighbours(v)

    def along(row):
        ends = (dr.gather(kind, texels, row * TEXTURE_SIDE + column) for column in (left, right))
        return dr.lerp(*ends, across)

    return dr.lerp(along(top), along(bottom), down)


def ggx(n_l, n_v, n_h, v_h, roughness):
    alpha2 = dr.square(dr.square(roughness))
    distribution = alpha2 / (math.pi * dr.square(n_h * n_h * (alpha2 - 1) + 1))
    shadow_l = n_l + dr.sqrt(alpha2 + (1 - alpha2) * n_l * n_l)
    shadow_v = n_v + dr.sqrt(alpha2 + (1 - alpha2) * n_v * n_v)
    fresnel = BASE_REFLECTANCE + (1 - BASE_REFLECTANCE) * (1 - v_h) ** 5
    return distribution * fresnel / (shadow_l * shadow_v)


def render(material, rings):
    albedo, roughness, height = material
    pixel = dr.arange(UInt, VIEWS * IMAGE_SIDE**2)
    view = pixel // IMAGE_SIDE**2
    shift = (Float(view) + 0.5) / VIEWS
    u = (Float(pixel % IMAGE_SIDE) + shift) / IMAGE_SIDE
    v = (Float(pixel // IMAGE_SIDE % IMAGE_SIDE) + 1 - shift) / IMAGE_SIDE
    eye_x, eye_y, light_x, light_y = (dr.gather(Float, ring, view) for ring in rings)

    texel = 1 / TEXTURE_SIDE
    here = sample(Float, height, u, v)
    slope_x = (sample(Float, height, u + texel, v) - here) * (RELIEF / (2 * texel))
    slope_y = (sample(Float, height, u, v + texel) - here) * (RELIEF / (2 * texel))
    position, normal = Vec3(2 * u - 1, 2 * v - 1, 0), dr.normalize(Vec3(-slope_x, -slope_y, 1))

    to_light = Vec3(light_x, light_y, 1.8) - position
    light, eye = dr.normalize(to_light), dr.normalize(Vec3(eye_x, eye_y, 3) - position)
    half = dr.normalize(light + eye)
    n_l, n_v = dr.maximum(dr.dot(normal, light), 0), dr.maximum(dr.dot(normal, eye), 0)
    specular = ggx(
        n_l, n_v, dr.dot(normal, half), dr.dot(eye, half), sample(Float, roughness, u, v)
    )
    irradiance = LIGHT_INTENSITY * n_l / dr.squared_norm(to_light)
    return (sample(Vec3, albedo, u, v) * (1 / math.pi) + specular) * irradiance


def step(state, corrections, rings, reference):
    """Adam is written out, since dr.opt.Adam adds its epsilon before correcting the bias."""
    material = [dr.detach(texels) for texels, _, _ in state]
    dr.enable_grad(material)
    errors = dr.squared_norm(render(material, rings) - reference) / (3 * VIEWS * IMAGE_SIDE**2)
    # Seeding the errors, and not their sum, lets the render and its adjoint share one kernel.
    dr.backward(errors)
    errors = dr.detach(errors)
    dr.schedule(errors)
    updated = []
    for texels, (_, mean, square), rate, lower in zip(
        material, state, RATES, LOWER_BOUNDS, strict=True
    ):
        gradient = dr.detach(dr.grad(texels))
        mean = dr.lerp(gradient, mean, BETA1)
        square = dr.lerp(dr.square(gradient), square, BETA2)
        change = rate * mean * corrections[0] / (dr.sqrt(square * corrections[1]) + EPSILON)
        updated.append((dr.clip(dr.detach(texels) - change, lower, 1), mean, square))
    dr.eval(updated)
    return updated, dr.sum(errors)


def main():
    rings = make_rings()
    reference = render(true_material(), rings)
    sizes = [TEXTURE_SIDE**2 * channels for channels in CHANNELS]
    state = [tuple(dr.opaque(Float, value, size) for value in (0.5, 0, 0)) for size in sizes]
    dr.eval(reference)
    take_step = dr.freeze(step) if options.freeze else step
    losses, milliseconds = [], []
    for number in range(1, options.steps + 1):
        start = time.perf_counter()
        corrections = [dr.opaque(Float, 1 / (1 - beta**number)) for beta in (BETA1, BETA2)]
        state, loss = take_step(state, corrections, rings, reference)
        losses.append(loss[0])
        milliseconds.append(1e3 * (time.perf_counter() - start))
    print(
        f"result device={options.device} first_loss={losses[0]:.6e} loss={losses[-1]:.6e}"
        f" median_ms_per_step={statistics.median(milliseconds):.3f}"
    )


main()
