"""The perceptron and backpropagation, as in Langhoff §3."""

from evolution.engine.algorithms.backprop.algorithm import Backprop, BackpropSettings

__all__ = ["Backprop", "BackpropSettings"]
