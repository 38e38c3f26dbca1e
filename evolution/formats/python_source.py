"""Generates one Python file that needs only the standard library."""

from importlib.resources import files
from typing import Any

from evolution.engine.network import Network
from evolution.formats.phenotype import build_phenotype

DEFINITION_PLACEHOLDER = "DEFINITION: dict[str, Any] = {}"


def build_python_source(network: Network, metadata: dict[str, Any]) -> str:
    """Return python_template.py with the network's definition. Names appear only as literals."""
    phenotype = build_phenotype(network)
    definition = metadata | {
        "row_count": phenotype.row_count,
        "output_rows": phenotype.output_rows,
        "state_sources": phenotype.state_sources,
    }
    lines = [
        DEFINITION_PLACEHOLDER.removesuffix("}"),
        *(f"    {key!a}: {value!a}," for key, value in definition.items()),
        "    # Row, transfer function, steepness, bias, source rows and their weights.",
        "    'neurons': [",
        *(f"        {tuple(op)!a}," for op in phenotype.neuron_ops),
        "    ],",
        "}",
    ]
    template = files("evolution.formats").joinpath("python_template.py").read_text("utf-8")
    return template.replace(DEFINITION_PLACEHOLDER, "\n".join(lines))
