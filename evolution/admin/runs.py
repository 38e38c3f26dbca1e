"""The admin pages of runs."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.timezone import localtime

from evolution.admin import controls, start
from evolution.admin.base import PresetModelAdmin
from evolution.admin.forms import BudgetForm
from evolution.engine.fitness import restore_sign
from evolution.models import Run
from evolution.runs import access, lifecycle
from evolution.runs.deletion import delete_run
from evolution.runs.export import build_reproduce_command
from evolution.runs.scheduler.status import get_run_statuses


class RunChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        """Replace each stored status with the effective one, which reflects expired leases."""
        super().get_results(request)
        statuses = get_run_statuses(self.result_list)
        for run in self.result_list:
            run.status, run.message = statuses[run.pk]


@admin.register(Run)
class RunAdmin(PresetModelAdmin):
    list_display = [
        "__str__",
        "format_status",
        "generation",
        "format_test_score",
        "seed",
        "owner",
        "format_created_at",
        "format_page_link",
    ]
    list_filter = ["status", "preset"]
    list_select_related = ["owner"]
    list_per_page = 50
    search_fields = ["name", "variation", "preset", "owner__username"]
    actions = [*map(controls.build_bulk_action, ["pause", "resume", "stop"]), controls.compare_runs]
    fields = ["name"]

    @admin.display(description="Status", ordering="status")
    def format_status(self, run: Run) -> str:
        badge = '<span class="badge {0}">{0}</span> <span class="quiet">{1}</span>'
        return format_html(badge, run.status, run.message)

    @admin.display(description="Strength", ordering="strength")
    def format_test_score(self, run: Run) -> str | None:
        score = restore_sign(run.strength, run.is_minimized)
        return None if score is None else f"{score:,.6g}"

    @admin.display(description="Created", ordering="created_at")
    def format_created_at(self, run: Run) -> str:
        return f"{localtime(run.created_at):%Y-%m-%d %H:%M}"

    @admin.display(description="Page")
    def format_page_link(self, run: Run) -> str:
        return format_html('<a href="{}">Watch</a>', run.get_absolute_url())

    def get_urls(self) -> list[URLPattern]:
        control_run = self.admin_site.admin_view(controls.control_run)
        return [
            path("<int:pk>/control/<slug:action>/", control_run, name="evolution_run_control"),
            *super().get_urls(),
        ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return RunChangeList

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        runs = Run.objects.visible_to(request.user).defer("ancestor", "traceback")
        return runs if access.can_manage_runs(request.user) else runs.filter(owner=request.user.pk)

    def _get_obj_does_not_exist_redirect(
        self, request: HttpRequest, opts: Any, object_id: str
    ) -> Any:
        """Distinguish another account's run, which `get_queryset` hides, from a deleted one."""
        visible = Run.objects.visible_to(request.user)
        if object_id.isdecimal() and (run := visible.filter(pk=object_id).first()):
            messages.error(request, controls.format_ownership_error(run.pk))
            return redirect("admin:evolution_run_changelist")
        return super()._get_obj_does_not_exist_redirect(request, opts, object_id)  # type: ignore[misc]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Runs"})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return start.start_runs(request, self.get_add_context(request))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        run = context["original"]
        status, message = get_run_statuses([run])[run.pk]
        budget = run.budget
        doubled_budget = access.clamp_budget(budget.doubled(), request.user)
        context |= {
            "title": str(run),
            "subtitle": None,
            "status": status,
            "message": message,
            "budget": budget,
            "budget_form": BudgetForm(initial=asdict(doubled_budget)),
            "continuation": start.get_continuation(run),
            "command": build_reproduce_command(run),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Run, form: Any, change: bool) -> None:
        lifecycle.rename_run(obj, obj.name)

    def get_deleted_objects(
        self, objs: Iterable[Run], request: HttpRequest
    ) -> tuple[list[str], dict[str, int], set[str], list[str]]:
        """Describe the runs alone. Django's default would load and list every generation."""
        descriptions = [f"{run}, with its generations, species and genomes" for run in objs]
        return descriptions, {"runs": len(descriptions)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        delete_run(obj)
