import csv
import io
import json
from pathlib import Path

import pytest
from django.core.management import call_command

from evolution.engine.errors import InputError
from evolution.engine.network import format_document
from evolution.engine.task import Assessment
from evolution.runs import export
from evolution.runs.registry import get_preset
from tests.support.runs import evolve_preset

ROOT = Path(__file__).parents[3]


def run_command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


@pytest.fixture
def champion(toy_presets):
    return evolve_preset("xor").champion


@pytest.fixture
def champion_path(champion, tmp_path):
    path = tmp_path / "champion.json"
    path.write_text(format_document(champion.document))
    return path


def test_assess_matches_stored_assessment(champion, champion_path):
    result = json.loads(run_command("assess", champion_path, "--json"))
    assert (result["strength"], result["solved"], result["links"]) == (4, True, champion.links)
    assert champion.assessment["summary"] in run_command("assess", champion_path)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--games=0", "--games"),
        ("--seed=-1", "--seed"),
        ("--depth=9", "The depth"),
        ("--depth=2", "no look-ahead"),
    ],
)
def test_assess_rejects_invalid_option(champion_path, option, cause):
    with pytest.raises(InputError, match=cause):
        run_command("assess", champion_path, option)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"task": "chess"}, "no task"), ({"inputs": ["p", "q"]}, "needs the inputs")],
)
def test_assess_rejects_network_without_matching_task(champion, champion_path, change, cause):
    champion_path.write_text(format_document(champion.document | change))
    with pytest.raises(InputError, match=cause):
        run_command("assess", champion_path)


def test_export_writes_one_row_per_generation(toy_presets, monkeypatch):
    monkeypatch.setattr(export, "ROWS_PER_QUERY", 7)
    run = evolve_preset(generations=20)
    text = run_command("export", run.pk)
    assert text.startswith("generation,best_fitness,mean_fitness,species,population,")
    rows = csv.DictReader(io.StringIO(text))
    for row, stored in zip(rows, run.generations.order_by("number"), strict=True):
        assert int(row["generation"]) == stored.number
        assert float(row["best_fitness"]) == stored.best_fitness
        assert int(row["species"]) == len(stored.species_sizes)


def test_export_writes_negative_fitness_as_number(toy_presets):
    run = evolve_preset(generations=1)
    run.generations.update(best_fitness=-1.5)
    assert run_command("export", run.pk).splitlines()[1].startswith("1,-1.5,")


def test_settings_page_matches_document_settings():
    page = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    assert page == run_command("document_settings"), "neuroweb document_settings > docs/settings.md"


def test_assess_separates_a_long_metric_name_from_its_value(monkeypatch):
    assessment = Assessment(1, "", metrics={"points_against_search": 0.9})
    monkeypatch.setattr(type(get_preset("tictactoe").task), "assess", lambda *_, **__: assessment)
    output = run_command("assess", ROOT / "games/champions/tictactoe-master.json")
    assert "points_against_search 0.9" in output
