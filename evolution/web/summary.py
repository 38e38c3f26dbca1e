"""What pages display about a run: its status, progress, speed, settings and species."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.engine.task import Task
from evolution.models import Genome, Run, Species
from evolution.runs import registry
from evolution.runs.access import Account
from evolution.runs.examples import EXAMPLE_KEY_PREFIX
from evolution.runs.scheduler.status import get_run_statuses

MAX_LISTED_SPECIES = 12
DEFAULT_METRIC_NAME = "Strength"


def find_task(run: Run) -> Task[Any] | None:
    """Return the run's task, or None if it is not installed."""
    if run.is_local:
        return None
    try:
        return registry.get_task(run.task)
    except InputError:
        return None


def find_preset(run: Run) -> Preset | None:
    """Return the run's preset with the run's algorithm, or None if either is unavailable."""
    try:
        return registry.get_preset(run.preset).with_algorithm(run.algorithm)
    except InputError:
        return None


def get_metric_name(run: Run) -> str:
    """Return the name of the metric that the run's test score measures."""
    if run.metric_name:
        return run.metric_name
    task = find_task(run)
    return task.metric_name if task else DEFAULT_METRIC_NAME


@dataclass(frozen=True)
class RunSummary:
    """A run with its effective status, which accounts for a dead worker."""

    run: Run
    status: str
    message: str
    # The summary sentence of the champion's assessment.
    result: str

    @cached_property
    def metric_name(self) -> str:
        return get_metric_name(self.run)

    @property
    def generations_per_second(self) -> float | None:
        return self.run.generation / self.run.seconds if self.run.seconds else None

    @property
    def progress(self) -> float | None:
        """The fraction of the budget that is used."""
        return self.run.budget.get_fraction_used(
            self.run.generation, self.run.seconds, self.run.evaluations
        )

    @property
    def remaining_seconds(self) -> float | None:
        if self.run.has_ended or not self.progress:
            return None
        return self.run.seconds * (1 / self.progress - 1)


def summarize_runs(runs: Sequence[Run]) -> list[RunSummary]:
    """Build each run's summary, in a constant number of queries."""
    statuses = get_run_statuses(runs)
    champions = Genome.objects.filter(pk__in=[run.champion_id for run in runs if run.champion_id])
    assessments = champions.values_list("pk", "assessment")
    results = {pk: assessment["summary"] for pk, assessment in assessments if assessment}
    return [
        RunSummary(run, *statuses[run.pk], results.get(run.champion_id or 0, "")) for run in runs
    ]


def get_featured_run(user: Account) -> RunSummary | None:
    """Return a running run, else the newest that can be replayed, else the oldest queued one.

    A small example run is replayed only if no other run can be.
    """
    newest_first = Run.objects.visible_to(user).order_by("-pk")
    replayable = newest_first.filter(generation__gt=1).exclude(status=Run.Status.FAILED)
    run = (
        newest_first.filter(status=Run.Status.RUNNING).first()
        or replayable.exclude(submission_key__startswith=EXAMPLE_KEY_PREFIX).first()
        or replayable.first()
        or newest_first.filter(status=Run.Status.QUEUED).last()
    )
    return summarize_runs([run])[0] if run else None


class SettingRow(NamedTuple):
    """One of a run's settings, with the preset's value as `default`."""

    name: str
    value: object
    default: object
    description: str

    @property
    def is_overridden(self) -> bool:
        return self.value != self.default


def get_setting_rows(run: Run, preset: Preset | None) -> list[SettingRow]:
    """Return the run's settings by name, those that override the preset first."""
    defaults = preset.settings.model_dump() if preset else {}
    fields = type(preset.settings).model_fields if preset else {}
    descriptions = {name: field.description or "" for name, field in fields.items()}
    rows = (
        SettingRow(name, value, defaults.get(name, value), descriptions.get(name, ""))
        for name, value in run.settings.items()
    )
    return sorted(rows, key=lambda row: (not row.is_overridden, row.name))


def get_latest_species_sizes(run: Run) -> dict[int, int]:
    """Return each species' size by ID, in the last stored generation."""
    sizes = run.generations.order_by("-number").values_list("species_sizes", flat=True).first()
    return dict(sizes or [])


def pair_species_with_sizes(
    species: Iterable[Species], sizes: dict[int, int]
) -> list[tuple[Species, int]]:
    """Pair each species with its size, which is 0 if it is extinct."""
    return [(row, sizes.get(row.number, 0)) for row in species]


def get_largest_species(run: Run) -> list[tuple[Species, int]]:
    """Return the largest living species with their sizes, by ID so that the order is stable."""
    sizes = get_latest_species_sizes(run)
    largest_ids = sorted(sizes, key=lambda species_id: -sizes[species_id])[:MAX_LISTED_SPECIES]
    return pair_species_with_sizes(
        run.species.filter(number__in=largest_ids).order_by("number"), sizes
    )
