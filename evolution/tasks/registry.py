"""The preset registry: the presets of built-in modules, then those of users' task files."""

import logging
import re
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, cast

from evolution.engine.errors import InputError
from evolution.engine.preset import Preset
from evolution.engine.task import Task
from evolution.tasks.task_file import TaskFile, load_task_file
from evolution.tasks.task_sources import are_stamps_current, get_file_stamp

logger = logging.getLogger(__name__)

MAX_CONCURRENT_IMPORTS = 4


class RegistryContents(NamedTuple):
    """The presets by name, and an error message for each task file that is left out."""

    presets: dict[str, Preset]
    errors: list[str]


class PresetRegistry:
    """Finds presets by name. A look-up reloads the task files that changed since the last one.

    Each file is imported in the background, so that a slow one delays no look-up of another.
    """

    def __init__(self, module_names: Sequence[str], task_file_paths: Sequence[Path] = ()) -> None:
        self._module_names = module_names
        self._paths = list(dict.fromkeys(path.expanduser().resolve() for path in task_file_paths))
        self._task_files: dict[Path, TaskFile] = {}
        # The start time of each import in progress.
        self._imports: dict[Path, float] = {}
        self._import_slots = threading.Semaphore(MAX_CONCURRENT_IMPORTS)
        self._condition = threading.Condition()

    @cached_property
    def _built_in(self) -> dict[str, Preset]:
        modules = map(import_module, self._module_names)
        return {preset.name: preset for module in modules for preset in module.PRESETS}

    @cached_property
    def _contents(self) -> RegistryContents:
        """The initial value, until a task file has been imported."""
        return RegistryContents(self._built_in, [])

    def load(self, timeout: float | None = None) -> RegistryContents:
        """Return the current contents. Unless a file changed, this starts no process.

        A file whose import has taken more than `timeout` seconds keeps its previous presets.
        """
        with self._condition:
            self._start_imports()
            self._wait_for_imports(self._paths, timeout)
            return self._contents

    def find_file_preset(self, name: str, timeout: float | None = None) -> Preset | None:
        """Return a task file's preset. Once a file has defined `name`, wait for no other file.

        `timeout` is as for `load`, but does not apply to a file's first import.
        """

        def find_defining_paths() -> list[Path]:
            files = self._task_files.items()
            return [path for path, file in files if any(p.name == name for p in file.presets)]

        if name in self._built_in:
            return None
        with self._condition:
            self._start_imports()
            self._condition.wait_for(
                lambda: find_defining_paths() or self._imports.keys() <= self._task_files.keys()
            )
            self._wait_for_imports(find_defining_paths() or self._paths, timeout)
            return self._contents.presets.get(name)

    def get_preset(self, name: str) -> Preset:
        """Return the preset with this name, or raise `InputError`."""
        return self._find_preset("preset", name, lambda preset: preset.name)

    def get_task(self, name: str) -> Task[Any]:
        """Return the task with this name, or raise `InputError`."""
        return self._find_preset("task", name, lambda preset: preset.task.name).task

    def _find_preset(self, kind: str, name: str, get_name: Callable[[Preset], str]) -> Preset:
        """Look among the built-in presets first, so that they never wait for a task file.

        The last module that has the name wins, so the modules before it are not imported.
        """
        for module in map(import_module, reversed(self._module_names)):
            for built_in in reversed(module.PRESETS):
                if get_name(built_in) == name:
                    return cast(Preset, built_in)
        if (preset := self.find_file_preset(name)) and get_name(preset) == name:
            return preset
        presets = {get_name(preset): preset for preset in self.load().presets.values()}
        if name not in presets:
            raise InputError(
                f"There is no {kind} {name[:100]!r}. There are: {', '.join(presets)}. "
                + _format_name_hint(name[:100] if kind == "preset" else "")
            )
        return presets[name]

    def _start_imports(self) -> None:
        for path in self._paths:
            if path not in self._imports and not self._is_current(path):
                self._imports[path] = time.monotonic()
                threading.Thread(target=self._import_file, args=(path,), daemon=True).start()

    def _wait_for_imports(self, paths: Sequence[Path], timeout: float | None) -> None:
        """Wait until none of `paths` is being imported, or for `timeout` s from the last start."""
        start_times = [self._imports[path] for path in paths if path in self._imports]
        if timeout is not None and start_times:
            timeout += max(start_times) - time.monotonic()
        self._condition.wait_for(lambda: self._imports.keys().isdisjoint(paths), timeout)

    def _import_file(self, path: Path) -> None:
        try:
            with self._import_slots:
                task_file = load_task_file(path)
        except Exception as error:
            task_file = TaskFile({path: get_file_stamp(path)}, error=repr(error))
        with self._condition:
            del self._imports[path]
            self._condition.notify_all()
            self._task_files[path] = task_file
            self._contents = self._merge_presets()

    def _is_current(self, path: Path) -> bool:
        return path in self._task_files and are_stamps_current(self._task_files[path].stamps)

    def _merge_presets(self) -> RegistryContents:
        presets, errors = dict(self._built_in), []
        for path in self._paths:
            task_file = self._task_files.get(path, TaskFile({}))
            used_names = {*presets, *(preset.task.name for preset in self._built_in.values())}
            conflicts = [
                f"the name {name!r} is taken."
                for preset in task_file.presets
                for name in used_names & {preset.name, preset.task.name}
            ]
            if error := task_file.error or " ".join(conflicts):
                errors.append(f"The task file {path} is left out: {error}")
                if errors[-1] not in self._contents.errors:
                    logger.warning(errors[-1])
            else:
                presets |= {preset.name: preset for preset in task_file.presets}
        return RegistryContents(presets, errors)


def _format_name_hint(name: str) -> str:
    """Return how to name the file or environment that the unknown preset `name` appears to be."""
    if name.endswith(".py"):
        return f"For a task file, set NEUROWEB_TASKS={name} and give the name of a preset in it."
    if name.lower().endswith((".csv", ".tsv")):
        return f"For a table, write csv:{name}."
    if re.search(r"-v\d+$", name):
        return f"For a Gymnasium environment, write gym:{name}."
    return "NEUROWEB_TASKS names files with your own."
