"""Evaluates one network for Python code, where call overhead outweighs the forward pass."""

import struct
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from evolution.engine.arrays import Float32Array, RecordArray
from evolution.engine.errors import InputError
from evolution.engine.jit import get_entry_point
from evolution.engine.jit.primitives import LANES
from evolution.engine.network.compiler import NODE_OP, WEIGHTED_INPUT, CompiledNetworks
from evolution.engine.network.forward import allocate_activations, forward, forward_batch


class NetworkEvaluator:
    """Owns its activations, so it serves one thread at a time."""

    def __init__(self, compiled: CompiledNetworks, recurrent: bool) -> None:
        self.node_ops, self.weighted_inputs = (
            compiled.node_ops[: compiled.starts[1]],
            compiled.weighted_inputs,
        )
        self.activations = allocate_activations(compiled)
        self.input_count = compiled.input_count
        self.lanes = 1 if recurrent else LANES
        self.outputs = self.activations[compiled.input_count :][: compiled.output_count, 0]
        self.write_inputs, self.forward = (
            _get_first_lane_writer(compiled.input_count),
            _get_forward_entry_point(),
        )

    def evaluate(self, inputs: Any) -> Float32Array:
        """Map inputs of shape (inputs,) or (rows, inputs) to outputs of the same rank."""
        if type(inputs) in (list, tuple) and len(inputs) == self.input_count:
            try:
                self.write_inputs(self.activations, 0, *inputs)
            except (struct.error, OverflowError):
                return self._evaluate_array(inputs)
            self.forward(self.node_ops, self.weighted_inputs, self.activations)
            return self.outputs.copy()
        return self._evaluate_array(inputs)

    def _evaluate_array(self, inputs: Any) -> Float32Array:
        expected = f"This network takes {self.input_count} inputs"
        try:
            array = np.asarray(inputs)
            if array.dtype == object:
                # NumPy's own conversion would turn None into NaN.
                array = np.vectorize(float)(array)
            array = array.astype(np.float32, order="C", casting="same_kind")
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{expected}, all numbers: {error}.") from None
        if array.ndim not in (1, 2) or array.shape[-1] != self.input_count:
            raise InputError(f"{expected}, not an array of shape {array.shape}.")
        rows = array.reshape(-1, self.input_count)
        outputs = np.empty((len(rows), len(self.outputs)), np.float32)
        forward_batch(
            self.node_ops, self.weighted_inputs, self.activations, rows, outputs, self.lanes
        )
        return outputs[0] if array.ndim == 1 else outputs


@cache
def _get_first_lane_writer(input_count: int) -> Callable[..., None]:
    return struct.Struct(f"f{4 * (LANES - 1)}x" * input_count).pack_into


@cache
def _get_forward_entry_point() -> Callable[[RecordArray, RecordArray, Float32Array], None]:
    activations = np.empty((1, LANES), np.float32)
    return get_entry_point(forward, np.empty(0, NODE_OP), np.empty(0, WEIGHTED_INPUT), activations)
