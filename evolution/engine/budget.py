"""The limits that end a run, and the reasons for which it can stop."""

from dataclasses import dataclass
from enum import StrEnum
from numbers import Real

from evolution.engine.errors import InputError
from evolution.engine.formatting import format_count

MAX_LIMITS = {"generations": 10**12, "seconds": 10**9, "evaluations": 10**15}


class StopReason(StrEnum):
    """Why evolution ended. The values are stored in `Run.stop_reason`."""

    SOLVED = "solved"
    CONVERGED = "converged"
    GENERATIONS = "generations"
    SECONDS = "seconds"
    EVALUATIONS = "evaluations"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True)
class Budget:
    """Limits counted from the start of the run. The first one reached ends it; None is no limit."""

    generations: int | None = None
    seconds: float | None = None
    evaluations: int | None = None

    def __post_init__(self) -> None:
        for name, limit in self._get_limits().items():
            if not isinstance(limit, Real) or not 0 < limit <= MAX_LIMITS[name]:
                raise InputError(
                    f"{name} must be > 0 and <= {MAX_LIMITS[name]:,}, got {limit!r:.40}."
                )

    def __bool__(self) -> bool:
        return bool(self._get_limits())

    def __str__(self) -> str:
        return " or ".join(map(self._format_limit, self._get_limits())) or "no limit"

    def doubled(self) -> "Budget":
        """Return a budget with each limit doubled, up to its maximum."""
        limits = self._get_limits().items()
        return Budget(**{name: min(2 * limit, MAX_LIMITS[name]) for name, limit in limits})  # type: ignore[arg-type]

    def get_stop_reason(
        self, generations: int, seconds: float, evaluations: int
    ) -> StopReason | None:
        """Return the first limit that these totals reach, or None if the run may continue."""
        fractions = self._get_fractions(generations, seconds, evaluations)
        return next((StopReason(name) for name, used in fractions.items() if used >= 1), None)

    def get_fraction_used(self, generations: int, seconds: float, evaluations: int) -> float:
        """Return the progress toward the nearest limit, from 0 to 1."""
        fractions = self._get_fractions(generations, seconds, evaluations)
        return min(1, max(fractions.values(), default=0))

    def format_stop_reason(self, reason: StopReason) -> str:
        """Return the sentence that tells users why a run with this budget ended."""
        if reason in MAX_LIMITS:
            return f"Reached its budget of {self._format_limit(reason)}."
        if reason is StopReason.CONVERGED:
            return "Converged: the whole population is identical."
        return f"{reason.capitalize()}."

    def _get_limits(self) -> dict[str, float]:
        return {name: limit for name in MAX_LIMITS if (limit := getattr(self, name)) is not None}

    def _get_fractions(self, *totals: float) -> dict[str, float]:
        used = dict(zip(MAX_LIMITS, totals, strict=True))
        return {name: used[name] / limit for name, limit in self._get_limits().items()}

    def _format_limit(self, name: str) -> str:
        limit = getattr(self, name)
        return f"{limit:,g} s" if name == "seconds" else format_count(limit, name[:-1])
