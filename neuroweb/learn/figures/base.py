"""What all figures share: their interface, their controls and the data that a page draws."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from django import forms

from evolution.diagram import render_svg
from evolution.engine.network import Network, to_document
from evolution.tasks.plane import PlanarTask


class ChartData(TypedDict):
    """The arguments of `Chart.draw` in static/evolution/charts/chart.js."""

    x: Sequence[float]
    # One list per line, as long as `x`.
    lines: list[list[float]]
    # Labelled points on the chart, each with the keys x, y and label.
    markers: NotRequired[list[dict[str, Any]]]


class FigureData(TypedDict):
    """The JSON that static/learn/figure.js draws."""

    # The result in one or two sentences, which screen readers announce.
    summary: str
    is_solved: NotRequired[bool]
    # HTML by the `data-panel` attribute of the element that it fills.
    panels: dict[str, str]
    # As from `PlanarTask.get_visualization_data`.
    plane: NotRequired[dict[str, Any]]
    chart: NotRequired[ChartData]


@dataclass(frozen=True, eq=False)
class Figure:
    """`compute` takes the cleaned values of `form_type` as keywords, and is deterministic."""

    form_type: type[forms.Form]
    compute: Callable[..., FigureData]
    # Replaces initial values that would leave one of the figure's kernels uncompiled.
    warmup_values: Mapping[str, object] = field(default_factory=dict)

    def get_initial_values(self) -> dict[str, object]:
        """Return each control's initial value by its name."""
        return {name: control.initial for name, control in self.form_type.base_fields.items()}

    def warm_up(self) -> None:
        """Compile or load the figure's kernels, and fill its caches."""
        self.compute(**{**self.get_initial_values(), **self.warmup_values})


class RangeInput(forms.NumberInput):
    input_type = "range"


def create_float_slider(
    label: str, initial: float, min_value: float, max_value: float, step: float = 0.1
) -> forms.FloatField:
    """Return a slider's field. `step` applies to the widget, and is not validated."""
    widget = RangeInput({"step": step})
    return forms.FloatField(
        label=label, initial=initial, min_value=min_value, max_value=max_value, widget=widget
    )


def create_integer_slider(
    label: str, initial: int, min_value: int, max_value: int
) -> forms.IntegerField:
    """Return the field of a slider over the integers from `min_value` to `max_value`."""
    return forms.IntegerField(
        label=label, initial=initial, min_value=min_value, max_value=max_value, widget=RangeInput
    )


def create_seed_field() -> forms.IntegerField:
    """Return a hidden field that selects a figure's random numbers."""
    return forms.IntegerField(initial=1, min_value=0, max_value=10**6, widget=forms.HiddenInput)


def draw_diagram(network: Network) -> str:
    """Render the network as an SVG element."""
    return render_svg(to_document(network))


def build_classifier_data(task: PlanarTask, network: Network) -> FigureData:
    """Return the network's score, diagram and decision boundary on the task."""
    assessment = task.assess(network)
    return {
        "summary": f"{assessment.summary}.",
        "is_solved": assessment.solved,
        "panels": {"diagram": draw_diagram(network)},
        "plane": task.get_visualization_data(network),
    }
