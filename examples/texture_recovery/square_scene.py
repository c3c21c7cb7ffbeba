"""A textured square under a GGX plus Lambert shader, seen in several views, as in scene.hpp."""

from dataclasses import dataclass
from math import pi
from typing import Any, NamedTuple

import tuff
from tuff import Array, Vector

TEXTURE_SIDE, IMAGE_SIDE, VIEW_COUNT = 150, 192, 8
# The square spans -1 to 1 in x and y, and a height of 1 stands for this much in z.
RELIEF = 0.04
LIGHT_INTENSITY = 14
# The reflectance of a dielectric at normal incidence.
BASE_REFLECTANCE = 0.04


class Material(NamedTuple):
    """Texels, in the shape (TEXTURE_SIDE, TEXTURE_SIDE, channels)."""

    albedo: Array
    roughness: Array
    height: Array


@dataclass
class Views:
    """Pixels, in shapes that broadcast to (views, IMAGE_SIDE, IMAGE_SIDE).

    Each camera's window is the square itself, shifted by part of a pixel, so a pixel knows its
    texture coordinates.
    """

    uv: Vector
    eye: Vector
    light: Vector


def make_views(context: tuff.Context, first: int = 0, stride: int = 1) -> Views:
    """Views `first`, `first + stride` and so on. The eyes and the lights stand on two rings."""
    view = context.array(range(first, VIEW_COUNT, stride), tuff.float32)[:, None, None]
    pixel, shift = context.arange(IMAGE_SIDE, tuff.float32), (view + 0.5) / VIEW_COUNT
    angle = view * (2 * pi / VIEW_COUNT)
    views = Views(
        Vector(pixel + shift, pixel[:, None] + 1 - shift) / IMAGE_SIDE,
        Vector(0.8 * tuff.cos(3 * angle), 0.8 * tuff.sin(3 * angle), 3),
        Vector(1.6 * tuff.cos(angle), 1.6 * tuff.sin(angle), 1.8),
    )
    tuff.eval(views)
    return views


def ggx(n_l: Array, n_v: Array, n_h: Array, v_h: Array, roughness: Array) -> Array:
    """Cook and Torrance's specular term. Each argument but the last is a cosine."""
    alpha2 = roughness**4
    distribution = alpha2 / (pi * (n_h**2 * (alpha2 - 1) + 1) ** 2)
    shadow_l, shadow_v = (c + tuff.sqrt(alpha2 + (1 - alpha2) * c * c) for c in (n_l, n_v))
    fresnel = BASE_REFLECTANCE + (1 - BASE_REFLECTANCE) * (1 - v_h) ** 4 * (1 - v_h)
    return distribution * fresnel / (shadow_l * shadow_v)


def render(material: Material, views: Views) -> Any:
    albedo, roughness, height = map(tuff.Texture, material)
    uv, texel = views.uv, 1 / TEXTURE_SIDE
    here = height.sample(uv).x
    beside = height.sample(uv.x + texel, uv.y).x, height.sample(uv.x, uv.y + texel).x
    normal = tuff.normalize(Vector(*((here - h) * (RELIEF / (2 * texel)) for h in beside), 1))
    position = Vector(*(2 * uv - 1), 0)

    to_light = views.light - position
    light, eye = tuff.normalize(to_light), tuff.normalize(views.eye - position)
    half = tuff.normalize(light + eye)
    n_l, n_v = tuff.maximum(normal.dot(light), 0), tuff.maximum(normal.dot(eye), 0)
    specular = ggx(n_l, n_v, normal.dot(half), eye.dot(half), roughness.sample(uv).x)
    irradiance = LIGHT_INTENSITY * n_l / to_light.dot(to_light)
    return (albedo.sample(uv) * (1 / pi) + specular) * irradiance


def image_loss(image: Vector, reference: Vector) -> Array:
    """These views' share of the mean squared error over all views."""
    error = image - reference
    return tuff.sum(error.dot(error)) / (3 * VIEW_COUNT * IMAGE_SIDE**2)


def true_material(context: tuff.Context) -> Material:
    """The material to recover, with a generated albedo."""
    centres = (context.arange(TEXTURE_SIDE, tuff.float32) + 0.5) / TEXTURE_SIDE
    u, v = centres[:, None], centres[:, None, None]
    hue = context.array([0, 2.1, 4.2], tuff.float32)
    rings = 0.5 + 0.35 * tuff.sin(28 * tuff.hypot(u - 0.4, v - 0.45) + hue)
    squares = (tuff.floor(6 * u) + tuff.floor(6 * v)) % 2
    return Material(
        rings * (0.6 + 0.4 * squares),
        0.55 + 0.15 * tuff.sin(9 * u) * tuff.cos(7 * v),
        0.5 + 0.25 * tuff.sin(19 * u) * tuff.sin(16 * v),
    )


def make_optimizer(truth: Material) -> tuff.optim.Adam:
    """Adam, from a material that is grey and flat."""
    start = Material(*(tuff.full_like(texels, 0.5) for texels in truth))
    return tuff.optim.Adam(start, rate=(0.02, 0.005, 0.005), lower=(0, 0.2, 0), upper=1)
