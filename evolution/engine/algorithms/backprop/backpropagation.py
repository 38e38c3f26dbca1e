"""Stochastic gradient descent on half the squared error, for sigmoid neurons."""

import numpy as np

from evolution.engine.arrays import Float32Array, IntArray
from evolution.engine.jit import kernel
from evolution.engine.layered import FixedTopologyNetwork, set_parameters
from evolution.engine.network.forward import forward


def train_epoch(
    fixed: FixedTopologyNetwork,
    parameters: Float32Array,
    inputs: Float32Array,
    targets: Float32Array,
    order: IntArray,
    learning_rate: float,
) -> Float32Array:
    """Return the parameters after one gradient step for each example, in the given order."""
    trained, activation_gradients = parameters.copy(), np.empty(len(fixed.activations), np.float32)
    _run_sgd(
        fixed,
        trained,
        inputs[order],
        targets[order],
        learning_rate,
        activation_gradients,
        np.empty_like(parameters),
    )
    return trained


@kernel
def _run_sgd(
    fixed: FixedTopologyNetwork,
    parameters: Float32Array,
    inputs: Float32Array,
    targets: Float32Array,
    learning_rate: float,
    activation_gradients: Float32Array,
    gradient: Float32Array,
) -> None:
    for example in range(len(inputs)):
        set_parameters(fixed, parameters)
        for row in range(inputs.shape[1]):
            fixed.activations[row, 0] = inputs[example, row]
        forward(fixed.node_ops, fixed.weighted_inputs, fixed.activations)
        for row in range(len(activation_gradients)):
            activation_gradients[row] = 0
        for output in range(targets.shape[1]):
            row = inputs.shape[1] + output
            activation_gradients[row] = fixed.activations[row, 0] - targets[example, output]
        _backpropagate(fixed, activation_gradients, gradient)
        for index in range(len(parameters)):
            parameters[index] -= learning_rate * gradient[index]


@kernel
def _backpropagate(
    fixed: FixedTopologyNetwork, activation_gradients: Float32Array, gradient: Float32Array
) -> None:
    """Fill `gradient`, given the error's derivative by each output's activation."""
    for index in range(len(fixed.node_ops) - 1, -1, -1):
        op = fixed.node_ops[index]
        value = fixed.activations[op["row"], 0]
        delta = activation_gradients[op["row"]] * op["steepness"] * value * (1 - value)
        gradient[fixed.bias_indices[index]] = delta
        for input_index in range(op["first"], op["stop"]):
            source = fixed.weighted_inputs[input_index]["row"]
            gradient[fixed.weight_indices[input_index]] = delta * fixed.activations[source, 0]
            activation_gradients[source] += delta * fixed.weighted_inputs[input_index]["weight"]
