"""NEAT's settings in the form that kernels read."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evolution.engine.algorithms.neat.settings import NeatSettings
from evolution.engine.algorithms.settings import parse_transfer_codes
from evolution.engine.arrays import IntArray

# One record of every numeric setting. It reaches a kernel as a single pointer.
NeatParams = np.void
PARAMS_DTYPE = np.dtype(
    [
        (name, field.annotation)
        for name, field in NeatSettings.model_fields.items()
        if field.annotation in (int, float)
    ]
)


class TransferCodes(NamedTuple):
    """The indices in `TRANSFERS` that hidden and output neurons may have."""

    hidden: IntArray
    output: IntArray


@lru_cache(maxsize=16)
def build_params(settings: NeatSettings) -> tuple[NeatParams, TransferCodes]:
    """Return the numeric settings as one record, and the allowed transfer functions."""
    params = np.array(
        [tuple(getattr(settings, name) for name in PARAMS_DTYPE.names or ())], PARAMS_DTYPE
    )[0]
    return params, TransferCodes(
        parse_transfer_codes(settings.transfers), parse_transfer_codes(settings.output_transfers)
    )
