from django.db import models
from django.urls import reverse

from evolution.engine.network import Network, from_document


class Genome(models.Model):
    """A stored network: a champion of a run, the best of a species, or both.

    An ID means one network for ever. A better network is a new row, and IDs are never reused.
    """

    run = models.ForeignKey("Run", on_delete=models.CASCADE, related_name="genomes", db_index=False)
    generation = models.PositiveBigIntegerField()
    species_number = models.PositiveBigIntegerField(null=True)
    fitness = models.FloatField(null=True)
    # The content of a network file.
    document = models.JSONField()
    neurons = models.PositiveIntegerField()
    links = models.PositiveIntegerField()
    # The row's approximate size in bytes, which counts toward the run's storage limits.
    size = models.PositiveIntegerField(default=0)
    # Set once a row that is no champion has been replaced as its species' best.
    superseded_generation = models.PositiveBigIntegerField(null=True)

    # A champion has an `Assessment` as a dict, and its parents' documents, the fitter one first.
    is_champion = models.BooleanField(default=False)
    assessment = models.JSONField(null=True)
    parents = models.JSONField(default=list)

    class Meta:
        indexes = [
            models.Index(
                fields=["run", "is_champion", "generation", "size", "superseded_generation"],
                name="genome_retention_index",
            )
        ]

    def __str__(self) -> str:
        return f"Genome of generation {self.generation}"

    def get_absolute_url(self) -> str:
        return reverse("evolution:genome", args=[self.pk])

    def load_network(self) -> Network:
        return from_document(self.document)
