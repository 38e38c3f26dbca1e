import pytest

from evolution.templatetags.lab import format_duration, format_number, sparkline


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, "–"),
        (3, "3"),
        (-0.0, "0"),
        (-0.123456, "−0.1235"),
        (34567.8, "34,568"),
        (1e300, "1e+300"),
    ],
)
def test_numbers_have_four_significant_digits(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.123, "0.12 s"), (59.7, "1 min"), (61, "1 min 1 s"), (42, "42 s"), (7260, "2 h 1 min")],
)
def test_durations_use_the_two_largest_units(seconds, text):
    assert format_duration(seconds) == text


def test_flat_curve_is_drawn_through_middle():
    assert sparkline([5, 5])["points"] == "0.0,12.0 100.0,12.0"
