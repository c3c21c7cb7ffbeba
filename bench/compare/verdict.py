"""Sums up the rows that a GPU's benchmarks have left."""

import argparse
from pathlib import Path

from .report import Row, geometric_mean, ratio_cell, read_tables

WORKLOADS, NUMPY_STYLE = "GPU workloads", "GPU bench-axes"


def worst(rows: list[Row]) -> str:
    row = min((row for row in rows if row.ratio), key=lambda row: row.ratio or 0, default=None)
    return f"{ratio_cell(row.ratio)}: {row.what}" if row else "-"


def peers(rows: list[Row]) -> str:
    names = {name.partition(", ")[0] for row in rows for name in row.seconds}
    return " and ".join(sorted(names - {"Tuff"})) or "none"


def main() -> None:
    parser = argparse.ArgumentParser("python -m compare.verdict", description=__doc__)
    parser.add_argument("rows", type=Path, help="the folder of rows")
    tables = read_tables(parser.parse_args().rows)
    if not tables:
        raise SystemExit("no benchmark has left any rows")
    old, new = tables.get(WORKLOADS, []), tables.get(NUMPY_STYLE, [])
    glsl = [row for title, rows in tables.items() if "beside GLSL" in title for row in rows]
    parts = {
        "Workloads": (old, "on"),
        "NumPy-style programs": (new, "on"),
        "**Both**": (old + new, "on"),
        "Workloads of 10^7": ([row for row in old if row.what.endswith(" 10,000,000")], "on"),
        "Beside GLSL": (glsl, "off"),
    }
    print("| Speed over the peer | Fast math | Peers | Rows compared | Geometric mean | Worst |")
    print("| --- " * 6 + "|")
    for name, (rows, fast_math) in parts.items():
        counts = f"{sum(row.ratio is not None for row in rows)} of {len(rows)}"
        cells = [
            name,
            fast_math,
            peers(rows),
            counts,
            ratio_cell(geometric_mean(rows)),
            worst(rows),
        ]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
