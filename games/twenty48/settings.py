"""The settings of the 2048 tasks."""

from pydantic import Field

from evolution.engine.settings import Settings


class Twenty48Settings(Settings):
    warmup_limits = {"games": 2}

    games: int = Field(10, ge=1, le=1000, description="Games that each network plays for fitness.")


class Twenty48DeepSettings(Twenty48Settings):
    max_start_sum: int = Field(
        0,
        ge=0,
        le=32768,
        description="Fitness games start from positions that a network of the run has reached, "
        "with tile sums spread evenly from 0 to this one. With 0, every game starts anew.",
    )
