"""The admin pages for champions."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin import actions
from django.contrib.admin.utils import unquote
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from evolution.engine.errors import InputError
from evolution.engine.network import MAX_FILE_BYTES, parse_network
from games.arena import registration
from games.models import Champion


class ChampionUploadForm(forms.ModelForm):  # type: ignore[type-arg]
    """Validates a network file. Its cleaned "file" is the network's document."""

    file = forms.FileField(
        label="Network file", help_text="From a genome's page, or from “evolve --save”."
    )

    class Meta:
        model = Champion
        fields = ["name", "file", "featured"]

    def clean_file(self) -> dict[str, Any]:
        try:
            # One byte past the limit is enough for `parse_network` to reject the file.
            network = parse_network(self.cleaned_data["file"].read(MAX_FILE_BYTES + 1))
            return registration.to_game_document(network)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@admin.register(Champion)
class ChampionAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Uploads, features, renames, hides and deletes champions."""

    list_display = [
        "name",
        "game",
        "source",
        "get_summary",
        "rating",
        "superseded",
        "featured",
        "hidden",
    ]
    list_editable = ["featured", "hidden"]
    list_filter = ["game", "source", "superseded", "featured", "hidden"]
    search_fields = ["name"]
    ordering = ["game", "superseded", "-strength"]
    actions = ["delete_selected"]

    @admin.display(description="measured", ordering="strength")
    def get_summary(self, champion: Champion) -> str:
        return str(champion.assessment["summary"]) if champion.assessment else "Not yet"

    def get_form(
        self, request: HttpRequest, obj: Champion | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, change, **kwargs) if obj else ChampionUploadForm

    def get_fields(self, request: HttpRequest, obj: Champion | None = None) -> Any:
        if obj is None:
            return ChampionUploadForm.Meta.fields
        return ["name", "featured", "hidden", *self.get_readonly_fields(request, obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Champion | None = None) -> list[str]:
        fields = ["game", "source", "run", "owner", "superseded", "get_summary", "neurons", "links"]
        return fields if obj else []

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = super().add_view(request, *args, **kwargs)
        if request.method == "POST":
            # After the admin's transaction, whose write lock would block every player's move.
            registration.evaluate_pending_champions(source=Champion.Source.UPLOAD)
        return response

    def save_model(self, request: HttpRequest, obj: Champion, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)
        else:
            document = form.cleaned_data["file"]
            obj.pk = registration.register_upload(
                obj.name, document, obj.featured, request.user.pk
            ).pk

    def has_delete_permission(self, request: HttpRequest, obj: Champion | None = None) -> bool:
        return super().has_delete_permission(request, obj) and not (obj and obj.key)

    def delete_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        champion = self.get_object(request, unquote(object_id))
        if champion and champion.key and self.has_delete_permission(request):
            return self._reject_deletion(request, champion)
        return super().delete_view(request, object_id, *args, **kwargs)

    @admin.action(permissions=["delete"], description="Delete selected champions")
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[Champion]) -> Any:
        if bundled := queryset.exclude(key="").first():
            return self._reject_deletion(request, bundled)
        return actions.delete_selected(self, request, queryset)

    def _reject_deletion(self, request: HttpRequest, champion: Champion) -> HttpResponse:
        """State the cause, where Django's own page would report missing account permissions."""
        messages.error(
            request,
            f"Nothing was deleted. “{champion}” comes with Neuroweb, and the leaderboards depend "
            "on it. Hide it instead.",
        )
        return redirect("admin:games_champion_changelist")
