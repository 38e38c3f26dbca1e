"""Presets for XOR whose settings make it sleep, raise or exit its process."""

import os
import time
from functools import partial

import numpy as np
from pydantic import Field

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.network import NetworkSignature
from evolution.engine.preset import Preset
from evolution.engine.task import Evaluation
from evolution.tasks.xor import Xor


class ToySettings(NeatSettings):
    warmup_limits = {"sleep_seconds": 0, "raise_at": 0, "exit_at": 0}

    sleep_seconds: float = Field(0.0, ge=0, description="Seconds of sleep for each network.")
    raise_at: int = Field(0, ge=0, description="The generation that raises.")
    exit_at: int = Field(0, ge=0, description="The generation that exits its process.")


def score_outputs(settings, generation, outputs):
    if generation == settings.raise_at:
        raise ZeroDivisionError("a private detail")
    if generation == settings.exit_at:
        os._exit(1)
    time.sleep(settings.sleep_seconds)
    return 4 - float(((outputs - Xor.targets) ** 2).sum())


class Toy(Xor):
    signature = NetworkSignature("toy", ("a", "b"), ("a xor b",))

    def evaluate(self, networks, context):
        outputs = list(networks.predict(self.inputs))
        scores = context.map(partial(score_outputs, context.settings, context.generation), outputs)
        return Evaluation(np.array(scores))


class PythonToy(Toy):
    signature = NetworkSignature("python-toy", ("a", "b"), ("a xor b",))
    holds_gil = True


SETTINGS = ToySettings(population=20, target_species=4, max_stagnation=5, stop_when_solved=False)
PRESETS = [
    Preset(task.name, "Toy", "For tests.", Neat(), task, SETTINGS, generations=30)
    for task in (Toy(), PythonToy())
]
