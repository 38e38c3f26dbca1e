"""WebSocket routing, restricted to same-origin connections."""

from collections.abc import Mapping
from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.middleware import BaseMiddleware
from channels.routing import URLRouter
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host
from django.urls import re_path

from evolution.web import urls as evolution_urls
from games.web import urls as games_urls

reject_connection: Any = WebsocketDenier.as_asgi()


class SameOriginMiddleware(BaseMiddleware):
    """Reject other origins. Channels' validator would accept any port of an allowed host."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        application: Any = (
            self.inner if is_same_origin(dict(scope["headers"])) else reject_connection
        )
        return await application(scope, receive, send)


def is_same_origin(headers: Mapping[bytes, bytes]) -> bool:
    """Return whether the Host header is allowed and the Origin header is this site's."""
    host = headers.get(b"host", b"").decode("latin-1").lower()
    origin = headers.get(b"origin", b"").decode("latin-1").lower()
    is_allowed_host = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_allowed_host and origin == (settings.PUBLIC_URL or f"http://{host}")


routes: list[Any] = [*evolution_urls.websocket_urlpatterns, *games_urls.websocket_urlpatterns]
websocket_application = SameOriginMiddleware(
    AuthMiddlewareStack(URLRouter([*routes, re_path("", reject_connection)]))
)
