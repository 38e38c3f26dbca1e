"""The URLs under /competitions/."""

from django.urls import path

from games.competitions.views import boards, entering, replays, teaching

app_name = "competitions"

urlpatterns = [
    path("", boards.list_competitions, name="list"),
    path("join/<slug:token>/", entering.join_competition, name="join"),
    path("<int:pk>/", boards.show_competition, name="competition"),
    path("<int:pk>/panels.json", boards.get_panels, name="panels"),
    path("<int:pk>/results.csv", boards.download_results, name="results"),
    path("<int:pk>/enter/", entering.start_entry, name="enter"),
    path("<int:pk>/entries/", entering.change_entry, name="change_entry"),
    path("<int:pk>/entrants/", teaching.list_entrants, name="entrants"),
    path("<int:pk>/control/", teaching.control_competition, name="control"),
    path("<int:pk>/results/<int:result_id>/", replays.list_games, name="games"),
    path("<int:pk>/games/<int:pairing_id>/<int:index>/", replays.show_game, name="game"),
]
