"""Tracks each species from creation to extinction, and writes its row once per batch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from operator import attrgetter

from evolution.engine.results import GenerationResult, Individual
from evolution.models import Genome, Run, Species
from evolution.runs.storage.rows import GenomeRow, build_genome_row, filter_genomes, insert_rows


@dataclass(slots=True)
class SpeciesRow:
    """The column values of a `Species`, without its key."""

    created_generation: int
    extinct: int | None = None
    peak_size: int = 0
    best_fitness: float | None = None
    best_id: int | None = None


KEY_COLUMNS = ["run_id", "number"]
VALUE_COLUMNS = [field.name for field in fields(SpeciesRow)]
_get_values = attrgetter(*VALUE_COLUMNS)


class SpeciesTracker:
    """Holds the active species, and those that went extinct since the last write, by species ID."""

    def __init__(self, run: Run) -> None:
        self._run = run
        active = run.species.filter(extinct=None).values_list("number", *VALUE_COLUMNS)
        self._active = {species_id: SpeciesRow(*values) for species_id, *values in active}
        self._changed: dict[int, SpeciesRow] = {}
        self._new_bests: dict[int, tuple[int, Individual]] = {}
        self._generation = run.generation

    def add(self, result: GenerationResult) -> None:
        """Apply one generation's species sizes and improvements."""
        active, changed = self._active, self._changed
        generation, sizes = result.stats.number, result.stats.species_sizes
        self._generation = generation
        for species_id, size in sizes:
            row = active.get(species_id)
            if row is None:
                row = active[species_id] = SpeciesRow(created_generation=generation)
            if size > row.peak_size:
                row.peak_size = size
                changed[species_id] = row
        if len(active) > len(sizes):
            for species_id in active.keys() - {species_id for species_id, _ in sizes}:
                changed[species_id] = active.pop(species_id)
                changed[species_id].extinct = generation
        for individual in result.species_bests:
            if individual.species is not None:
                row = changed[individual.species] = active[individual.species]
                row.best_fitness = individual.fitness
                self._new_bests[individual.species] = (generation, individual)

    def pop_new_bests(self) -> dict[int, GenomeRow]:
        """Return each improved species' best. Call it outside a transaction: it serializes them."""
        bests, self._new_bests = self._new_bests, {}
        return {key: build_genome_row(self._run.pk, *best) for key, best in bests.items()}

    def write(self, new_bests: Mapping[int, GenomeRow], champions: Mapping[int, GenomeRow]) -> None:
        """Write the changed species, and a new row for each new best that is no champion.

        `champions` holds the batch's champions, already inserted, by primary key.
        """
        species = self._active | self._changed
        best_ids = {
            row.species_number: pk
            for pk, row in champions.items()
            if row.species_number in species
            and row.species_number is not None
            and self._is_best(row, species[row.species_number], new_bests.get(row.species_number))
        }
        best_ids |= self._insert_bests(
            [row for key, row in new_bests.items() if key not in best_ids]
        )

        superseded_ids = [pk for key in best_ids if (pk := species[key].best_id)]
        Genome.objects.filter(pk__in=superseded_ids, is_champion=False).update(
            superseded_generation=self._generation
        )
        changed, self._changed = self._changed, {}
        for species_id, pk in best_ids.items():
            changed[species_id] = species[species_id]
            changed[species_id].best_id = pk
        rows = [(self._run.pk, key, *_get_values(row)) for key, row in changed.items()]
        insert_rows(Species, [*KEY_COLUMNS, *VALUE_COLUMNS], rows, unique_key=KEY_COLUMNS)

    @staticmethod
    def _is_best(champion: GenomeRow, species: SpeciesRow, new_best: GenomeRow | None) -> bool:
        """Return whether the champion is the network that holds its species' best fitness."""
        if new_best is not None:
            is_earlier = new_best.generation <= champion.generation
            return is_earlier and new_best.document == champion.document
        if species.best_id is None:
            return False
        stored = Genome.objects.filter(pk=species.best_id).values_list("document", flat=True)
        return json.loads(champion.document) in stored

    def _insert_bests(self, rows: list[GenomeRow]) -> dict[int, int]:
        """Insert the genomes, and return their primary keys by species ID."""
        if not rows:
            return {}
        insert_rows(Genome, GenomeRow._fields, rows)
        genomes = filter_genomes(self._run, is_champion=False)
        inserted = genomes.filter(generation__gte=min(row.generation for row in rows))
        return dict(inserted.values_list("species_number", "pk"))  # type: ignore[arg-type]
