"""Vertex normals, the Laplacian and smoothing, against dense matrices."""

import numpy as np
import pytest

import tuff
from meshes import ball
from support import assert_close

RNG = np.random.default_rng(0)
POINTS, FACES = ball(RNG, 3)
POINTS = np.float64(POINTS)
# Open, with a fin, a repeated face, a face that names a vertex twice, and an unused vertex.
ODD = (
    np.vstack([POINTS, [[3, 0, 0], [4, 4, 4]]]),
    np.vstack([FACES[5:], [[*FACES[9, :2], len(POINTS)], FACES[20], FACES[30, [0, 0, 1]]]]),
)


def dense_laplacian(count, faces):
    adjacent = np.zeros((count, count))
    adjacent[faces, np.roll(faces, 1, 1)] = adjacent[np.roll(faces, 1, 1), faces] = 1
    return np.diag(adjacent.sum(1)) - adjacent


def normals_of(points, faces):
    a, b, c = np.moveaxis(points[faces], 1, 0)
    sums = np.zeros_like(points)
    np.add.at(sums, faces, np.cross(b - a, c - a)[:, None])
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-300)


def test_vertex_normals_and_their_derivatives(ctx):
    points, faces = ODD
    vertices, tangent = tuff.variable(ctx.array(points)), RNG.normal(size=points.shape)
    normals = tuff.Mesh(vertices, faces).vertex_normals()
    assert_close(normals, normals_of(points, faces), atol=1e-12)
    ahead, behind = (normals_of(points + it * tangent, faces) for it in (1e-6, -1e-6))
    expected = (ahead - behind) / 2e-6
    assert_close(tuff.jvp(normals, vertices, tangent), expected, atol=1e-6)
    assert_close((tuff.grad(normals.sum(), vertices) * tangent).sum(), expected.sum(), atol=1e-5)


def test_smoothing_inverts_the_laplacian_and_has_derivatives(ctx):
    mesh, matrix = tuff.Mesh(ctx.array(ODD[0]), ODD[1]), dense_laplacian(len(ODD[0]), ODD[1])
    rows, seed = RNG.normal(size=(2, len(matrix), 2))
    values, weight = tuff.variable(ctx.array(rows)), tuff.variable(ctx.array(7.0))
    inverse = np.linalg.inv(np.eye(len(matrix)) + 7 * matrix)
    smooth = mesh.smooth(values, weight)
    assert_close(mesh.laplacian(values[:, 0]), matrix @ rows[:, 0], atol=1e-12)
    assert_close(smooth, inverse @ rows, atol=1e-9)
    for_values, for_weight = tuff.grad((smooth * seed).sum(), [values, weight])
    assert_close(for_values, inverse @ seed, atol=1e-9)
    assert_close(for_weight, -(seed * (inverse @ matrix @ inverse @ rows)).sum(), atol=1e-9)
    both = tuff.vmap(lambda column: mesh.smooth(column, 7), 1, 1)(values)
    assert_close(both, inverse @ rows, atol=1e-9)


def test_the_vertices_of_a_seam_count_as_one(cpu):
    owner = FACES.ravel()
    mesh = tuff.Mesh(cpu.array(POINTS[owner]), np.arange(owner.size).reshape(-1, 3))
    matrix = dense_laplacian(len(POINTS), FACES)
    assert_close(mesh.vertex_normals(), normals_of(POINTS, FACES)[owner], atol=1e-12)
    assert_close(mesh.laplacian(mesh.vertices), (matrix @ POINTS)[owner], atol=1e-12)
    expected = np.linalg.solve(np.eye(len(matrix)) + 3 * matrix, POINTS)
    assert_close(mesh.smooth(mesh.vertices, 3), expected[owner], atol=1e-9)


def test_a_large_step_is_traced_once(ctx):
    start = ctx.array(np.float32(POINTS))
    mesh, traced = tuff.Mesh(start, FACES), []
    sgd = tuff.optim.SGD(start + 5 * mesh.laplacian(start), rate=0.25)

    @tuff.freeze
    def step():
        traced.append(1)
        mesh.vertices = mesh.smooth(sgd.parameters, 5)
        sgd.descend(tuff.sum((mesh.vertices - 1) ** 2))

    inverse = np.linalg.inv(np.eye(len(POINTS)) + 5 * dense_laplacian(len(POINTS), FACES))
    expected = POINTS
    for _ in range(4):
        step()
        assert_close(mesh.vertices, expected, atol=1e-3)
        expected = expected - 0.5 * inverse @ inverse @ (expected - 1)
    assert len(traced) == 1


def test_empty_meshes_and_wrong_arguments(ctx):
    loose = tuff.Mesh(ctx.array(POINTS), [])
    assert not loose.vertex_normals().numpy().any() and not loose.laplacian(POINTS).numpy().any()
    assert_close(loose.smooth(POINTS, 2), POINTS)
    empty = tuff.Mesh(ctx.array(POINTS[:0]), [])
    assert empty.vertex_normals().shape == empty.smooth(empty.vertices, 1).shape == (0, 3)
    assert loose.smooth(np.float16(POINTS), 2).dtype == tuff.float16
    with pytest.raises(tuff.ShapeError, match="a row for each"):
        loose.laplacian(POINTS[1:])
    with pytest.raises(tuff.ShapeError, match="one number"):
        loose.smooth(POINTS, [1, 2])
