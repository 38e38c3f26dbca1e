from django.db import models


class Checkpoint(models.Model):
    """A run's serialized state, from which a worker on any machine can resume it."""

    run = models.ForeignKey("Run", on_delete=models.CASCADE, related_name="checkpoints")
    generation = models.PositiveBigIntegerField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Checkpoint of generation {self.generation}"
