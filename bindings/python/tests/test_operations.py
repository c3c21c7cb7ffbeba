"""The table of operations, in values and in first and second derivatives."""

import inspect
import itertools

import numpy as np
import pytest

import tuff
from operations import ELEMENTWISE, SHAPED

TABLES = {"elementwise": ELEMENTWISE, "shaped": SHAPED}
LANES = 64

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def special_values(dtype):
    if dtype.kind == "f":
        return [0.0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan, 0.5]
    limits = np.iinfo(dtype)
    return [0, 1, limits.min, limits.max, -1 if limits.min else 2, 31, 32, 64]


def elementwise_operands(operation, dtype, random, with_special):
    for at, (low, high) in enumerate(operation.operands):
        if dtype.kind == "b":
            yield random.random(2 * LANES) < 0.5
            continue
        if dtype.kind == "f":
            ordinary = random.uniform(low, high, LANES).astype(dtype)
        else:
            ordinary = random.integers(-9 if dtype.kind == "i" else 0, 10, LANES, dtype)
        # The first two operands take every pair of special values.
        special = (np.repeat if at == 1 else np.tile)(np.array(special_values(dtype), dtype), 8)
        yield np.concatenate([ordinary, special]) if with_special else ordinary


def shaped_operands(operation, dtype, random):
    for shape in operation.operands:
        if dtype.kind == "f":
            yield random.uniform(0.5, 1.5, shape).astype(dtype)
        else:
            yield random.integers(0, 2 if dtype.kind == "b" else 6, shape).astype(dtype)


def cases(table, dtype, with_special):
    random = np.random.default_rng(1)
    for operation in (entry for entry in TABLES[table] if dtype.kind in entry.kinds):
        if table == "shaped":
            yield operation, list(shaped_operands(operation, dtype, random))
        else:
            yield operation, list(elementwise_operands(operation, dtype, random, with_special))


def evaluate(results):
    """In batches: a driver is slow to compile many small kernels, and one huge one too."""
    for start in range(0, len(results), 24):
        tuff.eval(results[start : start + 24])


def value_fault(operation, operands, found):
    expected = np.asarray(operation.reference(*operands))
    dtype, tolerance = expected.dtype, 0
    if operation.ulps and dtype.kind == "f":
        dtype = operands[0].dtype if operands[0].dtype.kind == "f" else dtype
        expected = np.asarray(operation.reference(*(x.astype("f8") for x in operands)))
        tolerance = operation.ulps * float(np.finfo(dtype).eps)
    if (found.dtype, found.shape) != (dtype, expected.shape):
        return f"{operation.name} is {found.dtype}{found.shape}, not {dtype}{expected.shape}"
    right = (found == expected.astype(dtype)) | (np.isnan(found) & np.isnan(expected))
    if tolerance:
        right |= np.isclose(
            found.astype("f8"), expected, rtol=tolerance, atol=tolerance * operation.floor
        )
    return None if right.all() else f"{operation.name} is {found[~right]}, not {expected[~right]}"


@pytest.mark.parametrize("dtype", ["?", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
@pytest.mark.parametrize("table", TABLES)
def test_values(ctx, table, dtype):
    listed = list(cases(table, np.dtype(dtype), with_special=True))
    found = [operation.function(*map(ctx.array, operands)) for operation, operands in listed]
    evaluate(found)
    faults = [value_fault(*case, array.numpy()) for case, array in zip(listed, found, strict=True)]
    assert not any(faults), "\n".join(filter(None, faults))


def curved(function):
    """Gives a linear operation a second derivative to get right."""

    def composed(*operands):
        y = function(*operands)
        return y * (y + 1)

    return composed


def difference(function, operands, *directions):
    """The central difference of the first or the second order."""
    step = 1e-6 if len(directions) == 1 else 1e-4
    total = 0
    for signs in itertools.product([1, -1], repeat=len(directions)):
        moves = [np.tensordot(signs, along, 1) for along in zip(*directions, strict=True)]
        moved = [x.astype("f8") + step * move for x, move in zip(operands, moves, strict=True)]
        total = total + np.prod(signs) * function(*moved)
    return total / (2 * step) ** len(directions)


def derivative_checks(ctx, operation, operands, random):
    """For each mode: its name, its arrays, the weights that sum them, and that sum's terms."""
    u, v = (
        [random.uniform(0.5, 1, x.shape) * random.choice([-1, 1], x.shape) for x in operands]
        for _ in "uv"
    )
    reference = curved(operation.reference)
    first, second = difference(reference, operands, u), difference(reference, operands, u, v)
    w = random.uniform(0.5, 1, first.shape)
    xs = [tuff.variable(ctx.array(x)) for x in operands]
    seed_u, seed_v, seed_w = (
        [ctx.array(s, operands[0].dtype) for s in seed] for seed in (u, v, [w])
    )
    ys = [curved(operation.function)(*xs)]
    pushed, pulled = tuff.jvp(ys, xs, seed_u), tuff.vjp(ys, xs, seed_w)
    return [
        ("forward", pushed, [w], w * first),
        ("reverse", pulled, u, w * first),
        ("forward of forward", tuff.jvp(pushed, xs, seed_v), [w], w * second),
        ("reverse of forward", tuff.vjp(pushed, xs, seed_w), v, w * second),
        ("forward of reverse", tuff.jvp(pulled, xs, seed_v), u, w * second),
        ("reverse of reverse", tuff.vjp(pulled, xs, seed_u), v, w * second),
    ]


@pytest.mark.parametrize("table", TABLES)
def test_derivatives(ctx, table):
    random = np.random.default_rng(2)
    checks = [
        (operation.name, *check)
        for operation, operands in cases(table, np.dtype("f8"), with_special=False)
        if operation.reference(*operands).dtype.kind == "f"
        for check in derivative_checks(ctx, operation, operands, random)
    ]
    evaluate([arrays for _, _, arrays, _, _ in checks])
    faults = []
    for name, mode, arrays, weights, expected in checks:
        terms = [array.numpy() * weight for array, weight in zip(arrays, weights, strict=True)]
        found = sum(terms) if table == "elementwise" else sum(map(np.sum, terms))
        expected = expected if table == "elementwise" else expected.sum()
        if not np.allclose(found, expected, rtol=1e-5, atol=1e-5):
            faults.append(f"{name}, {mode}: off by {np.max(np.abs(found - expected))}")
    assert not faults, "\n".join(faults)


def test_the_table_has_every_operation():
    modules = [
        "elementary",
        "elementwise",
        "indexed",
        "linear",
        "operators",
        "ordering",
        "reductions",
        "shapes",
    ]
    files = {f"_{module}.py" for module in modules}
    members = {getattr(tuff, name) for name in tuff.__all__}
    functions = filter(inspect.isfunction, members)
    names = {f.__name__ for f in functions if f.__code__.co_filename.rsplit("/")[-1] in files}
    covered = {operation.name.split()[0] for operation in ELEMENTWISE + SHAPED}
    assert "sin" in names
    assert names - covered == set()
