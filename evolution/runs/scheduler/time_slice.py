"""One time slice of a run: restore it, then evolve and store until it ends or yields to another.

Anything else that ends a slice (a pause, Ctrl-C, a database failure, `kill -9`) discards the
unstored generations, and the next slice computes them again. So resuming and crash recovery are
the same code.
"""

import gc
import math
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic

from django.conf import settings

from evolution.engine.budget import StopReason
from evolution.engine.errors import InputError, TaskChangedError
from evolution.engine.evolution import Evolution
from evolution.engine.executors import Executor, ExecutorUnavailableError
from evolution.engine.executors.base import CancellationCheck
from evolution.engine.executors.child import RemoteError
from evolution.engine.preset import Preset
from evolution.engine.results import GenerationResult
from evolution.engine.task import MapFunction
from evolution.models import Checkpoint, Run
from evolution.runs.scheduler import restoring
from evolution.runs.scheduler.heartbeat import TRANSIENT_DATABASE_ERRORS, run_heartbeat
from evolution.runs.scheduler.lease import Lease, LeaseLostError, build_release_fields
from evolution.runs.signals import run_ended
from evolution.runs.storage import GenerationRecorder
from evolution.tasks.function_task import FunctionAssessment
from evolution.tasks.task_file import StaleTaskError

WARMUP_MESSAGE = (
    "Getting ready. The first run of a kind compiles its code, which takes up to a minute."
)
# A new run's slice is short, so that every run in a long queue soon has results. So is the slice of
# a run that must replay generations, so that it stores checkpoints even if its workers keep dying.
SHORT_SLICE_FRACTION = 0.25
# The time for loading a task and re-scoring its champion, before the slice counts as overdue.
STARTUP_ALLOWANCE_SECONDS = 5.0
OVERDUE_MARGIN_SECONDS = 1.0
# How often a slice starts again because its task file was edited while it loaded.
MAX_RELOAD_COUNT = 2

GenerationCallback = Callable[[GenerationResult], bool | None]

# The (preset, algorithm) pairs whose kernels this process has loaded.
_warmed_up: set[tuple[str, str]] = set()


class TimeSlice:
    """Evolves a leased run. It asks `should_yield` at each checkpoint whether to release it.

    `on_generation` gets each new result, and may return True to interrupt the run. `preset`
    replaces the registry's. `duration` is the seconds between checkpoints.
    """

    def __init__(
        self,
        lease: Lease,
        executor: Executor,
        should_yield: Callable[[], bool] = lambda: False,
        on_generation: GenerationCallback = lambda result: False,
        preset: Preset | None = None,
        duration: float | None = None,
    ) -> None:
        self.lease = lease
        self.executor = executor
        self._run = lease.run
        self._should_yield = should_yield
        self._on_generation, self._preset = on_generation, preset
        self._duration: float = duration or settings.NEUROWEB_TURN_SECONDS
        # The exception that failed the run, if any.
        self.error: BaseException | None = None
        self._deadline = monotonic() + STARTUP_ALLOWANCE_SECONDS

    @property
    def is_overdue(self) -> bool:
        """Whether a long generation or start-up keeps the slice from yielding on time."""
        return monotonic() > self._deadline + OVERDUE_MARGIN_SECONDS

    def execute(self) -> None:
        """Run the slice. Errors of the database or the executor leave the lease to the caller."""
        with suppress(LeaseLostError), run_heartbeat(self.lease.renew):
            try:
                self._evolve_current_version()
            except (LeaseLostError, ExecutorUnavailableError, *TRANSIENT_DATABASE_ERRORS):
                raise
            except TaskChangedError as error:
                self.lease.update(**build_release_fields(Run.Status.PAUSED, str(error)))
            except (Exception, SystemExit) as error:
                self._fail_run(error)
        if self._run.has_ended:
            run_ended.send_robust(Run, run=self._run)

    def _evolve_current_version(self) -> None:
        for _ in range(MAX_RELOAD_COUNT):
            with suppress(StaleTaskError):
                return self._evolve(self._prepare_evolution())
        return self._evolve(self._prepare_evolution())

    def _prepare_evolution(self) -> Evolution:
        """Do everything that must not count against the run's time budget."""
        run, lease = self._run, self.lease
        evolution = restoring.create_evolution(run, self._preset)
        task = evolution.preset.task
        if (run.preset, run.algorithm) not in _warmed_up:
            self._warm_up(evolution)
        restoring.check_champion_score(run, task, self.executor, lease.check)
        if fields := restoring.build_task_version_fields(run, task):
            lease.update(**fields)
        if restoring.restore_checkpoint(evolution, run):
            lease.update(
                message=f"A checkpoint was corrupt. Computing again from generation "
                f"{evolution.generation:,} to {run.generation:,}; nothing is lost."
            )
        return evolution

    def _warm_up(self, evolution: Evolution) -> None:
        # Numba compiles one kernel at a time, so a concurrent slice would only wait too.
        self._deadline = math.inf
        self.lease.update(message=WARMUP_MESSAGE)
        evolution.warm_up()
        _warmed_up.add((self._run.preset, self._run.algorithm))
        # Otherwise each full collection would traverse the compiler's objects, and stall the run.
        gc.freeze()
        self.lease.update(message="")
        self._deadline = monotonic() + STARTUP_ALLOWANCE_SECONDS

    def _evolve(self, evolution: Evolution) -> None:
        recorder = GenerationRecorder(self.lease, lambda: evolution.seconds)
        duration = self._duration
        is_short = self._run.generation == 0 or evolution.generation < self._run.generation
        self._deadline = monotonic() + duration * (SHORT_SLICE_FRACTION if is_short else 1)
        for result in self._compute_generations(evolution, recorder):
            self.lease.check()
            if self._exceeds_strict_budget(result):
                return self._finish_run(recorder, StopReason.EVALUATIONS)
            if not result.is_replay:
                self._record_generation(result, recorder)
                if self._on_generation(result) and result.stop_reason is None:
                    recorder.store(self._create_checkpoint(evolution))
                    raise KeyboardInterrupt
            if result.stop_reason is not None:
                break
            if monotonic() >= self._deadline:
                recorder.store(self._create_checkpoint(evolution))
                if self._should_yield():
                    return self.lease.release()
                self._deadline = monotonic() + duration
            elif recorder.is_due:
                recorder.store()

        assert evolution.stop_reason is not None
        return self._finish_run(recorder, evolution.stop_reason, self._create_checkpoint(evolution))

    def _exceeds_strict_budget(self, result: GenerationResult) -> bool:
        """A group's run discards the generation that would take it over its evaluations."""
        limit = self._run.max_evaluations or math.inf
        return self._run.group_id is not None and result.stats.evaluations > limit

    def _finish_run(
        self, recorder: GenerationRecorder, reason: StopReason, checkpoint: Checkpoint | None = None
    ) -> None:
        message = self._run.budget.format_stop_reason(reason)
        recorder.store(checkpoint, **build_release_fields(Run.Status.FINISHED, message, reason))

    def _compute_generations(
        self, evolution: Evolution, recorder: GenerationRecorder
    ) -> Iterator[GenerationResult]:
        """Run the engine's loop. If a generation raises, store the completed ones first."""

        def get_map_function(check_budget: CancellationCheck) -> MapFunction:
            def check_lease_and_budget() -> None:
                self.lease.check()
                check_budget()

            return self.executor.get_map_function(evolution.preset.task, check_lease_and_budget)

        run = self._run
        try:
            yield from evolution.run(run.budget, get_map_function, run.seconds, run.generation)
        except (Exception, SystemExit, KeyboardInterrupt):
            recorder.store()
            raise

    def _record_generation(self, result: GenerationResult, recorder: GenerationRecorder) -> None:
        recorder.add(result, result.seconds)
        assessment = result.champion and result.champion.assessment
        if (
            isinstance(assessment, FunctionAssessment)
            and not assessment.is_reproducible
            and self._run.is_reproducible
        ):
            self.lease.update(is_reproducible=False)

    def _create_checkpoint(self, evolution: Evolution) -> Checkpoint:
        data = evolution.checkpoint()
        return Checkpoint(run=self._run, generation=evolution.generation, data=data)

    def _fail_run(self, error: BaseException) -> None:
        self.error = error
        message = format_public_error(error)
        details = "".join(traceback.format_exception(error)).replace("\0", "")
        self.lease.update(**build_release_fields(Run.Status.FAILED, message), traceback=details)


def format_public_error(error: BaseException) -> str:
    """Return a message for all visitors, which omits the text of an unexpected exception."""
    if isinstance(error, InputError):
        # PostgreSQL cannot store NUL.
        return str(error).replace("\0", "")
    type_name = error.type_name if isinstance(error, RemoteError) else type(error).__name__
    return f"Its code raised {type_name}."
