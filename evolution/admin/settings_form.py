"""A form field for each of a preset's settings. The pydantic model alone validates the values."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from django import forms
from pydantic import ValidationError

from evolution.engine.preset import Preset
from evolution.runs.field_specs import FieldSpec, format_cli_value, get_field_specs


class SettingsForm(forms.Form):
    """The settings of a preset's algorithm and task: all, or those in `names`."""

    prefix = "set"

    def __init__(
        self,
        preset: Preset,
        data: Mapping[str, Any] | None,
        initial: Mapping[str, Any],
        names: Collection[str] | None = None,
    ) -> None:
        self._model = type(preset.settings)
        specs = get_field_specs(self._model)
        self._specs = [spec for spec in specs if names is None or spec.name in names]
        self._defaults = preset.settings.model_dump(mode="json")
        values = {**self._defaults, **initial}
        super().__init__(
            data, initial={name: _format_initial_value(value) for name, value in values.items()}
        )
        self.fields = {spec.name: build_field(spec) for spec in self._specs}

    def clean(self) -> dict[str, Any]:
        try:
            self._model.model_validate({**self._defaults, **self.cleaned_data})
        except ValidationError as error:
            for detail in error.errors():
                name = str(detail["loc"][0]) if detail["loc"] else None
                self.add_error(
                    name if name in self.fields else None,
                    detail["msg"].removeprefix("Value error, ") + ".",
                )
        return self.cleaned_data

    def get_fields_with_ranges(self) -> Iterator[tuple[forms.BoundField, str]]:
        """Yield each field with the description of its range."""
        for spec in self._specs:
            yield self[spec.name], spec.range


def build_field(spec: FieldSpec) -> forms.Field:
    """Return the form field of a pydantic field."""
    common: dict[str, Any] = {"label": spec.name, "help_text": spec.description}
    if spec.choices:
        choices = [(format_cli_value(choice), format_cli_value(choice)) for choice in spec.choices]
        by_text = {format_cli_value(choice): choice for choice in spec.choices}
        return forms.TypedChoiceField(choices=choices, coerce=by_text.get, **common)
    if spec.kind == "boolean":
        return forms.BooleanField(required=False, **common)
    if spec.kind == "string":
        return forms.CharField(required=False, **common)
    bounds = {"min": spec.min_value, "max": spec.max_value}
    widget = forms.NumberInput(
        {key: format_cli_value(bound) for key, bound in bounds.items() if bound is not None}
    )
    field_type = forms.IntegerField if spec.kind == "integer" else forms.FloatField
    return field_type(widget=widget, **common)


def _format_initial_value(value: object) -> object:
    """Keep booleans as they are: a checkbox would be checked by the text “false”."""
    return value if isinstance(value, bool) else format_cli_value(value)
