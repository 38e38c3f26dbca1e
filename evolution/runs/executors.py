"""Creates the executor that a command's options ask for."""

from contextlib import closing

from evolution.engine.errors import InputError
from evolution.engine.executors import Executor, LocalExecutor


def open_executor(threads: int | None = None, dask_address: str | None = None) -> closing[Executor]:
    """Return a context manager for a local executor, or for a Dask one if there is an address."""
    if dask_address is None:
        return closing(LocalExecutor(threads))
    try:
        from evolution.engine.executors.dask import DaskExecutor
    except ModuleNotFoundError:
        raise InputError("--dask needs Dask: install Neuroweb with its “dask” extra.") from None
    return closing(DaskExecutor(dask_address))
