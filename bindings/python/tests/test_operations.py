"""The table of operations, in values, in first and second derivatives, mapped and frozen."""

import importlib
import inspect
import itertools
from pathlib import Path

import numpy as np
import pytest

import tuff

PATHS = sorted(Path(__file__).parent.glob("operations*.py"))
FILES = {path.stem: importlib.import_module(path.stem) for path in PATHS}
# As "shaped" for operations.py, and "shaped_linalg" for operations_linalg.py.
TABLES = {
    name.replace("operations", kind.lower()): getattr(file, kind)
    for name, file in FILES.items()
    for kind in ("ELEMENTWISE", "SHAPED")
    if hasattr(file, kind)
}
# The other tables are made of the operations in these. So Vulkan, which is slow to compile, runs
# the others only in f32, and differentiates them in one mode of each order.
PRIMITIVE = ("elementwise", "shaped")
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


def shaped_operands(shapes, dtype, random):
    for shape in shapes:
        if dtype.kind == "f":
            yield random.uniform(0.5, 1.5, shape).astype(dtype)
        else:
            yield random.integers(0, 2 if dtype.kind == "b" else 6, shape).astype(dtype)


def cases(table, dtype, with_special, seed=1):
    random = np.random.default_rng(seed)
    for operation in (entry for entry in TABLES[table] if dtype.kind in entry.kinds):
        if table.startswith("shaped"):
            yield operation, list(shaped_operands(operation.operands, dtype, random))
        else:
            yield operation, list(elementwise_operands(operation, dtype, random, with_special))


def edge_shapes(table, operation):
    """The operands' shapes with every length made 1, and then with each length made 0."""
    shapes = operation.operands
    if table.startswith("elementwise"):
        return [[shape] * len(shapes) for shape in ((), (0,))]
    lengths = sorted({length for shape in shapes for length in shape})
    emptied = [[tuple(n * (n != gone) for n in shape) for shape in shapes] for gone in lengths]
    return [[(1,) * len(shape) for shape in shapes], *emptied]


def edge_cases(table):
    random, dtype = np.random.default_rng(3), np.dtype("f8")
    for operation, usual in cases(table, dtype, with_special=False):
        for shapes in edge_shapes(table, operation) if operation.has_edges else ():
            operands = list(shaped_operands(shapes, dtype, random))
            if table.startswith("elementwise"):
                operands = [np.resize(x, shape) for x, shape in zip(usual, shapes, strict=True)]
            try:
                operation.reference(*operands)
            except (ValueError, IndexError, TypeError, ZeroDivisionError):
                continue
            yield operation._replace(name=f"{operation.name} of {shapes}"), operands


def record(operation, *operands):
    try:
        return operation.function(*operands)
    except tuff.Error as error:
        raise AssertionError(f"{operation.name} fails: {error}") from error


def evaluate(results):
    """In batches: a driver is slow to compile many small kernels, and one huge one too."""
    for start in range(0, len(results), 24):
        tuff.eval(results[start : start + 24])


def value_fault(operation, operands, found):
    expected = np.asarray(operation.reference(*operands))
    if expected.dtype.kind == "f" and operands[0].dtype.kind in "iu":
        # NumPy gives a function of small integers a small float, and Tuff the default one.
        expected = np.asarray(
            operation.reference(*(x.astype("i8") if x.itemsize < 4 else x for x in operands))
        )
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


def check_values(listed, found):
    faults = [value_fault(*case, values) for case, values in zip(listed, found, strict=True)]
    assert not any(faults), "\n".join(filter(None, faults))


def read(arrays):
    evaluate(arrays)
    return [array.numpy() for array in arrays]


def is_in_full(ctx, table):
    return ctx.device.name == "cpu" or table in PRIMITIVE


@pytest.fixture(scope="module")
def cpu():
    """For what is decided before a back end is met."""
    return tuff.Context("cpu")


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
)
@pytest.mark.parametrize("table", TABLES)
def test_values(ctx, table, dtype):
    if dtype != "f4" and not is_in_full(ctx, table):
        pytest.skip("the CPU runs this type")
    listed = list(cases(table, np.dtype(dtype), with_special=True))
    found = [record(operation, *map(ctx.array, operands)) for operation, operands in listed]
    check_values(listed, read(found))


@pytest.mark.parametrize("table", TABLES)
def test_f32_never_touches_f64(cpu, table):
    def touches(operation, operands):
        xs = [tuff.variable(cpu.array(x)) for x in operands]
        y = record(operation, *xs)
        slopes = tuff.grad(tuff.sum(y * y), xs) if y.dtype.kind == "f" else []
        return y.dtype != tuff.float64 and "f64" in tuff.graph_text(y, *slopes)

    listed = cases(table, np.dtype("f4"), with_special=False)
    assert [case[0].name for case in listed if touches(*case)] == []


@pytest.mark.parametrize("table", TABLES)
def test_empty_and_one_element(cpu, table):
    listed = list(edge_cases(table))
    found = [record(operation, *map(cpu.array, operands)) for operation, operands in listed]
    check_values(listed, read(found))
    check_derivatives(cpu, table, listed, FEW_MODES)


@pytest.mark.parametrize("table", TABLES)
def test_numpys_functions_record_the_same(cpu, table):
    for operation, operands in cases(table, np.dtype("f8"), with_special=False):
        if operation.is_dispatched:
            xs = [tuff.variable(cpu.array(x)) for x in operands]
            ours, theirs = operation.function(*xs), operation.reference(*xs)
            assert type(theirs) is tuff.Array, operation.name
            np.testing.assert_array_equal(*read([ours, theirs]), operation.name, strict=True)


def twice(table):
    """Two cases of each operation whose shape does not depend on values."""
    both = [cases(table, np.dtype("f8"), with_special=False, seed=seed) for seed in (4, 5)]
    return [[case for case in listed if not case[0].is_dynamic] for listed in both]


@pytest.mark.parametrize("table", TABLES)
def test_mapped(cpu, table):
    first, second = twice(table)
    found = []
    for (operation, a), (_, b) in zip(first, second, strict=True):
        batches = [cpu.array(np.stack(pair)) for pair in zip(a, b, strict=True)]
        found.append(record(operation._replace(function=tuff.vmap(operation.function)), *batches))
    found = read(found)
    check_values(first + second, [batch[at, ...] for at in (0, 1) for batch in found])


@pytest.mark.parametrize("table", TABLES)
def test_frozen(cpu, table):
    first, second = twice(table)
    operations = [operation for operation, _ in first]

    @tuff.freeze
    def everything(operands):
        return [record(one, *xs) for one, xs in zip(operations, operands, strict=True)]

    for listed in first, second:
        check_values(listed, read(everything([list(map(cpu.array, xs)) for _, xs in listed])))


@pytest.mark.parametrize("transform", [tuff.vmap, tuff.freeze])
def test_a_shape_that_depends_on_values_is_refused(cpu, transform):
    listed = [case for table in TABLES for case in cases(table, np.dtype("f8"), False)]
    for operation, operands in (case for case in listed if case[0].is_dynamic):
        arguments = [cpu.array(x[None] if transform is tuff.vmap else x) for x in operands]
        with pytest.raises(tuff.StateError, match="shape"):
            transform(operation.function)(*arguments)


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


FEW_MODES = ("reverse", "forward of reverse")


def derivative_checks(ctx, operation, operands, random, modes):
    """For each mode: its name, its arrays, the weights that sum them, and that sum's terms."""
    u, v = (
        [random.uniform(0.5, 1, x.shape) * random.choice([-1, 1], x.shape) for x in operands]
        for _ in "uv"
    )
    reference = curved(operation.reference)
    first, second = difference(reference, operands, u), difference(reference, operands, u, v)
    w = random.uniform(0.5, 1, np.shape(first))
    xs = [tuff.variable(ctx.array(x)) for x in operands]
    seed_u, seed_v, seed_w = (
        [ctx.array(s, operands[0].dtype) for s in seed] for seed in (u, v, [w])
    )
    ys = [curved(operation.function)(*xs)]
    pushed, pulled = tuff.jvp(ys, xs, seed_u), tuff.vjp(ys, xs, seed_w)
    checks = [
        ("forward", lambda: pushed, [w], w * first),
        ("reverse", lambda: pulled, u, w * first),
        ("forward of forward", lambda: tuff.jvp(pushed, xs, seed_v), [w], w * second),
        ("reverse of forward", lambda: tuff.vjp(pushed, xs, seed_w), v, w * second),
        ("forward of reverse", lambda: tuff.jvp(pulled, xs, seed_v), u, w * second),
        ("reverse of reverse", lambda: tuff.vjp(pulled, xs, seed_u), v, w * second),
    ]
    return [(mode, make(), *rest) for mode, make, *rest in checks if not modes or mode in modes]


def check_derivatives(ctx, table, listed, modes=None):
    random = np.random.default_rng(2)
    checks = [
        (operation.name, *check)
        for operation, operands in listed
        if np.asarray(operation.reference(*operands)).dtype.kind == "f"
        for check in derivative_checks(ctx, operation, operands, random, modes)
    ]
    evaluate([arrays for _, _, arrays, _, _ in checks])
    faults, is_elementwise = [], table.startswith("elementwise")
    for name, mode, arrays, weights, expected in checks:
        terms = [array.numpy() * weight for array, weight in zip(arrays, weights, strict=True)]
        found = sum(terms) if is_elementwise else sum(map(np.sum, terms))
        expected = expected if is_elementwise else expected.sum()
        # The mean of nothing is NaN, and has no slope to compare.
        has_slope = np.isfinite(expected).all() or " of [" not in name
        if has_slope and not np.allclose(found, expected, rtol=1e-5, atol=1e-5):
            faults.append(f"{name}, {mode}: off by {np.max(np.abs(found - expected))}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("table", TABLES)
def test_derivatives(ctx, table):
    listed = cases(table, np.dtype("f8"), with_special=False)
    check_derivatives(ctx, table, listed, None if is_in_full(ctx, table) else FEW_MODES)


def test_the_table_has_every_operation():
    modules = " ".join(getattr(file, "MODULES", "") for file in FILES.values())
    files = {f"_{module}.py" for module in modules.split()}
    members = {getattr(tuff, name) for name in tuff.__all__}
    functions = map(inspect.unwrap, filter(inspect.isfunction, members))
    names = {f.__name__ for f in functions if f.__code__.co_filename.rsplit("/")[-1] in files}
    covered = {operation.name.split()[0] for table in TABLES.values() for operation in table}
    assert "sin" in names
    assert names - covered == set()
