"""Times GradBench's problems in Tuff and in JAX, once their results agree."""

import argparse

from axes import contest, table

from . import sides
from .problems import PROBLEMS

# As a share of a result's largest element.
TOLERANCE = 1e-9


def main() -> None:
    names = ", ".join(problem.name for problem in PROBLEMS)
    parser = argparse.ArgumentParser("python -m gradbench", description=__doc__, epilog=names)
    parser.add_argument("--alone", action="store_true", help="leaves JAX out")
    options = contest.parse_options(parser)
    rows = []
    with contest.workers([] if options.alone else ["JAX"], options) as workers:
        for problem in contest.chosen(PROBLEMS, options):
            for form in problem.forms:
                for worker in workers.values():
                    worker.submit(sides.prepare, problem.name, form).result()
                what = ", ".join(filter(None, [problem.name, problem.size])) + f": {form}"
                rows.append(contest.run(what, workers, options, TOLERANCE))
    table.present(rows, options, "bench-gradbench")


if __name__ == "__main__":
    main()
