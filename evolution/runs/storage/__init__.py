"""Storage of generations, species and genomes, and the retention limits of long runs."""

from evolution.runs.storage.recorder import GenerationRecorder

__all__ = ["GenerationRecorder"]
