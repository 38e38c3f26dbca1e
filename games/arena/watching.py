"""A network playing alone for spectators. Nothing is stored."""

from itertools import islice

from evolution.engine.errors import InputError
from evolution.models import Genome, Run
from evolution.runs.access import Account
from evolution.runs.registry import get_task
from games.arena.limits import charge_watched_moves
from games.arena.opponents import Opponent, format_genome_name, get_playable_champions
from games.arena.policies import get_player, run_search
from games.base import Position, WatchableGame
from games.models import NetworkCopy
from games.models.match import generate_secret
from games.registry import get_game_for_task

# Every network's sample game has the same random draws.
SAMPLE_SECRET = "00" * 16
SAMPLE_FRAME_COUNT = 4


class SpectatorSession:
    """One spectator's game of the champion or genome with this primary key.

    `kind` is "champion" or "genome". Raises `InputError` if there is no such network that
    `user` may watch. Without a user, a genome's run must be public.
    """

    def __init__(self, kind: str, pk: str, user: Account | None = None) -> None:
        opponent = _find_opponent(kind, pk, user)
        if opponent is None or not isinstance(opponent.game, WatchableGame):
            raise InputError("There is no such player to watch.")
        self.opponent, self.game = opponent, opponent.game
        max_depth = get_task(opponent.network.document["task"]).max_depth
        self.depths = [depth for depth in self.game.spectator_move_rates if depth <= max_depth]

    def start_game(self) -> Position:
        """Start a new game, and return its first frame."""
        self._secret = generate_secret()
        self._frame = self.game.start_watched_game(self._secret)
        return self._frame

    def play_moves(self, move_count: int, depth: int) -> list[Position]:
        """Return the next `move_count` frames, or fewer if the game ends."""
        if depth not in self.depths:
            raise InputError(f"depth must be one of {self.depths}, got {depth}.")
        charge_watched_moves(self.game, depth, move_count)
        player = get_player(self.opponent.network, depth)
        remaining_frames = self.game.play_watched_game(self._frame, player, self._secret)
        frames = run_search(depth, lambda: list(islice(remaining_frames, move_count)))
        if frames:
            self._frame = frames[-1]
        return frames

    def sample_frames(self) -> list[Position]:
        """Play the whole sample game, and return evenly spaced frames up to its last."""
        player = get_player(self.opponent.network, self.opponent.depth)
        frames = list(
            self.game.play_watched_game(
                self.game.start_watched_game(SAMPLE_SECRET), player, SAMPLE_SECRET
            )
        )
        return [
            frames[len(frames) * (index + 1) // SAMPLE_FRAME_COUNT - 1]
            for index in range(SAMPLE_FRAME_COUNT)
        ]


def _find_opponent(kind: str, pk: str, user: Account | None) -> Opponent | None:
    if kind == "champion":
        champion = get_playable_champions().filter(pk=pk).first()
        return Opponent.from_champion(champion) if champion else None
    runs = Run.objects.public() if user is None else Run.objects.visible_to(user)
    genome = Genome.objects.filter(pk=pk, run__dataset=None).first()
    if genome is None or not runs.filter(pk=genome.run_id).exists():
        return None
    network = NetworkCopy.from_document(genome.document)
    game = get_game_for_task(genome.run.task)
    return Opponent(game, format_genome_name(genome), network, game.get_match_depth())
