"""Config files and networks that neat-python itself reads and creates."""

import random
import re
from pathlib import Path

import neat

CONFIG_PATH = Path(__file__).parents[1] / "fixtures" / "neat.cfg"


def write_neat_config(directory, **overrides):
    text = CONFIG_PATH.read_text()
    for key, value in overrides.items():
        text, count = re.subn(rf"(?m)^{key} = .*", f"{key} = {value}", text)
        assert count == 1
    path = directory / "neat.cfg"
    path.write_text(text)
    return path


def create_neat_networks(directory, **overrides):
    """Return seeded networks with a few structural mutations each."""
    config = neat.Config(
        neat.DefaultGenome,
        neat.DefaultReproduction,
        neat.DefaultSpeciesSet,
        neat.DefaultStagnation,
        str(write_neat_config(directory, pop_size=12, **overrides)),
    )
    random.seed(0)
    genomes = list(neat.Population(config).population.values())
    for genome in genomes * 8:
        genome.mutate(config.genome_config)
    is_feed_forward = config.genome_config.feed_forward
    network_class = neat.nn.FeedForwardNetwork if is_feed_forward else neat.nn.RecurrentNetwork
    return [network_class.create(genome, config) for genome in genomes]
