"""2048 as a registered game: a race on two boards that share one stream of random tiles."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from evolution.engine.errors import InputError
from evolution.engine.network import Network
from games.base import (
    AgreementRule,
    AssessmentRecord,
    MatchContext,
    MatchResult,
    MetricCell,
    NetworkPlayer,
    Outcome,
    Policy,
    Position,
    WatchableGame,
    draw_random_bits,
    format_percent,
)
from games.twenty48 import rules
from games.twenty48.baselines import BASELINES
from games.twenty48.player import Twenty48Player
from games.twenty48.presets import PRESETS
from games.twenty48.simulation import INITIAL_TILE_COUNT

# The tile spawns that are drawn for one call of the playout kernel.
PLAYOUT_BATCH_SIZE = 256
WIN_RATE_METRIC = f"reached_{rules.WINNING_TILE}"


class Twenty48Game(WatchableGame):
    """A position has a frame for the "player" and one for the "opponent".

    A frame has the "board", "score", number of "moves" and "is_terminal". For the animation of
    the last move it also has "paths", a [from, to] pair of cells per tile, and the "spawned_cell".
    """

    name = "2048"
    title = "2048"
    tagline = "Race it with the same luck. Slide, merge and outscore it."
    asset_directory = "twenty48"
    actions = tuple(rules.DIRECTIONS)
    presets = PRESETS
    scoring = "best_score"
    bundled_levels = ("novice", "club", "master", "grandmaster")
    reference_players = BASELINES
    agreement_rule = AgreementRule(
        "master", depths=(1, 2, 3), threshold=0.9, min_decision_count=100, window_size=200
    )
    preview = {"board": [0, 2, 0, 0, 4, 8, 2, 0, 64, 32, 16, 8, 128, 256, 512, 2048]}
    metric_headings = ("Mean score", f"Makes {rules.WINNING_TILE}")
    metrics_caption = (
        "All play the same 1,000 games at depth 1. Under each mean is its 95% interval."
    )
    visualization_caption = (
        "Four moments of one game, with the same luck for every network. "
        "Strong ones keep their big tiles together."
    )
    spectator_move_rates = {1: 2000, 2: 500, 3: 100, 4: 80, 5: 40}
    depth_caption = (
        "At depth 1 the network rates the board that each move leaves, as in every ranked game. "
        "Each further depth also tries every new tile and every move after it. "
        "Depths 4 and 5 follow only the two best moves, and allow for one new 4 at most."
    )
    winning_tile = rules.WINNING_TILE

    def create_player(self, network: Network, depth: int) -> NetworkPlayer:
        return Twenty48Player(network, depth)

    def start_watched_game(self, secret: str) -> Position:
        board = rules.EMPTY_BOARD
        for index in range(INITIAL_TILE_COUNT):
            board, _, _ = rules.add_tile(board, draw_random_bits(secret, index))
        return {
            "board": list(board),
            "score": 0,
            "moves": 0,
            "paths": [],
            "spawned_cell": None,
            "is_terminal": False,
        }

    def play_watched_game(self, frame: Position, policy: Policy, secret: str) -> Iterator[Position]:
        while not frame["is_terminal"]:
            frame = apply_action(frame, policy.move(tuple(frame["board"])), secret)
            yield frame

    def start_match(self, context: MatchContext) -> Iterator[Position]:
        frame = self.start_watched_game(context.secret)
        yield {"player": frame, "opponent": frame}

    def play_turn(
        self, context: MatchContext, position: Position, action: str
    ) -> Iterator[Position]:
        player = apply_action(position["player"], action, context.secret)
        # One move only: an opponent that was ahead would reveal the person's next tile.
        opponent_frames = self.play_watched_game(
            position["opponent"], context.opponent, context.secret
        )
        yield {"player": player, "opponent": next(opponent_frames, position["opponent"])}

    def play_remaining_moves(self, context: MatchContext, position: Position) -> Iterator[Position]:
        for frame in self.play_watched_game(position["opponent"], context.opponent, context.secret):
            yield {**position, "opponent": frame}

    def skip_remaining_moves(
        self, context: MatchContext, position: Position, get_player: Callable[[], NetworkPlayer]
    ) -> tuple[Position, list[int]]:
        # The last move is left to `play_remaining_moves`, which completes the frame.
        frame, action_indices = position["opponent"], []
        while not frame["is_terminal"]:
            move_indices = range(frame["moves"], frame["moves"] + PLAYOUT_BATCH_SIZE)
            spawn_bits = [draw_spawn_bits(context.secret, index) for index in move_indices]
            player = cast(Twenty48Player, get_player())
            board, points, actions = player.play_moves(tuple(frame["board"]), spawn_bits)
            score, move_count = frame["score"] + points, frame["moves"] + len(actions)
            frame = {**frame, "board": list(board), "score": score, "moves": move_count}
            action_indices += actions
            if len(actions) < PLAYOUT_BATCH_SIZE:
                break
        return {**position, "opponent": frame}, action_indices

    def is_terminal(self, position: Position) -> bool:
        return bool(position["player"]["is_terminal"])

    def get_outcome(self, context: MatchContext, position: Position) -> Outcome:
        return Outcome.from_return(position["player"]["score"] - position["opponent"]["score"])

    def get_action_values(
        self, context: MatchContext, position: Position, player: NetworkPlayer
    ) -> dict[str, float]:
        return player.values(tuple(position["player"]["board"]))

    def get_score(self, position: Position) -> int:
        return int(position["player"]["score"])

    def describe_result(self, result: MatchResult) -> dict[str, Any]:
        player, opponent = result.position["player"], result.position["opponent"]
        headline, max_tile = super().describe_result(result)["headline"], max(player["board"])
        if max_tile >= rules.WINNING_TILE and result.outcome is not Outcome.WIN:
            headline = f"{result.player_name} made {max_tile} and won the game, but not the race"
        return {
            "headline": headline,
            "detail": f"{result.player_name} scored {player['score']:,}, "
            f"and {result.opponent_name} {opponent['score']:,}.",
        }

    def summarize_position(self, position: Position) -> str:
        return f"{position['player']['score']:,} to {position['opponent']['score']:,}"

    def get_thumbnail_data(self, position: Position) -> Mapping[str, Any]:
        return {"board": position["player"]["board"]}

    def describe_strength(self, assessment: AssessmentRecord) -> str:
        metrics = assessment["figures"]
        text = f"Scores about {round(metrics['mean_score'], -2):,.0f}"
        if win_rate := metrics[WIN_RATE_METRIC]:
            text += f", and makes {rules.WINNING_TILE} in {format_percent(win_rate)} of its games"
        return f"{text}."

    def format_metrics(self, assessment: AssessmentRecord) -> list[MetricCell]:
        metrics, (low, high) = assessment["figures"], assessment["interval"]
        return [
            MetricCell(
                f"{metrics['mean_score']:,.0f}", f"±\N{NO-BREAK SPACE}{(high - low) / 2:,.0f}"
            ),
            MetricCell(format_percent(metrics[WIN_RATE_METRIC], 1)),
        ]


def draw_spawn_bits(secret: str, move_index: int) -> int:
    """Return the random bits of the tile that follows a move."""
    return draw_random_bits(secret, INITIAL_TILE_COUNT + move_index)


def apply_action(frame: Position, direction: str, secret: str) -> Position:
    """Slide one board and spawn its next tile. Raise `InputError` if no tile can move."""
    previous_board = tuple(frame["board"])
    slid_board, points, paths = rules.slide_board(previous_board, direction)
    if slid_board == previous_board:
        raise InputError(f"Nothing can slide {direction}.")
    board, spawned_cell, _ = rules.add_tile(slid_board, draw_spawn_bits(secret, frame["moves"]))
    return {
        "board": list(board),
        "score": frame["score"] + points,
        "moves": frame["moves"] + 1,
        "paths": [list(path) for path in paths],
        "spawned_cell": spawned_cell,
        "is_terminal": rules.is_terminal(board),
    }
