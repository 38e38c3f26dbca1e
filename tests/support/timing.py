"""Wall-clock timing for benchmarks."""

import time
from statistics import median


def time_call(function, *arguments, **keywords):
    """Call the function once, and return (its result, the elapsed seconds)."""
    start = time.perf_counter()
    return function(*arguments, **keywords), time.perf_counter() - start


def measure_seconds(function, repeat_count=1):
    """Return the median elapsed seconds of `repeat_count` calls."""
    return median(time_call(function)[1] for _ in range(repeat_count))
