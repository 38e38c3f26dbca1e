"""Conversion of the engine's results to database rows, and writes that bypass the ORM."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model, QuerySet
from pydantic_core import to_json

from evolution.engine.network import to_document
from evolution.engine.results import GenerationStats, Individual, ValidatedChampion
from evolution.models import Genome, Run

Row = tuple[Any, ...]

GENERATION_COLUMNS = ("run_id", "seconds", *GenerationStats._fields)
# A genome's storage besides its JSON: numeric columns, index entries and its species' row.
GENOME_OVERHEAD_BYTES = 250


class GenomeRow(NamedTuple):
    """The column values of a `Genome`, with JSON as text."""

    run_id: int
    generation: int
    species_number: int | None
    fitness: float | None
    document: str
    neurons: int
    links: int
    size: int
    is_champion: bool = False
    assessment: str | None = None
    parents: str = "[]"


def build_generation_row(run_id: int, seconds: float, stats: GenerationStats) -> Row:
    """Return the values of `GENERATION_COLUMNS`."""
    json_values = serialize_json(stats.species_sizes), serialize_json(stats.details)
    return run_id, seconds, *stats[: -len(json_values)], *json_values


def build_genome_row(run_id: int, generation: int, individual: Individual) -> GenomeRow:
    """Return the row of a species' best network."""
    network, fitness, species_id = individual
    document = serialize_json(to_document(network))
    size = len(document) + GENOME_OVERHEAD_BYTES
    neurons, links = network.hidden_count, network.link_count
    return GenomeRow(run_id, generation, species_id, fitness, document, neurons, links, size)


def build_champion_row(run_id: int, generation: int, champion: ValidatedChampion) -> GenomeRow:
    """Return the row of a champion, with its assessment and parents."""
    row = build_genome_row(run_id, generation, champion.individual)
    assessment = serialize_json(champion.assessment.to_record())
    parents = serialize_json([to_document(parent) for parent in champion.parents])
    size = row.size + len(assessment) + len(parents)
    return row._replace(is_champion=True, assessment=assessment, parents=parents, size=size)


def filter_genomes(run: Run, *, is_champion: bool) -> QuerySet[Genome]:
    """Return the run's champions, or its other genomes."""
    # SQLite uses no index for the SQL that Django generates from `is_champion=False`.
    return run.genomes.filter(is_champion__in=[is_champion])


def insert_rows(
    model: type[Model], columns: Sequence[str], rows: Sequence[Row], unique_key: Sequence[str] = ()
) -> None:
    """Insert the rows. A row replaces an existing one that has the same `unique_key` values."""
    # For generations on SQLite, `bulk_create` takes 8 times the CPU time: 80 against 10 µs a row.
    quote = connection.ops.quote_name
    names = [quote(column) for column in columns]
    placeholders = ", ".join(["%s"] * len(names))
    sql = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(names)}) VALUES ({placeholders})"
    if unique_key:
        assignments = ", ".join(f"{name} = EXCLUDED.{name}" for name in names)
        sql += f" ON CONFLICT ({', '.join(map(quote, unique_key))}) DO UPDATE SET {assignments}"
    with connection.cursor() as cursor:
        cursor.executemany(sql, rows)


def update_row(model: type[Model], expected: dict[str, Any], changes: dict[str, Any]) -> bool:
    """Write `changes` to the row whose columns equal `expected`. Return whether there is one."""
    # `QuerySet.update` takes longer to build its SQL than a move takes to play and to store.
    database = connections[DEFAULT_DB_ALIAS]
    quote, get_field = database.ops.quote_name, model._meta.get_field
    assignments, conditions = (
        [f"{quote(name)} = %s" for name in each] for each in (changes, expected)
    )
    values = [
        cast("Field[Any, Any]", get_field(name)).get_db_prep_save(value, database)
        for name, value in (*changes.items(), *expected.items())
    ]
    with database.cursor() as cursor:
        cursor.execute(
            f"UPDATE {quote(model._meta.db_table)} SET {', '.join(assignments)} "
            f"WHERE {' AND '.join(conditions)}",
            values,
        )
        return bool(cursor.rowcount)


def serialize_json(value: object) -> str:
    """Return compact JSON, with null for NaN and infinity."""
    return to_json(value, inf_nan_mode="null").decode()
