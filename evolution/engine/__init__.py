"""Networks and the algorithms that evolve them. Nothing here needs Django."""

from evolution.engine.errors import InputError
from evolution.engine.network import Network, load_network

__all__ = ["InputError", "Network", "load_network"]
