"""The API's URLs and its OpenAPI schema."""

from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import re_path, reverse
from ninja import NinjaAPI
from ninja.operation import Operation
from ninja.renderers import JSONRenderer

from evolution.runs.storage.rows import serialize_json
from neuroweb.json_api import (
    comparisons,
    competitions,
    generations,
    genomes,
    leaderboards,
    runs,
    species,
)
from neuroweb.json_api.errors import Error, build_error_response, register_error_handlers
from neuroweb.json_api.guard import guard_view

app_name = "api"

RESOURCE_MODULES = [runs, generations, species, genomes, comparisons, leaderboards, competitions]
# The URL names that the index lists, by its keys.
INDEX = {
    "openapi": "openapi-json",
    "runs": "list_runs",
    "leaderboards": "list_leaderboards",
    "competitions": "list_competitions",
}


class StrictJsonRenderer(JSONRenderer):
    """Writes null for NaN and infinity, which JSON lacks."""

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> str:
        return serialize_json(data)


class NeurowebApi(NinjaAPI):
    """Names each operation after its view, and declares the error response on all of them."""

    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__

    def get_openapi_schema(self, **options: Any) -> Any:
        schema = super().get_openapi_schema(**options)
        schema["components"]["schemas"]["Error"] = Error.model_json_schema()
        content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for methods in schema["paths"].values():
            methods["get"]["responses"]["default"] = {"description": "Error", "content": content}
        return schema


api = NeurowebApi(
    title="Neuroweb",
    version=version("neuroweb"),
    description="Read-only access to what the site's pages show to the same visitor.",
    docs_url=None,
    urls_namespace=app_name,
    renderer=StrictJsonRenderer(),
)
register_error_handlers(api)
for module in RESOURCE_MODULES:
    api.add_router("", module.router)


@api.get("/", response=dict[str, str])
def get_index(request: HttpRequest) -> dict[str, str]:
    """Return the URLs of the schema and of the top-level lists."""
    return {key: request.build_absolute_uri(reverse(f"api:{name}")) for key, name in INDEX.items()}


def reject_unknown_path(request: HttpRequest) -> HttpResponse:
    """Respond with 404 as JSON."""
    detail = f"There is no such endpoint. {reverse('api:openapi-json')} lists them."
    return build_error_response(HTTPStatus.NOT_FOUND, detail)


urlpatterns: list[Any] = [
    *api.urls[0],
    # A path without its trailing slash stays unmatched, so that Django redirects it.
    re_path(r"^.+/\Z", reject_unknown_path, name="unknown"),
]
for pattern in urlpatterns:
    pattern.callback = guard_view(pattern.callback)
