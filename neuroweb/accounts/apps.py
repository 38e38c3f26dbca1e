"""Connects the accounts app's signal receiver."""

from typing import Any

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware


class AccountsConfig(AppConfig):
    name = "neuroweb.accounts"

    def ready(self) -> None:
        user_logged_in.connect(keep_csrf_secret)


def keep_csrf_secret(request: HttpRequest, **_: Any) -> None:
    """Undo login()'s rotation of the CSRF secret, which would invalidate forms in other tabs.

    Knowing the earlier secret does not enable a cross-site POST: Django also verifies the Origin
    header, and the session cookie is SameSite.
    """
    # Reloads the secret from the request's cookie, if that is present and well-formed.
    CsrfViewMiddleware(lambda _: HttpResponse()).process_request(request)
