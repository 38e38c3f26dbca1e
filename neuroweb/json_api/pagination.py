"""The envelope of every list, and pagination by offset."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from pydantic import Field

from neuroweb.json_api.schema import QuerySchema, ResponseSchema

DEFAULT_LIMIT = 50
MAX_LIMIT = 200
MAX_OFFSET = 10**9

Item = TypeVar("Item")


class Page(ResponseSchema, Generic[Item]):
    """A part of a list."""

    count: int = Field(description="The number of items on all pages.")
    next: str | None = Field(description="The next page's URL, or null on the last page.")
    items: list[Item]


class PageQuery(QuerySchema):
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT, description="Items on a page.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Items to skip.")


def paginate_rows(
    request: HttpRequest,
    query: PageQuery,
    rows: QuerySet[Any, Any] | list[Any],
    build_items: Callable[[list[Any]], Iterable[Any]] = list,
) -> dict[str, Any]:
    """Return the fields of a `Page` of the ordered `rows`, which `build_items` may convert."""
    count = len(rows) if isinstance(rows, list) else rows.count()
    end = query.offset + query.limit
    return {
        "count": count,
        "next": build_page_url(request, offset=end) if end < count else None,
        "items": list(build_items(list(rows[query.offset : end]))),
    }


def build_page_url(request: HttpRequest, **parameters: int) -> str:
    """Return the request's absolute URL, with these query parameters replaced."""
    query = request.GET.copy()
    for name, value in parameters.items():
        query[name] = str(value)
    return request.build_absolute_uri(f"?{query.urlencode()}")
