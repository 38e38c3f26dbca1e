"""Exports networks as JSON, ONNX and Python source, and imports neat-python's files."""

from evolution.formats.export import SUFFIXES, export_network, get_suffix, save_network

__all__ = ["SUFFIXES", "export_network", "get_suffix", "save_network"]
