import pytest

from neuroweb.websockets import is_same_origin


@pytest.mark.parametrize(
    ("public_url", "host", "origin", "expected"),
    [
        ("", "localhost:8000", "http://localhost:8000", True),
        ("", "[::1]:8000", "http://[::1]:8000", True),
        ("", "localhost:8000", "http://localhost:8001", False),
        ("", "localhost:8000", "https://localhost:8000", False),
        ("", "localhost:8000", "http://localhost:8000.other.test", False),
        ("", "localhost:8000", "null", False),
        ("", "localhost:8000", "", False),
        ("", "other.test:8000", "http://other.test:8000", False),
        ("https://localhost", "localhost", "https://localhost", True),
        ("https://localhost", "localhost", "http://localhost", False),
    ],
)
def test_only_exact_origin_is_accepted(settings, public_url, host, origin, expected):
    settings.PUBLIC_URL = public_url
    assert is_same_origin({b"host": host.encode(), b"origin": origin.encode()}) is expected


def test_origin_is_checked_with_wildcard_allowed_hosts(settings):
    settings.ALLOWED_HOSTS = ["*"]
    assert is_same_origin({b"host": b"room.test", b"origin": b"http://room.test"})
    assert not is_same_origin({b"host": b"room.test", b"origin": b"http://other.test"})
