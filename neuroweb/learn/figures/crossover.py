"""Crossover of two related genomes that have matching, disjoint and excess genes."""

from collections import Counter

from django import forms

from evolution.engine.formatting import format_count
from evolution.engine.network import to_document
from evolution.engine.random import create_stream
from evolution.web.alignment import align_genomes
from neuroweb.learn.figures.base import Figure, FigureData, create_seed_field, draw_diagram
from neuroweb.learn.figures.xor_genomes import (
    INPUT_A,
    INPUT_B,
    OUTPUT,
    build_genome,
    create_child,
    render_alignment,
)

# Their common ancestor has genes 1 to 4. No matching gene has the same weight in both.
PARENTS = {
    "A": build_genome(
        {OUTPUT: -0.5, 3: -1.5},
        [
            (1, INPUT_A, OUTPUT, 0.7, False),
            (2, INPUT_B, OUTPUT, 1.2, True),
            (3, INPUT_A, 3, 0.9, True),
            (4, 3, OUTPUT, -2.1, True),
            (5, INPUT_B, 3, 1.1, True),
        ],
    ),
    "B": build_genome(
        {OUTPUT: 0.2, 3: -0.4, 4: 0.3},
        [
            (1, INPUT_A, OUTPUT, -1.3, True),
            (2, INPUT_B, OUTPUT, -0.6, False),
            (3, INPUT_A, 3, -1.8, True),
            (4, 3, OUTPUT, 1.4, True),
            (6, INPUT_B, 4, 1.5, True),
            (7, 4, OUTPUT, -0.8, True),
        ],
    ),
}


class CrossoverForm(forms.Form):
    fitter = forms.ChoiceField(
        label="The fitter parent",
        choices=[(name, f"Parent {name}") for name in PARENTS],
        initial="A",
        widget=forms.RadioSelect,
    )
    seed = create_seed_field()


def compute_figure(fitter: str, seed: int) -> FigureData:
    """Return a child of `PARENTS`, of which `fitter` names the fitter one."""
    (other,) = PARENTS.keys() - {fitter}
    parents = [PARENTS[fitter], PARENTS[other]]
    child = create_child(parents, create_stream(seed, "breeding"))
    alignment = align_genomes(to_document(child), [to_document(parent) for parent in parents])
    counts = Counter(gene.parent_index for gene in alignment.columns)
    return {
        "summary": f"The child has the shape of parent {fitter}, with "
        f"{format_count(counts[0], 'link gene')} from {fitter} and {counts[1]} from {other}.",
        "panels": {
            **{f"parent-{name}": draw_diagram(parent) for name, parent in PARENTS.items()},
            "child": draw_diagram(child),
            "genes": render_alignment(alignment),
        },
    }


FIGURE = Figure(CrossoverForm, compute_figure)
