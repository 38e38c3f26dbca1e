"""Finding the opponent for a new match."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from django.db.models import F, QuerySet
from django.db.models.functions import Abs
from django.utils.text import Truncator

from evolution.engine.errors import InputError
from evolution.models import Genome, Run
from games.base import Game
from games.models import Champion, Match, NetworkCopy
from games.models.match import MAX_OPPONENT_NAME_LENGTH
from games.registry import find_game, get_game, get_game_for_task

RUN_NAME_SEPARATOR = " of "
MAX_LABEL_NAME_LENGTH = 30


def get_playable_champions() -> QuerySet[Champion]:
    """Return the champions for which `Champion.is_playable` is true."""
    return Champion.objects.filter(hidden=False, superseded=False).exclude(network=None)


def exclude_incompatible(champions: QuerySet[Champion], game: Game | None) -> QuerySet[Champion]:
    """Remove the champions whose networks do not fit the current rules of `game`."""
    if game is None or not game.rules_version:
        return champions
    documents = champions.exclude(network=None).values_list("pk", "network__document")
    return champions.exclude(
        pk__in=[pk for pk, each in documents if not game.accepts_network(each)]
    )


def get_compatible_champions(game: Game) -> QuerySet[Champion]:
    """Return the playable champions that fit the current rules of `game`."""
    return exclude_incompatible(get_playable_champions().filter(game=game.name), game)


def find_nearest_champion(game: Game, rating: float) -> Champion | None:
    """Return the playable champion whose rating is nearest to `rating`, if any has one."""
    rated = get_compatible_champions(game).exclude(rating=None)
    return rated.order_by(Abs(F("rating") - round(rating)), "pk").first()


def format_opponent(champion: Champion) -> str:
    """Return a champion's name with its depth and rating, as in "Club (depth 4, rated 1,200)"."""
    details = [f"depth {champion.depth}"] if champion.get_game().has_search else []
    if champion.rating is not None:
        details.append(f"rated {champion.rating:,}")
    name = Truncator(champion.name).chars(MAX_LABEL_NAME_LENGTH)
    return f"{name} ({', '.join(details)})" if details else name


def get_featured_champions(game_name: str) -> QuerySet[Champion]:
    """Return the Play page's champions, weakest first, then the unevaluated ones by age."""
    featured = get_playable_champions().filter(game=game_name, featured=True)
    keys = (F(name).asc(nulls_last=True) for name in ("rating", "strength"))
    return exclude_incompatible(featured, find_game(game_name)).order_by(*keys, "tiebreak", "pk")


def find_next_stronger(champion: Champion) -> Champion | None:
    """Return the featured champion that follows `champion`, if there is one."""
    return dict(pairwise(get_featured_champions(champion.game))).get(champion)


def append_run_name(prefix: str, run: Run) -> str:
    """Return an opponent's name such as "Generation 9 of My run", from its first part."""
    return Truncator(f"{prefix}{RUN_NAME_SEPARATOR}{run}").chars(MAX_OPPONENT_NAME_LENGTH)


def format_genome_name(genome: Genome) -> str:
    """Return the name of a genome as an opponent."""
    return append_run_name(f"Generation {genome.generation:,}", genome.run)


@dataclass(frozen=True)
class Opponent:
    """A network to play against."""

    game: Game
    name: str
    network: NetworkCopy
    depth: int
    # Only a match against a champion is ranked.
    champion: Champion | None = None
    # The run that evolved the network.
    run: Run | None = None

    def __post_init__(self) -> None:
        if self.game.rules_version and not self.game.accepts_network(self.network.document):
            raise InputError(f"{self.name} was evolved for other rules of {self.game.title}.")

    @classmethod
    def from_champion(cls, champion: Champion) -> Self:
        """Raise `InputError` unless the champion is playable."""
        if champion.superseded:
            raise InputError(f"A newer network has replaced {champion}. Choose it again.")
        if champion.network is None or champion.hidden:
            raise InputError("That champion is not there to be played.")
        game = champion.get_game()
        return cls(game, champion.name, champion.network, champion.depth, champion, champion.run)

    @classmethod
    def from_genome(cls, genome: Genome) -> Self:
        """Store a copy of the genome's network. If it is its run's entry, the match is ranked."""
        game = get_game_for_task(genome.run.task)
        champion = get_playable_champions().filter(run=genome.run).first()
        if champion and champion.network and champion.network.has_same_network(genome.document):
            return cls.from_champion(champion)
        network = NetworkCopy.store_document(genome.document)
        return cls(
            game, format_genome_name(genome), network, game.get_match_depth(), run=genome.run
        )

    @classmethod
    def for_rematch(cls, match: Match) -> Self:
        """Take a followed run's newest champion, or else the match's own network."""
        if (run := match.followed_run) and run.champion:
            return cls.from_genome(run.champion)
        if match.champion and match.champion.is_playable:
            return cls.from_champion(match.champion)
        return cls(
            get_game(match.game), match.opponent_name, match.network, match.depth, run=match.run
        )
