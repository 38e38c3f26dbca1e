"""One network format, forward pass and file for every algorithm."""

from evolution.engine.network.batch import (
    NetworkBatch,
    allocate_genes,
    concatenate_genes,
    take_genomes,
)
from evolution.engine.network.compiler import CompiledNetworks
from evolution.engine.network.file import (
    MAX_FILE_BYTES,
    format_document,
    from_document,
    load_network,
    parse_network,
    to_document,
)
from evolution.engine.network.forward import allocate_activations, forward_network, reset_state
from evolution.engine.network.genes import LINK, NODE, NetworkSignature
from evolution.engine.network.network import Network
from evolution.engine.network.transfer import TRANSFERS, exp

__all__ = [
    "LINK",
    "MAX_FILE_BYTES",
    "NODE",
    "TRANSFERS",
    "CompiledNetworks",
    "Network",
    "NetworkBatch",
    "NetworkSignature",
    "allocate_activations",
    "allocate_genes",
    "concatenate_genes",
    "exp",
    "format_document",
    "forward_network",
    "from_document",
    "load_network",
    "parse_network",
    "reset_state",
    "take_genomes",
    "to_document",
]
