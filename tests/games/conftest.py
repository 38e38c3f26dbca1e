import pytest

from evolution.web import rate_limits
from games.arena import limits, policies, registration
from games.models import Champion, NetworkCopy
from tests.support.subtraction import RatedSubtractionGame, install_game


@pytest.fixture
def champions(db):
    """Register the bundled champions without evaluating them, and reset the rate limits."""
    limits.limiter.storage.reset()
    rate_limits.storage.reset()
    registration.register_bundled_champions()


@pytest.fixture
def rated_game(champions, monkeypatch, settings, tmp_path):
    """Register a game with ratings, and its three champions, which have no rating yet."""
    game = RatedSubtractionGame()
    install_game(game, monkeypatch, settings, tmp_path)
    for level, network in zip(
        game.bundled_levels, NetworkCopy.objects.order_by("pk"), strict=False
    ):
        fields = {"source": "bundled", "key": level, "featured": True, "network": network}
        Champion.objects.create(name=level.title(), game=game.name, **fields)
    yield game
    policies.get_player.cache_clear()
