"""Compiles benchmark programs and the suites' modules for several chips, prints the programs'
instructions and registers, and fails on a compile error or a new spill."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from . import spirv
from .chips import ANV, DRIVERS, Chip, Code, Failure

# For each chip, the programs that are known to spill, and the size in bytes from which a suite's
# module may: some tests hold thousands of values at once on purpose.
BASELINE = json.loads(Path(__file__).with_name("spills.json").read_text())


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m drivers", description=__doc__)
    add = parser.add_argument
    add("mesa", type=Path, help="the folder of the drivers and their stubs")
    add("statistics", type=Path, help="the program made of statistics.c")
    add("modules", type=Path, help="the folder of the suites' modules")
    add("--chips", default="navi21,navi31,polaris10,tgl,mtl", help=", ".join(DRIVERS))
    add("--only", default="shader+16 cells+loop+sum+product,", help="words, separated by +")
    add("--exact", action="store_true", help="without fast math, which the GPU benchmarks have on")
    add("--sample", type=int, default=60, help="the suites' modules for each chip; 0 for all")
    options = parser.parse_args()
    options.chips = options.chips.split(",")
    if unknown := set(options.chips) - set(DRIVERS):
        parser.error(f"there is no chip named {unknown.pop()}")
    return options


def compile_programs(chip: Chip, options: argparse.Namespace) -> dict[str, list[Code]]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = [folder, options.only, str(not options.exact)]
        done = chip.run([sys.executable, "-m", "drivers.kernels", *arguments])
        if done.returncode:
            raise Failure(f"the programs do not compile:\n{done.stderr}")
        programs: dict[str, list[Code]] = {}
        for path, code in chip.compile(sorted(Path(folder).glob("*/*.spv")), True).items():
            programs.setdefault(path.parent.name, []).append(code)
    return programs


def sample(modules: list[Path], count: int, turn: int) -> list[Path]:
    """Evenly spaced by size, and different for each turn."""
    step = max(1, len(modules) // count) if count else 1
    return modules[turn % step :: step]


def may_spill(chip: Chip, module: Path) -> bool:
    # ANV counts each store to an array that it keeps in memory as a spill.
    is_miscounted = DRIVERS[chip.name] == ANV and spirv.has_private_array(module)
    return is_miscounted or bool(module.stat().st_size >= BASELINE[chip.name]["module bytes"])


def check_modules(chip: Chip, modules: list[Path]) -> list[str]:
    compiled = chip.compile(modules, False)
    print(f"{chip.name}: {len(compiled)} of {len(modules)} modules fit its features, and compile")
    return [
        f"{path} spills {code.spills} registers"
        for path, code in compiled.items()
        if code.spills and not may_spill(chip, path)
    ]


def cell(kernels: list[Code]) -> str:
    spills = sum(code.spills for code in kernels)
    text = f"{sum(code.instructions for code in kernels)} / {max(c.registers for c in kernels)}"
    return f"{text}, {spills} spilled" if spills else text


def print_table(columns: dict[str, dict[str, list[Code]]]) -> None:
    lines = [["Instructions / registers", *columns], ["---"] * (len(columns) + 1)]
    for name in next(iter(columns.values()), {}):
        lines.append([name, *(cell(programs[name]) for programs in columns.values())])
    print("", *(f"| {' | '.join(line)} |" for line in lines), sep="\n")


def main() -> None:
    options, columns, faults = parse_options(), {}, []
    modules = list(filter(spirv.is_for_gpu, options.modules.glob("*.spv")))
    modules.sort(key=lambda path: (-path.stat().st_size, path))
    if not modules:
        raise SystemExit(f"{options.modules} has no module that was made for a GPU")
    for turn, name in enumerate(options.chips):
        chip = Chip(name, options.mesa, options.statistics)
        try:
            found = check_modules(chip, sample(modules, options.sample, turn))
            columns[name] = compile_programs(chip, options)
            found += [
                f'"{program}" spills, and spills.json does not list it'
                for program, kernels in columns[name].items()
                if any(code.spills for code in kernels)
                and program not in BASELINE[name]["programs"]
            ]
        except Failure as failure:
            found = [str(failure)]
        faults += [f"{name}: {fault}" for fault in found]
    print_table(columns)
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
