"""`neuroweb.evolve(store=True)`: the only part of the Python API that sets up Django."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Any

import django

from evolution.engine.budget import Budget, StopReason
from evolution.engine.executors import Executor
from evolution.engine.preset import LOCAL_PREFIX, Preset
from evolution.engine.results import GenerationResult
from evolution.tasks.table.dataset import PreparedTable
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX
from neuroweb.api.result import Result

ASYNC_VARIABLE = "DJANGO_ALLOW_ASYNC_UNSAFE"


def evolve_stored_run(
    preset: Preset,
    selected: Preset,
    table: PreparedTable | None,
    executor: Executor,
    result: Result,
    on_generation: Callable[[GenerationResult], bool],
    *,
    budget: Budget,
    **options: Any,
) -> None:
    """Queue a run of `preset`, and evolve it here as `selected`, which has its algorithm."""
    with _open_database():
        from evolution.runs.datasets import store_table
        from evolution.runs.episodes import record_script_episodes
        from evolution.runs.registry import get_preset
        from evolution.runs.scheduler import foreground

        if table is not None:
            preset = get_preset(store_table(preset.name.removeprefix(TABLE_PREFIX), table).name)
            selected = replace(selected, task=preset.task)
        lease = foreground.start_run(preset, seed=result.seed, **asdict(budget), **options)
        result.run_id = lease.run.pk
        run = foreground.evolve_script_run(
            lease, executor, selected, on_generation, not preset.name.startswith(LOCAL_PREFIX)
        )
        result.stop_reason = StopReason(run.stop_reason or StopReason.INTERRUPTED)
        if run.is_local and run.visualization == "episode":
            # Ctrl-C skips the remaining episodes, and leaves the stop reason as it is.
            with suppress(KeyboardInterrupt):
                record_script_episodes(run, preset.task)


@contextmanager
def _open_database() -> Iterator[None]:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "neuroweb.settings")
    django.setup()
    from neuroweb import data_directory

    # A notebook runs its cells inside an event loop, where Django refuses queries by default.
    was_allowed = ASYNC_VARIABLE in os.environ
    os.environ.setdefault(ASYNC_VARIABLE, "1")
    try:
        data_directory.migrate_database()
        yield
    finally:
        if not was_allowed:
            del os.environ[ASYNC_VARIABLE]
