"""NEAT as in Langhoff §4, with evolving transfer functions and an optional weight refinement."""

from evolution.engine.algorithms.neat.algorithm import Neat
from evolution.engine.algorithms.neat.settings import NeatSettings

__all__ = ["Neat", "NeatSettings"]
