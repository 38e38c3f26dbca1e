"""Builds an ONNX model that evaluates a batch with a matrix product for each topological level."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from evolution.engine.extras import import_extra
from evolution.engine.network import Network
from evolution.engine.network.preprocessing import CategoricalColumn, NumericColumn, Preprocessing
from evolution.formats.phenotype import NeuronOp, build_phenotype

# The first operator set in which Equal compares strings, and its file format.
OPSET_VERSION, IR_VERSION = 19, 9
# A sparser level is split into several matrices, which keeps the file's size linear.
MAX_MATRIX_ENTRIES_PER_LINK = 16
TRANSFER_OPERATORS = {
    "sigmoid": "Sigmoid",
    "linear": "Identity",
    "relu": "Relu",
    "abs": "Abs",
    "softsign": "Softsign",
    "tanh": "Tanh",
    "sine": "Sin",
}


class OnnxGraphBuilder:
    """Collects a graph's parts. The methods return the name of a tensor of shape (batch, n)."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "onnx")
        self.graph = self.onnx.GraphProto(name="network")

    def add_input(self, name: str, dtype: type, width: int) -> str:
        self.graph.input.append(self._describe_tensor(name, dtype, width))
        return name

    def add_output(self, name: str, tensor: str, width: int) -> None:
        self.graph.node.append(self.onnx.helper.make_node("Identity", [tensor], [name]))
        self.graph.output.append(self._describe_tensor(name, np.float32, width))

    def add_constant(self, values: Any, dtype: type = np.float32) -> str:
        name = f"c{len(self.graph.initializer)}"
        array: Any = np.array(values, dtype)
        self.graph.initializer.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.graph.node)}"
        self.graph.node.append(self.onnx.helper.make_node(operator, inputs, [name], **attributes))
        return name

    def gather_columns(self, tensor: str, indices: list[int]) -> str:
        return self.add_node("Gather", tensor, self.add_constant(indices, np.int64), axis=1)

    def cast(self, tensor: str, dtype: type = np.float32) -> str:
        return self.add_node("Cast", tensor, to=self._get_element_type(dtype))

    def serialize_model(self, metadata: dict[str, Any]) -> bytes:
        """Return the model's file, with each value of `metadata` as JSON."""
        helper = self.onnx.helper
        model = helper.make_model(
            self.graph,
            producer_name="neuroweb",
            ir_version=IR_VERSION,
            opset_imports=[helper.make_opsetid("", OPSET_VERSION)],
        )
        helper.set_model_props(model, {key: json.dumps(value) for key, value in metadata.items()})
        return bytes(model.SerializeToString())

    def _describe_tensor(self, name: str, dtype: type, width: int) -> Any:
        element_type = self._get_element_type(dtype)
        return self.onnx.helper.make_tensor_value_info(name, element_type, ["batch", width])

    def _get_element_type(self, dtype: type) -> Any:
        return self.onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def build_onnx_model(network: Network, metadata: dict[str, Any]) -> bytes:
    """Return a serialized model. docs/networks.md describes its inputs and outputs."""
    builder, phenotype = OnnxGraphBuilder(), build_phenotype(network)
    preprocessing, state_sources = network.signature.preprocessing, phenotype.state_sources
    if preprocessing:
        tensors, rows = _add_preprocessing(builder, preprocessing)
    else:
        rows = list(range(len(network.signature.inputs)))
        tensors = [builder.add_input("input", np.float32, len(rows))]
    if state_sources:
        tensors.append(builder.add_input("state", np.float32, len(state_sources)))
        rows += state_sources

    # `activations` grows by a level at a time; `columns` maps a phenotype's row to its column.
    activations = builder.add_node("Concat", *tensors, axis=1)
    columns = {row: column for column, row in enumerate(rows)}
    for level in _group_by_level(phenotype.neuron_ops):
        tensors = [_add_block(builder, activations, columns, ops) for ops in _split_level(level)]
        activations = builder.add_node("Concat", activations, *tensors, axis=1)
        columns |= {op.row: column for column, op in enumerate(level, len(columns))}

    output = builder.gather_columns(activations, [columns[row] for row in phenotype.output_rows])
    target = preprocessing.target if preprocessing else None
    if isinstance(target, NumericColumn):
        output = builder.add_node("Mul", output, builder.add_constant(target.scale))
        output = builder.add_node("Add", output, builder.add_constant(target.offset))
    elif target:
        metadata = metadata | {"classes": target.categories}
    builder.add_output("output", output, len(phenotype.output_rows))
    if state_sources:
        state = builder.gather_columns(activations, [columns[r] for r in state_sources.values()])
        builder.add_output("next_state", state, len(state_sources))
    return builder.serialize_model(metadata)


def _add_preprocessing(
    builder: OnnxGraphBuilder, preprocessing: Preprocessing
) -> tuple[list[str], list[int]]:
    """Add the raw inputs. Return the encoded tensors, and the input row of each column."""
    numeric = [each for each in preprocessing.columns if isinstance(each, NumericColumn)]
    categorical = [each for each in preprocessing.columns if isinstance(each, CategoricalColumn)]
    tensors = []
    if numeric:
        # A table's values, such as timestamps, can need more digits than 32 bits hold.
        dtype = np.float64 if preprocessing.target else np.float32
        values = builder.cast(builder.add_input("input", dtype, len(numeric)), np.float64)
        offsets = builder.add_constant([column.offset for column in numeric], np.float64)
        scales = builder.add_constant([column.scale for column in numeric], np.float64)
        values = builder.add_node("Div", builder.add_node("Sub", values, offsets), scales)
        values = builder.cast(values)
        is_missing = builder.add_node("IsNaN", values)
        tensors.append(builder.add_node("Where", is_missing, builder.add_constant(0), values))
    if categorical:
        texts = builder.add_input("categories", object, len(categorical))
        indices = [index for index, column in enumerate(categorical) for _ in column.categories]
        names = builder.add_constant([n for each in categorical for n in each.categories], object)
        matches = builder.add_node("Equal", builder.gather_columns(texts, indices), names)
        tensors.append(builder.cast(matches))
    is_categorical = [
        isinstance(column, CategoricalColumn)
        for column in preprocessing.columns
        for _ in column.neuron_names
    ]
    return tensors, sorted(range(len(is_categorical)), key=is_categorical.__getitem__)


def _group_by_level(neuron_ops: list[NeuronOp]) -> list[list[NeuronOp]]:
    """Group the ops by their longest path from an input, and sort each group by transfer."""
    depths: dict[int, int] = {}
    levels = defaultdict(list)
    for op in neuron_ops:
        depths[op.row] = 1 + max((depths.get(source, 0) for source in op.sources), default=0)
        levels[depths[op.row]].append(op)
    return [sorted(levels[depth], key=lambda op: op.transfer) for depth in sorted(levels)]


def _split_level(level: list[NeuronOp]) -> Iterator[list[NeuronOp]]:
    """Yield consecutive blocks of ops that share a transfer function and a dense enough matrix."""
    for _, ops in groupby(level, lambda op: op.transfer):
        block, sources, link_count = list[NeuronOp](), set[int](), 0
        for op in ops:
            sources.update(op.sources)
            link_count += len(op.sources)
            if len(sources) * (len(block) + 1) > MAX_MATRIX_ENTRIES_PER_LINK * link_count:
                yield block
                block, sources, link_count = [], set(op.sources), len(op.sources)
            block.append(op)
        yield block


def _add_block(
    builder: OnnxGraphBuilder, activations: str, columns: dict[int, int], ops: list[NeuronOp]
) -> str:
    # Neurons without links read input 0 with weight 0, which gives them the batch dimension.
    sources = sorted({source for op in ops for source in op.sources}) or [0]
    matrix = np.zeros((len(sources), len(ops)), np.float32)
    for index, op in enumerate(ops):
        matrix[np.searchsorted(sources, op.sources), index] = op.weights
    x = builder.gather_columns(activations, [columns[source] for source in sources])
    x = builder.add_node("MatMul", x, builder.add_constant(matrix))
    x = builder.add_node("Add", x, builder.add_constant([op.bias for op in ops]))
    x = builder.add_node("Mul", x, builder.add_constant([op.steepness for op in ops]))
    return _add_transfer(builder, ops[0].transfer, x)


def _add_transfer(builder: OnnxGraphBuilder, transfer: str, x: str) -> str:
    add_node, add_constant = builder.add_node, builder.add_constant
    match transfer:
        case "step":
            return builder.cast(add_node("GreaterOrEqual", x, add_constant(0)))
        case "gaussian":
            return add_node("Exp", add_node("Neg", add_node("Mul", x, x)))
        case "saturated":
            return add_node("Clip", x, add_constant(0), add_constant(1))
        case "square":
            return add_node("Mul", x, x)
        case "hat":
            return add_node("Relu", add_node("Sub", add_constant(1), add_node("Abs", x)))
    return add_node(TRANSFER_OPERATORS[transfer], x)
