"""Each game's people and champions, as the leaderboard page shows them."""

from types import SimpleNamespace
from typing import Annotated, Any

from django.http import Http404, HttpRequest
from ninja import Query, Router
from pydantic import Field

from games.arena import leaderboards, records, scoring
from games.base import Game, Outcome
from games.models import Champion, Standing
from games.registry import find_game, get_games
from games.templatetags.arena import get_rating_margin
from neuroweb.json_api.errors import InvalidParameterError
from neuroweb.json_api.genomes import GenomeAssessment
from neuroweb.json_api.pagination import Page, PageQuery, paginate_rows
from neuroweb.json_api.schema import ResponseSchema, create_url_validator, read_attribute

router = Router(tags=["leaderboards"])


class LeaderboardQuery(PageQuery):
    period: str = Field(Standing.ALL_TIME, description="One of the game's `periods`.")


class GameItem(ResponseSchema):
    """A game that has a leaderboard."""

    game: str = read_attribute("game.name")
    title: str = read_attribute("game.title")
    scoring: str = Field(description="What a person's `score` is: best_score, points or rating.")
    periods: list[str]
    url: Annotated[str, create_url_validator("api:get_leaderboard")] = read_attribute("game.name")


class RankedItem(ResponseSchema):
    rank: int
    rating: int | None = read_attribute("row.rating", description="In Elo points, in a rated game.")
    rating_margin: int | None = Field(description="The half-width of the rating's 95% interval.")


class PersonItem(RankedItem):
    """A person's standing."""

    name: str = read_attribute("row.user.username")
    score: int = read_attribute(
        "row.score", description="In a rated game, the rating's lower bound."
    )
    match_count: int = read_attribute("row.match_count", description="The games behind the score.")
    page: Annotated[str, create_url_validator("games:profile")] = read_attribute(
        "row.user.username"
    )


class ChampionRecord(ResponseSchema):
    """A champion's results in ranked games against people."""

    wins: int
    draws: int
    losses: int


class ChampionItem(RankedItem):
    """A champion, or a reference player that has no network."""

    id: int = read_attribute("row.pk")
    name: str = read_attribute("row.name")
    source: Champion.Source = read_attribute("row.source")
    run: int | None = read_attribute("row.run_id")
    owner: str = read_attribute("row.public_owner_name", description="Blank if absent or hidden.")
    descends_from_file: bool = read_attribute("row.descends_from_file")
    generations: int | None = read_attribute(
        "row.generation_count", description="With the runs that it descends from, as the next two."
    )
    evaluations: int | None = read_attribute("row.evaluation_count")
    seconds: float | None = read_attribute("row.seconds")
    depth: int = read_attribute("row.depth", description="Its search depth.")
    neurons: int | None = read_attribute("row.neurons", description="Hidden neurons.")
    links: int | None = read_attribute("row.links")
    assessment: GenomeAssessment | None = read_attribute("row.assessment")
    record: ChampionRecord


class Leaderboard(GameItem):
    """Two lists, best first. `limit` and `offset` apply to both, and `period` to the people."""

    period: str
    people: Page[PersonItem]
    champions: Page[ChampionItem]


@router.get("/leaderboards/", response=Page[GameItem])
def list_leaderboards(request: HttpRequest, query: Query[PageQuery]) -> dict[str, Any]:
    """List the games."""
    return paginate_rows(request, query, [_build_game_item(game) for game in get_games()])


@router.get("/leaderboards/{game_name}/", response=Leaderboard)
def get_leaderboard(
    request: HttpRequest, game_name: str, query: Query[LeaderboardQuery]
) -> SimpleNamespace:
    """Return a game's people and champions."""
    if (game := find_game(game_name)) is None:
        names = ", ".join(each.name for each in get_games())
        raise Http404(f"The game must be one of {names}, got {game_name[:40]!r}.")
    board = _build_game_item(game)
    if query.period not in board.periods:
        raise InvalidParameterError("period", f"Input should be one of {', '.join(board.periods)}")

    def rank_rows(rows: list[Any]) -> list[SimpleNamespace]:
        return [_build_ranked_item(*pair) for pair in enumerate(rows, start=query.offset + 1)]

    standings = leaderboards.get_standings(game.name, query.period).prefetch_related("user")
    champions = leaderboards.get_ranked_champions(game.name)
    board.period = query.period
    board.people = paginate_rows(request, query, standings, rank_rows)
    board.champions = paginate_rows(
        request, query, champions, lambda rows: _add_records(rank_rows(rows))
    )
    return board


def _build_game_item(game: Game) -> SimpleNamespace:
    strategy = scoring.get_strategy(game)
    return SimpleNamespace(game=game, scoring=strategy.name, periods=list(strategy.periods))


def _build_ranked_item(rank: int, row: Champion | Standing) -> SimpleNamespace:
    margin = None if row.rating is None else get_rating_margin(row)
    return SimpleNamespace(rank=rank, row=row, rating_margin=margin)


def _add_records(items: list[SimpleNamespace]) -> list[SimpleNamespace]:
    """Set each champion's `record`. The counted outcomes are those of its opponents."""
    for item in items:
        outcomes = records.get_record(item.row)
        item.record = ChampionRecord(
            wins=outcomes[Outcome.LOSS], draws=outcomes[Outcome.DRAW], losses=outcomes[Outcome.WIN]
        )
    return items
