"""The admin pages of competitions."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.html import format_html

from evolution.admin import start
from evolution.admin.base import PresetModelAdmin
from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.runs.registry import load_registry
from games.competitions import lifecycle
from games.competitions.entries import load_preset
from games.competitions.forms import CompetitionForm
from games.models import Competition


@admin.register(Competition)
class CompetitionAdmin(PresetModelAdmin):
    form = CompetitionForm
    list_display = ["title", "preset", "deadline", "status", "get_entrant_count", "format_link"]
    search_fields = ["title", "preset"]
    ordering = ["-deadline"]

    class Media:
        css = {"all": ["admin/competition.css"]}

    @admin.display(description="Entrants")
    def get_entrant_count(self, competition: Any) -> int:
        return int(competition.entrant_count)

    @admin.display(description="Page")
    def format_link(self, competition: Competition) -> str:
        return format_html('<a href="{}">Board and join link</a>', competition.get_absolute_url())

    def get_queryset(self, request: HttpRequest) -> QuerySet[Competition]:
        return Competition.objects.managed_by(request.user).annotate(
            entrant_count=Count("entrants")
        )

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """Look up by `id`, whose range Django checks, and not by the relation to the group."""
        return super().get_object(request, object_id, "id")

    def get_fields(self, request: HttpRequest, obj: Competition | None = None) -> list[Any]:
        """Offer only the fields that can still change."""
        fields = list(CompetitionForm.Meta.fields)
        if obj and not obj.is_open:
            return [name for name in fields if name in lifecycle.TEXT_FIELDS]
        if obj and (lifecycle.has_entries(obj) or _find_preset(obj) is None):
            return [name for name in fields if name not in lifecycle.RULE_FIELDS]
        return fields

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any
    ) -> type[Any]:
        form_class: Any = super().get_form(request, obj, change, **kwargs)
        names = self.get_fields(request, obj)
        form_class.base_fields = {name: form_class.base_fields[name] for name in names}
        form_class.preset = _find_preset(obj) if obj else _get_requested_preset(request)
        return form_class  # type: ignore[no-any-return]

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Ask for the preset, and then for the rules."""
        context = self.get_add_context(request)
        try:
            if "preset" in request.GET:
                preset = _get_requested_preset(request)
                token = request.POST.get("submission_token") or secrets.token_urlsafe()
                extra_context = {
                    "preset": preset,
                    "algorithms": preset.get_compatible_algorithms(),
                    "submission_token": token,
                }
                return super().add_view(request, form_url, extra_context)
        except InputError as error:
            messages.error(request, str(error))
        context |= start.get_own_problem_context(request)
        presets, errors = load_registry()
        context |= {"presets": presets.values(), "task_file_errors": errors}
        context["title"] = "Create a competition"
        return render(request, "admin/games/competition/presets.html", context)

    def change_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().change_view(request, *args, **kwargs)
        except InputError as error:
            messages.error(request, f"Nothing was changed. {error}")
            return redirect(request.path)

    def history_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Check the permission before the lookup, as the other views do."""
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return super().history_view(request, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Competition:
        competition: Competition = form.save(commit=False)
        if change:
            fields = {name: form.cleaned_data[name] for name in form.changed_data}
            lifecycle.update_competition(competition, **fields)
            return competition
        content = [form.preset.name, form.preset.algorithm.name, str(form.cleaned_data)]
        key = start.build_submission_key(request, content) or secrets.token_hex()
        return lifecycle.create_competition(form.preset, request.user, key, **form.cleaned_data)

    def save_model(self, request: HttpRequest, obj: Competition, form: Any, change: bool) -> None:
        """Do nothing, since `save_form` has called the service."""

    def response_add(
        self, request: HttpRequest, obj: Competition, post_url_continue: Any = None
    ) -> HttpResponse:
        messages.success(request, "The competition is open. Give your class the join link.")
        return redirect(obj)

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> HttpResponseRedirect:
        return HttpResponseRedirect(obj.get_absolute_url())

    def get_deleted_objects(
        self, objs: Iterable[Competition], request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Describe the competitions alone. Django's default would list every game."""
        descriptions = [f"{each}, with its entries' runs and its results" for each in objs]
        return descriptions, {"competitions": len(descriptions)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Competition) -> None:
        lifecycle.delete_competition(obj)


def _get_requested_preset(request: HttpRequest) -> Preset:
    preset = start.get_allowed_preset(request, request.GET["preset"])
    return preset.with_algorithm(request.GET.get("algorithm", ""))


def _find_preset(competition: Competition) -> Preset | None:
    with suppress(InputError):
        return load_preset(competition)
    return None
