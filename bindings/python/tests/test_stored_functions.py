"""Exported functions, and exported histories that hold loops over whole arrays."""

import collections
import ctypes
import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest

import plain_programs
import tuff
from plain_programs import derivatives
from support import assert_close, assert_same, run_python
from tuff import _abi as abi
from tuff._marshal import take_blob

RANDOM = np.random.default_rng(0)
# A size that stays in one kernel's registers, and one that is launched for each trip.
SIZES = [3, 100]


def copied(ctx, f, *examples):
    return tuff.import_function(tuff.export_function(f, *examples), ctx)


def assert_agree(ctx, found, expected, *shapes):
    point, direction = ([ctx.array(RANDOM.uniform(0.1, 0.9, s)) for s in shapes] for _ in "pd")
    for a, b in zip(*(derivatives(f, point, direction) for f in (found, expected)), strict=True):
        assert_close(a, b, 1e-9, 1e-10)


@dataclasses.dataclass
class Light:
    place: object
    count: object


Span = collections.namedtuple("Span", "low high")


def test_structures_and_host_data(ctx):
    def f(light, options, nothing):
        lit = light.place * light.count * options["gain"]
        return {"lit": [lit, (None, 7)], 3: Span(lit.min(), tuff.Vector(lit[0], 2.0)), "l": light}

    example = Light(ctx.zeros(2, np.float32), 1.0), {"gain": np.float32(0), 1: [0]}, None
    g = copied(ctx, f, *example)
    for light in Light([1, 2], 3), {"count": 3, "place": np.array([1.0, 2.0])}, ([1, 2], 3):
        found = g(light, {1: (5,), "gain": 0.5}, None)
        assert list(found) == ["lit", 3, "l"] and found["lit"][1][0] is None
        assert (type(found["lit"]), type(found["lit"][1])) == (list, tuple)
        assert_same(found["lit"][0], np.float32([1.5, 3]))
        assert (found["lit"][1][1].item(), found[3].low.item()) == (7, 1.5)
        assert (2 * found[3].high).y.item() == 4
        assert repr(found["l"]).startswith("Light(place=")
    light = pickle.loads(pickle.dumps(found["l"]))
    assert light._replace(count=1).count == 1 and light.place.tolist() == [1, 2]
    assert_same(g(found["l"], {1: [0], "gain": 1}, None)["lit"][0], np.float32([3, 6]))


def test_a_function_may_have_no_arguments_or_no_results(ctx):
    table = ctx.array([1, 2])
    assert_same(copied(ctx, lambda: table)(), np.array([1, 2]))
    assert copied(ctx, lambda x: None, table)(table) is None
    assert copied(ctx, lambda x: x[:0] + 1, table)(table).shape == (0,)


def test_captures_are_stored_by_value(ctx):
    weights, adam = tuff.variable(ctx.array([1.0, 2.0])), tuff.optim.Adam(ctx.array(3.0))
    texture = tuff.Texture(ctx.array([[[0.0], [1.0]], [[2.0], [3.0]]]))
    corners = ctx.array([[-3.0, -3, 2], [6, -3, 2], [-3, 6, 2]])
    mesh = tuff.Mesh(corners, [[0, 1, 2]])

    def f(x):
        depth = mesh.intersect((x, x, x), (0.0, 0.0, 1.0)).t
        return weights**2 * adam.parameters * depth + texture.sample(x, 0.25, level=0.5)[0]

    data, expected = tuff.export_function(f, 0.0), f(ctx.array(0.5)).numpy()
    texture.texels, adam.parameters, mesh.vertices = ctx.zeros((2, 2, 1)), 0.0, 2 * corners
    for other in ctx, tuff.Context("cpu"):
        x = tuff.variable(other.array(0.5))
        y = tuff.import_function(data, other)(x)
        assert_close(y, expected)
        assert_close(tuff.jvp(y, x, 1.0), [1 - 3, 1 - 12])
    assert_close(expected, np.array([3, 12]) * 1.5 + (0.5 + 1.5) / 2)


def test_it_has_derivatives_whatever_the_examples_were(ctx):
    """Each operation here has a cheaper form for arrays without derivatives."""

    def f(x, w):
        at = ctx.array([0, 2, 0])

        def body(i, best):
            return i + 1, tuff.scatter_max(best, at, x * w)

        start = ctx.zeros(3, np.int32), tuff.shared(w * 0.1)
        _, best = tuff.while_loop(lambda i, _: i < 2, body, start)
        return tuff.scatter(w, at, x * x) * tuff.detach(x) + best

    assert_agree(ctx, copied(ctx, f, np.ones(3), np.ones(3)), f, 3, 3)


@pytest.mark.parametrize("size", SIZES)
def test_derivatives_inside_it(ctx, size):
    scale = tuff.variable(ctx.array(2.0))

    def f(x, w):
        def loss(w):
            return tuff.sum(tuff.scan(lambda s, _: (tuff.sin(s * w), None), x, length=3)[0])

        own = tuff.grad(tuff.sum(scale**2 * x**3), [x, scale])
        return tuff.gradient(loss)(w) + own[0] * own[1]

    assert_agree(ctx, copied(ctx, f, np.ones(size), np.ones(size)), f, size, size)


@pytest.mark.parametrize("size", SIZES)
def test_the_reverse_of_a_loop_keeps_its_care_at_a_root(ctx, size):
    """The slope of cos(sqrt(x)) at 0 is -1/2. It may come out as NaN, but never as 0."""

    def slope(x):
        def loss(x):
            return tuff.sum(tuff.cos(tuff.scan(lambda s, _: (tuff.sqrt(s), None), x, length=1)[0]))

        return tuff.gradient(loss)(x)

    found = copied(ctx, slope, np.ones(size))(np.arange(size)).numpy()
    roots = np.sqrt(np.arange(1, size))
    assert np.isnan(found[0]) or found[0] == -0.5
    assert_close(found[1:], -np.sin(roots) / (2 * roots))


def test_a_derivative_that_would_lack_a_part_is_an_error(ctx):
    g, x = copied(ctx, lambda x, y: tuff.grad(x * y, x), 1.0, 1.0), tuff.variable(ctx.array(3.0))
    for call in g, tuff.freeze(g):
        for first in ctx.array(3.0), 2 * x, x:
            assert call(first, ctx.array(2.0)).item() == 2
        for y in x, 2 * x:
            with pytest.raises(tuff.DerivativeError, match="another input depends"):
                call(x, y)


@pytest.mark.parametrize("size", SIZES)
def test_it_nests_in_every_transformation(ctx, size):
    table = ctx.array(RANDOM.uniform(0, 1, size))

    def f(x, w):
        return tuff.tanh(tuff.cumsum(x * table) / size + w * tuff.sum(x) / size)

    def nested(f, xp):
        def run(xs, w):
            last, rows = xp.scan(lambda s, x: (f(s, x), s), w, xp.vmap(f, (0, None))(xs, w))
            return xp.iterate(
                lambda i, s: i < 2, lambda i, s: (i + 1, f(s, rows[1])), (zero, last)
            )[1]

        return run

    zero, g = ctx.array(0), copied(ctx, f, table, table)
    expected, shapes = nested(f, plain_programs), [(2, size), size]
    assert_agree(ctx, tuff.freeze(nested(g, tuff)), expected, *shapes)
    assert_agree(ctx, copied(ctx, nested(g, tuff), *map(np.ones, shapes)), expected, *shapes)


def test_a_scalar_function_runs_in_a_lane(ctx):
    texture, table = (
        tuff.Texture(ctx.array(RANDOM.uniform(0, 1, (20, 20, 1)))),
        ctx.arange(99, float),
    )

    def parts(x, n):
        return texture.sample(x, x * x)[0], tuff.gather(tuff.sin(table), n), tuff.cos(x)

    def f(x, n):
        vector = tuff.stack(parts(x, n))
        return tuff.sum(tuff.scan(lambda s, v: (s * x + v, None), vector**2, table[1:3])[0])

    def by_hand(x, n):
        a, b, c = texture.sample(x, x * x)[0], tuff.gather(sines, n), tuff.cos(x)
        return ((a * a + b * b + c * c) * x + 3) * x + 6

    def looped(f):
        def body(n, x):
            return n + 1, tuff.cond(x > 0.5, lambda: f(x / 2, n), lambda: x) / 4 + 0.5

        return lambda x: tuff.while_loop(lambda n, _: n < 3, body, (ctx.zeros(5, np.int64), x))[1]

    sines = tuff.sin(table)
    assert_agree(ctx, looped(copied(ctx, f, 0.0, 0)), looped(by_hand), 5)


def test_calls_replay_and_do_not_grow(fresh):
    table = fresh.array([1.0, 2.0])
    g, counts = copied(fresh, lambda x, rate: tuff.sum(table * x) * rate, table, 0.0), []
    fresh.reset()
    for rate in range(2, 12):
        y = g([3, 4], rate)
        assert y.is_evaluated and y.item() == 11 * rate
        stats = fresh.stats()
        counts.append((stats.live_nodes, stats.device_bytes, stats.kernels_compiled))
    assert counts[1] == counts[-1]
    del g, y
    assert fresh.stats().live_nodes == 0


def test_it_is_exported_again_and_pickled(ctx):
    g = copied(ctx, lambda pair: {"sum": pair[0] + 2 * pair[1]}, [1, 2])
    data = tuff.export_function(g)
    assert data == tuff.export_function(g, [3, 4])
    for again in tuff.import_function(data, ctx), pickle.loads(pickle.dumps(g)):
        assert again([3, 4])["sum"].item() == 11


def test_it_is_unpickled_into_the_context_of_its_arrays(fresh):
    x = fresh.array([1.0, 2.0])
    g, y = pickle.loads(pickle.dumps((copied(fresh, lambda v: v * v, x), x)))
    assert g(y).tolist() == [1, 4] and g([3, 4]).context is fresh


def test_it_keeps_its_faults_and_prints(fresh):
    table, lines = fresh.array([1.0, 2.0]), []
    g = copied(fresh, lambda at: tuff.debug_print(tuff.gather(table, at), "got"), table.astype(int))
    fresh.set_log(lambda topic, line: lines.append(line))
    assert g([1, 0]).tolist() == [2, 1]
    assert any("got" in line for line in lines)
    with pytest.raises(tuff.OutOfRangeError):
        g([1, 2]).numpy()


def test_another_process_calls_it(ctx, tmp_path):
    (tmp_path / "f").write_bytes(tuff.export_function(lambda x: x**3, ctx.array(0.0)))
    code = "import tuff; print(tuff.hessian(tuff.import_function(open('f', 'rb').read()))(2.0))"
    assert float(run_python("-c", code, cwd=tmp_path, TUFF_DEVICE="cpu").stdout) == 12


def test_a_function_from_version_0_2_0_opens(ctx):
    """stored/make_function.py has the function, and wrote the file."""
    g = tuff.import_function((Path(__file__).parent / "stored/function.tuff").read_bytes(), ctx)
    x, rate = tuff.variable([ctx.array(np.linspace(0.1, 2, 20)), ctx.array(0.5)])
    found = g(x, {"rate": rate, "trips": 3})
    start, weights = x.numpy(), np.arange(20)
    last = start / (1 + 4 * 0.5 * start)
    assert_close(found["decay"].last, last)
    assert_close(found["decay"].slope, weights * (last / start) ** 2)
    assert_close(tuff.grad(found["decay"].slope.sum(), rate), -8 * weights @ (last**3 / start**2))
    assert_close(found["powers"][0], start / 8)
    assert_close(tuff.grad(found["powers"][0].sum(), rate), 0.75 * start.sum())
    assert_close(found["powers"][1], np.outer([1, 2], 4 * start**3))


def with_structure(ctx, structure):
    data = tuff.export_function(lambda x, y: (x + y, x), 0.0, 0.0)
    function = abi.tuff_frozen_import(ctx.handle, data, len(data))
    assert abi.tuff_frozen_set_structure(function, structure.encode()) == abi.TUFF_OK
    data = take_blob(abi.tuff_frozen_export(function, 0, ctypes.POINTER(abi.tuff_array)(), 0))
    abi.tuff_release(function)
    return data


def test_a_function_from_c_is_flat(ctx):
    assert [y.item() for y in tuff.import_function(with_structure(ctx, ""), ctx)(1, 2)] == [3, 1]


@pytest.mark.parametrize(
    "result",
    [
        '"array"',
        '["array", "array"]',
        '{"set": ["array", "array"]}',
        '{"dict": [["a", "array"], ["a", "array"]]}',
        '{"dict": [[[], "array"], ["a", "array"]]}',
        '{"record": [[1, "array"], ["a", "array"]], "name": "R"}',
        '{"tuple": ["array", "array", {"vector": 0}]}',
        '{"vector": ["array", {"list": ["array"]}]}',
        '{"tuple": [' * 5000,
        "__import__('os')",
    ],
    ids=lambda text: text[:30],
)
def test_a_false_structure_is_refused(ctx, result):
    data = with_structure(ctx, f'{{"arguments": ["array", "array"], "result": {result}}}')
    with pytest.raises(tuff.FormatError, match="structure"):
        tuff.import_function(data, ctx)


def misuses(ctx):
    x = ctx.ones(3)
    g, data = copied(ctx, lambda x, o: x * o["k"], x, {"k": 1.0}), tuff.export_function(abs, x)
    adam, texture = tuff.optim.Adam(x), tuff.Texture(ctx.ones((3, 1)))
    mesh = tuff.Mesh(ctx.array(np.eye(3)), [[0, 1, 2]])
    ruled = tuff.custom_derivative(tuff.sin, jvp=lambda xs, y, ts: ts[0])
    large = copied(ctx, lambda x: tuff.sum(tuff.sin(x * ctx.arange(999, float))), 0.0)

    def export(f):
        return lambda: tuff.export_function(f, x)

    def in_lane(f):
        return lambda: tuff.while_loop(lambda v: v < 0, f, (x,))

    def in_scan(x):
        return tuff.scan(lambda s, _: (ruled(s), None), tuff.concatenate([x] * 50), length=2)[0]

    return [
        (lambda: g(ctx.ones(4), {"k": 1}), tuff.ShapeError, r"shape \[4\].*shape \[3\].*vmap"),
        (lambda: g(x.astype(np.float32), {"k": 1}), tuff.DTypeError, "f32.*f64; cast"),
        (lambda: g(x), tuff.ArgumentError, "with 2 arguments"),
        (lambda: g(x, {"j": 1}), tuff.ArgumentError, r"argument 1 has the entries \['j'\]"),
        (in_lane(lambda v: g(v, {"k": v})), tuff.ShapeError, "iterate"),
        (in_lane(large), tuff.UnsupportedError, "too large.*iterate"),
        (export(ruled), tuff.UnsupportedError, "custom rule"),
        (export(in_scan), tuff.UnsupportedError, "custom rule"),
        (export(tuff.host_function(np.exp)), tuff.UnsupportedError, "host function"),
        (export(adam.step), tuff.UnsupportedError, "changes an optimiser"),
        (export(lambda x: adam.descend(adam.parameters @ x)), tuff.UnsupportedError, "optimiser"),
        (
            export(lambda x: setattr(texture, "texels", x[:, None])),
            tuff.UnsupportedError,
            "texture",
        ),
        (
            export(lambda x: setattr(mesh, "vertices", x + mesh.vertices)),
            tuff.UnsupportedError,
            "mesh",
        ),
        (export(lambda x: x.numpy()), tuff.StateError, "read"),
        (export(lambda x: "text"), tuff.DTypeError, "results.*str"),
        (export(lambda x: {(1, 2): x}), tuff.DTypeError, "keys"),
        (export(lambda x: tuff.export_function(abs, x)), tuff.StateError, "before or after"),
        (export(lambda x: 1 / 0), ZeroDivisionError, "division"),
        (lambda: tuff.export_function(abs, "text"), tuff.DTypeError, "functools.partial"),
        (lambda: tuff.import_function(data[:-1], ctx), tuff.FormatError, "cut short"),
        (lambda: tuff.import_function(tuff.export_arrays(x), ctx), tuff.FormatError, "a function"),
        (lambda: tuff.import_arrays(data, context=ctx), tuff.FormatError, "arrays"),
    ]


def test_misuse_names_its_cause_and_leaves_the_context_usable(fresh):
    for misuse, kind, cause in misuses(fresh):
        with pytest.raises(kind, match=cause):
            misuse()
        assert tuff.vmap(tuff.sum)(fresh.ones((2, 3))).tolist() == [3, 3]
    fresh.reset()


def test_an_optimiser_and_a_texture_may_be_made_inside(ctx):
    def f(x):
        sgd = tuff.optim.SGD(x, rate=0.25)
        sgd.descend(tuff.sum(sgd.parameters**2))
        return tuff.Texture(sgd.parameters[:, None]).sample(0.5)[0]

    assert copied(ctx, f, ctx.ones(2))([2, 6]).item() == 2


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_a_pickle_keeps_the_history_of_loops_and_their_reverses(ctx, dtype):
    start, rows = np.linspace(1, 2, 33), np.array([[0.5], [2], [0.25]])
    x, factors = tuff.variable([ctx.array(start, dtype), ctx.array(rows, dtype)])
    _, ys = tuff.scan(lambda s, row: (s * row, s * row), x, factors, reverse=True)
    _, y = tuff.iterate(lambda i, s: i < 2, lambda i, s: (i + 1, s * factors[1]), (0, ys[0]))
    slope = tuff.grad(tuff.sum(y * y), x)
    for home in ctx, tuff.Context("cpu"):
        there = tuff.import_arrays(tuff.export_arrays([x, factors, y, slope]), context=home)
        assert_same(tuff.grad(there[2].sum(), there[0]), np.ones(33, dtype))
        assert_same(there[3], (2 * start).astype(dtype))
        expected = 2 * start.sum() * np.array([[2], [6], [2]]) / rows
        assert_same(tuff.grad(there[3].sum(), there[1]), expected.astype(dtype))


@pytest.mark.parametrize("number", [1e5, 1e-9])
def test_a_number_beyond_its_arguments_range_is_refused(ctx, number):
    x = ctx.array([1000.0], np.float16)
    divide = tuff.import_function(tuff.export_function(lambda a, k: a / k, x, 1.0), ctx)
    assert divide(x, 4.0).item() == 250
    with pytest.raises(tuff.ArgumentError, match="beyond the range of float16"):
        divide(x, number)
