"""The times of the programs, as a Markdown table and as a file for a later run to compare with."""

import argparse
import json
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from compare import report


@dataclass(frozen=True)
class Row:
    what: str
    launches: int
    # By library.
    seconds: dict[str, float]

    def ratio(self, peer: str) -> float:
        """Tuff's time over that of C++, which is the floor; any other's time over Tuff's."""
        speedup = self.seconds[peer] / self.seconds["Tuff"]
        return 1 / speedup if peer == "C++" else speedup


def save(path: Path, rows: list[Row]) -> None:
    path.write_text(json.dumps([asdict(row) for row in rows], indent=1))


def with_earlier(rows: list[Row], path: Path) -> list[Row]:
    """Adds Tuff's saved times as the peer "Before", and those of peers that did not run now."""
    earlier = {
        row["what"]: {"Before": row["seconds"]["Tuff"]} | row["seconds"]
        for row in json.loads(path.read_text())
    }
    return [Row(row.what, row.launches, earlier.get(row.what, {}) | row.seconds) for row in rows]


def markdown(rows: list[Row]) -> str:
    peers = list(dict.fromkeys(name for row in rows for name in row.seconds if name != "Tuff"))
    header = ["Program", "Launches", "Tuff ms"]
    lines = [[row.what, str(row.launches), f"{1e3 * row.seconds['Tuff']:.2f}"] for row in rows]
    ours = statistics.geometric_mean(row.seconds["Tuff"] for row in rows)
    mean, worst = ["**Geometric mean**", "", f"{1e3 * ours:.2f}"], ["**Worst row**", "", ""]
    for peer in peers:
        header += [f"{peer} ms", "Tuff / C++" if peer == "C++" else f"{peer} / Tuff"]
        for line, row in zip(lines, rows, strict=True):
            if peer in row.seconds:
                line += [f"{1e3 * row.seconds[peer]:.2f}", f"{row.ratio(peer):.2f}"]
            else:
                line += ["", ""]
        ratios = [row.ratio(peer) for row in rows if peer in row.seconds]
        mean += ["", f"{statistics.geometric_mean(ratios):.2f}"]
        worst += ["", f"{max(ratios) if peer == 'C++' else min(ratios):.2f}"]
    lines = [header, ["---"] * len(header), *lines, mean, *[worst] * bool(peers)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def present(rows: list[Row], options: argparse.Namespace, target: str) -> None:
    """Prints the table of a Makefile's target, and saves it where the options say."""
    text = markdown(with_earlier(rows, options.before) if options.before else rows)
    print(text, end="")
    if options.save:
        save(options.save, rows)
    if options.rows:
        title = f"{'CPU' if options.device == 'cpu' else 'GPU'} {target}"
        shared = [report.Row(title, row.what, row.seconds) for row in rows]
        report.write_rows(options.rows / f"{target}.jsonl", shared)
    if options.page:
        mark = f"<!-- `--page` of `make {target}` writes what is between these marks. -->"
        before, _, after = options.page.read_text().split(mark)
        options.page.write_text(f"{before}{mark}\n\n{text}\n{mark}{after}")
