"""Minibatch training of tanh layers with linear outputs, by Adam with decoupled weight decay.

See Kingma and Ba, "Adam: A Method for Stochastic Optimization", and Loshchilov and Hutter,
"Decoupled Weight Decay Regularization".
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.checkpoint import stored_as
from evolution.engine.supervised import SupervisedTask

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8
FEW_INPUTS_GAIN = 3


@stored_as(first_moment="first_moment", second_moment="second_moment", step_count="step_count")
class AdamState(NamedTuple):
    first_moment: Float32Array
    second_moment: Float32Array
    step_count: int


class Layer(NamedTuple):
    """Views into a parameter vector, of shapes (fan-in, width) and (width,)."""

    weights: Float32Array
    biases: Float32Array


def split_layers(parameters: Float32Array, sizes: Sequence[int]) -> list[Layer]:
    """Return the layers, given the input count, each hidden width and the output count."""
    _, *widths, output_count = sizes
    shapes = list(pairwise(sizes))
    lengths = [output_count, *widths, *(fan_in * width for fan_in, width in shapes)]
    output_biases, *parts = np.split(parameters, list(accumulate(lengths))[:-1])
    biases, weights = [*parts[: len(widths)], output_biases], parts[len(widths) :]
    return [Layer(w.reshape(shape), b) for w, shape, b in zip(weights, shapes, biases, strict=True)]


def create_parameters(
    count: int, sizes: Sequence[int], generator: np.random.Generator
) -> Float32Array:
    """Return hidden weights of variance 1 / fan-in, and an output layer of zeros.

    A layer with few inputs gets larger weights and random biases. It would otherwise start nearly
    linear, and take very long to learn a boundary such as a spiral.
    """
    parameters = np.zeros(count, np.float32)
    for weights, biases in split_layers(parameters, sizes)[:-1]:
        fan_in = len(weights)
        extra_std = max(FEW_INPUTS_GAIN / fan_in - fan_in**-0.5, 0)
        weights[:] = generator.normal(0, fan_in**-0.5 + extra_std, weights.shape)
        biases[:] = generator.normal(0, extra_std, biases.shape)
    return parameters


def fill_gradient(
    layers: list[Layer], gradient: list[Layer], task: SupervisedTask, rows: IntArray
) -> None:
    """Write the gradient of half the task's mean error on these training rows."""
    activations, targets = [task.inputs[rows]], task.targets[rows]
    for weights, biases in layers[:-1]:
        activations.append(np.tanh(activations[-1] @ weights + biases))
    delta = activations[-1] @ layers[-1].weights + layers[-1].biases - targets
    if not task.is_regression:
        # An output beyond its 0 or 1 target is no error.
        delta *= delta * (2 * targets - 1) < 0
    delta /= len(rows)
    for index in reversed(range(len(layers))):
        np.matmul(activations[index].T, delta, out=gradient[index].weights)
        delta.sum(axis=0, out=gradient[index].biases)
        if index:
            delta = delta @ layers[index].weights.T * (1 - activations[index] ** 2)


def train_batches(
    parameters: Float32Array,
    state: AdamState | None,
    sizes: Sequence[int],
    task: SupervisedTask,
    batches: IntArray,
    learning_rate: float,
    weight_decay: float,
) -> tuple[Float32Array, AdamState]:
    """Take one step for each row of `batches`, which holds indices of training rows."""
    parameters, gradient = parameters.copy(), np.zeros_like(parameters)
    layers, gradient_layers = split_layers(parameters, sizes), split_layers(gradient, sizes)
    m, v, step_count = state or AdamState(gradient.copy(), gradient.copy(), 0)
    for rows in batches:
        fill_gradient(layers, gradient_layers, task, rows)
        step_count += 1
        m = BETA_1 * m + (1 - BETA_1) * gradient
        v = BETA_2 * v + (1 - BETA_2) * gradient**2
        m_hat, v_hat = m / (1 - BETA_1**step_count), v / (1 - BETA_2**step_count)
        parameters -= learning_rate * (
            m_hat / (np.sqrt(v_hat) + EPSILON) + weight_decay * parameters
        )
    return parameters, AdamState(m.astype(np.float32), v.astype(np.float32), step_count)
