"""The ASGI handler of HTTP requests."""

from collections.abc import Awaitable
from typing import cast

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.security import SecurityMiddleware
from servestatic.middleware import ServeStaticMiddleware


class SiteHandler(ASGIHandler):
    """Serves a static file on the event loop, and any other request by one call in a thread.

    Django's handler returns to the event loop between the middleware and the view. That is slower,
    and once the loop has stopped, the waiting thread prevents the process from exiting.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self._static_middleware = ServeStaticMiddleware(sync_to_async(self.get_response))
        self._security_middleware = SecurityMiddleware(self._static_middleware)
        self._handle_request = convert_exception_to_response(self._get_secured_response)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        return await cast(Awaitable[HttpResponseBase], self._handle_request(request))

    async def _get_secured_response(self, request: HttpRequest) -> HttpResponse:
        """Apply the HTTPS redirect and the security headers, since static files skip MIDDLEWARE."""
        # Calling the middleware itself would run each of these two methods in a thread.
        security = self._security_middleware
        response = security.process_request(request) or await self._static_middleware(request)
        return security.process_response(request, response)
