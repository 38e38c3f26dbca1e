from copy import copy

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from games.arena import champion_ratings, duels, leaderboards, maintenance, opponents, registration
from games.base import RulesError
from games.models import Champion, Pairing
from games.registry import GAMES
from tests.support.arena import get_bundled_champion


@pytest.fixture(autouse=True)
def small_target(monkeypatch):
    monkeypatch.setattr(champion_ratings, "TARGET_GAME_COUNT", 20)
    monkeypatch.setattr(champion_ratings, "ANCHOR_TARGET_FACTOR", 2)


def rate_all_champions(game):
    for _ in range(100):
        if not champion_ratings.advance_ratings(game):
            return {each.name: each for each in leaderboards.get_ranked_champions(game.name)}
    raise AssertionError("advance_ratings did not finish within 100 pairings.")


def raise_rules_error(*arguments):
    raise RulesError("The rules failed.")


def test_champions_are_ordered_by_skill_above_the_anchor(rated_game):
    ranked = rate_all_champions(rated_game)
    names = list(ranked)
    assert names[0] == "Master"
    assert ranked["Master"].rating > ranked["Club"].rating > ranked["Novice"].rating
    anchor = ranked.pop("Random moves")
    assert (anchor.rating, anchor.rating_deviation) == (400, 0)
    assert all(each.rating_game_count >= 20 for each in ranked.values())
    assert anchor.rating_game_count >= 40
    assert 0 < ranked["Club"].rating_deviation < ranked["Master"].rating_deviation


def test_finished_ratings_cause_no_write(rated_game, monkeypatch):
    monkeypatch.setattr(maintenance, "get_games", lambda: [rated_game])
    rate_all_champions(rated_game)
    with CaptureQueriesContext(connection) as queries:
        assert not maintenance.run_rating_round()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_pairing_plays_one_opening_from_both_sides(rated_game, monkeypatch):
    games, play_duel = [], duels.play_duel

    def record_duel(game, champions, secret):
        positions = play_duel(game, champions, secret)
        games.append((champions, tuple(position["count"] for position in positions[:3])))
        return positions

    monkeypatch.setattr(duels, "play_duel", record_duel)
    rate_all_champions(rated_game)
    assert games[1::2] == [(champions[::-1], opening) for champions, opening in games[::2]]
    assert len({opening for _, opening in games}) > 5


def test_second_process_plays_another_pair(rated_game, monkeypatch):
    play_pairing = champion_ratings._play_pairing

    def play_beside_second_process(game, pairing):
        monkeypatch.setattr(champion_ratings, "_play_pairing", play_pairing)
        assert champion_ratings.advance_ratings(game)
        return play_pairing(game, pairing)

    monkeypatch.setattr(champion_ratings, "_play_pairing", play_beside_second_process)
    champion_ratings.advance_ratings(rated_game)
    assert len(set(Pairing.objects.exclude(points=None).values_list("first", "second"))) == 2
    assert Champion.objects.get(game=rated_game.name, network=None).rating_game_count == 4


def test_result_stored_before_a_crash_is_fitted_after_the_restart(rated_game):
    expected = [(each.name, each.rating) for each in rate_all_champions(rated_game).values()]
    Champion.objects.update(rating=None, rating_deviation=None, rating_game_count=0)
    assert not champion_ratings.advance_ratings(rated_game)
    ranked = leaderboards.get_ranked_champions(rated_game.name)
    assert list(ranked.values_list("name", "rating")) == expected


def test_failing_game_harms_only_itself_and_is_retried(rated_game, monkeypatch, caplog):
    broken = copy(rated_game)
    broken.name, broken.title, broken.returns = "broken", "A broken game", raise_rules_error
    monkeypatch.setitem(GAMES, broken.name, broken)
    network = get_bundled_champion(rated_game.name).network
    champion = Champion.objects.create(name="Unlucky", game=broken.name, network=network)
    while maintenance.run_rating_round():
        pass
    assert caplog.text.count("failed in a rating game of broken") == 1
    assert get_bundled_champion(rated_game.name).rating_game_count >= 20
    assert not leaderboards.get_ranked_champions(broken.name)

    del broken.returns
    Pairing.objects.update(claimed_at=F("claimed_at") - champion_ratings.CLAIM_TIMEOUT)
    assert rate_all_champions(broken)[champion.name].rating_game_count == 40


def test_endless_game_raises(rated_game, monkeypatch):
    monkeypatch.setattr(rated_game, "apply_action", lambda position, action: position)
    with pytest.raises(RulesError, match="1,000 moves"):
        champion_ratings.advance_ratings(rated_game)


def test_deleting_an_opponent_schedules_replacement_games(rated_game):
    rate_all_champions(rated_game)["Club"].delete()
    ranked = rate_all_champions(rated_game)
    assert ranked["Master"].rating_game_count >= 20
    assert sum(each.rating_game_count for each in ranked.values()) == 4 * Pairing.objects.count()


def test_changed_rules_discard_games_and_exclude_incompatible_champions(rated_game):
    club = rate_all_champions(rated_game)["Club"]
    old_fingerprint = Pairing.objects.first().fingerprint
    rated_game.rules_version = "edited"
    rated_game.accepts_network = lambda document: document != club.network.document
    assert set(rate_all_champions(rated_game)) == {"Master", "Novice", "Random moves"}
    assert not Pairing.objects.filter(fingerprint=old_fingerprint)
    assert club not in leaderboards.get_offered_champions(rated_game)
    with pytest.raises(ValueError, match="Club was evolved for other rules"):
        opponents.Opponent.from_champion(club)


def test_anchor_needs_no_assessment(rated_game, caplog):
    champion_ratings.get_or_create_anchor(rated_game)
    registration.evaluate_pending_champions(game=rated_game.name, network=None)
    assert not caplog.text


def test_strongest_champions_are_offered_when_none_is_featured(rated_game):
    rate_all_champions(rated_game)
    Champion.objects.update(featured=False)
    offered = leaderboards.get_offered_champions(rated_game)
    assert [champion.name for champion in offered] == ["Novice", "Club", "Master"]


def test_champion_with_provisional_rating_is_listed_last(rated_game):
    network = rate_all_champions(rated_game)["Club"].network
    fields = {"rating": 5000, "rating_deviation": 700, "rating_game_count": 2}
    lucky = Champion.objects.create(game=rated_game.name, network=network, **fields)
    assert list(leaderboards.get_ranked_champions(rated_game.name))[-1] == lucky


def test_bundled_champions_are_in_rating_order_from_their_first_games(rated_game):
    for _ in range(7):
        champion_ratings.advance_ratings(rated_game)
    bundled = leaderboards.get_ranked_champions(rated_game.name).exclude(network=None)
    ratings = list(bundled.values_list("rating", flat=True))
    assert len(ratings) == 3
    assert ratings == sorted(ratings, reverse=True)
