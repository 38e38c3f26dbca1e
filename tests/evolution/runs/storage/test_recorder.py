import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolution.engine.evolution import Evolution
from evolution.engine.network import to_document
from evolution.runs.registry import get_preset
from evolution.runs.storage import recorder, retention
from evolution.runs.storage.curve import MAX_POINTS, extend_curve
from tests.support.runs import evolve_preset, get_stored_rows, resume_run


@pytest.fixture
def results(toy_presets):
    preset = get_preset("toy")
    evolution = Evolution(preset, preset.settings, seed=1)
    return [evolution.advance() for _ in range(120)]


def test_stored_generations_match_engine_results(results):
    stored = get_stored_rows(evolve_preset(generations=len(results)))["generations"]
    assert stored == [result.stats._asdict() for result in results]


def test_every_champion_is_stored_with_its_parents(results):
    run = evolve_preset(generations=len(results))
    stored = list(run.genomes.filter(is_champion=True).order_by("generation"))
    with_champion = [result for result in results if result.champion]
    assert [genome.generation for genome in stored] == [
        result.stats.number for result in with_champion
    ]
    assert stored[0].generation == 1
    assert run.champion == stored[-1]
    assert run.champion.document == to_document(with_champion[-1].champion.individual.network)
    assert run.champion.parents == list(map(to_document, with_champion[-1].champion.parents))


def test_each_species_stores_its_lifetime_and_best_genome(results):
    run = evolve_preset(generations=len(results))
    bests = {best.species: best for result in results for best in result.species_bests}
    assert run.species.exclude(extinct=None).exists()
    assert (
        run.species.count() == len({species.best_id for species in run.species.all()}) == len(bests)
    )
    for species in run.species.all():
        sizes = [dict(result.stats.species_sizes).get(species.number) for result in results]
        alive = [number for number, size in enumerate(sizes, start=1) if size]
        assert species.created_generation == alive[0]
        assert species.extinct == (None if sizes[-1] else alive[-1] + 1)
        assert species.peak_size == max(filter(None, sizes))
        assert species.best_fitness == species.best.fitness == bests[species.number].fitness
        assert species.best.document == to_document(bests[species.number].network)


def test_stored_rows_are_independent_of_batch_size(toy_presets, monkeypatch):
    reference = evolve_preset(generations=60)
    monkeypatch.setattr(recorder, "MAX_DELAY_SECONDS", 0)
    assert get_stored_rows(evolve_preset(generations=60)) == get_stored_rows(reference)


def test_only_the_two_newest_checkpoints_are_kept(toy_presets, settings):
    settings.NEUROWEB_TURN_SECONDS = 0
    checkpoints = evolve_preset(generations=6).checkpoints.order_by("pk")
    assert [checkpoint.generation for checkpoint in checkpoints] == [5, 6]


@given(st.lists(st.lists(st.none() | st.integers(-99, 99), max_size=150), max_size=6))
def test_curve_keeps_peak_for_any_batch_sizes(batches):
    curve, values = [], []
    for batch in batches:
        curve = extend_curve(curve, len(values), batch)
        values += batch
    assert curve == extend_curve([], 0, values)
    assert min(len(values), MAX_POINTS // 2) <= len(curve) <= MAX_POINTS
    assert max(set(curve) - {None}, default=None) == max(set(values) - {None}, default=None)


def test_genome_id_keeps_its_network_when_species_improves(toy_presets):
    run = evolve_preset(generations=3)
    before = dict(run.genomes.values_list("pk", "document"))
    after = dict(resume_run(run, 30).genomes.values_list("pk", "document"))
    assert before.items() <= after.items()
    assert run.genomes.filter(pk__in=before).exclude(superseded_generation=None).exists()


def test_superseded_genomes_are_pruned_and_their_ids_are_not_reused(toy_presets, monkeypatch):
    run = evolve_preset(generations=3)
    before = dict(run.genomes.values_list("pk", "document"))
    monkeypatch.setattr(retention, "MAX_SPECIES_BYTES", 0)
    monkeypatch.setattr(recorder, "PRUNE_INTERVAL_BYTES", 0)
    after = dict(resume_run(run, 30).genomes.values_list("pk", "document"))
    assert before.keys() - after.keys()
    assert all(before.get(pk) == document for pk, document in after.items() if pk <= max(before))
    assert not run.species.filter(best=None).exists()


def test_species_best_that_is_a_champion_uses_the_champion_row(toy_presets):
    run = evolve_preset(generations=30)
    assert run.species.get(number=run.champion.species_number).best == run.champion
    assert run.champion.parents


def test_peak_fitness_is_the_maximum_over_all_generations(results):
    run = evolve_preset(generations=len(results))
    assert run.peak_fitness == max(result.stats.best_fitness for result in results)
    assert run.best_fitness == results[-1].stats.best_fitness
