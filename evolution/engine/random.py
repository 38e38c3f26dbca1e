"""Counter-based random numbers (SplitMix64).

Each use has its own key, made from (seed, purpose, generation, individual). No generator is shared,
so neither threads nor pauses can change what is drawn.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from evolution.engine.jit import kernel

# One counter, in an array so that a kernel can advance it.
Stream = NDArray[np.uint64]

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def derive_key(seed: int, purpose: str, generation: int = 0) -> np.uint64:
    """Return a 64-bit key. `purpose` determines stored runs, so its text must never change."""
    digest = hashlib.blake2b(f"{seed} {purpose} {generation}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest))


def create_stream(seed: int, purpose: str, generation: int = 0) -> Stream:
    """Return a counter from which a kernel draws one number after another."""
    return np.array([derive_key(seed, purpose, generation)])


def create_generator(seed: int, purpose: str, generation: int = 0) -> np.random.Generator:
    """Return a NumPy generator. Creating one costs as much as 20,000 draws in a kernel."""
    return np.random.default_rng(derive_key(seed, purpose, generation))


@kernel
def draw_bits(key: np.uint64, counter: int) -> np.uint64:
    """Return the 64 bits at index `counter` of the key's sequence. They can serve as a key too."""
    bits = key + np.uint64(counter + 1) * GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def draw_next_bits(stream: Stream) -> np.uint64:
    bits = draw_bits(stream[0], 0)
    stream[0] += GOLDEN_GAMMA
    return bits


@kernel
def draw_uniform(stream: Stream) -> float:
    """Return a number in [0, 1)."""
    return float(np.int64(draw_next_bits(stream) >> np.uint64(11))) * 2.0**-53


@kernel
def draw_bernoulli(stream: Stream, probability: float) -> bool:
    """Return True with the given probability."""
    return draw_uniform(stream) < probability


@kernel
def draw_integer(stream: Stream, limit: int) -> int:
    """Return an integer in [0, limit)."""
    return int(draw_uniform(stream) * limit)


@kernel
def draw_normal(stream: Stream) -> float:
    """Return an approximately standard normal number: the scaled sum of four uniform numbers."""
    bits = np.int64(draw_next_bits(stream))
    total = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48 & 0xFFFF)
    return float(total - 2 * 0xFFFF) * (3**0.5 / 0x10000)
