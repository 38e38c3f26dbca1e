"""The task of predicting one column of a table from the others."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from evolution.engine.arrays import Float32Array
from evolution.engine.confidence import compute_margin, compute_wilson_interval
from evolution.engine.network import Network, NetworkBatch, NetworkSignature
from evolution.engine.network.preprocessing import CategoricalColumn, NumericColumn, Preprocessing
from evolution.engine.supervised import (
    CaseBlocks,
    SupervisedTask,
    build_case_blocks,
    compute_errors,
)
from evolution.engine.task import (
    TEST_SET,
    Assessment,
    Evaluation,
    EvaluationConfig,
    GenerationContext,
    MapFunction,
    serial_map,
)
from evolution.tasks.table.dataset import Splits

# Links × rows in one item of a map: about 10 ms.
WORK_PER_ITEM = 10**8
MAX_PLOTTED_RESIDUALS = 1000
# The loss of a network whose outputs are not finite.
MAX_LOSS = 1e30


class TableTask(SupervisedTask):
    """Training rows give fitness, validation loss picks the champion, and test rows score it."""

    visualization = "table"
    has_validation_set = True

    def __init__(
        self,
        name: str,
        preprocessing: Preprocessing,
        fingerprint: str,
        load_splits: Callable[[], Splits],
        scored_split: Literal["validation", "test"] = "test",
    ) -> None:
        """`load_splits` is called on first use, so that a page needs no rows to name the task."""
        assert preprocessing.target is not None
        self.target, self.fingerprint, self._load_splits = (
            preprocessing.target,
            fingerprint,
            load_splits,
        )
        outputs = tuple(self.target.neuron_names)
        self.signature = NetworkSignature(name, preprocessing.input_names, outputs, preprocessing)
        self.title = f"Predicting {self.target.name}"
        self.is_regression = isinstance(self.target, NumericColumn)
        self._scored_split = scored_split
        metric = "R²" if self.is_regression else "accuracy, %"
        self.metric_name = f"{scored_split.capitalize()} {metric}"

    def withhold_test_set(self) -> "TableTask":
        preprocessing = self.signature.preprocessing
        assert preprocessing is not None
        return TableTask(
            self.name, preprocessing, self.fingerprint, lambda: self.splits, "validation"
        )

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the rows, since it may have no access to their source."""
        return {**self.__dict__, "splits": self.splits, "_load_splits": None}

    @cached_property
    def splits(self) -> Splits:
        return self._load_splits()

    @cached_property
    def inputs(self) -> Float32Array:  # type: ignore[override]
        return self.splits.training.inputs

    @cached_property
    def targets(self) -> Float32Array:  # type: ignore[override]
        return self.splits.training.targets

    @cached_property
    def _validation_cases(self) -> CaseBlocks:
        return build_case_blocks(*self.splits.validation, self.is_regression)

    def evaluate(self, networks: NetworkBatch, context: GenerationContext[Any]) -> Evaluation:
        work = (len(networks.genes.links) / len(networks) + 1) * len(self.inputs)
        batches = networks.split(math.ceil(WORK_PER_ITEM / work))
        results = context.map(partial(compute_errors, self.cases), batches)
        return Evaluation(self.targets.size - np.concatenate([errors for errors, _ in results]))

    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
    ) -> Assessment:
        if config.is_validation:
            loss = _compute_loss(self._validation_cases, network)
            return Assessment(-loss, f"Validation loss {loss:.4g}")
        actual, predicted, baseline = self._predict_test_rows(network)
        rows = f"on {len(actual):,} {self._scored_split} rows"
        score, baseline_score = (self._compute_score(actual, x) for x in (predicted, baseline))
        if not self.is_regression:
            summary = (
                f"Accuracy {score:.1f}% {rows}; the most frequent class gives {baseline_score:.1f}%"
            )
            lower, upper = compute_wilson_interval(score / 100, len(actual))
            metrics = {"baseline_accuracy": baseline_score}
            interval = (100 * lower, 100 * upper)
            return Assessment(score, summary, metrics=metrics, interval=interval)
        rmse = score
        variance = float(actual.var()) or baseline_score**2 or 1
        r_squared = 1 - rmse**2 / variance
        margin = compute_margin((actual - predicted) ** 2) / variance
        summary = (
            f"R² {r_squared:.3f} and RMSE {rmse:.4g} {rows}; the mean has RMSE {baseline_score:.4g}"
        )
        metrics = {"rmse": rmse, "baseline_rmse": baseline_score}
        interval = (r_squared - margin, min(r_squared + margin, 1))
        return Assessment(r_squared, summary, metrics=metrics, interval=interval)

    def finish_generation(
        self,
        networks: NetworkBatch,
        best_index: int,
        new_champion: Network | None,
        context: GenerationContext[Any],
    ) -> tuple[None, dict[str, Any]]:
        network = networks[best_index]
        return None, {
            "training_loss": _compute_loss(self.cases, network),
            "validation_loss": _compute_loss(self._validation_cases, network),
        }

    def get_visualization_data(self, network: Network) -> dict[str, Any]:
        """Return the test rows' confusion[actual][predicted], or (predicted, residual) pairs.

        "score" and "baseline" are accuracies in percent, or root mean squared errors.
        """
        actual, predicted, baseline = self._predict_test_rows(network)
        score, baseline_score = (self._compute_score(actual, x) for x in (predicted, baseline))
        data = {"target": self.target.name, "score": score, "baseline": baseline_score}
        if isinstance(self.target, CategoricalColumn):
            classes = self.target.categories
            matrix = np.zeros((len(classes), len(classes)), int)
            np.add.at(matrix, (actual, predicted), 1)
            return data | {"classes": classes, "confusion": matrix.tolist()}
        points = np.column_stack((predicted, actual - predicted))[:MAX_PLOTTED_RESIDUALS]
        return data | {"residuals": points.tolist()}

    def _compute_score(self, actual: Any, predicted: Any) -> float:
        """Return the root mean squared error, or the accuracy in percent."""
        if self.is_regression:
            return math.sqrt(((actual - predicted) ** 2).mean())
        return 100 * float((actual == predicted).mean())

    def _predict_test_rows(self, network: Network) -> tuple[Any, Any, Any]:
        """Return actual, predicted and baseline values: class indices, or in the target's unit."""
        inputs, targets = getattr(self.splits, self._scored_split)
        outputs = np.nan_to_num(network.without_preprocessing()(inputs))
        arrays = targets, outputs, self.targets.mean(axis=0, keepdims=True)
        if isinstance(self.target, NumericColumn):
            scale, offset = self.target.scale, self.target.offset
            actual, predicted, mean = (x[:, 0].astype(float) * scale + offset for x in arrays)
            return actual, predicted, mean
        actual, predicted, most_frequent = (x.argmax(axis=1) for x in arrays)
        return actual, predicted, most_frequent


def _compute_loss(cases: CaseBlocks, network: Network) -> float:
    """Return the mean error of a row."""
    errors, _ = compute_errors(cases, NetworkBatch(network.signature, network.genes))
    return float(np.fmin(errors[0] / cases.case_count, MAX_LOSS))
