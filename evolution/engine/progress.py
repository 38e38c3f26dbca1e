"""A run's progress bar, for a terminal or a notebook."""

import sys

from evolution.engine.budget import Budget
from evolution.engine.results import GenerationResult


class ProgressBar:
    """Shows the budget used and the champion on standard error."""

    def __init__(self, title: str, budget: Budget, is_enabled: bool | None = None) -> None:
        """By default it appears only on a terminal and in a notebook."""
        if is_enabled is None:
            is_enabled = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._title, self._budget, self._summary = title, budget, ""
        self._bar = None
        if not is_enabled:
            return
        from tqdm import tqdm

        self._bar = tqdm(
            desc=f"{title}: starting; a first run compiles its code",
            total=1,
            bar_format="{percentage:3.0f}%|{bar:20}| {desc}",
            miniters=0,
            leave=False,
        )

    def update(self, result: GenerationResult) -> None:
        if self._bar is None:
            return
        if result.champion is not None:
            self._summary = f" · {result.champion.assessment.summary}"
        number, seconds = result.stats.number, result.seconds
        text = f"{self._title} · generation {number:,} · {seconds:.0f} s{self._summary}"
        self._bar.set_description_str(text, refresh=False)
        self._bar.n = self._budget.get_fraction_used(number, seconds, result.stats.evaluations)
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
