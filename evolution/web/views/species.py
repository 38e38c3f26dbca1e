"""The list of a run's species, and the page of one species."""

from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from evolution.models import Run, Species
from evolution.web.genome_cache import get_diagram
from evolution.web.lookups import get_run_or_404
from evolution.web.rate_limits import handle_rate_limit
from evolution.web.summary import get_latest_species_sizes, pair_species_with_sizes

PAGE_SIZE = 50


def get_ranked_species(run: Run) -> QuerySet[Species]:
    """Return the run's species by descending best fitness."""
    return run.species.order_by(F("best_fitness").desc(nulls_last=True), "number")


@require_safe
def list_species(request: HttpRequest, pk: int) -> HttpResponse:
    """Render one page of the run's species, by descending best fitness."""
    run = get_run_or_404(request, pk)
    species_page = Paginator(get_ranked_species(run), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "run": run,
        "page": species_page,
        "species": pair_species_with_sizes(species_page, get_latest_species_sizes(run)),
    }
    return render(request, "evolution/species_list.html", context)


@require_safe
@handle_rate_limit
def show_species(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """Render a species' history and its best network."""
    run = get_run_or_404(request, pk)
    species = get_object_or_404(run.species.select_related("best"), number=number)
    context = {
        "run": run,
        "species": species,
        "last_generation": species.extinct or run.generation,
        "champion_count": run.genomes.filter(is_champion=True, species_number=number).count(),
        "diagram": get_diagram(request, species.best) if species.best else "",
    }
    return render(request, "evolution/species.html", context)
