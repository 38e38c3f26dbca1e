"""The teacher's form for a competition, and an entrant's form for an entry."""

from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.html import format_html

from evolution.admin.settings_form import SettingsForm
from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.runs.field_specs import format_cli_value
from games.competitions import fairness, lifecycle
from games.models import Competition

DEFAULT_DURATION = timedelta(days=7)
DEFAULT_GENERATION_COUNT = 200
# Preselected, where the algorithm has them.
SUGGESTED_SETTINGS = (
    *("population", "add_node", "add_connection", "weight_step", "transfers"),
    *("hidden_layers", "learning_rate", "sigma"),
)


class CompetitionForm(forms.ModelForm):  # type: ignore[type-arg]
    """A competition's text and rules. Without a `preset`, the rules are not among its fields."""

    preset: Preset | None = None

    deadline = forms.DateTimeField(
        widget=forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M"),
        help_text="In UTC.",
    )
    allowed_settings = forms.MultipleChoiceField(
        label="Settings that entrants may change",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Settings that would buy more games, episodes or search are not offered.",
    )

    class Meta:
        model = Competition
        fields = [
            *("title", "description", "deadline"),
            *("max_evaluations", "max_entries", "allowed_settings"),
        ]
        widgets = {"description": forms.Textarea({"rows": 4})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.preset and (field := self.fields.get("allowed_settings")):
            assert isinstance(field, forms.MultipleChoiceField)
            field.choices = _build_setting_choices(self.preset)
            population = getattr(self.preset.settings, "population", 1)
            self.fields[
                "max_evaluations"
            ].help_text = f"A generation of this preset takes at least {population:,}."
            if self.instance.pk is None:
                self.initial.update(_build_initial_values(self.preset, population))

    def clean_deadline(self) -> Any:
        try:
            lifecycle.check_deadline(self.cleaned_data["deadline"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["deadline"]

    def clean_max_evaluations(self) -> Any:
        assert self.preset is not None
        try:
            lifecycle.check_budget(self.preset, self.cleaned_data["max_evaluations"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data["max_evaluations"]


class EntryForm(SettingsForm):
    """The settings that the competition leaves to its entrants."""

    def __init__(self, competition: Competition, preset: Preset, data: Any, initial: Any) -> None:
        super().__init__(preset, data, initial, competition.allowed_settings)
        self._competition = competition

    def describe_fields(self) -> list[tuple[forms.BoundField, str, str]]:
        """Return each field with its range and the competition's default."""
        settings, budget = self._competition.settings, self._competition.max_evaluations
        described = []
        for field, value_range in self.get_fields_with_ranges():
            if field.name == "population":
                value_range = f"at most {fairness.get_max_population(settings, budget):,}"
            described.append((field, value_range, format_cli_value(self._defaults[field.name])))
        return described


def _build_setting_choices(preset: Preset) -> list[tuple[str, str]]:
    fields = type(preset.settings).model_fields
    return [
        (name, format_html("<span><code>{}</code> {}</span>", name, fields[name].description))
        for name in fairness.list_allowed_settings(preset)
    ]


def _build_initial_values(preset: Preset, population: int) -> dict[str, Any]:
    deadline = (timezone.now() + DEFAULT_DURATION).replace(minute=0, second=0, microsecond=0)
    return {
        "title": preset.title,
        "deadline": deadline,
        "max_evaluations": DEFAULT_GENERATION_COUNT * population,
        "allowed_settings": SUGGESTED_SETTINGS,
    }
