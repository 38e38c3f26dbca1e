"""Competitive co-evolution for two-player games. Nothing in this package imports Django."""
