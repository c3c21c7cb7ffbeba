"""Whether two Monte Carlo estimators have the same means, judged from independent runs of each."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from .jobs import Run

# The chance that the test rejects two estimators that agree.
FALSE_ALARM = 1e-3


class Estimate(TypedDict):
    mean: list[float]
    error: list[float]
    runs: int


Estimates = dict[str, Estimate]


def estimate(runs: list[Run]) -> Estimates:
    """The mean and the standard error of each quantity."""
    tables = {
        name: np.array([run[name] for run in runs])
        for name, value in runs[0].items()
        if isinstance(value, list)
    }
    # A bias that is too small to show in any one block can show in all together.
    if "image" in tables:
        tables["whole image"] = tables["image"].reshape(len(runs), -1, 3).mean(axis=1)
    return {
        name: Estimate(
            mean=table.mean(axis=0).tolist(), error=stats.sem(table).tolist(), runs=len(runs)
        )
        for name, table in tables.items()
    }


def p_values(ours: Estimates, theirs: Estimates) -> dict[str, float]:
    """Each quantity's least p-value in Welch's test, times the number of tests (Bonferroni)."""

    def summary(it: Estimate) -> tuple[NDArray[np.float64], NDArray[np.float64], int]:
        return np.array(it["mean"]), np.array(it["error"]) * np.sqrt(it["runs"]), it["runs"]

    def welch(a: Estimate, b: Estimate) -> NDArray[np.float64]:
        return np.array(
            stats.ttest_ind_from_stats(*summary(a), *summary(b), equal_var=False).pvalue
        )

    tests = {name: welch(ours[name], it) for name, it in theirs.items()}
    count = sum(len(each) for each in tests.values())
    return {name: float(np.minimum(1, count * each.min())) for name, each in tests.items()}


def disagreeing(ours: Estimates, theirs: Estimates) -> set[str]:
    return {name for name, p in p_values(ours, theirs).items() if not p >= FALSE_ALARM}


def variance_ratio(ours: Estimate, theirs: Estimate) -> float:
    """Of one run of ours to one of theirs, as a geometric mean over the numbers."""
    ratios = (np.array(ours["error"]) / theirs["error"]) ** 2 * ours["runs"] / theirs["runs"]
    return float(stats.gmean(ratios))
