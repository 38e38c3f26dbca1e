"""Compares groups of runs by their test scores at an equal budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import Any

import numpy as np

from evolution.engine.fitness import restore_sign
from evolution.models import Run
from evolution.web.comparison.groups import RunGroup, group_runs
from evolution.web.comparison.history import AXES, METRICS, RunHistory, compute_quartiles
from evolution.web.comparison.statistics import (
    Difference,
    Estimate,
    Verdict,
    compare_scores,
    estimate_mean,
    get_min_seed_count,
)
from evolution.web.summary import get_metric_name

GRID_SIZE = 400

# One group's runs, one for each seed.
Sample = Sequence[RunHistory]


@dataclass(frozen=True)
class GroupResult:
    """A group's results at the comparison's budget."""

    seed_count: int
    test_score: Estimate
    # From the first group. None for that group, and for one whose scores are on another scale.
    difference: Difference | None
    solved_count: int
    # The budget needed to solve the task. None unless every seed solved it, at any budget.
    solution_cost: Estimate | None


@dataclass(frozen=True)
class Comparison:
    """The data of the comparison page. `results` has one entry for each of `groups`."""

    groups: list[RunGroup]
    results: list[GroupResult]
    budget: float
    budget_unit: str
    # Whether the requested budget exceeded what every run covers.
    is_budget_clamped: bool
    metric_name: str
    chart: dict[str, Any]

    @property
    def rows(self) -> list[tuple[RunGroup, GroupResult]]:
        return list(zip(self.groups, self.results, strict=True))

    @property
    def config_differences(self) -> list[tuple[str, list[Any]]]:
        """Each name in which the groups differ, with every group's value."""
        names = self.groups[0].differences
        return [(name, [group.differences[name] for group in self.groups]) for name in names]

    @property
    def required_seed_count(self) -> int | None:
        """The group size that allows every verdict. None if no group has too few seeds."""
        verdicts = [result.difference.verdict for result in self.results if result.difference]
        return get_min_seed_count(len(verdicts)) if Verdict.TOO_FEW_SEEDS in verdicts else None


def compare_runs(
    runs: Sequence[Run], axis: str, metric: str, requested_budget: float | None = None
) -> Comparison | None:
    """Compare `runs` at a budget on `axis`, and chart `metric`. None if none has a generation."""
    groups = group_runs([run for run in runs if run.generation])
    if not groups:
        return None
    samples = [
        [RunHistory(run, axis, metric) for run in group.deduplicate_by_seed()] for group in groups
    ]
    histories = [history for sample in samples for history in sample]
    budget = choose_budget(histories, requested_budget)
    metric_name = " / ".join(dict.fromkeys(get_metric_name(group.runs[0]) for group in groups))
    grid = np.linspace(0, max(history.budget_used for history in histories), GRID_SIZE)
    if axis != "seconds":
        grid = np.unique(grid.round())
    chart = {
        "x": AXES[axis],
        "y": metric_name if metric == "strength" else METRICS[metric],
        "grid": grid.tolist(),
        "budget": budget,
        "groups": [
            {"label": group.label, "quartiles": compute_quartiles(sample, grid)}
            for group, sample in zip(groups, samples, strict=True)
        ],
    }
    return Comparison(
        groups=groups,
        results=compute_group_results(samples, budget),
        budget=budget,
        budget_unit=AXES[axis].lower(),
        is_budget_clamped=requested_budget not in (None, budget),
        metric_name=metric_name,
        chart=chart,
    )


def choose_budget(histories: Sequence[RunHistory], requested_budget: float | None = None) -> float:
    """Return the largest budget that every run covers, up to `requested_budget`.

    The choice ignores which group a run is in, so it cannot bias the significance test.
    """
    max_budget = min(history.max_budget for history in histories)
    if requested_budget is not None:
        return min(requested_budget, max_budget)
    if math.isfinite(max_budget):
        return max_budget
    # Every run ended solved, so their final scores are alike. They differ most at the median.
    return median_low(history.solution_cost or 0.0 for history in histories)


def compute_group_results(samples: Sequence[Sample], budget: float) -> list[GroupResult]:
    """Summarize each sample at `budget`, and test it against the first."""
    scores = [[history.get_test_score(budget) for history in sample] for sample in samples]
    scales = [_get_score_scale(sample[0].run) for sample in samples]
    tested = [index for index in range(1, len(samples)) if scales[index] == scales[0]]
    differences = {index: compare_scores(scores[index], scores[0], len(tested)) for index in tested}
    results = []
    for index, sample in enumerate(samples):
        costs = [history.solution_cost for history in sample if history.solution_cost is not None]
        is_minimized = sample[0].run.is_minimized
        if difference := differences.get(index):
            difference = difference._replace(value=restore_sign(difference.value, is_minimized))
        results.append(
            GroupResult(
                seed_count=len(sample),
                test_score=estimate_mean([restore_sign(x, is_minimized) for x in scores[index]]),
                difference=difference,
                solved_count=sum(history.is_solved_within(budget) for history in sample),
                solution_cost=estimate_mean(costs) if len(costs) == len(sample) else None,
            )
        )
    return results


def _get_score_scale(run: Run) -> tuple[str, ...]:
    """Return a key that runs with comparable scores share. A user's task defines its own scale."""
    return (run.task, run.task_fingerprint) if run.task_fingerprint else (get_metric_name(run),)
