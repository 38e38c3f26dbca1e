from uuid import uuid4

import pytest
from django.utils import timezone
from limits import parse

from evolution.models import Dataset, Episode, Worker
from evolution.runs.episodes import claim_next_episode
from evolution.web.episodes import RECORDING_LIMIT
from evolution.web.rate_limits import storage
from tests.support.records import add_champion, make_run

pytestmark = pytest.mark.django_db


def make_episode_url(**fields):
    run = make_run(**{"visualization": "episode"} | fields)
    return f"/genomes/{add_champion(run).pk}/episode.json"


def test_each_state_says_what_happens_next(client):
    url = make_episode_url()
    assert "Start one with “neuroweb worker”" in client.get(url).json()["message"]
    worker = Worker.objects.create(pk=uuid4(), seen_at=timezone.now())
    assert "Waiting for the worker" in client.get(url).json()["message"]
    claim_next_episode(worker.pk)
    assert "Recording the episode" in client.get(url).json()["message"]
    Episode.objects.update(status="failed", message="Its code raised KeyError.")
    reply = client.get(url).json()
    assert reply["status"] == "failed"
    assert "KeyError. The worker's log has the traceback. Reload in 2 minutes" in reply["message"]
    Episode.objects.update(status="ready", recording='{"frames":[]}')
    assert client.get(url).json() == {"status": "ready", "recording": {"frames": []}}


def test_only_new_episodes_count_against_the_recording_limit(client, monkeypatch):
    storage.reset()
    monkeypatch.setattr(RECORDING_LIMIT, "rate", parse("1 per minute"))
    first, second = make_episode_url(), make_episode_url()
    assert [client.get(url).status_code for url in (first, first, second)] == [200, 200, 429]
    assert Episode.objects.count() == 1


def test_nothing_is_queued_for_private_local_or_episodeless_runs(client):
    dataset = Dataset.objects.create(name="csv:private", is_private=True)
    assert client.get(make_episode_url(dataset=dataset)).status_code == 404
    assert client.get(make_episode_url(visualization="")).status_code == 404
    assert client.get(make_episode_url(preset="python:f")).json()["status"] == "unavailable"
    assert not Episode.objects.exists()
