"""Until the deadline, only its owner and the teacher reach an entry, by any route."""

import pytest
from asgiref.sync import async_to_sync
from channels.routing import URLRouter
from channels.testing import WebsocketCommunicator
from django.contrib.auth.models import AnonymousUser
from django.urls import URLResolver, get_resolver, reverse

from evolution.runs.datasets import load_table_preset
from evolution.runs.lifecycle import stop_run
from games.models import Champion, Match
from neuroweb.websockets import routes
from tests.support.arena import load_bundled_document
from tests.support.competitions import (
    add_scored_entry,
    create_client,
    create_competition,
    evolve_queued_runs,
    finish_competition,
    get_user,
    pass_deadline,
    start_entry,
)
from tests.support.records import add_generations, add_species
from tests.support.tables import store_private_table

pytestmark = pytest.mark.django_db
TIMEOUT_SECONDS = 60
# These have nothing to return for this run, or are slow. They share the others' lookup.
SKIPPED_NAMES = {"run_ancestor", "genome_episode", "genome_onnx", "genome_python"}


@pytest.fixture
def competition():
    return create_competition("2048")


@pytest.fixture
def run(competition):
    start_entry(competition, "other")
    run = add_scored_entry(competition, "ada", document=load_bundled_document("2048", "novice")).run
    run.name = "a secret name"
    run.save()
    add_generations(run, [1])
    add_species(run)
    return run


def iterate_record_urls(run):
    """Yield every URL of the lab and of the JSON API that names a run or a genome."""
    for resolver in get_resolver().url_patterns:
        if isinstance(resolver, URLResolver) and resolver.namespace in ("evolution", "api"):
            for pattern in resolver.url_patterns:
                kind, _, rest = str(pattern.pattern).partition("/<")
                if rest and kind in ("runs", "genomes") and pattern.name not in SKIPPED_NAMES:
                    arguments = [run.pk if kind == "runs" else run.champion_id, 1]
                    arguments = arguments[: len(pattern.pattern.converters)]
                    url = reverse(f"{resolver.namespace}:{pattern.name}", args=arguments)
                    yield url + ("?first=1&last=1" if pattern.name == "run_points" else "")
    yield reverse("games:watch", args=["genome", run.champion_id])


def check_access(name, run, is_expected):
    client, urls = create_client(name), list(iterate_record_urls(run))
    assert len(urls) > 15
    for url in urls:
        assert client.get(url).status_code == (200 if is_expected else 404), url
    selection_views = ("evolution:run_rows", "evolution:compare")
    for view in ("evolution:runs", "api:list_runs", *selection_views):
        url = reverse(view, query={"run": run.pk} if view in selection_views else {})
        assert (run.name in client.get(url).text) is is_expected, view
    comparison = client.get(reverse("api:get_comparison", query={"run": run.pk})).json()
    assert bool(comparison.get("groups")) is is_expected


@pytest.mark.slow
def test_pages_open_to_others_at_the_deadline(competition, run):
    for name, is_expected in {"ada": True, "teacher": True, "other": False, "": False}.items():
        check_access(name, run, is_expected)
    pass_deadline(competition)
    check_access("", run, True)


def test_entry_stays_out_of_the_arena_and_the_home_page(competition, run):
    run.status, run.generation = "running", 2
    run.save()
    assert run.name not in create_client("other").get("/").text
    stop_run(run)
    assert not Champion.objects.exists()
    stages_url = reverse("games:stages", args=["genome", run.champion_id])
    assert create_client("other").get(stages_url).status_code == 404
    create_client("ada").post(reverse("games:start"), {"genome": run.champion_id})
    assert not Match.objects.exists()
    pass_deadline(competition)
    create_client("other").post(reverse("games:start"), {"genome": run.champion_id})
    assert Match.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_sockets_serve_only_owner_and_teacher(run):
    @async_to_sync
    async def is_served(path, user):
        socket = WebsocketCommunicator(URLRouter(routes), path)
        socket.scope["user"] = user
        await socket.connect(TIMEOUT_SECONDS)
        message = await socket.receive_json_from(TIMEOUT_SECONDS)
        await socket.disconnect(timeout=TIMEOUT_SECONDS)
        return message["type"] != "error"

    users = [*map(get_user, ("ada", "teacher", "other")), AnonymousUser()]
    for path in (f"/ws/runs/{run.pk}/", f"/ws/watch/genome/{run.champion_id}/"):
        assert [is_served(path, user) for user in users] == [True, True, False, False]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_table_shows_validation_rows_until_the_final_evaluation():
    dataset = store_private_table(get_user("teacher"))
    competition = create_competition(dataset.name, max_evaluations=3)
    run = start_entry(competition, "ada").run
    evolve_queued_runs()
    run.refresh_from_db()
    network, splits = run.champion.load_network(), load_table_preset(dataset.name).task.splits

    def count_predictions(examples):
        predicted = network.without_preprocessing()(examples.inputs).argmax(axis=1)
        pairs = list(zip(examples.targets.argmax(axis=1), predicted, strict=True))
        matrix = [[pairs.count((row, column)) for column in range(3)] for row in range(3)]
        return matrix, pytest.approx(100 * sum(a == b for a, b in pairs) / len(pairs))

    url = reverse("evolution:genome_visualization", args=[run.champion_id])
    confusion = create_client("ada").get(url).json()["confusion"]
    assert (confusion, run.strength) == count_predictions(splits.validation)
    assert confusion != count_predictions(splits.test)[0]
    assert "validation rows" in run.champion.assessment["summary"]

    competition = finish_competition(competition)
    assert competition.entrants.get().result.score == count_predictions(splits.test)[1]
    assert competition.final_metric_name == "Test accuracy, %"
    for name, expected in {"ada": 200, "other": 404, "": 404}.items():
        assert create_client(name).get(competition.get_absolute_url()).status_code == expected
        assert ("Cup" in create_client(name).get("/competitions/").text) is (expected == 200)
