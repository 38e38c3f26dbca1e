"""Runs the presets of `evolution.tasks` in this process, without a database."""

from evolution.engine.budget import Budget
from evolution.engine.evolution import Evolution
from evolution.tasks import alphabet, circles, double_pole, iris, xor

PRESETS = {
    preset.name: preset
    for module in (alphabet, circles, double_pole, iris, xor)
    for preset in module.PRESETS
}


def create_evolution(preset, seed=1, **overrides):
    preset = PRESETS[preset] if isinstance(preset, str) else preset
    return Evolution(preset, preset.resolve(overrides), seed)


def iterate_results(evolution, generations=None):
    """Yield each generation's result, within the preset's generation budget by default."""
    return evolution.run(Budget(generations or evolution.preset.generations))


def run_to_end(evolution, generations=None):
    """Return the last result and the last champion."""
    champion = None
    for result in iterate_results(evolution, generations):
        champion = result.champion or champion
    return result, champion
