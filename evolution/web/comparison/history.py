"""A run's results as a function of the budget, read at a cost independent of the run's length."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Least

from evolution.engine.arrays import Float64Array
from evolution.models import Run
from evolution.runs.scores import select_reported

# Both map a field of `Generation` to its label.
AXES = {"evaluations": "Evaluations", "number": "Generations", "seconds": "Seconds"}
METRICS = {
    "strength": "Assessed strength",
    "best_fitness": "Best fitness",
    "mean_fitness": "Mean fitness",
    "neurons": "Hidden neurons",
    "links": "Links",
}
# At most the number of initial generations that storage never downsamples.
SAMPLE_COUNT = 256


class RunHistory:
    """Evenly spaced generations of a run that has at least one. Budgets are in units of `axis`."""

    def __init__(self, run: Run, axis: str, metric: str) -> None:
        self.run, self._axis = run, axis
        self.budget_used = float(run.generation if axis == "number" else getattr(run, axis))
        # A run that ended solved keeps its result at any larger budget.
        self.max_budget = math.inf if run.solved and run.has_ended else self.budget_used

        self._generations = run.generations.order_by("number")
        # The first rows serve as the series 1..SAMPLE_COUNT. Each selects, with one index lookup,
        # the last generation that is stored at or before its multiple of the stride.
        stride = math.ceil((run.generation - 1) / (SAMPLE_COUNT - 1))
        # A live run may have stored more generations since `run` was loaded.
        target = Least((OuterRef("number") - 1) * stride + 1, run.generation)
        preceding = run.generations.filter(number__lte=target)
        sampled = run.generations.filter(number__lte=SAMPLE_COUNT).values(
            sample=Subquery(preceding.order_by("-number").values("number")[:1])
        )
        rows = self._generations.filter(number__in=sampled)
        fields = "number", axis, "strength", select_reported(run, metric)
        columns = np.array(rows.values_list(*fields), float)
        self._numbers, self._budgets, self._scores, self._values = columns.reshape(-1, 4).T

    @cached_property
    def solution_cost(self) -> float | None:
        """The budget used when the first champion solved the task. None for an unsolved run."""
        if not self.run.solved:
            return None
        generation = self.run.solved_generation
        if generation is None:
            champions = self.run.genomes.filter(is_champion=True).order_by("generation")
            solutions = champions.filter(assessment__solved=True)
            generation = solutions.values_list("generation", flat=True).first()
        later = self._generations.filter(number__gte=generation or self.run.generation)
        cost = later.values_list(self._axis, flat=True).first()
        return self.budget_used if cost is None else float(cost)

    def is_solved_within(self, budget: float) -> bool:
        """Return whether the run had solved its task when it had used `budget`."""
        return self.solution_cost is not None and self.solution_cost <= budget

    def get_test_score(self, budget: float) -> float:
        """Return the champion's test score at `budget`, or in generation 1 if that cost more."""
        index = max(int(self._budgets.searchsorted(budget, "right")) - 1, 0)
        start, end = self._numbers[index], self._numbers[min(index + 1, len(self._numbers) - 1)]
        if end - start > 1:
            between = self._generations.filter(number__gt=int(start), number__lt=int(end))
            within_budget = between.filter(**{f"{self._axis}__lte": budget})
            if (score := within_budget.values_list("strength", flat=True).last()) is not None:
                return float(score)
        return float(self._scores[index])

    def sample_metric(self, budgets: Float64Array) -> Float64Array:
        """Return the metric at each of `budgets`, with NaN where the run has no value."""
        values = np.append(math.nan, self._values)[self._budgets.searchsorted(budgets, "right")]
        return np.where(budgets <= self.max_budget, values, math.nan)


def compute_quartiles(
    histories: Sequence[RunHistory], budgets: Float64Array
) -> list[list[float | None]]:
    """Return the metric's quartiles, shape (3, len(budgets)); None where a run has no value."""
    curves = [history.sample_metric(budgets) for history in histories]
    return [
        [None if math.isnan(value) else value for value in curve]
        for curve in np.quantile(curves, [0.25, 0.5, 0.75], axis=0).tolist()
    ]
