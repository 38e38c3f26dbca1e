import json

import neat
import numpy as np
import pytest
from neat.export import export_network_json

from evolution.engine import InputError
from evolution.formats.neat_network import ACTIVATIONS, import_neat_network
from tests.support.neat_files import create_neat_networks


def import_peer(peer):
    return import_neat_network(json.loads(export_network_json(peer)))


@pytest.mark.parametrize("feed_forward", [True, False])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_imported_network_matches_activate(activation, feed_forward, tmp_path):
    # Small weights, so that rounding errors and squares do not grow from step to step.
    peers = create_neat_networks(
        tmp_path,
        feed_forward=feed_forward,
        activation_default=activation,
        activation_options=activation,
        aggregation_default="random",
        aggregation_options="sum mean",
        response_init_stdev=0.3,
        **{f"{name}_max_value": 0.4 for name in ("weight", "bias")},
        **{f"{name}_min_value": -0.4 for name in ("weight", "bias")},
    )
    rows = np.random.default_rng(0).uniform(-2, 2, (5, 2)).tolist()
    for peer in peers:
        expected = [peer.activate(row) for row in rows]
        np.testing.assert_allclose(import_peer(peer)(rows), expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activation_matches_beyond_clamp(activation):
    function = neat.activations.ActivationFunctionSet().get(activation)
    node = (0, function, neat.aggregations.sum_aggregation, 0.3, 2.0, [(-1, 1.5)])
    peer, rows = neat.nn.FeedForwardNetwork([-1], [0], [node]), np.linspace(-9, 9, 91)[:, None]
    expected = [peer.activate(row) for row in rows]
    np.testing.assert_allclose(import_peer(peer)(rows), expected, rtol=1e-5, atol=5e-5)


@pytest.mark.parametrize(("kind", "name"), [("aggregation", "product"), ("activation", "softplus")])
def test_unsupported_function_is_named(kind, name, tmp_path):
    peers = create_neat_networks(tmp_path, **{f"{kind}_default": name, f"{kind}_options": name})
    with pytest.raises(InputError, match=f"the {kind} '{name}', which Neuroweb lacks"):
        import_peer(peers[0])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [({"network_type": "ctrnn"}, "got 'ctrnn'"), ({"nodes": [{}]}, "nodes.0.id: Field required")],
)
def test_invalid_document_is_rejected(overrides, message, tmp_path):
    document = json.loads(export_network_json(create_neat_networks(tmp_path)[0]))
    with pytest.raises(InputError, match=message):
        import_neat_network(document | overrides)
