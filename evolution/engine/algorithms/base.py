"""The algorithm interfaces: `init` and `step`, or `init`, `ask` and `tell`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.fitness import to_finite_or_none
from evolution.engine.network import Network, NetworkBatch, NetworkSignature
from evolution.engine.resources import ResourceEstimate
from evolution.engine.results import Individual
from evolution.engine.task import Evaluation, GenerationContext, SettingsT, Task


class TaskSpec(Protocol):
    """All that a population algorithm may know about a task."""

    signature: NetworkSignature
    is_stochastic: bool
    supports_recurrent: bool


class Candidates(Protocol):
    """The result of `ask`: networks to evaluate, and whatever else `tell` needs."""

    @property
    def networks(self) -> NetworkBatch: ...


StateT = TypeVar("StateT")
CandidatesT = TypeVar("CandidatesT", bound=Candidates)


@dataclass(frozen=True, slots=True)
class EvaluatedPopulation:
    """One generation's networks with their fitness, as an algorithm reports them to the loop."""

    networks: NetworkBatch
    # Shape (networks,).
    fitness: Float64Array
    evaluations: int
    moves: int = 0
    # The network to validate against the champion. None is the fittest.
    candidate_index: int | None = None
    # Whether to validate it now, outside the `trial_every` schedule.
    needs_validation: bool = False
    # Shape (networks,).
    species_ids: IntArray | None = None
    species_sizes: dict[int, int] = field(default_factory=dict)
    # The networks that exceeded their species' best fitness.
    improved_indices: Sequence[int] = ()
    # NEAT's compatibility threshold.
    threshold: float | None = None
    get_parents: Callable[[int], tuple[Network, ...]] = lambda index: ()
    # Small JSON of the kind `Algorithm.visualization`.
    details: dict[str, Any] = field(default_factory=dict)
    # Whether the algorithm can make no further progress.
    converged: bool = False
    # The name of the algorithm that made this generation, if the run's own delegated it.
    phase: str = ""

    def get_individual(self, index: int) -> Individual:
        species_id = None if self.species_ids is None else int(self.species_ids[index])
        return Individual(self.networks[index], to_finite_or_none(self.fitness[index]), species_id)


class Algorithm(ABC, Generic[SettingsT, StateT]):
    """A search for networks. Its state is a `@stored_as` record of arrays, numbers and records.

    A state is never changed in place, so a cancelled generation leaves the previous state valid.
    """

    # As given to `--algorithm`.
    name: str
    title: str
    settings_type: type[SettingsT]
    state_type: type[StateT]
    # The settings that keep a preset's values when this algorithm replaces the preset's own.
    inherited_settings: tuple[str, ...] = ()
    accepts_ancestor = False
    # The kind of data in `EvaluatedPopulation.details`.
    visualization: str | None = None

    def get_incompatibility(self, task: Task[Any]) -> str | None:
        """Return the reason why this algorithm cannot run the task, or None if it can."""
        return None

    def check_settings(self, task: TaskSpec, settings: SettingsT, ancestor: Network | None) -> None:
        """Raise `InputError` for settings that are valid, but not for this task and ancestor."""

    @abstractmethod
    def estimate_resources(
        self, task: TaskSpec, settings: SettingsT, ancestor: Network | None
    ) -> ResourceEstimate:
        """Estimate a run's memory and checkpoint storage."""

    @abstractmethod
    def init(
        self, task: TaskSpec, context: GenerationContext[SettingsT], ancestor: Network | None
    ) -> StateT:
        """Return the state before generation 1."""

    @abstractmethod
    def step(
        self, state: StateT, task: Task[Any], context: GenerationContext[SettingsT]
    ) -> tuple[StateT, EvaluatedPopulation]:
        """Compute one generation, and return the next state with the evaluated networks."""


class PopulationAlgorithm(Algorithm[SettingsT, StateT], Generic[SettingsT, StateT, CandidatesT]):
    """An algorithm that needs only fitness values, and therefore runs every task."""

    @abstractmethod
    def ask(
        self, state: StateT, task: TaskSpec, context: GenerationContext[SettingsT]
    ) -> CandidatesT:
        """Return the generation's networks."""

    @abstractmethod
    def tell(
        self,
        state: StateT,
        candidates: CandidatesT,
        evaluation: Evaluation,
        context: GenerationContext[SettingsT],
    ) -> tuple[StateT, EvaluatedPopulation]:
        """Return the next state, given the candidates' fitness."""

    def step(
        self, state: StateT, task: Task[Any], context: GenerationContext[SettingsT]
    ) -> tuple[StateT, EvaluatedPopulation]:
        candidates = self.ask(state, task, context)
        return self.tell(state, candidates, task.evaluate(candidates.networks, context), context)
