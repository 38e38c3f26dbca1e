"""Aligns a child's genes with its parents' by innovation number (Langhoff, Figures 7 to 9)."""

from collections import ChainMap, Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from evolution.diagram import get_node_names

Gene = dict[str, Any]
NetworkDocument = dict[str, Any]


class AlignedGene(NamedTuple):
    """One innovation number in the child and in each parent. None where a genome lacks it."""

    innovation: int
    source: str
    target: str
    parents: list[Gene | None]
    child: Gene | None
    # "matching", "disjoint" or "excess". Empty with one parent, or if neither has the gene.
    gene_class: str
    # The parent whose weight equals the child's; the fitter one if both do.
    parent_index: int | None
    # "added", "deleted", "enabled", "disabled", "reweighted" or empty.
    mutation: str

    @property
    def css_classes(self) -> str:
        if self.mutation:
            return f"mutated {self.mutation}"
        return f"parent-{self.parent_index}" if self.child else "absent"


@dataclass(frozen=True)
class Alignment:
    """The link genes in order of innovation, and a description of each neuron mutation."""

    columns: list[AlignedGene]
    neuron_changes: list[str]

    @property
    def parent_rows(self) -> list[tuple[Gene | None, ...]]:
        return list(zip(*(column.parents for column in self.columns), strict=True))

    @property
    def structural_mutations(self) -> list[AlignedGene]:
        return [column for column in self.columns if column.mutation not in ("", "reweighted")]

    @property
    def mutation_counts(self) -> dict[str, int]:
        return dict(Counter(column.mutation for column in self.columns if column.mutation))


def align_genomes(child: NetworkDocument, parents: list[NetworkDocument]) -> Alignment:
    """Align a child with its one or two parents, of which the fitter comes first."""
    child_links, *parent_links = (
        {link["innovation"]: link for link in genome["links"]} for genome in (child, *parents)
    )
    # Genes beyond the last innovation of either parent are excess.
    excess_boundary = min(max(links, default=-1) for links in parent_links)
    names = ChainMap(*map(get_node_names, (child, *parents)))
    columns = []
    for innovation, link in sorted(ChainMap(child_links, *parent_links).items()):
        gene = child_links.get(innovation)
        parent_genes = [links.get(innovation) for links in parent_links]
        parent_index = _find_parent_index(gene, parent_genes)
        columns.append(
            AlignedGene(
                innovation,
                names[link["source"]],
                names[link["target"]],
                parent_genes,
                gene,
                _classify_gene(parent_genes, is_past_boundary=innovation > excess_boundary),
                parent_index,
                _classify_mutation(gene, parent_genes, parent_index),
            )
        )
    return Alignment(columns, _describe_neuron_changes(child, parents, names))


def _classify_gene(parent_genes: list[Gene | None], *, is_past_boundary: bool) -> str:
    if len(parent_genes) < 2 or not any(parent_genes):
        return ""
    if all(parent_genes):
        return "matching"
    return "excess" if is_past_boundary else "disjoint"


def _find_parent_index(gene: Gene | None, parent_genes: list[Gene | None]) -> int | None:
    for index, parent_gene in enumerate(parent_genes):
        if gene and parent_gene and parent_gene["weight"] == gene["weight"]:
            return index
    return None


def _classify_mutation(
    gene: Gene | None, parent_genes: list[Gene | None], parent_index: int | None
) -> str:
    if gene is None:
        # A gene that only the less fit parent has is never inherited.
        return "deleted" if parent_genes[0] else ""
    if not any(parent_genes):
        return "added"
    if all(other["enabled"] != gene["enabled"] for other in parent_genes if other):
        return "enabled" if gene["enabled"] else "disabled"
    return "reweighted" if parent_index is None else ""


def _describe_neuron_changes(
    child: NetworkDocument, parents: list[NetworkDocument], names: Mapping[int, str]
) -> list[str]:
    child_neurons, *parent_neurons = (
        {neuron["id"]: neuron for neuron in genome["neurons"]} for genome in (child, *parents)
    )
    deleted_ids = sorted(parent_neurons[0].keys() - child_neurons.keys())
    changes = [f"{names[neuron_id]} was deleted" for neuron_id in deleted_ids]
    for neuron_id, neuron in child_neurons.items():
        parent_genes = [neurons[neuron_id] for neurons in parent_neurons if neuron_id in neurons]
        attributes = [
            "transfer function" if attribute == "transfer" else attribute
            for attribute in ("transfer", "steepness", "bias")
            if all(other[attribute] != neuron[attribute] for other in parent_genes)
        ]
        if not parent_genes:
            changes.append(f"{names[neuron_id]} ({neuron['transfer']}) was added")
        elif attributes:
            changes.append(f"{names[neuron_id]} has a new {' and '.join(attributes)}")
    return changes
