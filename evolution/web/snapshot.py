"""The state of a run that its subscribers hold, and the messages that transfer it."""

from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string

from evolution.models import Run
from evolution.web.series import MAX_POINTS, POINT_FIELDS, DownsampledSeries, Point, read_points
from evolution.web.summary import get_largest_species, summarize_runs


@dataclass(frozen=True)
class RunSnapshot:
    """A run as the feed last read it. The default is the state of a client that has nothing."""

    status: str = ""
    message: str = ""
    has_ended: bool = False
    series: DownsampledSeries = field(default_factory=DownsampledSeries)
    points: dict[int, Point] = field(default_factory=dict)
    champion_generations: tuple[int, ...] = ()
    # HTML by the `data-panel` attribute of the element that it fills.
    panels: dict[str, str] = field(default_factory=dict)

    def read_next(self, run_id: int) -> "RunSnapshot":
        """Return the run's current snapshot, reading only the rows that this one lacks."""
        # The run is read first, so that a snapshot with `has_ended` has every generation.
        run = Run.objects.defer("ancestor", "traceback").get(pk=run_id)
        summary = summarize_runs([run])[0]
        series = self.series.extend(run.generations.all())
        numbers = series.generation_numbers
        points = {number: self.points[number] for number in numbers if number in self.points}
        missing_numbers = [number for number in numbers if number not in points]
        points |= {point[0]: point for point in read_points(run, missing_numbers)}

        panels = self.panels | {
            name: render_to_string(f"evolution/run/{name}.html", {"summary": summary})
            for name in ("status", "facts")
        }
        if missing_numbers:
            context = {"species": get_largest_species(run)}
            panels["species"] = render_to_string("evolution/species_table.html", context)
        champions = self._read_champion_generations(run)
        return RunSnapshot(
            summary.status, summary.message, run.has_ended, series, points, champions, panels
        )

    def build_history_message(self) -> dict[str, Any]:
        """Return the complete state, which is the first message of every connection."""
        message = self.build_update_message(RunSnapshot())
        return message | {"type": "history", "fields": POINT_FIELDS}

    def build_update_message(self, previous: "RunSnapshot") -> dict[str, Any]:
        """Return the changes since `previous`, or an empty dict if there are none."""
        champions = set(self.champion_generations)
        previous_champions = set(previous.champion_generations)
        changes = {
            "points": [
                point for number, point in self.points.items() if number not in previous.points
            ],
            "dropped": [number for number in previous.points if number not in self.points],
            "champions": sorted(champions - previous_champions),
            "dropped_champions": sorted(previous_champions - champions),
            "panels": dict(self.panels.items() - previous.panels.items()),
        }
        # A change of `status` or `message` also changes the status panel.
        if not any(changes.values()):
            return {}
        return {"type": "update", "status": self.status, "message": self.message, **changes}

    def _read_champion_generations(self, run: Run) -> tuple[int, ...]:
        """Append the new champions, and downsample to `MAX_POINTS` with the first and last."""
        known = self.champion_generations
        new = run.genomes.filter(is_champion=True, generation__gt=max(known, default=0))
        generations = (*known, *sorted(new.values_list("generation", flat=True)))
        while len(generations) > MAX_POINTS:
            generations = (*generations[:-1:2], generations[-1])
        return generations
