"""Volná's Figure 3, on weight seeds that the search did not see."""

from functools import partial
from typing import Any

import numpy as np

from evolution.engine import random
from evolution.engine.algorithms.transfer_search.chromosome import build_network, parse_chromosome
from evolution.engine.algorithms.transfer_search.settings import TransferSearchSettings
from evolution.engine.algorithms.transfer_search.training import train_weights
from evolution.engine.arrays import Float64Array, IntArray
from evolution.engine.layered import replace_parameters
from evolution.engine.supervised import SupervisedTask
from evolution.engine.task import GenerationContext

# Each curve is the mean over networks that have one of these alleles in every unit.
HOMOGENEOUS_ALLELES = {"Sigmoid": "1234567", "Step": "T", "Gaussian": "G", "Saturated linear": "L"}
CURVE_POINT_COUNT = 46


def compare_chromosomes(
    task: SupervisedTask,
    context: GenerationContext[TransferSearchSettings],
    published: IntArray | None,
    found: IntArray,
) -> dict[str, Any]:
    """Return training curves of homogeneous chromosomes, the published one and the found one."""
    settings = context.settings
    groups = {
        name: [parse_chromosome(allele * len(found)) for allele in alleles]
        for name, alleles in HOMOGENEOUS_ALLELES.items()
    }
    if published is not None and len(published) == len(found):
        groups["Volná’s best"] = [published]
    groups["This run’s best"] = [found]
    keys = [
        random.derive_key(context.run_seed, "comparison", n)
        for n in range(settings.comparison_seeds)
    ]
    generations = np.unique(
        np.linspace(0, settings.comparison_generations, CURVE_POINT_COUNT, dtype=int)
    )

    curves = []
    for name, chromosomes in groups.items():
        trials = [(key, chromosome) for key in keys for chromosome in chromosomes]
        histories, wrong = zip(
            *context.map(partial(_train_and_test, task, settings), trials), strict=True
        )
        by_seed = np.reshape(histories, (len(keys), len(chromosomes), -1)).mean(axis=1)
        errors = by_seed[:, generations]
        curves.append(
            {
                "name": name,
                "mean": errors.mean(axis=0).round(2).tolist(),
                "spread": errors.std(axis=0, ddof=1).round(2).tolist(),
                "mean_wrong": round(float(np.mean(wrong)), 1),
                "fewest_wrong": min(wrong),
            }
        )
    return {"seeds": len(keys), "generations": generations.tolist(), "curves": curves}


def _train_and_test(
    task: SupervisedTask, settings: TransferSearchSettings, trial: tuple[np.uint64, IntArray]
) -> tuple[Float64Array, int]:
    """Return the error in each generation, and the wrong bits of the best weights."""
    key, chromosome = trial
    trained = train_weights(task, settings, settings.comparison_generations, key, chromosome)
    network = replace_parameters(build_network(chromosome, task.signature), trained.parameters)
    return trained.history, int(task.find_wrong_bits(network).sum())
