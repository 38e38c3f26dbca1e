"""What applies to every URL of the API: safe methods only, a rate limit and no shared caching."""

from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt

from evolution.web.rate_limits import ClientRateLimit, ClientRateLimitError
from neuroweb.json_api.errors import build_error_response, handle_rate_limit_error

REQUEST_LIMIT = ClientRateLimit("API requests", "600 per minute")

View = Callable[..., HttpResponse]


def guard_view(view: View) -> View:
    """Return the view, restricted to GET and HEAD within the client's `REQUEST_LIMIT`."""

    # No request changes state, so a POST gets status 405 rather than the CSRF error page.
    @csrf_exempt
    @cache_control(private=True, no_cache=True)
    def guarded_view(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.method not in ("GET", "HEAD"):
            detail = f"The API is read-only: the method must be GET, got {request.method}."
            return build_error_response(HTTPStatus.METHOD_NOT_ALLOWED, detail, Allow="GET, HEAD")
        try:
            REQUEST_LIMIT.consume(request)
        except ClientRateLimitError as error:
            return handle_rate_limit_error(request, error)
        # Ninja routes only the declared method. The server omits the body of a HEAD response.
        request.method = "GET"
        return view(request, **arguments)

    return guarded_view
