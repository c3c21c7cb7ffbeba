"""`Mesh.sample_silhouette`, against a search of every edge and the closed forms of solid angles."""

from collections import defaultdict

import numpy as np
import pytest

import tuff
from meshes import SQUARE, ball, cube, soup
from support import assert_close


def lattice(count):
    steps = np.arange(count)
    return np.float32(np.stack([(steps + 0.5) / count, steps * 0.6180339887 % 1], -1))


RANDOM = lattice(1 << 14)


def outline(points, faces, eye):
    """The angle that the silhouettes span: the edges whose faces all lie on one side."""
    wings = defaultdict(list)
    for corners in np.float64(points[faces]) - eye:
        for a, b, tip in (np.roll(corners, turn, 0) for turn in range(3)):
            a, b = sorted([tuple(a), tuple(b)])
            if np.cross(np.subtract(b, a), tip - a).any():
                wings[a, b].append(np.cross(a, b) @ tip > 0)
    return sum(
        np.arctan2(np.linalg.norm(np.cross(a, b)), np.dot(a, b))
        for (a, b), sides in wings.items()
        if len(set(sides)) == 1
    )


def shapes():
    rng = np.random.default_rng(0)
    points, faces = ball(rng, 6)
    flipped = np.where(rng.random((len(faces), 1)) < 0.5, faces, faces[:, ::-1])
    pages = np.float32([[0, -1, 0], [0, 1, 0], [1, 0, 0], [1, 0.2, 0.4], [1, 0, -1], [9, 9, 9]])
    return {
        "closed": (points, faces),
        "wound at random": (points, flipped),
        "all seams": (points[faces.ravel()], np.arange(faces.size).reshape(-1, 3)),
        "two-sided": (points, np.vstack([faces, faces[:, ::-1]])),
        "loose": soup(rng, 40),
        "a book": (pages, np.array([[0, 1, 2], [0, 1, 3], [1, 0, 4], [2, 2, 3]])),
    }


@pytest.mark.parametrize("name", shapes())
def test_the_weights_add_up_to_the_outline(ctx, name):
    points, faces = shapes()[name]
    eyes = np.float32([[0.3, 0.2, 4], [-1.6, 0.4, 0.1]])
    found = tuff.Mesh(ctx.array(points), faces).sample_silhouette(eyes[:, None], RANDOM)
    assert_close(found.weight.mean(1), [outline(points, faces, eye) for eye in eyes], rtol=0.01)


def growth(mesh, eye, random):
    """One sample of the change in the mesh's solid angle."""
    edge = mesh.sample_silhouette(eye, random)
    sight = edge.point - tuff.Vector.from_array(eye)
    return edge.weight * edge.normal.dot(sight.normalize())


def test_a_ball_has_the_gradient_of_its_solid_angle_with_little_noise(cpu):
    points, faces = cube(48)
    radius, eye = (tuff.variable(cpu.array(np.float32(it))) for it in (1, [1, 2, 2]))
    unit = points / np.linalg.norm(points, axis=1, keepdims=True)
    mesh = tuff.Mesh(cpu.array(unit) * radius, faces)
    expected = 2 * np.pi / (3 * np.sqrt(8))
    samples = growth(mesh, eye, lattice(1 << 16))
    assert_close(tuff.grad(samples.mean(), eye).numpy() @ [1, 2, 2], -expected, rtol=0.03)
    slopes = tuff.jvp(samples, radius, 1.0).numpy()
    assert_close(slopes.mean(), expected, rtol=0.03)
    # Drawing among all 41,472 edges would give about 10.
    assert slopes.std() < 4 * slopes.mean()


def test_a_sample_is_a_hit_on_its_edge(cpu):
    mesh, eye = tuff.Mesh(cpu.array(np.float64(SQUARE[0])), SQUARE[1]), [0.5, 0.5, 2]
    edge = mesh.sample_silhouette(eye, RANDOM[::256])
    point, normal = edge.point.to_array().numpy(), edge.normal.to_array().numpy()
    assert_close(abs(point[:, :2] - 0.5).max(1), np.full(64, 0.5))
    assert_close(mesh.interpolate(edge.hit, mesh.vertices).to_array(), point, atol=1e-12)
    assert_close(edge.hit.t, np.linalg.norm(point - eye, axis=1))
    assert not mesh.occluded(eye, point + 0.01 * normal - eye).numpy().any()
    assert mesh.occluded(eye, point - 0.01 * normal - eye).numpy().all()


def test_seams_count_only_if_asked(cpu):
    points, eye = SQUARE[0][SQUARE[1].ravel()], [0.5, 0.5, 1]
    mesh = tuff.Mesh(cpu.array(points), [[0, 1, 2], [3, 4, 5]])
    plain, all_edges = (mesh.sample_silhouette(eye, RANDOM, seams=it) for it in (False, True))
    assert_close((all_edges.weight - plain.weight).mean(), 2 * np.arctan(0.5**0.5), rtol=0.01)


def test_it_works_in_a_loop_under_vmap_and_frozen(ctx):
    points, faces = cube(2)
    mesh, random = tuff.Mesh(ctx.array(points), faces), ctx.array(RANDOM[::64])
    eye = ctx.array(np.float32([0.3, 2, 4]))

    def slope(size, total):
        size = tuff.variable(size)
        mesh.vertices = points * size
        return tuff.grad(total().mean(), size)

    def in_a_loop():
        pair, start = tuff.Vector.from_array(random), tuff.Vector.from_array(eye)

        def trip(count, total):
            edge = mesh.sample_silhouette(start, (pair.x + 0 * count, pair.y))
            return count + 1, total + edge.weight * edge.normal.dot(
                (edge.point - start).normalize()
            )

        return tuff.while_loop(lambda count, _: count < 2, trip, (random[:, 0] * 0,) * 2)[1] / 2

    def mapped():
        return tuff.vmap(lambda pair: growth(mesh, eye, pair))(random)

    frozen = tuff.freeze(lambda size: slope(size, mapped))
    for size in ctx.array(np.float32([1, 0.5])):
        expected = slope(size, lambda: growth(mesh, eye, random)).item()
        assert expected > 0.1
        assert_close(
            [slope(size, in_a_loop).item(), frozen(size).item()], [expected] * 2, rtol=1e-4
        )


def test_nothing_is_found_where_there_is_no_silhouette(ctx):
    points, faces = cube(2)
    eyes = np.float32([[0.1, 0.2, 0.3], [np.nan, 0, 5]])
    for mesh in (tuff.Mesh(ctx.array(points), faces), tuff.Mesh(ctx.array(points), [])):
        edge = mesh.sample_silhouette(eyes[:, None], RANDOM[::1024])
        assert not edge.weight.numpy().any() and not edge.hit.valid.numpy().any()
    with pytest.raises(tuff.ShapeError, match=r"\(\.\.\., 2\)"):
        mesh.sample_silhouette(eyes, eyes)
