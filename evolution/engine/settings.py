"""The settings that every run has, and their composition with an algorithm's and a task's."""

from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

MAX_INTEGER_DIGITS = 20
MAX_VALIDATION_INTERVAL = 10_000

Probability = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """A flat model from which the admin's form, `--set` and the settings reference derive.

    A field is an int, float, bool, Literal or str, and has a description and a range. An algorithm
    and a task each subclass this, and `compose_settings` joins the two.
    """

    # Most subclasses are only composed, so building their validators would be wasted.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
    # Upper bounds under which a few generations are quick and still call every kernel.
    warmup_limits: ClassVar[dict[str, int]] = {}
    # By field: whether it changes the games, episodes, examples or search depth that a budget of
    # evaluations buys. Unless it is listed, a task's field does and an algorithm's does not.
    affects_cost: ClassVar[dict[str, bool]] = {"trial_every": True}

    stop_when_solved: bool = Field(
        default=True, description="End the run as soon as its champion solves the task."
    )
    trial_every: int = Field(
        default=10,
        ge=1,
        le=MAX_VALIDATION_INTERVAL,
        description="Generations between two validations of the fittest network against the "
        "champion.",
    )

    @field_validator("*", mode="before")
    @classmethod
    def expand_scientific_notation(cls, value: object, info: ValidationInfo) -> object:
        """Accept text such as "1e3" for an integer."""
        if isinstance(value, str) and cls.model_fields[info.field_name or ""].annotation is int:
            with suppress(InvalidOperation):
                if abs((number := Decimal(value)).adjusted()) < MAX_INTEGER_DIGITS:
                    return f"{number:f}"
        return value

    def get_warmup_settings(self) -> Self:
        """Return these settings, reduced to the `warmup_limits` of every base class."""
        reduced = {
            name: min(getattr(self, name), limit)
            for base in type(self).__mro__
            for name, limit in getattr(base, "warmup_limits", {}).items()
        }
        return self.model_copy(update=reduced)


def list_cost_neutral_settings(model: type[Settings], algorithm_type: type[Settings]) -> list[str]:
    """Return the fields of a preset's `model` that buy no further work, by `affects_cost`."""
    affects_cost = {name: name not in algorithm_type.model_fields for name in model.model_fields}
    for base in reversed(model.__mro__):
        affects_cost |= vars(base).get("affects_cost", {})
    return [name for name in model.model_fields if not affects_cost[name]]


def compose_settings(algorithm_type: type[Settings], task_type: type[Settings]) -> type[Any]:
    """Return the model that has the algorithm's fields, followed by the task's."""
    return algorithm_type if task_type is Settings else _create_model(algorithm_type, task_type)


@cache
def _create_model(algorithm_type: type[Settings], task_type: type[Settings]) -> type[Any]:
    class Composed(task_type, algorithm_type):  # type: ignore[valid-type,misc]
        def __reduce__(self) -> tuple[Any, ...]:
            """pickle cannot import a generated class, so the receiver composes it again."""
            return _restore_composed, (algorithm_type, task_type, dict(self))

    return Composed


def _restore_composed(
    algorithm_type: type[Settings], task_type: type[Settings], values: dict[str, Any]
) -> Any:
    return compose_settings(algorithm_type, task_type).model_construct(**values)
