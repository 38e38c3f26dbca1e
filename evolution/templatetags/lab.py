"""Template filters and tags that format numbers for the lab's pages."""

from django import template

from evolution.engine.fitness import restore_interval, restore_sign
from evolution.engine.formatting import format_number

register = template.Library()
register.filter(format_number)
register.filter(restore_interval)
register.filter(restore_sign)

SPARKLINE_WIDTH, SPARKLINE_HEIGHT = 100, 24


@register.filter
def format_duration(seconds: float) -> str:
    """Format a duration in its two largest units, such as "2 h 1 min"."""
    if seconds < 10:
        return f"{seconds:.2f} s"
    minutes, remaining_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = {"h": hours, "min": minutes} if hours else {"min": minutes, "s": remaining_seconds}
    return " ".join(f"{count:,} {unit}" for unit, count in parts.items() if count)


@register.filter
def format_identifier(name: str) -> str:
    """Replace an identifier's underscores with spaces."""
    return name.replace("_", " ")


@register.inclusion_tag("evolution/sparkline.html")
def sparkline(curve: list[float | None], is_minimized: bool = False) -> dict[str, object]:
    """Render a curve as a small inline chart, if it has at least two values."""
    values = [restore_sign(value, is_minimized) for value in curve if value is not None]
    if len(values) < 2:
        return {}
    low, high = min(values), max(values)
    points = (
        f"{SPARKLINE_WIDTH * index / (len(values) - 1):.1f},"
        f"{SPARKLINE_HEIGHT * ((high - value) / (high - low) if high > low else 0.5):.1f}"
        for index, value in enumerate(values)
    )
    return {"points": " ".join(points), "width": SPARKLINE_WIDTH, "height": SPARKLINE_HEIGHT}
