"""A line of descent in which the reader chooses each mutation."""

from django import forms

from evolution.engine.network import to_document
from evolution.engine.random import create_stream
from evolution.web.alignment import Alignment, align_genomes
from neuroweb.learn.figures.base import (
    Figure,
    FigureData,
    build_classifier_data,
    create_seed_field,
)
from neuroweb.learn.figures.xor_genomes import (
    INPUT_A,
    INPUT_B,
    OUTPUT,
    TASK,
    build_genome,
    create_child,
    render_alignment,
)

ANCESTOR = build_genome(
    {OUTPUT: -0.5}, [(1, INPUT_A, OUTPUT, 1.0, True), (2, INPUT_B, OUTPUT, 0.8, True)]
)
# The setting that each letter of `mutations` stands for.
MUTATIONS = {"n": "add_node", "l": "add_connection", "w": "mutate_weight", "t": "toggle_connection"}
MAX_MUTATION_COUNT = 30


class MutationForm(forms.Form):
    mutations = forms.RegexField(
        rf"^[{''.join(MUTATIONS)}]*\Z",
        initial="",
        max_length=MAX_MUTATION_COUNT,
        required=False,
        error_messages={"invalid": f"Use only the letters {', '.join(MUTATIONS)}."},
        widget=forms.HiddenInput({"data-max-length": MAX_MUTATION_COUNT}),
    )
    seed = create_seed_field()


def compute_figure(mutations: str, seed: int) -> FigureData:
    """Apply each of `mutations` to the previous result, and compare the last with its parent."""
    parent = child = ANCESTOR
    for index, letter in enumerate(mutations):
        stream = create_stream(seed, "breeding", index)
        parent, child = child, create_child([child], stream, MUTATIONS[letter])
    alignment = align_genomes(to_document(child), [to_document(parent)])
    data = build_classifier_data(TASK, child)
    data["panels"]["genes"] = render_alignment(alignment)
    sentences = [_describe_mutation(mutations[-1:], alignment), data["summary"]]
    if len(mutations) == MAX_MUTATION_COUNT:
        sentences.append(f"That was the last of {MAX_MUTATION_COUNT}: undo, or start again.")
    data["summary"] = " ".join(sentences)
    return data


def _describe_mutation(letter: str, alignment: Alignment) -> str:
    if not letter:
        return "The smallest network: no hidden neuron."
    if MUTATIONS[letter] == "mutate_weight":
        return "The weights and biases moved a little."
    if not alignment.structural_mutations:
        return "No free pair of neurons was found. Add a neuron first."
    if MUTATIONS[letter] == "add_node":
        incoming, outgoing = (gene for gene in alignment.columns if gene.mutation == "added")
        return f"{incoming.target.capitalize()} split {incoming.source} → {outgoing.target}."
    (gene,) = alignment.structural_mutations
    return f"The link {gene.source} → {gene.target} was {gene.mutation}."


FIGURE = Figure(MutationForm, compute_figure, warmup_values={"mutations": "n"})
