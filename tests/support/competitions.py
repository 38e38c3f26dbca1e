"""Competitions with entries that are evolved in the test's process, or stored without evolving."""

import secrets
from datetime import timedelta
from uuid import uuid4

from django.contrib.auth import get_user_model
from django.test import Client
from django.utils import timezone

from evolution.engine.executors.base import noop
from evolution.models import RunGroup
from evolution.runs.executors import open_executor
from evolution.runs.registry import get_preset
from evolution.runs.scheduler import queue
from evolution.runs.scheduler.time_slice import TimeSlice
from games.competitions import entries, finals, lifecycle
from games.competitions.final_entries import freeze_final_entries, get_final_results
from games.models import Competition, FinalResult, RoundRobinPairing
from tests.support.records import add_champion

WORKER_ID = uuid4()


def get_user(name):
    return get_user_model().objects.get_or_create(username=name)[0]


def create_client(name):
    client = Client()
    if name:
        client.force_login(get_user(name))
    return client


def create_competition(preset="xor", **fields):
    defaults = {"title": "Cup", "max_evaluations": 3000, "allowed_settings": []}
    fields = defaults | {"deadline": timezone.now() + timedelta(days=1)} | fields
    preset = get_preset(preset) if isinstance(preset, str) else preset
    return lifecycle.create_competition(preset, get_user("teacher"), secrets.token_hex(), **fields)


def start_entry(competition, name, **choices):
    entrant = entries.join_competition(competition, get_user(name))
    return entries.start_entry(entrant, choices, secrets.token_hex())


def add_scored_entry(competition, name, score=1.0, interval=None, document=None):
    """Start an entry, and store a champion as its run would."""
    entry = start_entry(competition, name)
    run = entry.run
    run.strength = run.peak_fitness = score
    run.generation, run.evaluations = 1, 150
    assessment = {"strength": score, "summary": "A score", "interval": interval}
    add_champion(run, document=document, assessment=assessment)
    return entry


def evolve_queued_runs():
    with open_executor(1) as executor:
        while lease := queue.claim_next_run():
            TimeSlice(lease, executor).execute()


def pass_deadline(competition):
    RunGroup.objects.filter(pk=competition.pk).update(
        deadline=timezone.now() - timedelta(seconds=1)
    )
    return reload_competition(competition)


def evaluate_finals(competition, max_step_count=10_000, worker_id=WORKER_ID):
    """Do the worker's job until it has no step left, and return the reloaded competition."""
    with open_executor(1) as executor:
        for _ in range(max_step_count):
            if not finals.advance_final_evaluation(worker_id, executor, noop):
                break
    return reload_competition(competition)


def finish_competition(competition):
    return evaluate_finals(pass_deadline(competition))


def store_round_robin(names):
    """Return a finished competition of these entrants and one pairing. It runs no kernel."""
    competition = create_competition("tictactoe", title="<script>alert(1)</script>")
    for name in names:
        add_scored_entry(competition, name)
    freeze_final_entries(pass_deadline(competition))
    first, second, *_ = get_final_results(competition)
    actions = [0, 3, 1, 4, 2]
    pairing = RoundRobinPairing.objects.create(
        first=first, second=second, points=[1, 0], actions=[actions, actions]
    )
    FinalResult.objects.update(score=50)
    Competition.objects.update(finished_at=timezone.now(), has_round_robin=True)
    return reload_competition(competition), pairing


def reload_competition(competition):
    return Competition.objects.get(pk=competition.pk)
