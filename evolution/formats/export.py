"""Writes a network in the format that a file suffix names."""

import os
from pathlib import Path
from typing import Any

from evolution.engine.errors import InputError
from evolution.engine.files import write_atomically
from evolution.engine.network import Network, format_document, to_document
from evolution.formats.onnx_model import build_onnx_model
from evolution.formats.python_source import build_python_source

SUFFIXES = (".json", ".onnx", ".py")


def export_network(network: Network, suffix: str, origin: dict[str, Any] | None = None) -> bytes:
    """Return a file's content. `origin` holds the command, seed and generations behind it."""
    document = to_document(network, origin)
    metadata = {key: document.get(key) for key in ("task", "origin", "inputs", "outputs")}
    metadata["preprocessing"] = document.get("preprocessing")
    match suffix.lower():
        case ".json":
            return format_document(document).encode()
        case ".onnx":
            return build_onnx_model(network, metadata)
        case ".py":
            return build_python_source(network, metadata).encode()
    raise InputError(f"suffix must be one of {', '.join(SUFFIXES)}, got {suffix!r}.")


def get_suffix(path: str | os.PathLike[str]) -> str:
    """Return the suffix of the format to write, or raise `InputError` for an unknown one.

    A path without a suffix, such as /dev/stdout, gets JSON.
    """
    suffix = Path(path).suffix.lower() or ".json"
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot save {path}: the suffix must be one of {', '.join(SUFFIXES)}, got {suffix!r}."
        )
    return suffix


def save_network(
    network: Network, path: str | os.PathLike[str], origin: dict[str, Any] | None = None
) -> None:
    """Write the network atomically, in the format that the path's suffix names."""
    write_atomically(path, export_network(network, get_suffix(path), origin))
