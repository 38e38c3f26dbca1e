"""Collects generations, and stores them in batches: a run can make thousands a second."""

from collections.abc import Callable

from evolution.engine.resources import STORED_CHECKPOINT_COUNT
from evolution.engine.results import GenerationResult, GenerationStats
from evolution.models import Checkpoint, Generation, Genome
from evolution.runs.scheduler.lease import Lease
from evolution.runs.storage import retention
from evolution.runs.storage.curve import extend_curve, get_peak
from evolution.runs.storage.rows import (
    GENERATION_COLUMNS,
    GenomeRow,
    build_champion_row,
    build_generation_row,
    filter_genomes,
    insert_rows,
)
from evolution.runs.storage.species import SpeciesTracker

MAX_DELAY_SECONDS = 0.15
# Superseded genomes are pruned each time that this much has been written as species' bests.
PRUNE_INTERVAL_BYTES = 1_000_000


class GenerationRecorder:
    """Stores each batch atomically. After a failed write, create a new recorder."""

    def __init__(self, lease: Lease, clock: Callable[[], float]) -> None:
        """`clock` gives the seconds that the run has used."""
        self._lease, self._run, self._clock = lease, lease.run, clock
        self._species = SpeciesTracker(self._run)
        self._stats: list[GenerationStats] = []
        self._seconds: list[float] = []
        self._champions: list[GenomeRow] = []
        self._bytes_until_prune = 0
        self._solved, self._solved_generation = self._run.solved, self._run.solved_generation

    def add(self, result: GenerationResult, seconds: float) -> None:
        """Add a generation that ended after `seconds` of the run to the batch."""
        self._stats.append(result.stats)
        self._seconds.append(seconds)
        self._species.add(result)
        if result.solved and not self._solved and self._solved_generation is None:
            self._solved_generation = result.stats.number
        self._solved = result.solved
        if result.champion is not None:
            self._champions.append(
                build_champion_row(self._run.pk, result.stats.number, result.champion)
            )

    @property
    def is_due(self) -> bool:
        """Whether waiting for one more generation like the last would delay the batch too long."""
        if not self._stats:
            return False
        stored, now = self._run.seconds, self._seconds[-1]
        previous = self._seconds[-2] if len(self._seconds) > 1 else stored
        is_late = now - stored + now - previous >= MAX_DELAY_SECONDS
        return is_late or self._stats[-1].number % retention.BLOCK_SIZE == 0

    def store(self, checkpoint: Checkpoint | None = None, **overrides: object) -> None:
        """Store the batch, the checkpoint and these changes to the run, in one transaction."""
        run, stats, champions = self._run, self._stats, self._champions
        rows = [
            build_generation_row(run.pk, *pair) for pair in zip(self._seconds, stats, strict=True)
        ]
        new_bests = self._species.pop_new_bests()
        progress = self._build_progress_fields()
        self._stats, self._seconds, self._champions = [], [], []
        with self._lease.transaction():
            insert_rows(Generation, GENERATION_COLUMNS, rows)
            champions_by_id = self._insert_champions(champions)
            self._species.write(new_bests, champions_by_id)
            if champions_by_id:
                progress["champion_id"] = max(champions_by_id)
            self._bytes_until_prune -= sum(row.size for row in new_bests.values())
            if self._bytes_until_prune < 0:
                retention.prune_superseded_genomes(run)
                self._bytes_until_prune = PRUNE_INTERVAL_BYTES
            if stats and stats[-1].number % retention.BLOCK_SIZE == 0:
                retention.apply_retention(run, stats[-1].number)
            if checkpoint is not None:
                self._store_checkpoint(checkpoint)
            self._lease.update(
                **{**progress, "seconds": self._clock(), "crash_count": 0, **overrides}
            )

    def _insert_champions(self, rows: list[GenomeRow]) -> dict[int, GenomeRow]:
        """Insert the champions, and return them by primary key."""
        if not rows:
            return {}
        insert_rows(Genome, GenomeRow._fields, rows)
        champions = filter_genomes(self._run, is_champion=True)
        inserted = champions.filter(generation__gte=rows[0].generation).order_by("generation")
        return dict(zip(inserted.values_list("pk", flat=True), rows, strict=True))

    def _build_progress_fields(self) -> dict[str, object]:
        if not self._stats:
            return {}
        run, last = self._run, self._stats[-1]
        best = [stats.best_fitness for stats in self._stats]
        curve = extend_curve(run.curve, run.generation, best)
        return {
            "generation": last.number,
            "evaluations": last.evaluations,
            "moves": last.moves,
            "best_fitness": last.best_fitness,
            "strength": last.strength,
            "solved": self._solved,
            "solved_generation": self._solved_generation,
            "peak_fitness": get_peak(curve),
            "curve": curve,
            "message": "",
        }

    def _store_checkpoint(self, checkpoint: Checkpoint) -> None:
        checkpoint.save()
        checkpoints = self._run.checkpoints
        newest = checkpoints.order_by("-pk").values("pk")[:STORED_CHECKPOINT_COUNT]
        checkpoints.exclude(pk__in=newest).delete()
