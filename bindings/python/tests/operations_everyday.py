"""Rows for products, statistics, sampled functions, sets and updates."""

import numpy as np
from scipy import special

import tuff
from operations import (
    ANY,
    BLOCK,
    FLOAT,
    INDEX,
    MASK,
    ROW,
    SQUARE,
    UNIT,
    both,
    named,
    own,
    pair,
    reductions,
)

MODULES = "contractions floats nan_reductions sampled sets statistics"
# Terms cancel in these, so their error is measured against that of the operands.
ROUNDED = {"kinds": "f", "ulps": 16, "floor": 1}
WHOLE_TOO = ROUNDED | {"kinds": "iuf"}
WIDE, LONG = (3, 5), (2, 71)


def sinc(x):
    """NumPy's is rounded at whole numbers."""
    return np.where(np.isfinite(x) & (x == np.rint(x)), x == 0, np.sinc(x)).astype(x.dtype)


ELEMENTWISE = [
    *own("sinc", sinc, ANY, floor=0.5, **FLOAT),
    *named("logaddexp", ANY, ANY, floor=1, **FLOAT),
    # A device may flush the subnormal neighbours of 0, which test_everyday.py checks on the CPU.
    *both("nextafter", lambda m, a, b: m.nextafter(a - 0.25, b), ANY, ANY, kinds="f"),
    *named("heaviside", ANY, ANY, kinds="f"),
    *named("fmin fmax", ANY, ANY),
    *named("signbit real imag", ANY, kinds="iuf"),
    *both("nan_to_num", lambda m, x: m.nan_to_num(x, nan=2.0, posinf=3.0, neginf=-4.0), ANY),
    *both("isclose", lambda m, a, b: m.isclose(a, b, 0.5, 0.25, True), UNIT, UNIT, kinds="f"),
    *named("deg2rad rad2deg", ANY, **FLOAT),
    *both("modf", lambda m, x: 2 * m.modf(x)[0] + m.modf(x)[1], ANY, kinds="f"),
]


def einsums(*listed):
    return [
        row
        for subscripts, *shapes in listed
        for row in both(
            f"einsum {subscripts}", lambda m, *xs, s=subscripts: m.einsum(s, *xs), *shapes, ulps=16
        )
    ]


def holed(m, x):
    """With NaN in some places, and in all of the first row of a matrix."""
    if x.dtype.kind != "f":
        return x
    place = np.arange(x.size).reshape(x.shape)
    return m.where((place % 3 == 1) | (place < x.shape[-1] * (x.ndim == 2)), np.nan, x)


def without_nans(names, *arguments, **options):
    def row(name):
        def expression(m, x):
            return getattr(m, name)(holed(m, x), *arguments, axis=-1)

        return both(name, expression, BLOCK, **options)[0]

    return list(map(row, names.split()))


def quantiles(method):
    shares = [[0.0, 0.3], [0.9, 1.0]]
    return both(
        f"quantile {method}",
        lambda m, x: m.quantile(x, shares, (0, 2), method=method, keepdims=True),
        BLOCK,
        **ROUNDED,
    )


def knots(m, x):
    return m.cumsum(x) - 1


def updates(key, shape, **options):
    """Each method of `x.at[key]`, for a value of this shape."""
    writes = {
        "set": np.ndarray.__setitem__,
        "add": np.add.at,
        "multiply": np.multiply.at,
        "min": np.minimum.at,
        "max": np.maximum.at,
    }

    def row(name):
        def reference(x, value):
            x = x.copy()
            writes[name](x, key, value)
            return x

        def function(x, value):
            return getattr(x.at[key], name)(value)

        return pair(f"at[{key}].{name}", function, reference, BLOCK, shape, ulps=8, **options)[0]

    return list(map(row, writes))


def joined(m, parts):
    return m.concatenate([m.ravel(part) for part in parts])


SHAPED = [
    *einsums(
        ("ij,jk->ik", WIDE, (5, 2)),
        ("ji,kj", (5, 3), (2, 5)),
        ("...ij,...j->...i", BLOCK, (1, 4)),
        ("bqd,bkd->bkq", (2, 5, 3), (2, 4, 3)),
        ("ii", SQUARE),
        ("iji->ji", (3, 2, 3)),
        ("i,j,->ji", ROW, (3,), ()),
        ("ab,bc,cd,da,e->e", (2, 3), (3, 4), (4, 5), (5, 2), (2,)),
        ("ijk,ijk->j", BLOCK, BLOCK),
    ),
    *both("tensordot", lambda m, a, b: m.tensordot(a, b, ([2, 0], [0, 1])), BLOCK, (4, 2), ulps=16),
    *both("tensordot of 0", lambda m, a, b: m.tensordot(a, b, 0), ROW, WIDE, ulps=1),
    *named("inner", BLOCK, (5, 4), ulps=8),
    *named("vdot", SQUARE, SQUARE, ulps=8),
    *named("dot", (2, 3), BLOCK, kinds="iuf", ulps=8),
    *named("matvec", BLOCK, ROW, kinds="iuf", ulps=8),
    *named("vecmat", (3,), BLOCK, kinds="iuf", ulps=8),
    *named("kron", WIDE, (2, 1, 2)),
    *both("vecdot along 0", lambda m, a, b: m.vecdot(a, b, axis=-2), WIDE, (3, 1), **WHOLE_TOO),
    *both("cross along 0", lambda m, a, b: m.cross(a, b, axis=0), WIDE, WIDE, **WHOLE_TOO),
    *reductions("var std median", **WHOLE_TOO),
    *reductions("ptp", (1,), kinds="iuf"),
    *reductions("count_nonzero", (1,)),
    *own("softmax", lambda x: special.softmax(x, -1), BLOCK, **ROUNDED),
    *own("log_softmax", lambda x: special.log_softmax(x, -1), BLOCK, **ROUNDED),
    *both("var of a sample", lambda m, x: m.var(x, 1, ddof=1), WIDE, **ROUNDED),
    *both("average", lambda m, x, w: m.average(x, (2, 0), w), BLOCK, (4, 2), **ROUNDED),
    *(
        row
        for method in ("linear", "lower", "higher", "nearest", "midpoint")
        for row in quantiles(method)
    ),
    *both(
        "quantile in q", lambda m, x, q: m.quantile(x, q - 0.5), WIDE, ROW, **ROUNDED | {"ulps": 64}
    ),
    *both("percentile", lambda m, x: m.percentile(x, 25, 1), WIDE, **WHOLE_TOO),
    *both("cov", lambda m, a, b: m.cov(a, b).astype(a.dtype), WIDE, WIDE, **ROUNDED),
    *both("corrcoef", lambda m, x: m.corrcoef(x, rowvar=False), (9, 3), **ROUNDED),
    *without_nans("nansum nanprod nanmean nanmedian nanvar nanstd nancumsum nancumprod", **ROUNDED),
    *without_nans("nanmin nanmax nanargmin nanargmax", kinds="iuf"),
    *without_nans("nanquantile nanpercentile", 0.75, **ROUNDED),
    *both("nanmax of none", lambda m, x: m.isnan(m.nanmax(holed(m, x), 1)), WIDE, kinds="f"),
    *both("nanmedian of none", lambda m, x: m.isnan(m.nanmedian(holed(m, x), 1)), WIDE, kinds="f"),
    *both("cumprod", lambda m, x: m.cumprod(x, 1), BLOCK, ulps=8),
    *both("cumprod of many", lambda m, x: m.cumprod(1 + (x - 1) / 8, -1), LONG, kinds="f", ulps=64),
    *both("cumprod with zeros", lambda m, x: m.cumprod(x * MASK, 1), SQUARE, ulps=8),
    *both(
        "cumulative_sum",
        lambda m, x: m.cumulative_sum(x, axis=1, include_initial=True),
        WIDE,
        ulps=8,
    ),
    *both("cumulative_prod", lambda m, x: m.cumulative_prod(x, include_initial=True), ROW, ulps=8),
    *pair("cummin", lambda x: tuff.cummin(x, 0), np.minimum.accumulate, (19, 2)),
    *pair("cummax", lambda x: tuff.cummax(x, 0), np.maximum.accumulate, WIDE),
    *both("accumulate", lambda m, x: np.logaddexp.accumulate(x), (19, 2), **ROUNDED),
    *both("bincount", lambda m, w: m.bincount(INDEX, w, 6), ROW, **ROUNDED),
    *both("bincount of an array", lambda m, x: m.bincount(x), ROW, kinds="i", is_dynamic=True),
    *both("histogram", lambda m, x: m.histogram(x, 5)[0], BLOCK, kinds="iu"),
    *both(
        "histogram with weights",
        lambda m, x, w: m.histogram(x, np.array([0.625, 0.75, 1.25], x.dtype), None, True, w)[0],
        BLOCK,
        BLOCK,
        **ROUNDED,
    ),
    *both("histogram_bin_edges", lambda m, x: m.histogram_bin_edges(x, 3), WIDE, **ROUNDED),
    *both("diff", lambda m, x: m.diff(x, 2, 1), WIDE, ulps=8, floor=1),
    *both("diff with ends", lambda m, x, a: m.diff(x, 1, 0, a, x[-1:]), WIDE, ()),
    *pair(
        "finite_difference",
        lambda y: tuff.finite_difference(y, 0.5, 0),
        lambda y: np.gradient(y, 0.5, axis=0),
        WIDE,
        **ROUNDED,
    ),
    *both(
        "gradient",
        lambda m, y, x: np.gradient(y, knots(m, x), axis=1, edge_order=2),
        WIDE,
        (5,),
        **ROUNDED | {"floor": 4},
    ),
    *both("trapezoid", lambda m, y: m.trapezoid(y, dx=0.5, axis=0), WIDE, **WHOLE_TOO),
    *both("trapezoid at points", lambda m, y, x: m.trapezoid(y, x), WIDE, (5,), **ROUNDED),
    *both(
        "interp", lambda m, x, k, y: m.interp(6 * x - 4, knots(m, k), y), WIDE, ROW, ROW, **ROUNDED
    ),
    *both(
        "interp with ends",
        lambda m, x, y: m.interp(x, [0.75, 1, 1.25], y, -1, 7),
        WIDE,
        (3,),
        **ROUNDED,
    ),
    *both(
        "interp round",
        lambda m, x, y: m.interp(x, [1.25, 0.5], y, period=0.5),
        WIDE,
        (2,),
        **ROUNDED,
    ),
    *named("polyval", ROW, WIDE, kinds="iuf", ulps=8),
    *both("round to places", lambda m, x: m.round(x * 16, -1), WIDE, kinds="if"),
    *both(
        "allclose",
        lambda m, a, b: m.asarray(m.allclose(a, b, 0.5)),
        ROW,
        ROW,
        kinds="f",
        is_dispatched=False,
    ),
    *both("logspace", lambda m, a, b: m.logspace(a, b, 3, base=2), ROW, ROW, **ROUNDED),
    *named("isin", WIDE, ROW),
    *both("nonzero", lambda m, x: m.stack(m.nonzero(x > 1)), BLOCK, is_dynamic=True),
    *named("argwhere", BLOCK, is_dynamic=True),
    *named("unique", BLOCK, is_dynamic=True),
    *both("unique_values", lambda m, x: m.sort(m.unique_values(x)), ROW, is_dynamic=True),
    *both("unique_all", lambda m, x: joined(m, m.unique_all(x)[1:]), WIDE, is_dynamic=True),
    *both("unique_counts", lambda m, x: m.unique_counts(x).counts, WIDE, is_dynamic=True),
    *both(
        "unique_inverse", lambda m, x: m.unique_inverse(x).inverse_indices, WIDE, is_dynamic=True
    ),
    *updates(np.s_[::-1, 1, 1::2], (2,)),
    *updates(np.s_[..., INDEX], (3, 4)),
    *updates(np.s_[INDEX % 2, :, INDEX], (4, 1)),
    *updates(np.s_[..., MASK], ()),
]
