"""Django middleware of the site."""

import logging
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)


def log_database_error(error: Exception) -> None:
    """Log in one line why a request could not use the database."""
    logger.warning("The database cannot be used: %s", error)


class DatabaseUnavailableMiddleware(MiddlewareMixin):
    """Respond with 503 while the database is locked, full or unreachable."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        log_database_error(error)
        # Rendered without the request, because request.user would query the database.
        page = render_to_string("503.html")
        return HttpResponse(page, status=HTTPStatus.SERVICE_UNAVAILABLE)
