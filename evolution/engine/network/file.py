"""Networks as versioned JSON."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from evolution.engine.errors import InputError, format_validation_error
from evolution.engine.network.genes import LINK, NODE, NetworkSignature
from evolution.engine.network.network import Network
from evolution.engine.network.schema import FORMAT, PREPROCESSING_VERSION, VERSION, Document
from evolution.engine.network.transfer import TRANSFERS

MAX_FILE_BYTES = 5_000_000


def load_network(path: str | os.PathLike[str]) -> Network:
    """Read a network file, or raise `InputError` with the cause."""
    try:
        with Path(path).open("rb") as file:
            return parse_network(file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_network(data: bytes) -> Network:
    """Return the network in a file's content."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"A network file may have at most {MAX_FILE_BYTES // 10**6} MB.")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not a network file: it is not valid JSON ({error}).") from None
    return from_document(document)


def from_document(document: object) -> Network:
    """Validate a network file's parsed JSON, and return its network."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'This is not a network file: it lacks "format": "{FORMAT}".')
    if (version := document.get("version")) not in (VERSION, PREPROCESSING_VERSION):
        version_text = repr(version)[:20]
        raise InputError(
            f"This file has format version {version_text}; "
            f"this Neuroweb reads {VERSION} and {PREPROCESSING_VERSION}."
        )
    try:
        validated = Document.model_validate(document)
    except ValidationError as error:
        raise InputError(
            f"This network file is invalid: {format_validation_error(error)}."
        ) from None
    nodes = [(n.id, n.bias, n.steepness, TRANSFERS.index(n.transfer)) for n in validated.neurons]
    links = [
        (link.innovation, link.source, link.target, link.weight, link.enabled, link.recurrent)
        for link in validated.links
    ]
    signature = NetworkSignature(
        validated.task, tuple(validated.inputs), tuple(validated.outputs), validated.preprocessing
    )
    return Network(signature, np.array(sorted(nodes), NODE), np.array(sorted(links), LINK))


def to_document(network: Network, origin: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return a network file's JSON. `origin` holds the command, seed and generations behind it."""
    preprocessing = network.signature.preprocessing
    return {
        "format": FORMAT,
        "version": PREPROCESSING_VERSION if preprocessing else VERSION,
        "task": network.signature.task,
        "origin": origin,
        "inputs": list(network.signature.inputs),
        "outputs": list(network.signature.outputs),
        **({"preprocessing": preprocessing.model_dump(mode="json")} if preprocessing else {}),
        "neurons": [
            {
                "id": node_id,
                "transfer": TRANSFERS[code],
                "steepness": _round_float32(steepness),
                "bias": _round_float32(bias),
            }
            for node_id, bias, steepness, code in network.nodes.tolist()
        ],
        "links": [
            {
                "innovation": innovation,
                "source": source,
                "target": target,
                "weight": _round_float32(weight),
                "enabled": enabled,
                "recurrent": recurrent,
            }
            for innovation, source, target, weight, enabled, recurrent in network.links.tolist()
        ],
    }


def format_document(document: dict[str, Any]) -> str:
    """Return the text of a network file, with a line for each gene."""
    lines = []
    # Through the schema, because PostgreSQL keeps a document's keys in an order of its own.
    for name, value in Document.model_validate(document).model_dump().items():
        text = json.dumps(value)
        if name in ("neurons", "links") and value:
            text = "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        lines.append(f'  "{name}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _round_float32(number: float) -> float:
    """Round to nine digits, which restore any 32-bit float exactly."""
    return float(f"{number:.9g}")
