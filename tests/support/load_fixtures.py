"""Bulk data for load tests, created without evolving or playing."""

import random
from copy import copy
from datetime import timedelta

from django.contrib.auth import get_user_model
from django.db import connection
from django.db.models import Count
from django.utils import timezone

from evolution.models import Run
from games.arena import champion_ratings, leaderboards, records, registration
from games.base import Outcome
from games.models import Champion, Match, Pairing, Standing
from games.registry import GAMES
from tests.support.records import add_champion, add_generations, build_run, make_run

MATCHES_PER_USER = 10


def fill_runs(lengths):
    for seed, length in enumerate(lengths):
        add_champion(add_generations(make_run(seed=seed), range(1, length + 1)))


def fill_run_list(run_count):
    """Create finished runs that have a summary, but no stored generation."""
    rng = random.Random(0)
    runs = (
        build_run(seed=seed, generation=40, strength=rng.random(), curve=[rng.random()] * 40)
        for seed in range(run_count)
    )
    Run.objects.bulk_create(runs, batch_size=200)


def fill_leaderboards(match_count, user_count=None, champion_count=0):
    """Create closed matches of today, by default ten per user. Return the lowest-ranked user.

    `champion_count` champions are added to the bundled ones.
    """
    registration.register_bundled_champions()
    registration.evaluate_pending_champions()
    rng, now = random.Random(0), timezone.now()
    model, champions = get_user_model(), list(Champion.objects.exclude(network=None))
    user_count = user_count or match_count // MATCHES_PER_USER
    users = model.objects.bulk_create(model(username=f"p{n}") for n in range(user_count))
    frame = GAMES["2048"].start_watched_game("00")
    position = {"player": frame, "opponent": frame, "history": "3" * 6}
    played = Match.objects.bulk_create(
        Match(
            key=f"{number:08x}",
            user=users[number % user_count],
            champion=(champion := rng.choice(champions)),
            network_id=champion.network_id,
            game=champion.game,
            ranked=True,
            rated=GAMES[champion.game].is_rated,
            is_checked=True,
            attempts=300,
            actions=[0] * (300 if champion.game == "2048" else 10),
            position=position,
            outcome=rng.choice(list(Outcome)),
            score=rng.randint(1, 50_000 if champion.game == "2048" else 18),
            moved_at=now - timedelta(microseconds=number),
        )
        for number in range(user_count * MATCHES_PER_USER)
    )
    repeat_matches(match_count, len(played))
    for pk, outcome, count in Match.objects.values_list("champion", "outcome").annotate(
        Count("pk")
    ):
        Champion.objects.filter(pk=pk).update(**{records.RECORD_FIELDS[outcome]: count})
    if champion_count:
        add_rated_champions(champions, champion_count, users, rng)
    best = {(m.user_id, m.game): m for m in sorted(played, key=lambda match: match.score)}
    rating = {"rating": 900, "rating_deviation": 80, "rated_at": timezone.now()}
    Standing.objects.bulk_create(
        Standing(
            **{"user": m.user, "game": m.game, "period": period, "reached_at": now},
            **{"score": m.score, "match": m, **(rating if m.rated else {})},
        )
        for m in best.values()
        for period in leaderboards.get_period_keys(now).values()
        if period == Standing.ALL_TIME or not m.rated
    )
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")
    return min(best.values(), key=lambda match: (match.game, match.score)).user


def repeat_matches(total_count, stored_count):
    """Copy the stored matches in SQL, which is far faster than creating model instances."""
    names = [field.column for field in Match._meta.fields if field.name not in ("id", "key")]
    columns = ", ".join(map(connection.ops.quote_name, names))
    first_id = Match.objects.earliest("pk").pk
    with connection.cursor() as cursor:
        for offset in range(stored_count, total_count, stored_count):
            cursor.execute(
                f'INSERT INTO games_match ("key", {columns}) '
                f'SELECT "key" || %s, {columns} FROM games_match WHERE id < %s',
                [f"{offset // stored_count:x}", first_id + min(stored_count, total_count - offset)],
            )


def add_rated_champions(originals, count, owners, rng):
    """Add variants of `originals`, and all the pairings that rate the champions."""
    champions = [copy(rng.choice(originals)) for _ in range(count)]
    for number, champion in enumerate(champions):
        champion.pk, champion.key, champion.featured, champion.source = None, "", False, "run"
        champion.fingerprint, champion.owner = f"{number:064x}", rng.choice(owners)
        champion.strength *= rng.random()
        champion.evaluation_count, champion.seconds = 150 * champion.generation_count, 60
    Champion.objects.bulk_create(champions)
    for game in filter(lambda game: game.is_rated, GAMES.values()):
        anchor = champion_ratings.get_or_create_anchor(game)
        ids = list(Champion.objects.filter(game=game.name).values_list("pk", flat=True))
        fingerprint = champion_ratings.compute_fingerprint(game)
        pairs = [rng.sample(ids, 2) for _ in range(30 * len(ids))]
        pairs += [(anchor.pk, pk) for pk in rng.choices(ids, k=150) if pk != anchor.pk]
        Pairing.objects.bulk_create(
            Pairing(
                **{"first_id": min(pair), "second_id": max(pair), "index": index},
                **{"fingerprint": fingerprint, "points": rng.choice([0, 1, 1, 2])},
            )
            for index, pair in enumerate(pairs)
        )
        champion_ratings.refit_ratings(game, anchor)
