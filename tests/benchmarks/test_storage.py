"""Storage overhead: time per generation, and disk and memory use over a long run.

GENERATIONS in the environment sets the long run's length.
"""

import os
import statistics
import subprocess
import time

import psutil
import pytest

from evolution.engine.evolution import Evolution
from evolution.runs.registry import get_preset
from tests.support.runs import evolve_preset
from tests.support.site import Site
from tests.support.timing import measure_seconds

GENERATIONS = int(os.environ.get("GENERATIONS", "1000000"))
TIMED_GENERATIONS = 5000
OVERRIDES = {"stop_when_solved": False}


@pytest.mark.django_db(transaction=True)
def test_storage_time_per_generation():
    preset = get_preset("xor")
    evolve_preset("xor")

    def time_engine(seed):
        evolution = Evolution(preset, preset.resolve(OVERRIDES), seed)
        return measure_seconds(lambda: all(evolution.advance() for _ in range(TIMED_GENERATIONS)))

    def time_stored_run(seed):
        options = {"seed": seed, "generations": TIMED_GENERATIONS, "overrides": OVERRIDES}
        return measure_seconds(lambda: evolve_preset("xor", **options))

    pairs = [(time_engine(seed), time_stored_run(seed)) for seed in (1, 2, 3)]
    engine_seconds = statistics.median(engine for engine, _ in pairs) / TIMED_GENERATIONS
    overhead_seconds = (
        statistics.median(both - engine for engine, both in pairs) / TIMED_GENERATIONS
    )
    print(
        f"\nxor, a generation: engine {engine_seconds * 1000:.3f} ms,"
        f" storing adds {overhead_seconds * 1000:.3f} ms"
    )
    assert overhead_seconds < 0.0001


def test_disk_and_memory_use_of_a_long_run(tmp_path):
    site, memory = Site(tmp_path), []
    options = ["--seed", 1, "--generations", GENERATIONS, "--set", "stop_when_solved=false"]
    with site.spawn("evolve", "xor", *options, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            memory.append(psutil.Process(process.pid).memory_info().rss / 1e6)
            time.sleep(0.5)
    assert process.returncode == 0
    disk_mb = sum(path.stat().st_size for path in site.data_directory.iterdir()) / 1e6
    rows = site.run_shell(
        "print(*(model.objects.count() for model in (Generation, Species, Genome)))"
    )
    early_peak, total_peak = max(memory[: len(memory) // 4 + 1]), max(memory)
    print(f"\n{GENERATIONS:,} generations: {disk_mb:.0f} MB; generations, species, genomes: {rows}")
    print(f"peak memory: {early_peak:.0f} MB in the first quarter, {total_peak:.0f} MB in all")
    assert disk_mb < 200
