from django.db import models
from django.urls import reverse


class Species(models.Model):
    """A species' lifetime and best genome. `Generation.species_sizes` holds its sizes."""

    run = models.ForeignKey("Run", on_delete=models.CASCADE, related_name="species", db_index=False)
    number = models.PositiveBigIntegerField()
    created_generation = models.PositiveBigIntegerField()
    # The first generation without it.
    extinct = models.PositiveBigIntegerField(null=True)
    peak_size = models.PositiveIntegerField(default=0)
    best_fitness = models.FloatField(null=True)
    best = models.ForeignKey("Genome", null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        verbose_name_plural = "species"
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="unique_species_per_run")
        ]

    def __str__(self) -> str:
        return f"Species {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("evolution:species", args=[self.run_id, self.number])
