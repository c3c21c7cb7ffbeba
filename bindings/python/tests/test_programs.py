"""vmap, scan and iterate, beyond what random programs reach: arguments, faults and memory."""

import dataclasses
import threading

import numpy as np
import pytest

import plain_programs
import tuff
from plain_programs import derivatives
from support import assert_close, assert_same

RANDOM = np.random.default_rng(0)
# A size that stays in one kernel's registers, and one that is launched for each trip.
SIZES = [3, 100]


def launches(ctx, *arrays):
    before = ctx.stats().kernels_launched
    tuff.eval(*arrays)
    return ctx.stats().kernels_launched - before


def assert_agree(ctx, make, *shapes):
    """`make(xp)` is one function to second order, whether `xp` records loops or unrolls them."""
    point, direction = ([ctx.array(RANDOM.uniform(0.1, 0.9, s)) for s in shapes] for _ in "pd")
    found, expected = (derivatives(make(xp), point, direction) for xp in (tuff, plain_programs))
    for a, b in zip(found, expected, strict=True):
        assert_close(a, b, 1e-9, 1e-10)


@dataclasses.dataclass
class Ray:
    origin: object
    direction: object


def test_vmap_takes_structures_axes_and_names(ctx):
    origins, direction, times = RANDOM.normal(size=(3, 5)), np.arange(3.0), np.arange(5.0)

    def reach(ray, label, time):
        return {label: ray.origin + time * ray.direction, "fixed": ctx.array(direction), "no": None}

    mapped = tuff.vmap(reach, (Ray(1, None), None), {"end": -1, "fixed": None, "no": 0})
    found = mapped(Ray(ctx.array(origins), direction), "end", time=times.tolist())
    assert_close(found["end"], origins + times * direction[:, None])
    assert_same(found["fixed"], direction)
    assert found["no"] is None


@pytest.mark.parametrize("count", [0, 1, 4])
def test_a_shared_result_is_repeated(ctx, count):
    doubled, constant = tuff.vmap(lambda x: (2 * x, 7))(ctx.ones((count, 2)))
    assert_same(doubled, np.full((count, 2), 2.0))
    assert_same(constant, np.full(count, 7))


def test_each_element_has_its_own_gradient_for_a_captured_variable(ctx):
    w, xs = tuff.variable(ctx.array([1.0, 2.0])), RANDOM.normal(size=(5, 2))
    slopes = tuff.vmap(lambda x: tuff.grad(tuff.sum(w * x) ** 2, w))(ctx.array(xs))
    assert_close(np.asarray(slopes), 2 * (xs @ [1, 2])[:, None] * xs)
    assert_close(tuff.grad(tuff.sum(w * w), w), [2, 4])


def test_a_derivative_that_a_placeholder_would_cut_is_an_error(ctx):
    w = tuff.variable(ctx.array(2.0))
    with pytest.raises(tuff.DerivativeError, match="variable from outside"):
        tuff.vmap(lambda x: tuff.grad(w * x, w))(w * ctx.ones(3))
    with pytest.raises(tuff.DerivativeError, match="variable from outside"):
        tuff.scan(lambda s, _: (s * w, tuff.grad(s * w, w)), ctx.array(1.0), length=2)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("bad", [-1, 0])
def test_an_index_beyond_its_own_element_is_a_fault(ctx, size, bad):
    rows, index = ctx.ones((3, size)), ctx.array([0, bad or size, 1])

    def in_loop(row, at):
        return tuff.while_loop(lambda s: s < 1, lambda s: s + 1 + tuff.gather(row, at), (0.0,))[0]

    def in_scan(row, at):
        return tuff.scan(lambda s, _: (s * tuff.gather(s, at), None), row, length=2)[0]

    for f in tuff.gather, lambda row, at: tuff.scatter_add(row, at, 1.0), in_loop, in_scan:
        with pytest.raises(tuff.OutOfRangeError):
            tuff.vmap(f)(rows, index).numpy()


@pytest.mark.parametrize("size", SIZES)
def test_a_fault_in_a_row_or_a_condition_is_reported(ctx, size):
    table = ctx.ones(size)
    _, rows = tuff.scan(lambda s, at: (s, s * tuff.gather(s, at)), table, [0, size, 1])
    overrun = tuff.iterate(lambda i, s: tuff.gather(s, i) > 0, lambda i, s: (i + 1, s), (0, table))
    for result in rows, overrun[1]:
        with pytest.raises(tuff.OutOfRangeError):
            result.numpy()


@pytest.mark.parametrize("size", SIZES)
def test_a_body_that_never_runs_has_no_fault(ctx, size):
    def guarded(at):
        def body(total):
            return total + tuff.gather(table, at)

        return tuff.iterate(lambda total: (at < 2) & (total[0] < 5), body, ctx.zeros(size))[0]

    table = tuff.variable(ctx.array([2.0, 7.0]))
    totals = tuff.vmap(guarded)(ctx.array([0, 9, 1]))
    assert totals.tolist() == [6, 0, 7]
    assert tuff.grad(totals.sum(), table).tolist() == [3, 1]
    assert guarded(ctx.array(9)).item() == 0


@pytest.mark.parametrize("trips", [3, 300])
@pytest.mark.parametrize("is_counted", [True, False])
def test_a_recurrent_network_with_products_outside_its_trips(device, is_counted, trips):
    """Its weights' cotangents are summed in blocks of trips."""

    def make(xp):
        def f(w, u, v, xs):
            def step(h, x):
                h = tuff.tanh((w - 0.5) @ h / 4 + x @ (u - 0.5))
                return h, tuff.sum((v @ h) ** 2)

            if is_counted:
                return tuff.mean(xp.scan(step, tuff.zeros_like(w[0]), xs)[1])
            start = tuff.zeros_like(w[0, 0], np.int32), w[0]
            return xp.iterate(
                lambda i, h: i < trips, lambda i, h: (i + 1, step(h, xs[i])[0]), start
            )[1]

        return f

    if trips > 3 and device != "cpu":
        trips = 20
    with tuff.Context(device) as ctx:
        assert_agree(ctx, make, (24, 24), (20, 24), (3, 24), (trips, 20))


def test_a_ray_that_loops_is_one_kernel(fresh):
    def march(direction):
        def distance(p):
            return tuff.norm(p - centre) - 1

        def advance(p, trips):
            return p + distance(p) * direction / tuff.norm(direction), trips + 1

        return tuff.iterate(lambda p, n: distance(p) > 1e-9, advance, (fresh.zeros(3), 0))

    centre = fresh.array([0.0, 0.0, 3.0])
    directions = np.column_stack([RANDOM.uniform(-0.2, 0.2, (500, 2)), np.ones(500)])
    hits, trips = tuff.vmap(march)(fresh.array(directions))
    assert launches(fresh, hits, trips) == 1
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    along = 3 * unit[:, 2]
    assert_close(hits, unit * (along - np.sqrt(along**2 - 8))[:, None], 1e-7)
    assert len(set(trips.tolist())) > 3


def test_small_sorts_products_and_gathers_are_one_kernel(fresh):
    def f(m, v):
        return tuff.cumsum(tuff.sort(m @ v))[tuff.argmax(v)]

    m, v = RANDOM.normal(size=(40, 5, 5)), RANDOM.normal(size=(40, 5))
    found = tuff.vmap(f)(fresh.array(m), fresh.array(v))
    assert launches(fresh, found) == 1
    sums = np.cumsum(np.sort(np.einsum("bij,bj->bi", m, v)), 1)
    assert_close(found, sums[np.arange(40), v.argmax(1)])


def test_a_scan_of_small_state_is_one_kernel(fresh):
    turn = fresh.array([[0.6, -0.8], [0.8, 0.6]])
    last, xs = tuff.scan(lambda v, _: (turn @ v, v[0]), fresh.array([1.0, 0.0]), length=1000)
    assert launches(fresh, last, xs) == 1
    assert_close(xs, np.cos(np.arctan2(0.8, 0.6) * np.arange(1000)), atol=1e-11)


def test_textures_and_meshes_are_mapped(ctx):
    def make(xp):
        def own_texture(texels, place):
            return tuff.stack(tuff.Texture(texels).sample(place[0], place[1]))

        def depth(corners, places):
            mesh = tuff.Mesh(corners + np.array([[-3, -3, 2], [6, -3, 2], [-3, 6, 2]]), [[0, 1, 2]])
            return xp.vmap(lambda p: mesh.intersect((p[0], p[1], 0.0), (0.0, 0.1, 1.0)).t)(places)

        return lambda texels, corners, places: (
            xp.vmap(own_texture)(texels, places) * depth(corners, places)[:, None]
        )

    assert_agree(ctx, make, (3, 4, 4, 2), (3, 3), (3, 2))


@pytest.mark.parametrize("size", SIZES)
def test_host_functions_and_rules_that_read_are_mapped_and_scanned(ctx, size):
    exp = tuff.host_function(np.exp, jvp=lambda xs, y, ts: y * ts[0])

    def make(xp):
        def trip(state, row):
            return exp(-state * row), state

        return lambda x, rows: xp.vmap(lambda x: xp.scan(trip, x, rows)[1])(x)

    assert_agree(ctx, make, (2, size), (3, size))

    def read(xs, y, seed):
        return (ctx.array(2 * xs[0].numpy() * seed.numpy()),)

    square, x = tuff.custom_derivative(lambda x: x * x, vjp=read), RANDOM.normal(size=(3, 2))
    assert_close(tuff.gradient(lambda x: tuff.vmap(square)(x).sum())(ctx.array(x)), 2 * x)
    assert_close(
        tuff.jacobian(lambda x: square(x)[:2])(ctx.array(x[:, 0])), np.diag(2 * x[:, 0])[:2]
    )


def test_a_batch_too_large_for_memory_runs_in_chunks(device):
    def f(x, w):
        return tuff.sum(tuff.sort(tuff.sin(x * w))[-3:])

    xs, w = RANDOM.uniform(0, 1, 2003), np.linspace(0, 1, 1000)
    with tuff.Context(device, memory_limit=8 << 20) as ctx:
        x = tuff.variable(ctx.array(xs))
        y = tuff.vmap(f, (0, None))(x, ctx.array(w))
        assert_close(y, np.sin(xs[:, None] * w[-3:]).sum(1))
        assert_close(tuff.grad(y.sum(), x), (w[-3:] * np.cos(xs[:, None] * w[-3:])).sum(1))


@pytest.mark.parametrize("size", SIZES)
def test_scan_takes_structures_host_scalars_and_every_type(ctx, size):
    def step(state, x):
        total = state["total"] + tuff.sum(x[0])
        return {"total": total, "count": state["count"] + 1}, (x[0] > 1, state["count"], x[1])

    rows = np.float32(np.arange(3 * size).reshape(3, size))
    halves = np.float16([0.5, -0.0, 2])
    last, ys = tuff.scan(step, {"total": 0.0, "count": 0}, (ctx.array(rows), halves), reverse=True)
    assert_same(last["total"], rows.sum())
    for found, expected in zip(ys, [rows > 1, np.array([2, 1, 0]), halves], strict=True):
        assert_same(found, expected)
    assert np.signbit(ys[2].numpy()[1])


@pytest.mark.parametrize("size", SIZES)
def test_a_loop_may_make_no_trips(ctx, size):
    x = tuff.variable(ctx.ones(size))
    last, ys = tuff.scan(lambda s, row: (s * row, s), x, ctx.ones((0, size)))
    (same,) = tuff.iterate(lambda s: s[0] > 2, lambda s: s * s, (x,))
    assert ys.shape == (0, size)
    assert_same(tuff.grad(tuff.sum(last + 2 * same), x), np.full(size, 3.0))


@pytest.mark.parametrize("size", SIZES)
def test_half_derivatives_are_summed_in_single_precision(ctx, size):
    gain, ones = tuff.variable(ctx.array(np.float16(1))), ctx.ones(size, np.float16)
    _, ys = tuff.scan(lambda s, _: (s, s[0] * gain), ones, length=3000)
    assert tuff.grad(ys.astype(np.float32).sum(), gain).item() == 3000


@pytest.mark.parametrize("is_counted", [True, False])
def test_reverse_mode_keeps_to_the_memory_limit(device, is_counted):
    """The states would take 19 MB."""
    trips, start = 300, RANDOM.uniform(0.5, 1, 8192)
    with tuff.Context(device, memory_limit=3 << 20) as ctx:
        x, rate = tuff.variable([ctx.array(start), ctx.array(0.01)])

        def step(i, v):
            return i + 1, v / (1 + rate * v)

        if is_counted:
            (_, y), _ = tuff.scan(lambda state, _: (step(*state), None), (0, x), length=trips)
        else:
            _, y = tuff.iterate(lambda i, v: i < trips, step, (0, x))
        exact = start / (1 + trips * 0.01 * start)
        for reads_first in False, True:
            loss = tuff.sum(y * (1 + reads_first))
            slopes = tuff.grad(loss, [x, rate])
            tuff.eval(loss, [] if reads_first else slopes)
            assert_close(slopes[0] / (1 + reads_first), (exact / start) ** 2, 1e-10)
            assert_close(slopes[1] / (1 + reads_first), -trips * np.sum(exact**2), 1e-10)


def test_products_that_were_not_kept_are_computed_again(device):
    """A rotation by a fixed angle, in each of 256 planes."""
    turn, trips = np.kron(np.eye(256), np.float32([[0.6, -0.8], [0.8, 0.6]])), 200
    slopes = []
    for limit in 0, 7 << 20:
        with tuff.Context(device, memory_limit=limit) as ctx:
            w, start = tuff.variable(ctx.array(turn, np.float32)), ctx.ones((512, 8), np.float32)
            last, _ = tuff.scan(lambda v, _, w=w: (w @ v, None), start, length=trips)
            slopes.append(tuff.grad(tuff.sum(last * last), w).numpy())
    # Scaling the rotation scales the squared length by its 400th power.
    assert_close([np.sum(slope * turn) for slope in slopes], [2 * trips * 4096] * 2, 1e-3)
    assert_close(slopes[0], slopes[1], 1e-3, 0.1)


def test_a_value_and_its_gradient_share_one_forward_run(fresh):
    x = tuff.variable(fresh.ones(100))
    last, ys = tuff.scan(lambda s, _: (tuff.sin(s), s), x, length=50)
    assert launches(fresh, tuff.grad(tuff.sum(last * last), x)) < 110
    assert launches(fresh, last, ys) == 0


def test_state_is_updated_in_place(device):
    """A copy for each trip would not fit."""
    with tuff.Context(device, memory_limit=20 << 20) as ctx:

        def step(cells, at):
            return tuff.scatter(cells, at + ctx.array([0, 1]), cells[at - 1] + 1), None

        last, _ = tuff.scan(step, ctx.zeros(1 << 20), ctx.arange(20) + 1)
        assert last[:23].tolist() == [*range(21), 20, 0]


def test_a_scan_does_not_wait_for_the_device(fresh):
    last, _ = tuff.scan(lambda s, row: (s + row, None), fresh.zeros(100), fresh.ones((200, 100)))
    assert_same(last, np.full(100, 200.0))
    assert fresh.stats().submissions < 50


@pytest.mark.parametrize("size", SIZES)
def test_frozen_loops_replay_with_new_numbers(ctx, size):
    traced = []

    @tuff.freeze
    def decay(x, rate):
        return x * rate

    @tuff.freeze
    def slope(x, rate):
        traced.append(1)

        def loss(x):
            run = tuff.vmap(
                lambda x: tuff.scan(lambda s, _: (decay(s, rate), None), x, length=3)[0]
            )
            return tuff.sum(run(x) ** 2)

        return tuff.gradient(loss)(x)

    for rate in 0.5, 1.0, 2.0:
        x = RANDOM.normal(size=(2, size))
        assert_close(slope(ctx.array(x), rate), 2 * rate**6 * x)
    assert len(traced) == 1


def test_an_endless_loop_can_be_cancelled(fresh):
    (x,) = tuff.iterate(lambda x: x[0] > 0, lambda x: x * x, (fresh.ones(100),))
    done = threading.Event()

    def cancel():
        while not done.wait(0.05):
            fresh.cancel()

    (thread := threading.Thread(target=cancel)).start()
    with pytest.raises(tuff.CancelledError):
        x.numpy()
    done.set()
    thread.join()
    assert (fresh.ones(2) + fresh.array([1.0, 2.0])).tolist() == [2, 3]


@pytest.mark.parametrize("size", SIZES)
def test_training_through_a_scan_does_not_grow(fresh, size):
    adam, counts = tuff.optim.Adam(fresh.ones(size), rate=0.01), []
    for _ in range(12):
        w = adam.parameters
        run = tuff.vmap(lambda x, w=w: tuff.scan(lambda s, _: (tuff.sin(s * w), s), x, length=3))
        adam.descend(tuff.sum(run(fresh.ones((2, size)))[0]))
        stats = fresh.stats()
        counts.append((stats.live_nodes, stats.device_bytes, stats.kernels_compiled))
    assert counts[4] == counts[-1]


def misuses(ctx):
    x, rows = ctx.ones(3), ctx.ones((4, 3))
    texture, adam = tuff.Texture(ctx.ones((2, 1))), tuff.optim.Adam(x)
    leaked = []
    tuff.vmap(lambda v: leaked.extend([v + 1, tuff.Texture(v.reshape(1, 1))]))(x)

    def scan(step):
        return lambda: tuff.scan(step, x, rows)

    def loop(cond, body):
        return lambda: tuff.iterate(cond, body, (x,))

    return [
        (lambda: tuff.vmap(tuff.minimum)(x, rows), tuff.ShapeError, "3 elements.*has 4"),
        (lambda: tuff.vmap(abs, 1)(x), tuff.ShapeError, "no axis 1"),
        (lambda: tuff.vmap(abs, 0, 2)(x), tuff.ShapeError, "no axis 2"),
        (lambda: tuff.vmap(abs, None)(x), tuff.ArgumentError, "shares them all"),
        (lambda: tuff.vmap(abs, (0, 0))(x), tuff.ArgumentError, "2 entries"),
        (lambda: tuff.vmap(abs, 0, None)(x), tuff.ArgumentError, "differs between"),
        (lambda: tuff.vmap(lambda v: v if v > 0 else -v)(x), tuff.StateError, "no value to read"),
        (lambda: leaked[0] + 1, tuff.StateError, "has ended"),
        (lambda: leaked[1].sample(0.5), tuff.StateError, "has ended"),
        (scan(lambda s, row: (s[1:], None)), tuff.ShapeError, r"\[3\].*\[2\]"),
        (scan(lambda s, row: (s > 0, None)), tuff.DTypeError, "f64.*bool"),
        (scan(lambda s, row: s + row), tuff.ArgumentError, "returns a pair"),
        (scan(lambda s, row: (s, adam.step(x))), tuff.StateError, "cannot change an optimiser"),
        (
            scan(lambda s, _: (s, setattr(texture, "texels", s[:2, None]))),
            tuff.StateError,
            "change",
        ),
        (lambda: tuff.scan(min, x), tuff.ArgumentError, "or a length"),
        (lambda: tuff.scan(min, x, rows, 5), tuff.ShapeError, "5 trips"),
        (loop(lambda v: v > 0, abs), tuff.ShapeError, "one element"),
        (loop(lambda v: v[0] > 0, tuff.host_function(np.exp)), tuff.UnsupportedError, "host"),
        (lambda: tuff.while_loop(lambda v: v > 0, tuff.sum, (x,)), tuff.StateError, "iterate"),
    ]


def test_misuse_names_its_cause_and_leaves_the_context_usable(fresh):
    for misuse, kind, cause in misuses(fresh):
        with pytest.raises(kind, match=cause):
            misuse()
        assert tuff.vmap(tuff.sum)(fresh.ones((2, 3))).tolist() == [3, 3]
    fresh.reset()


def test_a_rule_sees_the_seed_of_each_trip(ctx):
    clip = tuff.custom_derivative(lambda x: x, vjp=lambda _, __, c: (tuff.clip(c, -0.5, 0.5),))
    w = tuff.variable(ctx.array(1.0))
    last, _ = tuff.scan(lambda total, x: (total + clip(w) * x, None), 0.0, ctx.ones(3))
    assert tuff.grad(last, w).item() == 1.5
    assert tuff.jacobian(clip)(ctx.ones(2)).tolist() == [[0.5, 0], [0, 0.5]]


def test_a_rule_on_a_shared_value_sees_the_seed_of_each_element(ctx):
    clip = tuff.custom_derivative(lambda x: x, vjp=lambda _, __, c: (tuff.clip(c, -0.5, 0.5),))
    w = tuff.variable(ctx.array(1.0))

    def in_a_scan(x):
        return tuff.scan(lambda total, _: (total + clip(w) * x, None), 0.0, length=2)[0]

    for function, slope in (lambda x: clip(w) * x, 1.25), (in_a_scan, 2.5):
        total = tuff.vmap(function)(ctx.array([1.0, 0.25, 3.0])).sum()
        assert tuff.grad(total, w).item() == slope


def test_a_linear_rule_on_a_shared_value_is_not_repeated(ctx):
    double = tuff.custom_derivative(lambda x: x, vjp=lambda _, __, c: (2 * c,))
    w = tuff.variable(ctx.ones((5, 7)))
    slope = tuff.grad(tuff.vmap(lambda x: x @ double(w))(ctx.ones((100, 5))).sum(), w)
    assert "[100, 5, 7]" not in tuff.graph_text(slope)
    assert np.all(slope.numpy() == 200)


def test_what_a_loop_stores_counts_towards_the_chunks(device):
    def spread(x):
        return tuff.mean(tuff.cumsum(x * tuff.ones_like(ramp))) / 1000.5

    def twice(x):
        return tuff.iterate(lambda i, _: i < 2, lambda i, y: (i + 1, spread(y)), (0, x))[1]

    with tuff.Context(device, memory_limit=6 << 20) as ctx:
        ramp, xs = ctx.array(np.arange(2000.0)), np.linspace(0, 1, 1000)
        assert_close(tuff.vmap(twice)(ctx.array(xs)).numpy(), xs, 1e-12)


def test_a_finished_element_makes_no_nan_and_prints_nothing(device, capfd):
    def body(i, total):
        return i - 1, total + tuff.sqrt(tuff.debug_print(i, "left") - 1)

    with tuff.Context(device, check_nan=True) as ctx:
        run = tuff.vmap(lambda n: tuff.iterate(lambda i, _: i > 0, body, (n, ctx.ones(100)))[1][0])
        assert run(ctx.array([0.0, 2.0])).tolist() == [1, 2]
    assert "".join(capfd.readouterr()).count("left") == 2


def test_a_tuple_of_lists_is_a_structure(ctx):
    total, _ = tuff.scan(lambda s, p: (s + p[0] * p[1], None), ctx.array(0), ([1, 2], [3, 4]))
    assert total.item() == 11


def test_the_reverse_of_a_scatter_in_a_scan_adds_no_whole_array(ctx):
    x = tuff.variable(ctx.ones(5000))
    last, _ = tuff.scan(lambda c, i: (tuff.scatter(c, i, c[i - 1] / 2), None), x, np.arange(1, 4))
    slopes = tuff.grad(last[3], x)
    assert "5000 lanes" not in tuff.plan_text(slopes).split("for each trip of")[1]
    assert slopes[:5].tolist() == [0.125, 0, 0, 0, 0]


@pytest.mark.parametrize("size", [40, 256])
def test_a_long_scan_of_many_numbers_is_one_lane_on_the_cpu(size):
    def make(xp):
        def last_and_peaks(start, rates):
            def step(y, _):
                y = y + tuff.concatenate([rates[:1], rates[1:] * tuff.sin(y[:-1])]) / 256
                return y, tuff.max(y[:8])

            last, peaks = xp.scan(step, start, length=256)
            return tuff.sum(last * last) + tuff.sum(peaks)

        return last_and_peaks

    with tuff.Context("cpu") as context:
        assert_agree(context, make, (size,), (size,))
        assert launches(context, make(tuff)(*context.array(RANDOM.random((2, size))))) < 16
