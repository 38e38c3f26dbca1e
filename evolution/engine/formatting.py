"""Number formatting for messages."""


def format_count(count: int, noun: str) -> str:
    """Return the count and its noun, such as "1 generation" or "1,000 generations"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_number(value: float | None) -> str:
    """Format a number with four significant digits, or with its full integer part if longer."""
    if value is None:
        return "–"
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value + 0:.4g}"
    return text.replace("-", "−")
