"""The settings that every self-play task has."""

from typing import Self

from pydantic import Field, model_validator

from evolution.engine.settings import Settings

# A generation's pairings, opening keys and results take about 100 bytes per game.
MAX_GAMES_PER_GENERATION = 5_000_000


class CoevolutionSettings(Settings):
    affects_cost = {"hall_of_fame_size": False, "win_value": False, "loss_value": False}

    population_opponents: int = Field(
        4, ge=0, le=100, description="Self-play: opponents drawn from the current population."
    )
    hall_of_fame_opponents: int = Field(
        4,
        ge=0,
        le=100,
        description="Self-play: opponents from the hall of fame, which are the previous "
        "generation's fittest network and a random sample of earlier ones.",
    )
    hall_of_fame_size: int = Field(
        32,
        ge=2,
        le=200,
        description="Self-play: the most networks in the hall of fame, spread over the run.",
    )
    win_value: float = Field(
        1.0, ge=0, le=1000, description="Self-play: the fitness of a win. A draw is 0."
    )
    loss_value: float = Field(-1.0, ge=-1000, le=0, description="Self-play: the fitness of a loss.")

    @property
    def opponent_count(self) -> int:
        return self.population_opponents + self.hall_of_fame_opponents

    @model_validator(mode="after")
    def validate_fitness(self) -> Self:
        if not self.opponent_count:
            raise ValueError("population_opponents + hall_of_fame_opponents must be >= 1, got 0")
        if self.win_value == self.loss_value:
            raise ValueError("win_value and loss_value are both 0, so all fitness would be equal")
        return self


class SelfPlaySettings(CoevolutionSettings):
    warmup_limits = {"openings": 1, "champion_openings": 1}

    openings: int = Field(
        3,
        ge=1,
        le=10_000,
        description="Self-play: random start positions per opponent, each played from both sides.",
    )
    champion_openings: int = Field(
        16,
        ge=1,
        le=10_000,
        description="Self-play: start positions, each played from both sides, between a new "
        "champion and each earlier one. These games only measure progress.",
    )

    @model_validator(mode="after")
    def validate_game_count(self) -> Self:
        # The algorithm's settings, with which these are composed, define `population`.
        game_count = 2 * getattr(self, "population", 1) * self.opponent_count * self.openings
        if game_count > MAX_GAMES_PER_GENERATION:
            raise ValueError(
                f"2 * population * opponents * openings must be <= {MAX_GAMES_PER_GENERATION:,} "
                f"games per generation, got {game_count:,}"
            )
        return self
