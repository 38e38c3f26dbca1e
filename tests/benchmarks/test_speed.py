"""Evolution throughput: against neat-python, by thread count, and by population size."""

import time
from statistics import median

import numpy as np
import pytest

from evolution.engine.network import NetworkBatch
from evolution.engine.random import derive_key
from evolution.engine.task import GenerationContext
from evolution.runs.registry import get_preset
from tests.support.evolving import run_evolve_command
from tests.support.experiments import create_evolution, run_to_end
from tests.support.peer import evolve_peer
from tests.support.peer_games import FITNESS_FACTORIES

SEEDS = (1, 2, 3)


def evolve_in_process(preset, seed, generations, **overrides):
    """Return the same measurements as `evolve_peer`. Neither stores its results."""
    evolution = create_evolution(preset, seed, stop_when_solved=False, **overrides)
    evolution.warm_up()
    start = time.process_time()
    stats = run_to_end(evolution, generations)[0].stats
    return {
        "seconds": time.process_time() - start,
        "generations": stats.number,
        "moves": stats.moves,
        "neurons": stats.mean_neurons,
        "links": stats.mean_links,
        "species": len(stats.species_sizes),
    }


def evolve_in_subprocess(data_directory, preset, seed, generations, threads=1, **overrides):
    options = "--seed", seed, "--generations", generations, "--threads", threads
    return run_evolve_command(data_directory, preset, *options, stop_when_solved=False, **overrides)


def compute_rate(results, unit):
    return median(result[unit] / result["seconds"] for result in results)


def format_results(results, unit):
    sizes = (
        f"{median(result[key] for result in results):.1f} {key}"
        for key in ("neurons", "links", "species")
    )
    return f"{compute_rate(results, unit):,.2f} {unit}/s ({', '.join(sizes)})"


@pytest.mark.parametrize(
    ("name", "overrides", "generations", "unit"),
    [
        ("tictactoe-langhoff", {}, 100, "generations"),
        ("2048-langhoff", {}, 10, "moves"),
        ("xor", {}, 100, "generations"),
        ("xor", {"population": 10_000}, 5, "generations"),
    ],
    ids=["tictactoe", "2048", "xor", "xor-10000"],
)
def test_throughput_against_neat_python(name, overrides, generations, unit, tmp_path):
    preset, results, peer_results = get_preset(name), [], []
    settings = preset.resolve(overrides)
    for seed in SEEDS:
        results.append(evolve_in_process(preset, seed, generations, **overrides))
        peer_results.append(evolve_peer(preset, settings, seed, generations, tmp_path))
    ratio = compute_rate(results, unit) / compute_rate(peer_results, unit)
    print(f"\n{name} {overrides}: {ratio:.1f}× in CPU time, {format_results(results, unit)}")
    print(f"against {format_results(peer_results, unit)}")
    assert ratio >= 20


@pytest.mark.parametrize(
    ("name", "rng_purpose"),
    [("tictactoe-langhoff", "optimal player"), ("2048-langhoff", "fitness")],
)
def test_peer_fitness_equals_task_fitness(name, rng_purpose):
    preset = get_preset(name)
    evolution = create_evolution(preset)
    networks = [best.network for _ in range(3) for best in evolution.advance().species_bests][:6]
    context = GenerationContext(preset.settings, run_seed=1, generation=1)
    expected = preset.task.evaluate(NetworkBatch.from_networks(networks), context)

    fitness, move_count = FITNESS_FACTORIES[name](preset.settings)(
        [
            lambda inputs, network=network: np.asarray(network(inputs), float)
            for network in networks
        ],
        derive_key(1, rng_purpose, 1),
    )

    assert fitness == pytest.approx(expected.fitness)
    assert move_count == expected.moves


def test_speedup_on_two_threads(tmp_path):
    serial, parallel = (
        [evolve_in_subprocess(tmp_path, "2048", seed, 100, threads) for seed in SEEDS]
        for threads in (1, 2)
    )
    ratio = compute_rate(parallel, "moves") / compute_rate(serial, "moves")
    print(f"\n2048: {ratio:.2f}×, {format_results(parallel, 'moves')}")
    print(f"against {format_results(serial, 'moves')}")
    assert ratio >= 1.8


@pytest.mark.parametrize(
    ("name", "population", "generations"),
    [("xor", 1500, 30), ("tictactoe", 128, 30), ("2048-langhoff", 150, 30), ("2048", 128, 10)],
)
def test_time_scales_linearly_with_population(name, population, generations, tmp_path):
    small, large = (
        [evolve_in_subprocess(tmp_path, name, seed, generations, population=size) for seed in SEEDS]
        for size in (population, 10 * population)
    )
    ratio = compute_rate(small, "generations") / compute_rate(large, "generations")
    print(f"\n{name}: {ratio:.1f}× the time, {max(r['megabytes'] for r in large):.0f} MB")
    assert ratio <= 12
