"""Executors run a task's map function: on threads, in child processes or on a Dask cluster."""

from evolution.engine.executors.base import Executor, ExecutorUnavailableError
from evolution.engine.executors.local import LocalExecutor

__all__ = ["Executor", "ExecutorUnavailableError", "LocalExecutor"]
