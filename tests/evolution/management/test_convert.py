import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from django.core.management import call_command
from neat.export import export_network_json

from evolution.engine import InputError, load_network
from tests.support.neat_files import create_neat_networks


def test_neat_python_export_converts_to_json_and_python(tmp_path):
    peer, source = create_neat_networks(tmp_path)[0], tmp_path / "winner.json"
    export_network_json(peer, str(source))
    call_command("convert", source, tmp_path / "network.json")
    call_command("convert", tmp_path / "network.json", tmp_path / "network.py")
    exported = runpy.run_path(str(tmp_path / "network.py"))["Network"]()
    for network in (load_network(tmp_path / "network.json"), exported):
        np.testing.assert_allclose(network([0.1, -0.2]), peer.activate([0.1, -0.2]), atol=1e-5)


def test_origin_is_preserved(tmp_path):
    source, destination = Path("games/champions/tictactoe-master.json"), tmp_path / "copy.json"
    call_command("convert", source, destination)
    origin = json.loads(source.read_bytes())["origin"]
    assert origin is not None
    assert json.loads(destination.read_bytes())["origin"] == origin


@pytest.mark.parametrize(
    ("text", "message"), [(None, "Cannot read"), ("{", "not valid JSON"), ("[]", "not a network")]
)
def test_invalid_source_writes_nothing(text, message, tmp_path):
    if text:
        (tmp_path / "source").write_text(text)
    with pytest.raises(InputError, match=message):
        call_command("convert", tmp_path / "source", tmp_path / "network.py")
    assert not (tmp_path / "network.py").exists()


def test_source_is_not_overwritten(tmp_path):
    source = tmp_path / "winner.json"
    text = export_network_json(create_neat_networks(tmp_path)[0], str(source))
    with pytest.raises(InputError, match="the same file"):
        call_command("convert", source, source)
    assert source.read_text() == text
