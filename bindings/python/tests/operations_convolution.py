"""Rows for convolutions. Few taps are written out as slices, and many are one product."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

import tuff
from operations import SUMMED, Operation, both

MODULES = "convolution"
SUMS = {**SUMMED, "kinds": "iuf"}


def layer(x, weights, stride=1, padding=0, dilation=1, groups=1, boundary="constant"):
    """`tuff.conv`, from its definition."""
    rank = weights.ndim - 2
    if 0 in weights.shape[:rank]:
        raise ValueError("no taps")
    stride, dilation = np.broadcast_to(stride, rank), np.broadcast_to(dilation, rank)
    spans, sizes = (np.array(weights.shape[:rank]) - 1) * dilation + 1, x.shape[-rank - 1 : -1]
    if padding == "same":
        total = np.maximum((-(np.negative(sizes) // stride) - 1) * stride + spans - sizes, 0)
        padding = np.transpose([total // 2, total - total // 2])
    widths = [(0, 0)] * (x.ndim - rank - 1) + [*np.broadcast_to(padding, (rank, 2)), (0, 0)]
    windows = sliding_window_view(np.pad(x, widths, boundary), spans, range(-rank - 1, -1))
    windows = windows[(..., *(slice(None, None, n) for n in (*stride, 1, *dilation)))]
    parts = zip(np.split(windows, groups, -rank - 1), np.split(weights, groups, -1), strict=True)
    sums = [np.tensordot(part, np.moveaxis(own, -2, 0), rank + 1) for part, own in parts]
    return np.concatenate(sums, -1)


def conv(name, *shapes, **options):
    functions = partial(tuff.conv, **options), partial(layer, **options)
    return Operation(f"conv {name}", *functions, shapes, **SUMS)


def of_signals(name, mode, *shapes):
    def reference(a, v):
        if 0 in (a.size, v.size):
            raise ValueError("no taps")
        wide = [x.astype("f8" if x.dtype.kind == "f" else x.dtype) for x in (a, v)]
        return getattr(signal, name)(*wide, mode, "direct").astype(a.dtype)

    function = partial(getattr(tuff, name), mode=mode)
    return Operation(f"{name} {mode} {shapes}", function, reference, shapes, **SUMS)


def along_each(x, down, across, boundary):
    for axis, taps in (0, down), (1, across):
        widths = [(0, 0)] * x.ndim
        widths[axis] = len(taps) // 2, (len(taps) - 1) // 2
        x = sliding_window_view(np.pad(x, widths, boundary), len(taps), axis) @ taps
    return x


def separable(boundary, *shapes):
    def function(x, *taps):
        return tuff.separable_filter(x, taps, (0, 1), boundary=boundary)

    reference = partial(along_each, boundary=boundary)
    return Operation(f"separable_filter {boundary}", function, reference, shapes, **SUMS)


SHAPED = [
    conv("of a line", (2, 7, 4), (3, 4, 5), padding=((2, 1),)),
    conv("of images", (2, 5, 6, 4), (3, 3, 4, 17), padding="same"),
    conv("with strides", (8, 9, 2), (3, 4, 2, 5), stride=(2, 3), padding="same"),
    conv(
        "with gaps",
        (9, 8, 2),
        (3, 3, 2, 4),
        stride=(2, 1),
        dilation=(3, 2),
        boundary="wrap",
        padding=1,
    ),
    conv("of a volume", (4, 5, 6, 3), (2, 2, 2, 3, 7), stride=(1, 3, 2)),
    conv("in groups", (5, 5, 4), (2, 3, 2, 6), groups=2)._replace(has_edges=False),
    conv("of each channel", (5, 6, 4), (3, 2, 1, 4), stride=2, groups=4)._replace(has_edges=False),
    conv("of pixels", (2, 5, 6, 3), (1, 1, 3, 4), stride=2),
    *(
        row
        for name in ("convolve", "correlate")
        for mode in ("valid", "same", "full")
        for row in (
            *both(
                f"{name} {mode}",
                lambda m, a, v, n=name, o=mode: getattr(m, n)(a, v, o),
                (4,),
                (7,),
                **SUMS,
            ),
            of_signals(name, mode, (5, 6), (3, 4)),
        )
    ),
    of_signals("convolve", "same", (2, 3, 2), (3, 4, 3)),
    of_signals("correlate", "full", (2, 3), (3, 4)),
    separable("symmetric", (5, 6, 2), (4,), (11,)),
    separable("constant", (7, 6), (10,), (3,)),
]
