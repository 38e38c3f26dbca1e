"""Renders a network document as an SVG diagram, without Django."""

from evolution.diagram.svg import GLYPHS, get_node_names, render_notebook_svg, render_svg

__all__ = ["GLYPHS", "get_node_names", "render_notebook_svg", "render_svg"]
