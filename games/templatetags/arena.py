"""Template tags that give any page access to the games and their leaderboards."""

import json
from typing import Any

from django import template

from games.arena import leaderboards, opponents
from games.base import Game, MetricCell
from games.models import Champion, Match, Standing
from games.rating import MARGIN_DEVIATIONS
from games.registry import find_game, find_game_for_task, get_asset_directories, get_games
from games.turn_based import TurnBasedGame

register = template.Library()
register.filter(find_game_for_task)
register.filter(opponents.format_opponent)
register.simple_tag(get_asset_directories)

TOP_ROW_COUNT = 3


@register.filter
def to_json(value: Any) -> str:
    """Serialize `value` for a data attribute. The template escapes the result."""
    return json.dumps(value)


@register.filter
def describe_strength(champion: Champion) -> str:
    """Return a sentence about how strong a champion is."""
    game, sentences = find_game(champion.game), []
    if champion.rating is not None:
        sentences.append(f"Rated {champion.rating:,} ±{get_rating_margin(champion):,}.")
    if game and champion.assessment:
        sentences.append(game.describe_strength(champion.assessment))
    return " ".join(sentences) or "Its strength is still being measured."


@register.filter
def get_rating_margin(player: Champion | Standing) -> int:
    """Return half the width of a rating's 95% interval."""
    return MARGIN_DEVIATIONS * (player.rating_deviation or 0)


@register.filter
def is_turn_based(game: Game) -> bool:
    """Return whether two champions can play `game` against each other."""
    return isinstance(game, TurnBasedGame)


@register.filter
def format_metrics(champion: Champion) -> list[MetricCell]:
    """Return a champion's cells on the leaderboard."""
    game = champion.get_game()
    if champion.assessment is None:
        return [MetricCell("–")] * len(game.metric_headings)
    return game.format_metrics(champion.assessment)


@register.filter
def summarize_position(match: Match) -> str:
    """Return a few words about a match's position, such as the score."""
    return match.get_game().summarize_position(match.position)


@register.filter
def get_thumbnail_data(match: Match) -> Any:
    """Return the data for a thumbnail of a match's position."""
    return match.get_game().get_thumbnail_data(match.position)


@register.simple_tag
def find_showcase_champion() -> Champion | None:
    """Return the strongest featured champion of the first watchable game that has one."""
    for game in get_games():
        if game.is_watchable and (champion := opponents.get_featured_champions(game.name).last()):
            return champion
    return None


@register.simple_tag
def get_top_rows() -> list[dict[str, Any]]:
    """Return each game with its first standings and its strongest networks."""
    return [
        {
            "game": game,
            "standings": leaderboards.get_standings(game.name).select_related("user")[
                :TOP_ROW_COUNT
            ],
            "champions": leaderboards.get_ranked_champions(game.name).exclude(network=None)[
                :TOP_ROW_COUNT
            ],
        }
        for game in get_games()
    ]
