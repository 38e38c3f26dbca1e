"""Error responses, which all have the body {"detail": message}."""

from http import HTTPStatus
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI
from ninja.errors import ValidationError

from evolution.web.rate_limits import ClientRateLimitError
from neuroweb.json_api.schema import ResponseSchema
from neuroweb.middleware import log_database_error

MAX_QUOTED_LENGTH = 40


class Error(ResponseSchema):
    """The body of every response whose status is not 200."""

    detail: str


class InvalidParameterError(ValidationError):
    """A query parameter's value is invalid, in a way that its schema cannot express."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__([{"loc": [name], "type": "value_error", "msg": message}])


def build_error_response(status: HTTPStatus, detail: str, **headers: Any) -> HttpResponse:
    """Return an `Error`. An underscore in a header's name stands for a hyphen."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return JsonResponse({"detail": detail}, status=status, headers=headers)


def register_error_handlers(api: NinjaAPI) -> None:
    """Map each expected exception to its status."""
    handlers: dict[type[Exception], Any] = {
        ValidationError: handle_invalid_parameters,
        Http404: handle_not_found,
        ClientRateLimitError: handle_rate_limit_error,
        InterfaceError: handle_database_error,
        OperationalError: handle_database_error,
    }
    for error_type, handler in handlers.items():
        api.add_exception_handler(error_type, handler)


def handle_invalid_parameters(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """Name each invalid parameter, its value and the constraint that it violates."""
    messages = []
    for detail in error.errors:
        name = [part for part in detail["loc"] if isinstance(part, str)][-1]
        message = "Unknown parameter" if detail["type"] == "extra_forbidden" else detail["msg"]
        value = ",".join(request.GET.getlist(name))[:MAX_QUOTED_LENGTH]
        received = f", got {value!r}" if name in request.GET else ""
        messages.append(f"{name[:MAX_QUOTED_LENGTH]}: {message}{received}.")
    return build_error_response(HTTPStatus.BAD_REQUEST, " ".join(dict.fromkeys(messages)))


def handle_not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    """Respond with 404, which is the same for a private record as for a missing one."""
    return build_error_response(HTTPStatus.NOT_FOUND, str(error))


def handle_rate_limit_error(request: HttpRequest, error: ClientRateLimitError) -> HttpResponse:
    """Respond with 429, and the seconds until the quota resets."""
    status = HTTPStatus.TOO_MANY_REQUESTS
    return build_error_response(status, str(error), Retry_After=error.retry_seconds)


def handle_database_error(request: HttpRequest, error: Exception) -> HttpResponse:
    """Respond with 503 while the database is locked, full or unreachable."""
    log_database_error(error)
    detail = "The database is unavailable. Try again in a moment."
    return build_error_response(HTTPStatus.SERVICE_UNAVAILABLE, detail)
