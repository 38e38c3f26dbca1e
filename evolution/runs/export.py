"""Exports of a run: its generations as CSV, its network files, and the command to reproduce it."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.db.models import Field, Func
from pydantic_core import to_json

from evolution.engine.errors import InputError
from evolution.models import Genome, Run
from evolution.runs.field_specs import format_cli_value
from evolution.runs.registry import get_preset
from evolution.runs.scores import select_reported

if TYPE_CHECKING:
    from _typeshed import SupportsWrite


class JsonArrayLength(Func):
    """The length of a JSON array, computed by the database so that Python need not parse it."""

    function = "json_array_length"
    # For an IntegerField, Django would copy every row to convert the value with int().
    output_field: "Field[Any, int]" = Field()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="jsonb_array_length", **context)


# Each CSV column and its source. All are numeric, so a spreadsheet can take no cell for a formula.
COLUMNS: dict[str, str | Func] = {
    "generation": "number",
    "best_fitness": "best_fitness",
    "mean_fitness": "mean_fitness",
    "species": JsonArrayLength("species_sizes"),
    "population": "population",
    "fitness_spread": "fitness_std",
    "strength": "strength",
    "neurons": "neurons",
    "links": "links",
    "mean_neurons": "mean_neurons",
    "mean_links": "mean_links",
    "threshold": "threshold",
    "evaluations": "evaluations",
    "moves": "moves",
    "seconds": "seconds",
}
ROWS_PER_QUERY = 2000


def iterate_csv(run: Run) -> Iterator[str]:
    """Yield the run's CSV in chunks: the header, then one chunk per query of generations."""
    yield ",".join(COLUMNS) + "\n"
    fields = [select_reported(run, field) for field in COLUMNS.values()]
    rows = run.generations.order_by("number").values_list(*fields)
    last_generation = 0
    # Keyset pagination leaves no cursor open while a slow client reads.
    while page := list(rows.filter(number__gt=last_generation)[:ROWS_PER_QUERY]):
        yield _format_rows(page)
        last_generation = page[-1][0]


def _format_rows(rows: list[tuple[float | None, ...]]) -> str:
    """Return CSV lines. pydantic formats floats five times as fast as `csv`, and as exactly."""
    nested_arrays = to_json(rows).decode()
    return nested_arrays[2:-2].replace("],[", "\n").replace("null", "") + "\n"


def write_csv(run: Run, file: "SupportsWrite[str]") -> None:
    """Write the run's generations to the file as CSV."""
    for chunk in iterate_csv(run):
        file.write(chunk)


def get_changed_settings(run: Run) -> dict[str, object]:
    """Return the run's settings that differ from its preset's current values for its algorithm."""
    try:
        preset = get_preset(run.preset).with_algorithm(run.algorithm)
        defaults = preset.settings.model_dump(mode="json")
    except InputError:
        defaults = {}
    settings = sorted(run.settings.items())
    return {name: value for name, value in settings if value != defaults.get(name)}


def build_reproduce_command(run: Run, generations: int | None = None) -> str:
    """Return the command that evolves the same run, up to `generations` if that is given.

    An ended run's budget is given in generations, because elapsed time is not reproducible.
    """
    arguments = ["neuroweb", "evolve", run.preset, "--seed", str(run.seed)]
    if run.algorithm:
        arguments += ["--algorithm", run.algorithm]
    generations = generations or (run.generation if run.has_ended else None)
    limits = {"generations": generations} if generations else asdict(run.budget)
    if limits["generations"]:
        limits.pop("seconds", None)
    for name, limit in limits.items():
        if limit is not None:
            arguments += [f"--{name}", format_cli_value(limit)]
    overrides = get_changed_settings(run)
    if run.solved_generation and (generations is None or generations > run.solved_generation):
        # The run was extended past its solution, where a new run would stop.
        overrides["stop_when_solved"] = False
    for name, value in overrides.items():
        arguments += ["--set", f"{name}={format_cli_value(value)}"]
    if run.ancestor is not None:
        arguments += ["--from", "ancestor.json"]
    return shlex.join(arguments)


def build_genome_document(genome: Genome) -> dict[str, Any]:
    """Return the genome's network document, with the command that reproduces it."""
    origin = {
        "command": build_reproduce_command(genome.run, genome.generation),
        "seed": genome.run.seed,
        "generations": genome.generation,
    }
    return {**genome.document, "origin": origin}
