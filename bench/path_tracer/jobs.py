"""What both renderers are asked to do, and the way to ask Tuff's."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GEM = Path(__file__).with_name("gem.obj")
TABLE = Path(__file__).with_name("mitsuba.json")
BLOCKS = 4

# A run's "seconds", and a list of numbers for each quantity.
Run = dict[str, Any]


@dataclass(frozen=True)
class Job:
    scene: str = "cornell"
    side: int = 32
    samples: int = 16
    depth: int = 6
    # Mitsuba's default, which at depth 6 ends no path.
    roulette: int = 5


# The jobs whose results the table holds. The number of samples changes none of their means.
STORED = {"cornell": Job(), "mixed": Job("mixed", depth=10, roulette=2)}


def run_tuff(
    program: str, device: str, job: Job, gradient: str, runs: int, *more: str
) -> list[Run]:
    command = [program, "--device", device, "--gradient", gradient, "--runs", str(runs)]
    for name in ("side", "samples", "depth", "roulette"):
        command += [f"--{name}", str(getattr(job, name))]
    if job.scene == "mixed":
        command += ["--mixed", str(GEM)]
    return run_program([*command, *more])


def run_program(command: list[str]) -> list[Run]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
