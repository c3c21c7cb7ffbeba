"""Linear algebra beyond the table of operations: blocks, failures, ties, and programs."""

import numpy as np
import pytest

import tuff
from support import assert_close
from tuff import linalg

# Written out in the kernel, and by a routine.
SIDES = [3, 7]


@pytest.fixture(scope="module")
def cpu():
    """For what is decided before a back end is met."""
    return tuff.Context("cpu")


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def rotation(n, seed=0):
    return np.linalg.qr(normal(n, n, seed=seed)).Q


def read(*arrays):
    tuff.eval(arrays)
    return [array.numpy() for array in arrays]


def likelihood(a, b):
    return b @ linalg.solve(a, b) + tuff.sum(tuff.log(linalg.diagonal(linalg.cholesky(a))))


def test_matrices_of_several_blocks(ctx):
    n = 300 if ctx.device.name == "cpu" else 70
    a, b = normal(2, n, n), normal(n, n + 5)
    definite = a[0] @ a[0].T + n * np.eye(n)
    x, y = tuff.variable([ctx.array(a), ctx.array(definite)])
    sign, log = linalg.slogdet(x)
    half = tuff.sum(tuff.log(linalg.diagonal(linalg.cholesky((y + y.T) / 2))))
    found = read(linalg.solve(x, b), sign, log, tuff.vjp(log, x, 1.0), tuff.grad(half, y))
    expected = [np.linalg.solve(a, b), *np.linalg.slogdet(a), np.linalg.inv(a).mT]
    for own, other in zip(found, [*expected, np.linalg.inv(definite) / 2], strict=True):
        assert_close(own, other, 0, 1e-10 * abs(other).max())


def test_the_bits_do_not_depend_on_the_threads():
    a = normal(300, 300)

    def results(threads):
        x = tuff.Context("cpu", threads=threads).array(a)
        return read(linalg.inv(x), linalg.cholesky(x + 300 * np.eye(300)))

    np.testing.assert_array_equal(results(1), results(2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n", [3, 6, 7, 40])
def test_a_singular_matrix_is_nan_whatever_pivot_rounding_leaves(ctx, n, dtype):
    if ctx.device.name != "cpu" and (n, dtype) not in ((3, "f4"), (40, "f4")):
        pytest.skip("the CPU runs this size")
    random, count = np.random.default_rng(n), 2000 if n < 10 else 40
    singular = random.integers(-9, 10, (count, n, n - 1)) @ random.integers(-9, 10, (n - 1, n))
    scales = 2.0 ** random.integers(-12, 13, (2, n))
    regular = scales[0][:, None] * (rotation(n) + 2 * np.eye(n)) * scales[1]
    a = ctx.array(np.concatenate([singular, [regular, np.full((n, n), np.nan)]]), dtype)
    x, sign, log = read(linalg.solve(a, scales[0].astype(dtype)), *linalg.slogdet(a))
    assert np.isnan(x[:count]).all()
    assert np.isnan([*x[-1], sign[-1], log[-1]]).all()
    is_zero = (sign[:count] == 0) & (log[:count] == -np.inf)
    assert (is_zero | (np.isnan(sign[:count]) & np.isnan(log[:count]))).all()
    expected = np.linalg.solve(rotation(n) + 2 * np.eye(n), np.ones(n))
    assert_close(x[count] * scales[1], expected, 0, 1e-3)


@pytest.mark.parametrize("n", [6, 12])
def test_only_a_zero_pivot_has_the_logarithm_of_zero(cpu, n):
    hilbert = 1 / (1 + np.add.outer(np.arange(n), np.arange(n)))
    sign, log = read(*linalg.slogdet(cpu.array([np.ones((n, n)), hilbert], "f4")))
    np.testing.assert_array_equal([sign, log], [[0, np.nan], [-np.inf, np.nan]])
    a = cpu.array([np.ones((n, n)), 2 * np.eye(n), np.full((n, n), np.nan)])
    np.testing.assert_array_equal(linalg.cond(a, 1).numpy(), [np.inf, 1, np.nan])


def test_a_covariance_with_little_noise_is_solved_in_f32(ctx):
    n, noise = (300, 1e-4) if ctx.device.name == "cpu" else (70, 2e-5)
    t = np.linspace(0, 3, n)
    a, y = np.exp(-0.5 * (t[:, None] - t) ** 2) + noise * np.eye(n), np.sin(t)
    x = ctx.array(a, "f4")
    weights, log = read(linalg.solve(x, y.astype("f4")), linalg.slogdet(x).logabsdet)
    assert_close(y @ weights, y @ np.linalg.solve(a, y), 1e-3)
    assert_close(log, np.linalg.slogdet(a).logabsdet, 1e-3)


@pytest.mark.parametrize(("n", "dtype"), [(30, "f4"), (60, "f8")])
def test_a_solve_that_growth_spoils_is_nan(cpu, n, dtype):
    """Wilkinson's matrix is well conditioned, but each step doubles its last column."""
    a = np.eye(n) - np.tri(n, k=-1)
    a[:, -1] = 1
    x = cpu.array(a, dtype)
    b = (a @ normal(n)).astype(dtype)
    assert np.isnan(linalg.solve(x, b).numpy()).all()
    assert_close(linalg.lstsq(x, b).solution, normal(n), 0, 1e-4)


@pytest.mark.parametrize("n", [2, 9])
def test_a_solve_that_a_great_row_spoils_is_nan(cpu, n):
    a = np.eye(n)
    a[:2, :2] = [[2, 1e20], [1, 1]]
    b = a.sum(axis=1)
    assert np.isnan(linalg.solve(cpu.array(a), b).numpy()).all()
    scales = a.max(axis=1)
    assert_close(linalg.solve(cpu.array(a / scales[:, None]), b / scales), np.ones(n))


def test_scaled_triangles_are_not_taken_for_singular(cpu):
    random = np.random.default_rng(0)
    plain = np.tril(normal(500, 10, 10) * (random.random((500, 10, 10)) < 0.3), -1) + 3 * np.eye(10)
    scales = 10 ** random.uniform(-3, 3, (500, 10, 1))
    a = scales * plain * scales.mT
    x = linalg.solve(cpu.array(a, "f4"), (a @ (1 / scales)).astype("f4"))
    assert_close(x.numpy() * scales, np.ones_like(scales), 1e-2)


def test_many_rows_of_f32_keep_their_rank(cpu):
    t = np.linspace(10, 11, 100_000, dtype="f4")
    found = linalg.lstsq(cpu.array(np.vander(t, 2), "f4"), 2 * t + 3)
    assert found.rank.item() == 2
    assert_close(found.solution, [2, 3], 1e-4)
    assert linalg.matrix_rank(cpu.array(np.outer(t, [0.3, 0.7]), "f4")).item() == 1


@pytest.mark.parametrize("n", SIDES)
def test_a_matrix_that_fails_can_be_masked_off(ctx, n):
    t = tuff.variable(ctx.array(2.0))
    a = t * ctx.array([np.eye(n), np.full((n, n), 2), -np.eye(n) * (np.arange(n) > 0)])
    for each, slope in (
        (linalg.cholesky(a).sum((1, 2)), n / 8**0.5),
        (linalg.solve(a, np.ones(n)).sum(1), -n / 4),
    ):
        kept = tuff.sum(tuff.where(tuff.isnan(each), 0, each))
        values, masked, whole = read(each, tuff.grad(kept, t), tuff.grad(tuff.sum(each), t))
        assert np.isnan([*values, whole]).tolist() == [False, True, True, True]
        assert_close(masked, slope)


@pytest.mark.parametrize("n", SIDES)
def test_what_is_not_finite_is_never_a_number(cpu, n):
    a = np.tile(np.eye(n), (2, 1, 1))
    a[:, -1, 0] = np.nan, np.inf
    x = cpu.array(a)
    for found in read(linalg.inv(x), linalg.cholesky(x), *linalg.eigh(x), *linalg.svd(x)):
        assert np.isnan(found).all()
    assert np.isnan(linalg.pinv(x).numpy()).all()
    assert np.isnan(linalg.det(x).numpy()[0])
    assert linalg.matrix_rank(x).tolist() == [-1, -1]
    assert np.isnan(linalg.solve_triangular(cpu.zeros((n, n), "f8"), np.zeros(n)).numpy()).all()


@pytest.mark.parametrize(("dtype", "huge"), [("f4", 1e30), ("f8", 1e250)])
@pytest.mark.parametrize("n", [4, 8])
def test_nothing_overflows_on_the_way(cpu, n, dtype, huge):
    a = rotation(n) + 2 * np.eye(n)
    rows = np.repeat([huge, 1 / huge], n // 2)[:, None]
    assert_close(linalg.det(cpu.array(rows * np.triu(a), dtype)), np.diag(a).prod(), 1e-5)
    for scale in huge, 1 / huge:
        x = cpu.array(a * scale, dtype)
        assert_close(linalg.svdvals(x), np.linalg.svdvals(a) * scale, 1e-5)
        assert_close(linalg.eigvalsh(x), np.linalg.eigvalsh(a) * scale, 1e-4)
        assert_close(linalg.qr(x).R, np.linalg.qr(a).R * scale, 0, 1e-5 * scale)
        assert_close(linalg.inv(x), np.linalg.inv(a) / scale, 0, 1e-5 / scale)
        assert_close(linalg.vector_norm(x, ord=3), np.linalg.norm(a.ravel(), 3) * scale, 1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("n", [2, 3, 4])
def test_the_rotations_converge_on_hard_matrices(cpu, n, dtype):
    random, count = np.random.default_rng(0), 5000
    left, right = np.linalg.qr(random.normal(size=(2, count, n, n))).Q
    grades = 10.0 ** random.uniform(-16, 0, (count, 1, n))
    kinds = [(left * s) @ b for s in (grades, 1 + grades, grades > 1e-8) for b in (right, left.mT)]
    kinds += [random.normal(size=left.shape), random.integers(-1, 2, left.shape), left * grades]
    a = np.concatenate(kinds).astype(dtype)
    u, s, vh, w, v = read(*linalg.svd(cpu.array(a)), *linalg.eigh(cpu.array(a + a.mT)))
    error = 40 * np.finfo(dtype).eps
    assert_close((u * s[:, None]) @ vh, a, 0, error * 4)
    assert_close((v * w[:, None]) @ v.mT, a + a.mT, 0, error * 8)
    for basis in u, vh, v:
        assert_close(basis @ basis.mT, np.broadcast_to(np.eye(n), a.shape), 0, error)
    assert (np.diff(s) <= 0).all()
    assert (np.diff(w) >= 0).all()


@pytest.mark.parametrize("n", [4, 8])
def test_a_singular_determinant_has_its_gradient(cpu, n):
    full = np.random.default_rng(0).integers(-3, 4, (n, n)).astype(float)
    no_column, twins = full.copy(), full.copy()
    no_column[:, 1], twins[2] = 0, full[0]
    a = np.array([no_column, twins, np.outer(full[0], full[1]), 0 * full])
    x = tuff.variable(cpu.array(a))
    u, s, vh = np.linalg.svd(a)
    others = np.stack([np.delete(s, k, 1).prod(1) for k in range(n)], 1)
    cofactors = np.linalg.det(u @ vh)[:, None, None] * (u * others[:, None]) @ vh
    assert_close(tuff.vjp(linalg.det(x), x, 1.0), cofactors, 0, 1e-12 * abs(cofactors).max())
    assert np.isnan(tuff.vjp(linalg.slogdet(x).logabsdet, x, 1.0).numpy()).all()


@pytest.mark.parametrize("n", SIDES)
def test_what_has_a_derivative_at_a_tie_keeps_it(cpu, n):
    q, seed = rotation(n), normal(n, n, seed=1)
    for a in np.eye(n), q, q + 1e-13 * seed:
        x = tuff.variable(cpu.array(a))
        u, _, vh = linalg.svd(x)
        turn = a.T @ seed
        assert_close(tuff.vjp(u @ vh, x, seed), a @ (turn - turn.T) / 2, 0, 1e-11)
        assert_close(tuff.grad(linalg.matrix_norm(x, ord="nuc"), x), a, 0, 1e-11)
        assert_close(tuff.jvp(linalg.pinv(x, 1e-3), x, seed), -a.T @ seed @ a.T, 0, 1e-11)

    top, symmetric = q[:, 0], seed + seed.T
    a = np.eye(n) + np.outer(top, top)
    x = tuff.variable(cpu.array(a))
    values, vectors = linalg.eigh((x + x.T) / 2)
    assert_close(tuff.grad(tuff.sum(values**2), x), 2 * a, 0, 1e-13)
    change = (np.eye(n) - np.outer(top, top)) @ symmetric @ top
    y = values[-1] + (vectors[:, -1] @ seed[0]) ** 2
    expected = top @ symmetric @ top + 2 * (top @ seed[0]) * (change @ seed[0])
    assert_close(tuff.jvp(y, x, symmetric), expected)
    assert_close(tuff.sum(tuff.grad(y, x) * symmetric), expected)


@pytest.mark.parametrize("n", SIDES)
def test_no_derivative_at_a_tie_is_a_wrong_number(cpu, n):
    def by_eigh(x):
        values, vectors = linalg.eigh(x)
        return vectors @ tuff.diag(tuff.log(values)) @ vectors.T

    def by_svd(x):
        u, _, vh = linalg.svd(x)
        return (u * tuff.log(linalg.svdvals(x))) @ vh

    def check(found, expected):
        assert (np.isnan(found.numpy()) | np.isclose(found.numpy(), expected)).all()

    seed = np.zeros((n, n))
    seed[0, 1] = seed[1, 0] = 1
    x = tuff.variable(cpu.array(np.eye(n)))
    symmetric = (x + x.T) / 2
    for logarithm in by_eigh(symmetric), by_svd(symmetric):
        check(tuff.jvp(logarithm, x, seed), seed)
        check(tuff.vjp(logarithm, x, seed), seed)
    for values in linalg.eigvalsh(symmetric), linalg.svdvals(symmetric):
        gradient = tuff.grad(tuff.sum((values - 1) ** 2), x)
        check(tuff.jvp(gradient, x, seed), 2 * seed)
        check(tuff.vjp(gradient, x, seed), 2 * seed)


@pytest.mark.parametrize(("m", "n"), [(4, 3), (6, 9)])
def test_a_matrix_of_low_rank_has_its_shortest_solution(cpu, m, n):
    left, right, b, step = normal(m, 2), normal(2, n, seed=1), normal(m), normal(2, n, seed=2)
    t = tuff.variable(cpu.array(0.0))
    found = linalg.lstsq(left @ (right + t * step), b, 1e-10)

    def solution(t):
        return np.linalg.lstsq(left @ (right + t * step), b, 1e-10)[0]

    assert found.rank.item() == 2
    assert_close(found.solution, solution(0), 1e-12)
    assert_close(found.residuals, [np.sum((left @ right @ solution(0) - b) ** 2)], 1e-12, 1e-20)
    assert_close(tuff.jvp(found.solution, t, 1.0), (solution(1e-6) - solution(-1e-6)) / 2e-6, 1e-6)


def test_qr_keeps_a_column_that_is_nearly_dependent(cpu):
    a = np.vander(np.linspace(0, 1, 2000), 40)
    q, r = read(*linalg.qr(cpu.array(a)))
    assert_close(q @ r, a, 0, 1e-13)
    assert_close(q.T @ q, np.eye(40), 0, 1e-13)


@pytest.mark.parametrize("n", SIDES)
def test_in_a_scan_and_exported(ctx, n):
    def run(loop, a, b):
        def step(state, scale):
            matrix = scale * a + tuff.outer(state, state)
            return linalg.solve(matrix, b), likelihood(matrix, b)

        return tuff.sum(loop(step, b, ctx.array([1.0, 2.0]))[1])

    def unrolled(step, state, scales):
        first = step(state, scales[0])
        second = step(first[0], scales[1])
        return second[0], tuff.stack([first[1], second[1]])

    a, b = tuff.variable([ctx.array(rotation(n) / 4 + 2 * np.eye(n)), ctx.array(normal(n))])
    stored = tuff.export_function(lambda a, b: run(tuff.scan, a, b) + linalg.svdvals(a)[0], a, b)
    found, expected = tuff.import_function(stored, ctx)(a, b), run(unrolled, a, b)
    expected += linalg.matrix_norm(a, ord=2)
    assert_close(found, expected.numpy())
    assert_close(tuff.grad(found, a), tuff.grad(expected, a).numpy(), 1e-10, 1e-14)


def test_a_shared_matrix_is_factored_once(cpu):
    a, b = rotation(20) + 2 * np.eye(20), normal(30, 20)
    x = tuff.variable(cpu.array(a))
    solutions = tuff.vmap(lambda row: linalg.solve(x, row))(cpu.array(b))
    gradient = tuff.grad(tuff.sum(solutions) + linalg.slogdet(x).logabsdet, x)
    plan = tuff.plan_text(gradient)
    assert plan.count(" lu ") == plan.count(" lu f64[22, 20]") == 1
    inverse = np.linalg.inv(a)
    assert_close(gradient, inverse.T - np.outer(inverse.sum(0), inverse @ b.sum(0)), 1e-10)


def test_small_matrices_fuse(cpu):
    a = cpu.array(normal(1000, 3, 3))
    for result in linalg.solve(a, a[..., :1]), linalg.det(a), linalg.svd(a), linalg.eigh(a):
        assert tuff.plan_text(result).startswith("1 kernel")


def plainly(name, *more):
    return lambda a: getattr(np.linalg, name)(a, *(operand(a) for operand in more))


OF_ONE = "cholesky cond det diagonal eigvalsh inv matrix_norm matrix_transpose pinv svdvals trace"
NUMPY_CALLS = {
    **{name: plainly(name) for name in OF_ONE.split()},
    **{name: plainly(name, np.sin) for name in ["cross", "matmul", "solve", "tensordot", "vecdot"]},
    "eigh": lambda a: np.linalg.eigh(a, "U").eigenvalues,
    "lstsq": lambda a: np.linalg.lstsq(a, a[0], rcond=None)[0],
    "matrix_power": lambda a: np.linalg.matrix_power(a, 2),
    "matrix_rank": lambda a: np.linalg.matrix_rank(a, 1.5),
    "multi_dot": lambda a: np.linalg.multi_dot([a[0], a, a[:, :2]]),
    "norm": lambda a: np.linalg.norm(a, "nuc"),
    "outer": lambda a: np.linalg.outer(a[0], a[1]),
    "qr": lambda a: np.linalg.qr(a, mode="r"),
    "slogdet": lambda a: np.linalg.slogdet(a).logabsdet,
    "svd": lambda a: np.linalg.svd(a, full_matrices=False, compute_uv=False),
    "vector_norm": lambda a: np.linalg.vector_norm(a, axis=0, keepdims=True, ord=3),
}


def test_numpy_records_each_function(cpu):
    a = rotation(3) + 2 * np.eye(3)
    x = tuff.variable(cpu.array(a))
    for name, call in NUMPY_CALLS.items():
        assert isinstance(call(x), tuff.Array), name
        assert_close(call(x).numpy(), call(a), 1e-12, 1e-14)
    missing = set(np.linalg.__all__) - NUMPY_CALLS.keys()
    assert missing == {"LinAlgError", "eig", "eigvals", "tensorinv", "tensorsolve"}


def test_mistakes_are_named(cpu):
    a = cpu.ones((2, 3, 3))
    with pytest.raises(tuff.ShapeError, match="last axis of 1"):
        linalg.solve(a, cpu.ones((2, 3)))
    with pytest.raises(tuff.ShapeError, match="not square"):
        linalg.cholesky(a[:, :2])
    with pytest.raises(tuff.ShapeError, match="no matrices"):
        linalg.svd(a[0, 0])
    with pytest.raises(tuff.ArgumentError, match="fro"):
        linalg.matrix_norm(a, ord=3)


@pytest.mark.parametrize("with_host", [False, True])
def test_a_frozen_function_factors_each_matrix_anew(ctx, with_host):
    def total(la, a):
        return la.solve(a, a[0] + 1) + la.cholesky(a)[-1] + (la.svdvals(a) if with_host else 0)

    frozen = tuff.freeze(lambda a: total(linalg, a))
    for seed in range(4):
        a = rotation(40, seed) + 3 * np.eye(40)
        assert_close(frozen(ctx.array(a)), total(np.linalg, a))


@pytest.mark.parametrize("n", SIDES)
def test_check_nan_makes_a_failure_an_error(n):
    context = tuff.Context("cpu", check_nan=True)
    x = tuff.variable(context.array(rotation(n) + 3 * np.eye(n)))
    u, _, vh = linalg.svd(x)
    y = tuff.sum(linalg.inv(x) + linalg.cholesky(x) + u @ vh) + linalg.det(x)
    assert np.isfinite(tuff.grad(y, x).numpy()).all()
    with pytest.raises(tuff.Error, match="NaN"):
        linalg.inv(context.array(normal(n, n - 1) @ normal(n - 1, n, seed=1))).numpy()
