"""Encodes an episode's images, activations and rewards, within limits on count and size."""

import base64
import io
import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from evolution.engine.errors import InputError
from evolution.engine.network import Network

MAX_STEP_COUNT = 5000
MAX_FRAME_COUNT = 300
MAX_FRAMES_PER_SECOND = 30
# Of all frames together, as JSON.
MAX_RECORDING_BYTES = 3_000_000
MAX_IMAGE_BYTES = 24_000
MAX_IMAGE_SIZE = (720, 540)
# JSON has no infinity.
MAX_MAGNITUDE = 1e30


class EpisodeStep(NamedTuple):
    """One time step, after the network has acted."""

    # Returns the current RGB array, or None. It is called only for the steps that become frames.
    render: Callable[[], Any]
    # The sum of the rewards so far, if the task has rewards.
    total_reward: float | None = None


class Frame(NamedTuple):
    """A recorded step. `step` counts from 1, and `image` is a WebP data URL."""

    step: int
    image: str | None
    activations: list[float]
    total_reward: float | None


@dataclass(frozen=True)
class Recording:
    """The frames of an episode, which always include its first and its last step."""

    frames: list[Frame]
    steps_per_second: float
    # The inputs and neurons, in the order of each frame's activations.
    node_ids: list[int]
    output_ids: list[int]
    # Sentences for the viewer, on what the recording lacks.
    notes: tuple[str, ...] = ()

    def to_json(self) -> str:
        """Return the JSON that the database stores and the player reads."""
        return _serialize(vars(self) | {"frames": [frame._asdict() for frame in self.frames]})


def record_steps(
    network: Network, steps: Iterable[EpisodeStep], steps_per_second: float
) -> Recording:
    """Consume `steps`, which call `network`. At a limit, drop every second frame so far."""
    iterator = iter(steps)
    stride = math.ceil(steps_per_second / MAX_FRAMES_PER_SECOND)
    frames: list[Frame] = []
    sizes: list[int] = []
    step_count = 0
    for step_count, step in enumerate(islice(iterator, MAX_STEP_COUNT), 1):
        if (step_count - 1) % stride:
            continue
        frames.append(_capture_frame(network, step, step_count))
        sizes.append(len(_serialize(frames[-1]._asdict())))
        # The last step needs space too.
        while len(frames) >= MAX_FRAME_COUNT or sum(sizes) + 2 * max(sizes) > MAX_RECORDING_BYTES:
            frames, sizes, stride = frames[::2], sizes[::2], 2 * stride
    if not frames:
        raise InputError("The renderer yielded no frame.")
    if frames[-1].step != step_count:
        frames.append(_capture_frame(network, step, step_count))

    input_count, neuron_ids = len(network.signature.inputs), network.nodes["id"].tolist()
    is_truncated = next(iterator, None) is not None
    return Recording(
        frames,
        steps_per_second,
        node_ids=[*range(input_count), *neuron_ids],
        output_ids=neuron_ids[: len(network.signature.outputs)],
        notes=(f"Only the first {MAX_STEP_COUNT:,} steps are shown.",) if is_truncated else (),
    )


def _capture_frame(network: Network, step: EpisodeStep, step_number: int) -> Frame:
    pixels, reward = step.render(), step.total_reward
    return Frame(
        step_number,
        None if pixels is None else _encode_image(pixels),
        _round_values(network.get_activations(), digits=4),
        None if reward is None else _round_values([reward], digits=7)[0],
    )


def _encode_image(pixels: Any) -> str:
    """Return a data URL, downscaled until it is within `MAX_IMAGE_BYTES`."""
    array = np.asarray(pixels)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size or array.dtype.kind not in "uif":
        raise InputError(
            "A frame must be a numeric array of shape (height, width, 3), "
            f"got {array.dtype} of shape {array.shape}."
        )
    if array.dtype.kind == "f" and array.max() <= 1:
        array = array * 255
    if array.dtype != np.uint8:
        array = np.nan_to_num(array).clip(0, 255).astype(np.uint8)
    image = Image.fromarray(array)
    image.thumbnail(MAX_IMAGE_SIZE)
    while True:
        buffer = io.BytesIO()
        image.save(buffer, "WEBP", quality=80, method=0)
        if buffer.tell() <= MAX_IMAGE_BYTES:
            return f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}"
        image = image.reduce(2)


def _round_values(values: Any, digits: int) -> list[float]:
    finite_values = np.nan_to_num(values).clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)
    return [float(f"{value:.{digits}g}") for value in finite_values.tolist()]


def _serialize(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
