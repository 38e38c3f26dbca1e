"""An evolution strategy for the weights and biases of a fixed topology."""

from evolution.engine.algorithms.es.algorithm import EsSettings, EvolutionStrategy

__all__ = ["EsSettings", "EvolutionStrategy"]
