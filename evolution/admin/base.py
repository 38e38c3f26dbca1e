"""The base of the admins whose objects start from a preset and own runs."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from evolution.admin import tables


class PresetModelAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Lets whoever may add an object upload a table as its preset, and deletes in batches."""

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        upload_table = self.admin_site.admin_view(self._upload_table)
        list_columns = self.admin_site.admin_view(self._list_columns)
        return [
            path("add/table/", upload_table, name=f"{prefix}_upload_table"),
            path("add/table/columns/", list_columns, name=f"{prefix}_table_columns"),
            *super().get_urls(),
        ]

    def get_add_context(self, request: HttpRequest) -> dict[str, Any]:
        """Return the template context of an add page, or raise `PermissionDenied`."""
        self._check_add_permission(request)
        return {**self.admin_site.each_context(request), "opts": self.opts}

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        """Skip Django's enclosing transaction, because `delete_run` commits in batches."""
        return self._delete_view(request, object_id, extra_context)  # type: ignore[attr-defined]

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for obj in queryset:
            self.delete_model(request, obj)

    def _upload_table(self, request: HttpRequest) -> HttpResponse:
        return tables.upload_table(request, self.get_add_context(request))

    def _list_columns(self, request: HttpRequest) -> HttpResponse:
        self._check_add_permission(request)
        return tables.list_columns(request)

    def _check_add_permission(self, request: HttpRequest) -> None:
        if not self.has_add_permission(request):
            raise PermissionDenied
