import base64
import io
import json
from itertools import count

import numpy as np
import pytest
from PIL import Image

from evolution.engine import recording
from evolution.engine.errors import InputError
from evolution.engine.network import from_document
from evolution.engine.recording import EpisodeStep, record_steps
from tests.support.records import make_document, make_link


@pytest.fixture
def network():
    """Input 0 feeds the hidden neuron 7, which feeds the output with weight -3."""
    document = make_document([make_link(0, 0, 3, 2.0), make_link(1, 3, 2, -3.0)], hidden=1)
    document["neurons"][1]["id"] = document["links"][0]["target"] = document["links"][1][
        "source"
    ] = 7
    for neuron in document["neurons"]:
        neuron |= {"transfer": "linear", "bias": 0.0, "steepness": 1.0}
    return from_document(document)


def iterate_steps(network, numbers, render=lambda: None):
    for number in numbers:
        network([number, 5])
        yield EpisodeStep(render, number / 2)


def decode_image(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_frame_has_activations_by_node_id_and_total_reward(network):
    result = record_steps(network, iterate_steps(network, [1, 2]), 30)
    frame = result.frames[1]
    assert dict(zip(result.node_ids, frame.activations, strict=True)) == {0: 2, 1: 5, 7: 4, 2: -12}
    assert (frame.step, frame.total_reward, result.output_ids, result.notes) == (2, 1, [2], ())


@pytest.mark.parametrize("step_count", [1, 2, 299, 300, 301, 600, 1002])
@pytest.mark.parametrize("steps_per_second", [4, 50])
def test_frames_are_bounded_evenly_spaced_and_include_both_ends(
    network, step_count, steps_per_second
):
    steps = iterate_steps(network, range(1, step_count + 1))
    frames = record_steps(network, steps, steps_per_second).frames
    numbers = [frame.step for frame in frames]
    assert (numbers[0], numbers[-1]) == (1, step_count)
    assert min(step_count // 2, 150) <= len(frames) <= recording.MAX_FRAME_COUNT
    assert len(set(np.diff(numbers[:-1]))) <= 1
    assert [frame.total_reward * 2 for frame in frames] == numbers
    assert [frame.activations[0] for frame in frames] == pytest.approx(numbers, rel=0.005)


def test_endless_episode_is_truncated_with_a_note(network):
    result = record_steps(network, iterate_steps(network, count(1)), 30)
    assert (result.frames[-1].step, result.notes) == (
        5000,
        ("Only the first 5,000 steps are shown.",),
    )


def test_incompressible_images_are_downscaled_and_skipped_to_fit(network, monkeypatch):
    monkeypatch.setattr(recording, "MAX_RECORDING_BYTES", 100_000)
    noise = np.random.default_rng(0).integers(256, size=(400, 1600, 3), dtype=np.uint8)
    result = record_steps(network, iterate_steps(network, range(20), lambda: noise), 30)
    width, height = decode_image(result.frames[0].image).size
    assert len(result.to_json()) < 100_000
    assert (width <= 720, width // height, result.frames[-1].step) == (True, 4, 20)


@pytest.mark.parametrize("colour", [[255, 0, 0], [1.0, 0.0, 0.0], [300.0, -1.0, 0.0]])
def test_integer_and_float_pixels_give_the_same_colour(network, colour):
    steps = iterate_steps(network, [1], lambda: [[colour] * 8] * 8)
    image = decode_image(record_steps(network, steps, 30).frames[0].image)
    assert image.getpixel((4, 4)) == pytest.approx((255, 0, 0), abs=4)


def test_non_finite_values_give_valid_json(network):
    text = record_steps(network, iterate_steps(network, [np.inf, np.nan]), 30).to_json()
    assert len(json.loads(text, parse_constant=pytest.fail)["frames"]) == 2


@pytest.mark.parametrize(
    ("numbers", "message"), [([], "yielded no frame"), ([1], r"float64 of shape \(4, 4\)")]
)
def test_invalid_frames_name_the_cause(network, numbers, message):
    with pytest.raises(InputError, match=message):
        record_steps(network, iterate_steps(network, numbers, lambda: np.zeros((4, 4))), 30)
