"""Forms for a run's budget, seeds and ancestor."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from evolution.engine.errors import InputError
from evolution.engine.network import MAX_FILE_BYTES, parse_network, to_document
from evolution.engine.preset import Preset
from evolution.runs.sweeps import MAX_RUNS_PER_SWEEP


class BudgetForm(forms.Form):
    """The limits of a `Budget`, of which at least one is required."""

    generations = forms.IntegerField(
        required=False, min_value=1, help_text="End after this many generations in all."
    )
    seconds = forms.FloatField(
        required=False, min_value=0, help_text="End after this much computing time in all."
    )

    evaluations = forms.IntegerField(
        required=False, min_value=1, help_text="End after this many evaluations in all."
    )

    def clean(self) -> dict[str, Any]:
        limits = [self.cleaned_data.get(name) for name in BudgetForm.base_fields]
        if all(limit is None for limit in limits) and not self.errors:
            raise forms.ValidationError(
                "Give the run a budget: generations, seconds or evaluations."
            )
        return self.cleaned_data


class StartForm(BudgetForm):
    """The arguments of `queue_sweep`, other than the algorithm and the settings."""

    name = forms.CharField(required=False, max_length=100, help_text="Optional.")
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        widget=forms.NumberInput({"placeholder": "random"}),
        help_text="The same seed gives the same run.",
    )
    seeds = forms.IntegerField(
        label="Number of seeds",
        initial=1,
        min_value=1,
        max_value=MAX_RUNS_PER_SWEEP,
        help_text="A run for each, counting up from the seed. Use 5 or more to compare.",
    )
    varied = forms.ChoiceField(
        label="Setting to vary", required=False, help_text="Each value gets the same seeds."
    )
    values = forms.CharField(
        label="Its values", required=False, max_length=2000, help_text="Such as: 50 150 500"
    )
    ancestor = forms.FileField(
        label="Ancestor",
        required=False,
        widget=forms.FileInput({"accept": ".json"}),
        help_text="A saved network from which the first population descends.",
    )

    def __init__(self, preset: Preset, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._preset = preset
        names = sorted(type(preset.settings).model_fields)
        varied = self.fields["varied"]
        assert isinstance(varied, forms.ChoiceField)
        varied.choices = [("", "none"), *zip(names, names, strict=True)]

    def clean_ancestor(self) -> dict[str, Any] | None:
        upload: UploadedFile[bytes] | None = self.cleaned_data["ancestor"]
        if upload is None:
            return None
        try:
            network = parse_network(upload.read(MAX_FILE_BYTES + 1))
            self._preset.check_ancestor(network)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return to_document(network)

    def clean_values(self) -> list[str]:
        text, varied = self.cleaned_data["values"], self.cleaned_data.get("varied", "")
        if bool(text) != bool(varied):
            raise forms.ValidationError("To vary a setting, choose it and list its values.")
        # A setting that takes text may have commas of its own.
        if varied and type(self._preset.settings).model_fields[varied].annotation is not str:
            text = text.replace(",", " ")
        if varied and not text.split():
            raise forms.ValidationError("List at least one value.")
        return list(dict.fromkeys(text.split()))
