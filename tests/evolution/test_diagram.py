import json
import math
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolution.diagram import render_svg
from evolution.diagram.layout import compute_layout
from evolution.diagram.svg import GLYPHS, RADIUS
from evolution.engine.network import TRANSFERS, from_document, to_document
from tests.evolution.engine.support import compute_random_fitness, make_evolution, run_generations
from tests.support.records import make_dense_document, make_document, make_link


def get_shapes(document):
    elements = ElementTree.fromstring(render_svg(document)).iterfind(".//*[@data-gene]")
    return {shape.get("data-gene"): shape for shape in elements}


def test_transfer_functions_have_distinct_glyphs():
    assert len({GLYPHS[name] for name in TRANSFERS}) == len(TRANSFERS)


@pytest.mark.parametrize("layers", [1, 7, 40])
def test_hundred_neurons_never_overlap_and_signals_flow_to_the_right(layers):
    document = make_dense_document(layers=layers)
    positions, width, height = compute_layout(document)
    neurons = [positions[neuron["id"]] for neuron in document["neurons"]]

    assert min(math.dist(a, b) for a, b in combinations(neurons, 2)) > 2 * RADIUS + 4
    assert all(
        positions[gene["source"]][0] < positions[gene["target"]][0] for gene in document["links"]
    )
    assert all(0 <= x <= width and 0 <= y <= height for x, y in positions.values())
    assert height < 800


def test_link_shows_the_sign_and_size_of_its_weight():
    shapes = get_shapes(make_document([make_link(0, 0, 2, 0.1), make_link(1, 1, 2, -3.0)]))
    weak, strong = shapes["link 0"], shapes["link 1"]
    assert (weak.get("class"), strong.get("class")) == ("link positive", "link negative")
    assert float(weak.get("stroke-width")) < float(strong.get("stroke-width"))


def test_recurrent_links_are_dashed_and_disabled_ones_are_left_out():
    loops = [make_link(2, 2, 3, recurrent=True), make_link(3, 3, 3, recurrent=True)]
    shapes = get_shapes(
        make_document([make_link(0, 0, 3, enabled=False), make_link(1, 3, 2), *loops], hidden=1)
    )
    dashed = {gene for gene, shape in shapes.items() if shape.get("stroke-dasharray")}
    assert dashed == {"link 2", "link 3"}
    assert "link 0" not in shapes


def test_neuron_without_path_to_output_is_dimmed():
    shapes = get_shapes(
        make_document([make_link(0, 0, 3), make_link(1, 3, 2), make_link(2, 0, 4)], hidden=2)
    )
    assert [n for n in (2, 3, 4) if shapes[f"neuron {n}"].get("stroke-opacity")] == [4]


@pytest.mark.parametrize("links", [[], [make_link(0, 0, 2, 0.0)]])
def test_network_without_any_weight_is_still_drawn(links):
    assert "neuron 2" in get_shapes(make_document(links))


def test_names_are_escaped():
    svg = render_svg(make_document([make_link(0, 0, 1)], inputs=["<b>a & b"], outputs=['"out"']))
    labels = ElementTree.fromstring(svg).iterfind(".//{*}text")
    assert [label.text for label in labels] == ["<b>a & b", '"out"']


def test_notebook_diagram_does_not_import_django(tmp_path):
    document = make_document([make_link(0, 0, 2)])
    (path := tmp_path / "network.json").write_text(json.dumps(document))
    code = (
        "import sys, neuroweb; svg = neuroweb.load_network(sys.argv[1])._repr_svg_();"
        "assert 'django' not in sys.modules; sys.stdout.buffer.write(svg.encode())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path]).decode() == render_svg(
        document
    )


def test_different_diagrams_share_no_id():
    documents = [make_document([make_link(0, 2, 2, weight, recurrent=True)]) for weight in (1, 2)]
    ids = [ElementTree.fromstring(render_svg(each)).find("*[@id]").get("id") for each in documents]
    assert ids[0] != ids[1]
    assert get_shapes(documents[1])["link 0"].get("marker-end") == f"url(#{ids[1]})"


def test_notebook_diagram_keeps_the_strongest_of_30_000_links():
    links = [make_link(index, index // 30, 1000 + index % 30, index) for index in range(30_000)]
    names = [f"x{index}" for index in range(1030)]
    svg = from_document(make_document(links, 0, names[:1000], names[1000:]))._repr_svg_()
    paths = ElementTree.fromstring(svg).iterfind(".//*[@data-source]")
    assert [path.get("data-gene") for path in paths] == [f"link {n}" for n in range(28_000, 30_000)]
    assert "The 2,000 strongest of 30,000 links" in svg
    assert len(svg) < 1_000_000


def assert_diagram_is_complete(document):
    """Check that every gene is drawn, without overlap, and hidden layers run left to right."""
    links = [gene for gene in document["links"] if gene["enabled"]]
    neuron_ids = [neuron["id"] for neuron in document["neurons"]]
    expected = {f"link {gene['innovation']}" for gene in links}
    assert set(get_shapes(document)) == expected | {f"neuron {node}" for node in neuron_ids}

    positions, width, height = compute_layout(document)
    assert all(0 <= x <= width and 0 <= y <= height for x, y in positions.values())
    for first, second in combinations(neuron_ids, 2):
        assert math.dist(positions[first], positions[second]) > 2 * RADIUS
    output_ids = neuron_ids[: len(document["outputs"])]
    for gene in links:
        if not gene["recurrent"] and gene["source"] not in output_ids:
            assert positions[gene["source"]][0] < positions[gene["target"]][0]


def test_hidden_neuron_without_enabled_input_precedes_its_target():
    links = [make_link(0, 0, 4, enabled=False), make_link(1, 4, 3), make_link(2, 3, 2)]
    assert_diagram_is_complete(make_document(links, hidden=2))


@st.composite
def generate_documents(draw_value):
    """Generate any valid topology with 2 inputs, 2 outputs and up to 6 hidden neurons."""
    hidden_count = draw_value(st.integers(0, 6))
    neuron_ids = draw_value(st.permutations(range(2, 4 + hidden_count)))
    forward = [(*pair, False) for pair in combinations([0, 1, *neuron_ids], 2) if pair[1] > 1]
    recurrent = [(source, target, True) for source in neuron_ids for target in neuron_ids]
    endpoints = draw_value(st.lists(st.sampled_from(forward + recurrent), unique=True))
    weights = st.sampled_from([0.0, 1e-20, 1.0, -1e20])
    links = [
        make_link(
            index, source, target, draw_value(weights), draw_value(st.booleans()), is_recurrent
        )
        for index, (source, target, is_recurrent) in enumerate(endpoints)
    ]
    return make_document(links, hidden_count, outputs=["x", "y"])


@settings(max_examples=100)
@given(generate_documents())
def test_every_valid_topology_is_drawn(document):
    assert_diagram_is_complete(document)


@pytest.mark.parametrize("initial_connections", [0, 1])
def test_every_network_from_the_operators_is_drawn(initial_connections):
    rates = {"add_node": 0.6, "add_connection": 0.6, "toggle_connection": 0.8, "recurrent": 0.3}
    rates |= {"delete_node": 0.1, "delete_connection": 0.2}
    evolution = make_evolution(
        compute_random_fitness, population=10, initial_connections=initial_connections, **rates
    )
    for networks in run_generations(evolution, 15):
        for network in networks:
            assert_diagram_is_complete(to_document(network))
