import json
import subprocess
import sys
import unicodedata

import numpy as np
import onnx
import onnxruntime
import pytest

from evolution.engine import InputError
from evolution.engine.network import LINK, NODE, TRANSFERS, Network, NetworkSignature, load_network
from evolution.engine.network.preprocessing import CategoricalColumn, NumericColumn, Preprocessing
from evolution.formats import export_network, save_network

TOLERANCE = {"rtol": 2e-4, "atol": 2e-4}
SOURCE_CODE_NAME = "'''\"\"\" \\ {0} ž; raise SystemExit(1) #"
COLUMNS = (
    CategoricalColumn(name=SOURCE_CODE_NAME, categories=("1", "dark red", SOURCE_CODE_NAME)),
    NumericColumn(name="time", offset=1.7e9, scale=3),
    CategoricalColumn(name="size", categories=("S", "L")),
    NumericColumn(name="mass", offset=-2, scale=0.5),
)
RAW_ROWS = [
    ["1", 1.7e9 + 1, "S", -2.5],
    ["dark red", None, "L", -1],
    [SOURCE_CODE_NAME, 1.7e9 - 4, "unknown", None],
    ["", 1.7e9, "", -2.2],
]
TARGETS = [
    NumericColumn(name="price", offset=100, scale=20),
    CategoricalColumn(name="class", categories=("a", "b", SOURCE_CODE_NAME)),
    CategoricalColumn(name="digit", categories=("0", "7")),
]
PLAIN_SIGNATURE = NetworkSignature(f"\u2028{SOURCE_CODE_NAME}", ("a", "b", "c"), ("y", "z"))


def make_random_network(seed, transfers=TRANSFERS, recurrent=False, signature=PLAIN_SIGNATURE):
    rng = np.random.default_rng(seed)
    input_count = len(signature.inputs)
    ids = [input_count + index for index in range(len(signature.outputs))]
    ids += range(100, 100 + 3 * rng.integers(7), 3)
    codes = [TRANSFERS.index(name) for name in transfers]
    nodes = [(i, rng.uniform(-0.5, 0.5), rng.uniform(0.3, 1.2), rng.choice(codes)) for i in ids]
    order = [*range(input_count), *rng.permutation(ids)]
    pairs = [(s, t, False) for i, s in enumerate(order) for t in order[max(i + 1, input_count) :]]
    pairs += [(source, target, True) for source in ids for target in ids if recurrent]
    links = [
        (index, source, target, rng.uniform(-0.5, 0.5), rng.random() < 0.9, is_recurrent)
        for index, (source, target, is_recurrent) in enumerate(pairs)
        if rng.random() < (0.2 if is_recurrent else 0.6)
    ]
    return Network(signature, np.array(nodes, NODE), np.array(links, LINK))


def make_table_network(target, columns=COLUMNS, recurrent=False):
    preprocessing = Preprocessing(columns=columns, target=target)
    outputs = tuple(target.neuron_names) if target else ("y",)
    signature = NetworkSignature("table", preprocessing.input_names, outputs, preprocessing)
    return make_random_network(1, ["tanh"], recurrent, signature)


def open_session(network):
    model = export_network(network, ".onnx")
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def run_onnx(network, **feeds):
    session = open_session(network)
    state_input = session.get_inputs()[-1]
    if state_input.name != "state":
        return session.run(["output"], feeds)[0]
    state, outputs = np.zeros((1, state_input.shape[1]), np.float32), []
    for step in range(len(feeds["input"])):
        step_feeds = {name: rows[step : step + 1] for name, rows in feeds.items()}
        output, state = session.run(["output", "next_state"], step_feeds | {"state": state})
        outputs.append(output[0])
    return np.array(outputs)


def run_python(directory, networks, expression):
    """Evaluate `expression` for each exported `network`, in a Python without site-packages."""
    paths = [str(directory / f"network{index}.py") for index in range(len(networks))]
    for network, path in zip(networks, paths, strict=True):
        network.save(path)
    program = (
        "import json, runpy, sys\n"
        "networks = [runpy.run_path(path)['Network']() for path in sys.argv[1:]]\n"
        f"print(json.dumps([{expression} for network in networks]))"
    )
    return json.loads(subprocess.check_output([sys.executable, "-I", "-S", "-c", program, *paths]))


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("transfers", [*([name] for name in TRANSFERS), TRANSFERS], ids="-".join)
def test_exports_match_forward_pass(transfers, recurrent, tmp_path):
    networks = [make_random_network(seed, transfers, recurrent) for seed in range(8)]
    rows = np.random.default_rng(0).uniform(-2, 2, (5, 3)).astype(np.float32)
    expression = f"[network({rows.tolist()}), network.reset(), network({rows[0].tolist()})]"
    results = run_python(tmp_path, networks, expression)
    for network, (outputs, _, outputs_after_reset) in zip(networks, results, strict=True):
        expected = network(rows)
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(run_onnx(network, input=rows), expected, **TOLERANCE)
        np.testing.assert_allclose(outputs, expected, **TOLERANCE)
        assert outputs_after_reset == outputs[0]


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_exports_include_preprocessing(target, recurrent, tmp_path):
    network, table = make_table_network(target, recurrent=recurrent), np.array(RAW_ROWS, object)
    expected = network(RAW_ROWS)
    actual = run_onnx(network, input=table[:, 1::2].astype(float), categories=table[:, ::2].copy())
    np.testing.assert_allclose(actual, expected, **TOLERANCE)

    named_rows = [{c.name: v for c, v in zip(COLUMNS, row, strict=True)} for row in RAW_ROWS]
    named_rows[0][SOURCE_CODE_NAME] = 1.0
    named_rows[2][SOURCE_CODE_NAME] = unicodedata.normalize("NFD", SOURCE_CODE_NAME)
    expression = f"[network({RAW_ROWS!a}), network.reset(), network.predict({named_rows!a})]"
    [[outputs, _, predictions]] = run_python(tmp_path, [network], expression)
    np.testing.assert_allclose(outputs, expected, **TOLERANCE)
    assert predictions == pytest.approx(target.get_predictions(expected).tolist())


def test_onnx_takes_only_categories_and_lists_classes():
    network = make_table_network(TARGETS[1], COLUMNS[::2])
    rows = np.array(RAW_ROWS, object)[:, ::2].copy()
    np.testing.assert_allclose(run_onnx(network, categories=rows), network(rows), **TOLERANCE)
    metadata = open_session(network).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == ["a", "b", SOURCE_CODE_NAME]


def test_onnx_policy_takes_float32_observations():
    network, rows = make_table_network(None, COLUMNS[3:]), np.float32([[-2.5], [-1]])
    np.testing.assert_allclose(run_onnx(network, input=rows), network(rows), **TOLERANCE)


def make_one_layer_network(width, pairs):
    names = tuple(map(str, range(width)))
    nodes = np.array([(width + i, 0.1, 1, TRANSFERS.index("relu")) for i in range(width)], NODE)
    links = [(i, s, width + t, (s - t + 1) / 64, True, False) for i, (s, t) in enumerate(pairs)]
    return Network(NetworkSignature("layer", names, names), nodes, np.array(links, LINK))


@pytest.mark.parametrize("pairs", [[], list(np.ndindex(40, 40))], ids=["unconnected", "dense"])
def test_onnx_layer_is_one_matrix_product(pairs):
    network, rows = make_one_layer_network(40, pairs), np.ones((3, 40), np.float32)
    model = onnx.load_from_string(export_network(network, ".onnx"))
    assert [node.op_type for node in model.graph.node].count("MatMul") == 1
    np.testing.assert_allclose(run_onnx(network, input=rows), network(rows), **TOLERANCE)


def test_onnx_size_is_linear_for_sparse_layer():
    network = make_one_layer_network(1000, [(index, index) for index in range(1000)])
    rows = np.random.default_rng(0).normal(size=(3, 1000)).astype(np.float32)
    assert len(export_network(network, ".onnx")) < 200 * network.link_count
    np.testing.assert_allclose(run_onnx(network, input=rows), network(rows), **TOLERANCE)


def test_save_network_writes_json_with_origin(tmp_path):
    network, path = make_table_network(TARGETS[0]), tmp_path / "network.JSON"
    origin = {"command": "neuroweb evolve xor", "seed": 1, "generations": 2}
    save_network(network, path, origin)
    assert json.loads(path.read_text())["origin"] == origin
    np.testing.assert_array_equal(load_network(path)(RAW_ROWS), network(RAW_ROWS))


def test_save_network_rejects_unknown_suffix(tmp_path):
    with pytest.raises(InputError, match=r"one of \.json, \.onnx, \.py, got '\.pkl'"):
        save_network(make_random_network(0), tmp_path / "network.pkl")
    assert list(tmp_path.iterdir()) == []


def test_onnx_export_names_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(InputError, match="--extra onnx"):
        export_network(make_random_network(0), ".onnx")
