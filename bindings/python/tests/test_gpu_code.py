"""The code that only a GPU, or one vendor's GPU, gets. Switches give it to any Vulkan driver, and
each test finds in the dumped modules that it did."""

import itertools

import numpy as np
import pytest

import meshes
import tuff

# SPIR-V's numbers, for instructions and for their operands.
EXECUTION_MODE, CAPABILITY, VARIABLE, DECORATE, IS_NAN, DIFFERS = 16, 17, 59, 71, 156, 183
ALL_EQUAL, BROADCAST_FIRST, SUBGROUP_INTEGER_SUM, QUERY_TYPE = 336, 338, 349, 4479
WORK_GROUP, NO_CONTRACTION, RAY_QUERY = 4, 42, 4472
COOPERATIVE_MATRIX, RECONVERGES, FLOAT_CONTROLS_2 = 6022, 6023, 6029
SPECIALS = [0.0, -0.0, 1.5, -3.0, np.inf, np.nan]


class Gpu:
    def __init__(self, device, monkeypatch, folder):
        self.device, self.monkeypatch, self.folder = device, monkeypatch, folder
        self.opened = 0

    def open(self, fast_math=False, **switches):
        self.opened += 1
        switches = {"as_hardware": 1, "dump": self.folder / str(self.opened), **switches}
        with self.monkeypatch.context() as patch:
            for name, value in switches.items():
                patch.setenv(f"TUFF_VULKAN_{name.upper()}", str(value))
            return tuff.Context(self.device, fast_math=fast_math)

    def modules(self):
        """Those of the last context."""
        return list((self.folder / str(self.opened)).glob("*.spv"))

    def emitted(self, opcode):
        """The operands of each such instruction."""
        found = []
        for path in self.modules():
            words, at = np.fromfile(path, np.uint32).tolist(), 5
            while at < len(words):
                end = at + (words[at] >> 16)
                found += [words[at + 1 : end]] * (words[at] & 0xFFFF == opcode)
                at = end
        return found

    def has(self, capability):
        return [capability] in self.emitted(CAPABILITY)

    def has_fast_path(self):
        return any(a == b for _, _, a, b in self.emitted(DIFFERS))

    def has_shared_memory(self):
        return any(operands[2] == WORK_GROUP for operands in self.emitted(VARIABLE))


@pytest.fixture
def gpu(device, monkeypatch, tmp_path):
    if not device.startswith("vulkan"):
        pytest.skip("only Vulkan has this code")
    return Gpu(device, monkeypatch, tmp_path)


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected)
    is_number = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(found[is_number]), np.signbit(expected[is_number]))


def polynomial_slopes(context, dtype):
    """Over a hundred products of the chain rule, for every pairing of zeros, infinities and NaN."""
    rows = np.array(list(itertools.product(SPECIALS, repeat=4)), dtype)
    rows = np.concatenate([rows, np.random.default_rng(0).uniform(-1, 1, (200, 4)).astype(dtype)])
    a, b, c, seed = (tuff.variable(context.array(column.copy())) for column in rows.T)
    y = a
    for _ in range(14):
        y = tuff.where(c < 0, y * b, c * b - y * a) + c * y
    slopes = tuff.grad(tuff.sum(y * seed), [a, b, c])
    tuff.eval(slopes)
    return np.stack([slope.numpy() for slope in slopes])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_plain_products_first_keep_every_bit(gpu, dtype):
    expected = polynomial_slopes(tuff.Context("cpu"), dtype)
    assert_same_bits(polynomial_slopes(gpu.open(), dtype), expected)
    assert gpu.has_fast_path()


def test_plain_products_first_past_roots_and_in_a_loop_that_scatters(gpu):
    def slopes(context):
        x = tuff.variable(context.array(np.float32([0, 0.25, 1, 4, -1, 0] * 4)))
        table = tuff.variable(context.array(np.float32([0.5, 0, 2])))
        trips = context.array(np.arange(24, dtype=np.int32) % 4)

        def step(i, y):
            root = tuff.sqrt(y * y * tuff.gather(table, i))
            return i + 1, tuff.where(x > 0, root * tuff.sqrt(x) * y + x * y, y * x * x)

        _, y = tuff.while_loop(lambda i, _: i < trips, step, (tuff.zeros_like(trips), x))
        return np.concatenate([it.numpy() for it in tuff.grad(tuff.sum(y), [x, table])])

    np.testing.assert_allclose(slopes(gpu.open()), slopes(tuff.Context("cpu")), rtol=1e-5)
    assert gpu.has_fast_path()


@pytest.mark.parametrize("driver", ["radv", "moltenvk"])
def test_fast_math_still_takes_zero_times_infinity_as_zero(gpu, driver):
    found = polynomial_slopes(gpu.open(True, as_driver=driver), np.float32)
    expected = polynomial_slopes(tuff.Context("cpu"), np.float32)
    if driver == "radv" and not gpu.has(FLOAT_CONTROLS_2):
        pytest.skip("the driver has no shaderFloatControls2")
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-5)


def test_fast_math_on_metal_leaves_only_functions_uncontracted(gpu):
    x = np.linspace(-2, 2, 50, dtype=np.float32)
    for function, is_exact in [
        (lambda _, x: x * x * x - x, False),
        (lambda xp, x: xp.tanh(x), True),
    ]:
        found = function(tuff, gpu.open(True, as_driver="moltenvk").array(x)).numpy()
        np.testing.assert_allclose(found, function(np, x), atol=1e-6)
        assert any(it[1] == NO_CONTRACTION for it in gpu.emitted(DECORATE)) == is_exact


def test_a_scalar_factor_is_a_plain_one_until_it_is_zero_or_infinite(gpu):
    context, x = gpu.open(as_hardware=0), np.float32(SPECIALS)

    def slope(context, factor):
        variable = tuff.variable(context.array(np.ones_like(x)))
        return tuff.grad(tuff.sum(variable * factor * context.array(x)), variable).numpy()

    def check(*factors):
        for factor in factors:
            assert_same_bits(slope(context, factor), slope(tuff.Context("cpu"), factor))

    check(2.5, -3.0)
    assert len(gpu.modules()) == 1 and not gpu.emitted(IS_NAN)
    check(0.0, 2.5, np.inf, np.nan)
    assert len(gpu.modules()) == 2


def test_a_frozen_function_may_be_given_a_factor_of_zero(gpu):
    context = gpu.open()
    weights = context.array(np.float32([np.inf, 2]))

    @tuff.freeze
    def slope(x, factor):
        x = tuff.variable(x)
        return tuff.grad(tuff.sum(x * factor * weights), x)

    for factor in [2.0, 2.0, 2.0, 3.0, 3.0, 0.0, 2.0]:
        expected = [np.inf, 2 * factor] if factor else [0, 0]
        assert slope(context.array(np.float32([1, 1])), factor).numpy().tolist() == expected


@pytest.mark.parametrize("switches", [{}, {"as_driver": "radv"}, {"fast_math": True}])
def test_division_and_roots_over_the_whole_range(gpu, switches):
    context = gpu.open(**switches)
    for dtype in [np.float64] + [np.float32] * ("fast_math" not in switches):
        most = np.finfo(dtype).max
        values = [*SPECIALS, 49, most, -most / 3, np.finfo(dtype).tiny * 2**20]
        a, b = np.array(list(itertools.product(values, repeat=2)), dtype).T.copy()
        found = [context.array(a) / context.array(b), tuff.sqrt(context.array(a))]
        tuff.eval(found)
        with np.errstate(all="ignore"):
            for array, expected in zip(found, [a / b, np.sqrt(a)], strict=True):
                limits = np.finfo(dtype)
                np.testing.assert_allclose(array.numpy(), expected, 3 * limits.eps, limits.tiny)


def test_metal_joins_64_bits_without_its_subgroups(gpu):
    x = np.random.default_rng(0).integers(-(2**40), 2**40, 5000)
    for driver in ["moltenvk", "anv"]:
        context = gpu.open(as_driver=driver)
        counts = tuff.scatter_add(context.array(x[:3]), np.zeros(5000, np.uint32), x)
        assert tuff.sum(context.array(x)).item() == x.sum()
        assert counts.numpy().tolist() == [x[0] + x.sum(), x[1], x[2]]
        assert bool(gpu.emitted(SUBGROUP_INTEGER_SUM)) == (driver == "anv")


@pytest.mark.parametrize("switches", [{}, {"no_float_atomics": 1}, {"no_reconvergence": 1}])
def test_a_rows_channels_share_a_vote_and_retries_join(gpu, switches):
    context, rng = gpu.open(**switches), np.random.default_rng(0)
    # Long runs of one index, short runs, and a few indices in turn.
    rows = np.concatenate([np.arange(900) // 300, np.arange(900) // 3, rng.integers(0, 3, 900)])
    values = rng.integers(-9, 9, (3, len(rows))).astype(np.float32)
    found, expected = context.array(np.zeros(900, np.float32)), np.zeros(900, np.float32)
    index = context.array(rows.astype(np.uint32))
    for channel in range(3):
        found = tuff.scatter_add(found, 3 * index + channel, values[channel])
        np.add.at(expected, 3 * rows + channel, values[channel])
    np.testing.assert_array_equal(found.numpy(), expected)
    if "no_float_atomics" in switches:
        assert gpu.emitted(BROADCAST_FIRST)
    elif not gpu.emitted(BROADCAST_FIRST):
        # One that all share, and one for each that follows only where the first was won.
        assert len(gpu.emitted(ALL_EQUAL)) == 1 + 3
    if "no_reconvergence" in switches:
        assert all(operands[1] != RECONVERGES for operands in gpu.emitted(EXECUTION_MODE))


@pytest.mark.parametrize("switches", [{}, {"no_float_atomics": 1, "minimum_limits": 1}])
@pytest.mark.parametrize(
    ("how", "dtype"), [("add", "float32"), ("max", "float32"), ("min", "int32")]
)
def test_a_small_target_is_tallied_in_shared_memory(gpu, switches, how, dtype):
    context, rng, lanes = gpu.open(**switches), np.random.default_rng(0), 70_001
    combine = {"add": np.add, "max": np.maximum, "min": np.minimum}[how]
    for cells in [2000, 3, 17, 100]:
        # No lane reaches the last cell.
        index, mask = rng.integers(0, cells - 1, lanes, np.uint32), rng.random(lanes) < 0.9
        values, expected = rng.integers(-999, 999, lanes).astype(dtype), -np.zeros(cells, dtype)
        if dtype == "float32":
            values[0], mask[0] = np.nan, True
        found = getattr(tuff, f"scatter_{how}")(context.array(expected), index, values, mask)
        with np.errstate(invalid="ignore"):
            combine.at(expected, index[mask], values[mask])
        assert_same_bits(found.numpy(), expected)
        assert gpu.has_shared_memory() == (cells < 2000)


def test_a_tally_beside_a_reduction_and_with_an_index_out_of_range(gpu):
    context, rng = gpu.open(), np.random.default_rng(0)
    index, weights = rng.integers(0, 5, 80_000, np.uint32), rng.integers(-4, 5, 80_000)
    table = tuff.variable(context.array(np.arange(5, dtype=np.float32)))
    loss = tuff.sum(tuff.gather(table, index) * weights.astype(np.float32))
    tuff.eval(loss, slope := tuff.grad(loss, table))
    assert loss.item() == index @ weights
    np.testing.assert_array_equal(slope.numpy(), np.bincount(index, weights))
    index[-1] = 5
    with pytest.raises(IndexError):
        tuff.scatter_add(tuff.detach(table), index, weights.astype(np.float32)).numpy()


@pytest.mark.parametrize("transposed", [(False, True), (True, False)])
def test_f16_products_on_cooperative_matrices(gpu, transposed):
    context, rng = gpu.open(), np.random.default_rng(0)
    a, b = (np.float16(rng.integers(-8, 9, shape)) for shape in [(2, 70, 301), (2, 301, 33)])
    # A sum that f16 could not hold on the way, a subnormal, and an infinity.
    a[0, 0, :3], b[0, :3, 0] = [256, 1, -256], [512, 1, 512]
    a[0, 1], a[0, 2, -1] = np.eye(1, 301) * 2.0**-24, np.inf
    left, right = (
        tuff.swapaxes(context.array(x.swapaxes(1, 2).copy()), 1, 2) if flip else context.array(x)
        for x, flip in zip([a, b], transposed, strict=True)
    )
    with np.errstate(all="ignore"):
        expected = np.float16(np.float64(a) @ np.float64(b))
    np.testing.assert_array_equal((left @ right).numpy(), expected)
    if not gpu.has(COOPERATIVE_MATRIX):
        pytest.skip("the driver has no cooperative matrices")


def test_neighbouring_lanes_count_on_through_views(gpu):
    context = gpu.open()
    for shape in [(5, 7, 3), (6, 2, 9), (3, 5, 2)]:
        x = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)

        def formula(xp, x):
            return x[::-1, :, 1:] * x[:, :1, :-1] + xp.pad(x[1:, :-1, 1:], [(1, 0), (0, 1), (0, 0)])

        np.testing.assert_array_equal(formula(tuff, context.array(x)).numpy(), formula(np, x))


def test_the_gradient_of_a_matrix_product_takes_zero_times_infinity_as_zero(gpu):
    rng = np.random.default_rng(0)
    x, w, mask = (np.float32(rng.integers(-3, 4, (40, 40))) for _ in range(3))
    x[5], mask[5] = np.inf, 0
    context = gpu.open()
    variable = tuff.variable(context.array(w))
    slope = tuff.grad(tuff.sum(tuff.where(mask > 0, context.array(x) @ variable, 0)), variable)
    np.testing.assert_array_equal(slope.numpy(), np.nan_to_num(x, posinf=0).T @ (mask > 0))


def test_fast_math_takes_the_devices_triangle_test(gpu):
    context, rng = gpu.open(True), np.random.default_rng(0)
    (vertices, faces), (origins, directions) = meshes.soup(rng, 301), meshes.rays(rng, 500)
    mesh = tuff.Mesh(context.array(vertices), faces)
    for t_min, t_max in [(0, np.inf), (0.3, 0.8), (-1, 1)]:
        expected = meshes.brute_force(vertices, faces, origins, directions, t_min, t_max)
        meshes.assert_hits(mesh.intersect(origins, directions, t_min=t_min, t_max=t_max), expected)
        occluded = mesh.occluded(origins, directions, t_min=t_min, t_max=t_max).numpy()
        clear = expected.is_clear
        np.testing.assert_array_equal(occluded[clear], expected.t[clear] < np.inf)
    if not gpu.has(RAY_QUERY):
        pytest.skip("the driver has no ray queries")
    assert gpu.emitted(QUERY_TYPE)
