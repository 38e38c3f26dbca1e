from evolution.models.checkpoint import Checkpoint
from evolution.models.dataset import Dataset
from evolution.models.episode import Episode
from evolution.models.generation import Generation
from evolution.models.genome import Genome
from evolution.models.run import Run
from evolution.models.run_group import RunGroup
from evolution.models.species import Species
from evolution.models.worker import Worker

__all__ = [
    "Checkpoint",
    "Dataset",
    "Episode",
    "Generation",
    "Genome",
    "Run",
    "RunGroup",
    "Species",
    "Worker",
]
