"""A convolution: one neuron applied to every 3×3 patch of an image."""

import numpy as np
from django import forms
from numpy.lib.stride_tricks import sliding_window_view

from evolution.engine.arrays import Float32Array
from evolution.engine.layered import build_layered_network, replace_parameters
from evolution.engine.network import NetworkSignature
from evolution.engine.network.transfer import TANH
from neuroweb.learn.figures.base import Figure, FigureData, create_float_slider

IMAGE_ROWS = (
    "..............",
    "......##......",
    ".....####.....",
    "....######....",
    "...########...",
    "..##########..",
    ".############.",
    "..##########..",
    "..##########..",
    "..####..####..",
    "..####..####..",
    "..####..####..",
    "..####..####..",
    "..............",
)
IMAGE = np.array([[pixel == "#" for pixel in row] for row in IMAGE_ROWS], np.float32)
# Shape (pixels, 9): the patch around each pixel, with zeros beyond the image's border.
PATCHES = sliding_window_view(np.pad(IMAGE, 1), (3, 3)).reshape(IMAGE.size, -1)
# An output above this counts as a response.
MIN_RESPONSE = 0.5


def _create_weight_slider(label: str, initial: float) -> forms.FloatField:
    return create_float_slider(label, initial, -1, 1, step=0.25)


class SharedWeightsForm(forms.Form):
    """The fields are in the row-major order of a patch."""

    top_left = _create_weight_slider("Top left", -0.5)
    top = _create_weight_slider("Top", 0)
    top_right = _create_weight_slider("Top right", 0.5)
    left = _create_weight_slider("Left", -0.5)
    centre = _create_weight_slider("Centre", 0)
    right = _create_weight_slider("Right", 0.5)
    bottom_left = _create_weight_slider("Bottom left", -0.5)
    bottom = _create_weight_slider("Bottom", 0)
    bottom_right = _create_weight_slider("Bottom right", 0.5)


SIGNATURE = NetworkSignature("convolution", tuple(SharedWeightsForm.base_fields), ("response",))


def compute_figure(**weights: float) -> FigureData:
    """Return the image, the weights by the names in `SIGNATURE.inputs`, and the feature map."""
    parameters = np.array([0, *(weights[name] for name in SIGNATURE.inputs)], np.float32)
    network = replace_parameters(build_layered_network(SIGNATURE, []), parameters)
    network.nodes["transfer"] = TANH
    responses = network(PATCHES).reshape(IMAGE.shape)
    response_count = np.count_nonzero(responses > MIN_RESPONSE)
    return {
        "summary": f"The same {len(weights)} weights respond at {response_count} "
        f"of {IMAGE.size} positions.",
        "panels": {
            "image": _draw_pixels(IMAGE, "A house, in pixels"),
            "weights": _draw_pixels(parameters[1:].reshape(3, 3), "The nine weights"),
            "responses": _draw_pixels(responses, "The neuron’s output at each position"),
        },
    }


def _draw_pixels(values: Float32Array, label: str) -> str:
    """Render a square array of values from -1 to 1 as an SVG element."""
    pixels = "".join(
        f'<rect class="{"negative" if value < 0 else "positive"}" x="{x}" y="{y}" '
        f'width="0.92" height="0.92" rx="0.12" opacity="{abs(value):.2f}"/>'
        for (y, x), value in np.ndenumerate(values.round(2))
        if value
    )
    attributes = f'viewBox="0 0 {len(values)} {len(values)}" role="img" aria-label="{label}"'
    return f'<svg class="pixels" {attributes}>{pixels}</svg>'


FIGURE = Figure(SharedWeightsForm, compute_figure)
