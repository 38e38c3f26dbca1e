"""The final evaluation, as a worker's job.

Each step stores its result, and the stored seed determines all of them. So a restart loses at most
one step, and changes no score. A step that fails is repeated later, and never decides a rank.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from itertools import islice
from time import monotonic
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from evolution.engine.errors import InputError
from evolution.engine.executors import Executor
from evolution.engine.executors.base import CancellationCheck, add_timeout
from evolution.engine.network import from_document
from evolution.engine.task import Task
from evolution.runs.registry import get_preset
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS
from evolution.runs.scheduler.status import get_live_workers
from evolution.runs.scheduler.time_slice import format_public_error
from games.competitions import round_robin
from games.competitions.final_entries import freeze_final_entries, get_final_results
from games.competitions.lifecycle import delete_pairings
from games.models import Competition, FinalResult, NetworkCopy, RoundRobinPairing
from games.registry import get_game
from games.turn_based import TurnBasedGame

logger = logging.getLogger(__name__)

# A step of the round robin ends with the first pairing that finishes after this.
STEP_SECONDS = 1.0
ASSESSMENT_TIMEOUT_SECONDS = 3600
RETRY_DELAY = timedelta(minutes=1)


class _ClaimLostError(Exception):
    """The competition was changed or deleted during a step, or another worker has claimed it."""


def advance_final_evaluation(worker_id: UUID, executor: Executor, check: CancellationCheck) -> bool:
    """Do one step for a competition whose deadline has passed. Return whether there was one."""
    if (competition := _claim_next_competition(worker_id)) is None:
        return False
    with suppress(_ClaimLostError):
        _Step(competition, worker_id, executor, check).execute()
    return True


def get_progress(competition: Competition) -> float:
    """Return the completed fraction of the final evaluation."""
    results = get_final_results(competition)
    if competition.game and (count := results.count()) > 1:
        return round_robin.get_pairings(competition).count() / math.comb(count, 2)
    return results.filter(is_evaluated=True).count() / max(results.count(), 1)


def _claim_next_competition(worker_id: UUID) -> Competition | None:
    other_worker_ids = get_live_workers().exclude(pk=worker_id).values("pk")
    due = Competition.objects.filter(finished_at=None, deadline__lte=Now())
    waiting = due.filter(next_step_at__lte=timezone.now()).exclude(worker_id__in=other_worker_ids)
    if (competition := waiting.order_by("next_step_at").first()) is None:
        return None
    freeze_final_entries(competition)
    # One conditional update decides between competing workers.
    unchanged = Competition.objects.filter(pk=competition.pk, worker_id=competition.worker_id)
    unchanged.update(worker_id=worker_id, next_step_at=timezone.now())
    return Competition.objects.filter(pk=competition.pk, worker_id=worker_id).first()


@dataclass
class _Step:
    competition: Competition
    worker_id: UUID
    executor: Executor
    check: CancellationCheck
    # The results being evaluated, which an error message names.
    current_ids: tuple[int, ...] = ()

    def execute(self) -> None:
        try:
            self._evaluate()
        except (_ClaimLostError, *TRANSIENT_DATABASE_ERRORS):
            raise
        except Exception as error:
            logger.warning("The final evaluation of %s failed.", self.competition, exc_info=True)
            names = [str(r.entrant) for r in FinalResult.objects.filter(pk__in=self.current_ids)]
            prefix = f"While evaluating {' and '.join(names)}: " if names else ""
            message = prefix + format_public_error(error)
            self._update(error_message=message, next_step_at=timezone.now() + RETRY_DELAY)

    def _evaluate(self) -> None:
        competition = self.competition
        task, results = get_preset(competition.preset).task, get_final_results(competition)
        result_ids = list(results.values_list("pk", flat=True))
        if task.fingerprint != competition.task_fingerprint:
            # All entries must meet the same version of the task.
            with self._store(task_fingerprint=task.fingerprint):
                delete_pairings(competition)
                all_results = FinalResult.objects.filter(entrant__competition=competition)
                all_results.update(is_evaluated=False)
        elif competition.game and len(result_ids) > 1:
            self._advance_round_robin(task, result_ids)
        elif result := results.filter(is_evaluated=False).first():
            self._assess_result(task, result)
        else:
            self._update(finished_at=timezone.now(), final_metric_name=task.metric_name)

    def _assess_result(self, task: Task[Any], result: FinalResult) -> None:
        self.current_ids = (result.pk,)
        error = InputError(f"It took longer than {ASSESSMENT_TIMEOUT_SECONDS:,} s.")
        check_deadline = add_timeout(self.check, ASSESSMENT_TIMEOUT_SECONDS, error)
        network = from_document(result.document)
        task.check(network)
        config = replace(task.test_config, seed=self._get_seed(), is_sequential=False)
        map_function = self.executor.get_map_function(task, check_deadline)
        assessment = task.assess(network, config, map_function)
        is_finite = all(map(math.isfinite, assessment.rank[:2]))
        with self._store():
            _store_score(result.pk, assessment.score if is_finite else None, assessment.interval)

    def _advance_round_robin(self, task: Task[Any], result_ids: list[int]) -> None:
        # Pairings are stored in order, so their count is the cursor.
        played_count = round_robin.get_pairings(self.competition).count()
        pairs = islice(round_robin.iterate_pairs(result_ids), played_count, None)
        if pairings := self._play_pairs(task, pairs, round_robin.count_openings(len(result_ids))):
            with self._store():
                RoundRobinPairing.objects.bulk_create(pairings)
            return
        scores = round_robin.compute_scores(self.competition)
        fields = {"has_round_robin": True, "final_metric_name": round_robin.METRIC_NAME}
        with self._store(finished_at=timezone.now(), **fields):
            for result_id, (score, interval) in scores.items():
                _store_score(result_id, score, interval)

    def _play_pairs(
        self, task: Task[Any], pairs: Iterator[tuple[int, int]], opening_count: int
    ) -> list[RoundRobinPairing]:
        game = get_game(self.competition.game)
        assert isinstance(game, TurnBasedGame)

        @cache
        def load_finalist(result_id: int) -> round_robin.Finalist:
            network = NetworkCopy.from_document(FinalResult.objects.get(pk=result_id).document)
            return round_robin.Finalist(result_id, network, task.test_config.depth)

        pairings, deadline = [], monotonic() + STEP_SECONDS
        for pair in pairs:
            self.check()
            self.current_ids = pair
            first, second = map(load_finalist, pair)
            pairings.append(
                round_robin.play_pairing(game, first, second, opening_count, self._get_seed())
            )
            if monotonic() >= deadline:
                break
        return pairings

    def _get_seed(self) -> int:
        assert self.competition.test_seed is not None
        return self.competition.test_seed

    @contextmanager
    def _store(self, **fields: Any) -> Iterator[None]:
        """Open a transaction that starts with `_update`, so the claim holds until the commit."""
        with transaction.atomic():
            self._update(**fields)
            yield

    def _update(self, **fields: Any) -> None:
        """Set the competition's fields and clear its error, or raise `_ClaimLostError`."""
        row = Competition.objects.filter(pk=self.competition.pk, worker_id=self.worker_id)
        if not row.update(**{"error_message": "", **fields}):
            raise _ClaimLostError


def _store_score(result_id: int, score: float | None, interval: object) -> None:
    FinalResult.objects.filter(pk=result_id).update(
        is_evaluated=True, score=score, interval=interval
    )
