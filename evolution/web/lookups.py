"""Finds the run or genome that a request names. A private one is missing for other visitors."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from evolution.models import Genome, Run


def get_run_or_404(request: HttpRequest, pk: int) -> Run:
    """Return the run, if the visitor may see it."""
    return get_object_or_404(Run.objects.visible_to(request.user), pk=pk)


def get_visible_genomes(request: HttpRequest) -> QuerySet[Genome]:
    """Return the genomes of the runs that the visitor may see, with large JSON fields deferred."""
    is_visible = Exists(Run.objects.visible_to(request.user).filter(pk=OuterRef("run")))
    genomes = Genome.objects.filter(is_visible).select_related("run")
    return genomes.defer("document", "parents", "run__ancestor")


def get_genome_or_404(request: HttpRequest, pk: int) -> Genome:
    """Return the genome with its run, if the visitor may see that."""
    return get_object_or_404(get_visible_genomes(request), pk=pk)
