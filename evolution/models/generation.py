from django.db import models


class Generation(models.Model):
    """The engine's `GenerationStats`, field for field, and the run's elapsed seconds."""

    run = models.ForeignKey(
        "Run", on_delete=models.CASCADE, related_name="generations", db_index=False
    )
    number = models.PositiveBigIntegerField()
    seconds = models.FloatField()
    evaluations = models.PositiveBigIntegerField()
    moves = models.PositiveBigIntegerField()
    population = models.PositiveIntegerField()
    best_fitness = models.FloatField(null=True)
    mean_fitness = models.FloatField(null=True)
    fitness_std = models.FloatField(null=True)
    strength = models.FloatField()
    neurons = models.PositiveIntegerField()
    links = models.PositiveIntegerField()
    mean_neurons = models.FloatField()
    mean_links = models.FloatField()
    threshold = models.FloatField(null=True)
    # [species ID, size] pairs. A table with a row per pair takes six times as long to write.
    species_sizes = models.JSONField(default=list)
    details = models.JSONField(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "number"], name="unique_generation_per_run")
        ]

    def __str__(self) -> str:
        return f"Generation {self.number}"
