import pytest
from django.core.exceptions import ImproperlyConfigured

from neuroweb.serving.addresses import parse_public_url


@pytest.mark.parametrize(
    ("url", "origin", "host"),
    [
        ("https://example.org:443", "https://example.org", "example.org"),
        ("HTTPS://Example.ORG:443/", "https://example.org", "example.org"),
        ("https://example.org:", "https://example.org", "example.org"),
        ("https://example.org:08443//", "https://example.org:8443", "example.org"),
        ("https://bücher.example", "https://xn--bcher-kva.example", "xn--bcher-kva.example"),
        ("https://[::1]:443", "https://[::1]", "[::1]"),
    ],
)
def test_public_url_is_normalized_to_browser_origin(url, origin, host):
    assert parse_public_url(url) == (origin, host)


@pytest.mark.parametrize(
    "url",
    [
        "example.org",
        "http://example.org",
        "https://",
        "https://example.org/site",
        "https://example.org?page=1",
        "https://example.org:port",
        "https://exa mple.org",
        "https://me:secret@example.org",
    ],
)
def test_invalid_public_url_is_rejected(url):
    with pytest.raises(ImproperlyConfigured, match="NEUROWEB_PUBLIC_URL") as error:
        parse_public_url(url)
    assert "secret" not in str(error.value)
