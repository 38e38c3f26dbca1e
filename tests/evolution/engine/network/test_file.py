import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolution.engine import InputError, load_network
from evolution.engine.network import (
    MAX_FILE_BYTES,
    format_document,
    from_document,
    parse_network,
    to_document,
)
from tests.evolution.engine.support import (
    compute_random_fitness,
    get_genes,
    make_evolution,
    make_network,
    run_generations,
)

SMALL = make_network([(0, 0, 7, 0.1), (1, 7, 3, 2), (2, 3, 7, -1, True)], hidden=[7])
TEXT = format_document(to_document(SMALL))


def test_text_does_not_depend_on_the_order_of_a_stored_documents_keys():
    assert format_document(json.loads(json.dumps(to_document(SMALL), sort_keys=True))) == TEXT


def test_evolved_networks_round_trip_exactly():
    evolution = make_evolution(
        compute_random_fitness, population=20, add_node=0.5, recurrent=0.3, mutate_steepness=1
    )
    for saved in run_generations(evolution, 20)[-1]:
        loaded = parse_network(format_document(to_document(saved)).encode())
        assert (loaded.signature, get_genes(loaded)) == (saved.signature, get_genes(saved))


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(json.loads(TEXT), indent="\t", sort_keys=True).replace("2.0", "2").encode(),
    ],
)
def test_file_saved_again_by_an_editor_reads_the_same(data):
    assert get_genes(parse_network(data)) == get_genes(SMALL)


def test_order_of_genes_in_a_file_does_not_matter():
    document = to_document(SMALL)
    document["neurons"].reverse()
    document["links"].reverse()
    assert get_genes(from_document(document)) == get_genes(SMALL)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"neuroweb-network"', '"other"', "not a network file"),
        ('"version": 1', '"version": 3', "format version 3"),
        ("}\n", "", "not valid JSON"),
        ('"weight": 2.0', '"weight": NaN', r"links\.1\.weight"),
        ('"weight": 2.0', '"weight": 1e39', r"links\.1\.weight"),
        ('"linear"', '"cosine"', "'cosine' is not one of"),
        ('"source": 7', '"source": 8', "link 1 starts at 8"),
        ('"source": 3', '"source": 0', "link 2 starts at 0"),
        ('"target": 3', '"target": 1', "link 1 ends at 1"),
        ('"recurrent": true', '"recurrent": false', "cycle"),
        ('"id": 4', '"id": 5', "the output 'y' has no neuron"),
        ('"id": 7', '"id": 3', "two neurons have the id 3"),
        ('"id": 7', '"id": 1', "the id of an input"),
        ('"innovation": 2', '"innovation": 1', "two links have the innovation 1"),
    ],
)
def test_invalid_file_error_names_the_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_network(TEXT.replace(old, new).encode())


def test_missing_and_oversized_files_are_rejected(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_network(tmp_path / "none.json")
    (tmp_path / "big.json").write_text(TEXT + " " * MAX_FILE_BYTES)
    with pytest.raises(InputError, match="at most 5 MB"):
        load_network(tmp_path / "big.json")


@given(
    st.sampled_from(["neurons", "links"]),
    st.integers(0, 2),
    st.integers(-2, 9) | st.integers() | st.floats() | st.text() | st.none() | st.booleans(),
    st.data(),
)
def test_mutated_document_is_rejected_or_compiles_within_bounds(part, index, value, data):
    document = to_document(SMALL)
    gene = document[part][index]
    gene[data.draw(st.sampled_from(sorted(gene)))] = value
    with contextlib.suppress(InputError):
        compiled = from_document(document).compiled
        node_ops = compiled.node_ops[: compiled.starts[1]]
        assert node_ops["row"].max() < compiled.row_count
        assert (
            compiled.weighted_inputs[: node_ops["stop"].max()]["row"] < compiled.row_count
        ).all()


def test_loading_needs_no_django_and_numba_waits_for_the_first_call(tmp_path):
    (tmp_path / "net.json").write_text(TEXT)
    program = (
        "import sys; from evolution.engine import load_network; net = load_network(sys.argv[1]);"
        "print('numba' in sys.modules, net([5, 0, 0])[0], 'django' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "net.json"])
    assert printed.split() == [b"False", b"1.0", b"False"]


def test_file_in_the_manual_computes_xor():
    example = Path("docs/networks.md").read_text().split("```json")[1].split("```")[0]
    outputs = parse_network(example.encode())([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert outputs[:, 0].tolist() == [0, 1, 1, 0]
