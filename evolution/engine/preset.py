"""A preset is a named experiment: an algorithm, a task, settings and a budget."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from pydantic import ValidationError

from evolution.engine.algorithms import ALGORITHMS, get_algorithm
from evolution.engine.algorithms.base import Algorithm
from evolution.engine.budget import Budget
from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network import Network
from evolution.engine.settings import Settings, compose_settings
from evolution.engine.task import Task

# Starts the name of a preset that exists only in the script or notebook that defined it.
LOCAL_PREFIX = "python:"


@dataclass(frozen=True)
class Preset:
    """A module exports its presets in a list named `PRESETS`."""

    name: str
    title: str
    description: str
    algorithm: Algorithm[Any, Any]
    task: Task[Any]
    # An instance of `compose_settings(algorithm.settings_type, task.settings_type)`.
    settings: Settings
    generations: int | None = None
    seconds: float | None = None
    # By algorithm name: the settings that suit this task under `with_algorithm`.
    algorithm_defaults: Mapping[str, Mapping[str, object]] = field(default_factory=dict)

    @property
    def budget(self) -> Budget:
        return Budget(self.generations, self.seconds)

    def resolve(self, overrides: Mapping[str, object]) -> Settings:
        """Return the validated settings with the overrides applied. Values may be text."""
        model = type(self.settings)
        for name in overrides:
            if name not in model.model_fields:
                known = ", ".join(sorted(model.model_fields))
                raise InputError(f"{self.name} has no setting {name!r}. It has: {known}.")
        try:
            settings = model.model_validate({**self.settings.model_dump(), **overrides})
        except ValidationError as error:
            raise InputError(f"Bad setting: {format_validation_error(error)}.") from None
        self.check_resources(settings)
        return settings

    def with_algorithm(self, name: str) -> Self:
        """Return this preset for another algorithm, or raise `InputError` if that does not fit.

        The task's settings and the algorithm's `inherited_settings` keep the preset's values.
        """
        if name in ("", self.algorithm.name):
            return self
        algorithm = get_algorithm(name)
        if reason := algorithm.get_incompatibility(self.task):
            raise InputError(f"The algorithm {name} cannot run {self.name}: {reason}.")
        kept = {*self.task.settings_type.model_fields, *algorithm.inherited_settings}
        values = self.settings.model_dump(include=kept, exclude_defaults=True)
        values |= self.algorithm_defaults.get(name, {})
        model = compose_settings(algorithm.settings_type, self.task.settings_type)
        return replace(self, algorithm=algorithm, settings=model(**values))

    def get_compatible_algorithms(self) -> list[Algorithm[Any, Any]]:
        """Return the registered algorithms that can run this preset's task."""
        return [each for each in ALGORITHMS.values() if not each.get_incompatibility(self.task)]

    def check_resources(self, settings: Settings, ancestor: Network | None = None) -> None:
        """Raise `InputError` if the run would exceed a size cap, or a memory or storage limit."""
        if ancestor is not None:
            ancestor = self.task.convert_ancestor(ancestor)
        self.algorithm.check_settings(self.task, settings, ancestor)
        self.algorithm.estimate_resources(self.task, settings, ancestor).check_limits()

    def check_ancestor(self, network: Network) -> None:
        """Raise `InputError` unless a run of this preset can start from the network."""
        if not self.algorithm.accepts_ancestor:
            raise InputError(f"{self.name} cannot start from a saved network.")
        self.task.check(self.task.convert_ancestor(network))
