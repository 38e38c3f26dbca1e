from evolution.web.alignment import align_genomes
from tests.support.records import make_document, make_link


def make_genome(weights, disabled=(), hidden=5):
    """Innovation n links the first input to a neuron of its own."""
    links = [make_link(n, 0, 2 + n, weight, n not in disabled) for n, weight in weights.items()]
    return make_document(links, hidden)


def test_genes_are_matching_disjoint_or_excess_and_traced_to_their_parent():
    fitter, other = make_genome({0: 1.0, 1: 1.0, 4: 1.0}), make_genome({0: 2.0, 2: 2.0})
    alignment = align_genomes(make_genome({0: 2.0, 1: 1.0, 4: 1.0}), [fitter, other])

    assert [(c.innovation, c.gene_class, c.parent_index) for c in alignment.columns] == [
        (0, "matching", 1),
        (1, "disjoint", 0),
        (2, "disjoint", None),
        (4, "excess", 0),
    ]
    assert alignment.mutation_counts == {}


def test_each_kind_of_mutation_is_marked():
    parent = make_genome({0: 1.0, 1: 1.0, 2: 1.0, 3: 1.0, 4: 1.0}, disabled={3})
    child = make_genome({0: 1.0, 1: 0.5, 2: 1.0, 3: 1.0, 5: 1.0}, disabled={2})
    alignment = align_genomes(child, [parent])

    mutations = [column.mutation for column in alignment.columns]
    assert mutations == ["", "reweighted", "disabled", "enabled", "deleted", "added"]
    assert [column.innovation for column in alignment.structural_mutations] == [2, 3, 4, 5]


def test_enabled_flag_inherited_from_either_parent_is_no_mutation():
    parents = [make_genome({0: 1.0}), make_genome({0: 1.0}, disabled={0})]
    assert align_genomes(make_genome({0: 1.0}, disabled={0}), parents).mutation_counts == {}


def test_added_deleted_and_changed_neurons_are_described():
    parent, child = make_genome({}, hidden=1), make_genome({}, hidden=2)
    assert align_genomes(parent, [child]).neuron_changes == ["neuron 4 was deleted"]
    child["neurons"][1] |= {"bias": 1.0, "transfer": "relu"}
    assert align_genomes(child, [parent]).neuron_changes == [
        "neuron 3 has a new transfer function and bias",
        "neuron 4 (gaussian) was added",
    ]
