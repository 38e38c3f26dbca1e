"""Views of one genome: its page, the fragments that other pages fetch, and its downloads."""

from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evolution.engine.errors import InputError, RateLimitError
from evolution.engine.network import format_document
from evolution.formats import export_network
from evolution.runs.export import build_genome_document
from evolution.web import genome_cache
from evolution.web.downloads import build_download
from evolution.web.lookups import get_genome_or_404, get_run_or_404, get_visible_genomes
from evolution.web.rate_limits import handle_rate_limit
from evolution.web.summary import find_preset, find_task, get_metric_name
from evolution.web.visualizations import (
    find_trusted_task,
    get_task_chart_template,
    get_task_template,
)


@require_safe
@handle_rate_limit
def show_genome(request: HttpRequest, pk: int) -> HttpResponse:
    """Render the genome page."""
    genome = get_genome_or_404(request, pk)
    run, task = genome.run, find_task(genome.run)
    champions = run.genomes.filter(is_champion=True).order_by("generation").only("run")
    context = {
        "run": run,
        "genome": genome,
        "preset": find_preset(run),
        "task": task,
        "task_template": get_task_template(run),
        "task_chart_template": get_task_chart_template(run),
        "metric_name": get_metric_name(run),
        "species": run.species.filter(number=genome.species_number or 0).first(),
        "previous_champion": champions.filter(generation__lt=genome.generation).last(),
        "next_champion": champions.filter(generation__gt=genome.generation).first(),
        "diagram": genome_cache.get_diagram(request, genome),
        "gene_tables": genome_cache.get_gene_tables(request, genome),
    }
    return render(request, "evolution/genome/page.html", context)


@require_safe
@handle_rate_limit
def show_champion_card(request: HttpRequest, pk: int, generation: int) -> HttpResponse:
    """Render the card of the last champion that run `pk` has stored up to `generation`."""
    champions = get_visible_genomes(request).filter(
        run=get_run_or_404(request, pk), is_champion=True
    )
    genome = champions.filter(generation__lte=generation).order_by("generation").last()
    if genome is None:
        raise Http404(f"Run {pk} has no champion up to generation {generation}.")
    context = {"genome": genome, "diagram": genome_cache.get_diagram(request, genome)}
    return render(request, "evolution/genome/card.html", context)


@require_safe
@handle_rate_limit
def get_visualization_data(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the JSON that the visualization of the genome's task displays."""
    genome = get_genome_or_404(request, pk)
    task = find_trusted_task(genome.run)
    if task is None or get_task_template(genome.run) is None:
        raise Http404(f"The task {genome.run.task!r} is not installed or has no visualization.")
    if genome.run.group_id:
        task = task.withhold_test_set()
    try:
        text = genome_cache.get_visualization_json(request, genome, task)
    except RateLimitError:
        raise
    except InputError as error:
        raise Http404(str(error)) from error
    return HttpResponse(text, content_type="application/json")


@require_safe
@handle_rate_limit
def download_diagram(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the diagram as an SVG file."""
    svg = genome_cache.get_svg(request, get_genome_or_404(request, pk))
    return build_download(f"genome-{pk}.svg", "image/svg+xml", svg)


@require_safe
@handle_rate_limit
def download_network(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the network file. It is not cached, because its `origin` depends on the preset."""
    genome = get_genome_or_404(request, pk)
    genome_cache.consume_quota(request, genome)
    text = format_document(build_genome_document(genome))
    return build_download(f"genome-{pk}.json", "application/json", text)


@require_safe
@handle_rate_limit
def download_export(request: HttpRequest, pk: int, suffix: str) -> HttpResponse:
    """Return the network as an ONNX model or as Python source, or a page that says why not."""
    genome = get_genome_or_404(request, pk)
    genome_cache.consume_quota(request, genome)
    try:
        data = export_network(
            genome.load_network(), suffix, build_genome_document(genome)["origin"]
        )
    except InputError as error:
        context = {"genome": genome, "error": error}
        template = "evolution/genome/export_error.html"
        return render(request, template, context, status=HTTPStatus.CONFLICT)
    # With an underscore, the Python file can be imported by its name.
    return build_download(f"genome_{pk}{suffix}", "application/octet-stream", data)
