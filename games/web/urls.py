"""The URLs of the games' pages and sockets."""

from typing import Any

from django.urls import path, re_path

from games.web.consumers import MatchConsumer, WatchConsumer
from games.web.views import duel, leaderboard, match, play, watch

app_name = "games"

WATCH_PATTERN = r"watch/(?P<kind>champion|genome)/(?P<pk>[0-9]{1,18})/"

urlpatterns = [
    path("play/", play.show_play_page, name="play"),
    path("play/start/", play.start_match, name="start"),
    path("play/duel/", duel.show_duel, name="duel"),
    re_path(f"^play/{WATCH_PATTERN}$", watch.show_watch_page, name="watch"),
    re_path(f"^play/{WATCH_PATTERN}stages/$", watch.get_sample_frames, name="stages"),
    path("play/<slug:key>/", match.show_match, name="match"),
    path("play/<slug:key>/replay/", match.get_replay, name="replay"),
    path("leaderboard/", leaderboard.show_leaderboard, name="leaderboard"),
    re_path(r"^players/(?P<username>[^/\x00]+)/$", leaderboard.show_profile, name="profile"),
]

match_socket: Any = MatchConsumer.as_asgi()
watch_socket: Any = WatchConsumer.as_asgi()

websocket_urlpatterns = [
    path("ws/play/<slug:key>/", match_socket),
    re_path(f"^ws/{WATCH_PATTERN}$", watch_socket),
]
