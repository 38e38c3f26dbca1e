import json

from evolution.models import Run
from evolution.runs.lifecycle import queue_run
from games.twenty48.rules import legal_actions
from tests.support.arena import get_bundled_champion
from tests.support.http_client import HttpClient
from tests.support.site import ADMIN_NAME, ADMIN_PASSWORD, Site, wait_until_true


def test_two_sites_and_two_workers_share_one_database(tmp_path, database_url):
    """Each site has its own data directory, as on two machines."""
    shared = {"DATABASE_URL": database_url, "NEUROWEB_SECRET_KEY": "shared by both"}
    with (
        Site(tmp_path / "first", "--no-demo", **shared) as first,
        Site(tmp_path / "second", "--no-demo", **shared) as second,
    ):
        overrides = {"stop_when_solved": False}
        runs = [queue_run("xor", overrides=overrides, generations=30) for _ in range(4)]
        client = HttpClient(first)
        assert client.sign_in(ADMIN_NAME, ADMIN_PASSWORD)
        game = client.post("/play/start/", champion=get_bundled_champion("2048").pk)

        for number, client.site in enumerate([second, first, second], start=1):
            with client.socket(f"/ws{game}") as socket:
                board = json.loads(socket.recv())["position"]["player"]["board"]
                move = {"type": "move", "number": number, "move": legal_actions(board)[0]}
                socket.send(json.dumps(move))
                assert json.loads(socket.recv())["number"] == number

        wait_until_true(lambda: Run.objects.filter(status="finished").count() == len(runs))
        for site, run in zip([first, second] * 2, runs, strict=True):
            with site.socket(f"/ws/runs/{run.pk}/") as run_socket:
                assert len(json.loads(run_socket.recv())["points"]) == 30
