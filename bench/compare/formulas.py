"""The arithmetic of the workloads, written once. `xp` is the module of the library in use."""

from collections.abc import Sequence
from math import pi
from typing import Any, TypeAlias

Vector: TypeAlias = Sequence[Any]

LIGHT_INTENSITY, BASE_REFLECTANCE = 14, 0.04


def chain(xp: Any, x: Any) -> Any:
    for _ in range(2):
        x = xp.sin(x) * xp.exp(-0.25 * x * x) + xp.log(1.5 + xp.cos(x))
        x = xp.tanh(x) + xp.sqrt(1 + x * x)
    return x


def trip(xp: Any, z: Any, rate: Any) -> Any:
    """One trip of the divergent loop, which starts from 1."""
    return z + 0.05 * (xp.sin(rate * z) - 0.5 * z)


def rosenbrock(xp: Any, x: Any) -> Any:
    return xp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def normalize(xp: Any, a: Vector) -> Vector:
    scale = xp.rsqrt(dot(a, a))
    return [part * scale for part in a]


def ggx(xp: Any, n_l: Any, n_v: Any, n_h: Any, v_h: Any, roughness: Any) -> Any:
    alpha = roughness * roughness
    alpha2 = alpha * alpha
    distribution = alpha2 / (pi * (n_h * n_h * (alpha2 - 1) + 1) ** 2)
    shadow_l, shadow_v = (c + xp.sqrt(alpha2 + (1 - alpha2) * c * c) for c in (n_l, n_v))
    fresnel = BASE_REFLECTANCE + (1 - BASE_REFLECTANCE) * (1 - v_h) ** 5
    return distribution * fresnel / (shadow_l * shadow_v)


def shade(
    xp: Any, albedo: Vector, roughness: Any, slope: Vector, to_light: Vector, to_eye: Vector
) -> Vector:
    """GGX plus Lambert under a point light, for each channel of `albedo`."""
    normal = normalize(xp, [-slope[0], -slope[1], 1])
    light, eye = normalize(xp, to_light), normalize(xp, to_eye)
    half = normalize(xp, [a + b for a, b in zip(light, eye, strict=True)])
    n_l, n_v = xp.maximum(dot(normal, light), 0), xp.maximum(dot(normal, eye), 0)
    specular = ggx(xp, n_l, n_v, dot(normal, half), dot(eye, half), roughness)
    irradiance = LIGHT_INTENSITY * n_l / dot(to_light, to_light)
    return [(channel * (1 / pi) + specular) * irradiance for channel in albedo]


def shader(xp: Any, u: Any, v: Any, gloss: Any) -> Any:
    """The brightness of a saddle at (u, v)."""
    x, y = 2 * u - 1, 2 * v - 1
    slope, to_light, to_eye = [0.3 * y, 0.3 * x], [1.2 - x, 0.5 - y, 1.8], [-0.4 - x, 0.7 - y, 3]
    return shade(xp, [0.2 + 0.6 * u * v], 0.8 - 0.4 * gloss, slope, to_light, to_eye)[0]
