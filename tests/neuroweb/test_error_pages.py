import pytest
from django.core.exceptions import BadRequest, PermissionDenied
from django.db import OperationalError
from django.http import Http404
from django.test import Client
from django.urls import path

from neuroweb import urls

ERRORS_BY_STATUS = {
    400: (BadRequest("inner detail"), "makes no sense"),
    403: (PermissionDenied(), "You may not do that"),
    404: (Http404("inner detail"), "Nothing here"),
    500: (KeyError("inner detail"), "Something went wrong"),
    503: (OperationalError("inner detail"), "The database is unavailable"),
}


def raise_error(request, status):
    raise ERRORS_BY_STATUS[status][0]


urlpatterns = [path("raise_error/<int:status>/", raise_error), *urls.urlpatterns]


@pytest.mark.django_db
@pytest.mark.parametrize("status", ERRORS_BY_STATUS)
def test_error_page_uses_site_layout_and_hides_details(settings, status):
    settings.ROOT_URLCONF = __name__
    response = Client(raise_request_exception=False).get(f"/raise_error/{status}/")
    assert response.status_code == status
    assert ERRORS_BY_STATUS[status][1] in response.text
    assert "site-header" in response.text
    assert "inner detail" not in response.text
