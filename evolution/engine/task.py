"""The task interface: fitness for a batch of networks, and a score for one of them."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from evolution.engine.arrays import Float32Array, Float64Array
from evolution.engine.errors import InputError
from evolution.engine.network import LINK, NODE, Network, NetworkBatch, NetworkSignature
from evolution.engine.settings import Settings

Item = TypeVar("Item")
Result = TypeVar("Result")
SettingsT = TypeVar("SettingsT", bound=Settings)

MAX_NAMES_IN_MESSAGE = 10


class MapFunction(Protocol):
    """Calls a function on each item, on the run's executor, and returns the results in order.

    Function and items may be sent to another process. An item should be about 1 to 100 ms of work,
    because threads are cancelled only between items. Cancellation is an exception from this call.
    """

    def __call__(
        self, function: Callable[[Item], Result], items: Sequence[Item], /
    ) -> list[Result]: ...


def serial_map(function: Callable[[Item], Result], items: Sequence[Item], /) -> list[Result]:
    """Map in the calling thread."""
    return [function(item) for item in items]


@dataclass(frozen=True, slots=True)
class GenerationContext(Generic[SettingsT]):
    """What an algorithm and a task know about the generation being computed."""

    settings: SettingsT
    run_seed: int
    # From 1.
    generation: int
    map: MapFunction = serial_map
    # What `Task.finish_generation` returned for the previous generation.
    task_state: Any = None


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The training result of a batch."""

    # Shape (networks,). Higher is better, and non-finite values rank last.
    fitness: Float64Array
    # Game moves or simulation steps, over the whole batch.
    moves: int = 0
    # A network that appears to solve the task. It is validated at once.
    solution_index: int | None = None
    # What each network counts against a budget in evaluations.
    evaluations_per_network: int = 1
    # Shape (networks, features): how each network acts on common inputs. The evolution strategy
    # keeps its step along any one direction within a Euclidean distance of about 1.
    behaviors: Float32Array | None = None


@dataclass(frozen=True, slots=True)
class EvaluationConfig:
    """The games or episodes of an assessment."""

    games: int = 1000
    seed: int = 0
    # Search depth, in moves.
    depth: int = 1
    # Validation games are disjoint from the test games of every seed.
    is_validation: bool = False
    # Whether the task may play fewer games, once it is clear that the network is below its goal or
    # below `score_to_beat`.
    is_sequential: bool = False
    score_to_beat: float = -math.inf


# The validation set picks the champion, and the test set gives its reported score.
VALIDATION_SET = EvaluationConfig(is_validation=True)
TEST_SET = EvaluationConfig()


@dataclass(frozen=True, slots=True)
class Assessment:
    """One network's result on the validation or test set. All numbers are finite, for JSON."""

    score: float
    summary: str
    solved: bool = False
    metrics: dict[str, float] = field(default_factory=dict)
    # The 95% confidence interval of a score that comes from sampled games.
    interval: tuple[float, float] | None = None
    tiebreak: tuple[float, ...] = ()
    # Episodes or calls of a user's function, which count against the run's budget.
    evaluations: int = 0

    @property
    def rank(self) -> tuple[float, ...]:
        """The sort key, which is greater for the better network."""
        return (self.solved, self.score, *self.tiebreak)

    def to_record(self) -> dict[str, Any]:
        """Return the JSON that the database stores and `assess --json` prints."""
        return {
            "strength": self.score,
            "summary": self.summary,
            "solved": self.solved,
            "figures": self.metrics,
            "interval": self.interval,
            "tiebreak": self.tiebreak,
        }


class Task(ABC, Generic[SettingsT]):
    """A problem to evolve networks for. It is stateless: one instance serves every run and page."""

    signature: NetworkSignature
    title: str
    # What `Assessment.score` measures, as the label of a chart's axis.
    metric_name: str
    # The `@stored_as` record that a run checkpoints for this task, such as a hall of fame.
    state_type: type | None = None
    # The settings that this task adds to the algorithm's.
    settings_type: type[Settings] = Settings
    # Whether fitness and scores come from a random sample, rather than from every case.
    is_stochastic = False
    # Whether a task that is not stochastic has separate validation and test cases.
    has_validation_set = False
    # Whether fitness and scores are the negated values of a function that users minimize.
    is_minimized = False
    # Plain Python holds the GIL, so it runs in processes where kernels run in threads.
    holds_gil = False
    # Whether it runs a network over time steps, so that recurrent links have an effect.
    supports_recurrent = False
    # Changes when the code or data behind the fitness does. Blank for a built-in task.
    fingerprint = ""
    # The games or episodes that validate a candidate, and that test a new champion.
    validation_size = test_size = TEST_SET.games
    # The greatest search depth of an assessment.
    max_depth = 1
    # The kind of data that `get_visualization_data` returns.
    visualization: str | None = None
    _is_test_set_withheld = False

    @property
    def name(self) -> str:
        return self.signature.task

    @property
    def test_config(self) -> EvaluationConfig:
        """The test set."""
        return EvaluationConfig(self.test_size, is_sequential=True)

    @property
    def report_config(self) -> EvaluationConfig:
        """The set behind a champion's reported score: the test set, unless that is withheld."""
        config = self.test_config
        if not self._is_test_set_withheld:
            return config
        games = min(config.games, self.validation_size)
        return replace(config, games=games, is_validation=True, is_sequential=False)

    def withhold_test_set(self) -> Self:
        """Return this task with the validation set behind every reported score and picture."""
        task = copy.copy(self)
        task._is_test_set_withheld = True
        return task

    def warm_up(self) -> None:
        """Prepare a process for this task's plain Python: load the kernels that a call needs."""
        nodes = np.zeros(1, NODE)
        nodes["id"] = 1
        network = Network(NetworkSignature(self.name, ("x",), ("y",)), nodes, np.zeros(0, LINK))
        network([0.0])
        network([[0.0]])

    def check(self, network: Network) -> None:
        """Raise `InputError` unless the network fits. Kernels themselves check no index."""
        actual, expected = network.signature, self.signature
        if actual.task != expected.task:
            raise InputError(
                f"This network is for the task {actual.task!r}, not {expected.task!r}."
            )
        for role in ("inputs", "outputs"):
            if getattr(actual, role) != getattr(expected, role):
                raise InputError(
                    f"A network for {self.name} needs the {role} "
                    f"{_format_names(getattr(expected, role))}, "
                    f"got {_format_names(getattr(actual, role))}."
                )
        if actual.preprocessing != expected.preprocessing:
            raise InputError(f"This network's preprocessing differs from that of {self.name}.")
        if network.is_recurrent and not self.supports_recurrent:
            raise InputError(f"A network for {self.name} cannot have recurrent links.")

    def convert_ancestor(self, network: Network) -> Network:
        """Return the network for this task that a run starts from, given one for a related task."""
        return network

    def check_depth(self, depth: int) -> None:
        """Raise `InputError` unless an assessment can search to this depth."""
        if depth not in range(1, self.max_depth + 1):
            depths = f"from 1 to {self.max_depth}" if self.max_depth > 1 else "1 (no look-ahead)"
            raise InputError(f"The depth for a {self.name} network must be {depths}, not {depth}.")

    @abstractmethod
    def evaluate(self, networks: NetworkBatch, context: GenerationContext[SettingsT]) -> Evaluation:
        """Compute each network's fitness on the training set."""

    @abstractmethod
    def assess(
        self,
        network: Network,
        config: EvaluationConfig = TEST_SET,
        map_function: MapFunction = serial_map,
        /,
    ) -> Assessment:
        """Score one network on the validation set or on a test set."""

    def finish_generation(
        self,
        networks: NetworkBatch,
        best_index: int,
        new_champion: Network | None,
        context: GenerationContext[SettingsT],
    ) -> tuple[Any, dict[str, Any]]:
        """Return the next `task_state`, and small JSON to store with the generation's row."""
        return None, {}

    def get_visualization_data(self, network: Network) -> dict[str, Any] | None:
        """Return JSON that describes the network's behaviour, of the kind `visualization`."""
        return None


def _format_names(names: Sequence[str]) -> str:
    ellipsis = ", …" if len(names) > MAX_NAMES_IN_MESSAGE else ""
    return f"{', '.join(names[:MAX_NAMES_IN_MESSAGE])}{ellipsis} ({len(names)} in all)"
