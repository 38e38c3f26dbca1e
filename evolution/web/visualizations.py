"""The registry that maps each kind of visualization data to the template that displays it.

`Task.visualization` and `Algorithm.visualization` name the kinds.
"""

from typing import Any

from evolution.engine.algorithms.base import Algorithm
from evolution.engine.task import Task
from evolution.models import Run
from evolution.web.summary import find_task

_templates = {
    "alphabet": "tasks/alphabet.html",
    "boundary": "tasks/boundary.html",
    "descent": "tasks/descent.html",
    "double_pole": "tasks/double_pole.html",
    "episode": "tasks/episode.html",
    "table": "tasks/table.html",
    "transfer_search": "tasks/transfer_search.html",
}
_chart_templates = {"table": "tasks/table_loss.html"}


def register_visualization(kind: str, template_name: str) -> None:
    """Display data of this kind with the template. Call it from `AppConfig.ready`."""
    if _templates.setdefault(kind, template_name) != template_name:
        raise ValueError(f"kind={kind!r} is already registered with {_templates[kind]!r}.")


def register_task_chart(kind: str, template_name: str) -> None:
    """Add the template to the run page of this kind's tasks, to display `Generation.details`."""
    _chart_templates[kind] = template_name


def get_visualization_template(kind: str | None) -> str | None:
    """Return the name of the kind's template, or None if there is none."""
    return _templates.get(kind) if kind else None


def get_task_chart_template(run: Run) -> str | None:
    """Return the template of the task's own chart over the generations, if it has one."""
    return _chart_templates.get(run.visualization)


def get_algorithm_template(run: Run, algorithm: Algorithm[Any, Any] | None) -> str | None:
    """Return the template of the algorithm's visualization, unless the task's chart covers it."""
    kind = algorithm.visualization if algorithm else None
    if kind == "descent" and get_task_chart_template(run):
        return None
    return get_visualization_template(kind)


def find_trusted_task(run: Run) -> Task[Any] | None:
    """Return the run's task if the web process may run its code: a built-in task or a table's.

    Every other task has a `fingerprint`.
    """
    if run.dataset_id:
        return find_task(run)
    task = None if run.task_fingerprint else find_task(run)
    return None if task is None or task.fingerprint else task


def get_task_template(run: Run) -> str | None:
    """Return the template of the run's task visualization, or None if pages display none."""
    # These templates need no task: episodes and users' games are played outside the web process.
    if run.visualization in ("episode", "selfplay"):
        return get_visualization_template(run.visualization)
    task = find_trusted_task(run)
    return get_visualization_template(task.visualization) if task else None
