"""Converts a layout to SVG. Colours are inline, so a downloaded file needs no style sheet."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import Any

from evolution.diagram.layout import Position, compute_layout
from evolution.engine.formatting import format_number
from evolution.engine.network import Network, to_document

# All lengths are in SVG user units.
RADIUS = 14
MARGIN = 34
CHARACTER_WIDTH = 7
MAX_LABEL_LENGTH = 24
# Beyond this count links are drawn thinner, so that large weights still stand out.
MAX_FULL_WIDTH_LINKS = 40
MAX_LABELLED_NEURONS = 30
# A notebook stores each diagram in its file, at about 300 bytes per link.
MAX_NOTEBOOK_LINKS = 2000

TEXT_COLOUR, MUTED_COLOUR = "#1a1b23", "#5b5e6e"
LINK_COLOURS = {"positive": "#12995f", "negative": "#e0434a"}

# The graph of each transfer function, as an SVG path that fits inside a neuron.
GLYPHS = {
    "sigmoid": "M-9 4C1 4-1-4 9-4",
    "step": "M-8 5H0V-5H8",
    "gaussian": "M-9 5C-3 5-3-6 0-6S3 5 9 5",
    "saturated": "M-8 5H-3L3-5H8",
    "linear": "M-6 6L6-6",
    "relu": "M-8 4H0L7-6",
    "abs": "M-7-5L0 5L7-5",
    "softsign": "M-8 5Q-2 4 0 0T8-5",
    "square": "M-6-6Q0 17 6-6",
    "hat": "M-9 4H-5L0-6L5 4H9",
    "tanh": "M-7 7C5 7-5-7 7-7",
    "sine": "M-9 0Q-4.5-12 0 0T9 0",
}


def get_node_names(document: dict[str, Any]) -> dict[int, str]:
    """Return the display name of each input, output and hidden neuron by ID."""
    names = {neuron["id"]: f"neuron {neuron['id']}" for neuron in document["neurons"]}
    return names | dict(enumerate([*document["inputs"], *document["outputs"]]))


def render_svg(document: dict[str, Any], max_links: int | None = None) -> str:
    """Render a network document as an SVG element. Disabled links are omitted.

    Beyond `max_links`, the links of least absolute weight are omitted too, and a caption says so.
    """
    positions, width, height = compute_layout(document)
    names = get_node_names(document)
    enabled_links = (link for link in document["links"] if link["enabled"])
    # In ascending order of absolute weight, so that large ones lie on top.
    links = sorted(enabled_links, key=lambda link: abs(link["weight"]))
    drawn_links = links[-max_links:] if max_links else links
    input_count = len(document["inputs"])
    hidden_count = len(document["neurons"]) - len(document["outputs"])

    left_margin = _estimate_label_width(document["inputs"])
    box_width = left_margin + width + RADIUS + _estimate_label_width(document["outputs"])
    box_height = height + 2 * MARGIN
    size = f'width="{box_width}" height="{box_height}"'
    # All diagrams in a notebook share one namespace of IDs.
    marker_id = f"arrowhead-{zlib.crc32(repr(drawn_links).encode()):08x}"
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="diagram" '
        f'viewBox="{-left_margin} {-MARGIN} {box_width} {box_height}" {size} '
        f'font-family="system-ui, sans-serif" font-size="12" role="img" aria-label="A network '
        f'with {input_count} inputs, {hidden_count} hidden neurons and {len(links)} links">',
        f'<marker id="{marker_id}" markerUnits="userSpaceOnUse" markerWidth="9" markerHeight="9" '
        f'refX="{RADIUS + 9}" refY="4.5" orient="auto">'
        '<path d="M0 0L9 4.5L0 9z" fill="#80838f"/></marker>',
        f'<rect class="background" x="{-left_margin}" y="{-MARGIN}" {size} fill="#fff"/>',
        '<g fill="none" stroke-linecap="round">',
        *_draw_links(drawn_links, positions, names, marker_id),
        "</g>",
        *(_draw_input(node, names[node], positions[node]) for node in range(input_count)),
        *_draw_neurons(document, _find_connected_nodes(document, links), positions, names),
    ]
    if len(drawn_links) < len(links):
        caption = f"The {len(drawn_links):,} strongest of {len(links):,} links"
        elements.append(f'<text y="{-MARGIN // 2}" fill="{MUTED_COLOUR}">{caption}</text>')
    return "\n".join([*elements, "</svg>\n"])


def render_notebook_svg(network: Network) -> str:
    """Render a network as an SVG element with at most `MAX_NOTEBOOK_LINKS` links."""
    return render_svg(to_document(network), MAX_NOTEBOOK_LINKS)


def _draw_input(node: int, name: str, position: Position) -> str:
    return (
        f'<g class="input" data-neuron="{node}" transform="translate({position[0]} {position[1]})">'
        f"<title>{escape(name)}</title>"
        f'<circle r="6" fill="{MUTED_COLOUR}" stroke="#fff" stroke-width="1.5"/>'
        f'<text x="-12" y="4" text-anchor="end" fill="{TEXT_COLOUR}">{_format_label(name)}</text>'
        "</g>"
    )


def _draw_neurons(
    document: dict[str, Any],
    connected: set[int],
    positions: dict[int, Position],
    names: dict[int, str],
) -> Iterator[str]:
    for index, neuron in enumerate(document["neurons"]):
        node, label, opacity = neuron["id"], "", ""
        class_name, fill, stroke = "neuron", "#fff", MUTED_COLOUR
        title = (
            f"{names[node]}: {neuron['transfer']}, steepness {format_number(neuron['steepness'])}, "
            f"bias {format_number(neuron['bias'])}"
        )
        if node not in connected:
            title, opacity = f"{title}. It reaches no output.", ' stroke-opacity="0.35"'
        if index < len(document["outputs"]):
            class_name, fill, stroke = "neuron output", "#ecebfd", "#4f46e5"
            label = (
                f'<text x="{RADIUS + 6}" y="4" font-weight="600" fill="{TEXT_COLOUR}">'
                f"{_format_label(names[node])}</text>"
            )
        elif len(document["neurons"]) <= MAX_LABELLED_NEURONS:
            label = (
                f'<text class="id" y="{RADIUS + 11}" text-anchor="middle" font-size="9" '
                f'fill="{MUTED_COLOUR}">{node}</text>'
            )
        x, y = positions[node]
        yield (
            f'<g class="{class_name}" data-neuron="{node}" data-gene="neuron {node}" '
            f'transform="translate({x} {y})"{opacity}><title>{escape(title)}</title>'
            f'<circle r="{RADIUS}" stroke-width="1.5" fill="{fill}" stroke="{stroke}"/>'
            f'<path d="{GLYPHS[neuron["transfer"]]}" fill="none" stroke="{TEXT_COLOUR}" '
            f'stroke-width="1.6" stroke-linecap="round" stroke-linejoin="round"/>{label}</g>'
        )


def _format_label(name: str) -> str:
    return escape(name if len(name) <= MAX_LABEL_LENGTH else f"{name[: MAX_LABEL_LENGTH - 1]}…")


def _estimate_label_width(labels: list[str]) -> int:
    return 18 + CHARACTER_WIDTH * min(max(map(len, labels)), MAX_LABEL_LENGTH)


def _find_connected_nodes(document: dict[str, Any], links: list[dict[str, Any]]) -> set[int]:
    """Return the IDs of the nodes that have a path to an output."""
    sources = defaultdict(set)
    for link in links:
        sources[link["target"]].add(link["source"])
    frontier = {neuron["id"] for neuron in document["neurons"][: len(document["outputs"])]}
    visited: set[int] = set()
    while frontier:
        visited |= frontier
        frontier = {source for node in frontier for source in sources[node]} - visited
    return visited


def _draw_links(
    links: list[dict[str, Any]],
    positions: dict[int, Position],
    names: dict[int, str],
    marker_id: str,
) -> Iterator[str]:
    """Yield a path for each of `links`, which are in ascending order of absolute weight."""
    # The 95th percentile, because the maximum may be an outlier.
    reference_weight = abs(links[len(links) * 19 // 20]["weight"]) if links else 0
    scale = math.sqrt(MAX_FULL_WIDTH_LINKS / max(len(links), MAX_FULL_WIDTH_LINKS))
    recurrent_attributes = f' stroke-dasharray="4 6" marker-end="url(#{marker_id})"'
    for link in links:
        source, target, weight = link["source"], link["target"], link["weight"]
        fraction = min(abs(weight) / (reference_weight or 1), 1)
        sign = "negative" if weight < 0 else "positive"
        path = _build_link_path(positions[source], positions[target], link["recurrent"])
        title = escape(f"{names[source]} → {names[target]}: {weight:.3g}")
        yield (
            f'<path class="link {sign}" stroke="{LINK_COLOURS[sign]}" d="{path}" '
            f'stroke-width="{0.5 + 0.5 * scale + (0.6 + 2.6 * scale) * fraction:.1f}" '
            f'stroke-opacity="{0.06 + 0.3 * scale + 0.55 * fraction ** (2 - scale):.2f}"'
            f"{recurrent_attributes if link['recurrent'] else ''} "
            f'data-gene="link {link["innovation"]}" data-source="{source}" data-target="{target}">'
            f"<title>{title}</title></path>"
        )


def _build_link_path(start: Position, end: Position, is_recurrent: bool) -> str:
    (x, y), (end_x, end_y) = start, end
    if not is_recurrent:
        # A link between two outputs curves out of their column.
        control_x = (x + end_x) // 2 if x != end_x else x - 3 * RADIUS
        return f"M{x} {y}C{control_x} {y} {control_x} {end_y} {end_x} {end_y}"
    if start == end:
        return f"M{x} {y}l8 -18c10 -22 -26 -22 -16 0l8 18"
    # An arc, so that it never covers a forward link between the same neurons.
    control_x = (x + end_x) // 2 + (y - end_y) // 4
    control_y = (y + end_y) // 2 + (end_x - x) // 4
    return f"M{x} {y}Q{control_x} {control_y} {end_x} {end_y}"
