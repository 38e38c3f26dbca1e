import pytest
from django.db.models import Sum

from evolution.runs.storage import retention
from tests.support.runs import evolve_preset, get_stored_rows, resume_run

GENERATIONS = 384


@pytest.fixture
def reference(toy_presets):
    return get_stored_rows(evolve_preset(generations=GENERATIONS))


@pytest.fixture
def small_limits(reference, monkeypatch):
    limits = {"BLOCK_SIZE": 32, "FULL_BLOCK_COUNT": 2, "INITIAL_BUCKET_SIZE": 8}
    limits |= {"MAX_SPECIES_BYTES": 30_000, "MAX_CHAMPION_BYTES": 15_000}
    for name, value in limits.items():
        monkeypatch.setattr(retention, name, value)


def test_old_generations_are_downsampled_to_their_peaks(reference, small_limits):
    run = evolve_preset(generations=GENERATIONS)
    kept = dict(run.generations.values_list("number", "best_fitness"))
    best = [row["best_fitness"] for row in reference["generations"]]
    assert {*range(1, 33), *range(GENERATIONS - 63, GENERATIONS + 1)} <= kept.keys()
    assert len(kept) <= 32 + 64 + 3 * 16
    for start in range(0, GENERATIONS, 64):
        peak = max(value for number, value in kept.items() if start < number <= start + 64)
        assert peak == max(best[start : start + 64])


def test_genomes_stay_within_their_bytes_and_keep_the_best(reference, small_limits):
    run = evolve_preset(generations=GENERATIONS)
    bests, champions = (run.genomes.filter(is_champion=kind) for kind in (False, True))
    assert bests.aggregate(total=Sum("size"))["total"] < 1.5 * retention.MAX_SPECIES_BYTES
    assert not run.species.filter(best=None).exists()
    current = bests.filter(superseded_generation=None)
    assert set(current) == {species.best for species in run.species.filter(best__is_champion=False)}
    assert run.species.count() < len(reference["species"])
    fittest = max(species["best_fitness"] for species in reference["species"])
    assert run.species.filter(best_fitness=fittest).exists()
    assert champions.count() < sum(genome["is_champion"] for genome in reference["genomes"])
    assert champions.filter(generation=1).exists()
    assert run.champion.document == reference["champion"]


def test_resumed_run_retains_the_same_rows(small_limits):
    resumed = resume_run(evolve_preset(generations=201), GENERATIONS)
    assert get_stored_rows(resumed) == get_stored_rows(evolve_preset(generations=GENERATIONS))
