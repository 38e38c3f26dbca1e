"""A match as JSON for the browser."""

from typing import Any

from django.contrib.humanize.templatetags.humanize import ordinal
from django.db.models import QuerySet

from games.arena import agreement_check, leaderboards, opponents, scoring, user_ratings
from games.arena.visitors import Visitor
from games.base import MatchResult, Outcome
from games.models import Match
from games.registry import find_game


def serialize_match(match: Match, *, is_own: bool = True) -> dict[str, Any]:
    """Return the "state" message, worded for the match's player or for anyone else."""
    return {
        "type": "state",
        "number": match.attempts,
        "position": match.position,
        "ranked": match.ranked,
        "result": _serialize_result(match, is_own) if match.is_closed else None,
    }


def get_player_name(match: Match, is_own: bool) -> str:
    """Return the name under which the match's player appears to a viewer."""
    if is_own:
        return "You"
    if match.user is None:
        return "A guest"
    return "A player" if match.user.hidden else match.user.username


def _serialize_result(match: Match, is_own: bool) -> dict[str, Any]:
    result = MatchResult(
        position=match.position,
        side=match.side,
        outcome=Outcome(match.outcome),
        player_name=get_player_name(match, is_own),
        opponent_name=match.opponent_name,
    )
    own_matches = Visitor(match.user_id, match.guest).get_matches()
    return {
        "outcome": match.outcome,
        "standing": _describe_standing(match) if is_own else "",
        "exclusion": _describe_exclusion(match, is_own),
        "is_check_pending": is_own and agreement_check.is_check_pending(match),
        "nearest_opponent": _find_nearest_opponent(match, own_matches) if is_own else None,
        "tally": leaderboards.count_outcomes_against_opponent(own_matches, match),
        **match.get_game().describe_result(result),
    }


def _find_nearest_opponent(match: Match, own_matches: QuerySet[Match]) -> dict[str, Any] | None:
    """Return the champion nearest the player's rating. A guest's is estimated, and not stored."""
    game = find_game(match.game)
    if not (game and game.is_rated):
        return None
    evidence = own_matches.filter(rated=True) if match.user_id else own_matches.filter(ranked=True)
    counted = user_ratings.get_counted_matches(evidence.filter(game=match.game))
    champion = opponents.find_nearest_champion(game, user_ratings.compute_posterior(counted).value)
    return {"id": champion.pk, "label": opponents.format_opponent(champion)} if champion else None


def _describe_exclusion(match: Match, is_own: bool) -> str:
    """Only the player is told the reason, which may be an accusation."""
    if not match.is_excluded:
        return ""
    text = "This game does not count on the leaderboard."
    return f"{text} {match.exclusion_reason} Staff can restore it." if is_own else text


def _describe_standing(match: Match) -> str:
    if match.is_excluded or not ((match.ranked or match.rated) and match.user_id):
        return ""
    standings = leaderboards.get_standings(match.game)
    standing = standings.filter(user=match.user_id).first()
    if standing is None:
        return ""
    summary = scoring.get_strategy(match.get_game()).describe_standing(standing, match)
    return f"{summary}: {ordinal(leaderboards.get_rank(standing, standings))} on the leaderboard."
