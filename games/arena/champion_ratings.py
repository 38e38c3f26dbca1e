"""Rating champions by games among themselves.

All progress is in the database, so any number of processes can work on it and stop at any time.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from django.db import IntegrityError, transaction
from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from games.arena import duels
from games.arena.opponents import get_compatible_champions
from games.models import Champion, Pairing
from games.rating import compute_expected_score, fit_ratings
from games.turn_based import TurnBasedGame

ANCHOR_RATING = 400
# A champion requests games until it has this many. After that it only serves as an opponent.
TARGET_GAME_COUNT = 60
# The anchor requests this many times more, because its games limit every rating's precision.
ANCHOR_TARGET_FACTOR = 4
# A pairing without a result by then has failed or lost its process, and is played again.
CLAIM_TIMEOUT = timedelta(minutes=5)
RATING_FIELDS = ("rating", "rating_deviation", "rating_game_count")


def get_or_create_anchor(game: TurnBasedGame) -> Champion:
    """Return the reference player that moves at random, whose rating is ANCHOR_RATING."""
    defaults = {"name": game.anchor_name, "source": Champion.Source.REFERENCE}
    return Champion.objects.get_or_create(game=game.name, key=game.anchor_name, defaults=defaults)[
        0
    ]


def advance_ratings(game: TurnBasedGame) -> bool:
    """Play at most one pairing, and update the ratings. Return whether there was one to play.

    If the game raises, the claim remains, so other pairs are played until CLAIM_TIMEOUT.
    """
    anchor = get_or_create_anchor(game)
    _delete_invalid_pairings(game)
    if _is_complete(game, anchor):
        return False
    refit_ratings(game, anchor)
    anchor.refresh_from_db()
    pair = _select_pair(game, anchor)
    if pair and (pairing := _claim_pairing(game, *pair)):
        points = _play_pairing(game, pairing)
        if Pairing.objects.filter(pk=pairing.pk).update(points=points):
            refit_ratings(game, anchor)
    return pair is not None


def refit_ratings(game: TurnBasedGame, anchor: Champion) -> None:
    """Fit and store every champion's rating, if the finished pairings have changed."""
    finished = _get_pairings(game).exclude(points=None)
    totals = list(finished.values_list("first", "second").annotate(Count("pk"), Sum("points")))
    champions = list(Champion.objects.filter(game=game.name).only(*RATING_FIELDS))
    game_counts: Counter[int] = Counter()
    for first, second, pairing_count, _ in totals:
        game_counts.update(dict.fromkeys((first, second), Pairing.GAME_COUNT * pairing_count))
    if all(each.rating_game_count == game_counts[each.pk] for each in champions):
        return
    indices = {pk: index for index, pk in enumerate(sorted({anchor.pk, *game_counts}))}
    points = np.zeros((len(indices), len(indices)))
    for first, second, pairing_count, first_points in totals:
        points[indices[first], indices[second]] = first_points
        points[indices[second], indices[first]] = Pairing.GAME_COUNT * pairing_count - first_points
    previous = {each.pk: each.rating for each in champions if each.rating is not None}
    initial_ratings = np.array([previous.get(pk, ANCHOR_RATING) for pk in indices], np.float64)
    fitted = fit_ratings(points, indices[anchor.pk], ANCHOR_RATING, initial_ratings)
    ratings = dict(zip(indices, fitted, strict=True))
    # The fit is outside the transaction, which holds the write lock that players' moves need.
    with transaction.atomic():
        list(Champion.objects.select_for_update().filter(pk=anchor.pk).values("pk"))
        if finished.count() != sum(total[2] for total in totals):
            return  # Another process has stored a result, and fits it.
        for champion in champions:
            # A champion whose games were discarded keeps its last rating.
            stored = [getattr(champion, name) for name in RATING_FIELDS]
            values = [*map(round, ratings[champion.pk])] if champion.pk in ratings else stored[:2]
            values.append(game_counts[champion.pk])
            if values != stored:
                fields = dict(zip(RATING_FIELDS, values, strict=True))
                Champion.objects.filter(pk=champion.pk).update(rated_at=timezone.now(), **fields)


def _is_complete(game: TurnBasedGame, anchor: Champion) -> bool:
    """Return whether no champion requests games, and the ratings include every pairing."""
    if _get_requesters(game, anchor):
        return False
    champions = Champion.objects.filter(game=game.name)
    fitted_count = champions.aggregate(total=Sum("rating_game_count"))["total"]
    return bool(fitted_count == 2 * Pairing.GAME_COUNT * _get_pairings(game).count())


def _get_requesters(game: TurnBasedGame, anchor: Champion) -> list[Champion]:
    champions = get_compatible_champions(game).filter(rating_game_count__lt=TARGET_GAME_COUNT)
    is_anchor_requesting = anchor.rating_game_count < ANCHOR_TARGET_FACTOR * TARGET_GAME_COUNT
    return [*champions.order_by("pk"), *([anchor] if is_anchor_requesting else [])]


def _get_pairings(game: TurnBasedGame) -> QuerySet[Pairing]:
    return Pairing.objects.filter(first__game=game.name)


def compute_fingerprint(game: TurnBasedGame) -> str:
    """Return the `Pairing.fingerprint` of the current rules and depths."""
    depths = sorted(game.level_depths.items())
    return duels.derive_secret(game.rules_version, game.match_depth, depths)


def _delete_invalid_pairings(game: TurnBasedGame) -> None:
    pairings = _get_pairings(game)
    expired = pairings.filter(points=None, claimed_at__lt=timezone.now() - CLAIM_TIMEOUT)
    invalid = expired | pairings.exclude(fingerprint=compute_fingerprint(game))
    # A deletion takes the write lock even if no row matches.
    if invalid.exists():
        invalid.delete()


def _select_pair(game: TurnBasedGame, anchor: Champion) -> Sequence[Champion] | None:
    """Pair the champion that has the fewest games with its most informative opponent."""
    champions = get_compatible_champions(game).defer("assessment").order_by("pk")
    # Every rating is connected to the anchor, because an opponent must have played already.
    opponents = [anchor, *(each for each in champions if each.rating_game_count)]
    for champion in sorted(_get_requesters(game, anchor), key=lambda each: each.rating_game_count):
        own_pairings = Pairing.objects.filter(Q(first=champion) | Q(second=champion))
        pairs = own_pairings.values_list("first", "second")
        pairing_counts = Counter(map(frozenset, pairs))
        claimed_pairs = set(map(frozenset, pairs.filter(points=None)))
        priorities = {
            opponent: _compute_score_variance(champion, opponent) / (1 + pairing_counts[pair])
            for opponent in opponents
            if opponent != champion
            and (pair := frozenset((champion.pk, opponent.pk))) not in claimed_pairs
        }
        if priorities:
            opponent = max(priorities, key=priorities.__getitem__)
            return sorted((champion, opponent), key=lambda each: each.pk)
    return None


def _compute_score_variance(*champions: Champion) -> float:
    first, second = (ANCHOR_RATING if each.rating is None else each.rating for each in champions)
    expected = float(compute_expected_score(first - second))
    return expected * (1 - expected)


def _claim_pairing(game: TurnBasedGame, first: Champion, second: Champion) -> Pairing | None:
    """Create the pair's next pairing. Return None if another process has, or a champion is gone."""
    pair = {"first": first, "second": second}
    index = Pairing.objects.filter(**pair).aggregate(last=Max("index", default=0))["last"] + 1
    try:
        with transaction.atomic():
            return Pairing.objects.create(
                **pair, index=index, fingerprint=compute_fingerprint(game)
            )
    except IntegrityError:
        return None


def _play_pairing(game: TurnBasedGame, pairing: Pairing) -> float:
    first, second = pairing.first, pairing.second
    secret = duels.derive_secret(first.network_id, second.network_id, pairing.index)
    score, reverse_score = (
        duels.compute_first_side_score(game, duels.play_duel(game, champions, secret)[-1])
        for champions in ((first, second), (second, first))
    )
    return score + 1 - reverse_score
