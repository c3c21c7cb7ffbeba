"""Times a module's `PROBLEMS` in Tuff and in JAX, once their results agree."""

import argparse
from types import ModuleType

from axes import contest, table

from . import sides


def main(module: ModuleType, description: str | None, tolerance: float = 1e-9) -> None:
    """The tolerance is a share of a result's largest element."""
    names = ", ".join(problem.name for problem in module.PROBLEMS)
    command = f"python -m {module.__package__}"
    parser = argparse.ArgumentParser(command, description=description, epilog=names)
    parser.add_argument("--alone", action="store_true", help="leaves JAX out")
    options = contest.parse_options(parser)
    rows = []
    with contest.workers([] if options.alone else ["JAX"], options) as workers:
        for problem in contest.chosen(module.PROBLEMS, options):
            for form in problem.forms:
                for worker in workers.values():
                    worker.submit(sides.prepare, module.__name__, problem.name, form).result()
                what = ", ".join(filter(None, [problem.name, problem.size])) + f": {form}"
                rows.append(contest.run(what, workers, options, tolerance))
    table.present(rows, options, f"bench-{module.__package__}")
