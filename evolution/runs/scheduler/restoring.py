"""Rebuilds a stored run's evolution, and checks that its task is still the same."""

import hashlib
import logging
import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from evolution.engine.errors import CorruptCheckpointError, TaskChangedError
from evolution.engine.evolution import Evolution
from evolution.engine.executors import Executor
from evolution.engine.executors.base import CancellationCheck, add_timeout, noop
from evolution.engine.fitness import restore_sign
from evolution.engine.formatting import format_count
from evolution.engine.network import from_document
from evolution.engine.preset import Preset
from evolution.engine.task import Assessment, Task
from evolution.models import Run
from evolution.runs.registry import get_preset

logger = logging.getLogger(__name__)

# Allows for the rounding of another processor or NumPy version.
SCORE_TOLERANCE = 1e-6
# Re-scoring a champion may take this much longer than its run's whole time budget.
RESCORE_GRACE_SECONDS = 10

# By run ID, the child processes whose task is known to be the run's.
_verified_process_ids: dict[int, Hashable] = {}


def create_evolution(run: Run, preset: Preset | None = None) -> Evolution:
    """Return the run's evolution before its first generation, for the task's current version."""
    preset = preset or get_preset(run.preset).with_algorithm(run.algorithm)
    if run.group_id:
        preset = replace(preset, task=preset.task.withhold_test_set())
    if run.generation:
        _compare_signatures(run, preset.task)
    ancestor = None if run.ancestor is None else from_document(run.ancestor)
    return Evolution(preset, preset.resolve(run.settings), run.seed, ancestor)


def restore_checkpoint(evolution: Evolution, run: Run) -> bool:
    """Load the newest valid checkpoint, and return whether a corrupt one was skipped.

    Without one, the evolution stays at generation 0, from where its seed reproduces the run.
    """
    has_skipped = False
    for checkpoint in run.checkpoints.order_by("-pk"):
        try:
            evolution.restore(bytes(checkpoint.data))
            break
        except CorruptCheckpointError as error:
            logger.warning("%s, generation %s: %s", run, checkpoint.generation, error)
            has_skipped = True
    return has_skipped


def check_task_signature(run: Run) -> None:
    """Raise `TaskChangedError` if the task's inputs or outputs are not those of the run.

    It runs no fitness function. A run that stored no signature is compared by its champion.
    """
    _compare_signatures(run, get_preset(run.preset).task)


def check_champion_score(
    run: Run, task: Task[Any], executor: Executor, check: CancellationCheck = noop
) -> None:
    """Start the task's processes. Raise `TaskChangedError` if the champion's score differs.

    Fitness can also depend on data files and environment variables, so an equal fingerprint is not
    enough. Built-in tasks are skipped, as are processes that have passed for this run already.
    """
    process_id = executor.start_processes(task, check)
    if not task.fingerprint or _verified_process_ids.get(run.pk) == process_id:
        return
    if (champion := run.champion) and (stored := champion.assessment):
        timeout = (run.max_seconds or math.inf) + RESCORE_GRACE_SECONDS
        error = _create_fitness_error(run, f"scoring its champion takes over {timeout:g} s")
        map_function = executor.get_map_function(task, add_timeout(check, timeout, error))
        current = task.assess(from_document(champion.document), task.report_config, map_function)
        if not _is_same_score(run, stored, current):
            old = restore_sign(stored["strength"], run.is_minimized)
            new = restore_sign(current.score, task.is_minimized)
            raise _create_fitness_error(run, f"its champion scored {old:.7g}, and now {new:.7g}")
    _verified_process_ids[run.pk] = process_id


def build_task_version_fields(run: Run, task: Task[Any]) -> dict[str, object]:
    """Return the fields that must change for the run to record this version of its task.

    A run that continues on edited source gets the fingerprint "HASH+CURRENT", where HASH covers its
    earlier versions, so that it is never grouped with runs of a single version.
    """
    if not task.fingerprint or run.task_fingerprint.endswith(task.fingerprint):
        return {}
    history = hashlib.blake2b(run.task_fingerprint.encode(), digest_size=8).hexdigest()
    signature = task.signature
    return {
        "task_fingerprint": f"{history}+{task.fingerprint}" if run.generation else task.fingerprint,
        "is_minimized": task.is_minimized,
        "task_signature": {"inputs": list(signature.inputs), "outputs": list(signature.outputs)},
    }


def _compare_signatures(run: Run, task: Task[Any]) -> None:
    stored = run.task_signature or (run.champion and run.champion.document)
    if not stored:
        return
    for noun, current in (("input", task.signature.inputs), ("output", task.signature.outputs)):
        previous = tuple(stored[f"{noun}s"])
        if len(previous) != len(current):
            change = f"had {format_count(len(previous), noun)} and now has {len(current):,}"
        elif previous != current:
            old, new = next((a, b) for a, b in zip(previous, current, strict=True) if a != b)
            change = f"had the {noun} {old!r:.40} where it now has {new!r:.40}"
        else:
            continue
        raise TaskChangedError(
            f"Run {run.pk} cannot continue: its task {change}. "
            f"Undo the change, or start a new run with “neuroweb evolve {run.preset}”."
        )


def _is_same_score(run: Run, stored: dict[str, Any], current: Assessment) -> bool:
    """Compare within sampling error, unless the draws are known to repeat."""
    tolerance = 0.0
    if not (run.is_reproducible and run.task_fingerprint):
        intervals = filter(None, (stored.get("interval"), current.interval))
        tolerance = sum(upper - lower for lower, upper in intervals)
    return math.isclose(
        stored["strength"], current.score, rel_tol=SCORE_TOLERANCE, abs_tol=tolerance
    )


def _create_fitness_error(run: Run, change: str) -> TaskChangedError:
    return TaskChangedError(
        f"Run {run.pk} cannot continue, because its fitness function changed: {change}. "
        "Undo the change, or start a new run from that champion with "
        f"“neuroweb evolve {run.preset} --from-run {run.pk}”."
    )
