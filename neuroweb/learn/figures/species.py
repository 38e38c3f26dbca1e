"""One evolved population, divided into species under a chosen compatibility threshold."""

from functools import cache
from typing import NamedTuple

import numpy as np
from django import forms
from django.template.loader import render_to_string

from evolution.engine.algorithms.neat import Neat, NeatSettings
from evolution.engine.algorithms.neat.params import build_params
from evolution.engine.algorithms.neat.speciation import assign_species, compute_distance
from evolution.engine.arrays import Float64Array
from evolution.engine.network import NetworkBatch
from neuroweb.learn.figures.base import Figure, FigureData, create_float_slider, draw_diagram
from neuroweb.learn.figures.populations import iterate_populations
from neuroweb.learn.figures.xor_genomes import STEEPNESS, TASK

SETTINGS = NeatSettings(population=60, target_species=5, add_node=0.2, steepness=STEEPNESS)
SEED = 1
GENERATION_COUNT = 20
# What the step's text asks the reader to reach.
EXERCISE_SPECIES_COUNT = 6
MAX_DRAWN_REPRESENTATIVES = 4
# The width and height of the map in SVG user units, without its margin.
MAP_SIZE = 300


class SpeciesForm(forms.Form):
    threshold = create_float_slider("Threshold", 0.4, 0.05, 3, step=0.05)


class MappedPopulation(NamedTuple):
    networks: NetworkBatch
    # Each network's x and y from 0 to `MAP_SIZE`, as text, which templates render faster.
    positions: list[list[str]]


def compute_figure(threshold: float) -> FigureData:
    """Return the map of the species, and the representatives of the largest."""
    networks, positions = _evolve_population()
    species_indices = assign_species(
        networks.genes,
        parents=networks.genes,
        representatives=np.empty(0, np.int64),
        threshold=threshold,
        target=len(networks),
        params=build_params(SETTINGS)[0],
    )
    # The first member of a species is its representative.
    _, representatives, sizes = np.unique(species_indices, return_index=True, return_counts=True)
    members = [
        {
            "species_id": str(species_index + 1),
            "position": positions[index],
            "representative_position": positions[representatives[species_index]],
            "is_representative": index == representatives[species_index],
        }
        for index, species_index in enumerate(species_indices)
    ]
    largest = [
        (index + 1, sizes[index], draw_diagram(networks[representatives[index]]))
        for index in np.argsort(-sizes, kind="stable")[:MAX_DRAWN_REPRESENTATIVES]
    ]
    return {
        "summary": f"{len(networks)} networks form {len(sizes)} species. "
        f"The largest has {sizes.max()}.",
        "is_solved": len(sizes) == EXERCISE_SPECIES_COUNT,
        "panels": {
            "map": render_to_string("learn/panels/species_map.html", {"members": members}),
            "largest": render_to_string("learn/panels/representatives.html", {"species": largest}),
        },
    }


@cache
def _evolve_population() -> MappedPopulation:
    *_, population = iterate_populations(Neat(), TASK, SETTINGS, SEED, GENERATION_COUNT)
    params, links = build_params(SETTINGS)[0], [network.links for network in population.networks]
    distances = np.array([[compute_distance(a, b, params) for b in links] for a in links])
    return MappedPopulation(population.networks, _embed_in_plane(distances).astype(str).tolist())


def _embed_in_plane(distances: Float64Array) -> Float64Array:
    """Return positions that approximate `distances`, by classical multidimensional scaling."""
    centering = np.eye(len(distances)) - 1 / len(distances)
    eigenvalues, eigenvectors = np.linalg.eigh(-centering @ distances**2 @ centering / 2)
    positions = eigenvectors[:, [-1, -2]] * np.sqrt(eigenvalues[[-1, -2]])
    positions -= (positions.min(axis=0) + positions.max(axis=0)) / 2
    return np.asarray(MAP_SIZE / 2 * (1 + positions / np.abs(positions).max())).round(1)


FIGURE = Figure(SpeciesForm, compute_figure)
