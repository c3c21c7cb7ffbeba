"""What one small call costs from Python, with the release of its result. Prints a Markdown table.

    operations.py [--seconds S]

Each time is the least of many short runs, which take turns, so that a busy machine spoils few.
"""

import argparse
import importlib.util
import time
import timeit
from typing import Any

import numpy as np

import tuff
from compare import formulas

LANES = 64
# Each statement for Tuff, and for Dr.Jit if it has the like. `xp` is the library's module.
ROWS: dict[str, tuple[str, str | None]] = {
    **{
        f"`{statement.replace('xp.', '')}`": (statement, statement)
        for statement in ("x + y", "2.5 * x", "x < 0.5", "x ** 2", "xp.sin(x)", "xp.maximum(x, 0)")
    },
    "`n + 1`, of integers": ("n + 1", "n + 1"),
    "`where(mask, x, y)`": ("xp.where(mask, x, y)", "xp.select(mask, x, y)"),
    "`where(mask, x, 0)`": ("xp.where(mask, x, 0)", "xp.select(mask, x, 0)"),
    "`sum(x)`": ("xp.sum(x)", None),
    "`grad(total, v)`, for a sum of squares": ("xp.grad(total, v)", None),
    "`eval(x)`, computed already": ("xp.eval(x)", "xp.eval(x)"),
    "`item()`, computed already": ("one.item()", "one[0]"),
    "`array(host)`": ("make(host)", "make(host)"),
    "Record the shader": ("shader(xp, x, y, z)",) * 2,
    "Record and compute the shader": ("xp.eval(shader(xp, x, y, z)); sync()",) * 2,
}


def names_for(xp: Any, make: Any, integers: Any, sync: Any) -> dict[str, Any]:
    host = np.random.default_rng(0).random((3, LANES), np.float32)
    x, y, z = map(make, host)
    names = {"x": x, "y": y, "z": z, "mask": x < y, "one": make(host[0, :1]), "host": host[0]}
    names["n"] = integers(np.arange(LANES, dtype=np.int32))
    return names | {"xp": xp, "make": make, "sync": sync, "shader": formulas.shader}


def libraries() -> list[dict[str, Any]]:
    context = tuff.Context("cpu", threads=1)
    own = names_for(tuff, context.array, context.array, context.sync)
    own["v"] = tuff.variable(own["x"])
    own["total"] = tuff.sum(own["v"] * own["v"])
    if not importlib.util.find_spec("drjit"):
        return [own]
    dr = importlib.import_module("drjit")
    return [own, names_for(dr, dr.llvm.Float, dr.llvm.Int, dr.sync_thread)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    end, present = time.monotonic() + parser.parse_args().seconds, libraries()
    timers = {
        (row, column): timeit.Timer(statement, globals=names)
        for row, statements in ROWS.items()
        for column, (statement, names) in enumerate(zip(statements, present, strict=False))
        if statement
    }
    least = {cell: timer.timeit(1) for cell, timer in timers.items()}
    while time.monotonic() < end:
        for cell, timer in timers.items():
            count = 5 if "shader" in cell[0] else 200
            least[cell] = min(least[cell], timer.timeit(count) / count)
    print(f"| From Python, on {LANES} lanes | Tuff, µs | Dr.Jit, µs |\n|---|---|---|")
    for row in ROWS:
        cells = (f"{least[row, at] * 1e6:.2f}" if (row, at) in least else "" for at in (0, 1))
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
