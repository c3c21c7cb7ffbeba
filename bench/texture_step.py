"""Times a step of the texture recovery in Tuff and in Dr.Jit, taking turns."""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXIT_UNAVAILABLE = 77
CHECKED_STEPS = 10
# The first loss tests the render. The later one tests the gradients and Adam too, whose first
# steps magnify the rounding of a gradient that is nearly 0.
TOLERANCES = {"first_loss": 1e-4, "loss": 1e-3}


def run(command: list[str], steps: int) -> dict[str, str] | None:
    """The fields of the program's result, or None if its device is absent."""
    done = subprocess.run([*command, "--steps", str(steps)], capture_output=True, text=True)
    if done.returncode == EXIT_UNAVAILABLE:
        return None
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    line = next(line for line in done.stdout.splitlines() if line.startswith("result "))
    return dict(field.split("=") for field in line.split()[1:])


def agreeing(commands: dict[str, list[str]]) -> dict[str, float]:
    """The loss of each program that can run here. Exits unless they all agree."""
    results = {}
    for name, command in commands.items():
        if result := run(command, CHECKED_STEPS):
            results[name] = result
        else:
            print(f"{name}: not available")
    first = next(iter(results))
    for name, result in results.items():
        for field, tolerance in TOLERANCES.items():
            ours, theirs = float(results[first][field]), float(result[field])
            if not math.isclose(ours, theirs, rel_tol=tolerance):
                sys.exit(f"{field} is {ours} for {first} and {theirs} for {name}")
    return {name: float(result["loss"]) for name, result in results.items()}


def compare(commands: dict[str, list[str]], rounds: int, steps: int) -> None:
    losses = agreeing(commands)
    times: dict[str, list[float]] = {name: [] for name in losses}
    for _ in range(rounds):
        for name, medians in times.items():
            result = run(commands[name], steps)
            assert result
            medians.append(float(result["median_ms_per_step"]))
    print(f"| Program | ms a step | Best round | Worst round | Loss at step {CHECKED_STEPS} |")
    print("|---|---|---|---|---|")
    for name, medians in times.items():
        figures = " | ".join(f"{pick(medians):.2f}" for pick in (statistics.median, min, max))
        print(f"| {name} | {figures} | {losses[name]:.5e} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", help="the program that `make demo` builds")
    parser.add_argument("--devices", default="cpu,vulkan", help="Tuff's, separated by commas")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=50, help="in each round")
    options = parser.parse_args()
    drjit = [sys.executable, str(Path(__file__).with_name("drjit_step.py"))]
    with tempfile.TemporaryDirectory() as pictures:
        commands = {
            f"Tuff, {device}": [options.demo, "--device", device, "--out", pictures]
            for device in options.devices.split(",")
        }
        for device in ("llvm", "cuda"):
            commands[f"Dr.Jit, {device}"] = [*drjit, "--device", device]
            commands[f"Dr.Jit, {device}, frozen"] = [*drjit, "--device", device, "--freeze"]
        compare(commands, options.rounds, options.steps)


if __name__ == "__main__":
    main()
