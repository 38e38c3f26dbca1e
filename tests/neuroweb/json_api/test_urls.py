"""The schema, errors, methods and rate limit that all endpoints share."""

import re
from pathlib import Path

import pytest
from django.db import OperationalError, connection
from limits import parse

from neuroweb.json_api.guard import REQUEST_LIMIT


def test_schema_is_complete_and_read_only(get_json):
    schema = get_json(get_json("/api/")["openapi"])
    references = set(re.findall(r"#/components/schemas/([^']+)'", str(schema)))
    assert {"Error", "RunItem"} <= references <= set(schema["components"]["schemas"])
    assert {method for methods in schema["paths"].values() for method in methods} == {"get"}


def test_schema_has_the_fields_of_the_response(get_json):
    schemas = get_json("/api/openapi.json")["components"]["schemas"]
    assert {"id", "name", "generations", "page"} <= set(schemas["RunItem"]["properties"])


def test_manual_lists_every_endpoint(get_json):
    manual = Path("docs/json-api.md").read_text(encoding="utf-8")
    documented_paths = set(re.findall(r"^\| `(/api/[^`]*)`", manual, re.MULTILINE))
    assert documented_paths == set(get_json("/api/openapi.json")["paths"])


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("runs/?limit=201", "limit: Input should be less than or equal to 200, got '201'."),
        ("runs/?offset=-1", "offset: Input should be greater than or equal to 0, got '-1'."),
        ("runs/?sort=best", "'fittest' or 'longest', got 'best'."),
        ("runs/?status=done", "'stopped' or 'failed', got 'done'."),
        ("runs/?page=2", "page: Unknown parameter, got '2'."),
        (f"runs/1/generations/?after={10**30}", "after: Input should be less than"),
        ("comparisons/", "run: Field required."),
        ("comparisons/?run=1&run=x", "run: Input should be a valid integer"),
        ("comparisons/?run=1&budget=nan", "budget: Input should be a finite number"),
        ("comparisons/?" + "run=1&" * 101, "run: List should have at most 100 items"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_parameter_is_named(get_json, url, message):
    assert message in get_json(f"/api/{url}", 400)["detail"]


def test_unknown_path_refers_to_the_schema(client, get_json):
    assert "/api/openapi.json" in get_json("/api/runs/first/", 404)["detail"]
    assert client.get("/api/runs?limit=1")["Location"] == "/api/runs/?limit=1"


@pytest.mark.django_db
def test_only_safe_methods_are_allowed(client):
    response = client.head("/api/runs/")
    assert (response.status_code, response["Cache-Control"]) == (200, "private, no-cache")
    response = client.delete("/api/runs/")
    assert (response.status_code, response["Allow"]) == (405, "GET, HEAD")


def test_rate_limit_covers_all_endpoints_of_one_client(client, get_json, monkeypatch):
    monkeypatch.setattr(REQUEST_LIMIT, "rate", parse("5 per day"))
    get_json("/api/comparisons/?run=1&run=2", 404)
    get_json("/api/comparisons/?run=1&run=2", 429)
    get_json("/api/runs/")
    assert "Too many API requests" in get_json("/api/openapi.json", 429)["detail"]
    assert int(client.get("/api/runs/")["Retry-After"]) > 0
    assert client.get("/api/runs/", REMOTE_ADDR="127.0.0.2").status_code == 200
    assert client.get("/runs/").status_code == 200


def test_unavailable_database_gives_503(get_json):
    def raise_locked(*_):
        raise OperationalError("database is locked")

    with connection.execute_wrapper(raise_locked):
        assert "database is unavailable" in get_json("/api/runs/", 503)["detail"]
