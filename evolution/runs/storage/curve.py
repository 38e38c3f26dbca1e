"""The run list's sparkline: the maximum of each bucket, with buckets that double in size."""

from collections.abc import Sequence

MAX_POINTS = 60

Value = float | None


def extend_curve(curve: Sequence[Value], generation: int, values: Sequence[Value]) -> list[Value]:
    """Return the curve, which ends at `generation`, with the following generations' values."""
    bucket_size = _get_bucket_size(generation + len(values))
    merge_count = bucket_size // _get_bucket_size(generation)
    points = [
        get_peak(curve[start : start + merge_count]) for start in range(0, len(curve), merge_count)
    ]
    if remainder := -generation % bucket_size:
        points[-1] = get_peak([points[-1], *values[:remainder]])
    starts = range(remainder, len(values), bucket_size)
    return points + [get_peak(values[start : start + bucket_size]) for start in starts]


def _get_bucket_size(generations: int) -> int:
    return 1 << (max(generations - 1, 0) // MAX_POINTS).bit_length()


def get_peak(values: Sequence[Value]) -> Value:
    """Return the greatest value that is not None."""
    return max((value for value in values if value is not None), default=None)
