"""Groups of runs that differ only in seed, labelled by what distinguishes them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import TextField
from django.db.models.functions import MD5, Cast

from evolution.models import Run
from evolution.runs import registry

MAX_LABEL_SETTINGS = 3
DIGEST_LENGTH = 8

# Everything besides the seed that determines a run's results, by name.
Config = dict[str, Any]


@dataclass(frozen=True)
class RunGroup:
    """Runs with the same configuration."""

    runs: list[Run]
    # This group's value for each name in which the groups differ. None if it has no such value.
    differences: Config
    label: str

    def deduplicate_by_seed(self) -> list[Run]:
        """Return the longest run of each seed. The others repeat it, and are no new samples."""
        by_length = sorted(self.runs, key=lambda run: run.generation)
        return list({run.seed: run for run in by_length}.values())


def group_runs(runs: Sequence[Run]) -> list[RunGroup]:
    """Group stored runs by configuration. The budget is no part of it: it only ends a run."""
    # Hashed by the database, because parsing 100 large networks takes seconds.
    descendants = Run.objects.filter(pk__in=[run.pk for run in runs], ancestor__isnull=False)
    ancestor_digests = dict(descendants.values_list("pk", MD5(Cast("ancestor", TextField()))))
    members = defaultdict(list)
    configs = {}
    for run in runs:
        config = _get_config(run, ancestor_digests.get(run.pk, ""))
        key = _serialize(config)
        configs[key] = config
        members[key].append(run)
    all_configs = list(configs.values())
    names = _find_differing_names(all_configs)
    return [
        RunGroup(
            members[key],
            {name: config.get(name) for name in names},
            _format_label(config, all_configs),
        )
        for key, config in configs.items()
    ]


def _get_config(run: Run, ancestor_digest: str) -> Config:
    preset = None if run.algorithm else registry.get_presets().get(run.preset)
    return {
        "preset": run.preset,
        "algorithm": preset.algorithm.name if preset else run.algorithm or None,
        "task_signature": _format_signature(run.task_signature) if run.task_signature else None,
        "task_fingerprint": run.task_fingerprint[:DIGEST_LENGTH] or None,
        **dict(sorted(run.settings.items())),
        "ancestor": ancestor_digest[:DIGEST_LENGTH] or None,
        "version": run.version,
    }


def _format_signature(signature: dict[str, list[str]]) -> str:
    """Return the input and output counts, with a digest of their names."""
    digest = hashlib.sha256(_serialize(signature).encode()).hexdigest()[:DIGEST_LENGTH]
    return f"{len(signature['inputs'])}→{len(signature['outputs'])} ({digest})"


def _serialize(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def _find_differing_names(configs: list[Config]) -> list[str]:
    names = dict.fromkeys(name for config in configs for name in config)
    return [name for name in names if len({_serialize(config.get(name)) for config in configs}) > 1]


def _format_label(config: Config, configs: list[Config]) -> str:
    """Name the preset, then the algorithm, then the settings, each only where it distinguishes."""
    same_preset = [other for other in configs if other["preset"] == config["preset"]]
    same_algorithm = [other for other in same_preset if other["algorithm"] == config["algorithm"]]
    parts = [config["preset"]] if len(same_preset) < len(configs) or len(configs) == 1 else []
    names = ["algorithm"] if len(same_algorithm) < len(same_preset) else []
    names += _find_differing_names(same_algorithm)[:MAX_LABEL_SETTINGS]
    parts += [
        f"no {name}" if config.get(name) is None else f"{name}={config[name]}" for name in names
    ]
    return ", ".join(parts)
