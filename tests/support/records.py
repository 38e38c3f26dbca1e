"""Stored runs of any shape and size, made without evolving them."""

import math
import random
from itertools import product

from django.utils import timezone

from evolution.engine.network import TRANSFERS, from_document, to_document
from evolution.engine.network.schema import FORMAT, VERSION
from evolution.models import Generation, Genome, Run, Species
from evolution.runs.registry import get_preset

POPULATION = 150
SPECIES_LIFETIME = 40


def build_run(overrides=None, **fields):
    settings = get_preset("xor").resolve(overrides or {}).model_dump()
    defaults = {"preset": "xor", "task": "xor", "settings": settings, "seed": 1, "version": "0.1.0"}
    state = {"status": "finished", "lease_renewed_at": timezone.now()}
    return Run(**defaults | state | fields)


def make_run(overrides=None, **fields):
    run = build_run(overrides, **fields)
    run.save()
    return run


def add_generations(run, numbers, **metrics):
    """Store generations. Each metric is a value, or a function of the generation number."""
    rows = []
    for number in numbers:
        oldest = number // SPECIES_LIFETIME + 1
        best = math.log(number) + math.sin(number) / 5
        fields = {
            **{"number": number, "seconds": number / 100, "evaluations": number * POPULATION},
            **{"moves": 0, "population": POPULATION, "strength": float(number)},
            **{"best_fitness": best, "mean_fitness": best / 2, "fitness_std": 0.5},
            **{"neurons": 1, "links": 5, "mean_neurons": 0.5, "mean_links": 4.0},
            "threshold": 3 + math.cos(number / 9),
            "species_sizes": [[oldest + age, POPULATION // 10] for age in range(10)],
        }
        fields |= {name: f(number) if callable(f) else f for name, f in metrics.items()}
        rows.append(Generation(run=run, **fields))
    Generation.objects.bulk_create(rows, batch_size=500)
    last = rows[-1]
    run.generation, run.evaluations, run.seconds = last.number, last.evaluations, last.seconds
    run.best_fitness, run.strength = last.best_fitness, last.strength
    run.save()
    return run


def make_link(innovation, source, target, weight=1.0, enabled=True, recurrent=False):
    endpoints = {"innovation": innovation, "source": source, "target": target}
    return endpoints | {"weight": weight, "enabled": enabled, "recurrent": recurrent}


def make_document(links, hidden=0, inputs=None, outputs=None):
    """Return a valid network document, for XOR unless it is given other inputs or outputs."""
    signature = get_preset("xor").task.signature
    inputs, outputs = inputs or list(signature.inputs), outputs or list(signature.outputs)
    neurons = [
        {
            "id": len(inputs) + i,
            "transfer": TRANSFERS[i % len(TRANSFERS)],
            "steepness": 1.0,
            "bias": 0.0,
        }
        for i in range(len(outputs) + hidden)
    ]
    document = {"format": FORMAT, "version": VERSION, "task": "xor", "origin": None}
    document |= {"inputs": inputs, "outputs": outputs, "neurons": neurons, "links": links}
    return to_document(from_document(document))


def make_dense_document(inputs=24, hidden=100, links=600, layers=7):
    rng = random.Random(0)
    outputs = range(inputs, inputs + 4)
    hidden_ids = range(outputs.stop, outputs.stop + hidden)
    depth = dict.fromkeys(range(inputs), 0) | {n: 1 + n % layers for n in hidden_ids}
    depth |= dict.fromkeys(outputs, layers + 1)
    pairs = [(a, b) for a, b in product(depth, repeat=2) if depth[a] < depth[b]]
    genes = [
        make_link(n, *pair, rng.gauss(0, 1)) for n, pair in enumerate(rng.sample(pairs, links))
    ]
    names = [f"input {n}" for n in range(inputs)]
    return make_document(genes, hidden, names, ["up", "down", "left", "right"])


def add_champion(run, generation=1, document=None, **fields):
    document = document or make_document([make_link(0, 0, 2), make_link(1, 1, 2, -2.0)])
    network = from_document(document)
    assessment = {
        "strength": 3.0,
        "summary": f"Champion of generation {generation}",
        "figures": {"rows_right": 3},
    }
    defaults = {"is_champion": True, "assessment": assessment, "fitness": 2.5, "species_number": 1}
    run.champion = Genome.objects.create(
        run=run,
        generation=generation,
        document=document,
        neurons=network.hidden_count,
        links=network.link_count,
        **defaults | fields,
    )
    run.save()
    return run.champion


def add_species(run, number=1, **fields):
    return Species.objects.create(
        run=run, number=number, **{"created_generation": 1, "peak_size": 15} | fields
    )
