"""`Mesh.edge_gradients`, against the closed forms of areas."""

import numpy as np
import pytest

import tuff
from meshes import DOWN, SQUARE, cube
from support import assert_close

SIDE = 64
# The centres of the pixels, which cover the square from -1 to 1. Rows run down.
X, Y = np.meshgrid(*[sign * ((np.arange(SIDE) + 0.5) * 2 / SIDE - 1) for sign in (1, -1)])
ABOVE = np.float32(np.stack([X, Y, np.full_like(X, 3)], -1))
PIXEL = (2 / SIDE) ** 2


def square(size, angle=0.0, at=(0, 0, 0)):
    c, s = np.cos(angle), np.sin(angle)
    turned = (SQUARE[0] - [0.5, 0.5, 0]) * size @ [[c, s, 0], [-s, c, 0], [0, 0, 1]]
    return np.float32(turned + at), SQUARE[1]


def sphere(cuts):
    points, faces = cube(cuts)
    return points / np.linalg.norm(points, axis=1, keepdims=True), faces


def joined(first, second):
    return np.vstack([first[0], second[0]]), np.vstack([first[1], second[1] + len(first[0])])


def soup_of(shape):
    return shape[0][shape[1].ravel()], np.arange(shape[1].size).reshape(-1, 3)


def render(mesh, shade, origins=ABOVE, directions=DOWN):
    hit = mesh.intersect(origins, directions)
    image = tuff.where(hit.valid, shade(hit), 0).astype(tuff.float32)[..., None]
    return mesh.edge_gradients(image, origins, directions)


def white(hit):
    return 1.0


def rate(ctx, shape, velocity, shade=white, weights=1.0):
    """How fast the integral of the image changes. `shade` also gets the mesh, if it takes two."""
    vertices = tuff.variable(ctx.array(np.float32(shape[0])))
    mesh = tuff.Mesh(vertices, shape[1])
    image = render(mesh, white if shade is white else lambda hit: shade(hit, mesh))
    gradient = tuff.grad(tuff.sum(image[..., 0] * np.float32(weights)), vertices)
    return (gradient.numpy() * velocity).sum((-2, -1)) * PIXEL


def test_a_polygon_has_the_gradient_of_its_area_in_both_modes(ctx):
    corners = np.float32([[-0.9, -0.8, 0], [0.85, -0.6, 0], [0.7, 0.9, 0], [-0.75, 0.55, 0]])
    x, y, z = (np.roll(corners, -1, 0) - np.roll(corners, 1, 0)).T / 2
    vertices = tuff.variable(ctx.array(corners))
    area = tuff.sum(render(tuff.Mesh(vertices, SQUARE[1]), white)) * PIXEL
    gradient = tuff.grad(area, vertices)
    assert_close(gradient, np.stack([y, -x, z], -1), rtol=0.03, atol=1e-6)
    assert_close(tuff.jvp(area, vertices, vertices), (gradient.numpy() * corners).sum(), rtol=1e-4)


def test_a_second_derivative_is_right_for_a_colour_and_not_finite_for_a_position(cpu):
    size, colour = (tuff.variable(cpu.array(np.float32(x))) for x in (1, 0.5))
    corners, faces = square(1, angle=0.3)
    total = tuff.sum(render(tuff.Mesh(size * corners, faces), lambda hit: colour)) * PIXEL
    for slope in tuff.grad(total, size), tuff.jvp(total, size, 1.0):
        for second in tuff.grad, lambda y, x: tuff.jvp(y, x, 1.0):
            assert_close(second(slope, colour), 2, rtol=0.03)
            assert not np.isfinite(second(slope, size).item())


def by_part(first, colours):
    return lambda hit, mesh: tuff.where(hit.face < first, *colours)


@pytest.mark.parametrize("height", [1, 1e-4, 0])
def test_a_square_slides_over_another(cpu, height):
    """The upper one's left edge covers 5/8 of the lower, and its other edges are on black."""
    shape = joined(square(1, at=(0.3, 3 / 16, height)), square(1, at=(-0.3, -3 / 16, 0)))
    velocities = np.repeat(np.eye(2), 4, 1)[..., None] * [1, 0, 0]
    found = rate(cpu, shape, velocities, by_part(2, (1.0, 0.5)))
    assert_close(found, [5 / 16, -5 / 16], rtol=0.03)


@pytest.mark.parametrize("form", [lambda it: it, soup_of], ids=["indexed", "soup"])
@pytest.mark.parametrize("cuts", [12, 60])
def test_a_shaded_ball_counts_its_shading_once(cpu, form, cuts):
    """The finer has triangles smaller than a pixel. The colour 1 + z integrates to 5πr²/3."""
    unit, faces = form(sphere(cuts))

    def shade(hit, mesh):
        return 1 + mesh.interpolate(hit, unit[:, 2])

    offsets = np.random.default_rng(0).uniform(-0.05, 0.05, (3, 3))
    found = [rate(cpu, (0.8 * unit + offset, faces), unit, shade) for offset in offsets]
    assert_close(np.mean(found), 10 / 3 * np.pi * 0.8, rtol=0.03)


def test_shading_is_continued_to_the_outline_of_a_small_ball(cpu):
    """It is 15 pixels wide, and the rays are shifted anew in each of 200 views."""
    (unit, faces), radius = sphere(16), tuff.variable(cpu.array(np.float32(0.24)))
    shifts = np.random.default_rng(0).uniform(-1, 1, (200, 1, 1, 3)) / SIDE
    mesh, origins = tuff.Mesh(unit * radius, faces), np.float32(ABOVE[22:42, 22:42] + shifts)
    image = render(mesh, lambda hit: 1 + mesh.interpolate(hit, unit[:, 2]), origins)
    growth = tuff.grad(tuff.sum(image), radius) * PIXEL / len(shifts)
    assert_close(growth, 10 / 3 * np.pi * 0.24, rtol=0.03)


def test_a_surface_without_edges_in_view_gains_nothing(cpu):
    """Rays pass exactly through its vertices and along its edges."""
    points, faces = cube(32)
    vertices = tuff.variable(cpu.array(points * np.float32([1.5, 1.5, 1])))
    mesh, origins = tuff.Mesh(vertices, faces), ABOVE + np.float32([1, 1, 0]) / SIDE
    hit = mesh.intersect(origins, DOWN)
    plain = mesh.interpolate(hit, points[:, :2]).to_array() * 2 + 1
    change = tuff.jvp(mesh.edge_gradients(plain, origins, DOWN) - plain, vertices, vertices)
    assert abs(change.numpy()).max() < 1e-4


def test_a_ball_rises_through_a_plane(ctx):
    unit, faces = sphere(24)
    shape = joined(square(4), (0.9 * unit - [0.013, 0.021, 0.6], faces))
    is_ball = np.arange(len(shape[0]))[:, None] >= 4
    velocities = np.multiply([is_ball, ~is_ball], [0, 0, 1])
    found = rate(ctx, shape, velocities, by_part(2, (0.25, 1.0)))
    assert_close(found, 0.75 * 2 * np.pi * 0.6 * np.array([1, -1]), rtol=0.03)


def test_the_creases_of_a_flat_shaded_cube_move(cpu):
    """A face has the colour of its normal's z, so the image integrates to the side squared."""
    turn = np.linalg.qr(np.float64([[1, 1, 1], [1.2, -1, 0], [0.9, 0.3, 2]]))[0][:, ::-1]
    points, faces = cube(1)

    def shade(hit, mesh):
        return abs(mesh.normal(hit.face).z)

    shape = points @ turn * 0.55, faces
    assert_close(rate(cpu, shape, [1, 0, 0], shade, weights=X), 1.1**2, rtol=0.03)


def pinhole(eye):
    """Pixels that are half as high as they are wide, and directions of any length."""
    lengths = np.random.default_rng(0).uniform(0.5, 2, (SIDE, SIDE, 1))
    return eye, np.float32(np.stack([X * 0.9, Y * 0.45, -np.ones_like(X)], -1) * lengths)


def fisheye(eye):
    """The angle is the distance from the middle. There are no rays outside a circle."""
    angle = np.where(np.hypot(X, Y) < 0.6, np.hypot(X, Y), np.nan)
    return eye, np.float32(np.stack([X, Y, -angle / np.tan(angle)], -1))


@pytest.mark.parametrize("camera", [pinhole, fisheye])
def test_cameras_approach_a_ball_in_a_batch(cpu, camera):
    distances = np.float32([2.6, 2.8])
    eyes = tuff.variable(cpu.array(np.float32([[0.01, 0.02, it] for it in distances])))
    mesh = tuff.Mesh(cpu.array(sphere(24)[0]), sphere(24)[1])
    origins, directions = camera(eyes[:, None, None])
    gradient = tuff.grad(tuff.sum(render(mesh, white, origins, directions)), eyes) * PIXEL
    if camera is pinhole:
        expected = -2 * np.pi * distances / (distances**2 - 1) ** 2 / (0.9 * 0.45)
    else:
        expected = -2 * np.pi * np.arcsin(1 / distances) / distances / np.sqrt(distances**2 - 1)
    assert_close(gradient[:, 2], expected, rtol=0.03)


def test_a_shadow_has_the_gradient_of_its_area(cpu):
    """A square of side 0.6 at height 1 throws a shadow of side 0.6 h / (h - 1)."""
    lamp = tuff.variable(cpu.array(np.float32([0.02, 0.01, 2])))
    vertices, faces = square(0.6, 0.4, (0, 0, 1))
    floor = cpu.array(ABOVE * np.float32([1, 1, 0]))
    shadow = render(tuff.Mesh(cpu.array(vertices), faces), white, floor, lamp - floor)
    assert_close(tuff.grad(tuff.sum(shadow), lamp)[2] * PIXEL, -4 * 0.6**2, rtol=0.03)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_image_keeps_its_bits(cpu, dtype):
    values = np.random.default_rng(0).choice([-0.0, 0.0, 0.3, np.inf, np.nan, -7], (SIDE, SIDE, 2))
    vertices = tuff.variable(cpu.array(square(1, 0.3)[0]))
    image = tuff.Mesh(vertices, SQUARE[1]).edge_gradients(cpu.array(dtype(values)), ABOVE, DOWN)
    found = image.numpy()
    assert found.dtype == dtype and np.array_equal(found, dtype(values), equal_nan=True)
    assert np.array_equal(np.signbit(found[values == 0]), np.signbit(values[values == 0]))
    assert np.isfinite(tuff.jvp(image, vertices, vertices).numpy()).all()


def test_a_seam_may_come_apart(cpu):
    halves = joined(square(0.5, at=(-0.25, 0, 0)), square(0.5, at=(0.25, 0, 0)))
    mesh = tuff.Mesh(cpu.array(halves[0]), halves[1])
    apart = halves[0] + np.repeat(np.float32([[-0.2, 0, 0], [0.2, 0, 0]]), 4, 0)
    mesh.vertices = vertices = tuff.variable(cpu.array(apart))
    gradient = tuff.grad(tuff.sum(render(mesh, white)), vertices) * PIXEL
    assert_close(gradient[:, 0], [-0.25, 0.25, 0.25, -0.25] * 2, rtol=0.03)


def test_it_is_frozen_mapped_and_differentiated_again(ctx):
    corners = ctx.array(square(1.2, 0.3)[0])
    mesh, traced = tuff.Mesh(corners, SQUARE[1]), []

    def area(size, colour=1.0, origins=ABOVE):
        mesh.vertices = corners * size
        return tuff.sum(render(mesh, lambda hit: colour, origins)) * PIXEL

    @tuff.freeze
    def slope(size):
        traced.append(1)
        size = tuff.variable(size)
        return tuff.grad(area(size), size)

    for size in (1.0, 0.7, 1.2):
        assert_close(slope(ctx.array(np.float32(size))), 2 * 1.2**2 * size, rtol=0.03)
    assert len(traced) == 1

    size, colour = (tuff.variable(ctx.array(np.float32(it))) for it in (1, 0.5))
    assert_close(tuff.grad(tuff.grad(area(size, colour), size), colour), 2 * 1.2**2, rtol=0.03)
    views = ctx.array(np.stack([ABOVE, ABOVE * 1.5]))
    areas = tuff.vmap(lambda origins: tuff.sum(render(mesh, white, origins)) * PIXEL)(views)
    assert_close(tuff.jvp(areas, size, 1.0), [2 * 1.2**2, 2 * 0.8**2], rtol=0.03)


def test_small_and_wrong_shapes(cpu):
    vertices = tuff.variable(cpu.array(square(1)[0]))
    mesh = tuff.Mesh(vertices, SQUARE[1])
    row = render(mesh, white, ABOVE[30:31])
    assert_close(tuff.jvp(tuff.sum(row), vertices, vertices), SIDE / 2, rtol=1e-5)
    for pixels in (ABOVE[32:33, 32:33], ABOVE[:0]):
        assert not tuff.grad(tuff.sum(render(mesh, white, pixels)), vertices).numpy().any()
    assert not tuff.grad(tuff.sum(render(tuff.Mesh(vertices, []), white)), vertices).numpy().any()
    with pytest.raises(tuff.ShapeError, match="axis of its own"):
        mesh.edge_gradients(np.zeros((SIDE, SIDE)), ABOVE, DOWN)
    with pytest.raises(tuff.ShapeError, match="does not broadcast"):
        mesh.edge_gradients(np.zeros((SIDE, 3, 1)), ABOVE, DOWN)
