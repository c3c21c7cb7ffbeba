"""Meshes as part of a program: derivatives, bodies, updates, exchange, and the forms of input."""

import pickle

import numpy as np
import pytest

import tuff
from meshes import DOWN, SQUARE, assert_hits, ball, brute_force, crossings, rays, soup
from support import assert_close, assert_same


def differences(function, step):
    """The first and second derivatives at 0."""
    below, at, above = function(-step), function(0), function(step)
    return (above - below) / (2 * step), (above - 2 * at + below) / step**2


def unit_normals(corners):
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def test_derivatives_agree_with_differences(ctx):
    rng = np.random.default_rng(1)
    vertices, faces = ball(rng, 3)
    origins, directions = rng.uniform(-0.4, 0.4, (50, 3)), rng.normal(size=(50, 3))
    point = [np.float64(vertices), origins, directions, rng.random(len(vertices))]
    course = [rng.normal(size=x.shape) for x in point]
    named = faces[brute_force(vertices, faces, origins, directions).face]

    def expected(step):
        vertices, origins, directions, shades = (
            x + step * along for x, along in zip(point, course, strict=True)
        )
        t, u, v = crossings(vertices[named], origins, directions)
        shade = (np.stack([1 - u - v, u, v], 1) * shades[named]).sum(1)
        return (t * shade + u * v + unit_normals(vertices[named])[:, 0]).sum()

    variables = [tuff.variable(ctx.array(x)) for x in point]
    mesh = tuff.Mesh(variables[0], faces)
    hit = mesh.intersect(*variables[1:3])
    shade = mesh.interpolate(hit, variables[3])
    total = (hit.t * shade + hit.u * hit.v + mesh.normal(hit.face).x).sum()
    gradients = zip(tuff.grad(total, variables), course, strict=True)
    slope = sum((gradient * along).sum() for gradient, along in gradients)
    first, second = differences(expected, 1e-5)
    assert_close(slope, first, rtol=1e-6)
    assert_close(tuff.jvp(total, variables, course), first, rtol=1e-6)
    assert_close(tuff.jvp(slope, variables, course), second, rtol=1e-5)


def test_misses_and_masked_lanes_have_derivatives_of_zero(ctx):
    vertices = tuff.variable(ctx.array(SQUARE[0]))
    origins = np.float32([[0.75, 0.25, 1], [5, 5, 1], [np.nan] * 3, [0.5, 0.2, 1], [0.5, 0.2, 1]])
    directions = np.float32([DOWN, DOWN, DOWN, DOWN, (0, 0, 0)])
    ray = [tuff.variable(ctx.array(part)) for part in (origins, directions)]
    mesh = tuff.Mesh(vertices, SQUARE[1])
    hit = mesh.intersect(*ray, mask=[True, True, True, False, True])
    total = (hit.t * hit.t + 0 * (hit.u + mesh.normal(hit.face).x)).sum()
    by_vertices, by_origins, by_directions = tuff.grad(total, [vertices, *ray])
    assert_same(by_vertices[:, 2], np.float32([-0.5, -1, -0.5, 0]))
    only_first = np.float32(np.eye(5, 3, 2) * np.eye(5, 1))
    assert_same(by_origins, 2 * only_first)
    assert_same(by_directions, 2 * only_first)
    assert_same(tuff.grad(by_origins.sum(), ray[0]), 2 * only_first)


def mirrors(ctx, gap):
    """A floor, and a ceiling at the height `gap`."""
    sheet = np.float64(SQUARE[0]) * 100
    lift = np.repeat([[0.0, 0, 0], [0, 0, 1]], 4, 0)
    return tuff.Mesh(ctx.array(np.tile(sheet, (2, 1))) + gap * lift, [*SQUARE[1], *SQUARE[1] + 4])


def bounced_length(mesh, bounces):
    """How far a ray goes between the mirrors, in units of its direction."""

    def bounce(count, origin, direction, length):
        hit = mesh.intersect(origin, direction, t_min=1e-3)
        normal = mesh.normal(hit.face)
        reflected = direction - normal * (2 * direction.dot(normal))
        return count + 1, origin + direction * hit.t, reflected, length + hit.t

    start = 0, tuff.Vector(1.0, 2.0, 0.0), tuff.Vector(0.5, 0.25, 0.5), 0.0
    return tuff.while_loop(lambda count, *_: count < bounces, bounce, start)[3]


def test_rays_in_a_loop_and_in_its_reverse(fresh):
    gap = tuff.variable(fresh.array(1.5))
    mesh, bounces = mirrors(fresh, gap), fresh.array([0, 1, 2, 7])
    launched = fresh.stats().kernels_launched
    length = bounced_length(mesh, bounces)
    assert_close(length, [0, 3, 6, 21])
    assert fresh.stats().kernels_launched == launched + 1
    slope = tuff.grad((length * length).sum(), gap)
    assert_close(slope, 8 * 1.5 * 54)
    assert_close(tuff.grad(slope, gap), 8 * 54)


def test_hits_carry_their_tree_through_an_export(fresh):
    gap = tuff.variable(fresh.array(1.5))
    mesh = mirrors(fresh, gap)
    hit = mesh.intersect([[1, 2, 9], [-1, 2, 9]], DOWN)
    data = tuff.export_arrays([gap, hit.t, bounced_length(mesh, fresh.array([2, 3]))])
    with tuff.Context("cpu") as other:
        gap, t, length = tuff.import_arrays(data, context=other)
        assert_close(tuff.jvp(t, gap, 1.0), [-1, 0])
        assert_close(tuff.jvp(length, gap, 1.0), [4, 6])


def test_a_face_alone_needs_no_vertices(device):
    with tuff.Context(device, keep_history=True) as context:
        mesh = tuff.Mesh(context.array(SQUARE[0]), SQUARE[1])
        assert_same(mesh.intersect([[0.2, 0.7, 1]] * 2, DOWN).face, np.uint32([1, 1]))
        history = context.kernel_history()
        last_kernel = history[history.rindex("Slot(0): ") :]
        assert "Intersect" in last_kernel
        assert "Gather" not in last_kernel


def test_vertices_are_optimised_in_flat_memory(fresh):
    vertices, faces = ball(np.random.default_rng(2), 3)
    mesh = tuff.Mesh(tuff.variable(fresh.array(vertices)), faces)
    counts = []
    for _ in range(12):
        t = mesh.intersect((0, 0, 0), 0.9 * vertices + 0.1 * vertices[0]).t
        step = tuff.grad(((t - 3) ** 2).sum(), mesh.vertices)
        mesh.vertices = tuff.variable(tuff.detach(mesh.vertices - 0.15 * step))
        error = float(abs(t - 3).mean())
        stats = fresh.stats()
        counts.append((stats.live_nodes, stats.device_bytes, stats.kernels_compiled))
    assert error < 0.1
    assert counts[-1] == counts[3]


def test_an_update_serves_any_vertices(ctx):
    rng = np.random.default_rng(3)
    (vertices, faces), ray = soup(rng, 300), rays(rng, 300)
    mesh = tuff.Mesh(ctx.array(vertices), faces)
    before = mesh.intersect(*ray)
    mesh.vertices = moved = soup(rng, 300)[0]
    assert_hits(mesh.intersect(*ray), brute_force(moved, faces, *ray))
    assert_hits(before, brute_force(vertices, faces, *ray))
    assert_hits(pickle.loads(pickle.dumps(mesh)).intersect(*ray), brute_force(moved, faces, *ray))


def test_attributes_and_normals(ctx):
    rng = np.random.default_rng(4)
    (vertices, faces), ray = soup(rng, 100), rays(rng, 200)
    mesh = tuff.Mesh(ctx.array(vertices), faces)
    hit = mesh.intersect(*ray)
    _, face, u, v, valid = (part.numpy() for part in hit)
    face, weights = face * valid, np.stack([1 - u - v, u, v], 1) * valid[:, None]
    values, corners = rng.random((7, 5)), rng.integers(7, size=faces.shape)
    expected = np.einsum("rk,rkc->rc", weights, values[corners[face]])
    assert_close(mesh.interpolate(hit, values, corners).to_array(), expected, 1e-5)
    assert_close(mesh.interpolate(hit, values[:, 0], corners), expected[:, 0], 1e-5)
    for scale in (1, 1e-15, 1e15):
        mesh.vertices = vertices * scale
        normals = unit_normals(np.float64(vertices[faces[face]])) * valid[:, None]
        assert_close(mesh.normal(hit.face).to_array(), normals, 0, 1e-4)
    with pytest.raises(tuff.OutOfRangeError):
        mesh.interpolate(hit, values, corners - 7).x.numpy()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4", "g", "i1", "u2", "i8"])
def test_host_arrays_of_any_type(dtype):
    indices = dtype if np.dtype(dtype).kind in "iu" else ">u8"
    mesh = tuff.Mesh(np.asfortranarray(SQUARE[0] * 4, dtype), SQUARE[1].astype(indices))
    hit = mesh.intersect(
        np.array([[3, 1, 0], [1, 3, 0]], dtype), np.array([0, 0, 2], dtype), t_min=-9
    )
    assert hit.face.numpy().tolist() == [0, 1]


def test_the_forms_of_rays(ctx):
    mesh = tuff.Mesh(ctx.array(SQUARE[0]), SQUARE[1].tolist())
    x, y = ctx.array([0.25, 0.75, 2.0]), ctx.array([[0.5], [-1.0]])
    for origins in (tuff.Vector(x, y, 2), (x, y, 2), tuff.Vector(x, y, 2).to_array()):
        assert_same(mesh.intersect(origins, DOWN).t, np.float32([[2, 2, np.inf], [np.inf] * 3]))
    assert mesh.intersect((0.5, 0.25, 3), DOWN).t.shape == ()
    assert mesh.intersect(np.zeros((0, 3)), DOWN).t.numpy().shape == (0,)
    assert repr(mesh) == "<tuff.Mesh of 4 vertices and 2 faces>"
    with pytest.raises(tuff.ShapeError, match=r"origins .*\(3, 5\)"):
        mesh.intersect(np.zeros((3, 5)), DOWN)
    with pytest.raises(tuff.ShapeError, match="directions have 3 components"):
        mesh.occluded(DOWN, tuff.Vector(x, y))
    with pytest.raises(tuff.OutOfRangeError, match="face 1 names vertex 4294967296"):
        tuff.Mesh(mesh.vertices, [[0, 1, 2], [0, 2**32, 2]])
