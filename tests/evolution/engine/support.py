"""Reference implementations, and a task that records the networks it evaluates."""

import functools
import math

import numpy as np

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.evolution import Evolution
from evolution.engine.network import LINK, NODE, TRANSFERS, Network, NetworkSignature
from evolution.engine.preset import Preset
from evolution.engine.task import TEST_SET, Assessment, Evaluation, Task, serial_map

SIGNATURE = NetworkSignature("probe", ("a", "b", "c"), ("x", "y"))

REFERENCE_TRANSFERS = {
    "sigmoid": lambda x: (1 + math.tanh(x / 2)) / 2,
    "step": lambda x: float(x >= 0),
    "gaussian": lambda x: math.exp(-x * x),
    "saturated": lambda x: min(max(x, 0), 1),
    "linear": lambda x: x,
    "relu": lambda x: max(x, 0),
    "abs": abs,
    "softsign": lambda x: x / (1 + abs(x)),
    "square": lambda x: x * x,
    "hat": lambda x: max(1 - abs(x), 0),
    "tanh": math.tanh,
    "sine": math.sin,
}


def make_network(links, hidden=(), transfer="linear", steepness=1):
    """Links are (innovation, source, target, weight), with a fifth element for a recurrent one."""
    nodes = [(node, 0, steepness, TRANSFERS.index(transfer)) for node in (3, 4, *hidden)]
    genes = [(*link[:4], True, len(link) > 4) for link in links]
    return Network(SIGNATURE, np.array(nodes, NODE), np.array(genes, LINK))


def reference_forward(network, inputs, previous):
    """Return each neuron's activation by ID, given those of the previous time step."""
    nodes = {node["id"]: node for node in network.nodes}

    @functools.cache
    def compute_activation(node_id):
        if node_id not in nodes:
            return inputs[node_id]
        node = nodes[node_id]
        total = float(node["bias"])
        for _, source, target, weight, enabled, recurrent in network.links.tolist():
            if enabled and target == node_id:
                total += weight * (
                    previous.get(source, 0) if recurrent else compute_activation(source)
                )
        return REFERENCE_TRANSFERS[TRANSFERS[node["transfer"]]](float(node["steepness"]) * total)

    return {node_id: compute_activation(node_id) for node_id in nodes}


class RecordingTask(Task):
    """Takes its fitness from a function, and keeps every generation that it is shown."""

    signature, title, metric_name, supports_recurrent = SIGNATURE, "Probe", "Output", True

    def __init__(self, fitness):
        self.fitness, self.generations = fitness, []

    def evaluate(self, networks, context):
        (fitness,) = context.map(self.fitness, [networks])
        self.generations.append(networks)
        return Evaluation(np.asarray(fitness, float))

    def assess(self, network, config=TEST_SET, map_function=serial_map):
        return Assessment(float(np.nan_to_num(network([1, 1, 1])[0])), "")


def compute_regression_fitness(networks):
    inputs = np.array([[0, 1, 0], [1, 0, 1], [1, 1, 0]], np.float32)
    return -((networks.predict(inputs) - [[0.2, 0.9], [0.7, 0.1], [0.4, 0.4]]) ** 2).sum((1, 2))


def compute_random_fitness(networks):
    return np.random.default_rng(len(networks.genes.links)).random(len(networks))


def make_evolution(fitness=compute_regression_fitness, seed=0, ancestor=None, **settings):
    preset = Preset("probe", "Probe", "", Neat(), RecordingTask(fitness), NeatSettings())
    return Evolution(preset, preset.resolve(settings), seed, ancestor)


def run_generations(evolution, count):
    for _ in range(count):
        evolution.advance()
    return evolution.preset.task.generations


def get_genes(network):
    return network.nodes.tolist(), network.links.tolist()
