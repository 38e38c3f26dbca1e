"""Maps over other processes, local or remote, by sending each a batch of items."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from typing import Any

from evolution.engine.executors.base import CancellationCheck
from evolution.engine.task import Item

CHECK_INTERVAL_SECONDS = 0.1


def map_in_batches(
    submit_batch: Callable[[Sequence[Item]], Future[list[Any]]],
    items: Sequence[Item],
    batch_count: int,
    check: CancellationCheck,
) -> list[Any]:
    """Return the results in order. Batches are interleaved, since adjacent items cost alike."""
    batch_count = min(batch_count, len(items))
    futures = [submit_batch(items[start::batch_count]) for start in range(batch_count)]
    try:
        wait_for_futures(futures, check)
    finally:
        for future in futures:
            future.cancel()
    results: list[Any] = [None] * len(items)
    for start, future in enumerate(futures):
        results[start::batch_count] = future.result()
    return results


def wait_for_futures(futures: Iterable[Future[Any]], check: CancellationCheck) -> None:
    """Wait until all futures succeed. Raise the first exception of a future or of `check`."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, CHECK_INTERVAL_SECONDS, FIRST_EXCEPTION)
        check()
        for future in done:
            future.result()
