import json
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from evolution.engine.errors import InputError
from evolution.engine.evolution import MAX_SEED
from evolution.engine.fitness import restore_assessment_signs
from evolution.engine.network import load_network
from evolution.engine.task import TEST_SET, EvaluationConfig, Task
from evolution.management.base import NoChecksCommand, add_threads_option
from evolution.runs.executors import open_executor
from evolution.runs.registry import get_task

OPTION_RANGES = {"games": (1, 1_000_000), "seed": (0, MAX_SEED)}
CONFIG_OPTIONS = ("games", "seed", "depth")


class Command(NoChecksCommand):
    help = "Measure a saved network's strength: on every case, or on a sample of games."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("file", metavar="FILE", help="a network file")
        add(
            "--games",
            type=int,
            metavar="N",
            help="games or episodes (default: the task's test set)",
        )
        add("--seed", type=int, metavar="N", help=f"which games (default: {TEST_SET.seed})")
        add("--depth", type=int, metavar="N", help=f"search depth (default: {TEST_SET.depth})")
        add_threads_option(parser)
        add("--json", action="store_true", help="print the result as one line of JSON")

    def handle(self, file: str, **options: Any) -> None:
        network = load_network(file)
        task = get_task(network.signature.task)
        task.check(network)
        config = _parse_config(task, options)
        with open_executor(options["threads"]) as executor:
            assessment = task.assess(network, config, executor.get_map_function(task))
        size = {"neurons": network.hidden_count, "links": network.link_count}
        is_sampled = task.is_stochastic or assessment.interval is not None
        sampling = {name: getattr(config, name) for name in CONFIG_OPTIONS if is_sampled}
        if options["json"]:
            record = restore_assessment_signs(assessment.to_record(), task.is_minimized)
            result = {"task": task.name, **size, **sampling, **record}
            del result["tiebreak"]
            self.stdout.write(json.dumps(result))
            return
        self.stdout.write(f"{task.title}: {assessment.summary}")
        for name, value in {**sampling, **assessment.metrics, **size}.items():
            text = f"{value:,.6g}" if isinstance(value, float) else f"{value:,}"
            self.stdout.write(f"  {name:<17} {text}")


def _parse_config(task: Task[Any], options: dict[str, Any]) -> EvaluationConfig:
    config = replace(
        EvaluationConfig(task.test_size),
        **{name: options[name] for name in CONFIG_OPTIONS if options[name] is not None},
    )
    for name, (min_value, max_value) in OPTION_RANGES.items():
        if not min_value <= (value := getattr(config, name)) <= max_value:
            raise InputError(f"--{name} must be from {min_value} to {max_value:,}, got {value}.")
    task.check_depth(config.depth)
    return config
