"""Converts a network file, Neuroweb's or neat-python's, to another format."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from evolution.engine.errors import InputError
from evolution.engine.network import MAX_FILE_BYTES, Network, parse_network
from evolution.formats.export import save_network
from evolution.formats.neat_network import import_neat_network, is_neat_document


def convert_file(source: Path, destination: Path) -> None:
    """Save the network in `source` in the format of `destination`'s suffix."""
    try:
        with source.open("rb") as file:
            network, origin = _parse_any_format(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    if destination.exists() and destination.samefile(source):
        raise InputError(f"The source and the destination are the same file, {source}.")
    save_network(network, destination, origin)


def _parse_any_format(data: bytes) -> tuple[Network, dict[str, Any] | None]:
    """Return the network and its origin."""
    document: Any = None
    # `parse_network` reports invalid JSON.
    with suppress(ValueError, RecursionError):
        document = json.loads(data)
    if is_neat_document(document):
        return import_neat_network(document), None
    return parse_network(data), document.get("origin")
