"""A game of tic-tac-toe between the champions of two generations of one self-play run."""

from functools import cache
from typing import NamedTuple

from django import forms
from django.template.loader import render_to_string

from evolution.engine.evolution import Evolution
from evolution.runs.registry import get_preset
from games.tictactoe import rules
from games.tictactoe.player import TicTacToePlayer, create_player
from neuroweb.learn.figures.base import Figure, FigureData, create_integer_slider

PRESET_NAME = "tictactoe-selfplay"
SEED = 1
GENERATION_COUNT = 60


class SelfPlayForm(forms.Form):
    x_generation = create_integer_slider("X is from generation", 1, 1, GENERATION_COUNT)
    o_generation = create_integer_slider("O is from generation", 30, 1, GENERATION_COUNT)


class ScoredPlayer(NamedTuple):
    player: TicTacToePlayer
    test_score: float


def compute_figure(x_generation: int, o_generation: int) -> FigureData:
    """Return each position of the two champions' game, and the test score by generation."""
    champions, generations = _evolve_champions(), {"X": x_generation, "O": o_generation}
    board, positions = rules.EMPTY_BOARD, []
    while not rules.is_terminal(board):
        cell = champions[generations[rules.get_current_player(board)]].player.move(board)
        board = rules.apply_action(board, cell)
        positions.append({"board": board, "highlighted": rules.find_winning_line(board) or [cell]})
    summary = "A draw."
    if winner := rules.get_winner(board):
        summary = f"{winner}, from generation {generations[winner]}, wins in move {len(positions)}."
    return {
        "summary": summary,
        "panels": {"game": render_to_string("learn/panels/game.html", {"positions": positions})},
        "chart": {
            "x": list(champions),
            "lines": [[champion.test_score for champion in champions.values()]],
            "markers": [
                {"x": generation, "y": champions[generation].test_score, "label": side}
                for side, generation in generations.items()
            ],
        },
    }


@cache
def _evolve_champions() -> dict[int, ScoredPlayer]:
    """Return the run's champion as of each generation."""
    preset = get_preset(PRESET_NAME)
    evolution, champions = Evolution(preset, preset.settings, SEED), {}
    for generation in range(1, GENERATION_COUNT + 1):
        # Generation 1 always has a new champion.
        if champion := evolution.advance().champion:
            player = create_player(champion.individual.network)
            current = ScoredPlayer(player, round(champion.assessment.score, 2))
        champions[generation] = current
    return champions


FIGURE = Figure(SelfPlayForm, compute_figure)
