"""One network, as Python code uses it."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evolution.engine.arrays import Float32Array, RecordArray
from evolution.engine.errors import InputError
from evolution.engine.network.compiler import CompiledNetworks, compile_networks
from evolution.engine.network.evaluator import NetworkEvaluator
from evolution.engine.network.genes import Genes, NetworkSignature


@dataclass(frozen=True, eq=False)
class Network:
    """A genome that can be called like a function."""

    signature: NetworkSignature
    nodes: RecordArray
    links: RecordArray
    # Each call takes one, so threads can share a network that has no recurrent links.
    _idle_evaluators: list[NetworkEvaluator] = field(default_factory=list, init=False, repr=False)

    def __call__(self, inputs: ArrayLike) -> Float32Array:
        """Return the outputs for one list of inputs, or a row of outputs for each row of inputs.

        A network with recurrent links takes rows as steps in time, and remembers until `reset`.
        One with preprocessing takes raw values.
        """
        if preprocessing := self.signature.preprocessing:
            return preprocessing.decode(self._evaluate(preprocessing.encode(inputs)))
        return self._evaluate(inputs)

    def _evaluate(self, inputs: ArrayLike) -> Float32Array:
        try:
            evaluator = self._idle_evaluators.pop()
        except IndexError:
            evaluator = NetworkEvaluator(self.compiled, self.is_recurrent)
        try:
            return evaluator.evaluate(inputs)
        finally:
            self._idle_evaluators.append(evaluator)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the genes only."""
        return Network, (self.signature, self.nodes, self.links)

    def _repr_svg_(self) -> str:
        """Return the diagram that a notebook displays. Diagrams are a layer above the engine."""
        return str(import_module("evolution.diagram").render_notebook_svg(self))

    def predict(self, rows: ArrayLike) -> NDArray[Any]:
        """Return the class name or the value that a table's network predicts for each raw row."""
        target = self.signature.preprocessing.target if self.signature.preprocessing else None
        if target is None:
            raise InputError(f"A network for {self.signature.task} predicts no column of a table.")
        return target.get_predictions(self(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the network to a .json, .onnx or .py file."""
        # The formats are a layer above the engine.
        import_module("evolution.formats").save_network(self, path)

    def without_preprocessing(self) -> "Network":
        """Return the same genome as a network that takes and gives its neurons' own values."""
        return Network(self.signature._replace(preprocessing=None), self.nodes, self.links)

    def get_activations(self) -> Float32Array:
        """Return the values of the inputs, then of `nodes`, from the latest call with one row."""
        count = len(self.signature.inputs) + len(self.nodes)
        if not self._idle_evaluators:
            return np.zeros(count, np.float32)
        return self._idle_evaluators[-1].activations[:count, 0].copy()

    def reset(self) -> None:
        """Clear the state of the recurrent links."""
        for evaluator in self._idle_evaluators:
            evaluator.activations.fill(0)

    @property
    def hidden_count(self) -> int:
        """The number of hidden neurons."""
        return len(self.nodes) - len(self.signature.outputs)

    @property
    def link_count(self) -> int:
        """The number of enabled links."""
        return int(np.count_nonzero(self.links["enabled"]))

    @property
    def is_recurrent(self) -> bool:
        return bool(self.links["recurrent"].any())

    @property
    def genes(self) -> Genes:
        node_starts, link_starts = np.array([[0, len(self.nodes)], [0, len(self.links)]])
        return Genes(self.nodes, self.links, node_starts, link_starts)

    @cached_property
    def compiled(self) -> CompiledNetworks:
        return compile_networks(self.genes, len(self.signature.inputs), len(self.signature.outputs))
