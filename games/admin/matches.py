"""The admin page on which staff exclude and restore finished matches."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ActionForm
from django.contrib.auth import get_user_model
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from games.agreement import Agreement
from games.arena import exclusions
from games.models import FinishedMatch, Match
from games.registry import get_games

MAX_REASON_LENGTH = 200


class ExclusionForm(ActionForm):
    reason = forms.CharField(
        label="Reason for excluding, which the player sees:",
        required=False,
        max_length=MAX_REASON_LENGTH,
    )


class GameFilter(admin.SimpleListFilter):
    """Lists the registered games, where a field's filter would scan every match."""

    title = parameter_name = "game"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(game.name, game.title) for game in get_games()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(game=self.value()) if self.value() else queryset


class ExclusionFilter(admin.SimpleListFilter):
    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("excluded", "Excluded")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.exclude(exclusion_reason="") if self.value() else queryset


@admin.register(FinishedMatch)
class FinishedMatchAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Lists the matches that can count on a leaderboard. Only its two actions change one."""

    list_display = [
        "get_replay_link",
        "user",
        "outcome",
        "score",
        "moved_at",
        "get_agreement",
        "exclusion_reason",
    ]
    list_display_links = None
    list_filter = [GameFilter, ExclusionFilter]
    # A join would also be computed for every row that the page's offset skips.
    list_select_related = ()
    ordering = ["-pk"]
    sortable_by = ["score"]
    search_fields = ["key"]
    search_help_text = "A player's name, or the key at the end of a game's address."
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    action_form = ExclusionForm
    actions = ["exclude_matches", "restore_matches"]
    fields = ["get_replay_link", "user", "outcome", "score", "exclusion_reason"]
    readonly_fields = ["get_replay_link"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[FinishedMatch]:
        finished = FinishedMatch.objects.filter(Q(ranked=True) | Q(rated=True)).exclude(outcome="")
        return finished.defer("actions", "opponent_actions").prefetch_related("user", "champion")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        users = get_user_model().objects.filter_by_name(term)
        return queryset.filter(Q(key=term) | Q(user__in=list(users))), False

    def get_urls(self) -> list[Any]:
        """Omit the pages that add and delete."""
        return [
            url for url in super().get_urls() if not str(url.name).endswith(("_add", "_delete"))
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Refuse it for one match, whose form would save every field."""
        return obj is None and super().has_change_permission(request)

    @admin.display(description="game")
    def get_replay_link(self, match: Match) -> str:
        return format_html('<a href="{}">{}</a>', match.get_absolute_url(), match)

    @admin.display(description="highest agreement")
    def get_agreement(self, match: Match) -> str | None:
        agreements = [Agreement(*each) for each in (match.agreements or {}).values()]
        highest = max(agreements, key=lambda each: each.fraction, default=None)
        return f"{highest.agreed_count} of {highest.decision_count}" if highest else None

    @admin.action(description="Exclude from the leaderboards", permissions=["change"])
    def exclude_matches(self, request: HttpRequest, matches: QuerySet[Match]) -> None:
        reason = request.POST.get("reason", "").strip()
        self._apply_change(
            request, matches, partial(exclusions.exclude_match, reason=reason), "Excluded"
        )

    @admin.action(description="Restore to the leaderboards", permissions=["change"])
    def restore_matches(self, request: HttpRequest, matches: QuerySet[Match]) -> None:
        self._apply_change(request, matches, exclusions.restore_match, "Restored")

    def _apply_change(
        self,
        request: HttpRequest,
        matches: QuerySet[Match],
        change: Callable[[Match], bool],
        participle: str,
    ) -> None:
        changed = [match for match in matches if change(match)]
        for match in changed:
            self.log_change(request, match, f"{participle}.")
        self.message_user(request, f"{participle} games: {len(changed):,}.")
