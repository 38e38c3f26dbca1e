from types import SimpleNamespace

import pytest

from games.arena import maintenance


@pytest.mark.parametrize(
    ("busy_seconds", "expected_seconds"),
    [(0, 15), (20, 21), (1000, 15 + maintenance.MAX_POSTPONEMENT_SECONDS)],
)
def test_round_is_postponed_while_the_process_is_busy(monkeypatch, busy_seconds, expected_seconds):
    sleeps = []
    clock = SimpleNamespace(
        sleep=sleeps.append,
        monotonic=lambda: sum(sleeps),
        process_time=lambda: min(sum(sleeps), busy_seconds),
    )
    monkeypatch.setattr(maintenance, "time", clock)
    maintenance.sleep_until_idle(15)
    assert sum(sleeps) == expected_seconds
