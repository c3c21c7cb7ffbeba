"""Which face a ray hits, and where."""

import numpy as np
import pytest

import tuff
from meshes import DOWN, SQUARE, assert_hits, ball, brute_force, cube, rays, soup
from support import assert_same


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def mesh_in(ctx, vertices, faces):
    return tuff.Mesh(ctx.array(vertices), faces)


def trace(mesh, origins, directions, *limits, **options):
    """The hit, once it is seen that occlusion agrees with it."""
    ray = origins, directions
    options.update(zip(("t_min", "t_max", "mask"), limits, strict=False))
    hit, occluded = mesh.intersect(*ray, **options), mesh.occluded(*ray, **options)
    tuff.eval(hit, occluded)
    assert_same(occluded, hit.valid.numpy())
    return hit


@pytest.mark.parametrize("count", [1, 2, 8, 9, 70, 700])
def test_hits_agree_with_a_search_of_every_face(ctx, rng, count):
    scene, ray = soup(rng, count, size=count**-0.25), rays(rng, 600)
    expected = brute_force(*scene, *ray)
    assert 0 < np.isfinite(expected.t).sum() < 600
    assert_hits(trace(mesh_in(ctx, *scene), *ray), expected)


def test_a_range_and_a_mask_for_each_ray(ctx, rng):
    scene, ray = soup(rng, 200), rays(rng, 600)
    t_min, t_max = np.float32(rng.uniform(-1, 1, 600)), np.float32(rng.uniform(-0.5, 2, 600))
    mask = rng.random(600) < 0.8
    expected = brute_force(*scene, *ray, t_min, np.where(mask, t_max, -np.inf))
    assert (expected.t < 0).any()
    assert_hits(trace(mesh_in(ctx, *scene), *ray, t_min, t_max, mask), expected)


def test_a_range_includes_its_ends_and_no_more(ctx, rng):
    mesh, ray = mesh_in(ctx, *soup(rng, 200)), rays(rng, 600)
    first = trace(mesh, *ray)
    t, valid = first.t.numpy(), first.valid.numpy()
    exact = trace(mesh, *ray, t, t)
    assert_same(exact.face, first.face.numpy())
    assert_same(exact.t, t)
    assert not trace(mesh, *ray, 0 * valid, np.nextafter(t, 0)).valid.numpy().any()
    assert (trace(mesh, *ray, np.nextafter(t, np.inf), t + np.inf).t.numpy() > t)[valid].all()


def test_f64_hits_have_all_their_digits(ctx, rng):
    (vertices, faces), (origins, directions) = soup(rng, 100), rays(rng, 300)
    scene, ray = (np.float64(vertices) / 3, faces), (np.float64(origins) / 3, directions)
    assert_hits(trace(mesh_in(ctx, *scene), *ray), brute_force(*scene, *ray), tolerance=1e-11)


def points_on_edges(rng, vertices, faces, count):
    """A third of them are vertices."""
    edges = vertices[faces[rng.integers(len(faces), size=count), :2]]
    along = np.float32(rng.uniform(-0.5, 1, (count, 1))).clip(0)
    return edges[:, 0] + along * (edges[:, 1] - edges[:, 0])


@pytest.mark.parametrize("shape", ["cube", "ball"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1e15, 0), (1, 3000)])
def test_no_ray_leaves_a_closed_mesh(ctx, rng, shape, scale, offset):
    vertices, faces = cube(12) if shape == "cube" else ball(rng, 12)
    vertices = np.float32(vertices * scale + offset)
    targets = points_on_edges(rng, vertices, faces, 20_000)
    origins = np.float32(rng.uniform(-0.5, 0.5, targets.shape) * scale + offset)
    # These run along an axis or in a plane of two, and so within the sides of boxes.
    is_aligned = (rng.random(targets.shape) < 0.4) & (abs(targets - offset) < 0.55 * scale)
    origins = np.where(is_aligned, targets, origins)
    hit = trace(mesh_in(ctx, vertices, faces), origins, targets - origins)
    assert hit.valid.numpy().all()
    assert (hit.t.numpy() < 1.01).all()


@pytest.mark.parametrize("distance", [3, 1e3, 1e5])
def test_no_ray_from_afar_passes_the_near_side(ctx, rng, distance):
    vertices, faces = cube(12)
    targets = points_on_edges(rng, vertices, faces, 60_000)
    targets = targets[(targets[:, 2] == 1) & (abs(targets[:, :2]) < 0.9).all(1)]
    directions = np.float32((rng.uniform(-1, 1, targets.shape) * [3, 3, 0] + DOWN) * distance)
    hit = trace(mesh_in(ctx, vertices, faces), targets - directions, directions)
    assert (vertices[faces[hit.face.numpy()], 2] == 1).all()


def test_neither_the_device_nor_the_tree_changes_a_hit(ctx, rng):
    vertices, faces = ball(rng, 6)
    targets = points_on_edges(rng, vertices, faces, 3000)
    origins = np.float32(rng.uniform(-3, 3, targets.shape))
    shuffled = mesh_in(ctx, rng.permutation(vertices), faces)
    shuffled.vertices = vertices
    with tuff.Context("cpu") as cpu:
        meshes = mesh_in(cpu, vertices, faces), mesh_in(ctx, vertices, faces), shuffled
        on_cpu, own, other = (trace(mesh, origins, targets - origins) for mesh in meshes)
        for found, expected in zip(other, own, strict=True):
            assert_same(found, expected.numpy())
        # A GPU's division may differ in its last bits.
        if not ctx.device.is_gpu:
            assert_same(own.face, on_cpu.face.numpy())


def test_the_lowest_of_thousands_of_coincident_faces_wins(ctx):
    vertices, faces = SQUARE
    faces = np.repeat(faces, 2500, 0)
    hit = trace(mesh_in(ctx, vertices, faces), [[0.7, 0.2, 1], [0.2, 0.7, 2], [0.5, 0.5, 3]], DOWN)
    assert_same(hit.face, np.uint32([0, 2500, 0]))
    assert_same(hit.t, np.float32([1, 2, 3]))


def test_a_tree_that_would_be_thousands_deep(ctx):
    sizes = np.float32(1.02 ** np.arange(1500))[:, None, None]
    corners = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]]) * sizes + np.float32([0, 0, -1]) * sizes
    mesh = mesh_in(ctx, corners.reshape(-1, 3), np.arange(4500).reshape(-1, 3))
    origins = sizes[:, 0] * np.float32([0.495, 0.495, 0])
    assert_same(trace(mesh, origins, DOWN).face, np.arange(1500, dtype=np.uint32))


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3e38, 2e18, "point", "line"])
def test_bad_faces_hide_nothing(ctx, rng, bad):
    (vertices, faces), ray = soup(rng, 150), rays(rng, 600)
    expected = brute_force(vertices, faces[:50], *ray)
    spoilt = vertices.reshape(-1, 3, 3).copy()
    if isinstance(bad, str):
        spoilt[50:, 1 if bad == "point" else 2 :] = spoilt[50:, :1]
    else:
        spoilt[np.arange(50, 150), rng.integers(3, size=100), rng.integers(3, size=100)] = bad
    mesh = mesh_in(ctx, spoilt.reshape(-1, 3), faces)
    assert_hits(trace(mesh, *ray), expected)
    mesh.vertices = vertices
    assert_hits(trace(mesh, *ray), brute_force(vertices, faces, *ray))


def test_a_huge_face_among_small_ones(ctx, rng):
    (vertices, faces), (origins, _) = soup(rng, 100), rays(rng, 300)
    vertices[:3] = [[-1e17, -1e17, -9], [1e17, -1e17, -9], [0, 1e17, -9]]
    expected = brute_force(vertices, faces, origins, DOWN)
    assert 0 < (expected.face == 0).sum() < 300
    assert_hits(trace(mesh_in(ctx, vertices, faces), origins, DOWN), expected)


def test_a_face_without_area_is_not_hit_beyond_its_ends(ctx, rng):
    line = np.float32([0.3, 0.7, 0.9]) * np.float32([[1], [2], [4]])
    vertices = np.concatenate([line, SQUARE[0] * 100 - 50])
    targets = line[0] * np.float32(rng.uniform(5, 9, (2000, 1)))
    origins = np.float32(rng.uniform(-3, 3, targets.shape))
    hit = trace(mesh_in(ctx, vertices, [[0, 1, 2], [3, 4, 5]]), origins, targets - origins)
    assert (hit.face.numpy() != 0).all()


@pytest.mark.parametrize("vertices", [SQUARE[0], np.zeros((0, 3), np.float32)])
def test_an_empty_mesh_is_missed(ctx, vertices):
    mesh = mesh_in(ctx, vertices, [])
    mesh.vertices = vertices + 1
    hit = trace(mesh, [[0.5, 0.2, 1]] * 2, DOWN)
    assert_same(hit.t, np.float32([np.inf, np.inf]))
    assert_same(hit.face, np.uint32([tuff.NO_FACE] * 2))
    assert_same(mesh.interpolate(hit, mesh.vertices).x, np.float32([0, 0]))
    assert_same(mesh.normal(hit.face).z, np.float32([0, 0]))


def test_odd_rays(ctx):
    nan, inf, above = np.nan, np.inf, (0.75, 0.25, 1)
    cases = [
        (above, (0, 0, 0), 0, inf, inf),
        (above, (0, nan, -1), 0, inf, inf),
        (above, (0, 0, -inf), 0, inf, inf),
        ((nan, 0.25, 1), DOWN, 0, inf, inf),
        ((0.75, 0.25, inf), DOWN, 0, inf, inf),
        (above, DOWN, nan, inf, inf),
        (above, DOWN, 0, nan, inf),
        (above, DOWN, 2, 0, inf),
        ((-1, 0.25, 0), (1, 0, 0), 0, inf, inf),
        (above, (-0.0, -0.0, -1), 0, inf, 1),
        (above, (1e-40, -1e-30, -1), 0, inf, 1),
        (above, (0, 0, -(2.0**-100)), 0, inf, 2.0**100),
        (above, (0, 0, -(2.0**100)), 0, inf, 2.0**-100),
        ((0.75, 0.25, 2.0**50), (0, 0, -(2.0**-100)), 0, inf, inf),
        (above, (0, 0, 1), -inf, inf, -1),
        ((0.75, 0.25, 0), DOWN, 0, 0, 0),
        ((1, 1, 1), DOWN, 0, inf, 1),
        ((0, 0.5, 1), DOWN, 0, inf, 1),
    ]
    *ray, t = (np.float32(column) for column in zip(*cases, strict=True))
    hit = trace(mesh_in(ctx, *SQUARE), *ray)
    assert_same(hit.t, t)
    assert_same(hit.valid, t < inf)
    assert not np.any([hit.u.numpy()[t == inf], hit.v.numpy()[t == inf]])
