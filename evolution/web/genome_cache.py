"""Expensive renderings of a genome, cached by its ID. Only cache misses are rate-limited.

A stored genome is immutable, so an entry never needs invalidation.
"""

import json
import logging
import zlib
from collections.abc import Callable
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from evolution.diagram import GLYPHS, get_node_names, render_svg
from evolution.engine.errors import RateLimitError
from evolution.engine.task import Task
from evolution.models import Genome
from evolution.web.alignment import align_genomes
from evolution.web.rate_limits import ClientRateLimit

logger = logging.getLogger(__name__)

CACHE_TIMEOUT_SECONDS = 3600
# A rendering costs BASE_COST plus the genome's hidden neurons and links.
RENDER_LIMIT = ClientRateLimit("requests for networks", "2000000 per 5 minutes")
BASE_COST = 20


def consume_quota(request: HttpRequest, genome: Genome) -> None:
    """Count one rendering of the genome against the client's `RENDER_LIMIT`."""
    RENDER_LIMIT.consume(request, BASE_COST + genome.neurons + genome.links)


def get_svg(request: HttpRequest, genome: Genome) -> SafeString:
    """Return the genome's diagram as an SVG element."""
    return SafeString(_get_or_render(request, genome, "svg", lambda: render_svg(genome.document)))


def get_diagram(request: HttpRequest, genome: Genome) -> str:
    """Return the diagram for a page, or "" if it fails, so that the rest of the page works."""
    try:
        return get_svg(request, genome)
    except RateLimitError:
        raise
    except Exception:
        logger.exception("The diagram of genome %s failed.", genome.pk)
        return ""


def get_gene_tables(request: HttpRequest, genome: Genome) -> SafeString:
    """Return the HTML of the genome's alignment with its parents, and of its gene tables."""
    return SafeString(_get_or_render(request, genome, "genes", lambda: _render_genes(genome)))


def get_visualization_json(request: HttpRequest, genome: Genome, task: Task[Any]) -> str:
    """Return the task's visualization data as JSON. Raise `InputError` if `task.check` does."""

    def render_json() -> str:
        network = genome.load_network()
        task.check(network)
        return json.dumps(task.get_visualization_data(network))

    return _get_or_render(request, genome, f"visualization:{task.fingerprint}", render_json)


def _get_or_render(
    request: HttpRequest, genome: Genome, name: str, render: Callable[[], str]
) -> str:
    key = f"genome:{genome.pk}:{name}"
    # Compressed, because the cache limits the number of entries and not their size.
    if (compressed := cache.get(key)) is not None:
        return zlib.decompress(compressed).decode()
    consume_quota(request, genome)
    text = render()
    cache.set(key, zlib.compress(text.encode()), CACHE_TIMEOUT_SECONDS)
    return text


def _render_genes(genome: Genome) -> str:
    document = genome.document
    names = get_node_names(document)
    context = {
        "genome": genome,
        "alignment": align_genomes(document, genome.parents) if genome.parents else None,
        "neurons": [
            (names[neuron["id"]], GLYPHS[neuron["transfer"]], neuron)
            for neuron in document["neurons"]
        ],
        "links": [
            (names[link["source"]], names[link["target"]], link) for link in document["links"]
        ],
    }
    return render_to_string("evolution/genome/genes.html", context)
