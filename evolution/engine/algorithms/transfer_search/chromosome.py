"""A chromosome holds an allele for each hidden unit, then one for each output unit (Figure 1).

As text, 1 to 7 are sigmoids of that steepness, T is the step at a threshold, G the Gaussian and L
the saturated linear function.
"""

import numpy as np

from evolution.engine.arrays import IntArray
from evolution.engine.layered import build_layered_network
from evolution.engine.network import Network, NetworkSignature
from evolution.engine.network.transfer import GAUSSIAN, SATURATED, SIGMOID, STEP

ALLELES = "1234567TGL"
TRANSFER_CODES = np.array([SIGMOID] * 7 + [STEP, GAUSSIAN, SATURATED])
# Volná writes 0 where a kind has no steepness. In our networks that is a factor of 1.
STEEPNESSES = np.array([1, 2, 3, 4, 5, 6, 7, 1, 1, 1])
# The four kinds are equally likely.
ALLELE_PROBABILITIES = 1 / (4 * np.bincount(TRANSFER_CODES)[TRANSFER_CODES])


def draw_alleles(generator: np.random.Generator, shape: tuple[int, ...]) -> IntArray:
    """Return random indices into `ALLELES`."""
    return generator.choice(len(ALLELES), shape, p=ALLELE_PROBABILITIES)


def parse_chromosome(text: str) -> IntArray:
    return np.array([ALLELES.index(letter) for letter in text])


def format_chromosome(chromosome: IntArray) -> str:
    return "".join(ALLELES[allele] for allele in chromosome)


def build_network(chromosome: IntArray, signature: NetworkSignature) -> Network:
    """Return the chromosome's network, with all parameters 0."""
    outputs = len(signature.outputs)
    network = build_layered_network(signature, [len(chromosome) - outputs])
    outputs_first = np.roll(chromosome, outputs)
    network.nodes["transfer"] = TRANSFER_CODES[outputs_first]
    network.nodes["steepness"] = STEEPNESSES[outputs_first]
    return network
