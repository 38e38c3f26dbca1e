"""Host names and URLs of the site."""

import socket
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

WILDCARD_ADDRESSES = {"0.0.0.0", "::"}
HTTPS_PORT = 443


def parse_public_url(url: str) -> tuple[str, str]:
    """Return (origin, host) of an https URL, spelled as browsers send them."""
    error = ImproperlyConfigured(
        "NEUROWEB_PUBLIC_URL must have the form https://HOST or https://HOST:PORT"
        # The value is omitted if it may contain a password.
        + (", without credentials." if "@" in url else f", got {url!r}.")
    )
    try:
        parts = urlsplit(url)
        host = _format_host((parts.hostname or "").encode("idna").decode())
        port_suffix = "" if parts.port in (None, HTTPS_PORT) else f":{parts.port}"
    except ValueError:
        raise error from None
    domain, _ = split_domain_port(host)
    has_extra_parts = parts.path.strip("/") or parts.query or parts.fragment or "@" in url
    if parts.scheme != "https" or not domain or has_extra_parts:
        raise error
    return f"https://{host}{port_suffix}", domain


def get_allowed_hosts(host: str) -> list[str]:
    """Return ALLOWED_HOSTS for a server that listens on `host`."""
    if settings.PUBLIC_URL:
        return settings.ALLOWED_HOSTS
    if is_loopback(host):
        # A fixed list prevents DNS rebinding.
        return [*settings.ALLOWED_HOSTS, _format_host(host)]
    # A machine cannot enumerate the names by which its network resolves it.
    return ["*"]


def get_site_urls(host: str, port: int) -> list[str]:
    """Return the site's local URL, followed by its URLs for other machines on the network."""
    if settings.PUBLIC_URL:
        return [f"{settings.PUBLIC_URL}/"]
    hosts = ["127.0.0.1", *_get_network_hosts()] if host in WILDCARD_ADDRESSES else [host]
    return [f"http://{_format_host(name)}:{port}/" for name in hosts]


def is_loopback(host: str) -> bool:
    """Return whether `host`, an IP address or a name, is this machine's loopback interface."""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped.is_loopback
    return address.is_loopback


def _format_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _get_network_hosts() -> list[str]:
    # Imported here, because the settings import this module.
    import psutil

    active_interfaces = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    addresses = [
        entry.address
        for interface, entries in psutil.net_if_addrs().items()
        if interface in active_interfaces
        for entry in entries
        if entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    return addresses or [socket.gethostname()]
