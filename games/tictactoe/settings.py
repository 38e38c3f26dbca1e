"""The settings of the tic-tac-toe tasks."""

from typing import Literal

from pydantic import Field

from evolution.engine.settings import Settings
from games.selfplay.settings import CoevolutionSettings


class GradedSettings(Settings):
    affects_cost = {"risk_weight": False, "margin_weight": False, "loss_weight": False}

    risk_weight: float = Field(
        10.0,
        ge=0,
        le=1000,
        description="Graded fitness: the penalty for the probability of losing, or passing up a "
        "win, against a random player, with moves drawn by a softmax of their scores.",
    )
    margin_weight: float = Field(
        1.0,
        ge=0,
        le=1000,
        description="Graded fitness: the penalty for best moves that do not clearly outscore "
        "the others.",
    )
    loss_weight: float = Field(
        0.0, ge=0, le=1000, description="Graded fitness: the penalty for each possible lost game."
    )


class LanghoffSettings(GradedSettings):
    # All play all, so each network of a larger population plays more games.
    affects_cost = {"population": True}

    fitness: Literal["tournament", "graded"] = Field(
        "tournament",
        description="Points from games of all against all, as published, or a loss over every "
        "position.",
    )


class TicTacToeSelfPlaySettings(CoevolutionSettings):
    start_positions: Literal["all", "empty"] = Field(
        "all",
        description="Self-play: games start from every nonterminal position, or the empty board.",
    )
    temperature: float = Field(
        1.0,
        ge=0,
        le=1000,
        description="Self-play: moves follow a softmax of their scores divided by this. "
        "0 plays the highest score.",
    )
