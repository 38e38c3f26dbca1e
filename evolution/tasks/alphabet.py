"""Volná's alphabet coding: a letter's number goes in as five bits, and six others come out."""

from collections.abc import Iterable
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.algorithms.transfer_search import TransferSearch, TransferSearchSettings
from evolution.engine.arrays import Float32Array
from evolution.engine.network import Network, NetworkSignature
from evolution.engine.preset import Preset
from evolution.engine.supervised import THRESHOLD, SupervisedTask
from evolution.engine.task import TEST_SET, Assessment, EvaluationConfig, MapFunction, serial_map

# Her Table 1, from a to z.
CIPHER = (
    *("000010", "100110", "001011", "011010", "100000", "001110", "100101", "010010", "001000"),
    *("011110", "001001", "010110", "011000", "011100", "101000", "001010", "010011", "010111"),
    *("100111", "001111", "010100", "001100", "100100", "011011", "010001", "001101"),
)
PLAIN = tuple(f"{number:05b}" for number in range(1, len(CIPHER) + 1))
# Her Figure 2.
PUBLISHED_CHROMOSOME = "571G5" + "G7G562"


def _parse_bits(words: Iterable[str]) -> Float32Array:
    return np.array([[int(bit) for bit in word] for word in words], np.float32)


class AlphabetTask(SupervisedTask):
    signature = NetworkSignature(
        "alphabet",
        tuple(f"plain {bit}" for bit in range(1, 6)),
        tuple(f"cipher {bit}" for bit in range(1, 7)),
    )
    title = "Alphabet coding"
    unit = "bits"
    visualization = "alphabet"
    inputs, targets = _parse_bits(PLAIN), _parse_bits(CIPHER)

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        bits = super().assess(network)
        letters = int((~self.find_wrong_bits(network).any(axis=1)).sum())
        summary = f"{letters} of {len(CIPHER)} letters and {bits.summary}"
        return replace(bits, summary=summary, metrics={**bits.metrics, "letters_right": letters})

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        actual, wrong = network(self.inputs) > THRESHOLD, self.find_wrong_bits(network)
        return {
            "letters": [
                {
                    "letter": letter,
                    "plain": PLAIN[row],
                    "cipher": CIPHER[row],
                    "given": actual[row].astype(int).tolist(),
                    "wrong": wrong[row].tolist(),
                }
                for row, letter in enumerate(ascii_lowercase)
            ]
        }


PRESETS = [
    Preset(
        name="alphabet",
        title="Alphabet, by NEAT",
        description="NEAT, with evolving transfer functions, learns all of Volná’s cipher.",
        algorithm=Neat(),
        task=AlphabetTask(),
        settings=NeatSettings(
            transfers="sigmoid,step,gaussian,saturated,abs,sine",
            # An output that saturates on the wrong side shows no way to a better answer.
            output_transfers="linear",
            target_species=2,
            max_stagnation=0,
            survival=0.04,
            crossover=0.4,
            link_cost=0.0005,
            add_node=0.15,
            add_connection=0.5,
            new_neuron_inputs=8,
            max_neurons=40,
            mutate_weight=0.03,
            replace_weight=0.05,
            weight_step=0.2,
            step_range=8,
            refine_after=400,
            refine_step=0.03,
        ),
        generations=20_000,
    ),
    Preset(
        name="alphabet-volna",
        title="Alphabet, as in Volná's paper",
        description="A genetic algorithm chooses a transfer function for each unit of a 5-5-6 "
        "network, and then compares its choice with hers and with each single kind.",
        algorithm=TransferSearch(PUBLISHED_CHROMOSOME),
        task=AlphabetTask(),
        settings=TransferSearchSettings(trial_every=1),
        generations=200,
    ),
]
