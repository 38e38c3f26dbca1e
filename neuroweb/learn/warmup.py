"""Warms up figures in background threads, so that no request waits for the compiler."""

import threading
from concurrent.futures import Future, wait

from neuroweb.learn.figures.base import Figure

# Enough to load cached kernels. Compiling them takes longer.
WAIT_SECONDS = 2.0

_warmups: dict[Figure, Future[None]] = {}
_lock = threading.Lock()


def wait_for_warmup(figure: Figure) -> bool:
    """Start the figure's warm-up once, and return whether it ends within `WAIT_SECONDS`.

    A failed warm-up raises its exception, and the next call starts another.
    """
    with _lock:
        if (future := _warmups.get(figure)) is None:
            future = _warmups[figure] = Future()
            # A daemon, because an executor's thread would delay the server's exit.
            threading.Thread(
                target=_run_warmup, args=(figure, future), name="figure warm-up", daemon=True
            ).start()
    if not wait([future], WAIT_SECONDS).done:
        return False
    future.result()
    return True


def _run_warmup(figure: Figure, future: Future[None]) -> None:
    try:
        figure.warm_up()
    except Exception as error:
        with _lock:
            del _warmups[figure]
        future.set_exception(error)
    else:
        future.set_result(None)
