"""The presets of this site: those of NEUROWEB_PRESET_MODULES and NEUROWEB_TASKS, stored tables
and Gymnasium environments.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from evolution.engine.errors import InputError
from evolution.engine.preset import LOCAL_PREFIX, Preset
from evolution.engine.task import Task
from evolution.runs.datasets import load_table_preset
from evolution.runs.environments import get_environment_preset
from evolution.tasks.gym.preset import PREFIX as ENVIRONMENT_PREFIX
from evolution.tasks.registry import PresetRegistry, RegistryContents
from evolution.tasks.table.preset import PREFIX as TABLE_PREFIX

LOCAL_PRESET_MESSAGE = (
    "The preset {name} exists only in the Python script or notebook that defined it, so its runs "
    "cannot be paused, resumed, extended or repeated here. Call neuroweb.evolve again."
)


def load_registry() -> RegistryContents:
    """Return the configured presets, and the errors of the task files that are left out."""
    return get_registry().load()


def get_presets() -> dict[str, Preset]:
    """Return the configured presets by name."""
    return load_registry().presets


def get_preset(name: str) -> Preset:
    """Return the preset with this name, or raise `InputError`."""
    return (_find_loader(name) or get_registry().get_preset)(name)


def get_task(name: str) -> Task[Any]:
    """Return the task with this name, or raise `InputError`."""
    load_preset = _find_loader(name)
    return load_preset(name).task if load_preset else get_registry().get_task(name)


def _find_loader(name: str) -> Callable[[str], Preset] | None:
    """Return the function for the name's prefix. Such a preset's task has the same name."""
    if name.startswith(LOCAL_PREFIX):
        raise InputError(LOCAL_PRESET_MESSAGE.format(name=name[:100]))
    if name.startswith(TABLE_PREFIX):
        return load_table_preset
    return get_environment_preset if name.startswith(ENVIRONMENT_PREFIX) else None


def get_registry() -> PresetRegistry:
    """Return the registry of the configured modules and task files."""
    return _create_registry(
        tuple(settings.NEUROWEB_PRESET_MODULES), tuple(settings.NEUROWEB_TASK_FILES)
    )


@cache
def _create_registry(module_names: tuple[str, ...], paths: tuple[str, ...]) -> PresetRegistry:
    return PresetRegistry(module_names, [Path(path) for path in paths])
