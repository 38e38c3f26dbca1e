"""Runs neat-python with a preset's settings."""

import configparser
import random
import statistics
import time

import neat

from evolution.engine.algorithms.neat import speciation
from evolution.engine.random import derive_key
from tests.support.peer_games import FITNESS_FACTORIES

# neat-python's sigmoid has this steepness built in.
BUILT_IN_STEEPNESS = 5
# The value in neat-python's examples. Its distance function differs from ours: at our initial
# threshold it creates hundreds of species, and speciation dominates its time.
INITIAL_THRESHOLD = 3.0


def evolve_peer(preset, settings, seed, generations, config_directory):
    """Return a run's CPU seconds, generation and move counts, and final mean network size."""
    random.seed(seed)
    signature = preset.task.signature
    config = _build_config(signature, settings, config_directory / "peer.ini")
    compute_fitness, move_counts = FITNESS_FACTORIES[preset.name](settings), []

    def evaluate_genomes(genomes, config):
        networks = [neat.nn.FeedForwardNetwork.create(genome, config) for _, genome in genomes]
        key = derive_key(seed, "fitness", population.generation)
        fitness, move_count = compute_fitness([network.activate for network in networks], key)
        move_counts.append(move_count)
        for (_, genome), value in zip(genomes, fitness, strict=True):
            genome.fitness = value
        # neat-python has no target species count, so its threshold adapts by our rule.
        species_config = config.species_set_config
        species_config.compatibility_threshold = speciation.adapt_threshold(
            species_config.compatibility_threshold,
            len(population.species.species),
            settings.target_species,
        )

    # Compile the fitness function's kernels before the clock starts.
    compute_fitness([lambda inputs: [0.0] * len(signature.outputs)], derive_key(seed, "fitness", 0))
    population = neat.Population(config)
    start = time.process_time()
    population.run(evaluate_genomes, generations)
    seconds = time.process_time() - start
    nodes, links = zip(*(genome.size() for genome in population.population.values()), strict=True)
    return {
        "seconds": seconds,
        "generations": len(move_counts),
        "moves": sum(move_counts),
        "neurons": statistics.mean(nodes) - len(signature.outputs),
        "links": statistics.mean(links),
        "species": len(population.species.species),
    }


def _build_config(signature, settings, path):
    def build_float_options(name, mean, deviation, rate):
        values = {
            "init_mean": mean,
            "init_stdev": deviation,
            "init_type": "gaussian",
            "mutate_rate": rate * (1 - settings.replace_weight),
            "replace_rate": rate * settings.replace_weight,
            "mutate_power": settings.weight_step,
            "min_value": -settings.max_weight,
            "max_value": settings.max_weight,
        }
        return {f"{name}_{key}": value for key, value in values.items()}

    def build_constant_options(name, value):
        return {f"{name}_default": value, f"{name}_options": value, f"{name}_mutate_rate": 0}

    initial_link_count = (
        settings.initial_connections * len(signature.inputs) * len(signature.outputs)
    )
    parser = configparser.ConfigParser()
    parser.read_dict(
        {
            "NEAT": {
                "pop_size": settings.population,
                "fitness_criterion": "max",
                "fitness_threshold": 0,
                "no_fitness_termination": True,
                "reset_on_extinction": True,
            },
            "DefaultGenome": {
                "num_inputs": len(signature.inputs),
                "num_outputs": len(signature.outputs),
                "num_hidden": 0,
                "feed_forward": True,
                "initial_connection": f"partial_direct {settings.initial_connections}",
                "compatibility_disjoint_coefficient": settings.disjoint_coefficient,
                "compatibility_weight_coefficient": settings.weight_coefficient,
                "conn_add_prob": settings.add_connection,
                "conn_delete_prob": settings.delete_connection,
                "node_add_prob": settings.add_node,
                "node_delete_prob": settings.delete_node,
                "single_structural_mutation": False,
                "structural_mutation_surer": "default",
                "enabled_default": True,
                # neat-python's rate is per link, and toggle_connection is per child.
                "enabled_mutate_rate": settings.toggle_connection / initial_link_count,
                "enabled_rate_to_true_add": 0,
                "enabled_rate_to_false_add": 0,
                **build_float_options("weight", 0, settings.initial_weight, settings.mutate_weight),
                **build_float_options("bias", 0, settings.initial_weight, settings.mutate_weight),
                **build_float_options("response", settings.steepness / BUILT_IN_STEEPNESS, 0, 0),
                **build_constant_options("activation", "sigmoid"),
                **build_constant_options("aggregation", "sum"),
            },
            "DefaultSpeciesSet": {"compatibility_threshold": INITIAL_THRESHOLD},
            "DefaultStagnation": {
                "species_fitness_func": {"best": "max", "mean": "mean"}[
                    settings.stagnation_measure
                ],
                "max_stagnation": settings.max_stagnation or 10**9,
                "species_elitism": settings.spared_species,
            },
            "DefaultReproduction": {
                "elitism": 1,
                "survival_threshold": settings.survival,
                "min_species_size": 1,
            },
        }
    )
    with path.open("w") as file:
        parser.write(file)
    component_types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    return neat.Config(*component_types, neat.DefaultStagnation, str(path))
