"""The default experiment for a table."""

import os
from pathlib import Path

from evolution.engine.algorithms.backprop import Backprop, BackpropSettings
from evolution.engine.network.genes import MAX_LINKS
from evolution.engine.preset import Preset
from evolution.tasks.table.columns import parse_columns
from evolution.tasks.table.csv_file import read_csv
from evolution.tasks.table.dataset import PreparedTable, TableOptions, prepare_table
from evolution.tasks.table.task import TableTask

PREFIX = "csv:"
HIDDEN_WIDTH = 32
# NEAT may add this many links to its initial networks.
NEAT_LINK_ALLOWANCE = 600


def load_table(source: str | os.PathLike[str], options: TableOptions) -> tuple[str, PreparedTable]:
    """Return the file name and the prepared rows of a path, or of "csv:PATH"."""
    path = Path(os.fspath(source).removeprefix(PREFIX)).expanduser()
    return path.name, prepare_table(parse_columns(read_csv(path), options.ignored_names), options)


def build_memory_preset(file_name: str, table: PreparedTable) -> Preset:
    """Return the preset of a table that is not stored."""
    name, fingerprint = PREFIX + file_name[:80], table.compute_fingerprint()
    task = TableTask(name, table.preprocessing, fingerprint, lambda: table.splits)
    return build_table_preset(task, table.description)


def build_table_preset(task: TableTask, description: str) -> Preset:
    """Return backpropagation with two hidden layers, as wide as the link limit allows."""
    input_count, output_count = len(task.signature.inputs), len(task.signature.outputs)
    width = min(HIDDEN_WIDTH, MAX_LINKS // (input_count + HIDDEN_WIDTH + output_count))
    connections = min(1, MAX_LINKS / 3 / (input_count * output_count))
    initial_links = round(connections * input_count * output_count)
    return Preset(
        name=task.name,
        title=task.title,
        description=description,
        algorithm=Backprop(),
        task=task,
        settings=BackpropSettings(
            optimizer="adam", hidden_layers=f"{width},{width}", learning_rate=0.005, trial_every=1
        ),
        generations=400,
        seconds=50,
        algorithm_defaults={
            "neat": {
                "initial_connections": connections,
                "max_links": initial_links + NEAT_LINK_ALLOWANCE,
                "transfers": "tanh",
                "initial_weight": 0.3,
                "weight_step": 0.2,
                "step_range": 10,
                "replace_weight": 0.01,
                "refine_after": 30,
                "refine_for": 70,
                "trial_every": 1,
            },
            "es": {"trial_every": 1},
            "transfer-search": {"training_generations": 100, "comparison_generations": 100},
        },
    )
