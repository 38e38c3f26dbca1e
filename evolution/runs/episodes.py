"""The queue and the storage of episodes: pages request them, and workers or scripts record them."""

import logging
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from evolution.engine.executors import Executor, LocalExecutor
from evolution.engine.executors.base import CancellationCheck, noop
from evolution.engine.task import Task
from evolution.models import Episode, Genome, Run
from evolution.runs import registry
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS
from evolution.runs.scheduler.lease import MAX_MESSAGE_LENGTH
from evolution.runs.scheduler.status import get_live_workers
from evolution.runs.scheduler.time_slice import format_public_error
from evolution.tasks.recording import record_in_child_process

logger = logging.getLogger(__name__)

MAX_PENDING_COUNT = 50
MAX_TOTAL_BYTES = 200_000_000
# What a row counts besides its recording, which also bounds the number of rows.
ROW_OVERHEAD_BYTES = 50_000
SCRIPT_EPISODE_COUNT = 5
# A page that polls renews its request this often, so that abandoned requests go last.
RENEWAL_INTERVAL = timedelta(seconds=2)
RETRY_DELAY = timedelta(minutes=2)

EPISODES = Episode.objects.defer("recording")


def request_episode(genome: Genome, consume_quota: Callable[[], None] = noop) -> Episode | None:
    """Return the genome's episode, which is queued first if it is missing or out of date.

    Return None if only the run's script could have recorded it. `consume_quota` is called before
    an episode is queued, and may raise.
    """
    episode, now = EPISODES.filter(genome=genome).first(), timezone.now()
    if genome.run.is_local:
        return episode
    preset = registry.get_presets().get(genome.run.preset)
    fingerprint = preset.task.fingerprint if preset else ""
    if episode is None or _is_outdated(episode, fingerprint):
        consume_quota()
        if episode is not None:
            _filter_unchanged(episode).delete()
        episode, _ = EPISODES.get_or_create(
            genome=genome, defaults={"task_fingerprint": fingerprint}
        )
        _trim_queue()
    elif episode.status != Episode.Status.FAILED and now - episode.requested_at > RENEWAL_INTERVAL:
        _filter_unchanged(episode).update(requested_at=now)
    return episode


def claim_next_episode(worker_id: UUID) -> Episode | None:
    """Claim the most recently requested episode that no other live worker has claimed."""
    other_workers = get_live_workers().exclude(pk=worker_id)
    waiting = EPISODES.filter(status=Episode.Status.PENDING).exclude(worker__in=other_workers)
    while episode := waiting.select_related("genome__run").order_by("-requested_at").first():
        # One conditional update decides between competing workers.
        if _filter_unchanged(episode).filter(worker=episode.worker_id).update(worker=worker_id):
            return episode
    return None


def record_next_episode(worker_id: UUID, executor: Executor, check: CancellationCheck) -> bool:
    """Claim and record one episode, and return whether there was one. It is a worker's `Job`."""
    if episode := claim_next_episode(worker_id):
        record_claimed_episode(episode, executor, check)
    return episode is not None


def record_claimed_episode(
    episode: Episode, executor: Executor, check: CancellationCheck = noop
) -> None:
    """Store the recording or the failure, unless the episode was deleted or replaced meanwhile."""
    genome = episode.genome
    fields = _record_fields(
        genome, lambda: registry.get_preset(genome.run.preset).task, executor, check
    )
    _filter_unchanged(episode).update(**fields, worker=None, requested_at=timezone.now())
    _trim_storage()


def record_script_episodes(run: Run, task: Task[Any]) -> None:
    """Record the last champion, the first, and some between, for a task that no worker knows."""
    champions = run.genomes.filter(is_champion=True).order_by("generation")
    ids = list(champions.values_list("pk", flat=True))
    indices = np.linspace(len(ids) - 1, 0, min(len(ids), SCRIPT_EPISODE_COUNT)).round()
    with closing(LocalExecutor(1)) as executor:
        # The last goes first, in case of Ctrl-C.
        for genome in champions.filter(pk__in=[ids[int(index)] for index in indices]).reverse():
            fields = _record_fields(genome, lambda: task, executor)
            Episode.objects.create(genome=genome, is_from_script=True, **fields)
            _trim_storage()
            if fields["status"] == Episode.Status.FAILED:
                return


def _record_fields(
    genome: Genome,
    load_task: Callable[[], Task[Any]],
    executor: Executor,
    check: CancellationCheck = noop,
) -> dict[str, Any]:
    """Return the fields of the genome's finished episode, whether ready or failed."""
    try:
        text = record_in_child_process(
            load_task(), genome.load_network(), executor, check
        ).to_json()
    except TRANSIENT_DATABASE_ERRORS:
        raise
    except Exception as error:
        logger.warning("The episode of genome %s failed.", genome.pk, exc_info=True)
        message = format_public_error(error)[:MAX_MESSAGE_LENGTH]
        return {"status": Episode.Status.FAILED, "message": message, "size": ROW_OVERHEAD_BYTES}
    size = len(text) + ROW_OVERHEAD_BYTES
    return {"status": Episode.Status.READY, "recording": text, "size": size}


def _is_outdated(episode: Episode, fingerprint: str) -> bool:
    is_expired = timezone.now() - episode.requested_at > RETRY_DELAY
    has_task_changed = fingerprint not in ("", episode.task_fingerprint)
    return has_task_changed or (episode.status == Episode.Status.FAILED and is_expired)


def _filter_unchanged(episode: Episode) -> QuerySet[Episode]:
    return EPISODES.filter(
        pk=episode.pk, status=episode.status, task_fingerprint=episode.task_fingerprint
    )


def _trim_queue() -> None:
    """Delete the oldest requests beyond the limit. A page that still waits requests again."""
    waiting = EPISODES.filter(status=Episode.Status.PENDING).exclude(worker__in=get_live_workers())
    ids = waiting.order_by("-requested_at").values_list("pk", flat=True)
    if excess_ids := list(ids[MAX_PENDING_COUNT:]):
        waiting.filter(pk__in=excess_ids).delete()


def _trim_storage() -> None:
    """Delete the least recently requested episodes beyond the limit, and a script's last."""
    finished = EPISODES.exclude(status=Episode.Status.PENDING)
    total_bytes, excess_ids = 0, []
    for pk, size in finished.order_by("-is_from_script", "-requested_at").values_list("pk", "size"):
        if (total_bytes := total_bytes + size) > MAX_TOTAL_BYTES:
            excess_ids.append(pk)
    finished.filter(pk__in=excess_ids).delete()
