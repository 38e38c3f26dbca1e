"""Every URL and WebSocket route, with the roles that may use it. An unlisted one fails here."""

import re

import pytest
from asgiref.sync import async_to_sync
from channels.testing import WebsocketCommunicator
from django.contrib.auth.models import Group
from django.contrib.contenttypes.models import ContentType
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from evolution.models import Species
from evolution.runs.access import grant_experimenter_role
from evolution.runs.registry import get_preset
from games.arena import matches, registration
from games.models import Champion
from neuroweb.accounts.models import User
from neuroweb.asgi import application
from neuroweb.websockets import routes
from tests.support.arena import get_bundled_champion, make_game_run, start_bundled_match
from tests.support.competitions import store_round_robin
from tests.support.records import add_champion, make_run

ROLES = ["guest", "member", "experimenter", "admin"]

# By the lowest role that may use it: each URL name, followed by its keys in url_arguments.
PAGES = {
    "guest": """
        home  login  signup  logout  admin:login
        learn:contents  learn:glossary  learn:step/step  learn:figure/step  learn:run/step
        evolution:runs  evolution:run_rows  evolution:compare
        evolution:run/run  evolution:run_points/run  evolution:run_csv/run
        evolution:run_ancestor/run  evolution:champion_card/run/one
        evolution:species_list/run  evolution:species/run/one
        evolution:genome/genome  evolution:genome_visualization/genome
        evolution:genome_episode/episode_genome
        evolution:genome_diagram/genome  evolution:genome_file/genome
        evolution:genome_onnx/genome  evolution:genome_python/genome
        evolution:genome_predictions/genome
        games:play  games:start  games:leaderboard  games:profile/name  games:duel
        games:match/closed  games:replay/closed
        games:watch/kind/champion  games:stages/kind/champion
        competitions:list  competitions:join/join_token  competitions:competition/competition
        competitions:panels/competition  competitions:results/competition
        competitions:games/competition/result  competitions:game/competition/pairing/one
        api:api-root  api:get_index  api:openapi-json  api:list_runs  api:get_run/run
        api:list_generations/run  api:list_species/run  api:get_species/run/one
        api:list_champions/run  api:get_genome/genome  api:get_comparison
        api:list_leaderboards  api:get_leaderboard/game
        api:list_competitions  api:get_competition/competition  api:list_entrants/competition
    """,
    "member": """
        account  delete_account
        competitions:enter/competition  competitions:change_entry/competition
        competitions:control/competition
    """,
    "experimenter": """
        admin:index  admin:logout  admin:password_change  admin:password_change_done
        admin_password_change
        admin:jsi18n  admin:app_list/app  admin:view_on_site/run_type/run
        admin:evolution_run_changelist  admin:evolution_run_add  admin:evolution_run_change/run
        admin:evolution_run_history/run  admin:evolution_run_delete/run
        admin:evolution_run_control/run/action
        admin:evolution_run_upload_table  admin:evolution_run_table_columns
    """,
    "admin": """
        admin:accounts_user_changelist  admin:accounts_user_add  admin:accounts_user_change/user
        admin:accounts_user_history/user  admin:accounts_user_delete/user
        admin:auth_user_password_change/user
        admin:auth_group_changelist  admin:auth_group_add  admin:auth_group_change/group
        admin:auth_group_history/group  admin:auth_group_delete/group
        admin:games_champion_changelist  admin:games_champion_add
        admin:games_champion_change/champion  admin:games_champion_history/champion
        admin:games_champion_delete/champion
        admin:games_competition_changelist  admin:games_competition_add
        admin:games_competition_change/competition  admin:games_competition_history/competition
        admin:games_competition_delete/competition  admin:games_competition_upload_table
        admin:games_competition_table_columns  competitions:entrants/competition
        admin:games_finishedmatch_changelist  admin:games_finishedmatch_change/match
        admin:games_finishedmatch_history/match
    """,
}
# These deny every role: the admin has no autocomplete field, and the other is the API's 404.
UNUSED_PAGES = {"admin:autocomplete", "api:unknown"}

SOCKETS = {
    "/ws/runs/{run}/": ROLES,
    "/ws/watch/champion/{champion}/": ROLES,
    "/ws/play/{open}/": ["member"],
}

INLINE_CODE = re.compile(
    r"<script(?![^>]*(src=|application/json))|<style|<[^>]* (style|on[a-z]+)=[\"']"
)


@pytest.fixture
def url_arguments(transactional_db):
    """The experimenter owns the run, and the member plays the games."""
    member = User.objects.create_user("member")
    experimenter = User.objects.create_user("experimenter")
    grant_experimenter_role(User.objects.filter(pk=experimenter.pk))
    User.objects.create_superuser("admin")
    registration.register_bundled_champions()
    run = make_game_run("tictactoe")
    run.owner, run.ancestor = experimenter, run.champion.document
    run.settings = get_preset("tictactoe").settings.model_dump()
    run.name = "<script>alert(1)</script>"
    run.save()
    Species.objects.create(run=run, number=1, created_generation=1)
    matches.resign_match(closed := start_bundled_match("2048", user=member))
    champion = Champion.objects.create(
        game="2048", name=run.name, network=get_bundled_champion("2048").network
    )
    competition, pairing = store_round_robin(ROLES[1:])
    return {
        "competition": competition.pk,
        "join_token": competition.join_token,
        "pairing": pairing.pk,
        "result": pairing.first_id,
        "action": "pause",
        "app": "evolution",
        "champion": champion.pk,
        "closed": closed.key,
        "episode_genome": add_champion(make_run(visualization="episode")).pk,
        "game": "2048",
        "genome": run.champion_id,
        "group": Group.objects.get().pk,
        "kind": "champion",
        "match": closed.pk,
        "name": member.username,
        "one": 1,
        "open": start_bundled_match("tictactoe", user=member).key,
        "run": run.pk,
        "run_type": ContentType.objects.get_for_model(run).pk,
        "step": "perceptron",
        "user": member.pk,
    }


def iter_listed_pages():
    for role, entries in PAGES.items():
        for name, *argument_keys in (entry.split("/") for entry in entries.split()):
            yield name, argument_keys, role


def iter_urls(url_arguments):
    for name, argument_keys, role in iter_listed_pages():
        yield reverse(name, args=[url_arguments[key] for key in argument_keys]), role


def iter_url_names(resolver, namespace=""):
    for pattern in resolver.url_patterns:
        if isinstance(pattern, URLResolver):
            yield from iter_url_names(
                pattern, f"{pattern.namespace}:" if pattern.namespace else namespace
            )
        # Django's admin has unnamed redirects to its named pages.
        elif pattern.name or namespace != "admin:":
            yield f"{namespace}{pattern.name}"


def make_client(role, **options):
    client = Client(**options)
    if role != "guest":
        client.force_login(User.objects.get(username=role))
    return client


def is_denied(response):
    redirect_path = response.get("Location", "").partition("?")[0]
    sign_in_paths = [reverse("login"), reverse("admin:login")]
    # The admin's sign-out redirects non-staff to its index, which asks them to sign in.
    if response.wsgi_request.path == reverse("admin:logout"):
        sign_in_paths.append(reverse("admin:index"))
    return response.status_code in (403, 404) or redirect_path in sign_in_paths


def test_every_url_is_listed():
    assert (
        set(iter_url_names(get_resolver()))
        == {name for name, *_ in iter_listed_pages()} | UNUSED_PAGES
    )
    assert len(routes) == len(SOCKETS)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_can_access_exactly_its_pages(url_arguments, role):
    client = make_client(role)
    expected_urls, accessible_urls = set(), set()
    for url, lowest_role in iter_urls(url_arguments):
        if ROLES.index(role) >= ROLES.index(lowest_role):
            expected_urls.add(url)
        if not is_denied(client.get(url)):
            accessible_urls.add(url)
    assert accessible_urls == expected_urls


def test_every_page_has_csp_and_no_inline_code(url_arguments):
    client = make_client("admin")
    for url, _ in iter_urls(url_arguments):
        response = client.get(url)
        assert "default-src 'self'" in response["Content-Security-Policy"]
        assert "unsafe" not in response["Content-Security-Policy"]
        if response["Content-Type"].startswith("text/html"):
            assert not INLINE_CODE.search(response.text), url


def test_every_url_rejects_post_without_csrf_token(url_arguments):
    client = make_client("admin", enforce_csrf_checks=True)
    for url, _ in iter_urls(url_arguments):
        response = client.post(url)
        status, text = (405, "read-only") if url.startswith("/api/") else (403, "form has expired")
        assert (response.status_code, text in response.text) == (status, True), url


def test_sockets_accept_only_listed_roles_and_same_origin(url_arguments):
    @async_to_sync
    async def is_served(path, client, origin=b"http://localhost"):
        cookies = client.cookies.output(attrs=[], header="", sep=";").encode()
        headers = [(b"host", b"localhost"), (b"origin", origin), (b"cookie", cookies)]
        socket = WebsocketCommunicator(application, path.format(**url_arguments), headers)
        is_open, _ = await socket.connect(timeout=60)
        is_served = is_open and (await socket.receive_json_from(timeout=60))["type"] != "error"
        await socket.disconnect(timeout=60)
        return is_served

    clients = {role: make_client(role) for role in ROLES}
    for path, roles in SOCKETS.items():
        assert [role for role in ROLES if is_served(path, clients[role])] == roles
        assert not is_served(path, clients["member"], origin=b"http://localhost:8001")
    assert not is_served("/ws/unknown/", clients["admin"])
