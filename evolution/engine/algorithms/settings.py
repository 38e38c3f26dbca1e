"""Setting types that several algorithms share."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from evolution.engine.arrays import IntArray
from evolution.engine.network import TRANSFERS

MAX_POPULATION = 50_000
MAX_STEEPNESS = 7.0
MAX_LAYER_COUNT = 4
MAX_LAYER_WIDTH = 50
NO_HIDDEN_LAYERS = "0"


def parse_transfer_codes(names: str) -> IntArray:
    """Return the indices in `TRANSFERS` of a validated list of transfer functions."""
    return np.array([TRANSFERS.index(name) for name in names.split(",")])


def parse_layer_widths(text: str) -> list[int]:
    """Return the widths in a validated `hidden_layers` value."""
    return [int(width) for width in text.split(",") if width != NO_HIDDEN_LAYERS]


def _normalize_transfer_names(text: str) -> str:
    names = text.lower().replace(",", " ").split()
    if not names or not set(names) <= set(TRANSFERS):
        raise ValueError(f"choose one or more of {', '.join(TRANSFERS)}")
    return ",".join(dict.fromkeys(names))


def _normalize_layer_widths(text: str) -> str:
    widths = text.replace(",", " ").split()
    if widths in ([], [NO_HIDDEN_LAYERS]):
        return NO_HIDDEN_LAYERS
    are_valid = all(width.isdecimal() and 1 <= int(width) <= MAX_LAYER_WIDTH for width in widths)
    if not are_valid or len(widths) > MAX_LAYER_COUNT:
        raise ValueError(f"give 0, or up to {MAX_LAYER_COUNT} widths from 1 to {MAX_LAYER_WIDTH}")
    return ",".join(str(int(width)) for width in widths)


Population = Annotated[int, Field(ge=2, le=MAX_POPULATION, description="Networks in a generation.")]
Magnitude = Annotated[float, Field(gt=0, le=1000)]
MaxWeight = Annotated[
    Magnitude, Field(description="Weights and biases stay within plus or minus this.")
]
Steepness = Annotated[float, Field(gt=0, le=MAX_STEEPNESS, description="A new neuron's steepness.")]
_TransferNames = Annotated[str, Field(max_length=200), AfterValidator(_normalize_transfer_names)]
HiddenTransfers = Annotated[
    _TransferNames,
    Field(description=f"Hidden neurons' transfer functions, with commas: {', '.join(TRANSFERS)}."),
]
OutputTransfers = Annotated[_TransferNames, Field(description="The same for output neurons.")]
HiddenLayers = Annotated[
    str,
    Field(
        max_length=50,
        coerce_numbers_to_str=True,
        description="The hidden layers' widths, with commas, such as 8,4. 0 is no hidden layer.",
    ),
    AfterValidator(_normalize_layer_widths),
]
