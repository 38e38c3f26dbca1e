"""Volná's search for a transfer function for each unit of a fixed network (her §3)."""

from evolution.engine.algorithms.transfer_search.algorithm import TransferSearch
from evolution.engine.algorithms.transfer_search.settings import TransferSearchSettings

__all__ = ["TransferSearch", "TransferSearchSettings"]
